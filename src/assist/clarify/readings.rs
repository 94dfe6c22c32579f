//! Other readings of an operation: what its author might just as well have written.

use itertools::Itertools;

use super::doubts::{Doubt, doubts, worth};
use crate::assist::variants::usefulness::{changes, made};
use crate::assist::variants::{
    Edit, EditableSpec, Nature, OperationDiff, SpecVersion, VariantChecker, Variants,
};
use crate::prover::engine::{Effort, Engine};
use crate::spec::query::Frame;
use crate::spec::{Expr, Operation, OperationId};
use crate::verify::check::{Kind, Results, START, Status, Subject};

pub struct Reading {
    pub operation: Operation,
    pub summary: String,
}

/// A situation in which some readings may part from the spec.
pub struct Ambiguity {
    pub id: OperationId,
    /// `true` if only the prover can say where.
    pub situation: Expr,
    /// Each passes every check and example that the operation passes.
    pub readings: Vec<Reading>,
    pub worth: u32,
    pub topic: String,
}

pub fn is_complete(verdict: &Results, id: OperationId) -> bool {
    let completeness = Subject::new(Kind::Completeness, &[id]);
    !verdict.checks.iter().any(|check| check.subject == completeness && check.is_fault())
}

pub fn ambiguities(
    engine: &Engine,
    source: EditableSpec,
    verdict: &Results,
    id: OperationId,
    alternatives: &[SpecVersion],
) -> Vec<Ambiguity> {
    let (spec, variants) = (source.spec, Variants::of(source, id));
    let passed = verdict.checks.iter().filter(|check| {
        let is_called = |at: usize| spec.examples[at].calls.iter().any(|(called, _)| *called == id);
        check.status() == Status::Proved
            && check.subject.example.map_or(check.subject.operations == [id], is_called)
    });
    let subjects = passed.map(|check| check.subject.clone()).collect_vec();
    let examples = subjects.iter().filter(|it| it.example.is_some()).cloned().collect_vec();
    let has_examples = !examples.is_empty();
    let [mut all_checks, mut examples] =
        [subjects, examples].map(|it| VariantChecker::new(engine, id, it, Effort::Moderate));

    let differs =
        |it: &Operation| !OperationDiff::new(engine, id, it).are_equivalent(Effort::Quick);
    let mut found = Vec::new();
    for SpecVersion { name, text } in alternatives {
        let written = as_written_in(text, source, id).filter(differs);
        let admitted = written.filter(|it| all_checks.admit(it.clone()).is_some());
        found.extend(admitted.map(|operation| Ambiguity {
            id,
            situation: Expr::bool(true),
            readings: vec![Reading { operation, summary: format!("as in {name}") }],
            worth: worth::LIKELY,
            topic: format!("{} in {name}", spec.operations[id].name),
        }));
    }
    // An open effect is a question of its own, and its variants would only be open too.
    let is_complete = is_complete(verdict, id);
    for Doubt { situation, edits, worth, topic } in doubts(&variants) {
        let read = |edit: Edit| {
            let operation =
                variants.edited(&[&edit]).filter(|_| is_complete || edit.is_to_precondition)?;
            let passes = match &edit.nature {
                // To refuse more calls can break nothing but an example.
                Nature::Guard(guard) => {
                    can_refuse(engine, id, &situation, guard)
                        && (!has_examples || examples.admit(operation.clone()).is_some())
                }
                _ => {
                    !all_checks.has_given_up()
                        && all_checks.admit(operation.clone()).is_some()
                        && differs(&operation)
                }
            };
            passes.then_some(Reading { operation, summary: edit.summary })
        };
        let readings = edits.into_iter().filter_map(read).collect_vec();
        if !readings.is_empty() {
            found.push(Ambiguity { id, situation, readings, worth, topic });
        }
    }
    found
}

/// Whether calls are allowed in `situation`, and the operation still acts under `guard`.
fn can_refuse(engine: &Engine, id: OperationId, situation: &Expr, guard: &Expr) -> bool {
    let (spec, modifies) = (&*engine.spec, &engine.spec.operations[id].modifies);
    let acts = if modifies.is_empty() { made(spec, id) } else { changes(spec, id, modifies) };
    [(made(spec, id), situation), (acts, guard)].into_iter().all(|(mut query, fact)| {
        query.assume(fact.clone(), Frame::at(START));
        engine.ask(&query, Effort::Quick).is_possible()
    })
}

/// The procedure of the same name in another text, if it fits this spec's declarations.
fn as_written_in(text: &str, source: EditableSpec, id: OperationId) -> Option<Operation> {
    let own = &source.spec.operations[id];
    let (file, _) = crate::language::syntax::parse_spec(text, Default::default());
    let procedure = file.operations.iter().find(|procedure| procedure.name.text == own.name)?;
    let operation = source.operation(&text[procedure.span.range()])?;
    OperationDiff::take_same_arguments(own, &operation).then_some(operation)
}
