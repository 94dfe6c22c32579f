//! Standard output, standard error and written files.

use std::fmt::Display;
use std::fs::{self, File};
use std::io::{self, BufWriter, ErrorKind, IsTerminal, Write};
use std::path::{Path, PathBuf};

use super::Stop;
use crate::prover::solver::uninterrupted;
use crate::text::diagnostic::{self, Diagnostic, printable};
use crate::text::source::{self, Sources};

/// Writes to standard output.
pub fn print(text: &str) -> Result<(), Stop> {
    print_bytes(text.as_bytes())
}

pub fn print_bytes(bytes: &[u8]) -> Result<(), Stop> {
    print_with(|out| out.write_all(bytes))
}

/// Lets `write` write to standard output piece by piece.
pub fn print_with(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Stop> {
    let mut out = BufWriter::new(io::stdout().lock());
    unless_reader_left(uninterrupted(|| write(&mut out).and_then(|()| out.flush())))
        .map_err(|error| Stop::Usage(format!("cannot write the output: {error}")))
}

/// A reader that has gone, such as `head`, is no error.
pub fn unless_reader_left(written: io::Result<()>) -> io::Result<()> {
    written.or_else(|error| if error.kind() == ErrorKind::BrokenPipe { Ok(()) } else { Err(error) })
}

/// Whether standard output is a pipe, a socket or a terminal whose other end is closed.
pub fn has_reader_left() -> bool {
    let mut output = libc::pollfd { fd: libc::STDOUT_FILENO, events: libc::POLLOUT, revents: 0 };
    // SAFETY: the pointer leads to exactly one `pollfd`.
    unsafe { libc::poll(&mut output, 1, 0) };
    output.revents & (libc::POLLERR | libc::POLLHUP) != 0
}

/// Writes to standard error. If that fails, nobody is left to tell.
pub fn complain(text: &str) {
    let _ = io::stderr().write_all(text.as_bytes());
}

/// Writes one line to standard error, whatever `line` holds.
pub fn remark(line: &str) {
    complain(&format!("{}\n", printable(line)));
}

/// Shows diagnostics on standard error.
pub fn complain_of(diagnostics: &[Diagnostic], sources: &Sources) {
    let colour = Stream::Error.takes_colour();
    diagnostics.iter().for_each(|found| complain(&diagnostic::render(found, sources, colour)));
}

/// Where a command's report goes.
#[derive(Clone, Copy)]
pub enum Stream {
    Output,
    Error,
}

impl Stream {
    /// Standard output, unless one of the command's `outputs` has taken that.
    pub fn beside<'a>(outputs: impl IntoIterator<Item = &'a PathBuf>) -> Stream {
        let is_taken = outputs.into_iter().any(|path| path == Path::new("-"));
        if is_taken { Stream::Error } else { Stream::Output }
    }

    pub fn print(self, text: &str) -> Result<(), Stop> {
        self.print_with(|out| out.write_all(text.as_bytes()))
    }

    pub fn print_with(
        self,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<(), Stop> {
        match self {
            Stream::Output => print_with(write)?,
            Stream::Error => _ = write(&mut BufWriter::new(io::stderr())),
        }
        Ok(())
    }

    pub fn takes_colour(self) -> bool {
        match self {
            Stream::Output => may_colour(&io::stdout()),
            Stream::Error => may_colour(&io::stderr()),
        }
    }
}

fn may_colour(stream: &impl IsTerminal) -> bool {
    let is_dumb = std::env::var_os("TERM").is_some_and(|term| term == "dumb");
    stream.is_terminal()
        && !is_dumb
        && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
}

/// Replaces a file whole, or leaves it as it was. `-` is standard output.
pub fn write_file(path: &Path, text: &str) -> Result<(), Stop> {
    if path == Path::new("-") {
        return print(text);
    }
    uninterrupted(|| source::write_whole(path, text)).map_err(|error| unwritable(path, error))
}

/// A file that is written as it grows, and that an interrupt leaves with whole lines.
pub struct GrowingFile(BufWriter<Box<dyn Write>>);

impl GrowingFile {
    /// `-` is standard output.
    pub fn create(path: &Path) -> io::Result<GrowingFile> {
        let is_stream = path == Path::new("-");
        let file: Box<dyn Write> =
            if is_stream { Box::new(io::stdout()) } else { Box::new(File::create(path)?) };
        Ok(GrowingFile(BufWriter::new(file)))
    }

    pub fn add_line(&mut self, line: String) -> io::Result<()> {
        // A `BufWriter` never splits what it gets in one call.
        uninterrupted(|| self.0.write_all((line + "\n").as_bytes()))
    }

    pub fn finish(mut self) -> io::Result<()> {
        uninterrupted(|| self.0.flush())
    }
}

/// Changes the text of a file from `before` to `after`, and none of its other bytes.
pub fn rewrite(path: &Path, before: &str, after: &str) -> Result<(), Stop> {
    let bytes = if path.is_file() { fs::read(path).unwrap_or_default() } else { Vec::new() };
    if !source::decode(&bytes).is_ok_and(|text| text == before) {
        let name = path.display();
        return Err(Stop::Usage(format!("{name} has changed since it was read; it is left alone")));
    }
    let bytes = with_text(path, &bytes, after)?;
    uninterrupted(|| source::write_whole(path, bytes)).map_err(|error| unwritable(path, error))
}

/// The `bytes` of the file at `path`, with another text.
pub fn with_text(path: &Path, bytes: &[u8], text: &str) -> Result<Vec<u8>, Stop> {
    source::with_text(bytes, text).ok_or_else(|| {
        Stop::Usage(format!(
            "`{}` is left alone, since the lines to change are not all in one encoding that fits \
             the new text; save it in UTF-8, with one kind of line end",
            path.display()
        ))
    })
}

pub fn unwritable(path: &Path, reason: impl Display) -> Stop {
    Stop::Usage(format!("cannot write {}: {reason}", path.display()))
}
