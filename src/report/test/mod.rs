//! What `cec test` found, through a driver or in a log.

mod coverage;
mod driver;
mod json;
mod log;
mod sarif;

use itertools::Itertools;

pub use driver::DriverReport;
pub use log::LogReport;

use crate::assist::conformance::TestResult;
use crate::assist::replay::{Mismatch, NamedEntry};
use crate::text::diagnostic::printable;

const NO_START_STATE: &str = "no start state was found; `cec check` shows whether there is one";

pub trait TestReport {
    fn result(&self) -> TestResult;
    fn text(&self) -> String;
    fn json(&self) -> String;
    fn sarif(&self) -> String;
}

fn lines(lines: impl IntoIterator<Item = String>) -> String {
    lines.into_iter().map(|line| printable(&line) + "\n").collect()
}

fn indented(line: String) -> String {
    format!("  {line}")
}

/// Such as `a = 1, b[x] = 2`.
fn entries(entries: &[NamedEntry]) -> String {
    entries.iter().map(|NamedEntry { place, value }| format!("{place} = {value}")).join(", ")
}

/// The line that follows a clause, with the entries that decide it.
fn where_entries(reads: &[NamedEntry]) -> Option<String> {
    (!reads.is_empty()).then(|| indented(format!("where {}", entries(reads))))
}

/// `source` says where the actual value comes from.
fn mismatch(Mismatch { place, expected, actual }: &Mismatch, source: &str) -> String {
    format!("{place}: expected {expected}, {source} {actual}")
}
