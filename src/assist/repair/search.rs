//! Tries sets of edits, the cheapest first.

use itertools::Itertools;

use crate::assist::variants::Edit;

/// Each edit costs this beyond its weight, so that one edit beats two light ones.
const PER_EDIT: u32 = 2;
/// The search goes on this far past the best score, for alternatives.
const SLACK: u32 = 2;
/// A penalty that no further edit should talk down.
pub const GRAVE: u32 = 8;
/// The sets of one or two edits that are tried for one place.
const MOST_TRIED: usize = 3000;
/// How many of the cheapest edits are combined in twos, and in threes.
const MOST_PAIRED: usize = 400;
const MOST_TRIPLED: usize = 20;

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
}

/// What a judge says of a set of edits.
pub enum Ruling<T> {
    /// It works, with this penalty.
    Works(u32, T),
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

/// The sets that work and have no part that does, best first. Each holds an edit that `is_suspect`.
pub fn search<T>(
    mut edits: Vec<Edit>,
    strategy: Strategy,
    is_suspect: impl Fn(&Edit) -> bool,
    mut judge: impl FnMut(&[&Edit]) -> Ruling<T>,
) -> Vec<Mend<T>> {
    edits = edits.into_iter().unique_by(|edit| edit.splices.clone()).collect();
    edits.sort_by_key(|edit| edit.weight);
    let cost = |set: &[usize]| set.iter().map(|&at| edits[at].weight + PER_EDIT).sum::<u32>();
    let sets = |size, among: usize| {
        (0..among.min(edits.len())).combinations(size).filter(|set| {
            set.iter().any(|&at| is_suspect(&edits[at]))
                && set.iter().array_combinations().all(|[&a, &b]| !edits[a].overlaps(&edits[b]))
        })
    };
    let singles = sets(1, usize::MAX).take(MOST_TRIED).collect_vec();
    let pairs = sets(2, MOST_PAIRED).sorted_by_key(|it| cost(it)).take(MOST_TRIED - singles.len());
    let mut plan = singles.into_iter().chain(pairs).sorted_by_key(|set| cost(set)).collect_vec();
    if strategy.order == Order::Random {
        fastrand::Rng::with_seed(0).shuffle(&mut plan);
    }
    let triples =
        std::iter::once(3).flat_map(|it| sets(it, MOST_TRIPLED).sorted_by_key(|it| cost(it)));

    let (mut mends, mut settled) = (Vec::<Mend<T>>::new(), Vec::<Vec<usize>>::new());
    for set in plan.into_iter().chain(triples) {
        let best = mends.iter().map(|mend| mend.score).min();
        let is_done = |best| strategy.stops_at_first || set.len() > 2 || cost(&set) > best + SLACK;
        if best.is_some_and(is_done) {
            break;
        }
        if settled.iter().any(|part| part.iter().all(|at| set.contains(at))) {
            continue;
        }
        let chosen = set.iter().map(|&at| &edits[at]).collect_vec();
        match judge(&chosen) {
            Ruling::Works(penalty, result) => {
                let edits = chosen.into_iter().cloned().collect();
                mends.push(Mend { edits, score: cost(&set) + penalty, result });
                // One more edit may make an odd variant plain.
                settled.extend((penalty == 0 || penalty >= GRAVE).then_some(set));
            }
            Ruling::Invalid if set.len() == 1 => settled.push(set),
            Ruling::Invalid | Ruling::Fails => {}
            Ruling::GiveUp => break,
        }
    }
    mends.sort_by_key(|mend| mend.score);
    mends
}
