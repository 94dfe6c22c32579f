//! Answers queries about one spec. Every command asks through an [`Engine`].

mod answer;
mod axioms;
mod blame;
mod clock;
mod crowds;
mod effort;
mod finite_solver;
mod minimise;
mod proof;
mod prover;
mod search;
#[cfg(test)]
mod tests;
mod worker;

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use rayon::prelude::*;

pub use super::lower::Unsupported;
pub use answer::{Answer, Doubt, Reason};
pub use axioms::UndecidedAxiom;
pub use blame::Cause;
pub use effort::Effort;
pub use prover::{Backend, Prover, Settings};
pub use search::{Found, Search};

use crate::prover::logic::Flags;
use crate::prover::logic::lemmas::{self, Depth};
use crate::prover::logic::smt::{Mode, Writer};
use crate::prover::solver::Cancel;
use crate::spec::eval::Evaluator;
use crate::spec::query::Query;
use crate::spec::{Expr, Reduction, Spec, Universe, World};
use axioms::HardAxioms;
use search::Preference;
use worker::{Caches, Worker};

/// Enough for the deepest expression that the type checker lets through.
pub const STACK_SIZE: usize = 48 << 20;

/// Cheap to make, and safe to ask from many threads.
pub struct Engine<'p> {
    pub prover: &'p Prover,
    pub spec: Arc<Spec>,
    pub universe: Arc<Universe>,
    /// Once cancelled, every question is answered with [`Answer::Unknown`].
    pub cancel: Cancel,
    idle: Mutex<Vec<Caches>>,
    hard_axioms: OnceLock<Option<HardAxioms>>,
}

impl<'p> Engine<'p> {
    pub fn new(prover: &'p Prover, spec: impl Into<Arc<Spec>>) -> Engine<'p> {
        let spec = spec.into();
        let universe = Arc::new(Universe::of(&spec));
        let (cancel, idle, hard_axioms) = Default::default();
        Engine { prover, spec, universe, cancel, idle, hard_axioms }
    }

    /// An engine for a variant of the spec, which shares the solvers and the cancellation.
    pub fn for_spec(&self, spec: impl Into<Arc<Spec>>) -> Engine<'p> {
        Engine { cancel: self.cancel.clone(), ..Engine::new(self.prover, spec) }
    }

    /// Whether the query has a model. A query with goals is expected to have none.
    pub fn ask(&self, query: &Query, effort: Effort) -> Answer {
        self.ask_with_cost(query, effort).0
    }

    /// With a count of the terms that Z3 was given to prove it, which is the same on every machine.
    pub fn ask_with_cost(&self, query: &Query, effort: Effort) -> (Answer, usize) {
        match self.ask_reduced(query, effort) {
            Some(answer) => (answer, 0),
            None => self.with_worker(None, |worker| (worker.decide(query, effort), worker.work)),
        }
    }

    /// A replayed model, looked for among small ones only. That there is none proves nothing.
    pub fn find(&self, query: &Query, search: &Search) -> Option<Found> {
        self.find_with(query, search, Preference::thorough(search.smallest))
    }

    /// Like [`Engine::find`], where there is often no model. Z3 shows that sooner than the SAT solver.
    pub fn find_unlikely(&self, query: &Query, search: &Search) -> Option<Found> {
        self.find_with(query, search, Preference::impatient(search.smallest))
    }

    fn find_with(&self, query: &Query, search: &Search, wanted: Preference) -> Option<Found> {
        // A bare state is there to make any call in.
        let is_bare = query.calls.is_empty() && !query.has_goals();
        match search.world.is_none().then(|| self.reduction((!is_bare).then_some(query))).flatten()
        {
            Some(reduction) => self.with_reduction(&reduction, |it| it.find(query, search, wanted)),
            None => self.with_worker(search.world, |worker| worker.find(query, search, wanted)),
        }
    }

    /// Runs `work` with an evaluator that leaves to the solver what enumeration cannot settle.
    pub fn evaluate<T>(&self, world: &World, work: impl FnOnce(Evaluator) -> T) -> T {
        let oracle =
            |expr: &Expr| self.with_worker(Some(world), |worker| worker.decide_closed(expr));
        work(Evaluator::new(&self.spec, &self.universe, world).with_oracle(&oracle))
    }

    /// The query as SMT-LIB declarations and assertions, which are unsatisfiable only if it has no
    /// model; and whether they are also satisfiable only if it has one, given that a valid state exists.
    pub fn to_smt(&self, query: &Query) -> Result<(String, bool), Doubt> {
        self.with_worker(None, |worker| {
            let problem = worker.problem(query)?;
            let mut assertions =
                if query.asks_only_for_states() { problem.whole() } else { problem.sliced() };
            let store = &mut worker.caches.lowerer.store;
            let is_exact = !assertions.iter().any(|&term| store.has(term, Flags::HIGHER_ORDER));
            if !is_exact {
                assertions.extend(lemmas::derive(store, &assertions, Depth::USUAL));
            }
            let mut writer = Writer::new(Mode::Quantified);
            Ok((assertions.iter().map(|&term| writer.script(store, &[term])).collect(), is_exact))
        })
    }

    /// `work` for each item, in order, on as many threads as there are jobs.
    pub fn map<T: Sync, R: Send>(&self, items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
        match (items.len() > 1).then(|| self.prover.threads()).flatten() {
            Some(threads) => {
                threads.install(|| items.par_iter().with_max_len(1).map(&work).collect())
            }
            None => items.iter().map(work).collect(),
        }
    }

    fn with_worker<T>(&self, world: Option<&World>, work: impl FnOnce(&mut Worker) -> T) -> T {
        self.with_caches(world, world.and_then(|world| world.reduction.as_ref()), work)
    }

    fn with_reduction<T>(&self, it: &Arc<Reduction>, work: impl FnOnce(&mut Worker) -> T) -> T {
        self.with_caches(None, Some(it), work)
    }

    fn with_caches<T>(
        &self,
        world: Option<&World>,
        reduction: Option<&Arc<Reduction>>,
        work: impl FnOnce(&mut Worker) -> T,
    ) -> T {
        const KEPT: usize = 16;
        let idle = || self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let reused = {
            let mut idle = idle();
            idle.iter()
                .map(|caches| (caches.lowerer.world.as_ref(), caches.lowerer.reduction.as_ref()))
                .rposition(|key| key == (world, reduction))
                .map(|at| idle.remove(at))
        };
        let caches = reused.unwrap_or_else(|| Caches::new(self, world, reduction));
        let line = self.prover.line(&self.cancel);
        let mut worker = Worker { engine: self, caches, line, work: 0 };
        let result = work(&mut worker);
        if worker.caches.is_worth_keeping() {
            let mut idle = idle();
            if idle.len() >= KEPT.max(2 * self.prover.settings.jobs) {
                idle.remove(0);
            }
            idle.push(worker.caches);
        }
        result
    }
}
