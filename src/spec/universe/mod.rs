//! What a quantifier over types ranges over: the types in use, and stand-ins for all the others.
//! `fragment` has the argument for when that is exact.

mod closed;
mod fragment;
mod survey;

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::{Expr, MapType, Operation, Spec, Substitution, Type, TypeVar, World};
use crate::text::source::Span;
use closed::closed_by;
use fragment::Fragment;

/// Stand-ins used when a quantifier can tell one unnamed type from another.
const SEPARATE_OTHERS: u8 = 4;
/// Types that feed on themselves (`Box a`, `Box (Box a)`, …) are followed this far.
const ROUNDS: usize = 4;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Universe {
    /// The types at which a bare type variable (`<a>[a]bool`) is used.
    bare: BTreeSet<Type>,
    /// The types that occur as each constructor's argument at each position.
    arguments: BTreeMap<(String, usize), BTreeSet<Type>>,
    /// Constructors whose values an axiom lists in full, each with the types that have a value.
    closed: BTreeMap<String, BTreeSet<Type>>,
    fragment: Fragment,
    /// A place at which the instances are too many to write out, or have no end.
    pub excess: Option<Span>,
}

impl Universe {
    pub fn of(spec: &Spec) -> Universe {
        let closed = spec
            .axioms
            .iter()
            .flat_map(Expr::conjuncts)
            .filter_map(|axiom| closed_by(spec, &axiom));
        // A declared value of any other type of field contradicts the axiom, which must then say so.
        let declared = || {
            spec.constants
                .iter()
                .map(|c| c.ty.clone())
                .chain(spec.variables.iter().map(|v| v.ty.clone()))
        };
        let params =
            || spec.operations.iter().flat_map(|op| &op.params).map(|param| param.ty.clone());
        let closed = closed.map(|name| (name, declared().chain(params()).collect())).collect();
        let fragment = Fragment::of(spec, &closed);
        let mut universe = Universe { closed, fragment, ..Universe::default() };
        for _ in 0..ROUNDS {
            let found = survey::run(spec, &universe);
            if found.excess.is_some() {
                return found;
            } else if found == universe {
                return universe.finished();
            }
            universe = found;
        }
        let last = survey::run(spec, &universe);
        universe.fragment.is_uniform &= last == universe;
        Universe { excess: last.excess, ..universe.finished() }
    }

    /// A range leaves out the polymorphic maps under other constructors, which a built type can reach.
    fn finished(mut self) -> Universe {
        if self.fragment.builds_types && self.arguments.values().flatten().any(is_polymorphic) {
            self.fragment.is_uniform = false;
            self.fragment.has_witnesses = false;
        }
        self
    }

    /// Whether each stand-in is one unnamed type. Otherwise one is the union of them all.
    pub fn separates_types(&self) -> bool {
        !self.fragment.has_one_stand_in
    }

    fn others(&self) -> u8 {
        if self.separates_types() { SEPARATE_OTHERS } else { 1 }
    }

    /// Where types are separated, how many a proof may take an `exists` to name.
    pub fn witnesses(&self) -> u8 {
        if self.fragment.has_witnesses { SEPARATE_OTHERS } else { 0 }
    }

    /// Whether every model of the expansion is part of a real one.
    pub fn is_exact(&self) -> bool {
        self.fragment.is_uniform && !self.separates_types()
    }

    /// Whether what holds at each of the [`Universe::instances`] in `world` holds at every type.
    pub fn covers_all_types(&self, world: &World) -> bool {
        self.is_exact() || (self.fragment.is_uniform && world.size(&Type::Other(0)) == 1)
    }

    /// Whether it is a stand-in, or a map or a constructor over one.
    pub fn has_stand_in(&self, ty: &Type) -> bool {
        ty.contains(&|part| match part {
            Type::Map(map) => self.map_instances(map).iter().flatten().any(is_unnamed),
            _ => matches!(part, Type::Other(_)),
        })
    }

    /// Every choice of `params` for a quantifier whose variables have the types `bound`. There is
    /// none at which one of those types has no values.
    pub fn instances(&self, params: &[TypeVar], bound: &[Type]) -> Vec<Vec<Type>> {
        self.choices(params, bound, self.separates_types())
    }

    /// Every list of type arguments at which a map has entries; one empty list for a plain map.
    pub fn map_instances(&self, map: &MapType) -> Vec<Vec<Type>> {
        let (params, keys) = generic_keys(map);
        if params.is_empty() { vec![Vec::new()] } else { self.choices(&params, &keys, false) }
    }

    fn choices(&self, params: &[TypeVar], bound: &[Type], is_wide: bool) -> Vec<Vec<Type>> {
        let all =
            params.iter().map(|param| self.range(param, bound, is_wide)).multi_cartesian_product();
        let is_inhabited = |instance: &Vec<Type>| {
            let types: Substitution =
                params.iter().cloned().zip(instance.iter().cloned()).collect();
            !bound.iter().any(|ty| self.is_empty(&ty.substitute(&types)))
        };
        all.filter(is_inhabited).collect()
    }

    /// Whether it is the type of a closed record's fields, of which the record has none.
    pub fn is_empty(&self, ty: &Type) -> bool {
        matches!(ty, Type::Named(named) if self.closed.get(&named.name).is_some_and(|fields| !fields.contains(ty)))
    }

    /// A wide range has every type in use. Otherwise it has those that can matter where the
    /// variable occurs, and the stand-in serves for the rest.
    fn range(&self, param: &TypeVar, bound: &[Type], is_wide: bool) -> Vec<Type> {
        let mut places = Vec::new();
        bound.iter().for_each(|ty| constructor_places(ty, param, &mut places));
        let arguments =
            self.arguments.iter().filter(|(place, _)| is_wide || places.contains(place));
        let bare = self.bare.iter().filter(|_| is_wide || is_bare(param, bound));
        // A polymorphic map is left out where it is not needed, or it would become its own key.
        let is_needed =
            |place: &(String, usize), ty: &Type| places.contains(place) || !is_polymorphic(ty);
        let arguments = arguments
            .flat_map(|(place, types)| types.iter().filter(move |ty| is_needed(place, ty)));
        let in_use = arguments.chain(bare).cloned();
        in_use.chain((0..self.others()).map(Type::Other)).sorted().dedup().collect()
    }
}

/// Every expression that a check may use.
fn roots(spec: &Spec) -> impl Iterator<Item = &Expr> {
    let clauses = spec.operations.iter().flat_map(Operation::conditions);
    (spec.axioms.iter().chain(&spec.invariant).chain(spec.start.iter().flatten()))
        .chain(spec.variables.iter().map(|variable| &variable.equality))
        .chain(spec.restrictions.values().flatten())
        .chain(spec.locks.holds.iter().flat_map(|hold| hold.key.exprs()))
        .chain(clauses)
        .chain(spec.examples.iter().flat_map(|example| example.expressions()))
}

fn is_unnamed(ty: &Type) -> bool {
    ty.contains(&|part| matches!(part, Type::Other(_)))
}

fn is_polymorphic(ty: &Type) -> bool {
    ty.contains(&|part| part.as_map().is_some_and(|map| map.params > 0))
}

/// Whether it has a datatype over a polymorphic map or a quantified type, for which no stand-in is
/// known to vouch.
fn has_open_datatype(ty: &Type) -> bool {
    let is_open = |part: &Type| matches!(part, Type::Var(_) | Type::Bound { .. } | Type::Other(_));
    ty.contains(&|part| part.as_datatype().is_some() && part.contains(&is_open))
}

/// Whether `param` is itself the type of a key, or occurs under no constructor.
fn is_bare(param: &TypeVar, keys: &[Type]) -> bool {
    let mut places = Vec::new();
    keys.iter().for_each(|key| constructor_places(key, param, &mut places));
    places.is_empty() || keys.contains(&Type::Var(param.clone()))
}

/// Fresh variables for a map's type parameters, and the keys, nested maps included, over those.
fn generic_keys(map: &MapType) -> (Vec<TypeVar>, Vec<Type>) {
    let params: Vec<_> = (0..map.params).map(|_| TypeVar::new("a")).collect();
    let (mut keys, mut value) = map.open(&params.iter().cloned().map(Type::Var).collect_vec());
    while let Type::Map(inner) = value {
        keys.extend(inner.keys.iter().cloned());
        value = inner.value.clone();
    }
    (params, keys)
}

fn constructor_places(ty: &Type, param: &TypeVar, places: &mut Vec<(String, usize)>) {
    if let Type::Named(named) = ty {
        let at = named.args.iter().positions(|arg| matches!(arg, Type::Var(var) if var == param));
        places.extend(at.map(|position| (named.name.clone(), position)));
    }
    ty.parts().for_each(|part| constructor_places(part, param, places));
}
