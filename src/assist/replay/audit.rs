//! What following a log found against the spec.

use std::collections::BTreeSet;

use itertools::Itertools;
use typed_index_collections::TiVec;

use super::unknown::{Difference, is_whole};
use crate::assist::trace::{ElementNames, MalformedLine, Skipped};
use crate::spec::eval::Cell;
use crate::spec::history::Entry;
use crate::spec::{Expr, OperationId, Spec, Value, VariableId};

/// Of forbidden steps and malformed lines, the first so many are listed and the rest counted.
pub const MAX_LISTED: usize = 20;
/// The most entries that are kept to explain one step.
pub const MAX_ENTRIES: usize = 8;

/// A logged call.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Mention {
    /// The index of the log.
    pub log: usize,
    pub line: usize,
    pub call: String,
}

pub struct Forbidden {
    pub mention: Mention,
    pub operation: OperationId,
    pub offence: Breach,
    /// The entries that decide a precondition.
    pub reads: Vec<NamedEntry>,
    pub mismatches: Vec<Mismatch>,
}

pub enum Breach {
    Precondition(Expr),
    /// The logged state does not meet this `ensures`.
    Effect(Expr),
    /// The logged state differs in a variable that the call may not modify.
    Frame(VariableId),
    /// It was refused, and all its preconditions hold.
    Refusal,
}

/// An entry of the state, by the ids that the service uses.
#[derive(Clone, Debug)]
pub struct NamedEntry {
    pub place: String,
    pub value: String,
}

/// An entry or a `let`, with the value that the spec gives it and the one that the service does.
#[derive(Clone, Debug)]
pub struct Mismatch {
    pub place: String,
    pub expected: String,
    pub actual: String,
}

#[derive(Default)]
pub struct Audit {
    pub calls: u64,
    pub calls_by_operation: TiVec<OperationId, u64>,
    /// The calls of which every precondition, or some logged value, could be judged.
    pub checked: u64,
    pub forbidden: Vec<Forbidden>,
    pub forbidden_count: u64,
    /// Each with the index of its log.
    pub malformed: Vec<(usize, MalformedLine)>,
    pub malformed_count: u64,
    /// The operations of which some precondition could not be checked.
    pub unchecked: BTreeSet<OperationId>,
    /// By log.
    pub skipped: Vec<Skipped>,
}

impl Audit {
    pub(super) fn add_malformed(&mut self, log: usize, malformed: MalformedLine) {
        self.malformed_count += 1;
        if self.malformed.len() < MAX_LISTED {
            self.malformed.push((log, malformed));
        }
    }

    /// Whether the logs have lines, and none of them is a call of the spec.
    pub fn is_foreign(&self) -> bool {
        self.calls == 0 && !self.skipped.iter().all(Skipped::is_empty)
    }
}

impl NamedEntry {
    /// A few that are known. Of many, as in a count, those that are false or zero are left out.
    pub fn list(spec: &Spec, names: &ElementNames, entries: &[Entry]) -> Vec<NamedEntry> {
        let is_known = |Entry { cell, value }: &&Entry| {
            cell.path.iter().flat_map(|(_, keys)| keys).chain([value]).all(is_whole)
        };
        let mut known = entries.iter().filter(is_known).collect_vec();
        if known.len() > MAX_ENTRIES {
            known.retain(|it| ![Value::Bool(false), Value::Int(0.into())].contains(&it.value));
        }
        let named = known.into_iter().map(|Entry { cell, value }| NamedEntry {
            place: cell.show_with(spec, |key| names.show(key)),
            value: names.show(value),
        });
        named.take(MAX_ENTRIES).collect()
    }
}

impl Mismatch {
    /// The difference has the expected value first.
    pub fn of(spec: &Spec, names: &ElementNames, variable: VariableId, it: Difference) -> Mismatch {
        let [expected, actual] = it.values.map(|value| names.show(&value));
        let place = Cell { variable, path: it.path }.show_with(spec, |key| names.show(key));
        Mismatch { place, expected, actual }
    }
}
