//! The prover's verdicts against the oracles'.

use super::generate::{finite, polymorphic, restricted};
use super::oracle::{AllTypes, Flaw, Judgement, NEED_A_WITNESS, Truth, under_restrictions};
use super::sample::Sample;
use super::verdicts::{
    Verdicts, differences, impatient_prover, is_totality, prover, title, verdicts,
};
use crate::prover::engine::{Backend, Prover, Settings};
use crate::spec::Spec;
use crate::verify::check::Status;

/// A run of Boogie costs as much as a hundred specs, so later seeds get fewer.
fn is_for_boogie(seed: u64) -> bool {
    seed.is_multiple_of(if seed < 500 { 50 } else { 500 })
}

fn enumerated(spec: &Spec, flaw: Option<Flaw>) -> Verdicts {
    let status = |proved| if proved { Status::Proved } else { Status::Refuted };
    let verdicts = Truth::of(spec, flaw).verdicts().into_iter();
    verdicts
        .map(|((kind, operations), proved)| (title(spec, kind, &operations), status(proved)))
        .collect()
}

fn counted(sample: &Sample, verdicts: Verdicts) -> Verdicts {
    verdicts.values().for_each(|status| sample.add(status, 1));
    verdicts
}

/// Fails if more than one check in `one_in` is unknown, beyond a handful.
fn assert_mostly_decided(sample: &Sample, one_in: usize) {
    let [proved, refuted, unknown] =
        [Status::Proved, Status::Refuted, Status::Unknown].map(|status| sample.count(status));
    assert!(unknown <= 6 + (proved + refuted + unknown) / one_in, "too many checks are unknown");
}

/// Whether the prover says that a check has an example: a witness, or a counterexample.
fn claims_example(kind: &str, status: Status) -> Option<bool> {
    (status != Status::Unknown)
        .then(|| (status == Status::Proved) == NEED_A_WITNESS.contains(&kind))
}

#[test]
fn finite_specs_get_the_verdicts_of_enumeration() {
    let usual = Prover::for_tests();
    let plain = prover(Settings { shortcuts: false, ..Settings::default() });
    let both = prover(Settings { backend: Backend::Both, ..Settings::default() });
    let sample = Sample::new("finite specs", finite, 40);
    sample.assert_none(|seed, draft| {
        let spec = draft.spec();
        let expected = enumerated(&spec, None);
        let mut provers = vec![("with shortcuts", &usual), ("without shortcuts", &plain)];
        provers.extend(is_for_boogie(seed).then_some(("with Boogie", &both)));
        let compare = |(how, prover)| {
            let found = counted(&sample, verdicts(prover, &spec, &spec));
            differences(how, &expected, &found, is_totality)
        };
        provers.into_iter().flat_map(compare).collect()
    });
    assert_mostly_decided(&sample, 200);
}

#[test]
fn quantifiers_over_types_get_no_wrong_verdict() {
    const UNCONFIRMED: &str = "examples that the oracle can neither find nor rule out";
    let prover = impatient_prover();
    let sample = Sample::new("polymorphic specs", polymorphic, 35);
    sample.assert_none(|_, draft| {
        let spec = draft.spec();
        let found = counted(&sample, verdicts(&prover, &spec, &spec));
        let (mut oracle, mut mistakes) = (AllTypes::new(&spec), Vec::new());
        for subject in oracle.subjects() {
            let title = title(&spec, subject.0, &subject.1);
            let Some(has_example) = claims_example(subject.0, found[&title]) else { continue };
            match oracle.judge(&subject, has_example) {
                Judgement::Wrong => mistakes.push(format!("{title} is not {}", found[&title])),
                Judgement::Unconfirmed => sample.add(UNCONFIRMED, 1),
                Judgement::Agreed => {}
            }
        }
        mistakes
    });
    assert_mostly_decided(&sample, 6);
    sample.assert_often(Status::Refuted, 100);
    assert!(sample.count(UNCONFIRMED) <= 6 + sample.count(Status::Refuted) / 10);
}

#[test]
fn restrictions_that_read_the_state_get_no_wrong_verdict() {
    const SHAKEN: &str = "pairs that change what a restriction has read";
    let prover = Prover::for_tests();
    let sample = Sample::new("restricted specs", restricted, 25);
    sample.assert_none(|_, draft| {
        let (spec, coordination) = draft.coordinated();
        let found = counted(&sample, verdicts(&prover, &coordination.applied_to(&spec), &spec));
        let mut mistakes = Vec::new();
        for ((kind, operations), example) in under_restrictions(&spec, &coordination.stated) {
            let title = title(&spec, kind, &operations);
            sample.add(SHAKEN, usize::from(example.is_for_a_read));
            let is_wrong = match claims_example(kind, found[&title]) {
                Some(true) => !example.is_possible,
                Some(false) => example.is_certain,
                None => false,
            };
            mistakes.extend(is_wrong.then(|| format!("{title} is not {}", found[&title])));
        }
        mistakes
    });
    assert_mostly_decided(&sample, 200);
    sample.assert_often(SHAKEN, 10);
}

/// Whether, among the first specs, a flawed oracle and the prover disagree on a check of this kind.
fn is_noticed(flaw: Flaw, kind: &str) -> bool {
    let prover = Prover::for_tests();
    (0..150).map(|seed| finite(seed).spec()).any(|spec| {
        let flawed = enumerated(&spec, Some(flaw));
        flawed != enumerated(&spec, None)
            && differences("", &flawed, &verdicts(&prover, &spec, &spec), is_totality)
                .iter()
                .any(|difference| difference.starts_with(kind))
    })
}

#[test]
fn dropping_one_direction_of_stability_is_noticed() {
    assert!(is_noticed(Flaw::OneWayStability, "stability"));
}

#[test]
fn dropping_a_frame_condition_is_noticed() {
    assert!(is_noticed(Flaw::NoFrame, "safety"));
}
