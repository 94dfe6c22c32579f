//! The quick fix that writes the plan of `cec locks` into the document.
//!
//! Editors ask for fixes at every move of the cursor, and a plan takes a while. So an editor that
//! can is left to ask for the edit once the user has picked the fix.

use lsp_types::{CodeAction, CodeActionKind, Range, WorkspaceEdit};
use serde_json::json;

use super::document::{Document, OWN};
use super::wire::RequestError;
use crate::language::coordination::Files;
use crate::prover::engine::Prover;
use crate::text::source::Span;
use crate::verify::analysis::{self, LockRequest, Request, Stories};
use crate::verify::check::{Options, Verdict};

/// What the fix draws on.
#[derive(Clone, Copy)]
pub struct Planner<'a> {
    pub prover: &'a Prover,
    /// Of the document as it stands.
    pub verdict: &'a Verdict,
    pub coordination: &'a Files,
    pub resolves_later: bool,
}

impl Planner<'_> {
    /// The fix, if `range` is in an operation that has a conflict.
    pub fn offer(self, document: &Document, range: Range) -> Option<CodeAction> {
        let mut involved = self.verdict.conflicts().into_iter().flat_map(|(a, b)| [a, b]);
        involved.find(|id| {
            let place = document.range(document.loaded.syntax.operations[id.index()].span);
            place.start.line <= range.end.line && range.start.line <= place.end.line
        })?;
        Some(CodeAction {
            title: "Add the coordination that makes the spec safe".into(),
            kind: Some(CodeActionKind::QUICKFIX),
            edit: if self.resolves_later { None } else { Some(self.edit(document).ok()?) },
            data: Some(json!({ "uri": document.uri })),
            ..CodeAction::default()
        })
    }

    pub fn edit(self, document: &Document) -> Result<WorkspaceEdit, RequestError> {
        let request = Request {
            coordination: self.coordination.clone(),
            options: Options { earlier: Some(self.verdict), ..Options::default() },
            stories: Stories::NoConflicts,
            locks: Some(LockRequest::default()),
            ..Request::default()
        };
        let analysis = analysis::analyse(self.prover, document.loaded.clone(), &request);
        let splices = analysis.ok().and_then(|it| it.proposed_changes());
        let splices = splices.ok_or_else(|| {
            RequestError::because("no plan could be proved; `cec locks` says why")
        })?;
        let edits =
            splices.into_iter().map(|(range, text)| document.edit(Span::new(OWN, range), &text));
        Ok(WorkspaceEdit::new([(document.uri.clone(), edits.collect())].into()))
    }
}
