//! The solver processes of a run, which outlive any one spec.

use std::cell::Cell;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;

use rayon::{ThreadPool, ThreadPoolBuilder};
use rustc_hash::FxHashMap;

use super::STACK_SIZE;
use crate::prover::solver::{self, Answer, Cancel, Fault, Limit, Missing, Tool, Z3};

/// Which solver's proofs count.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Backend {
    /// Ask Z3 directly
    #[default]
    Z3,
    /// Accept only Boogie's proofs; counterexamples are found as usual
    Boogie,
    /// Run both, and fail if they contradict each other
    Both,
}

#[derive(Clone, Debug)]
pub struct Settings {
    pub backend: Backend,
    pub z3: Option<PathBuf>,
    pub boogie: Option<PathBuf>,
    /// For one query.
    pub timeout: Duration,
    pub jobs: usize,
    /// Off, every check goes to the solver whole. No verdict may depend on this.
    pub shortcuts: bool,
    /// Whether to remember answers, for a run that checks one spec again and again.
    pub remember: bool,
}

impl Default for Settings {
    fn default() -> Settings {
        const MOST_JOBS: usize = 8;
        Settings {
            backend: Backend::Z3,
            z3: None,
            boogie: None,
            timeout: Duration::from_secs(10),
            jobs: std::thread::available_parallelism()
                .map_or(1, |cores| cores.get().min(MOST_JOBS)),
            shortcuts: true,
            remember: false,
        }
    }
}

type Question = (Vec<Arc<str>>, Vec<String>);

/// Answers by the exact text of the question.
#[derive(Default)]
struct Memory {
    answers: FxHashMap<Question, Answer>,
    bytes: usize,
}

pub struct Prover {
    pub settings: Settings,
    pub z3: PathBuf,
    /// Present exactly if the back end needs it.
    pub boogie: Option<PathBuf>,
    idle: Mutex<Vec<Z3>>,
    memory: Mutex<Memory>,
    queries: AtomicU64,
    threads: OnceLock<Option<ThreadPool>>,
}

thread_local! {
    static QUERIES_ON_THREAD: Cell<u64> = const { Cell::new(0) };
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Prover {
    /// Finds the solvers and starts Z3, which warms up while the caller reads the spec.
    pub fn start(settings: Settings) -> Result<Prover, Missing> {
        let z3 = solver::locate(Tool::Z3, settings.z3.as_deref())?;
        let needs_boogie = settings.backend != Backend::Z3;
        let boogie = needs_boogie
            .then(|| solver::locate(Tool::Boogie, settings.boogie.as_deref()))
            .transpose()?;
        let idle = Mutex::new((0..settings.jobs.min(2)).map(|_| Z3::start(&z3)).collect());
        Ok(Prover {
            settings,
            z3,
            boogie,
            idle,
            memory: Mutex::default(),
            queries: AtomicU64::new(0),
            threads: OnceLock::new(),
        })
    }

    #[cfg(test)]
    pub fn for_tests() -> Prover {
        Prover::start(Settings { jobs: 1, ..Settings::default() }).expect("the tests need Z3")
    }

    /// How many questions have reached Z3.
    pub fn queries(&self) -> u64 {
        self.queries.load(Ordering::Relaxed)
    }

    /// How many questions this thread has put to Z3.
    pub fn queries_on_thread() -> u64 {
        QUERIES_ON_THREAD.get()
    }

    /// `None` if there is one job, or if no more threads can be had.
    pub(super) fn threads(&self) -> Option<&ThreadPool> {
        let builder =
            || ThreadPoolBuilder::new().num_threads(self.settings.jobs).stack_size(STACK_SIZE);
        self.threads
            .get_or_init(|| (self.settings.jobs > 1).then(|| builder().build().ok())?)
            .as_ref()
    }

    pub(super) fn line<'a>(&'a self, cancel: &'a Cancel) -> Line<'a> {
        Line { prover: self, cancel, z3: None }
    }
}

/// One thread's hold on a solver, taken at the first question.
pub(super) struct Line<'a> {
    prover: &'a Prover,
    cancel: &'a Cancel,
    z3: Option<Z3>,
}

impl Line<'_> {
    pub fn check(&mut self, frames: &[Arc<str>], wanted: &[String], limit: Limit) -> Answer {
        const MEMORY_BYTES: usize = 64 << 20;
        let prover = self.prover;
        if self.cancel.is_cancelled() {
            return Answer::Unknown(Fault::Cancelled);
        }
        let question = prover.settings.remember.then(|| (frames.to_vec(), wanted.to_vec()));
        if let Some(known) = question
            .as_ref()
            .and_then(|question| lock(&prover.memory).answers.get(question).cloned())
        {
            return known;
        }
        prover.queries.fetch_add(1, Ordering::Relaxed);
        QUERIES_ON_THREAD.set(QUERIES_ON_THREAD.get() + 1);
        let z3 = self.z3.get_or_insert_with(|| {
            let idle = lock(&prover.idle).pop();
            idle.unwrap_or_else(|| Z3::start(&prover.z3))
        });
        let answer = z3.check(frames, wanted, limit, self.cancel);
        if let Some(question) = question.filter(|_| !matches!(answer, Answer::Unknown(_))) {
            let mut memory = lock(&prover.memory);
            if memory.bytes > MEMORY_BYTES {
                *memory = Memory::default();
            }
            memory.bytes += frames.last().map_or(0, |frame| frame.len()) + 128 * (1 + wanted.len());
            memory.answers.insert(question, answer.clone());
        }
        answer
    }

    /// Lets another worker on this thread use the solver meanwhile.
    pub fn release(&mut self) {
        if let Some(z3) = self.z3.take() {
            lock(&self.prover.idle).push(z3);
        }
    }
}

impl Drop for Line<'_> {
    fn drop(&mut self) {
        self.release();
    }
}
