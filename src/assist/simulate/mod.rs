//! Random runs on several replicas, with the first failure cut down to a short history.

pub mod report;
mod shrink;

use super::interpreter::{Interpreter, RunnableSpec};
use super::random_runs::{self, RunEvent, RunOptions, RunSummary};

pub fn simulate(
    runnable: &RunnableSpec,
    options: RunOptions,
    observe: &mut dyn FnMut(Interpreter, RunEvent),
) -> RunSummary {
    let mut summary = random_runs::run(runnable, options, observe);
    summary.failure = summary.failure.map(|(start, run)| {
        let shrink = |interpreter: Interpreter| shrink::shrink(interpreter, &start.state, run);
        let shrunk = runnable.in_world(&start.world, shrink);
        (start, shrunk)
    });
    summary
}
