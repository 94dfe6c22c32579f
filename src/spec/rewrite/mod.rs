//! Rewriting typed expressions: substitution, inlining and simplification.

mod simplify;
mod substitute;
#[cfg(test)]
mod tests;

pub use simplify::{Aliasing, folded, simplified};
pub use substitute::{inline, instantiate, is_small, substitute, substitute_one, unfold};
