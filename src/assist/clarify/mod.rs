//! Finds what the author of a spec may not have decided, and asks about it with examples.

mod doubts;
mod probes;
mod question;
mod readings;
mod selection;

use std::collections::BTreeSet;
use std::time::Instant;

use itertools::Itertools;
use serde::Serialize;

pub use question::{PossibleOutcome, Question};

use crate::assist::variants::{EditableSpec, SpecVersion, Variants};
use crate::language::syntax::tree::Section;
use crate::prover::engine::Engine;
use crate::prover::solver::Fault;
use crate::spec::OperationId;
use crate::verify::check::{self, Check, Kind};

#[derive(Serialize)]
pub struct Questionnaire {
    pub questions: Vec<Question>,
    /// How many more questions there are.
    pub more: usize,
    /// The operations that break an example. They are in for a change, so nothing is asked of them.
    pub contradicted: Vec<String>,
    /// The operations with a fault that no answer can mend.
    pub faulty: Vec<String>,
    /// The operations with an undecided check, of which there may be more to ask.
    pub undecided: Vec<String>,
    /// Whether the time ran out, so that there may be more to ask.
    pub out_of_time: bool,
}

/// At most `most` questions: open effects first, then the likeliest oversights.
pub fn clarify(
    engine: &Engine,
    source: EditableSpec,
    alternatives: &[SpecVersion],
    most: usize,
) -> Result<Questionnaire, Fault> {
    clarify_until(engine, source, alternatives, most, None)
}

/// The same, of the operations that are looked at before the deadline.
pub fn clarify_until(
    engine: &Engine,
    source: EditableSpec,
    alternatives: &[SpecVersion],
    most: usize,
    deadline: Option<Instant>,
) -> Result<Questionnaire, Fault> {
    let (spec, verdict) =
        (source.spec, check::run_without_pairs(engine, &check::Options::default())?);
    let broken = verdict.checks.iter().filter(|it| it.is_fault() && it.subject.example.is_some());
    let contradicted: BTreeSet<_> = broken.flat_map(|it| it.subject.operations.clone()).collect();
    let is_beyond_asking = |it: &&Check| {
        it.is_fault() && !matches!(it.subject.kind, Kind::Completeness | Kind::Example)
    };
    let faulty =
        verdict.checks.iter().filter(is_beyond_asking).flat_map(|it| &it.subject.operations);
    let open = verdict.checks.iter().filter(|it| it.leaves_verdict_open(spec));
    let undecided = open.filter_map(|it| it.subject.operations.iter().exactly_one().ok());
    let name = |&id: &OperationId| spec.operations[id].name.clone();

    let ids = spec.operations.keys().filter(|id| !contradicted.contains(id)).collect_vec();
    let surveys = engine.map(&ids, |&id| {
        let is_in_time = deadline.is_none_or(|deadline| Instant::now() < deadline);
        is_in_time.then(|| readings::ambiguities(engine, source, &verdict, id, alternatives))
    });
    let is_cut_short = surveys.iter().any(Option::is_none);
    let ambiguities =
        selection::that_arise(engine, surveys.into_iter().flatten().flatten().collect());

    let incomplete = verdict.checks.iter().filter(|check| {
        check.subject.kind == Kind::Completeness
            && !contradicted.contains(&check.subject.operations[0])
    });
    let (mut questions, mut more) = (Vec::new(), 0);
    for failure in incomplete.filter_map(Check::failure) {
        if questions.len() == most {
            more += 1;
        } else if let Some(probe) = probes::open_probe(engine, failure) {
            questions.extend(question::question(engine, &probe, None));
        }
    }
    for ambiguity in selection::ranked(ambiguities) {
        let (id, situation) = (ambiguity.id, &ambiguity.situation);
        if !selection::is_wanted(&ambiguity, questions.len() + more) || engine.cancel.is_cancelled()
        {
            break;
        } else if questions.len() == most {
            more += 1;
        } else if let Some(probe) =
            probes::probe(engine, &ambiguity, readings::is_complete(&verdict, id))
        {
            let when =
                situation.as_bool().is_none().then(|| Variants::of(source, id).show(situation));
            questions.extend(question::question(engine, &probe, when));
        }
    }
    Ok(Questionnaire {
        questions,
        more,
        contradicted: contradicted.iter().map(name).collect(),
        faulty: faulty.unique().map(name).collect(),
        undecided: undecided.unique().map(name).collect(),
        out_of_time: is_cut_short || engine.cancel.is_cancelled(),
    })
}

/// The spec's text with more entries in `@examples`.
pub fn with_examples(source: EditableSpec, examples: &[&str]) -> String {
    let mut text = source.text().to_owned();
    if !text.ends_with('\n') {
        text.push('\n');
    }
    if source.syntax.sections.iter().all(|(section, _)| *section != Section::Examples) {
        text.push_str("\n@examples\n");
    }
    examples.iter().fold(text, |text, example| text + "\n" + example)
}
