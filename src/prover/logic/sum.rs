//! Sums over finite sorts and over ranges of integers.

use super::{Head, Sort, Store, Term};

/// A range of known length up to this is added up entry by entry.
const MAX_WRITTEN_OUT: i64 = 64;
/// Unless that takes more terms than this, as it soon does for sums of sums.
const MAX_WRITTEN_TERMS: i64 = 8_000;
/// A sum of more parts than this is not taken apart, since each part might be written out.
const MAX_SPLIT: usize = 16;

impl Store {
    /// The sum of `body` over a finite sort, or over the half-open `range` `[from, to]`.
    pub fn sum(&mut self, variable: Term, body: Term, range: &[Term]) -> Term {
        let body = self.close(variable, body);
        self.sum_bound(self.sort(variable), body, range)
    }

    /// Pulls single entries and linear structure out. So the sum of an updated map becomes the sum
    /// of the old map plus a difference, and most proofs need to know nothing else about sums.
    pub(super) fn sum_bound(&mut self, sort: Sort, body: Term, range: &[Term]) -> Term {
        let zero = self.zero(self.sort(body));
        if body == zero {
            return zero;
        }
        if let &[from, to] = range
            && let (Some(from), Some(to)) = (self.as_number(from).cloned(), self.as_number(to))
            && let Ok(length @ ..=MAX_WRITTEN_OUT) = i64::try_from((to - &from).to_integer())
        {
            if length.max(0) * self.find(&[body], |_| true).len() as i64 > MAX_WRITTEN_TERMS {
                return self.node(Head::Sum(sort), self.sort(body), &[&[body], range].concat());
            }
            let first = self.number(sort, from);
            let entries = (0..length).map(|step| {
                let key = self.offset(first, step);
                self.instantiate(body, &[key])
            });
            let parts: Vec<Term> = entries.chain([zero]).collect();
            return self.add(&parts);
        }
        match self.head(body) {
            Head::Add | Head::Scale(_) if self.args(body).len() <= MAX_SPLIT => {
                let parts: Vec<Term> =
                    self.args(body).iter().map(|&part| self.sum_bound(sort, part, range)).collect();
                return self.rebuild(body, &parts);
            }
            Head::Ite if !self.mentions_bound(self.arg(body, 0), 0) => {
                let condition = self.shift(self.arg(body, 0), -1);
                let [then, otherwise] =
                    [1, 2].map(|at| self.sum_bound(sort, self.arg(body, at), range));
                return self.ite(condition, then, otherwise);
            }
            _ => {}
        }
        let Some((key, elsewhere)) = self.split_at_value(body) else {
            return self.node(Head::Sum(sort), self.sort(body), &[&[body], range].concat());
        };
        let (actual, counted) =
            (self.instantiate(body, &[key]), self.instantiate(elsewhere, &[key]));
        let (difference, in_range) = (self.sub(actual, counted), self.in_range(key, range));
        let parts = [self.sum_bound(sort, elsewhere, range), self.ite(in_range, difference, zero)];
        self.add(&parts)
    }

    fn in_range(&mut self, key: Term, range: &[Term]) -> Term {
        let &[from, to] = range else { return Term::TRUE };
        let bounds = [self.le(from, key), self.lt(key, to)];
        self.and(bounds)
    }

    /// What `key` adds to a sum.
    pub(super) fn summand(&mut self, sum: Term, key: Term) -> Term {
        let args = self.args(sum);
        let (in_range, value) = (self.in_range(key, &args[1..]), self.instantiate(args[0], &[key]));
        let zero = self.zero(self.sort(sum));
        self.ite(in_range, value, zero)
    }

    /// A true statement about `sum - minus`: apart from the entries at `keys`, it has the sign that
    /// all its other entries share.
    pub(super) fn sum_lemma(
        &mut self,
        sum: Term,
        minus: Option<Term>,
        sort: Sort,
        keys: &[Term],
    ) -> Term {
        let zero = self.zero(self.sort(sum));
        let entry = |store: &mut Store, key: Term| {
            let subtracted = minus.map_or(zero, |minus| store.summand(minus, key));
            let added = store.summand(sum, key);
            store.sub(added, subtracted)
        };
        let mut rest = self.sub(sum, minus.unwrap_or(zero));
        for (at, &key) in keys.iter().enumerate() {
            let (repeated, value) = (self.is_among(key, &keys[..at]), entry(self, key));
            let counted = self.ite(repeated, zero, value);
            rest = self.sub(rest, counted);
        }
        let other = self.free(sort);
        let (listed, value) = (self.is_among(other, keys), entry(self, other));
        let signs = [(zero, value, zero, rest), (value, zero, rest, zero)].map(|(a, b, c, d)| {
            let (each, total) = (self.le(a, b), self.le(c, d));
            let each = self.or([listed, each]);
            let all = self.forall(&[other], each);
            self.implies(all, total)
        });
        self.and(signs)
    }

    pub fn is_among(&mut self, term: Term, others: &[Term]) -> Term {
        let each: Vec<Term> = others.iter().map(|&other| self.eq(term, other)).collect();
        self.or(each)
    }
}
