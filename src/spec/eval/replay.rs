//! Replay: whether a model really is an answer to its query.

use super::{Env, Evaluator, Undecided, locals_of};
use crate::spec::Expr;
use crate::spec::query::{Frame, Model, Query, StateId, StateOrigin};

/// A model that meets everything that its query assumes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Replayed {
    /// The first goal that is false; nothing only if the query has no goals.
    pub failed_goal: Option<usize>,
}

/// Why a model is not taken as fact.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Rejection {
    #[error("the model is malformed: {0}")]
    Malformed(String),
    /// Names what should have held.
    #[error("{0} does not hold in the model")]
    False(String),
    #[error("{0} could not be evaluated: {1}")]
    Undecided(String, Undecided),
    #[error("the model breaks nothing that was to be proved")]
    NoGoalFails,
}

impl Evaluator<'_> {
    /// The evaluator's world must be the model's. What is false is reported before what is
    /// undecided.
    pub fn replay(&self, query: &Query, model: &Model) -> Result<Replayed, Rejection> {
        self.check_shapes(query, model).map_err(Rejection::Malformed)?;
        let locals = locals_of(query, model);
        let env = |frame| Env::of(model, frame, &locals);
        let mut replay = Replay { evaluator: self, doubt: None };
        let axioms = self.world.reduction.as_ref().map_or(&self.spec.axioms, |it| &it.axioms);
        replay.require("the axiom", axioms, Env::default())?;
        for &state in &query.invariant_at {
            replay.require("the invariant", &self.spec.invariant, env(Frame::at(state)))?;
        }
        for state in query.states.keys() {
            replay.origin(query, model, state)?;
        }
        for claim in &query.assumptions {
            replay.require("the assumption", [&claim.expr], env(claim.frame))?;
        }
        if let Some(doubt) = replay.doubt {
            return Err(doubt);
        }
        for (at, goal) in query.goals.iter().enumerate() {
            if replay.require("the goal", [&goal.expr], env(goal.frame)).is_err() {
                return Ok(Replayed { failed_goal: Some(at) });
            }
        }
        if query.goals.is_empty() {
            return Ok(Replayed { failed_goal: None });
        }
        Err(replay.doubt.unwrap_or(Rejection::NoGoalFails))
    }
}

struct Replay<'r, 'a> {
    evaluator: &'r Evaluator<'a>,
    /// The first thing that was undecided.
    doubt: Option<Rejection>,
}

impl Replay<'_, '_> {
    fn note(
        &mut self,
        answer: Result<bool, Undecided>,
        subject: impl FnOnce() -> String,
    ) -> Result<(), Rejection> {
        match answer {
            Ok(true) => {}
            Ok(false) => return Err(Rejection::False(subject())),
            Err(reason) => {
                self.doubt.get_or_insert_with(|| Rejection::Undecided(subject(), reason));
            }
        }
        Ok(())
    }

    fn require<'e>(
        &mut self,
        what: &str,
        exprs: impl IntoIterator<Item = &'e Expr>,
        env: Env,
    ) -> Result<(), Rejection> {
        let evaluator = self.evaluator;
        exprs.into_iter().try_for_each(|expr| {
            self.note(evaluator.holds(expr, env), || {
                if expr.span.is_empty() {
                    return what.to_string();
                }
                format!("{what} on line {}", evaluator.spec.sources.position(expr.span).0)
            })
        })
    }

    fn origin(&mut self, query: &Query, model: &Model, state: StateId) -> Result<(), Rejection> {
        let evaluator = self.evaluator;
        let variables = &evaluator.spec.variables;
        match query.states[state] {
            StateOrigin::Free => Ok(()),
            StateOrigin::EqualTo(this) => {
                let env = Env::of(model, Frame::between(state, this), &[]);
                variables.iter().try_for_each(|variable| {
                    let equal = evaluator.holds(&variable.equality, env);
                    self.note(equal, || format!("the equality of `{}`", variable.name))
                })
            }
            StateOrigin::After { from, call } => {
                let operation = &evaluator.spec.operations[query.calls[call]];
                let env = Env::of(model, Frame::between(from, state).with_call(call), &[]);
                for (id, (old, now)) in variables.keys().zip(env.old.iter().zip(env.now)) {
                    if old != now && !operation.modifies.contains(&id) {
                        let (variable, name) = (&variables[id], &operation.name);
                        self.note(evaluator.equal(old, now, &variable.ty), || {
                            format!("that `{name}` leaves `{}` as it was", variable.name)
                        })?;
                    }
                }
                self.require("the effect", &operation.ensures, env)
            }
        }
    }
}
