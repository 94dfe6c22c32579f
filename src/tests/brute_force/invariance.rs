//! Changes to a spec that must change no verdict.

use fastrand::Rng;

use super::draft::{Draft, load};
use super::generate::{design, finite, locked, polymorphic, restricted};
use super::sample::{Family, Sample};
use super::verdicts::{
    advice, coordinated_verdicts, differences, impatient_prover, is_totality, verdicts,
};
use crate::prover::engine::Prover;
use crate::verify::check::{Conclusion, Status};

fn assert_invariant(sample: Sample, prover: &Prover, may_be_unknown: fn(&str) -> bool) {
    sample.assert_none(|seed, draft| {
        let rng = &mut Rng::with_seed(seed);
        let mut expected = coordinated_verdicts(prover, draft);
        expected.values().for_each(|status| sample.add(status, 1));
        let padded = coordinated_verdicts(prover, &draft.with_unused_declarations(rng));
        let mut found = differences("with unused declarations", &expected, &padded, may_be_unknown);
        let mut reordered = coordinated_verdicts(prover, &draft.reordered(rng));
        if expected["equals"] == Status::Refuted {
            // An equality that is not symmetric cares which order of two effects it sees first.
            for verdicts in [&mut expected, &mut reordered] {
                verdicts.retain(|title, _| !title.starts_with("commutativity"));
            }
        }
        found.extend(differences("once reordered", &expected, &reordered, may_be_unknown));
        found
    });
}

fn assert_finite_invariant(title: &'static str, family: Family, percent: u64) {
    assert_invariant(Sample::new(title, family, percent), &Prover::for_tests(), is_totality);
}

#[test]
fn order_and_unused_declarations_change_no_verdict() {
    assert_finite_invariant("finite specs, rearranged", finite, 4);
}

#[test]
fn order_and_unused_declarations_change_no_verdict_under_restrictions() {
    assert_finite_invariant("restricted specs, rearranged", restricted, 6);
}

#[test]
fn order_and_unused_declarations_change_no_verdict_under_locks() {
    assert_finite_invariant("locked specs, rearranged", locked, 4);
}

#[test]
fn order_and_unused_declarations_change_no_verdict_over_all_types() {
    let sample = Sample::new("polymorphic specs, rearranged", polymorphic, 8);
    assert_invariant(sample, &impatient_prover(), |_| true);
}

#[test]
fn order_and_unused_declarations_change_no_conclusion_of_locks() {
    let prover = Prover::for_tests();
    let sample = Sample::new("derived locks, rearranged", design, 2);
    sample.assert_none(|seed, draft| {
        let rng = &mut Rng::with_seed(seed);
        let changed = draft.with_unused_declarations(rng).reordered(rng);
        let [before, after] = [draft, &changed].map(|draft: &Draft| {
            let (advice, conclusion) = advice(&prover, &draft.spec());
            // In a faulty spec, an equality that is not symmetric cares about the order.
            (conclusion, (conclusion != Conclusion::Faulty).then_some(advice.alternatives.len()))
        });
        sample.add(before.0, 1);
        Vec::from_iter((before != after).then(|| format!("{before:?} became {after:?}")))
    });
}

#[test]
fn names_change_no_verdict() {
    let prover = Prover::for_tests();
    let sample = Sample::new("finite specs, renamed", finite, 4);
    sample.assert_none(|_, draft| {
        let spec = draft.spec();
        let expected = verdicts(&prover, &spec, &spec);
        expected.values().for_each(|status| sample.add(status, 1));
        let renamed = verdicts(&prover, &load(&draft.renamed()), &spec);
        differences("once renamed", &expected, &renamed, is_totality)
    });
}
