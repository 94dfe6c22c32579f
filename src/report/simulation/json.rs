//! What a simulation found. Its calls and states have the form of a log's lines.

use serde::Serialize;
use serde_json::Value as Json;

use super::{doubt, invariant_clause, replica_number};
use crate::assist::random_runs::cluster::Violation;
use crate::assist::random_runs::races::{FailedRace, RaceFault};
use crate::assist::simulate::{SimulatedFailure, Simulation};
use crate::assist::trace::write::{self, LoggedCall, LoggedStart};
use crate::report::json::{StatementEntry, document, statements};
use crate::spec::Spec;
use crate::spec::history::causal::CausalAction;
use crate::spec::history::database::StepOutcome;

#[derive(Serialize)]
struct SimulationJson<'a> {
    result: SimulationResult,
    seed: u64,
    replicas: usize,
    runs: u64,
    steps: u64,
    operations: Vec<TallyJson<'a>>,
    failure: Option<FailureJson<'a>>,
    reason: Option<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "kebab-case")]
enum SimulationResult {
    Broken,
    Diverged,
    WrongResult,
    Unknown,
    NothingFound,
}

#[derive(Serialize)]
struct TallyJson<'a> {
    operation: &'a str,
    calls: u64,
    attempts: u64,
}

#[derive(Serialize)]
struct FailureJson<'a> {
    start: LoggedStart,
    history: Vec<ActionJson>,
    states: Vec<ReplicaStateJson>,
    violated: Option<ConjunctJson>,
    variable: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    interleaving: Option<Vec<StatementEntry<'a>>>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum ActionJson {
    Call(LoggedCall),
    Delivery { receives: usize, replica: usize },
}

#[derive(Serialize)]
struct ReplicaStateJson {
    replica: usize,
    state: Json,
}

#[derive(Serialize)]
struct ConjunctJson {
    text: String,
    line: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<String>,
}

/// `spec` is as for the text.
pub fn json(spec: &Spec, simulation: &Simulation) -> String {
    let Simulation { options, summary, failure } = simulation;
    let fault = summary.race.as_ref().map(|race| race.fault);
    let result = match failure.as_ref().map(|failure| failure.violation) {
        Some(Violation::Broken { .. }) => SimulationResult::Broken,
        Some(Violation::Diverged(_)) => SimulationResult::Diverged,
        None if fault.is_some_and(|it| matches!(it, RaceFault::Broken { .. })) => {
            SimulationResult::Broken
        }
        None if fault.is_some() => SimulationResult::WrongResult,
        None if simulation.is_in_doubt() => SimulationResult::Unknown,
        None => SimulationResult::NothingFound,
    };
    let operations = spec.operations.iter().zip(&summary.tallies).map(|(operation, tally)| {
        TallyJson { operation: &operation.name, calls: tally.calls, attempts: tally.attempts }
    });
    let race = summary.race.as_ref().map(|race| FailureJson::of_race(spec, race));
    document(&SimulationJson {
        result,
        seed: options.seed,
        replicas: options.replicas,
        runs: summary.runs,
        steps: summary.steps,
        operations: operations.collect(),
        failure: failure.as_ref().map(|failure| FailureJson::of(spec, failure)).or(race),
        reason: doubt(spec, simulation),
    })
}

impl<'a> FailureJson<'a> {
    fn of(spec: &'a Spec, failure: &SimulatedFailure) -> FailureJson<'a> {
        let SimulatedFailure { history, violation, ends } = failure;
        let world = &history.world;
        let actions = history.actions().map(|CausalAction { replica, call, delivery_of }| {
            let replica = replica_number(*replica);
            match *delivery_of {
                Some(receives) => ActionJson::Delivery { receives, replica },
                None => ActionJson::Call(write::call(
                    spec,
                    world,
                    call.operation,
                    &call.arguments,
                    replica,
                )),
            }
        });
        let states = ends.iter().map(|end| ReplicaStateJson {
            replica: replica_number(end.replica),
            state: write::state(spec, world, &end.state),
        });
        let (violated, variable) = match *violation {
            Violation::Broken { conjunct } => (Some(ConjunctJson::of(spec, conjunct)), None),
            Violation::Diverged(variable) => (None, Some(spec.variables[variable].name.as_str())),
        };
        FailureJson {
            start: write::start(spec, world, &history.start),
            history: actions.collect(),
            states: states.collect(),
            violated,
            variable,
            interleaving: None,
        }
    }

    /// Its `history` has the calls in the order of their commits.
    fn of_race(spec: &'a Spec, FailedRace { history, end, fault }: &FailedRace) -> FailureJson<'a> {
        let world = &history.world;
        let commits = history.actions().filter(|it| it.outcome == StepOutcome::Committed);
        let calls =
            commits.map(|it| write::call(spec, world, it.call.operation, &it.call.arguments, 1));
        FailureJson {
            start: write::start(spec, world, &history.start),
            history: calls.map(ActionJson::Call).collect(),
            states: vec![ReplicaStateJson { replica: 1, state: write::state(spec, world, end) }],
            violated: match *fault {
                RaceFault::Broken { conjunct } => Some(ConjunctJson::of(spec, conjunct)),
                RaceFault::WrongResult(_) => None,
            },
            variable: None,
            interleaving: Some(statements(spec, history)),
        }
    }
}

impl ConjunctJson {
    fn of(spec: &Spec, conjunct: usize) -> ConjunctJson {
        let (text, line) = invariant_clause(spec, conjunct);
        let name = spec.invariant_name(spec.invariant[conjunct].span).map(String::from);
        ConjunctJson { text, line, name }
    }
}
