//! Other readings of an operation: what its author might just as well have written.

use itertools::Itertools;

use crate::assist::variants::usefulness::still_acts;
use crate::assist::variants::{
    Edit, EditableSpec, OperationDiff, SpecVersion, VariantChecker, Variants, weight,
};
use crate::prover::engine::{Effort, Engine};
use crate::spec::{Expr, Operation, OperationId};
use crate::verify::check::{Kind, Results, Status, Subject};

/// How much it is worth to rule out a reading.
mod worth {
    /// Zero, a negative number, the same key twice, `<` for `<=`; and what somebody did write.
    pub const LIKELY: u32 = 16;
    /// Who may call, and whether a number replaces another or adds to it.
    pub const DESIGN: u32 = 8;
    /// A call that finds a flag already set, or not yet.
    pub const FLAG: u32 = 4;
    pub const LOGICAL: u32 = 2;
    pub const REMOTE: u32 = 1;
}

/// Of one operation. The likeliest are tried first.
const MOST_TRIED: usize = 200;

pub struct Reading<'p> {
    /// For the spec with this reading of the operation.
    pub engine: Engine<'p>,
    pub summary: String,
    pub worth: u32,
}

/// The readings that pass every check and example that the operation passes, the likeliest first.
pub fn readings<'p>(
    engine: &Engine<'p>,
    source: EditableSpec,
    verdict: &Results,
    id: OperationId,
    alternatives: &[SpecVersion],
) -> Vec<Reading<'p>> {
    let (spec, variants) = (source.spec, Variants::of(source, id));
    // An open effect is a question of its own, and its variants would only be open too.
    let completeness = Subject::new(Kind::Completeness, &[id]);
    let is_complete = !verdict.checks.iter().any(|it| it.subject == completeness && it.is_fault());
    let edits = (variants.boundary_guards().into_iter())
        .map(|(edit, guard)| (worth_of_guard(&guard), edit))
        .chain(variants.redesigns().into_iter().map(|edit| (worth::DESIGN, edit)))
        .chain(variants.mutations().into_iter().map(|edit| (worth_of_mutation(&edit), edit)))
        .filter(|(_, edit)| is_complete || edit.is_to_precondition)
        .sorted_by_key(|(worth, _)| std::cmp::Reverse(*worth))
        .take(MOST_TRIED)
        .filter_map(|(worth, edit)| Some((worth, variants.edited([&edit])?, edit.summary)));
    let written = alternatives.iter().filter_map(|it| {
        Some((worth::LIKELY, as_written_in(&it.text, source, id)?, format!("as in {}", it.name)))
    });

    let passed = verdict.checks.iter().filter(|check| {
        let is_called = |at: usize| spec.examples[at].calls.iter().any(|(called, _)| *called == id);
        check.status() == Status::Proved
            && check.subject.example.map_or(check.subject.operations == [id], is_called)
    });
    let mut checker = VariantChecker::new(
        engine,
        id,
        passed.map(|it| it.subject.clone()).collect(),
        Effort::Moderate,
    );
    let mut readings = Vec::new();
    for (worth, operation, summary) in written.chain(edits) {
        if checker.has_given_up() {
            break;
        }
        let admitted = checker.admit(operation);
        let admitted =
            admitted.filter(|it| still_acts(it, id, &spec.operations[id], Effort::Moderate));
        readings.extend(admitted.map(|engine| Reading { engine, summary, worth }));
    }
    readings
}

fn worth_of_guard(guard: &Expr) -> u32 {
    if guard.variables().is_empty() { worth::LIKELY } else { worth::FLAG }
}

fn worth_of_mutation(edit: &Edit) -> u32 {
    let moves_boundary = edit.splices.iter().all(|(_, new)| new.starts_with(['<', '>']));
    match edit.weight {
        weight::COMPARATIVE if moves_boundary => worth::LIKELY,
        weight::LOGICAL => worth::LOGICAL,
        _ => worth::REMOTE,
    }
}

/// The procedure of the same name in another text, if it fits this spec's declarations.
fn as_written_in(text: &str, source: EditableSpec, id: OperationId) -> Option<Operation> {
    let own = &source.spec.operations[id];
    let (file, _) = crate::language::syntax::parse_spec(text, Default::default());
    let procedure = file.operations.iter().find(|procedure| procedure.name.text == own.name)?;
    let operation = source.operation(&text[procedure.span.range()])?;
    OperationDiff::take_same_arguments(own, &operation).then_some(operation)
}
