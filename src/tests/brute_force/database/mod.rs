//! Random transactions: the prover against every interleaving in the interpreter, and the
//! interpreter against PostgreSQL.

mod generate;
mod interleavings;
#[path = "../../../../tests/cli/postgres.rs"]
mod postgres;
mod real_server;

use fastrand::Rng;
use itertools::Itertools;

use crate::assist::interpreter::{Interpreter, RunnableSpec};
use crate::assist::start_state::StartState;
use crate::language::coordination::{self, Files};
use crate::language::load::{Libraries, load_text};
use crate::prover::engine::Engine;
use crate::spec::eval::Env;
use crate::spec::history::Call;
use crate::spec::{Spec, State};

fn coordinated(text: &str) -> Spec {
    let mut loaded = load_text("generated.spec", text, &Libraries::default());
    let coordination = coordination::read(&mut loaded, &Files::default());
    let spec = loaded.spec.unwrap_or_else(|| panic!("{text}\n{:#?}", loaded.diagnostics));
    coordination.applied_to(&spec)
}

/// Runs `work` in a world of two keys, with one valid state of it.
fn in_small_world(engine: &Engine, work: impl FnOnce(Interpreter, &State)) {
    let runnable = RunnableSpec::without_solver(engine);
    let starts = StartState::several(engine, &mut Rng::with_seed(0), &runnable.numbers, &[2], 1, 1);
    runnable.in_world(&starts[0].world, |interpreter| work(interpreter, &starts[0].state));
}

fn is_valid(Interpreter { spec, evaluator, .. }: Interpreter, state: &State) -> bool {
    spec.invariant.iter().all(|it| evaluator.holds(it, Env::at(state)) == Ok(true))
}

/// A valid state with small numbers, and calls of which most are enabled there.
fn draw(interpreter: Interpreter, rng: &mut Rng, base: &State, count: usize) -> (State, Vec<Call>) {
    let (spec, mut state) = (interpreter.spec, base.clone());
    let variables = spec.variables.keys().collect_vec();
    interpreter.sampler().vary(rng, &mut state, &variables, 12, |it| is_valid(interpreter, it));
    let call = |_| {
        let operation = rng.choice(spec.operations.keys().collect_vec()).expect("an operation");
        let params = spec.operations[operation].declared_params();
        let mut drawn = std::iter::repeat_with(|| {
            params.iter().map(|it| interpreter.sampler().value(rng, &it.ty, &state)).collect_vec()
        });
        let enabled =
            drawn.by_ref().take(3).find(|it| interpreter.admit(operation, it, &state).is_some());
        Call { operation, arguments: enabled.or_else(|| drawn.next()).expect("arguments") }
    };
    let calls = (0..count).map(call).collect();
    (state, calls)
}
