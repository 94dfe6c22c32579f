//! An operation's effect as a list of guarded assignments, as far as its `ensures` have that form.
//!
//! The evaluator and the lowering do not use this. Each reads the relation in its own way, so that
//! either checks the other.

mod body;
mod frame;
mod place;
mod precondition;
mod rows;
mod statements;
#[cfg(test)]
mod tests;

pub use body::{Body, Write, Written};
pub use frame::{frame_condition, unchanged};
pub use place::{Place, Region};
pub use rows::{RowWrite, with_rows_in_view};
pub use statements::{LocalRead, Statement, statements};

use itertools::Itertools;

use super::rewrite::{inline, substitute, unfold};
use super::{BinaryOp, Binder, Expr, ExprKind, Operation, Spec, Time, VariableId};

/// Each entry of `target` has `value` in the new state.
#[derive(Clone, Debug)]
pub struct Assignment {
    pub target: Region,
    pub value: Expr,
}

/// What an operation ensures, in the order written. All of it holds at once.
#[derive(Clone, Debug, Default)]
pub struct GuardedEffect {
    pub assignments: Vec<Assignment>,
    /// The `ensures` that assign nothing.
    pub constraints: Vec<Expr>,
}

impl GuardedEffect {
    /// A faulty effect is read as it stands: it may assign a variable that is not in `modifies`,
    /// or a value that is read in the new state.
    pub fn of(spec: &Spec, operation: &Operation) -> GuardedEffect {
        let (reader, mut effect) = (AssignmentReader { spec, operation }, GuardedEffect::default());
        for clause in &operation.ensures {
            let assignments = reader.assignments(clause);
            effect.constraints.extend(assignments.is_empty().then(|| clause.clone()));
            effect.assignments.extend(assignments);
        }
        effect
    }

    pub fn assignments_to(&self, variable: VariableId) -> impl Iterator<Item = &Assignment> {
        self.assignments.iter().filter(move |it| it.target.place.variable == variable)
    }
}

impl Assignment {
    /// Whether it says, from the old state alone, what one of the `modified` variables becomes.
    pub fn is_definition(&self, modified: &[VariableId]) -> bool {
        let Region { guards, place, .. } = &self.target;
        let mut inputs = guards.iter().chain(place.keys()).chain([&self.value]);
        modified.contains(&place.variable)
            && place.expr.ty == self.value.ty
            && !inputs.any(|input| reads_new(input, modified))
    }

    /// The same without guards or bound variables, if it always writes one place.
    /// `forall k :: k == key ==> …` writes at `key`.
    pub fn at_one_place(&self) -> Option<Assignment> {
        let Region { bound, guards, place, .. } = &self.target;
        let pinned = guards.iter().flat_map(Expr::conjuncts).map(|guard| {
            let ExprKind::Binary(BinaryOp::Eq, left, right) = &guard.kind else { return None };
            [(left, right), (right, left)].into_iter().find_map(|(side, value)| match &side.kind {
                ExprKind::Local(local) => Some((local.clone(), value.clone())),
                _ => None,
            })
        });
        let pinned = pinned.collect::<Option<Vec<_>>>()?;
        let [place, value] = [&place.expr, &self.value].map(|it| substitute(it, &[], &pinned));
        let target = Region::at(Place::of(&place)?);
        (!place.mentions(bound) && !value.mentions(bound)).then_some(Assignment { target, value })
    }
}

/// Whether `expr` reads one of `variables` in the new state.
pub fn reads_new(expr: &Expr, variables: &[VariableId]) -> bool {
    expr.contains(
        &|it| matches!(it.kind, ExprKind::Variable(id, Time::Now) if variables.contains(&id)),
    )
}

struct AssignmentReader<'a> {
    spec: &'a Spec,
    operation: &'a Operation,
}

impl AssignmentReader<'_> {
    fn assignments(&self, clause: &Expr) -> Vec<Assignment> {
        let guarded = |guard: Expr, body: &Expr| {
            let inner = self.assignments(body).into_iter();
            inner.update(move |it| it.target.guards.insert(0, guard.clone()))
        };
        match &clause.kind {
            ExprKind::And(parts) => parts.iter().flat_map(|part| self.assignments(part)).collect(),
            ExprKind::Binary(BinaryOp::Implies, guard, body) => {
                guarded(guard.clone(), body).collect()
            }
            ExprKind::If(guard, then, otherwise) => {
                guarded(guard.clone(), then).chain(guarded(guard.negated(), otherwise)).collect()
            }
            ExprKind::Bind { binder: Binder::Forall, type_params, locals, body } => {
                let bind = |Assignment { target, .. }: &mut Assignment| {
                    target.type_params.splice(0..0, type_params.iter().cloned());
                    target.bound.splice(0..0, locals.iter().cloned());
                };
                self.assignments(body).into_iter().update(bind).collect()
            }
            ExprKind::Call { .. } => {
                unfold(self.spec, clause).map_or(Vec::new(), |body| self.assignments(&body))
            }
            _ => Vec::from_iter(self.equation(clause)),
        }
    }

    /// If either side can be the one assigned, it is the one that the other defines.
    fn equation(&self, clause: &Expr) -> Option<Assignment> {
        let modified = &self.operation.modifies;
        let readings = clause.equations().into_iter().filter_map(|(side, value)| {
            let place = Place::of(&side).or_else(|| {
                Place::of(&inline(self.spec, &side, &|call| reads_new(call, modified)))
            })?;
            Some(Assignment { target: Region::at(place), value })
        });
        readings.find_or_first(|assignment| assignment.is_definition(modified))
    }
}
