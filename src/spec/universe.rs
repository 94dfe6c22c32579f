//! What a quantifier over types ranges over: the types in use, and stand-ins for all the others.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::{
    BinaryOp, Binder, Definition, Expr, ExprKind, FunctionId, MapType, Spec, Substitution, Type,
    TypeVar, UnaryOp,
};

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
    separates_types: bool,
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

    /// Every choice of `params` for a quantifier whose variables have the types `bound`. There is
    /// none at which one of those types has no values.
    pub fn instances(&self, params: &[TypeVar], bound: &[Type]) -> Vec<Vec<Type>> {
        self.choices(params, bound, self.separates_types)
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
    fn is_empty(&self, ty: &Type) -> bool {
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
        let in_use = arguments.flat_map(|(_, types)| types).chain(bare).cloned();
        in_use.chain((0..self.others()).map(Type::Other)).sorted().dedup().collect()
    }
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
fn closed_by(spec: &Spec, axiom: &Expr) -> Option<String> {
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
        declared.chain([&Type::Bool, &Type::Int]).for_each(|ty| self.note_type(ty));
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
            if is_bare(param, keys) {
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
