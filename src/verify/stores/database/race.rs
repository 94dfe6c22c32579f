//! Looks for an interleaving in which a call commits otherwise than it would have alone.
//!
//! The first such commit of any run has only atomic steps before it. So it is enough to let whole
//! calls run inside this one. They are tried in one gap at a time.

use itertools::Itertools;

use super::Model;
use super::interference::may_lose_rows;
use super::overlay::{all, equal, implies, variable_after};
use super::replay::{Replayed, replay};
use super::split::{Gap, Split};
use crate::prover::engine::{Effort, Engine, Found, Search};
use crate::spec::coordination::restriction::mirrored;
use crate::spec::effect::unchanged;
use crate::spec::query::{CallId, Frame, Query, StateId};
use crate::spec::transaction::{Step, Transaction, absent_values, is_present};
use crate::spec::{Binder, Expr, ExprKind, Isolation, OperationId, Time};
use crate::verify::check::obligation::{assume_concurrent, enabled};
use crate::verify::check::{Footprints, START};

/// Who runs inside whom.
#[derive(Clone, Debug)]
pub struct Cast {
    pub victim: OperationId,
    /// In the order in which they run.
    pub others: Vec<OperationId>,
    /// Which of those is the other operation of the pair.
    pub breaker: usize,
}

/// What is to go wrong, the worst first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Aim {
    Invariant,
    Result,
    Anything,
}

pub struct Race {
    pub cast: Cast,
    pub query: Query,
    pub found: Found,
    pub replayed: Replayed,
}

impl Cast {
    /// The pair comes first, in its order.
    pub fn victim_call(&self) -> CallId {
        CallId::PAIR[usize::from(self.others[self.breaker] < self.victim)]
    }

    pub fn other_calls(&self) -> Vec<CallId> {
        let call = |at: usize| match at.cmp(&self.breaker) {
            std::cmp::Ordering::Less => CallId::new(at + 2),
            std::cmp::Ordering::Equal => self.victim_call().other(),
            std::cmp::Ordering::Greater => CallId::new(at + 1),
        };
        (0..self.others.len()).map(call).collect()
    }

    /// The cast of a race's query.
    pub fn of(query: &Query, victim: CallId) -> Cast {
        let calls = query.states.iter().filter_map(|origin| match origin {
            crate::spec::query::StateOrigin::After { call, .. } => Some(*call),
            _ => None,
        });
        let calls = calls.collect_vec();
        let breaker = calls.iter().position(|&call| call == victim.other()).unwrap_or(0);
        Cast {
            victim: query.calls[victim],
            others: calls.iter().map(|&it| query.calls[it]).collect(),
            breaker,
        }
    }
}

pub struct RaceSearch<'a> {
    pub engine: &'a Engine<'a>,
    pub model: &'a Model,
    pub footprints: &'a Footprints,
}

impl RaceSearch<'_> {
    /// Any race of this cast, or with no `effort` the smallest.
    pub fn find(&self, cast: &Cast, aim: Aim, effort: Option<Effort>) -> Option<Race> {
        let level = |id: OperationId| self.model.transactions[id].level;
        // The database would roll one of two serializable calls back.
        if cast
            .others
            .iter()
            .any(|&other| level(other).min(level(cast.victim)) == Isolation::Serializable)
        {
            return None;
        }
        self.gaps(cast).into_iter().find_map(|gap| {
            let query = self.query(cast, gap, aim)?;
            let found = match effort {
                Some(effort) => self.engine.ask(&query, effort).found()?,
                None if self.engine.ask(&query, Effort::Minimal).is_impossible() => return None,
                None => self.engine.find(&query, &Search { levels: 0..=4, ..Search::SMALLEST })?,
            };
            self.confirm(cast, gap, query, found)
        })
    }

    /// The race of a model, if the interpreter agrees that it is one.
    pub fn confirm(&self, cast: &Cast, gap: Gap, query: Query, found: Found) -> Option<Race> {
        let replayed = replay(self.engine, &self.model.transactions, cast, gap, found.model())?;
        Some(Race { cast: cast.clone(), query, found, replayed })
    }

    /// The gaps that could matter. The one before the first write tells the plainest story.
    pub fn gaps(&self, cast: &Cast) -> Vec<Gap> {
        let Transaction { steps, level, .. } = &self.model.transactions[cast.victim];
        if level.has_snapshot() {
            return vec![Gap::AfterSnapshot];
        }
        let written = cast
            .others
            .iter()
            .flat_map(|&id| &self.engine.spec.operations[id].modifies)
            .collect_vec();
        let is_exposed = |expr: &Expr| expr.variables().iter().any(|id| written.contains(&id));
        let reads_others = |step: &Step| match step {
            Step::Write(write) => {
                write.row.keys().chain([&write.guard, &write.value]).any(is_exposed)
            }
            _ => step.exprs().into_iter().any(is_exposed),
        };
        let may_miss = |step: &Step| {
            matches!(step, Step::Write(write) if is_exposed(&write.row.expr)
            && (write.guard.as_bool().is_none() || !write.bound.is_empty() || !absent_values(&write.value.ty).is_empty()))
        };
        let is_read_only = self.engine.spec.operations[cast.victim].modifies.is_empty();
        let last = steps
            .iter()
            .rposition(Step::touches_state)
            .map_or(0, |at| at + usize::from(!is_read_only));
        let Some(first) = steps.iter().position(|it| reads_others(it) || may_miss(it)) else {
            return Vec::new();
        };
        let effect =
            steps.iter().position(|it| matches!(it, Step::Write(_))).unwrap_or(last).max(first + 1);
        let follows_read = |&at: &usize| {
            at == effect
                || reads_others(&steps[at - 1])
                || may_miss(&steps[at - 1])
                || steps[at - 1].takes_locks()
        };
        let before =
            (first + 1..=effect.min(last)).rev().chain(effect + 1..=last).filter(follows_read);
        let within = steps.iter().positions(|it| matches!(it, Step::Write(write) if is_exposed(&write.row.expr) && (reads_others(it) || may_miss(it))));
        before.map(Gap::Before).chain(within.map(Gap::Within)).collect()
    }

    fn query(&self, cast: &Cast, gap: Gap, aim: Aim) -> Option<Query> {
        let (spec, transactions) = (&*self.engine.spec, &self.model.transactions);
        let (victim, calls, mut query) =
            (cast.victim_call(), cast.other_calls(), enabled(spec, &[]));
        let all_calls = calls.iter().zip(&cast.others).chain([(&victim, &cast.victim)]);
        query.calls = all_calls.sorted().map(|(_, &id)| id).collect();
        let split = Split::at(spec, &transactions[cast.victim], gap)?;
        // Under a snapshot, a row that it inserts may come and go in the gap.
        let (mut guarded, mut fleeting) = (split.rows.clone(), Vec::new());
        for rows in guarded.iter_mut().filter(|_| gap == Gap::AfterSnapshot) {
            let found = rows.row.expr.read_at(Time::Old);
            if may_lose_rows(spec, transactions, rows.row.variable) {
                let as_found = implies(&rows.when, equal(&rows.row.expr, &found));
                fleeting.push(as_found.closed_by(Binder::Forall, &rows.bound));
                rows.when = all([rows.when.clone(), is_present(&found)]);
            }
        }
        let mut state: StateId = START;
        for (&call, &id) in calls.iter().zip(&cast.others) {
            query.assume_made_at(spec, call, state);
            assume_concurrent(spec, &mut query, victim, call);
            let other = Split::alone(spec, &transactions[id])?;
            let theirs = match gap {
                Gap::AfterSnapshot => {
                    other.writes.iter().map(|it| it.rows.map(mirrored)).collect_vec()
                }
                _ => other.rows.iter().map(|it| it.map(mirrored)).collect(),
            };
            let rows =
                guarded.iter().cartesian_product(&theirs).map(|(mine, theirs)| mine.avoid(theirs));
            let rivals = split
                .locks
                .iter()
                .cartesian_product(&other.locks)
                .filter(|(mine, theirs)| mine.excludes(theirs));
            let locks = rivals.map(|(mine, theirs)| mine.key.differs_from(&theirs.key));
            query.assume(
                all(rows.chain(locks)),
                Frame::between(START, state).with_calls(victim, call),
            );
            state = query.apply(call, state);
        }
        let (frame, operation) =
            (Frame::between(START, state).with_call(victim), &spec.operations[cast.victim]);
        query.assumptions.extend(frame.claims(split.conditions.iter().chain(&fleeting)));
        let enforced =
            spec.invariant_clauses.iter().filter(|it| it.is_enforced).flat_map(|it| &it.conjuncts);
        enforced.for_each(|conjunct| query.assume(split.after_commit(conjunct), frame));

        let alone = Split::alone(spec, &transactions[cast.victim])?;
        let results = operation.modifies.iter().map(|&id| {
            unchanged(spec, id).replace(&mut |part| {
                let ExprKind::Variable(_, time) = part.kind else { return None };
                let writes = if time == Time::Now { &split.writes } else { &alone.writes };
                Some(variable_after(writes, &part.read_at(Time::Now)))
            })
        });
        let goals: Vec<Expr> = match aim {
            Aim::Invariant => self
                .footprints
                .invariant_over(spec, &operation.modifies)
                .map(|it| split.after_commit(it))
                .collect(),
            Aim::Result => results.collect(),
            Aim::Anything => operation.requires.iter().cloned().chain(results).collect(),
        };
        query.goals.extend(frame.claims(&goals));
        query.has_goals().then_some(query)
    }
}
