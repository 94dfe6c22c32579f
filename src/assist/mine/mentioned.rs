//! The terms that the operations themselves suggest.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::keys::Keys;
use super::units::Units;
use crate::assist::dependencies::Dependencies;
use crate::spec::rewrite::{inline, substitute_one};
use crate::spec::{
    BinaryOp, Binder, ConstantId, Definition, Expr, ExprKind, Local, Operation, OperationId, Side,
    Spec, Time, Type, UnaryOp,
};

/// The most ways in which one of an operation's terms is generalised.
const MAX_VARIANTS: usize = 24;

fn is_generic(expr: &Expr) -> bool {
    expr.ty.contains(&|ty| matches!(ty, Type::Var(_)))
}

/// The calls and quantifiers in which an operation reads the state.
pub fn reads(operation: &Operation) -> Vec<Expr> {
    let guards =
        operation.requires.iter().chain(&operation.origin_requires).map(|e| (e, Time::Now));
    let mut parts = Vec::new();
    for (clause, time) in guards.chain(operation.ensures.iter().map(|e| (e, Time::Old))) {
        clause.walk(&mut |part| {
            let is_out_of_time =
                |e: &Expr| matches!(e.kind, ExprKind::Variable(_, at) if at != time);
            if matches!(part.kind, ExprKind::Call { .. } | ExprKind::Bind { .. })
                && (part.ty == Type::Bool || part.ty.is_number())
                && !part.variables().is_empty()
                && !part.contains(&|e| is_out_of_time(e) || is_generic(e))
            {
                parts.push(part.read_at(Time::Now));
            }
        });
    }
    parts
}

/// The constants that the operations and `@start` name, and their functions without a body at keys.
pub fn fixed(spec: &Spec, keys: &mut Keys) -> (BTreeSet<ConstantId>, Vec<Expr>) {
    let clauses = spec.operations.iter().flat_map(Operation::conditions);
    let (mut constants, mut given) = (BTreeSet::new(), Vec::new());
    for clause in clauses.chain(spec.start.iter().flatten()) {
        constants.extend(Dependencies::of(spec, clause).constants);
        clause.walk(&mut |part| {
            let is_given = match &part.kind {
                ExprKind::Call { function, .. } => {
                    let function = &spec.functions[*function];
                    matches!(function.definition, Definition::Open) && function.member.is_none()
                }
                _ => false,
            };
            if is_given && !part.ty.is_composite() && !part.contains(&is_generic) {
                let (mut used, mut is_keyed) = (0, true);
                let term = part.map_children(|argument| {
                    let key = argument.ty.is_opaque().then(|| keys.next(&argument.ty, &mut used));
                    is_keyed &= key.as_ref().is_some_and(Option::is_some);
                    key.flatten().unwrap_or_else(|| argument.clone())
                });
                if is_keyed && !given.iter().any(|it| term.same_as(it)) {
                    given.push(term);
                }
            }
        });
    }
    (constants, given)
}

/// What an operation checks of its arguments, said of the `places` in which it may store them.
pub fn stored(
    spec: &Spec,
    index: usize,
    keys: &mut Keys,
    units: &mut Units,
    places: &[Expr],
) -> Vec<Expr> {
    let operation = &spec.operations[OperationId::new(index)];
    let stores = places
        .iter()
        .filter(|place| place.variables().iter().all(|id| operation.modifies.contains(id)));
    let stores = stores.flat_map(|place| keys.at_params(place, operation)).collect_vec();
    let params = (0..operation.params.len()).map(|at| operation.param(Side::First, at));
    let homes = params.map(|param| {
        let unit = units.of_term(spec, &param, index);
        let mut fits = |store: &&Expr| {
            store.ty == param.ty
                && (!param.ty.is_number() || units.of_term(spec, store, index).is_like(&unit))
        };
        let fitting = stores.iter().filter(&mut fits).cloned().collect_vec();
        if fitting.is_empty() { vec![param] } else { fitting }
    });
    let homes = homes.collect_vec();
    let guards = operation.requires.iter().chain(&operation.origin_requires);
    let tests = reads(operation).into_iter().filter(|part| part.ty == Type::Bool);
    let gaps = guards.clone().filter(|it| is_gap(it)).cloned();
    let searches =
        guards.flat_map(|it| inline(spec, it, &|call| call.ty == Type::Bool).conjuncts());
    let mut found = Vec::new();
    let parts = tests.chain(gaps).map(|it| (it, false)).chain(searches.map(|it| (it, true)));
    for (part, is_search) in parts {
        let is_used = |&index: &usize| {
            part.contains(&|e| matches!(e.kind, ExprKind::Param(_, at) if at == index))
        };
        let used = (0..operation.params.len()).filter(is_used).collect_vec();
        let choices = used.iter().map(|&at| &homes[at]).multi_cartesian_product();
        for chosen in choices.filter(|chosen| chosen.iter().all_unique()).take(MAX_VARIANTS) {
            let term = keys.generalise(&part.replace(&mut |e| match e.kind {
                ExprKind::Param(_, index) => Some(chosen[used.binary_search(&index).ok()?].clone()),
                _ => None,
            }));
            let term = term.filter(|it| !it.variables().is_empty());
            found.extend(if is_search { term.and_then(|it| of_others(keys, &it)) } else { term });
        }
    }
    found
}

/// Whether it compares numbers with a margin, as in `born[a] + 2 <= year`.
fn is_gap(guard: &Expr) -> bool {
    use BinaryOp::{Add, Ge, Gt, Le, Lt, Mul, Sub};
    let has_margin = |side: &&Expr| {
        matches!(&side.kind, ExprKind::Binary(Add | Sub | Mul, left, right)
            if [left, right].iter().any(|it| matches!(it.kind, ExprKind::Literal(_) | ExprKind::Constant(_))))
    };
    matches!(guard.kind, ExprKind::Binary(Lt | Le | Gt | Ge, ..))
        && guard.children().iter().any(has_margin)
}

/// A check of a new row against all rows holds later only against the others: no overlap, say.
fn of_others(keys: &Keys, check: &Expr) -> Option<Expr> {
    let (locals, body) = match &check.kind {
        ExprKind::Bind { binder: Binder::Forall, locals, body, .. } => (locals, body.clone()),
        ExprKind::Unary(UnaryOp::Not, inner) => match &inner.kind {
            ExprKind::Bind { binder: Binder::Exists, locals, body, .. } => (locals, body.negated()),
            _ => return None,
        },
        _ => return None,
    };
    let mut pairs = locals.iter().cartesian_product(keys.members(keys.of(check)));
    let (other, key) = pairs.find(|(other, key)| key.ty == other.ty)?;
    // The two may have one name.
    let renamed = Local::new(format!("{}2", key.name), key.ty.clone(), key.span);
    let differs = Expr::binary(BinaryOp::Ne, renamed.expr(), key.expr());
    let body =
        Expr::binary(BinaryOp::Implies, differs, substitute_one(&body, other, &renamed.expr()));
    let locals = locals.iter().map(|it| if it == other { &renamed } else { it }).cloned().collect();
    (!check.contains(&is_generic)).then(|| Expr::quantified(Binder::Forall, locals, body))
}
