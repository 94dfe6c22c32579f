//! A type with too many elements to go through.
//!
//! Swapping two elements that no value in scope holds, as a key or as an entry, leaves all those
//! values as they are. So an expression has the same value at both, and one stands for them all.
//! The evaluator finds those elements for itself: the world's crowds only say where to look.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::machine::Machine;
use super::{Evaluator, Undecided};
use crate::spec::{Expr, ExprKind, Table, Type, Value};

/// Collects the elements of one type that values hold.
pub(super) struct Held<'t> {
    ty: &'t Type,
    pub indices: BTreeSet<u32>,
    steps: usize,
}

impl<'t> Held<'t> {
    pub fn new(ty: &'t Type) -> Held<'t> {
        Held { ty, indices: BTreeSet::new(), steps: 0 }
    }

    pub fn note(&mut self, value: &Value) {
        self.steps += 1;
        match value {
            Value::Element(ty, index) if ty == self.ty => drop(self.indices.insert(*index)),
            Value::Map(map) => map.tables.values().for_each(|table| self.note_table(table)),
            Value::Data(data) => data.fields.iter().for_each(|field| self.note(field)),
            _ => {}
        }
    }

    fn note_table(&mut self, table: &Table) {
        let listed = table.entries.iter().flat_map(|(key, value)| key.iter().chain([value]));
        listed.chain([&table.otherwise]).for_each(|value| self.note(value));
    }
}

impl Machine<'_> {
    /// The elements that `body` can tell apart, and one of the others if there are any.
    pub fn distinguished(
        &mut self,
        ty: &Type,
        body: &Expr,
    ) -> Result<(BTreeSet<u32>, Option<u32>), Undecided> {
        let (world, env, mut held) = (self.evaluator.world, self.env, Held::new(ty));
        // A missing table gives the first element.
        held.indices.extend(0..world.individuals(ty).max(1));
        let rows = [env.now, env.old, env.arguments[0], env.arguments[1]];
        let locals = env.locals.iter().chain(&self.locals).map(|(_, value)| value);
        let written = self.pending.into_iter().flat_map(|pending| pending.values());
        let all = rows.into_iter().flatten().chain(&world.constants).chain(locals).chain(written);
        all.for_each(|value| held.note(value));
        world.functions.values().for_each(|table| held.note_table(table));
        body.walk(&mut |part| {
            if let ExprKind::Literal(value) = &part.kind {
                held.note(value);
            }
        });
        self.spend(held.steps)?;
        let other = (0..world.size(ty)).find(|index| !held.indices.contains(index));
        Ok((held.indices, other))
    }
}

impl Evaluator<'_> {
    /// If one of the types has crowds: all the keys, with the first member for each crowd.
    pub(super) fn keys_by_crowd(&self, types: &[Type]) -> Option<Vec<Vec<Value>>> {
        types.iter().find(|ty| !self.world.crowds_of(ty).is_empty())?;
        let column = |ty: &Type| match self.world.crowds_of(ty) {
            [] => self.elements(ty),
            crowds => {
                let indices = (0..crowds[0].start).chain(crowds.iter().map(|crowd| crowd.start));
                Some(indices.map(|index| Value::Element(ty.clone(), index)).collect())
            }
        };
        let columns: Vec<_> = types.iter().map(column).collect::<Option<_>>()?;
        Some(columns.into_iter().multi_cartesian_product().collect())
    }
}
