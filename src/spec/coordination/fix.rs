//! The changes, other than locks, that can make a spec safe on a database.

use crate::spec::{Isolation, OperationId, Spec};

/// The cheapest come first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fix {
    /// `{:locked}`, on the precondition with this index.
    Locked(OperationId, usize),
    /// `{:enforced}`, on the clause of the invariant with this index.
    Enforced(usize),
    Level(OperationId, Isolation),
}

impl Spec {
    pub fn with_fixes(&self, fixes: &[Fix]) -> Spec {
        let mut fixed = self.clone();
        for fix in fixes {
            match *fix {
                Fix::Locked(id, clause) => {
                    fixed.operations[id].preconditions[clause].is_locked = true
                }
                Fix::Enforced(clause) => fixed.invariant_clauses[clause].is_enforced = true,
                Fix::Level(id, level) => fixed.operations[id].isolation = Some(level),
            }
        }
        fixed
    }
}
