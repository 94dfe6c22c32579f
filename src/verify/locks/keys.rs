//! The terms by which an operation picks out state: the candidates for a lock's key.

use crate::spec::coordination::lock::Key;
use crate::spec::coordination::restriction::{is_open, reads_state, without_lets};
use crate::spec::rewrite::substitute;
use crate::spec::{
    BinaryOp, Definition, Expr, ExprKind, Local, OperationId, Spec, Substitution, Time, Type,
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
    fn add(&mut self, key: Key) {
        if self.keys.len() < MAX_KEYS && !self.keys.iter().any(|known| known.same_as(&key)) {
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
                if let Definition::Body(body) = &function.definition {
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
