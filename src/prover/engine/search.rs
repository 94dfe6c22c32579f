//! Looks for a small model, completes it against the whole background, and replays it.

use std::ops::RangeInclusive;
use std::sync::Arc;
use std::time::Instant;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::clock::Clock;
use super::finite_solver::FiniteSolver;
use super::minimise::Solutions;
use super::worker::{Worker, decide_arithmetic};
use crate::prover::logic::finite::{Bounds, Finite, Valuation};
use crate::prover::logic::sat::Circuit;
use crate::prover::logic::{Root, Store, Symbol, Term};
use crate::prover::lower::{GroupId, Problem, Readout};
use crate::prover::solver::Fault;
use crate::spec::World;
use crate::spec::eval::Rejection;
use crate::spec::query::Model;

/// Where [`super::Engine::find`] looks.
#[derive(Clone, Debug)]
pub struct Search<'a> {
    /// At level `n`, a type has up to `n + 1` elements, and a map over numbers `n` special keys.
    pub levels: RangeInclusive<u32>,
    /// Whether to find the least model: the fewest elements, then the smallest numbers. It is the
    /// same whichever solver finds it.
    pub smallest: bool,
    /// Fixes the sizes of types, the constants and the open functions. Only then may the query hold
    /// literal elements.
    pub world: Option<&'a World>,
}

impl Search<'_> {
    pub const SMALLEST: Search<'static> =
        Search { levels: 0..=u32::MAX, smallest: true, world: None };
}

/// A model that the evaluator has replayed. Only this module can make one.
#[derive(Clone, Debug)]
pub struct Found {
    model: Model,
    failed_goal: Option<usize>,
}

impl Found {
    pub fn model(&self) -> &Model {
        &self.model
    }

    pub fn into_model(self) -> Model {
        self.model
    }

    /// The first goal that is false in it.
    pub fn failed_goal(&self) -> Option<usize> {
        self.failed_goal
    }
}

/// The least solution of a whole background, by its level and the sizes that a problem chose.
pub(super) type Backgrounds =
    FxHashMap<(Vec<GroupId>, u32, Vec<(Symbol, Term)>), Option<Arc<Valuation>>>;

/// Why a search came up empty.
pub(super) enum Miss {
    NoSolution,
    /// There may be one with larger numbers.
    NoSmallSolution,
    /// The SAT solver spent its conflicts.
    TooHard,
    TooLarge,
    Fault(Fault),
    Rejected(Rejection),
}

/// What the searches for one problem have come to so far.
#[derive(Default)]
pub(super) struct Misses {
    /// Why the last model was not taken.
    pub rejection: Option<Rejection>,
    is_too_large: bool,
    /// The highest level at which the SAT solver may have missed a solution.
    level_in_doubt: Option<u32>,
    /// The last finite problem without a solution, which a larger level may repeat.
    refuted: Vec<Term>,
}

/// Which solution of a finite problem is wanted, and from which solver.
#[derive(Clone, Copy)]
pub(super) struct Preference {
    smallest: bool,
    /// What the SAT solver may spend. With none, the problem goes to Z3.
    conflicts: u32,
    /// Whether Z3 takes over when those are spent.
    persists: bool,
}

impl Preference {
    /// Any that is quickly found.
    pub fn any(conflicts: u32) -> Preference {
        Preference { smallest: false, conflicts, persists: false }
    }

    pub fn thorough(smallest: bool) -> Preference {
        Preference { smallest, conflicts: 4_000, persists: true }
    }

    pub fn impatient(smallest: bool) -> Preference {
        Preference { smallest, conflicts: 100, persists: true }
    }

    pub fn from_z3(smallest: bool) -> Preference {
        Preference { smallest, conflicts: 0, persists: true }
    }
}

impl Misses {
    fn note(&mut self, miss: Miss) -> Result<Option<Found>, Fault> {
        match miss {
            Miss::Fault(fault) if fault.is_fatal() => return Err(fault),
            Miss::Rejected(why) => self.rejection = Some(why),
            Miss::TooLarge => self.is_too_large = true,
            _ => {}
        }
        Ok(None)
    }
}

impl Worker<'_> {
    /// Fails only if it is pointless to ask the solver anything more.
    pub fn search(
        &mut self,
        problem: &mut Problem,
        levels: &[u32],
        mut wanted: Preference,
        clock: &Clock,
        misses: &mut Misses,
    ) -> Result<Option<Found>, Fault> {
        // Nothing replays that an effect has no outcome, so that is left to Z3.
        if !self.engine.prover.settings.shortcuts || problem.query.needs_outcome {
            wanted = Preference::from_z3(wanted.smallest);
        }
        for &level in levels {
            if misses.is_too_large || clock.left().is_zero() || self.engine.cancel.is_cancelled() {
                break;
            }
            match self.search_level(problem, level, wanted, clock, &mut misses.refuted) {
                Ok(found) => return Ok(Some(found)),
                Err(Miss::NoSmallSolution | Miss::TooHard) => misses.level_in_doubt = Some(level),
                Err(Miss::Fault(fault @ (Fault::Timeout(_) | Fault::OutOfMemory))) => {
                    return misses.note(Miss::Fault(fault));
                }
                Err(miss) => drop(misses.note(miss)?),
            }
        }
        Ok(None)
    }

    /// Asks Z3 about the highest level, up to `most`, that the SAT solver left in doubt.
    pub fn search_any_numbers(
        &mut self,
        problem: &mut Problem,
        most: u32,
        smallest: bool,
        clock: &Clock,
        misses: &mut Misses,
    ) -> Result<Option<Found>, Fault> {
        let Some(level) = misses.level_in_doubt.map(|level| level.min(most)) else {
            return Ok(None);
        };
        misses.level_in_doubt.take_if(|doubted| *doubted == level);
        let wanted = Preference::from_z3(smallest);
        let found = self.search_level(problem, level, wanted, clock, &mut Vec::new());
        found.map(Some).or_else(|miss| misses.note(miss))
    }

    fn search_level(
        &mut self,
        problem: &mut Problem,
        level: u32,
        wanted: Preference,
        clock: &Clock,
        refuted: &mut Vec<Term>,
    ) -> Result<Found, Miss> {
        let bounds = self.caches.lowerer.bounds(level).map_err(|_| Miss::TooLarge)?;
        let (finite, is_partial) = self.restrict(&problem.sliced(), &bounds, clock)?;
        // Replay vouches for everything but a goal that is not in the query.
        if (!refuted.is_empty() && finite == *refuted)
            || (is_partial && problem.query.needs_outcome)
        {
            return Err(Miss::NoSolution);
        }
        let mut valuation = self.solution(&finite, wanted, clock).inspect_err(|miss| {
            if let Miss::NoSolution | Miss::NoSmallSolution = miss {
                refuted.clone_from(&finite);
            }
        })?;
        if problem.is_sliced() {
            if let Some(background) = self.background(problem, level, &bounds, &valuation, clock)? {
                let store = &self.caches.lowerer.store;
                for (&symbol, &value) in background
                    .iter()
                    .filter(|(symbol, _)| !problem.reach.contains(&store.owner(**symbol)))
                {
                    valuation.entry(symbol).or_insert(value);
                }
            } else {
                let (whole, _) = self.restrict(&problem.whole(), &bounds, clock)?;
                valuation = self.solution(&whole, wanted, clock)?;
            }
        }
        self.replayed(problem, &bounds, &valuation, clock)
    }

    pub fn replayed(
        &mut self,
        problem: &mut Problem,
        bounds: &Bounds,
        valuation: &Valuation,
        clock: &Clock,
    ) -> Result<Found, Miss> {
        let decide = &mut |store: &mut Store, term| {
            decide_arithmetic(&mut self.line, store, term, clock.short())
        };
        let model =
            Readout::new(bounds, valuation, decide).model(&mut self.caches.lowerer, problem);
        let model = model.ok_or(Miss::NoSolution)?;
        self.line.release();
        let replayed =
            self.engine.evaluate(&model.world, |evaluator| evaluator.replay(problem.query, &model));
        Ok(Found { failed_goal: replayed.map_err(Miss::Rejected)?.failed_goal, model })
    }

    pub fn restrict(
        &mut self,
        assertions: &[Term],
        bounds: &Bounds,
        clock: &Clock,
    ) -> Result<(Vec<Term>, bool), Miss> {
        let mut finite = Finite::new(&mut self.caches.lowerer.store, bounds, None);
        finite.deadline = Some(Instant::now() + clock.left() / 2);
        let shared = self.caches.restrictions.entry(bounds.clone()).or_default();
        finite.shared = std::mem::take(shared);
        let restricted = finite.restrict(assertions);
        *shared = finite.shared;
        Ok((restricted.ok_or(Miss::TooLarge)?, finite.is_partial))
    }

    pub fn solution(
        &mut self,
        finite: &[Term],
        wanted: Preference,
        clock: &Clock,
    ) -> Result<Valuation, Miss> {
        if finite.contains(&Term::FALSE) {
            return Err(Miss::NoSolution);
        }
        let store = &mut self.caches.lowerer.store;
        let solve = |store: &mut Store, solver| {
            let solutions = Solutions::first(store, solver, finite, clock)?;
            Ok(solutions.map(|it| if wanted.smallest { it.least() } else { it.valuation() }))
        };
        if let Some(circuit) = Circuit::new(store, finite, wanted.conflicts) {
            let miss =
                if circuit.bounds_numbers { Miss::NoSmallSolution } else { Miss::NoSolution };
            match solve(store, FiniteSolver::Sat(Box::new(circuit))) {
                Ok::<_, Fault>(valuation) => return valuation.ok_or(miss),
                Err(_) if !wanted.persists => return Err(Miss::TooHard),
                Err(_) => {}
            }
        }
        let solver = FiniteSolver::z3(&mut self.line, clock, store, finite);
        solve(store, solver).map_err(Miss::Fault)?.ok_or(Miss::NoSolution)
    }

    /// Values for what the problem does not reach, in a universe of the sizes that it chose.
    fn background(
        &mut self,
        problem: &Problem,
        level: u32,
        bounds: &Bounds,
        valuation: &Valuation,
        clock: &Clock,
    ) -> Result<Option<Arc<Valuation>>, Miss> {
        let store = &mut self.caches.lowerer.store;
        let sizes = valuation
            .iter()
            .filter(|(symbol, _)| matches!(store.symbol(**symbol).root, Root::Size(_)));
        let sizes = sizes
            .map(|(&symbol, &size)| (symbol, size))
            .sorted_by_key(|(symbol, _)| store.precedence(*symbol));
        let key = (problem.group_ids.clone(), level, sizes.collect_vec());
        if let Some(known) = self.caches.backgrounds.get(&key) {
            return Ok(known.clone());
        }
        let mut assertions = problem.background();
        for &(symbol, size) in &key.2 {
            let chosen = store.apply_symbol(symbol, &[]);
            assertions.push(store.eq(chosen, size));
        }
        let (finite, _) = self.restrict(&assertions, bounds, clock)?;
        let background = match self.solution(&finite, Preference::thorough(true), clock) {
            Ok(valuation) => Some(Arc::new(valuation)),
            Err(Miss::NoSolution | Miss::NoSmallSolution) => None,
            Err(miss) => return Err(miss),
        };
        self.caches.backgrounds.insert(key, background.clone());
        Ok(background)
    }
}
