//! What simulated runs show a design to do. A repair that makes it do less has probably hidden the
//! fault: no driver is booked twice if no ride ever begins.

use std::collections::BTreeSet;

use fastrand::Rng;

use crate::assist::interpreter::{Interpreter, RunnableSpec};
use crate::assist::random_runs::{self, CROWDED, RunEvent, RunOptions, RunSummary};
use crate::assist::start_state::StartState;
use crate::prover::engine::Engine;
use crate::spec::{Expr, OperationId, Spec, VariableId};

const RUNS: RunOptions = RunOptions { seed: 1, steps: 1_500, replicas: 1, sizes: CROWDED };
const START_STATES: usize = 2;
/// What is seen less often may be missed by chance in other runs.
const LEAST_SEEN: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Activity {
    Runs(OperationId),
    Changes(OperationId, VariableId),
}

/// What a faulty spec is often seen to do. It is empty without `@start`.
#[derive(Default)]
pub struct ActivityProfile {
    /// What the start states were made to meet.
    setting: Vec<Expr>,
    starts: Vec<StartState>,
    usual: BTreeSet<Activity>,
}

fn setting(spec: &Spec) -> Vec<Expr> {
    spec.axioms.iter().chain(spec.start.iter().flatten()).cloned().collect()
}

impl ActivityProfile {
    pub fn of(engine: &Engine) -> ActivityProfile {
        if engine.spec.start.is_none() {
            return ActivityProfile::default();
        }
        let (numbers, rng) =
            (RunnableSpec::without_solver(engine).numbers, &mut Rng::with_seed(RUNS.seed));
        let starts =
            StartState::several(engine, rng, &numbers, RUNS.sizes, RUNS.replicas, START_STATES);
        let mut profile =
            ActivityProfile { setting: setting(&engine.spec), starts, usual: BTreeSet::new() };
        let seen = profile.seen_in(engine);
        let often = seen.chunk_by(Activity::eq).filter(|sightings| sightings.len() >= LEAST_SEEN);
        profile.usual = often.map(|sightings| sightings[0]).collect();
        profile
    }

    /// What a variant no longer does. If it starts elsewhere, nothing can be said.
    pub fn lost_in(&self, variant: &Engine) -> Vec<Activity> {
        let (then, now) = (Expr::all(self.setting.clone()), Expr::all(setting(&variant.spec)));
        if self.usual.is_empty() || !then.same_as(&now) {
            return Vec::new();
        }
        let seen = self.seen_in(variant);
        let is_seen = |activity: Activity| seen.binary_search(&activity).is_ok();
        let is_news = |activity: &Activity| match *activity {
            Activity::Runs(_) => true,
            Activity::Changes(id, variable) => {
                is_seen(Activity::Runs(id))
                    && variant.spec.operations[id].modifies.contains(&variable)
            }
        };
        self.usual.iter().copied().filter(|&activity| !is_seen(activity)).filter(is_news).collect()
    }

    /// Whether the operation ran often, and no run broke the invariant.
    pub fn keeps_invariant(&self, engine: &Engine, id: OperationId) -> bool {
        self.usual.contains(&Activity::Runs(id)) && self.run(engine, &mut |_, _| {}).found_nothing()
    }

    /// Each sighting, in order. The invariant is left out, so that no fault ends the runs.
    fn seen_in(&self, engine: &Engine) -> Vec<Activity> {
        let bare = engine.for_spec(Spec { invariant: Vec::new(), ..Spec::clone(&engine.spec) });
        let mut seen = Vec::new();
        self.run(&bare, &mut |interpreter, step| {
            let RunEvent::Call { call, before, after } = step else { return };
            let written = bare.spec.operations[call.operation].modifies.iter();
            let changed = written.filter(|&&id| {
                interpreter.evaluator.equal(&before[id], &after[id], &bare.spec.variables[id].ty)
                    != Ok(true)
            });
            seen.extend(changed.map(|&variable| Activity::Changes(call.operation, variable)));
            seen.push(Activity::Runs(call.operation));
        });
        seen.sort_unstable();
        seen
    }

    fn run(&self, engine: &Engine, observe: &mut dyn FnMut(Interpreter, RunEvent)) -> RunSummary {
        let (runnable, rng) = (RunnableSpec::without_solver(engine), Rng::with_seed(RUNS.seed));
        random_runs::run_from(&runnable, RUNS, self.starts.clone(), rng, observe)
    }
}
