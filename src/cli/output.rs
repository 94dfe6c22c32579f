//! Standard output, standard error and written files.

use std::io::{self, ErrorKind, IsTerminal, Write};
use std::path::Path;

use super::Stop;
use crate::text::diagnostic::{self, Diagnostic, printable};
use crate::text::source::{self, Sources};

/// Writes to standard output. A reader that has gone, such as `head`, is no error.
pub fn print(text: &str) -> Result<(), Stop> {
    let mut out = io::stdout().lock();
    match out.write_all(text.as_bytes()).and_then(|()| out.flush()) {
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

/// Replaces a file whole, or leaves it as it was.
pub fn write_file(path: &Path, text: &str) -> Result<(), Stop> {
    source::write_whole(path, text.as_bytes())
        .map_err(|error| Stop::Usage(format!("cannot write {}: {error}", path.display())))
}
