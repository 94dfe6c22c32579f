//! Takes conditions apart into atoms, and puts quantifiers only where they are needed.

use itertools::Itertools;

use super::bounds;
use crate::spec::rewrite::{Aliasing, simplified, substitute};
use crate::spec::{BinaryOp, Binder, Expr, ExprKind, Local, Spec, Type, UnaryOp};

pub fn with_sign(expr: &Expr, holds: bool) -> Expr {
    if holds { expr.clone() } else { expr.negated() }
}

fn is_connective(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::And(_) | ExprKind::Or(_) | ExprKind::Unary(UnaryOp::Not, _) => true,
        ExprKind::If(..) => expr.ty == Type::Bool,
        ExprKind::Binary(_, left, right) => left.ty == Type::Bool && right.ty == Type::Bool,
        _ => false,
    }
}

/// The conditions of which `expr` is a Boolean combination.
pub fn atoms(expr: &Expr) -> Vec<Expr> {
    match expr {
        _ if is_connective(expr) => expr.children().into_iter().flat_map(atoms).collect(),
        _ if expr.as_bool().is_some() => Vec::new(),
        _ => vec![expr.clone()],
    }
}

/// The value of `expr`, if what is known of its atoms settles it.
pub fn truth(expr: &Expr, of_atom: &dyn Fn(&Expr) -> Option<bool>) -> Option<bool> {
    if !is_connective(expr) {
        return expr.as_bool().or_else(|| of_atom(expr));
    }
    let parts = expr.children().into_iter().map(|part| truth(part, of_atom)).collect_vec();
    let settled_by = |decisive: bool, parts: &[Option<bool>]| match parts {
        _ if parts.contains(&Some(decisive)) => Some(decisive),
        _ => (!parts.contains(&None)).then_some(!decisive),
    };
    match (&expr.kind, &parts[..]) {
        (ExprKind::And(_), _) => settled_by(false, &parts),
        (ExprKind::Or(_), _) => settled_by(true, &parts),
        (ExprKind::If(..), &[condition, then, otherwise]) => {
            [otherwise, then][usize::from(condition?)]
        }
        (ExprKind::Binary(BinaryOp::Implies, ..), &[left, right]) => {
            settled_by(true, &[left.map(|value| !value), right])
        }
        (ExprKind::Binary(op, ..), &[left, right]) => {
            Some((left? == right?) != (*op == BinaryOp::Ne))
        }
        (_, &[operand]) => Some(!operand?),
        _ => None,
    }
}

/// Conjuncts that hold exactly if some values of `locals` make all of `conjuncts` hold.
pub fn exists(spec: &Spec, locals: &[Local], conjuncts: &[Expr]) -> Vec<Expr> {
    let mut open = conjuncts.iter().flat_map(Expr::conjuncts).collect_vec();
    while let Some((at, definition)) =
        open.iter().enumerate().find_map(|(at, part)| Some((at, definition(part, locals)?)))
    {
        open.remove(at);
        let definitions = [definition];
        open = open
            .iter()
            .flat_map(|part| {
                simplified(spec, &substitute(part, &[], &definitions), Aliasing::Possible)
                    .conjuncts()
            })
            .collect();
    }
    for local in locals.iter().filter(|local| local.ty == Type::Int) {
        let is_about = |part: &&Expr| part.mentions(std::slice::from_ref(local));
        let about = open.iter().filter(is_about).cloned().collect_vec();
        if let Some(rest) = bounds::eliminate(local, &about) {
            open.retain(|part| !about.contains(part));
            open.extend(rest.conjuncts());
        }
    }
    open.retain(|part| part.as_bool() != Some(true));
    let mut parts = Vec::new();
    while !open.is_empty() {
        let first = open.remove(0);
        let (bound, group) = tied_to(first, locals, &mut open);
        // Bound anew, so that `locals` can later be put inside without being captured.
        parts.push(substitute(
            &Expr::quantified(Binder::Exists, bound, Expr::all(group)),
            &[],
            &[],
        ));
    }
    parts
}

/// Takes from `others` those that `locals` link to `first`, however indirectly.
pub fn tied_to(first: Expr, locals: &[Local], others: &mut Vec<Expr>) -> (Vec<Local>, Vec<Expr>) {
    let mut group = vec![first];
    loop {
        let is_used =
            |local: &&Local| group.iter().any(|part| part.mentions(std::slice::from_ref(*local)));
        let bound = locals.iter().filter(is_used).cloned().collect_vec();
        match others.iter().position(|other| other.mentions(&bound)) {
            Some(at) => group.push(others.remove(at)),
            None => return (bound, group),
        }
    }
}

/// The value that `conjunct` forces on one of `locals`.
fn definition(conjunct: &Expr, locals: &[Local]) -> Option<(Local, Expr)> {
    conjunct.equations().into_iter().find_map(|(side, value)| match &side.kind {
        ExprKind::Local(local)
            if locals.contains(local)
                && side.ty == value.ty
                && !value.mentions(std::slice::from_ref(local))
                && is_small(&value) =>
        {
            Some((local.clone(), value))
        }
        _ => None,
    })
}

/// Whether `expr` is still worth copying, and reading.
pub fn is_small(expr: &Expr) -> bool {
    const MOST_NODES: usize = 150;
    expr.has_at_most(MOST_NODES)
}

/// How deeply the quantifiers over anything but numbers and Booleans nest.
pub fn object_depth(expr: &Expr) -> usize {
    let is_object = |local: &Local| !local.ty.is_number() && local.ty != Type::Bool;
    let own = matches!(&expr.kind, ExprKind::Bind { locals, .. } if locals.iter().any(is_object));
    usize::from(own) + expr.children().into_iter().map(object_depth).max().unwrap_or(0)
}

/// No solver is good at finding a whole map.
pub fn binds_a_map(expr: &Expr) -> bool {
    expr.contains(&|part| {
        matches!(&part.kind, ExprKind::Bind { locals, .. } if locals.iter().any(|it| it.ty.as_map().is_some()))
    })
}
