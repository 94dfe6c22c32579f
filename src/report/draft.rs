//! The result of `cec draft`. As text, it is the spec itself and a closing remark.

use itertools::Itertools;
use serde::Serialize;

use super::OutOfTime;
use super::json::document;
use crate::assist::clarify::Question;
use crate::assist::draft::{Candidate, Omission};
use crate::text::english::count;

pub struct DraftReport<'a> {
    pub best: &'a Candidate,
    pub rounds: &'a [Candidate],
    pub questions: &'a [Question],
    pub out_of_time: Option<OutOfTime>,
}

#[derive(Serialize)]
struct Document<'a> {
    result: &'static str,
    spec: String,
    rounds: usize,
    edits: &'a [String],
    questions: &'a [Question],
    left_out: &'a [Omission],
    compared_by_words: usize,
    history: Vec<Round<'a>>,
    out_of_time: bool,
}

#[derive(Serialize)]
struct Round<'a> {
    spec: &'a str,
    outcome: String,
}

impl DraftReport<'_> {
    pub fn json(&self) -> String {
        let DraftReport { best, rounds, questions, out_of_time } = *self;
        document(&Document {
            result: if best.passes() { "passes" } else { "fails" },
            spec: best.marked_text(),
            rounds: rounds.len(),
            edits: &best.edits,
            questions,
            left_out: &best.coverage.left_out,
            compared_by_words: best.coverage.compared_by_words,
            history: rounds
                .iter()
                .map(|it| Round { spec: &it.text, outcome: it.outcome() })
                .collect(),
            out_of_time: out_of_time.is_some(),
        })
    }

    /// Empty if there is nothing to warn of.
    pub fn closing(&self) -> String {
        let coverage = &self.best.coverage;
        let failure = (!self.best.passes()).then(|| match &coverage.left_out[..] {
            [] => "No draft passed. The best one is kept, and marked as not verified.".into(),
            left_out => format!(
                "No draft passed. The checks of the best one hold, but it leaves out:\n  {}",
                left_out.iter().join("\n  ")
            ),
        });
        let doubt = (coverage.compared_by_words > 0).then(|| {
            format!(
                "The model gave no account of {} of the description, so only words were compared, \
                 which misses much. Read the spec against the description.",
                count(coverage.compared_by_words, "sentence")
            )
        });
        let lines = [failure, doubt, self.out_of_time.map(|it| it.to_string())];
        lines.into_iter().flatten().map(|line| line + "\n").collect()
    }
}
