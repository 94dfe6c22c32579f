//! A small first-order logic between the typed spec and the solver.
//!
//! Terms are shared, kept in negation normal form, and simplified as they are built. A map is a
//! tuple of lambdas over its flattened keys, so the solver never sees an array.

mod arithmetic;
mod binder;
mod boolean;
mod data;
pub mod finite;
pub mod lemmas;
mod map;
mod regions;
pub mod sat;
pub mod smt;
mod sum;
mod symbol;
mod term;
#[cfg(test)]
mod tests;

pub use map::Route;
pub use symbol::{Root, Sort, Symbol, Symbols};
pub use term::{Flags, Head, Store, Term, map_args};
