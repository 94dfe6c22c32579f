//! Which of the invariants that hold on one replica also hold on several.
//!
//! It is the proof rule of `check`, kept to what is left of a spec once all that concurrency can
//! disturb is taken out: unstable preconditions, variables that may diverge, and what rests on them.

use std::collections::BTreeSet;

use itertools::Itertools;
use typed_index_collections::TiVec;

use crate::assist::{parts, prove};
use crate::prover::engine::{Effort, Engine};
use crate::spec::effect::unchanged;
use crate::spec::query::{CallId, Frame, Query, StateId};
use crate::spec::{Expr, ExprKind, OperationId, Spec, Time, VariableId};
use crate::verify::check::obligation::{self, START};
use crate::verify::check::{self, Checker, Footprints, Kind, Pair, Status, Subject};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum UnderConcurrency {
    /// Proved, under the spec's restrictions.
    Survives,
    /// Two concurrent calls of each of these pairs break it, from a state that meets all the facts.
    Broken(Vec<Pair>),
    /// No one pair is known to break it, but its proof rests on something that may not survive.
    Undecided,
}

/// `facts` must be inductive together, and hold at the start.
pub fn fates(engine: &Engine, facts: &[Expr]) -> Vec<UnderConcurrency> {
    let whole = engine.for_spec(Spec { invariant: facts.to_vec(), ..(*engine.spec).clone() });
    let footprints = Footprints::of(&whole.spec);
    let survivors = survivors(&whole, &footprints);
    let spec = &*whole.spec;
    let touched: TiVec<OperationId, _> = spec.operations.iter().map(parts::touched_by).collect();
    let disturbs = |a: OperationId, b: OperationId| {
        let (one, other) = (&spec.operations[a], &spec.operations[b]);
        !other.modifies.is_empty() && one.modifies.iter().any(|id| touched[b].contains(id))
    };
    // Any other two calls might as well have been made in turn.
    let meeting =
        check::pairs(spec).filter(|&(a, b)| disturbs(a, b) || disturbs(b, a)).collect_vec();
    whole.map(facts, |fact| {
        if survivors.contains(fact) {
            return UnderConcurrency::Survives;
        }
        let breaks = |&(first, second): &Pair| {
            let mut query = obligation::concurrent(spec, first, second);
            // Both are made here, so that an `{:origin}` check is not the cause by itself.
            CallId::PAIR.into_iter().for_each(|call| query.assume_made_at(spec, call, START));
            for state in obligation::apply_both_ways(&mut query) {
                query.prove(fact.clone(), Frame::at(state));
            }
            whole.ask(&query, Effort::Quick).found().is_some()
        };
        let writes = |&(a, b): &Pair| [a, b].iter().any(|&op| prove::is_written_by(spec, op, fact));
        let pairs = meeting.iter().copied().filter(writes).filter(breaks).collect_vec();
        if pairs.is_empty() { UnderConcurrency::Undecided } else { UnderConcurrency::Broken(pairs) }
    })
}

fn survivors(whole: &Engine, footprints: &Footprints) -> Vec<Expr> {
    let mut spec = (*whole.spec).clone();
    let mut diverging = BTreeSet::new();
    loop {
        let engine = whole.for_spec(spec.clone());
        let pairs = check::pairs(&spec).filter(|&(a, b)| footprints.interfere(a, b)).collect_vec();
        let disturbed = engine.map(&pairs, |&pair| disturbed_by(&engine, pair));
        let (unstable, variables): (Vec<_>, Vec<_>) = disturbed.into_iter().unzip();
        diverging.extend(variables.into_iter().flatten());
        let unsettled = may_have_no_outcome(&engine);
        diverging.extend(&unsettled);
        spread(&spec, &mut diverging);
        let unsafe_facts = engine.map(&spec.operations.keys().collect_vec(), |&operation| {
            let mut query = obligation::enabled(&spec, &[operation]);
            let after = query.apply(CallId::FIRST, START);
            let at_risk =
                footprints.invariant_over(&whole.spec, &spec.operations[operation].modifies);
            failing(
                &engine,
                &query,
                Frame::at(after),
                at_risk.filter(|fact| spec.invariant.contains(fact)),
            )
        });
        let lost: Vec<Expr> = unstable.into_iter().chain(unsafe_facts).flatten().collect();
        let count = spec.invariant.len();
        spec.invariant.retain(|it| !lost.contains(it) && it.variables().is_disjoint(&unsettled));
        let mut has_changed = !lost.is_empty() || spec.invariant.len() < count;
        for operation in &mut spec.operations {
            let is_lost = |clause: &mut Expr| {
                lost.contains(clause) || !clause.variables().is_disjoint(&diverging)
            };
            let demoted = operation.requires.extract_if(.., is_lost).collect_vec();
            has_changed |= !demoted.is_empty();
            operation.origin_requires.extend(demoted);
        }
        if !has_changed {
            return spec.invariant;
        }
    }
}

/// The variables of the effects that a replica may be unable to apply. Of those, every claim about
/// the outcome would be proved.
fn may_have_no_outcome(engine: &Engine) -> BTreeSet<VariableId> {
    let operations = &engine.spec.operations;
    let checker = Checker::new(engine, Effort::Moderate);
    let is_total =
        |id| checker.check(&Subject::new(Kind::Totality, &[id])).status() == Status::Proved;
    let partial = operations.keys().filter(|&id| !is_total(id));
    partial.flat_map(|id| operations[id].modifies.clone()).collect()
}

fn failing<'e>(
    engine: &Engine,
    query: &Query,
    frame: Frame,
    goals: impl IntoIterator<Item = &'e Expr>,
) -> Vec<Expr> {
    let goals = frame.claims(goals).collect_vec();
    prove::unproved(engine, query, &goals).into_iter().map(|at| goals[at].expr.clone()).collect()
}

/// The preconditions that a pair may break, and the variables that it may leave different. An
/// operation with itself also shows where its effect has several outcomes.
fn disturbed_by(engine: &Engine, (first, second): Pair) -> (Vec<Expr>, Vec<VariableId>) {
    let spec = &*engine.spec;
    let concurrent = obligation::concurrent(spec, first, second);
    let mut unstable = Vec::new();
    for call in CallId::PAIR.into_iter().take(if first == second { 1 } else { 2 }) {
        let mut query = concurrent.clone();
        let frame = Frame::at(query.apply(call, START)).with_call(call.other());
        let guards = spec.operations[query.calls[call.other()]].requires.iter();
        let at_risk = guards.filter(|guard| prove::is_written_by(spec, query.calls[call], guard));
        unstable.extend(failing(engine, &query, frame, at_risk));
    }
    let differing = |query: &Query, [one, other]: [StateId; 2]| {
        let same = |id| unchanged(spec, id);
        let goals = obligation::modified(spec, query).into_iter().map(same).collect_vec();
        let failed = failing(engine, query, Frame::between(one, other), &goals);
        failed.iter().flat_map(Expr::variables).collect_vec()
    };
    let mut query = concurrent;
    let ends = obligation::apply_both_ways(&mut query);
    let mut variables = differing(&query, ends);
    if first == second {
        let mut query = obligation::enabled(spec, &[first]);
        let ends = [CallId::FIRST; 2].map(|call| query.apply(call, START));
        variables.extend(differing(&query, ends));
    }
    (unstable, variables)
}

/// Adds the variables whose new value an effect ties to one that may diverge.
fn spread(spec: &Spec, diverging: &mut BTreeSet<VariableId>) {
    loop {
        let count = diverging.len();
        for operation in &spec.operations {
            for clause in &operation.ensures {
                if !clause.variables().is_disjoint(diverging) {
                    let is_set = |id: &&VariableId| {
                        clause.contains(&|e| matches!(e.kind, ExprKind::Variable(own, Time::Now) if own == **id))
                    };
                    diverging.extend(operation.modifies.iter().filter(is_set));
                }
            }
        }
        if diverging.len() == count {
            return;
        }
    }
}
