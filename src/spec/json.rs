//! Values as JSON.

use num_traits::{Signed, ToPrimitive};
use serde_json::{Value as Json, json};

use super::{Spec, Table, Type, Value, World, print};

/// Beyond this, readers that take numbers as doubles would round.
const MAX_EXACT: i64 = 1 << 53;

pub fn value(spec: &Spec, world: &World, value: &Value, ty: &Type) -> Json {
    match (value, ty.as_map()) {
        (Value::Bool(value), _) => json!(value),
        (Value::Int(number), _) if number.abs() <= MAX_EXACT.into() => json!(number.to_i64()),
        (Value::Map(map), Some(shape)) if shape.params == 0 => {
            let unlisted =
                Table { entries: Default::default(), otherwise: Value::default_of(&shape.value) };
            table(
                spec,
                world,
                map.tables.values().next().unwrap_or(&unlisted),
                &shape.keys,
                &shape.value,
            )
        }
        (Value::Map(map), Some(shape)) => {
            let instances = map.tables.iter().map(|(types, entries)| {
                let (keys, result) = shape.open(types);
                instance(types, table(spec, world, entries, &keys, &result))
            });
            json!({ "instances": instances.collect::<Vec<_>>() })
        }
        (Value::Data(data), _) if data.fields.is_empty() => json!(data.constructor_name()),
        (Value::Data(data), _) => {
            let types = ty.as_datatype().map_or(&[][..], |it| it.field_types_of(data.constructor));
            let names = &data.layout.fields[data.layout.fields_of(data.constructor)];
            let fields = itertools::izip!(names, &data.fields, types)
                .map(|(field, part, ty)| (&field.name, self::value(spec, world, part, ty)));
            json!({ "constructor": data.constructor_name(), "fields": Json::from_iter(fields) })
        }
        _ => json!(print::value(spec, world, value)),
    }
}

pub fn table(spec: &Spec, world: &World, table: &Table, keys: &[Type], result: &Type) -> Json {
    let entries = table.entries.iter().map(|(key, entry)| {
        let key: Vec<Json> =
            key.iter().zip(keys).map(|(part, ty)| value(spec, world, part, ty)).collect();
        json!({ "key": key, "value": value(spec, world, entry, result) })
    });
    json!({ "entries": entries.collect::<Vec<_>>(), "otherwise": value(spec, world, &table.otherwise, result) })
}

/// A table, marked with the type arguments at which it applies.
pub fn instance(types: &[Type], mut table: Json) -> Json {
    table["types"] = types.iter().map(Type::to_string).collect();
    table
}
