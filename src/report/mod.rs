//! An [`crate::analysis::Analysis`] in each output format. Nothing here asks a solver.

pub mod graph;
pub mod json;
pub mod legacy;
pub mod locks;
pub mod matrix;
pub mod story;
mod style;
pub mod text;
pub mod timings;
pub mod wording;

pub use style::Style;
