//! Boolean gates and whole numbers as the clauses of a SAT solver.

use std::cell::Cell;

use batsat::{Callbacks, ClauseKind, Lit, Solver, SolverInterface, lbool};
use rustc_hash::FxHashMap;

/// A number in two's complement, lowest bit first. Sums and products grow, so they are exact.
pub(super) type Word = Vec<Lit>;

/// Stops the solver after so many conflicts, which no load on the machine can change.
struct Budget(Cell<u32>);

impl Callbacks for Budget {
    fn on_new_clause(&mut self, _: &[Lit], kind: ClauseKind) {
        if matches!(kind, ClauseKind::Learnt) {
            self.0.set(self.0.get().saturating_sub(1));
        }
    }

    fn stop(&self) -> bool {
        self.0.get() == 0
    }
}

pub(super) struct Gates {
    solver: Solver<Budget>,
    truth: Lit,
    conjunctions: FxHashMap<[Lit; 2], Lit>,
    choices: FxHashMap<[Lit; 3], Lit>,
    clause: Vec<Lit>,
}

impl Gates {
    pub fn new(conflicts: u32) -> Gates {
        let mut solver = Solver::new(Default::default(), Budget(Cell::new(conflicts)));
        let truth = Lit::new(solver.new_var(lbool::UNDEF, false), true);
        let (conjunctions, choices, clause) = Default::default();
        let mut gates = Gates { solver, truth, conjunctions, choices, clause };
        gates.require(&[truth]);
        gates
    }

    pub fn size(&self) -> u32 {
        self.solver.num_vars()
    }

    pub fn constant(&self, value: bool) -> Lit {
        if value { self.truth } else { !self.truth }
    }

    /// The solver decides only inputs, and tries false first, so its solutions start out small.
    pub fn input(&mut self) -> Lit {
        Lit::new(self.solver.new_var(lbool::FALSE, true), true)
    }

    fn output(&mut self) -> Lit {
        Lit::new(self.solver.new_var(lbool::UNDEF, false), true)
    }

    /// Demands that one of `options` hold.
    pub fn require(&mut self, options: &[Lit]) {
        options.clone_into(&mut self.clause);
        self.solver.add_clause_reuse(&mut self.clause);
    }

    /// `None` once the budget is spent.
    pub fn is_satisfiable(&mut self, assumed: &[Lit]) -> Option<bool> {
        let answer = self.solver.solve_limited(assumed);
        (answer != lbool::UNDEF).then(|| answer == lbool::TRUE)
    }

    /// In the last solution.
    pub fn holds(&self, bit: Lit) -> bool {
        self.solver.value_lit(bit) == lbool::TRUE
    }

    pub fn value(&self, word: &[Lit]) -> i64 {
        let sign = -i64::from(self.holds(word[word.len() - 1]));
        word.iter().rev().fold(sign, |value, &bit| value << 1 | i64::from(self.holds(bit)))
    }

    pub fn and(&mut self, one: Lit, other: Lit) -> Lit {
        let (truth, key) = (self.truth, [one.min(other), one.max(other)]);
        if one == truth || one == other {
            return other;
        } else if other == truth {
            return one;
        } else if one == !truth || other == !truth || one == !other {
            return !truth;
        } else if let Some(&known) = self.conjunctions.get(&key) {
            return known;
        }
        let both = self.define_all(&key);
        self.conjunctions.insert(key, both);
        both
    }

    pub fn all(&mut self, mut parts: Vec<Lit>) -> Lit {
        parts.retain(|&part| part != self.truth);
        match parts[..] {
            _ if parts.contains(&!self.truth) => !self.truth,
            [] => self.truth,
            [only] => only,
            [one, other] => self.and(one, other),
            _ => self.define_all(&parts),
        }
    }

    fn define_all(&mut self, parts: &[Lit]) -> Lit {
        let all = self.output();
        parts.iter().for_each(|&part| self.require(&[!all, part]));
        self.clause.clear();
        self.clause.extend(parts.iter().map(|&part| !part).chain([all]));
        self.solver.add_clause_reuse(&mut self.clause);
        all
    }

    pub fn ite(&mut self, condition: Lit, then: Lit, otherwise: Lit) -> Lit {
        let (truth, key) = (self.truth, [condition, then, otherwise]);
        if condition == truth || then == otherwise {
            return then;
        } else if condition == !truth {
            return otherwise;
        } else if otherwise == !truth || otherwise == condition {
            return self.and(condition, then);
        } else if then == !truth || then == !condition {
            return self.and(!condition, otherwise);
        } else if then == truth || then == condition {
            return !self.and(!condition, !otherwise);
        } else if otherwise == truth || otherwise == !condition {
            return !self.and(condition, !then);
        } else if let Some(&known) = self.choices.get(&key) {
            return known;
        }
        let chosen = self.output();
        for (case, value) in [(condition, then), (!condition, otherwise)] {
            self.require(&[!case, !value, chosen]);
            self.require(&[!case, value, !chosen]);
        }
        self.choices.insert(key, chosen);
        chosen
    }

    pub fn xor(&mut self, one: Lit, other: Lit) -> Lit {
        self.ite(one, !other, other)
    }

    pub fn number(&self, value: i64) -> Word {
        let width = 65 - (value ^ (value >> 63)).leading_zeros();
        (0..width).map(|at| self.constant(value >> at.min(63) & 1 == 1)).collect()
    }

    pub fn choose(&mut self, condition: Lit, then: &[Lit], otherwise: &[Lit]) -> Word {
        aligned(then, otherwise, 0).map(|(one, other)| self.ite(condition, one, other)).collect()
    }

    pub fn equal(&mut self, left: &[Lit], right: &[Lit]) -> Lit {
        let same = aligned(left, right, 0).map(|(one, other)| !self.xor(one, other)).collect();
        self.all(same)
    }

    pub fn at_most(&mut self, left: &[Lit], right: &[Lit]) -> Lit {
        let sign = left.len().max(right.len()) - 1;
        // The highest bit that differs decides.
        aligned(left, right, 0).enumerate().fold(self.truth, |below, (at, (one, other))| {
            let differs = self.xor(one, other);
            self.ite(differs, if at == sign { one } else { other }, below)
        })
    }

    /// `left + right`, or `left - right`.
    pub fn add(&mut self, left: &[Lit], right: &[Lit], subtracts: bool) -> Word {
        let mut carry = self.constant(subtracts);
        let bits = aligned(left, right, 1).map(|(one, other)| {
            let differs = self.xor(one, if subtracts { !other } else { other });
            let bit = self.xor(differs, carry);
            carry = self.ite(differs, carry, one);
            bit
        });
        let mut sum: Word = bits.collect();
        while matches!(sum[..], [.., below, sign] if below == sign) {
            sum.pop();
        }
        sum
    }

    pub fn multiply(&mut self, word: &[Lit], factor: &[Lit]) -> Word {
        let (zero, mut product) = (!self.truth, self.number(0));
        for (at, &bit) in factor.iter().enumerate().filter(|(_, bit)| **bit != zero) {
            let shifted = std::iter::repeat_n(zero, at).chain(word.iter().copied());
            let part: Word = shifted.map(|it| self.and(it, bit)).collect();
            product = self.add(&product, &part, at + 1 == factor.len());
        }
        product
    }
}

/// The bits of both, sign-extended to one width and `extra` more.
fn aligned<'a>(
    left: &'a [Lit],
    right: &'a [Lit],
    extra: usize,
) -> impl Iterator<Item = (Lit, Lit)> + 'a {
    let bit = |word: &[Lit], at: usize| word[at.min(word.len() - 1)];
    (0..left.len().max(right.len()) + extra).map(move |at| (bit(left, at), bit(right, at)))
}
