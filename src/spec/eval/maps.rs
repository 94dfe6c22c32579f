//! Maps as functions: reading, writing and comparing them, and listing the values of a type.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::Itertools;

use super::data::field_of;
use super::machine::Machine;
use super::{Evaluator, Undecided};
use crate::spec::{MapType, MapValue, Table, Type, Value};

/// One level of a map: its type arguments and its keys.
pub(super) type Step = (Vec<Type>, Vec<Value>);

/// A map type with more values than this is not enumerated.
const MAX_MAPS: u64 = 4_096;
/// Nor is a type whose crowds have more members than this.
const MAX_MEMBERS: u32 = 64;

pub(super) fn constant_table(otherwise: Value) -> Table {
    Table { entries: BTreeMap::new(), otherwise }
}

/// A map's table at some type arguments, at which its entries have the type `entry`.
pub(super) fn table_of<'v>(map: &'v MapValue, types: &[Type], entry: &Type) -> Cow<'v, Table> {
    let missing = || Cow::Owned(constant_table(Value::default_of(entry)));
    map.tables.get(types).map_or_else(missing, Cow::Borrowed)
}

impl Evaluator<'_> {
    /// Every value of a type, unless there are infinitely many, or too many.
    pub fn elements(&self, ty: &Type) -> Option<Vec<Value>> {
        match ty {
            Type::Bool => Some(vec![Value::Bool(false), Value::Bool(true)]),
            _ if self.world.size(ty) - self.world.individuals(ty) > MAX_MEMBERS => None,
            Type::Named(_) | Type::Other(_) => {
                Some((0..self.world.size(ty)).map(|at| Value::Element(ty.clone(), at)).collect())
            }
            Type::Map(map) => match self.count(ty)? {
                1 => Some(vec![Value::default_of(ty)]),
                count if count <= MAX_MAPS => self.all_maps(map),
                _ => None,
            },
            Type::Data(datatype) if self.count(ty)? <= MAX_MAPS => self.all_data(datatype),
            _ => None,
        }
    }

    pub(super) fn tuples(&self, types: &[Type]) -> Option<Vec<Vec<Value>>> {
        let columns: Option<Vec<_>> = types.iter().map(|ty| self.elements(ty)).collect();
        Some(columns?.into_iter().multi_cartesian_product().collect())
    }

    pub(super) fn instances_of(&self, map: &MapType) -> Vec<Vec<Type>> {
        if map.params == 0 { vec![Vec::new()] } else { self.universe.map_instances(map) }
    }

    fn all_maps(&self, map: &MapType) -> Option<Vec<Value>> {
        let mut choices = Vec::new();
        for types in self.instances_of(map) {
            let (keys, entry) = map.open(&types);
            let values = self.elements(&entry)?;
            if values.len() == 1 {
                continue;
            }
            let keys = self.tuples(&keys)?;
            let tables = keys.iter().map(|_| values.clone()).multi_cartesian_product().map(|row| {
                let entries = keys.iter().cloned().zip(row).collect();
                (types.clone(), Table { entries, otherwise: Value::default_of(&entry) })
            });
            choices.push(tables.collect_vec());
        }
        let maps = choices.into_iter().multi_cartesian_product();
        Some(
            maps.map(|tables| {
                Value::Map(Arc::new(MapValue { tables: tables.into_iter().collect() }))
            })
            .collect(),
        )
    }

    /// How many values a type has; nothing if no table could list them all.
    fn count(&self, ty: &Type) -> Option<u64> {
        self.count_within(ty, 16)
    }

    /// A record may have a field of its own type, so the descent needs a limit.
    fn count_within(&self, ty: &Type, depth: u32) -> Option<u64> {
        match ty {
            Type::Bool => Some(2),
            Type::Named(_) | Type::Other(_) => Some(self.world.size(ty).into()),
            Type::Map(map) => self.instances_of(map).iter().try_fold(1u64, |total, types| {
                let (keys, entry) = map.open(types);
                let count = |ty| self.count_within(ty, depth.checked_sub(1)?);
                let values = count(&entry)?;
                if values == 1 {
                    return Some(total);
                }
                let keys = keys.iter().try_fold(1u64, |all, key| all.checked_mul(count(key)?))?;
                total.checked_mul(values.checked_pow(keys.try_into().ok()?)?)
            }),
            Type::Data(datatype) => self.count_data(datatype),
            _ => None,
        }
    }

    pub(super) fn count_tuples(&self, types: &[Type]) -> Option<u64> {
        types.iter().try_fold(1u64, |total, ty| total.checked_mul(self.count(ty)?))
    }
}

impl Machine<'_> {
    pub fn equal(&mut self, left: &Value, right: &Value, ty: &Type) -> Result<bool, Undecided> {
        match (left, right, ty) {
            (Value::Map(left), Value::Map(right), _) if Arc::ptr_eq(left, right) => Ok(true),
            (Value::Map(left), Value::Map(right), Type::Map(ty)) => {
                self.equal_maps(left, right, ty)
            }
            (Value::Data(left), Value::Data(right), Type::Data(ty)) => {
                self.equal_data(left, right, ty)
            }
            (Value::Map(_) | Value::Data(_), _, _) => Err(Undecided::IllFormed),
            _ => Ok(left == right),
        }
    }

    fn equal_maps(&mut self, a: &MapValue, b: &MapValue, ty: &MapType) -> Result<bool, Undecided> {
        let instances = self.evaluator.instances_of(ty);
        for types in &instances {
            if !self.equal_at(a, b, ty, types)? {
                return Ok(false);
            }
        }
        // No quantifier sees these tables, so neither answer would agree with all the others.
        for types in a.tables.keys().chain(b.tables.keys()) {
            if !instances.contains(types) && !self.equal_at(a, b, ty, types)? {
                return Err(Undecided::UnusedType);
            }
        }
        Ok(true)
    }

    fn equal_at(
        &mut self,
        left: &MapValue,
        right: &MapValue,
        ty: &MapType,
        types: &[Type],
    ) -> Result<bool, Undecided> {
        if left.tables.get(types) == right.tables.get(types) {
            return Ok(true);
        }
        let (keys, entry) = ty.open(types);
        let (left, right) = (table_of(left, types, &entry), table_of(right, types, &entry));
        let listed = self.listed_keys(&[&left, &right], &keys)?;
        for key in &listed {
            let (a, b) = (self.look_up(&left, key, &keys)?, self.look_up(&right, key, &keys)?);
            if !self.equal(a, b, &entry)? {
                return Ok(false);
            }
        }
        let all_listed = self.evaluator.count_tuples(&keys) == Some(listed.len() as u64);
        Ok(all_listed || self.equal(&left.otherwise, &right.otherwise, &entry)?)
    }

    pub fn equal_keys(
        &mut self,
        a: &[Value],
        b: &[Value],
        types: &[Type],
    ) -> Result<bool, Undecided> {
        self.spend(1)?;
        for ((a, b), ty) in a.iter().zip(b).zip(types) {
            if !self.equal(a, b, ty)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// The keys that some of the tables list, in order, and no two of them equal.
    pub fn listed_keys<'t>(
        &mut self,
        tables: &[&'t Table],
        types: &[Type],
    ) -> Result<Vec<&'t [Value]>, Undecided> {
        let keys = tables.iter().map(|table| table.entries.keys()).kmerge().dedup();
        let keys = keys.map(Vec::as_slice).collect_vec();
        self.spend(keys.len())?;
        if !types.iter().any(|ty| ty.contains(&|part| part.as_map().is_some())) {
            return Ok(keys);
        }
        let mut distinct: Vec<&[Value]> = Vec::new();
        'keys: for key in keys {
            for seen in &distinct {
                if self.equal_keys(seen, key, types)? {
                    continue 'keys;
                }
            }
            distinct.push(key);
        }
        Ok(distinct)
    }

    /// A key with a map in it has many spellings. The first that the table lists counts.
    pub fn look_up<'t>(
        &mut self,
        table: &'t Table,
        key: &[Value],
        types: &[Type],
    ) -> Result<&'t Value, Undecided> {
        if !key.iter().any(Value::holds_map) {
            return Ok(table.entries.get(key).unwrap_or(&table.otherwise));
        }
        for (listed, value) in &table.entries {
            if self.equal_keys(listed, key, types)? {
                return Ok(value);
            }
        }
        Ok(&table.otherwise)
    }

    /// `map[key]`, where `map` has the type `ty`.
    pub fn entry(
        &mut self,
        map: &Value,
        ty: &Type,
        types: &[Type],
        key: &[Value],
    ) -> Result<Value, Undecided> {
        let (Value::Map(map), Type::Map(ty)) = (map, ty) else { return Err(Undecided::IllFormed) };
        match map.tables.get(types) {
            None => Ok(Value::default_of(&ty.open(types).1)),
            Some(table) if ty.params == 0 => self.look_up(table, key, &ty.keys).cloned(),
            Some(table) => self.look_up(table, key, &ty.open(types).0).cloned(),
        }
    }

    /// The value at the end of `path`, and its type.
    pub fn follow(
        &mut self,
        root: &Value,
        ty: &Type,
        path: &[Step],
    ) -> Result<(Value, Type), Undecided> {
        path.iter().try_fold((root.clone(), ty.clone()), |(map, ty), step| {
            if let (Value::Data(data), Type::Data(datatype)) = (&map, &ty) {
                let field = field_of(step).ok_or(Undecided::IllFormed)?;
                let value = data.field(field).ok_or(Undecided::IllFormed)?;
                return Ok((value.clone(), datatype.field_types()[field].clone()));
            }
            let (types, key) = step;
            let (_, entry) = ty.as_map().ok_or(Undecided::IllFormed)?.open(types);
            Ok((self.entry(&map, &ty, types, key)?, entry))
        })
    }

    /// Writes `value` at the end of `path`. Only a map that is shared is copied.
    pub fn store(
        &mut self,
        root: &mut Value,
        ty: &Type,
        path: &[Step],
        value: Value,
    ) -> Result<(), Undecided> {
        let Some(((types, key), rest)) = path.split_first() else {
            *root = value;
            return Ok(());
        };
        let (Value::Map(map), Type::Map(ty)) = (root, ty) else { return Err(Undecided::IllFormed) };
        if Arc::strong_count(map) > 1 {
            self.spend(map.tables.values().map(|table| table.entries.len()).sum())?;
        }
        let (key_types, entry) = ty.open(types);
        let table = (Arc::make_mut(map).tables.entry(types.clone()))
            .or_insert_with(|| constant_table(Value::default_of(&entry)));
        let mut key = key;
        let mut spelling = None;
        if key.iter().any(Value::holds_map) {
            for listed in table.entries.keys() {
                if self.equal_keys(listed, key, &key_types)? {
                    key = spelling.insert(listed.clone());
                    break;
                }
            }
        }
        let slot = table.entries.entry(key.clone()).or_insert_with(|| table.otherwise.clone());
        self.store(slot, &entry, rest, value)
    }
}
