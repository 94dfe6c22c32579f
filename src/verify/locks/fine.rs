//! The finest plan: each lock joins only calls that must exclude each other.

use std::cmp::Reverse;

use itertools::Itertools;

use super::graph::{Exclusions, Graph};
use super::synthesis::Alternative;
use crate::spec::coordination::lock::{Hold, Key, LockModel, Mode};
use crate::spec::{OperationId, Spec};
use crate::verify::check::Pair;

/// The pairs of keys that must not coincide, by the best of a pair's alternatives. Where several
/// single keys would each do, their tuple does too, and is finer than any of them.
pub fn exclusions(alternatives: &[Alternative]) -> Exclusions {
    let Some(best) = alternatives.first().filter(|best| best.is_lockable()) else {
        return vec![Default::default()];
    };
    let is_simple = |alternative: &&Alternative| matches!(&alternative.atoms[..], [atom] if atom.identifies && !atom.is_equality && atom.is_over_parameters());
    if !is_simple(&best) {
        return best.atoms.iter().map(|atom| atom.keys.clone()).collect();
    }
    let mut tuples: [Key; 2] = Default::default();
    for atom in alternatives.iter().filter(is_simple).map(|alternative| &alternative.atoms[0]) {
        let is_repeated = |side: usize| {
            tuples[side].parts.iter().any(|part| part.same_as(&atom.keys[side].parts[0]))
        };
        if !is_repeated(0) && !is_repeated(1) {
            tuples
                .iter_mut()
                .zip(&atom.keys)
                .for_each(|(tuple, key)| tuple.parts.extend(key.parts.clone()));
        }
    }
    vec![tuples]
}

/// Adds locks of its own to `model`, so that no two operations wait needlessly.
pub fn assign(
    spec: &Spec,
    needed: &[(Pair, Exclusions)],
    hot: &[OperationId],
    model: &mut LockModel,
) {
    let mut graph = Graph::default();
    for (pair, exclusions) in needed {
        graph.ends(*pair, exclusions).into_iter().for_each(|ends| graph.join(ends));
    }
    let is_exclusive = graph.exclusive(spec, |_| false, |node| !hot.contains(&graph.nodes[node].0));
    let mut uncovered = graph.neighbours.clone();
    let coarsest_first =
        |&node: &usize| (graph.nodes[node].1.parts.len(), Reverse(graph.neighbours[node].len()));
    for centre in
        (0..graph.nodes.len()).filter(|&node| is_exclusive[node]).sorted_by_key(coarsest_first)
    {
        while !uncovered[centre].is_empty() {
            let mut members = vec![(centre, Mode::Exclusive)];
            for node in uncovered[centre]
                .iter()
                .copied()
                .filter(|&node| node != centre)
                .sorted_by_key(|&node| !is_exclusive[node])
            {
                let meets = |least: Mode| {
                    members.iter().all(|(other, mode)| {
                        *mode < least || graph.neighbours[node].contains(other)
                    })
                };
                if is_exclusive[node] && meets(Mode::Shared) {
                    members.push((node, Mode::Exclusive));
                } else if meets(Mode::Exclusive) {
                    members.push((node, Mode::Shared));
                }
            }
            for (&(a, mode), &(b, other)) in members.iter().cartesian_product(&members) {
                if mode.max(other) == Mode::Exclusive {
                    uncovered[a].remove(&b);
                }
            }
            let lock = model.names.len();
            model.names.push(String::new());
            model.holds.extend(members.into_iter().map(|(node, mode)| {
                let (operation, key) = graph.nodes[node].clone();
                Hold::proposed(operation, lock, key, mode)
            }));
        }
    }
}
