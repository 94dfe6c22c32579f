//! Random values that are likely to matter: small numbers, and those that the spec or state holds.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use fastrand::Rng;
use itertools::Itertools;
use num_bigint::BigInt;
use num_rational::BigRational;
use num_traits::Signed;

use crate::spec::eval::{Cell, Evaluator, field_of};
use crate::spec::{
    ExprKind, MapValue, Spec, State, Table, Type, Universe, Value, VariableId, World,
};

/// A record may have a field of its own type.
const MAX_DEPTH: usize = 4;
const MAX_ENTRIES: usize = 64;

#[derive(Clone, Copy)]
pub struct ValueSampler<'a> {
    pub spec: &'a Spec,
    pub universe: &'a Universe,
    pub world: &'a World,
    /// From [`numbers_in`].
    pub numbers: &'a [BigRational],
}

/// The numbers that the operations, the functions and `@start` mention, in order.
pub fn numbers_in(spec: &Spec) -> Vec<BigRational> {
    let operations = spec.operations.iter();
    let clauses = operations.flat_map(|op| [&op.requires, &op.origin_requires, &op.ensures]);
    let bodies = spec.functions.iter().filter_map(|function| function.body());
    let mut found = BTreeSet::new();
    for clause in clauses.chain(&spec.start).flatten().chain(bodies) {
        clause.walk(&mut |part| {
            if let ExprKind::Literal(value) = &part.kind {
                found.extend(number(value));
            }
        });
    }
    found.into_iter().collect()
}

pub fn number(value: &Value) -> Option<BigRational> {
    match value {
        Value::Int(number) => Some(number.clone().into()),
        Value::Real(number) => Some(number.clone()),
        _ => None,
    }
}

/// A number, moved towards zero by `amount`.
pub fn lessened(value: &Value, amount: &BigRational) -> Option<Value> {
    let new = number(value).map(|old| &old - old.signum() * amount)?;
    Some(if matches!(value, Value::Real(_)) {
        Value::Real(new)
    } else {
        Value::Int(new.to_integer())
    })
}

/// Zero, one, a half and one less, for a number.
pub fn smaller(value: &Value) -> Vec<Value> {
    let Some(whole) = number(value).map(|number| number.to_integer()) else { return Vec::new() };
    let wholes = [BigInt::ZERO, whole.signum(), &whole / 2, &whole - whole.signum()];
    let is_real = matches!(value, Value::Real(_));
    wholes.map(|new| if is_real { Value::Real(new.into()) } else { Value::Int(new) }).into()
}

impl ValueSampler<'_> {
    /// A value of type `ty`. It may be one that `state` holds, such as a whole balance.
    pub fn value(&self, rng: &mut Rng, ty: &Type, state: &[Value]) -> Value {
        self.value_within(rng, ty, state, MAX_DEPTH)
    }

    fn value_within(&self, rng: &mut Rng, ty: &Type, state: &[Value], depth: usize) -> Value {
        match ty {
            Type::Bool => Value::Bool(rng.bool()),
            Type::Int => Value::Int(self.number(rng, state).to_integer()),
            Type::Real if rng.u8(..4) == 0 => {
                Value::Real(self.number(rng, state) / BigInt::from(2))
            }
            Type::Real => Value::Real(self.number(rng, state)),
            Type::Map(_) if depth == 0 => Value::default_of(ty),
            Type::Map(map) => {
                let mut tables = BTreeMap::new();
                for types in self.universe.map_instances(map) {
                    let (keys, entry) = map.open(&types);
                    let mut table = Table::of_default(&entry);
                    let size =
                        keys.iter().fold(1, |size, key| MAX_ENTRIES.min(size * self.size(key)));
                    for _ in 0..rng.usize(..=2 * size) {
                        let mut draw = |ty| self.value_within(rng, ty, state, depth - 1);
                        let key = keys.iter().map(&mut draw).collect();
                        table.entries.insert(key, draw(&entry));
                    }
                    tables.insert(types, table);
                }
                Value::Map(Arc::new(MapValue { tables }))
            }
            Type::Data(datatype) => {
                let constructor = rng.usize(..datatype.layout.constructors.len());
                let types = datatype.field_types_of(constructor).iter();
                let fields = types.map(|ty| self.value_within(rng, ty, state, depth));
                datatype.value(constructor, fields.collect())
            }
            _ => Value::Element(ty.clone(), rng.u32(..self.world.size(ty))),
        }
    }

    fn size(&self, ty: &Type) -> usize {
        if ty.is_opaque() { self.world.size(ty) as usize } else { 3 }
    }

    fn number(&self, rng: &mut Rng, state: &[Value]) -> BigRational {
        let known = match rng.u8(..10) {
            0 => rng.choice(self.numbers).cloned(),
            1 => rng.choice(&self.world.constants).and_then(number),
            2 | 3 => rng.choice(state).and_then(|value| number(some_entry(rng, value))),
            _ => None,
        };
        let offsets: &[i32] =
            if known.is_some() { &[0, 0, 0, 1, -1] } else { &[-1, 0, 1, 1, 2, 2, 3, 4, 7] };
        known.unwrap_or_default() + BigInt::from(offsets[rng.usize(..offsets.len())])
    }

    /// Changes one entry of a plain map at random, or else the whole value.
    pub fn change(&self, rng: &mut Rng, value: &mut Value, ty: &Type) {
        let (Value::Map(map), Some(ty)) = (&mut *value, ty.as_map().filter(|it| it.params == 0))
        else {
            return *value = self.value(rng, ty, &[]);
        };
        let (keys, entry) = ty.open(&[]);
        let tables = &mut Arc::make_mut(map).tables;
        let Table { entries, otherwise } =
            tables.entry(Vec::new()).or_insert_with(|| Table::of_default(&entry));
        let key = keys.iter().map(|key| self.value(rng, key, &[])).collect();
        self.change(rng, entries.entry(key).or_insert_with(|| otherwise.clone()), &entry);
    }

    /// Changes random entries of `variables`, keeping each change after which `is_allowed` holds.
    pub fn vary(
        &self,
        rng: &mut Rng,
        state: &mut State,
        variables: &[VariableId],
        tries: usize,
        is_allowed: impl Fn(&State) -> bool,
    ) {
        let evaluator = Evaluator::new(self.spec, self.universe, self.world);
        let cells = variables.iter().flat_map(|&id| evaluator.cells(state, id)).collect_vec();
        for _ in 0..tries {
            let Some(Cell { variable, path }) = rng.choice(&cells) else { return };
            let mut changed = state.clone();
            let ty = &self.spec.variables[*variable].ty;
            if let Some((slot, ty)) = slot(&mut changed[*variable], ty, path) {
                *slot = self.value(rng, &ty, state);
            }
            if is_allowed(&changed) {
                *state = changed;
            }
        }
    }
}

fn some_entry<'v>(rng: &mut Rng, value: &'v Value) -> &'v Value {
    if let Value::Data(data) = value {
        return rng.choice(&data.fields).map_or(value, |field| some_entry(rng, field));
    }
    let Value::Map(map) = value else { return value };
    let Some(table) = rng.choice(map.tables.values()) else { return value };
    let entry = rng.choice(table.entries.values()).unwrap_or(&table.otherwise);
    some_entry(rng, entry)
}

/// The entry at the end of `path`, and its type.
fn slot<'v>(
    root: &'v mut Value,
    ty: &Type,
    path: &[(Vec<Type>, Vec<Value>)],
) -> Option<(&'v mut Value, Type)> {
    path.iter().try_fold((root, ty.clone()), |(value, ty), step @ (types, key)| {
        if let Value::Data(data) = value {
            let (field, data) = (field_of(step)?, Arc::make_mut(data));
            let at = field.checked_sub(data.layout.fields_of(data.constructor).start)?;
            return Some((
                data.fields.get_mut(at)?,
                ty.as_datatype()?.field_types()[field].clone(),
            ));
        }
        let (Value::Map(map), (_, entry)) = (value, ty.as_map()?.open(types)) else { return None };
        let Table { entries, otherwise } = Arc::make_mut(map)
            .tables
            .entry(types.clone())
            .or_insert_with(|| Table::of_default(&entry));
        Some((entries.entry(key.clone()).or_insert_with(|| otherwise.clone()), entry))
    })
}
