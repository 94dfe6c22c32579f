//! Quick fixes, formatting and renaming.

use itertools::Itertools;
use lsp_types::{
    CodeAction, CodeActionKind, CodeActionOrCommand, Position, Range, TextEdit, WorkspaceEdit,
};

use super::document::{Document, OWN, is_global};
use super::navigation::occurrences;
use super::wire::RequestError;
use super::{LibraryFiles, diagnostics};
use crate::language::syntax;
use crate::text::source::Span;

fn in_document(document: &Document, edits: Vec<TextEdit>) -> WorkspaceEdit {
    WorkspaceEdit::new([(document.uri.clone(), edits)].into())
}

/// The fixes of the diagnostics on the lines of `range`.
pub fn quick_fixes(
    document: &Document,
    library_files: &LibraryFiles,
    range: Range,
) -> Vec<CodeActionOrCommand> {
    let actions = document.loaded.diagnostics.iter().filter_map(|found| {
        let fix = found.fix.as_ref().filter(|fix| fix.span.file == OWN)?;
        let place = document.range(found.span().filter(|span| span.file == OWN)?);
        let is_near = place.start.line <= range.end.line && range.start.line <= place.end.line;
        is_near.then(|| CodeAction {
            title: fix.title.clone(),
            kind: Some(CodeActionKind::QUICKFIX),
            diagnostics: Some(vec![diagnostics::of_text(document, library_files, found)]),
            edit: Some(in_document(document, vec![document.edit(fix.span, &fix.replacement)])),
            is_preferred: Some(true),
            ..CodeAction::default()
        })
    });
    actions.map(CodeActionOrCommand::CodeAction).collect()
}

/// A text that does not parse is left as it is; its errors are on show already.
pub fn format(document: &Document) -> Option<Vec<TextEdit>> {
    let text = &document.file().text;
    let formatted = syntax::format::format(text).ok()?;
    let whole = Span::new(OWN, 0..text.len());
    Some(Vec::from_iter((formatted != *text).then(|| document.edit(whole, &formatted))))
}

/// The name at `position` and the place of its declaration, if it can be renamed.
pub fn renameable(document: &Document, position: Position) -> Result<(Span, usize), RequestError> {
    if document.errors() > 0 {
        return Err(RequestError::because("mend the errors first: they may hide uses of the name"));
    }
    let (span, at) =
        document.name_at(position).ok_or_else(|| RequestError::because("there is no name here"))?;
    let declaration = document.declaration(at);
    if declaration.span.file != OWN || (document.is_library && is_global(declaration)) {
        let name = &declaration.name;
        return Err(RequestError::because(format!(
            "`{name}` is a library's, and any spec may use it"
        )));
    }
    Ok((span, at))
}

pub fn rename(
    document: &Document,
    library_files: &LibraryFiles,
    position: Position,
    name: &str,
) -> Result<WorkspaceEdit, RequestError> {
    let (_, at) = renameable(document, position)?;
    if !syntax::is_name(name) {
        return Err(RequestError::because(format!("`{name}` cannot be a name")));
    }
    let spans = occurrences(document, at).filter(|span| span.file == OWN).collect_vec();
    let mut text = document.file().text.clone();
    spans.iter().rev().for_each(|span| text.replace_range(span.range(), name));

    // The meaning is kept exactly if each use still leads to the same declaration.
    let renamed =
        Document::new(document.uri.clone(), document.version, text, &library_files.libraries);
    let [before, after] = [document, &renamed].map(|side| side.names().map(|(_, target)| target));
    if renamed.errors() > 0 || before.ne(after) {
        return Err(RequestError::because(format!("`{name}` would clash with another name")));
    }
    Ok(in_document(document, spans.iter().map(|&span| document.edit(span, name)).collect()))
}
