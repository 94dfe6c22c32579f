//! `cec test`: holds an implementation to its spec, through a driver or by its log.
//!
//! An [`Explorer`] plans calls on the spec alone, and a [`Service`] makes them and judges the replies.

mod clash;
mod conflicts;
mod driver;
mod explorer;
mod failure;
mod limits;
pub mod log;
mod probes;
mod races;
mod rules;
mod service;
mod shrink;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use fastrand::Rng;
use itertools::Itertools;
use typed_index_collections::TiVec;

pub use conflicts::PairKind;
pub use driver::{DRIVERS, DriverFault, DriverTrouble};
pub use failure::{Exchange, Objection, TestFailure};

use explorer::Explorer;
use races::RacePlan;
use rules::Rules;
use service::{Script, Service, Stopped};

use super::interpreter::RunnableSpec;
use super::start_state::StartState;
use crate::prover::engine::Engine;
use crate::spec::coordination::Pair;
use crate::spec::{Expr, OperationId, VariableId};

pub const DEFAULT_BUDGET: Duration = Duration::from_secs(30);

/// Calls often meet on one key in these.
const WORLD_SIZES: &[usize] = &[3, 2, 4];
const LARGE_WORLD: u32 = 12;
const START_STATES: usize = 6;
/// The calls that one round makes in turn.
const CALLS_PER_OPERATION: u64 = 150;
/// One round takes so many turns at racing each pair, and more if that makes too few races.
const TURNS: usize = 100;
const LEAST_RACES: usize = 400;

#[derive(Clone, Debug)]
pub struct TestOptions {
    /// For the shell.
    pub command: String,
    pub seed: u64,
    /// Rounds follow each other until it is spent. Without one there is a single round.
    pub budget: Option<Duration>,
    pub reply_timeout: Duration,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    Starting,
    InTurn,
    Planning,
    Racing,
    Shrinking,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum TestResult {
    NothingFound,
    Deviates,
    Races,
    Invalid,
    Unknown,
}

pub struct DriverTest {
    pub seed: u64,
    pub coverage: Coverage,
    pub ending: Ending,
}

pub enum Ending {
    NothingFound,
    Failure(Box<TestFailure>),
    Fault(DriverFault),
    NoStartState,
    NoCall,
}

/// What the service has really been asked.
#[derive(Clone, Default)]
pub struct Coverage {
    pub operations: TiVec<OperationId, OperationCoverage>,
    /// The pairs of which one may write what the other touches, once races have been planned.
    pub pairs: BTreeMap<Pair, PairCoverage>,
    /// The variables that a driver has given.
    pub read: BTreeSet<VariableId>,
}

#[derive(Clone)]
pub struct OperationCoverage {
    /// One that depends on a function without a body is not, since no driver is told its values.
    pub is_testable: bool,
    pub accepted: u64,
    pub refused: u64,
    /// Each precondition, and how many calls have missed it alone.
    pub clauses: Vec<(Expr, u64)>,
}

#[derive(Clone, Copy)]
pub struct PairCoverage {
    pub kind: PairKind,
    pub trials: u64,
}

impl TestResult {
    pub fn exit_code(self) -> u8 {
        match self {
            TestResult::NothingFound => 0,
            TestResult::Deviates | TestResult::Races => 1,
            TestResult::Invalid => 2,
            TestResult::Unknown => 3,
        }
    }
}

impl DriverTest {
    pub fn result(&self) -> TestResult {
        match &self.ending {
            Ending::NothingFound => TestResult::NothingFound,
            Ending::Failure(failure) if failure.is_race() => TestResult::Races,
            Ending::Failure(_) => TestResult::Deviates,
            Ending::Fault(_) | Ending::NoStartState | Ending::NoCall => TestResult::Unknown,
        }
    }
}

impl Coverage {
    fn of(rules: &Rules) -> Coverage {
        let operations = rules.operations.iter().map(|rules| OperationCoverage {
            is_testable: rules.is_testable,
            accepted: 0,
            refused: 0,
            clauses: rules.preconditions.iter().map(|clause| (clause.clone(), 0)).collect(),
        });
        Coverage { operations: operations.collect(), ..Coverage::default() }
    }

    pub fn calls(&self) -> u64 {
        self.operations.iter().map(|it| it.accepted + it.refused).sum()
    }
}

/// The engine's spec must be without coordination. `progress` is told the number of calls made.
pub fn test(engine: &Engine, options: &TestOptions, progress: &dyn Fn(Phase, u64)) -> DriverTest {
    let deadline = Instant::now() + options.budget.unwrap_or(DEFAULT_BUDGET);
    progress(Phase::Starting, 0);
    let (rules, seed) = (Rules::of(&engine.spec), options.seed);
    // The drivers warm up while the solver works.
    let drivers = match driver::start_both(&options.command, options.reply_timeout) {
        Ok(drivers) => drivers,
        Err(fault) => {
            return DriverTest {
                seed,
                coverage: Coverage::of(&rules),
                ending: Ending::Fault(fault),
            };
        }
    };
    let runnable = RunnableSpec::new(engine);
    let mut rng = Rng::with_seed(seed);
    let starts = StartState::several(
        engine,
        &mut rng,
        &runnable.numbers,
        WORLD_SIZES,
        DRIVERS,
        START_STATES,
    );
    let mut service = Service::new(&runnable, &rules, drivers);
    if starts.is_empty() {
        return DriverTest { seed, coverage: service.coverage, ending: Ending::NoStartState };
    }
    let mut campaign = Campaign { service: &mut service, rng, deadline, progress };
    let outcome = campaign.run(starts, options.budget.is_some());
    let coverage = service.coverage.clone();
    let ending = match outcome {
        Ok(()) if coverage.calls() == 0 => Ending::NoCall,
        Ok(()) => Ending::NothingFound,
        Err(Stopped::Fault(fault)) => Ending::Fault(fault),
        Err(Stopped::Failure(script, failure)) => {
            progress(Phase::Shrinking, coverage.calls());
            Ending::Failure(shrink::shrink(&mut service, *script, failure))
        }
    };
    DriverTest { seed, coverage, ending }
}

struct Campaign<'c, 'a> {
    service: &'c mut Service<'a>,
    rng: Rng,
    deadline: Instant,
    progress: &'c dyn Fn(Phase, u64),
}

/// The moment at which this share of the time until `deadline` has passed.
fn share_of(deadline: Instant, share: f64) -> Instant {
    let now = Instant::now();
    now + deadline.saturating_duration_since(now).mul_f64(share)
}

impl Campaign<'_, '_> {
    fn run(&mut self, starts: Vec<StartState>, repeats: bool) -> Result<(), Stopped> {
        let (runnable, rules) = (self.service.runnable, self.service.rules);
        let large = starts.first().and_then(|least| least.enlarged(runnable.engine, LARGE_WORLD));
        let mut actual = |start| self.service.actual_start(Arc::new(start));
        let starts = starts.into_iter().map(&mut actual).try_collect()?;
        let mut explorer =
            Explorer::new(runnable, rules, starts, large.map(actual).transpose()?, self.rng.fork());
        let mut plan = RacePlan::new(&runnable.engine.spec, rules);
        loop {
            let calls = self.service.coverage.calls();
            let share = if plan.has_pairs() { 0.35 } else { 1.0 };
            self.in_turn(&mut explorer, share_of(self.deadline, share))?;
            self.tell(Phase::Planning);
            plan.extend(&mut explorer, share_of(self.deadline, 0.55));
            plan.list_in(&mut self.service.coverage);
            self.race(&plan)?;
            if !repeats || Instant::now() >= self.deadline || self.service.coverage.calls() == calls
            {
                return Ok(());
            }
        }
    }

    fn tell(&self, phase: Phase) {
        (self.progress)(phase, self.service.coverage.calls());
    }

    fn in_turn(&mut self, explorer: &mut Explorer, deadline: Instant) -> Result<(), Stopped> {
        let wanted = CALLS_PER_OPERATION * self.service.coverage.operations.len().max(4) as u64;
        let mut planned = 0;
        while planned < wanted && (planned == 0 || Instant::now() < deadline) {
            self.tell(Phase::InTurn);
            let script = Script::in_turn(self.service, explorer.walk(), &mut self.rng);
            planned += script.steps.len().max(10) as u64;
            self.service.run(&script, deadline)?;
        }
        Ok(())
    }

    fn race(&mut self, plan: &RacePlan) -> Result<(), Stopped> {
        let per_turn = (plan.scenarios_for(0).chain(plan.scenarios_for(1)).count() / 2).max(1);
        for scenario in
            (0..TURNS.max(LEAST_RACES / per_turn)).flat_map(|turn| plan.scenarios_for(turn))
        {
            if Instant::now() >= self.deadline {
                break;
            }
            self.tell(Phase::Racing);
            let script = Script::racing(self.service, scenario, &mut self.rng);
            self.service.run(&script, self.deadline)?;
        }
        Ok(())
    }
}
