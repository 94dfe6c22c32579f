//! Shows that recursive functions terminate. One that does not could prove anything.
//!
//! Each function of a cycle gets a measure, guessed from its guards and parameters. If no call
//! raises the measure, an endless chain of calls cannot both lower it again and again and meet a
//! lower bound again and again. So it ends up avoiding one of those two sets of calls, and what is
//! left is searched in the same way. That covers lexicographic orders and mutual recursion.

mod calls;
mod linear;

use itertools::Itertools;

use super::graph;
use super::types::variables_of;
use crate::spec::{ExprKind, Function, FunctionId, Spec, Type};
use crate::text::diagnostic::Diagnostic;
use crate::text::english;
use calls::{Collector, RecursiveCall, at_call};
use linear::{Arithmetic, Sum};

/// Steps of arithmetic for one cycle; ordinary functions take a few hundred.
const EFFORT: usize = 200_000;

/// `cycle` is a sorted component of the call graph.
pub(super) fn check(spec: &Spec, cycle: &[FunctionId]) -> Result<(), Box<Diagnostic>> {
    let functions = cycle.iter().map(|&id| &spec.functions[id]).collect_vec();
    let mut arithmetic = Arithmetic::new(EFFORT);
    let calls = Collector::calls(spec, cycle, &mut arithmetic);
    if let Some(call) = calls.iter().find(|call| changes_types(call, functions[call.caller])) {
        return Err(Box::new(polymorphic_recursion(call, functions[call.callee])));
    }
    let mut search = MeasureSearch { cycle, functions, arithmetic };
    let mut pending = vec![calls.iter().collect_vec()];
    while let Some(calls) = pending.pop() {
        for calls in search.cycles(&calls) {
            match search.split(&calls) {
                Some(rest) => pending.extend(rest),
                None => return Err(Box::new(search.may_not_end(&calls))),
            }
        }
    }
    Ok(())
}

struct MeasureSearch<'a> {
    cycle: &'a [FunctionId],
    functions: Vec<&'a Function>,
    arithmetic: Arithmetic,
}

/// What one call does to the measure, given that it does not raise it.
struct MeasureChange {
    lowers: bool,
    bounded: bool,
}

impl MeasureSearch<'_> {
    /// Those of `calls` that lie on a cycle of them, grouped by component.
    fn cycles<'c>(&self, calls: &[&'c RecursiveCall]) -> Vec<Vec<&'c RecursiveCall>> {
        let mut edges = vec![Vec::new(); self.functions.len()];
        calls.iter().for_each(|call| edges[call.caller].push(call.callee));
        let components = graph::components(&edges);
        let mut component_of = vec![0; edges.len()];
        for (number, component) in components.iter().enumerate() {
            component.iter().for_each(|&member| component_of[member] = number);
        }
        let mut groups = vec![Vec::new(); components.len()];
        for &call in calls.iter().filter(|c| component_of[c.caller] == component_of[c.callee]) {
            groups[component_of[call.caller]].push(call);
        }
        groups.retain(|group| !group.is_empty());
        groups
    }

    /// Smaller sets of calls, such that an endless chain of `calls` would end up within one.
    fn split<'c>(&mut self, calls: &[&'c RecursiveCall]) -> Option<Vec<Vec<&'c RecursiveCall>>> {
        let mut members = vec![0; self.functions.len()];
        let mut guesses = Vec::new();
        for own in calls.chunk_by(|a, b| a.caller == b.caller) {
            members[own[0].caller] = guesses.len();
            guesses.push(self.guesses(own));
        }
        for measures in guesses.iter().multi_cartesian_product() {
            if !self.arithmetic.spend() {
                break;
            }
            let step = |call: &&RecursiveCall| {
                self.step(call, measures[members[call.caller]], measures[members[call.callee]])
            };
            let Some(steps) = calls.iter().map(step).collect::<Option<Vec<_>>>() else { continue };
            let without = |test: fn(&MeasureChange) -> bool| {
                let kept = calls.iter().zip(&steps).filter(|(_, step)| !test(step));
                Some(kept.map(|(call, _)| *call).collect_vec()).filter(|k| k.len() < calls.len())
            };
            if let Some(rest) = without(|step| step.lowers && step.bounded) {
                return Some(vec![rest]);
            }
            if let (Some(a), Some(b)) = (without(|s| s.lowers), without(|s| s.bounded)) {
                return Some(vec![a, b]);
            }
        }
        None
    }

    /// Measures for the function that makes `calls`: what its guards bound, and its parameters.
    fn guesses(&mut self, calls: &[&RecursiveCall]) -> Vec<Sum> {
        let params = &self.functions[calls[0].caller].params;
        let mut guesses = calls.iter().flat_map(|call| call.facts.clone()).collect_vec();
        for param in params.iter().filter(|param| param.ty == Type::Int) {
            let sum = self.arithmetic.sum(&param.expr());
            guesses.extend([sum.clone(), sum.negated()]);
        }
        let is_of_params = |atom: &usize| {
            !self.arithmetic.atoms[*atom].contains(&|part| match &part.kind {
                ExprKind::Local(local) => !params.contains(local),
                ExprKind::Call { function, .. } => self.is_on_cycle(*function),
                _ => false,
            })
        };
        guesses
            .into_iter()
            .filter(|guess| !guess.terms.is_empty() && guess.terms.keys().all(is_of_params))
            .map(|guess| Sum { terms: guess.terms, ..Sum::default() })
            .unique()
            .collect()
    }

    fn is_on_cycle(&self, function: FunctionId) -> bool {
        self.cycle.binary_search(&function).is_ok()
    }

    /// `None` if the call may raise the measure.
    fn step(
        &mut self,
        call: &RecursiveCall,
        before: &Sum,
        callee_measure: &Sum,
    ) -> Option<MeasureChange> {
        let params = &self.functions[call.callee].params;
        let mut drop = before.clone();
        for (&atom, coefficient) in &callee_measure.terms {
            let after = at_call(&self.arithmetic.atoms[atom], params, &call.args);
            drop = drop.plus(&-coefficient, &self.arithmetic.sum(&after));
        }
        (self.arithmetic.spend() && self.arithmetic.implies(&call.facts, &drop)).then(|| {
            MeasureChange {
                lowers: self.arithmetic.implies(&call.facts, &drop.less_one()),
                bounded: self.arithmetic.lower_bound(before, &call.facts).is_some(),
            }
        })
    }

    fn may_not_end(&self, calls: &[&RecursiveCall]) -> Diagnostic {
        const MOST_SHOWN: usize = 4;
        let function = self.functions[calls[0].caller];
        let name = &function.name;
        let counter = function.params.iter().find(|param| param.ty == Type::Int);
        let n = counter.map_or("n", |param| &param.name);
        let message = format!("the recursive function `{name}` cannot be shown to terminate");
        let error = Diagnostic::error("endless-recursion", message)
            .at(function.span, "a definition that never ends could prove anything")
            .help(format!(
                "guard each call by a bound on an integer that it moves towards that bound, as in \
                 `if {n} <= 0 then … else {name}({n} - 1)`; `{n} == 0` is no bound, since `{n}` may \
                 be negative"
            ));
        let label = |error: Diagnostic, call: &&RecursiveCall| {
            error.at(call.span, "this may go on for ever")
        };
        calls.iter().take(MOST_SHOWN).fold(error, label)
    }
}

/// Whether the call could lead to ever new types.
fn changes_types(call: &RecursiveCall, caller: &Function) -> bool {
    if call.caller == call.callee {
        return !call.type_args.iter().cloned().eq(caller
            .type_params
            .iter()
            .cloned()
            .map(Type::Var));
    }
    call.type_args.iter().any(|arg| match arg {
        Type::Var(var) => !caller.type_params.contains(var),
        _ => !variables_of(arg).is_empty(),
    })
}

fn polymorphic_recursion(call: &RecursiveCall, callee: &Function) -> Diagnostic {
    let message = format!("`{}` is called recursively at other types than its own", callee.name);
    Diagnostic::error("polymorphic-recursion", message)
        .at(call.span, format!("called at {}", english::quoted(call.type_args.iter(), ", ")))
        .help("a recursive call must pass on its type parameters unchanged")
}
