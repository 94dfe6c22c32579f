//! The thread that runs the checks, of one document at a time.

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::mpsc::{self, Sender};
use std::thread::{self, Scope};

use super::ServerEvent;
use crate::language::coordination::Files;
use crate::language::load::Loaded;
use crate::prover::engine::{Prover, STACK_SIZE};
use crate::prover::solver::Cancel;
use crate::verify::analysis::{self, Analysis, DEFAULT_DEPTH, Request, Stories};
use crate::verify::check::{Options, Verdict};

/// The analysis, or why there is none.
pub type AnalysisResult = Result<Analysis, String>;

struct Job {
    loaded: Loaded,
    coordination: Files,
    earlier: Option<Arc<Verdict>>,
    cancel: Cancel,
}

pub struct Background {
    jobs: Sender<Job>,
    running: Option<Cancel>,
}

impl Background {
    /// Each job ends in one [`ServerEvent::Checked`].
    pub fn start<'scope>(
        scope: &'scope Scope<'scope, '_>,
        prover: &'scope Prover,
        events: Sender<ServerEvent>,
    ) -> io::Result<Background> {
        let (jobs, queue) = mpsc::channel::<Job>();
        thread::Builder::new().stack_size(STACK_SIZE).spawn_scoped(scope, move || {
            queue.into_iter().try_for_each(|job| {
                let outcome = catch_unwind(AssertUnwindSafe(|| job.run(prover)))
                    .unwrap_or_else(|_| Err("cec has a bug, and reached no verdict".into()));
                events.send(ServerEvent::Checked(Box::new(outcome))).ok()
            })
        })?;
        Ok(Background { jobs, running: None })
    }

    pub fn is_idle(&self) -> bool {
        self.running.is_none()
    }

    pub fn check(&mut self, loaded: Loaded, coordination: Files, earlier: Option<Arc<Verdict>>) {
        let cancel = Cancel::default();
        let sent = self.jobs.send(Job { loaded, coordination, earlier, cancel: cancel.clone() });
        self.running = sent.is_ok().then_some(cancel);
    }

    pub fn cancel(&self) {
        self.running.iter().for_each(Cancel::cancel);
    }

    /// Notes that the job has ended, and tells whether its outcome is still wanted.
    pub fn finish(&mut self) -> bool {
        self.running.take().is_some_and(|cancel| !cancel.is_cancelled())
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        self.cancel();
    }
}

impl Job {
    fn run(self, prover: &Prover) -> AnalysisResult {
        let Job { loaded, coordination, earlier, cancel } = self;
        let request = Request {
            coordination,
            options: Options {
                earlier: earlier.as_deref().map(|verdict| &**verdict),
                ..Options::default()
            },
            stories: Stories::EachPair,
            depth: DEFAULT_DEPTH,
            cancel,
            ..Request::default()
        };
        analysis::analyse(prover, loaded, &request).map_err(|interruption| interruption.to_string())
    }
}
