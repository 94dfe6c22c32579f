//! Repairs as text and as JSON.

use itertools::Itertools;
use serde_json::{Value, json};
use similar::TextDiff;

use super::vitals::Sign;
use super::{ConflictChanges, Findings, Repair, Source};
use crate::spec::Spec;
use crate::text::diagnostic::printable;
use crate::verify::check::Pair;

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
        if !self.repairs.is_empty() {
            Result::Repaired
        } else if self.stubborn.is_some() {
            Result::NoRepair
        } else if self.verdict.checks.iter().any(|check| check.leaves_verdict_open(spec)) {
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

fn names<'a>(spec: &'a Spec, pairs: &[Pair]) -> Vec<[&'a str; 2]> {
    pairs.iter().map(|&(one, other)| [one, other].map(|id| &*spec.operations[id].name)).collect()
}

fn diff(source: Source, repair: &Repair) -> String {
    let diff = TextDiff::from_lines(source.text(), &repair.text);
    diff.unified_diff().context_radius(2).to_string()
}

/// Edits in several places each name their operation.
fn summary(source: Source, Repair { edits, .. }: &Repair) -> String {
    let is_spread = !edits.iter().map(|edit| source.operation_of(edit)).all_equal();
    let mut parts =
        edits.iter().map(|edit| match source.operation_of(edit).filter(|_| is_spread) {
            Some(id) => format!("{} in `{}`", edit.summary, source.spec.operations[id].name),
            None => edit.summary.clone(),
        });
    parts.join(", and ")
}

fn cautions(Repair { spec, losses, .. }: &Repair) -> Vec<String> {
    let caution = |sign: &Sign| match *sign {
        Sign::Runs(id) => format!("no simulated run calls `{}` any more", spec.operations[id].name),
        Sign::Changes(id, variable) => format!(
            "in simulated runs `{}` no longer changes `{}`",
            spec.operations[id].name, spec.variables[variable].name
        ),
    };
    losses.iter().map(caution).collect()
}

pub fn text(source: Source, findings: &Findings, changes: &[ConflictChanges]) -> String {
    let (spec, faults) = (source.spec, findings.faults(source.spec));
    let mut lines = Vec::new();
    if !faults.is_empty() {
        lines.push(format!("{} fails: {}", source.name(), faults.join(", ")));
    }
    if findings.may_be_weak_invariant {
        lines.push("No simulated run breaks the invariant. If it is only too weak, `cec mine` may mend it.".into());
    }
    for (at, (repair, change)) in findings.repairs.iter().zip(changes).enumerate() {
        lines.extend([String::new(), format!("Repair {}: {}", at + 1, summary(source, repair))]);
        lines.extend(diff(source, repair).lines().map(str::to_owned));
        let changes = [
            ("adds", &change.added),
            ("removes", &change.removed),
            ("may change", &change.undecided),
        ];
        let changes = changes.iter().filter(|(_, pairs)| !pairs.is_empty()).map(|(verb, pairs)| {
            format!("{verb} {}", names(spec, pairs).iter().map(|pair| pair.join("/")).join(", "))
        });
        let changes = Some({ changes }.join("; ")).filter(|changes| !changes.is_empty());
        lines.push(format!("Conflicts: {}", changes.as_deref().unwrap_or("no change")));
        lines.extend(cautions(repair).iter().map(|caution| format!("Caution: {caution}.")));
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

pub fn json(source: Source, findings: &Findings, changes: &[ConflictChanges]) -> Value {
    let spec = source.spec;
    let repairs = findings.repairs.iter().zip(changes).map(|(repair, change)| {
        json!({
            "spec": repair.text,
            "edits": repair.edits.iter().map(|edit| &edit.summary).collect_vec(),
            "diff": diff(source, repair),
            "cautions": cautions(repair),
            "conflicts": {
                "added": names(spec, &change.added),
                "removed": names(spec, &change.removed),
                "undecided": names(spec, &change.undecided),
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
