//! Standard output, standard error and written files.

use std::fmt::Display;
use std::fs;
use std::io::{self, ErrorKind, IsTerminal, Write};
use std::path::Path;

use super::Stop;
use crate::text::diagnostic::{self, Diagnostic, printable};
use crate::text::source::{self, Sources};

/// Writes to standard output. A reader that has gone, such as `head`, is no error.
pub fn print(text: &str) -> Result<(), Stop> {
    print_bytes(text.as_bytes())
}

pub fn print_bytes(bytes: &[u8]) -> Result<(), Stop> {
    let mut out = io::stdout().lock();
    match out.write_all(bytes).and_then(|()| out.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Stop::Usage(format!("cannot write the output: {error}")))
        }
        _ => Ok(()),
    }
}

/// Prints a JSON document on one line.
pub fn print_json(document: &serde_json::Value) -> Result<(), Stop> {
    print(&format!("{document}\n"))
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
    let colour = may_colour(&io::stderr());
    diagnostics.iter().for_each(|found| complain(&diagnostic::render(found, sources, colour)));
}

/// Whether standard output takes colour.
pub fn colour() -> bool {
    may_colour(&io::stdout())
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
    source::write_whole(path, text).map_err(|error| unwritable(path, error))
}

/// Changes the text of a file from `before` to `after`, and none of its other bytes.
pub fn rewrite(path: &Path, before: &str, after: &str) -> Result<(), Stop> {
    let bytes = if path.is_file() { fs::read(path).unwrap_or_default() } else { Vec::new() };
    if !source::decode(&bytes).is_ok_and(|text| text == before) {
        let name = path.display();
        return Err(Stop::Usage(format!("{name} has changed since it was read; it is left alone")));
    }
    source::write_whole(path, with_text(path, &bytes, after)?)
        .map_err(|error| unwritable(path, error))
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
