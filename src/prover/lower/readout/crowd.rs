//! The crowds of a solution as runs of elements.

use std::ops::Range;

use itertools::Itertools;
use num_traits::ToPrimitive;

use super::Readout;
use crate::prover::logic::finite::Finite;
use crate::prover::logic::{Sort, Store, Term};
use crate::spec::{Value, World};

/// How many rows of a table one choice of keys may stand for.
const MAX_ROWS: usize = 20_000;

impl Readout<'_> {
    /// Each crowd that has members: a term for one of them, and the elements that they are.
    pub(super) fn crowds(&self, store: &mut Store, sort: Sort) -> Vec<(Term, Range<u32>)> {
        if !self.bounds.crowds.contains_key(store.type_of(sort)) {
            return Vec::new();
        }
        let mut finite = Finite::new(store, self.bounds, Some(self.valuation));
        let (mut next, mut crowds) = (finite.elements(sort).len() as u32, Vec::new());
        for (crowd, size) in finite.crowd_sizes(sort).into_iter().enumerate() {
            let size = finite.store.as_number(size).and_then(|size| size.numer().to_u32());
            let members = next..next.saturating_add(size.unwrap_or(0));
            next = members.end;
            crowds.extend((!members.is_empty()).then(|| (finite.member(sort, crowd, 0), members)));
        }
        crowds
    }

    pub(super) fn add_crowds(&self, store: &mut Store, world: &mut World) {
        for ty in self.bounds.crowds.keys() {
            let sort = store.sort_of(ty);
            let crowds = self.crowds(store, sort).into_iter().map(|(_, run)| run).collect_vec();
            if let Some(last) = crowds.last() {
                world.sizes.insert(ty.clone(), last.end);
                world.crowds.insert(ty.clone(), crowds);
            }
        }
    }

    /// The rows of a table that some keys stand for: one, unless a key is in a crowd.
    pub(super) fn rows(&mut self, store: &mut Store, keys: &[Term]) -> Option<Vec<Vec<Value>>> {
        let (mut columns, mut count) = (Vec::new(), 1usize);
        for &key in keys {
            let sort = store.sort(key);
            columns.push(match self.crowds(store, sort).into_iter().find(|it| it.0 == key) {
                Some((_, members)) => {
                    count = count.checked_mul(members.len()).filter(|&rows| rows <= MAX_ROWS)?;
                    members.map(|at| Value::Element(store.type_of(sort).clone(), at)).collect()
                }
                None => vec![self.value(store, key)?],
            });
        }
        Some(columns.into_iter().multi_cartesian_product().collect())
    }
}
