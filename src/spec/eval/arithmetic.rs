//! Operators on unbounded integers and exact reals.

use std::cmp::Ordering;

use num_rational::BigRational;
use num_traits::{Euclid, Zero};

use super::Undecided;
use crate::spec::{BinaryOp, UnaryOp, Value, World};

/// Repeated squaring would fill the memory long before it used up the fuel.
const MAX_BITS: u64 = 1 << 16;

pub(super) fn unary(op: UnaryOp, operand: Value) -> Result<Value, Undecided> {
    Ok(match (op, operand) {
        (UnaryOp::Not, Value::Bool(truth)) => Value::Bool(!truth),
        (UnaryOp::Negate, Value::Int(number)) => Value::Int(-number),
        (UnaryOp::Negate, Value::Real(number)) => Value::Real(-number),
        (UnaryOp::ToInt, Value::Real(number)) => Value::Int(number.floor().to_integer()),
        (UnaryOp::ToReal, Value::Int(number)) => Value::Real(number.into()),
        _ => return Err(Undecided::IllFormed),
    })
}

/// The fuel that an operator on these two takes, beyond its one step.
pub(super) fn cost(left: &Value, right: &Value) -> Result<usize, Undecided> {
    let bits = |value: &Value| match value {
        Value::Int(number) => number.bits(),
        Value::Real(number) => number.numer().bits() + number.denom().bits(),
        _ => 0,
    };
    let total = bits(left) + bits(right);
    if total > MAX_BITS { Err(Undecided::TooLarge) } else { Ok((total / 64) as usize) }
}

pub(super) fn binary(
    op: BinaryOp,
    left: Value,
    right: Value,
    world: &World,
) -> Result<Value, Undecided> {
    use BinaryOp::{Add, Div, Mod, Mul, RealDiv, Sub};
    use Value::{Int, Real};
    Ok(match (op, left, right) {
        (Add, Int(a), Int(b)) => Int(a + b),
        (Sub, Int(a), Int(b)) => Int(a - b),
        (Mul, Int(a), Int(b)) => Int(a * b),
        (Div | Mod, Int(a), Int(b)) if b.is_zero() => by_zero(op, Int(a), world).unwrap_or(Int(b)),
        (Div, Int(a), Int(b)) => Int(a.div_euclid(&b)),
        (Mod, Int(a), Int(b)) => Int(a.rem_euclid(&b)),
        (Add, Real(a), Real(b)) => Real(a + b),
        (Sub, Real(a), Real(b)) => Real(a - b),
        (Mul, Real(a), Real(b)) => Real(a * b),
        (RealDiv, Real(a), Real(b)) if b.is_zero() => {
            by_zero(op, Real(a), world).unwrap_or(Real(b))
        }
        (RealDiv, Real(a), Real(b)) => Real(a / b),
        (_, Int(a), Int(b)) => Value::Bool(compares(op, a.cmp(&b)).ok_or(Undecided::IllFormed)?),
        (_, Real(a), Real(b)) => Value::Bool(compares(op, a.cmp(&b)).ok_or(Undecided::IllFormed)?),
        _ => return Err(Undecided::IllFormed),
    })
}

/// Whether `op` holds of two numbers in this order; nothing if it is no comparison.
pub(super) fn compares(op: BinaryOp, order: Ordering) -> Option<bool> {
    match op {
        BinaryOp::Eq => Some(order.is_eq()),
        BinaryOp::Ne => Some(order.is_ne()),
        BinaryOp::Lt => Some(order.is_lt()),
        BinaryOp::Le => Some(order.is_le()),
        BinaryOp::Gt => Some(order.is_gt()),
        BinaryOp::Ge => Some(order.is_ge()),
        _ => None,
    }
}

pub(super) fn rational(value: &Value) -> Option<BigRational> {
    match value {
        Value::Int(number) => Some(number.clone().into()),
        Value::Real(number) => Some(number.clone()),
        _ => None,
    }
}

fn by_zero(op: BinaryOp, dividend: Value, world: &World) -> Option<Value> {
    let (_, table) = world.by_zero.iter().find(|(other, _)| *other == op)?;
    Some(table.entries.get(&[dividend][..]).unwrap_or(&table.otherwise).clone())
}
