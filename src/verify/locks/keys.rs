//! The terms by which an operation picks out state: the candidates for a lock's key.

use itertools::Itertools;

use crate::spec::coordination::lock::Key;
use crate::spec::coordination::restriction::{is_open, reads_state, without_lets};
use crate::spec::rewrite::substitute;
use crate::spec::{
    BinaryOp, Definition, Expr, ExprKind, Local, OperationId, Side, Spec, Substitution, Time, Type,
};

const MAX_KEYS: usize = 24;

/// The parameters and the other terms that the operation indexes by, or compares a quantified
/// entry with; and the sets of keys that its maps pick.
pub fn identifying(spec: &Spec, id: OperationId) -> Vec<Key> {
    let operation = &spec.operations[id];
    let mut search = KeySearch { spec, id, keys: Vec::new() };
    for clause in operation.requires.iter().chain(&operation.ensures) {
        search.visit(&without_lets(spec, id, clause), &CallScope::default());
    }
    search.keys
}

/// The keys to try before a whole service is locked: what the `known` ones belong to, and the
/// constants that the operation mentions.
pub fn further(spec: &Spec, id: OperationId, known: &[Key]) -> Vec<Key> {
    let mut search = KeySearch { spec, id, keys: known.to_vec() };
    let terms = known.iter().filter(|key| key.each.is_none()).flat_map(|key| key.parts.clone());
    let params = spec.operations[id].declared_params().iter().enumerate();
    let params = params.map(|(index, _)| spec.operations[id].param(Side::First, index));
    let terms = terms.chain(params).collect_vec();
    owners(spec, &terms).into_iter().for_each(|owner| search.add(Key::of(owner)));
    for clause in spec.operations[id].conditions() {
        clause.walk(&mut |part| match &part.kind {
            ExprKind::Constant(_) if is_entity(spec, &part.ty) => search.add(Key::of(part.clone())),
            ExprKind::Select { map, keys, .. } | ExprKind::Update { map, keys, .. }
                if reads_state(map) =>
            {
                let keys = keys.iter().cloned().map(Key::of);
                keys.filter(is_constant).for_each(|key| search.add(key));
            }
            _ => {}
        });
    }
    search.keys.split_off(known.len().min(search.keys.len()))
}

pub fn is_constant(key: &Key) -> bool {
    matches!(&key.parts[..], [only] if matches!(only.kind, ExprKind::Constant(_) | ExprKind::Literal(_)))
}

/// Whether the values of a type stand for things, as ids and unique names do.
pub fn is_entity(spec: &Spec, ty: &Type) -> bool {
    let is_enum = |name: &str| spec.types.iter().any(|it| it.is_enum && it.name == name);
    matches!(ty, Type::Named(named) if !is_enum(&named.name))
}

/// The entities that those `terms` belong to, such as `orgOf[ticket]`, and then theirs.
pub fn owners(spec: &Spec, terms: &[Expr]) -> Vec<Expr> {
    let near = terms.iter().flat_map(|term| direct_owners(spec, term)).collect_vec();
    let far = near.iter().flat_map(|term| direct_owners(spec, term)).collect_vec();
    [near, far].concat()
}

fn direct_owners(spec: &Spec, term: &Expr) -> Vec<Expr> {
    let constants = spec.constants.iter_enumerated();
    let constants =
        constants.map(|(id, it)| Expr::new(ExprKind::Constant(id), it.ty.clone(), it.span));
    let maps = constants.chain(spec.variables.keys().map(|id| spec.variable(id, Time::Now)));
    let is_keyed = |map: &Expr| {
        map.ty.as_map().is_some_and(|it| it.params == 0 && it.open(&[]).0 == [term.ty.clone()])
    };
    let entries =
        maps.filter(is_keyed).filter_map(|map| map.select(Vec::new(), vec![term.clone()]));
    let calls = spec.functions.iter_enumerated().filter_map(|(function, it)| {
        let fits = it.type_params.is_empty() && it.member.is_none() && it.state.is_empty();
        let kind = ExprKind::Call { function, type_args: Vec::new(), args: vec![term.clone()] };
        (fits && matches!(&it.params[..], [only] if only.ty == term.ty))
            .then(|| Expr::new(kind, it.result.clone(), it.span))
    });
    let with_fields = |value: Expr| match value.ty.as_datatype() {
        Some(row) => (0..row.layout.fields.len()).map(|field| row.read(&value, field)).collect(),
        None => vec![value],
    };
    let values = entries.chain(calls).flat_map(with_fields);
    values
        .filter(|it| is_entity(spec, &term.ty) && is_entity(spec, &it.ty) && it.ty != term.ty)
        .collect()
}

/// The arguments of the function that the search is in.
#[derive(Default)]
struct CallScope {
    arguments: Vec<(Local, Expr)>,
    types: Substitution,
}

impl CallScope {
    /// In the operation's own terms, as read where the call is made.
    fn resolve(&self, expr: &Expr) -> Expr {
        substitute(&expr.read_at(Time::Now), &[], &self.arguments)
    }
}

struct KeySearch<'a> {
    spec: &'a Spec,
    id: OperationId,
    keys: Vec<Key>,
}

fn is_generic(ty: &Type) -> bool {
    ty.contains(&|part| matches!(part, Type::Var(_)))
}

/// Whether a call can compute it, and it can differ between calls.
fn is_own_term(expr: &Expr) -> bool {
    expr.contains(&|part| matches!(part.kind, ExprKind::Param(..)))
        && !is_open(expr)
        && !expr.contains(&|part| is_generic(&part.ty))
}

impl KeySearch<'_> {
    /// A function may use a global that a parameter hides. In `acquires`, the name would be the
    /// parameter's.
    fn can_be_written(&self, key: &Key) -> bool {
        let is_hidden = |part: &Expr| {
            let name = match part.kind {
                ExprKind::Constant(id) => &self.spec.constants[id].name,
                ExprKind::Variable(id, _) => &self.spec.variables[id].name,
                _ => return false,
            };
            self.spec.operations[self.id].params.iter().any(|param| param.name == *name)
        };
        !key.exprs().any(|it| it.contains(&is_hidden))
    }

    fn add(&mut self, key: Key) {
        if self.keys.len() < MAX_KEYS
            && self.can_be_written(&key)
            && !self.keys.iter().any(|known| known.same_as(&key))
        {
            self.keys.push(key);
        }
    }

    fn consider(&mut self, term: Expr) {
        if is_own_term(&term) && term.ty != Type::Bool && term.ty.as_map().is_none() {
            self.add(Key::of(term));
        }
    }

    /// A map of the call's own, read at a quantified key, picks the keys at which it is not empty.
    fn consider_set(&mut self, map: &Expr, type_args: Vec<Type>) {
        let Some((keys, _)) = map.ty.as_map().map(|shape| shape.open(&type_args)) else { return };
        if !is_own_term(map) || type_args.iter().any(is_generic) {
            return;
        }
        let mut name = String::from("k");
        while self.spec.operations[self.id].params.iter().any(|param| param.name == name) {
            name.push('k');
        }
        let local = Local::new(name, keys[0].clone(), map.span);
        let condition = match map.select(type_args, vec![local.expr()]) {
            Some(entry) if entry.ty == Type::Bool => entry,
            Some(entry) if entry.ty == Type::Int => Expr::binary(BinaryOp::Ne, entry, Expr::int(0)),
            _ => return,
        };
        self.add(Key { parts: vec![local.expr()], each: Some((local, condition)) });
    }

    fn visit(&mut self, expr: &Expr, scope: &CallScope) {
        match &expr.kind {
            ExprKind::Select { map, type_args, keys }
            | ExprKind::Update { map, type_args, keys, .. } => {
                let (map, keys) = (
                    scope.resolve(map),
                    keys.iter().map(|key| scope.resolve(key)).collect::<Vec<_>>(),
                );
                if matches!(&keys[..], [only] if matches!(only.kind, ExprKind::Local(_))) {
                    self.consider_set(
                        &map,
                        type_args.iter().map(|ty| ty.substitute(&scope.types)).collect(),
                    );
                } else if reads_state(&map) {
                    keys.into_iter().for_each(|key| self.consider(key));
                }
            }
            ExprKind::Binary(BinaryOp::Eq | BinaryOp::Ne, left, right) => {
                let (left, right) = (scope.resolve(left), scope.resolve(right));
                for (quantified, term) in [(&left, &right), (&right, &left)] {
                    if matches!(quantified.kind, ExprKind::Local(_))
                        || (is_open(quantified) && term.ty.is_opaque())
                    {
                        self.consider(term.clone());
                    }
                }
            }
            ExprKind::Call { function, type_args, args } => {
                let function = &self.spec.functions[*function];
                if let (Definition::Body(body), None) = (&function.definition, function.member) {
                    let arguments = function
                        .params
                        .iter()
                        .cloned()
                        .zip(args.iter().map(|arg| scope.resolve(arg)))
                        .collect();
                    let types = function
                        .type_params
                        .iter()
                        .cloned()
                        .zip(type_args.iter().map(|ty| ty.substitute(&scope.types)));
                    self.visit(body, &CallScope { arguments, types: types.collect() });
                }
            }
            _ => {}
        }
        expr.children().into_iter().for_each(|child| self.visit(child, scope));
    }
}
