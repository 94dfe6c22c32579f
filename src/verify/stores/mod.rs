//! The seam between what holds of single calls and what a store does to concurrent ones.

mod causal;
pub mod database;

use std::collections::BTreeMap;

use crate::prover::engine::{Answer, Effort, Engine};
use crate::spec::{Spec, Store};
use crate::verify::check::{Footprints, Kind, Obligation, Pair};

pub type Answers = Vec<(Obligation, Answer)>;

/// What a store demands of pairs of operations.
pub trait Concurrency {
    /// The checks of each pair.
    fn pair_kinds(&self) -> &'static [Kind];

    /// Obligations that are enough for these checks of a pair, and that a lock could help to meet.
    fn lockable(
        &self,
        engine: &Engine,
        footprints: &Footprints,
        pair: Pair,
        kinds: &[Kind],
    ) -> Vec<Obligation>;

    /// The stability of the pairs, where one proof spans them all. A pair without an entry holds.
    /// `None` if each check has obligations of its own.
    fn decide_together(
        &self,
        engine: &Engine,
        effort: Effort,
        is_wanted: &dyn Fn(Pair) -> bool,
    ) -> Option<BTreeMap<Pair, Answers>>;
}

pub fn of(spec: &Spec) -> &'static dyn Concurrency {
    match spec.store {
        Store::Causal => &causal::Replicas,
        Store::Database(_) => &database::OneDatabase,
    }
}
