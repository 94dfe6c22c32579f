//! Runs scripts on the service through its two drivers, and follows them on the spec.

mod judge;
mod script;
mod wire;

use std::sync::Arc;
use std::time::{Duration, Instant};

use itertools::Itertools;
use typed_index_collections::{TiVec, ti_vec};

pub use script::{Script, Step};

use judge::{Judge, overlaid};

use super::Coverage;
use super::driver::{DRIVERS, Driver, DriverFault, Request};
use super::failure::{Exchange, Objection, TestFailure};
use super::rules::{Rules, Ruling};
use crate::assist::interpreter::{Interpreter, RunnableSpec, with_call};
use crate::assist::start_state::StartState;
use crate::assist::trace::{Partial, ValueReader};
use crate::spec::eval::Env;
use crate::spec::history::History;
use crate::spec::{OperationId, Spec, State};

/// Sleeping overshoots by about this much, so the rest of an offset is waited out awake.
const SLEEP_SLACK: Duration = Duration::from_micros(100);

pub struct Service<'a> {
    pub runnable: &'a RunnableSpec<'a>,
    pub rules: &'a Rules,
    pub coverage: Coverage,
    drivers: [Driver; DRIVERS],
    /// How long a call has taken of late.
    latencies: TiVec<OperationId, Duration>,
}

pub enum Stopped {
    Fault(DriverFault),
    /// With the script, cut off after the step that failed.
    Failure(Box<Script>, Box<TestFailure>),
}

/// Why a run ends before its script does.
enum Halt {
    Fault(DriverFault),
    Objections(Vec<(Vec<usize>, Objection)>),
    /// The spec does not say what state the service is in now.
    LostTrack,
}

impl From<DriverFault> for Halt {
    fn from(fault: DriverFault) -> Halt {
        Halt::Fault(fault)
    }
}

impl From<Objection> for Halt {
    fn from(objection: Objection) -> Halt {
        Halt::Objections(vec![(Vec::new(), objection)])
    }
}

impl<'a> Service<'a> {
    pub fn new(
        runnable: &'a RunnableSpec<'a>,
        rules: &'a Rules,
        drivers: [Driver; DRIVERS],
    ) -> Service<'a> {
        let latencies = ti_vec![Duration::ZERO; rules.operations.len()];
        Service { runnable, rules, coverage: Coverage::of(rules), drivers, latencies }
    }

    pub fn spec(&self) -> &'a Spec {
        &self.runnable.engine.spec
    }

    /// The state in which the service begins when it is asked for this one.
    pub fn actual_start(&mut self, start: Arc<StartState>) -> Result<Arc<StartState>, Stopped> {
        let script = Script { start, steps: Vec::new(), offset: None };
        let state = self.run(&script, Instant::now())?;
        Ok(Arc::new(StartState { world: script.start.world.clone(), state }))
    }

    /// Gives the first state. Past the deadline it makes no further call, but it always makes one.
    pub fn run(&mut self, script: &Script, deadline: Instant) -> Result<State, Stopped> {
        let StartState { world, state } = &*script.start;
        self.runnable.in_world(world, |interpreter| {
            let values = wire::reader(interpreter);
            let mut run = ScriptRun {
                judge: Judge { interpreter, names: values.names.clone() },
                service: self,
                values,
                state: state.clone(),
                history: History::new(world.clone(), state.clone()),
                is_current: [false; DRIVERS],
            };
            match run.play(script, deadline) {
                Ok(()) | Err(Halt::LostTrack) => Ok(run.history.start),
                Err(Halt::Fault(fault)) => Err(Stopped::Fault(fault)),
                Err(Halt::Objections(objections)) => {
                    let start = run.judge.entries_at_start(&run.history.start);
                    let failure = TestFailure { history: run.history, start, objections };
                    let made = failure
                        .history
                        .actions()
                        .map(|it| Step { driver: it.driver, call: it.call.clone() });
                    let offset = script.offset.filter(|_| failure.is_race());
                    let script =
                        Script { start: script.start.clone(), steps: made.collect(), offset };
                    Err(Stopped::Failure(Box::new(script), Box::new(failure)))
                }
            }
        })
    }
}

struct ScriptRun<'r, 'a> {
    service: &'r mut Service<'a>,
    judge: Judge<'r>,
    values: ValueReader,
    /// As the spec has it.
    state: State,
    history: History<Exchange>,
    /// Whether each driver's replica is known to have all calls so far.
    is_current: [bool; DRIVERS],
}

impl ScriptRun<'_, '_> {
    fn play(&mut self, script: &Script, deadline: Instant) -> Result<(), Halt> {
        self.begin()?;
        let (in_turn, racing) = script.split();
        for step in in_turn {
            self.make(step, racing.is_none())?;
            if Instant::now() >= deadline {
                return Ok(());
            }
        }
        (0..DRIVERS).try_for_each(|driver| self.catch_up(driver))?;
        racing.zip(script.offset).map_or(Ok(()), |(steps, offset)| self.race(steps, offset))
    }

    /// Where `@start` leaves a choice, the service may make its own.
    fn begin(&mut self) -> Result<(), Halt> {
        let interpreter = self.judge.interpreter;
        self.service.drivers[0].send(&wire::start(interpreter, &self.state));
        self.service.drivers[0].receive_started()?;
        let read = self.read(0)?;
        if let Err(objection) = self.judge.compare(&self.state, 0, &read) {
            let (spec, actual) = (interpreter.spec, overlaid(&self.state, &read));
            let is_start = |start: &Vec<_>| {
                self.judge.all_hold(start.iter().chain(&spec.invariant), Env::at(&actual))
            };
            if !spec.start.as_ref().is_some_and(is_start) {
                return Err(objection.into());
            }
            self.history.start.clone_from(&actual);
            self.state = actual;
        }
        Ok(())
    }

    fn read(&mut self, driver: usize) -> Result<Partial, DriverFault> {
        let spec = self.judge.interpreter.spec;
        let read = spec.variables.iter().map(|variable| &*variable.name).collect();
        self.service.drivers[driver].send(&Request::Read { read });
        let state = self.service.drivers[driver].receive(|reply| match &reply["state"] {
            state if state.is_object() => self.values.state(spec, state),
            _ => Err("expected `state`, as an object".into()),
        })?;
        self.service
            .coverage
            .read
            .extend(spec.variables.keys().filter(|id| state[id.index()].is_some()));
        self.is_current[driver] = true;
        Ok(state)
    }

    /// A read returns only once the driver's replica has caught up.
    fn catch_up(&mut self, driver: usize) -> Result<(), Halt> {
        if !self.is_current[driver] {
            let read = self.read(driver)?;
            self.judge.compare(&self.state, driver, &read)?;
        }
        Ok(())
    }

    fn rule(&self, step: &Step) -> Result<Ruling, Halt> {
        let ruling =
            self.service.rules.rule(self.judge.interpreter, step.call.clone(), &self.state);
        ruling.ok_or(Halt::LostTrack)
    }

    fn record(&mut self, Step { driver, call }: &Step, is_accepted: bool, is_racing: bool) {
        let tally = &mut self.service.coverage.operations[call.operation];
        *(if is_accepted { &mut tally.accepted } else { &mut tally.refused }) += 1;
        self.history
            .push(Exchange { driver: *driver, call: call.clone(), is_accepted, is_racing }, None);
    }

    fn make(&mut self, step: &Step, reads_back: bool) -> Result<(), Halt> {
        let (interpreter, id, driver) = (self.judge.interpreter, step.call.operation, step.driver);
        let ruling = self.rule(step)?;
        if self.history.events.last().is_none_or(|last| last.action.driver != driver) {
            self.catch_up(driver)?;
        }
        let began = Instant::now();
        self.service.drivers[driver].send(&wire::call(interpreter, &step.call));
        let is_accepted = self.service.drivers[driver].receive_accepted()?;
        if is_accepted {
            let latency = &mut self.service.latencies[id];
            *latency = (*latency * 3 + began.elapsed()) / 4;
        }
        self.record(step, is_accepted, false);
        self.is_current = [false; DRIVERS];
        self.judge_answer(&ruling, is_accepted)?;
        let old = self.state.clone();
        if is_accepted && !interpreter.apply(id, &ruling.arguments, &mut self.state, 0) {
            return Err(Halt::LostTrack);
        }
        if is_accepted && !interpreter.runnable.is_complete[id] {
            return self.take_outcome(interpreter, driver, &ruling, &old);
        }
        if reads_back { self.catch_up(driver) } else { Ok(()) }
    }

    fn judge_answer(&mut self, ruling: &Ruling, is_accepted: bool) -> Result<(), Objection> {
        let (id, arguments) = (ruling.call.operation, &ruling.arguments);
        let clauses = &self.service.rules.operations[id].preconditions;
        if let [missed] = ruling.missed[..] {
            self.service.coverage.operations[id].clauses[missed].1 += 1;
        }
        match (ruling.missed.first(), is_accepted) {
            (Some(&missed), true) => {
                Err(self.judge.forbidden(id, &clauses[missed], &self.state, arguments))
            }
            (None, false) => {
                Err(Objection::Allowed { reads: self.judge.reads(clauses, &self.state, arguments) })
            }
            _ => Ok(()),
        }
    }

    /// Of an effect with several outcomes, the service may take any.
    fn take_outcome(
        &mut self,
        interpreter: Interpreter,
        driver: usize,
        ruling: &Ruling,
        old: &State,
    ) -> Result<(), Halt> {
        let operation = &interpreter.spec.operations[ruling.call.operation];
        let (read, mut chosen) = (self.read(driver)?, self.state.clone());
        for &id in &operation.modifies {
            chosen[id] = read[id.index()].clone().ok_or(Halt::LostTrack)?;
        }
        let env = Env { old, ..with_call(&chosen, &ruling.arguments) };
        if operation.ensures.iter().all(|it| interpreter.evaluator.holds(it, env) != Ok(false)) {
            self.state = chosen;
        }
        Ok(self.judge.compare(&self.state, driver, &read)?)
    }

    /// Refusing is always allowed here, since a call may lose a race and roll back.
    fn race(&mut self, steps: &[Step; 2], offset: Duration) -> Result<(), Halt> {
        let drivers = &mut self.service.drivers;
        for step in steps {
            drivers[step.driver].prepare(&wire::call(self.judge.interpreter, &step.call));
        }
        let due = Instant::now() + offset;
        drivers[steps[0].driver].release();
        std::thread::sleep(offset.saturating_sub(SLEEP_SLACK));
        while Instant::now() < due {
            std::hint::spin_loop();
        }
        drivers[steps[1].driver].release();
        let (first, mut accepted) = (self.history.events.len(), Vec::new());
        for (at, step) in steps.iter().enumerate() {
            let is_accepted = self.service.drivers[step.driver].receive_accepted()?;
            self.record(step, is_accepted, true);
            accepted.extend(is_accepted.then_some(at));
        }
        let reads = [self.read(0)?, self.read(1)?];
        let [one, other] = steps.each_ref().map(|step| step.call.operation);
        let pair = self.service.coverage.pairs.entry((one.min(other), one.max(other)));
        pair.and_modify(|pair| pair.trials += 1);
        let objections = accepted.iter().permutations(accepted.len()).map(|order| {
            let calls = order.iter().map(|&&at| &steps[at].call).collect_vec();
            let objection = self.judge.against_order(&self.state, &calls, &reads)?;
            Some((order.into_iter().map(|at| first + at).collect(), objection))
        });
        objections.collect::<Option<_>>().map_or(Ok(()), |all| Err(Halt::Objections(all)))
    }
}
