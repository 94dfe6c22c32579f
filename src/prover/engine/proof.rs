//! Attempts at a proof. Each goal is tried alone, and first from few assumptions.

use super::clock::Clock;
use super::worker::Worker;
use crate::prover::logic::lemmas::{self, Depth};
use crate::prover::logic::smt::{Mode, Writer};
use crate::prover::logic::{Flags, Term};
use crate::prover::lower::Problem;
use crate::prover::solver::{Answer, Fault, Limit};

/// More goals than this are tried in this many groups.
const MAX_GROUPS: usize = 12;

/// What the solver says of some assertions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Solved {
    /// They have no model.
    Unsat,
    /// They may have one: the solver saw only part of them, or an approximation.
    Sat,
}

/// What a proof may use. Each is more than the one before.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Strength {
    /// A few ground instances of what mentions nothing but what the goal does.
    Core,
    /// Ground instances of the background that mentions nothing but what the query does.
    Near,
    /// Ground instances of all the background that is connected to the query.
    Ground,
    /// The same, with inclusion and exclusion for its sums.
    Regions,
    /// The same with many more instances.
    Deep,
    /// The whole problem, with its quantifiers.
    Whole,
}

/// The goals of a problem that are not proved yet.
pub(super) struct Agenda {
    /// The negation of each, or `true` for a problem without goals; the next one last.
    open: Vec<Term>,
    /// The strengths at which more time would not prove the next one.
    failed: Vec<Strength>,
}

impl Worker<'_> {
    pub fn agenda(&mut self, problem: &Problem) -> Agenda {
        let (store, shortcuts) =
            (&mut self.caches.lowerer.store, self.engine.prover.settings.shortcuts);
        let size = problem.goals.len().div_ceil(if shortcuts { MAX_GROUPS } else { 1 });
        let groups = problem.goals.chunks(size.max(1)).rev().map(|group| {
            let all = store.and(group.iter().copied());
            store.not(all)
        });
        let open = if problem.goals.is_empty() { vec![Term::TRUE] } else { groups.collect() };
        Agenda { open, failed: Vec::new() }
    }

    /// Tries all the goals at [`Strength::Core`]. Each has its own assumptions and instances, so the
    /// question grows with their number and not with its square.
    pub fn try_together(
        &mut self,
        problem: &Problem,
        agenda: &mut Agenda,
        clock: &Clock,
    ) -> Result<Solved, Fault> {
        if agenda.open.len() == 1 {
            let outcome = self.advance(problem, agenda, Strength::Core, Clock::short, clock);
            return outcome.unwrap_or(Ok(Solved::Sat));
        }
        let (store, mut cases) = (&mut self.caches.lowerer.store, Vec::new());
        for &refutation in &agenda.open {
            let mut case = problem.core(store, refutation);
            if !lemmas::has_enough_types(store, &case) {
                return Err(Fault::GaveUp);
            }
            case.extend(lemmas::derive(store, &case, Depth::SHALLOW));
            cases.push(store.and(case));
        }
        let some_case = store.or(cases);
        self.check(&[some_case], Mode::Ground, clock.short())
    }

    /// Proves goals until none is left or one resists. `None` if that one has had this attempt.
    pub fn advance(
        &mut self,
        problem: &Problem,
        agenda: &mut Agenda,
        strength: Strength,
        limit: impl Fn(&Clock) -> Limit,
        clock: &Clock,
    ) -> Option<Result<Solved, Fault>> {
        let mut last = None;
        while let Some(&refutation) = agenda.open.last() {
            // A goal that comes up late gets the cheap attempts first.
            let cheap = [Strength::Core, Strength::Near, Strength::Ground]
                .into_iter()
                .filter(|&it| it < strength);
            let Some(next) = cheap.chain([strength]).find(|it| !agenda.failed.contains(it)) else {
                return last;
            };
            let limit = if next == strength { limit(clock) } else { clock.short() };
            let outcome = self.attempt(problem, refutation, next, limit);
            if outcome == Ok(Solved::Unsat) {
                agenda.open.pop();
                agenda.failed.clear();
                last = None;
                continue;
            }
            let is_over = next == strength || outcome.as_ref().is_err_and(Fault::is_fatal);
            if outcome.is_ok() || !is_over {
                agenda.failed.push(next);
            }
            if next == Strength::Near && outcome.is_ok() && self.is_all_near(problem, refutation) {
                agenda.failed.push(Strength::Ground);
            }
            last = Some(outcome);
            if is_over {
                return last;
            }
        }
        Some(Ok(Solved::Unsat))
    }

    fn is_all_near(&self, problem: &Problem, refutation: Term) -> bool {
        let near = problem.near(&self.caches.lowerer.store, refutation);
        !self.engine.prover.settings.shortcuts
            || near.len() > problem.assumed.len() + problem.relevant.len()
    }

    fn attempt(
        &mut self,
        problem: &Problem,
        refutation: Term,
        strength: Strength,
        limit: Limit,
    ) -> Result<Solved, Fault> {
        let with = |background: &[Term]| [&problem.assumed[..], &[refutation], background].concat();
        let (assertions, depth) = match strength {
            Strength::Core if self.engine.prover.settings.shortcuts => {
                (problem.core(&self.caches.lowerer.store, refutation), Some(Depth::SHALLOW))
            }
            Strength::Near if self.engine.prover.settings.shortcuts => {
                (problem.near(&self.caches.lowerer.store, refutation), Some(Depth::USUAL))
            }
            Strength::Core | Strength::Near | Strength::Ground => {
                (with(&problem.relevant), Some(Depth::USUAL))
            }
            Strength::Regions if self.summed_types(&problem.sliced()).is_empty() => {
                return Ok(Solved::Sat);
            }
            Strength::Regions => (with(&problem.relevant), Some(Depth::REGIONS)),
            Strength::Deep => (with(&problem.relevant), Some(Depth::DEEP)),
            Strength::Whole => (with(&problem.background()), None),
        };
        self.solve(&assertions, depth, limit)
    }

    /// With a depth, the solver gets lemmas in place of the quantifiers.
    pub fn solve(
        &mut self,
        assertions: &[Term],
        ground: Option<Depth>,
        limit: Limit,
    ) -> Result<Solved, Fault> {
        let store = &mut self.caches.lowerer.store;
        if assertions.contains(&Term::FALSE) {
            return Ok(Solved::Unsat);
        }
        let ground = ground.filter(|_| self.engine.prover.settings.shortcuts);
        let is_approximate = assertions.iter().any(|&term| store.has(term, Flags::HIGHER_ORDER));
        let depth = ground.or(is_approximate.then_some(Depth::USUAL));
        let lemmas = depth.map(|depth| lemmas::derive(store, assertions, depth.within(limit.time)));
        let all = [assertions, &lemmas.unwrap_or_default()].concat();
        let mode = if ground.is_some() { Mode::Ground } else { Mode::Quantified };
        let has_enough_types = lemmas::has_enough_types(store, assertions);
        match self.check(&all, mode, limit)? {
            Solved::Unsat if !has_enough_types => Err(Fault::GaveUp),
            solved => Ok(solved),
        }
    }

    fn check(&mut self, assertions: &[Term], mode: Mode, limit: Limit) -> Result<Solved, Fault> {
        self.work += self.caches.lowerer.store.find(assertions, |_| true).len();
        let script = Writer::new(mode).script(&mut self.caches.lowerer.store, assertions);
        match self.line.check(&[script.into()], &[], limit) {
            Answer::Unsat => Ok(Solved::Unsat),
            Answer::Sat(_) => Ok(Solved::Sat),
            Answer::Unknown(fault) => Err(fault),
        }
    }
}
