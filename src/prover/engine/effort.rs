//! How hard to try a query, and the attempts that this comes to.

use super::proof::Strength::{self, Core, Deep, Ground, Near, Regions, Whole};

/// How hard to try before the answer is `unknown`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effort {
    /// A proof from ground instances, or a model of up to four elements a type.
    Minimal,
    /// Also models with large numbers or counts, more laws of sums, and a glance at the whole problem.
    Quick,
    /// Also models of five elements, and a short try of the whole problem.
    Moderate,
    /// Everything, until the time is up.
    #[default]
    Full,
}

/// One way to decide a query.
#[derive(Clone, Copy)]
pub(super) enum Attempt {
    /// With a share of the time-out.
    Proof(Strength, f32),
    /// The whole problem, with most of the time that is left.
    LastProof,
    /// A model at one of these levels of size, with small numbers.
    Models(&'static [u32]),
    /// A model with any numbers, at the highest level so far.
    LargeNumbers,
    /// A model in which a sum counts any number of like elements.
    Crowds,
}

use Attempt::{Crowds, LargeNumbers, LastProof, Models, Proof};

// Small models are cheaper than a proof that fails, so they come early.
const MODEL_FIRST: [Attempt; 2] = [Models(&[0, 1]), Proof(Core, 0.03)];
const PROOF_FIRST: [Attempt; 2] = [Proof(Core, 0.03), Models(&[1])];
const MINIMAL: [Attempt; 4] = [Models(&[2]), Proof(Near, 0.06), Models(&[3]), Proof(Ground, 0.15)];
const QUICK: [Attempt; 4] = [LargeNumbers, Proof(Whole, 0.005), Proof(Regions, 0.06), Crowds];
const MODERATE: [Attempt; 5] =
    [Models(&[4]), LargeNumbers, Proof(Whole, 0.02), Proof(Regions, 0.1), Crowds];
const FULL: [Attempt; 4] = [Proof(Deep, 0.3), LastProof, Models(&[6, 10, 16]), LargeNumbers];

impl Effort {
    /// The attempts, in order.
    pub(super) fn plan(self, expects_model: bool) -> impl Iterator<Item = Attempt> {
        let opening =
            if expects_model && self != Effort::Minimal { MODEL_FIRST } else { PROOF_FIRST };
        let rest: [&[Attempt]; 2] = match self {
            Effort::Minimal => [&[], &[]],
            Effort::Quick => [&QUICK, &[]],
            Effort::Moderate => [&MODERATE, &[]],
            Effort::Full => [&MODERATE, &FULL],
        };
        opening.into_iter().chain(MINIMAL).chain(rest.into_iter().flatten().copied())
    }
}
