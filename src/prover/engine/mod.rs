//! Answers queries about one spec. Every command asks through an [`Engine`].

mod answer;
mod minimise;
mod prover;
mod search;
mod worker;

use std::cell::Cell;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

pub use answer::{Answer, Cause, Doubt, Found, Reason};
pub use prover::{Backend, Prover, Settings};
pub use search::Search;

use crate::prover::logic::Flags;
use crate::prover::logic::lemmas::{self, Effort};
use crate::prover::logic::smt::{Mode, Writer};
use crate::prover::solver::Cancel;
use crate::spec::eval::Evaluator;
use crate::spec::query::Query;
use crate::spec::{Expr, OperationId, Spec, Universe, World};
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
    /// See [`Engine::hasty`].
    pub is_hasty: bool,
    idle: Mutex<Vec<Caches>>,
}

thread_local! {
    static IS_IN_MAP: Cell<bool> = const { Cell::new(false) };
}

impl<'p> Engine<'p> {
    pub fn new(prover: &'p Prover, spec: impl Into<Arc<Spec>>) -> Engine<'p> {
        let spec = spec.into();
        let universe = Arc::new(Universe::of(&spec));
        let (cancel, idle) = Default::default();
        Engine { prover, spec, universe, cancel, is_hasty: false, idle }
    }

    /// An engine for a variant of the spec, which shares the solvers and the cancellation.
    pub fn for_spec(&self, spec: impl Into<Arc<Spec>>) -> Engine<'p> {
        let (cancel, is_hasty) = (self.cancel.clone(), self.is_hasty);
        Engine { cancel, is_hasty, ..Engine::new(self.prover, spec) }
    }

    /// An engine that gives up on each question after the cheap attempts, as do its variants.
    pub fn hasty(&self) -> Engine<'p> {
        Engine { is_hasty: true, ..self.for_spec(self.spec.clone()) }
    }

    /// Whether the query has a model. A query with goals is expected to have none.
    pub fn ask(&self, query: &Query) -> Answer {
        let opening =
            if query.goals.is_empty() { worker::MODEL_FIRST } else { worker::PROOF_FIRST };
        self.with_worker(None, |worker| worker.decide(query, None, worker.plan(opening)))
    }

    /// Like [`Engine::ask`], but it gives up after the cheap attempts.
    pub fn ask_briefly(&self, query: &Query) -> Answer {
        self.with_worker(None, |worker| worker.decide(query, None, worker::BRIEF))
    }

    /// Whether the cheapest attempt shows that the query has no model. `false` says nothing.
    pub fn is_plainly_impossible(&self, query: &Query) -> bool {
        self.with_worker(None, |worker| {
            worker.problem(query, None).is_ok_and(|problem| worker.is_plainly_impossible(&problem))
        })
    }

    /// Whether `query`, whose first call is one of `operation` in its first state, has a model in
    /// which that call's effect has no outcome.
    pub fn ask_without_outcome(&self, query: &Query, operation: OperationId) -> Answer {
        self.with_worker(None, |worker| worker.decide_totality(query, operation))
    }

    /// A replayed model, looked for among small ones only. That there is none proves nothing.
    pub fn find(&self, query: &Query, search: &Search) -> Option<Found> {
        self.with_worker(search.world, |worker| worker.find(query, None, search))
    }

    /// Like [`Engine::find`], for the models of [`Engine::ask_without_outcome`].
    pub fn find_without_outcome(
        &self,
        query: &Query,
        operation: OperationId,
        search: &Search,
    ) -> Option<Found> {
        self.with_worker(search.world, |worker| {
            let goal = worker.has_outcome(operation).ok()?.exact;
            worker.find(query, Some(goal), search)
        })
    }

    /// Runs `work` with an evaluator that leaves to the solver what enumeration cannot settle.
    pub fn evaluate<T>(&self, world: &World, work: impl FnOnce(Evaluator) -> T) -> T {
        let oracle =
            |expr: &Expr| self.with_worker(Some(world), |worker| worker.decide_closed(expr));
        work(Evaluator::new(&self.spec, &self.universe, world).with_oracle(&oracle))
    }

    /// The query as SMT-LIB declarations and assertions, which are unsatisfiable only if it has no
    /// model; and whether they are also satisfiable only if it has one.
    pub fn to_smt(
        &self,
        query: &Query,
        without_outcome: Option<OperationId>,
    ) -> Result<(String, bool), Doubt> {
        self.with_worker(None, |worker| {
            let goal =
                without_outcome.map(|operation| worker.has_outcome(operation)).transpose()?;
            let problem = worker.problem(query, goal.map(|goal| goal.exact))?;
            let mut assertions = problem.whole();
            let store = &mut worker.caches.lowerer.store;
            let is_exact = !assertions.iter().any(|&term| store.has(term, Flags::HIGHER_ORDER));
            if !is_exact {
                assertions.extend(lemmas::derive(store, &assertions, Effort::USUAL));
            }
            let mut writer = Writer::new(Mode::Quantified);
            Ok((assertions.iter().map(|&term| writer.script(store, &[term])).collect(), is_exact))
        })
    }

    /// `work` for each item, in order, on as many threads as there are jobs.
    pub fn map<T: Sync, R: Send>(&self, items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
        let jobs = self.prover.settings.jobs.min(items.len());
        if jobs <= 1 || IS_IN_MAP.get() {
            return items.iter().map(work).collect();
        }
        let next = AtomicUsize::new(0);
        let run = || {
            IS_IN_MAP.set(true);
            let indices = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
            let done: Vec<(usize, R)> =
                indices.map_while(|at| Some((at, work(items.get(at)?)))).collect();
            IS_IN_MAP.set(false);
            done
        };
        let mut done = std::thread::scope(|scope| {
            // A thread that cannot start leaves its share to the others.
            let spawn = |_| {
                std::thread::Builder::new().stack_size(STACK_SIZE).spawn_scoped(scope, run).ok()
            };
            let threads: Vec<_> = (1..jobs).filter_map(spawn).collect();
            let mut done = run();
            for thread in threads {
                done.extend(thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
            }
            done
        });
        done.sort_unstable_by_key(|(at, _)| *at);
        done.into_iter().map(|(_, result)| result).collect()
    }

    fn with_worker<T>(&self, world: Option<&World>, work: impl FnOnce(&mut Worker) -> T) -> T {
        const KEPT: usize = 16;
        let idle = || self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let reused = {
            let mut idle = idle();
            idle.iter()
                .rposition(|caches| caches.lowerer.world.as_ref() == world)
                .map(|at| idle.remove(at))
        };
        let caches = reused.unwrap_or_else(|| Caches::new(self, world));
        let mut worker = Worker { engine: self, caches, line: self.prover.line(&self.cancel) };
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
