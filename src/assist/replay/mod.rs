//! Follows logs call by call: runs the spec's effects, and checks its clauses as far as the values
//! that they read are known. That is kept track of key by key.

mod audit;
mod clauses;
mod evaluator;
mod initial_state;
mod step;
mod unknown;
mod writes;

use std::io::BufRead;

use itertools::Itertools;
use typed_index_collections::{TiVec, ti_vec};

pub use audit::{Audit, Breach, Forbidden, MAX_ENTRIES, MAX_LISTED, Mention, Mismatch, NamedEntry};
pub use clauses::PreparedClause;
pub use evaluator::{KnownWorld, PartialEvaluator};
pub use step::only_logged;
pub use unknown::{differences, is_whole};

use clauses::PreparedOperation;
use initial_state::InitialState;
use step::{Judgement, LoggedStep, Offence, PartialState};

use super::interpreter::{Interpreter, RunnableSpec};
use super::start_state::StartState;
use super::trace::{ElementNames, Log, LogEntry, LogReader, MalformedLine, Start};
use crate::spec::eval::Env;
use crate::spec::{OperationId, State, Type, Value, World, print};

/// A moment of a log, as an observer sees it. Any part of a state or of a `let` may be unknown.
pub struct Moment<'a> {
    pub interpreter: Interpreter<'a>,
    pub evaluator: PartialEvaluator<'a>,
    pub names: &'a ElementNames,
    pub log: usize,
    pub state: &'a State,
}

pub enum ReplayEvent<'a> {
    /// A run begins at this `start` line.
    Start(&'a Start),
    /// The call is about to be applied, with these arguments and `let`s.
    Before(&'a LogEntry, &'a [Value]),
    /// The call has been applied. Its logged state may be another replica's, which is then given.
    After(&'a LogEntry, &'a [Value], Option<&'a State>),
    /// The run is over.
    End,
}

pub type ReplayObserver<'o> = &'o mut dyn FnMut(&Moment, ReplayEvent);

pub struct LogReplay<'a> {
    runnable: &'a RunnableSpec<'a>,
    opening: InitialState,
    enumerations: Vec<Type>,
    operations: TiVec<OperationId, PreparedOperation>,
    pub audit: Audit,
}

/// One run of a system, as far as it has been followed.
struct Run {
    world: World,
    known: KnownWorld,
    state: PartialState,
    replica: Option<String>,
    /// Whether all calls so far were made at one replica, so that each has seen all before it.
    is_serial: bool,
}

fn partial<'a>(interpreter: Interpreter<'a>, known: &'a KnownWorld) -> PartialEvaluator<'a> {
    let Interpreter { spec, world, evaluator: exact, runnable } = interpreter;
    PartialEvaluator { spec, universe: &runnable.engine.universe, world, exact, known }
}

impl Moment<'_> {
    pub fn mention(&self, entry: &LogEntry) -> Mention {
        let name = &self.interpreter.spec.operations[entry.operation].name;
        let arguments = entry.arguments.iter().map(|value| self.names.show(value)).join(", ");
        Mention { log: self.log, line: entry.line, call: format!("{name}({arguments})") }
    }
}

impl<'a> LogReplay<'a> {
    /// `start_state` must have elements that no constant names, which stand for all of a log's keys.
    pub fn new(runnable: &'a RunnableSpec<'a>, start_state: &StartState) -> LogReplay<'a> {
        let ids = runnable.engine.spec.operations.keys();
        let calls_by_operation = ti_vec![0; runnable.engine.spec.operations.len()];
        LogReplay {
            runnable,
            opening: InitialState::of(runnable.engine, start_state),
            enumerations: initial_state::enumerations(runnable.engine),
            operations: ids.map(|id| PreparedOperation::of(runnable, id)).collect(),
            audit: Audit { calls_by_operation, ..Audit::default() },
        }
    }

    /// Follows one more log, which begins a new run.
    pub fn follow(&mut self, input: Log<impl BufRead>, observe: ReplayObserver) {
        let (runnable, log) = (self.runnable, self.audit.skipped.len());
        let mut reader = LogReader::new(&runnable.engine.spec, input)
            .with_enumerations(self.enumerations.clone());
        let mut current: Option<Run> = None;
        while let Some(entry) = reader.next() {
            let entry = match entry {
                Ok(entry) => entry,
                Err(malformed) => {
                    self.audit.add_malformed(log, malformed);
                    continue;
                }
            };
            if let Some(run) = current.take_if(|_| entry.start.is_some()) {
                self.tell(&run, reader.names(), observe, ReplayEvent::End);
            }
            let run = current.get_or_insert_with(|| self.begin(&entry, reader.names()));
            run.world.sizes.extend(reader.names().counts().map(|(ty, count)| (ty.clone(), count)));
            if let Some(start) = &entry.start {
                self.tell(run, reader.names(), observe, ReplayEvent::Start(start));
            }
            self.step(run, &entry, reader.names(), observe);
        }
        if let Some(run) = current {
            self.tell(&run, reader.names(), observe, ReplayEvent::End);
        }
        self.audit.skipped.push(reader.into_skipped());
    }

    fn tell(&self, run: &Run, names: &ElementNames, observe: ReplayObserver, event: ReplayEvent) {
        self.runnable.in_world(&run.world, |interpreter| {
            let (evaluator, log) = (partial(interpreter, &run.known), self.audit.skipped.len());
            observe(
                &Moment { interpreter, evaluator, names, log, state: &run.state.values },
                event,
            );
        });
    }

    /// The constants of a `start` line must meet the axioms.
    fn begin(&mut self, first: &LogEntry, names: &ElementNames) -> Run {
        let (mut world, known) = self.opening.world_with(first.start.as_ref());
        world.sizes.extend(names.counts().map(|(ty, count)| (ty.clone(), count)));
        let state = self.runnable.in_world(&world, |interpreter| {
            let (spec, evaluator) = (interpreter.spec, partial(interpreter, &known));
            let axioms = spec.axioms.iter().map(|axiom| PreparedClause::new(spec, axiom));
            let mut plain = axioms.filter(|axiom| !axiom.needs.is_costly);
            if let Some(Start { line, .. }) = first.start
                && let Some(axiom) =
                    plain.find(|it| it.judge(&evaluator, Env::default(), false) == Some(false))
            {
                let axiom = print::expr(spec, &axiom.written, &|_, _| String::new());
                let message = format!("the constants break the axiom `{axiom}`");
                self.audit.add_malformed(self.audit.skipped.len(), MalformedLine { line, message });
            }
            PartialState::new(self.opening.state_with(&evaluator, first.start.as_ref()))
        });
        Run { world, known, state, replica: first.replica.clone(), is_serial: true }
    }

    fn step(
        &mut self,
        run: &mut Run,
        entry: &LogEntry,
        names: &ElementNames,
        observe: ReplayObserver,
    ) {
        run.is_serial &= run.replica == entry.replica;
        let Run { world, known, state, is_serial, .. } = run;
        let (operation, log) = (&self.operations[entry.operation], self.audit.skipped.len());
        self.runnable.in_world(world, |interpreter| {
            let (evaluator, is_serial) = (partial(interpreter, known), *is_serial);
            let step = LoggedStep { interpreter, evaluator, operation, entry, names, is_serial };
            let arguments = step.arguments(&state.values);
            let admission = step.admission(&state.values, &arguments);
            let before = Moment { interpreter, evaluator, names, log, state: &state.values };
            observe(&before, ReplayEvent::Before(entry, &arguments));

            let own = entry.state.as_ref().filter(|_| is_serial);
            let own = own.map(|logged| (state.values.clone(), logged));
            step.apply(state, &arguments);
            let outcome = own.map_or(Judgement::Unknown, |(old, logged)| {
                step.outcome(&old, state, &arguments, logged)
            });
            // The replay cannot go on from another replica's state.
            let elsewhere = entry.state.as_ref().filter(|_| !is_serial).map(only_logged);
            let after = Moment { interpreter, evaluator, names, log, state: &state.values };
            observe(&after, ReplayEvent::After(entry, &arguments, elsewhere.as_ref()));
            record(&mut self.audit, &after, entry, [admission, outcome]);
        });
    }
}

/// The judgements are of the call, and of its logged state.
fn record(audit: &mut Audit, moment: &Moment, entry: &LogEntry, judgements: [Judgement; 2]) {
    let is_unknown = judgements.each_ref().map(|it| matches!(it, Judgement::Unknown));
    audit.calls += 1;
    audit.calls_by_operation[entry.operation] += 1;
    audit.checked += u64::from(is_unknown.contains(&false));
    audit.unchecked.extend(is_unknown[0].then_some(entry.operation));
    let offence = judgements.into_iter().find_map(|judgement| match judgement {
        Judgement::Wrong(offence) => Some(offence),
        _ => None,
    });
    let Some(Offence { breach: offence, reads, mismatches }) = offence else { return };
    audit.forbidden_count += 1;
    if audit.forbidden.len() < MAX_LISTED {
        let (mention, operation) = (moment.mention(entry), entry.operation);
        audit.forbidden.push(Forbidden { mention, operation, offence, reads, mismatches });
    }
}
