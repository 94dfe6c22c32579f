//! Restrictions: what holds of any two calls of a pair that may run concurrently.

use std::collections::BTreeMap;

use super::Pair;
use crate::spec::{
    BinaryOp, Expr, ExprKind, Operation, OperationId, Parameter, Role, Side, Spec, print,
};

/// Conjuncts by pair, the lower id first. Unlike those of a [`Spec`], they may read the state.
pub type Restrictions = BTreeMap<Pair, Vec<Expr>>;

/// The same expression about the other call.
pub fn mirrored(expr: &Expr) -> Expr {
    expr.replace(&mut |part| {
        let ExprKind::Param(side, index) = part.kind else { return None };
        let other = if side == Side::First { Side::Second } else { Side::First };
        Some(Expr::new(ExprKind::Param(other, index), part.ty.clone(), part.span))
    })
}

/// An operation's expression with each `let` replaced by what it reads.
pub fn without_lets(spec: &Spec, operation: OperationId, expr: &Expr) -> Expr {
    expr.replace(&mut |part| match part.kind {
        ExprKind::Param(_, index) => match &spec.operations[operation].params[index].role {
            Role::Read(read) => Some(without_lets(spec, operation, read)),
            _ => None,
        },
        _ => None,
    })
}

/// The other way round, for a reader. On a database a `let` is read too late to stand for a key.
pub fn with_lets(spec: &Spec, id: OperationId, side: Side, expr: &Expr) -> Expr {
    let operation = &spec.operations[id];
    let lets = operation.preconditions.iter().filter_map(|clause| clause.defines);
    let lets = lets.filter(|&index| !spec.store.is_database() && is_stable(operation, index));
    let readings = lets.map(|index| {
        let read = without_lets(spec, id, &operation.param(Side::First, index));
        (if side == Side::First { read } else { mirrored(&read) }, operation.param(side, index))
    });
    let readings: Vec<_> = readings.filter(|(read, _)| !read.children().is_empty()).collect();
    expr.replace(&mut |part| Some(readings.iter().find(|(read, _)| read.same_as(part))?.1.clone()))
}

pub fn reads_state(expr: &Expr) -> bool {
    expr.contains(&|part| matches!(part.kind, ExprKind::Variable(..)))
}

fn mentions(expr: &Expr, side: Side) -> bool {
    expr.contains(&|part| matches!(part.kind, ExprKind::Param(of, _) if of == side))
}

/// Whether it mentions a bound variable or a type variable that it does not bind itself.
pub fn is_open(expr: &Expr) -> bool {
    let (mut bound, mut is_open) = (Vec::new(), false);
    expr.walk(&mut |part| match &part.kind {
        ExprKind::Bind { locals, .. } => bound.extend(locals),
        ExprKind::Local(local) => is_open |= !bound.contains(&local),
        _ => {}
    });
    is_open || expr.ty.contains(&|ty| matches!(ty, crate::spec::Type::Var(_)))
}

/// The spec under `restrictions`. A term that reads the state becomes a hidden parameter of its
/// call, with the precondition that the two are equal, so that the checks demand it be stable.
pub fn apply(spec: &Spec, restrictions: &Restrictions) -> Spec {
    let mut restricted = spec.clone();
    for (&pair, conjuncts) in restrictions {
        for conjunct in conjuncts {
            let hoisted = conjunct.replace(&mut |part| hoist(&mut restricted, pair, part));
            restricted.restrictions.entry(pair).or_default().push(hoisted);
        }
    }
    restricted
}

/// Demands that what a call reads to compute `key` be stable, and gives the key over those values.
pub(super) fn require_stable(spec: &mut Spec, operation: OperationId, key: &Expr) -> Expr {
    key.replace(&mut |part| hoist(spec, (operation, operation), part))
}

fn hoist(spec: &mut Spec, pair: Pair, term: &Expr) -> Option<Expr> {
    if !reads_state(term) {
        return Some(term.clone());
    }
    match (mentions(term, Side::First), mentions(term, Side::Second)) {
        (true, true) => None,
        _ if is_open(term) => None,
        (true, false) => Some(read_by(spec, pair.0, Side::First, term.clone())),
        (false, true) => Some(read_by(spec, pair.1, Side::Second, mirrored(term))),
        // It belongs to neither call, so both rely on it.
        (false, false) => {
            read_by(spec, pair.1, Side::Second, term.clone());
            Some(read_by(spec, pair.0, Side::First, term.clone()))
        }
    }
}

/// Whether the checks demand that a parameter keep its value, as no `let {:origin}` need.
fn is_stable(operation: &Operation, index: usize) -> bool {
    let Role::Read(read) = &operation.params[index].role else { return true };
    let equation = Expr::binary(BinaryOp::Eq, operation.param(Side::First, index), read.clone());
    let is_stale =
        |part: &Expr| matches!(part.kind, ExprKind::Param(_, at) if !is_stable(operation, at));
    operation.origin_requires.is_empty()
        || operation.requires.iter().any(|it| it.same_as(&equation)) && !read.contains(&is_stale)
}

/// The hidden parameter that holds the value of `own`, a term of the operation; added if need be.
fn read_by(spec: &mut Spec, id: OperationId, side: Side, own: Expr) -> Expr {
    let span = own.span;
    let operation = &spec.operations[id];
    let is_it = |index: &usize| {
        matches!(operation.params[*index].role, Role::Read(_))
            && is_stable(operation, *index)
            && !(spec.store.is_database() && operation.is_let(*index))
            && without_lets(spec, id, &operation.param(Side::First, *index)).same_as(&own)
    };
    let index = (0..operation.params.len()).find(is_it).unwrap_or(operation.params.len());
    if index == operation.params.len() {
        let name = print::clause(spec, id, &with_lets(spec, id, Side::First, &own));
        let operation = &mut spec.operations[id];
        operation.params.push(Parameter {
            name,
            ty: own.ty.clone(),
            role: Role::Read(own.clone()),
            span,
        });
        let unchanged = Expr::binary(BinaryOp::Eq, operation.param(Side::First, index), own);
        operation.requires.push(unchanged.at(span));
    }
    spec.operations[id].param(side, index)
}

/// As a restrictions file has it: `@1 != @3`.
pub fn by_position(spec: &Spec, pair: Pair, expr: &Expr) -> String {
    let offset = spec.operations[pair.0].declared_params().len();
    print::expr(spec, expr, &|side, index| {
        format!("@{}", index + 1 + if side == Side::Second { offset } else { 0 })
    })
}

/// As a person reads it: `client != client'`, or `enroll.c != deleteCourse.c`.
pub fn by_name(spec: &Spec, pair: Pair, expr: &Expr) -> String {
    let expr = with_lets(spec, pair.1, Side::Second, &with_lets(spec, pair.0, Side::First, expr));
    print::expr(spec, &expr, &|side, index| {
        let operation = &spec.operations[if side == Side::First { pair.0 } else { pair.1 }];
        let name = &operation.params[index].name;
        match side {
            _ if pair.0 != pair.1 => format!("{}.{name}", operation.name),
            Side::First => name.clone(),
            Side::Second => format!("{name}'"),
        }
    })
}
