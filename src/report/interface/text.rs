//! An interface in words.

use itertools::Itertools;
use unicode_width::UnicodeWidthStr;

use crate::assist::interface::{
    CheckedLog, FailingRun, Illegal, Interface, Permissive, Uncallable,
};
use crate::report::{OutOfTime, history};
use crate::spec::Spec;
use crate::text::diagnostic::printable;
use crate::text::english::{count, quoted};

pub fn render(spec: &Spec, interface: &Interface, out_of_time: Option<OutOfTime>) -> String {
    let claims = out_of_time.iter().map(ToString::to_string).chain([claim(interface)]);
    let mut paragraphs =
        vec![heading(interface), table(interface), legend(interface), claims.collect()];
    // Where the time ran out, a call is forbidden only for want of a proof.
    let never = interface.never_callable.iter().filter(|_| out_of_time.is_none());
    paragraphs.extend(never.map(|it| uncallable(spec, interface, it)));
    if interface.life_cycle.is_none() && !interface.never_callable.is_empty() {
        paragraphs.push(vec!["To see the calls that may succeed, add `--possible`.".into()]);
    }
    paragraphs.push(listed(
        "Not assumed, as it may fail in a reachable state:",
        &interface.unproved_invariant,
    ));
    let title = match interface.refinements {
        0 => "Predicates:".to_string(),
        rounds => format!("Predicates, after {}:", count(rounds, "refinement")),
    };
    paragraphs.push(listed(&title, &interface.predicates));
    let shown = paragraphs.iter().filter(|lines| !lines.is_empty());
    shown.map(|lines| lines.iter().map(|line| printable(line) + "\n").join("")).join("\n")
}

/// What was shown, in a sentence or two.
pub fn claim(interface: &Interface) -> String {
    match &interface.permissive {
        Permissive::Proved if interface.life_cycle.is_some() => {
            "Complete: these calls may succeed, and it is proved that no other can.".into()
        }
        Permissive::Undecided { reason } if interface.life_cycle.is_some() => {
            format!("Other calls may be possible too: the solver left a question open ({reason}).")
        }
        Permissive::Proved => {
            "Safe, and most permissive: every call that it forbids can fail.".into()
        }
        Permissive::Refuted { sequence, reason } => format!(
            "Safe, but not most permissive ({reason}). It forbids the last call of this safe sequence: {}.",
            sequence.join(", ")
        ),
        Permissive::Unproved { reason } => {
            format!("Safe, but not shown to be most permissive ({reason}).")
        }
        Permissive::Undecided { reason } => {
            format!(
                "Safe, but not shown to be most permissive: the solver left a question open ({reason})."
            )
        }
    }
}

fn heading(interface: &Interface) -> Vec<String> {
    let states = count(interface.states, "state");
    let subject =
        match (interface.per.as_ref().zip(interface.object.as_ref()), &interface.life_cycle) {
            (Some((ty, name)), Some(_)) => format!("The life cycle of one `{name}: {ty}`"),
            (Some((ty, name)), None) => format!("The calls on one `{name}: {ty}`"),
            (None, Some(_)) => "The calls that one client may make".into(),
            (None, None) => "The calls of one client".into(),
        };
    let first =
        format!("{subject}: {states}, starting in {}.", interface.starts().iter().join(" or "));
    let seen = quoted(&interface.observations, " / ");
    let second = (!seen.is_empty()).then(|| format!("After each call the client sees {seen}."));
    [first].into_iter().chain(second).collect()
}

fn table(interface: &Interface) -> Vec<String> {
    let edges = interface.edges();
    let mut rows = vec![["state".to_string(), "next".to_string(), "calls".to_string()]];
    for state in 0..interface.states {
        let leaving = edges.iter().filter(|(from, ..)| *from == state).collect_vec();
        rows.extend(leaving.iter().map(|(from, to, calls)| {
            [interface.state(*from), interface.state(*to), calls.clone()]
        }));
        if leaving.is_empty() {
            rows.push([interface.state(state), String::new(), "(none)".to_string()]);
        }
    }
    let widths = [0, 1, 2].map(|at| rows.iter().map(|row| row[at].width()).max().unwrap_or(0));
    let padded = |row: &[String; 3], at: usize| {
        format!("{}{}", row[at], " ".repeat(widths[at] - row[at].width()))
    };
    let line = |row| format!("  {}  {}  {}", padded(row, 0), padded(row, 2), row[1]);
    rows.iter().map(|row| line(row).trim_end().to_string()).collect()
}

/// What the marks on the calls mean, as far as they are used.
pub fn legend(interface: &Interface) -> Vec<String> {
    let calls = &interface.transitions;
    let marks = [
        (
            calls.iter().any(|it| it.indirect),
            "A call in brackets is made on something else, and changes this one.",
        ),
        (
            calls.iter().any(|it| it.unconfirmed),
            "A call with `?` could not be ruled out, but no run was found that makes it.",
        ),
    ];
    marks.iter().filter(|(is_used, _)| *is_used).map(|(_, meaning)| meaning.to_string()).collect()
}

fn listed(title: &str, items: &[String]) -> Vec<String> {
    let title = (!items.is_empty()).then(|| title.to_string());
    title.into_iter().chain(items.iter().map(|item| format!("  {item}"))).collect()
}

/// Why an operation is never allowed, as lines of which all but the first are indented.
pub fn uncallable(
    spec: &Spec,
    interface: &Interface,
    Uncallable { operation, needs, history, run, observe }: &Uncallable,
) -> Vec<String> {
    let is_impossible = interface.life_cycle.is_some();
    let verdict = if is_impossible { "can never be called" } else { "is never safe blindly" };
    let mut lines = vec![format!("{operation} {verdict}. It needs `{needs}`,")];
    let when = match history.as_deref() {
        None => {
            return [lines, vec!["  which is false after every allowed sequence.".into()]].concat();
        }
        Some([]) => "at the start".to_string(),
        Some(calls) => format!("after {}", calls.join(", ")),
    };
    match run.as_ref().map(|run| calls_of(spec, run)).as_deref() {
        None => lines.push(format!("  which was not shown to hold {when}.")),
        Some([]) => lines.push("  which may be false at the start.".into()),
        Some(calls) => {
            lines.push(format!("  which may be false {when}, as in:"));
            lines.extend(calls.iter().map(|call| format!("    {call}")));
        }
    }
    let escaped = observe.iter().map(|condition| condition.replace('\'', r"'\''"));
    lines.extend(escaped.map(|condition| {
        format!("  A client that sees it can make the call: --observe '{condition}'")
    }));
    lines
}

/// Each call of the run, with its arguments.
pub fn calls_of(spec: &Spec, run: &FailingRun) -> Vec<String> {
    let world = &run.history.world;
    let calls = run.history.actions().map(|call| history::call_with_names(spec, world, call));
    let mut calls = calls.collect_vec();
    if let Some(last) = calls.last_mut().filter(|_| run.ends_in_free_call) {
        last.push_str(", by somebody else");
    }
    calls
}

/// The verdict on a log.
pub fn render_log(
    file: &str,
    interface: &Interface,
    CheckedLog { calls, illegal }: &CheckedLog,
) -> String {
    let findings = illegal.iter().map(|Illegal { line, object, call, states, allowed }| {
        let object = object.as_ref().map(|object| format!(" on {object}")).unwrap_or_default();
        let allowed = if allowed.is_empty() { "nothing".to_string() } else { allowed.join(", ") };
        let states = states.iter().map(|&state| interface.state(state)).join(" or ");
        format!(
            "{file}:{line}: {call}{object} is illegal in state {states}, which allows {allowed}"
        )
    });
    let summary = format!("{file}: {} read, {} illegal", count(*calls, "call"), illegal.len());
    findings.chain([summary]).map(|line| printable(&line) + "\n").collect()
}
