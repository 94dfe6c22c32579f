//! Text to syntax tree.
//!
//! The scanner finds the tokens, pest groups them by grammar/cec.pest, and the `Parser` turns
//! the groups into a [`tree`]. Text that fits no rule goes to `mistakes`, which names the cause.

mod accents;
mod declarations;
mod expressions;
mod files;
pub mod format;
mod limits;
mod mistakes;
mod near_misses;
mod parser;
mod scanner;
mod sections;
pub mod splice;
mod statements;
#[cfg(test)]
mod tests;
mod tokens;
pub mod tree;
mod types;

pub use accents::{Accent, accents};
pub use files::{is_library, library_name, parse_expression, parse_library, parse_spec};
pub use scanner::{is_name, without_comments};
