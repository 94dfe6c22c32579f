//! The candidates that no sample has refuted. Only the strongest are held: when one falls, its
//! weakenings take its place, and no earlier sample can have refuted those.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::keys::SECONDS;
use super::rows::FalseRows;
use super::terms::{TermKind, provided};
use super::vocabulary::{Literal, LiteralId, Rank, Test, Vocabulary};
use crate::spec::{BinaryOp, Expr, ExprKind, UnaryOp};

const LONGEST: usize = 3;

/// A disjunction of literals, for all values of its keys.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Clause {
    length: u8,
    /// In order, and then zeros.
    ids: [LiteralId; LONGEST],
}

impl Clause {
    pub fn unit(id: LiteralId) -> Clause {
        Clause { length: 1, ids: [id, 0, 0] }
    }

    pub fn ids(&self) -> &[LiteralId] {
        &self.ids[..self.length as usize]
    }

    fn with(mut self, id: LiteralId) -> Clause {
        self.ids[self.length as usize] = id;
        self.length += 1;
        self.ids[..self.length as usize].sort_unstable();
        self
    }

    pub fn literals<'w>(&self, words: &'w Vocabulary) -> impl Iterator<Item = &'w Literal> + Clone {
        self.ids().iter().map(|&id| &words.literals[id as usize])
    }

    /// Its body, if it is a whole candidate and not made of literals.
    pub fn law<'w>(&self, words: &'w Vocabulary) -> Option<&'w Expr> {
        let Test::Holds(id) = self.literals(words).exactly_one().ok()?.test else { return None };
        (words.terms[id].kind == TermKind::Law).then(|| &words.terms[id].expr)
    }

    /// The first row in which it is false.
    pub fn refuted_at(&self, falsity: &FalseRows) -> Option<usize> {
        let rows = |at: usize| &falsity[self.ids[at.min(self.length as usize - 1)] as usize];
        let words = rows(0).iter().zip(rows(1)).zip(rows(2)).map(|((a, b), c)| a & b & c);
        let (at, word) = words.into_iter().find_position(|&word| word != 0)?;
        Some(64 * at + word.trailing_zeros() as usize)
    }

    /// Whether the templates allow it: the ranks fit, one literal has all the keys, and no two
    /// are about the same term.
    fn is_allowed(&self, words: &Vocabulary) -> bool {
        let literals = self.literals(words);
        let at_most = |rank| literals.clone().filter(|literal| literal.rank <= rank).count();
        let keys = literals.clone().fold(0, |keys, literal| keys | literal.keys);
        let overlap = |[a, b]: [&Literal; 2]| {
            a.test == b.test
                || a.subjects.iter().any(|term| b.subjects.contains(term))
                || a.tested & (b.tested | b.assumed) | a.assumed & b.tested != 0
        };
        // With no true guard, numbers of different things are related only by accident.
        let is_about_one_thing = literals.clone().all(|it| it.keys == keys && !words.is_total(it));
        // What follows from the status of two keys is about both.
        let is_twice = |it: &Literal| matches!(it.test, Test::Holds(id) if words.terms[id].kind == TermKind::Twice);
        let is_about_both = |it: &Literal| it.rank == Rank::Guard || it.keys & keys & SECONDS != 0;
        at_most(Rank::Conclusion) == self.ids().len()
            && (!literals.clone().any(is_twice) || literals.clone().all(is_about_both))
            && (keys == 0 || !literals.clone().any(|it| words.is_total(it)))
            && if self.length == 2 {
                at_most(Rank::Guard) >= 1 || at_most(Rank::WeakGuard) >= 1 && is_about_one_thing
            } else {
                at_most(Rank::Guard) >= 2
            }
            && literals.clone().any(|literal| literal.keys == keys)
            && !literals.array_combinations().any(overlap)
    }

    /// With its keys free.
    pub fn body(&self, words: &Vocabulary) -> Expr {
        let options = self.literals(words).map(|literal| literal.expr.clone());
        provided(self.within(words), Expr::any(options.collect()))
    }

    /// The constructors whose fields it reads.
    fn within(&self, words: &Vocabulary) -> Vec<Expr> {
        let subjects = self.literals(words).flat_map(|literal| &literal.subjects);
        subjects.flat_map(|&id| &words.terms[id].within).cloned().collect()
    }

    /// Quantified, and written as an implication.
    pub fn formula(&self, words: &Vocabulary) -> Expr {
        let mut options = Vec::new();
        for literal in self.literals(words) {
            let parts = if literal.is_positive {
                vec![literal.expr.clone()]
            } else {
                literal.expr.opposite().conjuncts().iter().map(Expr::opposite).collect()
            };
            options.extend(parts.into_iter().map(|part| (literal.rank, part)));
        }
        let promise = |(rank, part): &(Rank, Expr)| match &part.kind {
            _ if *rank >= Rank::Conclusion => 4,
            ExprKind::Unary(UnaryOp::Not, _) => 1,
            ExprKind::Binary(BinaryOp::Ne | BinaryOp::Le | BinaryOp::Lt, ..) => 0,
            _ if part.variables().is_empty() => 2,
            _ => 3,
        };
        let (_, then) = options.remove(options.iter().position_max_by_key(promise).unwrap_or(0));
        let given = options.iter().map(|(_, part)| part.opposite());
        words.keys.close(provided(self.within(words).into_iter().chain(given).collect(), then))
    }
}

#[derive(Clone)]
pub struct Pool {
    alive: FxHashSet<Clause>,
}

impl Pool {
    pub fn new(words: &Vocabulary) -> Pool {
        Pool { alive: (0..words.literals.len()).map(|id| Clause::unit(id as LiteralId)).collect() }
    }

    pub fn insert(&mut self, clause: Clause) {
        self.alive.insert(clause);
    }

    pub fn remove(&mut self, clause: &Clause) {
        self.alive.remove(clause);
    }

    pub fn only(&self, is_wanted: impl Fn(&Clause) -> bool) -> Pool {
        Pool { alive: self.alive.iter().copied().filter(is_wanted).collect() }
    }

    pub fn contains(&self, clause: &Clause) -> bool {
        self.alive.contains(clause)
    }

    /// The simplest first.
    pub fn sorted(&self, words: &Vocabulary) -> Vec<Clause> {
        let cost =
            |clause: &Clause| clause.literals(words).map(|literal| literal.cost).sum::<usize>();
        self.alive.iter().copied().sorted_by_cached_key(|clause| (cost(clause), *clause)).collect()
    }

    /// Replaces each clause that some row refutes by its strongest weakenings that none does.
    pub fn refine(&mut self, words: &Vocabulary, falsity: &FalseRows) {
        let is_refuted = |clause: &Clause| clause.refuted_at(falsity).is_some();
        let mut fallen: FxHashSet<Clause> = self.alive.extract_if(is_refuted).collect();
        let ranked = |rank| words.literals.iter().positions(|l| l.rank <= rank).collect_vec();
        let by_rank = [Rank::Guard, Rank::WeakGuard, Rank::Conclusion].map(ranked);
        for length in 1..LONGEST as u8 {
            for clause in
                fallen.iter().filter(|clause| clause.length == length).copied().collect_vec()
            {
                let ranks = clause.literals(words).map(|literal| literal.rank);
                let partners = match (length, ranks.clone().min(), ranks.max()) {
                    (1, _, Some(Rank::Guard | Rank::WeakGuard)) | (2, _, Some(Rank::Guard)) => {
                        &by_rank[2]
                    }
                    (1, _, Some(Rank::Conclusion)) => &by_rank[1],
                    (2, Some(Rank::Guard), _) => &by_rank[0],
                    _ => continue,
                };
                for weaker in partners.iter().map(|&id| clause.with(id as LiteralId)) {
                    if !weaker.is_allowed(words) || self.has_part_of(&weaker) {
                        continue;
                    }
                    if !is_refuted(&weaker) {
                        self.alive.insert(weaker);
                    } else if weaker.ids().len() < LONGEST {
                        fallen.insert(weaker);
                    }
                }
            }
        }
    }

    fn has_part_of(&self, clause: &Clause) -> bool {
        let ids = clause.ids().iter().copied();
        let mut pairs = ids.clone().array_combinations().map(|[a, b]| Clause::unit(a).with(b));
        ids.map(Clause::unit).any(|unit| self.contains(&unit))
            || pairs.any(|pair| self.contains(&pair))
    }
}
