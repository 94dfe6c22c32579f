//! Plans races: for each pair of operations, short routes to states in which two calls clash.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Instant;

use itertools::Itertools;

use super::clash::Clash;
use super::conflicts::{self, PairKind};
use super::explorer::{Explorer, Walk};
use super::rules::{Rules, equal_ids, has_driver};
use super::{Coverage, PairCoverage, share_of};
use crate::assist::interpreter::Interpreter;
use crate::assist::routes::Route;
use crate::spec::coordination::Pair;
use crate::spec::history::Call;
use crate::spec::{Spec, Value};
use crate::verify::reach::KnownRuns;

/// The walks that one round takes in search of a pair's clashes: at least, and at most.
const HUNTS: usize = 6;
const MAX_HUNTS: usize = 24;
const STEPS_PER_HUNT: usize = 5;
const CALLS_PER_SIDE: usize = 3;
/// How many of the last calls before a refusal are tried as its cause.
const SUSPECTS: usize = 4;
const MAX_SCENARIOS: usize = 12;

pub struct Scenario {
    pub route: Route,
    pub calls: [Call; 2],
}

struct PairPlan {
    kind: PairKind,
    /// One for each clash, and each way in which the ids of the two calls can be equal. A lock on
    /// the wrong key shows only where that key differs.
    scenarios: BTreeMap<(Clash, Vec<usize>), Scenario>,
}

pub struct RacePlan {
    pairs: BTreeMap<Pair, PairPlan>,
    /// Those for which the solver has searched to its end.
    solved: BTreeSet<Pair>,
}

impl PairPlan {
    fn reaches_conflict(&self) -> bool {
        self.scenarios.keys().any(|(clash, _)| *clash != Clash::Overlaps)
    }

    fn lacks_conflict(&self) -> bool {
        self.kind == PairKind::Conflicts && !self.reaches_conflict()
    }

    fn offer(&mut self, walk: &Walk, calls: [Call; 2]) {
        let clash_in = |state: &_| Clash::between(walk.interpreter, &calls, state);
        let Some(clash) = clash_in(&walk.state) else { return };
        let key = (clash, equal_ids(&[&calls[0].arguments[..], &calls[1].arguments].concat()));
        let alike = self.scenarios.keys().filter(|(other, _)| *other == clash).count();
        if alike < MAX_SCENARIOS
            && !self.scenarios.contains_key(&key)
            && let Some(route) =
                walk.route.shortened(walk.interpreter, |it| clash_in(it) == Some(clash))
        {
            self.scenarios.insert(key, Scenario { route, calls });
            if clash != Clash::Overlaps {
                self.kind = PairKind::Conflicts;
            }
        }
    }

    /// Takes a short walk from where one or both of the operations are allowed.
    fn hunt(&mut self, explorer: &mut Explorer, (first, second): Pair) {
        let mut known =
            [first, second].map(|id| explorer.rng.choice(explorer.routes.to((id, None))).cloned());
        explorer.rng.shuffle(&mut known);
        let known = known.into_iter().flatten().collect_vec();
        let route =
            known.first().map_or_else(|| explorer.empty_route(), |(route, _)| route.clone());
        let focus = known.first().map(|(_, call)| call);
        explorer.runnable.in_world(&route.start.world, |interpreter: Interpreter| {
            let mut walk = Walk::along(interpreter, &route);
            // A route leaves the state as bare as it can be, and some clashes need more.
            for _ in 0..if explorer.rng.bool() { STEPS_PER_HUNT * 2 } else { 0 } {
                explorer.step(&mut walk, None, true);
            }
            for step in 0..STEPS_PER_HUNT {
                let mut allowed = |id, like| {
                    let probes =
                        explorer.probes(&walk, id, like).into_iter().filter(|it| it.is_allowed());
                    probes.map(|ruling| ruling.call).tail(CALLS_PER_SIDE).collect_vec()
                };
                let ones = allowed(first, focus);
                let others =
                    if ones.is_empty() { Vec::new() } else { allowed(second, ones.last()) };
                for (one, other) in ones.iter().cartesian_product(&others) {
                    self.offer(&walk, [one.clone(), other.clone()]);
                }
                for one in ones.iter().filter(|_| first == second) {
                    self.offer(&walk, [one.clone(), mirrored(one)]);
                }
                match known
                    .get(1)
                    .filter(|(it, _)| step == 0 && it.start.world.sizes == route.start.world.sizes)
                {
                    Some((other, _)) => walk.follow(&other.calls),
                    None => explorer.step(&mut walk, known.last().map(|(_, call)| call), true),
                }
            }
        });
    }
}

/// The call with two ids of one type exchanged, as for a transfer the other way.
fn mirrored(call: &Call) -> Call {
    let are_alike = |[a, b]: &[usize; 2]| matches!((&call.arguments[*a], &call.arguments[*b]), (Value::Element(a, _), Value::Element(b, _)) if a == b);
    let mut mirrored = call.clone();
    if let Some([a, b]) = (0..call.arguments.len()).array_combinations().find(are_alike) {
        mirrored.arguments.swap(a, b);
    }
    mirrored
}

impl RacePlan {
    pub fn new(spec: &Spec, rules: &Rules) -> RacePlan {
        let ids = rules.testable().collect_vec();
        let pairs = ids
            .iter()
            .enumerate()
            .flat_map(|(at, &first)| ids[at..].iter().map(move |&second| (first, second)));
        let pairs = pairs.filter(|&pair| conflicts::may_interfere(spec, pair));
        let unplanned =
            |pair| (pair, PairPlan { kind: PairKind::Undecided, scenarios: BTreeMap::new() });
        RacePlan { pairs: pairs.map(unplanned).collect(), solved: BTreeSet::new() }
    }

    pub fn has_pairs(&self) -> bool {
        !self.pairs.is_empty()
    }

    /// Walks find most conflicts at little cost. The prover says which they have missed.
    pub fn extend(&mut self, explorer: &mut Explorer, deadline: Instant) {
        let engine = explorer.runnable.engine;
        self.learn_from_refusals(explorer, share_of(deadline, 0.2));
        self.hunt(explorer, 2, share_of(deadline, 0.4), |_| true);
        let open = self.pairs.iter().filter(|(_, plan)| plan.kind == PairKind::Undecided);
        let open = open.map(|(pair, _)| *pair).collect_vec();
        let kinds = conflicts::until(engine, share_of(deadline, 0.5), |engine| {
            engine.map(&open, |&pair| conflicts::kind_of(engine, pair))
        });
        for (pair, kind) in open.into_iter().zip(kinds) {
            self.pairs.entry(pair).and_modify(|plan| plan.kind = kind);
        }
        self.hunt(explorer, HUNTS, share_of(deadline, 0.5), |it| it.kind != PairKind::Commutes);
        self.hunt(explorer, MAX_HUNTS, share_of(deadline, 0.5), PairPlan::lacks_conflict);
        self.solve(explorer, deadline);
    }

    /// A call on the way to a refusal may be the one that causes it. Then the two clash.
    fn learn_from_refusals(&mut self, explorer: &Explorer, deadline: Instant) {
        let refusals = explorer.routes.all().filter(|((_, missed), _)| missed.is_some());
        for (_, (route, refused)) in refusals.take_while(|_| Instant::now() < deadline) {
            explorer.runnable.in_world(&route.start.world, |interpreter| {
                for at in (0..route.calls.len()).tail(SUSPECTS) {
                    let mut rest = route.clone();
                    let mut calls = [rest.calls.remove(at), refused.clone()];
                    calls.sort_by_key(|call| call.operation);
                    if let Some(plan) =
                        self.pairs.get_mut(&(calls[0].operation, calls[1].operation))
                    {
                        plan.offer(&Walk::along(interpreter, &rest), calls);
                    }
                }
            });
        }
    }

    fn hunt(
        &mut self,
        explorer: &mut Explorer,
        rounds: usize,
        deadline: Instant,
        is_wanted: fn(&PairPlan) -> bool,
    ) {
        for _ in 0..rounds {
            // If the time runs out, no pair is always the one to go without.
            let mut wanted =
                self.pairs.iter_mut().filter(|(_, plan)| is_wanted(plan)).collect_vec();
            explorer.rng.shuffle(&mut wanted);
            for (pair, plan) in wanted.into_iter().take_while(|_| Instant::now() < deadline) {
                plan.hunt(explorer, *pair);
            }
        }
    }

    fn solve(&mut self, explorer: &Explorer, deadline: Instant) {
        let open = self
            .pairs
            .iter()
            .filter(|(pair, it)| it.lacks_conflict() && !self.solved.contains(pair));
        let (open, runs) = (open.map(|(pair, _)| *pair).collect_vec(), KnownRuns::default());
        let found = conflicts::until(explorer.runnable.engine, deadline, |engine| {
            engine.map(&open, |&pair| {
                (conflicts::solve_race(engine, &runs, pair), engine.cancel.is_cancelled())
            })
        });
        let can_be_made = |call: &Call| {
            explorer.rules.operations[call.operation].is_testable
                && has_driver(&explorer.runnable.engine.spec, call)
        };
        for (pair, (race, was_cut_short)) in open.into_iter().zip(found) {
            self.solved.extend((!was_cut_short).then_some(pair));
            let race = race.filter(|(route, _)| route.calls.iter().all(can_be_made));
            let Some(((route, calls), plan)) = race.zip(self.pairs.get_mut(&pair)) else {
                continue;
            };
            explorer
                .runnable
                .in_world(&route.start.world, |it| plan.offer(&Walk::along(it, &route), calls));
        }
    }

    pub fn list_in(&self, coverage: &mut Coverage) {
        for (pair, PairPlan { kind, .. }) in &self.pairs {
            coverage.pairs.entry(*pair).or_insert(PairCoverage { kind: *kind, trials: 0 }).kind =
                *kind;
        }
    }

    /// Of each pair, a third of those in which a call disables the other, and at times one of the rest.
    pub fn scenarios_for(&self, turn: usize) -> impl Iterator<Item = &Scenario> {
        self.pairs.values().flat_map(move |plan| {
            let scenarios = plan
                .scenarios
                .iter()
                .filter(|((clash, _), _)| *clash != Clash::Overlaps || !plan.lacks_conflict());
            let (sharp, mild): (Vec<_>, Vec<_>) =
                scenarios.partition(|((clash, _), _)| matches!(clash, Clash::Disables(_)));
            let sharp = sharp
                .iter()
                .cycle()
                .skip(turn * sharp.len().div_ceil(3))
                .take(sharp.len().div_ceil(3));
            let mild = mild.iter().cycle().nth(turn / 2).filter(|_| turn.is_multiple_of(2));
            sharp.chain(mild).map(|(_, scenario)| *scenario).collect_vec()
        })
    }
}
