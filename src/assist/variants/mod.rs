//! Variants of an operation: the small edits that it admits, and how to judge what they make of it.
//! `repair` looks among them for one that passes, and `clarify` for those that pass as well.

mod additions;
mod checker;
mod diff;
pub mod edit;
pub mod guards;
mod mutations;
mod operation;
mod renamings;
mod source;
pub mod updates;
pub mod usefulness;
pub mod vocabulary;

pub use checker::VariantChecker;
pub use diff::OperationDiff;
pub use edit::{Edit, Nature, weight};
pub use mutations::Mutator;
pub use operation::Variants;
pub use source::{EditableSpec, SpecVersion, with_operation};
