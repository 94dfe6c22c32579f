//! Puts a plan in order, and names its locks.

use std::cmp::Reverse;

use itertools::Itertools;

use crate::spec::coordination::lock::{Hold, LockModel};
use crate::spec::{ExprKind, Spec, Type, VariableId};

/// Where a type stands among the declared ones. Specs tend to declare a tenant before its parts.
pub fn place_of(spec: &Spec, ty: &Type) -> usize {
    let is_it = |name: &str| matches!(ty, Type::Named(named) if *named.name == *name);
    spec.types.iter().position(|it| is_it(&it.name)).unwrap_or(usize::MAX)
}

/// Drops the locks that nobody takes, and gives the others one order, which keeps that of the
/// `stated` ones as far as it can. An operation with a new hold takes its locks in that order.
pub fn arrange(spec: &Spec, stated: &LockModel, model: &mut LockModel) {
    let stronger = LockModel {
        holds: model.holds.iter().filter(|it| it.is_proposed()).cloned().collect(),
        names: Vec::new(),
    };
    model.holds.retain(|hold| hold.is_proposed() || !stronger.covers(hold));
    let place = |hold: &&Hold| {
        let types = hold.key.types().into_iter().map(|ty| place_of(spec, ty)).collect_vec();
        (hold.lock.min(stated.names.len()), types.len(), types, hold.lock)
    };
    let mut left = model.holds.iter().sorted_by_key(place).map(|it| it.lock).unique().collect_vec();
    let steps = stated.holds.iter().sorted_by_key(|it| it.operation).tuple_windows();
    let steps = steps.filter(|(a, b)| a.operation == b.operation && a.lock != b.lock);
    let steps = steps.map(|(a, b)| (a.lock, b.lock)).collect_vec();
    let mut order = Vec::new();
    while !left.is_empty() {
        let is_free = |&lock: &usize| !steps.iter().any(|(a, b)| *b == lock && left.contains(a));
        order.push(left.remove(left.iter().position(is_free).unwrap_or(0)));
    }
    model.names = order.iter().map(|&lock| model.names[lock].clone()).collect();
    for hold in &mut model.holds {
        hold.lock = order.iter().position(|&lock| lock == hold.lock).unwrap_or_default();
    }
    model.holds.sort_by_key(|hold| (hold.operation, hold.span.file, hold.span.start));
    for holds in model.holds.chunk_by_mut(|a, b| a.operation == b.operation) {
        if holds.iter().any(Hold::is_proposed) {
            holds.sort_by_key(|hold| hold.lock);
            let several = holds.chunk_by_mut(|a, b| a.lock == b.lock).filter(|it| it.len() > 1);
            several.flatten().for_each(|hold| hold.is_ascending = true);
        }
    }
    name_locks(spec, model);
}

/// Names each lock that has no name yet: after its key, or where two have like keys, after the
/// variable that it guards or the operation that excludes.
fn name_locks(spec: &Spec, model: &mut LockModel) {
    let unnamed = model.names.iter().positions(String::is_empty).collect_vec();
    let candidates = unnamed.iter().map(|&lock| {
        let holds = model
            .holds
            .iter()
            .filter(|hold| hold.lock == lock)
            .sorted_by_key(|hold| Reverse(hold.mode))
            .collect_vec();
        let (stem, operation) = (stem(spec, holds[0]), &spec.operations[holds[0].operation]);
        let is_read = |variable: &&VariableId| {
            let mut preconditions =
                holds.iter().flat_map(|hold| &spec.operations[hold.operation].requires);
            preconditions.any(|clause| clause.variables().contains(variable))
        };
        let written = holds.iter().flat_map(|hold| &spec.operations[hold.operation].modifies);
        let guarded = written.clone().find(is_read).or({ written }.next());
        let variable = guarded.map_or(stem.clone(), |&id| spec.variables[id].name.clone());
        [stem.clone(), variable, format!("{}_{stem}", operation.name)]
    });
    let candidates = candidates.collect_vec();
    for (lock, own) in unnamed.into_iter().zip(&candidates) {
        let is_alone =
            |&at: &usize| candidates.iter().filter(|other| other[at] == own[at]).count() == 1;
        let numbered = (1..).map(|number| format!("{}{number}", own[0]));
        let mut names = (0..own.len()).filter(is_alone).map(|at| own[at].clone()).chain(numbered);
        model.names[lock] = names.find(|name| !model.names.contains(name)).unwrap_or_default();
    }
}

fn stem(spec: &Spec, hold: &Hold) -> String {
    let key = hold.written_key(spec);
    let mut words = key.parts.iter().map(|part| match (&part.ty, &part.kind) {
        (Type::Named(named), _) if !named.name.chars().any(char::is_lowercase) => {
            named.name.to_lowercase()
        }
        (Type::Named(named), _) => named
            .name
            .chars()
            .take(1)
            .flat_map(char::to_lowercase)
            .chain(named.name.chars().skip(1))
            .collect(),
        (_, ExprKind::Param(_, index)) => {
            spec.operations[hold.operation].params[*index].name.clone()
        }
        _ => "key".into(),
    });
    if hold.key.parts.is_empty() { "global".into() } else { words.join("_") }
}
