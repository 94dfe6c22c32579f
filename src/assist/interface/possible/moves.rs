//! What calls do to the facets of an object.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::facets::Facets;
use crate::assist::interface::abstraction::{Cubes, TooLarge};
use crate::assist::interface::formula::{binds_a_map, with_sign};
use crate::assist::interface::predicates::{Cube, cube};
use crate::assist::interface::system::{StepId, System, Undecided};
use crate::assist::prove;
use crate::spec::query::{Frame, Query};
use crate::spec::{Binder, Expr, OperationId, Spec, Time};
use crate::verify::check::START;

const MOST_CUBES: usize = 200;
/// How many cubes one question is about.
const BATCH: usize = 8;
/// The most moves of which it is asked whether no run can make them.
const MOST_DOUBTED: usize = 24;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Move {
    pub from: Cube,
    pub step: StepId,
    pub to: Cube,
}

#[derive(Default)]
pub struct Moves {
    pub initial: Cubes,
    /// Each with whether a run has made it. A free call that changes nothing is no move.
    pub all: BTreeMap<Move, bool>,
    /// Whether it is proved that no run starts elsewhere, or makes any other move.
    pub is_complete: bool,
}

impl Moves {
    pub fn leaving(&self, from: Cube) -> impl Iterator<Item = (Move, bool)> {
        let ends = Move { from, step: 0, to: 0 }..=Move { from, step: StepId::MAX, to: Cube::MAX };
        self.all.range(ends).map(|(&it, &is_seen)| (it, is_seen))
    }

    fn cubes(&self) -> Cubes {
        self.all.keys().map(|it| it.to).chain(self.initial.iter().copied()).collect()
    }

    /// Adds every start and move that the solver cannot rule out, or as many as it decides.
    pub fn complete(&mut self, system: &System, facets: &Facets) -> Result<(), TooLarge> {
        let known = self.initial.iter().map(|&it| facets.describe(it, Cube::MAX)).collect();
        let first = Frame::at(START);
        let (starts, is_all) = others(system, None, system.initial(), first, &facets.tests, known)?;
        self.initial.extend(starts.iter().map(|values| cube(values)));
        self.is_complete = is_all;
        let mut done = Cubes::new();
        loop {
            let cubes = self.cubes();
            if cubes.len() > MOST_CUBES {
                return Err(TooLarge);
            }
            let fresh = cubes.difference(&done).copied().collect_vec();
            if fresh.is_empty() {
                return Ok(());
            }
            let questions = fresh.chunks(BATCH).cartesian_product(0..system.steps.len());
            let answers = system.engine.map(&questions.collect_vec(), |&(sources, step)| {
                self.missing(system, facets, sources, step)
            });
            for answer in answers {
                let (moves, is_all) = answer?;
                self.all.extend(moves.into_iter().map(|it| (it, false)));
                self.is_complete &= is_all;
            }
            done = cubes;
        }
    }

    /// The moves of `step` from `sources` that are not known yet, and whether that is all of them.
    fn missing(
        &self,
        system: &System,
        facets: &Facets,
        sources: &[Cube],
        step: StepId,
    ) -> Result<(Vec<Move>, bool), TooLarge> {
        let changed = facets.tests.iter().positions(|it| system.steps[step].may_change(it));
        let changed = changed.collect_vec();
        let is_free = system.free().contains(&step);
        if is_free && changed.is_empty() {
            return Ok((Vec::new(), true));
        }
        let mask: Cube = changed.iter().map(|at| 1 << at).sum();
        let places = sources.iter().map(|&from| facets.describe(from, Cube::MAX));
        let mut query = system.state(&[Expr::any(places.collect())]);
        let frame = Frame::between(START, system.take(&mut query, step, START));
        let known = sources.iter().flat_map(|&from| {
            let moves = self.leaving(from).filter(|(it, _)| it.step == step);
            moves.map(|(it, _)| it.to).chain(is_free.then_some(from)).map(move |to| {
                let before = facets.describe(from, Cube::MAX).read_at(Time::Old);
                Expr::all(vec![before, facets.describe(to, mask)])
            })
        });
        let before = facets.tests.iter().map(|test| test.read_at(Time::Old));
        let asked = before.chain(changed.iter().map(|&at| facets.tests[at].clone())).collect_vec();
        let topic = Some(system.steps[step].operation);
        let (found, is_all) = others(system, topic, query, frame, &asked, known.collect())?;
        let moves = found.iter().map(|values| {
            let (before, after) = values.split_at(facets.tests.len());
            let set = changed.iter().zip(after).map(|(at, &value)| Cube::from(value) << at);
            Move { from: cube(before), step, to: cube(before) & !mask | set.sum::<Cube>() }
        });
        Ok((moves.collect(), is_all))
    }

    /// Drops the moves that no run has made, as far as induction proves that none can. This makes
    /// up for an invariant that is too weak.
    pub fn rule_out_unseen(&mut self, system: &System, facets: &Facets) {
        let seen = self.all.iter().filter(|(_, is_seen)| **is_seen).map(|(it, _)| it.to);
        let reached: Cubes = seen.chain(self.initial.iter().copied()).collect();
        let unseen =
            self.all.iter().filter(|(it, is_seen)| !**is_seen && reached.contains(&it.from));
        let never = unseen.filter_map(|(&it, _)| {
            let step = &system.steps[it.step];
            let mut enabled = step.can_reach(system.spec(), &facets.describe(it.to, Cube::MAX));
            (!enabled.iter().any(binds_a_map)).then_some(())?;
            enabled.push(facets.describe(it.from, Cube::MAX));
            let objects = system.object.iter().cloned().collect();
            Some((
                Some(it),
                Expr::quantified(Binder::Forall, objects, Expr::all(enabled).negated()),
            ))
        });
        let proved = system.spec().invariant.iter().map(|fact| (None, fact.clone()));
        let mut claims = proved.chain(never.take(MOST_DOUBTED)).collect_vec();
        while claims.iter().any(|(doubted, _)| doubted.is_some()) {
            let invariant = claims.iter().map(|(_, fact)| fact.clone()).collect();
            let engine = system.engine.for_spec(Spec { invariant, ..system.as_started() });
            let failed = prove::not_inductive(&engine, &engine.spec.invariant);
            if failed.is_empty() {
                return claims.iter().flat_map(|it| it.0).for_each(|it| _ = self.all.remove(&it));
            }
            failed.iter().rev().for_each(|&at| _ = claims.remove(at));
        }
    }
}

/// The values that `asked` can have in the models of `query` in which nothing `known` holds, and
/// whether it is proved that there are no others.
fn others(
    system: &System,
    topic: Option<OperationId>,
    query: Query,
    frame: Frame,
    asked: &[Expr],
    mut known: Vec<Expr>,
) -> Result<(Vec<Vec<bool>>, bool), TooLarge> {
    let mut found: Vec<Vec<bool>> = Vec::new();
    while found.len() <= MOST_CUBES {
        let mut query = query.clone();
        query.prove(Expr::any(known.clone()), frame);
        match system.values_in_a_model(topic, query, frame, asked) {
            Ok(None) => return Ok((found, true)),
            Ok(Some(values)) if !found.contains(&values) => {
                let literals = asked.iter().zip(&values).map(|(it, &value)| with_sign(it, value));
                known.push(Expr::all(literals.collect()));
                found.push(values);
            }
            Ok(Some(_)) | Err(Undecided) => return Ok((found, false)),
        }
    }
    Err(TooLarge)
}
