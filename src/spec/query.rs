//! A question about a spec, as data: some states and calls, what is assumed, and what must follow.
//!
//! Both back ends and the evaluator read the same [`Query`], and every command asks through it.

use typed_index_collections::TiVec;

pub use super::ids::{CallId, StateId};
use crate::spec::{Expr, Local, OperationId, Spec, State, Value, World};

/// Asks for a [`Model`] of the axioms and the assumptions in which some goal is false. With no
/// goals it asks whether the assumptions can hold at all.
#[derive(Clone, Debug, Default)]
pub struct Query {
    /// Each call has arguments of its own.
    pub calls: TiVec<CallId, OperationId>,
    /// A state comes after those that it refers to.
    pub states: TiVec<StateId, StateOrigin>,
    /// Free variables that the claims may mention.
    pub locals: Vec<Local>,
    /// The states that meet the whole invariant.
    pub invariant_at: Vec<StateId>,
    pub assumptions: Vec<Claim>,
    pub goals: Vec<Claim>,
    /// Whether one more goal is that the first call's effect has an outcome in the first state.
    pub needs_outcome: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum StateOrigin {
    /// Any state.
    Free,
    /// An outcome of the call's effect on `from`, whether or not the precondition holds there.
    After { from: StateId, call: CallId },
    /// A state `t` with `state ≈ t`: each variable's equality holds with `@this` read in `state`.
    EqualTo(StateId),
}

/// Where an expression's variables and parameters get their values.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Frame {
    pub now: StateId,
    pub old: StateId,
    /// The calls on the first and the second side.
    pub calls: [CallId; 2],
}

/// A Boolean expression in a frame.
#[derive(Clone, Debug)]
pub struct Claim {
    pub expr: Expr,
    pub frame: Frame,
}

/// Concrete values for everything in a query.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Model {
    pub world: World,
    pub states: TiVec<StateId, State>,
    /// By call, hidden parameters included.
    pub arguments: TiVec<CallId, Vec<Value>>,
    pub locals: Vec<Value>,
}

impl Frame {
    /// One state, with no call.
    pub fn at(state: StateId) -> Frame {
        Frame::between(state, state)
    }

    pub fn between(old: StateId, now: StateId) -> Frame {
        Frame { now, old, calls: [CallId::FIRST; 2] }
    }

    pub fn with_call(self, call: CallId) -> Frame {
        self.with_calls(call, call)
    }

    pub fn with_calls(self, first: CallId, second: CallId) -> Frame {
        Frame { calls: [first, second], ..self }
    }

    /// Each expression as a claim in this frame.
    pub fn claims<'a>(
        self,
        exprs: impl IntoIterator<Item = &'a Expr>,
    ) -> impl Iterator<Item = Claim> {
        exprs.into_iter().map(move |expr| Claim { expr: expr.clone(), frame: self })
    }
}

impl Query {
    pub fn has_goals(&self) -> bool {
        self.needs_outcome || !self.goals.is_empty()
    }

    /// Whether it has no call and no goal. Such a query is about the axioms and the invariant as a
    /// whole, so no slice of them will do.
    pub fn asks_only_for_states(&self) -> bool {
        self.calls.is_empty() && !self.has_goals()
    }

    pub fn add_call(&mut self, operation: OperationId) -> CallId {
        self.calls.push_and_get_key(operation)
    }

    pub fn add_state(&mut self, origin: StateOrigin) -> StateId {
        self.states.push_and_get_key(origin)
    }

    /// Adds any state that meets the invariant.
    pub fn add_valid_state(&mut self) -> StateId {
        let state = self.add_state(StateOrigin::Free);
        self.invariant_at.push(state);
        state
    }

    /// Adds the state after `call`'s effect on `from`.
    pub fn apply(&mut self, call: CallId, from: StateId) -> StateId {
        self.add_state(StateOrigin::After { from, call })
    }

    pub fn assume(&mut self, expr: Expr, frame: Frame) {
        self.assumptions.push(Claim { expr, frame });
    }

    pub fn prove(&mut self, expr: Expr, frame: Frame) {
        self.goals.push(Claim { expr, frame });
    }

    /// Assumes that `call` is made in `state`: all its preconditions hold there.
    pub fn assume_made_at(&mut self, spec: &Spec, call: CallId, state: StateId) {
        let operation = &spec.operations[self.calls[call]];
        let preconditions = operation.requires.iter().chain(&operation.origin_requires);
        self.assumptions.extend(Frame::at(state).with_call(call).claims(preconditions));
    }

    /// Assumes what is known when `call`'s effect meets `state`. An `{:origin}` precondition holds
    /// only of some other valid state, which this adds. On a database each may hold of another
    /// state, so only those count that read none.
    pub fn assume_enabled(&mut self, spec: &Spec, call: CallId, state: StateId) {
        let operation = &spec.operations[self.calls[call]];
        self.assumptions.extend(Frame::at(state).with_call(call).claims(&operation.requires));
        if spec.store.is_database() {
            let checks =
                operation.preconditions.iter().filter(|it| it.is_origin && it.defines.is_none());
            let fixed = checks.flat_map(|it| &it.conjuncts).filter(|it| it.variables().is_empty());
            self.assumptions.extend(Frame::at(state).with_call(call).claims(fixed));
        } else if !operation.origin_requires.is_empty() {
            let origin = self.add_valid_state();
            self.assume_made_at(spec, call, origin);
        }
    }
}
