//! Numbers. A sum is kept as a linear form over its other subterms.

use num_rational::BigRational;
use num_traits::{Euclid, One, Signed, Zero};

use super::{Head, Sort, Store, Term};

/// Products of literals beyond this many bits are left to the solver.
const FOLDED_BITS: u64 = 1 << 16;

#[derive(Default)]
struct Linear {
    parts: Vec<(Term, BigRational)>,
    constant: BigRational,
}

impl Store {
    pub fn number(&mut self, sort: Sort, value: BigRational) -> Term {
        let id = self.intern_number(value);
        self.node(Head::Number(id), sort, &[])
    }

    pub fn int(&mut self, value: i64) -> Term {
        self.number(Sort::INT, BigRational::from_integer(value.into()))
    }

    pub fn zero(&mut self, sort: Sort) -> Term {
        self.number(sort, BigRational::zero())
    }

    pub fn as_number(&self, term: Term) -> Option<&BigRational> {
        match self.head(term) {
            Head::Number(id) => Some(self.value_of(id)),
            _ => None,
        }
    }

    fn gather(&self, term: Term, factor: &BigRational, linear: &mut Linear) {
        let times =
            |value: &BigRational| if factor.is_one() { value.clone() } else { value * factor };
        match self.head(term) {
            Head::Number(id) => linear.constant += times(self.value_of(id)),
            Head::Add => self.args(term).iter().for_each(|&part| self.gather(part, factor, linear)),
            Head::Scale(id) => linear.parts.push((self.arg(term, 0), times(self.value_of(id)))),
            _ => linear.parts.push((term, factor.clone())),
        }
    }

    fn assemble(&mut self, sort: Sort, mut linear: Linear) -> Term {
        linear.parts.sort_by_key(|(part, _)| self.rank(*part));
        linear.parts.dedup_by(|later, earlier| {
            let same = later.0 == earlier.0;
            if same {
                earlier.1 += &later.1;
            }
            same
        });
        let mut terms = Vec::new();
        for (part, factor) in linear.parts {
            if factor.is_one() {
                terms.push(part);
            } else if !factor.is_zero() {
                let id = self.intern_number(factor);
                terms.push(self.node(Head::Scale(id), sort, &[part]));
            }
        }
        if terms.is_empty() || !linear.constant.is_zero() {
            terms.push(self.number(sort, linear.constant));
        }
        if let [only] = terms[..] { only } else { self.node(Head::Add, sort, &terms) }
    }

    /// The sum of one or more terms.
    pub fn add(&mut self, parts: &[Term]) -> Term {
        let (mut linear, one) = (Linear::default(), BigRational::one());
        parts.iter().for_each(|&part| self.gather(part, &one, &mut linear));
        self.assemble(self.sort(parts[0]), linear)
    }

    pub fn scale(&mut self, factor: &BigRational, term: Term) -> Term {
        let mut linear = Linear::default();
        self.gather(term, factor, &mut linear);
        self.assemble(self.sort(term), linear)
    }

    pub fn negate(&mut self, term: Term) -> Term {
        self.scale(&-BigRational::one(), term)
    }

    pub fn sub(&mut self, left: Term, right: Term) -> Term {
        let negated = self.negate(right);
        self.add(&[left, negated])
    }

    pub fn offset(&mut self, term: Term, by: i64) -> Term {
        let by = self.number(self.sort(term), BigRational::from_integer(by.into()));
        self.add(&[term, by])
    }

    pub fn mul(&mut self, left: Term, right: Term) -> Term {
        for (factor, other) in [(left, right), (right, left)] {
            let small =
                |value: &&BigRational| value.numer().bits() + value.denom().bits() < FOLDED_BITS;
            if let Some(factor) = self.as_number(factor).filter(small).cloned() {
                return self.scale(&factor, other);
            }
        }
        let pair = if self.rank(left) < self.rank(right) { [left, right] } else { [right, left] };
        self.node(Head::Mul, self.sort(left), &pair)
    }

    /// `Div`, `Mod` or `RealDiv`. The caller decides what a zero divisor gives.
    pub fn divide(&mut self, head: Head, dividend: Term, divisor: Term) -> Term {
        let by = self.as_number(divisor).filter(|by| !by.is_zero()).cloned();
        match (head, self.as_number(dividend), by) {
            (Head::RealDiv, _, Some(by)) => self.scale(&by.recip(), dividend),
            (Head::Div, Some(value), Some(by)) => {
                self.number(Sort::INT, value.numer().div_euclid(by.numer()).into())
            }
            (Head::Mod, Some(value), Some(by)) => {
                self.number(Sort::INT, value.numer().rem_euclid(by.numer()).into())
            }
            _ => self.node(head, self.sort(dividend), &[dividend, divisor]),
        }
    }

    pub fn floor(&mut self, real: Term) -> Term {
        match self.as_number(real) {
            Some(value) => self.number(Sort::INT, value.floor()),
            None => self.node(Head::ToInt, Sort::INT, &[real]),
        }
    }

    pub fn as_real(&mut self, int: Term) -> Term {
        match self.as_number(int) {
            Some(value) => self.number(Sort::REAL, value.clone()),
            None => self.node(Head::ToReal, Sort::REAL, &[int]),
        }
    }

    pub fn le(&mut self, left: Term, right: Term) -> Term {
        match (self.as_number(left), self.as_number(right)) {
            (Some(a), Some(b)) => Term::bool(a <= b),
            _ if left == right => Term::TRUE,
            _ => self.node(Head::Le, Sort::BOOL, &[left, right]),
        }
    }

    pub fn lt(&mut self, left: Term, right: Term) -> Term {
        let at_least = self.le(right, left);
        self.not(at_least)
    }

    /// Each way to write `left == right` as `part == value`, where `part` is one of the summands.
    pub fn solutions(&mut self, left: Term, right: Term) -> Vec<(Term, Term)> {
        let sort = self.sort(left);
        if sort != Sort::INT && sort != Sort::REAL {
            return vec![(left, right), (right, left)];
        }
        let difference = self.sub(left, right);
        let mut linear = Linear::default();
        self.gather(difference, &BigRational::one(), &mut linear);
        let solvable = linear
            .parts
            .into_iter()
            .filter(|(_, factor)| sort == Sort::REAL || factor.abs().is_one());
        solvable
            .map(|(part, factor)| {
                let normalised = self.scale(&factor.recip(), difference);
                (part, self.sub(part, normalised))
            })
            .collect()
    }
}
