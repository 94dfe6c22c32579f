//! Reads off the writes that an effect asks for. They are a guess until the effect is verified.

use std::ops::ControlFlow;
use std::sync::Arc;

use itertools::Itertools;

use super::pending::Writes;
use super::{Effect, mentions_new_state, place};
use crate::spec::eval::Undecided;
use crate::spec::eval::machine::Machine;
use crate::spec::eval::maps::constant_table;
use crate::spec::eval::quantifier::Binding;
use crate::spec::{BinaryOp, Binder, Expr, ExprKind, UnaryOp, Value};

/// The writes that change something. The new state, where it is read, is the previous guess.
pub(super) fn writes(machine: &mut Machine, effect: &Effect) -> Result<Writes, Undecided> {
    let mut guess = Guess { effect, writes: Writes::new() };
    guess.make(machine, &effect.relation, true);
    let mut changes = Writes::new();
    for (cell, value) in guess.writes {
        if machine.read_through(&changes, &cell)? != value {
            changes.insert(cell, value);
        }
    }
    Ok(changes)
}

struct Guess<'g> {
    effect: &'g Effect,
    writes: Writes,
}

impl Guess<'_> {
    /// Adds the writes that would give `expr` the value `truth`. What is undecided is skipped.
    fn make(&mut self, machine: &mut Machine, expr: &Expr, truth: bool) {
        if machine.enter().is_ok() {
            let _ = self.try_to_make(machine, expr, truth);
            machine.leave();
        }
    }

    fn try_to_make(
        &mut self,
        machine: &mut Machine,
        expr: &Expr,
        truth: bool,
    ) -> Result<(), Undecided> {
        match (&expr.kind, truth) {
            _ if self.is_target(expr) => self.write(machine, expr, Value::Bool(truth))?,
            (ExprKind::Unary(UnaryOp::Not, inner), _) => self.make(machine, inner, !truth),
            (ExprKind::And(parts), true) | (ExprKind::Or(parts), false) => {
                parts.iter().for_each(|part| self.make(machine, part, truth));
            }
            (ExprKind::And(parts) | ExprKind::Or(parts), _) => {
                // There is no choice only if all the parts but one are settled the wrong way.
                let (open, settled): (Vec<_>, Vec<_>) =
                    parts.iter().partition(|p| mentions_new_state(p));
                if let Ok(only) = open.into_iter().exactly_one()
                    && settled.into_iter().all(|part| machine.holds(part) == Ok(!truth))
                {
                    self.make(machine, only, truth);
                }
            }
            (ExprKind::Binary(BinaryOp::Implies, guard, then), true) if machine.holds(guard)? => {
                self.make(machine, then, true);
            }
            (ExprKind::If(test, then, otherwise), _) => {
                let taken = if machine.holds(test)? { then } else { otherwise };
                self.make(machine, taken, truth);
            }
            (
                ExprKind::Binary(op @ (BinaryOp::Eq | BinaryOp::Iff | BinaryOp::Ne), left, right),
                _,
            ) => {
                self.relate(machine, left, right, truth != (*op == BinaryOp::Ne))?;
            }
            (ExprKind::Bind { binder: Binder::Forall, body, .. }, true)
            | (ExprKind::Bind { binder: Binder::Exists, body, .. }, false)
                if mentions_new_state(body) =>
            {
                let binding = Binding { spell_out: true, ..Binding::of(expr)? };
                machine.each_instance(binding, &mut |machine| {
                    self.make(machine, body, truth);
                    ControlFlow::Continue(())
                });
            }
            _ => {}
        }
        Ok(())
    }

    fn is_target(&self, expr: &Expr) -> bool {
        place(expr).is_some_and(|(variable, _)| self.effect.modifies.contains(&variable))
    }

    /// Makes two sides equal, or two Booleans different.
    fn relate(
        &mut self,
        machine: &mut Machine,
        left: &Expr,
        right: &Expr,
        equal: bool,
    ) -> Result<(), Undecided> {
        let flipped = !self.is_target(left) && (self.is_target(right) || !mentions_new_state(left));
        let (target, source) = if flipped { (right, left) } else { (left, right) };
        if !machine.same_type(left, right) {
            return Ok(());
        }
        match machine.value(source)? {
            Value::Bool(truth) => self.make(machine, target, truth == equal),
            value if equal && self.is_target(target) => self.write(machine, target, value)?,
            _ => {}
        }
        Ok(())
    }

    fn write(
        &mut self,
        machine: &mut Machine,
        target: &Expr,
        value: Value,
    ) -> Result<(), Undecided> {
        let mut cell = machine.cell_of(target)?;
        if cell.path.iter().any(|(_, key)| key.iter().any(Value::holds_map)) {
            return Ok(());
        }
        let stands_in =
            |key: &Expr| matches!(&key.kind, ExprKind::Local(l) if machine.stand_ins.contains(l));
        let for_many =
            matches!(&target.kind, ExprKind::Select { keys, .. } if keys.iter().any(stands_in));
        if !for_many {
            self.writes.insert(cell, value);
            return Ok(());
        }
        // What is said of infinitely many keys goes into the table's `otherwise`.
        let (types, _) = cell.path.pop().ok_or(Undecided::IllFormed)?;
        let old = machine.read_through(&Writes::new(), &cell)?;
        if let Value::Map(map) = self.writes.entry(cell).or_insert(old) {
            let table = Arc::make_mut(map).tables.entry(types);
            table.or_insert_with(|| constant_table(value.clone())).otherwise = value.clone();
        }
        Ok(())
    }
}
