//! Puts the obligations to Boogie, and weighs its answers against the direct ones.

use super::{Demand, Inquiry, Kind, Obligation, Part, Subject};
use crate::prover::boogie::{self, Task};
use crate::prover::engine::{Answer, Backend, Engine, Reason};
use crate::prover::solver::Fault;
use crate::spec::query::CallId;
use crate::spec::{OperationId, Spec};

/// An obligation under a title and an explanation for the reader of a printed program.
pub fn task<'a>(spec: &Spec, subject: &Subject, obligation: &'a Obligation) -> Task<'a> {
    let name = |operation: OperationId| &spec.operations[operation].name;
    let calls = &obligation.query.calls;
    let meaning = match (subject.kind, obligation.part) {
        (_, Part::KeptBy(call)) => format!(
            "{} keeps the precondition of a concurrent {}",
            name(calls[call]),
            name(calls[call.other()])
        ),
        (_, Part::Between(call)) => format!(
            "a commit of {} keeps what a running {} knows",
            name(calls[call]),
            name(calls[call.other()])
        ),
        (_, Part::Commit) => {
            format!("what {} knows makes its commit right", name(calls[CallId::FIRST]))
        }
        (_, Part::Race(call)) => {
            format!("{} commits as if it ran alone, in one interleaving", name(calls[call]))
        }
        (_, Part::Unproved) => "a part of a proof that failed".into(),
        (_, Part::Reflexive) => "a state equals itself".into(),
        (_, Part::Symmetric) => "equality is symmetric".into(),
        (_, Part::Transitive) => "equality is transitive".into(),
        (_, Part::InvariantAgrees) => "the invariant agrees on equal states".into(),
        (_, Part::PreconditionAgrees(operation)) => {
            format!("the precondition of {} agrees on equal states", name(operation))
        }
        (_, Part::EffectAgrees(operation)) => {
            format!("{} keeps equal states equal", name(operation))
        }
        (_, Part::Exists) => "such a state exists".into(),
        (_, Part::Enabled(call)) => format!("the call of {} is allowed", name(calls[call])),
        (Kind::Axioms, _) => "the axioms and the invariant can hold together".into(),
        (Kind::Start, _) => "every initial state meets the invariant".into(),
        (Kind::Safety, _) => "the call keeps the invariant".into(),
        (Kind::Absurdity, _) => "the call can run".into(),
        (Kind::Completeness, _) => "any two outcomes of the call are equal".into(),
        (Kind::Totality, _) => "an enabled call has an outcome".into(),
        (Kind::Opposition, _) => "both calls can be enabled in one state".into(),
        (Kind::Commutativity, _) => "both orders of the effects end in equal states".into(),
        (Kind::Equals | Kind::Stability | Kind::Example, _) => "the outcome is as stated".into(),
    };
    let expected_to_hold = obligation.demand != Demand::Witness;
    Task { title: subject.title(spec), meaning, query: &obligation.query, expected_to_hold }
}

/// Does nothing unless the back end involves Boogie. Totality needs a quantifier over states, so it
/// stays with Z3.
pub(super) fn consult(engine: &Engine, inquiries: &mut [Inquiry]) -> Result<(), Fault> {
    let (prover, spec) = (engine.prover, &*engine.spec);
    let (Some(program), settings) = (&prover.boogie, &prover.settings) else { return Ok(()) };
    let is_asked = |it: &Obligation| !it.query.needs_outcome && it.part != Part::Unproved;
    let tasks = inquiries.iter().flat_map(|inquiry| {
        inquiry.answers.iter().filter(|(obligation, _)| is_asked(obligation)).map(
            |(obligation, answer)| Task {
                expected_to_hold: !answer.is_possible(),
                ..task(spec, &inquiry.subject, obligation)
            },
        )
    });
    let tasks: Vec<Task> = tasks.collect();
    let verified = boogie::verify(
        program,
        Some(&prover.z3),
        spec,
        &tasks,
        settings.timeout,
        settings.jobs,
        &engine.cancel,
    )?;
    let answers = inquiries
        .iter_mut()
        .flat_map(|inquiry| &mut inquiry.answers)
        .filter(|(obligation, _)| is_asked(obligation));
    for ((_, answer), is_verified) in answers.zip(verified) {
        if is_verified {
            *answer = if answer.is_possible() {
                Answer::Unknown(Reason::Contradiction.into())
            } else {
                Answer::Impossible
            };
        } else if answer.is_impossible() && settings.backend == Backend::Boogie {
            *answer = Answer::Unknown(Reason::BoogieFailed.into());
        }
    }
    Ok(())
}
