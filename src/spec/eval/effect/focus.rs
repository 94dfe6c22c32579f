//! Finds the quantified variables of an effect for which nearly all values are alike.
//!
//! In `forall c :: c != k ==> m[c] == old(m)[c]`, suppose that `c` is neither `k` nor a written
//! key. Then the body simplifies to `true`, so one such `c` stands for them all.

use rustc_hash::FxHashMap;

use super::{in_old_state, place};
use crate::spec::rewrite::folded;
use crate::spec::{BinaryOp, Binder, Expr, ExprKind, Local, Type};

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
