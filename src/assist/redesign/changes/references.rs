//! The clauses of the invariant which say that something refers only to what is there.

use std::collections::BTreeSet;

use itertools::Itertools;

use crate::assist::redesign::sites::{Column, Slot, with_calls_unfolded};
use crate::spec::rewrite::substitute;
use crate::spec::transaction::absent_values;
use crate::spec::{BinaryOp, Binder, Expr, ExprKind, Local, OperationId, Spec, VariableId, print};

/// `forall bound :: premises ==> target is there`
pub struct Reference {
    bound: Vec<Local>,
    premises: Vec<Expr>,
    target: Slot,
}

/// The bound variables of a clause, its premises, and each thing that it concludes.
pub fn implications(clause: &Expr) -> Vec<(Vec<Local>, Vec<Expr>, Expr)> {
    let inside = |body: &Expr, locals: &[Local], premises: &[Expr]| {
        let inner = implications(body).into_iter();
        inner
            .map(|(bound, more, it)| ([locals, &bound].concat(), [premises, &more].concat(), it))
            .collect()
    };
    match &clause.kind {
        ExprKind::Bind { binder: Binder::Forall, type_params, locals, body }
            if type_params.is_empty() =>
        {
            inside(body, locals, &[])
        }
        ExprKind::Binary(BinaryOp::Implies, premise, body) => {
            inside(body, &[], &premise.conjuncts())
        }
        ExprKind::And(parts) => parts.iter().flat_map(implications).collect(),
        _ => vec![(Vec::new(), Vec::new(), clause.clone())],
    }
}

pub fn to(spec: &Spec, column: &Column) -> Vec<Reference> {
    let clauses = spec.invariant.iter().flat_map(|it| implications(&with_calls_unfolded(spec, it)));
    let references = clauses.filter_map(|(bound, premises, conclusion)| {
        let target = Slot::present_in(spec, &conclusion).filter(|it| it.column == *column)?;
        (!premises.is_empty()).then_some(Reference { bound, premises, target })
    });
    references.collect()
}

impl Reference {
    /// The variables that say who refers to what.
    pub fn variables(&self) -> BTreeSet<VariableId> {
        self.premises.iter().chain(&self.target.keys).flat_map(Expr::variables).collect()
    }

    /// The row whose presence is the reference.
    pub fn holder(&self, spec: &Spec) -> Option<Slot> {
        self.premises.iter().find_map(|it| Slot::present_in(spec, it))
    }

    /// The statement of an operation that removes every reference to the target at `keys`.
    pub fn cascade(&self, spec: &Spec, id: OperationId, keys: &[Expr]) -> Option<String> {
        let (holder, mut fixed) = (self.holder(spec)?, Vec::new());
        let mut guards = self.premises.clone();
        guards.retain(|it| !it.same_as(&holder.expr));
        for (own, key) in self.target.keys.iter().zip(keys) {
            match &own.kind {
                ExprKind::Local(local) => fixed.push((local.clone(), key.clone())),
                _ => guards.push(Expr::binary(BinaryOp::Eq, own.clone(), key.clone())),
            }
        }
        // A bound variable must not hide a parameter.
        let is_param = |name: &str| spec.operations[id].params.iter().any(|it| it.name == name);
        let free = self.bound.iter().filter(|it| fixed.iter().all(|(local, _)| local != *it));
        let renamed = free
            .map(|it| {
                let name =
                    if is_param(&it.name) { format!("{}'", it.name) } else { it.name.clone() };
                (it.clone(), Local::new(name, it.ty.clone(), it.span))
            })
            .collect_vec();
        fixed.extend(renamed.iter().map(|(old, new)| (old.clone(), new.expr())));
        let show = |expr: &Expr| print::clause(spec, id, &substitute(expr, &[], &fixed));
        let statement =
            format!("{} := {};", show(&holder.expr), show(absent_values(&holder.expr.ty).first()?));
        let bindings = renamed.iter().map(|(_, it)| format!("{}: {}", it.name, it.ty)).join(", ");
        Some(match (bindings.is_empty(), guards.is_empty()) {
            (true, true) => statement,
            (true, false) => format!("if ({}) {{ {statement} }}", show(&Expr::all(guards))),
            (false, true) => format!("forall {bindings} {{ {statement} }}"),
            (false, false) => {
                format!("forall {bindings} | {} {{ {statement} }}", show(&Expr::all(guards)))
            }
        })
    }
}
