//! The parts of a log's lines, as [`super::LogReader`] reads them.

use std::sync::Arc;

use serde::Serialize;
use serde_json::Value as Json;

use crate::spec::{self, OperationId, Spec, Table, Type, Universe, Value, World};

#[derive(Serialize)]
#[serde(untagged)]
pub enum LogLine {
    Start {
        start: LoggedStart,
    },
    Call {
        #[serde(flatten)]
        call: LoggedCall,
        /// Of the call's replica, afterwards.
        state: Json,
    },
}

#[derive(Serialize)]
pub struct LoggedStart {
    constants: Json,
    state: Json,
}

#[derive(Serialize)]
pub struct LoggedCall {
    operation: String,
    arguments: Json,
    replica: usize,
}

fn object<'a>(
    spec: &Spec,
    world: &World,
    declared: impl Iterator<Item = (&'a String, &'a Type)>,
    values: &[Value],
) -> Json {
    let fields = declared.zip(values);
    fields.map(|((name, ty), value)| (name, spec::json::value(spec, world, value, ty))).collect()
}

/// The same state, with a table wherever a polymorphic map holds ids. One that is left out would
/// stand for the first id, and a reader numbers the ids in another order.
pub fn with_tables_of_ids(spec: &Spec, universe: &Universe, state: &[Value]) -> Vec<Value> {
    let mut state = state.to_vec();
    let values = state.iter_mut().zip(&spec.variables);
    values.for_each(|(value, variable)| add_tables_of_ids(universe, value, &variable.ty));
    state
}

fn add_tables_of_ids(universe: &Universe, value: &mut Value, ty: &Type) {
    let is_polymorphic = |ty: &Type| ty.as_map().is_some_and(|map| map.params > 0);
    let (Value::Map(map), Some(shape), true) = (value, ty.as_map(), ty.contains(&is_polymorphic))
    else {
        return;
    };
    let tables = &mut Arc::make_mut(map).tables;
    for types in universe.map_instances(shape) {
        let (_, entry) = shape.open(&types);
        if shape.params == 0 || entry.is_opaque() || tables.contains_key(&types) {
            let table = tables.entry(types).or_insert_with(|| Table::of_default(&entry));
            let values = table.entries.values_mut().chain([&mut table.otherwise]);
            values.for_each(|value| add_tables_of_ids(universe, value, &entry));
        }
    }
}

pub fn state(spec: &Spec, world: &World, state: &[Value]) -> Json {
    object(spec, world, spec.variables.iter().map(|v| (&v.name, &v.ty)), state)
}

pub fn start(spec: &Spec, world: &World, first: &[Value]) -> LoggedStart {
    let constants = spec.constants.iter().map(|constant| (&constant.name, &constant.ty));
    let constants = object(spec, world, constants, &world.constants.raw);
    LoggedStart { constants, state: state(spec, world, first) }
}

pub fn call(
    spec: &Spec,
    world: &World,
    id: OperationId,
    arguments: &[Value],
    replica: usize,
) -> LoggedCall {
    let arguments = self::arguments(spec, world, id, arguments);
    LoggedCall { operation: spec.operations[id].name.clone(), arguments, replica }
}

pub fn arguments(spec: &Spec, world: &World, id: OperationId, values: &[Value]) -> Json {
    let params = spec.operations[id].params.iter().map(|param| (&param.name, &param.ty));
    object(spec, world, params, values)
}
