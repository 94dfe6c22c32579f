//! What a story shows of a model, as values. `report` puts it into words.

use crate::spec::eval::Cell;
use crate::spec::history::causal::{CausalAction, Replica};
use crate::spec::history::database::{DatabaseAction, Interleaving};
use crate::spec::history::{Call, Entry, History};
use crate::spec::query::{CallId, Model, Query, StateId, StateOrigin};
use crate::spec::{ConstantId, FunctionId, Type, Value};
use crate::text::source::Span;

/// A replayed model, and the parts of it that matter.
#[derive(Clone, Debug)]
pub struct Counterexample {
    pub query: Query,
    pub model: Model,
    pub given: Vec<Given>,
    pub history: History<Highlight>,
    pub contrast: Option<Contrast>,
    /// On a database, the whole run.
    pub interleaving: Option<Interleaving>,
    /// The clause that fails, down to its smallest false part in the spec's own text.
    pub violated: Option<Span>,
    /// What a `///` comment calls the clause of the invariant that fails.
    pub invariant_name: Option<String>,
    /// The quantified variables for which it fails.
    pub bindings: Vec<(String, Value)>,
}

/// Something that the spec leaves open, and the story depends on.
#[derive(Clone, Debug)]
pub enum Given {
    /// How many elements a type with crowds has.
    Size(Type),
    Constant(ConstantId),
    /// What a constant map holds at a key, which has the keys of each level.
    ConstantEntry {
        constant: ConstantId,
        key: Vec<Vec<Value>>,
        value: Value,
    },
    /// What a function without a body gives for one key.
    Application {
        function: FunctionId,
        key: Vec<Value>,
        value: Value,
    },
    /// What it gives for every key that is not listed.
    Otherwise {
        function: FunctionId,
        lists_keys: bool,
        value: Value,
    },
    /// A name of an example.
    Local {
        name: String,
        value: Value,
    },
}

/// A moment of a story, with the entries of its state that matter.
#[derive(Clone, Debug)]
pub struct Highlight {
    pub moment: Moment,
    pub entries: Vec<Entry>,
    /// Whether it is an effect that leaves the whole state as it is.
    pub changes_nothing: bool,
}

#[derive(Clone, Debug)]
pub enum Moment {
    State(StateRole),
    /// A call or a delivery at one of two replicas.
    Causal(CausalAction),
    /// A statement of a transaction.
    Statement(DatabaseAction),
    /// A call's effect on a single copy of the state.
    Effect(Call, EffectRole),
    /// A call that leads to no state.
    Attempt(Call, AttemptResult),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StateRole {
    Start,
    /// What an example starts from.
    Given,
    /// The first of some states that `@equals` calls equal.
    Original,
    EqualToOriginal,
    EqualToPrevious,
    BothCallsApplied,
    AllCallsApplied,
    /// Once all transactions have committed.
    Committed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EffectRole {
    Plain,
    OneOutcome,
    AnotherOutcome,
    /// In the first or the second of two equal states.
    InFirstState,
    InSecondState,
    /// One of two concurrent calls, of which the other has no outcome.
    OneOfPair(Replica),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AttemptResult {
    Allowed,
    /// In the first of two equal states.
    AllowedInFirstOnly,
    Refused,
    NoOutcome,
    /// See [`EffectRole::OneOfPair`].
    OtherOfPair,
}

/// Two states side by side, in the cells where they differ.
#[derive(Clone, Debug)]
pub struct Contrast {
    pub sides: ContrastSides,
    pub rows: Vec<(Cell, [Value; 2])>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ContrastSides {
    Replicas,
    /// Of one call in one state.
    Outcomes,
    /// What one call makes of two equal states.
    EqualStates,
    /// What a transaction commits, and what it would have alone.
    Commits,
}

impl Counterexample {
    /// The calls applied to reach a state.
    pub fn calls_before(&self, state: StateId) -> Vec<CallId> {
        match self.query.states[state] {
            StateOrigin::After { from, call } => [self.calls_before(from), vec![call]].concat(),
            _ => Vec::new(),
        }
    }
}

impl Moment {
    pub fn call(&self) -> Option<&Call> {
        match self {
            Moment::State(_) => None,
            Moment::Causal(CausalAction { call, .. })
            | Moment::Statement(DatabaseAction { call, .. })
            | Moment::Effect(call, _)
            | Moment::Attempt(call, _) => Some(call),
        }
    }
}
