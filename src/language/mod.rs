//! From the text of a spec, its libraries and its coordination files to the typed spec.

pub mod coordination;
pub mod load;
pub mod syntax;
pub mod typing;
