//! The plan that a team would write: one lock for each entity or unique key.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::choices::Choice;
use super::graph::Graph;
use super::keys::is_entity;
use super::ownership::{self, Ownership};
use crate::spec::coordination::lock::{Hold, LockModel, Mode};
use crate::spec::{OperationId, Spec, Type};
use crate::verify::check::Pair;

/// A pair chooses again when the others have chosen.
const ROUNDS: usize = 3;

/// The nodes that one choice joins, and whether it is coarse.
type Edges = (Vec<[usize; 2]>, bool);

struct Planner<'a> {
    spec: &'a Spec,
    stated: &'a LockModel,
    graph: Graph,
    /// Of two nodes, the higher had better be the exclusive one.
    ranks: Vec<(bool, Ownership)>,
    /// For each node, how many of the chosen edges lead to each other node.
    chosen: Vec<BTreeMap<usize, usize>>,
}

/// Adds to `model` what the pairs need. Gives those that got a coarser key than would do.
pub fn assign(
    spec: &Spec,
    needed: &[(Pair, Vec<Choice>)],
    hot: &[OperationId],
    model: &mut LockModel,
) -> Vec<Pair> {
    let (stated, mut graph) = (model.clone(), Graph::default());
    stated.holds.iter().for_each(|hold| _ = graph.node(hold.operation, &hold.key));
    let options = needed.iter().map(|(pair, choices)| {
        choices.iter().map(|it| (graph.ends(*pair, &it.exclusions), it.is_coarse)).collect_vec()
    });
    let options = options.collect_vec();
    let ranks =
        graph.nodes.iter().map(|(id, key)| (!hot.contains(id), ownership::of(spec, *id, key)));
    let (ranks, chosen) = (ranks.collect(), vec![BTreeMap::new(); graph.nodes.len()]);
    let mut planner = Planner { spec, stated: &stated, graph, ranks, chosen };

    // Pairs with no choice settle most, and an operation against itself settles its mode.
    let is_settled = |at: usize| options[at].iter().map(|(edges, _)| edges).all_equal();
    let order =
        (0..needed.len()).sorted_by_key(|&at| (!is_settled(at), needed[at].0.0 != needed[at].0.1));
    let (order, mut picks) = (order.collect_vec(), vec![None::<&Edges>; needed.len()]);
    for (round, &at) in (0..ROUNDS).cartesian_product(&order) {
        if round == 0 || !is_settled(at) {
            picks[at].inspect(|(edges, _)| planner.count(edges, -1));
            picks[at] =
                if is_settled(at) { options[at].first() } else { planner.cheapest(&options[at]) };
            picks[at].inspect(|(edges, _)| planner.count(edges, 1));
        }
    }
    picks.iter().flatten().flat_map(|(edges, _)| edges).for_each(|&ends| planner.graph.join(ends));
    planner.add_holds(model);
    let coarse = picks.iter().positions(|pick| pick.is_some_and(|(_, is_coarse)| *is_coarse));
    coarse.map(|at| needed[at].0).collect()
}

impl Planner<'_> {
    fn count(&mut self, edges: &[[usize; 2]], change: isize) {
        for (from, to) in edges.iter().flat_map(|&[a, b]| [(a, b), (b, a)]) {
            let count = self.chosen[from].entry(to).or_default();
            *count = count.saturating_add_signed(change);
            self.chosen[from].retain(|_, count| *count > 0);
        }
    }

    fn stated_holds(&self, node: usize) -> impl Iterator<Item = &Hold> {
        let (operation, key) = &self.graph.nodes[node];
        self.stated.holds_of(*operation).filter(|hold| hold.key.same_as(key))
    }

    fn is_taken(&self, node: usize) -> bool {
        !self.chosen[node].is_empty() || self.stated_holds(node).next().is_some()
    }

    fn must_be_exclusive(&self, node: usize) -> bool {
        self.chosen[node].contains_key(&node)
            || self.stated_holds(node).any(|it| it.mode == Mode::Exclusive)
    }

    fn will_be_exclusive(&self, node: usize) -> bool {
        let yields =
            |&other: &usize| self.ranks[other] < self.ranks[node] && !self.must_be_exclusive(other);
        self.must_be_exclusive(node) || self.chosen[node].keys().any(yields)
    }

    fn types(&self, node: usize) -> Vec<&Type> {
        self.graph.nodes[node].1.types()
    }

    /// The choice with the fewest new kinds of lock, and then the fewest new acquisitions.
    fn cheapest<'e>(&self, options: &'e [Edges]) -> Option<&'e Edges> {
        let is_allowed = |(edges, is_coarse): &&Edges| {
            !is_coarse || edges.iter().all(|ends| ends.iter().any(|&it| self.will_be_exclusive(it)))
        };
        options.iter().filter(is_allowed).min_by_key(|(edges, _)| {
            let new = edges.iter().flatten().copied().filter(|&it| !self.is_taken(it)).unique();
            let is_known = |types: &Vec<&Type>| {
                (0..self.chosen.len()).any(|node| self.is_taken(node) && self.types(node) == *types)
            };
            let kinds =
                new.clone().map(|node| self.types(node)).unique().filter(|it| !is_known(it));
            (kinds.count(), new.count())
        })
    }

    /// The nodes that edges lead to from this one, and the node itself.
    fn component(&self, node: usize) -> Vec<usize> {
        let (mut members, mut done) = (vec![node], 0);
        while let Some(&next) = members.get(done) {
            let new = self.graph.neighbours[next].iter().filter(|it| !members.contains(it));
            members.extend(new.copied().collect_vec());
            done += 1;
        }
        members
    }

    /// A stated lock is used where there is one. Keys that name no entity, such as numbers, share a
    /// lock only where they must.
    fn add_holds(&self, model: &mut LockModel) {
        let mut locks: BTreeMap<usize, usize> = BTreeMap::new();
        for node in (0..self.chosen.len()).filter(|&node| !self.chosen[node].is_empty()) {
            if locks.contains_key(&node) {
                continue;
            }
            let (members, types) = (self.component(node), self.types(node));
            let stated = members.iter().flat_map(|&it| self.stated_holds(it));
            let alike = (self.stated.holds.iter().map(|hold| (hold.key.types(), hold.lock)))
                .chain(locks.iter().map(|(&other, &lock)| (self.types(other), lock)))
                .find(|(other, _)| {
                    *other == types && types.iter().any(|ty| is_entity(self.spec, ty))
                });
            let known = stated.map(|hold| hold.lock).chain(alike.map(|(_, lock)| lock)).next();
            let lock = known.unwrap_or(model.names.len());
            model.names.extend(known.is_none().then(String::new));
            locks.extend(members.into_iter().map(|member| (member, lock)));
        }
        let is_stated_exclusive = |node: usize| {
            self.stated_holds(node)
                .any(|it| it.mode == Mode::Exclusive && Some(&it.lock) == locks.get(&node))
        };
        let is_exclusive =
            self.graph.exclusive(self.spec, is_stated_exclusive, |node| self.ranks[node]);
        // Pruning starts from the end, with those that had best be shared.
        for (&node, &lock) in
            locks.iter().sorted_by_key(|(node, _)| std::cmp::Reverse(self.ranks[**node]))
        {
            let (operation, key) = self.graph.nodes[node].clone();
            let mode = if is_exclusive[node] { Mode::Exclusive } else { Mode::Shared };
            let hold = Hold::proposed(operation, lock, key, mode);
            model.holds.extend((!self.stated.covers(&hold)).then_some(hold));
        }
    }
}
