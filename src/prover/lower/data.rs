//! The primitives of datatypes, and what a test of a constructor settles for the text after it.

use super::Lowerer;
use crate::prover::logic::{Head, Sort, Term};
use crate::spec::Primitive;

impl Lowerer {
    pub(super) fn primitive(&mut self, primitive: Primitive, args: &[Term], result: Sort) -> Term {
        let term = self.store.primitive(primitive, args, result);
        if let Primitive::Test(_) = primitive {
            let flags = self.store.conjuncts(term).into_iter().map(|it| self.as_flag(it).0);
            let flags: Vec<Term> = flags.filter(|&flag| !self.store.is_literal(flag)).collect();
            self.flags.extend(flags);
        }
        term
    }

    /// What a condition tests, and the value that it wants.
    fn as_flag(&self, condition: Term) -> (Term, Term) {
        match self.store.head(condition) {
            Head::Not => (self.store.arg(condition, 0), Term::FALSE),
            _ => (condition, Term::TRUE),
        }
    }

    /// `term` as it is where `guard` holds. So `x is Some && x->value > 0` reads no absent field.
    pub(super) fn under(&mut self, guard: Term, term: Term) -> Term {
        if self.flags.is_empty() {
            return term;
        }
        let tested = self.store.conjuncts(guard).into_iter().map(|it| self.as_flag(it));
        let known: Vec<_> = tested.filter(|(flag, _)| self.flags.contains(flag)).collect();
        if known.is_empty() { term } else { self.store.replace(term, &known) }
    }

    pub(super) fn conjunction(&mut self, parts: Vec<Term>) -> Term {
        /// Each part is compared with all before it.
        const MAX_PARTS: usize = 64;
        if self.flags.is_empty() || parts.len() > MAX_PARTS {
            return self.store.and(parts);
        }
        parts.into_iter().fold(Term::TRUE, |before, part| {
            let part = self.under(before, part);
            self.store.and([before, part])
        })
    }
}
