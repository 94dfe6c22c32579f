//! Takes conditions apart into atoms, and puts quantifiers only where they are needed.

use itertools::Itertools;

use super::bounds;
use crate::spec::eval::substitute;
use crate::spec::{BinaryOp, Binder, Expr, ExprKind, Local, Spec, Type, UnaryOp, Value};

pub fn mentions(expr: &Expr, locals: &[Local]) -> bool {
    expr.contains(&|part| matches!(&part.kind, ExprKind::Local(local) if locals.contains(local)))
}

pub fn as_bool(expr: &Expr) -> Option<bool> {
    match expr.kind {
        ExprKind::Literal(Value::Bool(value)) => Some(value),
        _ => None,
    }
}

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
        _ if as_bool(expr).is_some() => Vec::new(),
        _ => vec![expr.clone()],
    }
}

/// The value of `expr`, if what is known of its atoms settles it.
pub fn truth(expr: &Expr, of_atom: &dyn Fn(&Expr) -> Option<bool>) -> Option<bool> {
    if !is_connective(expr) {
        return as_bool(expr).or_else(|| of_atom(expr));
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
            .flat_map(|part| simplified(spec, &substitute(part, &[], &definitions)).conjuncts())
            .collect();
    }
    for local in locals.iter().filter(|local| local.ty == Type::Int) {
        let is_about = |part: &&Expr| mentions(part, std::slice::from_ref(local));
        let about = open.iter().filter(is_about).cloned().collect_vec();
        if let Some(rest) = bounds::eliminate(local, &about) {
            open.retain(|part| !about.contains(part));
            open.extend(rest.conjuncts());
        }
    }
    open.retain(|part| as_bool(part) != Some(true));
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
            |local: &&Local| group.iter().any(|part| mentions(part, std::slice::from_ref(*local)));
        let bound = locals.iter().filter(is_used).cloned().collect_vec();
        match others.iter().position(|other| mentions(other, &bound)) {
            Some(at) => group.push(others.remove(at)),
            None => return (bound, group),
        }
    }
}

/// The value that `conjunct` forces on one of `locals`.
fn definition(conjunct: &Expr, locals: &[Local]) -> Option<(Local, Expr)> {
    equations(conjunct).into_iter().find_map(|(side, value)| match &side.kind {
        ExprKind::Local(local)
            if locals.contains(local)
                && side.ty == value.ty
                && !mentions(&value, std::slice::from_ref(local))
                && is_small(&value) =>
        {
            Some((local.clone(), value))
        }
        _ => None,
    })
}

/// The ways to read `conjunct` as "this has that value".
pub fn equations(conjunct: &Expr) -> Vec<(Expr, Expr)> {
    match &conjunct.kind {
        ExprKind::Binary(BinaryOp::Eq | BinaryOp::Iff, left, right) => {
            vec![(left.clone(), right.clone()), (right.clone(), left.clone())]
        }
        ExprKind::Unary(UnaryOp::Not, operand) => vec![(operand.clone(), Expr::bool(false))],
        _ => vec![(conjunct.clone(), Expr::bool(true))],
    }
}

/// Whether `expr` is still worth copying, and reading.
pub fn is_small(expr: &Expr) -> bool {
    const MOST_NODES: usize = 150;
    let mut unseen = vec![expr];
    (0..MOST_NODES).any(|_| unseen.pop().map(|next| unseen.extend(next.children())).is_none())
}

/// How deeply the quantifiers over anything but numbers and Booleans nest.
pub fn object_depth(expr: &Expr) -> usize {
    let is_object = |local: &Local| !local.ty.is_number() && local.ty != Type::Bool;
    let own = matches!(&expr.kind, ExprKind::Bind { locals, .. } if locals.iter().any(is_object));
    usize::from(own) + expr.children().into_iter().map(object_depth).max().unwrap_or(0)
}

/// An equivalent expression, without the clutter that substitution leaves.
pub fn simplified(spec: &Spec, expr: &Expr) -> Expr {
    tidy(spec, expr.map_children(|child| simplified(spec, child)))
}

/// Simplifies the top of an expression whose parts are simple.
fn tidy(spec: &Spec, expr: Expr) -> Expr {
    let tidied = match &expr.kind {
        ExprKind::And(parts) | ExprKind::Or(parts) => {
            let neutral = matches!(expr.kind, ExprKind::And(_));
            let rest =
                parts.iter().filter(|part| as_bool(part) != Some(neutral)).cloned().collect_vec();
            Some(match neutral {
                _ if rest.iter().any(|part| as_bool(part).is_some()) => Expr::bool(!neutral),
                true => Expr::all(rest),
                false => Expr::any(rest),
            })
        }
        ExprKind::Unary(UnaryOp::Not, operand) => match &operand.kind {
            ExprKind::Unary(UnaryOp::Not, inner) => Some(inner.clone()),
            _ => as_bool(operand).map(|value| Expr::bool(!value)),
        },
        ExprKind::If(_, then, otherwise) if is_same(then, otherwise) => Some(then.clone()),
        ExprKind::If(condition, then, otherwise) => {
            as_bool(condition).map(|holds| if holds { then } else { otherwise }.clone())
        }
        ExprKind::Binary(op @ (BinaryOp::Eq | BinaryOp::Ne), left, right) => {
            are_equal(spec, left, right).map(|equal| Expr::bool(equal == (*op == BinaryOp::Eq)))
        }
        ExprKind::Binary(BinaryOp::Add | BinaryOp::Sub, ..) => with_one_offset(&expr),
        ExprKind::Select { map, type_args, keys } => entry(spec, map, type_args, keys),
        _ => None,
    };
    tidied.unwrap_or(expr)
}

/// Unlike [`Expr::same_as`], this tells apart two variables of one name, and two type arguments.
pub fn is_same(left: &Expr, right: &Expr) -> bool {
    use ExprKind as K;
    let same_head = match (&left.kind, &right.kind) {
        (K::Local(one), K::Local(other)) => one == other,
        (K::Call { type_args: one, .. }, K::Call { type_args: other, .. })
        | (K::Select { type_args: one, .. }, K::Select { type_args: other, .. }) => one == other,
        (K::Bind { .. } | K::Update { .. }, _) => false,
        _ => true,
    };
    same_head
        && left.same_as(right)
        && left.children().into_iter().zip(right.children()).all(|(one, other)| is_same(one, other))
}

fn are_equal(spec: &Spec, left: &Expr, right: &Expr) -> Option<bool> {
    let is_unique = |id: usize| spec.constants[id].unique;
    match (&left.kind, &right.kind) {
        _ if is_same(left, right) => Some(true),
        (&ExprKind::Constant(one), &ExprKind::Constant(other)) => {
            (is_unique(one) && is_unique(other)).then_some(false)
        }
        (ExprKind::Literal(Value::Int(_)), ExprKind::Literal(Value::Int(_))) => Some(false),
        _ => None,
    }
}

/// `n - 1 - 1` as `n - 2`.
fn with_one_offset(sum: &Expr) -> Option<Expr> {
    let split = |expr: &Expr| match &expr.kind {
        ExprKind::Binary(op, base, offset) => match (op, &offset.kind) {
            (BinaryOp::Add, ExprKind::Literal(Value::Int(n))) => Some((base.clone(), n.clone())),
            (BinaryOp::Sub, ExprKind::Literal(Value::Int(n))) => Some((base.clone(), -n)),
            _ => None,
        },
        _ => None,
    };
    let (inner, outer_offset) = split(sum)?;
    let (base, inner_offset) = split(&inner)?;
    let offset = inner_offset + outer_offset;
    let (op, size) = match offset.sign() {
        num_bigint::Sign::NoSign => return Some(base),
        num_bigint::Sign::Plus => (BinaryOp::Add, offset),
        num_bigint::Sign::Minus => (BinaryOp::Sub, -offset),
    };
    Some(Expr::binary(op, base, Expr::literal(Value::Int(size), Type::Int)))
}

pub fn choice(condition: Expr, then: Expr, otherwise: Expr) -> Expr {
    let (ty, span) = (then.ty.clone(), then.span);
    Expr::new(ExprKind::If(condition, then, otherwise), ty, span)
}

/// Reads through an update, a choice of maps or a lambda.
fn entry(spec: &Spec, map: &Expr, type_args: &[Type], keys: &[Expr]) -> Option<Expr> {
    let read = |map: &Expr| Some(tidy(spec, map.select(type_args.to_vec(), keys.to_vec())?));
    let is_fixed = |ty: &Type| !ty.contains(&|part| matches!(part, Type::Var(_)));
    match &map.kind {
        ExprKind::Update { map, type_args: written_at, keys: written, value }
            if written_at == type_args =>
        {
            let same = keys.iter().zip(written).map(|(key, written)| {
                tidy(spec, Expr::binary(BinaryOp::Eq, key.clone(), written.clone()))
            });
            Some(tidy(
                spec,
                choice(tidy(spec, Expr::all(same.collect())), value.clone(), read(map)?),
            ))
        }
        ExprKind::Update { map, type_args: written_at, .. } => {
            written_at.iter().chain(type_args).all(is_fixed).then(|| read(map))?
        }
        ExprKind::If(condition, then, otherwise) => {
            Some(tidy(spec, choice(condition.clone(), read(then)?, read(otherwise)?)))
        }
        ExprKind::Bind { type_params, locals, body, .. } if type_params.is_empty() => {
            let arguments = locals.iter().cloned().zip(keys.iter().cloned()).collect_vec();
            Some(simplified(spec, &substitute(body, &[], &arguments)))
        }
        _ => None,
    }
}
