//! JSON values, read at the types that the spec gives them.

use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::Itertools;
use num_bigint::BigInt;
use num_rational::BigRational;
use num_traits::Zero;
use serde_json::Value as Json;

use super::{ElementNames, Partial};
use crate::spec::{Datatype, MapType, MapValue, Spec, Table, Type, Universe, Value};

/// As many digits as a number in a spec may have.
const MAX_DIGITS: usize = 10_000;

pub struct ValueReader {
    pub names: ElementNames,
    pub universe: Universe,
    /// The types that have no values but their unique constants.
    pub enumerations: Vec<Type>,
}

impl ValueReader {
    pub fn state(&mut self, spec: &Spec, json: &Json) -> Result<Partial, String> {
        self.fields(json, "variable", spec.variables.iter().map(|it| (&*it.name, &it.ty)))
    }

    /// An object's fields, each of which must be one of the `declared` ones.
    pub fn fields<'d>(
        &mut self,
        json: &Json,
        what: &str,
        declared: impl Iterator<Item = (&'d str, &'d Type)> + Clone,
    ) -> Result<Partial, String> {
        if !json.is_object() && !json.is_null() {
            return Err(format!("expected an object of {what}s, and found {}", excerpt(json)));
        }
        let mut fields = json.as_object().into_iter().flat_map(|fields| fields.keys());
        if let Some(stray) = fields.find(|field| declared.clone().all(|(name, _)| name != *field)) {
            return Err(format!("there is no {what} {}", excerpt(&stray.as_str().into())));
        }
        declared.map(|(name, ty)| self.field(json.get(name), what, name, ty)).collect()
    }

    pub fn field(
        &mut self,
        json: Option<&Json>,
        what: &str,
        name: &str,
        ty: &Type,
    ) -> Result<Option<Value>, String> {
        let value = json.map(|json| self.read(json, ty)).transpose();
        value.map_err(|problem| format!("in the {what} `{name}`: {problem}"))
    }

    pub fn read(&mut self, json: &Json, ty: &Type) -> Result<Value, String> {
        let value = match (ty, json) {
            (Type::Map(map), Json::Object(_)) => return self.map(json, map),
            (Type::Data(datatype), _) => return self.data(json, datatype),
            (Type::Bool, Json::Bool(truth)) => Some(Value::Bool(*truth)),
            (Type::Int, Json::Number(number)) => {
                number.as_i128().or_else(|| whole(number.as_f64()?)).map(|it| Value::Int(it.into()))
            }
            (Type::Int, Json::String(text)) => integer(text).map(Value::Int),
            (Type::Real, Json::Number(number)) => real(&number.to_string()).map(Value::Real),
            (Type::Real, Json::String(text)) => real(text).map(Value::Real),
            _ if self.enumerations.contains(ty) && !self.names.of(ty).any(|name| json == name) => {
                let names = self.names.of(ty).join(", ");
                return Err(format!("expected one of {names}, and found {}", excerpt(json)));
            }
            (_, Json::String(name)) if ty.is_opaque() => Some(self.names.element(ty, name)),
            // Two ids beyond 64 bits could round to one number.
            (_, Json::Number(id)) if ty.is_opaque() && !id.is_f64() => {
                Some(self.names.element(ty, &id.to_string()))
            }
            _ => None,
        };
        value.ok_or_else(|| format!("expected {}, and found {}", expected(ty), excerpt(json)))
    }

    /// `"None"`, or `{"constructor": "Some", "fields": {"value": 3}}`.
    fn data(&mut self, json: &Json, datatype: &Datatype) -> Result<Value, String> {
        let layout = &datatype.layout;
        let (name, given) = (json.get("constructor").unwrap_or(json), &json["fields"]);
        let constructor =
            layout.constructors.iter().position(|it| name == it).ok_or_else(|| {
                let names = layout.constructors.join(", ");
                format!("expected a `constructor`, one of {names}, and found {}", excerpt(name))
            })?;
        let (name, own) = (&layout.constructors[constructor], layout.fields_of(constructor));
        let is_own = |key: &&String| layout.fields[own.clone()].iter().any(|it| it.name == **key);
        let mut keys = given.as_object().into_iter().flat_map(|fields| fields.keys());
        if let Some(stray) = keys.find(|key| !is_own(key)) {
            return Err(format!("`{name}` has no field {}", excerpt(&stray.as_str().into())));
        }
        let fields = own.map(|at| {
            let field = &layout.fields[at].name;
            let missing = || format!("the `fields` of `{name}` lack `{field}`");
            self.read(given.get(field).ok_or_else(missing)?, &datatype.field_types()[at])
        });
        Ok(datatype.value(constructor, fields.collect::<Result<_, _>>()?))
    }

    fn map(&mut self, json: &Json, ty: &MapType) -> Result<Value, String> {
        let mut tables = BTreeMap::new();
        if ty.params == 0 {
            tables.insert(Vec::new(), self.table(json, &ty.keys, &ty.value)?);
        } else {
            let listed =
                json["instances"].as_array().ok_or("a polymorphic map needs `instances`")?;
            for table in listed {
                let types = self.instance(&table["types"], ty)?;
                let (keys, entry) = ty.open(&types);
                tables.insert(types, self.table(table, &keys, &entry)?);
            }
        }
        Ok(Value::Map(Arc::new(MapValue { tables })))
    }

    fn instance(&self, names: &Json, ty: &MapType) -> Result<Vec<Type>, String> {
        let is_named =
            |types: &Vec<Type>| *names == Json::from_iter(types.iter().map(Type::to_string));
        let found = self.universe.map_instances(ty).into_iter().find(is_named);
        found.ok_or_else(|| {
            format!("the spec does not use this map at the types {}", excerpt(names))
        })
    }

    fn table(&mut self, json: &Json, keys: &[Type], entry: &Type) -> Result<Table, String> {
        let mut table = Table { entries: BTreeMap::new(), otherwise: Value::default_of(entry) };
        match (&json["entries"], json.as_object(), keys) {
            (Json::Array(entries), ..) => {
                for listed in entries {
                    let key = self.key(&listed["key"], keys)?;
                    table.entries.insert(key, self.read(&listed["value"], entry)?);
                }
                if let Some(otherwise) = json.get("otherwise") {
                    table.otherwise = self.read(otherwise, entry)?;
                }
            }
            (_, Some(fields), [key]) => {
                for (name, value) in fields {
                    let name = match (key, name.parse::<bool>()) {
                        (Type::Bool, Ok(truth)) => Json::Bool(truth),
                        _ => Json::from(name.as_str()),
                    };
                    table.entries.insert(vec![self.read(&name, key)?], self.read(value, entry)?);
                }
            }
            (_, Some(fields), _) if fields.is_empty() => {}
            _ => return Err(format!("a map with {} keys needs `entries`", keys.len())),
        }
        Ok(table)
    }

    fn key(&mut self, json: &Json, types: &[Type]) -> Result<Vec<Value>, String> {
        match json.as_array() {
            Some(parts) if parts.len() == types.len() => {
                parts.iter().zip(types).map(|(part, ty)| self.read(part, ty)).collect()
            }
            _ => Err(format!("an entry's `key` must be a list: [{}]", types.iter().join(", "))),
        }
    }
}

fn expected(ty: &Type) -> String {
    match ty {
        Type::Bool => "`true` or `false`".into(),
        Type::Int => "an integer (beyond 64 bits, as a string)".into(),
        Type::Real => "a number".into(),
        Type::Map(_) => format!("an object for the map `{ty}`"),
        _ => format!("a string or an integer that names a `{ty}`"),
    }
}

pub fn excerpt(json: &Json) -> String {
    const LONGEST: usize = 40;
    let text = json.to_string();
    match text.char_indices().nth(LONGEST) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text,
    }
}

fn integer(text: &str) -> Option<BigInt> {
    (text.len() <= MAX_DIGITS && !text.contains('_')).then(|| text.parse().ok())?
}

/// `2`, `-0.5`, `1e-7` or `1/3`.
pub fn real(text: &str) -> Option<BigRational> {
    if let Some((above, below)) = text.split_once('/') {
        let below = integer(below).filter(|below| !below.is_zero())?;
        return Some(BigRational::new(integer(above)?, below));
    }
    let (digits, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let digits = BigRational::from(integer(&format!("{whole}{fraction}"))?);
    let exponent = i32::from(exponent.parse::<i16>().ok()?) - fraction.len() as i32;
    Some(digits * BigRational::from(BigInt::from(10)).pow(exponent))
}

/// Exporters write `20.0` for 20. A large one may have been rounded.
fn whole(number: f64) -> Option<i128> {
    (number.fract() == 0.0 && number.abs() < 1e15).then_some(number as i128)
}
