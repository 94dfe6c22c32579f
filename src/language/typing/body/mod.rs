//! Runs a body's statements on expressions, to find each variable's new value over the old state.

mod errors;
mod path;

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::checker::{StateAccess, TypeChecker};
use super::limits;
use crate::language::syntax::tree::{self, Statement, StatementKind};
use crate::spec::effect::{self, Assignment, Body, Region, Write, Written};
use crate::spec::{BinaryOp, Expr, ExprKind, Local, Operation, Time, Type, VariableId};
use crate::text::diagnostic::Diagnostic;
use crate::text::source::Span;
use path::{Choices, Step};

/// What a statement can assign.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Root {
    Variable(VariableId),
    Local(Local),
}

/// The value of all that has been assigned so far.
type Values = IndexMap<Root, Expr>;

struct Runner<'c, 'a> {
    checker: &'c mut TypeChecker<'a>,
    /// What `var` has declared.
    declared: FxHashSet<Local>,
    values: Values,
    /// The conditions of the enclosing `if`s, as far as they are outside any `forall`.
    conditions: Vec<Expr>,
    /// Inside a `forall`: the values before it, which all its statements read.
    before_forall: Option<Values>,
    choices: Choices,
    body: Body,
}

impl TypeChecker<'_> {
    /// Makes the statements the effect of `operation`. `listed` is what its `modifies` names, and
    /// where, if it has one.
    pub(super) fn body(
        &mut self,
        operation: &mut Operation,
        statements: &[Statement],
        listed: Option<(&[VariableId], Span)>,
    ) {
        self.place = StateAccess::Transition;
        let (declared, values, conditions, before_forall, choices, body) = Default::default();
        let mut runner =
            Runner { checker: self, declared, values, conditions, before_forall, choices, body };
        let Some(statements) = runner.block(statements) else { return };
        let (values, body) = (runner.values, Body { statements, ..runner.body });
        let variable = |write: &Write| write.assignment.target.place.variable;
        for write in body.writes.iter().unique_by(|write| variable(write)) {
            let (id, span) = (variable(write), write.statement);
            if let Some((_, listing)) = listed.filter(|(listed, _)| !listed.contains(&id)) {
                self.error(errors::unlisted(&self.spec.variables[id].name, span, listing));
            }
            let new = self.spec.variable(id, Time::Now);
            let value = values[&Root::Variable(id)].clone();
            operation.modifies.push(id);
            operation.ensures.push(Expr::binary(BinaryOp::Eq, new, value).at(span));
        }
        operation.body = Some(body);
    }
}

/// Each of these gives `None` once an error accounts for it.
impl Runner<'_, '_> {
    fn block(&mut self, statements: &[Statement]) -> Option<Vec<Written>> {
        let mut locals = Vec::new();
        let outcome = statements.iter().map(|Statement { kind, span }| match kind {
            StatementKind::Var(_) if self.before_forall.is_some() => {
                self.refuse(errors::var_in_forall(*span))
            }
            StatementKind::Var(bindings) => {
                let declared = self.checker.bind_all(bindings);
                self.declared.extend(declared.iter().cloned());
                locals.extend(declared);
                Some(None)
            }
            StatementKind::Assign(pairs) => self.assignment(pairs, *span).map(Some),
            StatementKind::If(condition, then, otherwise) => {
                self.branch(condition, then, otherwise).map(Some)
            }
            StatementKind::Forall(bindings, guard, body) => {
                self.forall(bindings, guard, body).map(Some)
            }
        });
        let outcome: Option<Vec<_>> = outcome.collect();
        locals.iter().for_each(|local| self.checker.unbind(&local.name));
        Some(outcome?.into_iter().flatten().collect())
    }

    fn refuse<T>(&mut self, error: Diagnostic) -> Option<T> {
        self.checker.error(error);
        None
    }

    fn typed(&mut self, expr: &tree::Expr, expected: Option<&Type>) -> Option<Expr> {
        let typed = self.checker.clause(expr, expected)?;
        self.body.expressions.push(typed.clone());
        Some(typed)
    }

    /// As it is written, and over the old state.
    fn evaluate(&mut self, expr: &tree::Expr, expected: &Type) -> Option<(Expr, Expr)> {
        let typed = self.typed(expr, Some(expected))?;
        Some((typed.clone(), self.over_old_state(&typed)?))
    }

    fn over_old_state(&mut self, expr: &Expr) -> Option<Expr> {
        let mut unassigned = None;
        let value = self.resolve(expr, &mut unassigned);
        match unassigned {
            Some(local) => self.refuse(errors::unassigned(&local)),
            None => self.within_limits(value, expr.span),
        }
    }

    fn within_limits(&mut self, value: Expr, span: Span) -> Option<Expr> {
        match limits::substitution_fits(&value) {
            true => Some(value),
            false => self.refuse(limits::substitution_too_large(span)),
        }
    }

    fn resolve(&self, expr: &Expr, unassigned: &mut Option<Expr>) -> Expr {
        if let Some(root) = self.root(expr) {
            let values = self.before_forall.as_ref().unwrap_or(&self.values);
            return self.value_in(values, &root).map_or_else(
                || unassigned.get_or_insert(expr.clone()).at(expr.span),
                |value| value.at(expr.span),
            );
        }
        let resolved = expr.map_children(|child| self.resolve(child, unassigned));
        match &resolved.kind {
            ExprKind::Select { map, type_args, keys } if unassigned.is_none() => {
                let step = Step::Entry { type_args: type_args.clone(), keys: keys.clone() };
                step.read(self.checker.spec, map).at(expr.span)
            }
            _ => resolved,
        }
    }

    fn root(&self, expr: &Expr) -> Option<Root> {
        match &expr.kind {
            ExprKind::Variable(id, Time::Now) => Some(Root::Variable(*id)),
            ExprKind::Local(it) if self.declared.contains(it) => Some(Root::Local(it.clone())),
            _ => None,
        }
    }

    /// `None` for a local that may not have been assigned.
    fn value_in(&self, values: &Values, root: &Root) -> Option<Expr> {
        values.get(root).cloned().or_else(|| match root {
            Root::Variable(id) => Some(self.checker.spec.variable(*id, Time::Old)),
            Root::Local(_) => None,
        })
    }

    /// All keys and values are read first. Then the writes are made, from left to right.
    fn assignment(&mut self, pairs: &[(tree::Expr, tree::Expr)], span: Span) -> Option<Written> {
        let mut writes: Vec<(Expr, Vec<Step>, Expr)> = Vec::new();
        let mut written: Vec<(Expr, Expr)> = Vec::new();
        for (target, value) in pairs {
            let target = self.typed(target, None)?;
            if let Some((twin, _)) = written.iter().find(|it| it.0.is_identical_to(&target)) {
                return self.refuse(errors::assigned_twice(target.span, twin.span));
            }
            let (start, mut steps) = path::split(self.checker.spec, &target);
            for step in &mut steps {
                if let Step::Entry { keys, .. } = step {
                    *keys =
                        keys.iter().map(|key| self.over_old_state(key)).collect::<Option<_>>()?;
                }
            }
            let (typed, value) = self.evaluate(value, &target.ty)?;
            writes.push((start, steps, value));
            written.push((target, typed));
        }
        writes
            .iter()
            .try_for_each(|(start, steps, value)| self.write(start, steps, value, span))?;
        Some(Written::Assign(written, span))
    }

    fn write(&mut self, start: &Expr, steps: &[Step], value: &Expr, span: Span) -> Option<()> {
        let spec = self.checker.spec;
        let Some(root) = self.root(start) else {
            return self.refuse(errors::not_assignable(start));
        };
        if let Some(error) = errors::of_bound_variables(&self.choices.bound, steps, span) {
            return self.refuse(error);
        }
        let new = match self.value_in(&self.values, &root) {
            Some(current) => self.choices.clone().assign(spec, &current, steps, value),
            None if steps.is_empty() => value.clone(),
            None => return self.refuse(errors::unassigned(start)),
        };
        let new = self.within_limits(new, span)?;
        if let Root::Variable(_) = root {
            self.body.writes.push(self.record(start, steps, &new, span)?);
        }
        self.values.insert(root, new);
        Some(())
    }

    /// `new` is the whole variable after the statement.
    fn record(&self, start: &Expr, steps: &[Step], new: &Expr, statement: Span) -> Option<Write> {
        let entries = steps.iter().take_while(|step| matches!(step, Step::Entry { .. })).count();
        let (entries, rest) = steps.split_at(entries);
        let [place, value] = [start, new].map(|it| {
            entries.iter().fold(it.clone(), |map, step| step.read(self.checker.spec, &map))
        });
        let target = Region {
            bound: self.choices.bound.clone(),
            guards: [&self.conditions[..], &self.choices.guards].concat(),
            ..Region::at(effect::Place::of(&place)?)
        };
        let field = |step: &Step| if let Step::Field(field) = step { Some(*field) } else { None };
        let fields = rest.iter().map_while(field).collect();
        Some(Write { assignment: Assignment { target, value }, fields, statement })
    }

    fn branch(
        &mut self,
        condition: &tree::Expr,
        then: &[Statement],
        otherwise: &[Statement],
    ) -> Option<Written> {
        let (span, (typed, condition)) = (condition.span, self.evaluate(condition, &Type::Bool)?);
        let (before, mut ends, mut blocks) = (self.values.clone(), Vec::new(), [vec![], vec![]]);
        let branches = [(condition.clone(), then), (condition.negated(), otherwise)];
        for ((guard, statements), block) in branches.into_iter().zip(&mut blocks) {
            if self.before_forall.is_some() {
                self.choices.guards.push(guard);
                *block = self.block(statements)?;
                self.choices.guards.pop();
            } else {
                self.conditions.push(guard);
                *block = self.block(statements)?;
                self.conditions.pop();
                ends.push(std::mem::replace(&mut self.values, before.clone()));
            }
        }
        for root in ends.iter().flat_map(Values::keys).unique() {
            if let [Some(then), Some(otherwise)] = [0, 1].map(|at| self.value_in(&ends[at], root))
                && then != otherwise
            {
                let merged = Expr::choice(condition.clone(), then, otherwise);
                let merged = self.within_limits(merged, span)?;
                self.values.insert(root.clone(), merged);
            }
        }
        let [then, otherwise] = blocks;
        Some(Written::If(typed, then, otherwise))
    }

    fn forall(
        &mut self,
        bindings: &[tree::Binding],
        guard: &Option<tree::Expr>,
        body: &[Statement],
    ) -> Option<Written> {
        let outer = (self.choices.clone(), self.before_forall.clone());
        self.before_forall.get_or_insert_with(|| self.values.clone());
        let bound = self.checker.bind_all(bindings);
        self.choices.bound.extend(bound.iter().cloned());
        let mut condition = Expr::bool(true);
        if let Some(guard) = guard {
            let (typed, guard) = self.evaluate(guard, &Type::Bool)?;
            self.choices.guards.push(guard);
            condition = typed;
        }
        let block = self.block(body)?;
        bound.iter().for_each(|local| self.checker.unbind(&local.name));
        (self.choices, self.before_forall) = outer;
        Some(Written::Forall(bound, condition, block))
    }
}
