//! Values of which any part may be unknown: a variable, an entry at any depth, or a field.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::Itertools;

use crate::spec::eval::Evaluator;
use crate::spec::{MapType, MapValue, Table, Type, Universe, Value};

/// It stands for a value of any type. No spec has this type, so no real value equals it.
pub const UNKNOWN: Value = Value::Element(Type::Other(u8::MAX), 0);

/// The type arguments and the keys at one level of a map, or a field.
pub type PathStep = (Vec<Type>, Vec<Value>);

pub fn is_unknown(value: &Value) -> bool {
    matches!(value, Value::Element(Type::Other(u8::MAX), _))
}

/// Whether no part of it is unknown.
pub fn is_whole(value: &Value) -> bool {
    match value {
        Value::Map(map) => map
            .tables
            .values()
            .all(|it| is_whole(&it.otherwise) && it.entries.values().all(is_whole)),
        Value::Data(data) => data.fields.iter().all(is_whole),
        _ => !is_unknown(value),
    }
}

fn table<'v>(map: &'v MapValue, ty: &MapType, types: &[Type]) -> Cow<'v, Table> {
    let missing = || Cow::Owned(Table::of_default(&ty.open(types).1));
    map.tables.get(types).map_or_else(missing, Cow::Borrowed)
}

/// No key may hold a map, since such a key has many spellings.
pub fn entry(map: &Value, ty: &MapType, (types, keys): &PathStep) -> Value {
    let Value::Map(map) = map else { return UNKNOWN };
    let table = table(map, ty, types);
    table.entries.get(keys).unwrap_or(&table.otherwise).clone()
}

/// A map's table, to be written. An unknown map becomes one whose entries are unknown.
pub fn table_mut<'v>(
    universe: &Universe,
    map: &'v mut Value,
    ty: &MapType,
    types: &[Type],
) -> &'v mut Table {
    if !matches!(map, Value::Map(_)) {
        let blank = |types| (types, Table { entries: BTreeMap::new(), otherwise: UNKNOWN });
        let tables = universe.map_instances(ty).into_iter().map(blank).collect();
        *map = Value::Map(Arc::new(MapValue { tables }));
    }
    let Value::Map(map) = map else { unreachable!("it has just been made a map") };
    let table = Arc::make_mut(map).tables.entry(types.to_vec());
    table.or_insert_with(|| Table::of_default(&ty.open(types).1))
}

/// A place at which two values are known to differ.
pub struct Difference {
    pub path: Vec<PathStep>,
    pub values: [Value; 2],
}

pub fn differences(evaluator: &Evaluator, [one, other]: [&Value; 2], ty: &Type) -> Vec<Difference> {
    if one == other || is_unknown(one) || is_unknown(other) {
        return Vec::new();
    }
    let inside = |step: PathStep, values: [&Value; 2], ty: &Type| {
        let found = differences(evaluator, values, ty).into_iter();
        found.update(move |difference| difference.path.insert(0, step.clone()))
    };
    let here = || Difference { path: Vec::new(), values: [one.clone(), other.clone()] };
    match (one, other, ty) {
        (Value::Data(a), Value::Data(b), Type::Data(ty)) if a.constructor == b.constructor => {
            let fields = a.layout.fields_of(a.constructor).zip(a.fields.iter().zip(&b.fields));
            let found = fields.flat_map(|(at, (a, b))| {
                inside((Vec::new(), vec![Value::Int(at.into())]), [a, b], &ty.field_types()[at])
            });
            found.collect()
        }
        (Value::Map(a), Value::Map(b), Type::Map(shape)) => {
            let mut found = Vec::new();
            for types in a.tables.keys().merge(b.tables.keys()).dedup() {
                let (key_types, entry) = shape.open(types);
                let tables = [a, b].map(|map| table(map, shape, types));
                let mut keys =
                    tables.iter().flat_map(|it| it.entries.keys().cloned()).collect_vec();
                if keys.iter().flatten().any(Value::holds_map) {
                    let can_tell = is_whole(one) && is_whole(other);
                    let differs = can_tell && evaluator.equal(one, other, ty) == Ok(false);
                    return Vec::from_iter(differs.then(here));
                }
                let rests = [&tables[0].otherwise, &tables[1].otherwise];
                if !differences(evaluator, rests, &entry).is_empty() {
                    let columns = key_types.iter().map(|ty| evaluator.elements(ty));
                    match columns.collect::<Option<Vec<_>>>() {
                        Some(all) => keys.extend(all.into_iter().multi_cartesian_product()),
                        None => found.push(here()),
                    }
                }
                for key in keys.into_iter().sorted().dedup() {
                    let values =
                        tables.each_ref().map(|it| it.entries.get(&key).unwrap_or(&it.otherwise));
                    found.extend(inside((types.clone(), key), values, &entry));
                }
            }
            found
        }
        _ => vec![here()],
    }
}
