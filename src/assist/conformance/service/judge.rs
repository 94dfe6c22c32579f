//! Compares what the service did with what the spec says.

use itertools::Itertools;

use crate::assist::conformance::clash::differ_in;
use crate::assist::conformance::failure::Objection;
use crate::assist::interpreter::{Interpreter, with_call};
use crate::assist::replay::{MAX_ENTRIES, Mismatch, NamedEntry, differences};
use crate::assist::trace::{ElementNames, Partial};
use crate::spec::eval::Env;
use crate::spec::history::{Call, Entry};
use crate::spec::{Expr, OperationId, State, Value};

pub struct Judge<'a> {
    pub interpreter: Interpreter<'a>,
    pub names: ElementNames,
}

/// `state`, with the variables that were read.
pub fn overlaid(state: &State, read: &Partial) -> State {
    state.iter().zip(read).map(|(own, read)| read.as_ref().unwrap_or(own).clone()).collect()
}

impl Judge<'_> {
    pub fn all_hold<'c>(&self, clauses: impl IntoIterator<Item = &'c Expr>, env: Env) -> bool {
        clauses.into_iter().all(|clause| self.interpreter.evaluator.holds(clause, env) == Ok(true))
    }

    pub fn reads<'c>(
        &self,
        clauses: impl IntoIterator<Item = &'c Expr>,
        state: &State,
        arguments: &[Value],
    ) -> Vec<NamedEntry> {
        let entries = self.interpreter.entries_behind(clauses, state, arguments);
        NamedEntry::list(self.interpreter.spec, &self.names, &entries)
    }

    pub fn forbidden(
        &self,
        operation: OperationId,
        clause: &Expr,
        state: &State,
        arguments: &[Value],
    ) -> Objection {
        let reads = self.reads([clause], state, arguments);
        Objection::Forbidden { operation, clause: clause.clone(), reads }
    }

    pub fn compare(
        &self,
        expected: &State,
        driver: usize,
        read: &Partial,
    ) -> Result<(), Objection> {
        let (Interpreter { spec, evaluator, .. }, actual) =
            (self.interpreter, overlaid(expected, read));
        let differing =
            spec.variables.keys().filter(|&id| differ_in(self.interpreter, id, expected, &actual));
        let mismatches = differing.flat_map(|id| {
            let found =
                differences(&evaluator, [&expected[id], &actual[id]], &spec.variables[id].ty);
            found.into_iter().map(move |it| Mismatch::of(spec, &self.names, id, it))
        });
        let mismatches = mismatches.take(MAX_ENTRIES).collect_vec();
        if mismatches.is_empty() { Ok(()) } else { Err(Objection::Differs { driver, mismatches }) }
    }

    pub fn entries_at_start(&self, state: &State) -> Vec<NamedEntry> {
        let Interpreter { spec, evaluator, .. } = self.interpreter;
        let blank = spec.variables.iter().map(|it| Value::default_of(&it.ty)).collect_vec();
        let cells = evaluator.differences(state, &blank);
        let entries = cells.iter().map(|cell| Entry::read(&evaluator, state, cell)).collect_vec();
        NamedEntry::list(spec, &self.names, &entries)
    }

    /// Why making `calls` in this order does not end in what the drivers read. Nothing if it does,
    /// or if that cannot be told. What is marked `{:origin}` may be read before the other call.
    pub fn against_order(
        &self,
        state: &State,
        calls: &[&Call],
        reads: &[Partial],
    ) -> Option<Objection> {
        let objection = self.try_order(state, calls, reads, false)?;
        self.try_order(state, calls, reads, true).map(|_| objection)
    }

    fn try_order(
        &self,
        start: &State,
        calls: &[&Call],
        reads: &[Partial],
        is_stale: bool,
    ) -> Option<Objection> {
        let (interpreter, mut state) = (self.interpreter, start.clone());
        for &&Call { operation: id, ref arguments } in calls {
            let (operation, origin) =
                (&interpreter.spec.operations[id], if is_stale { start } else { &state });
            let arguments = interpreter.with_reads(id, arguments, origin)?;
            let at_origin = operation.origin_requires.iter().map(|clause| (clause, origin));
            for (clause, there) in operation.requires.iter().map(|it| (it, &state)).chain(at_origin)
            {
                if !interpreter.evaluator.holds(clause, with_call(there, &arguments)).ok()? {
                    return Some(self.forbidden(id, clause, there, &arguments));
                }
            }
            let has_one_outcome = interpreter.runnable.is_complete[id];
            (has_one_outcome && interpreter.apply(id, &arguments, &mut state, 0)).then_some(())?;
        }
        reads.iter().enumerate().find_map(|(driver, read)| self.compare(&state, driver, read).err())
    }
}
