//! The frame condition that would fix an entry which an effect leaves open.

use itertools::Itertools;

use super::builder::StoryBuilder;
use crate::spec::coordination::restriction::is_open;
use crate::spec::effect::{Place, Region, frame_condition};
use crate::spec::eval::{Cell, Env};
use crate::spec::query::{CallId, Frame, StateId};
use crate::spec::{Expr, Type, Value, print};

pub(super) fn advice(scene: &StoryBuilder, cell: &Cell) -> String {
    let (spec, id) = (scene.spec, scene.query.calls[CallId::FIRST]);
    let (operation, name) = (&spec.operations[id], &spec.variables[cell.variable].name);
    let mut mentioned = Place::all_in(&Expr::all(operation.ensures.clone()));
    mentioned.retain(|place| place.variable == cell.variable);
    // An entry that is only bounded counts too: a frame condition over it would contradict that.
    let mut written: Vec<&Place> = Vec::new();
    for place in &mentioned {
        let is_entry = place.expr.ty.as_map().is_none() && !place.keys().any(is_open);
        if is_entry && !written.iter().any(|known| known.expr.same_as(&place.expr)) {
            written.push(place);
        }
    }
    let keys = cell.path.iter().flat_map(|(_, keys)| keys).collect_vec();
    let env = Env::of(scene.model, Frame::at(StateId::FIRST), &[]);
    let is_this_entry = |place: &&Place| {
        place.keys().count() == keys.len()
            && place.keys().zip(&keys).all(|(expr, key)| {
                scene.evaluator.value(expr, env).is_ok_and(|value| value == **key)
            })
    };
    if mentioned.is_empty() {
        return format!("take `{name}` out of `modifies`, or add `ensures {name} == old({name});`");
    } else if spec.variables[cell.variable].ty.contains(&|ty| ty.as_datatype().is_some()) {
        return format!("say what all of `{name}` becomes, or write the effect as a body, which keeps what it does not assign");
    } else if written.iter().any(is_this_entry) {
        return format!("say exactly what `{}` becomes: replicas that choose for themselves diverge", scene.show(cell));
    } else if keys.iter().any(|key| matches!(key, Value::Element(ty, _) if ty.contains(&|part| matches!(part, Type::Other(_))))) {
        return format!("`{name}` has entries for every type; fix them all with a library's update, or with `{name} == old({name})[key := value]`");
    }
    match frame_around(scene, cell, &written) {
        Some(condition) if !written.is_empty() => {
            format!("add the frame condition `ensures {};`", print::clause(spec, id, &condition))
        }
        _ => format!(
            "cover every key of `{name}`; `{name} == old({name})[key := value]` keeps all the others as they were"
        ),
    }
}

/// That every entry like `cell`, apart from the `written` ones, keeps its value.
fn frame_around(scene: &StoryBuilder, cell: &Cell, written: &[&Place]) -> Option<Expr> {
    let spec = scene.spec;
    let params = &spec.operations[scene.query.calls[CallId::FIRST]].params;
    let is_free = |name: &String| {
        !params.iter().any(|param| param.name == *name)
            && !spec.variables.iter().any(|variable| variable.name == *name)
    };
    let names = ["k", "l", "m", "n"].map(String::from).into_iter();
    let names = names.chain((1..).map(|n| format!("k{n}"))).filter(is_free);
    let levels = cell.path.iter().map(|(type_args, _)| type_args);
    let is_alike = |place: &&&Place| place.path.iter().map(|it| &it.type_args).eq(levels.clone());
    let regions = written.iter().filter(is_alike).map(|&it| Region::at(it.clone())).collect_vec();
    frame_condition(
        spec,
        cell.variable,
        levels.cloned().map(Some),
        names,
        &regions.iter().collect_vec(),
    )
}
