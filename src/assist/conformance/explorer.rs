//! Plans runs on the spec alone. Each step takes the call whose situation has come up least, and
//! most runs begin with a route to something that has seldom been reached.

use std::collections::BTreeMap;
use std::sync::Arc;

use fastrand::Rng;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::probes::Prober;
use super::rules::{Goal, Rules, Ruling, has_driver};
use crate::assist::interpreter::{Interpreter, RunnableSpec};
use crate::assist::routes::{Pursuit, Route, Routes, choose_seldom, is_worth_pursuing};
use crate::assist::start_state::StartState;
use crate::spec::history::Call;
use crate::spec::{OperationId, State};

/// How many calls of each operation compete for a step.
const RIVALS: usize = 4;
/// How many goals without a route are pursued before a run.
const PURSUITS: usize = 3;
/// The solver is asked for a goal that so many probes have missed, and at most so often.
const PROBES_PER_QUESTION: u64 = 15;
const QUESTIONS_PER_GOAL: u64 = 4;

pub struct Explorer<'a> {
    pub runnable: &'a RunnableSpec<'a>,
    pub rules: &'a Rules,
    pub rng: Rng,
    pub routes: Routes<Goal>,
    starts: Vec<Arc<StartState>>,
    /// It has room to reach a limit on the number of rows.
    large_start: Option<Arc<StartState>>,
    met: BTreeMap<Goal, u64>,
    /// How often each operation has been probed, and how often the solver asked for each goal.
    probed: BTreeMap<OperationId, u64>,
    asked: BTreeMap<Goal, u64>,
    pursued: BTreeMap<Goal, u64>,
    situations: FxHashMap<u64, u32>,
}

/// A run that is being planned. Its route has the refused calls too.
pub struct Walk<'a> {
    pub interpreter: Interpreter<'a>,
    pub route: Route,
    pub state: State,
}

impl<'a> Walk<'a> {
    pub fn along(interpreter: Interpreter<'a>, route: &Route) -> Walk<'a> {
        let empty = Route { start: route.start.clone(), calls: Vec::new() };
        let mut walk = Walk { interpreter, route: empty, state: route.start.state.clone() };
        walk.follow(&route.calls);
        walk
    }

    /// Makes those of the calls that are allowed.
    pub fn follow(&mut self, calls: &[Call]) {
        let allowed = calls.iter().filter(|call| self.interpreter.advance(call, &mut self.state));
        self.route.calls.extend(allowed.cloned());
    }
}

fn goal_of(ruling: &Ruling) -> Option<Goal> {
    (ruling.missed.len() <= 1).then(|| (ruling.call.operation, ruling.missed.first().copied()))
}

impl<'a> Explorer<'a> {
    pub fn new(
        runnable: &'a RunnableSpec<'a>,
        rules: &'a Rules,
        starts: Vec<Arc<StartState>>,
        large_start: Option<Arc<StartState>>,
        rng: Rng,
    ) -> Explorer<'a> {
        let (routes, met, probed, asked, pursued, situations) = Default::default();
        Explorer {
            runnable,
            rules,
            rng,
            routes,
            starts,
            large_start,
            met,
            probed,
            asked,
            pursued,
            situations,
        }
    }

    pub fn empty_route(&mut self) -> Route {
        Route { start: self.starts[self.rng.usize(..self.starts.len())].clone(), calls: Vec::new() }
    }

    pub(super) fn largest_start(&self) -> Option<Arc<StartState>> {
        let size = |start: &&Arc<StartState>| start.world.sizes.values().sum::<u32>();
        self.starts.iter().chain(&self.large_start).max_by_key(size).cloned()
    }

    pub(super) fn times_met(&self, goal: Goal) -> u64 {
        self.met.get(&goal).copied().unwrap_or(0)
    }

    /// The calls of one more run.
    pub fn walk(&mut self) -> Route {
        let rng = &mut self.rng.fork();
        if let Some(route) = (rng.u8(..3) == 0).then(|| self.repeat_route()).flatten() {
            return route;
        }
        let pursued = (0..PURSUITS).find_map(|_| self.pursue(rng));
        let goes_there = pursued.is_some() || rng.bool();
        let known =
            || self.routes.to_seldom(rng, |it| self.times_met(it)).filter(|_| rng.u8(..4) > 0);
        let (route, focus) = pursued.or_else(known).unzip();
        let route = route.unwrap_or_else(|| self.empty_route());
        self.runnable.in_world(&route.start.world, |interpreter| {
            let mut walk = Walk::along(interpreter, &route);
            let goal = focus.clone().filter(|_| goes_there);
            if let Some(ruling) = goal.and_then(|it| self.rules.rule(interpreter, it, &walk.state))
            {
                self.take(&mut walk, ruling);
            }
            for _ in 0..rng.usize(8..32) {
                self.step(&mut walk, focus.as_ref(), rng.u8(..10) < 7);
            }
            self.repeat_call(&mut walk);
            walk.route
        })
    }

    /// A new route to a goal that has none, an allowed call before a refused one.
    fn pursue(&mut self, rng: &mut Rng) -> Option<(Route, Call)> {
        let failures = |goal: Goal| self.pursued.get(&goal).copied().unwrap_or(0);
        let open = self.rules.testable().flat_map(|id| self.rules.goals(id));
        let open = open.filter(|&goal| self.times_met(goal) == 0);
        let goal = choose_seldom(rng, open, |goal| {
            failures(goal) * if goal.1.is_some() { 4 } else { 1 } + u64::from(goal.1.is_some())
        });
        let goal @ (operation, missed) = goal.filter(|&it| is_worth_pursuing(rng, failures(it)))?;
        *self.pursued.entry(goal).or_default() += 1;
        let start = self.empty_route().start;
        let missed = missed.map(|at| &self.rules.operations[operation].preconditions[at]);
        let found = self.runnable.in_world(&start.world, |interpreter| {
            let routes_to = &|id| self.routes.to((id, None));
            Pursuit { interpreter, operation, missed, routes_to }.route_from(rng, &start)
        });
        let spec = &self.runnable.engine.spec;
        found
            .filter(|(route, last)| route.calls.iter().chain([last]).all(|it| has_driver(spec, it)))
    }

    /// Adds a call. Unless a situation is new, it is one that is allowed, or refused, as wanted.
    pub fn step(&mut self, walk: &mut Walk, focus: Option<&Call>, wants_allowed: bool) {
        let (rng, testable) = (&mut self.rng.fork(), self.rules.testable().collect_vec());
        let operations = [
            focus.map(|call| call.operation).filter(|_| rng.bool()),
            rng.choice(testable.iter().copied()),
            rng.choice(testable.iter().copied()),
            choose_seldom(rng, testable.iter().copied(), |id| self.times_met((id, None)).isqrt()),
        ];
        let mut rivals = Vec::new();
        for id in operations.into_iter().flatten().unique() {
            let like = focus.filter(|_| rng.bool()).or(walk.route.calls.last());
            let mut probes = self.probes(walk, id, like);
            probes.retain(|it| it.missed.len() <= 1 || rng.u8(..30) == 0);
            // Those at a bound come last.
            rivals.extend(probes.drain(probes.len().saturating_sub(RIVALS)..));
            rivals.extend(rng.choose_multiple(probes, RIVALS / 2));
        }
        let ranked = rivals.into_iter().map(|ruling| {
            let situation = self.rules.situation(walk.interpreter, &ruling, &walk.state);
            let seen = self.situations.get(&situation).copied().unwrap_or(0);
            let is_unwanted = seen > 0 && ruling.is_allowed() != wants_allowed;
            // Chance keeps the common calls coming, which the seldom ones build on.
            (
                (is_unwanted, (f64::from(seen).sqrt() * rng.f64() * 1e3) as u64, rng.u32(..)),
                situation,
                ruling,
            )
        });
        if let Some((_, situation, ruling)) = ranked.min_by_key(|(rank, ..)| *rank) {
            *self.situations.entry(situation).or_default() += 1;
            self.take(walk, ruling);
        }
    }

    /// With the solver's call for a goal that chance keeps missing.
    pub fn probes(&mut self, walk: &Walk, id: OperationId, like: Option<&Call>) -> Vec<Ruling> {
        let (interpreter, preconditions) =
            (walk.interpreter, &self.rules.operations[id].preconditions);
        let prober = Prober { interpreter, rules: self.rules, state: &walk.state };
        let mut probes = prober.probes(&mut self.rng, id, like);
        let probed = *self.probed.entry(id).and_modify(|count| *count += 1).or_default();
        let has_numbers =
            interpreter.spec.operations[id].declared_params().iter().any(|it| !it.ty.is_opaque());
        if !has_numbers || probed % PROBES_PER_QUESTION != PROBES_PER_QUESTION - 1 {
            return probes;
        }
        let goals = self.rules.goals(id);
        let asked = |goal: &Goal| self.asked.get(goal).copied().unwrap_or(0);
        let open =
            goals.filter(|goal| self.times_met(*goal) == 0 && asked(goal) < QUESTIONS_PER_GOAL);
        if let Some(goal) = open.min_by_key(asked) {
            *self.asked.entry(goal).or_default() += 1;
            let solved =
                interpreter.solve_arguments(id, &walk.state, goal.1.map(|at| &preconditions[at]));
            let solved = solved.and_then(|arguments| prober.rule(id, arguments));
            probes.extend(solved.filter(|it| has_driver(interpreter.spec, &it.call)));
        }
        probes
    }

    pub(super) fn take(&mut self, walk: &mut Walk, ruling: Ruling) {
        let (interpreter, call) = (walk.interpreter, &ruling.call);
        if let Some(goal) = goal_of(&ruling) {
            *self.met.entry(goal).or_default() += 1;
            let meets_goal = |state: &State| {
                self.rules
                    .rule(interpreter, call.clone(), state)
                    .is_some_and(|it| it.missed == ruling.missed)
            };
            if self.routes.wants(&mut self.rng, goal)
                && let Some(route) = walk.route.shortened(interpreter, meets_goal)
            {
                self.routes.add(goal, route, call.clone());
            }
        }
        if !ruling.is_allowed()
            || interpreter.apply(call.operation, &ruling.arguments, &mut walk.state, 0)
        {
            walk.route.calls.push(ruling.call);
        }
    }
}
