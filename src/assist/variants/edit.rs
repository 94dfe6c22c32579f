//! Small changes to a spec's text, each with its cost.

use std::ops::Range;

use itertools::Itertools;

use crate::language::syntax::splice;
pub use crate::language::syntax::splice::{Splice, insertion, removal};
use crate::spec::Expr;

/// What an edit costs. The four families of mutation have the weights that SpecGen gives them.
pub mod weight {
    pub const COMPARATIVE: u32 = 1;
    pub const LOGICAL: u32 = 2;
    pub const ARITHMETIC: u32 = 4;
    pub const QUANTIFIER: u32 = 4;

    /// An `old`, a frame condition or a name in `modifies` that was left out.
    pub const OMISSION: u32 = 1;
    /// An `old` too many, or a comparison that points the wrong way.
    pub const SLIP: u32 = 3;
    pub const NAME: u32 = 4;
    /// A name in what is assigned, or in several places.
    pub const TARGET: u32 = 5;
    pub const NUMBER: u32 = 5;
    /// A new precondition can hide any fault, so every single mutation comes before it.
    pub const PRECONDITION: u32 = 6;
    /// A name in `modifies` too many. More often it is its update that is missing.
    pub const IDLE_VARIABLE: u32 = 6;
    pub const DELETION: u32 = 7;
    /// An update that was left out, or a look-up in place of a name. Evidence makes it lighter.
    pub const INVENTION: u32 = 7;
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Nature {
    Mutation,
    /// It turns a condition into its opposite.
    Negation,
    /// It writes something new in the effect.
    Addition,
    /// It adds this precondition.
    Guard(Expr),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edit {
    pub splices: Vec<Splice>,
    pub weight: u32,
    /// Such as "change `>` to `>=`".
    pub summary: String,
    /// Whether it is in or adds a `requires`.
    pub is_to_precondition: bool,
    pub nature: Nature,
}

impl Edit {
    pub fn new(weight: u32, summary: String, splices: Vec<Splice>) -> Edit {
        Edit { splices, weight, summary, is_to_precondition: false, nature: Nature::Mutation }
    }

    /// Whether it writes something new, and does not just change a word.
    pub fn is_addition(&self) -> bool {
        matches!(self.nature, Nature::Addition | Nature::Guard(_))
    }

    pub fn overlaps(&self, other: &Edit) -> bool {
        let mut pairs = self.splices.iter().cartesian_product(&other.splices);
        pairs.any(|((one, _), (other, _))| one.start < other.end && other.start < one.end)
    }
}

/// The part `within` of the text, edited. The edits lie inside it and do not overlap.
pub fn apply<'a>(
    text: &str,
    within: Range<usize>,
    edits: impl IntoIterator<Item = &'a Edit>,
) -> String {
    splice::apply(text, within, edits.into_iter().flat_map(|edit| &edit.splices))
}
