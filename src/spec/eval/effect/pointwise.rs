//! Rewrites `m == old(m)[k := v]` as what it says of `m[k]` and of the other entries.

use itertools::Itertools;

use super::{in_old_state, place};
use crate::spec::{BinaryOp, Binder, Expr, ExprKind, Local, MapType, Type, TypeVar};
use crate::text::source::Span;

/// Each update in a chain is compared with all the later ones.
const MAX_UPDATES: usize = 32;

pub(super) fn expand(expr: &Expr) -> Expr {
    let expanded = match &expr.kind {
        ExprKind::Binary(BinaryOp::Eq, left, right) if left.ty == right.ty => {
            entries(left, right).or_else(|| entries(right, left))
        }
        _ => None,
    };
    expanded.unwrap_or_else(|| expr.map_children(expand))
}

fn equation(target: &Expr, value: &Expr) -> Expr {
    entries(target, value)
        .unwrap_or_else(|| Expr::binary(BinaryOp::Eq, target.clone(), value.clone()))
}

/// `target == value` entry by entry, if `value` is an update of what `target` was.
fn entries(target: &Expr, value: &Expr) -> Option<Expr> {
    place(target)?;
    let map = target.ty.as_map()?;
    if let ExprKind::If(test, then, otherwise) = &value.kind {
        let kind = ExprKind::If(test.clone(), equation(target, then), equation(target, otherwise));
        return Some(Expr::new(kind, Type::Bool, Span::default()));
    }
    let (mut base, mut last_first) = (value, Vec::new());
    while let ExprKind::Update { map, type_args, keys, value } = &base.kind {
        last_first.push((type_args, keys, value));
        base = map;
    }
    if !(1..=MAX_UPDATES).contains(&last_first.len())
        || !base.is_identical_to(&in_old_state(target))
    {
        return None;
    }
    let (type_params, locals) = any_key(map)?;
    // What is said of `keys` holds unless one of the last `count` updates hits them.
    let unless_overwritten = |keys: &[Expr], count: usize, claim: Expr| {
        let misses = last_first[..count].iter().map(|(_, other, _)| {
            let pairs = keys.iter().cloned().zip(other.iter().cloned());
            Expr::any(pairs.map(|(a, b)| Expr::binary(BinaryOp::Ne, a, b)).collect())
        });
        Expr::binary(BinaryOp::Implies, Expr::all(misses.collect()), claim)
    };
    let mut parts = Vec::new();
    for (later, (types, keys, value)) in last_first.iter().enumerate() {
        let entry = target.select(types.to_vec(), keys.to_vec())?;
        parts.push(unless_overwritten(keys, later, equation(&entry, value)));
    }
    let keys = locals.iter().map(Local::expr).collect_vec();
    let entry =
        target.select(type_params.iter().cloned().map(Type::Var).collect(), keys.clone())?;
    let body = unless_overwritten(&keys, last_first.len(), equation(&entry, &in_old_state(&entry)));
    let frame = ExprKind::Bind { binder: Binder::Forall, type_params, locals, body };
    parts.push(Expr::new(frame, Type::Bool, Span::default()));
    Some(Expr::all(parts))
}

/// Variables that range over a map's keys, if a key is a scalar and tells its type arguments.
fn any_key(map: &MapType) -> Option<(Vec<TypeVar>, Vec<Local>)> {
    let params = (0..map.params).map(|_| TypeVar::new("a")).collect_vec();
    let types = params.iter().cloned().map(Type::Var).collect_vec();
    let (keys, entry) = map.open(&types);
    let told = |param: &Type| keys.iter().any(|key| key.contains(&|part| part == param));
    let plain = keys.iter().all(|key| !key.is_composite())
        && (params.is_empty() || entry.as_map().is_none() && types.iter().all(told));
    plain.then(|| {
        (params, keys.into_iter().map(|ty| Local::new("key", ty, Span::default())).collect())
    })
}
