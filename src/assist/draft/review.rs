//! Checks a draft, and puts its first failure into words for the model.

use itertools::Itertools;

use super::{Retell, prompt};
use crate::language::load::{self, Libraries};
use crate::prover::engine::{Engine, Prover};
use crate::prover::solver::Fault;
use crate::text::diagnostic;
use crate::verify::check::{self, Check, Footprints};
use crate::verify::story::Narrator;

/// What messages call a draft.
pub const NAME: &str = "draft.spec";

/// How far a draft is from passing, nearest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Distance {
    /// This many checks fail.
    Faulty(usize),
    Invalid,
    Truncated,
    Empty,
}

pub struct Objection {
    pub distance: Distance,
    /// One line, for the user.
    pub headline: String,
    /// The failure in full with advice for its kind, for the model.
    pub complaint: String,
}

/// `None` if the draft passes. Conflicts are findings about the application, so they pass.
pub fn review(
    prover: &Prover,
    libraries: &Libraries,
    retell: Retell,
    text: &str,
) -> Result<Option<Objection>, Fault> {
    let loaded = load::load_text(NAME, text, libraries);
    let Some(spec) = loaded.spec else {
        return Ok(loaded.diagnostics.iter().find(|found| found.is_error()).map(|error| {
            let complaint = diagnostic::render(error, &loaded.sources, false) + prompt::ON_INVALID;
            Objection { distance: Distance::Invalid, headline: error.message.clone(), complaint }
        }));
    };
    if spec.operations.is_empty() {
        let headline = "the spec has no operation".to_owned();
        let complaint = "Add a `procedure` for each thing that the application does.".into();
        return Ok(Some(Objection { distance: Distance::Invalid, headline, complaint }));
    }
    let engine = &Engine::new(prover, spec);
    let verdict = &check::run_without_pairs(engine, &check::Options::default())?;
    let fails = |check: &&Check| check.is_fault() || check.leaves_verdict_open(&engine.spec);
    let failures = verdict.checks.iter().filter(fails).collect_vec();
    Ok(failures.iter().min_by_key(|check| !check.is_fault()).map(|check| {
        let footprints = &Footprints::of(&engine.spec);
        let story = Narrator::new(engine, verdict, footprints, 0).tell(check);
        let advice = if check.is_fault() {
            prompt::advice(check.subject.kind)
        } else {
            prompt::ON_UNDECIDED
        };
        let title = check.subject.title(&engine.spec);
        Objection {
            distance: Distance::Faulty(failures.len()),
            complaint: format!(
                "The check `{title}` fails: {}\n{advice}",
                retell(&engine.spec, &story)
            ),
            headline: story.headline,
        }
    }))
}
