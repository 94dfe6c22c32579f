//! The ways to change a design. Each proposes edits by the shape of the spec; the search judges them.

mod checks;
mod escrow;
mod precedence;
mod references;
mod writes;

use itertools::Itertools;

use super::Choice;
use super::honesty::Solo;
use super::sites::{Column, Site};
use super::troubles::Trouble;
use super::version::Version;
use crate::language::syntax::splice::Splice;
use crate::prover::engine::Engine;
use crate::spec::{Expr, OperationId, Spec};
use crate::text::english;

/// The same for the same choice, in every version of the spec.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum ChangeId {
    Fresh(OperationId, usize),
    Delta(OperationId, Column),
    /// With the room that is shared out.
    Escrow(String),
    AddWins(Column),
    RemoveWins(Column),
    Greater(Column),
    Later(Column),
    /// With the check.
    Origin(OperationId, String),
}

impl ChangeId {
    /// Whether the next best change is worth offering too.
    pub fn is_matter_of_taste(&self) -> bool {
        matches!(self, ChangeId::AddWins(_))
    }
}

pub struct Change {
    pub id: ChangeId,
    pub choice: Choice,
    pub splices: Vec<Splice>,
    pub solo: Solo,
}

pub struct Context<'a> {
    pub engine: &'a Engine<'a>,
    pub version: &'a Version<'a>,
    pub troubles: &'a [Trouble],
    /// Those that write the old variables.
    pub sites: &'a [Site],
    pub solo: &'a Solo,
}

/// Those that give up the least come first.
pub fn all(context: &Context) -> Vec<Change> {
    let kinds: [fn(&Context) -> Vec<Change>; 7] = [
        checks::fresh_ids,
        writes::deltas,
        escrow::shares,
        precedence::winners,
        writes::greater_values,
        writes::later_writes,
        checks::at_origin,
    ];
    kinds.into_iter().flat_map(|kind| kind(context)).collect()
}

impl Context<'_> {
    fn spec(&self) -> &Spec {
        &self.version.spec
    }

    /// Each conjunct of a precondition that some call can break.
    fn stale(&self) -> Vec<(OperationId, &Expr)> {
        let stale = self.troubles.iter().filter_map(Trouble::stale);
        stale.unique_by(|(id, conjunct)| (*id, self.version.show(*id, conjunct))).collect()
    }

    /// The writes of a column by the operations that diverge in it.
    fn contested(&self, column: &Column) -> Vec<&Site> {
        let writes = self.sites.iter().filter(|site| site.target.column == *column);
        let races = |one: &&Site| {
            let troubles = self
                .troubles
                .iter()
                .filter(|it| it.diverges_in(column.variable) && it.involves(one.operation));
            { troubles }.any(|it| {
                writes.clone().any(|other| other.operation == it.other_than(one.operation))
            })
        };
        writes.clone().filter(races).collect()
    }

    fn columns(&self) -> impl Iterator<Item = &Column> {
        self.sites.iter().map(|site| &site.target.column).unique()
    }

    fn keys(&self, id: OperationId, keys: &[Expr]) -> Vec<String> {
        keys.iter().map(|key| self.version.show(id, key)).collect()
    }

    /// `a, b or c`
    fn names(&self, ids: impl IntoIterator<Item = OperationId>, conjunction: &str) -> String {
        english::list(ids.into_iter().sorted().dedup().map(|id| self.version.name(id)), conjunction)
    }
}
