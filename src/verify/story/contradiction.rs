//! Points at the few clauses that contradict each other.

use itertools::Itertools;
use typed_index_collections::ti_vec;

use super::Story;
use crate::prover::engine::{Effort, Engine, Search};
use crate::spec::query::{Claim, Frame, Model, Query, StateOrigin};
use crate::spec::{BinaryOp, Expr, ExprKind, OperationId, Side, Spec, Time};
use crate::text::diagnostic::Label;
use crate::verify::check::{Kind, START, Subject};

/// How many subsets may be tried.
const EFFORT: usize = 200;

/// A subset that is still contradictory, and from which no one item can go.
fn core<T: Clone>(mut items: Vec<T>, is_contradictory: impl Fn(&[T]) -> bool) -> Vec<T> {
    let (mut run, mut effort) = (items.len().div_ceil(2), 0..EFFORT);
    while run > 0 {
        let mut at = 0;
        while at < items.len() && effort.next().is_some() {
            let without = [&items[..at], &items[items.len().min(at + run)..]].concat();
            if is_contradictory(&without) { items = without } else { at += run }
        }
        run /= 2;
    }
    items
}

/// An effect's clauses between two states that are otherwise unrelated.
fn effect_claims(spec: &Spec, operation: OperationId, frame: Frame) -> Vec<Claim> {
    let operation = &spec.operations[operation];
    let unchanged = |clause: &Expr| {
        clause.replace(&mut |part| match part.kind {
            ExprKind::Variable(id, Time::Now) if !operation.modifies.contains(&id) => {
                Some(spec.variable(id, Time::Old))
            }
            _ => None,
        })
    };
    operation.ensures.iter().map(|clause| Claim { expr: unchanged(clause), frame }).collect()
}

/// The story of a query that should have a model, and has none.
pub(super) fn tell(engine: &Engine, subject: &Subject, query: &Query) -> Story {
    let spec = &*engine.spec;
    // Every clause becomes an assumption, so that it can be left out.
    let bare = engine.for_spec(Spec { axioms: Vec::new(), ..spec.clone() });
    let axioms = spec.axioms.iter().flat_map(Expr::conjuncts).collect_vec();
    let mut claims = Frame::at(START).claims(&axioms).collect_vec();
    claims.extend(
        query.invariant_at.iter().flat_map(|&state| Frame::at(state).claims(&spec.invariant)),
    );
    claims.extend(query.assumptions.iter().cloned());
    for (state, origin) in query.states.iter_enumerated() {
        if let StateOrigin::After { from, call } = *origin {
            claims.extend(effect_claims(
                spec,
                query.calls[call],
                Frame::between(from, state).with_call(call),
            ));
        }
    }
    let states = ti_vec![StateOrigin::Free; query.states.len()];
    let bare_query = Query { states, invariant_at: Vec::new(), ..query.clone() };
    let few = core(claims, |claims| {
        bare.ask(&Query { assumptions: claims.to_vec(), ..bare_query.clone() }, Effort::Minimal)
            .is_impossible()
    });
    let spans = few
        .iter()
        .map(|claim| claim.expr.span)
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
    core(effect_claims(spec, id, Frame::between(old, now)), has_no_outcome)
        .into_iter()
        .map(|claim| claim.expr)
        .collect()
}
