//! Seeded random runs of a design on several replicas. They can find a failure, never a proof.

mod cluster;
mod dice;
pub mod report;
mod rules;
mod scene;
mod shrink;

use fastrand::Rng;

pub use cluster::Call;
use cluster::{Cluster, MAX_CALLS, Problem};
pub use rules::{Rules, Stage, with_call};
pub use scene::Scene;
use shrink::History;

use crate::spec::{OperationId, Role, State, Type, Value};

/// Worlds in which calls often meet on one key.
pub const CROWDED: &[usize] = &[2, 3];
const SCENES: usize = 8;
/// A prime, so that each scene but the least gets its turn.
const RUNS_PER_VARIATION: usize = 11;
/// How often arguments are drawn in one step before the step is given up.
const DRAWS: usize = 8;
/// How often the solver is asked for the arguments of an operation that chance never enables.
const SOLVER_TRIES: usize = 40;

#[derive(Clone, Copy, Debug)]
pub struct Options {
    pub seed: u64,
    /// How many calls to attempt, over all runs.
    pub steps: u64,
    pub replicas: usize,
    /// The runs take turns in worlds with this many elements of each type.
    pub sizes: &'static [usize],
}

/// What an observer is told.
pub enum Step<'a> {
    /// A new run begins in this state.
    Start(&'a State),
    /// A call was made; the states are those of its replica.
    Made { call: &'a Call, before: &'a State, after: &'a State },
}

#[derive(Clone, Debug, Default)]
pub struct Outcome {
    pub steps: u64,
    pub runs: u64,
    /// By operation.
    pub tallies: Vec<Tally>,
    /// The first broken invariant or divergence, shrunk, and where its run began.
    failure: Option<(Scene, History)>,
    /// The first reason for which a run was given up.
    doubt: Option<Problem>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Tally {
    pub attempts: u64,
    pub calls: u64,
    solved: usize,
}

impl Outcome {
    /// Whether every run came to its end.
    pub fn found_nothing(&self) -> bool {
        self.failure.is_none() && self.doubt.is_none()
    }
}

/// Runs until the steps are used up or something fails. With no start state there are no runs.
pub fn run(rules: &Rules, options: Options, observe: &mut dyn FnMut(Stage, Step)) -> Outcome {
    let mut rng = Rng::with_seed(options.seed);
    let scenes = Scene::several(rules.engine, &mut rng, &rules.numbers, options, SCENES);
    run_from(rules, options, scenes, rng, observe)
}

/// Like [`run`], with scenes that are at hand.
pub fn run_from(
    rules: &Rules,
    options: Options,
    mut scenes: Vec<Scene>,
    rng: Rng,
    observe: &mut dyn FnMut(Stage, Step),
) -> Outcome {
    let tallies = vec![Tally::default(); rules.engine.spec.operations.len()];
    let outcome = Outcome { tallies, ..Outcome::default() };
    let mut simulation = Simulation { options, rng, outcome, observe };
    for (run, at) in (0..scenes.len()).cycle().enumerate() {
        let scene = &mut scenes[at];
        if at > 0 && run % RUNS_PER_VARIATION == RUNS_PER_VARIATION - 1 {
            scene.vary(rules.engine, &mut Rng::with_seed(run as u64), &rules.numbers);
        }
        rules.in_world(&scene.world, |stage| simulation.run_from(stage, scene));
        if simulation.outcome.failure.is_some() || simulation.outcome.steps >= options.steps {
            break;
        }
    }
    simulation.outcome
}

struct Simulation<'o> {
    options: Options,
    rng: Rng,
    outcome: Outcome,
    observe: &'o mut dyn FnMut(Stage, Step),
}

impl Simulation<'_> {
    fn run_from(&mut self, stage: Stage, scene: &Scene) {
        self.outcome.runs += 1;
        (self.observe)(stage, Step::Start(&scene.state));
        let mut cluster = Cluster::new(stage, &scene.state, self.options.replicas);
        let steps = self.outcome.steps;
        match self.play(stage, &mut cluster) {
            Ok(()) => {}
            Err(problem @ (Problem::NoOutcome(_) | Problem::Undecided { .. })) => {
                self.outcome.doubt.get_or_insert(problem);
            }
            Err(problem) => {
                let history = shrink::shrink(stage, &scene.state, History::of(cluster, problem));
                return self.outcome.failure = Some((scene.clone(), history));
            }
        }
        // A run that cannot take a step must not go on for ever.
        self.outcome.steps = self.outcome.steps.max(steps + 1);
    }

    /// Each run has a length, a network and a mix of operations of its own.
    fn play(&mut self, stage: Stage, cluster: &mut Cluster) -> Result<(), Problem> {
        cluster.inspect(0)?;
        let length = if self.rng.u8(..4) == 0 { MAX_CALLS } else { self.rng.usize(8..48) };
        let delivery_chance = self.rng.f32().mul_add(0.7, 0.1);
        let mix: Vec<OperationId> = (0..stage.spec.operations.len())
            .flat_map(|id| vec![id; [1, 3, 3, 6][self.rng.usize(..4)]])
            .collect();
        for _ in 0..(self.options.steps - self.outcome.steps).min(length as u64) {
            let Some(&operation) = self.rng.choice(&mix) else { break };
            while self.rng.f32() < delivery_chance {
                let to = self.rng.usize(..self.options.replicas);
                if let Some(index) = self.rng.choice(cluster.unseen(to).collect::<Vec<_>>()) {
                    cluster.deliver(index, to)?;
                }
            }
            self.attempt(stage, cluster, operation)?;
        }
        cluster.settle()
    }

    fn attempt(
        &mut self,
        stage: Stage,
        cluster: &mut Cluster,
        id: OperationId,
    ) -> Result<(), Problem> {
        self.outcome.steps += 1;
        self.outcome.tallies[id].attempts += 1;
        let replica = self.rng.usize(..self.options.replicas);
        let Some(arguments) = self.arguments(stage, id, replica, &cluster.replicas[replica].state)
        else {
            return Ok(());
        };
        let count = cluster.call_count();
        let result =
            cluster.make(&Call { replica, operation: id, arguments, tag: self.rng.u64(..) });
        let has_run = cluster.call_count() > count && !matches!(result, Err(Problem::NoOutcome(_)));
        if let Some(call) = cluster.last_call().filter(|_| has_run) {
            self.outcome.tallies[id].calls += 1;
            let (before, after) = (&cluster.before, &cluster.replicas[replica].state);
            (self.observe)(stage, Step::Made { call, before, after });
        }
        result
    }

    /// Declared arguments with which the operation is enabled, if any are found.
    fn arguments(
        &mut self,
        stage: Stage,
        id: OperationId,
        replica: usize,
        state: &State,
    ) -> Option<Vec<Value>> {
        let params = stage.spec.operations[id].declared_params();
        for _ in 0..DRAWS {
            let draw = params.iter().map(|param| match (&param.role, &param.ty) {
                (Role::Replica, Type::Int) if self.options.replicas > 1 => {
                    Value::Int(replica.into())
                }
                (Role::Replica, ty) if ty.is_opaque() && self.options.replicas > 1 => {
                    Value::Element(ty.clone(), replica as u32 % stage.world.size(ty))
                }
                (_, ty) => stage.dice().value(&mut self.rng, ty, state),
            });
            let arguments: Vec<Value> = draw.collect();
            if stage.admit(id, &arguments, state).is_some() {
                return Some(arguments);
            }
        }
        let tally = &mut self.outcome.tallies[id];
        let is_starved = tally.attempts > 20 * (tally.calls + 1) && !params.is_empty();
        if !is_starved || tally.solved == SOLVER_TRIES {
            return None;
        }
        tally.solved += 1;
        stage.solve_arguments(id, state)
    }
}
