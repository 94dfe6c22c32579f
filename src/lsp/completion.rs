//! What may be written at the cursor. The editor filters the list by what is typed.

use itertools::Itertools;
use lsp_types::{CompletionItem, CompletionItemKind, CompletionTextEdit, Documentation, Position};

use super::document::{Document, OWN, is_global};
use super::navigation::markdown;
use crate::language::load::Libraries;
use crate::language::syntax;
use crate::language::syntax::tree::{ClauseKind, Section};
use crate::language::typing::{Declaration, DeclarationKind};
use crate::spec::KEYWORDS;
use crate::text::source::Span;

#[rustfmt::skip]
const SPEC_MARKS: &[&str] = &[
    "@import", "@init", "@variables", "@equals", "@invariant", "@start", "@operations", "@examples",
    "@store", "@as", "@this", "@other",
];
const LIBRARY_MARKS: &[&str] = &["@type", "@name", "@content", "@equals", "@this", "@other"];

pub fn complete(
    document: &Document,
    libraries: &Libraries,
    position: Position,
) -> Vec<CompletionItem> {
    let offset = document.offset(position);
    let before = &document.file().text[..offset];
    if let Some(rest) = before.trim_end_matches(char::is_alphabetic).strip_suffix('@') {
        let marks = if document.is_library { LIBRARY_MARKS } else { SPEC_MARKS };
        // Editors differ on whether `@` is part of the word that an item replaces.
        let replacing = |mark: &&str| CompletionItem {
            text_edit: Some(CompletionTextEdit::Edit(
                document.edit(Span::new(OWN, rest.len()..offset), mark),
            )),
            ..item(mark, CompletionItemKind::KEYWORD)
        };
        return marks.iter().map(replacing).collect();
    }
    let sections = &document.loaded.syntax.sections;
    let section = sections.iter().rfind(|(_, heading)| heading.end as usize <= offset);
    let section = section.map(|(section, _)| *section);
    let contextual: &[&str] = match section {
        Some(Section::Import) => return libraries_to_import(libraries),
        Some(Section::Init) => &["datatype"],
        Some(Section::Operations) => &["let", "acquires", "shared", "isolation"],
        Some(Section::Examples) => &["example", "given", "call", "alongside", "expect", "refused"],
        _ => &[],
    };
    let follows_arrow = before.trim_end_matches(char::is_alphanumeric).ends_with("->");
    let is_visible = |declaration: &&Declaration| match declaration.kind {
        DeclarationKind::Field => follows_arrow,
        _ if follows_arrow => false,
        DeclarationKind::Library => false,
        DeclarationKind::Operation => section == Some(Section::Examples),
        DeclarationKind::Variable => {
            section > Some(Section::Equals) || section == Some(Section::Variables)
        }
        _ => is_global(declaration) || is_in_scope(document, declaration, offset),
    };
    let visible = document.loaded.index.declarations.iter().filter(is_visible);
    let keywords = KEYWORDS.iter().chain(contextual).filter(|_| !follows_arrow);
    // An inner name hides an outer one.
    (visible.sorted_by_key(|found| (is_global(found), std::cmp::Reverse(found.span))))
        .unique_by(|found| (&found.name, kind(found) == CompletionItemKind::STRUCT))
        .map(|found| documented(item(&found.name, kind(found)), &found.signature, &found.doc))
        .chain(keywords.map(|word| item(word, CompletionItemKind::KEYWORD)))
        .collect()
}

/// Judged by the text, since the clause that is being typed seldom parses. A local name lasts
/// until the next item or section, and one that a quantifier binds until the next `;`.
fn is_in_scope(document: &Document, local: &Declaration, offset: usize) -> bool {
    let (file, from) = (&document.loaded.syntax, local.span.end as usize);
    let Some(between) = document.file().text.get(from..offset).filter(|_| local.span.file == OWN)
    else {
        return false;
    };
    let mut starts = document.items.iter().chain(file.sections.iter().map(|(_, heading)| heading));
    let lets =
        file.operations.iter().flat_map(|operation| &operation.clauses).filter_map(|clause| {
            match &clause.kind {
                ClauseKind::Let(_, name, _) => Some(name),
                _ => None,
            }
        });
    let named = file.examples.iter().flat_map(|example| &example.names).map(|named| &named.name);
    let declares_var = |text: &str| {
        text.rsplit([';', '{', '}', '('])
            .next()
            .is_some_and(|it| it.trim_start().starts_with("var "))
    };
    let outlives_clause = local.kind == DeclarationKind::Parameter
        || declares_var(&document.file().text[..from])
        || lets.chain(named).any(|name| name.span == local.span);
    !starts.any(|start| (from..=offset).contains(&(start.start as usize)))
        && (outlives_clause || !between.contains(';'))
}

fn libraries_to_import(libraries: &Libraries) -> Vec<CompletionItem> {
    let items = libraries.all().map(|library| {
        let doc = syntax::parse_library(&library.text, OWN).0.map(|tree| tree.doc);
        let item = item(&library.name, CompletionItemKind::MODULE);
        documented(item, &library.file, &doc.unwrap_or_default())
    });
    items.collect()
}

fn item(label: &str, kind: CompletionItemKind) -> CompletionItem {
    CompletionItem { label: label.into(), kind: Some(kind), ..CompletionItem::default() }
}

fn documented(item: CompletionItem, detail: &str, doc: &str) -> CompletionItem {
    let documentation =
        (!doc.is_empty()).then(|| Documentation::MarkupContent(markdown(doc.into())));
    CompletionItem { detail: Some(detail.into()), documentation, ..item }
}

fn kind(declaration: &Declaration) -> CompletionItemKind {
    match declaration.kind {
        DeclarationKind::Library => CompletionItemKind::MODULE,
        DeclarationKind::Type | DeclarationKind::TypeParameter => CompletionItemKind::STRUCT,
        DeclarationKind::Constant => CompletionItemKind::CONSTANT,
        DeclarationKind::Function => CompletionItemKind::FUNCTION,
        DeclarationKind::Operation => CompletionItemKind::METHOD,
        DeclarationKind::Variable | DeclarationKind::Field => CompletionItemKind::FIELD,
        DeclarationKind::Parameter | DeclarationKind::Local => CompletionItemKind::VARIABLE,
    }
}
