//! Solves a finite problem, and walks to its least solution.
//!
//! The order is total: fewer elements, then a smaller bound on all numbers, then each unknown in
//! turn. So the result does not depend on which solution the solver offered first.

use std::ops::Range;
use std::sync::Arc;

use itertools::Itertools;
use num_bigint::BigInt;
use num_rational::BigRational;
use num_traits::{One, Signed, Zero};

use super::prover::Line;
use super::search::Miss;
use super::worker::Clock;
use crate::prover::logic::finite::Valuation;
use crate::prover::logic::smt::{Mode, Writer};
use crate::prover::logic::{Flags, Head, Root, Sort, Store, Symbol, Term};
use crate::prover::solver::{Answer, Fault, Sexp};

const MAX_PROBES: u32 = 400;
const MAGNITUDES: [i64; 5] = [1, 2, 4, 10, 100];

pub(super) struct Solutions<'a, 'l> {
    store: &'a mut Store,
    line: &'a mut Line<'l>,
    clock: &'a Clock,
    writer: Writer,
    frames: Vec<Arc<str>>,
    /// Choices that the current solution meets, and that the solver has not been told yet.
    pending: Vec<Term>,
    unknowns: Vec<Symbol>,
    names: Vec<String>,
    values: Vec<Term>,
    probes_left: u32,
}

impl<'a, 'l> Solutions<'a, 'l> {
    pub fn first(
        store: &'a mut Store,
        line: &'a mut Line<'l>,
        problem: &[Term],
        clock: &'a Clock,
    ) -> Result<Self, Miss> {
        let mut writer = Writer::new(Mode::Finite);
        let frames = vec![writer.script(store, problem).into()];
        let unknowns = store
            .symbols_in(problem)
            .into_iter()
            .sorted_by_cached_key(|&symbol| store.precedence(symbol));
        let (unknowns, names) =
            unknowns.filter_map(|symbol| Some((symbol, writer.name(symbol)?.to_owned()))).unzip();
        let is_nonlinear = problem.iter().any(|&term| store.has(term, Flags::NONLINEAR));
        let (pending, values) = Default::default();
        let mut solutions = Solutions {
            store,
            line,
            clock,
            writer,
            frames,
            pending,
            unknowns,
            names,
            values,
            probes_left: MAX_PROBES,
        };
        // Solvers find small solutions of nonlinear problems much sooner if told that they are small.
        if is_nonlinear {
            let small = solutions.all_within(MAGNITUDES[2]);
            if solutions.probe(small) {
                return Ok(solutions);
            }
        }
        match solutions.solve(None) {
            Ok(true) => Ok(solutions),
            Ok(false) => Err(Miss::NoSolution),
            Err(fault) => Err(Miss::Fault(fault)),
        }
    }

    pub fn valuation(&self) -> Valuation {
        self.unknowns.iter().copied().zip(self.values.iter().copied()).collect()
    }

    /// Moves to a solution that also meets `extra`, if there is one.
    fn solve(&mut self, extra: Option<Term>) -> Result<bool, Fault> {
        if !self.pending.is_empty() {
            self.frames
                .push(self.writer.script(self.store, &std::mem::take(&mut self.pending)).into());
        }
        let mut frames = self.frames.clone();
        frames.extend(extra.map(|extra| self.writer.script(self.store, &[extra]).into()));
        let replies = match self.line.check(&frames, &self.names, self.clock.short()) {
            Answer::Sat(replies) => replies,
            Answer::Unsat => return Ok(false),
            Answer::Unknown(fault) => return Err(fault),
        };
        let values = self
            .unknowns
            .iter()
            .zip(&replies)
            .map(|(&symbol, reply)| literal(self.store, symbol, reply));
        self.values = values.collect::<Option<_>>().ok_or(Fault::GaveUp)?;
        Ok(true)
    }

    fn probe(&mut self, extra: Term) -> bool {
        if self.probes_left == 0 || self.clock.left().is_zero() {
            return false;
        }
        self.probes_left -= 1;
        self.solve(Some(extra)).unwrap_or_else(|_| {
            self.probes_left /= 64;
            false
        })
    }

    pub fn minimise(&mut self) {
        let sizes = self.unknowns.iter().take_while(|&&symbol| self.is_size(symbol)).count();
        (0..sizes).for_each(|at| self.settle(at));
        for magnitude in MAGNITUDES {
            let (small, bound) =
                (self.all_within(magnitude), BigRational::from_integer(magnitude.into()));
            let is_small = self.values[sizes..]
                .iter()
                .filter_map(|&value| self.store.as_number(value))
                .all(|n| n.abs() <= bound);
            if is_small || self.probe(small) {
                self.pending.push(small);
                break;
            }
        }
        self.settle_run(sizes..self.unknowns.len());
    }

    /// Settles the unknowns in order. Most of a large state is at its least, which one probe shows.
    fn settle_run(&mut self, run: Range<usize>) {
        const FEW: usize = 6;
        let least = run
            .clone()
            .map(|at| self.store.default_of(self.store.sort(self.values[at])))
            .collect_vec();
        if least
            .iter()
            .zip(&self.values[run.clone()])
            .filter(|(least, value)| least != value)
            .count()
            <= FEW
        {
            return run.for_each(|at| self.settle(at));
        }
        let unknowns = self.unknowns[run.clone()]
            .iter()
            .map(|&symbol| self.store.apply_symbol(symbol, &[]))
            .collect_vec();
        let all_least = self.store.eq_all(&unknowns, &least);
        if self.probe(all_least) {
            return self.pending.push(all_least);
        }
        let middle = run.start.midpoint(run.end);
        self.settle_run(run.start..middle);
        self.settle_run(middle..run.end);
    }

    fn is_size(&self, symbol: Symbol) -> bool {
        matches!(self.store.symbol(symbol).root, Root::Size(_))
    }

    fn within(&mut self, unknown: Term, magnitude: &BigInt) -> Term {
        let high = self.store.number(self.store.sort(unknown), magnitude.clone().into());
        let low = self.store.negate(high);
        let bounds = [self.store.le(low, unknown), self.store.le(unknown, high)];
        self.store.and(bounds)
    }

    fn all_within(&mut self, magnitude: i64) -> Term {
        let mut bounds = Vec::new();
        for symbol in self.unknowns.clone() {
            if matches!(self.store.symbol(symbol).result, Sort::INT | Sort::REAL)
                && !self.is_size(symbol)
            {
                let unknown = self.store.apply_symbol(symbol, &[]);
                bounds.push(self.within(unknown, &magnitude.into()));
            }
        }
        self.store.and(bounds)
    }

    /// Gives one unknown its least value, and keeps it there.
    fn settle(&mut self, at: usize) {
        let unknown = self.store.apply_symbol(self.unknowns[at], &[]);
        let sort = self.store.sort(unknown);
        let preferred: Vec<Term> = match self.store.head(self.values[at]) {
            Head::Element(index) => {
                (0..index).map(|index| self.store.element(sort, index)).collect()
            }
            Head::Number(_) if sort == Sort::INT => {
                let magnitude = self.least_magnitude(at, unknown);
                vec![self.store.number(sort, magnitude.into())]
            }
            Head::Number(_) => {
                [(0, 1), (1, 1), (-1, 1), (2, 1), (-2, 1), (1, 2), (-1, 2), (3, 2), (1, 4), (3, 4)]
                    .map(|(above, below)| {
                        self.store.number(sort, BigRational::new(above.into(), below.into()))
                    })
                    .into()
            }
            _ => vec![Term::FALSE],
        };
        for value in preferred {
            let choice = self.store.eq(unknown, value);
            if self.values[at] == value || self.probe(choice) {
                break;
            }
        }
        let choice = self.store.eq(unknown, self.values[at]);
        self.pending.push(choice);
    }

    fn least_magnitude(&mut self, at: usize, unknown: Term) -> BigInt {
        let current = |this: &Self| {
            this.store.as_number(this.values[at]).map(|n| n.to_integer().abs()).unwrap_or_default()
        };
        let mut low = if self.is_size(self.unknowns[at]) { BigInt::one() } else { BigInt::zero() };
        while low < current(self) && self.probes_left > 0 {
            let middle: BigInt =
                if low.is_zero() { low.clone() } else { (&low + current(self) - 1) / 2 };
            let smaller = self.within(unknown, &middle);
            // A solver that ignores the bound must not keep this going.
            if !self.probe(smaller) || current(self) > middle {
                low = middle + 1;
            }
        }
        current(self)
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
