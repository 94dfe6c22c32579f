//! Tries sets of edits, the cheapest first.

use std::time::Instant;

use itertools::Itertools;

use super::purpose::Harm;
use crate::assist::variants::{Edit, Nature};

/// Each edit costs this beyond its weight, so that one edit beats two light ones.
const PER_EDIT: u32 = 2;
/// The search goes on this far past the best score, for alternatives.
const SLACK: u32 = 2;
/// A penalty that no further edit should talk down.
pub const GRAVE: u32 = 8;
/// For one place.
const MOST_SINGLES: usize = 3000;
const MOST_PAIRS: usize = 1000;
pub const MOST_REJECTED: usize = 3;
/// How many of the cheapest edits are combined in twos, and in threes.
const MOST_PAIRED: usize = 160;
const MOST_TRIPLED: usize = 14;
/// The likeliest guards and updates are paired too, though two of them weigh much.
const MOST_PAIRED_ADDITIONS: usize = 24;

/// In which order sets of edits are tried.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Order {
    #[default]
    Cheapest,
    Random,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Strategy {
    pub order: Order,
    /// Whether the first set that works will do.
    pub stops_at_first: bool,
    /// When to make do with what has been found.
    pub deadline: Option<Instant>,
}

impl Strategy {
    pub fn is_overdue(&self) -> bool {
        self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }
}

/// What a judge says of a set of edits.
pub enum Ruling<T> {
    /// It works, with this penalty.
    Works(u32, T),
    /// It passes the checks, and is no repair.
    Harms(Harm),
    Fails,
    /// It does not parse or type-check.
    Invalid,
    /// There is no use in asking again.
    GiveUp,
}

/// Edits that remove a fault. The lower the score, the better.
pub struct Mend<T> {
    pub edits: Vec<Edit>,
    pub score: u32,
    pub result: T,
}

/// Edits that pass the checks by defeating the operation.
pub struct Rejected {
    pub edits: Vec<Edit>,
    pub harm: Harm,
}

pub struct Findings<T> {
    /// The sets that work and have no part that does, best first.
    pub mends: Vec<Mend<T>>,
    pub rejected: Vec<Rejected>,
    /// Whether the time ran out before the search was done.
    pub is_partial: bool,
}

/// Each set that is tried holds an edit that `is_suspect`.
pub fn search<T>(
    mut edits: Vec<Edit>,
    strategy: Strategy,
    is_suspect: impl Fn(&Edit) -> bool,
    mut judge: impl FnMut(&[&Edit]) -> Ruling<T>,
) -> Findings<T> {
    edits.sort_by_key(|edit| edit.weight);
    edits = edits.into_iter().unique_by(|edit| edit.splices.clone()).collect();
    let mut found = Findings { mends: Vec::new(), rejected: Vec::new(), is_partial: false };
    let (mut settled, mut odd) = (Vec::<Vec<usize>>::new(), Vec::<Vec<usize>>::new());
    for set in plan(&edits, strategy.order, &is_suspect) {
        let (best, cost) = (found.mends.iter().map(|mend| mend.score).min(), cost(&edits, &set));
        if best.is_some_and(|best| strategy.stops_at_first || set.len() > 2 || cost > best + SLACK)
        {
            break;
        }
        let chosen = set.iter().map(|&at| &edits[at]).collect_vec();
        let is_part = |part: &Vec<usize>| part.iter().all(|at| set.contains(at));
        // One more mutation may make an odd variant plain.
        let is_padded = odd.iter().any(is_part) && chosen.iter().any(|edit| edit.is_addition());
        let is_beaten = set.len() > 1 && best.is_some_and(|best| cost >= best);
        if is_padded || is_beaten || settled.iter().any(is_part) {
            continue;
        }
        if strategy.is_overdue() {
            found.is_partial = true;
            break;
        }
        let owned = || chosen.iter().map(|&edit| edit.clone()).collect();
        match judge(&chosen) {
            Ruling::Works(penalty, result) => {
                found.mends.push(Mend { edits: owned(), score: cost + penalty, result });
                if (1..GRAVE).contains(&penalty) { &mut odd } else { &mut settled }.push(set);
            }
            Ruling::Harms(harm) => {
                found.rejected.push(Rejected { edits: owned(), harm });
                settled.push(set);
            }
            Ruling::Invalid if set.len() == 1 => settled.push(set),
            Ruling::Invalid | Ruling::Fails => {}
            Ruling::GiveUp => break,
        }
    }
    found.mends.sort_by_key(|mend| mend.score);
    found
}

fn cost(edits: &[Edit], set: &[usize]) -> u32 {
    set.iter().map(|&at| edits[at].weight + PER_EDIT).sum()
}

/// Single edits and pairs, and then triples. The edits are sorted by weight.
fn plan(edits: &[Edit], order: Order, is_suspect: &dyn Fn(&Edit) -> bool) -> Vec<Vec<usize>> {
    let sets = |size, among: Vec<usize>| {
        let sets = among.into_iter().combinations(size).filter(|set| {
            set.iter().any(|&at| is_suspect(&edits[at]))
                && set.iter().array_combinations().all(|[&a, &b]| !edits[a].overlaps(&edits[b]))
        });
        sets.sorted_by_cached_key(|set| cost(edits, set))
    };
    let lightest = |most: usize| (0..most.min(edits.len())).collect_vec();
    let likeliest = |is_wanted: fn(&Edit) -> bool| {
        edits.iter().positions(is_wanted).take(MOST_PAIRED_ADDITIONS)
    };
    let guards = likeliest(|edit| matches!(edit.nature, Nature::Guard(_)));
    let additions = guards.merge(likeliest(|edit| edit.nature == Nature::Addition)).collect();
    let pairs = sets(2, lightest(MOST_PAIRED)).take(MOST_PAIRS).chain(sets(2, additions)).unique();
    let mut plan = sets(1, lightest(MOST_SINGLES)).chain(pairs).collect_vec();
    plan.sort_by_key(|set| cost(edits, set));
    if order == Order::Random {
        fastrand::Rng::with_seed(0).shuffle(&mut plan);
    }
    plan.extend(sets(3, lightest(MOST_TRIPLED)));
    plan
}
