//! Concrete calls, and what they do.

use itertools::Itertools;

use crate::spec::eval::{Cell, Effect, Env, Evaluator, Ran};
use crate::spec::query::{CallId, Model, Query};
use crate::spec::{OperationId, Role, Spec, State, Value, World};

/// A state, and calls to make from it in turn.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Scenario {
    pub world: World,
    pub state: State,
    pub calls: Vec<ExampleCall>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ExampleCall {
    pub operation: OperationId,
    /// For the declared parameters.
    pub arguments: Vec<Value>,
}

#[derive(Clone, Debug)]
pub enum Behaviour {
    Refused,
    Ends(State),
}

impl Scenario {
    /// The entries in which any of `states` differs from the first state.
    pub fn changes<'a>(
        &self,
        evaluator: &Evaluator,
        states: impl IntoIterator<Item = &'a State>,
    ) -> Vec<Cell> {
        let cells = states.into_iter().flat_map(|state| evaluator.differences(&self.state, state));
        cells.sorted().dedup().collect()
    }
}

impl ExampleCall {
    pub fn of(spec: &Spec, query: &Query, model: &Model, call: CallId) -> ExampleCall {
        let operation = query.calls[call];
        let declared = spec.operations[operation].declared_params().len();
        ExampleCall { operation, arguments: model.arguments[call][..declared].to_vec() }
    }

    /// The arguments, followed by the value of each `let` in `state`.
    pub fn all_arguments(
        &self,
        spec: &Spec,
        evaluator: &Evaluator,
        state: &State,
    ) -> Option<Vec<Value>> {
        let mut arguments = self.arguments.clone();
        for param in &spec.operations[self.operation].params {
            if let Role::Read(read) = &param.role {
                let env = Env { arguments: [&arguments; 2], ..Env::at(state) };
                arguments.push(evaluator.value(read, env).ok()?);
            }
        }
        Some(arguments)
    }

    /// `None` if the evaluator cannot tell.
    pub fn is_allowed(&self, spec: &Spec, evaluator: &Evaluator, state: &State) -> Option<bool> {
        let operation = &spec.operations[self.operation];
        let arguments = self.all_arguments(spec, evaluator, state)?;
        let env = Env { arguments: [&arguments; 2], ..Env::at(state) };
        let conditions = operation.requires.iter().chain(&operation.origin_requires);
        let answers = conditions.map(|condition| evaluator.holds(condition, env));
        answers.process_results(|mut answers| answers.all(|holds| holds)).ok()
    }

    /// Of several outcomes, the one that keeps the open entries. `None` if the evaluator cannot tell.
    pub fn behaviour(
        &self,
        spec: &Spec,
        evaluator: &Evaluator,
        state: &State,
    ) -> Option<Behaviour> {
        if !self.is_allowed(spec, evaluator, state)? {
            return Some(Behaviour::Refused);
        }
        let (arguments, mut state) = (self.all_arguments(spec, evaluator, state)?, state.clone());
        let ran = evaluator.run(&Effect::of(spec, self.operation), &mut state, &arguments);
        (ran == Ok(Ran::Done)).then_some(Behaviour::Ends(state))
    }
}

impl Behaviour {
    pub fn state(&self) -> Option<&State> {
        match self {
            Behaviour::Refused => None,
            Behaviour::Ends(state) => Some(state),
        }
    }
}
