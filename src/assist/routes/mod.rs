//! Short ways from a start state to calls that chance seldom reaches, so that runs can go there
//! again, and on from there.

mod pursuit;

use std::collections::BTreeMap;
use std::sync::Arc;

use fastrand::Rng;
use itertools::Itertools;
use num_traits::ToPrimitive;

pub use pursuit::{Pursuit, is_worth_pursuing};

use super::interpreter::Interpreter;
use super::sampler::number;
use super::start_state::StartState;
use crate::spec::history::Call;
use crate::spec::{Role, Spec, State, Value};

const ROUTES_PER_GOAL: usize = 4;
/// Once a goal has its routes, one arrival in so many replaces one of them.
const RENEWAL: u32 = 40;

/// Calls that are made in turn. They have only their declared arguments.
#[derive(Clone, Debug)]
pub struct Route {
    pub start: Arc<StartState>,
    pub calls: Vec<Call>,
}

/// For each goal, some routes, each with the call that meets the goal at its end.
pub struct Routes<Goal>(BTreeMap<Goal, Vec<(Route, Call)>>);

impl Route {
    /// Without each call that is not needed to end in a state that is `wanted`. `None` if even the
    /// whole route does not.
    pub fn shortened(
        &self,
        interpreter: Interpreter,
        wanted: impl Fn(&State) -> bool,
    ) -> Option<Route> {
        let (mut state, mut made) = (self.start.state.clone(), Vec::new());
        for call in &self.calls {
            let before = state.clone();
            made.extend(interpreter.advance(call, &mut state).then_some((call, before)));
        }
        wanted(&state).then_some(())?;
        let mut last_first: Vec<Call> = Vec::new();
        for (call, mut state) in made.into_iter().rev() {
            let rest = last_first.iter().rev().filter(|it| interpreter.advance(it, &mut state));
            let rest = rest.cloned().collect_vec();
            if wanted(&state) {
                last_first = rest.into_iter().rev().collect();
            } else {
                last_first.push(call.clone());
            }
        }
        last_first.reverse();
        Some(Route { start: self.start.clone(), calls: last_first })
    }
}

impl<Goal> Default for Routes<Goal> {
    fn default() -> Self {
        Routes(BTreeMap::new())
    }
}

impl<Goal: Ord + Copy> Routes<Goal> {
    /// Whether it is worth shortening another route to this goal.
    pub fn wants(&self, rng: &mut Rng, goal: Goal) -> bool {
        self.0.get(&goal).is_none_or(|known| known.len() < ROUTES_PER_GOAL)
            || rng.u32(..RENEWAL) == 0
    }

    pub fn add(&mut self, goal: Goal, route: Route, call: Call) {
        let known = self.0.entry(goal).or_default();
        if known.len() == ROUTES_PER_GOAL {
            known.remove(0);
        }
        known.push((route, call));
    }

    pub fn to(&self, goal: Goal) -> &[(Route, Call)] {
        self.0.get(&goal).map_or(&[], Vec::as_slice)
    }

    pub fn all(&self) -> impl Iterator<Item = (Goal, &(Route, Call))> {
        self.0.iter().flat_map(|(goal, known)| known.iter().map(|route| (*goal, route)))
    }

    /// A route to a goal that has seldom been met.
    pub fn to_seldom(
        &self,
        rng: &mut Rng,
        times_met: impl Fn(Goal) -> u64,
    ) -> Option<(Route, Call)> {
        let goal = choose_seldom(rng, self.0.keys().copied(), times_met)?;
        rng.choice(self.to(goal)).cloned()
    }
}

/// The number of the replica that a call's `{:replica}` argument names, if it has one.
pub fn named_replica(spec: &Spec, call: &Call) -> Option<usize> {
    let params = spec.operations[call.operation].params.iter().zip(&call.arguments);
    params.filter(|(param, _)| matches!(param.role, Role::Replica)).find_map(|(_, value)| {
        match value {
            Value::Element(_, index) => Some(*index as usize),
            _ => Some(number(value)?.to_usize().unwrap_or(usize::MAX)),
        }
    })
}

/// The chance of an item falls with the square of its count.
pub fn choose_seldom<T: Copy>(
    rng: &mut Rng,
    items: impl IntoIterator<Item = T>,
    count: impl Fn(T) -> u64,
) -> Option<T> {
    let waits =
        items.into_iter().map(|item| (-rng.f64().ln() * (count(item) as f64 + 1.0).powi(2), item));
    waits.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, item)| item)
}
