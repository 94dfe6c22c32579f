//! Types calls and map accesses, whose type arguments are inferred.

use itertools::Itertools;

use super::checker::{StateAccess, TypeChecker};
use super::scope::{Meaning, Namespace};
use super::unify::BROKEN;
use crate::language::syntax::tree::{self, Name};
use crate::spec::{Expr, ExprKind, Type};
use crate::text::diagnostic::Diagnostic;
use crate::text::english;
use crate::text::source::Span;

impl TypeChecker<'_> {
    pub fn call(&mut self, name: &Name, args: &[tree::Expr], span: Span) -> Expr {
        let args = args.iter().map(|arg| self.infer(arg)).collect();
        self.apply(name, args, span).unwrap_or_else(|| self.broken(span))
    }

    pub fn apply(&mut self, name: &Name, mut args: Vec<Expr>, span: Span) -> Option<Expr> {
        let id = match *self.global(Namespace::Function, name)? {
            Meaning::Function(id) => id,
            Meaning::Constant(id) if args.is_empty() => {
                let ty = self.spec.constants[id].ty.clone();
                return Some(Expr::new(ExprKind::Constant(id), ty, span));
            }
            _ => {
                self.error(wrong_argument_count(name, Vec::new(), args.len()));
                return None;
            }
        };
        let function = &self.spec.functions[id];
        if args.len() != function.declared_params().len() {
            let params = function.declared_params().iter().map(|it| (it.name.as_str(), &it.ty));
            self.error(wrong_argument_count(name, params.collect(), args.len()));
            return None;
        }
        if let (StateAccess::Stateless(place), Some(&first)) = (self.place, function.state.first())
        {
            let message = format!("{place} cannot call `{}`, which reads the state", name.text);
            self.error(
                Diagnostic::error("state-out-of-reach", message)
                    .at(name.span, format!("this reads `{}`", self.spec.variables[first].name))
                    .help("a fact about the state belongs in `@invariant`, and a function of it in `@variables`"),
            );
        }
        args.extend(
            function.state.iter().map(|&id| self.spec.variable(id, self.time).at(name.span)),
        );
        if !function.type_params.is_empty() && args.iter().any(|arg| arg.ty == BROKEN) {
            return None;
        }
        let type_args: Vec<_> =
            function.type_params.iter().map(|param| self.hole(&param.name, span)).collect();
        let holes = function.type_params.iter().cloned().zip(type_args.clone()).collect_vec();
        for (arg, param) in args.iter().zip(&function.params) {
            self.failed |= param.ty == BROKEN;
            let expected = param.ty.substitute(&holes);
            if !self.unifier.unify(&arg.ty, &expected) {
                self.require(arg, &expected);
                // One wrong argument fills the holes wrongly for all that follow.
                if !holes.is_empty() {
                    return None;
                }
            }
        }
        let ty = function.result.substitute(&holes);
        Some(Expr::new(ExprKind::Call { function: id, type_args, args }, ty, span))
    }

    /// `map[keys]`, or `map[keys := value]`.
    pub fn access(
        &mut self,
        map: &tree::Expr,
        keys: &[tree::Expr],
        value: Option<&tree::Expr>,
        span: Span,
    ) -> Expr {
        let map = self.infer(map);
        let keys = keys.iter().map(|key| self.infer(key)).collect();
        let value = value.map(|value| self.infer(value));
        self.index(map, keys, value, span).unwrap_or_else(|| self.broken(span))
    }

    fn index(
        &mut self,
        map: Expr,
        keys: Vec<Expr>,
        value: Option<Expr>,
        span: Span,
    ) -> Option<Expr> {
        if self.unifier.is_open(&map.ty) {
            let key_types = keys.iter().map(|key| key.ty.clone()).collect();
            let plain = Type::map(&[], key_types, self.hole("a", span));
            self.require(&map, &plain);
        }
        let head = self.unifier.head(&map.ty);
        let Some(shape) = head.as_map().filter(|shape| shape.keys.len() == keys.len()) else {
            self.refuse_index(&map, keys.len());
            return None;
        };
        if shape.params > 0 && keys.iter().any(|key| key.ty == BROKEN) {
            return None;
        }
        let type_args: Vec<_> = (0..shape.params).map(|_| self.hole("a", span)).collect();
        let (key_types, value_type) = shape.open(&type_args);
        keys.iter().zip(&key_types).for_each(|(key, ty)| self.require(key, ty));
        Some(match value {
            None => Expr::new(ExprKind::Select { map, type_args, keys }, value_type, span),
            Some(value) => {
                self.require(&value, &value_type);
                Expr::new(ExprKind::Update { map, type_args, keys, value }, head, span)
            }
        })
    }

    fn refuse_index(&mut self, map: &Expr, given: usize) {
        let ty = self.unifier.resolve(&map.ty);
        let error = match ty.as_map() {
            _ if ty == BROKEN => return,
            None => {
                Diagnostic::error("not-a-map", format!("`{ty}` is not a map, so it has no keys"))
            }
            Some(shape) => {
                let takes = english::count(shape.keys.len(), "key");
                Diagnostic::error("argument-count", format!("this map takes {takes}, not {given}"))
                    .help("`[A, B]C` is read as `m[a, b]`, and `[A][B]C` as `m[a][b]`")
            }
        };
        self.error(error.at(map.span, format!("this is `{ty}`")));
    }
}

pub(super) fn wrong_argument_count(
    callee: &Name,
    params: Vec<(&str, &Type)>,
    given: usize,
) -> Diagnostic {
    let name = &callee.text;
    let message =
        format!("`{name}` takes {}, not {given}", english::count(params.len(), "argument"));
    let param = |(name, ty): &(&str, &Type)| {
        if **ty == BROKEN { (*name).to_owned() } else { format!("{name}: {ty}") }
    };
    Diagnostic::error("argument-count", message)
        .at(callee.span, format!("called with {given}"))
        .help(format!("it is declared as `{name}({})`", params.iter().map(param).join(", ")))
}
