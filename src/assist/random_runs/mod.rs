//! Seeded random runs of a design on several replicas. They can find a failure, never a proof.

pub mod cluster;
pub mod races;
mod steering;

use std::sync::Arc;
use std::time::Instant;

use fastrand::Rng;
use itertools::Itertools;
use typed_index_collections::{TiVec, ti_vec};

use cluster::{Cluster, FailedRun, Halt, MAX_CALLS, RunDoubt, TaggedCall};
use races::{FailedRace, Races};
use steering::{Steering, seldom_run};

use super::interpreter::{Interpreter, RunnableSpec};
use super::routes::{Route, named_replica};
use super::start_state::StartState;
use crate::spec::history::Call;
use crate::spec::{OperationId, Role, State, Type, Value};
use crate::verify::stores::database;

/// Worlds in which calls often meet on one key.
pub const CROWDED: &[usize] = &[2, 3];
const START_STATES: usize = 8;
/// A prime, so that each start state but the least gets its turn.
const RUNS_PER_VARIATION: usize = 11;
/// How many runs may be steered after each that is not.
const STEERED_RUNS: usize = 3;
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
    /// On a database, the first race that went wrong.
    pub race: Option<FailedRace>,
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
        self.failure.is_none() && self.race.is_none() && self.doubt.is_none()
    }
}

/// Runs until the steps are used up or something fails. With no start state there are no runs.
///
/// It steers towards what has seldom run, and begins no run after the deadline. On a database it
/// lets as many transactions race as there would be replicas.
pub fn run_steered(
    runnable: &RunnableSpec,
    options: RunOptions,
    deadline: Option<Instant>,
    observe: &mut dyn FnMut(Interpreter, RunEvent),
) -> RunSummary {
    let (starts, rng) = start_states(runnable, options);
    let steering = Some(Steering::new(options.seed, deadline));
    let spec = &*runnable.engine.spec;
    let transactions = spec.store.is_database().then(|| database::transactions(spec).ok());
    let races =
        transactions.flatten().map(|it| Races { transactions: it, width: options.replicas });
    let summary = RunSummary::default();
    Runner { options, rng, summary, observe, steering, races }.run(runnable, starts)
}

/// Like [`run_steered`], but left to chance, and with start states that are at hand.
pub fn run_from(
    runnable: &RunnableSpec,
    options: RunOptions,
    starts: Vec<StartState>,
    rng: Rng,
    observe: &mut dyn FnMut(Interpreter, RunEvent),
) -> RunSummary {
    let summary = RunSummary::default();
    Runner { options, rng, summary, observe, steering: None, races: None }.run(runnable, starts)
}

fn start_states(runnable: &RunnableSpec, options: RunOptions) -> (Vec<StartState>, Rng) {
    let RunOptions { seed, sizes, replicas, .. } = options;
    let (mut rng, RunnableSpec { engine, numbers, .. }) = (Rng::with_seed(seed), runnable);
    (StartState::several(engine, &mut rng, numbers, sizes, replicas, START_STATES), rng)
}

struct Runner<'o> {
    options: RunOptions,
    rng: Rng,
    summary: RunSummary,
    observe: &'o mut dyn FnMut(Interpreter, RunEvent),
    steering: Option<Steering>,
    races: Option<Races>,
}

/// One run under way.
struct LiveRun<'a> {
    interpreter: Interpreter<'a>,
    start: &'a Arc<StartState>,
    cluster: Cluster<'a>,
}

impl Runner<'_> {
    fn run(mut self, runnable: &RunnableSpec, starts: Vec<StartState>) -> RunSummary {
        self.summary.tallies = ti_vec![Tally::default(); runnable.engine.spec.operations.len()];
        if runnable.engine.spec.store.is_database() {
            self.options.replicas = 1;
        }
        let mut starts = starts.into_iter().map(Arc::new).collect_vec();
        for (run, at) in (0..starts.len()).cycle().enumerate() {
            if at > 0 && run % RUNS_PER_VARIATION == RUNS_PER_VARIATION - 1 {
                let rng = &mut Rng::with_seed(run as u64);
                Arc::make_mut(&mut starts[at]).vary(runnable.engine, rng, &runnable.numbers);
            }
            self.run_along(runnable, &Route { start: starts[at].clone(), calls: Vec::new() }, None);
            for _ in 0..STEERED_RUNS {
                let is_over = self.is_over();
                let steering = self.steering.as_mut().filter(|_| !is_over);
                if let Some((route, goal)) = steering
                    .and_then(|it| it.next_route(runnable, &starts[at], &self.summary.tallies))
                {
                    self.run_along(runnable, &route, Some(&goal));
                }
            }
            if self.is_over() || runnable.engine.cancel.is_cancelled() {
                break;
            }
        }
        self.summary
    }

    fn is_over(&self) -> bool {
        let deadline = self.steering.as_ref().and_then(|steering| steering.deadline);
        self.summary.failure.is_some()
            || self.summary.race.is_some()
            || self.summary.steps >= self.options.steps
            || deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }

    fn run_along(&mut self, runnable: &RunnableSpec, route: &Route, goal: Option<&Call>) {
        let (start, steps) = (&route.start, self.summary.steps);
        self.summary.runs += 1;
        runnable.in_world(&start.world, |interpreter| {
            (self.observe)(interpreter, RunEvent::Start(&start.state));
            let cluster = Cluster::new(interpreter, &start.state, self.options.replicas);
            let mut run = LiveRun { interpreter, start, cluster };
            let led = self.lead(&mut run, &route.calls).and_then(|()| self.crowd(&mut run, goal));
            match led.and_then(|()| self.play(&mut run, goal)) {
                Ok(()) => {}
                Err(Halt::Doubt(doubt)) => {
                    self.summary.doubt.get_or_insert(doubt);
                }
                Err(Halt::Violated(violation, replicas)) => {
                    let run = run.cluster.failed_with(violation, replicas);
                    return self.summary.failure = Some((StartState::clone(start), run));
                }
            }
            // A run that cannot take a step must not go on for ever.
            self.summary.steps = self.summary.steps.max(steps + 1);
        });
    }

    fn steps_left(&self) -> usize {
        usize::try_from(self.options.steps - self.summary.steps).unwrap_or(usize::MAX)
    }

    /// Makes calls in turn: each reaches every replica before the next is made.
    fn lead(&mut self, run: &mut LiveRun, calls: &[Call]) -> Result<(), Halt> {
        run.cluster.inspect(0)?;
        for call in calls.iter().take(self.steps_left().min(MAX_CALLS)) {
            let named = named_replica(run.interpreter.spec, call).unwrap_or(0);
            self.make(
                run,
                call.operation,
                named % self.options.replicas,
                Some(call.arguments.clone()),
            )?;
            run.cluster.settle()?;
        }
        Ok(())
    }

    /// Half of the time, every replica attempts the goal before any hears of another's call.
    fn crowd(&mut self, run: &mut LiveRun, goal: Option<&Call>) -> Result<(), Halt> {
        let Some(goal) = goal.filter(|_| self.rng.bool()) else { return Ok(()) };
        let room = self.steps_left().min(MAX_CALLS - run.cluster.call_count());
        (0..self.options.replicas.min(room)).try_for_each(|replica| {
            let mut arguments = self.arguments(run, goal.operation, replica, Some(goal));
            if let Some(arguments) = arguments.as_mut().filter(|_| self.rng.bool()) {
                let state = &run.cluster.replicas[replica].state;
                steering::take_most(run.interpreter, goal.operation, arguments, state);
            }
            self.make(run, goal.operation, replica, arguments)
        })
    }

    /// Each run has a length, a network and a mix of operations of its own. One with a goal is
    /// short, and favours that operation and the others that have seldom run.
    fn play(&mut self, run: &mut LiveRun, goal: Option<&Call>) -> Result<(), Halt> {
        let length = match goal {
            Some(_) => self.rng.usize(4..20),
            None if self.rng.u8(..4) == 0 => MAX_CALLS,
            None => self.rng.usize(8..48),
        };
        let delivery_chance = self.rng.f32().mul_add(0.7, 0.1);
        let operations = run.interpreter.spec.operations.keys();
        let mut mix =
            operations.flat_map(|id| vec![id; [1, 3, 3, 6][self.rng.usize(..4)]]).collect_vec();
        if let Some(goal) = goal {
            mix.extend(seldom_run(&self.summary.tallies).flat_map(|id| [id; 6]));
            mix.extend(vec![goal.operation; mix.len() / 2]);
        }
        for _ in 0..length.min(self.steps_left()).min(MAX_CALLS - run.cluster.call_count()) {
            let Some(&id) = self.rng.choice(&mix) else { break };
            while self.rng.f32() < delivery_chance {
                let to = self.rng.usize(..self.options.replicas);
                if let Some(index) = self.rng.choice(run.cluster.unseen(to).collect_vec()) {
                    run.cluster.deliver(index, to)?;
                }
            }
            let replica = self.rng.usize(..self.options.replicas);
            let like = goal.filter(|goal| goal.operation == id);
            let arguments = self.arguments(run, id, replica, like);
            if let Some(arguments) = arguments.clone().filter(|_| self.races.is_some()) {
                self.summary.race = self.race(run, Call { operation: id, arguments }, &mix);
                if self.summary.race.is_some() {
                    break;
                }
            }
            self.make(run, id, replica, arguments)?;
        }
        run.cluster.settle()
    }

    /// Lets a call race with others of the mix, without a change to the run.
    fn race(&mut self, run: &LiveRun, call: Call, mix: &[OperationId]) -> Option<FailedRace> {
        let mut calls = vec![call];
        for _ in 0..self.rng.usize(..self.races.as_ref()?.width) {
            let &operation = self.rng.choice(mix)?;
            let like = calls.iter().find(|it| it.operation == operation);
            let arguments = self.arguments(run, operation, 0, like);
            calls.extend(arguments.map(|arguments| Call { operation, arguments }));
        }
        let state = &run.cluster.replicas[0].state;
        for call in &mut calls {
            call.arguments = run.interpreter.with_reads(call.operation, &call.arguments, state)?;
        }
        self.races.as_ref()?.run(run.interpreter, state, calls, &mut self.rng)
    }

    /// Takes a step. Without arguments it is an attempt that has failed.
    fn make(
        &mut self,
        run: &mut LiveRun,
        id: OperationId,
        replica: usize,
        arguments: Option<Vec<Value>>,
    ) -> Result<(), Halt> {
        let LiveRun { interpreter, start, cluster } = run;
        self.summary.steps += 1;
        self.summary.tallies[id].attempts += 1;
        let Some(arguments) = arguments else { return Ok(()) };
        let count = cluster.call_count();
        let result =
            cluster.make(&TaggedCall { replica, operation: id, arguments, tag: self.rng.u64(..) });
        let has_run = cluster.call_count() > count
            && !matches!(result, Err(Halt::Doubt(RunDoubt::NoOutcome(_))));
        if let Some(call) = cluster.last_call().filter(|_| has_run) {
            self.summary.tallies[id].calls += 1;
            let (before, after) = (&cluster.before, &cluster.replicas[replica].state);
            (self.observe)(*interpreter, RunEvent::Call { call, before, after });
            if let Some(steering) = &mut self.steering {
                steering.note(*interpreter, start, cluster);
            }
        }
        result
    }

    /// Declared arguments with which the operation is enabled, if any are found. Some are those of `like`.
    fn arguments(
        &mut self,
        run: &LiveRun,
        id: OperationId,
        replica: usize,
        like: Option<&Call>,
    ) -> Option<Vec<Value>> {
        let (interpreter, state) = (run.interpreter, &run.cluster.replicas[replica].state);
        let params = interpreter.spec.operations[id].declared_params();
        for _ in 0..DRAWS {
            let draw =
                params.iter().enumerate().map(|(at, param)| match (&param.role, &param.ty) {
                    (Role::Replica, Type::Int) if self.options.replicas > 1 => {
                        Value::Int(replica.into())
                    }
                    (Role::Replica, ty) if ty.is_opaque() && self.options.replicas > 1 => {
                        Value::Element(ty.clone(), replica as u32 % interpreter.world.size(ty))
                    }
                    (_, ty) => match like.filter(|_| self.rng.bool()) {
                        Some(like) => like.arguments[at].clone(),
                        None => interpreter.sampler().value(&mut self.rng, ty, state),
                    },
                });
            let arguments: Vec<Value> = draw.collect();
            if interpreter.admit(id, &arguments, state).is_some() {
                return Some(arguments);
            }
        }
        let tally = &mut self.summary.tallies[id];
        let is_starved = tally.attempts >= 20 * (tally.calls + 1) && !params.is_empty();
        if !is_starved || tally.solved == SOLVER_TRIES {
            return None;
        }
        tally.solved += 1;
        interpreter.solve_arguments(id, state, None)
    }
}
