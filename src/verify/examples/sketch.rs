//! An example in the making: it starts by saying everything, and drops what it does not need.

use std::collections::BTreeSet;

use itertools::Itertools;
use num_traits::Signed;

use super::conditions::Conditions;
use super::{Behaviour, Scenario};
use crate::prover::engine::{Effort, Engine};
use crate::spec::KEYWORDS;
use crate::spec::eval::Cell;
use crate::spec::rewrite::{folded, is_small};
use crate::spec::{
    BinaryOp, Example, Expr, ExprKind, OperationId, Outcome, Role, Spec, State, Time, Value, print,
};
use crate::text::source::Span;
use crate::verify::check::{self, Demand, Footprints, Kind, Subject};

pub struct Sketch<'a> {
    engine: &'a Engine<'a>,
    scenario: &'a Scenario,
    conditions: Conditions<'a>,
    /// The conditions that stay, needed or not.
    shown: Vec<Expr>,
    /// The others, the widest first.
    optional: Vec<Expr>,
    calls: Vec<(OperationId, Vec<Expr>)>,
}

impl<'a> Sketch<'a> {
    /// The example will state the `shown` entries. `None` if an argument cannot be written,
    /// or the world has too many elements to name.
    pub fn new(
        engine: &'a Engine<'a>,
        scenario: &'a Scenario,
        shown: &[Cell],
    ) -> Option<Sketch<'a>> {
        if !scenario.world.crowds.is_empty() {
            return None;
        }
        let (spec, mut conditions) = (&engine.spec, Conditions::new(engine, &scenario.world));
        let mut calls = Vec::new();
        for call in &scenario.calls {
            let arguments = call.arguments.iter().zip(&spec.operations[call.operation].params);
            let arguments = arguments.map(|(value, param)| conditions.term(value, &param.ty));
            calls.push((call.operation, arguments.collect::<Option<_>>()?));
        }
        conditions.describe_world();
        for (id, value) in spec.variables.keys().zip(&scenario.state) {
            conditions.describe(&spec.variable(id, Time::Now), value);
        }
        let (stated, optional) = Default::default();
        let mut sketch = Sketch { engine, scenario, conditions, shown: stated, optional, calls };
        sketch.shown = sketch.entries(&scenario.state, shown.iter().sorted().dedup());
        let found = sketch.conditions.found.drain(..).sorted_by_key(|(extent, _)| *extent);
        sketch.optional = found.map(|(_, fact)| fact).collect();
        Some(sketch)
    }

    /// States, ahead of all else, these facts about the first call's parameters and the state.
    /// Those that the arguments alone decide are left out.
    pub fn state_first(&mut self, facts: &[Expr]) {
        let Some((id, arguments)) = self.calls.first() else { return };
        let mut values = arguments.clone();
        let filled = |expr: &Expr, values: &[Expr]| {
            expr.replace(&mut |part| match part.kind {
                ExprKind::Param(_, at) => values.get(at).cloned(),
                _ => None,
            })
        };
        for param in &self.engine.spec.operations[*id].params {
            let Role::Read(read) = &param.role else { continue };
            if !is_small(read) || !values.iter().all(is_small) {
                return;
            }
            values.push(filled(read, &values));
        }
        let is_open = |part: &Expr| {
            matches!(
                part.kind,
                ExprKind::Variable(..) | ExprKind::Constant(_) | ExprKind::Call { .. }
            )
        };
        let facts = facts.iter().map(|fact| filled(fact, &values));
        let facts = facts.filter(|fact| fact.contains(&is_open)).collect_vec();
        self.shown.retain(|shown| !facts.iter().any(|fact| fact.same_as(shown)));
        self.shown.splice(0..0, facts);
        // Through the invariant, a fact about something else may imply one that matters. It goes first.
        let operation = &self.engine.spec.operations[*id];
        let read: BTreeSet<_> = operation.conditions().flat_map(Expr::variables).collect();
        self.optional.sort_by_cached_key(|fact| fact.variables().is_subset(&read));
    }

    /// Like [`Self::outcome`], but it says of each number that `is_stepped` by how much it changes.
    pub fn outcome_by_steps(
        &mut self,
        behaviour: &Behaviour,
        cells: &[Cell],
        is_stepped: &dyn Fn(&Cell) -> bool,
    ) -> Outcome {
        let Some(state) = behaviour.state().filter(|_| !cells.is_empty()) else {
            return self.outcome(behaviour, cells);
        };
        let expected = cells.iter().filter_map(|cell| {
            let [before, after] = self.engine.evaluate(&self.scenario.world, |evaluator| {
                [&self.scenario.state, state].map(|it| evaluator.read(it, cell))
            });
            let entry = self.conditions.entry(cell, &after)?;
            let (ExprKind::Binary(_, place, _), Value::Int(before), Value::Int(after), true) =
                (&entry.kind, before, after, is_stepped(cell))
            else {
                return Some(entry);
            };
            let op = if after < before { BinaryOp::Sub } else { BinaryOp::Add };
            let step = Expr::literal(Value::Int((after - before).abs()), place.ty.clone());
            let value = Expr::binary(op, place.read_at(Time::Old), step);
            Some(Expr::binary(BinaryOp::Eq, place.clone(), folded(&value).unwrap_or(value)))
        });
        Outcome::Expect(expected.collect())
    }

    fn entries<'c>(
        &mut self,
        state: &State,
        cells: impl IntoIterator<Item = &'c Cell>,
    ) -> Vec<Expr> {
        self.engine.evaluate(&self.scenario.world, |evaluator| {
            let entry = |cell| self.conditions.entry(cell, &evaluator.read(state, cell));
            cells.into_iter().filter_map(entry).collect()
        })
    }

    /// What to expect of `cells`; with none, that nothing changes.
    pub fn outcome(&mut self, behaviour: &Behaviour, cells: &[Cell]) -> Outcome {
        let Behaviour::Ends(state) = behaviour else { return Outcome::Refused };
        let (spec, mut expected) = (&self.engine.spec, self.entries(state, cells));
        if cells.is_empty() {
            let modified = self.calls.iter().flat_map(|(id, _)| &spec.operations[*id].modifies);
            expected.extend(modified.unique().map(|&id| {
                let [now, old] = [Time::Now, Time::Old].map(|time| spec.variable(id, time));
                Expr::binary(BinaryOp::Eq, now, old)
            }));
        }
        Outcome::Expect(expected)
    }

    fn example(&self, optional: &[Expr], outcome: &Outcome) -> Example {
        let mut example = Example {
            names: Vec::new(),
            given: self.shown.iter().chain(optional.iter().rev()).cloned().collect(),
            calls: self.calls.clone(),
            alongside: Vec::new(),
            outcome: outcome.clone(),
            span: Span::default(),
        };
        let names = self.conditions.names.iter().map(|(_, name)| name).filter(|&name| {
            let is_it = |part: &Expr| matches!(&part.kind, ExprKind::Local(it) if it == name);
            example.expressions().any(|expr| expr.contains(&is_it))
        });
        example.names = names.cloned().collect();
        example
    }

    /// Whether the example is proved to end so, in the spec of `engine`.
    pub fn holds(&self, engine: &Engine, outcome: &Outcome) -> bool {
        is_proved(engine, self.example(&self.optional, outcome))
    }

    /// Drops every condition without which each spec is still proved to give its outcome.
    pub fn trim(&mut self, cases: &[(&Engine, &Outcome)]) {
        let cases = cases.iter().filter(|(engine, outcome)| self.holds(engine, outcome));
        let cases = cases.collect_vec();
        // Most are not needed, so they go in runs that double until one is missed.
        let (mut at, mut run) = (0, self.optional.len());
        while at < self.optional.len() {
            let end = self.optional.len().min(at + run);
            let fewer = [&self.optional[..at], &self.optional[end..]].concat();
            if cases.iter().all(|(engine, it)| is_proved(engine, self.example(&fewer, it))) {
                (self.optional, run) = (fewer, 2 * (end - at));
            } else if end - at == 1 {
                at += 1;
            } else {
                run = (end - at) / 2;
            }
        }
    }

    /// The clauses that state an outcome.
    pub fn clauses(&self, outcome: &Outcome) -> Vec<String> {
        match outcome {
            Outcome::Refused => vec!["refused;".into()],
            Outcome::Blank => vec!["expect ?;".into()],
            Outcome::Expect(expected) if expected.is_empty() => vec!["expect true;".into()],
            Outcome::Expect(expected) => {
                expected.iter().map(|expr| format!("expect {};", self.show(expr))).collect()
            }
        }
    }

    /// The entry of `@examples`, with a last line break.
    pub fn text(&self, outcome: &Outcome) -> String {
        let example = self.example(&self.optional, outcome);
        let names = example.names.iter().map(|it| format!("{}: {}", it.name, it.ty)).join(", ");
        let header = if names.is_empty() { "example".into() } else { format!("example ({names})") };
        let given = example.given.iter().map(|expr| format!("given {};", self.show(expr)));
        let calls = example.calls.iter().map(|(id, arguments)| {
            let name = self.engine.spec.operations[*id].name.as_str();
            let escape = if KEYWORDS.contains(&name) { "\\" } else { "" };
            format!("call {escape}{name}({});", arguments.iter().map(|it| self.show(it)).join(", "))
        });
        format!(
            "{header}\n    {}\n",
            given.chain(calls).chain(self.clauses(outcome)).join("\n    ")
        )
    }

    fn show(&self, expr: &Expr) -> String {
        print::expr(&self.engine.spec, expr, &|_, _| String::new())
    }
}

/// The scenario itself shows that the example's states exist, so that is not asked.
fn is_proved(engine: &Engine, example: Example) -> bool {
    let spec = Spec { examples: vec![example], ..Spec::clone(&engine.spec) };
    let subject = Subject { example: Some(0), ..Subject::new(Kind::Example, &[]) };
    let obligations = check::obligations(&spec, &Footprints::of(&spec), &subject);
    let mut proofs = obligations.iter().filter(|obligation| obligation.demand == Demand::Proof);
    proofs.all(|obligation| engine.ask(&obligation.query, Effort::Full).is_impossible())
}
