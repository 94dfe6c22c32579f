//! Follows logs call by call: runs the spec's effects, checks its clauses, and feeds the miners.

use std::collections::BTreeSet;
use std::io::BufRead;

use itertools::Itertools;
use typed_index_collections::{TiVec, ti_vec};

use super::contracts::Contract;
use super::dependencies::{Dependencies, Known};
use super::evidence::{Evidence, LogPosition};
use super::initial_state::{self, InitialState};
use super::order::{Mention, Orders};
use super::rows::Sample;
use crate::assist::interpreter::{Interpreter, RunnableSpec, with_call};
use crate::assist::start_state::StartState;
use crate::assist::trace::{ElementNames, LogEntry, LogReader, MalformedLine, Partial};
use crate::spec::eval::{Env, Evaluator};
use crate::spec::{
    Expr, ExprKind, Operation, OperationId, Role, Spec, State, Time, Type, Value, VariableId,
    World, print,
};

/// Of forbidden steps and malformed lines, the first so many are listed and the rest counted.
pub const MAX_LISTED: usize = 20;

pub struct Forbidden {
    pub mention: Mention,
    pub operation: OperationId,
    pub offence: Breach,
}

pub enum Breach {
    Precondition(Expr),
    /// The logged state does not meet this `ensures`.
    Effect(Expr),
    /// The logged state differs in a variable that the operation may not modify.
    Frame(VariableId),
}

#[derive(Default)]
pub struct Audit {
    pub calls: u64,
    pub forbidden: Vec<Forbidden>,
    pub forbidden_count: u64,
    /// Each with the index of its log.
    pub malformed: Vec<(usize, MalformedLine)>,
    pub malformed_count: u64,
    /// The operations of which some precondition could not be checked.
    pub unchecked: BTreeSet<OperationId>,
}

impl Audit {
    fn add_malformed(&mut self, log: usize, malformed: MalformedLine) {
        self.malformed_count += 1;
        if self.malformed.len() < MAX_LISTED {
            self.malformed.push((log, malformed));
        }
    }
}

/// An expression of an operation, with what it depends on.
struct TrackedExpr {
    expr: Expr,
    needs: Dependencies,
    params: Vec<usize>,
    /// The variables that it mentions outside `old`, and inside.
    reads: [Vec<VariableId>; 2],
}

struct TrackedClauses {
    lets: Vec<TrackedExpr>,
    requires: Vec<TrackedExpr>,
    origin_requires: Vec<TrackedExpr>,
    ensures: Vec<TrackedExpr>,
}

pub struct LogReplay<'a> {
    runnable: &'a RunnableSpec<'a>,
    opening: InitialState,
    /// The types of which a log may name ever more elements.
    open_types: Vec<Type>,
    enumerations: Vec<Type>,
    parts: TiVec<OperationId, TrackedClauses>,
    pub evidence: Evidence,
    pub contracts: TiVec<OperationId, Contract>,
    pub orders: Orders,
    pub audit: Audit,
}

/// One run of a system, as far as it has been followed.
struct Run {
    state: State,
    known: Known,
    replica: Option<String>,
    /// Whether all calls so far were made at one replica, so that each has seen all before it.
    is_serial: bool,
}

impl TrackedExpr {
    fn new(spec: &Spec, expr: &Expr) -> TrackedExpr {
        let (mut params, mut reads) = (Vec::new(), [Vec::new(), Vec::new()]);
        expr.walk(&mut |part| match part.kind {
            ExprKind::Param(_, index) => params.push(index),
            ExprKind::Variable(id, time) => reads[usize::from(time == Time::Old)].push(id),
            _ => {}
        });
        TrackedExpr { expr: expr.clone(), needs: Dependencies::of(spec, expr), params, reads }
    }
}

impl TrackedClauses {
    fn of(spec: &Spec, operation: &Operation) -> TrackedClauses {
        let all = |clauses: &[Expr]| {
            clauses.iter().map(|clause| TrackedExpr::new(spec, clause)).collect_vec()
        };
        let lets = operation.params.iter().filter_map(|param| match &param.role {
            Role::Read(read) => Some(TrackedExpr::new(spec, read)),
            _ => None,
        });
        TrackedClauses {
            lets: lets.collect(),
            requires: all(&operation.requires),
            origin_requires: all(&operation.origin_requires),
            ensures: all(&operation.ensures),
        }
    }
}

/// A call's arguments; a `let` that the log leaves out may be unknown.
struct Arguments {
    values: Vec<Value>,
    unknown: Vec<usize>,
}

impl Arguments {
    fn cover(&self, part: &TrackedExpr) -> bool {
        part.params.iter().all(|index| !self.unknown.contains(index))
    }
}

impl<'a> LogReplay<'a> {
    pub fn new(
        runnable: &'a RunnableSpec<'a>,
        start_state: &StartState,
        evidence: Evidence,
    ) -> LogReplay<'a> {
        let spec = &*runnable.engine.spec;
        let types = start_state
            .world
            .sizes
            .keys()
            .filter(|ty| initial_state::is_open(spec, &start_state.world, ty));
        LogReplay {
            runnable,
            opening: InitialState::of(runnable.engine, start_state),
            open_types: types.cloned().collect(),
            enumerations: initial_state::enumerations(runnable.engine),
            parts: spec
                .operations
                .iter()
                .map(|operation| TrackedClauses::of(spec, operation))
                .collect(),
            contracts: spec
                .operations
                .keys()
                .map(|id| Contract::new(spec, &evidence.words, id))
                .collect(),
            evidence,
            orders: Orders::new(spec),
            audit: Audit::default(),
        }
    }

    /// Follows one log, which begins a new run.
    pub fn follow(&mut self, log: usize, input: impl BufRead) {
        let runnable = self.runnable;
        let mut reader = LogReader::new(&runnable.engine.spec, input)
            .with_enumerations(self.enumerations.clone());
        let mut current: Option<(World, Run)> = None;
        while let Some(entry) = reader.next() {
            let entry = match entry {
                Ok(entry) => entry,
                Err(malformed) => {
                    self.audit.add_malformed(log, malformed);
                    continue;
                }
            };
            if entry.start.is_some() {
                self.end(current.take());
            }
            let (world, run) = current.get_or_insert_with(|| {
                let opening = entry.start.as_ref().map(|start| self.opening.with(start));
                let InitialState { world, state, known } =
                    opening.unwrap_or_else(|| self.opening.clone());
                (world, Run { state, known, replica: entry.replica.clone(), is_serial: true })
            });
            world.sizes.extend(reader.names().counts().map(|(ty, count)| (ty.clone(), count)));
            runnable.in_world(world, |interpreter| {
                if let Some(start) = &entry.start {
                    self.begin(interpreter, run, (log, start.line));
                }
                self.step(interpreter, run, &entry, log, reader.names());
            });
        }
        self.end(current);
    }

    /// Takes a `start` line: its state is a sample, and its constants must meet the axioms.
    fn begin(&mut self, interpreter: Interpreter, run: &Run, (log, line): LogPosition) {
        let is_broken = |axiom: &&Expr| {
            let part = TrackedExpr::new(interpreter.spec, axiom);
            run.known.covers(&part.needs)
                && !part.needs.is_costly
                && self.judge(interpreter, &part, Env::at(&run.state)) == Some(false)
        };
        if let Some(axiom) = interpreter.spec.axioms.iter().find(is_broken) {
            let axiom = print::expr(interpreter.spec, axiom, &|_, _| String::new());
            let message = format!("the constants break the axiom `{axiom}`");
            self.audit.add_malformed(log, MalformedLine { line, message });
        }
        let sample = Sample { known: Some(&run.known), ..Sample::whole(interpreter, &run.state) };
        self.evidence.add(sample, &[], (log, line));
    }

    fn end(&mut self, run: Option<(World, Run)>) {
        self.orders.restart();
        let Some((world, run)) = run else { return };
        self.runnable.in_world(&world, |interpreter| {
            self.evidence.keep(&Sample {
                interpreter,
                state: &run.state,
                known: Some(&run.known),
                is_thorough: true,
            });
        });
    }

    fn step(
        &mut self,
        interpreter: Interpreter,
        run: &mut Run,
        entry: &LogEntry,
        log: usize,
        names: &ElementNames,
    ) {
        let (id, line) = (entry.operation, entry.line);
        let mention = || {
            let arguments = entry.arguments.iter().map(|value| names.show(value)).join(", ");
            Mention {
                log,
                line,
                call: format!("{}({arguments})", interpreter.spec.operations[id].name),
            }
        };
        self.audit.calls += 1;
        self.orders.add(id, &entry.arguments, &mention);
        run.is_serial &= run.replica == entry.replica;
        let arguments = self.arguments(interpreter, run, entry);
        let mut offence = self.refusal(interpreter, run, id, &arguments);
        let contract = &self.contracts[id];
        let before = contract.read(interpreter, &run.state, &arguments.values, Some(&run.known));

        let logged = entry.state.as_ref();
        let old = logged.filter(|_| run.is_serial).map(|_| (run.state.clone(), run.known.clone()));
        self.apply(interpreter, run, id, &arguments);
        if let (Some(logged), Some(old)) = (logged, &old) {
            initial_state::adopt(&mut run.state, &mut run.known.variables.raw, logged);
            offence = offence
                .or_else(|| self.misstep(interpreter, id, &arguments, old, (&run.state, logged)));
        }
        let after = contract.read(interpreter, &run.state, &arguments.values, Some(&run.known));
        self.contracts[id].add(&before, &after);

        // Another replica's state is a sample, but the replay cannot go on from it.
        let elsewhere = logged.filter(|_| !run.is_serial).map(|logged| {
            let mut known = Known { variables: ti_vec![false; logged.len()], ..run.known.clone() };
            let mut state = run.state.clone();
            initial_state::adopt(&mut state, &mut known.variables.raw, logged);
            (state, known)
        });
        let (state, known) =
            elsewhere.as_ref().map_or((&run.state, &run.known), |(state, known)| (state, known));
        let sample = Sample { interpreter, state, known: Some(known), is_thorough: false };
        self.evidence.add(sample, &arguments.values, (log, line));
        if let Some(offence) = offence {
            self.audit.forbidden_count += 1;
            if self.audit.forbidden.len() < MAX_LISTED {
                self.audit.forbidden.push(Forbidden { mention: mention(), operation: id, offence });
            }
        }
    }

    fn arguments(&self, interpreter: Interpreter, run: &Run, entry: &LogEntry) -> Arguments {
        let mut arguments = Arguments { values: entry.arguments.clone(), unknown: Vec::new() };
        for (read, logged) in self.parts[entry.operation].lets.iter().zip(&entry.reads) {
            let value = logged.clone().or_else(|| {
                (run.known.covers(&read.needs) && arguments.cover(read)).then_some(())?;
                interpreter
                    .evaluator
                    .value(&read.expr, with_call(&run.state, &arguments.values))
                    .ok()
            });
            arguments.unknown.extend(value.is_none().then_some(arguments.values.len()));
            arguments.values.push(value.unwrap_or_else(|| Value::default_of(&read.expr.ty)));
        }
        arguments
    }

    /// The first precondition that is false.
    fn refusal(
        &mut self,
        interpreter: Interpreter,
        run: &Run,
        id: OperationId,
        arguments: &Arguments,
    ) -> Option<Breach> {
        let TrackedClauses { requires, origin_requires, .. } = &self.parts[id];
        let env = with_call(&run.state, &arguments.values);
        let at_origin = origin_requires
            .iter()
            .map(|part| (part, run.is_serial || part.needs.variables.is_empty()));
        for (part, is_here) in requires.iter().map(|part| (part, true)).chain(at_origin) {
            let can_tell = is_here && run.known.covers(&part.needs) && arguments.cover(part);
            match can_tell.then(|| self.judge(interpreter, part, env)).flatten() {
                Some(true) => {}
                Some(false) => return Some(Breach::Precondition(part.expr.clone())),
                None => _ = self.audit.unchecked.insert(id),
            }
        }
        None
    }

    /// A clause is false only if it stays so with keys that the log has not named yet.
    fn judge(&self, interpreter: Interpreter, part: &TrackedExpr, env: Env) -> Option<bool> {
        let holds = interpreter.evaluator.holds(&part.expr, env).ok()?;
        if holds || !part.needs.is_costly {
            return Some(holds);
        }
        let mut larger = interpreter.world.clone();
        self.open_types.iter().for_each(|ty| *larger.sizes.entry(ty.clone()).or_insert(1) += 1);
        let evaluator = Evaluator::new(interpreter.spec, &self.runnable.engine.universe, &larger);
        evaluator.holds(&part.expr, env).ok()
    }

    /// Runs an effect. What it computes from unknown values, or leaves open, becomes unknown.
    fn apply(
        &self,
        interpreter: Interpreter,
        run: &mut Run,
        id: OperationId,
        arguments: &Arguments,
    ) {
        let modifies = &interpreter.spec.operations[id].modifies;
        let is_exact = interpreter.apply(id, &arguments.values, &mut run.state, 0)
            && self.runnable.is_complete[id];
        let mut lost = if is_exact { Vec::new() } else { modifies.clone() };
        for _ in modifies {
            for part in &self.parts[id].ensures {
                let is_lost = !run.known.covers(&part.needs)
                    || part.reads[0].iter().any(|id| lost.contains(id));
                if is_lost || !arguments.cover(part) {
                    lost.extend(part.reads[0].iter().filter(|id| modifies.contains(id)));
                }
            }
        }
        lost.into_iter().for_each(|id| run.known.variables[id] = false);
    }

    /// How a logged state fails to be an outcome of the effect.
    fn misstep(
        &self,
        interpreter: Interpreter,
        id: OperationId,
        arguments: &Arguments,
        (old, known): &(State, Known),
        (now, logged): (&State, &Partial),
    ) -> Option<Breach> {
        let modifies = &interpreter.spec.operations[id].modifies;
        let env = Env { old, ..with_call(now, &arguments.values) };
        let is_known_now = |id: &VariableId| {
            logged[id.index()].is_some() || (known.variables[*id] && !modifies.contains(id))
        };
        let is_broken = |part: &&TrackedExpr| {
            part.reads[0].iter().all(is_known_now)
                && part.reads[1].iter().all(|&id| known.variables[id])
                && known.covers_world(&part.needs)
                && arguments.cover(part)
                && self.judge(interpreter, part, env) == Some(false)
        };
        let has_strayed = |&id: &VariableId| {
            known.variables[id]
                && !modifies.contains(&id)
                && interpreter.evaluator.equal(
                    &old[id],
                    &now[id],
                    &interpreter.spec.variables[id].ty,
                ) == Ok(false)
        };
        let broken = self.parts[id]
            .ensures
            .iter()
            .find(is_broken)
            .map(|part| Breach::Effect(part.expr.clone()));
        broken.or_else(|| known.variables.keys().find(has_strayed).map(Breach::Frame))
    }
}
