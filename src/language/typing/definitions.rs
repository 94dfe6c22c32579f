//! An axiom that defines a function outright becomes its body.
//!
//! The two mean the same. But a function without a body is a finite table in a counterexample, and
//! no table meets `forall n: int :: twice(n) == n + n`.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::callees;
use crate::spec::{BinaryOp, Binder, Definition, Expr, ExprKind, FunctionId, Local, Spec};

pub(super) fn turn_into_bodies(spec: &mut Spec) {
    for axiom in std::mem::take(&mut spec.axioms) {
        match definition(spec, &axiom) {
            Some((id, params, body)) => {
                let function = &mut spec.functions[id];
                (function.params, function.definition) = (params, Definition::Body(body));
            }
            None => spec.axioms.push(axiom),
        }
    }
}

/// Reads `forall x, y :: f(x, y) == e`, where `e` does not lead back to `f`.
fn definition(spec: &Spec, axiom: &Expr) -> Option<(FunctionId, Vec<Local>, Expr)> {
    let ExprKind::Bind { binder: Binder::Forall, type_params, locals, body } = &axiom.kind else {
        return None;
    };
    let ExprKind::Binary(BinaryOp::Eq | BinaryOp::Iff, left, right) = &body.kind else {
        return None;
    };
    [(left, right), (right, left)].into_iter().find_map(|(call, value)| {
        let ExprKind::Call { function, type_args, args } = &call.kind else { return None };
        let as_local = |arg: &Expr| {
            if let ExprKind::Local(local) = &arg.kind { Some(local.clone()) } else { None }
        };
        let params: Vec<Local> = args.iter().map(as_local).collect::<Option<_>>()?;
        let is_general = type_params.is_empty()
            && type_args.is_empty()
            && params.len() == locals.len()
            && params.iter().all_unique();
        let is_open = matches!(spec.functions[*function].definition, Definition::Open);
        (is_general && is_open && call.ty == value.ty && !reaches(spec, value, *function))
            .then(|| (*function, params, value.clone()))
    })
}

fn reaches(spec: &Spec, expr: &Expr, target: FunctionId) -> bool {
    let (mut open, mut seen) = (callees(expr), BTreeSet::new());
    while let Some(id) = open.pop() {
        if seen.insert(id) {
            open.extend(spec.functions[id].body().map(callees).unwrap_or_default());
        }
    }
    seen.contains(&target)
}
