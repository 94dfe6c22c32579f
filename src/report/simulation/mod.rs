//! What a simulation found.

mod json;

use std::sync::Arc;

use itertools::Itertools;

pub use json::json;

use super::history;
use super::interleaving::{StatementText, session};
use crate::assist::random_runs::RunSummary;
use crate::assist::random_runs::cluster::{RunDoubt, Violation};
use crate::assist::random_runs::races::{FailedRace, RaceFault};
use crate::assist::simulate::{ReplicaState, SimulatedFailure, Simulation};
use crate::spec::history::History;
use crate::spec::history::causal::{CausalAction, Replica};
use crate::spec::{Spec, Table, Type, Value, print};

/// The most entries that are listed of one replica.
const MAX_ENTRIES: usize = 8;

/// `spec` is without the parameters that restrictions add, unless a race has their lookups.
pub fn text(spec: &Spec, simulation: &Simulation) -> String {
    let Simulation { options, summary: RunSummary { steps, runs, tallies, race, .. }, failure } =
        simulation;
    let (seed, replicas) = (options.seed, options.replicas);
    let told = failure.as_ref().map(|it| story(spec, it));
    let told = told.or_else(|| race.as_ref().map(|it| race_story(spec, it)));
    let finding = match (&told, doubt(spec, simulation)) {
        (Some(told), _) => format!("{told}\nThe same options with `--seed {seed}` replay it."),
        (None, Some(doubt)) => format!("unknown: {doubt}"),
        (None, None) => "Nothing broke. That is no proof: `cec check` gives one.".into(),
    };
    let actors = if spec.store.is_database() { "transactions" } else { "replicas" };
    let names = spec.operations.iter().map(|operation| &operation.name);
    let width = names.clone().map(|name| name.chars().count()).max().unwrap_or(0);
    let mut counts = names.zip(tallies).map(|(name, tally)| {
        let remark = if tally.calls == 0 && told.is_none() { ", so it is untested" } else { "" };
        format!("  {name:width$}  ran {} of {}{remark}\n", tally.calls, tally.attempts)
    });
    let counts = counts.join("");
    format!("{finding}\n\nseed {seed}, {actors} {replicas}, runs {runs}, steps {steps}\n{counts}")
}

/// Why some runs, or all, say nothing.
fn doubt(spec: &Spec, simulation: &Simulation) -> Option<String> {
    if simulation.summary.runs == 0 {
        return Some("no start state was found; `cec check` shows whether there is one".into());
    }
    let reason = match simulation.summary.doubt? {
        RunDoubt::NoOutcome(id) => {
            format!("no outcome was found for the effect of `{}`", spec.operations[id].name)
        }
        RunDoubt::Undecided { conjunct } => {
            let (_, line) = invariant_clause(spec, conjunct);
            format!("the invariant on line {line} could not be evaluated")
        }
    };
    Some(format!("some runs were given up, since {reason}"))
}

/// The text and the line of a conjunct of the invariant.
fn invariant_clause(spec: &Spec, conjunct: usize) -> (String, usize) {
    let clause = &spec.invariant[conjunct];
    (print::expr(spec, clause, &|_, _| String::new()), spec.sources.position(clause.span).0)
}

/// As a reader counts, from 1.
fn replica_number(Replica(index): Replica) -> usize {
    index + 1
}

fn broken(spec: &Spec, conjunct: usize) -> String {
    let (text, line) = invariant_clause(spec, conjunct);
    let name = spec.invariant_name(spec.invariant[conjunct].span);
    format!("broken: {} (line {line})", name.unwrap_or(&text))
}

fn race_story(spec: &Spec, FailedRace { history, fault, .. }: &FailedRace) -> String {
    let title = match *fault {
        RaceFault::Broken { conjunct } => broken(spec, conjunct),
        RaceFault::WrongResult(id) => {
            format!("wrong result: {} commits what it would not have alone", session(id))
        }
    };
    let mut statements = StatementText::new(spec, &history.world);
    let rows = history.actions().flat_map(|action| statements.rows(action)).map(|row| {
        let (label, call) = (row.label, row.call.unwrap_or_default());
        let colon = if row.entries.is_empty() { "" } else { ": " };
        format!("{label} {call}{colon}{}", row.entries.join(", "))
    });
    let lines = start(spec, history).chain(rows);
    format!("{title}\n\n{}", lines.map(|line| format!("  {line}\n")).join(""))
}

fn story(spec: &Spec, SimulatedFailure { history, violation, ends }: &SimulatedFailure) -> String {
    let title = match *violation {
        Violation::Diverged(variable) => format!(
            "diverged: two replicas have seen the same calls, and differ in `{}`",
            spec.variables[variable].name
        ),
        Violation::Broken { conjunct } => broken(spec, conjunct),
    };
    let events = history.actions().zip(1..).map(|(action, number)| {
        let CausalAction { replica, call, delivery_of } = action;
        let call = history::call_with_reads(spec, &history.world, call);
        let deed = match delivery_of {
            None => format!("calls {call}"),
            Some(event) => format!("receives {call} from step {}", event + 1),
        };
        format!("{number}. replica {} {deed}", replica_number(*replica))
    });
    let ends = ends.iter().filter(|end| !end.entries.is_empty()).sorted_by_key(|end| end.replica);
    let ends = ends.map(|ReplicaState { replica, entries, .. }| {
        let entries = entries.iter().map(|entry| history::entry(spec, &history.world, entry));
        format!("replica {} has {}", replica_number(*replica), entries.take(MAX_ENTRIES).join(", "))
    });
    let lines = start(spec, history).chain(events).chain(ends);
    format!("{title}\n\n{}", lines.map(|line| format!("  {line}\n")).join(""))
}

fn start<Action>(spec: &Spec, history: &History<Action>) -> impl Iterator<Item = String> {
    let constants = spec.constants.iter().zip(&history.world.constants).filter(|(c, _)| !c.unique);
    let constants = constants.map(|(constant, value)| ((&constant.name, &constant.ty), value));
    let variables = spec.variables.iter().map(|it| (&it.name, &it.ty)).zip(&history.start);
    constants.chain(variables).map(|((name, ty), value)| {
        let value = print::value(spec, &history.world, &spelt_out(value.clone(), ty));
        format!("at the start, {name} = {value}")
    })
}

/// The same value, with a table for each plain map that has none, so that its entries show.
fn spelt_out(mut value: Value, ty: &Type) -> Value {
    if let (Value::Map(map), Some(ty)) = (&mut value, ty.as_map().filter(|it| it.params == 0)) {
        let (_, ty) = ty.open(&[]);
        let empty = || Table::of_default(&ty);
        let table = Arc::make_mut(map).tables.entry(Vec::new()).or_insert_with(empty);
        for entry in table.entries.values_mut().chain([&mut table.otherwise]) {
            *entry = spelt_out(entry.clone(), &ty);
        }
    }
    value
}
