//! Decides what the stand-ins for unnamed types can vouch for in one spec.
//!
//! A *real* model interprets infinitely many types, and an *expansion* only those in use and the
//! stand-ins. A proof is sound if every real model gives a model of the expansion. A counterexample
//! is true if its model of the expansion extends to a real one.
//!
//! **One stand-in** is used if the spec lies in this fragment:
//!
//! - A type variable occurs once in the types of its binder's variables, as `x: a` or `f: Field a`.
//! - That variable is only a key of polymorphic maps, or compared with a term of a named type.
//! - An entry of type `a`, such as `r[f]`, is only compared: with a term of a named type, or with
//!   another such entry where equality helps a `forall` (and hinders an `exists`).
//!
//! Let the stand-in be the disjoint union of all unnamed types, and `Field Other` that of their
//! fields. A quantifier looks at one value at a time, and a named type that it could recognise is in
//! its range. So it holds of the union exactly if it holds of each part, and proofs are sound.
//!
//! **Several stand-ins** are used otherwise. Each is one unnamed type, and a variable ranges over
//! every type in use. A `forall` holds at those types as at any other. An `exists` needs a stand-in
//! for its witness, so a proof counts only if there are enough, and none if a comparison could tell
//! that the witness is, say, a `Box b`.
//!
//! **A model extends** thus: one new type copies each stand-in, and each other unnamed type
//! *collapses* onto the first stand-in: all its values act as one element of that, and all entries
//! of that type are one value. An instance that settles a quantifier is then real. That none does is
//! known only if no term can see the collapse; such a spec is *uniform*. The collapse is seen by a
//! comparison of two values of a variable's type, and by what hides one: an update, a sum, a lambda
//! that returns its variable, or a quantifier over maps. With several stand-ins, entries can be keys,
//! so the first stand-in must also have just one element.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::{generic_keys, has_open_datatype};
use crate::spec::{
    BinaryOp, Binder, Definition, Expr, ExprKind, FunctionId, Local, Spec, Substitution, Type,
    TypeVar, UnaryOp,
};

/// Past these, nothing is vouched for.
const MAX_STEPS: usize = 2_000_000;
const MAX_CALL_DEPTH: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Fragment {
    pub has_one_stand_in: bool,
    /// Whether a stand-in can be the witness of an `exists`, where there are several.
    pub has_witnesses: bool,
    pub is_uniform: bool,
    /// Whether a variable is put under a constructor that its binder does not put it under.
    pub builds_types: bool,
}

impl Default for Fragment {
    fn default() -> Fragment {
        Fragment {
            has_one_stand_in: true,
            has_witnesses: true,
            is_uniform: true,
            builds_types: false,
        }
    }
}

impl Fragment {
    /// `closed` has the constructors whose values are all listed, with the types of those.
    pub fn of(spec: &Spec, closed: &BTreeMap<String, BTreeSet<Type>>) -> Fragment {
        let (fragment, entered) = Default::default();
        let mut classifier = Classifier { spec, closed, fragment, entered, steps: 0, depth: 0 };
        super::roots(spec).for_each(|root| classifier.visit(root, &TypeScope::default()));
        classifier.fragment
    }
}

/// A type variable of an enclosing binder.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Quantified {
    var: TypeVar,
    /// The types of the bound variables that mention it.
    bound: Vec<Type>,
    /// Whether making an equation true here helps a `forall` of it; `None` if it may do either.
    favours_equality: Option<bool>,
}

/// The polymorphic maps that enclosing binders range over.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum BoundMaps {
    #[default]
    None,
    /// Their entries have named types.
    Sets,
    Records,
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct TypeScope {
    /// For the type parameters in the text: a named type, or one over `variables`.
    types: Substitution,
    variables: Vec<Quantified>,
    maps: BoundMaps,
}

impl TypeScope {
    fn with_polarity(&self, change: impl Fn(bool) -> Option<bool>) -> TypeScope {
        let mut scope = self.clone();
        for variable in &mut scope.variables {
            variable.favours_equality = variable.favours_equality.and_then(&change);
        }
        scope
    }

    fn negated(&self) -> TypeScope {
        self.with_polarity(|favours| Some(!favours))
    }

    fn either_way(&self) -> TypeScope {
        self.with_polarity(|_| None)
    }

    fn type_of(&self, expr: &Expr) -> Type {
        expr.ty.substitute(&self.types)
    }

    fn variables_in<'a>(&'a self, ty: &'a Type) -> impl Iterator<Item = &'a Quantified> {
        self.variables.iter().filter(|variable| mentions(ty, &variable.var))
    }

    /// Whether a binder's own variable has this type.
    fn binds(&self, ty: &Type) -> bool {
        self.variables_in(ty).all(|variable| variable.bound.contains(ty))
    }

    /// Whether it is the type `a` of `forall <a> f: Field a`.
    fn is_entry(&self, ty: &Type) -> bool {
        matches!(ty, Type::Var(_)) && !self.binds(ty)
    }

    /// Whether some binder goes through all the values of a variable in `ty`.
    fn enumerates(&self, ty: &Type) -> bool {
        self.variables_in(ty).any(|it| it.bound.contains(&Type::Var(it.var.clone())))
    }
}

fn mentions(ty: &Type, var: &TypeVar) -> bool {
    ty.contains(&|part| matches!(part, Type::Var(other) if other == var))
}

fn is_generic(ty: &Type) -> bool {
    ty.contains(&|part| matches!(part, Type::Var(_)))
}

/// Whether it has a variable inside, as `Field a` has.
fn is_compound(ty: &Type) -> bool {
    ty.parts().any(is_generic)
}

/// Whether two types are equal only if a variable of one is built from a variable of the other.
fn differ_in_shape(one: &Type, other: &Type) -> bool {
    match (one, other) {
        (Type::Var(_), rest) | (rest, Type::Var(_)) => is_compound(rest),
        _ => one.parts().zip(other.parts()).any(|(one, other)| differ_in_shape(one, other)),
    }
}

fn occurrences(ty: &Type, var: &TypeVar) -> usize {
    match ty {
        Type::Var(other) => usize::from(other == var),
        _ => ty.parts().map(|part| occurrences(part, var)).sum(),
    }
}

struct Classifier<'a> {
    spec: &'a Spec,
    closed: &'a BTreeMap<String, BTreeSet<Type>>,
    fragment: Fragment,
    entered: FxHashSet<(FunctionId, TypeScope)>,
    steps: usize,
    depth: usize,
}

impl Classifier<'_> {
    fn needs_several_if(&mut self, condition: bool) {
        self.fragment.has_one_stand_in &= !condition;
    }

    fn sees_collapse_if(&mut self, condition: bool) {
        self.fragment.is_uniform &= !condition;
    }

    fn visit(&mut self, expr: &Expr, scope: &TypeScope) {
        self.steps += 1;
        let is_too_large = self.steps > MAX_STEPS || self.depth > MAX_CALL_DEPTH;
        if is_too_large || has_open_datatype(&scope.type_of(expr)) {
            self.fragment.has_witnesses = false;
            self.needs_several_if(true);
            return self.sees_collapse_if(true);
        }
        self.note_type(&scope.type_of(expr), scope);
        match &expr.kind {
            ExprKind::And(parts) | ExprKind::Or(parts) => {
                return parts.iter().for_each(|part| self.visit(part, scope));
            }
            ExprKind::Unary(UnaryOp::Not, part) => return self.visit(part, &scope.negated()),
            ExprKind::Binary(BinaryOp::Implies, premise, conclusion) => {
                self.visit(premise, &scope.negated());
                return self.visit(conclusion, scope);
            }
            ExprKind::If(condition, then, otherwise) => {
                self.visit(condition, &scope.either_way());
                self.visit(then, scope);
                return self.visit(otherwise, scope);
            }
            ExprKind::Bind { binder, type_params, locals, body } => {
                return self.each_closed_instance(*binder, type_params, locals, body, scope);
            }
            ExprKind::Binary(op @ (BinaryOp::Eq | BinaryOp::Ne), left, right) => {
                self.compare(*op, &scope.type_of(left), &scope.type_of(right), scope)
            }
            ExprKind::Select { type_args, keys, .. } => {
                self.index(type_args, keys, scope);
                self.note_entry(&scope.type_of(expr), scope);
            }
            ExprKind::Update { type_args, keys, value, .. } => {
                self.index(type_args, keys, scope);
                self.needs_several_if(is_generic(&scope.type_of(value)));
                self.sees_collapse_if(keys.iter().any(|key| is_generic(&scope.type_of(key))));
            }
            ExprKind::Call { function, type_args, .. } => self.call(*function, type_args, scope),
            _ => {}
        }
        let scope = scope.either_way();
        expr.children().into_iter().for_each(|child| self.visit(child, &scope));
    }

    fn note_type(&mut self, ty: &Type, scope: &TypeScope) {
        if let Type::Named(named) = ty {
            self.sees_collapse_if(named.args.iter().any(is_compound));
            self.fragment.builds_types |= !scope.binds(ty);
            self.needs_several_if(!scope.binds(ty) || named.args.iter().any(is_compound));
        }
    }

    /// A value that a map or a lambda gives. A map is judged when it is indexed or compared.
    fn note_entry(&mut self, ty: &Type, scope: &TypeScope) {
        self.needs_several_if(ty.as_map().is_none() && is_generic(ty) && !scope.is_entry(ty));
    }

    fn index(&mut self, type_args: &[Type], keys: &[Expr], scope: &TypeScope) {
        let is_built = type_args.iter().any(|arg| is_compound(&arg.substitute(&scope.types)));
        self.sees_collapse_if(is_built);
        self.needs_several_if(is_built || keys.iter().any(|key| !scope.binds(&scope.type_of(key))));
    }

    fn compare(&mut self, op: BinaryOp, left: &Type, right: &Type, scope: &TypeScope) {
        if self.open_maps(left).max(self.open_maps(right)) != BoundMaps::None {
            self.note_type_binder(scope);
        }
        self.needs_several_if(
            [left, right].iter().any(|ty| ty.as_map().is_some() && is_generic(ty)),
        );
        if is_generic(left) && is_generic(right) {
            let favoured = Some(op == BinaryOp::Eq);
            let is_favoured = scope.variables_in(left).all(|it| it.favours_equality == favoured);
            self.needs_several_if(left != right || !scope.is_entry(left) || !is_favoured);
            self.sees_collapse_if(left != right || scope.enumerates(left));
            self.fragment.has_witnesses &= !differ_in_shape(left, right);
        }
    }

    /// Under a binder over maps, this can tell how many there are.
    fn note_type_binder(&mut self, scope: &TypeScope) {
        self.sees_collapse_if(scope.maps != BoundMaps::None);
        self.needs_several_if(scope.maps == BoundMaps::Records);
    }

    fn call(&mut self, id: FunctionId, type_args: &[Type], scope: &TypeScope) {
        let function = &self.spec.functions[id];
        let args = type_args.iter().map(|arg| arg.substitute(&scope.types)).collect_vec();
        let Some(body) = function.body() else {
            // It may single out a value of each type, which no union of types has.
            self.needs_several_if(args.iter().any(is_generic));
            let is_sum = matches!(function.definition, Definition::Sum);
            return self.sees_collapse_if(args.iter().any(if is_sum {
                is_generic
            } else {
                is_compound
            }));
        };
        let is_passed = |it: &&Quantified| args.iter().any(|arg| mentions(arg, &it.var));
        let variables = scope.variables.iter().filter(is_passed).cloned().collect();
        let types = function.type_params.iter().cloned().zip(args.iter().cloned()).collect();
        let inner = TypeScope { types, variables, maps: scope.maps };
        if self.entered.insert((id, inner.clone())) {
            self.depth += 1;
            self.visit(body, &inner);
            self.depth -= 1;
        }
    }

    /// The fields of a closed record have named types, so a variable over them needs no stand-in.
    fn each_closed_instance(
        &mut self,
        binder: Binder,
        params: &[TypeVar],
        locals: &[Local],
        body: &Expr,
        scope: &TypeScope,
    ) {
        let closed = self.closed;
        let listed = locals.iter().find_map(|local| {
            let Type::Named(named) = &local.ty else { return None };
            let is_param = |arg: &Type| matches!(arg, Type::Var(var) if params.contains(var));
            let at = named.args.iter().position(is_param)?;
            Some((named, at, closed.get(&named.name)?))
        });
        let Some((named, at, declared)) = listed else {
            return self.bind(binder, params, locals, body, scope);
        };
        let (chosen, rest): (Vec<_>, Vec<_>) =
            params.iter().cloned().partition(|param| mentions(&named.args[at], param));
        for ty in declared {
            if let Type::Named(field) = ty
                && field.name == named.name
                && self.steps <= MAX_STEPS
            {
                let mut inner = scope.clone();
                inner.types.push((chosen[0].clone(), field.args[at].clone()));
                self.each_closed_instance(binder, &rest, locals, body, &inner);
            }
        }
    }

    fn bind(
        &mut self,
        binder: Binder,
        params: &[TypeVar],
        locals: &[Local],
        body: &Expr,
        outer: &TypeScope,
    ) {
        let mut scope = if binder == Binder::Lambda { outer.either_way() } else { outer.clone() };
        let favours_equality = (binder != Binder::Lambda).then_some(binder == Binder::Forall);
        for param in params {
            // A recursive function may be inside this very binder already.
            let var = TypeVar::new(&param.name);
            scope.types.push((param.clone(), Type::Var(var.clone())));
            scope.variables.push(Quantified { var, bound: Vec::new(), favours_equality });
        }
        let bound = locals.iter().map(|local| local.ty.substitute(&scope.types)).collect_vec();
        for (at, variable) in scope.variables.iter_mut().enumerate() {
            let uses: usize = bound.iter().map(|ty| occurrences(ty, &variable.var)).sum();
            let is_own = at >= outer.variables.len();
            self.needs_several_if(uses != usize::from(is_own));
            self.fragment.builds_types |= !is_own && bound.iter().any(is_compound);
            variable.bound.extend(bound.iter().filter(|ty| mentions(ty, &variable.var)).cloned());
        }
        for ty in &bound {
            self.note_type(ty, &scope);
            let is_generic_map = ty.as_map().is_some() && is_generic(ty);
            self.needs_several_if(is_generic_map);
            self.sees_collapse_if(is_generic_map);
            scope.maps = scope.maps.max(self.open_maps(ty));
        }
        if !params.is_empty() {
            self.note_type_binder(&scope);
        }
        if binder == Binder::Lambda {
            let entry = scope.type_of(body);
            self.note_entry(&entry, &scope);
            self.sees_collapse_if(scope.enumerates(&entry));
        }
        self.visit(body, &scope);
    }

    /// Which polymorphic maps a type holds that have entries at unnamed types.
    fn open_maps(&self, ty: &Type) -> BoundMaps {
        let Some(map) = ty.as_map() else { return BoundMaps::None };
        let inner = ty.parts().map(|part| self.open_maps(part)).max().unwrap_or_default();
        let (params, keys) = generic_keys(map);
        let is_listed = |param: &TypeVar| {
            let is_closed =
                |key: &Type| matches!(key, Type::Named(it) if self.closed.contains_key(&it.name));
            keys.iter().any(|key| is_closed(key) && mentions(key, param))
        };
        if params.iter().all(is_listed) {
            inner
        } else if map.value.contains(&|part| matches!(part, Type::Bound { .. })) {
            BoundMaps::Records
        } else {
            inner.max(BoundMaps::Sets)
        }
    }
}
