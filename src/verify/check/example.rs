//! The obligations of an example.

use itertools::Itertools;

use super::obligation::{Obligation, Part, START, enabled, parameter_facts, proof, witness};
use crate::spec::query::{CallId, Frame, Query, StateId};
use crate::spec::{BinaryOp, Example, Expr, Outcome, Role, Side, Spec};

pub fn obligations(spec: &Spec, example: &Example) -> Vec<Obligation> {
    let mut query = enabled(spec, &[]);
    query.locals.clone_from(&example.names);
    for [a, b] in
        example.names.iter().array_combinations().filter(|[a, b]| a.ty == b.ty && a.ty.is_opaque())
    {
        query.assume(Expr::binary(BinaryOp::Ne, a.expr(), b.expr()), Frame::at(START));
    }
    query.assumptions.extend(Frame::at(START).claims(&example.given));
    let mut obligations = vec![witness(Part::Exists, query.clone())];
    follow(spec, example, query, START, &mut obligations);
    obligations.into_iter().flatten().collect()
}

/// Goes on from `state` with the calls that `query` does not have yet.
fn follow(
    spec: &Spec,
    example: &Example,
    mut query: Query,
    state: StateId,
    found: &mut Vec<Option<Obligation>>,
) {
    let first = query.calls.len();
    if first == example.calls.len() {
        if let Outcome::Expect(expected) = &example.outcome {
            query.goals.extend(Frame::between(START, state).claims(expected));
            found.push(proof(Part::Whole, query));
        }
        return;
    }
    let together = first..=first + usize::from(example.alongside.contains(&(first + 1)));
    for (id, arguments) in &example.calls[together.clone()] {
        let (operation, call) = (&spec.operations[*id], query.add_call(*id));
        let frame = Frame::at(state).with_call(call);
        for (index, param) in operation.params.iter().enumerate() {
            let value = if let Role::Read(read) = &param.role { read } else { &arguments[index] };
            let passed =
                Expr::binary(BinaryOp::Eq, operation.param(Side::First, index), value.clone());
            query.assume(passed, frame);
        }
        if call.index() > first {
            let facts = parameter_facts(spec, example.calls[first].0, *id);
            query.assumptions.extend(frame.with_calls(CallId::new(first), call).claims(&facts));
            found.push(witness(Part::Exists, query.clone()).filter(|_| !facts.is_empty()));
        }
        let preconditions = [&operation.requires[..], &operation.origin_requires].concat();
        let mut allowed = query.clone();
        match (&example.outcome, call.index() + 1 == example.calls.len()) {
            (Outcome::Blank, true) => return,
            (Outcome::Refused, true) => {
                allowed.prove(Expr::all(preconditions).negated().at(example.span), frame);
                return found.push(proof(Part::Whole, allowed));
            }
            _ => allowed.goals.extend(frame.claims(&preconditions)),
        }
        found.push(proof(Part::Enabled(call), allowed));
    }
    for order in together.clone().map(CallId::new).permutations(together.count()) {
        let mut query = query.clone();
        let after = order.into_iter().fold(state, |state, call| query.apply(call, state));
        follow(spec, example, query, after, found);
    }
}
