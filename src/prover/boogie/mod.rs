//! The Boogie back end. It prints the typed spec and shares nothing with the lowering to SMT-LIB,
//! so its verdict is a second opinion.
//!
//! One rule keeps it sound: each model of a query is also a model of what is printed. Where Boogie
//! cannot say something, the program says less, and the procedure merely fails to verify.

mod datatypes;
mod encoding;
mod lemmas;
mod names;
mod procedures;
mod rewrite;
mod run;
mod slice;
#[cfg(test)]
mod tests;
mod translate;
mod tree;

use std::io;

pub use run::verify;
pub use translate::write_program;

use crate::spec::query::Query;

/// A query to become one procedure, which verifies only if the query has no model.
#[derive(Clone, Debug)]
pub struct Task<'a> {
    /// Such as `stability withdraw withdraw`.
    pub title: String,
    /// A comment for the reader.
    pub meaning: String,
    pub query: &'a Query,
    /// Whether a proof is worth a second, slower try. It never decides a verdict.
    pub expected_to_hold: bool,
}

/// Takes tasks one at a time, so that their queries need not all be held.
pub type TaskSink<'a> = &'a mut dyn FnMut(&Task) -> io::Result<()>;
