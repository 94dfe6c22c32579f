//! Finds what the author of a spec may not have decided, and asks about it with examples.

mod probes;
mod readings;

use std::cmp::Reverse;
use std::collections::BTreeSet;

use itertools::Itertools;
use serde::Serialize;

use crate::assist::variants::{EditableSpec, SpecVersion};
use crate::language::syntax::tree::Section;
use crate::prover::engine::Engine;
use crate::prover::solver::Fault;
use crate::spec::{OperationId, Outcome};
use crate::verify::check::{self, Check, Kind, Results, Subject};
use crate::verify::examples::{Behaviour, Sketch};
use probes::Probe;
use readings::Reading;

const MOST_OUTCOMES: usize = 4;
/// An example states what this many of the readings need to give their outcomes.
const MOST_SERVED: usize = 8;

#[derive(Serialize)]
pub struct Question {
    pub operation: String,
    /// Whether the spec itself allows several of the outcomes.
    pub open: bool,
    /// With `expect ?;` for its outcome.
    pub example: String,
    pub outcomes: Vec<PossibleOutcome>,
}

#[derive(Serialize)]
pub struct PossibleOutcome {
    /// `refused;`, or some `expect` clauses.
    pub outcome: String,
    /// Whether the spec allows it.
    pub as_written: bool,
    /// The other readings that give it, the likeliest first.
    pub readings: Vec<String>,
    /// The whole example with this outcome.
    pub example: String,
}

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
}

/// The readings of one operation, and where they part.
struct OperationReadings<'p> {
    id: OperationId,
    is_complete: bool,
    readings: Vec<Reading<'p>>,
    probes: Vec<Probe>,
}

/// At most `most` questions: open effects first, then those that rule out the most.
pub fn clarify(
    engine: &Engine,
    source: EditableSpec,
    alternatives: &[SpecVersion],
    most: usize,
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
    let surveys = engine.map(&ids, |&id| survey(engine, source, &verdict, id, alternatives));
    let ranked = surveys.iter().flat_map(|it| it.by_worth().map(move |ranked| (ranked, it)));
    let ranked = ranked.sorted_by_key(|((worth, probe), _)| Reverse((probe.is_open(), *worth)));
    let mut ranked = ranked.map(|((_, probe), survey)| (survey, probe));
    let questions = ranked.by_ref().filter_map(|(survey, probe)| survey.question(engine, probe));
    Ok(Questionnaire {
        questions: questions.take(most).collect(),
        more: ranked.count(),
        contradicted: contradicted.iter().map(name).collect(),
        faulty: faulty.unique().map(name).collect(),
        undecided: undecided.unique().map(name).collect(),
    })
}

fn survey<'p>(
    engine: &Engine<'p>,
    source: EditableSpec,
    verdict: &Results,
    id: OperationId,
    alternatives: &[SpecVersion],
) -> OperationReadings<'p> {
    let subject = Subject::new(Kind::Completeness, &[id]);
    let check = verdict.checks.iter().find(|check| check.subject == subject);
    let incomplete = check.and_then(|check| check.failure());
    let readings = readings::readings(engine, source, verdict, id, alternatives);
    let probes = probes::probes(engine, id, incomplete, &readings);
    OperationReadings { id, is_complete: incomplete.is_none(), readings, probes }
}

impl OperationReadings<'_> {
    /// Each time, the probe whose answer rules out the most among the readings that are left.
    fn by_worth(&self) -> impl Iterator<Item = (u32, &Probe)> {
        let mut left = BTreeSet::from_iter(0..self.readings.len());
        let mut probes = self.probes.iter().collect_vec();
        std::iter::from_fn(move || {
            let worth = |probe: &Probe| -> u32 {
                let split = probe.dissent.keys().filter(|at| left.contains(at));
                split.map(|&at| self.readings[at].worth).sum()
            };
            let best =
                probes.iter().position_min_by_key(|it| Reverse((it.is_open(), worth(it))))?;
            let probe = probes.remove(best);
            let worth = worth(probe);
            left.retain(|at| !probe.dissent.contains_key(at));
            (worth > 0 || probe.is_open()).then_some((worth, probe))
        })
    }

    /// `None` if the example cannot be written so that the spec is proved to keep it.
    fn question(&self, engine: &Engine, probe: &Probe) -> Option<Question> {
        let mut groups: Vec<(&Behaviour, Vec<&Reading>)> =
            probe.as_written.iter().map(|behaviour| (behaviour, Vec::new())).collect();
        for (&at, behaviour) in &probe.dissent {
            match groups.iter_mut().find(|(known, _)| probe.are_alike(engine, known, behaviour)) {
                Some((_, readings)) => readings.push(&self.readings[at]),
                None => groups.push((behaviour, vec![&self.readings[at]])),
            }
        }
        // All the entries that any reading changes, so that one answer rules out all the others.
        let states = groups.iter().filter_map(|(behaviour, _)| behaviour.state());
        let cells = engine.evaluate(&probe.scene.world, |it| probe.scene.changes(&it, states));
        let mut sketch = Sketch::new(engine, &probe.scene, &cells)?;
        let outcomes = groups.iter().map(|(it, _)| sketch.outcome(it, &cells)).collect_vec();

        let allowed = Outcome::Expect(Vec::new());
        let others = groups.iter().zip(&outcomes).flat_map(|((_, readings), outcome)| {
            readings.iter().map(move |reading| (Reverse(reading.worth), &reading.engine, outcome))
        });
        let others = others.sorted_by_key(|it| it.0).take(MOST_SERVED).map(|it| (it.1, it.2));
        let cases = [(engine, &outcomes[0])].into_iter().chain(others).map(|(engine, outcome)| {
            let is_certain = self.is_complete || matches!(outcome, Outcome::Refused);
            (engine, if is_certain { outcome } else { &allowed })
        });
        let cases = cases.collect_vec();
        if !sketch.holds(engine, cases[0].1) {
            return None;
        }
        sketch.trim(&cases);

        let answers = groups.iter().zip(&outcomes).enumerate();
        let answers = answers.map(|(at, ((_, readings), outcome))| PossibleOutcome {
            outcome: sketch.clauses(outcome).join(" "),
            as_written: at < probe.as_written.len(),
            readings: readings.iter().map(|reading| reading.summary.clone()).unique().collect(),
            example: sketch.text(outcome),
        });
        let outcomes = answers.unique_by(|it| it.outcome.clone()).take(MOST_OUTCOMES).collect_vec();
        (outcomes.len() > 1).then(|| Question {
            operation: engine.spec.operations[self.id].name.clone(),
            open: probe.is_open(),
            example: sketch.text(&Outcome::Blank),
            outcomes,
        })
    }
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
