//! The checks of a polymorphic spec, whose quantifiers range over endlessly many types.
//!
//! No finite search decides these, so there are two, and each may claim one thing. Every model in a
//! [`Scope::faithful`] extends to all types: it shows that a check has an example. Every real
//! example shrinks to a model in a [`Scope::sufficient`]: none there shows that there is none.
//! Both arguments hold only of what `generate::polymorphic` writes.

mod circuit;
mod ground;
mod scope;

use itertools::Itertools;

use super::truth::Subject;
use crate::spec::{BinaryOp, Binder, Expr, ExprKind, Spec, UnaryOp, VariableId};
use ground::{Call, Claim, Grounder};
use scope::{Scope, Witnesses};

#[derive(Debug, PartialEq)]
pub enum Judgement {
    /// An example was found where one is claimed, or none where none is.
    Agreed,
    Wrong,
    /// An example is claimed that was neither found nor ruled out.
    Unconfirmed,
}

pub struct AllTypes<'a> {
    spec: &'a Spec,
    faithful: Grounder<'a>,
}

impl<'a> AllTypes<'a> {
    pub fn new(spec: &'a Spec) -> AllTypes<'a> {
        AllTypes { spec, faithful: Grounder::new(spec, Scope::faithful(spec)) }
    }

    pub fn subjects(&self) -> Vec<Subject> {
        let operations = self.spec.operations.keys();
        let singles = operations.clone().map(|id| vec![id]);
        let pairs = operations.combinations_with_replacement(2);
        let mut subjects = vec![("axioms", Vec::new()), ("equals", Vec::new())];
        let kinds = ["safety", "absurdity", "completeness", "totality"];
        subjects.extend(kinds.into_iter().cartesian_product(singles));
        let kinds = ["opposition", "stability", "commutativity"];
        subjects.extend(kinds.into_iter().cartesian_product(pairs));
        subjects
    }

    /// Judges the claim that a check has an example, or that it has none.
    pub fn judge(&mut self, subject: &Subject, has_example: bool) -> Judgement {
        let (spec, cases) = (self.spec, cases(self.spec, subject));
        let is_impossible = |claims: &Vec<Claim>| {
            let operations = subject.1.iter().map(|&id| &spec.operations[id]);
            let params: usize = operations.map(|operation| operation.params.len()).sum();
            let mut needed = Witnesses { types: 0, values: spec.constants.len() + params };
            claims.iter().for_each(|claim| count_witnesses(spec, &claim.expr, true, &mut needed));
            !Grounder::new(spec, Scope::sufficient(spec, needed)).has_model(claims)
        };
        match (cases.iter().any(|claims| self.faithful.has_model(claims)), has_example) {
            (true, true) | (false, false) => Judgement::Agreed,
            (true, false) => Judgement::Wrong,
            (false, true) if cases.iter().all(is_impossible) => Judgement::Wrong,
            (false, true) => Judgement::Unconfirmed,
        }
    }
}

/// The ways in which a check can have an example, each as claims that must hold together.
fn cases(spec: &Spec, (kind, operations): &Subject) -> Vec<Vec<Claim>> {
    let calls: Vec<Call> = operations.iter().copied().zip(0..).collect();
    let operation = |(id, _): Call| &spec.operations[id];
    let at = |exprs: &[Expr], call: Option<Call>, old: &[Call], now: &[Call]| {
        let claim =
            |expr: &Expr| Claim { expr: expr.clone(), call, old: old.into(), now: now.into() };
        exprs.iter().map(claim).collect_vec()
    };
    let fails = |exprs: &[Expr]| [Expr::all(exprs.to_vec()).negated()];
    let run = |order: &[Call]| {
        let step = |(done, &call): (usize, &Call)| {
            at(&operation(call).ensures, Some(call), &order[..done], &order[..=done])
        };
        order.iter().enumerate().flat_map(step).collect_vec()
    };
    let mut start =
        [at(&spec.axioms, None, &[], &[]), at(&spec.invariant, None, &[], &[])].concat();
    start.extend(calls.iter().flat_map(|&it| at(&operation(it).requires, Some(it), &[], &[])));
    let rests = match (*kind, &calls[..]) {
        ("axioms" | "opposition", _) => vec![Vec::new()],
        ("absurdity", _) => vec![run(&calls)],
        ("safety", _) => {
            vec![[run(&calls), at(&fails(&spec.invariant), None, &[], &calls)].concat()]
        }
        ("stability", &[one, two]) => {
            let breaks = |(writer, reader)| {
                let broken = at(&fails(&operation(reader).requires), Some(reader), &[], &[writer]);
                [run(&[writer]), broken].concat()
            };
            [(one, two), (two, one)].map(breaks).into()
        }
        ("commutativity", &[one, two]) => {
            let orders = [run(&[one, two]), run(&[two, one])].concat();
            let modified = operations.iter().flat_map(|&id| &spec.operations[id].modifies);
            let differs = |&id: &VariableId| {
                let equality = std::slice::from_ref(&spec.variables[id].equality);
                [orders.clone(), at(&fails(equality), None, &[one, two], &[two, one])].concat()
            };
            modified.unique().map(differs).collect()
        }
        // Each effect defines the new state, and each `@equals` is `==`.
        _ => Vec::new(),
    };
    rests.into_iter().map(|rest| [start.clone(), rest].concat()).collect()
}

/// Adds the types and values that it may take to show that `expr` has the given truth.
fn count_witnesses(spec: &Spec, expr: &Expr, truth: bool, needed: &mut Witnesses) {
    let mut add = |types: usize, values: usize| {
        needed.types += types;
        needed.values += values;
    };
    let parts: Vec<(&Expr, bool)> = match &expr.kind {
        // No quantifier is generated inside another.
        ExprKind::Bind { binder, type_params, locals, .. } => {
            if truth == (*binder == Binder::Exists) {
                add(type_params.len(), locals.len());
            }
            return;
        }
        ExprKind::Binary(op, left, _) if left.ty.as_map().is_some() => {
            let map = left.ty.as_map().expect("a map");
            if truth == (*op == BinaryOp::Ne) {
                add(map.params as usize, map.keys.len());
            }
            return;
        }
        ExprKind::Call { function, .. } => {
            Vec::from_iter(spec.functions[*function].body().map(|body| (body, truth)))
        }
        ExprKind::Unary(UnaryOp::Not, part) => vec![(part, !truth)],
        ExprKind::Binary(BinaryOp::Implies, premise, then) => {
            vec![(premise, !truth), (then, truth)]
        }
        ExprKind::And(parts) | ExprKind::Or(parts) => parts.iter().map(|it| (it, truth)).collect(),
        _ => expr.children().into_iter().cartesian_product([true, false]).collect(),
    };
    parts.into_iter().for_each(|(part, truth)| count_witnesses(spec, part, truth, needed));
}
