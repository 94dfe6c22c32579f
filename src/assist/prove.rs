//! The questions that mining and the replay of logs put to the prover. Only a proof counts as yes.
//!
//! Candidates are many and guesses, so one that resists a brief attempt is given up.

use itertools::Itertools;
use typed_index_collections::ti_vec;

use crate::prover::engine::{Answer, Effort, Engine};
use crate::spec::query::{Claim, Frame, Query, StateId, StateOrigin};
use crate::spec::rewrite::substitute;
use crate::spec::{Binder, ConstantId, Expr, ExprKind, Local, OperationId, Spec};
use crate::text::source::Span;
use crate::verify::check::obligation::{self, START};

pub fn constant(spec: &Spec, id: ConstantId) -> Expr {
    Expr::new(ExprKind::Constant(id), spec.constants[id].ty.clone(), Span::default())
}

/// Any state that meets `facts`.
pub fn given(facts: &[Expr]) -> Query {
    let assumptions = Frame::at(START).claims(facts).collect();
    Query { states: ti_vec![StateOrigin::Free], assumptions, ..Query::default() }
}

/// A call made in a state that meets `facts`, and the state after it.
pub fn step(spec: &Spec, facts: &[Expr], operation: OperationId) -> (Query, StateId) {
    let mut query = given(facts);
    let call = query.add_call(operation);
    query.assume_made_at(spec, call, START);
    let after = query.apply(call, START);
    (query, after)
}

/// The query with these goals, whose leading `forall`s become shared free variables. One set of
/// witnesses in place of one for each goal leaves far fewer instances of the assumptions.
pub fn with_goals(query: &Query, goals: impl IntoIterator<Item = Claim>) -> Query {
    let mut shared: Vec<Local> = Vec::new();
    let open = |Claim { expr, frame }: Claim| match &expr.kind {
        ExprKind::Bind { binder: Binder::Forall, type_params, locals, body }
            if type_params.is_empty() =>
        {
            let mut taken: Vec<Local> = Vec::new();
            for local in locals {
                let free = shared.iter().find(|it| it.ty == local.ty && !taken.contains(it));
                taken.push(free.cloned().unwrap_or_else(|| {
                    shared.push(Local::new(local.name.clone(), local.ty.clone(), local.span));
                    shared[shared.len() - 1].clone()
                }));
            }
            let values = locals.iter().cloned().zip(taken.iter().map(Local::expr)).collect_vec();
            Claim { expr: substitute(body, &[], &values), frame }
        }
        _ => Claim { expr, frame },
    };
    let goals = goals.into_iter().map(open).collect();
    Query { goals, locals: [query.locals.clone(), shared].concat(), ..query.clone() }
}

pub fn follows(engine: &Engine, query: &Query, goal: Claim) -> bool {
    engine.ask(&with_goals(query, [goal]), Effort::Quick).is_impossible()
}

/// The indices of the goals that are not proved.
pub fn unproved(engine: &Engine, query: &Query, goals: &[Claim]) -> Vec<usize> {
    let (mut open, mut failed) = ((0..goals.len()).collect_vec(), Vec::new());
    while !open.is_empty() {
        match engine
            .ask(&with_goals(query, open.iter().map(|&at| goals[at].clone())), Effort::Quick)
        {
            Answer::Impossible => break,
            Answer::Found(found) => failed.push(open.remove(found.failed_goal().unwrap_or(0))),
            _ if open.len() == 1 => failed.append(&mut open),
            _ => failed
                .extend(open.drain(..).filter(|&at| !follows(engine, query, goals[at].clone()))),
        }
    }
    failed
}

pub fn is_written_by(spec: &Spec, operation: OperationId, fact: &Expr) -> bool {
    fact.variables().iter().any(|id| spec.operations[operation].modifies.contains(id))
}

/// The indices of the `facts` that some operation is not proved to keep, given all of them.
pub fn not_kept(engine: &Engine, facts: &[Expr]) -> Vec<usize> {
    let spec = &engine.spec;
    let failed = engine.map(&spec.operations.keys().collect_vec(), |&operation| {
        let (query, after) = step(spec, facts, operation);
        let at_risk =
            facts.iter().positions(|fact| is_written_by(spec, operation, fact)).collect_vec();
        let goals = Frame::at(after).claims(at_risk.iter().map(|&at| &facts[at])).collect_vec();
        unproved(engine, &query, &goals).into_iter().map(|at| at_risk[at]).collect_vec()
    });
    failed.into_iter().flatten().sorted().dedup().collect()
}

/// The indices of the `facts` that are not proved to hold at the start and to be kept.
pub fn not_inductive(engine: &Engine, facts: &[Expr]) -> Vec<usize> {
    let at_start = Frame::at(START).claims(facts).collect_vec();
    let failed = unproved(engine, &obligation::initial(&engine.spec), &at_start);
    failed.into_iter().chain(not_kept(engine, facts)).sorted().dedup().collect()
}
