//! Datatypes as tuples of leaves: a flag for each constructor but the first, then every field.
//!
//! The last flag that is true names the constructor, and with none it is the first. So any values
//! of the leaves make a value of the datatype. A leaf that this leaves without meaning is *dead*;
//! equality ignores it, and nothing else reads it.

use std::sync::Arc;

use super::symbol::Leaf;
use super::{Flags, Sort, Store, Term};
use crate::spec::{Datatype, Layout, Primitive};

/// The flags, each with its value, that say that a value is of this constructor.
fn flags_of(layout: &Layout, constructor: usize) -> Vec<(usize, bool)> {
    let flags = constructor.saturating_sub(1)..layout.constructors.len() - 1;
    flags.map(|flag| (flag, flag + 1 == constructor)).collect()
}

/// The leaves of a datatype, from those of each of its fields.
pub(super) fn leaves(layout: &Layout, fields: &[Arc<[Leaf]>]) -> Vec<Leaf> {
    let flag = |flag: usize| Leaf {
        slots: vec![flag],
        live_if: flags_of(layout, flag + 1).split_off(1),
        ..Leaf::scalar(Sort::BOOL)
    };
    let mut leaves: Vec<Leaf> = (0..layout.constructors.len() - 1).map(flag).collect();
    for (slot, (field, inner)) in (leaves.len()..).zip(layout.fields.iter().zip(fields)) {
        let offset = leaves.len();
        leaves.extend(inner.iter().map(|leaf| Leaf {
            slots: [&[slot], &leaf.slots[..]].concat(),
            live_if: [flags_of(layout, field.constructor), leaf.live_if_at(offset)].concat(),
            ..leaf.clone()
        }));
    }
    leaves
}

impl Store {
    fn datatype(&self, sort: Sort) -> Arc<Datatype> {
        self.type_of(sort).as_datatype().expect("a primitive is about a datatype").clone()
    }

    pub fn primitive(&mut self, primitive: Primitive, args: &[Term], result: Sort) -> Term {
        match primitive {
            Primitive::Construct(constructor) => self.construct(result, constructor, args),
            Primitive::Test(constructor) => self.is_constructor(args[0], constructor),
            Primitive::Stored(field) => self.stored_field(args[0], field),
        }
    }

    fn construct(&mut self, sort: Sort, constructor: usize, args: &[Term]) -> Term {
        let datatype = self.datatype(sort);
        let own = datatype.layout.fields_of(constructor);
        let flags = 1..datatype.layout.constructors.len();
        let mut lambdas: Vec<Term> = flags.map(|it| Term::bool(it == constructor)).collect();
        for (field, ty) in datatype.field_types().iter().enumerate() {
            let sort = self.sort_of(ty);
            let value =
                if own.contains(&field) { args[field - own.start] } else { self.default_of(sort) };
            lambdas.extend((0..self.leaves(sort).len()).map(|leaf| self.leaf_of(value, leaf)));
        }
        self.pack(sort, &lambdas)
    }

    pub fn is_constructor(&mut self, value: Term, constructor: usize) -> Term {
        let flags = flags_of(&self.datatype(self.sort(value)).layout, constructor);
        self.flags_hold(value, &flags, &[])
    }

    pub fn stored_field(&mut self, value: Term, field: usize) -> Term {
        let (datatype, leaves) = (self.datatype(self.sort(value)), self.leaves(self.sort(value)));
        let slot = datatype.layout.constructors.len() - 1 + field;
        let own = (0..leaves.len()).filter(|&leaf| leaves[leaf].slots[0] == slot);
        let lambdas: Vec<Term> = own.map(|leaf| self.leaf_of(value, leaf)).collect();
        let sort = self.sort_of(&datatype.field_types()[field]);
        self.pack(sort, &lambdas)
    }

    /// Each flag takes as many of the `keys` as lead to it.
    fn flags_hold(&mut self, value: Term, flags: &[(usize, bool)], keys: &[Term]) -> Term {
        let leaves = self.leaves(self.sort(value));
        let each = flags.iter().map(|&(flag, wanted)| {
            let flag = self.select_leaf(value, flag, &keys[..leaves[flag].keys().len()]);
            if wanted { flag } else { self.not(flag) }
        });
        let each: Vec<Term> = each.collect();
        self.and(each)
    }

    /// When a leaf counts in comparing two values. Where their flags agree either side can tell,
    /// so the one that is better known does.
    pub(super) fn is_live(&mut self, sides: [Term; 2], leaf: &Leaf, keys: &[Term]) -> Term {
        let [left, right] = sides.map(|side| self.flags_hold(side, &leaf.live_if, keys));
        if self.is_literal(left) || self.has(right, Flags::NOW) { left } else { right }
    }

    /// That two values agree in every leaf, dead or not.
    pub fn identical(&mut self, left: Term, right: Term) -> Term {
        self.eq_leaves(left, right, true)
    }
}
