//! Asks the prover which pairs conflict with no coordination, and for a way to such a conflict.

use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Instant;

use itertools::Itertools;

use crate::assist::routes::Route;
use crate::assist::start_state::StartState;
use crate::prover::engine::{Answer, Effort, Engine, Search};
use crate::spec::coordination::Pair;
use crate::spec::history::Call;
use crate::spec::query::{CallId, Frame, Query};
use crate::spec::{OperationId, Spec};
use crate::verify::check::obligation::{self, START};
use crate::verify::reach::{self, KnownRuns, Reach};

/// How many calls the solver may put before a conflict that no walk has come upon.
const DEPTH: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PairKind {
    Conflicts,
    /// The time ran out, or the solver could not tell.
    Undecided,
    Commutes,
}

/// Whether one may write what the other reads or writes.
pub fn may_interfere(spec: &Spec, (first, second): Pair) -> bool {
    let disturbs = |writer: OperationId, other: OperationId| {
        let (written, other) = (&spec.operations[writer].modifies, &spec.operations[other]);
        let read = other.requires.iter().chain(&other.ensures).flat_map(|it| it.variables());
        read.chain(other.modifies.iter().copied()).any(|id| written.contains(&id))
    };
    disturbs(first, second) || disturbs(second, first)
}

/// Runs `work` with an engine that leaves every question open once the time is up.
pub fn until<T>(engine: &Engine, deadline: Instant, work: impl FnOnce(&Engine) -> T) -> T {
    let limited = Engine::new(engine.prover, engine.spec.clone());
    let (cancel, (_working, done)) = (limited.cancel.clone(), mpsc::channel::<()>());
    std::thread::spawn(move || {
        let patience = deadline.saturating_duration_since(Instant::now());
        if done.recv_timeout(patience) == Err(RecvTimeoutError::Timeout) {
            cancel.cancel();
        }
    });
    work(&limited)
}

/// Each has a model if the pair conflicts: a precondition is not stable, or the orders differ.
fn failures(spec: &Spec, (first, second): Pair) -> Vec<Query> {
    let concurrent = obligation::concurrent(spec, first, second);
    let directions = CallId::PAIR.into_iter().take(if first == second { 1 } else { 2 });
    let disables = directions.map(|call| {
        let (mut query, other) = (concurrent.clone(), call.other());
        let after = Frame::at(query.apply(call, START)).with_call(other);
        let written = &spec.operations[query.calls[call]].modifies;
        let clauses = spec.operations[query.calls[other]].requires.iter();
        let at_risk = clauses.filter(|it| it.variables().iter().any(|id| written.contains(id)));
        query.goals.extend(after.claims(at_risk));
        query
    });
    let mut diverges = concurrent.clone();
    let [one, other] = obligation::apply_both_ways(&mut diverges);
    let variables = obligation::modified(spec, &diverges);
    obligation::prove_equal(spec, &mut diverges, &variables, one, other);
    disables.chain([diverges]).filter(Query::has_goals).collect()
}

pub fn kind_of(engine: &Engine, pair: Pair) -> PairKind {
    let mut kind = PairKind::Commutes;
    for query in failures(&engine.spec, pair) {
        match (!engine.cancel.is_cancelled()).then(|| engine.ask(&query, Effort::Quick)) {
            Some(Answer::Impossible) => {}
            Some(Answer::Found(_) | Answer::Exists) => return PairKind::Conflicts,
            Some(Answer::Unknown(_)) | None => kind = PairKind::Undecided,
        }
    }
    kind
}

/// A route to a counterexample, and its two calls. Without `@start` it begins right there.
pub fn solve_race(engine: &Engine, runs: &KnownRuns, pair: Pair) -> Option<(Route, [Call; 2])> {
    let spec = &*engine.spec;
    let mut failures =
        failures(spec, pair).into_iter().take_while(|_| !engine.cancel.is_cancelled());
    let (start, calls) = failures.find_map(|query| {
        if spec.start.is_none() {
            let model = engine.ask(&query, Effort::Quick).found()?.into_model();
            let model = engine.find(&query, &Search::SMALLEST).map_or(model, |it| it.into_model());
            let calls = CallId::PAIR.map(|call| Call::in_model(&query, &model, call)).to_vec();
            return Some((
                StartState { state: model.states[START].clone(), world: model.world },
                calls,
            ));
        }
        engine.ask(&query, Effort::Quick).is_possible().then_some(())?;
        let Reach::Found(history) = reach::history(engine, runs, &query, DEPTH) else {
            return None;
        };
        let calls = history.calls().map(|action| action.call.clone()).collect_vec();
        Some((StartState { world: history.world, state: history.start }, calls))
    })?;
    // A driver needs every element and every constant spelt out.
    let is_plain = start.world.crowds.values().all(Vec::is_empty)
        && !spec.constants.keys().any(|id| start.world.omits_constant(id));
    let declared = calls.into_iter().update(|call| {
        call.arguments.truncate(spec.operations[call.operation].declared_params().len());
    });
    let mut calls = declared.collect_vec();
    let racing = calls.split_off(calls.len().checked_sub(2)?).try_into().ok()?;
    is_plain.then(|| (Route { start: Arc::new(start), calls }, racing))
}
