//! PostgreSQL must wait, roll back and end as the interpreter does.

use fastrand::Rng;
use itertools::Itertools;

use super::postgres::Postgres;
use super::{coordinated, draw, generate, in_small_world};
use crate::assist::interpreter::Interpreter;
use crate::prover::engine::{Engine, Prover};
use crate::report::sql::isolationtester::{Script, ends_like};
use crate::spec::Isolation;
use crate::spec::history::database::{SessionId, StepOutcome};
use crate::spec::transaction::Step;
use crate::tests::brute_force::sample::seeds;
use crate::verify::stores::database::interpreter::Database;
use crate::verify::stores::database::schedule::{self, Turn};
use crate::verify::stores::database::transactions;

const SCHEDULES: usize = 2;
/// What the server says when it keeps serializable calls serial, which the interpreter does not do.
const SERIALIZED: &str = "due to read/write dependencies";

/// PostgreSQL keeps the lock of a row that no longer matches after a wait. The rules do not count
/// on that, and so allow more.
fn has_passed_over_a_row(database: &Database) -> bool {
    let actions = database.history.actions().collect_vec();
    let waits = actions.iter().filter(|it| matches!(it.outcome, StepOutcome::WaitsFor(_)));
    { waits }.any(|wait| {
        let end = actions.iter().rfind(|it| (it.session, it.step) == (wait.session, wait.step));
        match &database.transaction(wait.session).steps[wait.step] {
            Step::Write(write) => {
                !write.bound.is_empty() || end.is_some_and(|it| it.written.is_empty())
            }
            Step::Test(test) => test.locked.iter().any(|(row, _)| !row.expr.ty.is_number()),
            _ => false,
        }
    })
}

#[test]
fn postgresql_runs_random_schedules_as_the_interpreter_does() {
    let (prover, server) = (Prover::for_tests(), Postgres::start());
    let (mut mistakes, mut counted) = (Vec::new(), Vec::new());
    for seed in seeds(10) {
        let (text, rng) = (generate::spec(seed), &mut Rng::with_seed(seed));
        let engine = Engine::new(&prover, coordinated(&text));
        let transactions = &transactions(&engine.spec).expect("transactions");
        in_small_world(&engine, |interpreter, base| {
            for _ in 0..SCHEDULES {
                let (Interpreter { spec, evaluator, world, .. }, count) =
                    (interpreter, rng.usize(2..=3));
                let (start, calls) = draw(interpreter, rng, base, count);
                let mut database = Database::new(spec, evaluator, transactions, world, start);
                let mut turns = Vec::new();
                for call in &calls {
                    let length = transactions[call.operation].steps.len() + 1;
                    turns.extend(vec![Turn::Next(database.open(call.clone())); length]);
                }
                rng.shuffle(&mut turns);
                let sent = schedule::send(&mut database, turns).expect("statements with values");
                // The server does not say which of two waiting sessions goes on first.
                let is_loose = sent.most_waiting > 1 || has_passed_over_a_row(&database);
                if is_loose {
                    counted.push("left out");
                    continue;
                }
                let run = &database.history;
                let script = Script {
                    title: String::new(),
                    spec,
                    transactions,
                    evaluator,
                    run,
                    turns: &sent.turns,
                };
                if script.writes_over_a_deletion() {
                    continue;
                }
                let file = script.file(|it| ends_like(it, run)).expect("a race that SQL can say");
                let output = server.isolationtester(&file);
                let waits =
                    run.actions().filter(|it| matches!(it.outcome, StepOutcome::WaitsFor(_)));
                let waits = waits.map(|it| (it.session, it.step)).unique().count();
                let levels = (0..count).map(|id| database.transaction(SessionId(id)).level);
                if levels.filter(|it| *it == Isolation::Serializable).count() > 1
                    && output.contains(SERIALIZED)
                {
                    counted.push("kept serial");
                } else if Postgres::outcome(&output) == Some(true)
                    && output.matches("<waiting").count() == waits
                {
                    counted.push("alike");
                    counted.extend((waits > 0).then_some("with a wait"));
                    counted.extend(output.contains("ERROR").then_some("with a rollback"));
                    counted.extend(database.anomalies.first().map(|_| "with an anomaly"));
                } else {
                    let steps = run.actions().map(|it| {
                        format!("T{} {} {:?}", it.session.0 + 1, it.step + 1, it.outcome)
                    });
                    mistakes
                        .push(format!("CEC_SEED={seed}\n{text}{}\n{output}", { steps }.join(", ")));
                }
            }
        });
    }
    let counts = counted.into_iter().counts();
    println!("schedules: {:?}", counts.iter().sorted().collect_vec());
    assert!(mistakes.is_empty(), "{} differ:\n{}", mistakes.len(), mistakes.join("\n"));
    assert!(["with a wait", "with a rollback"].iter().all(|it| counts.contains_key(it)));
}
