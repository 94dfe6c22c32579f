//! Candidates whose numbers come from the samples: linear equations, and small sets of values.

use std::collections::BTreeSet;

use itertools::Itertools;
use num_integer::Integer;
use num_rational::BigRational;

use super::rows::{PARTS, Rows};
use super::terms::{TermKind, provided};
use super::vocabulary::{TermId, Vocabulary};
use crate::spec::{BinaryOp, Expr, ExprKind, Type, Value};

const MAX_VALUES: usize = 4;
const MAX_COLUMNS: usize = 24;
/// An equation with more terms or larger factors than these fits its samples by chance.
const MAX_TERMS: usize = 6;
const MAX_FACTOR: i128 = 1_000;

pub struct Shapes {
    spaces: Vec<Space>,
    /// The values of each integer entry, or one more than [`MAX_VALUES`] of them.
    values: Vec<(TermId, BTreeSet<i128>)>,
}

/// A basis of the equations over some terms that all rows meet.
struct Space {
    ty: Type,
    terms: Vec<TermId>,
    /// A constant and then a factor for each term; the sum is zero.
    equations: Vec<Vec<i128>>,
}

impl Shapes {
    pub fn new(words: &Vocabulary) -> Shapes {
        let amounts = words.terms.iter().enumerate().filter(|(_, term)| {
            let is_named = matches!(term.expr.kind, ExprKind::Constant(_));
            term.expr.ty.is_number()
                && (is_named
                    || matches!(term.kind, TermKind::Place | TermKind::Given | TermKind::Derived))
        });
        let scopes = amounts.clone().map(|(_, term)| (term.keys, &term.expr.ty)).unique();
        let spaces = scopes.map(|(keys, ty)| {
            let within =
                amounts.clone().filter(|(_, term)| term.expr.ty == *ty && term.keys & !keys == 0);
            let terms = within.map(|(id, _)| id).take(MAX_COLUMNS).collect_vec();
            let unit = |at| (0..=terms.len()).map(|column| i128::from(column == at)).collect();
            Space { ty: ty.clone(), equations: (0..=terms.len()).map(unit).collect(), terms }
        });
        let entries = amounts.clone().filter(|(_, term)| {
            term.kind == TermKind::Place && term.expr.ty == Type::Int && !term.unit.adds
        });
        Shapes {
            spaces: spaces.collect(),
            values: entries.map(|(id, _)| (id, BTreeSet::new())).collect(),
        }
    }

    pub fn refine(&mut self, rows: &Rows) {
        for row in 0..rows.count {
            self.spaces.iter_mut().for_each(|space| space.refine(rows, row));
            for (term, values) in
                self.values.iter_mut().filter(|(_, values)| values.len() <= MAX_VALUES)
            {
                values.extend(rows.columns[*term][row]);
            }
        }
    }

    /// With their keys free.
    pub fn candidates(&self, words: &Vocabulary) -> Vec<Expr> {
        let equations = self.spaces.iter().flat_map(|space| {
            space.equations.iter().filter_map(move |factors| space.equation(words, factors))
        });
        // A number that the spec does not name came from an argument, and any other may.
        let sets = self.values.iter().filter(|(term, values)| {
            let is_named =
                |&it: &i128| words.terms[*term].unit.literals.contains(&Value::Int(it.into()));
            (2..=MAX_VALUES).contains(&values.len()) && values.iter().all(is_named)
        });
        let sets = sets.map(|(term, values)| {
            let is = |&value| {
                Expr::binary(
                    BinaryOp::Eq,
                    words.terms[*term].expr.clone(),
                    number(value, &Type::Int),
                )
            };
            provided(words.terms[*term].within.clone(), Expr::any(values.iter().map(is).collect()))
        });
        equations.chain(sets).collect()
    }
}

/// The value that a number in a row stands for.
pub fn number(encoded: i128, ty: &Type) -> Expr {
    let value = match ty {
        Type::Real => Value::Real(BigRational::new(encoded.into(), PARTS.into())),
        _ => Value::Int(encoded.into()),
    };
    Expr::literal(value, ty.clone())
}

impl Space {
    /// Uses the first equation that the row breaks to mend the others.
    fn refine(&mut self, rows: &Rows, row: usize) {
        let error = |factors: &[i128]| {
            let mut used = self.terms.iter().zip(&factors[1..]).filter(|(_, factor)| **factor != 0);
            let sum = used.try_fold(factors[0], |sum, (&term, factor)| {
                sum.checked_add(rows.columns[term][row]?.checked_mul(*factor)?)
            });
            sum.unwrap_or(0)
        };
        let Some(first) = self.equations.iter().position(|factors| error(factors) != 0) else {
            return;
        };
        let pivot = self.equations.remove(first);
        let pivot_error = error(&pivot);
        let mend = |factors: &Vec<i128>| {
            let own_error = error(factors);
            let combine = |(own, other): (&i128, &i128)| {
                own.checked_mul(pivot_error)?
                    .checked_sub(other.checked_mul(own_error)?)
                    .filter(|&n| n != i128::MIN)
            };
            let mended: Vec<i128> =
                factors.iter().zip(&pivot).map(combine).collect::<Option<_>>()?;
            let divisor = mended.iter().fold(0, |divisor, factor| factor.gcd(&divisor)).max(1);
            Some(mended.iter().map(|factor| factor / divisor).collect())
        };
        self.equations = self.equations.iter().filter_map(mend).collect();
    }

    fn equation(&self, words: &Vocabulary, factors: &[i128]) -> Option<Expr> {
        let terms = self.terms.iter().map(|&id| &words.terms[id]).zip(&factors[1..]);
        let terms = terms.filter(|(_, factor)| **factor != 0).collect_vec();
        let leading = terms.iter().find(|(term, _)| !term.needs.variables.is_empty())?.1.signum();
        if terms.len() > MAX_TERMS || terms.iter().any(|(_, factor)| factor.abs() > MAX_FACTOR) {
            return None;
        }
        let one = if self.ty == Type::Real { PARTS } else { 1 };
        let side = |sign: i128| {
            let own = terms.iter().filter(|(_, factor)| factor.signum() == sign);
            let parts = own.map(|(term, factor)| match factor.abs() {
                1 => term.expr.clone(),
                factor => {
                    Expr::binary(BinaryOp::Mul, number(factor * one, &self.ty), term.expr.clone())
                }
            });
            let constant =
                (factors[0].signum() == sign).then(|| number(factors[0].abs(), &self.ty));
            let sum = parts.chain(constant).reduce(|a, b| Expr::binary(BinaryOp::Add, a, b));
            sum.unwrap_or_else(|| number(0, &self.ty))
        };
        let within = terms.iter().flat_map(|(term, _)| &term.within).cloned().collect();
        Some(provided(within, Expr::binary(BinaryOp::Eq, side(leading), side(-leading))))
    }
}
