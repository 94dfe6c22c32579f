//! What a simulation found, as text and as JSON.

use std::fmt::Write;
use std::sync::Arc;

use itertools::Itertools;
use serde_json::{Value as Json, json};

use super::cluster::{Event, Problem};
use super::shrink::History;
use super::{Call, Options, Outcome, Scene};
use crate::assist::trace::write;
use crate::spec::eval::{Cell, Evaluator};
use crate::spec::query::{Claim, Frame, Model, Query};
use crate::spec::{Expr, Spec, Table, Type, Universe, Value, print};

pub struct Report<'a> {
    /// Without the parameters that restrictions add.
    pub spec: &'a Spec,
    pub universe: &'a Universe,
    pub options: Options,
    pub outcome: &'a Outcome,
}

impl Report<'_> {
    pub fn exit_code(&self) -> u8 {
        match (&self.outcome.failure, self.doubt()) {
            (Some(_), _) => 1,
            (None, Some(_)) => 3,
            (None, None) => 0,
        }
    }

    fn result(&self) -> &'static str {
        match self.outcome.failure.as_ref().map(|(_, history)| history.problem) {
            Some(Problem::Diverged { .. }) => "diverged",
            Some(_) => "broken",
            None if self.doubt().is_some() => "unknown",
            None => "nothing-found",
        }
    }

    fn doubt(&self) -> Option<String> {
        match self.outcome.doubt {
            _ if self.outcome.runs == 0 => {
                Some("no start state was found; `cec check` shows whether there is one".into())
            }
            Some(Problem::NoOutcome(id)) => Some(format!(
                "some runs were given up, since no outcome was found for the effect of `{}`",
                self.spec.operations[id].name
            )),
            Some(Problem::Undecided { conjunct }) => Some(format!(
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
        let Outcome { steps, runs, tallies, failure, .. } = self.outcome;
        let mut text = match (failure, self.doubt()) {
            (Some((scene, history)), _) => self.story(scene, history),
            (None, Some(doubt)) => format!("unknown: {doubt}\n"),
            (None, None) => "Nothing broke. That is no proof: `cec check` gives one.\n".into(),
        };
        let Options { seed, replicas, .. } = self.options;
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

    fn story(&self, scene: &Scene, history: &History) -> String {
        let (spec, world) = (self.spec, &scene.world);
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
        let (title, ending) = match history.problem {
            Problem::Diverged { replicas, variable } => {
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
            Problem::Broken { replica, conjunct } => {
                let expr = spec.invariant[conjunct].clone();
                let title = format!("broken: {} (line {})", self.clause(&expr), self.line(&expr));
                let model =
                    Model { states: vec![history.states[replica].clone()], ..Model::default() };
                let claim = Claim { expr, frame: Frame::at(0) };
                let cells = evaluator.pinpoint(&Query::default(), &model, &claim).reads;
                (title, if cells.is_empty() { String::new() } else { entries(replica, &cells) })
            }
            Problem::NoOutcome(_) | Problem::Undecided { .. } => Default::default(),
        };
        let mut text = format!("{title}\n\n");
        let constants = spec.constants.iter().zip(&world.constants).filter(|(c, _)| !c.unique);
        let variables = spec.variables.iter().map(|it| (&it.name, &it.ty)).zip(&scene.state);
        for ((name, ty), value) in
            constants.map(|(c, value)| ((&c.name, &c.ty), value)).chain(variables)
        {
            let value = &spelt_out(value.clone(), ty);
            let _ = writeln!(text, "  at the start, {name} = {}", print::value(spec, world, value));
        }
        for (index, event) in history.events.iter().enumerate() {
            let line = match event {
                Event::Make(call) => {
                    format!("replica {} calls {}", name(call.replica), self.call(scene, call))
                }
                Event::Deliver { tag, to } => {
                    let made =
                        origin(history, *tag).map(|(at, call)| (at + 1, self.call(scene, call)));
                    let (at, call) = made.unwrap_or_default();
                    format!("replica {} receives {call} from step {at}", name(*to))
                }
            };
            let _ = writeln!(text, "  {}. {line}", index + 1);
        }
        format!("{text}{ending}\nThe same options with `--seed {}` replay it.\n", self.options.seed)
    }

    fn call(&self, scene: &Scene, call: &Call) -> String {
        let operation = &self.spec.operations[call.operation];
        let declared = operation.declared_params().len();
        let show = |value| print::value(self.spec, &scene.world, value);
        let arguments = call.arguments[..declared].iter().map(show).join(", ");
        let reads = operation.params.iter().zip(&call.arguments).skip(declared);
        let reads =
            reads.map(|(param, value)| format!("{} = {}", param.name, show(value))).join(", ");
        let with = if reads.is_empty() { "" } else { " with " };
        format!("{}({arguments}){with}{reads}", operation.name)
    }

    pub fn json(&self) -> Json {
        let Outcome { steps, runs, tallies, failure, .. } = self.outcome;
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
            "failure": failure.as_ref().map(|(scene, history)| self.failure(scene, history)),
            "reason": self.doubt(),
        })
    }

    fn failure(&self, scene: &Scene, history: &History) -> Json {
        let (spec, world, order) = (self.spec, &scene.world, replicas_in(history));
        let events = history.events.iter().map(|event| match event {
            Event::Make(call) => {
                let replica = number_of(&order, call.replica);
                write::call(spec, world, call.operation, &call.arguments, replica)
            }
            Event::Deliver { tag, to } => json!({
                "receives": origin(history, *tag).map(|(at, _)| at),
                "replica": number_of(&order, *to),
            }),
        });
        let (replicas, violated, variable) = match history.problem {
            Problem::Broken { replica, conjunct } => {
                let clause = &spec.invariant[conjunct];
                let violated = json!({ "text": self.clause(clause), "line": self.line(clause) });
                (vec![replica], Some(violated), None)
            }
            Problem::Diverged { replicas, variable } => {
                (replicas.into(), None, Some(&spec.variables[variable].name))
            }
            Problem::NoOutcome(_) | Problem::Undecided { .. } => Default::default(),
        };
        let states = replicas.into_iter().map(|replica| {
            let state = write::state(spec, world, &history.states[replica]);
            json!({ "replica": number_of(&order, replica), "state": state })
        });
        json!({
            "start": write::start(spec, world, &scene.state),
            "history": events.collect_vec(),
            "states": states.collect_vec(),
            "violated": violated,
            "variable": variable,
        })
    }
}

/// In the order in which they first appear, which is how a story numbers them.
fn replicas_in(history: &History) -> Vec<usize> {
    let places = history.events.iter().map(|event| match event {
        Event::Make(call) => call.replica,
        Event::Deliver { to, .. } => *to,
    });
    places.chain(0..history.states.len()).unique().collect()
}

fn number_of(order: &[usize], replica: usize) -> usize {
    order.iter().take_while(|&&other| other != replica).count() + 1
}

/// The event that made a call, by its index.
fn origin(history: &History, tag: u64) -> Option<(usize, &Call)> {
    history.events.iter().enumerate().find_map(|(at, event)| match event {
        Event::Make(call) if call.tag == tag => Some((at, call)),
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
