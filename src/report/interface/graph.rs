//! An interface for Graphviz and for Mermaid.

use super::text;
use crate::assist::interface::Interface;
use crate::report::graph::{dot_string, mermaid_string};
use crate::text::diagnostic::printable;

pub fn dot(interface: &Interface) -> String {
    let head = format!(
        "// {}\ndigraph interface {{\n  rankdir=LR;\n  node [shape=circle];\n  start [shape=point];\n  start -> 0;\n",
        comment(interface)
    );
    let edges = interface.edges().into_iter();
    let edges = edges
        .map(|(from, to, calls)| format!("  {from} -> {to} [label={}];\n", dot_string(&calls)));
    format!("{head}{}}}\n", edges.collect::<String>())
}

pub fn mermaid(interface: &Interface) -> String {
    let head = format!("flowchart LR\n  %% {}\n  start([start]) --> s0\n", comment(interface));
    let states = (0..interface.states).map(|state| format!("  s{state}(({state}))\n"));
    let edges = interface.edges().into_iter();
    let edges =
        edges.map(|(from, to, calls)| format!("  s{from} -->|{}| s{to}\n", mermaid_string(&calls)));
    [head].into_iter().chain(states).chain(edges).collect()
}

/// What was shown, on one line.
fn comment(interface: &Interface) -> String {
    printable(&text::claim(interface))
}
