//! The parts of a spec that have no variable in common, so that each can be studied alone.

use std::collections::BTreeSet;

use crate::spec::{Expr, Operation, Spec, VariableId};

pub type Variables = BTreeSet<VariableId>;

/// All that an operation reads or writes.
pub fn touched_by(operation: &Operation) -> Variables {
    let read = operation.conditions().flat_map(Expr::variables);
    read.chain(operation.modifies.iter().copied()).collect()
}

/// No operation, and no conjunct of the invariant or of `@start`, spans two of them.
pub fn of(spec: &Spec) -> Vec<Variables> {
    let conjuncts = spec.invariant.iter().chain(spec.start.iter().flatten()).map(Expr::variables);
    let singles = spec.variables.keys().map(|id| Variables::from([id]));
    joined(spec.operations.iter().map(touched_by).chain(conjuncts).chain(singles))
}

/// The `groups`, with those that overlap made one.
pub fn joined<T: Ord>(groups: impl Iterator<Item = BTreeSet<T>>) -> Vec<BTreeSet<T>> {
    let mut parts: Vec<BTreeSet<T>> = Vec::new();
    for mut group in groups.filter(|group| !group.is_empty()) {
        let touched: Vec<_> = parts.extract_if(.., |part| !part.is_disjoint(&group)).collect();
        group.extend(touched.into_iter().flatten());
        parts.push(group);
    }
    parts.sort();
    parts
}
