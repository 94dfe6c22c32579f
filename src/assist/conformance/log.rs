//! Judges a log: each call by its preconditions, and each logged state by the effect and the invariant.

use std::io::BufRead;

use itertools::Itertools;

use super::TestResult;
use crate::assist::interpreter::RunnableSpec;
use crate::assist::replay::{
    Audit, LogReplay, Moment, NamedEntry, PreparedClause, ReplayEvent, only_logged,
};
use crate::assist::start_state::StartState;
use crate::assist::trace::{Log, Partial};
use crate::prover::engine::Engine;
use crate::spec::Expr;
use crate::spec::eval::Env;

pub struct LogTest {
    pub audit: Audit,
    /// The first logged state that breaks the invariant.
    pub broken: Option<BrokenInvariant>,
}

pub struct BrokenInvariant {
    pub line: usize,
    pub clause: Expr,
    pub reads: Vec<NamedEntry>,
}

impl LogTest {
    /// After a call that could not be read, any verdict on later ones might be wrong.
    pub fn result(&self) -> TestResult {
        match &self.audit {
            audit if audit.malformed_count > 0 => TestResult::Invalid,
            audit if audit.forbidden_count > 0 || self.broken.is_some() => TestResult::Deviates,
            audit if audit.checked == 0 => TestResult::Unknown,
            _ => TestResult::NothingFound,
        }
    }
}

/// `progress` is told of each call. `None` if no start state can be found.
pub fn test(engine: &Engine, log: Log<impl BufRead>, progress: &dyn Fn()) -> Option<LogTest> {
    let (spec, runnable) = (&*engine.spec, RunnableSpec::new(engine));
    let invariant = spec.invariant.iter().map(|it| PreparedClause::new(spec, it)).collect_vec();
    let mut replay = LogReplay::new(&runnable, &StartState::least(engine, 3, 1)?);
    let mut broken = None;
    replay.follow(log, &mut |moment, event| {
        let (line, logged) = match event {
            ReplayEvent::Start(start) => (start.line, Some(&start.state)),
            ReplayEvent::After(entry, ..) => (entry.line, entry.state.as_ref()),
            ReplayEvent::Before(..) => return progress(),
            ReplayEvent::End => return,
        };
        if let Some(logged) = logged.filter(|_| broken.is_none()) {
            broken = first_broken(moment, &invariant, line, logged);
        }
    });
    let Audit { forbidden, .. } = &replay.audit;
    // A forbidden step explains the states after it.
    broken.take_if(|broken| forbidden.iter().any(|it| it.mention.line <= broken.line));
    Some(LogTest { audit: replay.audit, broken })
}

fn first_broken(
    moment: &Moment,
    invariant: &[PreparedClause],
    line: usize,
    logged: &Partial,
) -> Option<BrokenInvariant> {
    let state = only_logged(logged);
    let is_logged = |clause: &&PreparedClause| {
        clause.needs.variables.iter().all(|id| logged[id.index()].is_some())
    };
    let is_false = |clause: &&PreparedClause| {
        clause.judge(&moment.evaluator, Env::at(&state), false) == Some(false)
    };
    let clause = invariant.iter().filter(is_logged).find(is_false)?.written.clone();
    let entries = moment.interpreter.entries_behind([&clause], &state, &[]);
    let reads = NamedEntry::list(moment.interpreter.spec, moment.names, &entries);
    Some(BrokenInvariant { line, clause, reads })
}
