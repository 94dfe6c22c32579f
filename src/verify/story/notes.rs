//! What is no failure, and yet may not be what the author means.

use itertools::Itertools;

use super::vacuity;
use crate::prover::engine::{Effort, Engine, Search};
use crate::spec::coordination::restriction::{is_open, reads_state};
use crate::spec::effect::{reads_new, unchanged};
use crate::spec::query::{CallId, Frame, Query, StateOrigin};
use crate::spec::{
    BinaryOp, Expr, ExprKind, KeysWhere, OperationId, Spec, Time, VariableId, print,
};
use crate::text::diagnostic::Diagnostic;
use crate::text::english;
use crate::verify::check::obligation::{concurrent, enabled, prove_equal};
use crate::verify::check::{Check, Results, START};

/// How many concurrent operations are tried against one branch.
const MAX_WRITERS: usize = 8;
const QUICK: Search = Search { levels: 0..=1, smallest: false, world: None };

pub fn notes(engine: &Engine) -> Vec<Diagnostic> {
    let spec = &*engine.spec;
    let ignored = spec.variables.keys().filter_map(|variable| ignored_write(engine, variable));
    let replicated = spec.operations.keys().filter(|_| !spec.store.is_database());
    let branches =
        engine.map(&replicated.collect_vec(), |&operation| unstable_branch(engine, operation));
    ignored.chain(vacuity::warnings(engine)).chain(branches.into_iter().flatten()).collect()
}

/// Warns of each axiom that the counterexamples take on trust.
pub fn undecided_axioms(spec: &Spec, verdict: &Results) -> Vec<Diagnostic> {
    let axioms = verdict.checks.iter().flat_map(Check::undecided_axioms);
    let warning = |axiom: &Expr| {
        let mut names = Vec::new();
        axiom.walk(&mut |part| match part.kind {
            ExprKind::Call { function, .. } => names.push(&spec.functions[function].name),
            ExprKind::Constant(id) => names.push(&spec.constants[id].name),
            _ => {}
        });
        let about = if names.is_empty() { "" } else { " about " };
        let names = english::quoted(names.into_iter().unique().take(3), ", ");
        let message = format!("could not decide whether the axiom{about}{names} can hold");
        Diagnostic::warning("undecided-axiom", message)
            .at(axiom.span, "no small model of this was found")
            .help("counterexamples leave out what they do not need of it, and take it on trust; a function with a body needs no trust")
    };
    axioms.map(|axiom| warning(&axiom.expr)).collect()
}

fn has_small_model(engine: &Engine, query: &Query) -> bool {
    !engine.ask(query, Effort::Minimal).is_impossible() && engine.find(query, &QUICK).is_some()
}

/// Warns if an effect must change a variable in a way that its `@equals` cannot see.
fn ignored_write(engine: &Engine, id: VariableId) -> Option<Diagnostic> {
    let (spec, variable) = (&*engine.spec, &engine.spec.variables[id]);
    let mut is_lax = Query::default();
    let state = is_lax.add_state(StateOrigin::Free);
    let twin = is_lax.add_state(StateOrigin::Free);
    prove_equal(spec, &mut is_lax, &[id], state, twin);
    let identical = unchanged(spec, id);
    is_lax.assumptions = std::mem::take(&mut is_lax.goals);
    is_lax.prove(identical, Frame::between(twin, state));
    if engine.ask(&is_lax, Effort::Minimal).is_impossible() {
        return None;
    }
    let (_, writer) = spec
        .operations
        .iter_enumerated()
        .filter(|(_, operation)| operation.modifies.contains(&id))
        .find(|(at, operation)| {
            let mut query = enabled(spec, &[*at]);
            let frame = Frame::between(START, query.apply(CallId::FIRST, START));
            let untouched = Expr::all(operation.ensures.clone()).replace(&mut |part| {
                matches!(part.kind, ExprKind::Variable(of, _) if of == id)
                    .then(|| spec.variable(id, Time::Old))
            });
            query.assume(variable.equality.clone(), frame);
            query.prove(untouched, frame);
            has_small_model(engine, &query)
        })?;
    let message = format!("`@equals` ignores what `{}` writes to `{}`", writer.name, variable.name);
    let warning = Diagnostic::warning("ignored-write", message)
        .at(variable.equality.span, "holds of the old and the new value");
    Some(
        warning
            .at(writer.span, "writes it")
            .help("replicas may differ there unnoticed; compare it too, unless that is intended"),
    )
}

/// The conditions on the old state by which an effect branches.
fn branches(engine: &Engine, id: OperationId) -> Vec<Expr> {
    let (operation, mut found) = (&engine.spec.operations[id], Vec::new());
    for clause in &operation.ensures {
        clause.walk(&mut |part| match &part.kind {
            ExprKind::If(condition, ..) | ExprKind::Binary(BinaryOp::Implies, condition, _)
                if reads_state(condition)
                    && !is_open(condition)
                    && !reads_new(condition, &operation.modifies) =>
            {
                found.push(condition.read_at(Time::Now));
            }
            _ => {}
        });
    }
    found
}

/// Notes a branch that a concurrent call can flip.
fn unstable_branch(engine: &Engine, id: OperationId) -> Option<Diagnostic> {
    let spec = &*engine.spec;
    branches(engine, id).into_iter().find_map(|condition| {
        let reads = condition.variables();
        let writers = spec.operations.keys_where(|other| other.modifies.iter().any(|variable| reads.contains(variable)));
        let writer = writers.take(MAX_WRITERS).find(|&writer| {
            let (mut query, own) = (concurrent(spec, id.min(writer), id.max(writer)), CallId::PAIR[usize::from(writer < id)]);
            let after = query.apply(own.other(), START);
            let earlier = condition.read_at(Time::Old);
            query.prove(Expr::binary(BinaryOp::Iff, condition.clone(), earlier), Frame::between(START, after).with_call(own));
            has_small_model(engine, &query)
        })?;
        let message = format!("the effect of `{}` may take another branch at each replica", spec.operations[id].name);
        let help = format!(
            "if the caller is told which, its answer may differ between replicas; `let answer = {};` would check that",
            print::clause(spec, id, &condition)
        );
        let label = format!("a concurrent `{}` can change this", spec.operations[writer].name);
        Some(Diagnostic::note("unstable-branch", message).at(condition.span, label).help(help))
    })
}
