//! Runs one comparison over a share of the seeds, counts what it meets, and shrinks what fails.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ops::Range;

use itertools::Itertools;

use super::draft::Draft;

const USUAL_SPECS: u64 = 200;
const MOST_SHRUNK: usize = 3;

/// Generates the spec of a seed.
pub type Family = fn(u64) -> Draft;

pub struct Sample {
    title: &'static str,
    family: Family,
    pub seeds: Range<u64>,
    counts: RefCell<BTreeMap<String, usize>>,
}

/// The seeds of `percent` of `CEC_SPECS`.
pub fn seeds(percent: u64) -> Range<u64> {
    let number = |name| Some(std::env::var(name).ok()?.parse::<u64>().expect("a number"));
    let first = number("CEC_SEED").unwrap_or(0);
    first..first + (number("CEC_SPECS").unwrap_or(USUAL_SPECS) * percent).div_ceil(100)
}

impl Sample {
    /// Takes `percent` of `CEC_SPECS`.
    pub fn new(title: &'static str, family: Family, percent: u64) -> Sample {
        Sample { title, family, seeds: seeds(percent), counts: RefCell::default() }
    }

    pub fn add(&self, what: impl ToString, count: usize) {
        *self.counts.borrow_mut().entry(what.to_string()).or_default() += count;
    }

    pub fn count(&self, what: impl ToString) -> usize {
        self.counts.borrow().get(&what.to_string()).copied().unwrap_or(0)
    }

    /// Prints the counts. Fails, with shrunk specs, if `mistakes` finds any in a generated one.
    pub fn assert_none(&self, mistakes: impl Fn(u64, &Draft) -> Vec<String>) {
        let fails = |&seed: &u64| {
            let found = mistakes(seed, &(self.family)(seed));
            found.iter().for_each(|mistake| println!("{}, seed {seed}: {mistake}", self.title));
            !found.is_empty()
        };
        let failing = self.seeds.clone().filter(fails).collect_vec();
        let counts = self.counts.borrow().iter().map(|(what, n)| format!("{n} {what}")).join(", ");
        println!("{}: {} specs; {counts}", self.title, self.seeds.clone().count());
        for &seed in failing.iter().take(MOST_SHRUNK) {
            let shrunk = (self.family)(seed).shrunk(&|draft| !mistakes(seed, draft).is_empty());
            println!("CEC_SEED={seed}, shrunk:\n{shrunk}{}\n", mistakes(seed, &shrunk).join("\n"));
        }
        assert!(failing.is_empty(), "{}: mistakes at the seeds {failing:?}", self.title);
    }

    /// Fails if `what` was counted fewer than `per_hundred` times for every hundred specs.
    pub fn assert_often(&self, what: impl ToString, per_hundred: usize) {
        let (what, least) = (what.to_string(), self.seeds.clone().count() * per_hundred / 100);
        assert!(self.count(&what) >= least, "{}: fewer than {least} {what}", self.title);
    }
}
