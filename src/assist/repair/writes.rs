//! What an effect says that it writes, as far as its form shows.

use itertools::Itertools;

use crate::spec::eval::unfold;
use crate::spec::{
    BinaryOp, Binder, Expr, ExprKind, Local, Operation, Spec, Time, UnaryOp, VariableId,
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

pub fn mentions(expr: &Expr, local: &Local) -> bool {
    expr.contains(&|part| matches!(&part.kind, ExprKind::Local(it) if it == local))
}
