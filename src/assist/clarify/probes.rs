//! Inputs on which the readings of one operation part.

use itertools::Itertools;

use super::readings::{Ambiguity, Reading};
use crate::assist::variants::guards::zero;
use crate::assist::variants::{OperationDiff, with_operation};
use crate::prover::engine::{Effort, Engine, Search};
use crate::spec::query::{CallId, Frame, Model, Query, StateOrigin};
use crate::spec::{BinaryOp, Expr, Operation, Side};
use crate::verify::check::{Failure, START};
use crate::verify::examples::{Behaviour, ExampleCall, Scenario};

/// One call in one state.
pub struct Probe<'p> {
    pub scene: Scenario,
    /// The deciding fact, or `true`.
    pub situation: Expr,
    /// Whether the operation has one outcome in every state.
    pub is_complete: bool,
    /// What the spec allows here: several outcomes if its effect is open.
    pub as_written: Vec<Behaviour>,
    pub dissent: Vec<Dissent<'p>>,
}

/// A reading that does something else than the spec.
pub struct Dissent<'p> {
    /// For the spec with this reading of the operation.
    pub engine: Engine<'p>,
    pub summary: String,
    pub behaviour: Behaviour,
}

impl Probe<'_> {
    fn at(engine: &Engine, query: &Query, model: &Model, as_written: Vec<Behaviour>) -> Self {
        let (world, state) = (model.world.clone(), model.states[START].clone());
        let calls = vec![ExampleCall::of(&engine.spec, query, model, CallId::FIRST)];
        let (scene, situation) = (Scenario { world, state, calls }, Expr::bool(true));
        Probe { scene, situation, is_complete: false, as_written, dissent: Vec::new() }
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
}

fn outcomes(query: &Query, model: &Model) -> Vec<Behaviour> {
    let states = query.states.iter().zip(&model.states);
    let after = states.filter(|(origin, _)| matches!(origin, StateOrigin::After { .. }));
    after.map(|(_, state)| Behaviour::Ends(state.clone())).collect()
}

/// The smallest input with two outcomes, of an operation that fails completeness.
pub fn open_probe<'p>(engine: &Engine<'p>, failure: &Failure) -> Option<Probe<'p>> {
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

/// The smallest plain input on which the first reading parts from the spec, and what all do there.
pub fn probe<'p>(
    engine: &Engine<'p>,
    ambiguity: &Ambiguity,
    is_complete: bool,
) -> Option<Probe<'p>> {
    let (mut probe, first) = parting(engine, ambiguity, is_complete)?;
    for (at, Reading { operation, summary }) in ambiguity.readings.iter().enumerate() {
        let variant =
            engine.for_spec(with_operation(&engine.spec, ambiguity.id, operation.clone()));
        let behaviour = if at == 0 { Some(first.clone()) } else { probe.run(&variant) };
        if let Some(behaviour) =
            behaviour.filter(|it| !probe.are_alike(engine, it, &probe.as_written[0]))
        {
            probe.dissent.push(Dissent { engine: variant, summary: summary.clone(), behaviour });
        }
    }
    Some(Probe { situation: ambiguity.situation.clone(), is_complete, ..probe })
}

/// With what the first reading does there.
fn parting<'p>(
    engine: &Engine<'p>,
    ambiguity: &Ambiguity,
    is_complete: bool,
) -> Option<(Probe<'p>, Behaviour)> {
    let Ambiguity { id, situation, readings, .. } = ambiguity;
    let (own, other) = (&engine.spec.operations[*id], &readings.first()?.operation);
    let diff = OperationDiff::new(engine, *id, other);
    let mut refused_by_reading = diff.allowed_only_by(CallId::FIRST);
    refused_by_reading.apply(CallId::FIRST, START);
    let queries = [
        Some((diff.acts_alone(CallId::FIRST), Some(CallId::SECOND))),
        Some((refused_by_reading, Some(CallId::SECOND))),
        // To allow a call that does nothing is no other design.
        Some((diff.acts_alone(CallId::SECOND), Some(CallId::FIRST))),
        // An open effect differs even from itself.
        is_complete.then(|| (diff.outcomes_differ(), None)),
    ];
    queries.into_iter().flatten().find_map(|(mut query, refuser)| {
        query.assume(situation.clone(), Frame::at(START));
        diff.engine.ask(&query, Effort::Moderate).is_possible().then_some(())?;
        let mut plain = query.clone();
        plain.assume(are_plain(own, situation), Frame::at(START));
        let is_possible = diff.engine.ask(&plain, Effort::Minimal).is_possible();
        let query = if is_possible { plain } else { query };
        let model = diff.engine.find(&query, &Search::SMALLEST)?.into_model();
        let mut both = outcomes(&query, &model);
        refuser.into_iter().for_each(|call| both.insert(call.index(), Behaviour::Refused));
        let dissent = both.pop()?;
        let mut probe = Probe::at(engine, &query, &model, both);
        if let Some(plain) = probe.run(engine).filter(|_| !is_complete) {
            probe.as_written = vec![plain];
        }
        Some((probe, dissent))
    })
}

/// That nothing is odd about the arguments but `situation`: numbers are positive, and keys differ.
fn are_plain(operation: &Operation, situation: &Expr) -> Expr {
    let is_decided = |param: &Expr| {
        situation.variables().is_empty() && situation.contains(&|it| it.same_as(param))
    };
    let params = (0..operation.declared_params().len()).map(|at| operation.param(Side::First, at));
    let numbers = params.clone().filter(|it| it.ty.is_number() && !is_decided(it));
    let signs = numbers.map(|it| Expr::binary(BinaryOp::Gt, it.clone(), zero(&it.ty)));
    let keys = params.filter(|it| it.ty.is_opaque() && !is_decided(it)).tuple_windows();
    let apart = keys.filter(|(one, other)| one.ty == other.ty);
    Expr::all(
        signs.chain(apart.map(|(one, other)| Expr::binary(BinaryOp::Ne, one, other))).collect(),
    )
}
