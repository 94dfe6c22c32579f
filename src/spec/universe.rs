//! What a quantifier over types ranges over: the types in use, and stand-ins for all the others.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::{
    BinaryOp, Binder, Expr, ExprKind, FunctionId, MapType, Spec, Substitution, Type, TypeVar,
};

/// Stand-ins used when a quantifier can tell one unnamed type from another.
const SEPARATE_OTHERS: u8 = 4;
/// Types that feed on themselves (`Box a`, `Box (Box a)`, …) are followed this far.
const ROUNDS: usize = 3;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Universe {
    /// The types at which a bare type variable (`<a>[a]bool`) is used.
    bare: BTreeSet<Type>,
    /// The types that occur as each constructor's argument at each position.
    arguments: BTreeMap<(String, usize), BTreeSet<Type>>,
    /// Constructors whose values an axiom lists in full.
    closed: BTreeSet<String>,
    separates_types: bool,
}

impl Universe {
    pub fn of(spec: &Spec) -> Universe {
        let closed = spec
            .axioms
            .iter()
            .flat_map(Expr::conjuncts)
            .filter_map(|axiom| closed_by(&axiom))
            .collect();
        let mut universe = Universe { closed, ..Universe::default() };
        for _ in 0..ROUNDS {
            let mut survey = Survey {
                spec,
                known: &universe,
                found: universe.clone(),
                entered: BTreeSet::new(),
            };
            survey.whole_spec();
            let found = survey.found;
            if found == universe {
                break;
            }
            universe = found;
        }
        universe
    }

    /// How many stand-ins there are. While every quantifier over types looks at one value at a
    /// time, a single one is exact: it is the disjoint union of all the unnamed types.
    pub fn others(&self) -> u8 {
        if self.separates_types { SEPARATE_OTHERS } else { 1 }
    }

    /// Every choice of `params` for a quantifier whose variables have the types `bound`.
    pub fn instances(&self, params: &[TypeVar], bound: &[Type]) -> Vec<Vec<Type>> {
        params.iter().map(|param| self.range(param, bound)).multi_cartesian_product().collect()
    }

    /// Every list of type arguments at which a map has entries; one empty list for a plain map.
    pub fn map_instances(&self, map: &MapType) -> Vec<Vec<Type>> {
        let (params, keys) = generic_keys(map);
        self.instances(&params, &keys)
    }

    fn range(&self, param: &TypeVar, bound: &[Type]) -> Vec<Type> {
        let mut places = Vec::new();
        bound.iter().for_each(|ty| constructor_places(ty, param, &mut places));
        let in_closed_record = places.iter().any(|(name, _)| self.closed.contains(name));
        let mut range: BTreeSet<Type> = places
            .iter()
            .filter_map(|place| self.arguments.get(place))
            .flatten()
            .cloned()
            .collect();
        if places.is_empty() {
            range.extend(self.bare.iter().cloned());
        }
        if !in_closed_record {
            range.extend((0..self.others()).map(Type::Other));
        }
        range.into_iter().collect()
    }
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
}

/// The constructor `Field` of `forall <a> f: Field a :: f == x || f == y`.
fn closed_by(axiom: &Expr) -> Option<String> {
    fn lists(body: &Expr) -> bool {
        match &body.kind {
            ExprKind::Or(parts) => parts.iter().all(lists),
            ExprKind::Binary(BinaryOp::Eq, left, right) => matches!(
                (&left.kind, &right.kind),
                (ExprKind::Local(_), ExprKind::Constant(_))
                    | (ExprKind::Constant(_), ExprKind::Local(_))
            ),
            _ => false,
        }
    }
    let ExprKind::Bind { binder: Binder::Forall, type_params, locals, body } = &axiom.kind else {
        return None;
    };
    let [field] = locals.as_slice() else { return None };
    let Type::Named(named) = &field.ty else { return None };
    let generic = named.args.iter().all(|arg| matches!(arg, Type::Var(_)))
        && named.args.len() == type_params.len();
    (generic && !type_params.is_empty() && lists(body)).then(|| named.name.clone())
}

fn is_unnamed(ty: &Type) -> bool {
    ty.contains(&|part| matches!(part, Type::Other(_)))
}

/// One pass over the spec, under every instance that the universe known so far gives.
struct Survey<'a> {
    spec: &'a Spec,
    known: &'a Universe,
    found: Universe,
    entered: BTreeSet<(FunctionId, Vec<Type>)>,
}

impl Survey<'_> {
    fn whole_spec(&mut self) {
        let spec = self.spec;
        let params = spec.operations.iter().flat_map(|op| &op.params).map(|param| &param.ty);
        let declared = spec
            .constants
            .iter()
            .map(|c| &c.ty)
            .chain(spec.variables.iter().map(|v| &v.ty))
            .chain(params);
        declared.for_each(|ty| self.note_type(ty));
        let clauses = spec
            .operations
            .iter()
            .flat_map(|op| op.requires.iter().chain(&op.origin_requires).chain(&op.ensures));
        let examples = spec.examples.iter().flat_map(|example| example.expressions());
        let roots = (spec.axioms.iter().chain(&spec.invariant).chain(spec.start.iter().flatten()))
            .chain(spec.variables.iter().map(|variable| &variable.equality))
            .chain(spec.restrictions.values().flatten())
            .chain(clauses)
            .chain(examples);
        roots.for_each(|root| self.visit(root, &Vec::new()));
    }

    fn note_type(&mut self, ty: &Type) {
        if self.known.separates_types && ty.as_map().is_none() && ty.parts().next().is_none() {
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

    fn note_bare(&mut self, ty: &Type) {
        if is_ground(ty, 0) {
            self.found.bare.insert(ty.clone());
        }
    }

    /// Notes the arguments of those `params` that no constructor in `keys` takes.
    fn note_instance(&mut self, params: &[TypeVar], keys: &[Type], args: &[Type]) {
        for (param, arg) in params.iter().zip(args) {
            let mut places = Vec::new();
            keys.iter().for_each(|key| constructor_places(key, param, &mut places));
            if places.is_empty() {
                self.note_bare(arg);
            }
        }
    }

    fn visit(&mut self, expr: &Expr, types: &Substitution) {
        let ground = |args: &[Type]| args.iter().map(|arg| arg.substitute(types)).collect_vec();
        self.note_type(&expr.ty.substitute(types));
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
                for (generic, other) in [(left, right), (right, left)] {
                    if matches!(generic.ty, Type::Var(_)) {
                        self.note_bare(&other.ty.substitute(types));
                    }
                }
            }
            ExprKind::Bind { type_params, locals, body, .. } => {
                let bound = locals.iter().map(|local| local.ty.substitute(types)).collect_vec();
                let uses = |param: &TypeVar| {
                    bound
                        .iter()
                        .filter(|ty| ty.contains(&|t| *t == Type::Var(param.clone())))
                        .count()
                };
                let compound = |ty: &Type| {
                    ty.as_map().is_some() && ty.contains(&|part| matches!(part, Type::Var(_)))
                };
                if bound.iter().any(|ty| is_unnamed(ty) || compound(ty))
                    || type_params.iter().any(|param| uses(param) != 1)
                {
                    self.found.separates_types = true;
                }
                for instance in self.known.instances(type_params, &bound) {
                    let inner = types
                        .iter()
                        .cloned()
                        .chain(type_params.iter().cloned().zip(instance))
                        .collect();
                    self.visit(body, &inner);
                }
                return;
            }
            _ => {}
        }
        expr.children().into_iter().for_each(|child| self.visit(child, types));
    }

    fn enter(&mut self, id: FunctionId, type_args: Vec<Type>) {
        let function = &self.spec.functions[id];
        match function.body() {
            Some(body) if self.entered.insert((id, type_args.clone())) => {
                self.visit(body, &function.type_params.iter().cloned().zip(type_args).collect());
            }
            Some(_) => {}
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
