//! Predicate abstraction: what calls do to cubes, asked of the solver as cubes are reached.
//!
//! Successors are enumerated in full, so they do not depend on which models the solver picks.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::formula::{binds_a_map, object_depth, with_sign};
use super::predicates::{Cube, Predicates};
use super::step::locals;
use super::system::{StepId, System};
use crate::assist::parts;
use crate::prover::engine::Effort;
use crate::spec::query::{Frame, Query, StateId};
use crate::spec::{BinaryOp, Expr, OperationId, Time};
use crate::verify::check::START;

pub type Cubes = BTreeSet<Cube>;

/// The most transitions between cubes that one abstraction may have.
const MOST_EDGES: usize = 4000;
/// The most cubes that one call may lead to, or that `@start` may allow.
const MOST_SUCCESSORS: usize = 256;
/// The most transitions of which one abstraction asks whether the client can force them.
const MOST_FORCED: usize = 300;

/// The abstraction has outgrown its bounds.
pub struct TooLarge;

/// In which states of a cube a condition holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Holds {
    Always,
    Never,
    /// In some, or the solver cannot tell.
    Maybe,
}

pub struct Abstraction<'a> {
    pub system: &'a System<'a>,
    pub predicates: Predicates,
    /// The free steps that may change a predicate.
    pub disturbing: Vec<StepId>,
    /// For each step, a bit for each predicate that is not about another part of the spec.
    relevant: Vec<Cube>,
    successors: BTreeMap<(Cube, StepId), Cubes>,
    enabled: BTreeMap<(Cube, StepId), Holds>,
    forced: BTreeMap<(Cube, StepId, Cube), bool>,
    edges: usize,
}

impl<'a> Abstraction<'a> {
    pub fn new(system: &'a System<'a>, predicates: Predicates) -> Abstraction<'a> {
        let free = system.free().collect_vec();
        let keeps_all = system.engine.map(&free, |&step| {
            let mut query = system.state(&[]);
            let after = system.take(&mut query, step, START);
            for predicate in predicates.list.iter().filter(|it| system.steps[step].may_change(it)) {
                let kept =
                    Expr::binary(BinaryOp::Iff, predicate.clone(), predicate.read_at(Time::Old));
                query.prove(kept, Frame::between(START, after));
            }
            query.goals.is_empty()
                || system.ask(Some(system.steps[step].operation), &query).is_impossible()
        });
        let disturbing =
            free.into_iter().zip(keeps_all).filter(|(_, keeps)| !keeps).map(|(step, _)| step);
        let parts = parts::of(system.spec());
        let relevant = system.steps.iter().map(|step| {
            let touched = parts::touched_by(&system.spec().operations[step.operation]);
            let part = parts.iter().find(|part| !part.is_disjoint(&touched));
            let is_relevant = |it: &Expr| {
                let read = it.variables();
                read.is_empty() || part.is_none_or(|part| !part.is_disjoint(&read))
            };
            predicates.list.iter().positions(is_relevant).map(|at| 1 << at).sum()
        });
        let (successors, enabled, forced) = Default::default();
        Abstraction {
            system,
            relevant: relevant.collect(),
            predicates,
            disturbing: disturbing.collect(),
            successors,
            enabled,
            forced,
            edges: 0,
        }
    }

    pub fn initial(&self) -> Result<Cubes, TooLarge> {
        let all = (0..self.predicates.list.len()).collect_vec();
        self.enumerate(None, &self.system.initial(), START, 0, &all, Cubes::new())
    }

    /// The cubes that a call of `step` may lead to from `cubes`.
    pub fn after(&mut self, cubes: &Cubes, step: StepId) -> Result<Cubes, TooLarge> {
        self.expand(cubes, &[step])?;
        Ok(cubes.iter().flat_map(|&cube| &self.successors[&(cube, step)]).copied().collect())
    }

    /// `cubes`, and all that free calls may make of them.
    pub fn closure(&mut self, cubes: &Cubes) -> Result<Cubes, TooLarge> {
        let (mut all, mut fresh, steps) = (cubes.clone(), cubes.clone(), self.disturbing.clone());
        while !fresh.is_empty() {
            self.expand(&fresh, &steps)?;
            let edges = fresh.iter().copied().cartesian_product(steps.iter().copied());
            fresh = edges
                .flat_map(|edge| &self.successors[&edge])
                .copied()
                .filter(|&to| all.insert(to))
                .collect();
        }
        Ok(all)
    }

    /// Works out, side by side, the successors that are not known yet.
    pub fn expand(&mut self, cubes: &Cubes, steps: &[StepId]) -> Result<(), TooLarge> {
        let edges = cubes.iter().copied().cartesian_product(steps.iter().copied());
        let missing = edges.filter(|edge| !self.successors.contains_key(edge)).collect_vec();
        for batch in missing.chunks(64) {
            let found =
                self.system.engine.map(batch, |&(cube, step)| self.successors_of(cube, step));
            for (&edge, cubes) in batch.iter().zip(found) {
                let cubes = cubes?;
                self.edges += cubes.len().max(1);
                self.successors.insert(edge, cubes);
            }
            if self.edges > MOST_EDGES {
                return Err(TooLarge);
            }
        }
        Ok(())
    }

    fn changed_by(&self, step: StepId) -> Vec<usize> {
        self.predicates.list.iter().positions(|it| self.system.steps[step].may_change(it)).collect()
    }

    fn successors_of(&self, cube: Cube, step: StepId) -> Result<Cubes, TooLarge> {
        let changed = self.changed_by(step);
        if changed.is_empty() {
            return Ok(Cubes::from([cube]));
        }
        let mut query = self.system.state(&self.predicates.describe(cube));
        let after = self.system.take(&mut query, step, START);
        // A free call need not happen, so whether it can leave the cube as it is does not matter.
        let known = self.system.free().contains(&step).then_some(cube).into_iter().collect();
        self.enumerate(
            Some(self.system.steps[step].operation),
            &query,
            after,
            cube,
            &changed,
            known,
        )
    }

    /// `known`, and every cube of `state` that differs from `base` only at the `open` predicates.
    fn enumerate(
        &self,
        topic: Option<OperationId>,
        query: &Query,
        state: StateId,
        base: Cube,
        open: &[usize],
        mut known: Cubes,
    ) -> Result<Cubes, TooLarge> {
        let asked = open.iter().map(|&at| self.predicates.list[at].clone()).collect_vec();
        let with_values = |values: &[bool]| {
            let set = |cube: Cube, (&at, &value): (&usize, &bool)| {
                cube & !(1 << at) | Cube::from(value) << at
            };
            open.iter().zip(values).fold(base, set)
        };
        while known.len() <= MOST_SUCCESSORS {
            let mut query = query.clone();
            if !known.is_empty() {
                let cubes = known
                    .iter()
                    .map(|&cube| Expr::all(self.predicates.literals(cube, open.iter().copied())));
                query.prove(Expr::any(cubes.collect()), Frame::at(state));
            }
            let values = match self.system.values_in_a_model(topic, query, Frame::at(state), &asked)
            {
                Ok(None) => return Ok(known),
                values => values.ok().flatten(),
            };
            if !values.is_some_and(|values| known.insert(with_values(&values))) {
                // Nothing is known, so anything may happen.
                let all = open.iter().map(|_| [false, true]).multi_cartesian_product();
                known.extend(all.take(MOST_SUCCESSORS + 1).map(|values| with_values(&values)));
                return if known.len() > MOST_SUCCESSORS { Err(TooLarge) } else { Ok(known) };
            }
        }
        Err(TooLarge)
    }

    pub fn holds(&self, cube: Cube, step: StepId, condition: &Expr) -> Holds {
        let proves = |holds: bool| {
            let relevant =
                (0..self.predicates.list.len()).filter(|at| self.relevant[step] >> at & 1 == 1);
            let (topic, state) =
                (self.system.steps[step].operation, self.predicates.literals(cube, relevant));
            self.system.proves(
                Some(topic),
                self.system.state(&state),
                &[with_sign(condition, holds)],
            )
        };
        match self
            .predicates
            .truth(condition, cube)
            .or_else(|| [true, false].into_iter().find(|&it| proves(it)))
        {
            Some(true) => Holds::Always,
            Some(false) => Holds::Never,
            None => Holds::Maybe,
        }
    }

    /// In which states of `cube` some arguments enable `step`.
    pub fn enables(&mut self, cube: Cube, step: StepId) -> Holds {
        let key = (cube & self.relevant[step], step);
        if let Some(&known) = self.enabled.get(&key) {
            return known;
        }
        let holds = self.holds(cube, step, &Expr::all(self.system.steps[step].guard.clone()));
        self.enabled.insert(key, holds);
        holds
    }

    pub fn all_enable(&mut self, cubes: &Cubes, step: StepId, holds: Holds) -> bool {
        cubes.iter().all(|&cube| self.enables(cube, step) == holds)
    }

    /// Whether it is proved that from every state of `from`, some call of `step` can lead to `to`.
    pub fn can_force(&mut self, from: Cube, step: StepId, to: Cube) -> bool {
        if let Some(&known) = self.forced.get(&(from, step, to)) {
            return known;
        }
        let is_worth_asking = self.forced.len() < MOST_FORCED && self.system.doubt().is_none();
        let is_forced = is_worth_asking && self.proves_forced(from, step, to);
        self.forced.insert((from, step, to), is_forced);
        is_forced
    }

    fn proves_forced(&self, from: Cube, id: StepId, to: Cube) -> bool {
        let (system, step) = (self.system, &self.system.steps[id]);
        let goal = Expr::all(self.predicates.literals(to, self.changed_by(id)));
        let (topic, mut query) =
            (Some(step.operation), system.state(&self.predicates.describe(from)));
        let proves = |goals: &[Expr]| {
            let (mut query, goal) = (query.clone(), Expr::all(goals.to_vec()));
            // Where the client picks the object too, a proof comes at once or not at all.
            if system.object.is_none() && object_depth(&goal) > 0 {
                query.prove(goal, Frame::at(START));
                return system.engine.ask(&query, Effort::Minimal).is_impossible();
            }
            system.proves(topic, query, goals)
        };
        let exact = step.can_reach(system.spec(), &goal);
        if !exact.iter().any(binds_a_map) {
            return proves(&exact);
        }
        // Prove instead that guessed arguments will do.
        let Some(guess) = step.guess_before(system.spec(), &goal).filter(|_| step.is_total) else {
            return false;
        };
        let enough = step.can_meet(system.spec(), &guess);
        if enough.iter().any(binds_a_map) || !proves(&enough) {
            return false;
        }
        let after = system.take(&mut query, id, START);
        query.locals.extend(locals(&step.arguments));
        for (param, local) in &step.arguments {
            query.assume(Expr::binary(BinaryOp::Eq, local.expr(), param.clone()), Frame::at(START));
        }
        query.assume(guess, Frame::at(START));
        query.prove(goal, Frame::at(after));
        system.ask(topic, &query).is_impossible()
    }
}
