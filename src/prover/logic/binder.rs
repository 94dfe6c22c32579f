//! Bound variables: opening and closing binders, lambdas and quantifiers.

use rustc_hash::FxHashMap;

use super::{Flags, Head, Sort, Store, Term, map_args};

type Rewritten = FxHashMap<(Term, u32), Term>;

impl Store {
    /// Rewrites each loose variable; `change` gets it, and the number of binders passed on the way.
    fn map_loose(
        &mut self,
        term: Term,
        depth: u32,
        memo: &mut Rewritten,
        change: &impl Fn(&mut Store, u32, Sort, u32) -> Term,
    ) -> Term {
        if self.depth(term) <= depth {
            return term;
        } else if let Head::Bound(index) = self.head(term) {
            return change(self, index, self.sort(term), depth);
        } else if let Some(&done) = memo.get(&(term, depth)) {
            return done;
        }
        let result = map_args(self, term, |store, arg, under| {
            store.map_loose(arg, depth + u32::from(under), memo, change)
        });
        memo.insert((term, depth), result);
        result
    }

    pub(super) fn bound(&mut self, index: u32, sort: Sort) -> Term {
        self.node(Head::Bound(index), sort, &[])
    }

    /// The same term under `by` more binders; or under fewer, which it must not mention.
    pub(super) fn shift(&mut self, term: Term, by: i32) -> Term {
        if by == 0 {
            return term;
        }
        self.map_loose(term, 0, &mut Rewritten::default(), &|store, index, sort, _| {
            store.bound(index.saturating_add_signed(by), sort)
        })
    }

    /// Gives values to the variables of the innermost binders of `body`, outermost first.
    pub fn instantiate(&mut self, body: Term, values: &[Term]) -> Term {
        let count = values.len() as u32;
        self.map_loose(
            body,
            0,
            &mut Rewritten::default(),
            &|store, index, sort, depth| match (count - 1).checked_sub(index - depth) {
                Some(at) => store.shift(values[at as usize], depth as i32),
                None => store.bound(index - count, sort),
            },
        )
    }

    /// Applies a lambda to some or all of its arguments.
    pub fn apply(&mut self, lambda: Term, args: &[Term]) -> Term {
        let body = args.iter().fold(lambda, |term, _| self.arg(term, 0));
        if args.is_empty() { body } else { self.instantiate(body, args) }
    }

    /// A new free variable, and the body of a binder over it.
    pub fn open(&mut self, binder: Term, sort: Sort) -> (Term, Term) {
        let variable = self.free(sort);
        (variable, self.instantiate(self.arg(binder, 0), &[variable]))
    }

    /// `term` as the body of a binder over the free `variable`.
    pub(super) fn close(&mut self, variable: Term, term: Term) -> Term {
        fn go(
            store: &mut Store,
            variable: Term,
            term: Term,
            depth: u32,
            memo: &mut Rewritten,
        ) -> Term {
            if term == variable {
                return store.bound(depth, store.sort(term));
            } else if !store.has(term, Flags::FREE) {
                return term;
            } else if let Some(&done) = memo.get(&(term, depth)) {
                return done;
            }
            let result = map_args(store, term, |store, arg, under| {
                go(store, variable, arg, depth + u32::from(under), memo)
            });
            memo.insert((term, depth), result);
            result
        }
        let lifted = self.shift(term, 1);
        go(self, variable, lifted, 0, &mut Rewritten::default())
    }

    pub fn mentions(&self, term: Term, part: Term) -> bool {
        !self.find(&[term], |candidate| candidate == part).is_empty()
    }

    pub fn frees(&mut self, sorts: &[Sort]) -> Vec<Term> {
        sorts.iter().map(|&sort| self.free(sort)).collect()
    }

    pub fn lambda(&mut self, variables: &[Term], body: Term) -> Term {
        variables.iter().rev().fold(body, |body, &variable| {
            let body = self.close(variable, body);
            self.node(Head::Lambda(self.sort(variable)), self.sort(body), &[body])
        })
    }

    pub fn forall(&mut self, variables: &[Term], body: Term) -> Term {
        variables.iter().rev().fold(body, |body, &variable| {
            let body = self.close(variable, body);
            self.forall_bound(self.sort(variable), body)
        })
    }

    pub fn exists(&mut self, variables: &[Term], body: Term) -> Term {
        let negated = self.not(body);
        let none = self.forall(variables, negated);
        self.not(none)
    }

    pub(super) fn exists_bound(&mut self, sort: Sort, body: Term) -> Term {
        let negated = self.not(body);
        let none = self.forall_bound(sort, negated);
        self.not(none)
    }

    /// Narrows the quantifier's scope as far as it goes, and removes it where it can.
    pub(super) fn forall_bound(&mut self, sort: Sort, body: Term) -> Term {
        if !self.mentions_bound(body, 0) {
            return self.shift(body, -1);
        }
        let parts = if matches!(self.head(body), Head::And | Head::Or) {
            self.args(body)
        } else {
            [body].into()
        };
        if self.head(body) == Head::And {
            let each: Vec<Term> = parts.iter().map(|&part| self.forall_bound(sort, part)).collect();
            return self.and(each);
        }
        for &part in parts.iter() {
            if self.head(part) == Head::Not
                && let Some(only) = self.equated_with_innermost(self.arg(part, 0))
            {
                return self.instantiate(body, &[only]);
            }
        }
        let (inside, outside): (Vec<Term>, Vec<Term>) =
            parts.iter().partition(|&&part| self.mentions_bound(part, 0));
        if outside.is_empty() {
            return self.node(Head::Forall(sort), Sort::BOOL, &[body]);
        }
        let (inside, outside) = (self.or(inside), self.or(outside));
        let narrowed = [self.forall_bound(sort, inside), self.shift(outside, -1)];
        self.or(narrowed)
    }

    /// `t`, seen from outside the innermost binder, if `term` says that its variable equals `t`.
    pub(super) fn equated_with_innermost(&mut self, term: Term) -> Option<Term> {
        if self.head(term) != Head::Eq {
            return None;
        }
        let (left, right) = (self.arg(term, 0), self.arg(term, 1));
        let (_, value) =
            [(left, right), (right, left)].into_iter().find(|&(variable, value)| {
                self.head(variable) == Head::Bound(0) && !self.mentions_bound(value, 0)
            })?;
        Some(self.shift(value, -1))
    }

    /// Splits a binder's body at one value that its variable is compared with: that value, and the
    /// body as it is at every other value.
    pub(super) fn split_at_value(&mut self, body: Term) -> Option<(Term, Term)> {
        let mut equalities = Vec::new();
        self.walk(&[body], |term| {
            let relevant = self.mentions_bound(term, 0) && !self.head(term).binds();
            equalities.extend((relevant && self.head(term) == Head::Eq).then_some(term));
            relevant
        });
        let (equality, value) = equalities
            .into_iter()
            .find_map(|term| Some((term, self.equated_with_innermost(term)?)))?;
        let mut memo = FxHashMap::from_iter([(equality, Term::FALSE)]);
        Some((value, self.replace_outside_binders(body, &mut memo)))
    }

    fn replace_outside_binders(&mut self, term: Term, memo: &mut FxHashMap<Term, Term>) -> Term {
        if let Some(&done) = memo.get(&term) {
            return done;
        } else if !self.mentions_bound(term, 0) || self.head(term).binds() {
            return term;
        }
        let result = map_args(self, term, |store, arg, _| store.replace_outside_binders(arg, memo));
        memo.insert(term, result);
        result
    }
}
