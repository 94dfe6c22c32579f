//! The result of `cec draft`, as JSON. As text, it is the spec itself.

use serde::Serialize;

use super::json::document;
use crate::assist::clarify::Question;
use crate::assist::draft::Draft;

#[derive(Serialize)]
struct Document<'a> {
    result: &'static str,
    spec: Option<&'a str>,
    rounds: usize,
    edits: &'a [String],
    questions: &'a [Question],
}

pub fn json(draft: &Draft, questions: &[Question]) -> String {
    document(&Document {
        result: if draft.passes { "passes" } else { "fails" },
        spec: draft.text.as_deref(),
        rounds: draft.rounds,
        edits: &draft.edits,
        questions,
    })
}
