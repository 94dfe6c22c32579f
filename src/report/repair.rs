//! Repairs as text and as JSON.

use itertools::Itertools;
use serde::Serialize;
use similar::TextDiff;

use super::OutOfTime;
use super::json::document;
use crate::assist::repair::{
    Activity, ConflictChanges, Harm, Rejected, Repair, RepairAttempt, RepairOutcome,
};
use crate::assist::variants::updates::Change;
use crate::assist::variants::{Edit, EditableSpec};
use crate::spec::Spec;
use crate::text::diagnostic::printable;
use crate::verify::check::Pair;

fn names<'a>(spec: &'a Spec, pairs: &[Pair]) -> Vec<[&'a str; 2]> {
    pairs.iter().map(|&(one, other)| [one, other].map(|id| &*spec.operations[id].name)).collect()
}

fn diff(source: EditableSpec, repair: &Repair) -> String {
    let diff = TextDiff::from_lines(source.text(), &repair.text);
    diff.unified_diff().context_radius(2).to_string()
}

/// Edits in several places each name their operation.
fn summary(source: EditableSpec, edits: &[Edit]) -> String {
    let is_spread = !edits.iter().map(|edit| source.operation_of(edit)).all_equal();
    let mut parts =
        edits.iter().map(|edit| match source.operation_of(edit).filter(|_| is_spread) {
            Some(id) => format!("{} in `{}`", edit.summary, source.spec.operations[id].name),
            None => edit.summary.clone(),
        });
    parts.join(", and ")
}

fn loss(spec: &Spec, activity: Activity) -> String {
    match activity {
        Activity::Runs(id) => {
            format!("no simulated run calls `{}` any more", spec.operations[id].name)
        }
        Activity::Changes(id, variable) => format!(
            "in simulated runs `{}` no longer changes `{}`",
            spec.operations[id].name, spec.variables[variable].name
        ),
    }
}

fn cautions(Repair { spec, losses, .. }: &Repair) -> Vec<String> {
    losses.iter().map(|&activity| loss(spec, activity)).collect()
}

fn reason(spec: &Spec, harm: &Harm) -> String {
    match harm {
        Harm::NegatesGuard => "it negates a guard, and so refuses calls that were right".into(),
        Harm::Drops((column, change)) => match change {
            Change::Rises => format!("the operation no longer raises `{}`", column.name),
            Change::Falls => format!("the operation no longer lowers `{}`", column.name),
            Change::Becomes(value) => {
                format!("the operation no longer sets `{}` to `{value}`", column.name)
            }
            Change::Other => format!("the operation no longer sets `{}`", column.name),
        },
        Harm::Idles(column) => {
            format!("the operation's update of `{}` then changes nothing", column.name)
        }
        Harm::Ignores(argument) => format!("the effect then ignores `{argument}`"),
        Harm::Stops(activity) => loss(spec, *activity),
    }
}

pub fn text(
    source: EditableSpec,
    findings: &RepairAttempt,
    changes: &[ConflictChanges],
    out_of_time: Option<OutOfTime>,
) -> String {
    let (spec, faults) = (source.spec, findings.faults(source.spec));
    let mut lines = Vec::new();
    if !faults.is_empty() {
        lines.push(format!("{} fails: {}", source.name(), faults.join(", ")));
    }
    if findings.may_be_weak_invariant {
        lines.push("No short history from `@start` breaks the invariant. If it is only too weak, `cec mine` may mend it.".into());
    }
    for (at, (repair, change)) in findings.repairs.iter().zip(changes).enumerate() {
        lines.extend([
            String::new(),
            format!("Repair {}: {}", at + 1, summary(source, &repair.edits)),
        ]);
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
    lines.extend(match (findings.outcome(spec), &findings.stubborn) {
        (RepairOutcome::Repaired, _) => None,
        (RepairOutcome::NotFaulty, _) => Some(format!("{} has no fault to repair.", source.name())),
        (RepairOutcome::Unknown, _) if findings.is_partial => None,
        (RepairOutcome::Unknown, _) => Some("A check is undecided; `cec check` says which.".into()),
        (RepairOutcome::NoRepair, Some(fault)) if !findings.rejected.is_empty() => Some(format!(
            "No good repair mends {}; `cec check` shows what goes wrong.",
            fault.title(spec)
        )),
        (RepairOutcome::NoRepair, Some(fault)) => Some(format!(
            "No small edit mends {}; `cec check` shows what goes wrong.",
            fault.title(spec)
        )),
        (RepairOutcome::NoRepair, None) => {
            Some("No small edit is proved to pass every check.".into())
        }
    });
    for Rejected { edits, harm } in &findings.rejected {
        lines.extend([String::new(), format!("Not a repair: {}", summary(source, edits))]);
        lines.push(format!("It passes, but {}.", reason(spec, harm)));
    }
    lines.extend(out_of_time.map(|it| it.to_string()));
    lines.iter().map(|line| printable(line) + "\n").collect()
}

/// What a benchmark has asked to be told too.
pub struct Measurements {
    pub solver_calls: Option<u64>,
    /// For each repair, whether it is equivalent to the benchmark's original spec.
    pub equivalent: Option<Vec<bool>>,
}

#[derive(Serialize)]
struct Document<'a> {
    result: RepairOutcome,
    faults: Vec<String>,
    repairs: Vec<RepairEntry<'a>>,
    rejected: Vec<RejectedEntry<'a>>,
    out_of_time: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    solver_calls: Option<u64>,
}

#[derive(Serialize)]
struct RepairEntry<'a> {
    spec: &'a str,
    edits: Vec<&'a str>,
    diff: String,
    cautions: Vec<String>,
    conflicts: ConflictsEntry<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    equivalent: Option<bool>,
}

#[derive(Serialize)]
struct RejectedEntry<'a> {
    edits: Vec<&'a str>,
    reason: String,
}

#[derive(Serialize)]
struct ConflictsEntry<'a> {
    added: Vec<[&'a str; 2]>,
    removed: Vec<[&'a str; 2]>,
    undecided: Vec<[&'a str; 2]>,
}

pub fn json(
    source: EditableSpec,
    findings: &RepairAttempt,
    changes: &[ConflictChanges],
    out_of_time: Option<OutOfTime>,
    measurements: &Measurements,
) -> String {
    let spec = source.spec;
    let repairs = findings.repairs.iter().zip(changes).enumerate();
    let repairs = repairs.map(|(at, (repair, change))| RepairEntry {
        spec: &repair.text,
        edits: repair.edits.iter().map(|edit| edit.summary.as_str()).collect(),
        diff: diff(source, repair),
        cautions: cautions(repair),
        conflicts: ConflictsEntry {
            added: names(spec, &change.added),
            removed: names(spec, &change.removed),
            undecided: names(spec, &change.undecided),
        },
        equivalent: measurements.equivalent.as_ref().map(|each| each[at]),
    });
    let rejected = findings.rejected.iter().map(|Rejected { edits, harm }| RejectedEntry {
        edits: edits.iter().map(|edit| edit.summary.as_str()).collect(),
        reason: reason(spec, harm),
    });
    document(&Document {
        result: findings.outcome(spec),
        faults: findings.faults(spec),
        repairs: repairs.collect(),
        rejected: rejected.collect(),
        out_of_time: out_of_time.is_some(),
        solver_calls: measurements.solver_calls,
    })
}

/// What `--write` says when it is done.
pub fn applied(source: EditableSpec) -> String {
    format!("Applied repair 1 to {}.\n", printable(source.name()))
}
