//! Which ambiguities are worth a question, and in which order.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use fastrand::Rng;
use itertools::Itertools;

use super::doubts::worth;
use super::readings::Ambiguity;
use crate::assist::interpreter::{RunnableSpec, with_call};
use crate::assist::random_runs::{self, CROWDED, RunEvent, RunOptions};
use crate::assist::start_state::StartState;
use crate::prover::engine::Engine;
use crate::spec::Spec;

const RUNS: RunOptions = RunOptions { seed: 1, steps: 4_000, replicas: 1, sizes: CROWDED };
const START_STATES: usize = 2;
/// An operation that ran less often than this may have missed a situation by chance.
const LEAST_CALLS: u64 = 12;
/// Remote ambiguities are asked about only to make up this many questions.
const ENOUGH: usize = 3;
/// The others come up once these are answered.
const MOST_OF_A_TOPIC: u32 = 2;
const MOST_OF_AN_OPERATION: u32 = 3;

/// Leaves out the situations that the invariant allows, and that simulated runs never meet.
pub fn that_arise(engine: &Engine, ambiguities: Vec<Ambiguity>) -> Vec<Ambiguity> {
    let guards = |it: &Ambiguity| engine.spec.operations[it.id].requires.len();
    let is_in_doubt = |it: &Ambiguity| {
        !it.situation.variables().is_empty()
            && it.readings.iter().any(|reading| reading.operation.requires.len() > guards(it))
    };
    let mut is_unseen = ambiguities.iter().map(is_in_doubt).collect_vec();
    if engine.spec.start.is_none() || !is_unseen.contains(&true) {
        return ambiguities;
    }
    let (numbers, mut rng) =
        (RunnableSpec::without_solver(engine).numbers, Rng::with_seed(RUNS.seed));
    let starts =
        StartState::several(engine, &mut rng, &numbers, RUNS.sizes, RUNS.replicas, START_STATES);
    // To check the invariant at each step would take most of the time.
    let bare = engine.for_spec(Spec { invariant: Vec::new(), ..Spec::clone(&engine.spec) });
    let runnable = RunnableSpec::without_solver(&bare);
    let summary = random_runs::run_from(&runnable, RUNS, starts, rng, &mut |interpreter, event| {
        let RunEvent::Call { call, before, .. } = event else { return };
        let Some(arguments) = interpreter.with_reads(call.operation, &call.arguments, before)
        else {
            return;
        };
        for (it, is_unseen) in ambiguities.iter().zip(&mut is_unseen) {
            if *is_unseen && it.id == call.operation {
                *is_unseen =
                    interpreter.evaluator.holds(&it.situation, with_call(before, &arguments))
                        == Ok(false);
            }
        }
    });
    let kept = ambiguities.into_iter().zip(is_unseen);
    let kept =
        kept.filter(|(it, is_unseen)| !is_unseen || summary.tallies[it.id].calls < LEAST_CALLS);
    kept.map(|(ambiguity, _)| ambiguity).collect()
}

/// The best of each topic of each operation, best first. A topic or an operation is worth less
/// each time that it comes up again.
pub fn ranked(ambiguities: Vec<Ambiguity>) -> Vec<Ambiguity> {
    let best_first = ambiguities.into_iter().sorted_by_key(|it| Reverse(it.worth));
    let (mut by_topic, mut by_operation) = (BTreeMap::new(), BTreeMap::new());
    let weighed = best_first.unique_by(|it| (it.id, it.topic.clone())).filter_map(|it| {
        let topic: &mut u32 = by_topic.entry(it.topic.clone()).or_default();
        let operation: &mut u32 = by_operation.entry(it.id).or_default();
        if *topic == MOST_OF_A_TOPIC || *operation == MOST_OF_AN_OPERATION {
            return None;
        }
        let worth = it.worth * 100 / (2 + 2 * *topic + *operation);
        (*topic, *operation) = (*topic + 1, *operation + 1);
        Some((it.worth <= worth::REMOTE, Reverse(worth), it))
    });
    let sorted = weighed.sorted_by_key(|&(is_remote, worth, _)| (is_remote, worth));
    sorted.map(|(.., ambiguity)| ambiguity).collect()
}

/// Whether to ask about it after so many other questions.
pub fn is_wanted(ambiguity: &Ambiguity, asked: usize) -> bool {
    ambiguity.worth > worth::REMOTE || asked < ENOUGH
}
