//! Types expressions, from the leaves up.

use super::checker::{StateAccess, TypeChecker};
use super::index::DeclarationKind;
use super::limits;
use super::scope::{Meaning, Namespace};
use super::types::variables_of;
use super::unify::BROKEN;
use crate::language::syntax::tree::{self, Name};
use crate::spec::rewrite::substitute;
use crate::spec::{BinaryOp, Binder, Expr, ExprKind, Local, Time, Type, TypeVar, UnaryOp, Value};
use crate::text::diagnostic::Diagnostic;
use crate::text::english;
use crate::text::source::Span;

impl TypeChecker<'_> {
    pub fn expect(&mut self, expr: &tree::Expr, expected: &Type) -> Expr {
        let typed = self.infer(expr);
        self.require(&typed, expected);
        typed
    }

    pub fn require(&mut self, expr: &Expr, expected: &Type) {
        if self.unifier.unify(&expr.ty, expected) {
            return;
        }
        let (expected, found) = (self.unifier.resolve(expected), self.unifier.resolve(&expr.ty));
        let message = format!("expected `{expected}`, found `{found}`");
        let mut error =
            Diagnostic::error("type-mismatch", message).at(expr.span, format!("this is `{found}`"));
        error.help = conversion(&expected, &found);
        self.error(error);
    }

    /// Each case is a call, which keeps this frame small on deeply nested input.
    pub fn infer(&mut self, expr: &tree::Expr) -> Expr {
        use tree::ExprKind as Tree;
        let span = expr.span;
        let typed = match &expr.kind {
            Tree::Bool(value) => literal(Value::Bool(*value), Type::Bool, span),
            Tree::Int(value) => literal(Value::Int(value.clone()), Type::Int, span),
            Tree::Real(value) => literal(Value::Real(value.clone()), Type::Real, span),
            Tree::Name(name) => self.name(name),
            Tree::This => self.compared_value(0, span),
            Tree::Other => self.compared_value(1, span),
            Tree::Position(number) => self.position(*number, span),
            Tree::Old(inner) => self.old(inner, span),
            Tree::Call(name, args) => self.call(name, args, span),
            Tree::Select(map, keys) => self.access(map, keys, None, span),
            Tree::Update(map, keys, value) => self.access(map, keys, Some(value), span),
            Tree::Field(value, name) => self.field(value, name, None, span),
            Tree::FieldUpdate(value, name, new) => self.field(value, name, Some(new), span),
            Tree::Is(value, name) => self.test(value, name, span),
            Tree::Let(bindings, body) => self.let_in(bindings, body, span),
            Tree::Unary(op, operand) => self.unary(*op, operand, span),
            Tree::Binary(op, left, right) => self.binary(*op, left, right, span),
            Tree::And(parts) => self.chain(ExprKind::And, parts, span),
            Tree::Or(parts) => self.chain(ExprKind::Or, parts, span),
            Tree::If(condition, then, otherwise) => self.choice(condition, then, otherwise, span),
            Tree::Ascribe(inner, ty) => self.ascribed(inner, ty),
            Tree::Bind { binder, type_params, bindings, body } => {
                self.binder(*binder, type_params, bindings, body, span)
            }
        };
        self.failed |= typed.ty == BROKEN;
        typed
    }

    fn name(&mut self, name: &Name) -> Expr {
        let span = name.span;
        if let Some(local) = self.local(&name.text).cloned() {
            self.recorder.refer(span, local.span);
            return local.at(span);
        }
        match self.global(Namespace::Value, name) {
            Some(&Meaning::Constant(id)) => {
                Expr::new(ExprKind::Constant(id), self.spec.constants[id].ty.clone(), span)
            }
            Some(&Meaning::Variable(id)) => {
                if let StateAccess::Stateless(place) = self.place {
                    let message = format!("{place} cannot read the state variable `{}`", name.text);
                    self.error(
                        Diagnostic::error("state-out-of-reach", message)
                            .at(span, "this changes from state to state")
                            .help(
                                "a fact about the state belongs in `@invariant`; a function of it, \
                                 in `@variables`; `@equals` has `@this` and `@other`",
                            ),
                    );
                }
                let ty = self.spec.variables[id].ty.clone();
                Expr::new(ExprKind::Variable(id, self.time), ty, span)
            }
            Some(Meaning::Function(_)) => {
                self.apply(name, Vec::new(), span).unwrap_or_else(|| self.broken(span))
            }
            _ => self.broken(span),
        }
    }

    /// The body, with each value in the place of its name.
    fn let_in(&mut self, bindings: &[(Name, tree::Expr)], body: &tree::Expr, span: Span) -> Expr {
        self.require_distinct(bindings.iter().map(|(name, _)| name));
        let values: Vec<_> = bindings.iter().map(|(_, value)| self.infer(value)).collect();
        let mut pairs = Vec::new();
        for ((name, _), value) in bindings.iter().zip(values) {
            let local = Local::new(&name.text, value.ty.clone(), name.span);
            let signature = format!("var {}: {}", name.text, self.unifier.resolve(&value.ty));
            self.recorder.declare(name, DeclarationKind::Local, signature, "");
            self.bind(&name.text, local.expr());
            pairs.push((local, value));
        }
        let body = self.infer(body);
        bindings.iter().for_each(|(name, _)| self.unbind(&name.text));
        if self.failed {
            return self.broken(span);
        }
        let whole = substitute(&body, &[], &pairs);
        if !limits::substitution_fits(&whole) {
            self.error(limits::substitution_too_large(span));
            return self.broken(span);
        }
        whole
    }

    fn compared_value(&mut self, which: usize, span: Span) -> Expr {
        if let Some(compared) = &self.compared {
            return compared[which].at(span);
        }
        let message = "`@this` and `@other` have a meaning only in `@equals`";
        self.error(
            Diagnostic::error("misplaced-placeholder", message).at(span, "not in `@equals`"),
        );
        self.broken(span)
    }

    fn position(&mut self, number: usize, span: Span) -> Expr {
        if let Some(value) = number.checked_sub(1).and_then(|at| self.positions.get(at)) {
            return value.at(span);
        }
        let help = match self.positions.len() {
            0 => "`@1`, `@2`, … stand for parameters in a restriction".to_owned(),
            count => format!("{} can be named here, from `@1`", english::count(count, "parameter")),
        };
        self.error(
            Diagnostic::error("misplaced-placeholder", format!("there is no `@{number}` here"))
                .at(span, "no such parameter")
                .help(help),
        );
        self.broken(span)
    }

    fn old(&mut self, inner: &tree::Expr, span: Span) -> Expr {
        if self.place != StateAccess::Transition {
            let message =
                "`old` is allowed only in `ensures`, in a body and in an example's `expect`";
            self.error(
                Diagnostic::error("misplaced-old", message)
                    .at(span, "there is no earlier state here")
                    .help("leave `old` out: a `requires` already reads the state before the call"),
            );
        }
        let outer = std::mem::replace(&mut self.time, Time::Old);
        let typed = self.infer(inner);
        self.time = outer;
        typed.at(span)
    }

    fn ascribed(&mut self, inner: &tree::Expr, ty: &tree::Type) -> Expr {
        let ty = self.resolve_type(ty);
        self.expect(inner, &ty)
    }

    fn chain(&mut self, kind: fn(Vec<Expr>) -> ExprKind, parts: &[tree::Expr], span: Span) -> Expr {
        let parts = parts.iter().map(|part| self.expect(part, &Type::Bool)).collect();
        Expr::new(kind(parts), Type::Bool, span)
    }

    fn choice(
        &mut self,
        condition: &tree::Expr,
        then: &tree::Expr,
        otherwise: &tree::Expr,
        span: Span,
    ) -> Expr {
        let condition = self.expect(condition, &Type::Bool);
        let (then, otherwise) = (self.infer(then), self.infer(otherwise));
        let ty = self.common_type(&then, &otherwise, "the branches of `if`");
        Expr::new(ExprKind::If(condition, then, otherwise), ty, span)
    }

    fn unary(&mut self, op: UnaryOp, operand: &tree::Expr, span: Span) -> Expr {
        let operand = self.infer(operand);
        let (takes, gives) = match op {
            UnaryOp::Not => (Type::Bool, Type::Bool),
            UnaryOp::ToInt => (Type::Real, Type::Int),
            UnaryOp::ToReal => (Type::Int, Type::Real),
            UnaryOp::Negate if self.require_number(&operand) => {
                (operand.ty.clone(), operand.ty.clone())
            }
            UnaryOp::Negate => return self.broken(span),
        };
        self.require(&operand, &takes);
        Expr::new(ExprKind::Unary(op, operand), gives, span)
    }

    fn binary(&mut self, op: BinaryOp, left: &tree::Expr, right: &tree::Expr, span: Span) -> Expr {
        let (left, right) = (self.infer(left), self.infer(right));
        self.combine(op, left, right, span)
    }

    fn combine(&mut self, op: BinaryOp, mut left: Expr, mut right: Expr, span: Span) -> Expr {
        use BinaryOp::{Add, Div, Eq, Ge, Gt, Iff, Implies, Le, Lt, Mod, Mul, Ne, RealDiv, Sub};
        let ty = match op {
            Iff | Implies | Div | Mod => {
                let ty = if matches!(op, Div | Mod) { Type::Int } else { Type::Bool };
                self.require(&left, &ty);
                self.require(&right, &ty);
                ty
            }
            Eq | Ne => {
                if !self.unifier.unify(&left.ty, &right.ty)
                    && !self.unifier.could_coincide(&left.ty, &right.ty)
                {
                    self.common_type(&left, &right, "the two sides");
                }
                Type::Bool
            }
            Lt | Le | Gt | Ge => {
                self.numeric(&left, &right);
                Type::Bool
            }
            Add | Sub | Mul => self.numeric(&left, &right),
            RealDiv => {
                (left, right) = (self.as_real(left), self.as_real(right));
                Type::Real
            }
        };
        Expr::new(ExprKind::Binary(op, left, right), ty, span)
    }

    fn numeric(&mut self, left: &Expr, right: &Expr) -> Type {
        let are_numbers = [self.require_number(left), self.require_number(right)];
        if are_numbers == [true; 2] {
            self.common_type(left, right, "the two sides")
        } else {
            BROKEN
        }
    }

    pub fn require_number(&mut self, operand: &Expr) -> bool {
        if self.unifier.is_open(&operand.ty) {
            self.numbers.push(operand.clone());
            return true;
        }
        let found = self.unifier.resolve(&operand.ty);
        if !found.is_number() && found != BROKEN {
            let message = format!("expected `int` or `real`, found `{found}`");
            let mut error = Diagnostic::error("type-mismatch", message)
                .at(operand.span, format!("this is `{found}`"));
            error.help = conversion(&Type::Int, &found);
            self.error(error);
        }
        found.is_number()
    }

    fn as_real(&mut self, operand: Expr) -> Expr {
        if self.unifier.head(&operand.ty) == Type::Int {
            let span = operand.span;
            return Expr::new(ExprKind::Unary(UnaryOp::ToReal, operand), Type::Real, span);
        }
        self.require(&operand, &Type::Real);
        operand
    }

    fn common_type(&mut self, first: &Expr, second: &Expr, what: &str) -> Type {
        if self.unifier.unify(&first.ty, &second.ty) {
            return first.ty.clone();
        }
        let (a, b) = (self.unifier.resolve(&first.ty), self.unifier.resolve(&second.ty));
        let message = format!("{what} have different types, `{a}` and `{b}`");
        let mut error = Diagnostic::error("type-mismatch", message)
            .at(first.span, format!("this is `{a}`"))
            .at(second.span, format!("this is `{b}`"));
        error.help = conversion(&a, &b).or_else(|| conversion(&b, &a));
        self.error(error);
        BROKEN
    }

    /// A variable for each type parameter that only the body uses. Every type has a value, so the
    /// quantifier means the same, and later stages can count on a variable of that type.
    fn anchors(&mut self, params: &[TypeVar], locals: &[Local], body: &Expr) -> Vec<Local> {
        let mut loose = params.to_vec();
        loose.retain(|param| !locals.iter().any(|local| variables_of(&local.ty).contains(param)));
        if loose.is_empty() {
            return Vec::new();
        }
        let mut used = Vec::new();
        body.walk(&mut |part| {
            used.extend(variables_of(&self.unifier.resolve(&part.ty)));
            if let ExprKind::Bind { locals, .. } = &part.kind {
                used.extend(locals.iter().flat_map(|local| variables_of(&local.ty)));
            }
        });
        loose.retain(|param| used.contains(param));
        loose.into_iter().map(|it| Local::new("any", Type::Var(it), Span::default())).collect()
    }

    fn binder(
        &mut self,
        binder: Binder,
        type_names: &[Name],
        bindings: &[tree::Binding],
        body: &tree::Expr,
        span: Span,
    ) -> Expr {
        let params = self.bind_type_params(type_names);
        let mut locals = self.bind_all(bindings);
        let body = self.infer(body);
        locals.iter().for_each(|local| self.unbind(&local.name));
        self.unbind_type_params(&params);

        if binder != Binder::Lambda {
            locals.extend(self.anchors(&params, &locals, &body));
        }
        let keys: Vec<_> = locals.iter().map(|local| local.ty.clone()).collect();
        let place = match binder {
            Binder::Lambda => "the types of the bound variables",
            _ => "the quantifier's variables or body",
        };
        let Some(used) = self.in_order_of_use(&params, type_names, &keys, place) else {
            return self.broken(span);
        };
        let (type_params, ty) = if binder != Binder::Lambda {
            self.require(&body, &Type::Bool);
            (params, Type::Bool)
        } else if keys.contains(&BROKEN) || body.ty == BROKEN {
            return self.broken(span);
        } else {
            let ty = Type::map(&used, keys, self.unifier.resolve(&body.ty));
            (used, ty)
        };
        Expr::new(ExprKind::Bind { binder, type_params, locals, body }, ty, span)
    }
}

fn literal(value: Value, ty: Type, span: Span) -> Expr {
    Expr::new(ExprKind::Literal(value), ty, span)
}

/// How to get from one type to the other, where there is a likely way.
fn conversion(expected: &Type, found: &Type) -> Option<String> {
    let help = match (expected, found) {
        (Type::Int, Type::Real) | (Type::Real, Type::Int) => {
            "convert with `real(…)` or `int(…)`; `1.0` is real, and `div` divides integers"
        }
        (Type::Bool, Type::Int | Type::Real) => "compare it with something, as in `… != 0`",
        (Type::Int, Type::Bool) => "turn it into a number with `if … then 1 else 0`",
        (_, Type::Map(map)) if map.value == *expected => "read one entry with `[…]`",
        _ => return None,
    };
    Some(help.to_owned())
}
