//! Whether a variant still does something. One that does nothing passes every check.

use itertools::Itertools;

use super::source::with_operation;
use crate::prover::engine::{Effort, Engine};
use crate::spec::effect::GuardedEffect;
use crate::spec::query::{CallId, Frame, Query};
use crate::spec::{
    BinaryOp, Expr, ExprKind, Operation, OperationId, Side, Spec, Time, Value, VariableId,
};
use crate::verify::check::START;
use crate::verify::check::obligation::prove_equal;

/// False if the operation of `engine`, unlike its definition `before`, changes nothing or refuses
/// every positive value of an argument.
pub fn still_acts(engine: &Engine, id: OperationId, before: &Operation, effort: Effort) -> bool {
    let (spec, operation) = (&*engine.spec, &engine.spec.operations[id]);
    let looks_back = |part: &Expr| matches!(part.kind, ExprKind::Variable(_, Time::Old));
    let only_reads = before.modifies.is_empty()
        && GuardedEffect::of(spec, before).assignments.is_empty()
        && !before.ensures.iter().any(|effect| effect.contains(&looks_back));
    let was_capped =
        |at| is_capped(&engine.for_spec(with_operation(spec, id, before.clone())), id, at);
    capped(engine, id).all(was_capped)
        && (only_reads || engine.ask(&changes(spec, id, &operation.modifies), effort).is_possible())
}

/// Its models are the calls that a valid state allows.
pub fn made(spec: &Spec, id: OperationId) -> Query {
    let mut query = Query::default();
    query.add_valid_state();
    let call = query.add_call(id);
    query.assume_made_at(spec, call, START);
    query
}

/// Its models are the calls that change one of `variables`.
pub fn changes(spec: &Spec, id: OperationId, variables: &[VariableId]) -> Query {
    let mut query = made(spec, id);
    let after = query.apply(CallId::FIRST, START);
    query.prove(Expr::bool(true), Frame::at(START));
    prove_equal(spec, &mut query, variables, after, START);
    query
}

/// The numeric parameters for which the preconditions allow no positive value.
pub fn capped<'e>(engine: &'e Engine, id: OperationId) -> impl Iterator<Item = usize> + 'e {
    let params = engine.spec.operations[id].declared_params().iter();
    params.positions(|param| param.ty.is_number()).filter(move |&at| is_capped(engine, id, at))
}

fn is_capped(engine: &Engine, id: OperationId, at: usize) -> bool {
    let param = engine.spec.operations[id].param(Side::First, at);
    let zero = Expr::literal(Value::default_of(&param.ty), param.ty.clone());
    let mut query = made(&engine.spec, id);
    query.assume(Expr::binary(BinaryOp::Gt, param, zero), Frame::at(START));
    engine.ask(&query, Effort::Minimal).is_impossible()
}
