//! An interface as plain data.

use itertools::Itertools;
use serde::Serialize;

use super::system::System;
use super::{FailingRun, InterfaceOptions};
use crate::spec::Expr;

/// Every state accepts, state 0 is the first, and a call without a transition is forbidden.
#[derive(Clone, Debug, PartialEq)]
pub struct Interface {
    /// The type of the object that is followed, and what expressions call that object.
    pub per: Option<String>,
    pub object: Option<String>,
    /// The operations that the automaton speaks of.
    pub operations: Vec<String>,
    pub observations: Vec<String>,
    /// How many there are.
    pub states: usize,
    pub transitions: Vec<Transition>,
    pub permissive: Permissive,
    pub never_callable: Vec<Uncallable>,
    pub predicates: Vec<String>,
    pub refinements: usize,
    /// The conjuncts of the invariant that may fail in a reachable state, and so were not assumed.
    pub unproved_invariant: Vec<String>,
    /// Present if the transitions are the calls that may succeed, and not those that must.
    pub life_cycle: Option<LifeCycle>,
}

/// A call may lead to several of its states.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct LifeCycle {
    /// What holds in each state; empty if nothing tells it from the others.
    pub names: Vec<String>,
    /// More than state 0 if `@start` leaves the status open.
    pub starts: Vec<usize>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Transition {
    pub from: usize,
    pub operation: String,
    /// The value of each observation after the call.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub observed: Vec<bool>,
    pub to: usize,
    /// Whether the call is on another object or on none, and changes this one.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub indirect: bool,
    /// Whether no run was found that makes it, although it could not be ruled out.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub unconfirmed: bool,
}

/// Whether the automaton allows every safe sequence. A `reason` says why the search ended.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "status", rename_all = "lowercase")]
pub enum Permissive {
    Proved,
    /// This sequence is safe, and the automaton forbids its last call.
    Refuted {
        sequence: Vec<String>,
        reason: String,
    },
    Unproved {
        reason: String,
    },
    /// The solver left a question open.
    Undecided {
        reason: String,
    },
}

/// An operation that the automaton allows nowhere.
#[derive(Clone, Debug, PartialEq)]
pub struct Uncallable {
    pub operation: String,
    /// What it lacks, as a condition on the state.
    pub needs: String,
    /// An allowed history that may or may not meet the need. None if no allowed history ever does.
    pub history: Option<Vec<String>>,
    /// Calls with their arguments that follow the history, and end where the need is not met.
    pub run: Option<FailingRun>,
    /// An observation with which the operation would be allowed after the history.
    pub observe: Option<String>,
}

/// `next`, or `next/true` where something is observed.
pub fn label(operation: &str, observed: &[bool]) -> String {
    std::iter::once(operation.to_string()).chain(observed.iter().map(bool::to_string)).join("/")
}

impl Transition {
    fn label(&self) -> String {
        let call = label(&self.operation, &self.observed);
        let doubt = if self.unconfirmed { "?" } else { "" };
        if self.indirect { format!("({call}){doubt}") } else { format!("{call}{doubt}") }
    }
}

impl Interface {
    /// What it speaks of, with no states yet.
    pub(super) fn empty(
        system: &System,
        options: &InterfaceOptions,
        permissive: Permissive,
    ) -> Interface {
        let print = |exprs: &[Expr]| exprs.iter().map(|expr| system.print(expr)).collect();
        Interface {
            per: options.object.as_ref().map(|object| object.ty.to_string()),
            object: options.object.as_ref().map(|object| object.name.clone()),
            operations: system.own().map(|step| system.name(step)).collect(),
            observations: print(&options.observations),
            states: 0,
            transitions: Vec::new(),
            permissive,
            never_callable: Vec::new(),
            predicates: Vec::new(),
            refinements: 0,
            unproved_invariant: print(&system.unproved),
            life_cycle: None,
        }
    }

    /// A state's number, and its name if it has one.
    pub fn state(&self, state: usize) -> String {
        let name = self.life_cycle.as_ref().map_or("", |it| &it.names[state]);
        format!("{state} {name}").trim_end().to_string()
    }

    pub fn starts(&self) -> &[usize] {
        self.life_cycle.as_ref().map_or(&[0], |it| &it.starts)
    }

    pub fn is_most_permissive(&self) -> bool {
        self.permissive == Permissive::Proved
    }

    /// One `(from, to, label)` for each pair of states that transitions join.
    pub fn edges(&self) -> Vec<(usize, usize, String)> {
        let ends = |transition: &&Transition| (transition.from, transition.to);
        let groups = self.transitions.iter().sorted_by_key(ends).chunk_by(ends);
        let edges = groups
            .into_iter()
            .map(|((from, to), group)| (from, to, group.map(Transition::label).join(", ")));
        edges.collect()
    }
}
