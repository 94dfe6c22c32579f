//! Runs that leave some operations out for a while, which is called swarm testing. With nothing to
//! cancel or finish them, objects pile up in the states that an even mix seldom reaches.

use fastrand::Rng;
use itertools::Itertools;

use crate::assist::interpreter::{Interpreter, RunnableSpec};
use crate::assist::random_runs::{RunEvent, RunOptions, cluster::TaggedCall};
use crate::assist::start_state::StartState;
use crate::spec::{OperationId, State};

const START_STATES: usize = 6;
const WEIGHTS: [usize; 5] = [0, 0, 1, 3, 9];
/// How often arguments are drawn in one step before the step is given up.
const DRAWS: usize = 6;

/// Attempts `options.steps` calls, on one replica.
pub fn run(
    runnable: &RunnableSpec,
    options: RunOptions,
    observe: &mut dyn FnMut(Interpreter, RunEvent),
) {
    let (RunnableSpec { engine, numbers, .. }, rng) = (runnable, &mut Rng::with_seed(options.seed));
    let starts = StartState::several(engine, rng, numbers, options.sizes, 1, START_STATES);
    let mut left = options.steps;
    for start in starts.iter().cycle() {
        if left == 0 || engine.cancel.is_cancelled() {
            return;
        }
        runnable.in_world(&start.world, |interpreter| {
            let mut state = start.state.clone();
            observe(interpreter, RunEvent::Start(&state));
            for _ in 0..rng.usize(2..12) {
                let weighted = |id| vec![id; WEIGHTS[rng.usize(..WEIGHTS.len())]];
                let mix = engine.spec.operations.keys().flat_map(weighted).collect_vec();
                for _ in 0..rng.u64(4..16).min(left) {
                    left -= 1;
                    let made =
                        rng.choice(&mix).and_then(|&id| attempt(interpreter, rng, id, &state));
                    if let Some((call, after)) = made {
                        observe(
                            interpreter,
                            RunEvent::Call { call: &call, before: &state, after: &after },
                        );
                        state = after;
                    }
                }
            }
        });
    }
}

fn attempt(
    interpreter: Interpreter,
    rng: &mut Rng,
    operation: OperationId,
    state: &State,
) -> Option<(TaggedCall, State)> {
    let params = interpreter.spec.operations[operation].declared_params();
    let arguments = (0..DRAWS).find_map(|_| {
        let drawn = params.iter().map(|it| interpreter.sampler().value(rng, &it.ty, state));
        interpreter.admit(operation, &drawn.collect_vec(), state)
    })?;
    let (mut after, tag) = (state.clone(), rng.u64(..));
    let has_outcome = interpreter.apply(operation, &arguments, &mut after, tag);
    has_outcome.then_some((TaggedCall { replica: 0, operation, arguments, tag }, after))
}
