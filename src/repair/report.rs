//! Repairs as text and as JSON.

use itertools::Itertools;
use serde_json::{Value, json};
use similar::TextDiff;

use super::{Findings, Repair, Source};
use crate::check::{Pair, Verdict};
use crate::diagnostic::printable;
use crate::spec::Spec;

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Result {
    Repaired,
    NotFaulty,
    NoRepair,
    /// A check of a single operation is undecided, so nothing can be vouched for.
    Unknown,
}

impl Findings {
    pub fn result(&self, spec: &Spec) -> Result {
        let mut singles = self.verdict.checks.iter().filter(|it| it.subject.operations.len() < 2);
        if !self.repairs.is_empty() {
            Result::Repaired
        } else if self.stubborn.is_some() {
            Result::NoRepair
        } else if singles.any(|check| check.leaves_verdict_open(spec)) {
            Result::Unknown
        } else if self.faults(spec).is_empty() {
            Result::NotFaulty
        } else {
            Result::NoRepair
        }
    }

    fn faults(&self, spec: &Spec) -> Vec<String> {
        let faults = self.verdict.checks.iter().filter(|check| check.is_fault());
        faults.map(|check| check.subject.title(spec)).collect()
    }
}

/// The conflicts of `one` that `other` lacks.
fn only_in(one: &Verdict, other: &Verdict) -> Vec<Pair> {
    let known = other.conflicts();
    one.conflicts().into_iter().filter(|pair| !known.contains(pair)).collect()
}

fn names<'a>(spec: &'a Spec, pairs: &[Pair]) -> Vec<[&'a str; 2]> {
    pairs.iter().map(|&(one, other)| [one, other].map(|id| &*spec.operations[id].name)).collect()
}

fn diff(source: Source, repair: &Repair) -> String {
    let diff = TextDiff::from_lines(source.text(), &repair.text);
    diff.unified_diff().context_radius(2).to_string()
}

pub fn text(source: Source, findings: &Findings) -> String {
    let (spec, faults) = (source.spec, findings.faults(source.spec));
    let mut lines = Vec::new();
    if !faults.is_empty() {
        lines.push(format!("{} fails: {}", source.name(), faults.join(", ")));
    }
    for (at, repair) in findings.repairs.iter().enumerate() {
        let summary = repair.edits.iter().map(|edit| &edit.summary).join(", and ");
        lines.extend([String::new(), format!("Repair {}: {summary}", at + 1)]);
        lines.extend(diff(source, repair).lines().map(str::to_owned));
        let changes = [
            ("adds", only_in(&repair.verdict, &findings.verdict)),
            ("removes", only_in(&findings.verdict, &repair.verdict)),
            ("leaves undecided", repair.verdict.undecided()),
        ];
        let changes = changes.iter().filter(|(_, pairs)| !pairs.is_empty()).map(|(verb, pairs)| {
            format!("{verb} {}", names(spec, pairs).iter().map(|pair| pair.join("/")).join(", "))
        });
        let changes = Some({ changes }.join("; ")).filter(|changes| !changes.is_empty());
        lines.push(format!("Conflicts: {}", changes.as_deref().unwrap_or("no change")));
    }
    lines.extend(match (findings.result(spec), &findings.stubborn) {
        (Result::Repaired, _) => None,
        (Result::NotFaulty, _) => Some(format!("{} has no fault to repair.", source.name())),
        (Result::Unknown, _) => Some("A check is undecided; `cec check` says which.".into()),
        (Result::NoRepair, Some(fault)) => Some(format!(
            "No small edit mends {}; `cec check` shows what goes wrong.",
            fault.title(spec)
        )),
        (Result::NoRepair, None) => Some("No small edit is proved to pass every check.".into()),
    });
    lines.iter().map(|line| line.split('\t').map(printable).join("\t") + "\n").collect()
}

pub fn json(source: Source, findings: &Findings) -> Value {
    let spec = source.spec;
    let repairs = findings.repairs.iter().map(|repair| {
        json!({
            "spec": repair.text,
            "edits": repair.edits.iter().map(|edit| &edit.summary).collect_vec(),
            "diff": diff(source, repair),
            "conflicts": {
                "added": names(spec, &only_in(&repair.verdict, &findings.verdict)),
                "removed": names(spec, &only_in(&findings.verdict, &repair.verdict)),
                "undecided": names(spec, &repair.verdict.undecided()),
            },
        })
    });
    json!({
        "format": 1,
        "result": findings.result(spec),
        "faults": findings.faults(spec),
        "repairs": repairs.collect_vec(),
    })
}
