//! The language as the model is taught it: in the words of the manual and of the libraries.

use itertools::Itertools;

use crate::language::load::{Libraries, Library, Reference};
use crate::text::english::first_sentence;
use crate::text::source::Sources;

const INSTRUCTIONS: &str = include_str!("instructions.txt");
const MANUAL: &str = include_str!("../../../docs/language.md");
/// The headings in the manual of what a draft needs. All of it would not fit a small model.
const TOPICS: [&str; 4] = ["Bodies", "Sections", "Datatypes", "Operations"];
/// Taught in full. The others are only named, until a draft imports one.
pub const BASIC_LIBRARIES: [&str; 3] = ["Table", "Option", "Aggregates"];

pub fn lesson(libraries: &Libraries) -> String {
    let (basic, others): (Vec<_>, Vec<_>) =
        libraries.all().partition(|library| BASIC_LIBRARIES.contains(&&*library.name));
    let mut summaries = others
        .into_iter()
        .filter_map(reference)
        .map(|Reference { name, doc, .. }| format!("- `{name}`: {}", first_sentence(&doc)));
    format!(
        "{INSTRUCTIONS}\n{}\n\n## Libraries\n\n{}\n\nOthers:\n{}",
        TOPICS.into_iter().filter_map(topic).join("\n\n"),
        basic.into_iter().map(library_page).join("\n\n"),
        summaries.join("\n")
    )
}

/// Without its whole specs, for which the worked examples stand in.
fn topic(heading: &str) -> Option<String> {
    let mut sections = MANUAL.split("\n## ");
    let section = sections.find(|section| section.lines().next() == Some(heading))?;
    let mut pieces = section.split("```cec");
    let opening = pieces.next()?;
    let after_specs = pieces.filter_map(|piece| Some(piece.split_once("```")?.1));
    Some(format!("## {}", (opening.to_owned() + &{ after_specs }.join("")).trim()))
}

/// Its signatures, each with its doc comment.
pub fn library_page(library: &Library) -> String {
    let Some(Reference { name, doc, declarations, .. }) = reference(library) else {
        return String::new();
    };
    let entries = declarations.iter().map(|it| format!("- `{}` {}", it.signature, it.doc));
    // The rest of a library's own comment is about `ensures`, or for readers of its proofs.
    let opening = format!("`@import {name};` {}", first_sentence(&doc));
    std::iter::once(opening).chain(entries.map(|entry| entry.replace('\n', " "))).join("\n")
}

fn reference(library: &Library) -> Option<Reference> {
    library.reference(&mut Sources::default()).ok()
}
