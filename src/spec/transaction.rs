//! A call on a database: the statements of its transaction, in order.

use itertools::Itertools;

use super::coordination::lock::Hold;
use super::coordination::restriction::is_open;
use super::effect::{self, LocalRead, Place, RowWrite, Statement, with_rows_in_view};
use super::{BinaryOp, Expr, Isolation, Local, OperationId, Precondition, Role, Side, Spec, Type};
use crate::text::source::Span;

#[derive(Clone, Debug)]
pub struct Transaction {
    pub operation: OperationId,
    pub level: Isolation,
    /// The commit comes after the last.
    pub steps: Vec<Step>,
}

#[derive(Clone, Debug)]
pub enum Step {
    Acquire(Hold),
    Test(Test),
    Read(LocalRead),
    Write(RowWrite),
}

/// A `requires`, a `let`, or the lookup of a key for a lock or a restriction.
#[derive(Clone, Debug)]
pub struct Test {
    pub clause: Precondition,
    /// The rows that it locks, in the order written, each with a name for its value.
    pub locked: Vec<(Place, Local)>,
    /// The condition, or what a `let` reads. It reads locked rows through their names.
    pub expr: Expr,
}

/// Why an operation is no transaction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Obstacle {
    /// This part of the effect is no list of assignments.
    Relation(Span),
    /// This part of a `{:locked}` clause reads rows that the call cannot name.
    UnnamedRows(Span),
}

impl Transaction {
    /// `spec` is under its coordination.
    pub fn of(spec: &Spec, id: OperationId) -> Result<Transaction, Obstacle> {
        let operation = &spec.operations[id];
        let hidden = operation.declared_params().len()..operation.params.len();
        let lookups = hidden.filter(|&index| !operation.is_let(index)).map(|index| {
            let (conjuncts, span) = (Vec::new(), operation.params[index].span);
            Precondition {
                conjuncts,
                defines: Some(index),
                is_origin: false,
                is_locked: false,
                span,
            }
        });
        let test = |clause: Precondition| Test::of(spec, id, clause).map(Step::Test);
        let mut steps: Vec<Step> = lookups.map(test).try_collect()?;
        steps.extend(spec.locks.holds_of(id).cloned().map(Step::Acquire));
        for clause in &operation.preconditions {
            steps.push(test(clause.clone())?);
        }
        let effect = effect::statements(spec, operation).map_err(Obstacle::Relation)?;
        steps.extend(effect.into_iter().map(|statement| match statement {
            Statement::Read(read) => Step::Read(read),
            Statement::Write(write) => Step::Write(write),
        }));
        Ok(Transaction {
            operation: id,
            level: spec.level_of(id).unwrap_or(Isolation::ReadCommitted),
            steps,
        })
    }

    pub fn writes(&self) -> impl Iterator<Item = &RowWrite> {
        self.steps
            .iter()
            .filter_map(|step| if let Step::Write(it) = step { Some(it) } else { None })
    }

    pub fn tests(&self) -> impl Iterator<Item = &Test> {
        self.steps.iter().filter_map(|step| if let Step::Test(it) = step { Some(it) } else { None })
    }
}

impl Step {
    /// What it evaluates, apart from the key of a lock.
    pub fn exprs(&self) -> Vec<&Expr> {
        match self {
            Step::Acquire(_) => Vec::new(),
            Step::Test(test) => {
                test.locked.iter().map(|(row, _)| &row.expr).chain([&test.expr]).collect()
            }
            Step::Read(read) => vec![&read.value],
            Step::Write(write) => vec![&write.row.expr, &write.guard, &write.value],
        }
    }

    pub fn touches_state(&self) -> bool {
        self.exprs().iter().any(|expr| !expr.variables().is_empty())
    }

    /// Whether it can wait for another call.
    pub fn takes_locks(&self) -> bool {
        match self {
            Step::Acquire(_) | Step::Write(_) => true,
            Step::Test(test) => !test.locked.is_empty(),
            Step::Read(_) => false,
        }
    }

    pub fn span(&self) -> Span {
        match self {
            Step::Acquire(hold) => hold.span,
            Step::Test(test) => test.clause.span,
            Step::Read(read) => read.span,
            Step::Write(write) => write.span,
        }
    }
}

impl Test {
    pub fn of(spec: &Spec, id: OperationId, clause: Precondition) -> Result<Test, Obstacle> {
        let expr = match clause.defines.map(|index| &spec.operations[id].params[index].role) {
            Some(Role::Read(read)) => read.clone(),
            _ => Expr::all(clause.conjuncts.clone()),
        };
        if !clause.is_locked {
            return Ok(Test { clause, locked: Vec::new(), expr });
        }
        let mut locked: Vec<(Place, Local)> = Vec::new();
        let mut name_row = |part: &Expr| {
            let is_named = |key: &Expr| key.variables().is_empty() && !is_open(key);
            let row = Place::of(part).filter(|row| row.is_row() && row.keys().all(is_named))?;
            if !locked.iter().any(|(known, _)| known.expr.same_as(part)) {
                locked.push((row, Local::new("locked", part.ty.clone(), part.span)));
            }
            locked.iter().find(|(known, _)| known.expr.same_as(part)).map(|(_, name)| name.expr())
        };
        // Simplifying may drop a row, as from `m[k] == m[k]`, that is to be locked all the same.
        let expr = with_rows_in_view(spec, &expr.replace(&mut name_row)).replace(&mut name_row);
        match Place::all_in(&expr).first().map(|place| place.expr.span) {
            Some(span) if span.file == clause.span.file && !span.is_empty() => {
                Err(Obstacle::UnnamedRows(span))
            }
            Some(_) => Err(Obstacle::UnnamedRows(clause.span)),
            None => Ok(Test { clause, locked, expr }),
        }
    }

    /// What holds once it has passed, in the terms of [`Test::expr`].
    pub fn outcome(&self, spec: &Spec, id: OperationId) -> Expr {
        match self.clause.defines {
            Some(index) => Expr::binary(
                BinaryOp::Eq,
                spec.operations[id].param(Side::First, index),
                self.expr.clone(),
            ),
            None => self.expr.clone(),
        }
    }
}

/// The values that may stand for a row which is not there: `false`, or a constructor without
/// fields beside one with fields.
pub fn absent_values(ty: &Type) -> Vec<Expr> {
    match ty {
        Type::Bool => vec![Expr::bool(false)],
        Type::Data(datatype) => {
            let constructors = 0..datatype.layout.constructors.len();
            let bare = constructors.filter(|&it| datatype.layout.fields_of(it).is_empty());
            bare.map(|it| datatype.construct(it, Vec::new())).collect()
        }
        _ => Vec::new(),
    }
}

/// That a row with this value is certain to be there.
pub fn is_present(value: &Expr) -> Expr {
    match &value.ty {
        Type::Bool => value.clone(),
        ty => Expr::all(
            absent_values(ty)
                .into_iter()
                .map(|it| Expr::binary(BinaryOp::Ne, value.clone(), it))
                .collect(),
        ),
    }
}

/// That writing `value` over `current` reaches a row. One that is absent and stays so is not held.
pub fn takes_effect(current: &Expr, value: &Expr) -> Expr {
    match &value.ty {
        Type::Bool => Expr::any(vec![current.clone(), value.clone()]),
        ty if absent_values(ty).is_empty() => Expr::bool(true),
        _ => Expr::any(vec![
            is_present(current),
            Expr::binary(BinaryOp::Ne, current.clone(), value.clone()),
        ]),
    }
}
