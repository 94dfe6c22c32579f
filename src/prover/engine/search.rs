//! Looks for a small model, completes it against the whole background, and replays it.

use std::ops::RangeInclusive;
use std::sync::Arc;
use std::time::Instant;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::minimise::Solutions;
use super::worker::{Clock, Worker, decide_arithmetic, is_fatal};
use crate::prover::logic::finite::{Bounds, Finite, Valuation};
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

/// A model that the evaluator has replayed. Only [`Worker::search`] makes one.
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
    TooLarge,
    Fault(Fault),
    Rejected(Rejection),
}

impl Worker<'_> {
    pub fn search(
        &mut self,
        problem: &mut Problem,
        levels: &[u32],
        smallest: bool,
        clock: &Clock,
    ) -> Result<Found, Miss> {
        let (mut miss, mut refuted) = (Miss::NoSolution, Vec::new());
        for &level in levels.iter().take_while(|_| !clock.left().is_zero()) {
            match self.search_level(problem, level, smallest, clock, &mut refuted) {
                Ok(found) => return Ok(found),
                Err(Miss::NoSolution) => {}
                Err(Miss::TooLarge) if matches!(miss, Miss::Rejected(_)) => break,
                Err(Miss::TooLarge) => return Err(Miss::TooLarge),
                Err(Miss::Fault(fault)) if is_fatal(&fault) || fault != Fault::GaveUp => {
                    return Err(Miss::Fault(fault));
                }
                Err(other) => miss = other,
            }
        }
        Err(miss)
    }

    /// `refuted` holds the last finite problem without a solution, which a larger level may repeat.
    fn search_level(
        &mut self,
        problem: &mut Problem,
        level: u32,
        smallest: bool,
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
        let mut valuation = self.solution(&finite, smallest, clock).inspect_err(|miss| {
            if let Miss::NoSolution = miss {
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
                valuation = self.solution(&whole, smallest, clock)?;
            }
        }
        let decide = &mut |store: &mut Store, term| {
            decide_arithmetic(&mut self.line, store, term, clock.short())
        };
        let model =
            Readout::new(&bounds, &valuation, decide).model(&mut self.caches.lowerer, problem);
        let model = model.ok_or(Miss::NoSolution)?;
        self.line.release();
        let replayed =
            self.engine.evaluate(&model.world, |evaluator| evaluator.replay(problem.query, &model));
        Ok(Found { failed_goal: replayed.map_err(Miss::Rejected)?.failed_goal, model })
    }

    fn restrict(
        &mut self,
        assertions: &[Term],
        bounds: &Bounds,
        clock: &Clock,
    ) -> Result<(Vec<Term>, bool), Miss> {
        let mut finite = Finite::new(&mut self.caches.lowerer.store, bounds, None);
        finite.deadline = Some(Instant::now() + clock.left() / 2);
        Ok((finite.restrict(assertions).ok_or(Miss::TooLarge)?, finite.is_partial))
    }

    fn solution(
        &mut self,
        finite: &[Term],
        smallest: bool,
        clock: &Clock,
    ) -> Result<Valuation, Miss> {
        if finite.contains(&Term::FALSE) {
            return Err(Miss::NoSolution);
        }
        let mut solutions =
            Solutions::first(&mut self.caches.lowerer.store, &mut self.line, finite, clock)?;
        if smallest {
            solutions.minimise();
        }
        Ok(solutions.valuation())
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
        let background = match self.solution(&finite, true, clock) {
            Ok(valuation) => Some(Arc::new(valuation)),
            Err(Miss::NoSolution) => None,
            Err(miss) => return Err(miss),
        };
        self.caches.backgrounds.insert(key, background.clone());
        Ok(background)
    }
}
