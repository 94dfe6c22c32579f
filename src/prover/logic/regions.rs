//! Inclusion and exclusion: relates any number of sums through the regions of a Venn diagram.
//!
//! Some conditions on a key split a finite sort into regions, one for each way in which they can
//! hold. A sum is the total of its parts in the regions, and a region that is counted has a member.
//! Both are true of any finite sum. With them, two majorities meet, since otherwise the regions
//! would count more keys than there are.

use itertools::Itertools;

use super::{Head, Sort, Store, Term};

/// Each condition doubles the regions. Of more than this, the later ones are only paired up.
const MAX_CONDITIONS: usize = 6;
const MAX_PAIRED: usize = 10;

impl Store {
    /// True statements about some closed sums.
    pub(super) fn region_lemmas(&mut self, sums: &[Term]) -> Vec<Term> {
        let mut lemmas = Vec::new();
        let heads = sums.iter().map(|&sum| self.head(sum)).unique().collect_vec();
        for head in heads {
            let Head::Sum(sort) = head else { continue };
            let is_alike = |sum: &Term| self.head(*sum) == head && self.args(*sum).len() == 1;
            let alike = sums.iter().copied().filter(is_alike).collect_vec();
            let all = alike.iter().flat_map(|&sum| self.conditions(self.arg(sum, 0)));
            let all = all.unique().take(MAX_PAIRED).collect_vec();
            let (first, later) = all.split_at(all.len().min(MAX_CONDITIONS));
            let pairs = all.iter().copied().combinations(2).filter(|it| later.contains(&it[1]));
            for conditions in std::iter::once(first.to_vec()).chain(pairs) {
                self.split_sums(sort, &alike, &conditions, &mut lemmas);
            }
        }
        lemmas.into_iter().unique().collect()
    }

    /// The conditions by which a summand branches.
    fn conditions(&self, summand: Term) -> Vec<Term> {
        let mut found = Vec::new();
        self.walk(&[summand], |term| {
            let branches = self.head(term) == Head::Ite && self.sort(term) != Sort::BOOL;
            found.extend(branches.then(|| self.arg(term, 0)));
            branches
        });
        found
    }

    /// Splits each of the sums that branches by these conditions alone.
    fn split_sums(&mut self, sort: Sort, sums: &[Term], by: &[Term], lemmas: &mut Vec<Term>) {
        let fits = |sum: &Term| self.conditions(self.arg(*sum, 0)).iter().all(|it| by.contains(it));
        let sums = sums.iter().copied().filter(fits).collect_vec();
        // Two sums are compared entry by entry already.
        if sums.len() < 3 || by.is_empty() {
            return;
        }
        for sum in sums {
            let mut parts = Vec::new();
            for truths in by.iter().map(|_| [true, false]).multi_cartesian_product() {
                let mut summand = self.arg(sum, 0);
                while self.head(summand) == Head::Ite
                    && let Some(at) = by.iter().position(|&it| it == self.arg(summand, 0))
                {
                    summand = self.arg(summand, if truths[at] { 1 } else { 2 });
                }
                let sides = by.iter().zip(truths);
                let sides = sides.map(|(&it, holds)| if holds { it } else { self.not(it) });
                let sides = sides.collect_vec();
                let region = self.and(sides);
                parts.push(self.part_in(sort, region, summand, lemmas));
            }
            let total = self.add(&parts);
            lemmas.push(self.eq(sum, total));
        }
    }

    /// The sum of `summand` over a region. Adds what is known of its sign.
    fn part_in(&mut self, sort: Sort, region: Term, summand: Term, lemmas: &mut Vec<Term>) -> Term {
        let (zero, one) = (self.int(0), self.int(1));
        if summand == zero {
            return zero;
        }
        let factor = self.as_number(summand).cloned();
        let body = self.ite(region, if factor.is_some() { one } else { summand }, zero);
        let part = self.sum_bound(sort, body, &[]);
        let Some(factor) = factor else {
            if self.head(part) == Head::Sum(sort) {
                lemmas.push(self.sum_lemma(part, None, sort, &[]));
            }
            return part;
        };
        let (is_empty, has_member) = (self.le(part, zero), self.exists_bound(sort, region));
        lemmas.extend([self.le(zero, part), self.or([is_empty, has_member])]);
        self.scale(&factor, part)
    }
}
