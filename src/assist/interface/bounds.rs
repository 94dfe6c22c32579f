//! Removes an integer that is only bounded from below and above, as amounts usually are: some `n`
//! has `0 < n && n <= balance` exactly if `balance >= 1`. Solvers do badly on such quantifiers
//! next to those over objects, and readers do no better.

use itertools::Itertools;
use num_bigint::BigInt;
use num_traits::{One, Signed, Zero};

use crate::spec::{BinaryOp, Expr, ExprKind, Local, Type, UnaryOp, Value};

const MOST_PAIRS: usize = 16;
const MOST_SPLITS: usize = 3;

/// The claim that the terms, each times its factor, and the constant add up to at least zero.
#[derive(Clone, Default)]
struct Bound {
    terms: Vec<(Expr, BigInt)>,
    constant: BigInt,
}

/// A condition without `local` that holds exactly if some value of it meets all `conjuncts`.
pub fn eliminate(local: &Local, conjuncts: &[Expr]) -> Option<Expr> {
    let choices = conjuncts.iter().map(|it| alternatives(it, true)).collect::<Option<Vec<_>>>()?;
    if choices.iter().filter(|choice| choice.len() > 1).count() > MOST_SPLITS {
        return None;
    }
    let cases = choices.into_iter().multi_cartesian_product();
    cases.map(|case| join(local, case.concat())).collect::<Option<_>>().map(Expr::any)
}

/// A comparison of integers as one list of bounds that all hold, or a choice of two.
fn alternatives(comparison: &Expr, holds: bool) -> Option<Vec<Vec<Bound>>> {
    use BinaryOp::{Eq, Ge, Gt, Le, Lt, Ne};
    let (op, left, right) = match &comparison.kind {
        ExprKind::Unary(UnaryOp::Not, operand) => return alternatives(operand, !holds),
        ExprKind::Binary(op, left, right) if left.ty == Type::Int && right.ty == Type::Int => {
            (*op, left, right)
        }
        _ => return None,
    };
    let exceeds = |high: &Expr, low: &Expr, margin: i32| {
        let mut bound = Bound { terms: Vec::new(), constant: (-margin).into() };
        bound.add(high, BigInt::one());
        bound.add(low, -BigInt::one());
        bound
    };
    Some(match (op, holds) {
        (Ge, true) | (Lt, false) => vec![vec![exceeds(left, right, 0)]],
        (Gt, true) | (Le, false) => vec![vec![exceeds(left, right, 1)]],
        (Le, true) | (Gt, false) => vec![vec![exceeds(right, left, 0)]],
        (Lt, true) | (Ge, false) => vec![vec![exceeds(right, left, 1)]],
        (Eq, true) | (Ne, false) => vec![vec![exceeds(left, right, 0), exceeds(right, left, 0)]],
        (Ne, true) | (Eq, false) => {
            vec![vec![exceeds(left, right, 1)], vec![exceeds(right, left, 1)]]
        }
        _ => return None,
    })
}

/// Each lower bound is at most each upper bound. With factors of 1 and -1 that is exact.
fn join(local: &Local, bounds: Vec<Bound>) -> Option<Expr> {
    let (mut lower, mut upper, mut joined) = (Vec::new(), Vec::new(), Vec::new());
    for mut bound in bounds {
        let (own, rest): (Vec<_>, Vec<_>) = bound
            .terms
            .into_iter()
            .partition(|(term, _)| term.mentions(std::slice::from_ref(local)));
        bound.terms = rest;
        match &own[..] {
            [] => joined.push(bound),
            [(term, factor)]
                if matches!(term.kind, ExprKind::Local(_)) && factor.abs().is_one() =>
            {
                if factor.is_positive() { &mut lower } else { &mut upper }.push(bound)
            }
            _ => return None,
        }
    }
    if lower.len() * upper.len() > MOST_PAIRS {
        return None;
    }
    for (low, high) in lower.iter().cartesian_product(&upper) {
        let mut sum = Bound { terms: low.terms.clone(), constant: &low.constant + &high.constant };
        high.terms.iter().for_each(|(term, factor)| sum.add(term, factor.clone()));
        joined.push(sum);
    }
    if joined.iter().any(|bound| bound.terms.is_empty() && bound.constant.is_negative()) {
        return Some(Expr::bool(false));
    }
    Some(Expr::all(
        joined.iter().filter(|bound| !bound.terms.is_empty()).map(Bound::expr).collect(),
    ))
}

impl Bound {
    fn add(&mut self, expr: &Expr, factor: BigInt) {
        match &expr.kind {
            ExprKind::Literal(Value::Int(number)) => self.constant += number * factor,
            ExprKind::Unary(UnaryOp::Negate, operand) => self.add(operand, -factor),
            ExprKind::Binary(op @ (BinaryOp::Add | BinaryOp::Sub), left, right) => {
                self.add(left, factor.clone());
                self.add(right, if *op == BinaryOp::Add { factor } else { -factor });
            }
            _ => {
                match self.terms.iter_mut().find(|(term, _)| term.is_identical_to(expr)) {
                    Some((_, sum)) => *sum += factor,
                    None => self.terms.push((expr.clone(), factor)),
                }
                self.terms.retain(|(_, factor)| !factor.is_zero());
            }
        }
    }

    fn expr(&self) -> Expr {
        let number = |value: BigInt| Expr::literal(Value::Int(value), Type::Int);
        let side = |is_positive: bool| {
            let terms = self.terms.iter().filter(|(_, factor)| factor.is_positive() == is_positive);
            let scaled = terms.map(|(term, factor)| match factor.abs() {
                size if size.is_one() => term.clone(),
                size => Expr::binary(BinaryOp::Mul, number(size), term.clone()),
            });
            scaled.reduce(|sum, term| Expr::binary(BinaryOp::Add, sum, term))
        };
        let plus = |side: Expr, offset: BigInt| match offset.is_positive() {
            true => Expr::binary(BinaryOp::Add, side, number(offset)),
            false => side,
        };
        let constant = self.constant.clone();
        match (side(true), side(false)) {
            (Some(high), Some(low)) => {
                Expr::binary(BinaryOp::Ge, plus(high, constant.clone()), plus(low, -constant))
            }
            (Some(high), None) => Expr::binary(BinaryOp::Ge, high, number(-constant)),
            (None, Some(low)) => Expr::binary(BinaryOp::Le, low, number(constant)),
            (None, None) => Expr::bool(!constant.is_negative()),
        }
    }
}
