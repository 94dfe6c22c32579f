//! The families of random specs. Each is a function of its seed.

mod finite;
mod polymorphic;

pub use finite::{design, finite, indirect, locked, restricted};
pub use polymorphic::polymorphic;
