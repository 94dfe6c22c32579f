//! Builds a route to a call that no run has come upon, clause by clause: it appends the known route
//! of an operation that writes what a clause reads, renamed to the ids that the clause is about.

use std::sync::Arc;

use fastrand::Rng;
use itertools::Itertools;

use super::Route;
use crate::assist::interpreter::{Interpreter, with_call};
use crate::assist::start_state::StartState;
use crate::spec::history::Call;
use crate::spec::{Expr, KeysWhere, OperationId, State, Value};

const MAX_MENDS: usize = 10;
const HELPERS_PER_MEND: usize = 6;
/// An amount may have to be added several times.
const REPEATS: usize = 4;
const DRAWS: usize = 12;

pub struct Pursuit<'a> {
    pub interpreter: Interpreter<'a>,
    pub operation: OperationId,
    /// The one precondition that is to be false, if any.
    pub missed: Option<&'a Expr>,
    /// The known routes to an allowed call of an operation.
    pub routes_to: &'a dyn Fn(OperationId) -> &'a [(Route, Call)],
}

#[derive(Clone)]
struct Progress<'a> {
    calls: Vec<Call>,
    state: State,
    arguments: Vec<Value>,
    /// The preconditions that do not have the truth that is wanted.
    wrong: Vec<&'a Expr>,
}

/// Whether to pursue a goal once more. One that keeps failing may be out of reach.
pub fn is_worth_pursuing(rng: &mut Rng, failures: u64) -> bool {
    rng.u64(..=failures) < 4
}

impl<'a> Pursuit<'a> {
    pub fn route_from(&self, rng: &mut Rng, start: &Arc<StartState>) -> Option<(Route, Call)> {
        let params = self.interpreter.spec.operations[self.operation].declared_params();
        let draw =
            params.iter().map(|it| self.interpreter.sampler().value(rng, &it.ty, &start.state));
        let (state, arguments) = (start.state.clone(), draw.collect());
        let mut progress = Progress { calls: Vec::new(), state, arguments, wrong: Vec::new() };
        self.settle(rng, &mut progress)?;
        for _ in 0..MAX_MENDS {
            let Some(&clause) = rng.choice(&progress.wrong) else { break };
            if let Some(better) =
                (0..HELPERS_PER_MEND).find_map(|_| self.mend(rng, &progress, clause))
            {
                progress = better;
            }
        }
        let Progress { calls, arguments, wrong, .. } = progress;
        let route = Route { start: start.clone(), calls };
        wrong.is_empty().then_some((route, Call { operation: self.operation, arguments }))
    }

    fn wrong(&self, state: &State, declared: &[Value]) -> Option<Vec<&'a Expr>> {
        let Interpreter { spec, evaluator, .. } = self.interpreter;
        let arguments = self.interpreter.with_reads(self.operation, declared, state)?;
        let operation = &spec.operations[self.operation];
        let clauses = operation.requires.iter().chain(&operation.origin_requires);
        let is_wrong = |clause: &&Expr| {
            evaluator.holds(clause, with_call(state, &arguments))
                != Ok(Some(*clause) != self.missed)
        };
        Some(clauses.filter(is_wrong).collect())
    }

    /// Finds what is wrong in the state at hand, and changes single arguments where that helps.
    fn settle(&self, rng: &mut Rng, progress: &mut Progress<'a>) -> Option<()> {
        let params = self.interpreter.spec.operations[self.operation].declared_params();
        progress.wrong = self.wrong(&progress.state, &progress.arguments)?;
        for _ in 0..DRAWS.min(4 * params.len()) {
            let (at, mut arguments) = (rng.usize(..params.len()), progress.arguments.clone());
            arguments[at] = self.interpreter.sampler().value(rng, &params[at].ty, &progress.state);
            let wrong = self.wrong(&progress.state, &arguments);
            if let Some(wrong) = wrong.filter(|it| it.len() < progress.wrong.len()) {
                (progress.arguments, progress.wrong) = (arguments, wrong);
            }
        }
        Some(())
    }

    /// Other clauses may go wrong on the way, to be mended in their turn.
    fn mend(&self, rng: &mut Rng, progress: &Progress<'a>, clause: &Expr) -> Option<Progress<'a>> {
        let (interpreter, read) = (self.interpreter, clause.variables());
        let writers = interpreter
            .spec
            .operations
            .keys_where(|it| it.modifies.iter().any(|id| read.contains(id)));
        let writers = writers.map(self.routes_to).filter(|routes| !routes.is_empty()).collect_vec();
        let routes = rng.choice(writers)?;
        let (route, helper) = rng.choice(routes)?;
        let mut calls = [&route.calls[..], std::slice::from_ref(helper)].concat();
        self.rename(rng, &mut calls, self.ids_behind(progress, clause)?);
        let (helper, mut next) = (calls.pop()?, progress.clone());
        next.calls.extend(calls.into_iter().filter(|it| interpreter.advance(it, &mut next.state)));
        for _ in 0..REPEATS {
            interpreter.advance(&helper, &mut next.state).then_some(())?;
            next.calls.push(helper.clone());
            self.settle(rng, &mut next)?;
            if !next.wrong.contains(&clause) {
                return Some(next);
            }
        }
        None
    }

    /// The call's arguments, and the keys and values that the clause reads.
    fn ids_behind(&self, progress: &Progress, clause: &Expr) -> Option<Vec<Value>> {
        let arguments =
            self.interpreter.with_reads(self.operation, &progress.arguments, &progress.state)?;
        let entries = self.interpreter.entries_behind([clause], &progress.state, &arguments);
        let keys = entries.iter().flat_map(|it| &it.cell.path).flat_map(|(_, keys)| keys);
        let values = entries.iter().map(|it| &it.value);
        Some(arguments.iter().chain(keys).chain(values).unique().cloned().collect())
    }

    /// Moves the calls into this world. Of each type, the id that they use last changes places with
    /// one that is `wanted`, or else with any. What a constant names stays.
    fn rename(&self, rng: &mut Rng, calls: &mut [Call], wanted: Vec<Value>) {
        let Interpreter { spec, world, .. } = self.interpreter;
        let is_free = |id: &Value| {
            !spec.constants.iter().zip(&world.constants).any(|(it, named)| it.unique && named == id)
        };
        for value in calls.iter_mut().flat_map(|call| &mut call.arguments) {
            if let Value::Element(ty, index) = value {
                *index %= world.size(ty);
            }
        }
        for ty in world.sizes.keys() {
            let fits = |id: &&Value| matches!(id, Value::Element(of, _) if of == ty) && is_free(id);
            let last = calls
                .iter()
                .rev()
                .find_map(|it| rng.choice(it.arguments.iter().filter(fits).collect_vec()));
            let Some(old) = last.cloned() else { continue };
            let any = Value::Element(ty.clone(), rng.u32(..world.size(ty)));
            let new =
                rng.choice(wanted.iter().filter(fits).collect_vec()).or(Some(&any).filter(fits));
            let Some(new) = new else { continue };
            for value in calls.iter_mut().flat_map(|call| &mut call.arguments) {
                if *value == old || value == new {
                    *value = if *value == old { new.clone() } else { old.clone() };
                }
            }
        }
    }
}
