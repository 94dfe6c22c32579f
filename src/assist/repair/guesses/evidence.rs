//! The signs that an author meant to write an update. Many updates pass the checks, and so does
//! many a guard that only hides the lack of one.

use std::collections::BTreeSet;

use itertools::Itertools;

use crate::assist::repair::habits::{Habit, Habits, is_namesake};
use crate::assist::variants::updates::{Change, Column, Update, keys_of};
use crate::assist::variants::vocabulary::{Vocabulary, guards_of, is_param, mentions, order};
use crate::spec::{BinaryOp, Expr, ExprKind, Spec, Type};

pub struct Evidence<'a> {
    spec: &'a Spec,
    vocabulary: &'a Vocabulary<'a>,
    habits: Habits,
    /// What the broken equations read.
    equated: BTreeSet<Column>,
}

impl<'a> Evidence<'a> {
    /// The `broken` conjuncts have their functions spelled out.
    pub fn of(vocabulary: &'a Vocabulary<'a>, broken: &[Expr]) -> Evidence<'a> {
        let (spec, mut equated) = (vocabulary.spec, BTreeSet::new());
        for equation in broken.iter().flat_map(equations_in) {
            equation.walk(&mut |part| equated.extend(Column::of(spec, part)));
        }
        let habits = Habits::of(spec, &spec.operations.iter().collect_vec());
        Evidence { spec, vocabulary, habits, equated }
    }

    /// How many signs speak for it. The strong ones count twice.
    pub fn signs_for(&self, update: &Update) -> usize {
        let (spec, operation) = (self.spec, self.vocabulary.operation);
        let written = update.with_fields(spec).into_iter();
        let habits = written.map(|it| (it.column(spec), it.change(spec))).collect_vec();
        let habit @ (column, change) = &habits[0];
        let (is_number, is_flag) = (update.target.ty.is_number(), update.target.ty == Type::Bool);

        let empties = change.is_reset() && self.is_moved_away(&update.target);
        // No guard keeps an equation, but by refusing the calls that matter.
        let balances = self.equated.contains(column)
            && (!is_number || empties || mentions(&update.value, &update.target));
        let is_due = balances || self.vocabulary.is_new_row(&update.target);
        let is_lacking = |it: &Habit| matches!(it.1, Change::Becomes(_)) && self.habits.lacks(it);
        // A flag is more often checked than set, and many are never cleared.
        let is_open = self.vocabulary.open_variables().contains(&column.variable);
        let may_lack = !is_number && (!is_flag || is_open);
        let signs = [
            (2, empties),
            (2, is_due && self.habits.leave_alone(column)),
            (2, balances && self.has_unused_key(update)),
            (1, balances),
            (1, balances && (is_number || is_flag) && self.habits.lacks(habit)),
            (1, may_lack && habits.iter().any(is_lacking)),
            (1, (balances || !is_flag) && self.habits.pair_with(&operation.name, habit)),
            (1, habits.iter().any(|habit| is_namesake(operation, habit))),
            (1, self.stores_argument(update)),
            (1, self.is_checked_for(update)),
            (1, !update.bound.is_empty() && self.is_cascaded_elsewhere(habit)),
        ];
        signs.iter().filter(|(_, is_there)| *is_there).map(|(count, _)| count).sum()
    }

    /// Whether the effect adds all of `place` to something else.
    fn is_moved_away(&self, place: &Expr) -> bool {
        let mut steps = self.vocabulary.updates.iter().filter_map(Update::step);
        steps.any(|(_, amount)| amount.same_as(place))
    }

    /// Whether an argument that the effect ignores selects its target.
    fn has_unused_key(&self, update: &Update) -> bool {
        let mut keys = keys_of(self.spec, &update.target).into_iter();
        keys.any(|key| is_param(key) && !self.vocabulary.is_in_effect(key))
    }

    /// Whether it keeps an id on record, or uses an argument that the effect ignores.
    fn stores_argument(&self, update: &Update) -> bool {
        let writes = update.with_fields(self.spec);
        self.vocabulary.arguments().iter().any(|param| {
            let is_stored = writes.iter().any(|it| it.value.same_as(param));
            let is_used = is_stored || param.ty.is_number() && mentions(&update.value, param);
            is_stored && param.ty.is_opaque() || is_used && !self.vocabulary.is_in_effect(param)
        })
    }

    /// Whether a precondition says that there is enough to take, or that it is not done yet.
    fn is_checked_for(&self, update: &Update) -> bool {
        let undone = update.outcome(self.spec).map(|done| done.opposite());
        guards_of(self.vocabulary.operation).any(|guard| match (update.step(), order(guard)) {
            (Some((BinaryOp::Sub, amount)), Some((low, high, false))) => {
                low.same_as(&amount) && high.same_as(&update.target)
            }
            _ => undone.as_ref().is_some_and(|undone| guard.same_as(undone)),
        })
    }

    /// Whether a sibling makes this change under a `forall`.
    fn is_cascaded_elsewhere(&self, habit: &Habit) -> bool {
        let theirs = self.vocabulary.siblings.iter().flat_map(|it| Update::all_of(self.spec, it));
        let mut cascades = theirs.filter(|update| !update.bound.is_empty());
        cascades.any(|it| (it.column(self.spec), it.change(self.spec)) == *habit)
    }
}

/// The parts of a conjunct which say that two numbers or two conditions of the state agree.
fn equations_in(conjunct: &Expr) -> Vec<&Expr> {
    let reads_state = |side: &Expr| !side.variables().is_empty();
    match &conjunct.kind {
        ExprKind::Bind { body, .. } | ExprKind::Binary(BinaryOp::Implies, _, body) => {
            equations_in(body)
        }
        ExprKind::And(parts) => parts.iter().flat_map(equations_in).collect(),
        ExprKind::Binary(BinaryOp::Eq | BinaryOp::Iff, left, right)
            if !left.ty.is_opaque() && reads_state(left) && reads_state(right) =>
        {
            vec![conjunct]
        }
        _ => Vec::new(),
    }
}
