//! What speaks against a variant that passes its checks.

use itertools::Itertools;

use super::search::Mend;
use crate::assist::variants::OperationDiff;
use crate::assist::variants::updates::{Change, Update, keys_of};
use crate::assist::variants::usefulness::{capped, changes};
use crate::prover::engine::{Effort, Engine};
use crate::spec::query::{CallId, Frame};
use crate::spec::{BinaryOp, Expr, ExprKind, Operation, OperationId, Spec, Time, VariableId};
use crate::verify::check::START;

/// How many different mends of one place are kept.
pub const MOST_KEPT: usize = 3;

/// These add to the weights of the edits.
mod penalty {
    pub const UNUSED_PARAMETER: u32 = 4;
    pub const NO_POSITIVE_ARGUMENT: u32 = 4;
    pub const PINNED_ARGUMENT: u32 = 3;
    pub const SELF_COMPARISON: u32 = 5;
    pub const ALLOWS_MORE_TO_REFUSE: u32 = 7;
    pub const UNLISTED_VARIABLE: u32 = 5;
    pub const BACKWARD_FLOW: u32 = 2;
    pub const IDLE_VARIABLE: u32 = 5;
    pub const ANOTHER_OPERATIONS_EFFECT: u32 = 5;
}

/// How odd the operation of `engine` looks.
pub fn oddness(engine: &Engine, id: OperationId) -> u32 {
    let (spec, operation) = (&*engine.spec, &engine.spec.operations[id]);
    let is_idle = |&&variable: &&VariableId| {
        let mut query = changes(spec, id, &[variable]);
        query.assumptions.extend(Frame::at(START).claims(start_left_to(spec, id)));
        engine.ask(&query, Effort::Moderate).is_impossible()
    };
    let others = spec.operations.iter_enumerated().filter(|(other, _)| *other != id);
    let counts = [
        (penalty::UNUSED_PARAMETER, unused_parameters(operation)),
        (penalty::NO_POSITIVE_ARGUMENT, capped(engine, id).count()),
        (penalty::SELF_COMPARISON, guards_like(operation, |_, left, right| left.same_as(right))),
        (penalty::BACKWARD_FLOW, usize::from(flows_backward(spec, operation))),
        (penalty::UNLISTED_VARIABLE, unlisted_variables(spec, operation)),
        (penalty::IDLE_VARIABLE, operation.modifies.iter().filter(is_idle).count()),
        (
            penalty::ANOTHER_OPERATIONS_EFFECT,
            others.filter(|(_, other)| have_one_effect(operation, other)).count(),
        ),
    ];
    counts.iter().map(|&(penalty, count)| penalty * count as u32).sum()
}

/// What speaks against the change from `before` to the operation of `engine`. `is_to_refuse` says
/// that the fault is a call that an example refuses.
pub fn strictness(engine: &Engine, id: OperationId, before: &Operation, is_to_refuse: bool) -> u32 {
    let pinned = |operation| {
        guards_like(operation, |op, left, right| {
            op == BinaryOp::Eq && [left, right].into_iter().any(is_numeric_argument)
        })
    };
    let newly_pinned = pinned(&engine.spec.operations[id]).saturating_sub(pinned(before)) as u32;
    let is_turned = is_to_refuse && allows_more(engine, id, before);
    penalty::PINNED_ARGUMENT * newly_pinned + penalty::ALLOWS_MORE_TO_REFUSE * u32::from(is_turned)
}

/// Whether the operation of `engine` allows a call that `before` refuses.
fn allows_more(engine: &Engine, id: OperationId, before: &Operation) -> bool {
    let diff = OperationDiff::new(engine, id, before);
    diff.engine.ask(&diff.allowed_only_by(CallId::FIRST), Effort::Moderate).is_possible()
}

/// Drops each mend that means the same as a better one. Of two with one score, the one that allows
/// more calls comes first, unless those calls do nothing. If each allows calls that the other does
/// not, the one that keeps within `before` comes first.
pub fn distinct_in_order<'p>(
    mends: Vec<Mend<Engine<'p>>>,
    id: OperationId,
    before: &Operation,
) -> Vec<Mend<Engine<'p>>> {
    let mut kept: Vec<Mend<Engine>> = Vec::new();
    for mend in mends {
        if kept.get(MOST_KEPT - 1).is_some_and(|last| last.score < mend.score) {
            break;
        }
        let operation = &mend.result.spec.operations[id];
        let diffs =
            kept.iter().map(|it| OperationDiff::new(&it.result, id, operation)).collect_vec();
        if diffs.iter().any(|it| it.are_equivalent(Effort::Moderate)) {
            continue;
        }
        let is_beaten = |(earlier, diff): (&Mend<Engine>, &OperationDiff)| {
            let allows = |call| {
                !diff.engine.ask(&diff.allowed_only_by(call), Effort::Moderate).is_impossible()
            };
            let acts =
                |call| !diff.engine.ask(&diff.acts_alone(call), Effort::Moderate).is_impossible();
            earlier.score == mend.score
                && match (allows(CallId::FIRST), allows(CallId::SECOND)) {
                    (false, true) => acts(CallId::SECOND),
                    (true, false) => !acts(CallId::FIRST),
                    (true, true) => {
                        allows_more(&earlier.result, id, before)
                            && !allows_more(&mend.result, id, before)
                    }
                    (false, false) => false,
                }
        };
        let at = kept.iter().zip(&diffs).position(is_beaten).unwrap_or(kept.len());
        kept.insert(at, mend);
        kept.truncate(MOST_KEPT);
    }
    kept
}

/// What `@start` says of the variables that no other operation writes.
fn start_left_to(spec: &Spec, id: OperationId) -> impl Iterator<Item = &Expr> {
    let others = spec.operations.iter_enumerated().filter(move |(other, _)| *other != id);
    let written = others.flat_map(|(_, other)| &other.modifies).collect_vec();
    let start = spec.start.iter().flatten();
    start.filter(move |it| it.variables().iter().all(|variable| !written.contains(&variable)))
}

/// The variables that an `ensures` relates to their old value, though they cannot change.
fn unlisted_variables(spec: &Spec, operation: &Operation) -> usize {
    let is_related = |&id: &VariableId| {
        let reads =
            |effect: &Expr, time| effect.contains(&|it| it.same_as(&spec.variable(id, time)));
        operation.ensures.iter().any(|it| reads(it, Time::Now) && reads(it, Time::Old))
    };
    spec.variables.keys().filter(|id| !operation.modifies.contains(id)).filter(is_related).count()
}

/// Whether an amount moves from a later parameter to an earlier one, which is not named as a target.
fn flows_backward(spec: &Spec, operation: &Operation) -> bool {
    let updates = Update::all_of(spec, operation);
    let key = |update: &Update| match keys_of(spec, &update.target).first()?.kind {
        ExprKind::Param(_, at) => Some(at),
        _ => None,
    };
    updates.iter().cartesian_product(&updates).any(|(source, target)| {
        let is_backward = |(from, to): (usize, usize)| {
            to < from && !["to", "dst", "dest", "target"].contains(&&*operation.params[to].name)
        };
        (source.change(spec), target.change(spec)) == (Change::Falls, Change::Rises)
            && source.column(spec) == target.column(spec)
            && key(source).zip(key(target)).is_some_and(is_backward)
    })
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

fn guards_like(operation: &Operation, test: impl Fn(BinaryOp, &Expr, &Expr) -> bool) -> usize {
    let fits = |condition: &&Expr| matches!(&condition.kind, ExprKind::Binary(op, left, right) if test(*op, left, right));
    operation.requires.iter().filter(fits).count()
}

fn is_numeric_argument(expr: &Expr) -> bool {
    matches!(expr.kind, ExprKind::Param(..)) && expr.ty.is_number()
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
