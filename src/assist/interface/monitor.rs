//! Follows a log through an interface.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use serde::Serialize;

use super::result::label;
use super::step::subject;
use super::{Interface, InterfaceOptions, Transition};
use crate::assist::trace::{ElementNames, LogEntry, Partial};
use crate::spec::eval::{Env, Evaluator};
use crate::spec::rewrite::inline;
use crate::spec::{Expr, ExprKind, Local, Spec, Universe, Value, World};

/// The first call on an object that the automaton does not allow.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Illegal {
    pub line: usize,
    pub object: Option<String>,
    /// The operation, with what was observed if the spec rules out only that.
    #[serde(rename = "operation")]
    pub call: String,
    /// More than one if the log does not tell them apart.
    pub states: Vec<usize>,
    pub allowed: Vec<String>,
}

/// What following a whole log found.
#[derive(Default, Serialize)]
pub struct CheckedLog {
    pub calls: usize,
    pub illegal: Vec<Illegal>,
}

pub struct Monitor<'a> {
    spec: &'a Spec,
    universe: Universe,
    object: Option<&'a Local>,
    observations: Vec<Expr>,
    /// By the state that they leave.
    transitions: Vec<Vec<&'a Transition>>,
    starts: &'a [usize],
    constants: Partial,
    /// The states that each object may be in; none once it has had an illegal call.
    positions: BTreeMap<Option<Value>, BTreeSet<usize>>,
}

impl<'a> Monitor<'a> {
    pub fn new(
        spec: &'a Spec,
        interface: &'a Interface,
        options: &'a InterfaceOptions,
    ) -> Monitor<'a> {
        let mut transitions = vec![Vec::new(); interface.states];
        interface.transitions.iter().for_each(|it| transitions[it.from].push(it));
        let mut names = ElementNames::new(spec);
        let constants = spec.constants.iter().map(|constant| {
            (constant.unique && constant.ty.is_opaque())
                .then(|| names.element(&constant.ty, &constant.name))
        });
        Monitor {
            spec,
            universe: Universe::of(spec),
            object: options.object.as_ref(),
            observations: options
                .observations
                .iter()
                .map(|it| inline(spec, it, &|_| true))
                .collect(),
            transitions,
            starts: interface.starts(),
            constants: constants.collect(),
            positions: BTreeMap::new(),
        }
    }

    /// Takes the next call of the log. `names` are those of the log's reader.
    pub fn follow(&mut self, entry: &LogEntry, names: &ElementNames) -> Option<Illegal> {
        if let Some(start) = &entry.start {
            self.positions.clear();
            let constants =
                self.constants.iter_mut().zip(&self.spec.constants).zip(&start.constants);
            for ((known, constant), given) in constants {
                *known = given
                    .clone()
                    .or(known.take().filter(|_| constant.unique && constant.ty.is_opaque()));
            }
        }
        entry.is_accepted.then_some(())?;
        let object = match self.object {
            Some(object) => {
                Some(entry.arguments.get(subject(self.spec, entry.operation, &object.ty)?)?.clone())
            }
            None => None,
        };
        let seen = self
            .observations
            .iter()
            .map(|it| self.observe(it, entry, object.as_ref(), names))
            .collect_vec();
        let name = &self.spec.operations[entry.operation].name;
        let first = || self.starts.iter().copied().collect();
        let position = self.positions.entry(object.clone()).or_insert_with(first);
        // A log does not say which other objects a call has changed, so any may have.
        let mut open = position.iter().copied().collect_vec();
        while let Some(state) = open.pop() {
            let moved = self.transitions[state].iter().filter(|it| it.indirect).map(|it| it.to);
            open.extend(moved.filter(|&to| position.insert(to)));
        }
        let leaving = position.iter().flat_map(|&state| &self.transitions[state]);
        let leaving = leaving.filter(|it| !it.indirect).collect_vec();
        let fits = |it: &Transition| {
            it.observed.iter().zip(&seen).all(|(&value, seen)| *seen != Some(!value))
        };
        let next =
            leaving.iter().filter(|it| it.operation == *name && fits(it)).map(|it| it.to).collect();
        let states = std::mem::replace(position, next);
        if states.is_empty() || !position.is_empty() {
            return None;
        }
        let is_result_at_fault = leaving.iter().any(|it| it.operation == *name);
        let shown = |operation: &str, observed: &[bool]| {
            label(operation, if is_result_at_fault { observed } else { &[] })
        };
        Some(Illegal {
            line: entry.line,
            object: object.map(|object| names.show(&object)),
            call: shown(name, &seen.into_iter().collect::<Option<Vec<bool>>>().unwrap_or_default()),
            states: states.into_iter().collect(),
            allowed: leaving.iter().map(|it| shown(&it.operation, &it.observed)).unique().collect(),
        })
    }

    /// The value of an observation after a call, if the log holds all that it reads.
    fn observe(
        &self,
        observation: &Expr,
        entry: &LogEntry,
        object: Option<&Value>,
        names: &ElementNames,
    ) -> Option<bool> {
        let state = entry.state.as_ref()?;
        let is_missing = |part: &Expr| match part.kind {
            ExprKind::Variable(id, _) => state[id.index()].is_none(),
            ExprKind::Constant(id) => self.constants[id.index()].is_none(),
            ExprKind::Call { .. } => true,
            _ => false,
        };
        if observation.contains(&is_missing) {
            return None;
        }
        // What is missing is not read, so any value will do for it.
        let filled = |values: &Partial| {
            values.iter().map(|it| it.clone().unwrap_or(Value::Bool(false))).collect_vec()
        };
        let sizes = names.counts().map(|(ty, count)| (ty.clone(), count.max(1))).collect();
        let world = World { sizes, constants: filled(&self.constants).into(), ..World::default() };
        let (state, locals) =
            (filled(state), self.object.cloned().into_iter().zip(object.cloned()).collect_vec());
        let env = Env { locals: &locals, ..Env::at(&state) };
        Evaluator::new(self.spec, &self.universe, &world).holds(observation, env).ok()
    }
}
