//! A call protocol, and what checking a log against it found.

use serde::Serialize;

use super::text::calls_of;
use crate::assist::interface::{
    CheckedLog, Interface, LifeCycle, Permissive, Transition, Uncallable,
};
use crate::report::OutOfTime;
use crate::report::json::document;
use crate::spec::Spec;

#[derive(Serialize)]
struct InterfaceJson<'a> {
    initial: usize,
    most_permissive: bool,
    per: Option<&'a str>,
    object: Option<&'a str>,
    operations: &'a [String],
    observations: &'a [String],
    states: usize,
    transitions: &'a [Transition],
    permissive: &'a Permissive,
    never_callable: Vec<UncallableJson<'a>>,
    predicates: &'a [String],
    refinements: usize,
    unproved_invariant: &'a [String],
    possible: bool,
    #[serde(flatten)]
    life_cycle: Option<&'a LifeCycle>,
    out_of_time: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    trace: Option<&'a CheckedLog>,
}

#[derive(Serialize)]
struct UncallableJson<'a> {
    operation: &'a str,
    needs: &'a str,
    history: Option<&'a [String]>,
    run: Option<Vec<String>>,
    observe: Option<&'a str>,
}

pub fn json<'a>(
    spec: &Spec,
    interface: &'a Interface,
    trace: Option<&CheckedLog>,
    out_of_time: Option<OutOfTime>,
) -> String {
    let uncallable = |it: &'a Uncallable| UncallableJson {
        operation: &it.operation,
        needs: &it.needs,
        history: it.history.as_deref(),
        run: it.run.as_ref().map(|run| calls_of(spec, run)),
        observe: it.observe.as_deref(),
    };
    document(&InterfaceJson {
        initial: 0,
        most_permissive: interface.is_most_permissive(),
        per: interface.per.as_deref(),
        object: interface.object.as_deref(),
        operations: &interface.operations,
        observations: &interface.observations,
        states: interface.states,
        transitions: &interface.transitions,
        permissive: &interface.permissive,
        never_callable: interface.never_callable.iter().map(uncallable).collect(),
        predicates: &interface.predicates,
        refinements: interface.refinements,
        unproved_invariant: &interface.unproved_invariant,
        possible: interface.life_cycle.is_some(),
        life_cycle: interface.life_cycle.as_ref(),
        out_of_time: out_of_time.is_some(),
        trace,
    })
}
