//! Concrete inputs, written as entries of `@examples`.

mod behaviour;
mod conditions;
mod sketch;
#[cfg(test)]
mod tests;

use itertools::Itertools;

pub use behaviour::{Behaviour, ExampleCall, Scenario};
pub use sketch::Sketch;

use crate::prover::engine::Engine;
use crate::spec::eval::{Cell, Evaluator};
use crate::spec::query::{CallId, Model, Query, StateOrigin};
use crate::spec::{Expr, Outcome, State};
use crate::verify::check::START;

/// A query's start state and calls, with the outcome that the spec gives them now. The calls end
/// at the first that is refused. `None` if there is no call, or an argument cannot be written.
pub fn from_counterexample(engine: &Engine, query: &Query, model: &Model) -> Option<String> {
    let (scenario, end, cells, shown) = engine.evaluate(&model.world, |evaluator| {
        let (scenario, end) = play(engine, &evaluator, query, model)?;
        let mut reached = outcomes(query, model).collect_vec();
        reached.extend(end.as_ref().and_then(Behaviour::state));
        let cells = scenario.changes(&evaluator, reached);
        let mut shown = [cells.clone(), read_by_broken_goal(&evaluator, query, model)].concat();
        if end.is_none() {
            // No outcome says which entries matter, so all that the effect mentions do.
            let effect = &engine.spec.operations[scenario.calls.last()?.operation].ensures;
            let variables = effect.iter().flat_map(Expr::variables);
            shown.extend(variables.flat_map(|id| evaluator.cells(&scenario.state, id)));
        }
        Some((scenario, end, cells, shown))
    })?;
    let mut sketch = Sketch::new(engine, &scenario, &shown)?;
    let outcome = end.map(|end| sketch.outcome(&end, &cells));
    let outcome = outcome.filter(|outcome| sketch.holds(engine, outcome));
    let allowed = Outcome::Expect(Vec::new());
    sketch.trim(&[(engine, outcome.as_ref().unwrap_or(&allowed))]);
    Some(sketch.text(&outcome.unwrap_or(Outcome::Blank)))
}

/// The calls as the query first applies them, then those that it never applies.
fn call_order(query: &Query) -> impl Iterator<Item = CallId> {
    let applied = query.states.iter().filter_map(|origin| match origin {
        StateOrigin::After { call, .. } => Some(*call),
        _ => None,
    });
    applied.chain(query.calls.keys()).unique()
}

fn outcomes<'a>(query: &Query, model: &'a Model) -> impl Iterator<Item = &'a State> {
    let states = query.states.iter().zip(&model.states);
    states.filter(|(origin, _)| matches!(origin, StateOrigin::After { .. })).map(|(_, state)| state)
}

/// Makes the calls in turn, and says how the last one ends, if that is known.
fn play(
    engine: &Engine,
    evaluator: &Evaluator,
    query: &Query,
    model: &Model,
) -> Option<(Scenario, Option<Behaviour>)> {
    let start = model.states.get(START)?;
    let mut scenario =
        Scenario { world: model.world.clone(), state: start.clone(), calls: Vec::new() };
    let (mut end, mut from) = (Some(Behaviour::Ends(start.clone())), Some(START));
    for id in call_order(query) {
        let Some(Behaviour::Ends(state)) = &end else { break };
        let call = ExampleCall::of(&engine.spec, query, model, id);
        // The model knows the outcome of an effect that the evaluator cannot run.
        from = from.and_then(|from| {
            query.states.position(|origin| *origin == StateOrigin::After { from, call: id })
        });
        let known = from.map(|state| Behaviour::Ends(model.states[state].clone()));
        end = call.behaviour(&engine.spec, evaluator, state).or(known);
        scenario.calls.push(call);
    }
    (!scenario.calls.is_empty()).then_some((scenario, end))
}

fn read_by_broken_goal(evaluator: &Evaluator, query: &Query, model: &Model) -> Vec<Cell> {
    let broken = query.goals.iter().find(|goal| evaluator.claim(query, model, goal) == Ok(false));
    broken.map(|goal| evaluator.pinpoint(query, model, goal).reads).unwrap_or_default()
}
