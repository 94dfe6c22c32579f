//! What simulated runs show a design to do. A repair that makes it do less has probably hidden the
//! fault: no driver is booked twice if no ride ever begins.

use std::collections::BTreeSet;

use fastrand::Rng;

use super::habits::habits_of;
use crate::assist::interpreter::{Interpreter, RunnableSpec};
use crate::assist::random_runs::{self, CROWDED, RunEvent, RunOptions, RunSummary};
use crate::assist::start_state::StartState;
use crate::prover::engine::Engine;
use crate::spec::{Expr, OperationId, Role, Spec, VariableId};

const RUNS: RunOptions = RunOptions { seed: 1, steps: 1_500, replicas: 1, sizes: CROWDED };
const LONG_RUNS: RunOptions = RunOptions { seed: 2, steps: 4_500, ..RUNS };
const START_STATES: usize = 2;
/// What is seen less often may be missed by chance in other runs.
const LEAST_SEEN: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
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

/// An operation that fills a new row also clears some of it, which is to be sure and changes nothing.
fn only_tidies(spec: &Spec, activity: Activity) -> bool {
    let Activity::Changes(id, variable) = activity else { return false };
    let operation = &spec.operations[id];
    let habits = habits_of(spec, operation);
    operation.params.iter().any(|param| matches!(param.role, Role::Fresh))
        && habits.iter().filter(|it| it.0.variable == variable).all(|it| it.1.is_reset())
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
        let seen = profile.seen_in(engine, RUNS, None);
        let often = seen.chunk_by(Activity::eq).filter(|sightings| sightings.len() >= LEAST_SEEN);
        let usual = often.map(|sightings| sightings[0]);
        profile.usual = usual.filter(|&activity| !only_tidies(&engine.spec, activity)).collect();
        profile
    }

    /// What a variant no longer does. If it starts elsewhere, nothing can be said.
    pub fn lost_in(&self, variant: &Engine) -> Vec<Activity> {
        let (then, now) = (Expr::all(self.setting.clone()), Expr::all(setting(&variant.spec)));
        if self.usual.is_empty() || !then.same_as(&now) {
            return Vec::new();
        }
        let lost = self.missed_in(variant, RUNS, &self.usual);
        // A repair may well make something rare.
        if lost.is_empty() {
            Vec::new()
        } else {
            let lost = self.missed_in(variant, LONG_RUNS, &lost);
            lost.into_iter().filter(|_| !variant.cancel.is_cancelled()).collect()
        }
    }

    fn missed_in(
        &self,
        variant: &Engine,
        runs: RunOptions,
        sought: &BTreeSet<Activity>,
    ) -> BTreeSet<Activity> {
        let seen = self.seen_in(variant, runs, Some(sought.clone()));
        let is_seen = |activity: Activity| seen.binary_search(&activity).is_ok();
        let is_news = |activity: &Activity| match *activity {
            Activity::Runs(_) => true,
            Activity::Changes(id, variable) => {
                is_seen(Activity::Runs(id))
                    && variant.spec.operations[id].modifies.contains(&variable)
            }
        };
        sought.iter().copied().filter(|&activity| !is_seen(activity)).filter(is_news).collect()
    }

    /// Whether some run breaks the invariant, or cannot be followed.
    pub fn shows_fault(&self, engine: &Engine) -> bool {
        !self.run(engine, RUNS, &mut |_, _| {}).found_nothing()
    }

    /// Each sighting, in order, until all that is `sought` has been seen. The invariant is left out,
    /// so that no fault ends the runs.
    fn seen_in(
        &self,
        engine: &Engine,
        runs: RunOptions,
        mut sought: Option<BTreeSet<Activity>>,
    ) -> Vec<Activity> {
        // To cancel this engine ends the runs, and nothing else.
        let bare =
            Engine::new(engine.prover, Spec { invariant: Vec::new(), ..Spec::clone(&engine.spec) });
        let mut seen = Vec::new();
        self.run(&bare, runs, &mut |interpreter, step| {
            let RunEvent::Call { call, before, after } = step else { return };
            let written = bare.spec.operations[call.operation].modifies.iter();
            let changed = written.filter(|&&id| {
                interpreter.evaluator.equal(&before[id], &after[id], &bare.spec.variables[id].ty)
                    != Ok(true)
            });
            let changes = changed.map(|&variable| Activity::Changes(call.operation, variable));
            for activity in changes.chain([Activity::Runs(call.operation)]) {
                seen.push(activity);
                sought.iter_mut().for_each(|sought| _ = sought.remove(&activity));
            }
            if sought.as_ref().is_some_and(BTreeSet::is_empty) || engine.cancel.is_cancelled() {
                bare.cancel.cancel();
            }
        });
        seen.sort_unstable();
        seen
    }

    fn run(
        &self,
        engine: &Engine,
        runs: RunOptions,
        observe: &mut dyn FnMut(Interpreter, RunEvent),
    ) -> RunSummary {
        let (runnable, rng) = (RunnableSpec::without_solver(engine), Rng::with_seed(runs.seed));
        random_runs::run_from(&runnable, runs, self.starts.clone(), rng, observe)
    }
}
