//! A new state that is not built yet: the old state, and the writes on top of it.

use std::collections::{BTreeMap, BTreeSet};

use num_bigint::BigInt;

use super::{Effect, place};
use crate::spec::eval::machine::Machine;
use crate::spec::eval::{Cell, Env, Evaluator, Undecided};
use crate::spec::{Expr, ExprKind, Local, Type, Value};

/// A cell here may hold a whole map, and its keys are scalars. It sorts before the cells inside
/// it, which override it.
pub(super) type Writes = BTreeMap<Cell, Value>;

pub(in crate::spec::eval) struct Pending<'a> {
    effect: &'a Effect,
    pub(super) writes: Writes,
    /// Every key on the way to a write.
    keys: BTreeSet<Value>,
    /// The level of the outermost map that is written whole.
    whole_from: usize,
}

impl<'a> Pending<'a> {
    pub(super) fn new(effect: &'a Effect, writes: Writes) -> Pending<'a> {
        let keys =
            writes.keys().flat_map(|cell| &cell.path).flat_map(|(_, key)| key).cloned().collect();
        let maps = writes.iter().filter(|(_, value)| value.holds_map());
        let whole_from = maps.map(|(cell, _)| cell.path.len()).min().unwrap_or(usize::MAX);
        Pending { effect, writes, keys, whole_from }
    }

    /// Every key and value that is written.
    pub(in crate::spec::eval) fn values(&self) -> impl Iterator<Item = &Value> {
        self.keys.iter().chain(self.writes.values())
    }

    pub(super) fn machine<'m>(&'m self, evaluator: Evaluator<'m>, env: Env<'m>) -> Machine<'m> {
        let mut machine = Machine::new(evaluator, env);
        machine.pending = Some(self);
        machine
    }
}

impl Machine<'_> {
    pub(in crate::spec::eval) fn is_pending(&self, expr: &Expr) -> bool {
        self.pending.is_some_and(|pending| !pending.writes.is_empty()) && place(expr).is_some()
    }

    pub(in crate::spec::eval) fn read_pending(&mut self, place: &Expr) -> Result<Value, Undecided> {
        let writes = &self.pending.ok_or(Undecided::IllFormed)?.writes;
        let cell = self.cell_of(place)?;
        self.read_through(writes, &cell)
    }

    pub(super) fn cell_of(&mut self, place: &Expr) -> Result<Cell, Undecided> {
        match &place.kind {
            ExprKind::Variable(variable, _) => Ok(Cell { variable: *variable, path: Vec::new() }),
            ExprKind::Select { map, type_args, keys } => {
                let mut cell = self.cell_of(map)?;
                cell.path.push((self.ground_all(type_args), self.values(keys)?));
                Ok(cell)
            }
            _ => Err(Undecided::IllFormed),
        }
    }

    pub(super) fn read_through(
        &mut self,
        writes: &Writes,
        cell: &Cell,
    ) -> Result<Value, Undecided> {
        let variable = cell.variable;
        let root = self.env.old.get(variable.index()).ok_or(Undecided::IllFormed)?;
        let mut above = Cell { variable, path: Vec::new() };
        let mut value = writes.get(&above).unwrap_or(root).clone();
        let mut ty = self.evaluator.spec.variables[variable].ty.clone();
        for step in &cell.path {
            (value, ty) = self.follow(&value, &ty, std::slice::from_ref(step))?;
            above.path.push(step.clone());
            value = writes.get(&above).cloned().unwrap_or(value);
        }
        if value.holds_map() {
            let inside =
                |other: &Cell| other.variable == variable && other.path.starts_with(&cell.path);
            for (other, written) in writes.range(cell..).take_while(|(other, _)| inside(other)) {
                self.store(&mut value, &ty, &other.path[cell.path.len()..], written.clone())?;
            }
        }
        Ok(value)
    }

    /// The few values of a quantified variable that matter to the running effect, if few do.
    pub(in crate::spec::eval) fn touched_by_effect(
        &mut self,
        local: &Local,
        ty: &Type,
    ) -> Option<BTreeSet<Value>> {
        let pending = self.pending.filter(|_| ty.is_opaque() || *ty == Type::Int)?;
        let focus = pending.effect.focus.get(local).filter(|f| f.level <= pending.whole_from)?;
        let mut values = BTreeSet::from_iter(self.values(&focus.terms).ok()?);
        values.extend(pending.keys.iter().cloned());
        self.spend(values.len()).ok()?;
        values.retain(|value| self.evaluator.fits(value, ty));
        let count = if ty.is_opaque() { self.evaluator.world.size(ty) } else { u32::MAX };
        let nth = |at| match ty {
            Type::Int => Value::Int(BigInt::from(at)),
            _ => Value::Element(ty.clone(), at),
        };
        let stranger = (0..count).map(nth).find(|value| !values.contains(value));
        values.extend(stranger);
        Some(values)
    }
}
