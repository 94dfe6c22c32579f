//! An effect as the statements that a database would run for it, one after another.

use super::rows::{OwnRow, RowReader, RowWrite, changed, with_rows_in_view};
use super::{Assignment, GuardedEffect, Place, Region, Written};
use crate::spec::rewrite::substitute;
use crate::spec::{Expr, ExprKind, Local, Member, Operation, Spec, Time, VariableId};
use crate::text::source::Span;

#[derive(Clone, Debug)]
pub enum Statement {
    Read(LocalRead),
    Write(RowWrite),
}

/// The value of a local, or the condition of an `if`. Later statements mention `local`.
#[derive(Clone, Debug)]
pub struct LocalRead {
    pub local: Local,
    /// Whether the statement runs at all. It reads no state.
    pub when: Expr,
    pub value: Expr,
    pub span: Span,
}

/// The error is the clause that cannot be read so.
pub fn statements(spec: &Spec, operation: &Operation) -> Result<Vec<Statement>, Span> {
    let Some(body) = &operation.body else { return of_relation(spec, operation) };
    let mut reader = BodyReader {
        spec,
        modifies: &operation.modifies,
        locals: Vec::new(),
        when: Vec::new(),
        statements: Vec::new(),
    };
    reader.block(&body.statements)?;
    Ok(reader.statements)
}

fn of_relation(spec: &Spec, operation: &Operation) -> Result<Vec<Statement>, Span> {
    let mut writes = Vec::new();
    for clause in &operation.ensures {
        let (ensures, modifies) = (vec![clause.clone()], operation.modifies.clone());
        let effect =
            GuardedEffect::of(spec, &Operation { ensures, modifies, ..Operation::default() });
        let mut reader = RowReader { spec, kept: Time::Old, span: clause.span, writes };
        let mut read = |assignment: &Assignment| {
            let Assignment { target, value } = assignment;
            let old = |expr: &Expr| with_rows_in_view(spec, &expr.read_at(Time::Old));
            let (place, guards) =
                (target.place.map_keys(old), target.guards.iter().map(old).collect());
            let known = reader.writes.len();
            reader.assign(&Region { place, guards, ..target.clone() }, &old(value), false)?;
            let is_frame =
                reader.writes.len() == known && !super::reads_new(value, &operation.modifies);
            (is_frame || assignment.is_definition(&operation.modifies)).then_some(())
        };
        if !effect.constraints.is_empty()
            || effect.assignments.iter().try_for_each(&mut read).is_none()
        {
            return Err(clause.span);
        }
        writes = reader.writes;
    }
    Ok(writes.into_iter().map(Statement::Write).collect())
}

struct BodyReader<'a> {
    spec: &'a Spec,
    modifies: &'a [VariableId],
    /// What each `var` holds, over the locals of reads.
    locals: Vec<(Local, Expr)>,
    /// The conditions of the enclosing `if`s.
    when: Vec<Expr>,
    statements: Vec<Statement>,
}

impl BodyReader<'_> {
    fn block(&mut self, block: &[Written]) -> Result<(), Span> {
        for statement in block {
            match statement {
                Written::If(test, then, otherwise) if !is_guarded_write(self.spec, statement) => {
                    let holds = self.read("condition", test, test.span);
                    for (condition, branch) in
                        [(holds.clone(), then), (holds.opposite(), otherwise)]
                    {
                        self.when.push(condition);
                        self.block(branch)?;
                        self.when.pop();
                    }
                }
                _ => self.simultaneous(statement)?,
            }
        }
        Ok(())
    }

    fn resolved(&self, expr: &Expr) -> Expr {
        let in_view = with_rows_in_view(self.spec, &substitute(expr, &[], &self.locals));
        // So that `old(m[owner])` and `m[owner]` are seen to be one row.
        in_view.replace(&mut |part| match part.kind {
            ExprKind::Variable(id, Time::Old) if !self.modifies.contains(&id) => {
                Some(part.read_at(Time::Now))
            }
            _ => None,
        })
    }

    /// The value of `expr` at this point, in a form that reads no state.
    fn read(&mut self, name: &str, expr: &Expr, span: Span) -> Expr {
        let value = self.resolved(expr);
        if value.variables().is_empty() {
            return value;
        }
        let (local, when) =
            (Local::new(name, value.ty.clone(), span), Expr::all(self.when.clone()));
        self.statements.push(Statement::Read(LocalRead {
            local: local.clone(),
            when,
            value,
            span,
        }));
        local.expr()
    }

    /// An assignment or a `forall`, no part of which sees what another part writes.
    fn simultaneous(&mut self, statement: &Written) -> Result<(), Span> {
        let mut assignments = Vec::new();
        flatten(statement, &[], &[], &mut assignments);
        let mut reader = RowReader {
            spec: self.spec,
            kept: Time::Now,
            span: Span::default(),
            writes: Vec::new(),
        };
        let mut of_locals = Vec::new();
        for Flat { bound, guards, target, value, span } in assignments {
            let (guards, value) =
                (guards.iter().map(|it| self.resolved(it)).collect(), self.resolved(value));
            let (base, parts) = split(self.spec, target);
            let parts: Vec<Expr> =
                parts.iter().map(|it| substitute_keys(it, |key| self.resolved(key))).collect();
            reader.span = span;
            match (Place::of(&base), &base.kind) {
                (Some(place), _) => {
                    let place = place.map_keys(|key| self.resolved(key));
                    let mut region = Region { bound, guards, ..Region::at(place) };
                    if parts.is_empty() {
                        reader.assign(&region, &value, true).ok_or(span)?;
                        continue;
                    }
                    let (changes, value) = changed(&value, &self.resolved(target))
                        .unwrap_or((Expr::bool(true), value));
                    region.guards.push(changes);
                    let own = OwnRow::of(&region.place);
                    let whole = updated(self.spec, own.current.expr(), &parts, value);
                    reader.push(&region, &own, &whole).ok_or(span)?;
                }
                (None, ExprKind::Local(local)) if bound.is_empty() && guards.is_empty() => {
                    let parts = parts
                        .iter()
                        .map(|it| substitute_keys(it, |key| self.read("key", key, span)));
                    let parts: Vec<Expr> = parts.collect();
                    of_locals.push((local.clone(), parts, self.read(&local.name, &value, span)));
                }
                _ => return Err(span),
            }
        }
        for (local, parts, value) in of_locals {
            let before = self.locals.iter().rfind(|(it, _)| *it == local).map(|(_, it)| it.clone());
            let after = updated(self.spec, before.clone().unwrap_or(value.clone()), &parts, value);
            let kept = before.filter(|_| !self.when.is_empty());
            let when = Expr::all(self.when.clone());
            self.locals
                .push((local, kept.map_or(after.clone(), |it| Expr::choice(when, after, it))));
        }
        let writes = reader
            .writes
            .into_iter()
            .map(|it| RowWrite { when: Expr::all(self.when.clone()), ..it });
        self.statements.extend(writes.map(Statement::Write));
        Ok(())
    }
}

/// An `if` around a single assignment to the state is that statement's `WHERE`.
fn is_guarded_write(spec: &Spec, statement: &Written) -> bool {
    let Written::If(_, then, otherwise) = statement else { return false };
    matches!((&then[..], &otherwise[..]), ([Written::Assign(pairs, _)], [])
        if matches!(&pairs[..], [(target, _)] if Place::of(&split(spec, target).0).is_some_and(|it| it.is_row())))
}

struct Flat<'a> {
    bound: Vec<Local>,
    guards: Vec<Expr>,
    target: &'a Expr,
    value: &'a Expr,
    span: Span,
}

fn flatten<'a>(
    statement: &'a Written,
    bound: &[Local],
    guards: &[Expr],
    found: &mut Vec<Flat<'a>>,
) {
    let mut inside = |block: &'a [Written], locals: &[Local], guard: Expr| {
        let (bound, guards) = ([bound, locals].concat(), [guards, &[guard]].concat());
        block.iter().for_each(|inner| flatten(inner, &bound, &guards, found));
    };
    match statement {
        Written::Forall(locals, guard, block) => inside(block, locals, guard.clone()),
        Written::If(test, then, otherwise) => {
            inside(then, &[], test.clone());
            inside(otherwise, &[], test.opposite());
        }
        Written::Assign(pairs, span) => found.extend(pairs.iter().map(|(target, value)| Flat {
            bound: bound.to_vec(),
            guards: guards.to_vec(),
            target,
            value,
            span: *span,
        })),
    }
}

/// The row or the local that `target` lies in, and the ever longer parts that lead from there to it.
fn split(spec: &Spec, target: &Expr) -> (Expr, Vec<Expr>) {
    let inner = match (&target.kind, spec.as_member(target)) {
        _ if Place::of(target).is_some() => None,
        (ExprKind::Select { map, .. }, _) => Some(map),
        (_, Some((Member::Read(_), [record]))) => Some(record),
        _ => None,
    };
    let Some((base, parts)) = inner.map(|inner| split(spec, inner)) else {
        return (target.clone(), Vec::new());
    };
    (base, [parts, vec![target.clone()]].concat())
}

/// A part with the keys of its last step changed.
fn substitute_keys(part: &Expr, mut change: impl FnMut(&Expr) -> Expr) -> Expr {
    let mut is_key = false;
    part.map_children(|child| {
        if std::mem::replace(&mut is_key, true) { change(child) } else { child.clone() }
    })
}

/// `whole` with `value` at the end of the last steps of `parts`.
fn updated(spec: &Spec, whole: Expr, parts: &[Expr], value: Expr) -> Expr {
    let Some((part, rest)) = parts.split_first() else { return value };
    let mut base = Some(whole.clone());
    let value =
        updated(spec, part.map_children(|child| base.take().unwrap_or(child.clone())), rest, value);
    match (&part.kind, spec.as_member(part), whole.ty.as_datatype()) {
        (ExprKind::Select { type_args, keys, .. }, ..) => {
            let (ty, type_args, keys) = (whole.ty.clone(), type_args.clone(), keys.clone());
            Expr::new(ExprKind::Update { map: whole, type_args, keys, value }, ty, part.span)
        }
        (_, Some((Member::Read(field), _)), Some(datatype)) => {
            datatype.update(&whole, field, value)
        }
        _ => unreachable!("a part is an entry or a field"),
    }
}
