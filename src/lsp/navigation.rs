//! Hover, definitions, references and the outline.

use itertools::Itertools;
use lsp_types::{
    DocumentSymbol, Hover, HoverContents, Location, MarkupContent, MarkupKind, Position, SymbolKind,
};

use super::LibraryFiles;
use super::document::{Document, OWN, is_global, touches};
use crate::language::syntax::tree::Section;
use crate::language::typing::{Declaration, DeclarationKind};
use crate::text::source::Span;

pub fn markdown(value: String) -> MarkupContent {
    MarkupContent { kind: MarkupKind::Markdown, value }
}

/// On a name, its declaration; on `@operations`, the `verdict`.
pub fn hover(document: &Document, verdict: &str, position: Position) -> Option<Hover> {
    let (span, text) = match document.name_at(position) {
        Some((span, at)) => (span, describe(document, document.declaration(at))),
        None => {
            let is_under_cursor = |span: &Span| touches(*span, document.offset(position));
            (document.heading(Section::Operations).filter(is_under_cursor)?, verdict.to_owned())
        }
    };
    let contents = HoverContents::Markup(markdown(text));
    Some(Hover { contents, range: Some(document.range(span)) })
}

fn describe(document: &Document, declaration: &Declaration) -> String {
    let Declaration { signature, doc, span, kind, .. } = declaration;
    let home = document.loaded.index.declarations.iter().find(|other| {
        other.kind == DeclarationKind::Library && other.span.file == span.file && span.file != OWN
    });
    let home = home.filter(|_| *kind != DeclarationKind::Library);
    [format!("```cec\n{signature}\n```"), doc.clone()]
        .into_iter()
        .chain(home.map(|library| format!("From the library `{}`.", library.name)))
        .filter(|paragraph| !paragraph.is_empty())
        .join("\n\n")
}

pub fn definition(
    document: &Document,
    library_files: &LibraryFiles,
    position: Position,
) -> Option<Location> {
    let (_, at) = document.name_at(position)?;
    document.location(document.declaration(at).span, library_files)
}

/// Where the declaration at `at` and its uses are, in order.
pub fn occurrences(document: &Document, at: usize) -> impl Iterator<Item = Span> {
    document.names().filter(move |(_, of)| *of == at).map(|(span, _)| span).sorted().dedup()
}

pub fn references(
    document: &Document,
    library_files: &LibraryFiles,
    position: Position,
    with_declaration: bool,
) -> Option<Vec<Location>> {
    let (_, at) = document.name_at(position)?;
    let is_wanted = |span: &Span| with_declaration || *span != document.declaration(at).span;
    let spans = occurrences(document, at).filter(is_wanted);
    Some(spans.filter_map(|span| document.location(span, library_files)).collect())
}

pub fn outline(document: &Document) -> Vec<DocumentSymbol> {
    let declarations = document.loaded.index.declarations.iter();
    let own = declarations.filter(|found| found.span.file == OWN && is_global(found));
    own.map(|declaration| symbol(document, declaration)).collect()
}

#[expect(deprecated, reason = "the protocol's type has the field `deprecated`")]
fn symbol(document: &Document, declaration: &Declaration) -> DocumentSymbol {
    let name = declaration.span;
    let item = document.items.iter().find(|item| item.start <= name.start && name.end <= item.end);
    DocumentSymbol {
        name: declaration.name.clone(),
        detail: Some(declaration.signature.clone()),
        kind: match declaration.kind {
            DeclarationKind::Library => SymbolKind::MODULE,
            DeclarationKind::Type | DeclarationKind::TypeParameter => SymbolKind::STRUCT,
            DeclarationKind::Constant => SymbolKind::CONSTANT,
            DeclarationKind::Function => SymbolKind::FUNCTION,
            DeclarationKind::Field => SymbolKind::FIELD,
            DeclarationKind::Operation => SymbolKind::METHOD,
            DeclarationKind::Variable | DeclarationKind::Parameter | DeclarationKind::Local => {
                SymbolKind::VARIABLE
            }
        },
        tags: None,
        deprecated: None,
        range: document.range(*item.unwrap_or(&name)),
        selection_range: document.range(name),
        children: None,
    }
}
