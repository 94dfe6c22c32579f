//! Solves a finite problem without leaving the process, by turning its terms into bits.
//!
//! Unknown integers are bounded, so that there is no solution shows less than it would with Z3.

mod gates;
#[cfg(test)]
mod tests;

use batsat::Lit;
use itertools::Itertools;
use num_traits::ToPrimitive;
use rustc_hash::FxHashMap;

use super::{Flags, Head, Root, Sort, Store, Symbol, Term};
use gates::{Gates, Word};

/// Past these, Z3 is the better tool.
const MAX_GATES: u32 = 150_000;
const MAX_WIDTH: usize = 40;
/// Of an unknown integer, with its sign. It has more if the problem has large literals.
const LEAST_WIDTH: usize = 6;

pub struct Circuit {
    gates: Gates,
    bits: FxHashMap<Term, Lit>,
    words: FxHashMap<Term, Word>,
    /// How many bits an unknown of each sort has.
    widths: FxHashMap<Sort, usize>,
    /// Whether it has an unknown integer, whose bound may hide a solution.
    pub bounds_numbers: bool,
}

impl Circuit {
    /// `None` if the problem has more than Booleans, elements, and sums and products of integers.
    pub fn new(store: &Store, problem: &[Term], conflicts: u32) -> Option<Circuit> {
        if conflicts == 0
            || problem.iter().any(|&term| store.has(term, Flags::QUANTIFIER | Flags::HIGHER_ORDER))
        {
            return None;
        }
        let gates = Gates::new(conflicts);
        let mut widths = FxHashMap::from_iter([(Sort::INT, LEAST_WIDTH)]);
        store.walk(problem, |term| {
            let width = match store.head(term) {
                Head::Element(index) => (u32::BITS - index.leading_zeros()) as usize,
                // With room for the sign, and for a few times the literal.
                Head::Number(id) | Head::Scale(id) => {
                    store.value_of(id).numer().bits() as usize + 3
                }
                _ => return true,
            };
            let widest = widths.entry(store.sort(term)).or_default();
            *widest = width.max(*widest);
            true
        });
        if widths[&Sort::INT] > MAX_WIDTH {
            return None;
        }
        let (bits, words) = Default::default();
        let mut circuit = Circuit { gates, bits, words, widths, bounds_numbers: false };
        problem.iter().try_for_each(|&term| circuit.assert(store, term))?;
        Some(circuit)
    }

    pub fn assert(&mut self, store: &Store, term: Term) -> Option<()> {
        let options = match store.head(term) {
            Head::And => return store.args(term).iter().try_for_each(|&it| self.assert(store, it)),
            Head::Or => self.each_bit(store, &store.args(term))?,
            _ => vec![self.bit(store, term)?],
        };
        self.gates.require(&options);
        Some(())
    }

    /// Whether some solution also meets `extra`; `None` if that is too hard to tell.
    pub fn solve(&mut self, store: &Store, extra: Term) -> Option<bool> {
        let assumed = self.each_bit(store, &store.conjuncts(extra))?;
        self.gates.is_satisfiable(&assumed)
    }

    /// The value of an unknown in the last solution.
    pub fn value(&self, store: &mut Store, unknown: Symbol) -> Term {
        let term = store.apply_symbol(unknown, &[]);
        let sort = store.sort(term);
        match (self.bits.get(&term), self.words.get(&term)) {
            (Some(&bit), _) => Term::bool(self.gates.holds(bit)),
            (_, Some(word)) if sort == Sort::INT => store.int(self.gates.value(word)),
            (_, Some(word)) => store.element(sort, self.gates.value(word) as u32),
            _ => store.default_of(sort),
        }
    }

    fn each_bit(&mut self, store: &Store, terms: &[Term]) -> Option<Vec<Lit>> {
        terms.iter().map(|&term| self.bit(store, term)).collect()
    }

    fn bit(&mut self, store: &Store, term: Term) -> Option<Lit> {
        if let Some(&known) = self.bits.get(&term) {
            return Some(known);
        }
        let args = store.args(term);
        let bit = match store.head(term) {
            _ if self.gates.size() > MAX_GATES => return None,
            Head::Bool(value) => self.gates.constant(value),
            Head::Apply(_) if args.is_empty() => self.gates.input(),
            Head::Not => !self.bit(store, args[0])?,
            Head::And => {
                let parts = self.each_bit(store, &args)?;
                self.gates.all(parts)
            }
            Head::Or => {
                let parts = self.each_bit(store, &args)?;
                !self.gates.all(parts.into_iter().map(|part| !part).collect())
            }
            Head::Ite => {
                let parts = self.each_bit(store, &args)?;
                self.gates.ite(parts[0], parts[1], parts[2])
            }
            Head::Eq => self.equal(store, args[0], args[1])?,
            Head::Distinct => {
                let pairs = args.iter().array_combinations();
                let apart = pairs.map(|[&one, &other]| Some(!self.equal(store, one, other)?));
                let apart = apart.collect::<Option<_>>()?;
                self.gates.all(apart)
            }
            Head::Le => {
                let (left, right) = (self.word(store, args[0])?, self.word(store, args[1])?);
                self.gates.at_most(&left, &right)
            }
            _ => return None,
        };
        self.bits.insert(term, bit);
        Some(bit)
    }

    fn equal(&mut self, store: &Store, left: Term, right: Term) -> Option<Lit> {
        if store.sort(left) == Sort::BOOL {
            let (left, right) = (self.bit(store, left)?, self.bit(store, right)?);
            return Some(!self.gates.xor(left, right));
        }
        let (left, right) = (self.word(store, left)?, self.word(store, right)?);
        Some(self.gates.equal(&left, &right))
    }

    fn word(&mut self, store: &Store, term: Term) -> Option<Word> {
        if let Some(known) = self.words.get(&term) {
            return Some(known.clone());
        }
        let (args, sort) = (store.args(term), store.sort(term));
        let word = match store.head(term) {
            _ if sort == Sort::REAL || self.gates.size() > MAX_GATES => return None,
            Head::Number(id) => self.gates.number(store.value_of(id).numer().to_i64()?),
            Head::Element(index) => self.gates.number(index.into()),
            Head::Apply(symbol) if args.is_empty() => {
                let width = self.widths.get(&sort).copied().unwrap_or(0);
                let inputs = (0..width).map(|_| self.gates.input()).collect_vec();
                let is_size = matches!(store.symbol(symbol).root, Root::Size(_));
                let is_signed = sort == Sort::INT && !is_size;
                self.bounds_numbers |= is_signed;
                inputs.into_iter().chain((!is_signed).then(|| self.gates.constant(false))).collect()
            }
            Head::Ite => {
                let (then, otherwise) = (self.word(store, args[1])?, self.word(store, args[2])?);
                let condition = self.bit(store, args[0])?;
                self.gates.choose(condition, &then, &otherwise)
            }
            Head::Add => self.sum(store, &args)?,
            Head::Scale(id) => {
                let factor = self.gates.number(store.value_of(id).numer().to_i64()?);
                let word = self.word(store, args[0])?;
                self.gates.multiply(&word, &factor)
            }
            Head::Mul => {
                let (left, right) = (self.word(store, args[0])?, self.word(store, args[1])?);
                (left.len() + right.len() <= MAX_WIDTH)
                    .then(|| self.gates.multiply(&left, &right))?
            }
            _ => return None,
        };
        self.words.insert(term, word.clone());
        Some(word)
    }

    /// As a balanced tree, since each addition may add a bit.
    fn sum(&mut self, store: &Store, parts: &[Term]) -> Option<Word> {
        if let &[only] = parts {
            return self.word(store, only);
        }
        let (left, right) = parts.split_at(parts.len() / 2);
        let (left, right) = (self.sum(store, left)?, self.sum(store, right)?);
        Some(self.gates.add(&left, &right, false))
    }
}
