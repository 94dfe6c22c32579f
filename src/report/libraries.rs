//! The libraries' references, for `cec libraries`.

use serde::Serialize;

use super::json::document;
use crate::language::load::Reference;
use crate::text::diagnostic::printable;

#[derive(Serialize)]
struct Document<'a> {
    libraries: &'a [Reference],
}

pub fn json(libraries: &[Reference]) -> String {
    document(&Document { libraries })
}

/// Each library's name, and the first sentence of its doc comment.
pub fn list(libraries: &[Reference]) -> String {
    let width = libraries.iter().map(|it| it.name.chars().count()).max().unwrap_or(0);
    let row = |library: &Reference| {
        let doc = library.doc.replace('\n', " ");
        let summary = doc.split_inclusive(". ").next().unwrap_or_default().trim();
        line(&format!("{:width$}  {summary}", library.name))
    };
    libraries.iter().map(row).collect()
}

/// In the form of the source, without the bodies.
pub fn page(library: &Reference) -> String {
    let documented = |doc: &str, code: &str| {
        let comment: String = doc.lines().map(|text| line(&format!("/// {text}"))).collect();
        comment + &line(&format!("{code};"))
    };
    let mut blocks = vec![documented(&library.doc, &format!("@import {}", library.name))];
    blocks.extend(library.declarations.iter().map(|it| documented(&it.doc, &it.signature)));
    blocks.join("\n")
}

fn line(text: &str) -> String {
    printable(text.trim_end()) + "\n"
}
