//! Substitution and inlining on typed expressions.

use crate::spec::{Definition, Expr, ExprKind, Function, Local, Spec, Substitution, Type, TypeVar};

/// Inlining stops at these sizes, and a call stays a call.
const MAX_ARGUMENT_NODES: usize = 200;
const MAX_INLINED_NODES: usize = 50_000;
const MAX_INLINED_DEPTH: usize = 100;

/// Replaces type variables and variables. Whatever `expr` binds is bound anew, under its old name.
pub fn substitute(expr: &Expr, types: &[(TypeVar, Type)], locals: &[(Local, Expr)]) -> Expr {
    let ty = expr.ty.substitute(types);
    let kind = match &expr.kind {
        ExprKind::Local(local) => match locals.iter().rev().find(|(other, _)| other == local) {
            Some((_, replacement)) => return replacement.at(expr.span),
            None => expr.kind.clone(),
        },
        ExprKind::Bind { binder, type_params, locals: bound, body } => {
            let params: Vec<_> = type_params.iter().map(|var| TypeVar::new(&var.name)).collect();
            let renamed = type_params.iter().cloned().zip(params.iter().cloned().map(Type::Var));
            let types: Substitution = types.iter().cloned().chain(renamed).collect();
            let renew = |old: &Local| Local::new(&*old.name, old.ty.substitute(&types), old.span);
            let fresh: Vec<_> = bound.iter().map(renew).collect();
            let renamed = bound.iter().cloned().zip(fresh.iter().map(Local::expr));
            let locals: Vec<_> = locals.iter().cloned().chain(renamed).collect();
            let body = substitute(body, &types, &locals);
            ExprKind::Bind { binder: *binder, type_params: params, locals: fresh, body }
        }
        _ => {
            let mut kind = expr.map_children(|child| substitute(child, types, locals)).kind.clone();
            if let ExprKind::Call { type_args, .. }
            | ExprKind::Select { type_args, .. }
            | ExprKind::Update { type_args, .. } = &mut kind
            {
                type_args.iter_mut().for_each(|arg| *arg = arg.substitute(types));
            }
            kind
        }
    };
    Expr::new(kind, ty, expr.span)
}

pub fn substitute_one(expr: &Expr, local: &Local, value: &Expr) -> Expr {
    substitute(expr, &[], &[(local.clone(), value.clone())])
}

/// A function's body, about the given arguments.
pub fn instantiate(function: &Function, types: &[Type], args: &[Expr]) -> Option<Expr> {
    let types: Substitution = function.type_params.iter().cloned().zip(types.to_vec()).collect();
    let locals: Vec<_> = function.params.iter().cloned().zip(args.to_vec()).collect();
    Some(substitute(function.body()?, &types, &locals))
}

/// The body of a call, unless the function has none, is recursive or belongs to a datatype.
pub fn unfold(spec: &Spec, call: &Expr) -> Option<Expr> {
    let ExprKind::Call { function, type_args, args } = &call.kind else { return None };
    let function = &spec.functions[*function];
    let (Definition::Body(_), None) = (&function.definition, function.member) else { return None };
    instantiate(function, type_args, args)
}

/// Replaces the `wanted` calls of functions that are not recursive by their bodies.
pub fn inline(spec: &Spec, expr: &Expr, wanted: &dyn Fn(&Expr) -> bool) -> Expr {
    Inliner { spec, wanted, budget: MAX_INLINED_NODES }.visit(expr, 0)
}

struct Inliner<'a> {
    spec: &'a Spec,
    wanted: &'a dyn Fn(&Expr) -> bool,
    budget: usize,
}

impl Inliner<'_> {
    fn visit(&mut self, expr: &Expr, depth: usize) -> Expr {
        if self.budget == 0 || depth == MAX_INLINED_DEPTH {
            return expr.clone();
        }
        self.budget -= 1;
        if let ExprKind::Call { function, type_args, args } = &expr.kind
            && let function @ Function { definition: Definition::Body(_), member: None, .. } =
                &self.spec.functions[*function]
            && args.iter().all(is_small)
            && (self.wanted)(expr)
            && let Some(body) = instantiate(function, type_args, args)
        {
            return self.visit(&body, depth + 1);
        }
        expr.map_children(|child| self.visit(child, depth + 1))
    }
}

/// Whether `expr` can be copied about. Arguments that double at each call soon cannot.
pub fn is_small(expr: &Expr) -> bool {
    expr.has_at_most(MAX_ARGUMENT_NODES)
}
