//! What an effect says that it writes, as far as its form shows.

use itertools::Itertools;

use crate::spec::{
    BinaryOp, Binder, Definition, Expr, ExprKind, Local, Operation, Spec, Time, Type, TypeVar,
    UnaryOp, VariableId,
};

/// `forall locals :: guards ==> place == value`
#[derive(Clone)]
pub struct Write {
    pub variable: VariableId,
    /// The variable in the new state, or an entry of it.
    pub place: Expr,
    pub value: Expr,
    pub locals: Vec<Local>,
    pub guards: Vec<Expr>,
}

impl Write {
    /// The keys at each level of the place, outermost first.
    pub fn path(&self) -> Vec<&[Expr]> {
        let (mut path, mut place) = (Vec::new(), &self.place);
        while let ExprKind::Select { map, keys, .. } = &place.kind {
            path.insert(0, keys.as_slice());
            place = map;
        }
        path
    }
}

pub fn writes(spec: &Spec, operation: &Operation) -> Vec<Write> {
    operation.ensures.iter().flat_map(|effect| writes_in(spec, effect)).collect()
}

pub fn writes_in(spec: &Spec, effect: &Expr) -> Vec<Write> {
    let write = |place: &Expr, value: Expr| {
        let (variable, place) = (new_variable(place)?, place.clone());
        Some(Write { variable, place, value, locals: Vec::new(), guards: Vec::new() })
    };
    let within = |inner: &Expr, enter: &dyn Fn(&mut Write)| {
        writes_in(spec, inner).into_iter().update(enter).collect()
    };
    match &effect.kind {
        ExprKind::And(parts) => parts.iter().flat_map(|part| writes_in(spec, part)).collect(),
        ExprKind::Bind { binder: Binder::Forall, locals, body, .. } => {
            within(body, &|write| write.locals.extend(locals.iter().cloned()))
        }
        ExprKind::Binary(BinaryOp::Implies, guard, body) => {
            within(body, &|write| write.guards.push(guard.clone()))
        }
        ExprKind::Binary(BinaryOp::Eq | BinaryOp::Iff, left, right) => {
            Vec::from_iter(write(left, right.clone()).or_else(|| write(right, left.clone())))
        }
        ExprKind::Call { .. } => unfold(spec, effect).map_or(Vec::new(), |it| writes_in(spec, &it)),
        ExprKind::Unary(UnaryOp::Not, place) => Vec::from_iter(write(place, Expr::bool(false))),
        _ => Vec::from_iter(write(effect, Expr::bool(true))),
    }
}

fn new_variable(place: &Expr) -> Option<VariableId> {
    match &place.kind {
        ExprKind::Variable(id, Time::Now) => Some(*id),
        ExprKind::Select { map, .. } => new_variable(map),
        _ => None,
    }
}

/// The body of a call, unless the function has none or is recursive.
pub fn unfold(spec: &Spec, call: &Expr) -> Option<Expr> {
    let ExprKind::Call { function, type_args, args } = &call.kind else { return None };
    let function = &spec.functions[*function];
    let Definition::Body(body) = &function.definition else { return None };
    let types = function.type_params.iter().cloned().zip(type_args.clone()).collect_vec();
    let values = function.params.iter().cloned().zip(args.clone()).collect_vec();
    Some(substitute(body, &types, &values))
}

pub fn substitute(expr: &Expr, types: &[(TypeVar, Type)], values: &[(Local, Expr)]) -> Expr {
    let (mut kind, mut values) = (expr.kind.clone(), values.to_vec());
    match &mut kind {
        ExprKind::Local(local) => {
            let value = values.iter().rev().find(|(bound, _)| bound == local);
            return value.map_or(expr, |(_, value)| value).clone();
        }
        ExprKind::Bind { locals, .. } => {
            for local in locals {
                let typed = Local::new(&local.name, local.ty.substitute(types), local.span);
                values.push((std::mem::replace(local, typed.clone()), typed.expr()));
            }
        }
        ExprKind::Call { type_args, .. }
        | ExprKind::Select { type_args, .. }
        | ExprKind::Update { type_args, .. } => {
            type_args.iter_mut().for_each(|ty| *ty = ty.substitute(types))
        }
        _ => {}
    }
    let node = Expr::new(kind, expr.ty.substitute(types), expr.span);
    node.map_children(|child| substitute(child, types, &values))
}

/// The same expression, with every variable read at `time`.
pub fn read_at(spec: &Spec, expr: &Expr, time: Time) -> Expr {
    expr.replace(&mut |part| match part.kind {
        ExprKind::Variable(id, _) => Some(spec.variable(id, time)),
        _ => None,
    })
}

pub fn mentions(expr: &Expr, local: &Local) -> bool {
    expr.contains(&|part| matches!(&part.kind, ExprKind::Local(it) if it == local))
}

/// The negation, written as one would write it.
pub fn opposite(condition: &Expr) -> Expr {
    use BinaryOp::{Eq, Ge, Gt, Le, Lt, Ne};
    const OPPOSITES: [(BinaryOp, BinaryOp); 6] =
        [(Eq, Ne), (Ne, Eq), (Lt, Ge), (Ge, Lt), (Gt, Le), (Le, Gt)];
    match &condition.kind {
        ExprKind::Unary(UnaryOp::Not, inner) => inner.clone(),
        ExprKind::And(parts) => Expr::any(parts.iter().map(opposite).collect()),
        ExprKind::Or(parts) => Expr::all(parts.iter().map(opposite).collect()),
        ExprKind::Binary(op, left, right) => match OPPOSITES.iter().find(|it| it.0 == *op) {
            Some((_, other)) => Expr::binary(*other, left.clone(), right.clone()),
            None => condition.negated(),
        },
        _ => condition.negated(),
    }
}
