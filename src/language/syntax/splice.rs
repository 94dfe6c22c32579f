//! Changes to a spec's text. All that they do not touch stays as it was written.

use std::ops::Range;

use itertools::Itertools;

use super::tree::{Clause, Procedure};

/// Replaces a range of bytes.
pub type Splice = (Range<usize>, String);

pub fn insertion(at: usize, text: impl Into<String>) -> Splice {
    (at..at, text.into())
}

/// Removes a range, and its line if nothing else is on it.
pub fn removal(text: &str, range: Range<usize>) -> Splice {
    let before = text[..range.start].trim_end_matches([' ', '\t']);
    let is_alone = before.ends_with('\n') && text[range.end..].starts_with('\n');
    (if is_alone { before.len() - 1..range.end } else { range }, String::new())
}

/// Puts a clause after another or after the header, laid out like its neighbours.
pub fn new_clause(
    text: &str,
    procedure: &Procedure,
    after: Option<&Clause>,
    clause: &str,
) -> Splice {
    let end = after.map_or(procedure.header, |it| it.span).range().end;
    let model = after.or(procedure.clauses.first()).map(|it| it.span.range().start);
    let before = model.map(|model| (text[..model].trim_end_matches([' ', '\t']), model));
    let indent = match before {
        Some((before, model)) if before.ends_with('\n') => &text[before.len()..model],
        Some(_) => return insertion(end, format!(" {clause}")),
        None => "    ",
    };
    // A comment at the end of the line stays with its clause.
    let rest = text[end..].lines().next().unwrap_or_default();
    let skipped = if rest.trim_start().starts_with("//") { rest.len() } else { 0 };
    insertion(end + skipped, format!("\n{indent}{clause}"))
}

/// The part `within` of the text, changed. The splices lie inside it and do not overlap.
pub fn apply<'a>(
    text: &str,
    within: Range<usize>,
    splices: impl IntoIterator<Item = &'a Splice>,
) -> String {
    let (mut edited, mut at) = (String::new(), within.start);
    for (range, new) in splices.into_iter().sorted_by_key(|(range, _)| (range.start, range.end)) {
        edited.push_str(text.get(at..range.start).unwrap_or_default());
        edited.push_str(new);
        at = at.max(range.end);
    }
    edited + text.get(at..within.end).unwrap_or_default()
}
