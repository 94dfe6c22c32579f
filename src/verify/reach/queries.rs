//! The query for one sequence of calls from `@start`, followed by a failure.

use itertools::Itertools;

use crate::spec::effect::unchanged;
use crate::spec::query::{CallId, Claim, Frame, Query, StateId, StateOrigin};
use crate::spec::{BinaryOp, Expr, KeysWhere, Local, OperationId, Spec, Type};
use crate::text::source::Span;
use crate::verify::check::obligation::{self, START};

/// `first_calls`, which are not made yet, and then `prefix` made in turn from a start state.
pub fn run(spec: &Spec, first_calls: &[OperationId], prefix: &[OperationId]) -> Query {
    let mut query = Query { calls: first_calls.to_vec().into(), ..obligation::initial(spec) };
    let mut state = START;
    for &operation in prefix {
        let call = query.add_call(operation);
        query.assume_made_at(spec, call, state);
        state = query.apply(call, state);
    }
    query
}

/// `failure` in the state after `prefix`, which must meet the conjuncts `valid`.
pub fn ending_in(spec: &Spec, prefix: &[OperationId], failure: &Query, valid: &[Expr]) -> Query {
    let shift = |state: StateId| StateId::new(state.index() + prefix.len());
    let mut query = run(spec, &failure.calls.raw, prefix);
    query.locals.clone_from(&failure.locals);
    query.states.extend(failure.states.iter().skip(1).map(|origin| match *origin {
        StateOrigin::Free => StateOrigin::Free,
        StateOrigin::After { from, call } => StateOrigin::After { from: shift(from), call },
        StateOrigin::EqualTo(state) => StateOrigin::EqualTo(shift(state)),
    }));
    let shifted = |Claim { expr, frame }: &Claim| Claim {
        expr: expr.clone(),
        frame: Frame { now: shift(frame.now), old: shift(frame.old), ..*frame },
    };
    query.assumptions.extend(Frame::at(shift(START)).claims(valid));
    query.assumptions.extend(failure.assumptions.iter().map(shifted));
    query.goals.extend(failure.goals.iter().map(shifted));
    for state in origin_states(failure) {
        let made_there = failure.assumptions.iter().find(|claim| claim.frame.now == state);
        let call = made_there.map(|claim| claim.frame.calls[0]);
        assume_on_the_way(spec, &mut query, shift(state), call, prefix.len());
    }
    query
}

/// The other states in which the failure's calls checked their `{:origin}` preconditions.
pub fn origin_states(failure: &Query) -> impl Iterator<Item = StateId> {
    failure.states.keys_where(|origin| *origin == StateOrigin::Free).filter(|&s| s != START)
}

/// Assumes that `state` is one that the history passes through, and that `call`, which is made
/// there, may be concurrent with the rest of the history.
fn assume_on_the_way(
    spec: &Spec,
    query: &mut Query,
    state: StateId,
    call: Option<CallId>,
    length: usize,
) {
    let same = |id| unchanged(spec, id);
    let same = Expr::all(spec.variables.keys().map(same).collect());
    let mut choices = Vec::new();
    for seen in 0..=length {
        let mut case = Query { calls: query.calls.clone(), ..Query::default() };
        case.assume(same.clone(), Frame::between(StateId::new(seen), state));
        let unseen = query.calls.keys().skip(query.calls.len() - length + seen);
        for (call, other) in call.into_iter().cartesian_product(unseen) {
            obligation::assume_concurrent(spec, &mut case, call, other);
        }
        let chosen = Local::new("chosen", Type::Bool, Span::default());
        for Claim { expr, frame } in case.assumptions {
            query.assume(Expr::binary(BinaryOp::Implies, chosen.expr(), expr), frame);
        }
        choices.push(chosen.expr());
        query.locals.push(chosen);
    }
    query.assume(Expr::any(choices), Frame::at(START));
}
