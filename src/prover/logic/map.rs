//! Maps as tuples of lambdas, and concrete values as terms.

use std::ops::Range;

use super::symbol::Leaf;
use super::{Head, Root, Sort, Store, Term};
use crate::spec::{Table, Type, Value};

/// The rest of the way to a leaf: its type arguments in each map, and its slot in each datatype.
#[derive(Clone, Copy)]
pub struct Route<'a> {
    path: &'a [Vec<Type>],
    slots: &'a [usize],
}

impl<'a> Route<'a> {
    pub fn to(leaf: &'a Leaf) -> Route<'a> {
        Route { path: &leaf.path, slots: &leaf.slots }
    }
}

impl Store {
    /// The value of `sort` whose leaves are what `entry` gives for each leaf and its keys.
    pub fn tabulate(
        &mut self,
        sort: Sort,
        mut entry: impl FnMut(&mut Store, usize, &[Term]) -> Term,
    ) -> Term {
        let lambdas: Vec<Term> = (self.leaves(sort).iter().enumerate())
            .map(|(index, leaf)| {
                let keys = self.frees(&leaf.keys());
                let body = entry(self, index, &keys);
                self.lambda(&keys, body)
            })
            .collect();
        self.pack(sort, &lambdas)
    }

    /// The value of `sort` with these lambdas as its leaves.
    pub fn pack(&mut self, sort: Sort, lambdas: &[Term]) -> Term {
        if self.is_map(sort) { self.node(Head::Map, sort, lambdas) } else { lambdas[0] }
    }

    /// An unknown value of `sort`, which depends on `args`.
    pub fn unknown(&mut self, root: &Root, name: &str, args: &[Term], sort: Sort) -> Term {
        // A polymorphic map may have thousands of leaves, and be named as often.
        let key = (self.leaves(sort).len() > 1).then(|| (root.clone(), args.to_vec()));
        if let Some(&known) = key.as_ref().and_then(|key| self.unknown_maps.get(key)) {
            return known;
        }
        let params: Vec<Sort> = args.iter().map(|&arg| self.sort(arg)).collect();
        let term = self.tabulate(sort, |store, leaf, keys| {
            let symbol = store.leaf_symbol(root, name, &params, sort, leaf);
            store.apply_symbol(symbol, &[args, keys].concat())
        });
        self.unknown_maps.extend(key.map(|key| (key, term)));
        term
    }

    /// One leaf of a value at all its keys.
    pub fn select_leaf(&mut self, value: Term, leaf: usize, keys: &[Term]) -> Term {
        let sort = self.sort(value);
        if !self.is_map(sort) {
            value
        } else if self.head(value) == Head::Map {
            self.apply(self.arg(value, leaf), keys)
        } else {
            self.node(
                Head::Select(leaf as u32),
                self.leaves(sort)[leaf].result,
                &[&[value], keys].concat(),
            )
        }
    }

    /// One leaf of a value, as a lambda.
    pub fn leaf_of(&mut self, value: Term, leaf: usize) -> Term {
        if self.head(value) == Head::Map {
            return self.arg(value, leaf);
        }
        let keys = self.frees(&self.leaves(self.sort(value))[leaf].keys());
        let body = self.select_leaf(value, leaf, &keys);
        self.lambda(&keys, body)
    }

    /// The leaves of one instance of a map, and the sort of its values. `None` if the universe
    /// lacks the instance.
    fn instance(&mut self, sort: Sort, type_args: &[Type]) -> Option<(Range<usize>, Sort)> {
        let (_, value) = self.type_of(sort).as_map()?.open(type_args);
        let value = self.sort_of(&value);
        // The universe lists instances in ascending order.
        let leaves = self.leaves(sort);
        let first = leaves.partition_point(|leaf| leaf.path[0][..] < *type_args);
        leaves.get(first).filter(|leaf| leaf.path[0] == type_args)?;
        Some((first..first + self.leaves(value).len(), value))
    }

    pub fn select(&mut self, map: Term, type_args: &[Type], keys: &[Term]) -> Option<Term> {
        let (leaves, sort) = self.instance(self.sort(map), type_args)?;
        let lambdas: Vec<Term> = leaves
            .map(|leaf| {
                let lambda = self.leaf_of(map, leaf);
                self.apply(lambda, keys)
            })
            .collect();
        Some(self.pack(sort, &lambdas))
    }

    pub fn update(
        &mut self,
        map: Term,
        type_args: &[Type],
        keys: &[Term],
        value: Term,
    ) -> Option<Term> {
        let (leaves, _) = self.instance(self.sort(map), type_args)?;
        Some(self.tabulate(self.sort(map), |store, leaf, at| {
            let old = store.select_leaf(map, leaf, at);
            if !leaves.contains(&leaf) {
                return old;
            }
            let (outer, inner) = at.split_at(keys.len());
            let (here, new) =
                (store.eq_all(outer, keys), store.select_leaf(value, leaf - leaves.start, inner));
            store.ite(here, new, old)
        }))
    }

    pub(super) fn ite_maps(&mut self, condition: Term, then: Term, otherwise: Term) -> Term {
        self.tabulate(self.sort(then), |store, leaf, keys| {
            let [then, otherwise] = [then, otherwise].map(|map| store.select_leaf(map, leaf, keys));
            store.ite(condition, then, otherwise)
        })
    }

    pub(super) fn eq_maps(&mut self, left: Term, right: Term) -> Term {
        self.eq_leaves(left, right, false)
    }

    pub(super) fn eq_leaves(&mut self, left: Term, right: Term, counts_dead: bool) -> Term {
        let leaves = self.leaves(self.sort(left));
        let parts: Vec<Term> = (leaves.iter().enumerate())
            .map(|(index, leaf)| {
                let keys = self.frees(&leaf.keys());
                let [one, other] = [left, right].map(|map| self.select_leaf(map, index, &keys));
                let mut same = self.eq(one, other);
                if !counts_dead && !leaf.live_if.is_empty() {
                    let is_live = self.is_live([left, right], leaf, &keys);
                    same = self.implies(is_live, same);
                }
                self.forall(&keys, same)
            })
            .collect();
        let type_params =
            leaves.iter().map(|leaf| leaf.path.iter().flatten().count()).max().unwrap_or(0);
        let all = self.and(parts);
        self.over_types(type_params as u32, false, all)
    }

    pub fn literal(&mut self, value: &Value, sort: Sort) -> Term {
        let shape = self.leaves(sort);
        self.tabulate(sort, |store, leaf, keys| {
            store.literal_entry(
                value,
                Route::to(&shape[leaf]),
                &shape[leaf].levels,
                keys,
                shape[leaf].result,
            )
        })
    }

    /// The entry of `value` at `keys`, which run through all the `levels` of one leaf.
    fn literal_entry(
        &mut self,
        value: &Value,
        route: Route,
        levels: &[Vec<Sort>],
        keys: &[Term],
        result: Sort,
    ) -> Term {
        match value {
            Value::Bool(value) => Term::bool(*value),
            Value::Int(value) => self.number(Sort::INT, value.clone().into()),
            Value::Real(value) => self.number(Sort::REAL, value.clone()),
            Value::Element(_, index) => self.element(result, *index),
            Value::Map(map) => match route.path.first().and_then(|it| map.tables.get(it)) {
                Some(table) => {
                    let route = Route { path: &route.path[1..], ..route };
                    self.table_entry(table, route, levels, keys, result)
                }
                None => self.default_of(result),
            },
            Value::Data(data) => {
                let (slot, route) = (route.slots[0], Route { slots: &route.slots[1..], ..route });
                match slot.checked_sub(data.layout.constructors.len() - 1).map(|it| data.field(it))
                {
                    None => Term::bool(slot + 1 == data.constructor),
                    Some(Some(field)) => self.literal_entry(field, route, levels, keys, result),
                    Some(None) => self.default_of(result),
                }
            }
        }
    }

    /// The entry of `table` at `keys`; `route` leads through the maps that it holds.
    pub fn table_entry(
        &mut self,
        table: &Table,
        route: Route,
        levels: &[Vec<Sort>],
        keys: &[Term],
        result: Sort,
    ) -> Term {
        let (outer, inner) = keys.split_at(levels[0].len());
        let mut entry = self.literal_entry(&table.otherwise, route, &levels[1..], inner, result);
        for (key, value) in table.entries.iter().rev() {
            let key: Vec<Term> =
                key.iter().zip(&levels[0]).map(|(part, &sort)| self.literal(part, sort)).collect();
            let (here, value) = (
                self.eq_all(outer, &key),
                self.literal_entry(value, route, &levels[1..], inner, result),
            );
            entry = self.ite(here, value, entry);
        }
        entry
    }

    pub fn default_of(&mut self, sort: Sort) -> Term {
        self.literal(&Value::default_of(self.type_of(sort)), sort)
    }

    /// The value of a scalar literal.
    pub fn as_value(&self, term: Term) -> Option<Value> {
        let sort = self.sort(term);
        Some(match self.head(term) {
            Head::Bool(value) => Value::Bool(value),
            Head::Number(id) if sort == Sort::INT => Value::Int(self.value_of(id).to_integer()),
            Head::Number(id) => Value::Real(self.value_of(id).clone()),
            Head::Element(index) => Value::Element(self.type_of(sort).clone(), index),
            _ => return None,
        })
    }
}
