//! Answers queries about a spec, with Z3 and with Boogie.

pub mod boogie;
pub mod engine;
mod logic;
mod lower;
pub mod solver;
