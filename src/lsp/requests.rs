//! What the server offers, and which function answers each request about a document.

use lsp_server::ErrorCode;
use lsp_types::request::{
    CodeActionRequest, CodeActionResolveRequest, Completion, DocumentSymbolRequest, Formatting,
    GotoDefinition, HoverRequest, PrepareRenameRequest, References, Rename, Request,
};
use lsp_types::{CodeActionKind, PrepareRenameResponse, Uri};
use serde::Deserialize;
use serde_json::{Value, json};

use super::document::Document;
use super::plan::Planner;
use super::wire::RequestError;
use super::{LibraryFiles, completion, edits, navigation};

/// The result of `initialize`.
pub fn introduction() -> Value {
    const WHOLE_TEXT: u8 = 1;
    json!({
        "serverInfo": { "name": "cec", "version": env!("CARGO_PKG_VERSION") },
        "capabilities": {
            "positionEncoding": "utf-16",
            "textDocumentSync": { "openClose": true, "change": WHOLE_TEXT, "save": true },
            "hoverProvider": true,
            "definitionProvider": true,
            "referencesProvider": true,
            "renameProvider": { "prepareProvider": true },
            "completionProvider": { "triggerCharacters": ["@"] },
            "documentSymbolProvider": true,
            "documentFormattingProvider": true,
            "codeActionProvider": { "codeActionKinds": [CodeActionKind::QUICKFIX], "resolveProvider": true },
        },
    })
}

/// `find` gives an open document, its verdict in words, and a planner if it has conflicts.
pub fn answer<'a>(
    method: &str,
    params: &Value,
    library_files: &LibraryFiles,
    find: impl Fn(&Uri) -> Option<(&'a Document, String, Option<Planner<'a>>)>,
) -> Result<Value, RequestError> {
    let open = || {
        let uri = Uri::deserialize(&params["textDocument"]["uri"]).map_err(invalid)?;
        find(&uri).ok_or_else(|| invalid(format!("{} is not open", uri.as_str())))
    };
    let document = || open().map(|(document, ..)| document);
    match method {
        HoverRequest::METHOD => reply::<HoverRequest>(params, |asked| {
            let (document, verdict, _) = open()?;
            Ok(navigation::hover(document, &verdict, asked.text_document_position_params.position))
        }),
        GotoDefinition::METHOD => reply::<GotoDefinition>(params, |asked| {
            let position = asked.text_document_position_params.position;
            Ok(navigation::definition(document()?, library_files, position).map(Into::into))
        }),
        References::METHOD => reply::<References>(params, |asked| {
            let position = asked.text_document_position.position;
            let with_declaration = asked.context.include_declaration;
            Ok(navigation::references(document()?, library_files, position, with_declaration))
        }),
        DocumentSymbolRequest::METHOD => reply::<DocumentSymbolRequest>(params, |_| {
            Ok(Some(navigation::outline(document()?).into()))
        }),
        Completion::METHOD => reply::<Completion>(params, |asked| {
            let position = asked.text_document_position.position;
            Ok(Some(completion::complete(document()?, &library_files.libraries, position).into()))
        }),
        CodeActionRequest::METHOD => reply::<CodeActionRequest>(params, |asked| {
            let only = asked.context.only;
            let is_wanted = only.is_none_or(|kinds| kinds.contains(&CodeActionKind::QUICKFIX));
            let (document, _, planner) = open()?;
            Ok(is_wanted.then(|| {
                let mut fixes = edits::quick_fixes(document, library_files, asked.range);
                fixes
                    .extend(planner.and_then(|it| it.offer(document, asked.range)).map(Into::into));
                fixes
            }))
        }),
        CodeActionResolveRequest::METHOD => reply::<CodeActionResolveRequest>(params, |mut fix| {
            if fix.edit.is_none() {
                let uri = Uri::deserialize(&params["data"]["uri"]).map_err(invalid)?;
                let Some((document, _, Some(planner))) = find(&uri) else {
                    return Err(RequestError::because(
                        "the spec has changed since this fix was offered",
                    ));
                };
                fix.edit = Some(planner.edit(document)?);
            }
            Ok(fix)
        }),
        Formatting::METHOD => reply::<Formatting>(params, |_| Ok(edits::format(document()?))),
        PrepareRenameRequest::METHOD => reply::<PrepareRenameRequest>(params, |asked| {
            let document = document()?;
            let (span, _) = edits::renameable(document, asked.position)?;
            Ok(Some(PrepareRenameResponse::Range(document.range(span))))
        }),
        Rename::METHOD => reply::<Rename>(params, |asked| {
            let position = asked.text_document_position.position;
            edits::rename(document()?, library_files, position, &asked.new_name).map(Some)
        }),
        _ => {
            Err(RequestError(ErrorCode::MethodNotFound, format!("cec does not answer `{method}`")))
        }
    }
}

fn reply<R: Request>(
    params: &Value,
    work: impl FnOnce(R::Params) -> Result<R::Result, RequestError>,
) -> Result<Value, RequestError> {
    let result = work(R::Params::deserialize(params).map_err(invalid)?)?;
    serde_json::to_value(result).map_err(|error| RequestError::because(error.to_string()))
}

fn invalid(reason: impl ToString) -> RequestError {
    RequestError(ErrorCode::InvalidParams, reason.to_string())
}
