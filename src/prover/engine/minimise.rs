//! Solves a finite problem, and walks to its least solution.
//!
//! The order is total: fewer elements, then a smaller bound on all numbers, then each unknown in
//! turn. So the result does not depend on which solution the solver offered first.

use std::ops::Range;

use itertools::Itertools;
use num_bigint::BigInt;
use num_rational::BigRational;
use num_traits::{One, Signed, Zero};

use super::clock::Clock;
use super::finite_solver::FiniteSolver;
use crate::prover::logic::finite::Valuation;
use crate::prover::logic::{Flags, Head, Root, Sort, Store, Symbol, Term};
use crate::prover::solver::Fault;

const MAX_PROBES: u32 = 400;
const MAGNITUDES: [i64; 5] = [1, 2, 4, 10, 100];

pub(super) struct Solutions<'a, 's, 'l> {
    store: &'a mut Store,
    solver: FiniteSolver<'s, 'l>,
    clock: &'a Clock,
    /// Choices that the current solution meets, and that the solver has not been told yet.
    pending: Vec<Term>,
    unknowns: Vec<Symbol>,
    values: Vec<Term>,
    probes_left: u32,
}

impl<'a, 's, 'l> Solutions<'a, 's, 'l> {
    /// `None` if there is no solution.
    pub fn first(
        store: &'a mut Store,
        solver: FiniteSolver<'s, 'l>,
        problem: &[Term],
        clock: &'a Clock,
    ) -> Result<Option<Self>, Fault> {
        let unknowns =
            store.symbols_in(problem).into_iter().filter(|&it| solver.knows(it)).collect();
        let is_nonlinear = problem.iter().any(|&term| store.has(term, Flags::NONLINEAR));
        // Z3 finds small solutions of nonlinear problems much sooner if told that they are small.
        let starts_small = is_nonlinear && matches!(solver, FiniteSolver::Z3(_));
        let (pending, values) = Default::default();
        let mut solutions =
            Solutions { store, solver, clock, pending, unknowns, values, probes_left: MAX_PROBES };
        let small = starts_small.then(|| solutions.all_within(MAGNITUDES[2]));
        let is_solved =
            small.is_some_and(|small| solutions.probe(small)) || solutions.solve(Term::TRUE)?;
        Ok(is_solved.then_some(solutions))
    }

    pub fn valuation(self) -> Valuation {
        self.unknowns.into_iter().zip(self.values).collect()
    }

    /// Moves to a solution that also meets `extra`, if there is one.
    fn solve(&mut self, extra: Term) -> Result<bool, Fault> {
        let facts = std::mem::take(&mut self.pending);
        let values = self.solver.solve(self.store, &facts, extra, &self.unknowns)?;
        Ok(values.map(|values| self.values = values).is_some())
    }

    fn probe(&mut self, extra: Term) -> bool {
        if self.probes_left == 0 || self.clock.left().is_zero() {
            return false;
        }
        self.probes_left -= 1;
        self.solve(extra).unwrap_or_else(|_| {
            self.probes_left /= 64;
            false
        })
    }

    pub fn least(mut self) -> Valuation {
        let solution = self.unknowns.iter().copied().zip(self.values.iter().copied());
        (self.unknowns, self.values) =
            solution.sorted_by_cached_key(|&(symbol, _)| self.store.precedence(symbol)).unzip();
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
        self.valuation()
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
        matches!(self.store.symbol(symbol).root, Root::Size(_) | Root::Crowd(..))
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
        let is_positive = matches!(self.store.symbol(self.unknowns[at]).root, Root::Size(_));
        let mut low = if is_positive { BigInt::one() } else { BigInt::zero() };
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
