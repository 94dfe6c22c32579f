//! The words for what was found in a log, which `mine`, `interface` and `test` share.

use itertools::Itertools;

use crate::assist::replay::{Audit, Breach, Forbidden};
use crate::assist::trace::{OtherOperation, Skipped};
use crate::spec::{Spec, print};
use crate::text::english::{count, list};

/// The most names of other operations that a sentence lists.
const MAX_NAMES: usize = 8;

/// A line that was passed over, and perhaps should not have been.
pub struct LogWarning {
    /// `cec explain` knows it.
    pub code: &'static str,
    pub line: usize,
    pub message: String,
}

pub fn warnings(spec: &Spec, skipped: &Skipped) -> Vec<LogWarning> {
    let near_misses = skipped.operations.iter().filter_map(|(name, other)| {
        let OtherOperation { first_line, calls, resembles } = *other;
        let (meant, calls) = (&spec.operations[resembles?].name, count(calls as usize, "call"));
        let message = format!(
            "the spec has no operation `{name}`; did you mean `{meant}`? Passed over: {calls}"
        );
        Some(LogWarning { code: "near-miss", line: first_line, message })
    });
    let in_text = skipped.call_in_text.map(|line| LogWarning {
        code: "call-in-text",
        line,
        message: "a call that follows other text is passed over; cut the text off".into(),
    });
    near_misses.chain(in_text).collect()
}

impl LogWarning {
    pub fn in_file(&self, file: &str) -> String {
        format!("warning: {file}:{}: {}", self.line, self.message)
    }
}

/// Such as `passed over 2 other lines and 1 call of another operation (ping)`.
pub fn passed_over(skipped: &Skipped) -> Option<String> {
    let Skipped { lines, calls, operations, .. } = skipped;
    let more = (operations.len() > MAX_NAMES).then_some("…");
    let names = operations.keys().map(String::as_str).take(MAX_NAMES).chain(more).join(", ");
    let whose = if operations.len() == 1 { "another operation" } else { "other operations" };
    let parts = [
        (*lines > 0).then(|| count(*lines as usize, "other line")),
        (*calls > 0).then(|| format!("{} of {whose} ({names})", count(*calls as usize, "call"))),
    ];
    (!skipped.is_empty()).then(|| format!("passed over {}", list(parts.iter().flatten(), "and")))
}

/// A message for each malformed line.
pub fn malformed(audit: &Audit, logs: &[String]) -> Vec<String> {
    let listed = audit.malformed.iter().map(|(log, found)| format!("{}: {found}", logs[*log]));
    let rest = audit.malformed_count - audit.malformed.len() as u64;
    listed.chain((rest > 0).then(|| format!("{rest} more lines are malformed"))).collect()
}

pub fn unchecked(spec: &Spec, audit: &Audit) -> Option<String> {
    let names = audit.unchecked.iter().map(|&id| &spec.operations[id].name).join(", ");
    (!names.is_empty()).then(|| {
        format!(
            "Not every precondition of {names} was checked: the logs lack a value that it reads, \
             or the state at the call's replica."
        )
    })
}

/// What follows the call in a sentence.
pub fn rule(spec: &Spec, Forbidden { operation, offence, .. }: &Forbidden) -> String {
    let clause = |expr| print::clause(spec, *operation, expr);
    match offence {
        Breach::Precondition(expr) => format!("requires {}", clause(expr)),
        Breach::Effect(expr) => format!("ensures {}", clause(expr)),
        Breach::Frame(id) => format!("may not modify {}", spec.variables[*id].name),
        Breach::Refusal => "is allowed, and was refused".into(),
    }
}
