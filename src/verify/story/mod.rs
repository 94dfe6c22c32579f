//! Tells each failed check as a small, true story, in a form that every output format can show.

mod conflict;
mod contradiction;
mod doubt;
mod fault;
mod frame_hint;
pub mod notes;
mod race;
mod scene;
mod vacuity;

use crate::prover::engine::{Engine, Search};
use crate::spec::query::{CallId, Model, Query};
use crate::text::diagnostic::Label;
use crate::text::source::Span;
use crate::verify::check::{Check, Footprints, Kind, Results};

#[derive(Clone, Debug, Default)]
pub struct Story {
    /// One line, such as "two concurrent withdraw calls break the invariant".
    pub headline: String,
    /// For a conflict, what kind of trouble it is.
    pub harm: Option<Harm>,
    /// The constants and the open functions that matter, as `name = value`.
    pub given: Vec<String>,
    pub steps: Vec<Step>,
    /// Two states side by side.
    pub contrast: Option<Contrast>,
    /// The first is where the check fails.
    pub labels: Vec<Label>,
    pub notes: Vec<String>,
    pub help: Option<String>,
    pub evidence: Option<Evidence>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Harm {
    BreaksInvariant,
    Diverges,
    /// A precondition stops holding, and nothing worse was found. A note says what is proved.
    PreconditionOnly,
}

/// Where a step happens.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lane {
    Everywhere,
    A,
    B,
}

#[derive(Clone, Debug)]
pub struct Step {
    pub lane: Lane,
    /// Such as `start`, `replica A` or `B receives`.
    pub label: String,
    /// Such as `withdraw(Client1, 1)`.
    pub call: Option<String>,
    /// The entries that matter, as `balances[Client1] = 0`.
    pub entries: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct Contrast {
    pub titles: [String; 2],
    /// An entry, and its value on each side.
    pub rows: Vec<[String; 3]>,
}

/// The replayed model behind a story.
#[derive(Clone, Debug)]
pub struct Evidence {
    pub query: Query,
    pub model: Model,
    /// The clause that fails, down to its smallest false part in the spec's own text.
    pub violated: Option<Span>,
    /// The quantified variables for which it fails.
    pub bindings: Vec<(String, String)>,
}

impl Evidence {
    /// The calls applied to reach a state.
    pub fn calls_before(&self, state: usize) -> Vec<CallId> {
        match self.query.states[state] {
            crate::spec::query::StateOrigin::After { from, call } => {
                [self.calls_before(from), vec![call]].concat()
            }
            _ => Vec::new(),
        }
    }
}

/// What every story of one run draws on.
pub struct Narrator<'a> {
    pub engine: &'a Engine<'a>,
    pub verdict: &'a Results,
    pub footprints: &'a Footprints,
    /// How many calls from `@start` to look for a way to the failure.
    pub depth: usize,
}

impl Narrator<'_> {
    /// The story of a check that is refuted or unknown.
    pub fn tell(&self, check: &Check) -> Story {
        let Some(failure) = check.failure() else { return doubt::tell(&self.engine.spec, check) };
        let (obligation, Some(any)) = (&failure.obligation, &failure.found) else {
            return contradiction::tell(self.engine, &check.subject, &failure.obligation.query);
        };
        let query = &obligation.query;
        let smallest = || self.engine.find(query, &Search::SMALLEST).unwrap_or_else(|| any.clone());
        match check.subject.kind {
            Kind::Stability => self.stability(obligation, smallest),
            Kind::Commutativity => self.commutativity(query, smallest()),
            _ => self.fault(&check.subject, obligation, smallest()),
        }
    }
}
