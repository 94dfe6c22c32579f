//! What is to be asked of the service in one run.

use std::sync::Arc;
use std::time::Duration;

use fastrand::Rng;

use super::Service;
use crate::assist::conformance::driver::DRIVERS;
use crate::assist::conformance::races::Scenario;
use crate::assist::routes::{Route, named_replica};
use crate::assist::start_state::StartState;
use crate::spec::history::Call;

/// A script holds no expected answers. Those are worked out as it runs, so any part of it is one too.
#[derive(Clone)]
pub struct Script {
    pub start: Arc<StartState>,
    pub steps: Vec<Step>,
    /// If the last two steps are made at once: how long after the first the second is released.
    pub offset: Option<Duration>,
}

#[derive(Clone, PartialEq)]
pub struct Step {
    pub driver: usize,
    pub call: Call,
}

impl Script {
    /// Now and then it changes drivers, which shows a copy of the state that has gone stale.
    pub fn in_turn(service: &Service, route: Route, rng: &mut Rng) -> Script {
        let mut driver = 0;
        let steps = route.calls.into_iter().map(|call| {
            let next = (driver + usize::from(rng.u8(..3) == 0)) % DRIVERS;
            driver = named_replica(service.spec(), &call).unwrap_or(next);
            Step { driver, call }
        });
        Script { start: route.start, steps: steps.collect(), offset: None }
    }

    pub fn racing(
        service: &Service,
        Scenario { route, calls }: &Scenario,
        rng: &mut Rng,
    ) -> Script {
        let named = |call| named_replica(service.spec(), call);
        let lead_up = route
            .calls
            .iter()
            .map(|call| Step { driver: named(call).unwrap_or(0), call: call.clone() });
        let first = named(&calls[0]).or(named(&calls[1]).map(|it| 1 - it));
        let first = first.unwrap_or_else(|| rng.usize(..DRIVERS));
        let racing = [(first, &calls[0]), (1 - first, &calls[1])];
        let racing = racing.map(|(driver, call)| Step { driver, call: call.clone() });
        Script { start: route.start.clone(), steps: lead_up.chain(racing).collect(), offset: None }
            .timed_anew(service, rng)
    }

    /// The same race with either call first, by up to the time that this call takes.
    pub fn timed_anew(mut self, service: &Service, rng: &mut Rng) -> Script {
        let [.., first, second] = &mut self.steps[..] else { return self };
        if rng.bool() {
            std::mem::swap(first, second);
        }
        let share = if rng.bool() { 0.0 } else { rng.f64() };
        self.offset = Some(service.latencies[first.call.operation].mul_f64(share));
        self
    }

    /// The calls that are made in turn, and those that are made at once.
    pub fn split(&self) -> (&[Step], Option<&[Step; 2]>) {
        match self.steps.split_last_chunk().filter(|_| self.offset.is_some()) {
            Some((in_turn, racing)) => (in_turn, Some(racing)),
            None => (&self.steps, None),
        }
    }
}
