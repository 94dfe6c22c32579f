//! Picks the constants and the open functions that a story depends on.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::Given;
use super::builder::MAX_ENTRIES;
use crate::spec::query::{Model, Query};
use crate::spec::{Definition, Expr, ExprKind, FunctionId, Spec, Table, Type, Value, World};

/// Those that the query's calls and `clauses` mention, and the query's locals.
pub(super) fn given(spec: &Spec, query: &Query, model: &Model, clauses: &[Expr]) -> Vec<Given> {
    let operations = query.calls.iter().map(|&id| &spec.operations[id]);
    let mut open = operations
        .flat_map(|op| op.requires.iter().chain(&op.ensures))
        .chain(clauses)
        .collect_vec();
    let (mut constants, mut functions) = (BTreeSet::new(), BTreeSet::new());
    let mut instances = BTreeSet::new();
    while let Some(expr) = open.pop() {
        expr.walk(&mut |part| match &part.kind {
            ExprKind::Constant(id) => drop(constants.insert(*id)),
            ExprKind::Call { function, type_args, .. } => {
                instances.insert((*function, type_args));
                if functions.insert(*function) {
                    open.extend(spec.functions[*function].body());
                }
            }
            _ => {}
        });
    }
    constants.retain(|&id| !(spec.constants[id].unique && spec.constants[id].ty.is_opaque()));
    functions.retain(|&id| matches!(spec.functions[id].definition, Definition::Open));
    // The value of an absent field is worth a word only where the model has had to choose it.
    let is_chosen = |id| model.world.functions.keys().any(|(chosen, _)| *chosen == id);
    functions.retain(|&id| spec.functions[id].member.is_none() || is_chosen(id));
    let functions = functions.into_iter().flat_map(|id| {
        let is_ground =
            |types: &&[Type]| !types.iter().any(|ty| ty.contains(&|it| matches!(it, Type::Var(_))));
        let called = instances.iter().filter(|it| it.0 == id).map(|it| it.1.as_slice());
        applications(spec, &model.world, id, called.exactly_one().ok().filter(is_ground))
    });
    let locals = query.locals.iter().zip(&model.locals);
    let locals = locals
        .map(|(local, value)| Given::Local { name: local.name.clone(), value: value.clone() });
    let sizes = model.world.crowds.keys().cloned().map(Given::Size);
    let constants = constants.into_iter().flat_map(|id| {
        let entries = entries(&model.world, &model.world.constants[id], &spec.constants[id].ty);
        let entry = |(key, value)| Given::ConstantEntry { constant: id, key, value };
        entries.map_or(vec![Given::Constant(id)], |all| all.into_iter().map(entry).collect())
    });
    sizes.chain(constants).chain(functions).chain(locals).collect()
}

/// Each entry of a value with its keys, if there are few.
fn entries(world: &World, value: &Value, ty: &Type) -> Option<Vec<(Vec<Vec<Value>>, Value)>> {
    let (Value::Map(map), Some(shape)) = (value, ty.as_map()) else {
        return Some(vec![(Vec::new(), value.clone())]);
    };
    (shape.params == 0 && shape.keys.iter().all(Type::is_opaque)).then_some(())?;
    let table =
        map.tables.values().next().cloned().unwrap_or_else(|| Table::of_default(&shape.value));
    let columns =
        shape.keys.iter().map(|ty| (0..world.size(ty)).map(|at| Value::Element(ty.clone(), at)));
    let mut found = Vec::new();
    for key in columns.multi_cartesian_product() {
        let inner =
            entries(world, table.entries.get(&key).unwrap_or(&table.otherwise), &shape.value)?;
        found.extend(
            inner.into_iter().map(|(rest, value)| ([vec![key.clone()], rest].concat(), value)),
        );
        (found.len() <= MAX_ENTRIES).then_some(())?;
    }
    Some(found)
}

/// `only` is the one choice of type arguments at which the function is called, if that is known.
fn applications(spec: &Spec, world: &World, id: FunctionId, only: Option<&[Type]>) -> Vec<Given> {
    let function = &spec.functions[id];
    let types = function.type_params.iter().cloned().zip(only.unwrap_or_default().to_vec());
    let types = types.collect_vec();
    let is_called =
        |(of, at): &(FunctionId, Vec<Type>)| *of == id && only.is_none_or(|it| it == at);
    let tables = world.functions.iter().filter(|it| is_called(it.0)).map(|it| it.1).collect_vec();
    let entries = tables.iter().flat_map(|table| table.entries.iter().take(MAX_ENTRIES));
    let mut given = entries
        .map(|(key, value)| Given::Application {
            function: id,
            key: key.clone(),
            value: value.clone(),
        })
        .collect_vec();
    let keys =
        function.params.iter().try_fold(1usize, |keys, param| match &param.ty.substitute(&types) {
            Type::Bool => keys.checked_mul(2),
            ty if ty.is_opaque() => keys.checked_mul(world.size(ty) as usize),
            _ => None,
        });
    let is_listed_whole = tables.iter().any(|table| Some(table.entries.len()) == keys);
    if only.is_some() && !is_listed_whole {
        let value = match tables.first() {
            Some(table) => table.otherwise.clone(),
            None => Value::default_of(&function.result.substitute(&types)),
        };
        given.push(Given::Otherwise { function: id, lists_keys: !given.is_empty(), value });
    }
    given
}
