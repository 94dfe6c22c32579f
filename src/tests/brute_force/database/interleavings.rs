//! No interleaving may go wrong among calls that the prover has cleared.

use std::collections::BTreeSet;

use fastrand::Rng;
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::{coordinated, draw, generate, in_small_world, is_valid};
use crate::assist::interpreter::Interpreter;
use crate::prover::engine::{Backend, Engine, Prover, Settings};
use crate::report::history;
use crate::spec::history::database::{SessionId, StepOutcome};
use crate::spec::transaction::Step;
use crate::spec::{OperationId, print};
use crate::tests::brute_force::sample::seeds;
use crate::tests::brute_force::verdicts::{prover, title, verdicts};
use crate::verify::check::Status;
use crate::verify::stores::database::Model;
use crate::verify::stores::database::interpreter::Database;

/// How many calls there are in each draw from one spec.
const CASTS: [&[usize]; 2] = [&[2; 24], &[3; 2]];

struct Explorer<'a> {
    interpreter: Interpreter<'a>,
    calls: usize,
    seen: FxHashSet<u64>,
    /// Those that are the first to go wrong in some interleaving.
    victims: BTreeSet<OperationId>,
}

impl Explorer<'_> {
    /// A proof says nothing of what follows an anomaly, or a call that breaks the invariant alone.
    fn explore(&mut self, mut database: Database) {
        database.history.events.clear();
        if let Some((id, _)) = database.anomalies.first() {
            self.victims.insert(database.call(*id).operation);
            return;
        }
        if !self.seen.insert(database.fingerprint()) {
            return;
        }
        for id in (0..self.calls).map(SessionId).filter(|&id| database.is_open(id)) {
            let (transaction, at) = (database.transaction(id), database.position(id));
            if (at == 0 && transaction.level.has_snapshot())
                || matches!(transaction.steps.get(at), Some(Step::Write(_)))
            {
                let mut started = database.clone();
                started.start(id).expect("a statement with a value");
                self.explore(started);
            }
            let mut next = database.clone();
            let outcome = next.step(id).expect("a statement with a value");
            if outcome != StepOutcome::Committed
                || !next.anomalies.is_empty()
                || is_valid(self.interpreter, &next.committed)
            {
                self.explore(next);
            }
        }
    }
}

#[test]
fn no_interleaving_goes_wrong_among_calls_that_are_proved() {
    let usual = Prover::for_tests();
    let both = prover(Settings { backend: Backend::Both, ..Settings::default() });
    let (mut mistakes, mut statuses, mut races, mut states) = (Vec::new(), Vec::new(), 0, 0);
    for seed in seeds(10) {
        let (text, rng) = (generate::spec(seed), &mut Rng::with_seed(seed));
        let engine = Engine::new(&usual, coordinated(&text));
        let spec = &*engine.spec;
        let found = verdicts(if seed.is_multiple_of(20) { &both } else { &usual }, spec, spec);
        let stability = found.iter().filter(|(title, _)| title.starts_with("stability"));
        statuses.extend(stability.map(|(_, status)| *status));
        let model = Model::of(spec).expect("transactions");
        in_small_world(&engine, |interpreter, base| {
            for count in CASTS.concat() {
                let (start, calls) = draw(interpreter, rng, base, count);
                let Interpreter { evaluator, world, .. } = interpreter;
                let mut database =
                    Database::new(spec, evaluator, &model.transactions, world, start.clone());
                for call in &calls {
                    database.open(call.clone());
                }
                let (seen, victims) = Default::default();
                let mut explorer = Explorer { interpreter, calls: count, seen, victims };
                explorer.explore(database);
                states += explorer.seen.len();
                // The interpreter lets a serializable group do what the database would roll back.
                for victim in explorer.victims.into_iter().filter(|&id| !model.is_serial[id]) {
                    races += 1;
                    let mut others = calls.iter().map(|call| call.operation).collect_vec();
                    others.remove(others.iter().position(|&id| id == victim).expect("its call"));
                    let status =
                        |other: &OperationId| found[&title(spec, "stability", &[victim, *other])];
                    if others.iter().all(|other| status(other) == Status::Proved) {
                        let calls =
                            calls.iter().map(|it| history::call(spec, world, it)).join(", ");
                        let start = start.iter().map(|it| print::value(spec, world, it)).join("; ");
                        let name = &spec.operations[victim].name;
                        mistakes.push(format!(
                            "CEC_SEED={seed}: {name} in {calls} from {start}\n{text}"
                        ));
                        return;
                    }
                }
            }
        });
    }
    let [proved, refuted, unknown] = [Status::Proved, Status::Refuted, Status::Unknown]
        .map(|status| statuses.iter().filter(|it| **it == status).count());
    println!(
        "transactions: {proved} pairs proved, {refuted} refuted, {unknown} unknown; {races} races in {states} states"
    );
    assert!(mistakes.is_empty(), "{}", mistakes.join("\n"));
    assert!(races > 0 && refuted > 0 && proved > refuted, "the sample is lopsided");
    assert!(unknown * 10 <= proved + refuted, "too many pairs are unknown");
}
