//! Operations with keys, joined where their calls must exclude each other.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use itertools::Itertools;

use crate::spec::coordination::lock::Key;
use crate::spec::{OperationId, Spec};
use crate::verify::check::Pair;

/// The keys of a pair's two calls that must not coincide, each pair of them on its own.
pub type Exclusions = Vec<[Key; 2]>;

#[derive(Default)]
pub struct Graph {
    pub nodes: Vec<(OperationId, Key)>,
    pub neighbours: Vec<BTreeSet<usize>>,
}

impl Graph {
    pub fn node(&mut self, operation: OperationId, key: &Key) -> usize {
        self.nodes
            .iter()
            .position(|(of, known)| *of == operation && known.same_as(key))
            .unwrap_or_else(|| {
                self.nodes.push((operation, key.clone()));
                self.neighbours.push(BTreeSet::new());
                self.nodes.len() - 1
            })
    }

    /// The nodes of each exclusion, which are added but not joined.
    pub fn ends(&mut self, (first, second): Pair, exclusions: &Exclusions) -> Vec<[usize; 2]> {
        exclusions
            .iter()
            .map(|[one, other]| [self.node(first, one), self.node(second, other)])
            .collect()
    }

    pub fn join(&mut self, [one, other]: [usize; 2]) {
        self.neighbours[one].insert(other);
        self.neighbours[other].insert(one);
    }

    /// One end of every edge must be exclusive, and then waits for itself too. Those that are
    /// `chosen` or must be anyway come first; then those of the highest `rank` that cover most.
    pub fn exclusive<R: Ord>(
        &self,
        spec: &Spec,
        chosen: impl Fn(usize) -> bool,
        rank: impl Fn(usize) -> R,
    ) -> Vec<bool> {
        let nodes = 0..self.nodes.len();
        let mut chosen =
            nodes.map(|it| chosen(it) || self.neighbours[it].contains(&it)).collect_vec();
        loop {
            let uncovered = |node: usize| {
                if chosen[node] {
                    0
                } else {
                    self.neighbours[node].iter().filter(|&&n| !chosen[n]).count()
                }
            };
            let merit = |&node: &usize| {
                let operation = self.nodes[node].0;
                (
                    rank(node),
                    uncovered(node),
                    Reverse(spec.operations[operation].params.len()),
                    operation,
                    Reverse(node),
                )
            };
            match (0..self.nodes.len()).filter(|&node| uncovered(node) > 0).max_by_key(merit) {
                Some(node) => chosen[node] = true,
                None => return chosen,
            }
        }
    }
}
