//! What a simulation found, as text and as JSON.

use std::fmt::Write;
use std::sync::Arc;

use itertools::Itertools;
use serde_json::{Value as Json, json};

use crate::assist::random_runs::cluster::{FailedRun, Move, TaggedCall, Violation};
use crate::assist::random_runs::{RunOptions, RunSummary};
use crate::assist::start_state::StartState;
use crate::assist::trace::write;
use crate::spec::eval::{Cell, Evaluator};
use crate::spec::query::{Claim, Frame, Model, Query};
use crate::spec::{Expr, Spec, Table, Type, Universe, Value, print};

pub struct Report<'a> {
    /// Without the parameters that restrictions add.
    pub spec: &'a Spec,
    pub universe: &'a Universe,
    pub options: RunOptions,
    pub summary: &'a RunSummary,
}

impl Report<'_> {
    pub fn exit_code(&self) -> u8 {
        match (&self.summary.failure, self.doubt()) {
            (Some(_), _) => 1,
            (None, Some(_)) => 3,
            (None, None) => 0,
        }
    }

    fn result(&self) -> &'static str {
        match self.summary.failure.as_ref().map(|(_, history)| history.violation) {
            Some(Violation::Diverged { .. }) => "diverged",
            Some(_) => "broken",
            None if self.doubt().is_some() => "unknown",
            None => "nothing-found",
        }
    }

    fn doubt(&self) -> Option<String> {
        match self.summary.doubt {
            _ if self.summary.runs == 0 => {
                Some("no start state was found; `cec check` shows whether there is one".into())
            }
            Some(Violation::NoOutcome(id)) => Some(format!(
                "some runs were given up, since no outcome was found for the effect of `{}`",
                self.spec.operations[id].name
            )),
            Some(Violation::Undecided { conjunct }) => Some(format!(
                "some runs were given up, since the invariant on line {} could not be evaluated",
                self.line(&self.spec.invariant[conjunct])
            )),
            _ => None,
        }
    }

    fn line(&self, clause: &Expr) -> usize {
        self.spec.sources.position(clause.span).0
    }

    fn clause(&self, clause: &Expr) -> String {
        print::expr(self.spec, clause, &|_, _| String::new())
    }

    pub fn text(&self) -> String {
        let RunSummary { steps, runs, tallies, failure, .. } = self.summary;
        let mut text = match (failure, self.doubt()) {
            (Some((start, history)), _) => self.story(start, history),
            (None, Some(doubt)) => format!("unknown: {doubt}\n"),
            (None, None) => "Nothing broke. That is no proof: `cec check` gives one.\n".into(),
        };
        let RunOptions { seed, replicas, .. } = self.options;
        let _ = writeln!(text, "\nseed {seed}, replicas {replicas}, runs {runs}, steps {steps}");
        let names = self.spec.operations.iter().map(|operation| &operation.name);
        let width = names.clone().map(|name| name.chars().count()).max().unwrap_or(0);
        for (name, tally) in names.zip(tallies) {
            let remark =
                if tally.calls == 0 && failure.is_none() { ", so it is untested" } else { "" };
            let _ = writeln!(
                text,
                "  {name:width$}  ran {} of {}{remark}",
                tally.calls, tally.attempts
            );
        }
        text
    }

    fn story(&self, start: &StartState, history: &FailedRun) -> String {
        let (spec, world) = (self.spec, &start.world);
        let order = replicas_in(history);
        let name = |replica| number_of(&order, replica);
        let evaluator = Evaluator::new(spec, self.universe, world);
        let entries = |replica: usize, cells: &[Cell]| {
            let read =
                |cell| print::value(spec, world, &evaluator.read(&history.states[replica], cell));
            let shown =
                cells.iter().map(|cell| format!("{} = {}", cell.show(spec, world), read(cell)));
            format!("  replica {} has {}\n", name(replica), shown.take(8).join(", "))
        };
        let (title, ending) = match history.violation {
            Violation::Diverged { replicas, variable } => {
                let [one, other] = replicas.map(|replica| &history.states[replica]);
                let mut cells = evaluator.differences(one, other);
                cells.retain(|cell| cell.variable == variable);
                let both = replicas.into_iter().sorted_by_key(|&replica| name(replica));
                let title = format!(
                    "diverged: two replicas have seen the same calls, and differ in `{}`",
                    spec.variables[variable].name
                );
                (title, both.map(|replica| entries(replica, &cells)).collect())
            }
            Violation::Broken { replica, conjunct } => {
                let expr = spec.invariant[conjunct].clone();
                let title = format!("broken: {} (line {})", self.clause(&expr), self.line(&expr));
                let model =
                    Model { states: vec![history.states[replica].clone()], ..Model::default() };
                let claim = Claim { expr, frame: Frame::at(0) };
                let cells = evaluator.pinpoint(&Query::default(), &model, &claim).reads;
                (title, if cells.is_empty() { String::new() } else { entries(replica, &cells) })
            }
            Violation::NoOutcome(_) | Violation::Undecided { .. } => Default::default(),
        };
        let mut text = format!("{title}\n\n");
        let constants = spec.constants.iter().zip(&world.constants).filter(|(c, _)| !c.unique);
        let variables = spec.variables.iter().map(|it| (&it.name, &it.ty)).zip(&start.state);
        for ((name, ty), value) in
            constants.map(|(c, value)| ((&c.name, &c.ty), value)).chain(variables)
        {
            let value = &spelt_out(value.clone(), ty);
            let _ = writeln!(text, "  at the start, {name} = {}", print::value(spec, world, value));
        }
        for (index, step) in history.moves.iter().enumerate() {
            let line = match step {
                Move::Make(call) => {
                    format!("replica {} calls {}", name(call.replica), self.call(start, call))
                }
                Move::Deliver { tag, to } => {
                    let made =
                        origin(history, *tag).map(|(at, call)| (at + 1, self.call(start, call)));
                    let (at, call) = made.unwrap_or_default();
                    format!("replica {} receives {call} from step {at}", name(*to))
                }
            };
            let _ = writeln!(text, "  {}. {line}", index + 1);
        }
        format!("{text}{ending}\nThe same options with `--seed {}` replay it.\n", self.options.seed)
    }

    fn call(&self, start: &StartState, call: &TaggedCall) -> String {
        let operation = &self.spec.operations[call.operation];
        let declared = operation.declared_params().len();
        let show = |value| print::value(self.spec, &start.world, value);
        let arguments = call.arguments[..declared].iter().map(show).join(", ");
        let reads = operation.params.iter().zip(&call.arguments).skip(declared);
        let reads =
            reads.map(|(param, value)| format!("{} = {}", param.name, show(value))).join(", ");
        let with = if reads.is_empty() { "" } else { " with " };
        format!("{}({arguments}){with}{reads}", operation.name)
    }

    pub fn json(&self) -> Json {
        let RunSummary { steps, runs, tallies, failure, .. } = self.summary;
        let operations = self.spec.operations.iter().zip(tallies).map(|(operation, tally)| {
            json!({ "operation": operation.name, "calls": tally.calls, "attempts": tally.attempts })
        });
        json!({
            "format": 1,
            "result": self.result(),
            "seed": self.options.seed,
            "replicas": self.options.replicas,
            "runs": runs,
            "steps": steps,
            "operations": operations.collect_vec(),
            "failure": failure.as_ref().map(|(start, history)| self.failure(start, history)),
            "reason": self.doubt(),
        })
    }

    fn failure(&self, start: &StartState, history: &FailedRun) -> Json {
        let (spec, world, order) = (self.spec, &start.world, replicas_in(history));
        let moves = history.moves.iter().map(|step| match step {
            Move::Make(call) => {
                let replica = number_of(&order, call.replica);
                write::call(spec, world, call.operation, &call.arguments, replica)
            }
            Move::Deliver { tag, to } => json!({
                "receives": origin(history, *tag).map(|(at, _)| at),
                "replica": number_of(&order, *to),
            }),
        });
        let (replicas, violated, variable) = match history.violation {
            Violation::Broken { replica, conjunct } => {
                let clause = &spec.invariant[conjunct];
                let violated = json!({ "text": self.clause(clause), "line": self.line(clause) });
                (vec![replica], Some(violated), None)
            }
            Violation::Diverged { replicas, variable } => {
                (replicas.into(), None, Some(&spec.variables[variable].name))
            }
            Violation::NoOutcome(_) | Violation::Undecided { .. } => Default::default(),
        };
        let states = replicas.into_iter().map(|replica| {
            let state = write::state(spec, world, &history.states[replica]);
            json!({ "replica": number_of(&order, replica), "state": state })
        });
        json!({
            "start": write::start(spec, world, &start.state),
            "history": moves.collect_vec(),
            "states": states.collect_vec(),
            "violated": violated,
            "variable": variable,
        })
    }
}

/// In the order in which they first appear, which is how a story numbers them.
fn replicas_in(history: &FailedRun) -> Vec<usize> {
    let places = history.moves.iter().map(|step| match step {
        Move::Make(call) => call.replica,
        Move::Deliver { to, .. } => *to,
    });
    places.chain(0..history.states.len()).unique().collect()
}

fn number_of(order: &[usize], replica: usize) -> usize {
    order.iter().take_while(|&&other| other != replica).count() + 1
}

/// The event that made a call, by its index.
fn origin(history: &FailedRun, tag: u64) -> Option<(usize, &TaggedCall)> {
    history.moves.iter().enumerate().find_map(|(at, step)| match step {
        Move::Make(call) if call.tag == tag => Some((at, call)),
        _ => None,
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
