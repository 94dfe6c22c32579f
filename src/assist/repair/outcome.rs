//! What a search for repairs comes to.

use super::RepairAttempt;
use crate::spec::Spec;

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum RepairOutcome {
    Repaired,
    NotFaulty,
    NoRepair,
    /// A check of a single operation is undecided or the time ran out, so nothing can be vouched for.
    Unknown,
}

impl RepairAttempt {
    pub fn outcome(&self, spec: &Spec) -> RepairOutcome {
        if !self.repairs.is_empty() {
            RepairOutcome::Repaired
        } else if self.is_partial {
            RepairOutcome::Unknown
        } else if self.stubborn.is_some() {
            RepairOutcome::NoRepair
        } else if self.verdict.checks.iter().any(|check| check.leaves_verdict_open(spec)) {
            RepairOutcome::Unknown
        } else if self.faults(spec).is_empty() {
            RepairOutcome::NotFaulty
        } else {
            RepairOutcome::NoRepair
        }
    }

    /// The titles of the checks that fail.
    pub fn faults(&self, spec: &Spec) -> Vec<String> {
        let faults = self.verdict.checks.iter().filter(|check| check.is_fault());
        faults.map(|check| check.subject.title(spec)).collect()
    }
}
