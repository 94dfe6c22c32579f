//! Clears away what substitution leaves: constant conditions, and entries of updated maps.

use itertools::Itertools;
use num_bigint::Sign;
use num_traits::Zero;

use super::{substitute, unfold};
use crate::spec::{
    BinaryOp, Binder, Expr, ExprKind, Member, Primitive, Spec, Type, UnaryOp, Value,
};

/// What to make of `m[a := v][b]` where `a` and `b` are written differently.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Aliasing {
    /// They may be equal, which takes a case split. The result is equivalent.
    Possible,
    /// They differ, unless `b` is a bound variable. Functions that build a map are looked into.
    /// The result is short, and only a guess.
    Ignored,
}

pub fn simplified(spec: &Spec, expr: &Expr, aliasing: Aliasing) -> Expr {
    Simplifier { spec, aliasing }.whole(expr)
}

/// Something simpler that means the same, going by the top node alone.
pub fn folded(expr: &Expr) -> Option<Expr> {
    use BinaryOp::{Add, Eq, Ge, Iff, Implies, Le, Ne, Sub};
    match &expr.kind {
        ExprKind::And(parts) | ExprKind::Or(parts) => {
            let decisive = matches!(expr.kind, ExprKind::Or(_));
            if parts.iter().any(|part| part.as_bool() == Some(decisive)) {
                return Some(Expr::bool(decisive));
            }
            let open = parts.iter().filter(|part| part.as_bool().is_none()).cloned().collect();
            Some(if decisive { Expr::any(open) } else { Expr::all(open) })
        }
        ExprKind::Unary(UnaryOp::Not, operand) => match &operand.kind {
            ExprKind::Unary(UnaryOp::Not, inner) => Some(inner.clone()),
            _ => Some(Expr::bool(!operand.as_bool()?)),
        },
        ExprKind::Binary(Implies, guard, then) => match (guard.as_bool(), then.as_bool()) {
            (Some(false), _) | (_, Some(true)) => Some(Expr::bool(true)),
            (Some(true), _) => Some(then.clone()),
            (_, Some(false)) => Some(guard.opposite()),
            _ => guard.is_identical_to(then).then(|| Expr::bool(true)),
        },
        ExprKind::Binary(op @ (Eq | Ne | Iff | Le | Ge), left, right) => {
            let is_integer = |it: &Expr| matches!(it.kind, ExprKind::Literal(Value::Int(_)));
            if left.is_identical_to(right) {
                return Some(Expr::bool(*op != Ne));
            }
            (matches!(op, Eq | Ne) && is_integer(left) && is_integer(right))
                .then(|| Expr::bool(*op == Ne))
        }
        ExprKind::Binary(Add | Sub, left, right) => match &right.kind {
            ExprKind::Literal(Value::Int(offset)) if offset.is_zero() => Some(left.clone()),
            _ => with_one_offset(expr),
        },
        ExprKind::If(condition, then, otherwise) => match condition.as_bool() {
            Some(holds) => Some(if holds { then } else { otherwise }.clone()),
            None => then.is_identical_to(otherwise).then(|| then.clone()),
        },
        // Not so for `false`, since a closed record may leave a type without values.
        ExprKind::Bind { binder: Binder::Forall, body, .. } => {
            body.as_bool()?.then(|| body.clone())
        }
        _ => None,
    }
}

/// `n - 1 - 1` as `n - 2`.
fn with_one_offset(sum: &Expr) -> Option<Expr> {
    let split = |expr: &Expr| match &expr.kind {
        ExprKind::Binary(op, base, offset) => match (op, &offset.kind) {
            (BinaryOp::Add, ExprKind::Literal(Value::Int(n))) => Some((base.clone(), n.clone())),
            (BinaryOp::Sub, ExprKind::Literal(Value::Int(n))) => Some((base.clone(), -n)),
            _ => None,
        },
        _ => None,
    };
    let (inner, outer_offset) = split(sum)?;
    let (base, inner_offset) = split(&inner)?;
    let offset = inner_offset + outer_offset;
    let (op, size) = match offset.sign() {
        Sign::NoSign => return Some(base),
        Sign::Plus => (BinaryOp::Add, offset),
        Sign::Minus => (BinaryOp::Sub, -offset),
    };
    Some(Expr::binary(op, base, Expr::literal(Value::Int(size), Type::Int)))
}

struct Simplifier<'a> {
    spec: &'a Spec,
    aliasing: Aliasing,
}

impl Simplifier<'_> {
    fn whole(&self, expr: &Expr) -> Expr {
        self.top(expr.map_children(|child| self.whole(child)))
    }

    /// Simplifies an expression whose parts are simple.
    fn top(&self, expr: Expr) -> Expr {
        let simpler = folded(&expr).or_else(|| match &expr.kind {
            ExprKind::Binary(op @ (BinaryOp::Eq | BinaryOp::Ne), left, right) => {
                let are_unique = self.is_unique(left) && self.is_unique(right);
                are_unique.then(|| Expr::bool(*op == BinaryOp::Ne))
            }
            ExprKind::Select { map, type_args, keys } => self.entry(map, type_args, keys),
            ExprKind::Call { .. } => self.part_of_data(&expr),
            _ => None,
        });
        simpler.unwrap_or(expr)
    }

    /// Reads a field or the constructor through a constructor, an update or a choice.
    fn part_of_data(&self, expr: &Expr) -> Option<Expr> {
        use Member::{Read, Update};
        use Primitive::{Construct, Test};
        let (asked, [value]) = self.spec.as_member(expr)? else { return None };
        let layout = &value.ty.as_datatype()?.layout;
        let ask = |other: &Expr| self.top(expr.map_children(|_| other.clone()));
        if let (Read(_) | Member::Primitive(Test(_)), ExprKind::If(condition, then, otherwise)) =
            (asked, &value.kind)
        {
            return Some(self.top(Expr::choice(condition.clone(), ask(then), ask(otherwise))));
        }
        let has_field = layout.constructors.len() == 1 || self.aliasing == Aliasing::Ignored;
        match (asked, self.spec.as_member(value)?) {
            (Member::Primitive(Test(wanted)), (Member::Primitive(Construct(built)), _)) => {
                Some(Expr::bool(wanted == built))
            }
            (Member::Primitive(Test(_)), (Update(_), args)) => Some(ask(&args[0])),
            (Read(field), (Member::Primitive(Construct(built)), args)) => {
                args.get(field.checked_sub(layout.fields_of(built).start)?).cloned()
            }
            (Read(field), (Update(written), args)) if has_field => {
                Some(if field == written { args[1].clone() } else { ask(&args[0]) })
            }
            _ => None,
        }
    }

    fn is_unique(&self, expr: &Expr) -> bool {
        matches!(expr.kind, ExprKind::Constant(id) if self.spec.constants[id].unique)
    }

    /// Reads through an update, a choice of maps or a lambda.
    fn entry(&self, map: &Expr, type_args: &[Type], keys: &[Expr]) -> Option<Expr> {
        let read = |map: &Expr| Some(self.top(map.select(type_args.to_vec(), keys.to_vec())?));
        let is_fixed = |ty: &Type| !ty.contains(&|part| matches!(part, Type::Var(_)));
        match (&map.kind, self.aliasing) {
            (ExprKind::Update { map, keys: written, value, .. }, Aliasing::Ignored) => {
                if keys.iter().zip(written).all(|(key, written)| key.same_as(written)) {
                    return Some(value.clone());
                }
                let is_bound = |key: &Expr| matches!(key.kind, ExprKind::Local(_));
                if keys.iter().any(is_bound) { None } else { read(map) }
            }
            (ExprKind::Call { .. }, Aliasing::Ignored) => {
                self.entry(&self.whole(&unfold(self.spec, map)?), type_args, keys)
            }
            (ExprKind::Update { map, type_args: written_at, keys: written, value }, _)
                if written_at == type_args =>
            {
                let same = keys.iter().zip(written).map(|(key, written)| {
                    self.top(Expr::binary(BinaryOp::Eq, key.clone(), written.clone()))
                });
                let is_hit = self.top(Expr::all(same.collect()));
                Some(self.top(Expr::choice(is_hit, value.clone(), read(map)?)))
            }
            (ExprKind::Update { map, type_args: written_at, .. }, _) => {
                written_at.iter().chain(type_args).all(is_fixed).then(|| read(map))?
            }
            (ExprKind::If(condition, then, otherwise), _) => {
                Some(self.top(Expr::choice(condition.clone(), read(then)?, read(otherwise)?)))
            }
            (ExprKind::Bind { type_params, locals, body, .. }, _) if type_params.is_empty() => {
                let arguments = locals.iter().cloned().zip(keys.iter().cloned()).collect_vec();
                Some(self.whole(&substitute(body, &[], &arguments)))
            }
            _ => None,
        }
    }
}
