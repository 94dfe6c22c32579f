//! An interface for Graphviz and for Mermaid.

use super::text;
use crate::assist::interface::Interface;
use crate::report::graph::{dot_string, mermaid_string};
use crate::text::diagnostic::printable;

pub fn dot(interface: &Interface) -> String {
    let shape = if interface.life_cycle.is_some() { "box, style=rounded" } else { "circle" };
    let mut head = format!(
        "// {}\ndigraph interface {{\n  rankdir=LR;\n  node [shape={shape}];\n  start [shape=point];\n",
        comment(interface)
    );
    head.extend(interface.starts().iter().map(|state| format!("  start -> {state};\n")));
    let named = (0..interface.states).filter(|_| interface.life_cycle.is_some());
    head.extend(named.map(|it| format!("  {it} [label={}];\n", dot_string(&interface.state(it)))));
    let edges = interface.edges().into_iter();
    let edges = edges
        .map(|(from, to, calls)| format!("  {from} -> {to} [label={}];\n", dot_string(&calls)));
    format!("{head}{}}}\n", edges.collect::<String>())
}

pub fn mermaid(interface: &Interface) -> String {
    let mut head = format!("flowchart LR\n  %% {}\n", comment(interface));
    head.extend(interface.starts().iter().map(|state| format!("  start([start]) --> s{state}\n")));
    let states = (0..interface.states).map(|state| match interface.life_cycle {
        Some(_) => format!("  s{state}({})\n", mermaid_string(&interface.state(state))),
        None => format!("  s{state}(({state}))\n"),
    });
    let edges = interface.edges().into_iter();
    let edges =
        edges.map(|(from, to, calls)| format!("  s{from} -->|{}| s{to}\n", mermaid_string(&calls)));
    [head].into_iter().chain(states).chain(edges).collect()
}

/// What was shown, on one line.
fn comment(interface: &Interface) -> String {
    printable(&text::claim(interface))
}
