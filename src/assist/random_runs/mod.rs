//! Seeded random runs of a design on several replicas. They can find a failure, never a proof.

pub mod cluster;

use fastrand::Rng;
use typed_index_collections::{TiVec, ti_vec};

use cluster::{Cluster, FailedRun, Halt, MAX_CALLS, RunDoubt, TaggedCall};

use super::interpreter::{Interpreter, RunnableSpec};
use super::start_state::StartState;
use crate::spec::{OperationId, Role, State, Type, Value};

/// Worlds in which calls often meet on one key.
pub const CROWDED: &[usize] = &[2, 3];
const START_STATES: usize = 8;
/// A prime, so that each start state but the least gets its turn.
const RUNS_PER_VARIATION: usize = 11;
/// How often arguments are drawn in one step before the step is given up.
const DRAWS: usize = 8;
/// How often the solver is asked for the arguments of an operation that chance never enables.
const SOLVER_TRIES: usize = 40;

#[derive(Clone, Copy, Debug)]
pub struct RunOptions {
    pub seed: u64,
    /// How many calls to attempt, over all runs.
    pub steps: u64,
    pub replicas: usize,
    /// The runs take turns in worlds with this many elements of each type.
    pub sizes: &'static [usize],
}

/// What an observer is told.
pub enum RunEvent<'a> {
    /// A new run begins in this state.
    Start(&'a State),
    /// A call was made; the states are those of its replica.
    Call { call: &'a TaggedCall, before: &'a State, after: &'a State },
}

#[derive(Clone, Debug, Default)]
pub struct RunSummary {
    pub steps: u64,
    pub runs: u64,
    /// By operation.
    pub tallies: TiVec<OperationId, Tally>,
    /// The first broken invariant or divergence, and where its run began.
    pub failure: Option<(StartState, FailedRun)>,
    /// The first reason for which a run was given up.
    pub doubt: Option<RunDoubt>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Tally {
    pub attempts: u64,
    pub calls: u64,
    solved: usize,
}

impl RunSummary {
    /// Whether every run came to its end.
    pub fn found_nothing(&self) -> bool {
        self.failure.is_none() && self.doubt.is_none()
    }
}

/// Runs until the steps are used up or something fails. With no start state there are no runs.
pub fn run(
    runnable: &RunnableSpec,
    options: RunOptions,
    observe: &mut dyn FnMut(Interpreter, RunEvent),
) -> RunSummary {
    let mut rng = Rng::with_seed(options.seed);
    let starts = StartState::several(
        runnable.engine,
        &mut rng,
        &runnable.numbers,
        options.sizes,
        options.replicas,
        START_STATES,
    );
    run_from(runnable, options, starts, rng, observe)
}

/// Like [`run`], with start states that are at hand.
pub fn run_from(
    runnable: &RunnableSpec,
    options: RunOptions,
    mut starts: Vec<StartState>,
    rng: Rng,
    observe: &mut dyn FnMut(Interpreter, RunEvent),
) -> RunSummary {
    let tallies = ti_vec![Tally::default(); runnable.engine.spec.operations.len()];
    let summary = RunSummary { tallies, ..RunSummary::default() };
    let mut runner = Runner { options, rng, summary, observe };
    for (run, at) in (0..starts.len()).cycle().enumerate() {
        let start = &mut starts[at];
        if at > 0 && run % RUNS_PER_VARIATION == RUNS_PER_VARIATION - 1 {
            start.vary(runnable.engine, &mut Rng::with_seed(run as u64), &runnable.numbers);
        }
        runnable.in_world(&start.world, |interpreter| runner.run_from(interpreter, start));
        if runner.summary.failure.is_some() || runner.summary.steps >= options.steps {
            break;
        }
    }
    runner.summary
}

struct Runner<'o> {
    options: RunOptions,
    rng: Rng,
    summary: RunSummary,
    observe: &'o mut dyn FnMut(Interpreter, RunEvent),
}

impl Runner<'_> {
    fn run_from(&mut self, interpreter: Interpreter, start: &StartState) {
        self.summary.runs += 1;
        (self.observe)(interpreter, RunEvent::Start(&start.state));
        let mut cluster = Cluster::new(interpreter, &start.state, self.options.replicas);
        let steps = self.summary.steps;
        match self.play(interpreter, &mut cluster) {
            Ok(()) => {}
            Err(Halt::Doubt(doubt)) => {
                self.summary.doubt.get_or_insert(doubt);
            }
            Err(Halt::Violated(violation, replicas)) => {
                let run = cluster.failed_with(violation, replicas);
                return self.summary.failure = Some((start.clone(), run));
            }
        }
        // A run that cannot take a step must not go on for ever.
        self.summary.steps = self.summary.steps.max(steps + 1);
    }

    /// Each run has a length, a network and a mix of operations of its own.
    fn play(&mut self, interpreter: Interpreter, cluster: &mut Cluster) -> Result<(), Halt> {
        cluster.inspect(0)?;
        let length = if self.rng.u8(..4) == 0 { MAX_CALLS } else { self.rng.usize(8..48) };
        let delivery_chance = self.rng.f32().mul_add(0.7, 0.1);
        let mix: Vec<OperationId> = interpreter
            .spec
            .operations
            .keys()
            .flat_map(|id| vec![id; [1, 3, 3, 6][self.rng.usize(..4)]])
            .collect();
        for _ in 0..(self.options.steps - self.summary.steps).min(length as u64) {
            let Some(&operation) = self.rng.choice(&mix) else { break };
            while self.rng.f32() < delivery_chance {
                let to = self.rng.usize(..self.options.replicas);
                if let Some(index) = self.rng.choice(cluster.unseen(to).collect::<Vec<_>>()) {
                    cluster.deliver(index, to)?;
                }
            }
            self.attempt(interpreter, cluster, operation)?;
        }
        cluster.settle()
    }

    fn attempt(
        &mut self,
        interpreter: Interpreter,
        cluster: &mut Cluster,
        id: OperationId,
    ) -> Result<(), Halt> {
        self.summary.steps += 1;
        self.summary.tallies[id].attempts += 1;
        let replica = self.rng.usize(..self.options.replicas);
        let Some(arguments) =
            self.arguments(interpreter, id, replica, &cluster.replicas[replica].state)
        else {
            return Ok(());
        };
        let count = cluster.call_count();
        let result =
            cluster.make(&TaggedCall { replica, operation: id, arguments, tag: self.rng.u64(..) });
        let has_run = cluster.call_count() > count
            && !matches!(result, Err(Halt::Doubt(RunDoubt::NoOutcome(_))));
        if let Some(call) = cluster.last_call().filter(|_| has_run) {
            self.summary.tallies[id].calls += 1;
            let (before, after) = (&cluster.before, &cluster.replicas[replica].state);
            (self.observe)(interpreter, RunEvent::Call { call, before, after });
        }
        result
    }

    /// Declared arguments with which the operation is enabled, if any are found.
    fn arguments(
        &mut self,
        interpreter: Interpreter,
        id: OperationId,
        replica: usize,
        state: &State,
    ) -> Option<Vec<Value>> {
        let params = interpreter.spec.operations[id].declared_params();
        for _ in 0..DRAWS {
            let draw = params.iter().map(|param| match (&param.role, &param.ty) {
                (Role::Replica, Type::Int) if self.options.replicas > 1 => {
                    Value::Int(replica.into())
                }
                (Role::Replica, ty) if ty.is_opaque() && self.options.replicas > 1 => {
                    Value::Element(ty.clone(), replica as u32 % interpreter.world.size(ty))
                }
                (_, ty) => interpreter.sampler().value(&mut self.rng, ty, state),
            });
            let arguments: Vec<Value> = draw.collect();
            if interpreter.admit(id, &arguments, state).is_some() {
                return Some(arguments);
            }
        }
        let tally = &mut self.summary.tallies[id];
        let is_starved = tally.attempts > 20 * (tally.calls + 1) && !params.is_empty();
        if !is_starved || tally.solved == SOLVER_TRIES {
            return None;
        }
        tally.solved += 1;
        interpreter.solve_arguments(id, state)
    }
}
