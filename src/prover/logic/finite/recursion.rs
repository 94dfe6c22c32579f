//! Keeps a finite problem to the models in which every recursion ends in time.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::Finite;
use crate::prover::logic::{Flags, Head, Term};

impl Finite<'_> {
    /// When a term's value does not depend on the calls that were left folded.
    pub(super) fn is_settled(&mut self, term: Term, memo: &mut FxHashMap<Term, Term>) -> Term {
        if !self.store.has(term, Flags::RECURSIVE) {
            return Term::TRUE;
        } else if let Some(&known) = memo.get(&term) {
            return known;
        }
        let (head, args) = (self.store.head(term), self.store.args(term));
        if let Head::Apply(_) = head {
            return Term::FALSE;
        }
        let each = args.iter().map(|&arg| self.is_settled(arg, memo)).collect_vec();
        let settled = match head {
            Head::Forall(sort) | Head::Exists(sort) => self.store.forall_bound(sort, each[0]),
            Head::Ite => {
                let taken = self.store.ite(args[0], each[1], each[2]);
                self.store.and([each[0], taken])
            }
            Head::And | Head::Or => {
                let mut ways = vec![self.store.and(each.iter().copied())];
                for (&arg, &settled) in args.iter().zip(&each) {
                    let decides = if head == Head::Or { arg } else { self.store.not(arg) };
                    ways.push(self.store.and([settled, decides]));
                }
                self.store.or(ways)
            }
            _ => self.store.and(each),
        };
        memo.insert(term, settled);
        settled
    }

    /// Gives the calls that were left folded a value, which by `is_settled` does not matter.
    pub(super) fn drop_frontier(&mut self, term: Term) -> Term {
        if !self.store.has(term, Flags::RECURSIVE) {
            return term;
        }
        self.store.define(term, &mut |store, symbol| {
            store.body(symbol)?;
            let info = store.symbol(symbol).clone();
            let (params, value) =
                (store.frees(&info.levels.concat()), store.default_of(info.result));
            Some(store.lambda(&params, value))
        })
    }
}
