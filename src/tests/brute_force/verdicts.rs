//! What the prover says of a generated spec, in a form that can be compared.

use std::collections::BTreeMap;
use std::time::Duration;

use itertools::Itertools;

use super::draft::Draft;
use crate::prover::engine::{Engine, Prover, Settings};
use crate::spec::{OperationId, Spec};
use crate::verify::check::{self, Conclusion, Options, Status};
use crate::verify::locks::{self, Advice};

/// By a title that does not depend on the order of the operations.
pub type Verdicts = BTreeMap<String, Status>;

pub fn prover(settings: Settings) -> Prover {
    Prover::start(Settings { jobs: 1, ..settings }).expect("the tests need Z3 and Boogie")
}

/// For specs in which a check may stay undecided.
pub fn impatient_prover() -> Prover {
    prover(Settings { timeout: Duration::from_millis(500), ..Settings::default() })
}

pub fn title(spec: &Spec, kind: &str, operations: &[OperationId]) -> String {
    let names = operations.iter().map(|&id| spec.operations[id].name.as_str());
    [kind].into_iter().chain(names.sorted()).join(" ")
}

/// The prover's verdicts on `spec`, under the names that `named` has for the same operations.
pub fn verdicts(prover: &Prover, spec: &Spec, named: &Spec) -> Verdicts {
    let verdict = check::run(&Engine::new(prover, spec.clone()), &Options::thorough())
        .expect("a working solver");
    assert!(!verdict.has_contradiction(), "Boogie and Z3 contradict each other");
    let titled = verdict.every_check().map(|check| {
        (title(named, &check.subject.kind.to_string(), &check.subject.operations), check.status())
    });
    titled.collect()
}

/// The verdicts under the draft's own restrictions and locks.
pub fn coordinated_verdicts(prover: &Prover, draft: &Draft) -> Verdicts {
    let (spec, coordination) = draft.coordinated();
    verdicts(prover, &coordination.applied_to(&spec), &spec)
}

/// What `cec check` concludes under the draft's own restrictions and locks.
pub fn conclusion(prover: &Prover, draft: &Draft) -> Conclusion {
    let (spec, coordination) = draft.coordinated();
    let engine = Engine::new(prover, coordination.applied_to(&spec));
    let verdict = check::run(&engine, &Options::default()).expect("a working solver");
    verdict.conclusion(&[])
}

/// What `cec locks` advises, and concludes.
pub fn advice(prover: &Prover, spec: &Spec) -> (Advice, Conclusion) {
    let engine = Engine::new(prover, spec.clone());
    let verdict = check::run(&engine, &Options::default()).expect("a working solver");
    let advice = locks::advise(&engine, &verdict, &Default::default(), &Default::default())
        .expect("a working solver");
    let conclusion = advice.proof.conclusion(&[]);
    (advice, conclusion)
}

/// The checks that differ, apart from those that either side has as an excused `unknown`.
pub fn differences(
    how: &str,
    expected: &Verdicts,
    found: &Verdicts,
    may_be_unknown: impl Fn(&str) -> bool,
) -> Vec<String> {
    let titles = expected.keys().chain(found.keys()).unique();
    let differing = titles.filter(|title| {
        let statuses = [expected.get(*title), found.get(*title)];
        let is_excused = statuses.contains(&Some(&Status::Unknown)) && may_be_unknown(title);
        statuses[0] != statuses[1] && !is_excused
    });
    let show = |title: &String| {
        format!("{title} is {:?}, but {:?} {how}", expected.get(title), found.get(title))
    };
    differing.map(show).collect()
}

/// Totality asks for a map that meets a relation, which the prover can only guess at.
pub fn is_totality(title: &str) -> bool {
    title.starts_with("totality")
}
