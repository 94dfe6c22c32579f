//! The solver of one finite problem: the SAT solver in this process where it serves, or else Z3.

use std::sync::Arc;

use num_bigint::BigInt;
use num_rational::BigRational;
use num_traits::Zero;

use super::clock::Clock;
use super::prover::Line;
use crate::prover::logic::sat::Circuit;
use crate::prover::logic::smt::{Mode, Writer};
use crate::prover::logic::{Sort, Store, Symbol, Term};
use crate::prover::solver::{Answer, Fault, Sexp};

pub(super) enum FiniteSolver<'a, 'l> {
    Sat(Box<Circuit>),
    Z3(Box<Z3Frames<'a, 'l>>),
}

pub(super) struct Z3Frames<'a, 'l> {
    line: &'a mut Line<'l>,
    clock: &'a Clock,
    writer: Writer,
    frames: Vec<Arc<str>>,
}

impl<'a, 'l> FiniteSolver<'a, 'l> {
    pub fn z3(
        line: &'a mut Line<'l>,
        clock: &'a Clock,
        store: &mut Store,
        problem: &[Term],
    ) -> Self {
        let mut writer = Writer::new(Mode::Finite);
        let frames = vec![writer.script(store, problem).into()];
        FiniteSolver::Z3(Box::new(Z3Frames { line, clock, writer, frames }))
    }

    /// Whether it can give a value for a symbol of the problem.
    pub fn knows(&self, symbol: Symbol) -> bool {
        match self {
            FiniteSolver::Sat(_) => true,
            FiniteSolver::Z3(session) => session.writer.name(symbol).is_some(),
        }
    }

    /// Adds `facts` for good. Then gives the values of `unknowns` in a solution that also meets
    /// `extra`, if there is one.
    pub fn solve(
        &mut self,
        store: &mut Store,
        facts: &[Term],
        extra: Term,
        unknowns: &[Symbol],
    ) -> Result<Option<Vec<Term>>, Fault> {
        match self {
            FiniteSolver::Sat(circuit) => {
                let asserted = facts.iter().try_for_each(|&fact| circuit.assert(store, fact));
                let is_solved = asserted.and_then(|()| circuit.solve(store, extra));
                let values = || unknowns.iter().map(|&it| circuit.value(store, it)).collect();
                Ok(is_solved.ok_or(Fault::GaveUp)?.then(values))
            }
            FiniteSolver::Z3(session) => session.solve(store, facts, extra, unknowns),
        }
    }
}

impl Z3Frames<'_, '_> {
    fn solve(
        &mut self,
        store: &mut Store,
        facts: &[Term],
        extra: Term,
        unknowns: &[Symbol],
    ) -> Result<Option<Vec<Term>>, Fault> {
        if !facts.is_empty() {
            self.frames.push(self.writer.script(store, facts).into());
        }
        let mut frames = self.frames.clone();
        frames.extend((extra != Term::TRUE).then(|| self.writer.script(store, &[extra]).into()));
        let names = unknowns.iter().filter_map(|&it| self.writer.name(it).map(String::from));
        match self.line.check(&frames, &names.collect::<Vec<_>>(), self.clock.short()) {
            Answer::Sat(replies) => {
                let values =
                    unknowns.iter().zip(&replies).map(|(&it, reply)| literal(store, it, reply));
                values.collect::<Option<_>>().map(Some).ok_or(Fault::GaveUp)
            }
            Answer::Unsat => Ok(None),
            Answer::Unknown(fault) => Err(fault),
        }
    }
}

fn literal(store: &mut Store, symbol: Symbol, reply: &Sexp) -> Option<Term> {
    match (store.symbol(symbol).result, reply) {
        (Sort::BOOL, Sexp::Atom(word)) => word.parse().ok().map(Term::bool),
        (Sort::REAL, _) => Some(store.number(Sort::REAL, number(reply)?)),
        (Sort::INT, _) => {
            Some(store.number(Sort::INT, number(reply).filter(BigRational::is_integer)?))
        }
        (sort, Sexp::Atom(digits)) => Some(store.element(sort, digits.parse().ok()?)),
        _ => None,
    }
}

fn number(reply: &Sexp) -> Option<BigRational> {
    match reply {
        Sexp::Atom(text) => {
            let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
            let scale = BigInt::from(10).pow(u32::try_from(fraction.len()).ok()?);
            Some(BigRational::new(format!("{whole}{fraction}").parse().ok()?, scale))
        }
        Sexp::List(parts) => match &parts[..] {
            [Sexp::Atom(minus), operand] if minus == "-" => Some(-number(operand)?),
            [Sexp::Atom(over), above, below] if over == "/" => {
                Some(number(above)? / number(below).filter(|n| !n.is_zero())?)
            }
            _ => None,
        },
    }
}
