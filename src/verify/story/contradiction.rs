//! Points at the few clauses that contradict each other.

use itertools::Itertools;

use super::Story;
use super::clauses::{self, Clause, core, effect_claims};
use crate::prover::engine::{Effort, Engine, Search};
use crate::spec::query::{Claim, Frame, Model, Query, StateOrigin};
use crate::spec::{BinaryOp, Expr, OperationId, Side, Time};
use crate::text::diagnostic::Label;
use crate::verify::check::{Kind, START, Subject};

/// How many subsets may be tried, and how many if each may take the whole time-out.
const TRIES: usize = 200;
const LONG_TRIES: usize = 8;

/// The story of a query that should have a model, and has none.
pub(super) fn tell(engine: &Engine, subject: &Subject, query: &Query) -> Story {
    let spec = &*engine.spec;
    let is_contradictory = |clauses: &[Clause], effort| {
        let (engine, query) = clauses::alone(engine, query, clauses);
        engine.ask(&query, effort).is_impossible()
    };
    // Ground instances alone would keep a needless clause for the terms that it supplies.
    let all = clauses::of(spec, &spec.axioms, query);
    let mut few = core(all.clone(), TRIES, |some| is_contradictory(some, Effort::Moderate));
    if few.len() == all.len() && !is_contradictory(&few, Effort::Moderate) {
        few = core(few, LONG_TRIES, |some| is_contradictory(some, Effort::Full));
    }
    let spans = few
        .iter()
        .map(|clause| clause.claim.expr.span)
        .filter(|span| !span.is_empty())
        .unique()
        .take(8)
        .sorted_by_key(|span| (span.file, span.start))
        .collect_vec();
    let message = |at: usize| match (at, spans.len()) {
        (_, 1) => "this can never hold",
        (0, _) => "this cannot hold",
        (1, _) => "together with this",
        _ => "and this",
    };
    let mut labels = spans
        .iter()
        .enumerate()
        .map(|(at, &span)| Label { span, message: message(at).into() })
        .collect_vec();
    let (headline, note) =
        match (subject.kind, subject.operations.first().map(|&id| &spec.operations[id])) {
            (Kind::Absurdity, Some(operation)) => {
                labels.extend(
                    labels
                        .is_empty()
                        .then(|| Label { span: operation.span, message: "never runs".into() }),
                );
                (
                    format!("{} can never run", operation.name),
                    "what is proved of an operation that never runs means nothing",
                )
            }
            (Kind::Start, _) => ("no state meets `@start`".into(), "the system could never begin"),
            (Kind::Example, _) => (
                format!(
                    "no valid state meets the `given` of example {}",
                    subject.example.unwrap_or(0) + 1
                ),
                "an example that cannot start tests nothing",
            ),
            (Kind::Opposition, _) => {
                ("the two calls are never enabled in one state".into(), "so they cannot conflict")
            }
            _ => (
                "the axioms and the invariant cannot hold together".into(),
                "from a contradiction anything follows, so no other check means anything",
            ),
        };
    Story { headline, labels, notes: vec![note.into()], ..Story::default() }
}

/// The clauses of an effect that no state meets, after the start state and the call of `model`.
pub(super) fn unmet_clauses(engine: &Engine, id: OperationId, model: &Model) -> Vec<Expr> {
    let (spec, mut query) = (&*engine.spec, Query::default());
    let (operation, call) = (&spec.operations[id], query.add_call(id));
    let [old, now] = [StateOrigin::Free; 2].map(|origin| query.add_state(origin));
    let read = operation.ensures.iter().flat_map(Expr::variables).unique();
    let state =
        read.map(|variable| (spec.variable(variable, Time::Now), &model.states[START][variable]));
    for (term, value) in state.chain(
        (0..operation.params.len())
            .map(|index| operation.param(Side::First, index))
            .zip(&model.arguments[call]),
    ) {
        query.assume(
            Expr::binary(BinaryOp::Eq, term.clone(), Expr::literal(value.clone(), term.ty.clone())),
            Frame::at(old),
        );
    }
    let search = Search { levels: 0..=4, smallest: false, world: Some(&model.world) };
    let has_no_outcome = |claims: &[Claim]| {
        engine
            .find(
                &Query { assumptions: [&query.assumptions[..], claims].concat(), ..query.clone() },
                &search,
            )
            .is_none()
    };
    core(effect_claims(spec, id, Frame::between(old, now)), TRIES, has_no_outcome)
        .into_iter()
        .map(|claim| claim.expr)
        .collect()
}
