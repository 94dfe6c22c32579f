//! What else a deployment needs to know: who enables whom, and what must not be delivered twice.

use itertools::Itertools;

use crate::prover::engine::{Answer, Engine};
use crate::spec::coordination::restriction::without_lets;
use crate::spec::query::{Frame, Query};
use crate::spec::{Expr, OperationId};
use crate::verify::check::{START, obligation};

/// Those of which something was shown, and those of which it could not be decided.
#[derive(Clone, Debug)]
pub struct Listed<T> {
    pub shown: Vec<T>,
    pub undecided: Vec<T>,
}

/// The items whose query has a model.
fn list<T: Copy + Sync>(
    engine: &Engine,
    items: &[T],
    query: impl Fn(T) -> Query + Sync,
) -> Listed<T> {
    let answers = engine.map(items, |&item| match engine.ask(&query(item)) {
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
    let preconditions = spec
        .operations
        .iter()
        .map(|op| Expr::all([&op.requires[..], &op.origin_requires].concat()))
        .collect_vec();
    let candidates = preconditions.iter().enumerate().flat_map(|(id, precondition)| {
        let reads = precondition.variables();
        spec.operations
            .iter()
            .positions(move |other| other.modifies.iter().any(|v| reads.contains(v)))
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
        query
    })
}

pub fn not_idempotent(engine: &Engine) -> Listed<OperationId> {
    let spec = &*engine.spec;
    list(
        engine,
        &spec.operations.iter().positions(|operation| !operation.modifies.is_empty()).collect_vec(),
        |id| {
            let mut query = obligation::enabled(spec, &[id]);
            let once = query.apply(0, START);
            let twice = query.apply(0, once);
            obligation::prove_equal(spec, &mut query, &spec.operations[id].modifies, once, twice);
            query
        },
    )
}
