//! An example in the making: it starts by saying everything, and drops what it does not need.

use itertools::Itertools;

use super::conditions::Conditions;
use super::{Behaviour, Scenario};
use crate::prover::engine::{Effort, Engine};
use crate::spec::KEYWORDS;
use crate::spec::eval::Cell;
use crate::spec::{
    BinaryOp, Example, Expr, ExprKind, OperationId, Outcome, Spec, State, Time, print,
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
