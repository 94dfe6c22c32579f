//! The lines of the original CEC tool that scripts look for.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::wording::names;
use crate::spec::coordination::lock::Hold;
use crate::spec::{OperationId, Spec, print};
use crate::text::diagnostic::printable_lines;
use crate::verify::analysis::Checked;
use crate::verify::check::{Kind, Status};
use crate::verify::locks::Advice;

fn line(spec: &Spec, operations: &[OperationId], test: &str, status: Status) -> String {
    let outcome = match status {
        Status::Proved => "PASSED",
        Status::Refuted => "FAILED",
        Status::Unknown => "UNKNOWN",
    };
    let subject = names(spec, operations.iter().copied()).replace(", ", " ");
    format!("{subject}{}{test} TEST: ({outcome})\n", if subject.is_empty() { "" } else { " " })
}

/// The checks of single operations and of pairs, and then the token model.
pub fn render(checked: &Checked) -> String {
    let (spec, mut text) = (&*checked.spec, String::new());
    for check in checked.verdict.every_check() {
        let subject = &check.subject;
        let test = match subject.kind {
            Kind::Absurdity => "ABSURD".into(),
            kind => kind.to_string().to_uppercase(),
        };
        // The original's first test is that the operation is well formed.
        if subject.kind == Kind::Safety {
            text += &line(spec, &subject.operations, "OPERATION", Status::Proved);
        }
        text += &line(spec, &subject.operations, &test, check.status());
    }
    printable_lines(
        &(text + &checked.advice.as_ref().map(|advice| tokens(spec, advice)).unwrap_or_default()),
    )
}

/// A token is an operation with a key, and the model lists which tokens exclude each other.
fn tokens(spec: &Spec, advice: &Advice) -> String {
    let token = |hold: &Hold| {
        let parts = hold
            .key
            .parts
            .iter()
            .map(|part| print::clause(spec, hold.operation, part).replace(' ', ""))
            .join("_");
        format!(
            "{}_{}",
            spec.operations[hold.operation].name,
            if parts.is_empty() { "all" } else { &parts }
        )
    };
    let (mut text, mut conflicts) =
        (String::from("\nTokens per operations:\n"), BTreeMap::<_, BTreeSet<String>>::new());
    for (id, operation) in spec
        .operations
        .iter_enumerated()
        .filter(|(id, _)| advice.model.holds_of(*id).next().is_some())
    {
        text += &format!(
            "{}: {}\n",
            operation.name,
            advice.model.holds_of(id).map(token).unique().join(", ")
        );
        for hold in advice.model.holds_of(id) {
            conflicts
                .entry((id, token(hold)))
                .or_default()
                .extend(advice.model.holds.iter().filter(|other| hold.excludes(other)).map(token));
        }
    }
    text + "\nToken conflicts:\n"
        + &conflicts
            .iter()
            .map(|((_, token), others)| format!("{token}: {}\n", others.iter().join(", ")))
            .join("")
}
