//! Whether a variant still does what its operation is for. Any fault goes away if the operation
//! does something else, so passing the checks is not enough.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::activity::Activity;
use super::habits::{Habit, Habits, habits_of, is_namesake, stage_before};
use crate::assist::variants::updates::{Change, Column, Update, places_in, rooted_in};
use crate::assist::variants::usefulness::{changes, made};
use crate::assist::variants::vocabulary::{cases_of, guards_of, is_param};
use crate::assist::variants::{Edit, Nature, OperationDiff};
use crate::prover::engine::{Effort, Engine};
use crate::spec::query::{CallId, Frame};
use crate::spec::{
    BinaryOp, Binder, Expr, ExprKind, Local, Operation, OperationId, Side, Spec, Time, Type,
};
use crate::verify::check::START;

/// Why a variant that passes is no repair.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Harm {
    /// It negates a precondition, and so refuses calls that were right.
    NegatesGuard,
    /// It no longer makes a change that it is named after, or that no other operation makes.
    Drops(Habit),
    /// Its update of this column can no longer change anything.
    Idles(Column),
    /// Its effect no longer depends on this numeric argument.
    Ignores(String),
    Stops(Activity),
}

/// These add to the weights of the edits.
mod penalty {
    pub const OTHER_CHANGE: u32 = 3;
    pub const NO_NAMESAKE: u32 = 1;
    pub const OTHER_STAGE: u32 = 4;
    pub const PADDED_NEGATION: u32 = 2;
    pub const LOST_STEP: u32 = 2;
    pub const LOST_CHECK: u32 = 3;
    pub const LOST_ARGUMENT: u32 = 4;
    pub const IDLE_UPDATE: u32 = 4;
    pub const IDLE_CASE: u32 = 4;
}

/// What the faulty operation does.
pub struct Purpose<'a> {
    spec: &'a Spec,
    id: OperationId,
    operation: &'a Operation,
    own: BTreeSet<Habit>,
    others: Habits,
    idle: Vec<Habit>,
    /// Whether some call changes the state and keeps the invariant. If so, the effect is probably
    /// right.
    has_good_calls: bool,
    /// The preconditions that the invariant asks for.
    demands: Vec<Expr>,
}

impl<'a> Purpose<'a> {
    pub fn of(engine: &'a Engine, id: OperationId, demands: Vec<Expr>) -> Purpose<'a> {
        let (spec, operation) = (&*engine.spec, &engine.spec.operations[id]);
        let others = spec.operations.iter().filter(|it| it.name != operation.name).collect_vec();
        let mut good_calls = changes(spec, id, &operation.modifies);
        let after = Frame::at(good_calls.states.last_key().unwrap_or(START));
        good_calls.assumptions.extend(after.claims(&spec.invariant));
        Purpose {
            spec,
            id,
            operation,
            own: habits_of(spec, operation),
            others: Habits::of(spec, &others),
            idle: idle_updates(engine, id),
            has_good_calls: engine.ask(&good_calls, Effort::Quick).is_possible(),
            demands,
        }
    }

    /// The harm that shows without the prover.
    pub fn plain_harm(&self, variant: &Operation) -> Option<Harm> {
        let (lost, gained) = self.traded(variant);
        let is_named_after = |habit: &&Habit| is_namesake(self.operation, habit);
        let is_last = |it: &&Habit| {
            self.others.lacks(it)
                && (it.1 != Change::Other || gained.iter().all(|new| new.0 != it.0))
        };
        let namesake = lost
            .iter()
            .find(is_named_after)
            .filter(|_| !gained.iter().any(|it| is_named_after(&it)));
        // Nothing makes up for a column that is left without a writer.
        let is_orphaned = |(column, _): &Habit| {
            !self.others.fill(column) && gained.iter().all(|new| self.others.fill(&new.0))
        };
        // A number that nothing else raises may well have been meant to rise.
        let may_be_sign = |(column, change): &Habit| {
            *change == Change::Falls
                && !self.others.fill(column)
                && gained.contains(&(column.clone(), Change::Rises))
        };
        let mut last =
            lost.iter().filter(is_last).filter(|it| self.has_good_calls && !may_be_sign(it));
        let last = last.find(|habit| is_orphaned(habit) || !self.fills_gap(&lost, &gained));
        let ignored = self.lost_arguments(variant).into_iter().map(|at| &self.operation.params[at]);
        let ignored =
            ignored.filter(|param| param.ty.is_number()).map(|it| Harm::Ignores(it.name.clone()));
        namesake.or(last).cloned().map(Harm::Drops).into_iter().chain(ignored).next()
    }

    /// The penalty for how far the operation of `engine` strays, unless it does harm.
    pub fn judge(&self, engine: &Engine, edits: &[&Edit]) -> Result<u32, Harm> {
        let variant = &engine.spec.operations[self.id];
        self.plain_harm(variant).map_or(Ok(()), Err)?;
        let idle = idle_updates(engine, self.id);
        let is_harm = |it: &&Habit| !it.1.is_reset() && !self.idle.contains(it);
        idle.iter().find(is_harm).map_or(Ok(()), |(column, _)| Err(Harm::Idles(column.clone())))?;

        let to_guards = edits
            .iter()
            .filter(|it| it.is_to_precondition && !matches!(it.nature, Nature::Guard(_)));
        let refuses_good_calls = self.has_good_calls && to_guards.clone().next().is_some() && {
            let diff = OperationDiff::new(engine, self.id, self.operation);
            diff.engine.ask(&diff.acts_safely_alone(CallId::SECOND), Effort::Quick).is_possible()
        };
        let negates = { to_guards }.any(|edit| edit.nature == Nature::Negation);
        let negates = negates && !self.is_called_for(variant);
        if negates && (refuses_good_calls || self.shuns_its_stage(variant)) {
            return Err(Harm::NegatesGuard);
        }
        let (lost, gained) = self.traded(variant);
        let does_otherwise =
            self.has_good_calls && !lost.is_empty() && !self.fills_gap(&lost, &gained);
        let is_named_after = |habit: &Habit| is_namesake(self.operation, habit);
        let could_be_namesake = |(column, _): &Habit| {
            let cases = self.spec.constants.iter().filter(|it| it.unique);
            { cases }
                .any(|case| is_named_after(&(column.clone(), Change::Becomes(case.name.clone()))))
        };
        let misses_namesake = !lost.is_empty()
            && gained.iter().any(could_be_namesake)
            && !gained.iter().any(is_named_after);
        let counts = [
            (penalty::OTHER_CHANGE, usize::from(does_otherwise)),
            (penalty::NO_NAMESAKE, usize::from(misses_namesake)),
            (penalty::PADDED_NEGATION, usize::from(negates && edits.len() > 1)),
            (penalty::OTHER_STAGE, usize::from(self.leaves_stage(variant))),
            (penalty::LOST_STEP, usize::from(self.steps(variant) < self.steps(self.operation))),
            (penalty::LOST_CHECK, usize::from(self.drops_check(variant))),
            (penalty::LOST_ARGUMENT, self.lost_arguments(variant).len()),
            (penalty::IDLE_UPDATE, idle.iter().filter(|it| !self.idle.contains(it)).count().min(1)),
            (penalty::IDLE_CASE, idle_cases(engine, self.id)),
        ];
        Ok(counts.iter().map(|&(penalty, count)| penalty * count as u32).sum())
    }

    /// Whether it is harm that simulated runs lack `activity`, one of their `losses`. They are short
    /// and their worlds small, so they may just never meet a new guard.
    pub fn needs(&self, activity: Activity, losses: &[Activity], variant: &Operation) -> bool {
        let is_threshold = |part: &Expr| match &part.kind {
            ExprKind::Literal(_) => {
                part.ty.is_number() && (0..=2).all(|it| !part.same_as(&Expr::int(it)))
            }
            ExprKind::Constant(_) => part.ty.is_number(),
            _ => false,
        };
        let running = self.spec.operations.iter_enumerated();
        let running =
            running.filter(|(id, _)| *id != self.id && !losses.contains(&Activity::Runs(*id)));
        let updates = running.flat_map(|(_, it)| Update::all_of(self.spec, it));
        let updates = updates.flat_map(|it| it.with_fields(self.spec));
        let outcomes = updates.filter_map(|it| it.outcome(self.spec)).collect_vec();
        let can_be_met = |guard: &Expr| {
            guard.contains(&is_threshold) || outcomes.iter().any(|it| self.are_alike(it, guard))
        };
        let is_only_guarded =
            guards_of(self.operation).all(|old| guards_of(variant).any(|it| it.same_as(old)));
        let new_guards = self.new_guards(variant).collect_vec();
        let may_be_rare =
            is_only_guarded && !new_guards.is_empty() && new_guards.into_iter().all(can_be_met);
        match activity {
            Activity::Runs(_) => !may_be_rare,
            Activity::Changes(id, _) => id == self.id,
        }
    }

    /// Whether the two are written alike but for their keys.
    fn are_alike(&self, one: &Expr, other: &Expr) -> bool {
        let [one, other] = [one, other].map(|expr| {
            expr.replace(&mut |part| {
                let column = Column::of(self.spec, part)?;
                Some(Local::new(column.name, part.ty.clone(), part.span).expr())
            })
        });
        one.same_as(&other)
    }

    /// The changes that the variant no longer makes, and those that only it makes.
    fn traded(&self, variant: &Operation) -> (Vec<Habit>, Vec<Habit>) {
        let new = habits_of(self.spec, variant);
        (self.own.difference(&new).cloned().collect(), new.difference(&self.own).cloned().collect())
    }

    /// Whether the variant makes a change that the design lacks. To turn round the only rise or the
    /// only fall of a number just opens another gap.
    fn fills_gap(&self, lost: &[Habit], gained: &[Habit]) -> bool {
        let is_wanted = |habit @ (column, change): &Habit| {
            let turned = change.inverse().map(|back| (column.clone(), back));
            let opens_gap = matches!(change, Change::Rises | Change::Falls)
                && turned.as_ref().is_some_and(|it| lost.contains(it) && self.others.lacks(it));
            self.others.lacks(habit) && !opens_gap && (!change.is_reset() || turned.is_some())
        };
        gained.iter().any(|habit| is_wanted(habit) || is_namesake(self.operation, habit))
    }

    /// The arguments that leave the effect, unless as many enter it.
    fn lost_arguments(&self, variant: &Operation) -> Vec<usize> {
        let used_by = |operation: &Operation| {
            let lets = operation.preconditions.iter().filter(|it| it.defines.is_some());
            let effect = operation.ensures.iter().chain(lets.flat_map(|it| &it.conjuncts));
            self.arguments_in(&effect.collect_vec())
        };
        let (before, after) = (used_by(self.operation), used_by(variant));
        before.difference(&after).copied().filter(|_| after.len() < before.len()).collect()
    }

    fn arguments_in(&self, exprs: &[&Expr]) -> BTreeSet<usize> {
        let is_used = |&at: &usize| {
            let param = self.operation.param(Side::First, at);
            exprs.iter().any(|expr| expr.contains(&|part| part.same_as(&param)))
        };
        (0..self.operation.declared_params().len()).filter(is_used).collect()
    }

    fn new_guards<'v>(&self, variant: &'v Operation) -> impl Iterator<Item = &'v Expr> {
        guards_of(variant).filter(|new| !guards_of(self.operation).any(|old| old.same_as(new)))
    }

    /// Whether each new precondition is one that the invariant asks for, or that names an owner
    /// or a later stage. Then it is the old one that was negated by mistake.
    fn is_called_for(&self, variant: &Operation) -> bool {
        self.new_guards(variant).all(|guard| match &guard.kind {
            _ if self.demands.iter().any(|demand| demand.same_as(guard)) => true,
            ExprKind::Binary(BinaryOp::Eq, left, right) if !left.ty.is_number() => match right.kind
            {
                ExprKind::Constant(id) => {
                    !self.others.is_first_value(&self.spec.constants[id].name)
                }
                _ => {
                    left.contains(&is_param)
                        && left.variables().is_empty() != right.variables().is_empty()
                }
            },
            _ => false,
        })
    }

    /// Whether the variant runs at every stage of a life cycle but the one that the operation names.
    fn shuns_its_stage(&self, variant: &Operation) -> bool {
        guards_of(self.operation).any(|guard| {
            let ExprKind::Binary(BinaryOp::Eq, _, stage) = &guard.kind else { return false };
            let is_later_stage = matches!(stage.kind, ExprKind::Constant(id)
                if !self.others.is_first_value(&self.spec.constants[id].name));
            let is_opposite = |new: &Expr| new.opposite().same_as(guard);
            is_later_stage && self.new_guards(variant).any(is_opposite)
        })
    }

    /// How many updates build on the value that they replace.
    fn steps(&self, operation: &Operation) -> usize {
        let updates = Update::all_of(self.spec, operation);
        updates.iter().filter(|it| it.value.contains(&|part| part.same_as(&it.target))).count()
    }

    /// Whether the preconditions name another value of an enum, and not the one that comes before
    /// what the operation writes.
    fn leaves_stage(&self, variant: &Operation) -> bool {
        let is_case = |part: &Expr| matches!(part.kind, ExprKind::Constant(id) if self.spec.constants[id].unique);
        let cases = |operation| {
            let mut found = Vec::new();
            guards_of(operation).for_each(|it| {
                it.walk(&mut |part| found.extend(is_case(part).then(|| part.clone())))
            });
            found
        };
        let (before, after) = (cases(self.operation), cases(variant));
        let updates = Update::all_of(self.spec, variant);
        let written = updates.iter().flat_map(|update| update.with_fields(self.spec));
        let due = written
            .filter_map(|update| {
                stage_before(&cases_of(self.spec, &update.value.ty), &update.value).cloned()
            })
            .collect_vec();
        let is_among = |cases: &[Expr], case: &Expr| cases.iter().any(|it| it.same_as(case));
        before.iter().any(|old| !is_among(&after, old))
            && after.iter().any(|new| !is_among(&before, new) && !is_among(&due, new))
    }

    /// Whether the variant checks fewer arguments, or no longer checks a place that it writes
    /// and nothing in its stead.
    fn drops_check(&self, variant: &Operation) -> bool {
        let written =
            Update::all_of(self.spec, variant).into_iter().flat_map(|it| it.with_fields(self.spec));
        let written = written.map(|update| update.target).collect_vec();
        let checked = |operation| {
            let guards = guards_of(operation).collect_vec();
            let places = guards.iter().flat_map(|guard| places_in(self.spec, guard)).collect_vec();
            let targets = written.iter().filter(|it| places.iter().any(|place| place.same_as(it)));
            let bounds =
                guards.iter().copied().filter(|it| it.variables().is_empty()).collect_vec();
            [targets.count(), self.arguments_in(&guards).len(), self.arguments_in(&bounds).len()]
        };
        let (before, after) = (checked(self.operation), checked(variant));
        let checks_another_argument = after[1] > before[1];
        !checks_another_argument && after.iter().zip(before).any(|(after, before)| *after < before)
    }
}

/// The updates that are proved never to change their target.
fn idle_updates(engine: &Engine, id: OperationId) -> Vec<Habit> {
    let spec = &*engine.spec;
    let is_idle = |update: &Update| {
        let mut query = made(spec, id);
        let after = query.apply(CallId::FIRST, START);
        let old = update.map(|part| part.read_at(Time::Old));
        let new =
            rooted_in(spec, &old.target, &spec.variable(update.column(spec).variable, Time::Now));
        let stays = Expr::binary(BinaryOp::Eq, new, old.target);
        let stays = Expr::binary(BinaryOp::Implies, Expr::all(old.conditions), stays);
        query.prove(
            Expr::quantified(Binder::Forall, old.bound, stays),
            Frame::between(START, after),
        );
        engine.ask(&query, Effort::Minimal).is_impossible()
    };
    let is_monomorphic = |update: &Update| {
        let is_open = |part: &Expr| part.ty.contains(&|ty| matches!(ty, Type::Var(_)));
        !update.expressions().any(|expr| expr.contains(&is_open))
    };
    let updates = Update::all_of(spec, &spec.operations[id]).into_iter().filter(is_monomorphic);
    updates.filter(is_idle).map(|it| (it.column(spec), it.change(spec))).collect()
}

/// How many alternatives of a precondition, as in `a || b`, add no call that does something.
fn idle_cases(engine: &Engine, id: OperationId) -> usize {
    let (spec, operation) = (&*engine.spec, &engine.spec.operations[id]);
    let choices = guards_of(operation).filter(|guard| matches!(guard.kind, ExprKind::Or(_)));
    let idle = choices.map(Expr::children).flat_map(|cases| {
        (0..cases.len()).filter(move |&at| {
            let mut query = changes(spec, id, &operation.modifies);
            let only = cases
                .iter()
                .enumerate()
                .map(|(other, &it)| if other == at { it.clone() } else { it.negated() });
            query.assume(Expr::all(only.collect()), Frame::at(START));
            engine.ask(&query, Effort::Minimal).is_impossible()
        })
    });
    idle.count().min(1)
}
