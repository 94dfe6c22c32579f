//! Whether a failure can really happen: the shortest history that leads to it from `@start`.

mod queries;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

use itertools::Itertools;
use typed_index_collections::TiVec;

use super::memo::Memo;
use crate::prover::engine::{Answer, Effort, Engine, Search};
use crate::spec::history::causal::{CausalAction, CausalHistory, Replica};
use crate::spec::history::{Call, History};
use crate::spec::query::{CallId, Claim, Frame, Model, Query, StateId};
use crate::spec::{Expr, Operation, OperationId, VariableId};
use crate::verify::check::START;

/// Effort is counted, not timed, so that the answer is the same on every machine.
const MAX_QUERIES: usize = 150;
const MAX_SEQUENCES: usize = 20_000;

#[derive(Clone, Debug)]
pub enum Reach {
    /// After the calls at [`LEAD_UP`], the failure's call, or each of its pair, is made at a replica
    /// of its own. That has received them all, unless an `{:origin}` check would then refuse it.
    Found(Box<CausalHistory>),
    /// Proved: no sequence of this many calls or fewer leads there. It is less than the depth that
    /// was asked for if the effort ran out.
    NotWithin(usize),
    /// There is no `@start`, the failure has no goals, or not even the start states were settled.
    Undecided,
}

/// The replica that makes, in turn, the calls that lead up to a failure.
pub const LEAD_UP: Replica = Replica(0);

/// What the searches in one spec have learnt: whether some calls can be made in turn from a start
/// state, and a last one then be enabled. `None` is undecided.
#[derive(Default)]
pub struct KnownRuns(Memo<(Vec<OperationId>, Option<OperationId>), Option<bool>>);

/// The shortest sequence of at most `depth` calls, each made after the one before, from a `@start`
/// state to one in which `failure` has a model. State 0 of `failure` is where it begins.
pub fn history(engine: &Engine, runs: &KnownRuns, failure: &Query, depth: usize) -> Reach {
    if engine.spec.start.is_none() || failure.goals.is_empty() {
        return Reach::Undecided;
    }
    let mut search = HistorySearch::new(engine, runs, failure);
    let mut level = vec![Vec::new()];
    for length in 0..=depth {
        match search.try_all(&level) {
            Ok(Some(found)) => return found,
            Ok(None) if length == depth => break,
            Ok(None) => {}
            Err(GaveUp) => return length.checked_sub(1).map_or(Reach::Undecided, Reach::NotWithin),
        }
        level = level.iter().flat_map(|rest| search.longer(rest)).take(MAX_SEQUENCES + 1).collect();
        level.sort_unstable();
        match level.len() {
            0 => break,
            1..=MAX_SEQUENCES => {}
            _ => return Reach::NotWithin(length),
        }
    }
    Reach::NotWithin(depth)
}

type Variables = BTreeSet<VariableId>;

/// Calls that come just before the failure.
type Sequence = Vec<OperationId>;

struct GaveUp;

struct HistorySearch<'a> {
    engine: &'a Engine<'a>,
    failure: &'a Query,
    /// What the failure depends on.
    reads: Variables,
    /// The invariant's conjuncts about that alone.
    valid: Vec<Expr>,
    /// What each operation reads or writes.
    touches: TiVec<OperationId, Variables>,
    runs: &'a KnownRuns,
    /// The operations that are enabled where the failure begins.
    enabled: Vec<OperationId>,
    /// The beginnings that this search has counted.
    begun: BTreeSet<Vec<OperationId>>,
    queries: usize,
}

fn touched_by(operation: &Operation) -> Variables {
    let clauses = operation.requires.iter().chain(&operation.origin_requires);
    let read = clauses.chain(&operation.ensures).flat_map(Expr::variables);
    read.chain(operation.modifies.iter().copied()).collect()
}

impl<'a> HistorySearch<'a> {
    fn new(engine: &'a Engine<'a>, runs: &'a KnownRuns, failure: &'a Query) -> HistorySearch<'a> {
        let spec = &engine.spec;
        let touches: TiVec<OperationId, _> = spec.operations.iter().map(touched_by).collect();
        let claims = failure.assumptions.iter().chain(&failure.goals);
        let mut reads: Variables = claims.flat_map(|claim| claim.expr.variables()).collect();
        reads.extend(failure.calls.iter().flat_map(|&operation| &touches[operation]));
        let valid = spec.invariant.iter().filter(|part| part.variables().is_subset(&reads));
        let valid = valid.cloned().collect();
        let is_assumed = |fact: &Expr| {
            failure.assumptions.iter().any(|claim| claim.expr == *fact && claim.frame.now == START)
        };
        let is_enabled = |id: &OperationId| spec.operations[*id].requires.iter().all(is_assumed);
        let enabled = failure.calls.iter().copied().take(2).filter(is_enabled).dedup().collect();
        HistorySearch {
            engine,
            failure,
            reads,
            valid,
            touches,
            runs,
            enabled,
            begun: BTreeSet::new(),
            queries: 0,
        }
    }

    fn writes_any(&self, operation: OperationId, variables: &Variables) -> bool {
        self.engine.spec.operations[operation].modifies.iter().any(|id| variables.contains(id))
    }

    /// `rest` after each call that can matter to it. Of two calls that ignore each other, one
    /// order is enough, unless the states between them count.
    fn longer<'s>(&'s self, rest: &'s Sequence) -> impl Iterator<Item = Sequence> + 's {
        let mut reads = self.reads.clone();
        reads.extend(rest.iter().flat_map(|&operation| &self.touches[operation]));
        let may_swap = queries::origin_states(self.failure).next().is_none();
        let is_out_of_order = move |first: OperationId| {
            rest.first().is_some_and(|&next| {
                may_swap
                    && first > next
                    && !self.writes_any(first, &self.touches[next])
                    && !self.writes_any(next, &self.touches[first])
            })
        };
        self.touches
            .keys()
            .filter(move |&first| self.writes_any(first, &reads) && !is_out_of_order(first))
            .map(|first| [&[first], &rest[..]].concat())
    }

    fn try_all(&mut self, level: &[Sequence]) -> Result<Option<Reach>, GaveUp> {
        for calls in level {
            if !self.can_begin(calls)? {
                continue;
            }
            self.count()?;
            if self.enabled.iter().any(|&id| self.can_run(calls, Some(id)) == Some(false)) {
                continue;
            }
            let query = queries::ending_in(&self.engine.spec, calls, self.failure, &self.valid);
            if self.is_possible(&query).ok_or(GaveUp)? {
                let found = self.engine.find(&query, &Search::SMALLEST).ok_or(GaveUp)?;
                return Ok(Some(Reach::Found(Box::new(self.history(&query, found.model())?))));
            }
        }
        Ok(None)
    }

    /// In `query` the failure's calls come first, and state `n` follows `n` of the others.
    fn history(&self, query: &Query, model: &Model) -> Result<CausalHistory, GaveUp> {
        let mut history = History::new(model.world.clone(), model.states[START].clone());
        let made = |replica, call| CausalAction::call(replica, Call::in_model(query, model, call));
        let lead_up = query.calls.keys().skip(self.failure.calls.len());
        for (call, state) in lead_up.clone().zip(model.states.iter().skip(1)) {
            history.push(made(LEAD_UP, call), Some(state.clone()));
        }
        for call in self.failure.calls.keys().take(2) {
            let replica = Replica(call.index() + 1);
            let seen = self.seen_by(call, query, model, lead_up.len())?;
            (0..seen).for_each(|event| history.deliver(event, replica));
            history.push(made(replica, call), None);
        }
        Ok(history)
    }

    /// The last state on the way in which the call can be made. The query lets it be concurrent with
    /// all that follows one such state, and so with all that follows the last.
    fn seen_by(
        &self,
        call: CallId,
        query: &Query,
        model: &Model,
        length: usize,
    ) -> Result<usize, GaveUp> {
        let operation = &self.engine.spec.operations[query.calls[call]];
        if operation.origin_requires.is_empty() {
            return Ok(length);
        }
        let allowed = Expr::all([&operation.requires[..], &operation.origin_requires].concat());
        self.engine.evaluate(&model.world, |evaluator| {
            for state in (0..=length).rev() {
                let claim = Claim {
                    expr: allowed.clone(),
                    frame: Frame::at(StateId::new(state)).with_call(call),
                };
                if evaluator.claim(query, model, &claim).map_err(|_| GaveUp)? {
                    return Ok(state);
                }
            }
            Err(GaveUp)
        })
    }

    /// Whether all but the last of the calls can be made. Many sequences share the answers.
    fn can_begin(&mut self, calls: &[OperationId]) -> Result<bool, GaveUp> {
        for beginning in (1..calls.len()).map(|length| &calls[..length]) {
            if !self.begun.contains(beginning) {
                self.begun.insert(beginning.to_vec());
                self.count()?;
            }
            if !self.can_run(beginning, None).ok_or(GaveUp)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn can_run(&self, calls: &[OperationId], then_enabled: Option<OperationId>) -> Option<bool> {
        self.runs.0.get((calls.to_vec(), then_enabled), || {
            let spec = &*self.engine.spec;
            let mut query = queries::run(spec, &[], calls);
            if let Some(operation) = then_enabled {
                let frame = Frame::at(calls.len().into()).with_call(query.add_call(operation));
                query.assumptions.extend(frame.claims(&spec.operations[operation].requires));
            }
            self.is_possible(&query)
        })
    }

    /// A question counts even if another search has answered it, so that their order changes nothing.
    fn count(&mut self) -> Result<(), GaveUp> {
        self.queries += 1;
        if self.queries > MAX_QUERIES { Err(GaveUp) } else { Ok(()) }
    }

    fn is_possible(&self, query: &Query) -> Option<bool> {
        match self.engine.ask(query, Effort::Quick) {
            Answer::Unknown(_) => None,
            answer => Some(answer.is_possible()),
        }
    }
}
