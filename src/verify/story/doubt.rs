//! What to say of a check that stayed unknown.

use itertools::Itertools;

use super::Story;
use crate::prover::engine::{Cause, Reason};
use crate::prover::solver::Fault;
use crate::spec::Spec;
use crate::text::diagnostic::Label;
use crate::verify::check::Check;

fn explain(cause: Cause) -> (&'static str, &'static str) {
    match cause {
        Cause::NonlinearArithmetic => {
            ("nonlinear arithmetic", "multiply and divide only by literals, or bound the factors")
        }
        Cause::Recursion => (
            "recursion, which is unfolded but not proved by induction",
            "state the fact with a sum or a quantifier",
        ),
        Cause::MapsAsValues => (
            "a function or a quantifier over whole maps",
            "give the function a body, or state the fact key by key",
        ),
        Cause::AlternatingQuantifiers => (
            "alternating quantifiers",
            "replace an `exists` under a `forall` by a map that names the witness",
        ),
        Cause::QuantifiersOverTypes => (
            "a quantifier over types that relates two values, or uses an entry as a key",
            "state it for the types that the spec uses",
        ),
        Cause::QuantifiersOverNumbers => {
            ("a quantifier over numbers", "index by a declared type, and not by `int`")
        }
    }
}

pub(super) fn tell(spec: &Spec, check: &Check) -> Story {
    let operations = check.subject.operations.iter().map(|&id| &spec.operations[id]);
    let names = operations.clone().map(|operation| &operation.name).join(" and ");
    let headline = format!(
        "could not decide {}{}{names}",
        check.subject.kind,
        if names.is_empty() { "" } else { " of " }
    );
    let labels = operations
        .map(|operation| operation.span)
        .dedup()
        .map(|span| Label { span, message: String::new() })
        .collect();
    let Some(doubt) = check.doubt() else { return Story { headline, labels, ..Story::default() } };
    let (mut notes, mut remedies) = (vec![doubt.reason.to_string()], Vec::new());
    match &doubt.reason {
        Reason::Solver(Fault::Timeout(_) | Fault::GaveUp | Fault::OutOfMemory)
        | Reason::NoSmallModel
        | Reason::NoReplay(_) => {
            let (causes, cures): (Vec<_>, Vec<_>) =
                doubt.causes.iter().take(2).map(|&cause| explain(cause)).unzip();
            notes.extend(
                (!causes.is_empty())
                    .then(|| format!("the likely cause is {}", causes.join(", or "))),
            );
            remedies.extend(cures);
            if let Reason::Solver(fault) = &doubt.reason {
                notes.push(
                    "no counterexample was found among small states either, which proves nothing"
                        .into(),
                );
                remedies.extend(matches!(fault, Fault::Timeout(_)).then_some("raise `--timeout`"));
            }
            remedies.extend(
                remedies.is_empty().then_some("try a newer Z3; `cec doctor` shows the one in use"),
            );
        }
        Reason::Solver(_) => remedies.push("run `cec doctor` to try the solver"),
        Reason::BoogieFailed => remedies.push("try `--backend z3`, whose proofs go further"),
        Reason::Contradiction => {
            remedies.push("this is a bug in cec or in a solver; please report it with the spec")
        }
        Reason::Unsupported(_) | Reason::UnnamedTypes => {
            remedies.push("state it for the types that the spec uses")
        }
    }
    Story { headline, labels, notes, help: Some(remedies.join("; or ")), ..Story::default() }
}
