//! A run of a spec as values, with no words: what happened in turn, and the states that it led to.
//!
//! What can happen depends on the store, so a [`History`] is generic in its actions. On a single
//! copy of the state an action is a [`Call`]; [`causal`] and [`database`] have those of the stores.

pub mod causal;
pub mod database;

use super::eval::{Cell, Evaluator};
use super::query::{CallId, Model, Query};
use super::{OperationId, Spec, State, Value, World};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct History<Action> {
    pub world: World,
    pub start: State,
    pub events: Vec<Event<Action>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Event<Action> {
    pub action: Action,
    /// The state afterwards where the action took place, if there is one and it was kept.
    pub state: Option<State>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Call {
    pub operation: OperationId,
    /// The declared arguments, and then the values that the call has read.
    pub arguments: Vec<Value>,
}

/// What a state holds in one cell.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Entry {
    pub cell: Cell,
    pub value: Value,
}

impl<Action> History<Action> {
    pub fn new(world: World, start: State) -> History<Action> {
        History { world, start, events: Vec::new() }
    }

    pub fn push(&mut self, action: Action, state: Option<State>) {
        self.events.push(Event { action, state });
    }

    pub fn actions(&self) -> impl Iterator<Item = &Action> {
        self.events.iter().map(|event| &event.action)
    }
}

impl Call {
    pub fn in_model(query: &Query, model: &Model, call: CallId) -> Call {
        Call { operation: query.calls[call], arguments: model.arguments[call].clone() }
    }

    /// The call as a client makes it, before it has read anything.
    pub fn declared(&self, spec: &Spec) -> Call {
        let count = spec.operations[self.operation].declared_params().len();
        Call { operation: self.operation, arguments: self.arguments[..count].to_vec() }
    }
}

impl Entry {
    pub fn read(evaluator: &Evaluator, state: &State, cell: &Cell) -> Entry {
        let cell = evaluator.existing_part(state, cell);
        Entry { value: evaluator.read(state, &cell), cell }
    }
}
