//! Samples as a table: a row is a state with a value for each key, and a column is a term.

use fastrand::Rng;
use itertools::Itertools;
use num_bigint::BigInt;
use num_traits::ToPrimitive;
use rustc_hash::FxHashMap;

use super::vocabulary::{Test, Vocabulary};
use crate::assist::interpreter::Interpreter;
use crate::assist::replay::{KnownWorld, PartialEvaluator, is_whole};
use crate::spec::eval::{Env, Evaluator};
use crate::spec::{Expr, Local, State, Value};

/// A real is held as a whole number of these parts.
pub const PARTS: i128 = 3_628_800_000;
/// The most rows that are made of one state when all are wanted.
const MAX_ROWS: usize = 1_024;

/// A scalar as a number, unless it is too large or too fine for sums of a few to be exact.
fn encode(value: &Value) -> Option<i128> {
    let number = match value {
        Value::Bool(truth) => i128::from(*truth),
        Value::Element(_, index) => i128::from(*index),
        Value::Int(number) => number.to_i128()?,
        Value::Real(number) => {
            Some(number * BigInt::from(PARTS)).filter(|n| n.is_integer())?.to_i128()?
        }
        Value::Map(_) | Value::Data(_) => return None,
    };
    (number.unsigned_abs() < 1 << 100).then_some(number)
}

pub struct Sample<'a> {
    pub interpreter: Interpreter<'a>,
    pub state: &'a State,
    /// `None` if everything is known.
    pub known: Option<&'a KnownWorld>,
    /// Whether there is time for the terms that take a pass over the keys.
    pub is_thorough: bool,
}

impl<'a> Sample<'a> {
    pub fn whole(interpreter: Interpreter<'a>, state: &'a State) -> Sample<'a> {
        Sample { interpreter, state, known: None, is_thorough: true }
    }

    /// Gives a term's value as a number, if it is known.
    pub fn reader(&self) -> impl Fn(&Expr, Env) -> Option<i128> {
        let Interpreter { spec, runnable, world, .. } = self.interpreter;
        let (universe, known) = (&*runnable.engine.universe, self.known);
        let exact = Evaluator::new(spec, universe, world);
        move |term, env| match known {
            None => encode(&exact.value(term, env).ok()?),
            Some(known) => {
                let evaluator = PartialEvaluator { spec, universe, world, exact, known };
                encode(&Some(evaluator.value(term, env)).filter(is_whole)?)
            }
        }
    }
}

#[derive(Clone, Default)]
pub struct Rows {
    /// `None` where a value is unknown or a field is not there, which refutes nothing.
    pub columns: Vec<Vec<Option<i128>>>,
    pub count: usize,
}

/// For each literal, a bit for each row in which it is false.
pub type FalseRows = Vec<Vec<u64>>;

impl Rows {
    /// Adds `count` rows. The first is at the keys that `arguments` hold; the others often are.
    pub fn add_random(
        &mut self,
        words: &Vocabulary,
        sample: &Sample,
        arguments: &[Value],
        count: usize,
        rng: &mut Rng,
    ) {
        let domains = words.keys.locals.iter().enumerate().map(|(at, key)| {
            let mut passed =
                arguments.iter().filter(|value| has_type(value, key)).cloned().collect_vec();
            if at % 2 == 1 && !passed.is_empty() {
                passed.remove(0);
            }
            let drawn = (0..count.min(3))
                .map(|_| sample.interpreter.sampler().value(rng, &key.ty, sample.state));
            passed.into_iter().take(3).chain(drawn).collect_vec()
        });
        let domains = domains.collect_vec();
        let choices = (0..count).map(|row| {
            domains
                .iter()
                .map(|domain| if row == 0 { 0 } else { rng.usize(..domain.len()) })
                .collect()
        });
        self.add(words, sample, &domains, choices);
    }

    /// A row at `first`, and one for every other choice of keys, or for many if there are too many.
    pub fn exhaustive(words: &Vocabulary, sample: &Sample, first: &[Value]) -> Rows {
        let (mut rows, rng) = (Rows::default(), &mut Rng::with_seed(0));
        let used = words.literals.iter().fold(0, |keys, literal| keys | literal.keys);
        let domains = words.keys.locals.iter().zip(first).enumerate().map(|(at, (key, first))| {
            let drawn = || {
                (0..24)
                    .map(|_| sample.interpreter.sampler().value(rng, &key.ty, sample.state))
                    .collect()
            };
            let others = sample.interpreter.evaluator.elements(&key.ty).unwrap_or_else(drawn);
            let count = if used & 1 << at == 0 { 1 } else { 1 << BITS };
            [first.clone()].into_iter().chain(others).unique().take(count).collect_vec()
        });
        let domains = domains.collect_vec();
        let size = domains.iter().fold(1usize, |size, domain| size.saturating_mul(domain.len()));
        if size <= MAX_ROWS {
            let all = domains.iter().map(|domain| 0..domain.len()).multi_cartesian_product();
            rows.add(words, sample, &domains, all);
        } else {
            let draw = |_| domains.iter().map(|domain| rng.usize(..domain.len())).collect();
            let choices = [vec![0; domains.len()]].into_iter().chain((1..MAX_ROWS).map(draw));
            rows.add(words, sample, &domains, choices);
        }
        rows
    }

    /// Each choice has an index into each key's domain.
    fn add(
        &mut self,
        words: &Vocabulary,
        sample: &Sample,
        domains: &[Vec<Value>],
        choices: impl Iterator<Item = Vec<usize>>,
    ) {
        let reader = sample.reader();
        let mut values = FxHashMap::default();
        self.columns.resize(words.terms.len(), vec![None; self.count]);
        for choice in choices {
            let chosen = domains.iter().zip(&choice).map(|(domain, &at)| domain[at].clone());
            let locals = words.keys.locals.iter().cloned().zip(chosen).collect_vec();
            let env = Env { locals: &locals, ..Env::at(sample.state) };
            for (id, (term, column)) in words.terms.iter().zip(&mut self.columns).enumerate() {
                let is_wanted = sample.is_thorough || !term.needs.is_costly;
                let own = choice.iter().enumerate().filter(|(key, _)| term.keys & 1 << key != 0);
                let place = own.fold(0usize, |place, (_, at)| place << BITS | at);
                let evaluate = || {
                    let is_there = term.within.iter().all(|it| reader(it, env) == Some(1));
                    is_there.then(|| reader(&term.expr, env))?
                };
                column.push(
                    is_wanted
                        .then(|| *values.entry((id, place)).or_insert_with(evaluate))
                        .flatten(),
                );
            }
            self.count += 1;
        }
    }

    /// The rows in which each literal has this truth.
    pub fn where_literals_are(&self, words: &Vocabulary, truth: bool) -> FalseRows {
        let of_literal = words.literals.iter().map(|literal| {
            let mut bits = vec![0u64; self.count.div_ceil(64)];
            for row in 0..self.count {
                let is_set = self.passes(literal.test, row) == Some(truth == literal.is_positive);
                bits[row / 64] |= u64::from(is_set) << (row % 64);
            }
            bits
        });
        of_literal.collect()
    }

    fn passes(&self, test: Test, row: usize) -> Option<bool> {
        let at = |term: usize| self.columns.get(term)?[row];
        Some(match test {
            Test::Holds(a) => at(a)? != 0,
            Test::Equal(a, b) => at(a)? == at(b)?,
            Test::AtMost(a, b) => at(a)? <= at(b)?,
            Test::SumAtMost(a, b, c) => at(a)? + at(b)? <= at(c)?,
            Test::SumAtLeast(a, b, c) => at(a)? + at(b)? >= at(c)?,
        })
    }
}

/// The bits of an index into a domain.
const BITS: usize = 4;

fn has_type(value: &Value, key: &Local) -> bool {
    match value {
        Value::Element(ty, _) => *ty == key.ty,
        _ => std::mem::discriminant(value) == std::mem::discriminant(&Value::default_of(&key.ty)),
    }
}
