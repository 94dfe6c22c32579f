//! Running an effect without a solver: guess the new state from the `ensures`, then verify it.
//!
//! The guess is a set of writes on top of the old state, and a quantifier that only frames the
//! other keys is tried at the written ones alone. So a point update takes no pass over its map.

mod focus;
mod guess;
mod pending;
mod pointwise;

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::machine::Machine;
use super::{Env, Evaluator, Undecided};
use crate::spec::{
    Expr, ExprKind, Local, OperationId, Spec, State, Time, Value, VariableId, rewrite,
};
use focus::Focus;
pub(super) use pending::Pending;

/// New values that are defined by other new values settle one round after those.
const MAX_ROUNDS: usize = 8;

/// An operation's `ensures`, prepared for running.
#[derive(Clone, Debug)]
pub struct Effect {
    modifies: Vec<VariableId>,
    /// Equivalent to the `ensures`.
    relation: Expr,
    focus: FxHashMap<Local, Focus>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub enum Ran {
    /// The state is now an outcome of the effect.
    Done,
    /// The effect does not spell out an outcome here, and may have none. The state is as it was.
    NeedsSolver,
}

impl Effect {
    pub fn of(spec: &Spec, operation: OperationId) -> Effect {
        let operation = &spec.operations[operation];
        let ensures = Expr::all(operation.ensures.clone());
        let matters = |call: &Expr| call.ty.as_map().is_some() || mentions_new_state(call);
        let relation = pointwise::expand(&rewrite::inline(spec, &ensures, &matters));
        Effect { modifies: operation.modifies.clone(), focus: focus::of(&relation), relation }
    }
}

impl Evaluator<'_> {
    /// Applies an effect, whether or not its precondition holds. Entries that it leaves open keep
    /// their values. `arguments` includes the hidden ones.
    pub fn run(
        &self,
        effect: &Effect,
        state: &mut State,
        arguments: &[Value],
    ) -> Result<Ran, Undecided> {
        let env = Env { arguments: [arguments; 2], ..Env::at(state) };
        let mut pending = Pending::new(effect, BTreeMap::new());
        for round in 0..MAX_ROUNDS {
            let writes = guess::writes(&mut pending.machine(*self, env), effect)?;
            if round > 0 && writes == pending.writes {
                break;
            }
            pending = Pending::new(effect, writes);
            if pending.machine(*self, env).holds(&effect.relation)? {
                let mut machine = Machine::new(*self, Env::default());
                // Half a commit would be worse than a slow one.
                machine.fuel = u64::MAX;
                for (cell, value) in pending.writes {
                    let ty = &self.spec.variables[cell.variable].ty;
                    machine.store(&mut state[cell.variable], ty, &cell.path, value)?;
                }
                return Ok(Ran::Done);
            }
        }
        Ok(Ran::NeedsSolver)
    }
}

fn mentions_new_state(expr: &Expr) -> bool {
    expr.contains(&|part| matches!(part.kind, ExprKind::Variable(_, Time::Now)))
}

/// For `v[…]…[…]` in the new state: the variable, and how many levels of it are selected.
fn place(expr: &Expr) -> Option<(VariableId, usize)> {
    match &expr.kind {
        ExprKind::Variable(id, Time::Now) => Some((*id, 0)),
        ExprKind::Select { map, .. } => place(map).map(|(id, levels)| (id, levels + 1)),
        _ => None,
    }
}

/// The same [`place`] in the old state.
fn in_old_state(expr: &Expr) -> Expr {
    let mut kind = expr.kind.clone();
    match &mut kind {
        ExprKind::Variable(_, time) => *time = Time::Old,
        ExprKind::Select { map, .. } => *map = in_old_state(map),
        _ => {}
    }
    Expr::new(kind, expr.ty.clone(), expr.span)
}
