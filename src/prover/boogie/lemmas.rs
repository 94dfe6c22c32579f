//! What is true of functions over maps, and Boogie cannot know.

use itertools::Itertools;

use super::rewrite::implies;
use crate::spec::BinaryOp::{Eq, Le, Ne, Sub};
use crate::spec::{Binder, Expr, ExprKind, Function, FunctionId, Local, Type, TypeVar};
use crate::text::source::Span;

/// `body` holds for all `type_params` and `locals`.
pub struct Lemma {
    pub type_params: Vec<TypeVar>,
    pub locals: Vec<Local>,
    pub trigger: Vec<Expr>,
    pub body: Expr,
}

/// Maps that agree at every key give the same result. `None` if the function takes no map.
pub fn congruence(id: FunctionId, function: &Function) -> Option<Lemma> {
    let is_map = |param: &&Local| param.ty.as_map().is_some();
    let twins = function.params.iter().filter(is_map).map(|map| (map, twin(map))).collect_vec();
    if twins.is_empty() {
        return None;
    }
    let type_args = function.type_params.iter().cloned().map(Type::Var).collect_vec();
    let call = |args: Vec<Expr>| {
        let kind = ExprKind::Call { function: id, type_args: type_args.clone(), args };
        Expr::new(kind, function.result.clone(), function.span)
    };
    let twin_of = |param| twins.iter().find(|(map, _)| *map == param).map_or(param, |pair| &pair.1);
    let first = call(function.params.iter().map(Local::expr).collect());
    let second = call(function.params.iter().map(twin_of).map(Local::expr).collect());
    let agree = twins.iter().map(|(map, twin)| Expr::binary(Eq, map.expr(), twin.expr()));
    Some(Lemma {
        type_params: function.type_params.clone(),
        locals: function.params.iter().chain(twins.iter().map(|(_, twin)| twin)).cloned().collect(),
        trigger: vec![first.clone(), second.clone()],
        body: implies(Expr::all(agree.collect()), Expr::binary(Eq, first, second)),
    })
}

/// Laws of a finite sum, whose parameter at these `type_args` is `map`.
pub fn sum_laws(id: FunctionId, type_args: &[Type], map: &Local) -> Option<Vec<Lemma>> {
    let key_type = map.ty.as_map()?.keys.iter().exactly_one().ok()?;
    let [key, second, any] =
        ["key", "second", "any"].map(|name| Local::new(name, key_type.clone(), map.span));
    let other = &twin(map);
    let sum = |map: &Local| {
        let (type_args, args) = (type_args.to_vec(), vec![map.expr()]);
        Expr::new(ExprKind::Call { function: id, type_args, args }, Type::Int, map.span)
    };
    let at = |map: &Local, key: &Local| map.expr().select(Vec::new(), vec![key.expr()]);
    let everywhere = |body| Expr::quantified(Binder::Forall, vec![any.clone()], body);
    let elsewhere = |body| everywhere(implies(Expr::binary(Ne, any.expr(), key.expr()), body));
    let rest = |map: &Local| Some(Expr::binary(Sub, sum(map), at(map, &key)?));
    let but_two = |map: &Local| Some(Expr::binary(Sub, rest(map)?, at(map, &second)?));
    let not_second = |local: &Local| Expr::binary(Ne, local.expr(), second.expr());
    let law = |locals: &[&Local], trigger, premise, conclusion| Lemma {
        type_params: Vec::new(),
        locals: locals.iter().copied().cloned().collect(),
        trigger,
        body: implies(premise, conclusion),
    };
    let (entry, other_entry, zero) = (at(map, &any)?, at(other, &any)?, Expr::int(0));
    let same_entry = Expr::binary(Eq, entry.clone(), other_entry.clone());
    Some(vec![
        law(
            &[map],
            vec![sum(map)],
            everywhere(Expr::binary(Eq, entry.clone(), zero.clone())),
            Expr::binary(Eq, sum(map), zero.clone()),
        ),
        law(
            &[map, &key],
            vec![sum(map), at(map, &key)?],
            elsewhere(Expr::binary(Le, zero.clone(), entry.clone())),
            Expr::binary(Le, zero, rest(map)?),
        ),
        law(
            &[map, other],
            vec![sum(map), sum(other)],
            everywhere(Expr::binary(Le, entry, other_entry)),
            Expr::binary(Le, sum(map), sum(other)),
        ),
        law(
            &[map, other, &key],
            vec![sum(map), sum(other), at(map, &key)?],
            elsewhere(same_entry.clone()),
            Expr::binary(Eq, rest(map)?, rest(other)?),
        ),
        law(
            &[map, other, &key, &second],
            vec![sum(map), sum(other), at(map, &key)?, at(map, &second)?],
            Expr::all(vec![not_second(&key), elsewhere(implies(not_second(&any), same_entry))]),
            Expr::binary(Eq, but_two(map)?, but_two(other)?),
        ),
    ])
}

/// A map of type `ty` and some keys, and its entry there, at a type that the spec does not name.
pub fn unnamed_entry(ty: &Type) -> Option<(Vec<Local>, Expr)> {
    let map = Local::new("m", ty.clone(), Span::default());
    let (mut locals, mut entry) = (vec![map.clone()], map.expr());
    while let Some(shape) = entry.ty.as_map() {
        let type_args = vec![Type::Other(0); shape.params as usize];
        let key_types = shape.open(&type_args).0.into_iter();
        let keys = key_types.map(|ty| Local::new("key", ty, Span::default())).collect_vec();
        entry = entry.select(type_args, keys.iter().map(Local::expr).collect())?;
        locals.extend(keys);
    }
    Some((locals, entry))
}

fn twin(local: &Local) -> Local {
    Local::new(format!("{}'", local.name), local.ty.clone(), local.span)
}
