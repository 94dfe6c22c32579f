//! Crowds: any number of elements that no table tells apart, so that a sum can be as large as need be.
//!
//! No constant and no entry is a member of a crowd, and a table has one entry for all the members.
//! Swapping two members therefore changes nothing, and those that a formula does not name are all
//! alike in it. A binder takes each member that it names, and one more for all the rest. That is
//! exact, so a solution is a model with that many elements.

use itertools::Itertools;

use super::Finite;
use crate::prover::logic::{Head, Root, Sort, Term};

/// How many members of a crowd one formula may name. They are numbered after the individuals.
const MAX_NAMED: u32 = 64;
/// A table lists the members of all crowds but the last, which has its `otherwise`.
const MAX_LISTED: i64 = 5_000;
const MAX_MEMBERS: i64 = 4_000_000_000;
/// The class, in a table, of the members of the last crowd. The others count down from it.
const LAST: u32 = u32::MAX;

impl Finite<'_> {
    fn declared_crowds(&self, sort: Sort) -> &[Option<u32>] {
        self.bounds.crowds.get(self.store.type_of(sort)).map_or(&[], Vec::as_slice)
    }

    pub(super) fn has_crowds(&self, sort: Sort) -> bool {
        !self.declared_crowds(sort).is_empty()
    }

    /// How many members each crowd of a sort has.
    pub fn crowd_sizes(&mut self, sort: Sort) -> Vec<Term> {
        let sizes = self.declared_crowds(sort).to_vec().into_iter().enumerate();
        let size = |(crowd, fixed): (usize, Option<u32>)| {
            if let Some(fixed) = fixed {
                return self.store.int(fixed.into());
            }
            let name = format!("crowd{crowd}.{}", self.store.type_of(sort));
            let root = Root::Crowd(sort, crowd);
            let symbol = self.store.leaf_symbol(&root, &name, &[], Sort::INT, 0);
            self.constant(symbol)
        };
        sizes.map(size).collect()
    }

    pub(super) fn crowd_limits(&mut self) -> Vec<Term> {
        let mut limits = Vec::new();
        for ty in self.bounds.crowds.keys() {
            let sort = self.store.sort_of(ty);
            for (at, size) in self.crowd_sizes(sort).into_iter().rev().enumerate() {
                let most = self.store.int(if at == 0 { MAX_MEMBERS } else { MAX_LISTED });
                let zero = self.store.int(0);
                limits.extend([self.store.le(zero, size), self.store.le(size, most)]);
            }
        }
        limits
    }

    pub fn member(&mut self, sort: Sort, crowd: usize, nth: u32) -> Term {
        let (_, individuals) = self.bounds.range(self.store.type_of(sort));
        self.store.element(sort, individuals + crowd as u32 * MAX_NAMED + nth)
    }

    /// For each crowd of a sort, the members that `term` names.
    fn named_members(&self, term: Term, sort: Sort) -> Vec<Vec<Term>> {
        let mut named = vec![Vec::new(); self.declared_crowds(sort).len()];
        let Some(last) = named.len().checked_sub(1) else { return named };
        let (_, individuals) = self.bounds.range(self.store.type_of(sort));
        let called = self.store.reachable_symbols(&[term]).into_iter();
        let roots = called.filter_map(|it| self.store.body(it)).chain([term]).collect_vec();
        for part in self.store.find(&roots, |part| self.store.sort(part) == sort) {
            if let Head::Element(index) = self.store.head(part)
                && let Some(beyond) = index.checked_sub(individuals)
            {
                named[last.min((beyond / MAX_NAMED) as usize)].push(part);
            }
        }
        named
    }

    /// The members that a binder has to look at, each with how many it stands for.
    pub(super) fn crowd_cases(&mut self, binder: Term, sort: Sort) -> Vec<(Term, Term)> {
        let mut cases = Vec::new();
        let crowds = self.named_members(binder, sort).into_iter().zip(self.crowd_sizes(sort));
        for (crowd, (named, size)) in crowds.enumerate() {
            if named.len() >= MAX_NAMED as usize {
                self.limit = 0;
                break;
            }
            let (one, rest) = (self.store.int(1), self.store.offset(size, -(named.len() as i64)));
            let mut members = (0..MAX_NAMED).map(|nth| self.member(sort, crowd, nth));
            cases.extend(members.find(|it| !named.contains(it)).map(|other| (other, rest)));
            cases.extend(named.into_iter().map(|member| (member, one)));
        }
        cases
    }

    /// Which crowd a key may be in, as a class of a table, and when.
    pub(super) fn crowd_choices(&mut self, key: Term) -> Vec<(Term, u32)> {
        let crowds = self.named_members(key, self.store.sort(key)).into_iter().rev();
        let classes = crowds.zip((0..=LAST).rev());
        classes.map(|(members, class)| (self.store.is_among(key, &members), class)).collect()
    }

    /// With one crowd a type, a table with several keys has one entry for all the rows that have a
    /// member in them, so that its `otherwise` can give them all.
    pub(super) fn merge_rows(&self, classes: Vec<u32>) -> Vec<u32> {
        let merges = classes.contains(&LAST) && self.bounds.crowds.values().all(|it| it.len() == 1);
        if merges { vec![LAST; classes.len()] } else { classes }
    }

    /// `summand * count`, which is linear if the summand only chooses among literals.
    pub(super) fn times(&mut self, summand: Term, count: Term, depth: u32) -> Term {
        if self.store.head(summand) != Head::Ite || depth == 0 {
            return self.store.mul(summand, count);
        }
        let args = self.store.args(summand);
        let [then, otherwise] = [1, 2].map(|at| self.times(args[at], count, depth - 1));
        self.store.ite(args[0], then, otherwise)
    }
}
