//! Runs transactions statement by statement, by the rules in docs/database.md. It shares the list
//! of statements with the proof, and none of its reasoning.

mod statements;

use std::collections::{BTreeMap, BTreeSet};

use super::Transactions;
use crate::spec::coordination::lock::Mode;
use crate::spec::effect::unchanged;
use crate::spec::eval::{Cell, Effect, Env, Evaluator, Ran, Undecided};
use crate::spec::history::database::{
    DatabaseAction, Interleaving, Rollback, SessionId, StepOutcome,
};
use crate::spec::history::{Call, Entry, History};
use crate::spec::transaction::{Step, Transaction};
use crate::spec::{Expr, Local, Spec, State, Value, World};

/// How a committed call differs from what it would have done alone at that moment.
#[derive(Clone, Debug)]
pub enum Anomaly {
    /// This `requires` or `let` no longer holds.
    Precondition(Expr),
    /// Alone, it would have left this state.
    Effect(State),
}

#[derive(Clone)]
pub struct Database<'a> {
    spec: &'a Spec,
    evaluator: Evaluator<'a>,
    transactions: &'a Transactions,
    pub committed: State,
    /// For each row, how many commits there were once it was last written.
    versions: BTreeMap<Cell, usize>,
    commits: usize,
    sessions: Vec<Session>,
    pub history: Interleaving,
    /// In the order of the commits.
    pub anomalies: Vec<(SessionId, Anomaly)>,
}

#[derive(Clone)]
struct Session {
    call: Call,
    next: usize,
    is_open: bool,
    /// With the number of commits that it has.
    snapshot: Option<(State, usize)>,
    /// The committed state that its latest read has seen.
    last_seen: Option<State>,
    /// Each with the index of its step.
    writes: Vec<(usize, Entry)>,
    locals: Vec<(Local, Value)>,
    rows: BTreeSet<Cell>,
    locks: Vec<(usize, Vec<Value>, Mode)>,
    /// The write that has begun and not ended.
    running: Option<statements::RunningWrite>,
    /// What the current step has read so far.
    read: Vec<Entry>,
}

impl<'a> Database<'a> {
    pub fn new(
        spec: &'a Spec,
        evaluator: Evaluator<'a>,
        transactions: &'a Transactions,
        world: &World,
        start: State,
    ) -> Database<'a> {
        let (versions, commits, sessions, anomalies) = Default::default();
        let history = History::new(world.clone(), start.clone());
        Database {
            spec,
            evaluator,
            transactions,
            committed: start,
            versions,
            commits,
            sessions,
            history,
            anomalies,
        }
    }

    /// Opens a transaction. The call needs only its declared arguments.
    pub fn open(&mut self, mut call: Call) -> SessionId {
        let params = self.spec.operations[call.operation].params.iter().skip(call.arguments.len());
        call.arguments.extend(params.map(|param| Value::default_of(&param.ty)));
        let (next, snapshot, last_seen, writes, locals, rows, locks, running, read) =
            Default::default();
        self.sessions.push(Session {
            call,
            next,
            is_open: true,
            snapshot,
            last_seen,
            writes,
            locals,
            rows,
            locks,
            running,
            read,
        });
        SessionId(self.sessions.len() - 1)
    }

    pub fn is_open(&self, id: SessionId) -> bool {
        self.sessions[id.0].is_open
    }

    pub fn call(&self, id: SessionId) -> &Call {
        &self.sessions[id.0].call
    }

    /// The index of the step that it runs next.
    pub fn position(&self, id: SessionId) -> usize {
        self.sessions[id.0].next
    }

    pub fn transaction(&self, id: SessionId) -> &'a Transaction {
        &self.transactions[self.call(id).operation]
    }

    /// Lets the next statement take its snapshot and pick its rows, and go no further.
    pub fn start(&mut self, id: SessionId) -> Result<(), Undecided> {
        self.take_snapshot(id);
        if let Some(Step::Write(write)) = self.transaction(id).steps.get(self.position(id)) {
            self.pick_rows(id, write)?;
        }
        self.record(id, StepOutcome::Started);
        Ok(())
    }

    /// Runs the next statement of an open transaction, as far as it gets.
    pub fn step(&mut self, id: SessionId) -> Result<StepOutcome, Undecided> {
        self.take_snapshot(id);
        let outcome = match self.transaction(id).steps.get(self.position(id)) {
            Some(Step::Acquire(hold)) => self.acquire(id, hold)?,
            Some(Step::Test(test)) => self.test(id, test)?,
            Some(Step::Read(read)) => self.read_local(id, read)?,
            Some(Step::Write(write)) => self.write(id, write)?,
            None => self.commit(id)?,
        };
        self.record(id, outcome);
        Ok(outcome)
    }

    /// Runs the steps before the one at `end`, and says whether each went through at once.
    pub fn run_until(&mut self, id: SessionId, end: usize) -> Result<bool, Undecided> {
        while self.is_open(id) && self.position(id) < end {
            if !matches!(self.step(id)?, StepOutcome::Done | StepOutcome::Committed) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// The same for two runs that have the same future.
    #[cfg(test)]
    pub fn fingerprint(&self) -> u64 {
        use std::hash::BuildHasher;
        let open = self.sessions.iter().map(|it| {
            let is_reader = self.spec.operations[it.call.operation].modifies.is_empty();
            let seen = (&it.snapshot, it.last_seen.as_ref().filter(|_| is_reader), &it.running);
            let held = (&it.rows, &it.locks);
            it.is_open.then_some((it.next, &it.call.arguments, &it.locals, &it.writes, seen, held))
        });
        let whole = (&self.committed, &self.versions, open.collect::<Vec<_>>());
        std::hash::BuildHasherDefault::<std::hash::DefaultHasher>::default().hash_one(whole)
    }

    pub fn abort(&mut self, id: SessionId) {
        self.record(id, StepOutcome::RolledBack(Rollback::Aborted));
    }

    fn take_snapshot(&mut self, id: SessionId) {
        if self.transaction(id).level.has_snapshot() && self.sessions[id.0].snapshot.is_none() {
            self.sessions[id.0].snapshot = Some((self.committed.clone(), self.commits));
        }
    }

    fn record(&mut self, id: SessionId, outcome: StepOutcome) {
        let latest = self.history.events.iter().rfind(|it| it.action.session == id);
        let session = &mut self.sessions[id.0];
        let is_repeat =
            latest.is_some_and(|it| (it.action.step, it.action.outcome) == (session.next, outcome));
        if is_repeat && matches!(outcome, StepOutcome::WaitsFor(_)) {
            return;
        }
        let (step, is_done) = (session.next, outcome == StepOutcome::Done);
        let written = session.writes.iter().filter(|(at, _)| is_done && *at == step);
        let (call, written) = (session.call.clone(), written.map(|(_, it)| it.clone()).collect());
        let read = std::mem::take(&mut session.read);
        session.next += usize::from(is_done);
        session.is_open = !matches!(outcome, StepOutcome::Committed | StepOutcome::RolledBack(_));
        let state = (outcome == StepOutcome::Committed).then(|| self.committed.clone());
        self.history
            .push(DatabaseAction { session: id, call, step, outcome, read, written }, state);
    }

    /// The committed state that a statement which begins now sees.
    fn visible(&self, id: SessionId) -> State {
        self.sessions[id.0].snapshot.as_ref().map_or(&self.committed, |(state, _)| state).clone()
    }

    /// `state` with what the steps before the one at `end` have written.
    fn with_writes(&self, id: SessionId, mut state: State, end: usize) -> Result<State, Undecided> {
        for (_, Entry { cell, value }) in
            self.sessions[id.0].writes.iter().filter(|(at, _)| *at < end)
        {
            self.evaluator.write(&mut state, cell, value.clone())?;
        }
        Ok(state)
    }

    fn commit(&mut self, id: SessionId) -> Result<StepOutcome, Undecided> {
        let after = self.with_writes(id, self.committed.clone(), usize::MAX)?;
        let enforced = self.spec.invariant_clauses.iter().filter(|clause| clause.is_enforced);
        for conjunct in enforced.flat_map(|clause| &clause.conjuncts) {
            if !self.evaluator.holds(conjunct, Env::at(&after))? {
                return Ok(StepOutcome::RolledBack(Rollback::Constraint));
            }
        }
        self.anomalies.extend(self.anomaly(id, &after)?.map(|anomaly| (id, anomaly)));
        (self.committed, self.commits) = (after, self.commits + 1);
        let rows = self.sessions[id.0].writes.iter().map(|(_, entry)| entry.cell.clone());
        self.versions.extend(rows.map(|row| (row, self.commits)));
        Ok(StepOutcome::Committed)
    }

    /// Judges by the operation's own clauses, and not by the statements made of them.
    fn anomaly(&self, id: SessionId, after: &State) -> Result<Option<Anomaly>, Undecided> {
        let Session { call, last_seen, .. } = &self.sessions[id.0];
        let operation = &self.spec.operations[call.operation];
        let moment =
            last_seen.as_ref().filter(|_| operation.modifies.is_empty()).unwrap_or(&self.committed);
        for conjunct in &operation.requires {
            if !self
                .evaluator
                .holds(conjunct, Env { arguments: [&call.arguments; 2], ..Env::at(moment) })?
            {
                return Ok(Some(Anomaly::Precondition(conjunct.clone())));
            }
        }
        let mut alone = self.committed.clone();
        if self.evaluator.run(
            &Effect::of(self.spec, call.operation),
            &mut alone,
            &call.arguments,
        )? != Ran::Done
        {
            return Err(Undecided::IllFormed);
        }
        for &variable in &operation.modifies {
            let same = unchanged(self.spec, variable);
            if !self.evaluator.holds(&same, Env { old: &alone, ..Env::at(after) })? {
                return Ok(Some(Anomaly::Effect(alone)));
            }
        }
        Ok(None)
    }
}
