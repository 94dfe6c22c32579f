//! Recognises the axiom that lists all of a record's fields.

use crate::spec::{BinaryOp, Binder, Definition, Expr, ExprKind, Spec, Type, UnaryOp};

/// The value of `expr` where its variable is none of the constants, if that alone decides it.
fn for_unlisted(spec: &Spec, expr: &Expr) -> Option<bool> {
    let junction = |parts: Vec<Option<bool>>, decisive: bool| match parts.contains(&Some(decisive))
    {
        true => Some(decisive),
        false => parts.iter().all(Option::is_some).then_some(!decisive),
    };
    let each = |parts: &[Expr]| parts.iter().map(|part| for_unlisted(spec, part)).collect();
    match &expr.kind {
        ExprKind::Or(parts) => junction(each(parts), true),
        ExprKind::And(parts) => junction(each(parts), false),
        ExprKind::Unary(UnaryOp::Not, part) => for_unlisted(spec, part).map(|value| !value),
        ExprKind::Binary(BinaryOp::Implies, premise, conclusion) => {
            junction(each(&[premise.negated(), conclusion.clone()]), true)
        }
        ExprKind::Binary(op @ (BinaryOp::Eq | BinaryOp::Ne), left, right) => {
            match (&left.kind, &right.kind) {
                (ExprKind::Local(_), ExprKind::Constant(_))
                | (ExprKind::Constant(_), ExprKind::Local(_)) => Some(*op == BinaryOp::Ne),
                _ => None,
            }
        }
        ExprKind::Call { function, args, .. }
            if args.iter().all(|arg| matches!(arg.kind, ExprKind::Local(_))) =>
        {
            let Definition::Body(body) = &spec.functions[*function].definition else { return None };
            for_unlisted(spec, body)
        }
        _ => None,
    }
}

/// The constructor `Field` of `forall <a> f: Field a :: f == x || f == y`.
pub(super) fn closed_by(spec: &Spec, axiom: &Expr) -> Option<String> {
    let ExprKind::Bind { binder: Binder::Forall, type_params, locals, body } = &axiom.kind else {
        return None;
    };
    let [field] = locals.as_slice() else { return None };
    let Type::Named(named) = &field.ty else { return None };
    let generic = named.args.iter().all(|arg| matches!(arg, Type::Var(_)))
        && named.args.len() == type_params.len();
    (generic && !type_params.is_empty() && for_unlisted(spec, body) == Some(false))
        .then(|| named.name.clone())
}
