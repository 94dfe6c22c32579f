//! The order in which a client may call, as a section of the page.

use itertools::Itertools;

use super::diagram::{Diagram, Link};

/// An automaton whose every state accepts, and whose first is 0.
#[derive(Clone, Debug, Default)]
pub struct Protocol {
    pub title: String,
    pub states: usize,
    /// From, to, and the calls.
    pub transitions: Vec<(usize, usize, String)>,
    pub remarks: Vec<String>,
}

pub(super) struct ProtocolSection<'a> {
    pub data: &'a Protocol,
    pub diagram: Option<Diagram>,
    /// For each state, the calls that it allows, by where they lead.
    pub exits: Vec<Vec<(String, usize)>>,
}

impl ProtocolSection<'_> {
    pub fn of(data: &Protocol) -> ProtocolSection<'_> {
        let links = (data.transitions.iter())
            .map(|(from, to, calls)| ((*from, *to), calls.clone()))
            .into_group_map()
            .into_iter()
            .sorted()
            .map(|(ends, lines)| Link { ends, lines, class: "plain" })
            .collect_vec();
        let mut exits = vec![Vec::new(); data.states];
        for Link { ends: (from, to), lines, .. } in &links {
            exits[*from].push((lines.join(", "), *to));
        }
        let name = |state| match state {
            0 => "0 (start)".into(),
            _ => format!("{state}"),
        };
        ProtocolSection {
            data,
            diagram: Diagram::directed((0..data.states).map(name).collect(), links),
            exits,
        }
    }
}
