//! A call at an odd time: twice, too early, too late, or for something that others refuse.

use std::cmp::Reverse;

use itertools::Itertools;

use super::{Doubt, Doubter, worth};
use crate::assist::variants::guards::zero;
use crate::assist::variants::updates::{Change, Column, Update, places_in};
use crate::assist::variants::vocabulary::{is_param, mentions};
use crate::spec::{BinaryOp, Expr, ExprKind, Operation, Type, UnaryOp};

/// An enum with more values than this is no life cycle.
const MOST_STAGES: usize = 12;

/// One value of an enum, or one constructor.
struct Stage {
    test: Expr,
    /// How many siblings require it.
    users: usize,
    /// Whether some operation leads to it.
    is_entered: bool,
    /// Whether some operation leads from it to another.
    is_left: bool,
}

impl Doubter<'_> {
    /// That what the operation is to bring about holds already, if no precondition rules that out.
    pub(super) fn about_repeats(&self) -> Option<Doubt> {
        let updates = &self.vocabulary.updates;
        if self.writes_of(self.vocabulary.operation).iter().any(|it| self.is_checked(&it.target)) {
            return None;
        }
        // Beside other updates, a reset is only there to tidy up.
        let mut marks = updates.iter().filter(|it| {
            it.bound.is_empty()
                && it.conditions.is_empty()
                && (updates.len() == 1 || !it.change(self.spec).is_reset())
        });
        let (situation, update) = marks.find_map(|it| Some((it.outcome(self.spec)?, it)))?;
        let doubt = self.refusal(situation, worth::LIKELY, &update.target);
        if updates.iter().any(|it| it.step().is_some() || it.value.contains(&is_param)) {
            return Some(doubt);
        }
        // Whether an idempotent call is an error matters little, and is one question for all of them.
        Some(Doubt { worth: worth::REMOTE, topic: "a second call".into(), ..doubt })
    }

    /// A flag that the operation ignores, at the value that others refuse.
    pub(super) fn about_flags(&self) -> Vec<Doubt> {
        let flags = self.records().filter(|(it, _)| it.ty == Type::Bool);
        let ignored =
            flags.filter(|(it, _)| !self.is_checked(it) && !self.vocabulary.is_in_effect(it));
        let doubts = ignored.filter_map(|(flag, column)| {
            let (situation, worth) = match self.votes_on(&column) {
                (0, 0) if self.is_lasting_mark(&column) => (flag.clone(), worth::DESIGN),
                (0, 1..) => (flag.clone(), worth::LIKELY),
                // What one step needs, such as a passed test, the steps before it do not.
                (1, 0) if self.has_checked_stage(flag) => return None,
                (1, 0) => (flag.negated(), worth::DESIGN),
                (2.., 0) => (flag.negated(), worth::LIKELY),
                _ => return None,
            };
            Some(self.refusal(situation, worth, flag))
        });
        doubts.collect()
    }

    /// How many siblings that leave a flag alone require it to be set, and how many to be clear.
    fn votes_on(&self, flag: &Column) -> (usize, usize) {
        let voters =
            self.vocabulary.siblings.iter().filter(|it| self.changes_to(it, flag).is_empty());
        let votes = voters.filter_map(|sibling| {
            self.checks_of(sibling).iter().find_map(|check| {
                let (place, is_set) = match &check.kind {
                    ExprKind::Unary(UnaryOp::Not, place) => (place, false),
                    _ => (check, true),
                };
                (Column::of(self.spec, place).as_ref() == Some(flag)).then_some(is_set)
            })
        });
        let counts = votes.counts();
        [true, false].map(|vote| counts.get(&vote).copied().unwrap_or(0)).into()
    }

    fn changes_to(&self, operation: &Operation, column: &Column) -> Vec<Change> {
        let writes =
            self.writes_of(operation).into_iter().filter(|it| it.column(self.spec) == *column);
        writes.map(|update| update.change(self.spec)).collect()
    }

    /// Whether the flag is set for good, or read by nothing, and does not say that a row exists.
    fn is_lasting_mark(&self, flag: &Column) -> bool {
        let siblings = || self.vocabulary.siblings.iter();
        let becomes = |it: &Operation, value: &str| {
            self.changes_to(it, flag).contains(&Change::Becomes(value.into()))
        };
        let is_tied = self.spec.invariant.iter().any(|it| it.variables().contains(&flag.variable));
        let is_read = siblings()
            .flat_map(|it| self.checks_of(it))
            .any(|it| it.variables().contains(&flag.variable));
        siblings().any(|it| becomes(it, "true"))
            && !siblings().any(|it| becomes(it, "true") && self.creates(it))
            && (!siblings().any(|it| becomes(it, "false")) || !is_tied && !is_read)
    }

    fn has_checked_stage(&self, place: &Expr) -> bool {
        let mut beside = self.records().filter(|(it, _)| self.have_one_key(it, place));
        beside.any(|(it, _)| !it.ty.is_number() && self.is_checked(it))
    }

    /// A stage of a life cycle that the operation does not name, and that is not the usual one.
    pub(super) fn about_stages(&self) -> Vec<Doubt> {
        let mut doubts = Vec::new();
        for (place, column) in self.records() {
            let stages = self.stages_of(place, &column);
            let checks = self.checks_of(self.vocabulary.operation);
            let is_named = |stage: &Stage| checks.iter().any(|it| mentions(it, &stage.test));
            let most_users = stages.iter().map(|stage| stage.users).max().unwrap_or(0);
            // An option that only some operations need is no life cycle.
            let is_option = stages.len() == 2 && place.ty.as_datatype().is_some();
            if most_users <= usize::from(is_option) || stages.iter().any(is_named) {
                continue;
            }
            // Where a life cycle begins is the normal case for an operation that moves it on.
            let may_be_early = !self.vocabulary.is_in_effect(place);
            let odd = stages.into_iter().enumerate().filter(|(_, it)| it.users < most_users).rev();
            let weighed = odd.filter_map(|(at, stage)| {
                match (stage.is_entered, stage.is_left, stage.users) {
                    (true, false, 0) => Some((worth::LIKELY, stage)),
                    (false, ..) if at == 0 && may_be_early => Some((worth::DESIGN + 1, stage)),
                    (true, _, 0 | 1) if at > 0 || may_be_early => Some((worth::DESIGN, stage)),
                    _ => None,
                }
            });
            let likeliest = weighed.sorted_by_key(|(worth, _)| Reverse(*worth));
            doubts.extend(likeliest.map(|(worth, stage)| self.refusal(stage.test, worth, place)));
        }
        doubts
    }

    /// Empty unless `place` holds an enum, or a datatype with several constructors.
    fn stages_of(&self, place: &Expr, column: &Column) -> Vec<Stage> {
        let tests = |place: &Expr| self.vocabulary.stage_tests(place);
        let own = tests(place);
        if !(2..=MOST_STAGES).contains(&own.len()) {
            return Vec::new();
        }
        let stage = |test| Stage { test, users: 0, is_entered: false, is_left: false };
        let mut stages = own.into_iter().map(stage).collect_vec();
        let is_of_column = |it: &Expr| Column::of(self.spec, it).as_ref() == Some(column);
        for operation in self.vocabulary.siblings.iter().chain([&self.vocabulary.operation]) {
            let named_in = |expr: &Expr| {
                let places = places_in(self.spec, expr).into_iter().filter(|it| is_of_column(it));
                let named = places.flat_map(|it| {
                    tests(it).iter().positions(|test| mentions(expr, test)).collect_vec()
                });
                named.collect_vec()
            };
            let writes =
                self.writes_of(operation).into_iter().filter(|it| is_of_column(&it.target));
            let entered = writes
                .filter_map(|it| it.outcome(self.spec))
                .flat_map(|it| named_in(&it))
                .collect_vec();
            entered.iter().for_each(|&at| stages[at].is_entered = true);
            let required =
                self.checks_of(operation).iter().flat_map(named_in).unique().collect_vec();
            if required.is_empty()
                && !entered.is_empty()
                && operation.name != self.vocabulary.operation.name
            {
                stages.iter_mut().for_each(|stage| stage.is_left = true);
            }
            for at in required {
                stages[at].users += 1;
                stages[at].is_left |= !entered.is_empty();
            }
        }
        stages
    }

    /// Something ends while a balance of it is not zero.
    pub(super) fn about_leftovers(&self) -> Vec<Doubt> {
        let ends = |update: &&Update| {
            let column = update.column(self.spec);
            let last = self
                .stages_of(&update.target, &column)
                .pop()
                .filter(|it| !it.is_left && it.users == 0);
            match update.value.as_bool() {
                Some(value) => !value && self.votes_on(&column).0 > 0,
                None => last
                    .zip(update.outcome(self.spec))
                    .is_some_and(|(last, done)| last.test.same_as(&done)),
            }
        };
        let ended = self.vocabulary.updates.iter().filter(ends).collect_vec();
        let balances = self.records().filter(|(place, column)| {
            let mut changes =
                self.vocabulary.siblings.iter().flat_map(|it| self.changes_to(it, column));
            ended.iter().any(|update| self.have_one_key(&update.target, place))
                && !self.is_checked(place)
                && !self.vocabulary.is_in_effect(place)
                && changes.contains(&Change::Rises)
        });
        let doubts = balances.map(|(place, _)| {
            let situation = Expr::binary(BinaryOp::Gt, place.clone(), zero(&place.ty));
            self.refusal(situation, worth::LIKELY, place)
        });
        doubts.collect()
    }
}
