//! One logged call: whether the spec allows it, and what is known after it.

use itertools::Itertools;

use super::audit::{Breach, MAX_ENTRIES, Mismatch, NamedEntry};
use super::clauses::{PreparedClause, PreparedOperation};
use super::evaluator::PartialEvaluator;
use super::unknown::{self, UNKNOWN, is_unknown, is_whole};
use crate::assist::interpreter::{Interpreter, with_call};
use crate::assist::trace::{ElementNames, LogEntry, Partial};
use crate::spec::eval::Env;
use crate::spec::{State, Value, VariableId};

/// A state of which any part may be unknown.
#[derive(Clone)]
pub struct PartialState {
    pub values: State,
    /// By variable. It may be false of one that has become whole key by key.
    is_whole: Vec<bool>,
}

pub struct Offence {
    pub breach: Breach,
    pub reads: Vec<NamedEntry>,
    pub mismatches: Vec<Mismatch>,
}

/// What the spec says of a call, or of the state logged with it.
pub enum Judgement {
    Right,
    Wrong(Offence),
    Unknown,
}

pub struct LoggedStep<'a> {
    pub interpreter: Interpreter<'a>,
    pub evaluator: PartialEvaluator<'a>,
    pub operation: &'a PreparedOperation,
    pub entry: &'a LogEntry,
    pub names: &'a ElementNames,
    /// Whether the call has seen all those before it.
    pub is_serial: bool,
}

impl PartialState {
    pub fn new(values: State) -> PartialState {
        PartialState { is_whole: values.iter().map(is_whole).collect(), values }
    }

    fn set(&mut self, variable: usize, value: Value) {
        self.is_whole[variable] = is_whole(&value);
        self.values[variable] = value;
    }
}

/// The logged variables, and nothing of the others.
pub fn only_logged(logged: &Partial) -> State {
    logged.iter().map(|value| value.clone().unwrap_or(UNKNOWN)).collect()
}

impl LoggedStep<'_> {
    /// The declared arguments, and then the values of the `let`s.
    pub fn arguments(&self, state: &State) -> Vec<Value> {
        let mut arguments = self.entry.arguments.clone();
        for (read, logged) in self.operation.lets.iter().zip(&self.entry.reads) {
            let here = || self.evaluator.value(&read.inlined, with_call(state, &arguments));
            arguments.push(logged.clone().unwrap_or_else(here));
        }
        arguments
    }

    /// Whether the call was rightly accepted, or rightly refused.
    pub fn admission(&self, state: &State, arguments: &[Value]) -> Judgement {
        let PreparedOperation { requires, origin_requires, .. } = self.operation;
        let is_accepted = self.entry.is_accepted;
        // A replica that lags may have had a reason to refuse.
        let everywhere = requires.iter().map(|it| (it, is_accepted));
        let mut is_decided = true;
        for (clause, is_stable) in everywhere.chain(origin_requires.iter().map(|it| (it, false))) {
            let is_here = is_stable || self.is_serial || clause.needs.variables.is_empty();
            let judge = || clause.judge(&self.evaluator, with_call(state, arguments), !is_accepted);
            match is_here.then(judge).flatten() {
                Some(true) => {}
                Some(false) if is_accepted => {
                    return Judgement::Wrong(Offence {
                        breach: Breach::Precondition(clause.written.clone()),
                        reads: self.reads([clause], state, arguments),
                        mismatches: self.stale_reads(state, arguments),
                    });
                }
                Some(false) => return Judgement::Right,
                None => is_decided = false,
            }
        }
        match (is_decided, is_accepted) {
            (false, _) => Judgement::Unknown,
            (true, true) => Judgement::Right,
            (true, false) => Judgement::Wrong(Offence {
                breach: Breach::Refusal,
                reads: self.reads(requires.iter().chain(origin_requires), state, arguments),
                mismatches: Vec::new(),
            }),
        }
    }

    fn reads<'c>(
        &self,
        clauses: impl IntoIterator<Item = &'c PreparedClause>,
        state: &State,
        arguments: &[Value],
    ) -> Vec<NamedEntry> {
        let clauses = clauses.into_iter().map(|clause| &clause.written);
        let entries = self.interpreter.entries_behind(clauses, state, arguments);
        NamedEntry::list(self.interpreter.spec, self.names, &entries)
    }

    /// The logged `let`s that have another value here.
    fn stale_reads(&self, state: &State, arguments: &[Value]) -> Vec<Mismatch> {
        let params = self.interpreter.spec.operations[self.entry.operation].params.iter();
        let logged = params.zip(arguments).skip(self.entry.arguments.len());
        let stale = logged.zip(&self.operation.lets).filter_map(|((param, actual), read)| {
            let expected = self.evaluator.value(&read.inlined, with_call(state, arguments));
            let found = unknown::differences(&self.evaluator.exact, [&expected, actual], &param.ty);
            (!found.is_empty()).then(|| Mismatch {
                place: param.name.clone(),
                expected: self.names.show(&expected),
                actual: self.names.show(actual),
            })
        });
        stale.collect()
    }

    /// Runs the effect. What it computes from unknown values, or leaves open, becomes unknown.
    pub fn apply(&self, state: &mut PartialState, arguments: &[Value]) {
        if self.entry.is_accepted && !self.apply_exactly(state, arguments) {
            for id in self.operation.writes.apply(&self.evaluator, &mut state.values, arguments) {
                state.is_whole[id.index()] = false;
            }
            for id in self.modifies().iter().filter(|id| !state.values[**id].holds_map()) {
                state.is_whole[id.index()] = is_whole(&state.values[*id]);
            }
        }
    }

    fn modifies(&self) -> &[VariableId] {
        let operation = &self.interpreter.spec.operations[self.entry.operation];
        if self.entry.is_accepted { &operation.modifies } else { &[] }
    }

    /// The interpreter can run effects that spell out no writes, if all that they read is known.
    fn apply_exactly(&self, state: &mut PartialState, arguments: &[Value]) -> bool {
        let (id, PreparedOperation { ensures, writes, .. }) =
            (self.entry.operation, self.operation);
        let reads = ensures.iter().flat_map(|clause| &clause.needs.variables);
        let can_run = !writes.loose.is_empty()
            && self.interpreter.runnable.is_complete[id]
            && reads.chain(self.modifies()).all(|id| state.is_whole[id.index()])
            && ensures.iter().all(|clause| self.evaluator.known.covers(&clause.needs))
            && arguments.iter().all(is_whole);
        if !can_run || self.interpreter.run(id, arguments, &mut state.values) {
            return can_run;
        }
        // The solver takes a whole state, though the effect reads none of these placeholders.
        let types = self.interpreter.spec.variables.iter().map(|variable| &variable.ty);
        let whole = itertools::izip!(&state.values, &state.is_whole, types).map(
            |(value, &is_whole, ty)| if is_whole { value.clone() } else { Value::default_of(ty) },
        );
        let mut whole = whole.collect_vec();
        let is_solved = self.interpreter.apply(id, arguments, &mut whole, 0);
        for &variable in self.modifies().iter().filter(|_| is_solved) {
            state.values[variable] = whole[variable].clone();
        }
        is_solved
    }

    /// Judges a logged state against the expected one, which then goes on from it.
    pub fn outcome(
        &self,
        old: &State,
        state: &mut PartialState,
        arguments: &[Value],
        logged: &Partial,
    ) -> Judgement {
        let spec = self.interpreter.spec;
        let (mut mismatches, mut strayed) = (Vec::new(), None);
        let (mut is_compared, mut is_settled) = (false, true);
        for ((id, variable), logged) in spec.variables.iter_enumerated().zip(logged) {
            let Some(logged) = logged else { continue };
            let was_whole = state.is_whole[id.index()];
            let values = [&state.values[id], logged];
            is_compared |= !is_unknown(values[0]);
            let found = unknown::differences(&self.evaluator.exact, values, &variable.ty);
            if found.is_empty() && was_whole {
                // The expected value also knows the keys that the log has not named yet.
                continue;
            }
            let expected = state.values.clone();
            state.set(id.index(), logged.clone());
            let env = Env { old: &expected, ..Env::at(&state.values) };
            if was_whole && self.evaluator.holds(&variable.equality, env) == Some(true) {
                continue;
            }
            is_settled = false;
            if !found.is_empty() && !self.modifies().contains(&id) {
                strayed = strayed.or(Some(id));
            }
            mismatches.extend(found.into_iter().map(|it| Mismatch::of(spec, self.names, id, it)));
        }
        mismatches.truncate(MAX_ENTRIES);
        let env = Env { old, ..with_call(&state.values, arguments) };
        let broken = (self.operation.ensures.iter())
            .filter(|_| self.entry.is_accepted && !is_settled)
            .find(|clause| clause.judge(&self.evaluator, env, false) == Some(false));
        match broken.map(|it| Breach::Effect(it.written.clone())).or(strayed.map(Breach::Frame)) {
            Some(breach) => Judgement::Wrong(Offence { breach, reads: Vec::new(), mismatches }),
            None if is_compared => Judgement::Right,
            None => Judgement::Unknown,
        }
    }
}
