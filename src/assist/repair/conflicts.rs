//! How repairs change the conflict table.

use itertools::Itertools;

use super::{Repair, RepairAttempt};
use crate::assist::variants::EditableSpec;
use crate::prover::engine::{Effort, Engine};
use crate::prover::solver::Fault;
use crate::spec::OperationId;
use crate::verify::check::{self, Pair, Results};

/// No pair is in two of the lists.
#[derive(Debug, Default)]
pub struct ConflictChanges {
    pub added: Vec<Pair>,
    pub removed: Vec<Pair>,
    /// Before the repair, or after it.
    pub undecided: Vec<Pair>,
}

/// For each repair. Only pairs that an edit can reach are checked, and those briefly, since the
/// pairs of a faulty operation can take many time-outs.
pub fn conflict_changes(
    engine: &Engine,
    source: EditableSpec,
    findings: &RepairAttempt,
) -> Result<Vec<ConflictChanges>, Fault> {
    let edited = findings.repairs.iter().map(|it| edited_operations(source, it)).collect_vec();
    let before = with_pairs(
        &engine.for_spec(source.spec.under_its_locks()),
        &findings.verdict,
        &edited.concat(),
    )?;
    let changes = findings.repairs.iter().zip(&edited).map(|(repair, edited)| {
        let after =
            with_pairs(&engine.for_spec(repair.spec.under_its_locks()), &repair.verdict, edited)?;
        let undecided = [&before, &after].into_iter().flat_map(Results::undecided);
        let undecided = undecided.filter(|&it| involves(it, edited)).sorted().dedup().collect_vec();
        let only_in = |one: &Results, other: &Results| {
            let excluded = [other.conflicts(), undecided.clone()].concat();
            let conflicts = one.conflicts().into_iter();
            conflicts.filter(|it| involves(*it, edited) && !excluded.contains(it)).collect()
        };
        let (added, removed) = (only_in(&after, &before), only_in(&before, &after));
        Ok(ConflictChanges { added, removed, undecided })
    });
    changes.collect()
}

fn involves((first, second): Pair, operations: &[OperationId]) -> bool {
    operations.contains(&first) || operations.contains(&second)
}

/// Adds to `singles` the checks of the pairs that hold one of `operations`.
fn with_pairs(
    engine: &Engine,
    singles: &Results,
    operations: &[OperationId],
) -> Result<Results, Fault> {
    let options =
        check::Options { earlier: Some(singles), effort: Effort::Moderate, ..Default::default() };
    check::run_with_pairs(engine, &options, |pair| involves(pair, operations))
}

/// An edit before the first operation may change the meaning of them all.
fn edited_operations(source: EditableSpec, repair: &Repair) -> Vec<OperationId> {
    let owners = repair.edits.iter().map(|edit| source.operation_of(edit));
    owners.collect::<Option<_>>().unwrap_or_else(|| source.spec.operations.keys().collect())
}
