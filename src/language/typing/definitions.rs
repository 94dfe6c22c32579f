//! An axiom that defines a function outright becomes its body.
//!
//! The two mean the same. But a function without a body is a finite table in a counterexample, and
//! no table meets `forall n: int :: twice(n) == n + n`.
//!
//! The left side is `f(x, y)` or an entry `f(x, y)[k]`. Its arguments, keys and type arguments are
//! distinct variables, so it covers every entry of every result. Maps with equal entries are equal,
//! so exactly one function meets the axiom, as long as the right side does not lead back to it.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::callees;
use super::map_axioms::{Conjunct, split};
use crate::spec::rewrite::substitute;
use crate::spec::{Binder, Definition, Expr, ExprKind, FunctionId, Local, Spec, Type, TypeVar};

/// A function with a body over the variables of an axiom.
struct Defined {
    function: FunctionId,
    type_params: Vec<TypeVar>,
    params: Vec<Local>,
    body: Expr,
}

pub(super) fn turn_into_bodies(spec: &mut Spec) {
    for axiom in std::mem::take(&mut spec.axioms) {
        let mut conjuncts = split(&axiom, &[], &[]);
        let count = conjuncts.len();
        conjuncts.retain(|it| definition(spec, it).map(|defined| define(spec, defined)).is_none());
        if conjuncts.len() == count {
            spec.axioms.push(axiom);
        } else {
            let whole = |it: &Conjunct| it.quantified(&it.locals, it.body.clone(), it.body.span);
            spec.axioms.extend(conjuncts.iter().map(whole));
        }
    }
}

fn define(spec: &mut Spec, defined: Defined) {
    let function = &mut spec.functions[defined.function];
    let own_types = function.type_params.iter().cloned().map(Type::Var);
    let types = defined.type_params.into_iter().zip(own_types).collect_vec();
    // The declaration may leave its parameters unnamed.
    let renamed = |it: &Local| Local::new(&*it.name, it.ty.substitute(&types), it.span);
    function.params = defined.params.iter().map(renamed).collect();
    let params = defined.params.into_iter().zip(function.params.iter().map(Local::expr));
    function.definition =
        Definition::Body(substitute(&defined.body, &types, &params.collect_vec()));
}

fn definition(spec: &Spec, conjunct: &Conjunct) -> Option<Defined> {
    conjunct.body.equations().into_iter().find_map(|(place, value)| {
        let defined = read(conjunct, &place, &value)?;
        let is_open = matches!(spec.functions[defined.function].definition, Definition::Open);
        // A table serves for the rest, which then stay axioms that a report can point at.
        let is_worthwhile = !conjunct.type_params.is_empty()
            || defined.body.ty.as_map().is_some()
            || !(conjunct.locals.is_empty() || value.span.is_empty());
        (is_open && is_worthwhile && !reaches(spec, &value, defined.function)).then_some(defined)
    })
}

/// Reads `place == value` as a body, if `place` covers a whole function.
fn read(conjunct: &Conjunct, mut place: &Expr, value: &Expr) -> Option<Defined> {
    let mut body = if value.span.is_empty() { value.at(place.span) } else { value.clone() };
    let (mut all_types, mut all_locals) = (Vec::new(), Vec::new());
    if place.ty != body.ty {
        return None;
    }
    while let ExprKind::Select { map, type_args, keys } = &place.kind {
        let (type_params, locals) = variables(type_args, keys)?;
        all_types.extend(type_params.iter().cloned());
        all_locals.extend(locals.iter().cloned());
        let span = body.span;
        let lambda = ExprKind::Bind { binder: Binder::Lambda, type_params, locals, body };
        (body, place) = (Expr::new(lambda, map.ty.clone(), span), map);
    }
    let ExprKind::Call { function, type_args, args } = &place.kind else { return None };
    let (type_params, params) = variables(type_args, args)?;
    all_types.extend(type_params.iter().cloned());
    all_locals.extend(params.iter().cloned());
    // A closed record may have no field of some type, and the axiom then says nothing.
    let may_be_empty = |ty: &Type| matches!(ty, Type::Named(named) if !named.args.is_empty());
    let is_idle = |local: &Local| {
        !value.mentions(std::slice::from_ref(local)) && !local.ty.contains(&may_be_empty)
    };
    let is_general = all_types.iter().sorted().eq(conjunct.type_params.iter().sorted())
        && all_locals.iter().all_unique()
        && conjunct.locals.iter().all(|local| all_locals.contains(local) || is_idle(local));
    is_general.then_some(Defined { function: *function, type_params, params, body })
}

/// The variables that all of these are.
fn variables(types: &[Type], exprs: &[Expr]) -> Option<(Vec<TypeVar>, Vec<Local>)> {
    let as_var = |ty: &Type| if let Type::Var(var) = ty { Some(var.clone()) } else { None };
    let as_local = |expr: &Expr| {
        if let ExprKind::Local(local) = &expr.kind { Some(local.clone()) } else { None }
    };
    let types = types.iter().map(as_var).collect::<Option<_>>()?;
    Some((types, exprs.iter().map(as_local).collect::<Option<_>>()?))
}

fn reaches(spec: &Spec, expr: &Expr, target: FunctionId) -> bool {
    let (mut open, mut seen) = (callees(expr), BTreeSet::new());
    while let Some(id) = open.pop() {
        if seen.insert(id) {
            open.extend(spec.functions[id].body().map(callees).unwrap_or_default());
        }
    }
    seen.contains(&target)
}
