//! How hard to try a query, and the attempts that this comes to.

use super::proof::Strength::{self, Deep, Ground, Near, Whole};

/// How hard to try before the answer is `unknown`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Effort {
    /// A proof from ground instances, or a model of two elements.
    Minimal,
    /// Also models of three elements, and a short try of the whole problem.
    Quick,
    /// Also models of four elements.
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
}

use Attempt::{LargeNumbers, LastProof, Models, Proof};

const MODEL_FIRST: [Attempt; 2] = [Models(&[0, 1]), Proof(Near, 0.06)];
const PROOF_FIRST: [Attempt; 2] = [Proof(Near, 0.06), Models(&[0, 1])];
const MINIMAL: &[Attempt] = &[Proof(Ground, 0.12)];
const QUICK: &[Attempt] = &[Models(&[2]), Proof(Ground, 0.15), LargeNumbers, Proof(Whole, 0.02)];
const FULL: &[Attempt] = &[
    Models(&[2]),
    Proof(Ground, 0.15),
    Models(&[3]),
    LargeNumbers,
    Proof(Whole, 0.02),
    Models(&[4]),
    Proof(Deep, 0.3),
    LastProof,
    Models(&[6, 10, 16]),
    LargeNumbers,
];

impl Effort {
    /// The attempts, in order.
    pub(super) fn plan(self, expects_model: bool) -> impl Iterator<Item = Attempt> {
        let opening =
            if expects_model && self != Effort::Minimal { MODEL_FIRST } else { PROOF_FIRST };
        let rest = match self {
            Effort::Minimal => MINIMAL,
            Effort::Quick => QUICK,
            Effort::Moderate => &FULL[..5],
            Effort::Full => FULL,
        };
        opening.into_iter().chain(rest.iter().copied())
    }
}
