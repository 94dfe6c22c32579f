//! A run that the spec does not allow, and why.

use crate::assist::replay::{Mismatch, NamedEntry};
use crate::spec::history::{Call, History};
use crate::spec::{Expr, OperationId};

/// A call, with its declared arguments, and the service's answer.
#[derive(Clone, Debug)]
pub struct Exchange {
    pub driver: usize,
    pub call: Call,
    pub is_accepted: bool,
    /// Whether it is one of the two at the end that were made at once.
    pub is_racing: bool,
}

#[derive(Clone, Debug)]
pub struct TestFailure {
    pub history: History<Exchange>,
    /// The entries of the first state that are not zero, false or the like.
    pub start: Vec<NamedEntry>,
    /// Of a race, one for each order of the accepted calls, which is given by their indices in the
    /// history. Otherwise just one, about the last call or the start.
    pub objections: Vec<(Vec<usize>, Objection)>,
}

#[derive(Clone, Debug)]
pub enum Objection {
    /// The last call misses this precondition.
    Forbidden { operation: OperationId, clause: Expr, reads: Vec<NamedEntry> },
    /// It was refused, and meets them all.
    Allowed { reads: Vec<NamedEntry> },
    /// This driver reads another state than the spec gives.
    Differs { driver: usize, mismatches: Vec<Mismatch> },
}

impl TestFailure {
    pub fn is_race(&self) -> bool {
        self.history.actions().any(|exchange| exchange.is_racing)
    }
}
