//! Solvers as child processes. Whatever one of them does, the caller gets an answer or a
//! [`Fault`] within its deadline, and no process stays behind.

#[cfg(test)]
pub mod fake;
mod interrupt;
mod locate;
mod process;
pub mod sexp;
#[cfg(test)]
mod tests;
mod z3;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

pub use interrupt::{Scratch, clean_up_on_interrupt, uninterrupted};
pub use locate::{Missing, Tool, locate, version};
pub use process::{Deadline, Process, excerpt};
pub use sexp::Sexp;
pub use z3::{Answer, Limit, MEMORY_MEGABYTES, Z3};

/// Why a solver gave no answer.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    #[error("the solver found no answer in {} s", .0.as_secs_f64())]
    Timeout(Duration),
    #[error("the solver gave up")]
    GaveUp,
    #[error("the solver ran out of memory")]
    OutOfMemory,
    #[error("the check was cancelled")]
    Cancelled,
    #[error("the solver stopped unexpectedly ({0})")]
    Crashed(String),
    /// An error message, or anything else that is not an answer.
    #[error("the solver failed: {0}")]
    Error(String),
    #[error("the solver could not be started: {0}")]
    CannotStart(String),
}

/// A flag that ends every wait for a solver. Clones share it.
#[derive(Clone, Debug, Default)]
pub struct Cancel(Arc<AtomicBool>);

impl Cancel {
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    pub fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

impl Fault {
    /// Whether it is pointless to ask this solver the next question.
    pub fn is_fatal(&self) -> bool {
        !matches!(self, Fault::Timeout(_) | Fault::GaveUp | Fault::OutOfMemory)
    }
}
