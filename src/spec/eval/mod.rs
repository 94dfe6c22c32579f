//! The evaluator of the typed spec: the second opinion that every counterexample must pass.
//!
//! It shares no code with the lowering to SMT, and it never guesses: what it cannot settle is
//! [`Undecided`].

mod arithmetic;
mod cell;
mod crowd;
mod data;
mod effect;
mod machine;
mod maps;
mod pinpoint;
mod quantifier;
mod replay;
#[cfg(test)]
mod tests;
mod well_formed;

pub use cell::Cell;
pub use data::field_of;
pub use effect::{Effect, Ran};
pub use replay::Rejection;

use crate::spec::query::{Claim, Frame, Model, Query};
use crate::spec::{Expr, Local, Spec, Type, Universe, Value, World};
use machine::Machine;

/// Says whether a closed Boolean expression holds in the evaluator's world, if it can tell. Only
/// the bodies of the functions that the expression still calls may mention constants.
pub type Oracle<'a> = &'a dyn Fn(&Expr) -> Option<bool>;

/// Evaluates a spec's expressions in one world.
#[derive(Clone, Copy)]
pub struct Evaluator<'a> {
    spec: &'a Spec,
    universe: &'a Universe,
    world: &'a World,
    oracle: Option<Oracle<'a>>,
    /// The steps that one evaluation may take.
    fuel: u64,
}

/// The values of what an expression mentions.
#[derive(Clone, Copy, Debug, Default)]
pub struct Env<'a> {
    pub now: &'a [Value],
    pub old: &'a [Value],
    /// Of the calls on the first and the second side.
    pub arguments: [&'a [Value]; 2],
    pub locals: &'a [(Local, Value)],
}

/// Why an expression has no value that the evaluator can vouch for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Undecided {
    #[error("a quantifier over numbers has infinitely many cases, and no few of them settle it")]
    Numbers,
    #[error("a quantifier ranges over too many maps to try them all")]
    Maps,
    #[error("a quantifier over types may come out otherwise at a type that the spec never names")]
    Types,
    #[error("a lambda has too many different entries to write down")]
    Lambda,
    #[error("two maps differ only at a type that the spec never uses")]
    UnusedType,
    #[error("it needs an axiom that the model leaves out")]
    LeftOut,
    #[error("evaluating it takes too many steps")]
    TooLong,
    #[error("its function calls nest too deeply")]
    TooDeep,
    #[error("a number in it grows too large")]
    TooLarge,
    #[error("a value that it needs is missing or has the wrong type")]
    IllFormed,
}

const BASE_FUEL: u64 = 2_000_000;
/// A world read from a log can be large, and a pass over its elements must still fit.
const FUEL_PER_ELEMENT: u64 = 1_000;

impl<'a> Evaluator<'a> {
    pub fn new(spec: &'a Spec, universe: &'a Universe, world: &'a World) -> Evaluator<'a> {
        let universe = world.reduction.as_ref().map_or(universe, |it| &*it.universe);
        let elements: u64 = world.sizes.keys().map(|ty| u64::from(world.individuals(ty))).sum();
        let fuel = BASE_FUEL + FUEL_PER_ELEMENT * elements;
        Evaluator { spec, universe, world, oracle: None, fuel }
    }

    /// Leaves to `oracle` what enumeration cannot settle.
    pub fn with_oracle(self, oracle: Oracle<'a>) -> Evaluator<'a> {
        Evaluator { oracle: Some(oracle), ..self }
    }

    pub fn value(&self, expr: &Expr, env: Env) -> Result<Value, Undecided> {
        if expr.ty == Type::Bool {
            return self.holds(expr, env).map(Value::Bool);
        }
        Machine::new(*self, env).value(expr)
    }

    pub fn holds(&self, expr: &Expr, env: Env) -> Result<bool, Undecided> {
        match Machine::new(*self, env).holds(expr) {
            // No single quantifier is to blame for these, so the oracle gets the whole.
            Err(reason @ (Undecided::Lambda | Undecided::TooLong)) => {
                Machine::new(*self, env).ask_oracle(expr).ok_or(reason)
            }
            answer => answer,
        }
    }

    /// Whether two values of type `ty` are equal; maps are compared pointwise.
    pub fn equal(&self, left: &Value, right: &Value, ty: &Type) -> Result<bool, Undecided> {
        Machine::new(*self, Env::default()).equal(left, right, ty)
    }

    pub fn claim(&self, query: &Query, model: &Model, claim: &Claim) -> Result<bool, Undecided> {
        self.holds(&claim.expr, Env::of(model, claim.frame, &locals_of(query, model)))
    }
}

impl<'a> Env<'a> {
    /// One state, with no call.
    pub fn at(state: &'a [Value]) -> Env<'a> {
        Env { now: state, old: state, ..Env::default() }
    }

    /// A frame of a model. `locals` come from [`locals_of`].
    pub fn of(model: &'a Model, frame: Frame, locals: &'a [(Local, Value)]) -> Env<'a> {
        let row = |row: Option<&'a Vec<Value>>| row.map_or(&[][..], Vec::as_slice);
        Env {
            now: row(model.states.get(frame.now)),
            old: row(model.states.get(frame.old)),
            arguments: frame.calls.map(|call| row(model.arguments.get(call))),
            locals,
        }
    }
}

/// A query's free variables, each with its value in the model.
pub fn locals_of(query: &Query, model: &Model) -> Vec<(Local, Value)> {
    query.locals.iter().cloned().zip(model.locals.iter().cloned()).collect()
}
