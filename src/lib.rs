//! Proves which operations of a replicated application may run concurrently.

mod analysis;
mod api;
mod boogie;
#[cfg(test)]
mod brute_force;
mod check;
mod clarify;
mod cli;
mod coordination;
mod diagnostic;
mod draft;
mod engine;
mod eval;
mod examples;
#[cfg(fuzzing)]
pub mod fuzzing;
mod interface;
mod load;
mod locks;
mod logic;
mod lower;
mod lsp;
mod mine;
mod query;
mod reach;
mod repair;
mod report;
mod simulate;
mod solver;
mod source;
mod spec;
mod story;
mod syntax;
mod trace;
mod typing;

#[doc(hidden)]
pub use cli::run_command_line;
