//! What the engine says about a query.

use super::{Found, UndecidedAxiom};
use crate::prover::lower::Unsupported;
use crate::prover::solver::Fault;
use crate::spec::eval::Rejection;

#[derive(Clone, Debug)]
pub enum Answer {
    /// There is no model: the goals follow, or the assumptions contradict each other.
    Impossible,
    Found(Box<Found>),
    /// The solver knows of a model, but none could be written down and replayed.
    Exists,
    Unknown(Doubt),
}

/// Why a query was left open.
#[derive(Clone, Debug, PartialEq)]
pub struct Doubt {
    pub reason: Reason,
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Reason {
    #[error(transparent)]
    Solver(#[from] Fault),
    #[error("the solver's counterexample does not replay: {0}")]
    NoReplay(#[from] Rejection),
    #[error("no proof was found, and no counterexample small enough to replay")]
    NoSmallModel,
    #[error("whether the effect has an outcome depends on types that the spec never names")]
    UnnamedTypes,
    #[error("some axioms have no small model, and it is undecided whether they can hold")]
    Axioms(Vec<UndecidedAxiom>),
    #[error(transparent)]
    Unsupported(#[from] Unsupported),
    #[error(
        "what the call has read could not be shown to last, and no interleaving of a few calls goes wrong"
    )]
    NoInterleaving,
    #[error("its assignments, run one after another, could not be shown to give its effect")]
    Statements,
    #[error("Boogie found no proof, and there is no small counterexample")]
    BoogieFailed,
    #[error("the two back ends contradict each other: Boogie has a proof, and Z3 a model")]
    Contradiction,
}

impl<R: Into<Reason>> From<R> for Doubt {
    fn from(reason: R) -> Doubt {
        Doubt { reason: reason.into() }
    }
}

impl Answer {
    pub fn is_impossible(&self) -> bool {
        matches!(self, Answer::Impossible)
    }

    pub fn is_possible(&self) -> bool {
        matches!(self, Answer::Found(_) | Answer::Exists)
    }

    pub fn found(self) -> Option<Found> {
        match self {
            Answer::Found(found) => Some(*found),
            _ => None,
        }
    }
}
