//! Replicas with causal delivery, by the proof rule of CISE: each pair is judged on its own.

use std::collections::BTreeMap;

use super::{Answers, Concurrency};
use crate::prover::engine::{Effort, Engine};
use crate::verify::check::{Footprints, Kind, Obligation, Pair, Part, Subject, obligations};

pub struct Replicas;

impl Concurrency for Replicas {
    fn pair_kinds(&self) -> &'static [Kind] {
        &[Kind::Opposition, Kind::Stability, Kind::Commutativity]
    }

    fn lockable(
        &self,
        engine: &Engine,
        footprints: &Footprints,
        pair: Pair,
        kinds: &[Kind],
    ) -> Vec<Obligation> {
        let subjects = kinds.iter().map(|&kind| Subject::new(kind, &[pair.0, pair.1]));
        let all = subjects.flat_map(|subject| obligations(&engine.spec, footprints, &subject));
        let open = all.filter(|obligation| match (obligation.part, &obligation.query.calls) {
            (Part::KeptBy(call), calls) => footprints.may_disturb(calls[call], calls[call.other()]),
            _ => true,
        });
        open.collect()
    }

    fn decide_together(
        &self,
        _: &Engine,
        _: Effort,
        _: &dyn Fn(Pair) -> bool,
    ) -> Option<BTreeMap<Pair, Answers>> {
        None
    }
}
