//! The prover against the oracle.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::ops::Range;

use fastrand::Rng;
use itertools::Itertools;

use super::draft::{Draft, load};
use super::generate::generate;
use super::oracle::{Flaw, Truth};
use crate::prover::engine::{Backend, Engine, Prover, Settings};
use crate::spec::{OperationId, Spec};
use crate::verify::check::{self, Options, Status};

const BOOGIE_EVERY: u64 = 50;

pub fn seeds(usual_count: u64) -> Range<u64> {
    let number = |name| Some(std::env::var(name).ok()?.parse().expect("a number"));
    let first = number("CEC_SEED").unwrap_or(0);
    first..first + number("CEC_SPECS").unwrap_or(usual_count)
}

/// Prints the shrunk spec, and fails, if `disagreements` finds any in a generated spec.
pub fn assert_agreement(seeds: Range<u64>, disagreements: impl Fn(u64, &Draft) -> Vec<String>) {
    let failing = seeds.filter(|&seed| {
        let draft = generate(seed);
        let found = disagreements(seed, &draft);
        if !found.is_empty() {
            println!("CEC_SEED={seed}\n{}", found.join("\n"));
            let shrunk = draft.shrunk(&|draft| !disagreements(seed, draft).is_empty());
            println!("Shrunk:\n{shrunk}{}\n", disagreements(seed, &shrunk).join("\n"));
        }
        !found.is_empty()
    });
    let seeds = failing.take(3).collect_vec();
    assert!(seeds.is_empty(), "disagreements at the seeds {seeds:?}");
}

fn prover(settings: Settings) -> Prover {
    Prover::start(Settings { jobs: 1, ..settings }).expect("the tests need Z3 and Boogie")
}

/// By a title that does not depend on the order of the operations.
type Verdicts = BTreeMap<String, Status>;

fn title(spec: &Spec, kind: &str, operations: &[OperationId]) -> String {
    let names = operations.iter().map(|&id| spec.operations[id].name.as_str());
    [kind].into_iter().chain(names.sorted()).join(" ")
}

fn enumerated(spec: &Spec, flaw: Option<Flaw>) -> Verdicts {
    let status = |proved| if proved { Status::Proved } else { Status::Refuted };
    let verdicts = Truth::of(spec, flaw).verdicts().into_iter();
    verdicts
        .map(|((kind, operations), proved)| (title(spec, kind, &operations), status(proved)))
        .collect()
}

/// The prover's verdicts on `spec`, under the names that `named` has for the same operations.
fn proved(prover: &Prover, spec: &Spec, named: &Spec) -> Verdicts {
    let verdict = check::run(&Engine::new(prover, spec.clone()), &Options::thorough())
        .expect("a working solver");
    assert!(!verdict.has_contradiction(), "Boogie and Z3 contradict each other");
    let titled = verdict.checks.iter().map(|check| {
        (title(named, &check.subject.kind.to_string(), &check.subject.operations), check.status())
    });
    titled.collect()
}

/// Totality asks for a map that meets a relation, which the prover can only guess at.
fn is_excused(title: &str, status: Option<&Status>) -> bool {
    title.starts_with("totality") && status == Some(&Status::Unknown)
}

fn differences(how: &str, expected: &Verdicts, found: &Verdicts) -> Vec<String> {
    let titles = expected.keys().chain(found.keys()).unique();
    let differing = titles.filter(|title| {
        let statuses = [expected.get(*title), found.get(*title)];
        statuses[0] != statuses[1] && !statuses.into_iter().any(|status| is_excused(title, status))
    });
    differing
        .map(|title| {
            format!("{title} is {:?}, but {:?} {how}", expected.get(title), found.get(title))
        })
        .collect()
}

#[test]
fn the_prover_finds_the_same_verdicts() {
    let provers = [
        ("with shortcuts", 1, Prover::for_tests()),
        ("without shortcuts", 1, prover(Settings { shortcuts: false, ..Settings::default() })),
        (
            "with Boogie",
            BOOGIE_EVERY,
            prover(Settings { backend: Backend::Both, ..Settings::default() }),
        ),
    ];
    let (totalities, excused) = (Cell::new(0), Cell::new(0));
    assert_agreement(seeds(150), |seed, draft| {
        let spec = draft.spec();
        let expected = enumerated(&spec, None);
        let due = provers.iter().filter(|(_, every, _)| seed % every == 0);
        let compared = due.flat_map(|(how, _, prover)| {
            let found = proved(prover, &spec, &spec);
            totalities.update(|count| count + spec.operations.len());
            excused.update(|count| {
                count + found.iter().filter(|(t, s)| is_excused(t, Some(s))).count()
            });
            differences(how, &expected, &found)
        });
        compared.collect()
    });
    let (excused, totalities) = (excused.get(), totalities.get());
    println!("totality is unknown {excused} times in {totalities}");
    assert!(excused <= 6 + totalities / 20, "totality is unknown too often");
}

#[test]
fn names_and_order_change_no_verdict() {
    let prover = Prover::for_tests();
    assert_agreement(seeds(20), |seed, draft| {
        let spec = draft.spec();
        let mut expected = proved(&prover, &spec, &spec);
        let mut found = differences(
            "once renamed",
            &expected,
            &proved(&prover, &load(&draft.renamed()), &spec),
        );
        let shuffled = draft.shuffled(&mut Rng::with_seed(seed)).spec();
        let mut reordered = proved(&prover, &shuffled, &shuffled);
        if expected["equals"] == Status::Refuted {
            // An equality that is not symmetric cares which order of two effects it sees first.
            for verdicts in [&mut expected, &mut reordered] {
                verdicts.retain(|title, _| !title.starts_with("commutativity"));
            }
        }
        found.extend(differences("once reordered", &expected, &reordered));
        found
    });
}

/// Whether, among the usual specs, a flawed oracle and the prover disagree on a check of this kind.
fn is_noticed(flaw: Flaw, kind: &str) -> bool {
    let prover = Prover::for_tests();
    (0..150).map(|seed| generate(seed).spec()).any(|spec| {
        let found = differences("", &enumerated(&spec, Some(flaw)), &proved(&prover, &spec, &spec));
        found.iter().any(|difference| difference.starts_with(kind))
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
