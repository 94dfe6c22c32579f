//! A world's values as a driver sees them.

use std::collections::BTreeSet;
use std::sync::Arc;

use itertools::Itertools;

use crate::assist::conformance::driver::Request;
use crate::assist::interpreter::Interpreter;
use crate::assist::trace::{ElementNames, ValueReader, write};
use crate::spec::history::Call;
use crate::spec::{State, Table, Type, Value, World, print};

/// A map with more keys lists only those that differ from the rest.
const MAX_KEYS: usize = 4_096;

/// It knows each element by the name that requests give it, and refuses any other id.
pub fn reader(Interpreter { spec, world, runnable, .. }: Interpreter) -> ValueReader {
    let mut open = spec.variables.iter().map(|variable| &variable.ty).collect_vec();
    let mut types: BTreeSet<Type> = world.sizes.keys().cloned().collect();
    while let Some(ty) = open.pop() {
        types.extend(ty.is_opaque().then(|| ty.clone()));
        open.extend(ty.parts().filter(|_| ty.is_composite()));
    }
    let mut names = ElementNames::default();
    for ty in &types {
        for index in 0..world.size(ty) {
            names.element(ty, &print::value(spec, world, &Value::Element(ty.clone(), index)));
        }
    }
    let universe = (*runnable.engine.universe).clone();
    ValueReader { names, universe, enumerations: types.into_iter().collect() }
}

pub fn start(interpreter: Interpreter, state: &State) -> Request<'static> {
    let Interpreter { spec, world, runnable, .. } = interpreter;
    let state = write::with_tables_of_ids(spec, &runnable.engine.universe, state);
    let state =
        state.iter().zip(&spec.variables).map(|(value, it)| spelt_out(interpreter, value, &it.ty));
    let constants = world
        .constants
        .iter()
        .zip(&spec.constants)
        .map(|(value, it)| spelt_out(interpreter, value, &it.ty));
    let world = World { constants: constants.collect(), ..world.clone() };
    Request::Start { start: write::start(spec, &world, &state.collect_vec()) }
}

pub fn call<'a>(interpreter: Interpreter<'a>, call: &Call) -> Request<'a> {
    let Interpreter { spec, world, .. } = interpreter;
    let operation = &spec.operations[call.operation];
    let values = call
        .arguments
        .iter()
        .zip(&operation.params)
        .map(|(value, it)| spelt_out(interpreter, value, &it.ty));
    let arguments = write::arguments(spec, world, call.operation, &values.collect_vec());
    Request::Call { operation: &operation.name, arguments }
}

/// With an entry for every key, so that a driver can make a row of each.
fn spelt_out(interpreter: Interpreter, value: &Value, ty: &Type) -> Value {
    let mut value = value.clone();
    let (Value::Map(map), Some(ty)) = (&mut value, ty.as_map().filter(|it| it.params == 0)) else {
        return value;
    };
    let table = Arc::make_mut(map).tables.entry(Vec::new());
    let Table { entries, otherwise } = table.or_insert_with(|| Table::of_default(&ty.value));
    let columns = ty
        .keys
        .iter()
        .map(|key| interpreter.evaluator.elements(key).filter(|_| !key.is_composite()));
    if let Some(columns) = columns.collect::<Option<Vec<_>>>()
        && columns.iter().fold(1usize, |count, it| count.saturating_mul(it.len())) <= MAX_KEYS
    {
        for key in columns.into_iter().multi_cartesian_product() {
            entries.entry(key).or_insert_with(|| otherwise.clone());
        }
    }
    entries.values_mut().for_each(|entry| *entry = spelt_out(interpreter, entry, &ty.value));
    value
}
