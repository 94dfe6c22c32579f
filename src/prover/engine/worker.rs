//! Decides one query: a cheap proof, then a small model, then the solver's full strength.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::clock::Clock;
use super::effort::Attempt;
use super::proof::{Solved, Strength};
use super::prover::Line;
use super::search::{Backgrounds, Misses, Preference};
use super::{Answer, Effort, Engine, Found, Reason, Search};
use crate::prover::logic::finite::{Bounds, SharedRestrictions, Valuation};
use crate::prover::logic::lemmas::{self, Depth};
use crate::prover::logic::smt::{Mode, Writer};
use crate::prover::logic::{Store, Term};
use crate::prover::lower::{HasOutcome, Lowered, Lowerer, Problem, Readout, RelationId};
use crate::prover::solver::{self, Fault, Limit};
use crate::spec::eval::Rejection;
use crate::spec::query::{CallId, Frame, Query, StateId};
use crate::spec::{Expr, Reduction, Spec, Value, World};

const LEVELS: [u32; 8] = [0, 1, 2, 3, 4, 6, 10, 16];

/// What one worker has built, kept for the next query.
pub(super) struct Caches {
    pub lowerer: Lowerer,
    pub backgrounds: Backgrounds,
    pub restrictions: FxHashMap<Bounds, SharedRestrictions>,
}

impl Caches {
    pub fn new(
        engine: &Engine,
        world: Option<&World>,
        reduction: Option<&Arc<Reduction>>,
    ) -> Caches {
        let shortcuts = engine.prover.settings.shortcuts;
        let reduced =
            |it: &Arc<Reduction>| Spec { axioms: it.axioms.clone(), ..Spec::clone(&engine.spec) };
        let spec = reduction.map_or_else(|| engine.spec.clone(), |it| reduced(it).into());
        let universe = reduction.map_or(&engine.universe, |it| &it.universe).clone();
        let mut lowerer = Lowerer::new(spec, universe, shortcuts, world.cloned());
        lowerer.reduction = reduction.cloned();
        Caches { lowerer, backgrounds: FxHashMap::default(), restrictions: FxHashMap::default() }
    }

    /// Terms are never freed one by one, so a full store is dropped whole.
    pub fn is_worth_keeping(&self) -> bool {
        self.lowerer.store.size() < 400_000
    }
}

pub(super) struct Worker<'a> {
    pub engine: &'a Engine<'a>,
    pub caches: Caches,
    pub line: Line<'a>,
    /// How many terms the attempts to prove the last problem have given Z3.
    pub work: usize,
}

impl Worker<'_> {
    pub fn clock(&self) -> Clock {
        Clock::start(self.engine.prover.settings.timeout)
    }

    pub fn problem<'q>(&mut self, query: &'q Query) -> Lowered<Problem<'q>> {
        let outcome = self.has_outcome(query)?;
        self.problem_with(query, outcome.map(|outcome| outcome.exact))
    }

    /// `goal` is a template about the first call in the first state.
    fn problem_with<'q>(&mut self, query: &'q Query, goal: Option<Term>) -> Lowered<Problem<'q>> {
        for state in query.states.keys() {
            for (relation, _) in RelationId::leading_to(&self.engine.spec, query, state) {
                self.prune(relation)?;
            }
        }
        self.caches.lowerer.problem(query, goal.map(|goal| (goal, Frame::at(StateId::FIRST))))
    }

    /// The goal that a query adds with `needs_outcome`.
    fn has_outcome(&mut self, query: &Query) -> Lowered<Option<HasOutcome>> {
        if !query.needs_outcome {
            return Ok(None);
        }
        self.prune(RelationId::Effect(query.calls[CallId::FIRST]))?;
        self.caches.lowerer.has_outcome(query.calls[CallId::FIRST]).map(Some)
    }

    /// Drops the parts of a relation that hold of its definition in any state.
    fn prune(&mut self, relation: RelationId) -> Lowered<()> {
        const MOST_TRIED: usize = 64;
        let Some(mut residual) = self.caches.lowerer.unpruned_residual(relation)? else {
            return Ok(());
        };
        let axioms = self.caches.lowerer.fixed_axioms()?;
        let is_valid = |worker: &mut Self, term: Term| {
            let assertions = [&axioms[..], &[worker.caches.lowerer.store.not(term)]].concat();
            worker.solve(&assertions, Some(Depth::USUAL), worker.clock().short())
        };
        let whole = self.caches.lowerer.store.and(residual.iter().copied());
        match is_valid(self, whole) {
            Ok(Solved::Unsat) => residual.clear(),
            Ok(Solved::Sat) if (2..=MOST_TRIED).contains(&residual.len()) => {
                residual.retain(|&part| is_valid(self, part) != Ok(Solved::Unsat))
            }
            _ => {}
        }
        self.caches.lowerer.keep_residual(relation, residual);
        Ok(())
    }

    pub fn decide(&mut self, query: &Query, effort: Effort) -> Answer {
        let answer = match self.has_outcome(query) {
            Ok(Some(outcome)) => self.decide_totality(query, outcome, effort),
            Ok(None) => self.decide_with(query, None, effort),
            Err(unsupported) => Err(unsupported),
        };
        answer.unwrap_or_else(|unsupported| Answer::Unknown(unsupported.into()))
    }

    fn decide_with(
        &mut self,
        query: &Query,
        goal: Option<Term>,
        effort: Effort,
    ) -> Lowered<Answer> {
        let mut problem = self.problem_with(query, goal)?;
        Ok(self.follow(&mut problem, effort).unwrap_or_else(|it| Answer::Unknown(it.into())))
    }

    fn follow(&mut self, problem: &mut Problem, effort: Effort) -> Result<Answer, Reason> {
        self.work = 0;
        if problem.own == [Term::FALSE] {
            return Ok(Answer::Impossible);
        }
        let (clock, mut agenda, mut misses) =
            (self.clock(), self.agenda(problem), Misses::default());
        let mut full = Err(Fault::Timeout(clock.timeout));
        let has_sums = !self.summed_types(&problem.sliced()).is_empty();
        for attempt in effort.plan(!problem.query.has_goals(), has_sums) {
            let (strength, share) = match attempt {
                _ if self.engine.cancel.is_cancelled() => return Err(Fault::Cancelled.into()),
                _ if clock.left().is_zero() => break,
                Attempt::Proof(strength, share) => (strength, Some(share)),
                Attempt::LastProof => (Strength::Whole, None),
                Attempt::FirstProof => match self.try_together(problem, &mut agenda, &clock) {
                    Ok(Solved::Unsat) => return Ok(Answer::Impossible),
                    Err(fault) if fault.is_fatal() => return Err(fault.into()),
                    _ => continue,
                },
                Attempt::Models(..) | Attempt::AnyNumbers(_) | Attempt::Crowds => {
                    let found = match attempt {
                        Attempt::Models(levels, conflicts) => self.search(
                            problem,
                            levels,
                            Preference::any(conflicts),
                            &clock,
                            &mut misses,
                        ),
                        Attempt::AnyNumbers(level) => {
                            self.search_any_numbers(problem, level, false, &clock, &mut misses)
                        }
                        _ => self.search_crowds(problem, false, &clock),
                    };
                    match found? {
                        Some(found) => return Ok(Answer::Found(Box::new(found))),
                        None => continue,
                    }
                }
            };
            let limit = |clock: &Clock| share.map_or(clock.most(), |share| clock.share(share));
            match self.advance(problem, &mut agenda, strength, limit, &clock) {
                Some(Ok(Solved::Unsat)) => return Ok(Answer::Impossible),
                Some(Err(fault)) if fault.is_fatal() => return Err(fault.into()),
                Some(outcome) if strength == Strength::Whole => full = outcome,
                _ => {}
            }
        }
        let is_exact = self.caches.lowerer.is_exact(&problem.whole());
        match (full, misses.rejection) {
            (Ok(_), None | Some(Rejection::Undecided { .. })) if is_exact => Ok(Answer::Exists),
            (_, Some(rejection)) => Err(rejection.into()),
            (Ok(_), None) => Err(Reason::NoSmallModel),
            (Err(Fault::Timeout(_)), None) => Err(Fault::Timeout(clock.timeout).into()),
            (Err(fault), None) => Err(fault.into()),
        }
    }

    fn decide_totality(
        &mut self,
        query: &Query,
        outcome: HasOutcome,
        effort: Effort,
    ) -> Lowered<Answer> {
        let HasOutcome { guess, exact, can_prove, can_refute } = outcome;
        if guess != exact {
            let assertions = self.problem_with(query, Some(guess))?.sliced();
            let mut is_proved =
                |depth| self.solve(&assertions, depth, self.clock().short()) == Ok(Solved::Unsat);
            if is_proved(Some(Depth::USUAL)) || is_proved(None) {
                return Ok(Answer::Impossible);
            }
        }
        let answer = self.decide_with(query, Some(exact), effort)?;
        let is_void =
            (answer.is_impossible() && !can_prove) || (answer.is_possible() && !can_refute);
        Ok(if is_void { Answer::Unknown(Reason::UnnamedTypes.into()) } else { answer })
    }

    pub fn find(&mut self, query: &Query, search: &Search, wanted: Preference) -> Option<Found> {
        if self.has_outcome(query).ok()?.is_some_and(|outcome| !outcome.can_refute) {
            return None;
        }
        let mut problem = self.problem(query).ok()?;
        let levels: Vec<u32> =
            LEVELS.into_iter().filter(|level| search.levels.contains(level)).collect();
        let (clock, misses) = (self.clock(), &mut Misses::default());
        let (few, many) = levels.split_at(levels.partition_point(|&level| level <= 4));
        let smallest = search.smallest;
        let mut found = self.search(&mut problem, few, wanted, &clock, misses).ok()?;
        if found.is_none() {
            found = self.search_any_numbers(&mut problem, 4, smallest, &clock, misses).ok()?;
        }
        if found.is_none() && *search.levels.end() >= 3 {
            found = self.search_crowds(&mut problem, smallest, &clock).ok()?;
        }
        if found.is_none() {
            found = self.search(&mut problem, many, wanted, &clock, misses).ok()?;
        }
        found
            .or_else(|| self.search_any_numbers(&mut problem, 16, smallest, &clock, misses).ok()?)
    }

    /// The value of a closed Boolean expression in the fixed world.
    pub fn decide_closed(&mut self, expr: &Expr) -> Option<bool> {
        let limit = self.clock().short();
        let lowerer = &mut self.caches.lowerer;
        let (term, bounds) = (lowerer.template(expr).ok()?, lowerer.bounds(0).ok()?);
        let decide =
            &mut |store: &mut Store, term| decide_arithmetic(&mut self.line, store, term, limit);
        match Readout::new(&bounds, &Valuation::default(), decide)
            .value(&mut lowerer.store, term)?
        {
            Value::Bool(value) => Some(value),
            _ => None,
        }
    }
}

/// The truth of a formula with no symbol in it. Only a refutation counts, of it or its negation.
pub(super) fn decide_arithmetic(
    line: &mut Line,
    store: &mut Store,
    term: Term,
    limit: Limit,
) -> Option<bool> {
    let negation = store.not(term);
    [(negation, true), (term, false)].into_iter().find_map(|(refuted, value)| {
        let mut assertions = lemmas::derive(store, &[refuted], Depth::USUAL);
        assertions.push(refuted);
        let script = Writer::new(Mode::Quantified).script(store, &assertions);
        (line.check(&[script.into()], &[], limit) == solver::Answer::Unsat).then_some(value)
    })
}
