//! Quantifiers and sums in a finite problem.

use itertools::Itertools;

use super::{BUDGET, Finite, MAX_LITERAL_RECURSION};
use crate::prover::logic::{Flags, Head, Sort, Term};

impl Finite<'_> {
    pub(super) fn forall(&mut self, term: Term, sort: Sort) -> Term {
        let body = self.store.arg(term, 0);
        if self.is_finite(sort) {
            let mut instances = Vec::new();
            let mut elements = self.elements(sort);
            for (member, count) in self.crowd_cases(term, sort) {
                let one = self.store.int(1);
                elements.push((member, self.store.le(one, count)));
            }
            for (element, exists) in elements {
                let instance = self.store.instantiate(body, &[element]);
                let instance = self.term(instance);
                instances.push(self.store.implies(exists, instance));
            }
            return self.store.and(instances);
        } else if self.store.is_map(sort) {
            let (variables, map) = self.any_map(sort);
            let instance = self.store.instantiate(body, &[map]);
            let over_entries = self.store.forall(&variables, instance);
            return self.term(over_entries);
        }
        let (variable, body) = self.store.open(term, sort);
        let body = self.term(body);
        let mut body = self.store.close(variable, body);
        // Where the variable only selects entries, the quantifier goes away altogether.
        let (mut parts, mut listed) = (Vec::new(), Vec::new());
        while let Some((value, elsewhere)) =
            self.store.split_at_value(body).filter(|_| !self.is_exhausted())
        {
            let (instance, repeated) =
                (self.store.instantiate(body, &[value]), self.store.is_among(value, &listed));
            parts.push(self.store.or([repeated, instance]));
            listed.push(value);
            body = elsewhere;
        }
        let mut rest = self.store.instantiate(body, &[variable]);
        if self.store.mentions_bound(body, 0) {
            let is_listed = self.store.is_among(variable, &listed);
            rest = self.store.or([is_listed, rest]);
        }
        parts.push(self.store.forall(&[variable], rest));
        self.store.and(parts)
    }

    /// Free variables, and the map that has them as its entries. Over finite keys that is any map.
    fn any_map(&mut self, sort: Sort) -> (Vec<Term>, Term) {
        let (mut variables, mut lambdas) = (Vec::new(), Vec::new());
        for leaf in self.store.leaves(sort).iter() {
            let sorts = leaf.keys();
            self.is_partial |= sorts.iter().any(|&key| self.has_crowds(key));
            let points = if sorts.iter().all(|&key| self.is_finite(key)) {
                let each = sorts.iter().map(|&key| {
                    self.elements(key).into_iter().map(|(element, _)| element).collect_vec()
                });
                each.collect_vec()
                    .into_iter()
                    .multi_cartesian_product()
                    .skip(1)
                    .take(BUDGET)
                    .collect_vec()
            } else {
                self.is_partial = true;
                let count = if sorts.iter().any(|&key| self.store.is_map(key)) {
                    0
                } else {
                    self.bounds.points
                };
                let points = (0..count).map(|_| self.store.frees(&sorts)).collect_vec();
                variables.extend(points.iter().flatten());
                points
            };
            let keys = self.store.frees(&sorts);
            let mut entry = self.store.free(leaf.result);
            variables.push(entry);
            for point in points {
                // An entry at an element that does not exist would pass for one that does.
                let mut here = point.iter().map(|&key| self.existence(key)).collect_vec();
                here.push(self.store.eq_all(&keys, &point));
                let (here, value) = (self.store.and(here), self.store.free(leaf.result));
                entry = self.store.ite(here, value, entry);
                variables.push(value);
            }
            lambdas.push(self.store.lambda(&keys, entry));
        }
        (variables, self.store.pack(sort, &lambdas))
    }

    /// When a key is one of the values of its sort.
    fn existence(&mut self, key: Term) -> Term {
        let Head::Element(_) = self.store.head(key) else { return Term::TRUE };
        let mut elements = self.elements(self.store.sort(key)).into_iter();
        elements.find(|&(element, _)| element == key).map_or(Term::TRUE, |(_, exists)| exists)
    }

    pub(super) fn sum(&mut self, term: Term, sort: Sort) -> Term {
        let zero = self.store.zero(self.store.sort(term));
        let keys = if let &[_, from, to] = &*self.store.args(term) {
            let length = self.store.sub(to, from);
            let length = self.term(length);
            let known = self
                .store
                .as_number(length)
                .and_then(|length| i64::try_from(length.to_integer()).ok());
            let steps = known
                .filter(|&known| known <= MAX_LITERAL_RECURSION.into())
                .unwrap_or(self.bounds.steps.into());
            let most = self.store.int(steps);
            let is_short = self.store.le(length, most);
            if self.store.has(is_short, Flags::FREE | Flags::RECURSIVE)
                || (self.valuation.is_some() && is_short != Term::TRUE)
            {
                self.is_partial = true;
            } else {
                self.conditions.push(is_short);
            }
            (0..steps).map(|step| (self.store.offset(from, step), Term::TRUE)).collect()
        } else {
            self.elements(sort)
        };
        let mut parts = vec![zero];
        for (key, exists) in keys {
            let summand = self.store.summand(term, key);
            let summand = self.term(summand);
            parts.push(self.store.ite(exists, summand, zero));
        }
        for (member, count) in self.crowd_cases(term, sort) {
            const MAX_BRANCHING: u32 = 8;
            let summand = self.store.summand(term, member);
            let summand = self.term(summand);
            parts.push(self.times(summand, count, MAX_BRANCHING));
        }
        self.store.add(&parts)
    }
}
