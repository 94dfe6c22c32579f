//! Writes a probe as a question: an example with the deciding fact first, and its outcomes.

use itertools::Itertools;
use serde::Serialize;

use super::probes::Probe;
use crate::assist::interpreter::with_call;
use crate::assist::variants::updates::{Column, Update};
use crate::assist::variants::vocabulary::{distinct, guards_of};
use crate::prover::engine::Engine;
use crate::spec::eval::Cell;
use crate::spec::{Expr, Outcome};
use crate::verify::examples::{Behaviour, Sketch};

const MOST_OUTCOMES: usize = 4;

#[derive(Serialize)]
pub struct Question {
    pub operation: String,
    /// Whether the spec itself allows several of the outcomes.
    pub open: bool,
    /// The deciding fact, in the operation's own names, if one is known.
    pub when: Option<String>,
    /// With `expect ?;` for its outcome.
    pub example: String,
    pub outcomes: Vec<PossibleOutcome>,
}

#[derive(Serialize)]
pub struct PossibleOutcome {
    /// `refused;`, or some `expect` clauses.
    pub outcome: String,
    /// Whether the spec allows it.
    pub as_written: bool,
    /// The other readings that give it, the likeliest first.
    pub readings: Vec<String>,
    /// The whole example with this outcome.
    pub example: String,
}

/// `None` if the example cannot be written so that the spec is proved to keep it.
pub fn question(engine: &Engine, probe: &Probe, when: Option<String>) -> Option<Question> {
    let mut groups: Vec<(&Behaviour, Vec<(&Engine, &str)>)> =
        probe.as_written.iter().map(|behaviour| (behaviour, Vec::new())).collect();
    for dissent in &probe.dissent {
        let reading = (&dissent.engine, &*dissent.summary);
        match groups
            .iter_mut()
            .find(|(known, _)| probe.are_alike(engine, known, &dissent.behaviour))
        {
            Some((_, readings)) => readings.push(reading),
            None => groups.push((&dissent.behaviour, vec![reading])),
        }
    }
    // All the entries that any reading changes, so that one answer rules out all the others.
    let states = groups.iter().filter_map(|(behaviour, _)| behaviour.state());
    let cells = engine.evaluate(&probe.scene.world, |it| probe.scene.changes(&it, states));
    let mut sketch = Sketch::new(engine, &probe.scene, if probe.is_open() { &cells } else { &[] })?;
    sketch.state_first(&facts(engine, probe));
    let is_stepped = |cell: &Cell| !probe.is_open() && is_stepped(engine, probe, cell);
    let outcomes =
        groups.iter().map(|(it, _)| sketch.outcome_by_steps(it, &cells, &is_stepped)).collect_vec();

    let allowed = Outcome::Expect(Vec::new());
    let others = groups.iter().zip(&outcomes).flat_map(|((_, readings), outcome)| {
        readings.iter().map(move |(engine, _)| (*engine, outcome))
    });
    let cases = [(engine, &outcomes[0])].into_iter().chain(others).map(|(engine, outcome)| {
        let is_certain = probe.is_complete || matches!(outcome, Outcome::Refused);
        (engine, if is_certain { outcome } else { &allowed })
    });
    let cases = cases.collect_vec();
    if !sketch.holds(engine, cases[0].1) {
        return None;
    }
    sketch.trim(&cases);

    let answers = groups.iter().zip(&outcomes).enumerate();
    let answers = answers.map(|(at, ((_, readings), outcome))| PossibleOutcome {
        outcome: sketch.clauses(outcome).join(" "),
        as_written: at < probe.as_written.len(),
        readings: readings.iter().map(|(_, summary)| summary.to_string()).unique().collect(),
        example: sketch.text(outcome),
    });
    let outcomes = answers.unique_by(|it| it.outcome.clone()).take(MOST_OUTCOMES).collect_vec();
    // Once the time is up nothing is proved, so the example would not be trimmed.
    (outcomes.len() > 1 && !engine.cancel.is_cancelled()).then(|| Question {
        operation: engine.spec.operations[probe.scene.calls[0].operation].name.clone(),
        open: probe.is_open(),
        when,
        example: sketch.text(&Outcome::Blank),
        outcomes,
    })
}

/// The situation, and the preconditions that hold in it. They say what matters in the author's own
/// words, where the entries of a state would only imply it.
fn facts(engine: &Engine, probe: &Probe) -> Vec<Expr> {
    let (scene, spec) = (&probe.scene, &*engine.spec);
    let guards = guards_of(&spec.operations[scene.calls[0].operation]).cloned();
    let mut facts = distinct(probe.situation.conjuncts().into_iter().chain(guards));
    engine.evaluate(&scene.world, |evaluator| {
        let arguments = scene.calls[0].all_arguments(spec, &evaluator, &scene.state);
        let holds =
            |fact: &Expr, arguments| evaluator.holds(fact, with_call(&scene.state, arguments));
        facts.retain(|fact| arguments.as_ref().is_some_and(|it| holds(fact, it) == Ok(true)));
    });
    facts
}

/// Whether the operation adds to the cell, or takes from it, so that its value does not matter.
fn is_stepped(engine: &Engine, probe: &Probe, cell: &Cell) -> bool {
    let spec = &*engine.spec;
    let column = cell.expr(spec).and_then(|it| Column::of(spec, &it));
    let updates = Update::all_of(spec, &spec.operations[probe.scene.calls[0].operation]);
    let writes = updates.iter().flat_map(|update| update.with_fields(spec));
    let mut own = writes.filter(|update| Some(update.column(spec)) == column);
    own.all(|update| update.step().is_some())
}
