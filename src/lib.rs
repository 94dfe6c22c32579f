//! Proves which operations of a service may run concurrently, on replicas or on one database, and
//! derives the locks for the rest.
//!
//! With this crate a project checks its design in `cargo test`. It needs the program `z3`.
//!
//! ```
//! use cec::{Spec, Verdict};
//!
//! let seats = Spec::from_text(
//!     "seats.spec",
//!     "@variables var free: int;
//!      @invariant free >= 0;
//!      @operations
//!      procedure book() modifies free; requires free > 0; ensures free == old(free) - 1;",
//! );
//!
//! let report = seats.check()?;
//! assert_eq!(report.verdict(), Verdict::Conflicts, "{report}");
//! assert_eq!(report.conflicts().collect::<Vec<_>>(), [("book", "book")]);
//!
//! let locks = seats.locks()?;
//! assert_eq!(locks.verdict(), Verdict::Safe, "{locks}");
//! assert!(locks.all().iter().any(|lock| lock.operation() == "book" && lock.is_exclusive()));
//! # Ok::<(), cec::Error>(())
//! ```

mod api;
mod assist;
mod cli;
#[cfg(any(fuzzing, test))]
pub mod fuzzing;
mod language;
mod lsp;
mod prover;
mod report;
mod spec;
#[cfg(test)]
mod tests;
mod text;
mod verify;

pub use api::{Error, Lock, Locks, Problem, Report, Spec, Verdict};
#[doc(hidden)]
pub use cli::run_command_line;
