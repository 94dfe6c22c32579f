//! What speaks against a variant that passes its checks.

use itertools::Itertools;

use crate::check::START;
use crate::check::obligation::prove_equal;
use crate::engine::Engine;
use crate::query::{Frame, Query};
use crate::spec::{BinaryOp, Expr, ExprKind, Operation, OperationId, Spec, Value, VariableId};

/// These add to the weights of the edits.
mod penalty {
    pub const UNUSED_PARAMETER: u32 = 4;
    pub const NO_POSITIVE_ARGUMENT: u32 = 4;
    pub const IDLE_VARIABLE: u32 = 5;
    pub const ANOTHER_OPERATIONS_EFFECT: u32 = 5;
}

/// False if the operation of `engine`, unlike its definition `before`, changes nothing or refuses
/// every positive argument.
pub fn still_acts(engine: &Engine, id: OperationId, before: &Operation) -> bool {
    let (spec, operation) = (&*engine.spec, &engine.spec.operations[id]);
    let only_reads = before.ensures.is_empty() || before.modifies.is_empty();
    capped(operation) <= capped(before)
        && (only_reads || engine.ask(&changes(spec, id, &operation.modifies)).is_possible())
}

/// How odd the operation of `engine` looks.
pub fn oddness(engine: &Engine, id: OperationId) -> u32 {
    let (spec, operation) = (&*engine.spec, &engine.spec.operations[id]);
    let is_idle = |&&variable: &&VariableId| {
        let mut query = changes(spec, id, &[variable]);
        query.assumptions.extend(Frame::at(START).claims(start_left_to(spec, id)));
        engine.ask(&query).is_impossible()
    };
    let others = spec.operations.iter().enumerate().filter(|(other, _)| *other != id);
    let counts = [
        (penalty::UNUSED_PARAMETER, unused_parameters(operation)),
        (penalty::NO_POSITIVE_ARGUMENT, capped(operation)),
        (penalty::IDLE_VARIABLE, operation.modifies.iter().filter(is_idle).count()),
        (
            penalty::ANOTHER_OPERATIONS_EFFECT,
            others.filter(|(_, other)| have_one_effect(operation, other)).count(),
        ),
    ];
    counts.iter().map(|&(penalty, count)| penalty * count as u32).sum()
}

/// Its models are the calls that change one of `variables`.
fn changes(spec: &Spec, id: OperationId, variables: &[VariableId]) -> Query {
    let mut query = Query::default();
    query.add_valid_state();
    let call = query.add_call(id);
    query.assume_made_at(spec, call, START);
    let after = query.apply(call, START);
    query.prove(Expr::bool(true), Frame::at(START));
    prove_equal(spec, &mut query, variables, after, START);
    query
}

/// What `@start` says of the variables that no other operation writes.
fn start_left_to(spec: &Spec, id: OperationId) -> impl Iterator<Item = &Expr> {
    let others = spec.operations.iter().enumerate().filter(move |(other, _)| *other != id);
    let written = others.flat_map(|(_, other)| &other.modifies).collect_vec();
    let start = spec.start.iter().flatten();
    start.filter(move |it| it.variables().iter().all(|variable| !written.contains(&variable)))
}

fn unused_parameters(operation: &Operation) -> usize {
    let is_used = |at: usize| {
        let is_it = |part: &Expr| matches!(part.kind, ExprKind::Param(_, it) if it == at);
        // A `let` is always in the precondition that defines it.
        let least = if at < operation.declared_params().len() { 1 } else { 2 };
        let clauses = operation.requires.iter().chain(&operation.origin_requires);
        clauses.chain(&operation.ensures).filter(|clause| clause.contains(&is_it)).count() >= least
    };
    (0..operation.params.len()).filter(|&at| !is_used(at)).count()
}

/// How many preconditions are `p < 0`, `p <= 0` or `p == 0`.
fn capped(operation: &Operation) -> usize {
    use BinaryOp::{Eq, Le, Lt};
    let caps = |condition: &&Expr| {
        matches!(&condition.kind, ExprKind::Binary(Lt | Le | Eq, left, right)
            if matches!(left.kind, ExprKind::Param(..))
                && left.ty.is_number()
                && right.same_as(&Expr::literal(Value::default_of(&left.ty), left.ty.clone())))
    };
    operation.requires.iter().filter(caps).count()
}

/// Whether the two are written alike, whatever the order of their parameters.
fn have_one_effect(one: &Operation, other: &Operation) -> bool {
    let anonymous = |operation: &Operation| {
        Expr::all(operation.ensures.clone()).replace(&mut |part| match part.kind {
            ExprKind::Param(side, _) => {
                Some(Expr::new(ExprKind::Param(side, 0), part.ty.clone(), part.span))
            }
            _ => None,
        })
    };
    anonymous(one).same_as(&anonymous(other))
}
