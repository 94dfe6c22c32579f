//! What each command found, in each output format. Nothing here asks a solver.

pub mod clarify;
pub mod counterexample;
mod crowd;
pub mod diff;
pub mod doctor;
pub mod draft;
pub mod explain;
mod fixes;
pub mod graph;
pub mod history;
pub mod html;
pub mod interface;
mod interleaving;
pub mod json;
pub mod legacy;
pub mod libraries;
pub mod locks;
pub mod logs;
pub mod matrix;
pub mod mine;
pub mod new;
pub mod problems;
pub mod redesign;
pub mod repair;
pub mod sarif;
pub mod short;
pub mod simulation;
pub mod sql;
pub mod story;
mod style;
pub mod test;
pub mod text;
pub mod timings;
pub mod wording;

pub use style::Style;
