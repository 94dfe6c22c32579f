//! Finds the quantified variables of an effect for which nearly all values are alike.
//!
//! In `forall c :: c != k ==> m[c] == old(m)[c]`, suppose that `c` is neither `k` nor a written
//! key. Then the body simplifies to `true`, so one such `c` stands for them all.

use num_traits::Zero;
use rustc_hash::FxHashMap;

use super::{identical, in_old_state, place};
use crate::spec::{BinaryOp, Binder, Expr, ExprKind, Local, Type, UnaryOp, Value};

/// The body is the same for all values of a variable but these terms and the written keys.
#[derive(Clone, Debug, Default)]
pub(super) struct Focus {
    pub terms: Vec<Expr>,
    /// The deepest level at which the variable is a key. A write above it touches all its keys.
    pub level: usize,
}

pub(super) fn of(relation: &Expr) -> FxHashMap<Local, Focus> {
    let mut found = FxHashMap::default();
    // Inlining repeats an argument, binders and all, and rewriting may then tell the copies apart.
    let mut seen = FxHashMap::<Local, usize>::default();
    relation.walk(&mut |part| {
        let ExprKind::Bind { binder: Binder::Forall | Binder::Exists, locals, body, .. } =
            &part.kind
        else {
            return;
        };
        let mut inner = Vec::new();
        part.walk(&mut |part| {
            if let ExprKind::Bind { locals, .. } = &part.kind {
                inner.extend(locals);
            }
        });
        for local in locals {
            *seen.entry(local.clone()).or_default() += 1;
            let mut stranger = Stranger { local, inner: &inner, focus: Focus::default() };
            if !stranger.simplify(body).contains(&|part| is(part, local)) {
                found.insert(local.clone(), stranger.focus);
            }
        }
    });
    found.retain(|local, _| seen[local] == 1);
    found
}

fn is(expr: &Expr, local: &Local) -> bool {
    matches!(&expr.kind, ExprKind::Local(other) if other == local)
}

/// A value of `local` that equals no term and no written key.
struct Stranger<'s> {
    local: &'s Local,
    /// The variables that have no value yet when `local` gets its own.
    inner: &'s [&'s Local],
    focus: Focus,
}

impl Stranger<'_> {
    fn simplify(&mut self, expr: &Expr) -> Expr {
        if let ExprKind::Binary(op @ (BinaryOp::Eq | BinaryOp::Ne), left, right) = &expr.kind {
            for (one, term) in [(left, right), (right, left)] {
                if is(one, self.local) && self.is_known_early(term) {
                    self.focus.terms.push(term.clone());
                    return Expr::bool(*op == BinaryOp::Ne);
                }
            }
        }
        let expr = expr.map_children(|child| self.simplify(child));
        if let ExprKind::Select { keys, .. } = &expr.kind
            && keys.iter().any(|key| is(key, self.local))
            && let Some((_, level)) = place(&expr)
        {
            self.focus.level = self.focus.level.max(level);
            return in_old_state(&expr);
        }
        folded(&expr).unwrap_or(expr)
    }

    fn is_known_early(&self, term: &Expr) -> bool {
        let generic = |ty: &Type| ty.contains(&|part| matches!(part, Type::Var(_)));
        !term.contains(&|part| match &part.kind {
            ExprKind::Local(local) => self.inner.contains(&local),
            ExprKind::Call { type_args, .. }
            | ExprKind::Select { type_args, .. }
            | ExprKind::Update { type_args, .. } => type_args.iter().any(generic),
            _ => false,
        })
    }
}

fn truth(expr: &Expr) -> Option<bool> {
    if let ExprKind::Literal(Value::Bool(truth)) = expr.kind { Some(truth) } else { None }
}

/// Something simpler that means the same, going by the top node alone.
fn folded(expr: &Expr) -> Option<Expr> {
    let is_zero =
        |expr: &Expr| matches!(&expr.kind, ExprKind::Literal(Value::Int(n)) if n.is_zero());
    match &expr.kind {
        ExprKind::And(parts) | ExprKind::Or(parts) => {
            let decisive = matches!(expr.kind, ExprKind::Or(_));
            if parts.iter().any(|part| truth(part) == Some(decisive)) {
                return Some(Expr::bool(decisive));
            }
            let open = parts.iter().filter(|part| truth(part).is_none()).cloned().collect();
            Some(if decisive { Expr::any(open) } else { Expr::all(open) })
        }
        ExprKind::Unary(UnaryOp::Not, inner) => Some(Expr::bool(!truth(inner)?)),
        ExprKind::Binary(BinaryOp::Implies, guard, then) => match (truth(guard), truth(then)) {
            (Some(false), _) | (_, Some(true)) => Some(Expr::bool(true)),
            (Some(true), _) => Some(then.clone()),
            _ => identical(guard, then).then(|| Expr::bool(true)),
        },
        ExprKind::Binary(
            BinaryOp::Eq | BinaryOp::Iff | BinaryOp::Le | BinaryOp::Ge,
            left,
            right,
        ) => identical(left, right).then(|| Expr::bool(true)),
        ExprKind::Binary(BinaryOp::Add | BinaryOp::Sub, left, right) => {
            is_zero(right).then(|| left.clone())
        }
        ExprKind::If(test, then, otherwise) => match truth(test) {
            Some(truth) => Some(if truth { then } else { otherwise }.clone()),
            None => identical(then, otherwise).then(|| then.clone()),
        },
        ExprKind::Bind { binder: Binder::Forall, body, .. } => truth(body)?.then(|| body.clone()),
        _ => None,
    }
}
