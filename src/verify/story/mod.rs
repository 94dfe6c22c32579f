//! Tells each failed check as a small, true story, in a form that every output format can show.

mod allowance;
mod builder;
mod clauses;
mod conflict;
mod context;
mod contradiction;
mod counterexample;
mod doubt;
mod fault;
mod frame_hint;
mod given;
mod interleaving;
pub mod notes;
mod race;
mod statements;
mod vacuity;

pub use counterexample::{
    AttemptResult, Contrast, ContrastSides, Counterexample, EffectRole, Given, Highlight, Moment,
    StateRole,
};

use super::memo::Memo;
use super::reach::KnownRuns;
use crate::prover::engine::{Engine, Search};
use crate::spec::OperationId;
use crate::text::diagnostic::Label;
use crate::verify::check::{Check, Footprints, Kind, Part, Results};
use crate::verify::reach::Reach;

#[derive(Clone, Debug, Default)]
pub struct Story {
    /// One line, such as "two concurrent withdraw calls break the invariant".
    pub headline: String,
    /// For a conflict, what kind of trouble it is.
    pub harm: Option<Harm>,
    pub counterexample: Option<Counterexample>,
    /// The first is where the check fails.
    pub labels: Vec<Label>,
    pub notes: Vec<String>,
    pub help: Option<String>,
    /// Whether it can happen from `@start`, if that was asked.
    pub reach: Option<Reach>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Harm {
    BreaksInvariant,
    Diverges,
    /// On a database: a call leaves another state than it would have alone.
    WrongResult,
    /// A precondition stops holding, and nothing worse was found. A note says what is proved.
    PreconditionOnly,
}

/// What every story of one run draws on.
pub struct Narrator<'a> {
    pub engine: &'a Engine<'a>,
    pub verdict: &'a Results,
    pub footprints: &'a Footprints,
    /// How many calls from `@start` to look for a way to the failure.
    pub depth: usize,
    runs: KnownRuns,
    /// For a call in flight and one made meanwhile, whether the second could bring harm about; by
    /// whether the story had spent its allowance.
    closers: Memo<(OperationId, OperationId, bool), allowance::Estimate>,
    /// Whether an operation's effect has an outcome wherever it arrives.
    always_applies: Memo<OperationId, bool>,
}

impl<'a> Narrator<'a> {
    pub fn new(
        engine: &'a Engine<'a>,
        verdict: &'a Results,
        footprints: &'a Footprints,
        depth: usize,
    ) -> Narrator<'a> {
        let (runs, closers, always_applies) = Default::default();
        Narrator { engine, verdict, footprints, depth, runs, closers, always_applies }
    }

    /// The story of a check that is refuted or unknown.
    pub fn tell(&self, check: &Check) -> Story {
        let Some(failure) = check.failure() else { return doubt::tell(self.engine, check) };
        let (obligation, Some(any)) = (&failure.obligation, &failure.found) else {
            return contradiction::tell(self.engine, &check.subject, &failure.obligation.query);
        };
        let query = &obligation.query;
        if let Part::Race(victim) = obligation.part {
            return self.interleaving(query, victim, any);
        }
        let smallest = || self.engine.find(query, &Search::SMALLEST).unwrap_or_else(|| any.clone());
        match check.subject.kind {
            Kind::Stability => self.stability(obligation, smallest),
            Kind::Commutativity => self.commutativity(query, smallest()),
            _ => self.fault(&check.subject, obligation, smallest()),
        }
    }
}
