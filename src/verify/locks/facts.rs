//! What else a deployment needs to know: who enables whom, and what must not be delivered twice.

use std::cell::LazyCell;

use itertools::Itertools;
use typed_index_collections::TiVec;

use crate::prover::engine::{Answer, Effort, Engine};
use crate::spec::coordination::restriction::without_lets;
use crate::spec::query::{CallId, Frame, Query, StateId, StateOrigin};
use crate::spec::{Expr, KeysWhere, OperationId, Spec, VariableId};
use crate::verify::check::{START, obligation};

/// Those of which something was shown, and those of which it could not be decided.
#[derive(Clone, Debug)]
pub struct Listed<T> {
    pub shown: Vec<T>,
    pub undecided: Vec<T>,
}

impl<T> Default for Listed<T> {
    fn default() -> Self {
        Listed { shown: Vec::new(), undecided: Vec::new() }
    }
}

/// The items whose answer is a model.
fn list<T: Copy + Sync>(
    engine: &Engine,
    items: &[T],
    answer: impl Fn(T) -> Answer + Sync,
) -> Listed<T> {
    let answers = engine.map(items, |&item| match answer(item) {
        Answer::Unknown(_) => None,
        answer => Some(answer.is_possible()),
    });
    let with = |wanted| {
        items
            .iter()
            .zip(&answers)
            .filter(|(_, answer)| **answer == wanted)
            .map(|(item, _)| *item)
            .collect()
    };
    Listed { shown: with(Some(true)), undecided: with(None) }
}

pub fn dependencies(engine: &Engine) -> Listed<(OperationId, OperationId)> {
    let spec = &*engine.spec;
    let preconditions: TiVec<OperationId, _> = spec
        .operations
        .iter()
        .map(|op| Expr::all([&op.requires[..], &op.origin_requires].concat()))
        .collect();
    let candidates = preconditions.iter_enumerated().flat_map(|(id, precondition)| {
        let reads = precondition.variables();
        spec.operations
            .keys_where(move |other| other.modifies.iter().any(|v| reads.contains(v)))
            .map(move |on| (id, on))
    });
    list(engine, &candidates.collect_vec(), |(operation, on)| {
        let mut query = obligation::enabled(spec, &[]);
        let (earlier, later) = (query.add_call(on), query.add_call(operation));
        query.assume_made_at(spec, earlier, START);
        let after = query.apply(earlier, START);
        query.assume_made_at(spec, later, after);
        // A `let` never refuses a call: earlier, it would just have read something else.
        query.prove(
            without_lets(spec, operation, &preconditions[operation]),
            Frame::at(START).with_call(later),
        );
        engine.ask(&query, Effort::Moderate)
    })
}

/// The operations for which it is not proved that a duplicate, however late, changes nothing.
///
/// A state has *absorbed* a call if the call's effect leaves it as it is. The proof is by induction:
/// the call's own outcome has absorbed it, and every later step keeps that so.
pub fn not_idempotent(engine: &Engine) -> Listed<OperationId> {
    let writers = engine.spec.operations.keys_where(|op| !op.modifies.is_empty());
    list(engine, &writers.collect_vec(), |id| harmful_duplicate(engine, id))
}

/// The call that is delivered twice, in each query below.
const REPEATED: CallId = CallId::FIRST;

/// The answer to the first part of the induction that is not proved.
fn harmful_duplicate(engine: &Engine, id: OperationId) -> Answer {
    let (spec, operation) = (&*engine.spec, &engine.spec.operations[id]);
    let prove_absorbed = |query: &mut Query, state: StateId| {
        let again = query.apply(REPEATED, state);
        obligation::prove_equal(spec, query, &operation.modifies, state, again);
    };
    let mut at_once = obligation::enabled(spec, &[id]);
    let once = at_once.apply(REPEATED, START);
    prove_absorbed(&mut at_once, once);
    let answer = engine.ask(&at_once, Effort::Moderate);
    if !answer.is_impossible() {
        return answer;
    }

    let read = operation.ensures.iter().flat_map(Expr::variables);
    let touched = read.chain(operation.modifies.iter().copied()).collect_vec();
    let lasting = LazyCell::new(|| {
        operation.requires.iter().filter(|fact| lasts(engine, id, fact)).collect_vec()
    });
    for (mut query, next) in steps(spec, id, &touched) {
        prove_absorbed(&mut query, START);
        let absorbed = std::mem::take(&mut query.goals);
        query.assumptions.extend(absorbed);
        prove_absorbed(&mut query, next);
        if engine.ask(&query, Effort::Minimal).is_impossible() {
            continue;
        }
        query.assumptions.extend(Frame::at(START).claims(lasting.iter().copied()));
        let answer = engine.ask(&query, Effort::Moderate);
        if !answer.is_impossible() {
            return answer;
        }
    }
    // Totality is checked only where the precondition holds.
    engine.ask(&Query { needs_outcome: true, ..obligation::arrival(spec, id) }, Effort::Moderate)
}

/// Each way in which `variables` can change before the duplicate arrives, with the next state: by
/// a call, whose precondition the locks keep true, or by a harmless duplicate, up to `@equals`.
fn steps(spec: &Spec, id: OperationId, variables: &[VariableId]) -> Vec<(Query, StateId)> {
    let writers = spec
        .operations
        .keys_where(|other| other.modifies.iter().any(|variable| variables.contains(variable)));
    let step = |writer: Option<OperationId>| {
        let mut query = obligation::arrival(spec, id);
        let origin = writer.map_or(StateOrigin::EqualTo(START), |writer| {
            let call = query.add_call(writer);
            query.assume_enabled(spec, call, START);
            StateOrigin::After { from: START, call }
        });
        let next = query.add_state(origin);
        (query, next)
    };
    writers.map(Some).chain([None]).map(step).collect()
}

/// Whether a precondition stays true for good, such as that a row exists where none is deleted.
fn lasts(engine: &Engine, id: OperationId, fact: &Expr) -> bool {
    let variables = fact.variables().into_iter().collect_vec();
    steps(&engine.spec, id, &variables).into_iter().all(|(mut query, next)| {
        query.assume(fact.clone(), Frame::at(START));
        query.prove(fact.clone(), Frame::at(next));
        engine.ask(&query, Effort::Minimal).is_impossible()
    })
}
