//! Proves which operations of a replicated application may run concurrently.

mod boogie;
mod diagnostic;
mod eval;
mod query;
mod load;
mod solver;
mod source;
mod spec;
mod syntax;
mod typing;
