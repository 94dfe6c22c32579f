//! Inputs on which the readings of one operation part.

use std::collections::BTreeMap;

use super::readings::Reading;
use crate::assist::variants::OperationDiff;
use crate::prover::engine::{Effort, Engine, Search};
use crate::spec::OperationId;
use crate::spec::query::{CallId, Model, Query, StateOrigin};
use crate::verify::check::{Failure, START};
use crate::verify::examples::{Behaviour, ExampleCall, Scenario};

/// One call in one state.
pub struct Probe {
    pub scene: Scenario,
    /// What the spec allows here: several outcomes if its effect is open.
    pub as_written: Vec<Behaviour>,
    /// The readings that do something else, by their place in the list.
    pub dissent: BTreeMap<usize, Behaviour>,
}

impl Probe {
    fn at(engine: &Engine, query: &Query, model: &Model, as_written: Vec<Behaviour>) -> Probe {
        let (world, state) = (model.world.clone(), model.states[START].clone());
        let calls = vec![ExampleCall::of(&engine.spec, query, model, CallId::FIRST)];
        Probe { scene: Scenario { world, state, calls }, as_written, dissent: BTreeMap::new() }
    }

    pub fn is_open(&self) -> bool {
        self.as_written.len() > 1
    }

    /// What the spec of `engine` does here.
    fn run(&self, engine: &Engine) -> Option<Behaviour> {
        let Scenario { world, state, calls } = &self.scene;
        engine.evaluate(world, |evaluator| calls[0].behaviour(&engine.spec, &evaluator, state))
    }

    pub fn are_alike(&self, engine: &Engine, one: &Behaviour, other: &Behaviour) -> bool {
        match (one.state(), other.state()) {
            (Some(one), Some(other)) => {
                engine.evaluate(&self.scene.world, |it| it.differences(one, other).is_empty())
            }
            (one, other) => one.is_none() && other.is_none(),
        }
    }

    /// Notes what a reading does here, if that differs from the spec.
    fn consult(&mut self, engine: &Engine, at: usize, reading: &Reading) {
        if !self.dissent.contains_key(&at)
            && let Some(behaviour) = self.run(&reading.engine)
            && !self.are_alike(engine, &behaviour, &self.as_written[0])
        {
            self.dissent.insert(at, behaviour);
        }
    }
}

/// The smallest input with two outcomes, if the operation is `incomplete`; then for each reading
/// that no earlier input tells from the spec, the smallest one that does.
pub fn probes(
    engine: &Engine,
    id: OperationId,
    incomplete: Option<&Failure>,
    readings: &[Reading],
) -> Vec<Probe> {
    let mut probes = Vec::from_iter(incomplete.and_then(|failure| open_probe(engine, failure)));
    for (at, reading) in readings.iter().enumerate() {
        probes.iter_mut().for_each(|probe| probe.consult(engine, at, reading));
        if probes.iter().any(|probe| probe.dissent.contains_key(&at)) {
            continue;
        }
        if let Some(mut probe) = parting(engine, id, (at, reading), incomplete.is_none()) {
            readings[..at].iter().enumerate().for_each(|(at, it)| probe.consult(engine, at, it));
            probes.push(probe);
        }
    }
    probes
}

fn outcomes(query: &Query, model: &Model) -> Vec<Behaviour> {
    let states = query.states.iter().zip(&model.states);
    let after = states.filter(|(origin, _)| matches!(origin, StateOrigin::After { .. }));
    after.map(|(_, state)| Behaviour::Ends(state.clone())).collect()
}

fn open_probe(engine: &Engine, failure: &Failure) -> Option<Probe> {
    let mut query = failure.obligation.query.clone();
    query.assume_made_at(&engine.spec, CallId::FIRST, START);
    let model = engine.find(&query, &Search::SMALLEST)?.into_model();
    let mut probe = Probe::at(engine, &query, &model, Vec::new());
    // First the outcome in which what is open stays as it was, since that is most often meant.
    for outcome in probe.run(engine).into_iter().chain(outcomes(&query, &model)) {
        if !probe.as_written.iter().any(|known| probe.are_alike(engine, known, &outcome)) {
            probe.as_written.push(outcome);
        }
    }
    probe.is_open().then_some(probe)
}

/// An open effect differs even from itself, so only a complete one is compared by its outcome.
fn parting(
    engine: &Engine,
    id: OperationId,
    (at, reading): (usize, &Reading),
    is_complete: bool,
) -> Option<Probe> {
    let diff = OperationDiff::new(engine, id, &reading.engine.spec.operations[id]);
    let refusals = CallId::PAIR.map(|call| {
        let mut query = diff.allowed_only_by(call);
        query.apply(call, START);
        (query, Some(call.other()))
    });
    let changes = is_complete.then(|| (diff.outcomes_differ(), None));
    refusals.into_iter().chain(changes).find_map(|(query, refuser)| {
        let is_possible = diff.engine.ask(&query, Effort::Moderate).is_possible();
        let model = is_possible.then(|| diff.engine.find(&query, &Search::SMALLEST))??.into_model();
        let mut both = outcomes(&query, &model);
        refuser.into_iter().for_each(|call| both.insert(call.index(), Behaviour::Refused));
        let dissent = both.pop()?;
        let mut probe = Probe::at(engine, &query, &model, both);
        if let Some(plain) = probe.run(engine).filter(|_| !is_complete) {
            probe.as_written = vec![plain];
        }
        probe.dissent.insert(at, dissent);
        Some(probe)
    })
}
