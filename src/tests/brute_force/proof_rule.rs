//! The proof rule itself: what is `safe` survives every short causal history.

use super::draft::Draft;
use super::generate::{design, indirect, locked, restricted};
use super::oracle::{Harm, harmful_history};
use super::sample::{Family, Sample};
use super::verdicts::{advice, conclusion};
use crate::language::coordination::lock_file;
use crate::prover::engine::Prover;
use crate::spec::coordination::Coordination;
use crate::verify::check::Conclusion;

const NEED_COORDINATION: &str = "safe ones that come to harm without their coordination";

/// The harm that a `safe` draft comes to under its coordination, which should be none.
fn harm(sample: &Sample, draft: &Draft) -> Vec<String> {
    let (spec, coordination) = draft.coordinated();
    let unguarded = harmful_history(&spec, &Coordination::default());
    sample.add(NEED_COORDINATION, usize::from(unguarded.is_some()));
    let found = harmful_history(&spec, &coordination);
    Vec::from_iter(found.map(|history| format!("called safe, but {history:?}")))
}

fn assert_derived_locks_suffice(title: &'static str, family: Family) {
    let prover = Prover::for_tests();
    let sample = Sample::new(title, family, 5);
    sample.assert_none(|_, draft| {
        let spec = draft.spec();
        let (advice, conclusion) = advice(&prover, &spec);
        sample.add(conclusion, 1);
        if conclusion != Conclusion::Safe {
            return Vec::new();
        }
        let locks = Some(lock_file::write(&spec, &advice.model));
        harm(&sample, &Draft { locks, ..draft.clone() })
    });
    sample.assert_often(NEED_COORDINATION, 20);
}

#[test]
fn derived_locks_keep_every_history_from_harm() {
    assert_derived_locks_suffice("histories under derived locks", design);
}

#[test]
fn derived_locks_with_looked_up_keys_keep_every_history_from_harm() {
    assert_derived_locks_suffice("histories under locks with lookups", indirect);
}

fn assert_stated_coordination_suffices(title: &'static str, family: Family) {
    let prover = Prover::for_tests();
    let sample = Sample::new(title, family, 10);
    sample.assert_none(|_, draft| {
        let conclusion = conclusion(&prover, draft);
        sample.add(conclusion, 1);
        if conclusion == Conclusion::Safe { harm(&sample, draft) } else { Vec::new() }
    });
    sample.assert_often(NEED_COORDINATION, 5);
}

#[test]
fn restrictions_that_are_called_safe_keep_every_history_from_harm() {
    assert_stated_coordination_suffices("histories under restrictions", restricted);
}

#[test]
fn locks_that_are_called_safe_keep_every_history_from_harm() {
    assert_stated_coordination_suffices("histories under stated locks", locked);
}

#[test]
fn without_locks_histories_come_to_either_harm() {
    for harm in [Harm::BreaksInvariant, Harm::Diverges] {
        let comes_to_it = |seed| {
            harmful_history(&design(seed).spec(), &Coordination::default())
                .is_some_and(|history| history.harm == harm && history.calls.len() > 1)
        };
        assert!((0..50).any(comes_to_it), "no history {harm:?}");
    }
}
