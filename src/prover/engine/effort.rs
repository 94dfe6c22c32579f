//! How hard to try a query, and the attempts that this comes to.

use super::proof::Strength::{self, Deep, Ground, Near, Regions, Whole};

/// How hard to try before the answer is `unknown`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effort {
    /// Only a model of up to three elements a type, and no attempt at a proof.
    SmallModel,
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
    /// Every goal from its own few assumptions, in one question.
    FirstProof,
    /// A model at one of these levels of size, with small numbers, within so many conflicts.
    Models(&'static [u32], u32),
    /// Z3's search for what those may have missed, at no higher level than this.
    AnyNumbers(u32),
    /// A model in which a sum counts any number of like elements.
    Crowds,
}

use Attempt::{AnyNumbers, Crowds, FirstProof, LastProof, Models, Proof};

// A small model is found with few conflicts or not at all, and for less than a proof that fails.
const MODEL_FIRST: [Attempt; 2] = [Models(&[0, 1], 100), FirstProof];
const PROOF_FIRST: [Attempt; 2] = [FirstProof, Models(&[1], 40)];
const SMALL_MODEL: [Attempt; 2] = [Models(&[1], 40), Models(&[2], 100)];
const MINIMAL: [Attempt; 4] =
    [Models(&[2], 60), Proof(Near, 0.06), Proof(Ground, 0.15), Models(&[3], 400)];
// The lemmas of sums make a proof that fails dearer than any small model.
const MINIMAL_WITH_SUMS: [Attempt; 4] =
    [Models(&[2], 60), Models(&[3], 400), Proof(Near, 0.06), Proof(Ground, 0.15)];
const QUICK: [Attempt; 4] = [Proof(Whole, 0.005), AnyNumbers(2), Proof(Regions, 0.06), Crowds];
const MODERATE: [Attempt; 5] =
    [Proof(Whole, 0.02), Models(&[4], 2_000), AnyNumbers(4), Proof(Regions, 0.1), Crowds];
const FULL: [Attempt; 4] =
    [Proof(Deep, 0.3), LastProof, Models(&[6, 10, 16], 4_000), AnyNumbers(16)];

impl Effort {
    /// The attempts, in order.
    pub(super) fn plan(self, expects_model: bool, has_sums: bool) -> Vec<Attempt> {
        let opening: &[Attempt] = if expects_model { &MODEL_FIRST } else { &PROOF_FIRST };
        let minimal: &[Attempt] = if has_sums { &MINIMAL_WITH_SUMS } else { &MINIMAL };
        let stages: &[&[Attempt]] = match self {
            Effort::SmallModel => &[&SMALL_MODEL],
            Effort::Minimal => &[&PROOF_FIRST, minimal],
            Effort::Quick => &[opening, minimal, &QUICK],
            Effort::Moderate => &[opening, minimal, &MODERATE],
            Effort::Full => &[opening, minimal, &MODERATE, &FULL],
        };
        stages.concat()
    }
}
