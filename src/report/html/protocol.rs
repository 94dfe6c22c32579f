//! The order in which a client may call, as a section of the page.

use itertools::Itertools;

use super::diagram::{Diagram, Link};

/// An automaton whose every state accepts.
#[derive(Clone, Debug, Default)]
pub struct Protocol {
    pub title: String,
    /// What holds in each state, or nothing.
    pub states: Vec<String>,
    pub initial: usize,
    /// From, the call, and to.
    pub transitions: Vec<(usize, String, usize)>,
    pub remarks: Vec<String>,
}

pub(super) struct Shown<'a> {
    pub data: &'a Protocol,
    pub diagram: Option<Diagram>,
    /// For each state, the calls that it allows, by where they lead.
    pub exits: Vec<Vec<(String, usize)>>,
}

impl Shown<'_> {
    pub fn of(data: &Protocol) -> Shown<'_> {
        let count = data.states.len();
        let links = (data.transitions.iter())
            .filter(|(from, _, to)| *from.max(to) < count)
            .map(|(from, call, to)| ((*from, *to), call.clone()))
            .into_group_map()
            .into_iter()
            .sorted()
            .map(|(ends, lines)| Link { ends, lines, class: "plain" })
            .collect_vec();
        let mut exits = vec![Vec::new(); count];
        for Link { ends: (from, to), lines, .. } in &links {
            exits[*from].push((lines.join(", "), *to));
        }
        let name = |state| match state == data.initial {
            true => format!("{state} (start)"),
            false => format!("{state}"),
        };
        Shown { data, diagram: Diagram::directed((0..count).map(name).collect(), links), exits }
    }
}
