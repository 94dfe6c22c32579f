//! Proves which operations of a replicated application may run concurrently.

mod boogie;
#[cfg(test)]
mod brute_force;
mod check;
mod clarify;
mod cli;
mod diagnostic;
mod draft;
mod engine;
mod eval;
mod examples;
mod interface;
mod load;
mod logic;
mod lower;
mod lsp;
mod mine;
mod query;
mod reach;
mod repair;
mod simulate;
mod solver;
mod source;
mod spec;
mod syntax;
mod trace;
mod typing;

#[doc(hidden)]
pub use cli::run_command_line;
