//! Which variables each clause reads and writes, and what that alone settles.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use typed_index_collections::{TiVec, ti_vec};

use crate::spec::query::{Model, StateId};
use crate::spec::{Expr, OperationId, Spec, Value, VariableId, World};

type Variables = BTreeSet<VariableId>;

pub struct Footprints {
    operations: TiVec<OperationId, Footprint>,
    /// For each variable, the invariant's conjuncts that read it.
    conjuncts: TiVec<VariableId, Vec<usize>>,
}

struct Footprint {
    writes: Variables,
    /// What the preconditions that must be stable read.
    guards: Variables,
    /// What the preconditions and the effect read, and what it writes.
    touches: Variables,
    /// `guards`, and all that the invariant ties to them.
    tied: Variables,
}

fn read_by<'a>(exprs: impl IntoIterator<Item = &'a Expr>) -> Variables {
    exprs.into_iter().flat_map(Expr::variables).collect()
}

impl Footprints {
    pub fn of(spec: &Spec) -> Footprints {
        let reads = spec.invariant.iter().map(Expr::variables).collect_vec();
        let mut conjuncts = ti_vec![Vec::new(); spec.variables.len()];
        for (index, read) in reads.iter().enumerate() {
            read.iter().for_each(|&variable| conjuncts[variable].push(index));
        }
        let operations = spec.operations.iter().map(|operation| {
            let (writes, guards) = (
                operation.modifies.iter().copied().collect::<Variables>(),
                read_by(&operation.requires),
            );
            let touches = &(&writes | &guards) | &read_by(&operation.ensures);
            let (mut tied, mut open) = (guards.clone(), guards.iter().copied().collect_vec());
            while let Some(variable) = open.pop() {
                open.extend(
                    conjuncts[variable]
                        .iter()
                        .flat_map(|&index| &reads[index])
                        .filter(|&&other| tied.insert(other)),
                );
            }
            Footprint { writes, guards, touches, tied }
        });
        Footprints { operations: operations.collect(), conjuncts }
    }

    /// The invariant's conjuncts that read any of `variables`.
    pub fn invariant_over<'a>(
        &self,
        spec: &'a Spec,
        variables: &[VariableId],
    ) -> impl Iterator<Item = &'a Expr> {
        variables
            .iter()
            .flat_map(|&variable| &self.conjuncts[variable])
            .sorted()
            .dedup()
            .map(|&index| &spec.invariant[index])
    }

    /// Whether `writer` writes what the stable preconditions of `reader` read.
    pub fn may_disturb(&self, writer: OperationId, reader: OperationId) -> bool {
        !self.operations[writer].writes.is_disjoint(&self.operations[reader].guards)
    }

    /// Whether either operation writes what the other reads or writes.
    pub fn interfere(&self, one: OperationId, other: OperationId) -> bool {
        let (one, other) = (&self.operations[one], &self.operations[other]);
        !one.writes.is_disjoint(&other.touches) || !other.writes.is_disjoint(&one.touches)
    }

    /// The part of `model`'s first state on which it depends that `operation` is enabled there.
    pub(super) fn enabling(&self, operation: OperationId, model: &Model) -> EnablingState {
        let state = &model.states[StateId::FIRST];
        let values = self.operations[operation].tied.iter().map(|&id| (id, state[id].clone()));
        EnablingState { world: model.world.clone(), values: values.collect() }
    }
}

/// A part of a valid state, in which some call is enabled.
#[derive(Clone)]
pub(super) struct EnablingState {
    world: World,
    values: BTreeMap<VariableId, Value>,
}

impl EnablingState {
    /// Whether the two are parts of one state, which then enables both calls.
    pub fn merges_with(&self, other: &EnablingState) -> bool {
        self.world == other.world
            && self.values.iter().all(|(id, own)| other.values.get(id).is_none_or(|it| it == own))
    }
}
