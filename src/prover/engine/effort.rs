//! How hard to try a query, and the attempts that this comes to.

/// How hard to try before the answer is `unknown`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Effort {
    /// One cheap attempt at a proof, and no search for a model.
    ProofOnly,
    /// Also the smallest models, and a short try of the whole problem.
    Quick,
    /// Also models of four elements.
    Moderate,
    /// Everything, until the time is up.
    #[default]
    Full,
}

/// One way to decide a query. A share is of the time that is left.
#[derive(Clone, Copy)]
pub(super) enum Attempt {
    /// A proof from ground instances of the relevant assumptions.
    Ground(f32),
    /// The same with many more instances.
    Deep(f32),
    /// A model at one of these levels of size.
    Models(&'static [u32]),
    /// The whole problem, with its quantifiers.
    Whole(f32),
}

use Attempt::{Deep, Ground, Models, Whole};

const MODEL_FIRST: &[Attempt] = &[Models(&[0]), Ground(0.15), Models(&[1, 2])];
const PROOF_FIRST: &[Attempt] = &[Ground(0.15), Models(&[0, 1, 2])];
const TO_THE_END: &[Attempt] = &[
    Models(&[3]),
    Whole(0.02),
    Models(&[4]),
    Ground(0.3),
    Deep(0.4),
    Whole(0.7),
    Models(&[6, 10, 16]),
];

impl Effort {
    /// The attempts, in order.
    pub(super) fn plan(self, expects_model: bool) -> impl Iterator<Item = Attempt> {
        let opening = if expects_model { MODEL_FIRST } else { PROOF_FIRST };
        let stages: [&[Attempt]; 2] = match self {
            Effort::ProofOnly => [&[Ground(0.125)], &[]],
            Effort::Quick => [PROOF_FIRST, &[Whole(0.02)]],
            Effort::Moderate => [opening, &TO_THE_END[..2]],
            Effort::Full => [opening, TO_THE_END],
        };
        stages.into_iter().flatten().copied()
    }
}
