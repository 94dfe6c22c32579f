//! Some operations and the variables that only they touch, as a spec to mine by itself.

use itertools::Itertools;

use crate::assist::dependencies::Dependencies;
use crate::assist::parts::{self, Variables};
use crate::spec::{Expr, KeysWhere, OperationId, Spec, Store};

pub struct Part {
    /// It declares all variables, but has only the part's operations and conditions.
    pub spec: Spec,
    pub variables: Variables,
    /// What the whole spec calls each of its operations.
    pub operations: Vec<OperationId>,
}

impl Part {
    pub fn whole(spec: &Spec) -> Part {
        Part::with(spec, spec.variables.keys().collect(), spec.operations.keys().collect())
    }

    /// At least one. No invariant that is worth knowing spans two.
    pub fn all(spec: &Spec) -> Vec<Part> {
        let touched = spec.operations.iter().map(parts::touched_by).collect_vec();
        let (mut groups, idle): (Vec<_>, Vec<_>) = parts::of(spec)
            .into_iter()
            .partition(|group| touched.iter().any(|it| !it.is_disjoint(group)));
        if groups.len() < 2 || !has_separable_start(spec) {
            return vec![Part::whole(spec)];
        }
        groups[0].extend(idle.into_iter().flatten());
        let home = |id: OperationId| {
            groups.iter().position(|it| !it.is_disjoint(&touched[id.index()])).unwrap_or(0)
        };
        let mut operations = spec.operations.keys().into_group_map_by(|&id| home(id));
        let part = |(at, group): (usize, &Variables)| {
            Part::with(spec, group.clone(), operations.remove(&at).unwrap_or_default())
        };
        groups.iter().enumerate().map(part).collect()
    }

    fn with(spec: &Spec, variables: Variables, operations: Vec<OperationId>) -> Part {
        let is_own = |it: &&Expr| it.variables().is_subset(&variables);
        let spec = Spec {
            operations: operations.iter().map(|&id| spec.operations[id].clone()).collect(),
            invariant: spec.invariant.iter().filter(is_own).cloned().collect(),
            start: spec.start.as_ref().map(|it| it.iter().filter(is_own).cloned().collect()),
            // Its calls are made one at a time, and these name operations by their old ids.
            store: Store::default(),
            examples: Vec::new(),
            locks: Default::default(),
            restrictions: Default::default(),
            ..spec.clone()
        };
        Part { spec, variables, operations }
    }
}

/// Whether what `@start` says of one part leaves the constants free for the others.
fn has_separable_start(spec: &Spec) -> bool {
    let open = spec.constants.keys_where(|it| !it.unique).collect();
    let is_plain = |conjunct: &Expr| {
        let needs = Dependencies::of(spec, conjunct);
        !needs.calls_open_function && needs.constants.is_disjoint(&open)
    };
    spec.start.as_ref().is_some_and(|start| start.iter().all(is_plain))
}
