//! Looks for a model with crowds, where a sum has to count more elements than can be listed.

use std::collections::BTreeSet;

use num_traits::Signed;

use super::Found;
use super::clock::Clock;
use super::search::{Miss, Preference};
use super::worker::Worker;
use crate::prover::logic::{Flags, Head, Term};
use crate::prover::lower::Problem;
use crate::prover::solver::Fault;
use crate::spec::Type;

/// The level of the individuals, and how many crowds each summed type has.
const SHAPES: [(u32, usize); 4] = [(1, 1), (3, 1), (2, 2), (2, 3)];

impl Worker<'_> {
    /// The declared types that some sum ranges over.
    pub fn summed_types(&self, assertions: &[Term]) -> BTreeSet<Type> {
        let (store, mut types) = (&self.caches.lowerer.store, BTreeSet::new());
        store.walk(assertions, |term| {
            if let Head::Sum(sort) = store.head(term)
                && let ty @ Type::Named(_) = store.type_of(sort)
            {
                types.insert(ty.clone());
            }
            store.has(term, Flags::HIGHER_ORDER)
        });
        types
    }

    /// Fails only if it is pointless to ask the solver anything more.
    pub fn search_crowds(
        &mut self,
        problem: &mut Problem,
        smallest: bool,
        clock: &Clock,
    ) -> Result<Option<Found>, Fault> {
        let whole = problem.whole();
        let types = self.summed_types(&whole);
        if types.is_empty() || self.caches.lowerer.world.is_some() || !self.has_bound(&whole) {
            return Ok(None);
        }
        for (level, crowds) in SHAPES {
            match self.search_shape(problem, &types, level, crowds, smallest, clock) {
                Ok(found) => return Ok(Some(found)),
                Err(Miss::Fault(fault)) if fault.is_fatal() => return Err(fault),
                Err(Miss::Fault(_) | Miss::TooLarge) => break,
                Err(_) => {}
            }
        }
        Ok(None)
    }

    /// Whether there is a number that a few elements may not add up to.
    fn has_bound(&self, assertions: &[Term]) -> bool {
        let store = &self.caches.lowerer.store;
        let is_large = |term| match store.head(term) {
            Head::Scale(_) | Head::Mul => true,
            _ => store.as_number(term).is_some_and(|it| it.numer().abs() > 1.into()),
        };
        !store.find(assertions, is_large).is_empty()
    }

    fn search_shape(
        &mut self,
        problem: &mut Problem,
        types: &BTreeSet<Type>,
        level: u32,
        crowds: usize,
        smallest: bool,
        clock: &Clock,
    ) -> Result<Found, Miss> {
        let mut bounds = self.caches.lowerer.bounds(level).map_err(|_| Miss::TooLarge)?;
        bounds.crowds.extend(types.iter().map(|ty| (ty.clone(), vec![None; crowds])));
        let (finite, is_partial) = self.restrict(&problem.whole(), &bounds, clock)?;
        if is_partial && problem.query.needs_outcome {
            return Err(Miss::NoSolution);
        }
        // Tables list the members of all crowds but one, so there had better be few.
        let wanted = Preference::from_z3(smallest || crowds > 1);
        let valuation = self.solution(&finite, wanted, clock)?;
        self.replayed(problem, &bounds, &valuation, clock)
    }
}
