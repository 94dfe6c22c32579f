//! How two calls that are each allowed in a state get in each other's way.

use itertools::Itertools;

use super::rules::has_driver;
use crate::assist::interpreter::{Interpreter, with_call};
use crate::assist::routes::named_replica;
use crate::spec::eval::{Cell, Env};
use crate::spec::history::Call;
use crate::spec::{State, Value, VariableId};
use crate::verify::check::obligation;

/// The likeliest to show a missing lock comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Clash {
    /// Which precondition of each call, if any, is false after the other.
    Disables([Option<usize>; 2]),
    /// The two orders end in different states.
    Diverges,
    /// They commute, but write one row, so an implementation can still lose an update.
    Overlaps,
}

impl Clash {
    pub fn between(interpreter: Interpreter, calls: &[Call; 2], state: &State) -> Option<Clash> {
        let Interpreter { spec, evaluator, .. } = interpreter;
        let admit = |at: usize| interpreter.admit(calls[at].operation, &calls[at].arguments, state);
        let arguments = [admit(0)?, admit(1)?];
        may_overlap(interpreter, calls, &arguments).then_some(())?;
        let applied = |at: usize, state: &State| {
            let mut state = state.clone();
            interpreter.apply(calls[at].operation, &arguments[at], &mut state, 0).then_some(state)
        };
        let after = [applied(0, state)?, applied(1, state)?];
        let disabled = [0, 1].map(|at| {
            let env = with_call(&after[1 - at], &arguments[at]);
            let mut clauses = spec.operations[calls[at].operation].requires.iter();
            clauses.position(|clause| evaluator.holds(clause, env) == Ok(false))
        });
        if disabled != [None; 2] {
            return Some(Clash::Disables(disabled));
        }
        let ends = [applied(1, &after[0])?, applied(0, &after[1])?];
        if spec.variables.keys().any(|id| differ_in(interpreter, id, &ends[0], &ends[1])) {
            return Some(Clash::Diverges);
        }
        let rows = after.map(|after| evaluator.differences(state, &after));
        let is_one_row =
            |(a, b): (&Cell, &Cell)| a.variable == b.variable && a.path.first() == b.path.first();
        rows[0].iter().cartesian_product(&rows[1]).any(is_one_row).then_some(Clash::Overlaps)
    }
}

/// Whether two states differ in a variable by its `@equals`.
pub fn differ_in(interpreter: Interpreter, id: VariableId, one: &State, other: &State) -> bool {
    let equality = &interpreter.spec.variables[id].equality;
    one[id] != other[id]
        && interpreter.evaluator.holds(equality, Env { old: other, ..Env::at(one) }) == Ok(false)
}

/// Whether the two keep what `{:fresh}` and `{:replica}` promise, and can have a driver each.
fn may_overlap(interpreter: Interpreter, calls: &[Call; 2], arguments: &[Vec<Value>; 2]) -> bool {
    let spec = interpreter.spec;
    let replicas = calls.each_ref().map(|call| named_replica(spec, call));
    let facts = obligation::parameter_facts(spec, calls[0].operation, calls[1].operation);
    let env = Env { arguments: [&arguments[0], &arguments[1]], ..Env::default() };
    calls.iter().all(|call| has_driver(spec, call))
        && (replicas[0].is_none() || replicas[0] != replicas[1])
        && facts.iter().all(|fact| interpreter.evaluator.holds(fact, env) == Ok(true))
}
