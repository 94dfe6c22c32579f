//! Folds the moves between cubes into a few named states.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexSet;
use itertools::Itertools;

use super::facets::{Facets, Kind};
use super::moves::{Move, Moves};
use crate::assist::interface::Transition;
use crate::assist::interface::abstraction::{Cubes, TooLarge};
use crate::assist::interface::automaton::Letter;
use crate::assist::interface::predicates::Cube;
use crate::assist::interface::system::{StepId, System};

const MOST_SETS: usize = 1000;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Edge {
    pub from: usize,
    pub step: StepId,
    /// A bit for each observation.
    seen: u8,
    pub to: usize,
}

/// Each edge with whether a run has taken it.
type Edges = BTreeMap<Edge, bool>;

pub struct Diagram {
    /// Of each state.
    pub names: Vec<String>,
    pub starts: Vec<usize>,
    pub edges: Edges,
}

/// The cubes that an object may be in after each history. The first `starts` sets follow none.
struct Histories {
    sets: IndexSet<Cubes>,
    starts: usize,
    edges: Edges,
}

impl Diagram {
    pub fn of(system: &System, facets: &Facets, moves: &Moves) -> Result<Diagram, TooLarge> {
        let histories = Histories::of(system, facets, moves)?;
        let states = histories.merged(system, facets.mask(Kind::Stage));
        let mut cubes = vec![Cubes::new(); states.iter().max().map_or(0, |last| last + 1)];
        histories.sets.iter().zip(&states).for_each(|(set, &state)| cubes[state].extend(set));
        let mut edges = Edges::new();
        for (edge, is_taken) in &histories.edges {
            let edge = Edge { from: states[edge.from], to: states[edge.to], ..*edge };
            if edge.from != edge.to || system.own().contains(&edge.step) {
                *edges.entry(edge).or_default() |= is_taken;
            }
        }
        let starts = states[..histories.starts].iter().copied().unique().collect();
        Ok(Diagram { names: names(facets, &cubes), starts, edges })
    }

    pub fn has_unconfirmed(&self) -> bool {
        self.edges.values().any(|is_taken| !is_taken)
    }

    pub fn transitions(&self, system: &System, observations: usize) -> Vec<Transition> {
        let transition = |(&Edge { from, step, seen, to }, &is_taken): (&Edge, &bool)| {
            let indirect = system.free().contains(&step);
            let observed = Letter { step, seen }.observed(if indirect { 0 } else { observations });
            let operation = system.name(step);
            Transition { from, operation, observed, to, indirect, unconfirmed: !is_taken }
        };
        self.edges.iter().map(transition).collect()
    }
}

impl Histories {
    /// The subset construction, in which a change of status shows and one of details does not.
    fn of(system: &System, facets: &Facets, moves: &Moves) -> Result<Histories, TooLarge> {
        let (stage, flags) = (facets.mask(Kind::Stage), facets.mask(Kind::Flag));
        let shown = if stage == 0 { flags } else { stage };
        let is_free = |it: &Move| system.free().contains(&it.step);
        let is_silent = |it: &Move| is_free(it) && (it.from ^ it.to) & (stage | flags) == 0;
        let closed = |mut cubes: Cubes| {
            let mut open = cubes.iter().copied().collect_vec();
            while let Some(from) = open.pop() {
                let silent = moves.leaving(from).filter(|(it, _)| is_silent(it));
                open.extend(silent.map(|(it, _)| it.to).filter(|&to| cubes.insert(to)));
            }
            cubes
        };
        let first = moves.initial.iter().copied().into_group_map_by(|cube| cube & shown);
        let first = first.into_iter().sorted().map(|(_, cubes)| closed(Cubes::from_iter(cubes)));
        let mut sets: IndexSet<Cubes> = first.collect();
        let (starts, mut edges, mut from) = (sets.len(), Edges::new(), 0);
        while let Some(set) = sets.get_index(from) {
            let mut targets: BTreeMap<(StepId, u8, Cube), (Cubes, bool)> = BTreeMap::new();
            let leaving = set.iter().flat_map(|&cube| moves.leaving(cube));
            for (it, is_seen) in leaving.filter(|(it, _)| !is_silent(it)) {
                let seen = if is_free(&it) { 0 } else { it.to & facets.mask(Kind::Observation) };
                let target = targets.entry((it.step, seen as u8, it.to & shown)).or_default();
                target.0.insert(it.to);
                target.1 |= is_seen;
            }
            for ((step, seen, _), (cubes, is_seen)) in targets {
                let (to, _) = sets.insert_full(closed(cubes));
                edges.insert(Edge { from, step, seen, to }, is_seen);
            }
            if sets.len() > MOST_SETS {
                return Err(TooLarge);
            }
            from += 1;
        }
        Ok(Histories { sets, starts, edges })
    }

    /// A state for each set. Two share one if they have the same stage and the same future.
    fn merged(&self, system: &System, stage: Cube) -> Vec<usize> {
        let mut states = numbered(self.sets.iter().map(|set| set.first().map(|it| it & stage)));
        loop {
            let mut futures = vec![BTreeSet::new(); states.len()];
            for edge in self.edges.keys() {
                if states[edge.from] != states[edge.to] || system.own().contains(&edge.step) {
                    futures[edge.from].insert((edge.step, edge.seen, states[edge.to]));
                }
            }
            let finer = numbered(states.iter().zip(futures));
            if finer == states {
                return states;
            }
            states = finer;
        }
    }
}

/// Equal items get equal numbers, in the order in which they first occur.
fn numbered<T: Eq + std::hash::Hash>(items: impl Iterator<Item = T>) -> Vec<usize> {
    let mut seen = IndexSet::new();
    items.map(|item| seen.insert_full(item).0).collect()
}

/// Each state is called by its stage, and by as little else as tells it from the others.
fn names(facets: &Facets, states: &[Cubes]) -> Vec<String> {
    // The facets that are true throughout a state, and those that are false.
    let known = states.iter().map(|cubes| {
        cubes.iter().fold([Cube::MAX; 2], |[truths, lies], cube| [truths & cube, lies & !cube])
    });
    let known = known.collect_vec();
    let (stage, flags) = (facets.mask(Kind::Stage), facets.mask(Kind::Flag));
    let name = |&[truths, lies]: &[Cube; 2]| {
        let rivals = known.iter().filter(|it| truths & stage == 0 || (it[0] ^ truths) & stage == 0);
        let telling = rivals.clone().fold(0, |all, it| all | truths & !it[0] | lies & !it[1]);
        let raised = stage | telling & flags;
        let mut said = truths & raised;
        let mut alike = rivals.filter(|it| said == 0 || it[0] & raised == said).collect_vec();
        for bit in (0..Cube::BITS).map(|at| 1 << at).filter(|bit| telling & !stage & bit != 0) {
            let count = alike.len();
            alike.retain(|it| (truths & it[0] | lies & it[1]) & bit != 0);
            said |= if alike.len() < count { bit } else { 0 };
        }
        facets.say(truths, said)
    };
    known.iter().map(name).collect()
}
