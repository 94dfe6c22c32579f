//! Linear sums over integer terms, and what a call's guards imply about them.

use std::collections::BTreeMap;

use num_bigint::BigInt;
use num_traits::{One, Signed, Zero};

use crate::spec::{BinaryOp, Expr, ExprKind, Type, UnaryOp, Value};

/// `constant + Σ coefficient × atom`, with no zero coefficient.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Sum {
    pub terms: BTreeMap<usize, BigInt>,
    pub constant: BigInt,
}

impl Sum {
    /// `self + factor × other`
    pub fn plus(mut self, factor: &BigInt, other: &Sum) -> Sum {
        self.constant += factor * &other.constant;
        for (atom, coefficient) in &other.terms {
            *self.terms.entry(*atom).or_default() += factor * coefficient;
        }
        self.terms.retain(|_, coefficient| !coefficient.is_zero());
        self
    }

    pub fn minus(&self, other: &Sum) -> Sum {
        self.clone().plus(&-BigInt::one(), other)
    }

    pub fn negated(&self) -> Sum {
        Sum::default().minus(self)
    }

    pub fn less_one(&self) -> Sum {
        Sum { terms: self.terms.clone(), constant: &self.constant - 1 }
    }
}

/// The terms that are not themselves sums, and the effort that is left. With none left, nothing
/// more is implied.
pub(super) struct Arithmetic {
    pub atoms: Vec<Expr>,
    effort: usize,
}

impl Arithmetic {
    pub fn new(effort: usize) -> Arithmetic {
        Arithmetic { atoms: Vec::new(), effort }
    }

    pub fn spend(&mut self) -> bool {
        self.effort = self.effort.saturating_sub(1);
        self.effort > 0
    }

    pub fn sum(&mut self, expr: &Expr) -> Sum {
        match &expr.kind {
            ExprKind::Literal(Value::Int(value)) => {
                Sum { constant: value.clone(), ..Sum::default() }
            }
            ExprKind::Unary(UnaryOp::Negate, operand) => self.sum(operand).negated(),
            ExprKind::Binary(BinaryOp::Add, a, b) => self.sum(a).plus(&BigInt::one(), &self.sum(b)),
            ExprKind::Binary(BinaryOp::Sub, a, b) => self.sum(a).minus(&self.sum(b)),
            ExprKind::Binary(BinaryOp::Mul, a, b) => match (self.sum(a), self.sum(b)) {
                (factor, sum) | (sum, factor) if factor.terms.is_empty() => {
                    Sum::default().plus(&factor.constant, &sum)
                }
                _ => self.atom(expr),
            },
            _ => self.atom(expr),
        }
    }

    fn atom(&mut self, expr: &Expr) -> Sum {
        let known = self.atoms.iter().take(self.effort).position(|atom| identical(atom, expr));
        self.effort = self.effort.saturating_sub(known.unwrap_or(self.atoms.len()));
        let atom = known.unwrap_or_else(|| {
            self.atoms.push(expr.clone());
            self.atoms.len() - 1
        });
        Sum { terms: BTreeMap::from([(atom, BigInt::one())]), constant: BigInt::ZERO }
    }

    /// The best constant lower bound on `goal` from at most two of `facts`, each of which is ≥ 0.
    pub fn lower_bound(&mut self, goal: &Sum, facts: &[Sum]) -> Option<BigInt> {
        if goal.terms.is_empty() {
            return Some(goal.constant.clone());
        }
        let mut best = None;
        for (at, first) in facts.iter().enumerate() {
            let rest = goal.minus(first);
            for second in facts[at..].iter().chain([&Sum::default()]) {
                if !self.spend() {
                    return None;
                }
                if rest.terms == second.terms {
                    best = best.max(Some(&rest.constant - &second.constant));
                }
            }
        }
        best
    }

    /// Whether `goal` ≥ 0 follows from `facts`.
    pub fn implies(&mut self, facts: &[Sum], goal: &Sum) -> bool {
        self.lower_bound(goal, facts).is_some_and(|bound| !bound.is_negative())
    }

    /// Adds what is known of each `div` and `mod` in the arithmetic of `expr`.
    pub fn bound_divisions(&mut self, expr: &Expr, facts: &mut Vec<Sum>) {
        let ExprKind::Binary(op, left, right) = &expr.kind else { return };
        if expr.ty != Type::Int {
            return;
        }
        self.bound_divisions(left, facts);
        self.bound_divisions(right, facts);
        if !matches!(op, BinaryOp::Div | BinaryOp::Mod) {
            return;
        }
        let (whole, dividend, divisor) = (self.sum(expr), self.sum(left), self.sum(right));
        if *op == BinaryOp::Mod && self.implies(facts, &divisor.less_one()) {
            facts.extend([divisor.minus(&whole).less_one(), whole]);
        } else if *op == BinaryOp::Div
            && self.implies(facts, &divisor.less_one().less_one())
            && self.implies(facts, &dividend.less_one())
        {
            facts.extend([dividend.minus(&whole).less_one(), whole]);
        }
    }
}

/// Stricter than [`Expr::same_as`], which goes by the names of variables and skips type arguments.
fn identical(a: &Expr, b: &Expr) -> bool {
    use ExprKind::{Call, Local, Select, Update};
    fn same_bindings(a: &Expr, b: &Expr) -> bool {
        let same_here = match (&a.kind, &b.kind) {
            (Local(x), Local(y)) => x == y,
            (Call { type_args: x, .. }, Call { type_args: y, .. })
            | (Select { type_args: x, .. }, Select { type_args: y, .. })
            | (Update { type_args: x, .. }, Update { type_args: y, .. }) => x == y,
            _ => true,
        };
        same_here && a.children().into_iter().zip(b.children()).all(|(x, y)| same_bindings(x, y))
    }
    a.same_as(b) && same_bindings(a, b)
}
