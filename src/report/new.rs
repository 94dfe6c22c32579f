//! What `cec new` says of the file that it wrote.

use serde::Serialize;

use super::json::document;
use crate::text::diagnostic::printable;

#[derive(Serialize)]
struct Document<'a> {
    file: &'a str,
}

pub fn json(file: &str) -> String {
    document(&Document { file })
}

pub fn text(file: &str) -> String {
    let file = printable(file);
    format!("Wrote {file}. Next: cec check {file}\n")
}
