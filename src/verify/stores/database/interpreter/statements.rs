//! What each kind of statement does.

use std::collections::VecDeque;

use itertools::Itertools;

use super::Database;
use crate::spec::coordination::lock::{Hold, Mode};
use crate::spec::effect::{LocalRead, Place, RowWrite};
use crate::spec::eval::{Cell, Env, Undecided};
use crate::spec::history::Entry;
use crate::spec::history::database::{Rollback, SessionId, StepOutcome};
use crate::spec::rewrite::substitute;
use crate::spec::transaction::{Step, Test};
use crate::spec::{Binder, Expr, ExprKind, Local, State, Time, Type, Value};

type Bindings = Vec<(Local, Value)>;

#[derive(Clone, Hash)]
pub(super) struct RunningWrite {
    /// What was committed when the statement began.
    base: State,
    /// The rows that it has picked and not tried yet.
    picked: VecDeque<(Cell, Bindings)>,
}

/// What an expression of a statement sees.
struct View {
    committed: State,
    with_writes: State,
    locals: Bindings,
}

fn may_be_absent(value: &Value) -> bool {
    *value == Value::Bool(false) || matches!(value, Value::Data(data) if data.fields.is_empty())
}

impl Database<'_> {
    fn view(
        &self,
        id: SessionId,
        committed: State,
        more: &[(Local, Value)],
    ) -> Result<View, Undecided> {
        let steps = &self.transaction(id).steps[..=self.position(id)];
        let begins_group =
            |step: &Step| !matches!(step, Step::Write(write) if write.joins_previous);
        let with_writes = self.with_writes(
            id,
            committed.clone(),
            steps.iter().rposition(begins_group).unwrap_or(0),
        )?;
        Ok(View { committed, with_writes, locals: [&self.sessions[id.0].locals, more].concat() })
    }

    fn in_view<T>(&self, id: SessionId, view: &View, work: impl FnOnce(Env) -> T) -> T {
        let arguments = [&self.call(id).arguments[..]; 2];
        work(Env { now: &view.with_writes, old: &view.committed, arguments, locals: &view.locals })
    }

    fn value(&self, id: SessionId, view: &View, expr: &Expr) -> Result<Value, Undecided> {
        self.in_view(id, view, |env| self.evaluator.value(expr, env))
    }

    fn holds(&self, id: SessionId, view: &View, expr: &Expr) -> Result<bool, Undecided> {
        Ok(self.value(id, view, expr)? == Value::Bool(true))
    }

    fn note_reads(&mut self, id: SessionId, view: &View, expr: &Expr) {
        let cells = self.in_view(id, view, |env| self.evaluator.cells_read(expr, env));
        let state = if expr.same_as(&expr.read_at(Time::Now)) {
            &view.with_writes
        } else {
            &view.committed
        };
        let session = &mut self.sessions[id.0];
        session.last_seen = (!expr.variables().is_empty())
            .then(|| view.committed.clone())
            .or(session.last_seen.take());
        session.read.extend(cells.iter().map(|cell| Entry::read(&self.evaluator, state, cell)));
    }

    fn cell(&self, id: SessionId, view: &View, row: &Place) -> Result<Cell, Undecided> {
        let path = row.path.iter().map(|subscript| {
            let keys = subscript.keys.iter().map(|key| self.value(id, view, key));
            Ok((subscript.type_args.clone(), keys.try_collect()?))
        });
        Ok(Cell { variable: row.variable, path: path.try_collect()? })
    }

    /// Each choice of values for `locals` that meets the condition.
    fn choices(
        &self,
        id: SessionId,
        view: &View,
        locals: &[Local],
        condition: &Expr,
    ) -> Result<Vec<Bindings>, Undecided> {
        let named = |values: Vec<Value>| locals.iter().cloned().zip(values).collect_vec();
        let columns: Option<Vec<_>> =
            locals.iter().map(|it| self.evaluator.elements(&it.ty)).collect();
        let all = match columns {
            Some(columns) => columns.into_iter().multi_cartesian_product().collect_vec(),
            None => {
                let (keys, body) =
                    (locals.iter().map(|it| it.ty.clone()).collect(), condition.clone());
                let kind = ExprKind::Bind {
                    binder: Binder::Lambda,
                    type_params: Vec::new(),
                    locals: locals.to_vec(),
                    body,
                };
                let set = Expr::new(kind, Type::map(&[], keys, Type::Bool), condition.span);
                let Value::Map(set) = self.value(id, view, &set)? else {
                    return Err(Undecided::IllFormed);
                };
                if set.tables.values().any(|table| table.otherwise == Value::Bool(true)) {
                    return Err(Undecided::Lambda);
                }
                set.tables.values().flat_map(|table| table.entries.keys().cloned()).collect()
            }
        };
        let mut met = Vec::new();
        for bindings in all.into_iter().map(named) {
            let locals = [&view.locals[..], &bindings].concat();
            let holds = self.in_view(id, view, |env| {
                self.evaluator.holds(condition, Env { locals: &locals, ..env })
            })?;
            met.extend(holds.then_some(bindings));
        }
        Ok(met)
    }

    /// The first other open transaction of which `test` holds.
    fn other(&self, id: SessionId, test: impl Fn(&super::Session) -> bool) -> Option<SessionId> {
        let mut all = self.sessions.iter().enumerate();
        all.position(|(at, it)| at != id.0 && it.is_open && test(it)).map(SessionId)
    }

    /// Why the transaction cannot lock a row now.
    fn hindrance(&self, id: SessionId, row: &Cell) -> Option<StepOutcome> {
        let is_stale = |(snapshot, commits): &(State, usize)| {
            let [then, now] = [snapshot, &self.committed].map(|it| self.evaluator.read(it, row));
            // A row that has come and gone leaves nothing for an insert to meet.
            self.versions.get(row).is_some_and(|version| version > commits)
                && !(may_be_absent(&then) && then == now)
        };
        if self.sessions[id.0].snapshot.as_ref().is_some_and(is_stale) {
            return Some(StepOutcome::RolledBack(Rollback::Serialization));
        }
        self.other(id, |it| it.rows.contains(row)).map(StepOutcome::WaitsFor)
    }

    pub(super) fn acquire(&mut self, id: SessionId, hold: &Hold) -> Result<StepOutcome, Undecided> {
        let view = self.view(id, self.visible(id), &[])?;
        let members = match &hold.key.each {
            Some((local, condition)) => {
                self.choices(id, &view, std::slice::from_ref(local), condition)?
            }
            None => vec![Vec::new()],
        };
        for member in members {
            let view = self.view(id, self.visible(id), &member)?;
            let key: Vec<Value> =
                hold.key.parts.iter().map(|part| self.value(id, &view, part)).try_collect()?;
            let excludes = |(lock, theirs, mode): &(usize, Vec<Value>, Mode)| {
                *lock == hold.lock && *theirs == key && hold.mode.max(*mode) == Mode::Exclusive
            };
            if let Some(holder) = self.other(id, |it| it.locks.iter().any(excludes)) {
                return Ok(StepOutcome::WaitsFor(holder));
            }
            self.sessions[id.0].locks.push((hold.lock, key, hold.mode));
        }
        Ok(StepOutcome::Done)
    }

    pub(super) fn test(&mut self, id: SessionId, test: &Test) -> Result<StepOutcome, Undecided> {
        for (row, name) in &test.locked {
            if self.sessions[id.0].locals.iter().any(|(known, _)| known == name) {
                continue;
            }
            let view = self.view(id, self.visible(id), &[])?;
            let (cell, value) = (self.cell(id, &view, row)?, self.value(id, &view, &row.expr)?);
            if !may_be_absent(&value) {
                if let Some(outcome) = self.hindrance(id, &cell) {
                    return Ok(outcome);
                }
                self.sessions[id.0].rows.insert(cell);
            }
            self.note_reads(id, &view, &row.expr);
            self.sessions[id.0].locals.push((name.clone(), value));
        }
        let view = self.view(id, self.visible(id), &[])?;
        let value = self.value(id, &view, &test.expr)?;
        self.note_reads(id, &view, &test.expr);
        match test.clause.defines {
            Some(index) => self.sessions[id.0].call.arguments[index] = value,
            None if value == Value::Bool(false) => {
                return Ok(StepOutcome::RolledBack(Rollback::Refused));
            }
            None => {}
        }
        Ok(StepOutcome::Done)
    }

    pub(super) fn read_local(
        &mut self,
        id: SessionId,
        read: &LocalRead,
    ) -> Result<StepOutcome, Undecided> {
        let view = self.view(id, self.visible(id), &[])?;
        let mut value = Value::default_of(&read.local.ty);
        if self.holds(id, &view, &read.when)? {
            value = self.value(id, &view, &read.value)?;
            self.note_reads(id, &view, &read.value);
        }
        self.sessions[id.0].locals.push((read.local.clone(), value));
        Ok(StepOutcome::Done)
    }

    /// What the statement would write to one row, if it finds that row as it is in `fresh`.
    fn attempt(
        &mut self,
        id: SessionId,
        write: &RowWrite,
        [base, fresh]: [&State; 2],
        (cell, bound): &(Cell, Bindings),
    ) -> Result<Option<Value>, Undecided> {
        let own = self.view(id, fresh.clone(), &[])?;
        let current = self.with_writes(id, fresh.clone(), usize::MAX)?;
        let values =
            [&own.committed, &own.with_writes, &current].map(|it| self.evaluator.read(it, cell));
        let locals = bound
            .iter()
            .cloned()
            .chain(write.own.locals().into_iter().zip(values.clone()))
            .collect_vec();
        let view = self.view(id, base.clone(), &locals)?;
        if !self.holds(id, &view, &write.guard)? {
            return Ok(None);
        }
        let value = self.value(id, &view, &write.value)?;
        self.note_reads(id, &view, &write.value);
        Ok((!may_be_absent(&value) || value != values[2]).then_some(value))
    }

    pub(super) fn pick_rows(&mut self, id: SessionId, write: &RowWrite) -> Result<(), Undecided> {
        if self.sessions[id.0].running.is_some() {
            return Ok(());
        }
        let (base, mut picked) = (self.visible(id), VecDeque::new());
        let view = self.view(id, base.clone(), &[])?;
        if self.holds(id, &view, &write.when)? {
            let in_place = [Time::Old, Time::Now, Time::Now]
                .map(|time| write.row.within(self.spec.variable(write.row.variable, time)));
            let guard = substitute(
                &write.guard,
                &[],
                &write.own.locals().into_iter().zip(in_place).collect_vec(),
            );
            for read in
                [&guard.closed_by(Binder::Exists, &write.bound)].into_iter().chain(write.row.keys())
            {
                if !read.mentions(&write.bound) || matches!(read.kind, ExprKind::Bind { .. }) {
                    self.note_reads(id, &view, read);
                }
            }
            for bound in self.choices(id, &view, &write.bound, &guard)? {
                let row =
                    (self.cell(id, &self.view(id, base.clone(), &bound)?, &write.row)?, bound);
                picked.extend(self.attempt(id, write, [&base; 2], &row)?.map(|_| row));
            }
        }
        self.sessions[id.0].running = Some(RunningWrite { base, picked });
        Ok(())
    }

    pub(super) fn write(
        &mut self,
        id: SessionId,
        write: &RowWrite,
    ) -> Result<StepOutcome, Undecided> {
        self.pick_rows(id, write)?;
        let mut running = self.sessions[id.0].running.take().ok_or(Undecided::IllFormed)?;
        while let Some(row) = running.picked.front() {
            if let Some(outcome) = self.hindrance(id, &row.0) {
                self.sessions[id.0].running = Some(running);
                return Ok(outcome);
            }
            if let Some(value) = self.attempt(id, write, [&running.base, &self.visible(id)], row)? {
                let session = &mut self.sessions[id.0];
                session.rows.insert(row.0.clone());
                session.writes.push((session.next, Entry { cell: row.0.clone(), value }));
            }
            running.picked.pop_front();
        }
        Ok(StepOutcome::Done)
    }
}
