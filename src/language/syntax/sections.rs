//! The outline of a spec or a library, and the errors in it.

use std::ops::Range;

use super::mistakes;
use super::parser::{self, Rule};
use super::tokens::Tokens;
use super::tree::{LibraryFile, Name, Section};
use crate::text::diagnostic::Diagnostic;
use crate::text::source::Span;

/// In the order of [`Section`].
const HEADINGS: [(Section, &str); 9] = [
    (Section::Store, "@store"),
    (Section::Import, "@import"),
    (Section::Init, "@init"),
    (Section::Variables, "@variables"),
    (Section::Equals, "@equals"),
    (Section::Invariant, "@invariant"),
    (Section::Start, "@start"),
    (Section::Operations, "@operations"),
    (Section::Examples, "@examples"),
];

pub fn named(word: &str) -> Option<Section> {
    HEADINGS.iter().find(|(_, heading)| *heading == word).map(|(section, _)| *section)
}

pub fn heading(section: Section) -> &'static str {
    HEADINGS[section as usize].1
}

pub fn order() -> String {
    format!("the sections are, in order: {}", HEADINGS.map(|(_, heading)| heading).join(", "))
}

/// The section that holds what this keyword starts.
pub fn home_of(keyword: &str) -> Option<Section> {
    match keyword {
        "type" | "const" | "axiom" | "function" => Some(Section::Init),
        "var" => Some(Section::Variables),
        "procedure" | "modifies" | "requires" | "ensures" => Some(Section::Operations),
        "example" => Some(Section::Examples),
        _ => None,
    }
}

/// `@equals` may repeat, and may stand on either side of `@variables`.
pub fn check_order(sections: &[(Section, Span)]) -> impl Iterator<Item = Diagnostic> {
    let rank = |section| if section == Section::Equals { Section::Variables } else { section };
    let mut seen: Vec<(Section, Span)> = Vec::new();
    sections.iter().filter_map(move |&(section, span)| {
        let name = heading(section);
        let first = seen.iter().find(|(earlier, _)| *earlier == section).copied();
        let later = seen.iter().find(|(earlier, _)| rank(*earlier) > rank(section)).copied();
        if first.is_none() {
            seen.push((section, span));
        }
        if let Some((_, first)) = first.filter(|_| section != Section::Equals) {
            let error = Diagnostic::error("repeated-section", format!("`{name}` appears twice"));
            return Some(
                error.at(span, "again here").at(first, "first here").help("join the two sections"),
            );
        }
        let (other, other_span) = later?;
        let message = format!("`{name}` must come before `{}`", heading(other));
        let error = Diagnostic::error("section-order", message).at(span, "move this section");
        Some(error.at(other_span, "above this one").help(order()))
    })
}

pub fn no_operations(sections: &[(Section, Span)], end: Span) -> Diagnostic {
    let error = |message| Diagnostic::error("no-operations", message);
    match sections.iter().find(|(section, _)| *section == Section::Operations) {
        Some(&(_, span)) => error("`@operations` is empty")
            .at(span, "")
            .help("add an operation, such as `procedure reset() modifies n; ensures n == 0;`"),
        None => error("the spec has no `@operations` section")
            .at(end, "")
            .help("add `@operations`, and under it a `procedure` for each operation"),
    }
}

pub fn stray_text(tokens: &Tokens, extent: Range<usize>) -> Diagnostic {
    let first = extent.start;
    if tokens.written(first).starts_with('@') {
        return mistakes::unknown_section(tokens, first);
    }
    let line_end = extent.clone().skip(1).find(|&index| tokens.starts_line(index));
    let line = tokens.span(first).to(tokens.gap_before(line_end.unwrap_or(extent.end)));
    let error = Diagnostic::error("text-before-sections", "text before the first section");
    let error = error.at(line, "this is in no section");
    match home_of(tokens.word(first)) {
        Some(home) => error.help(format!("put `{}` above it", heading(home))),
        None => error
            .help("a spec starts with a section such as `@init`; make a title a comment with `//`")
            .fix("make it a comment", Span { end: line.start, ..line }, "// "),
    }
}

pub fn clause_without_operation(span: Span) -> Diagnostic {
    Diagnostic::error("wrong-section", "this clause belongs to no operation")
        .at(span, "")
        .help("put a signature above it, such as `procedure reset()`")
}

pub fn after_body(operation: &Name, span: Span) -> Diagnostic {
    let message = format!("this comes after the body of `{}`", operation.text);
    Diagnostic::error("wrong-section", message)
        .at(span, "")
        .help("an operation has one body, below all its clauses")
}

pub fn library_as_spec(span: Span) -> Diagnostic {
    Diagnostic::error("library-as-spec", "this file is a library, not a spec")
        .at(span, "only a library starts like this")
        .help("name it in a spec's `@import`, and pass its folder with `--library`")
}

pub fn bad_library_header(tokens: &Tokens) -> Diagnostic {
    let failure = parser::run(tokens, Rule::library_header, 0..tokens.len()).err();
    let at = failure.map_or(0, |failure| failure.at);
    Diagnostic::error("library-header", "this is not how a library starts")
        .at(tokens.span(at), "")
        .help(
            "start with `@type unit` or `@type datatype`, then `@name` and a name, then `@content`",
        )
}

pub fn misplaced_equals(library: &LibraryFile, span: Span) -> Diagnostic {
    let (message, help) = if library.is_datatype {
        ("`@equals` must come last in a library", "keep one `@equals`, below the declarations")
    } else {
        ("a `unit` library has no `@equals`", "remove it, or make the library `@type datatype`")
    };
    Diagnostic::error("library-equals", message).at(span, "").help(help)
}

pub fn datatype_without_equals(name: &Name) -> Diagnostic {
    Diagnostic::error("library-equals", format!("the datatype `{}` has no `@equals`", name.text))
        .at(name.span, "")
        .help("end the library with a clause such as `@equals @this == @other;`")
}
