//! The parts of a log's lines, as [`super::Reader`] reads them.

use serde_json::{Value as Json, json};

use crate::spec::{self, OperationId, Spec, Type, Value, World};

fn object<'a>(
    spec: &Spec,
    world: &World,
    declared: impl Iterator<Item = (&'a String, &'a Type)>,
    values: &[Value],
) -> Json {
    let fields = declared.zip(values);
    fields.map(|((name, ty), value)| (name, spec::json::value(spec, world, value, ty))).collect()
}

pub fn state(spec: &Spec, world: &World, state: &[Value]) -> Json {
    object(spec, world, spec.variables.iter().map(|v| (&v.name, &v.ty)), state)
}

/// What a `start` line holds.
pub fn start(spec: &Spec, world: &World, first: &[Value]) -> Json {
    let constants = spec.constants.iter().map(|constant| (&constant.name, &constant.ty));
    let constants = object(spec, world, constants, &world.constants);
    json!({ "constants": constants, "state": state(spec, world, first) })
}

/// A call's line, without its `state`.
pub fn call(
    spec: &Spec,
    world: &World,
    id: OperationId,
    arguments: &[Value],
    replica: usize,
) -> Json {
    let operation = &spec.operations[id];
    let params = operation.params.iter().map(|param| (&param.name, &param.ty));
    let arguments = object(spec, world, params, arguments);
    json!({ "operation": operation.name, "arguments": arguments, "replica": replica })
}
