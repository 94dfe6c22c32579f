//! Runs a spec's calls on concrete states, with the solver for what the evaluator cannot do.

use fastrand::Rng;
use itertools::Itertools;
use num_rational::BigRational;
use typed_index_collections::{TiVec, ti_vec};

use super::sampler::{ValueSampler, numbers_in};
use crate::prover::engine::{Effort, Engine, Search};
use crate::spec::eval::{Effect, Env, Evaluator, Ran};
use crate::spec::history::{Call, Entry};
use crate::spec::query::{CallId, Frame, Model, Query, StateOrigin};
use crate::spec::{BinaryOp, Expr, OperationId, Role, Side, Spec, State, Time, Value, World};
use crate::verify::check::obligation::START;
use crate::verify::check::{Checker, Kind, Status, Subject};

/// How many entries are tried at random where an effect leaves its outcome open.
const OPEN_TRIES: usize = 4;

/// A spec with its effects prepared for running.
pub struct RunnableSpec<'a> {
    pub engine: &'a Engine<'a>,
    pub numbers: Vec<BigRational>,
    effects: TiVec<OperationId, Effect>,
    /// Whether each effect is proved to have at most one outcome.
    pub is_complete: TiVec<OperationId, bool>,
    asks_solver: bool,
}

/// Runs calls in one world.
#[derive(Clone, Copy)]
pub struct Interpreter<'a> {
    pub runnable: &'a RunnableSpec<'a>,
    pub spec: &'a Spec,
    pub world: &'a World,
    pub evaluator: Evaluator<'a>,
}

impl<'a> RunnableSpec<'a> {
    pub fn new(engine: &'a Engine<'a>) -> RunnableSpec<'a> {
        let spec = &*engine.spec;
        let (checker, ids) =
            (Checker::new(engine, Effort::Full), spec.operations.keys().collect_vec());
        let is_complete = engine.map(&ids, |&id| {
            checker.check(&Subject::new(Kind::Completeness, &[id])).status() == Status::Proved
        });
        RunnableSpec {
            is_complete: is_complete.into(),
            asks_solver: true,
            ..RunnableSpec::without_solver(engine)
        }
    }

    /// For quick, rough runs: each effect has the one outcome that it spells out, or none.
    pub fn without_solver(engine: &'a Engine<'a>) -> RunnableSpec<'a> {
        let (spec, count) = (&*engine.spec, engine.spec.operations.len());
        let effects = spec.operations.keys().map(|id| Effect::of(spec, id)).collect();
        let (numbers, is_complete) = (numbers_in(spec), ti_vec![true; count]);
        RunnableSpec { engine, numbers, effects, is_complete, asks_solver: false }
    }

    pub fn in_world<T>(&self, world: &World, work: impl FnOnce(Interpreter) -> T) -> T {
        let spec = &*self.engine.spec;
        self.engine.evaluate(world, |evaluator| {
            work(Interpreter { runnable: self, spec, world, evaluator })
        })
    }
}

impl<'a> Interpreter<'a> {
    pub fn sampler(&self) -> ValueSampler<'a> {
        let (universe, numbers) = (&*self.runnable.engine.universe, &self.runnable.numbers[..]);
        ValueSampler { spec: self.spec, universe, world: self.world, numbers }
    }

    /// The declared arguments, and then the values that the call's `let`s have in `state`.
    pub fn with_reads(
        &self,
        id: OperationId,
        declared: &[Value],
        state: &State,
    ) -> Option<Vec<Value>> {
        let mut arguments = declared.to_vec();
        for param in &self.spec.operations[id].params {
            if let Role::Read(read) = &param.role {
                arguments.push(self.evaluator.value(read, with_call(state, &arguments)).ok()?);
            }
        }
        Some(arguments)
    }

    /// All the arguments of a call made in `state`, if its preconditions are known to hold there.
    pub fn admit(&self, id: OperationId, declared: &[Value], state: &State) -> Option<Vec<Value>> {
        let (operation, arguments) =
            (&self.spec.operations[id], self.with_reads(id, declared, state)?);
        let mut clauses = operation.requires.iter().chain(&operation.origin_requires);
        let env = with_call(state, &arguments);
        clauses.all(|clause| self.evaluator.holds(clause, env) == Ok(true)).then_some(arguments)
    }

    /// Makes a call on the one copy of the state, and says whether the spec allows that.
    pub fn advance(&self, call: &Call, state: &mut State) -> bool {
        let arguments = self.admit(call.operation, &call.arguments, state);
        arguments.is_some_and(|arguments| self.apply(call.operation, &arguments, state, 0))
    }

    /// The least arguments with which a call can be made, for preconditions that chance misses.
    /// With `missed`, those with which that precondition alone is false.
    pub fn solve_arguments(
        &self,
        id: OperationId,
        state: &State,
        missed: Option<&Expr>,
    ) -> Option<Vec<Value>> {
        let mut query = self.call_in(id, state);
        query.assume_made_at(self.spec, CallId::FIRST, START);
        for claim in query.assumptions.iter_mut().filter(|claim| Some(&claim.expr) == missed) {
            claim.expr = claim.expr.negated();
        }
        let mut arguments = self.least_model(&query)?.arguments.pop()?;
        arguments.truncate(self.spec.operations[id].declared_params().len());
        Some(arguments)
    }

    /// The entries of `state` that decide some clauses of a call.
    pub fn entries_behind<'c>(
        &self,
        clauses: impl IntoIterator<Item = &'c Expr>,
        state: &State,
        arguments: &[Value],
    ) -> Vec<Entry> {
        let evaluator = Evaluator::new(self.spec, &self.runnable.engine.universe, self.world);
        let (states, arguments) = (ti_vec![state.clone()], ti_vec![arguments.to_vec()]);
        let model = Model { states, arguments, ..Model::default() };
        let claims = Frame::at(START).claims(clauses);
        let cells = claims.flat_map(|claim| evaluator.reads(&Query::default(), &model, &claim));
        cells.unique().map(|cell| Entry::read(&evaluator, state, &cell)).collect()
    }

    /// Applies an effect without the solver, if it spells out its outcome.
    pub fn run(&self, id: OperationId, arguments: &[Value], state: &mut State) -> bool {
        self.evaluator.run(&self.runnable.effects[id], state, arguments) == Ok(Ran::Done)
    }

    /// Applies an effect, and says whether an outcome was found. `seed` picks among several.
    pub fn apply(
        &self,
        id: OperationId,
        arguments: &[Value],
        state: &mut State,
        seed: u64,
    ) -> bool {
        let before = (!self.runnable.is_complete[id]).then(|| state.clone());
        if !self.run(id, arguments, state) {
            let Some(after) = self.solve_outcome(id, arguments, state) else { return false };
            *state = after;
        }
        if let Some(old) = &before {
            let operation = &self.spec.operations[id];
            let rng = &mut Rng::with_seed(seed);
            self.sampler().vary(rng, state, &operation.modifies, OPEN_TRIES, |now| {
                let env = Env { old, ..with_call(now, arguments) };
                operation.ensures.iter().all(|part| self.evaluator.holds(part, env) == Ok(true))
            });
        }
        true
    }

    fn solve_outcome(&self, id: OperationId, arguments: &[Value], state: &State) -> Option<State> {
        let mut query = self.call_in(id, state);
        for (index, value) in arguments.iter().enumerate() {
            pin(&mut query, self.spec.operations[id].param(Side::First, index), value);
        }
        query.apply(CallId::FIRST, START);
        self.least_model(&query)?.states.pop()
    }

    fn call_in(&self, id: OperationId, state: &State) -> Query {
        let mut query =
            Query { calls: ti_vec![id], states: ti_vec![StateOrigin::Free], ..Query::default() };
        for (variable, value) in self.spec.variables.keys().zip(state) {
            pin(&mut query, self.spec.variable(variable, Time::Now), value);
        }
        query
    }

    fn least_model(&self, query: &Query) -> Option<Model> {
        let search = Search { world: Some(self.world), levels: 0..=4, smallest: true };
        Some(
            self.runnable
                .asks_solver
                .then(|| self.runnable.engine.find(query, &search))??
                .into_model(),
        )
    }
}

/// One state, and one call's arguments.
pub fn with_call<'e>(state: &'e [Value], arguments: &'e [Value]) -> Env<'e> {
    Env { arguments: [arguments; 2], ..Env::at(state) }
}

fn pin(query: &mut Query, expr: Expr, value: &Value) {
    let value = Expr::literal(value.clone(), expr.ty.clone());
    query.assume(Expr::binary(BinaryOp::Eq, expr, value), Frame::at(START));
}
