//! Warns where `{:fresh}` or `{:replica}` is all that keeps two calls from being concurrent.

use itertools::Itertools;

use crate::prover::engine::{Effort, Engine};
use crate::spec::query::{CallId, Claim, Frame, Query};
use crate::spec::{BinaryOp, Expr, ExprKind, OperationId, Parameter, Role, Side, Spec};
use crate::text::diagnostic::Diagnostic;
use crate::verify::check::obligation::{concurrent, enabled, parameter_facts};
use crate::verify::check::{self, Footprints, Pair, START};

/// One warning for each parameter to blame.
pub(super) fn warnings(engine: &Engine) -> Vec<Diagnostic> {
    // Two operations that share no variable would pass their checks anyway.
    let footprints = Footprints::of(&engine.spec);
    let pairs = check::pairs(&engine.spec).filter(|&(a, b)| a == b || footprints.interfere(a, b));
    let of_pairs = engine.map(&pairs.collect_vec(), |&pair| of_pair(engine, pair));
    let operations = engine.spec.operations.keys().collect_vec();
    let of_twins = engine.map(&operations, |&id| of_equal_arguments(engine, id));
    let all = of_pairs.into_iter().chain(of_twins).flatten();
    all.unique_by(Diagnostic::span).collect()
}

/// That two arguments differ, and the parameter whose attribute says so.
struct Promise<'a> {
    fact: Expr,
    param: &'a Parameter,
}

impl Promise<'_> {
    fn is_fresh(&self) -> bool {
        matches!(self.param.role, Role::Fresh)
    }
}

fn promises(spec: &Spec, (first, second): Pair) -> Vec<Promise<'_>> {
    let promise = |fact: Expr| {
        let params = fact.children().into_iter().filter_map(|argument| match argument.kind {
            ExprKind::Param(Side::First, index) => Some(&spec.operations[first].params[index]),
            ExprKind::Param(Side::Second, index) => Some(&spec.operations[second].params[index]),
            _ => None,
        });
        let param = params.min_by_key(|param| !matches!(param.role, Role::Fresh))?;
        Some(Promise { fact, param })
    };
    parameter_facts(spec, first, second).into_iter().filter_map(promise).collect()
}

fn assuming<'a>(mut query: Query, facts: impl IntoIterator<Item = &'a Expr>) -> Query {
    query
        .assumptions
        .extend(Frame::at(START).with_calls(CallId::FIRST, CallId::SECOND).claims(facts));
    query
}

/// The promise to blame, if two calls that meet `given` would be concurrent but for the `suspects`.
fn culprit<'a>(
    engine: &Engine,
    (first, second): Pair,
    given: &[Expr],
    suspects: &'a [Promise<'a>],
) -> Option<&'a Promise<'a>> {
    let spec = &*engine.spec;
    let rule_out = |promises: &[Promise]| {
        let facts = given.iter().chain(promises.iter().map(|promise| &promise.fact));
        engine.ask(&assuming(enabled(spec, &[first, second]), facts), Effort::Quick).is_impossible()
    };
    if suspects.is_empty() || !rule_out(suspects) {
        return None;
    }
    // Calls that a lock or a precondition keeps apart anyway owe nothing to the attribute.
    let mut without = assuming(concurrent(spec, first, second), given);
    for suspect in suspects {
        // A restriction that says the same comes later, and stays.
        let is_it =
            |claim: &Claim| claim.frame.calls == CallId::PAIR && claim.expr.same_as(&suspect.fact);
        without.assumptions.remove(without.assumptions.iter().position(is_it)?);
    }
    if engine.ask(&without, Effort::Quick).is_impossible() {
        return None;
    }
    let needed = (1..suspects.len()).find(|&count| rule_out(&suspects[..count]));
    suspects.get(needed.unwrap_or(suspects.len()) - 1)
}

fn of_pair(engine: &Engine, pair: Pair) -> Option<Diagnostic> {
    let spec = &*engine.spec;
    let (first, second) = (&spec.operations[pair.0].name, &spec.operations[pair.1].name);
    let calls = match pair.0 == pair.1 {
        true => format!("two `{first}` calls"),
        false => format!("`{first}` and `{second}`"),
    };
    Some(diagnostic(culprit(engine, pair, &[], &promises(spec, pair))?, &calls))
}

/// An id that follows from the state and the other arguments hides just the calls that collide.
fn of_equal_arguments(engine: &Engine, id: OperationId) -> Option<Diagnostic> {
    let operation = &engine.spec.operations[id];
    let plain = operation.params.iter().positions(|param| matches!(param.role, Role::Plain));
    let same = |index| {
        let [one, other] = [Side::First, Side::Second].map(|side| operation.param(side, index));
        Expr::binary(BinaryOp::Eq, one, other)
    };
    let alike = plain.map(same).collect_vec();
    if alike.is_empty() {
        return None;
    }
    let mut promises = promises(&engine.spec, (id, id));
    promises.retain(Promise::is_fresh);
    let calls = format!("two `{}` calls with otherwise equal arguments", operation.name);
    Some(diagnostic(culprit(engine, (id, id), &alike, &promises)?, &calls))
}

fn diagnostic(promise: &Promise, calls: &str) -> Diagnostic {
    let (attribute, help) = if promise.is_fresh() {
        (
            "{:fresh}",
            "a value that the state dictates is not fresh; drop the attribute, or let the caller choose the value",
        )
    } else {
        (
            "{:replica}",
            "that is right only if a single replica at a time may make these calls; otherwise drop the attribute",
        )
    };
    let message = format!(
        "`{attribute}` alone keeps {calls} from being concurrent, so nothing is checked of them"
    );
    Diagnostic::warning("vacuous-pair", message)
        .at(promise.param.span, "assumed to differ between the calls, but in one state it cannot")
        .help(help)
}
