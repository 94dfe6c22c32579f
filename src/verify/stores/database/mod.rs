//! One database at PostgreSQL's levels of isolation. docs/database.md has the rules.
//!
//! Three readings of a transaction check each other. `outline` is for the proof, `split` for the
//! search of a race, and `interpreter` replays what that finds.

pub mod constraint;
mod decide;
mod interference;
pub mod interpreter;
pub mod notes;
mod outline;
mod overlay;
mod proof;
mod race;
mod replay;
pub mod schedule;
mod split;

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use typed_index_collections::TiVec;

pub use decide::ordered;
pub use overlay::rows_of;
pub use proof::Prover;
pub use race::{Aim, Cast, Race, RaceSearch};
pub use replay::VICTIM;

use super::{Answers, Concurrency};
use crate::prover::engine::{Answer, Effort, Engine, Reason};
use crate::spec::transaction::{Obstacle, Transaction};
use crate::spec::{Isolation, Operation, OperationId, Spec, VariableId};
use crate::verify::check::obligation::enabled;
use crate::verify::check::{self, Demand, Kind, Obligation, Pair, Part};
use interference::Certain;
use outline::Outline;

pub type Transactions = TiVec<OperationId, Transaction>;

pub fn transactions(spec: &Spec) -> Result<Transactions, Obstacle> {
    spec.operations.keys().map(|id| Transaction::of(spec, id)).collect()
}

/// What the proof and the search know of each operation.
pub struct Model {
    pub transactions: Transactions,
    outlines: TiVec<OperationId, Outline>,
    certain: TiVec<OperationId, Certain>,
    /// Whether it is in a group that is all serializable, which the database keeps serial itself.
    pub is_serial: TiVec<OperationId, bool>,
}

impl Model {
    pub fn of(spec: &Spec) -> Result<Model, Obstacle> {
        let transactions = transactions(spec)?;
        let is_serializable = |id: &OperationId| transactions[*id].level == Isolation::Serializable;
        let mut is_serial: TiVec<_, _> = transactions.iter().map(|_| false).collect();
        for group in groups(spec).into_iter().filter(|group| group.iter().all(is_serializable)) {
            group.into_iter().for_each(|id| is_serial[id] = true);
        }
        let may_lose_rows = |id| interference::may_lose_rows(spec, &transactions, id);
        Ok(Model {
            outlines: transactions.iter().map(|it| Outline::of(spec, it, may_lose_rows)).collect(),
            certain: transactions.iter().map(|it| Certain::of(spec, &transactions, it)).collect(),
            is_serial,
            transactions,
        })
    }
}

/// The operations, in groups of which no two share a variable that any call writes.
pub fn groups(spec: &Spec) -> Vec<Vec<OperationId>> {
    let written: BTreeSet<_> =
        spec.operations.iter().flat_map(|it| it.modifies.iter().copied()).collect();
    let touched = |operation: &Operation| -> BTreeSet<VariableId> {
        let body = operation.body.iter().flat_map(|body| &body.expressions);
        let read = operation.conditions().chain(body).flat_map(|it| it.variables());
        read.chain(operation.modifies.iter().copied()).filter(|id| written.contains(id)).collect()
    };
    let mut groups: Vec<(BTreeSet<VariableId>, Vec<OperationId>)> = Vec::new();
    for (id, operation) in spec.operations.iter_enumerated() {
        let own = touched(operation);
        let (variables, members): (Vec<_>, Vec<_>) =
            groups.extract_if(.., |(it, _)| !it.is_disjoint(&own)).unzip();
        groups.push((
            variables.into_iter().flatten().chain(own).collect(),
            [members.concat(), vec![id]].concat(),
        ));
    }
    groups.into_iter().map(|(_, members)| members.into_iter().sorted().collect()).collect()
}

pub struct OneDatabase;

impl Concurrency for OneDatabase {
    fn pair_kinds(&self) -> &'static [Kind] {
        &[Kind::Opposition, Kind::Stability]
    }

    /// That neither call changes what the other has read, as far as a lock could see to that.
    fn lockable(
        &self,
        engine: &Engine,
        _: &check::Footprints,
        (first, second): Pair,
        kinds: &[Kind],
    ) -> Vec<Obligation> {
        let Some(model) = &Model::of(&engine.spec).ok() else { return Vec::new() };
        let directions = [(first, second), (second, first)].into_iter().dedup();
        let directions = directions.filter(|&(victim, _)| {
            kinds.contains(&Kind::Stability) && !model.transactions[victim].level.has_snapshot()
        });
        directions
            .flat_map(|(operation, other)| {
                Prover { engine, model, effort: Effort::Full, operation }.undisturbed_by(other)
            })
            .collect()
    }

    fn decide_together(
        &self,
        engine: &Engine,
        effort: Effort,
        is_wanted: &dyn Fn(Pair) -> bool,
    ) -> Option<BTreeMap<Pair, Answers>> {
        let spec = &*engine.spec;
        Some(match Model::of(spec) {
            Ok(model) => decide::pairs(engine, &model, effort, is_wanted),
            Err(_) => {
                let open = |(id, _): Pair| Obligation {
                    part: Part::Unproved,
                    demand: Demand::Proof,
                    query: enabled(spec, &[id]),
                };
                check::pairs(spec)
                    .map(|pair| {
                        (pair, vec![(open(pair), Answer::Unknown(Reason::Statements.into()))])
                    })
                    .collect()
            }
        })
    }
}
