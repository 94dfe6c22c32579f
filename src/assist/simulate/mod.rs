//! Random runs on several replicas, with the first failure cut down to a short history.

mod failure;
mod shrink;

use std::time::Instant;

pub use failure::{ReplicaState, SimulatedFailure};

use super::interpreter::{Interpreter, RunnableSpec};
use super::random_runs::{self, RunEvent, RunOptions, RunSummary};

pub struct Simulation {
    pub options: RunOptions,
    pub summary: RunSummary,
    /// The failure of the summary, shrunk.
    pub failure: Option<SimulatedFailure>,
}

impl Simulation {
    /// Whether no run could begin, or some run was given up.
    pub fn is_in_doubt(&self) -> bool {
        self.summary.runs == 0 || self.summary.doubt.is_some()
    }

    pub fn exit_code(&self) -> u8 {
        match self.failure {
            Some(_) => 1,
            None if self.summary.race.is_some() => 1,
            None if self.is_in_doubt() => 3,
            None => 0,
        }
    }
}

pub fn simulate(
    runnable: &RunnableSpec,
    options: RunOptions,
    deadline: Option<Instant>,
    observe: &mut dyn FnMut(Interpreter, RunEvent),
) -> Simulation {
    let summary = random_runs::run_steered(runnable, options, deadline, observe);
    let failure = summary.failure.as_ref().map(|(start, run)| {
        runnable.in_world(&start.world, |interpreter| {
            let shrunk = shrink::shrink(interpreter, &start.state, run.clone());
            SimulatedFailure::of(interpreter, &start.state, &shrunk)
        })
    });
    Simulation { options, summary, failure }
}
