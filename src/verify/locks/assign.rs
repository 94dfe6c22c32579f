//! From the keys on which calls must exclude each other to few locks, with modes.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use itertools::Itertools;

use super::synthesis::Alternative;
use crate::spec::coordination::lock::{Hold, Key, LockModel, Mode};
use crate::spec::{ExprKind, OperationId, Spec, Type, VariableId};
use crate::text::source::Span;
use crate::verify::check::Pair;

/// The pairs of keys that must not coincide, by the best of a pair's alternatives. Where several
/// single keys would each do, their tuple does too, and is finer than any of them.
pub fn exclusions(alternatives: &[Alternative]) -> Vec<[Key; 2]> {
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

/// Operations with keys, joined where they must exclude each other.
#[derive(Default)]
struct Graph {
    nodes: Vec<(OperationId, Key)>,
    neighbours: Vec<BTreeSet<usize>>,
}

impl Graph {
    fn node(&mut self, operation: OperationId, key: &Key) -> usize {
        self.nodes
            .iter()
            .position(|(of, known)| *of == operation && known.same_as(key))
            .unwrap_or_else(|| {
                self.nodes.push((operation, key.clone()));
                self.neighbours.push(BTreeSet::new());
                self.nodes.len() - 1
            })
    }

    /// One end of every edge must be exclusive, and then waits for itself too. Those that must
    /// anyway come first; then the cold ones that cover most.
    fn exclusive(&self, spec: &Spec, hot: &[OperationId]) -> Vec<bool> {
        let mut chosen =
            (0..self.nodes.len()).map(|node| self.neighbours[node].contains(&node)).collect_vec();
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
                    !hot.contains(&operation),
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

/// Each lock joins only nodes that must exclude each other, so no two operations wait needlessly.
pub fn assign(spec: &Spec, needed: &[(Pair, Vec<[Key; 2]>)], hot: &[OperationId]) -> LockModel {
    let mut graph = Graph::default();
    for ((first, second), [one, other]) in
        needed.iter().flat_map(|(pair, keys)| keys.iter().map(move |keys| (*pair, keys)))
    {
        let (a, b) = (graph.node(first, one), graph.node(second, other));
        graph.neighbours[a].insert(b);
        graph.neighbours[b].insert(a);
    }
    let (is_exclusive, mut uncovered, mut model) =
        (graph.exclusive(spec, hot), graph.neighbours.clone(), LockModel::default());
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
                Hold { operation, lock, key, mode, span: Span::default() }
            }));
        }
    }
    model
}

/// Drops the locks that nobody takes, and names the others: after their keys, or where two have
/// like keys, after the variable that they guard or the operation that excludes.
pub fn name_locks(spec: &Spec, model: &mut LockModel) {
    let used = model.holds.iter().map(|hold| hold.lock).sorted().dedup().collect_vec();
    model
        .holds
        .iter_mut()
        .for_each(|hold| hold.lock = used.partition_point(|&lock| lock < hold.lock));
    let candidates = (0..used.len()).map(|lock| {
        let holds = model
            .holds
            .iter()
            .filter(|hold| hold.lock == lock)
            .sorted_by_key(|hold| Reverse(hold.mode))
            .collect_vec();
        let (stem, operation) = (stem(spec, holds[0]), &spec.operations[holds[0].operation]);
        let is_read = |variable: &&VariableId| {
            let mut preconditions =
                holds.iter().flat_map(|hold| &spec.operations[hold.operation].requires);
            preconditions.any(|clause| clause.variables().contains(variable))
        };
        let written = holds.iter().flat_map(|hold| &spec.operations[hold.operation].modifies);
        let guarded = written.clone().find(is_read).or({ written }.next());
        let variable = guarded.map_or(stem.clone(), |&id| spec.variables[id].name.clone());
        [stem.clone(), variable, format!("{}_{stem}", operation.name)]
    });
    let candidates = candidates.collect_vec();
    model.names.clear();
    for own in &candidates {
        let is_alone =
            |&at: &usize| candidates.iter().filter(|other| other[at] == own[at]).count() == 1;
        let numbered = (1..).map(|number| format!("{}{number}", own[0]));
        let mut names = (0..own.len()).filter(is_alone).map(|at| own[at].clone()).chain(numbered);
        model.names.extend(names.find(|name| !model.names.contains(name)));
    }
}

fn stem(spec: &Spec, hold: &Hold) -> String {
    let mut words = hold.key.parts.iter().map(|part| match (&part.ty, &part.kind) {
        (Type::Named(named), _) if !named.name.chars().any(char::is_lowercase) => {
            named.name.to_lowercase()
        }
        (Type::Named(named), _) => named
            .name
            .chars()
            .take(1)
            .flat_map(char::to_lowercase)
            .chain(named.name.chars().skip(1))
            .collect(),
        (_, ExprKind::Param(_, index)) => {
            spec.operations[hold.operation].params[*index].name.clone()
        }
        _ => "key".into(),
    });
    if hold.key.parts.is_empty() { "global".into() } else { words.join("_") }
}
