//! The finitely many types and elements among which a model is looked for.
//!
//! Both scopes lean on the shape of generated specs. No quantifier stands inside another, and each
//! binds at most two types and two values. So what is true of all values stays true when some are
//! taken away, and two copies of anything behave like any number. The only map with other values
//! than Booleans leads from `Ref a` to `a`. A value of `Ref a` is never compared with one of `b`.

use std::collections::BTreeSet;

use itertools::Itertools;

use crate::spec::{ExprKind, Spec, Type};

/// How many interchangeable copies stand for endlessly many.
const TWINS: usize = 2;

/// How many types and values a model has to name.
pub struct Witnesses {
    pub types: usize,
    pub values: usize,
}

pub struct Scope {
    /// The distinct types, and then the fillers.
    pub types: Vec<Type>,
    distinct: usize,
    /// The most elements of a declared type.
    elements: usize,
}

impl Scope {
    /// A scope whose every model extends to all types.
    ///
    /// Beside the types that the spec names and a spare one, it has two *fillers*, which are alike
    /// in everything. Each has one element that maps may hold, and twins that nothing tells apart.
    /// Every other type is a filler with as many twins as its size needs, and `int` has twins too.
    pub fn faithful(spec: &Spec) -> Scope {
        let mut scope = Scope::sufficient(spec, Witnesses { types: 1, values: 1 });
        scope.types.extend((0..TWINS).map(|at| Type::named(format!("Filler {at}"), Vec::new())));
        scope
    }

    /// A scope to which every model with so few witnesses shrinks.
    ///
    /// Keep the named types and those of the witnesses. Keep the witnesses, an element of each
    /// type, and what the first state's references lead to: effects only copy such values. Each
    /// of these chains has at most one element in any type.
    pub fn sufficient(spec: &Spec, witnesses: Witnesses) -> Scope {
        let spare = (0..witnesses.types).map(|at| Type::named(format!("Spare {at}"), Vec::new()));
        let types = named_types(spec).into_iter().chain(spare).collect_vec();
        Scope { distinct: types.len(), types, elements: witnesses.values + 1 }
    }

    fn is_filler(&self, ty: &Type) -> bool {
        self.types[self.distinct..].contains(ty)
    }

    /// How many elements a type has room for.
    pub fn size(&self, ty: &Type) -> usize {
        self.denotable(ty) + if *ty == Type::Int || self.is_filler(ty) { TWINS } else { 0 }
    }

    /// How many of its elements an argument, a constant or a map's entry may be.
    pub fn denotable(&self, ty: &Type) -> usize {
        match ty {
            Type::Bool => 2,
            _ if self.is_filler(ty) => 1,
            _ => self.elements,
        }
    }

    /// Whether the type has all the elements that there is room for.
    pub fn is_full(&self, ty: &Type) -> bool {
        matches!(ty, Type::Bool | Type::Int) || self.is_filler(ty)
    }

    /// One name for all the entries of a map that must be alike.
    pub fn representative(
        &self,
        type_args: &[Type],
        keys: &[(&Type, usize)],
    ) -> (Vec<Type>, Vec<usize>) {
        if self.distinct == self.types.len() {
            return (type_args.to_vec(), keys.iter().map(|&(_, element)| element).collect());
        }
        let is_filled = |ty: &&Type| !self.types[..self.distinct].contains(ty);
        let filled = type_args.iter().filter(is_filled).dedup().collect_vec();
        let as_filler = |ty: &Type| match filled.iter().position(|it| *it == ty) {
            Some(at) => self.types[self.distinct + at].clone(),
            None => ty.clone(),
        };
        let mut twins: Vec<(&Type, usize)> = Vec::new();
        let mut as_first_twin = |&(ty, element): &(_, usize)| {
            let first = if filled.contains(&ty) { 1 } else { self.denotable(ty) };
            if element < first {
                return element;
            }
            twins.push((ty, element));
            let of_type = twins.iter().filter(|(it, _)| *it == ty);
            first + of_type.take_while(|(_, earlier)| *earlier != element).count()
        };
        (type_args.iter().map(as_filler).collect(), keys.iter().map(&mut as_first_twin).collect())
    }
}

/// `bool`, `int`, and each type without variables or maps that the spec mentions.
fn named_types(spec: &Spec) -> BTreeSet<Type> {
    let mut open = vec![Type::Bool, Type::Int];
    open.extend(spec.constants.iter().map(|constant| constant.ty.clone()));
    let operations = spec.operations.iter();
    open.extend(operations.clone().flat_map(|it| &it.params).map(|param| param.ty.clone()));
    let clauses = operations.flat_map(|it| it.requires.iter().chain(&it.ensures));
    let bodies = spec.functions.iter().filter_map(|function| function.body());
    for clause in clauses.chain(&spec.invariant).chain(bodies) {
        clause.walk(&mut |part| {
            if let ExprKind::Bind { locals, .. } = &part.kind {
                open.extend(locals.iter().map(|local| local.ty.clone()));
            }
        });
    }
    let mut named = BTreeSet::new();
    while let Some(ty) = open.pop() {
        open.extend(ty.parts().cloned());
        if !ty.contains(&|it| matches!(it, Type::Var(_) | Type::Bound { .. } | Type::Map(_))) {
            named.insert(ty);
        }
    }
    named
}
