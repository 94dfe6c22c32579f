//! An interface in words.

use itertools::Itertools;
use unicode_width::UnicodeWidthStr;

use crate::assist::interface::{
    CheckedLog, FailingRun, Illegal, Interface, Permissive, Uncallable,
};
use crate::report::history;
use crate::spec::Spec;
use crate::text::diagnostic::printable;
use crate::text::english::{count, quoted};

pub fn render(spec: &Spec, interface: &Interface) -> String {
    let mut paragraphs = vec![heading(interface), table(interface), vec![claim(interface)]];
    paragraphs.extend(interface.never_callable.iter().map(|it| uncallable(spec, it)));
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
    let first = match interface.per.as_ref().zip(interface.object.as_ref()) {
        Some((ty, name)) => format!("The calls on one `{name}: {ty}`: {states}, starting in 0."),
        None => format!("The calls of one client: {states}, starting in 0."),
    };
    let seen = quoted(&interface.observations, " / ");
    let second = (!seen.is_empty()).then(|| format!("After each call the client sees {seen}."));
    [first].into_iter().chain(second).collect()
}

fn table(interface: &Interface) -> Vec<String> {
    let edges = interface.edges();
    let mut rows = vec![["state".to_string(), "next".to_string(), "calls".to_string()]];
    for state in 0..interface.states {
        let leaving = edges.iter().filter(|(from, ..)| *from == state).collect_vec();
        rows.extend(
            leaving
                .iter()
                .map(|(from, to, calls)| [from.to_string(), to.to_string(), calls.clone()]),
        );
        if leaving.is_empty() {
            rows.push([state.to_string(), String::new(), "(none)".to_string()]);
        }
    }
    let width = rows.iter().map(|[.., calls]| calls.width()).max().unwrap_or(0);
    let line = |[from, to, calls]: &[String; 3]| {
        format!("  {from:<5}  {calls}{}  {to}", " ".repeat(width - calls.width()))
            .trim_end()
            .to_string()
    };
    rows.iter().map(line).collect()
}

fn listed(title: &str, items: &[String]) -> Vec<String> {
    let title = (!items.is_empty()).then(|| title.to_string());
    title.into_iter().chain(items.iter().map(|item| format!("  {item}"))).collect()
}

/// Why an operation is never allowed, as lines of which all but the first are indented.
pub fn uncallable(
    spec: &Spec,
    Uncallable { operation, needs, history, run, observe }: &Uncallable,
) -> Vec<String> {
    let mut lines = vec![format!("{operation} can never be called. It needs `{needs}`,")];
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
pub fn render_log(file: &str, CheckedLog { calls, illegal }: &CheckedLog) -> String {
    let findings = illegal.iter().map(|Illegal { line, object, call, states, allowed }| {
        let object = object.as_ref().map(|object| format!(" on {object}")).unwrap_or_default();
        let allowed = if allowed.is_empty() { "nothing".to_string() } else { allowed.join(", ") };
        let states = states.iter().join(" or ");
        format!(
            "{file}:{line}: {call}{object} is illegal in state {states}, which allows {allowed}"
        )
    });
    let summary = format!("{file}: {} read, {} illegal", count(*calls, "call"), illegal.len());
    findings.chain([summary]).map(|line| printable(&line) + "\n").collect()
}
