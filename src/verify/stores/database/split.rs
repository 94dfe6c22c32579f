//! A transaction that runs in two parts, as exact expressions: the first part reads the old state,
//! and the second the new one. Other calls commit in the gap.

use itertools::Itertools;

use super::overlay::{Rows, Stored, all, row_after, variable_after};
use crate::spec::coordination::lock::Hold;
use crate::spec::effect::RowWrite;
use crate::spec::rewrite::substitute;
use crate::spec::transaction::{Step, Transaction, is_present, takes_effect};
use crate::spec::{Expr, ExprKind, Local, Spec, Time};

/// A transaction with larger expressions than this is not searched for a race.
const MAX_NODES: usize = 20_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gap {
    /// Before the step with this index.
    Before(usize),
    /// After that step has picked its rows, and before it has locked any.
    Within(usize),
    /// After the snapshot, which all reads see.
    AfterSnapshot,
}

#[derive(Default)]
pub struct Split {
    /// That it is not refused.
    pub conditions: Vec<Expr>,
    /// What no call in the gap may write. Unless there is a snapshot, it may not lock those either.
    pub rows: Vec<Rows>,
    /// The locks that it has in the gap.
    pub locks: Vec<Hold>,
    pub writes: Vec<Stored>,
    values: Vec<(Local, Expr)>,
    /// How many of the writes the current statement sees.
    seen: usize,
}

impl Split {
    /// A call that runs alone in the new state, with all that it then holds.
    pub fn alone(spec: &Spec, transaction: &Transaction) -> Option<Split> {
        Split::run(spec, transaction, |_| ([Time::Now; 2], true))
    }

    pub fn at(spec: &Spec, transaction: &Transaction, gap: Gap) -> Option<Split> {
        let mut split = Split::run(spec, transaction, |at| match gap {
            Gap::Within(step) if at == step => ([Time::Old, Time::Now], false),
            Gap::Before(step) | Gap::Within(step) if at >= step => ([Time::Now; 2], false),
            _ => ([Time::Old; 2], true),
        })?;
        split.locks.retain(|_| gap != Gap::AfterSnapshot);
        Some(split)
    }

    /// For each step, `timing` gives the state in which it begins and that in which it finds its own
    /// row, and whether what it holds is of interest.
    fn run(
        spec: &Spec,
        transaction: &Transaction,
        timing: impl Fn(usize) -> ([Time; 2], bool),
    ) -> Option<Split> {
        let mut split = Split::default();
        for (at, step) in transaction.steps.iter().enumerate() {
            let ([time, own_time], is_early) = timing(at);
            if !matches!(step, Step::Write(write) if write.joins_previous) {
                split.seen = split.writes.len();
            }
            match step {
                Step::Acquire(hold) => split.locks.extend(is_early.then(|| hold.clone())),
                Step::Test(test) => {
                    for (row, name) in &test.locked {
                        let value = row.expr.read_at(time);
                        split
                            .rows
                            .extend(is_early.then(|| Rows::one(row.clone(), is_present(&value))));
                        split.values.push((name.clone(), value));
                    }
                    split.conditions.extend(
                        split.view(&test.outcome(spec, transaction.operation), time)?.conjuncts(),
                    );
                }
                Step::Read(read) => {
                    split.values.push((read.local.clone(), split.view(&read.value, time)?))
                }
                Step::Write(write) => {
                    let stored = split.write(spec, write, [time, own_time])?;
                    split.rows.extend(is_early.then(|| stored.rows.clone()));
                    split.writes.push(stored);
                }
            }
        }
        Some(split)
    }

    /// An expression of a statement that begins in the state at `time`.
    fn view(&self, expr: &Expr, time: Time) -> Option<Expr> {
        let seen = expr.replace(&mut |part| match part.kind {
            ExprKind::Variable(_, Time::Old) => Some(part.read_at(time)),
            ExprKind::Variable(_, Time::Now) => {
                Some(variable_after(&self.writes[..self.seen], &part.read_at(time)))
            }
            _ => None,
        });
        seen.has_at_most(MAX_NODES)
            .then(|| substitute(&seen, &[], &self.values))
            .filter(|it| it.has_at_most(MAX_NODES))
    }

    fn write(&self, spec: &Spec, write: &RowWrite, times: [Time; 2]) -> Option<Stored> {
        let bound =
            write.bound.iter().map(|it| Local::new(&it.name, it.ty.clone(), it.span)).collect_vec();
        let renamed = write.bound.iter().cloned().zip(bound.iter().map(Local::expr)).collect_vec();
        let view = |expr: &Expr| self.view(&substitute(expr, &[], &renamed), times[0]);
        let mut keys = write.row.keys().map(view).collect::<Option<Vec<_>>>()?.into_iter();
        let row = write.row.map_keys(|key| keys.next().unwrap_or(key.clone()));
        let (guard, value) = (view(&write.guard)?, view(&write.value)?);
        let attempts = times.into_iter().dedup().map(|time| {
            let found = row.within(spec.variable(row.variable, time));
            let own = [0, self.seen, self.writes.len()]
                .map(|end| row_after(&self.writes[..end], &row, found.clone()));
            let bindings = write.own.locals().into_iter().zip(own.clone()).collect_vec();
            let [guard, value] = [&guard, &value].map(|it| substitute(it, &[], &bindings));
            (all([guard, takes_effect(&own[2], &value)]), value)
        });
        let (passes, mut values): (Vec<_>, Vec<_>) = attempts.unzip();
        let (when, value) = (all([view(&write.when)?].into_iter().chain(passes)), values.pop()?);
        [&when, &value].iter().all(|it| it.has_at_most(MAX_NODES)).then_some(())?;
        Some(Stored { rows: Rows { bound, when, row }, value })
    }

    /// An expression about the state that the commit leaves, as one about the state before that.
    pub fn after_commit(&self, expr: &Expr) -> Expr {
        expr.replace(&mut |part| {
            matches!(part.kind, ExprKind::Variable(_, Time::Now))
                .then(|| variable_after(&self.writes, part))
        })
    }
}
