//! The statements of an interleaving in words.

use itertools::Itertools;

use super::counterexample::EventRow;
use super::{crowd, history};
use crate::spec::history::Entry;
use crate::spec::history::causal::Replica;
use crate::spec::history::database::{DatabaseAction, Rollback, SessionId, StepOutcome};
use crate::spec::transaction::{Step, Test, Transaction};
use crate::spec::{Spec, World, print};

/// A longer statement is cut short. The story quotes those that matter in full.
const MAX_WIDTH: usize = 44;
const MAX_ENTRIES: usize = 8;

pub struct StatementText<'a> {
    spec: &'a Spec,
    world: &'a World,
    begun: Vec<SessionId>,
}

pub fn session(id: SessionId) -> String {
    format!("T{}", id.0 + 1)
}

/// Such as `requires balance[a] >= n`, on one line.
pub fn statement(spec: &Spec, transaction: &Transaction, step: usize) -> String {
    let (id, text) = (transaction.operation, |span| {
        spec.sources.text(span).trim_end_matches(';').split_whitespace().join(" ")
    });
    match transaction.steps.get(step) {
        None => "commit".into(),
        Some(Step::Acquire(hold)) => format!("acquires {}", spec.locks.show(spec, hold)),
        Some(Step::Test(Test { clause, expr, .. })) if clause.conjuncts.is_empty() => {
            format!("looks up {}", print::clause(spec, id, expr))
        }
        Some(Step::Test(test)) => text(test.clause.span),
        Some(Step::Read(read)) => format!(
            "reads {}",
            print::clause(spec, id, &read.value.read_at(crate::spec::Time::Now))
        ),
        Some(Step::Write(write)) => format!(
            "writes {}",
            print::clause(spec, id, &write.row.expr.read_at(crate::spec::Time::Now))
        ),
    }
}

pub fn outcome(outcome: StepOutcome) -> Option<String> {
    Some(match outcome {
        StepOutcome::Done | StepOutcome::Committed => return None,
        StepOutcome::Started => "begins, and takes its snapshot".into(),
        StepOutcome::WaitsFor(other) => format!("waits for {}", session(other)),
        StepOutcome::RolledBack(Rollback::Refused) => "refused".into(),
        StepOutcome::RolledBack(Rollback::Serialization) => {
            "rolled back: the row has changed".into()
        }
        StepOutcome::RolledBack(Rollback::Constraint) => "rolled back by a constraint".into(),
        StepOutcome::RolledBack(Rollback::Aborted) => "rolled back in a deadlock".into(),
    })
}

impl<'a> StatementText<'a> {
    pub fn new(spec: &'a Spec, world: &'a World) -> StatementText<'a> {
        StatementText { spec, world, begun: Vec::new() }
    }

    /// The statement, after the call if it is the first of its transaction.
    pub fn rows(&mut self, action: &DatabaseAction) -> Vec<EventRow> {
        let Ok(transaction) = Transaction::of(self.spec, action.call.operation) else {
            return Vec::new();
        };
        let row = |text: String, entries: Vec<String>| EventRow {
            replica: Some(Replica(action.session.0.min(1))),
            delivery_of: None,
            is_statement: true,
            label: session(action.session),
            call: Some(text),
            entries,
        };
        let mut rows = Vec::new();
        if !self.begun.contains(&action.session) {
            self.begun.push(action.session);
            rows.push(row(
                history::call(self.spec, self.world, &action.call),
                vec![format!("at {}", transaction.level.sql())],
            ));
        }
        let mut text = statement(self.spec, &transaction, action.step);
        if let Some((cut, _)) = text.char_indices().nth(MAX_WIDTH) {
            text = format!("{}…", text[..cut].trim_end());
        }
        let listed = |verb: &str, entries: &[Entry]| {
            let shown = entries.iter().map(|Entry { cell, value }| {
                format!(
                    "{verb}{} = {}",
                    crowd::cell(self.spec, self.world, cell),
                    print::value(self.spec, self.world, value)
                )
            });
            let mut shown = shown.unique().collect_vec();
            let more = shown.split_off(shown.len().min(MAX_ENTRIES)).len();
            shown.into_iter().chain((more > 0).then(|| format!("and {more} more")))
        };
        let is_write = matches!(transaction.steps.get(action.step), Some(Step::Write(_)));
        let idle = (is_write && action.outcome == StepOutcome::Done && action.written.is_empty())
            .then(|| "no row".into());
        let entries = listed("sees ", &action.read)
            .chain(listed("", &action.written))
            .chain(idle)
            .chain(outcome(action.outcome));
        rows.push(row(format!("  {text}"), entries.collect()));
        rows
    }
}
