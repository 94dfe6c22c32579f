//! Finitely many numbers that stand for them all.
//!
//! A body that only compares a variable, or uses it as a key, can change its value at finitely
//! many points. Those points and a sample of each gap between them settle a quantifier. A body that
//! does more is looked at again gap by gap, where its guards may rule the rest out; a short gap is
//! enumerated.

use std::collections::BTreeSet;

use itertools::Itertools;
use num_bigint::BigInt;
use num_rational::BigRational;
use num_traits::{One, Signed, ToPrimitive, Zero};

use super::shape::{self, Gap};
use super::{Binding, Domain, TrialValue};
use crate::spec::eval::Undecided;
use crate::spec::eval::machine::Machine;
use crate::spec::{Local, Type, Value};

/// The longest run of integers that is enumerated.
const MAX_RUN: usize = 4_096;
/// How far into a gap the search for a witness goes when nothing stands for the gap.
const GUESSES: usize = 12;

pub(super) fn representatives(
    machine: &mut Machine,
    local: &Local,
    rest: &[&Local],
    binding: Binding,
) -> Domain {
    let integers = *machine.ground(&local.ty) == Type::Int;
    let mut samples = Samples { integers, found: Vec::new() };
    let mut doubt = None;
    let mut gaps = vec![Gap::default()];
    while let Some(gap) = gaps.pop() {
        if let Err(reason) = machine.spend(1) {
            doubt = Some(reason);
            break;
        }
        let survey = shape::survey(machine, local, rest, binding.body, &gap);
        let points = samples.points_in(&gap, survey.points);
        samples.found.extend(points.iter().map(|point| (point.clone(), false)));
        let parts = gap.split(&points);
        match survey.reach {
            Some(reach) => {
                let run = if binding.spell_out { MAX_RUN } else { 2 * reach };
                for part in parts {
                    if !samples.enumerate(&part, run) {
                        samples.sample(&part, reach);
                    }
                }
            }
            None if !points.is_empty() => {
                gaps.extend(parts.into_iter().filter(|part| !samples.enumerate(part, 2)));
            }
            None if samples.enumerate(&gap, MAX_RUN) => {}
            None => {
                samples.sample(&gap, GUESSES);
                doubt = Some(Undecided::Numbers);
            }
        }
        if let Err(reason) = machine.spend(points.len()) {
            doubt = Some(reason);
        }
    }
    Domain { samples: Box::new(samples.smallest_first()), doubt }
}

struct Samples {
    integers: bool,
    /// Each number, and whether it stands for many.
    found: Vec<(BigRational, bool)>,
}

impl Samples {
    /// The points inside `gap`, in order. Zero is one, so that every part has an end.
    fn points_in(&self, gap: &Gap, mut points: Vec<BigRational>) -> BTreeSet<BigRational> {
        points.push(BigRational::zero());
        if self.integers {
            points = points.iter().flat_map(|point| [point.floor(), point.ceil()]).collect();
        }
        points.into_iter().filter(|point| gap.contains(point)).collect()
    }

    /// Takes all the numbers in `gap` if there are at most `limit`.
    fn enumerate(&mut self, gap: &Gap, limit: usize) -> bool {
        let (true, Some(low), Some(high)) = (self.integers, &gap.low, &gap.high) else {
            return false;
        };
        let count = ((high - low).to_integer() - BigInt::one()).to_usize();
        let Some(count) = count.filter(|&count| count <= limit) else { return false };
        self.found.extend((1..=count).map(|step| (low + BigInt::from(step), false)));
        true
    }

    /// Takes the `reach` integers next to each end, or one real in the middle.
    fn sample(&mut self, gap: &Gap, reach: usize) {
        if let (false, Some(low), Some(high)) = (self.integers, &gap.low, &gap.high) {
            self.found.push(((low + high) / BigInt::from(2), true));
            return;
        }
        for step in (1..=reach).map(BigInt::from) {
            self.found.extend(gap.low.iter().map(|low| (low + &step, true)));
            self.found.extend(gap.high.iter().map(|high| (high - &step, true)));
        }
    }

    fn smallest_first(self) -> impl Iterator<Item = TrialValue> {
        let integers = self.integers;
        let sorted =
            self.found.into_iter().sorted_by_cached_key(|(n, _)| (n.abs(), n.is_negative()));
        sorted.map(move |(number, stands_for_many)| {
            let value =
                if integers { Value::Int(number.to_integer()) } else { Value::Real(number) };
            TrialValue { value, stands_for_many }
        })
    }
}
