//! The parts of a log's lines, as [`super::LogReader`] reads them.

use serde::Serialize;
use serde_json::Value as Json;

use crate::spec::{self, OperationId, Spec, Type, Value, World};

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
    let operation = &spec.operations[id];
    let params = operation.params.iter().map(|param| (&param.name, &param.ty));
    let arguments = object(spec, world, params, arguments);
    LoggedCall { operation: operation.name.clone(), arguments, replica }
}
