//! The catalogue of codes, for `cec explain`.

use itertools::Itertools;
use serde::Serialize;

use super::json::document;
use crate::text::diagnostic::catalogue::{self, CataloguePage};
use crate::text::english::first_sentence;

#[derive(Serialize)]
struct Document<'a> {
    entries: &'a [CataloguePage],
}

pub fn json(entries: &[CataloguePage]) -> String {
    document(&Document { entries })
}

pub fn page(entry: &CataloguePage) -> String {
    let indented = |line: &str| if line.is_empty() { "\n".into() } else { format!("    {line}\n") };
    let examples = [("Wrong", &entry.wrong), ("Right", &entry.right)].map(|(title, spec)| {
        let shown =
            |spec: &String| format!("\n{title}:\n\n{}", spec.lines().map(indented).join(""));
        spec.as_ref().map(shown).unwrap_or_default()
    });
    format!("{}\n\n{}\n{}", entry.code, entry.explanation, examples.concat())
}

/// A line for each code.
pub fn list() -> String {
    const WIDTH: usize = 100;
    let column = catalogue::all().iter().map(|entry| entry.code.len() + 2).max().unwrap_or(0);
    let line = |entry: &CataloguePage| {
        let mut line = format!("{:column$}{}", entry.code, first_sentence(&entry.explanation));
        while line.chars().count() > WIDTH
            && let Some((start, _)) = line.rsplit_once(' ')
        {
            line = format!("{start}…");
        }
        line + "\n"
    };
    catalogue::all().iter().map(line).collect()
}
