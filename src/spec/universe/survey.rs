//! Finds the types that a spec uses.

use std::collections::BTreeSet;
use std::ops::Range;

use itertools::Itertools;

use super::{
    Universe, constructor_places, generic_keys, has_open_datatype, is_bare, is_polymorphic, roots,
};
use crate::spec::{BinaryOp, Expr, ExprKind, FunctionId, Spec, Substitution, Type, TypeVar};
use crate::text::source::Span;

/// Of one map, or of quantifiers inside one another.
const MAX_INSTANCES: usize = 2000;
const MAX_DEPTH: usize = 64;

/// Constructors, each with the position of one of its arguments.
type Places = Vec<(String, usize)>;

/// One pass over the spec, under every instance that the universe known so far gives.
struct Survey<'a> {
    spec: &'a Spec,
    known: &'a Universe,
    found: Universe,
    entered: BTreeSet<(FunctionId, Vec<Type>, Places)>,
    /// The constructors under which the enclosing quantifiers have their type variables.
    places: Places,
    /// How many instances the enclosing quantifiers have together.
    instances: usize,
    /// The types whose instances have been counted.
    counted: BTreeSet<Type>,
}

/// What `spec` adds to the universe that is `known` so far.
pub(super) fn run(spec: &Spec, known: &Universe) -> Universe {
    let (entered, places, counted) = Default::default();
    let mut survey =
        Survey { spec, known, found: known.clone(), entered, places, instances: 1, counted };
    survey.whole_spec();
    survey.found
}

impl Survey<'_> {
    fn whole_spec(&mut self) {
        let spec = self.spec;
        let params = spec.operations.iter().flat_map(|op| &op.params).map(|p| (&p.ty, p.span));
        let constants = spec.constants.iter().map(|c| (&c.ty, c.span));
        let declared =
            spec.variables.iter().map(|v| (&v.ty, v.span)).chain(constants).chain(params);
        for (ty, span) in declared.chain([&Type::Bool, &Type::Int].map(|ty| (ty, Span::default())))
        {
            self.note_type(ty);
            self.count(ty, span);
        }
        roots(spec).for_each(|root| self.visit(root, &Vec::new()));
    }

    fn note_type(&mut self, ty: &Type) {
        if self.known.separates_types() && ty.as_map().is_none() && ty.parts().next().is_none() {
            self.note_bare(ty);
        }
        if let Type::Named(named) = ty {
            for (position, arg) in
                named.args.iter().enumerate().filter(|(_, arg)| is_ground(arg, 0))
            {
                self.found
                    .arguments
                    .entry((named.name.clone(), position))
                    .or_default()
                    .insert(arg.clone());
            }
        }
        ty.parts().for_each(|part| self.note_type(part));
    }

    fn count(&mut self, ty: &Type, span: Span) {
        if has_open_datatype(ty) {
            self.found.excess.get_or_insert(span);
        }
        let is_new =
            self.found.excess.is_none() && is_polymorphic(ty) && self.counted.insert(ty.clone());
        if is_new && !self.fits(ty, 0, &mut (0..MAX_INSTANCES)) {
            self.found.excess = Some(span);
        }
    }

    /// Whether all the instances of `ty`, and of the maps in those, fit in `budget`.
    fn fits(&self, ty: &Type, depth: usize, budget: &mut Range<usize>) -> bool {
        let Some(map) = ty.as_map().filter(|_| is_polymorphic(ty)) else { return true };
        let (params, keys) = generic_keys(map);
        depth < MAX_DEPTH
            && self.choices(&params, &keys, false) <= MAX_INSTANCES
            && self.known.map_instances(map).iter().all(|instance| {
                let (keys, value) = map.open(instance);
                budget.next().is_some()
                    && keys.iter().chain([&value]).all(|part| self.fits(part, depth + 1, budget))
            })
    }

    fn choices(&self, params: &[TypeVar], bound: &[Type], is_wide: bool) -> usize {
        params.iter().fold(1, |count, param| {
            count.saturating_mul(self.known.range(param, bound, is_wide).len())
        })
    }

    fn note_bare(&mut self, ty: &Type) {
        if is_ground(ty, 0) {
            self.found.bare.insert(ty.clone());
        }
    }

    /// Notes the arguments of those `params` that no constructor in `keys` takes.
    fn note_instance(&mut self, params: &[TypeVar], keys: &[Type], args: &[Type]) {
        for (param, arg) in params.iter().zip(args) {
            if is_bare(param, keys) {
                self.note_bare(arg);
            }
        }
    }

    /// Notes the types that would make `generic` equal to `other`. Under a constructor they are
    /// noted already.
    fn note_match(&mut self, generic: &Type, other: &Type) {
        match generic {
            Type::Var(_) => self.note_bare(other),
            Type::Map(_) => {
                generic.parts().zip(other.parts()).for_each(|(a, b)| self.note_match(a, b))
            }
            _ => {}
        }
    }

    /// Where `r[f] == user`, the fields of type `Field User` differ from all others.
    fn note_entry(&mut self, entry: &Type, other: &Type) {
        if matches!(entry, Type::Other(_)) && is_ground(other, 0) {
            for place in &self.places {
                self.found.arguments.entry(place.clone()).or_default().insert(other.clone());
            }
        }
    }

    fn visit(&mut self, expr: &Expr, types: &Substitution) {
        let ground = |args: &[Type]| args.iter().map(|arg| arg.substitute(types)).collect_vec();
        let ty = expr.ty.substitute(types);
        self.note_type(&ty);
        self.count(&ty, expr.span);
        match &expr.kind {
            ExprKind::Select { map, type_args, .. } | ExprKind::Update { map, type_args, .. }
                if !type_args.is_empty() =>
            {
                if let Some((params, keys)) = map.ty.as_map().map(generic_keys) {
                    self.note_instance(&params, &keys, &ground(type_args));
                }
            }
            ExprKind::Call { function, type_args, .. } => self.enter(*function, ground(type_args)),
            ExprKind::Binary(BinaryOp::Eq | BinaryOp::Ne, left, right) if left.ty != right.ty => {
                let sides = [left, right].map(|side| side.ty.substitute(types));
                self.note_entry(&sides[0], &sides[1]);
                self.note_entry(&sides[1], &sides[0]);
                for (generic, other) in [(&left.ty, &sides[1]), (&right.ty, &sides[0])] {
                    self.note_match(generic, other);
                }
            }
            ExprKind::Bind { type_params, locals, body, .. } => {
                let bound = locals.iter().map(|local| local.ty.substitute(types)).collect_vec();
                let (outer, count) = (
                    (self.instances, self.places.len()),
                    self.choices(type_params, &bound, self.known.separates_types()),
                );
                if self.instances.saturating_mul(count) > MAX_INSTANCES {
                    self.found.excess.get_or_insert(expr.span);
                    return;
                }
                type_params
                    .iter()
                    .cartesian_product(&bound)
                    .for_each(|(param, ty)| constructor_places(ty, param, &mut self.places));
                self.instances *= count;
                for instance in self.known.instances(type_params, &bound) {
                    let inner: Substitution = types
                        .iter()
                        .cloned()
                        .chain(type_params.iter().cloned().zip(instance))
                        .collect();
                    bound.iter().for_each(|ty| self.count(&ty.substitute(&inner), expr.span));
                    self.visit(body, &inner);
                }
                self.instances = outer.0;
                self.places.truncate(outer.1);
                return;
            }
            _ => {}
        }
        expr.children().into_iter().for_each(|child| self.visit(child, types));
    }

    fn enter(&mut self, id: FunctionId, type_args: Vec<Type>) {
        let function = &self.spec.functions[id];
        match function.body() {
            Some(body) if self.entered.insert((id, type_args.clone(), self.places.clone())) => {
                self.visit(body, &function.type_params.iter().cloned().zip(type_args).collect());
            }
            Some(_) => {}
            None if function.member.is_some() => {}
            None => {
                let params = function.params.iter().map(|param| param.ty.clone()).collect_vec();
                self.note_instance(&function.type_params, &params, &type_args);
            }
        }
    }
}

/// Whether a type, inside `depth` polymorphic maps, is one that the spec could name.
fn is_ground(ty: &Type, depth: u32) -> bool {
    match ty {
        Type::Var(_) | Type::Other(_) => false,
        Type::Bound { up, .. } => *up < depth,
        _ => {
            let depth = depth + u32::from(ty.as_map().is_some_and(|map| map.params > 0));
            ty.parts().all(|part| is_ground(part, depth))
        }
    }
}
