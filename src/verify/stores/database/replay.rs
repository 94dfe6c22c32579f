//! Stages a model of a race in the interpreter, in the most natural way that goes wrong.

use itertools::Itertools;

use super::Transactions;
use super::interpreter::{Anomaly, Database};
use super::race::Cast;
use super::split::Gap;
use crate::prover::engine::Engine;
use crate::spec::eval::Undecided;
use crate::spec::history::Call;
use crate::spec::history::database::{Interleaving, SessionId, StepOutcome};
use crate::spec::query::{CallId, Model};
use crate::spec::transaction::Step;
use crate::verify::check::START;

/// The call that goes wrong is opened first.
pub const VICTIM: SessionId = SessionId(0);
const WHOLE: usize = usize::MAX;

pub struct Replayed {
    pub interleaving: Interleaving,
    pub anomaly: Anomaly,
}

/// How the others get inside the victim.
#[derive(Clone, Copy)]
enum Staging {
    /// They run while it pauses before this step.
    Pause(usize),
    /// It pauses likewise. The other runs up to its commit, and makes the victim's next statements wait.
    Wait(usize),
    /// They run while this step has begun and has not locked anything.
    Slow(usize),
}

/// `None` unless every call commits, the victim alone goes wrong, and it does not without the breaker.
pub fn replay(
    engine: &Engine,
    transactions: &Transactions,
    cast: &Cast,
    gap: Gap,
    model: &Model,
) -> Option<Replayed> {
    let steps = &transactions[cast.victim].steps;
    let stagings = match gap {
        Gap::Before(step) => vec![Staging::Pause(step)],
        Gap::Within(step) => vec![Staging::Wait(step), Staging::Slow(step)],
        Gap::AfterSnapshot => {
            let effect =
                steps.iter().position(|it| matches!(it, Step::Write(_))).unwrap_or(steps.len());
            let first =
                steps.iter().position(|it| it.touches_state() || it.takes_locks()).unwrap_or(0);
            let pauses =
                (first + 1..=effect.max(first + 1).min(steps.len())).rev().map(Staging::Pause);
            pauses.chain([Staging::Wait(0), Staging::Slow(0)]).collect()
        }
    };
    let call = |call: CallId, operation| {
        Call { operation, arguments: model.arguments[call].clone() }.declared(&engine.spec)
    };
    let others = cast
        .other_calls()
        .into_iter()
        .zip(&cast.others)
        .map(|(id, &operation)| call(id, operation));
    let others = others.collect_vec();
    engine.evaluate(&model.world, |evaluator| {
        let run = |staging: Staging, others: &[Call]| {
            let mut database = Database::new(
                &engine.spec,
                evaluator,
                transactions,
                &model.world,
                model.states[START].clone(),
            );
            database.open(call(cast.victim_call(), cast.victim));
            (stage(&mut database, staging, others) == Ok(true)).then_some(())?;
            let (session, anomaly) = database.anomalies.into_iter().exactly_one().ok()?;
            (session == VICTIM).then_some(Replayed { interleaving: database.history, anomaly })
        };
        let mut bystanders = others.clone();
        bystanders.remove(cast.breaker);
        stagings.into_iter().find_map(|staging| {
            run(staging, &others).filter(|_| run(staging, &bystanders).is_none())
        })
    })
}

/// Whether it went as staged, and all have committed.
fn stage(database: &mut Database, staging: Staging, others: &[Call]) -> Result<bool, Undecided> {
    let (Staging::Pause(step) | Staging::Wait(step) | Staging::Slow(step)) = staging;
    let mut is_on_course = database.run_until(VICTIM, step)?;
    if let (Staging::Slow(_), true) = (staging, is_on_course) {
        database.start(VICTIM)?;
    }
    for call in others {
        let other = database.open(call.clone());
        if let Staging::Wait(_) = staging {
            let [own, theirs] = [VICTIM, other].map(|id| database.transaction(id).steps.len());
            is_on_course = is_on_course
                && others.len() == 1
                && database.run_until(other, theirs)?
                && !database.run_until(VICTIM, own)?;
            is_on_course &= database
                .history
                .actions()
                .last()
                .is_some_and(|it| it.outcome == StepOutcome::WaitsFor(other));
        }
        is_on_course = is_on_course && database.run_until(other, WHOLE)?;
    }
    Ok(is_on_course && database.run_until(VICTIM, WHOLE)?)
}
