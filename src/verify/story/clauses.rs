//! A query taken apart into its clauses, to find the few that are to blame for an answer.

use typed_index_collections::ti_vec;

use crate::prover::engine::Engine;
use crate::spec::query::{Claim, Frame, Query, StateOrigin};
use crate::spec::{Expr, ExprKind, OperationId, Spec, Time};
use crate::verify::check::START;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Origin {
    Axiom,
    Invariant,
    Assumption,
    Effect,
}

#[derive(Clone)]
pub(super) struct Clause {
    pub origin: Origin,
    pub claim: Claim,
}

/// A subset that is still to blame, and from which no one item can go unless the tries run out.
pub(super) fn core<T: Clone>(
    mut items: Vec<T>,
    tries: usize,
    is_to_blame: impl Fn(&[T]) -> bool,
) -> Vec<T> {
    let (mut run, mut tries) = (items.len().div_ceil(2), 0..tries);
    while run > 0 {
        let mut at = 0;
        while at < items.len() && tries.next().is_some() {
            let without = [&items[..at], &items[items.len().min(at + run)..]].concat();
            if is_to_blame(&without) { items = without } else { at += run }
        }
        run /= 2;
    }
    items
}

/// An effect's clauses between two states that are otherwise unrelated.
pub(super) fn effect_claims(spec: &Spec, operation: OperationId, frame: Frame) -> Vec<Claim> {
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

/// All that a query assumes under these axioms.
pub(super) fn of(spec: &Spec, axioms: &[Expr], query: &Query) -> Vec<Clause> {
    let from = |origin| move |claim| Clause { origin, claim };
    let axioms: Vec<Expr> = axioms.iter().flat_map(Expr::conjuncts).collect();
    let mut clauses: Vec<_> = Frame::at(START).claims(&axioms).map(from(Origin::Axiom)).collect();
    let valid = query.invariant_at.iter().flat_map(|&it| Frame::at(it).claims(&spec.invariant));
    clauses.extend(valid.map(from(Origin::Invariant)));
    clauses.extend(query.assumptions.iter().cloned().map(from(Origin::Assumption)));
    for (state, origin) in query.states.iter_enumerated() {
        if let StateOrigin::After { from: old, call } = *origin {
            let frame = Frame::between(old, state).with_call(call);
            let claims = effect_claims(spec, query.calls[call], frame);
            clauses.extend(claims.into_iter().map(from(Origin::Effect)));
        }
    }
    clauses
}

/// The question whether just these of a query's clauses can hold, and the engine to put it to.
pub(super) fn alone<'p>(
    engine: &Engine<'p>,
    query: &Query,
    clauses: &[Clause],
) -> (Engine<'p>, Query) {
    let claims = |are_axioms: bool| {
        let chosen = clauses.iter().filter(move |it| (it.origin == Origin::Axiom) == are_axioms);
        chosen.map(|clause| clause.claim.clone())
    };
    let query = Query {
        calls: query.calls.clone(),
        states: ti_vec![StateOrigin::Free; query.states.len()],
        locals: query.locals.clone(),
        assumptions: claims(false).collect(),
        ..Query::default()
    };
    (engine.with_axioms(claims(true).map(|claim| claim.expr).collect()), query)
}
