//! What one query may spend, and each attempt at it.

use std::time::{Duration, Instant};

use crate::prover::solver::Limit;

/// About what Z3 counts in a second of an idle core.
const STEPS_PER_SECOND: f32 = 3e6;
/// How much slower than that a machine may be before the clock, and not the count, ends an attempt.
const SLACK: f32 = 5.0;

pub(super) struct Clock {
    end: Instant,
    pub timeout: Duration,
}

impl Clock {
    pub fn start(timeout: Duration) -> Clock {
        Clock { end: Instant::now() + timeout, timeout }
    }

    pub fn left(&self) -> Duration {
        self.end.saturating_duration_since(Instant::now())
    }

    /// A share of the time-out, counted in Z3's steps, so that a busy machine makes the same attempts.
    pub fn share(&self, share: f32) -> Limit {
        let time = self.timeout.mul_f32(share * SLACK).min(self.left().mul_f32(share.max(0.4)));
        let steps = self.timeout.as_secs_f32() * share * STEPS_PER_SECOND;
        Limit { time: time.max(Duration::from_millis(1)), steps: Some((steps as u32).max(20_000)) }
    }

    /// The limit for an attempt that should succeed at once or make way.
    pub fn short(&self) -> Limit {
        self.share(0.06)
    }

    /// The limit for the last attempt at a proof.
    pub fn most(&self) -> Limit {
        self.left().mul_f32(0.7).into()
    }
}
