//! Sends runs to an operation that has seldom run, by a route that has led there before.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Instant;

use fastrand::Rng;
use itertools::Itertools;
use typed_index_collections::TiSlice;

use super::Tally;
use super::cluster::{Cluster, Move, TaggedCall};
use crate::assist::interpreter::{Interpreter, RunnableSpec};
use crate::assist::routes::{Pursuit, Route, Routes, is_worth_pursuing};
use crate::assist::start_state::StartState;
use crate::spec::history::Call;
use crate::spec::{OperationId, Role, State, Value};

/// Fewer steps do not show what is seldom.
const WARM_UP: u64 = 200;
const MAX_DOUBLINGS: usize = 10;

pub struct Steering {
    pub deadline: Option<Instant>,
    routes: Routes<OperationId>,
    /// How often a route has been sought for each operation that had never run.
    pursued: BTreeMap<OperationId, u64>,
    /// Its own, so that the runs stay as they are until one is steered.
    rng: Rng,
}

/// The operations that have run less than half as often as the average.
pub fn seldom_run(tallies: &TiSlice<OperationId, Tally>) -> impl Iterator<Item = OperationId> {
    let calls: u64 = tallies.iter().map(|tally| tally.calls).sum();
    let is_seldom = move |id: &OperationId| 2 * tallies[*id].calls * (tallies.len() as u64) < calls;
    tallies.keys().filter(is_seldom)
}

/// Doubles each amount as long as the call is allowed, so that two such calls exceed its limit.
/// One that meets no limit stays as it is.
pub fn take_most(
    interpreter: Interpreter,
    id: OperationId,
    arguments: &mut [Value],
    state: &State,
) {
    let params = interpreter.spec.operations[id].declared_params();
    for at in params.iter().positions(|param| matches!(param.role, Role::Plain)) {
        let Value::Int(amount) = arguments[at].clone() else { continue };
        let is_refused = |doublings: &usize| {
            arguments[at] = Value::Int(&amount << *doublings);
            interpreter.admit(id, arguments, state).is_none()
        };
        let too_many = (1..=MAX_DOUBLINGS).find(is_refused).unwrap_or(1);
        arguments[at] = Value::Int(amount << (too_many - 1));
    }
}

impl Steering {
    pub fn new(seed: u64, deadline: Option<Instant>) -> Steering {
        Steering {
            deadline,
            routes: Routes::default(),
            pursued: BTreeMap::new(),
            rng: Rng::with_seed(seed),
        }
    }

    /// A route for the next run, and the call that it leads to.
    pub fn next_route(
        &mut self,
        runnable: &RunnableSpec,
        start: &Arc<StartState>,
        tallies: &TiSlice<OperationId, Tally>,
    ) -> Option<(Route, Call)> {
        let steps: u64 = tallies.iter().map(|tally| tally.attempts).sum();
        seldom_run(tallies).next().filter(|_| steps >= WARM_UP)?;
        let never_run = tallies.keys().filter(|&id| tallies[id].calls == 0).collect_vec();
        let pursued = self.rng.choice(never_run).and_then(|id| self.pursue(runnable, start, id));
        pursued.or_else(|| self.routes.to_seldom(&mut self.rng, |id| tallies[id].calls))
    }

    fn pursue(
        &mut self,
        runnable: &RunnableSpec,
        start: &Arc<StartState>,
        operation: OperationId,
    ) -> Option<(Route, Call)> {
        let failures = self.pursued.entry(operation).or_default();
        is_worth_pursuing(&mut self.rng, *failures).then(|| *failures += 1)?;
        let (route, call) = runnable.in_world(&start.world, |interpreter| {
            let routes_to = &|id| self.routes.to(id);
            Pursuit { interpreter, operation, missed: None, routes_to }
                .route_from(&mut self.rng, start)
        })?;
        self.routes.add(operation, route.clone(), call.clone());
        Some((route, call))
    }

    /// Learns from the last call that the cluster has made.
    pub fn note(&mut self, interpreter: Interpreter, start: &Arc<StartState>, cluster: &Cluster) {
        let Some(id) = cluster.last_call().map(|call| call.operation) else { return };
        if !self.routes.wants(&mut self.rng, id) {
            return;
        }
        let calls = cluster.moves.iter().filter_map(|step| {
            let Move::Make(TaggedCall { operation, arguments, .. }) = step else { return None };
            let declared = interpreter.spec.operations[*operation].declared_params().len();
            Some(Call { operation: *operation, arguments: arguments[..declared].to_vec() })
        });
        let mut whole = Route { start: start.clone(), calls: calls.collect() };
        let Some(last) = whole.calls.pop() else { return };
        let is_enabled = |state: &_| interpreter.admit(id, &last.arguments, state).is_some();
        if let Some(route) = whole.shortened(interpreter, is_enabled) {
            self.routes.add(id, route, last);
        }
    }
}
