//! Follows an unstable precondition, from any valid state, until it does harm or is proved not to.

use std::ops::RangeInclusive;

use itertools::Itertools;
use typed_index_collections::TiSlice;

use super::allowance::{Allowance, Estimate};
use super::{Harm, Narrator};
use crate::prover::engine::{Effort, Found, Search};
use crate::spec::history::causal::Replica;
use crate::spec::query::{CallId, Frame, Query, StateId, StateOrigin};
use crate::spec::{Expr, OperationId};
use crate::verify::check::obligation::{
    arrival, assume_concurrent, concurrent, modified, prove_equal,
};
use crate::verify::check::{START, Status};

/// How many calls may follow the pair.
pub(super) const MAX_FURTHER: usize = 2;
/// Effort is counted, not timed: how many races are tried with one further call, and with two.
const MAX_RACES: [usize; MAX_FURTHER] = [48, 12];
/// How many of those are tried in large states too, if no proof rules harm out.
const MAX_LARGE: usize = 2;

const HARMS: [Harm; 2] = [Harm::BreaksInvariant, Harm::Diverges];
const SMALL: RangeInclusive<u32> = 0..=2;
/// By the number of further calls, each of which makes a large state dearer.
const LARGE: [RangeInclusive<u32>; MAX_FURTHER + 1] = [3..=16, 3..=6, 3..=3];

/// Call `first` runs at one replica, perhaps with more calls, before the other call arrives there.
#[derive(Clone)]
pub(super) struct Race {
    pub query: Query,
    pub first: CallId,
    /// The states at the replica of `first`, up to the arrival of the other call.
    pub before: Vec<StateId>,
    /// The state after the other call at its own replica.
    pub elsewhere: StateId,
}

/// A race once every call has arrived, with the goal that it does no harm.
pub(super) struct FinishedRace {
    pub query: Query,
    /// The state at the replica of `first`.
    pub here: StateId,
    /// For divergence, the states at the other replica.
    pub there: Vec<StateId>,
}

/// A race that ends in harm, with its least model.
pub(super) struct HarmfulRace {
    pub race: Race,
    pub harm: Harm,
    pub ending: FinishedRace,
    pub found: Found,
}

/// What the search for harm comes to.
pub(super) enum RaceOutcome {
    Harmful(Box<HarmfulRace>),
    /// Proved from any state, with up to this many further calls.
    HarmlessWithin(usize),
    Undecided,
}

impl Race {
    pub fn other(&self) -> CallId {
        self.first.other()
    }

    /// Where `first` is made, and where the other call is.
    pub fn replicas(&self) -> [Replica; 2] {
        [self.first, self.other()].map(|call| Replica(call.index()))
    }

    fn in_flight(&self) -> OperationId {
        self.query.calls[self.other()]
    }

    fn last(&self) -> StateId {
        self.before[self.before.len() - 1]
    }
}

impl Narrator<'_> {
    /// The calls are concurrent, and the effect of `first` breaks the other's precondition.
    pub(super) fn race(&self, calls: &TiSlice<CallId, OperationId>, first: CallId) -> Race {
        let spec = &*self.engine.spec;
        let mut query = concurrent(spec, calls[CallId::FIRST], calls[CallId::SECOND]);
        let after = CallId::PAIR.map(|call| query.apply(call, START));
        let precondition = Expr::all(spec.operations[calls[first.other()]].requires.clone());
        query.assume(precondition.negated(), Frame::at(after[first]).with_call(first.other()));
        Race { query, first, before: vec![after[first]], elsewhere: after[first.other()] }
    }

    /// The harm with the fewest further calls, or else how far it is proved that there is none.
    pub(super) fn pursue(&self, races: &[Race]) -> RaceOutcome {
        let mut known = match self.judge(races, 0, &Allowance::unlimited()) {
            harmful @ RaceOutcome::Harmful(_) => return harmful,
            _ if !self.always_applies(&races[0]) => RaceOutcome::Undecided,
            outcome => outcome,
        };
        let allowance = &Allowance::usual();
        let live = races.iter().filter(|race| self.may_happen(&race.query, allowance));
        let live = live.map(|race| (race, self.closers(race, allowance))).collect_vec();
        for further in 1..=MAX_FURTHER {
            let mut longer =
                live.iter().flat_map(|(race, closers)| self.longer(race, further, closers));
            let tried = longer.by_ref().take(MAX_RACES[further - 1]).collect_vec();
            let has_no_gap = longer.next().is_none()
                && matches!(known, RaceOutcome::HarmlessWithin(fewer) if fewer + 1 == further);
            match self.judge(&tried, further, allowance) {
                harmful @ RaceOutcome::Harmful(_) => return harmful,
                harmless @ RaceOutcome::HarmlessWithin(_) if has_no_gap => known = harmless,
                _ => {}
            }
        }
        known
    }

    /// The outcome of races that all have this many further calls.
    fn judge(&self, races: &[Race], further: usize, allowance: &Allowance) -> RaceOutcome {
        let mut suspects = Vec::new();
        // For the pair alone, a broken invariant either way round comes before any divergence.
        for group in races.chunks(if further == 0 { 2 } else { 1 }) {
            let open = group.iter().filter(|race| self.may_harm(race, allowance)).collect_vec();
            if let Some(harmful) = self.first_harm(&open, SMALL, allowance) {
                return RaceOutcome::Harmful(harmful);
            }
            suspects.extend(open);
        }
        let unproved = suspects.into_iter().filter(|race| {
            allowance.may_happen(self.engine, &self.ending(race, &HARMS).query, Effort::Quick)
        });
        let unproved = unproved.take(MAX_LARGE).collect_vec();
        if unproved.is_empty() && !allowance.has_guessed() {
            return RaceOutcome::HarmlessWithin(further);
        }
        let harmful = self.first_harm(&unproved, LARGE[further].clone(), &Allowance::unlimited());
        harmful.map_or(RaceOutcome::Undecided, RaceOutcome::Harmful)
    }

    /// Whether the proof leaves out what other findings tell: calls with a conflict of their own
    /// are never tried, and each operation is taken to be right on one replica.
    pub(super) fn sets_findings_aside(&self, race: &Race) -> bool {
        let mut checks = self.verdict.checks.iter();
        self.followers(race).count() < self.engine.spec.operations.len()
            || checks.any(|c| c.subject.operations.len() < 2 && c.status() != Status::Proved)
    }

    fn may_happen(&self, query: &Query, allowance: &Allowance) -> bool {
        allowance.may_happen(self.engine, query, Effort::Minimal)
    }

    fn may_harm(&self, race: &Race, allowance: &Allowance) -> bool {
        let query = self.ending(race, &HARMS).query;
        !query.goals.is_empty() && self.may_happen(&query, allowance)
    }

    /// The least model, among those of some sizes, in which one of the races ends in harm.
    fn first_harm(
        &self,
        races: &[&Race],
        levels: RangeInclusive<u32>,
        allowance: &Allowance,
    ) -> Option<Box<HarmfulRace>> {
        let search = Search { levels, smallest: true, world: None };
        HARMS.into_iter().cartesian_product(races).find_map(|(harm, &race)| {
            let ending = self.ending(race, &[harm]);
            if ending.query.goals.is_empty() || !self.may_happen(&ending.query, allowance) {
                return None;
            }
            let found = self.engine.find(&ending.query, &search)?;
            Some(Box::new(HarmfulRace { race: race.clone(), harm, ending, found }))
        })
    }

    fn ending(&self, race: &Race, harms: &[Harm]) -> FinishedRace {
        let (spec, mut query) = (&*self.engine.spec, race.query.clone());
        let (here, variables) = (query.apply(race.other(), race.last()), modified(spec, &query));
        let mut there = Vec::new();
        if harms.contains(&Harm::BreaksInvariant) {
            query.goals.extend(Frame::at(here).claims(self.at_stake(race)));
        }
        if harms.contains(&Harm::Diverges) {
            for call in std::iter::once(race.first).chain(query.calls.keys().skip(2)) {
                there.push(query.apply(call, there.last().copied().unwrap_or(race.elsewhere)));
            }
            prove_equal(spec, &mut query, &variables, here, there[there.len() - 1]);
        }
        FinishedRace { query, here, there }
    }

    /// What the late call can break of the invariant. The calls before it ran in turn, and kept it.
    fn at_stake(&self, race: &Race) -> Vec<&Expr> {
        let spec = &*self.engine.spec;
        self.footprints.invariant_over(spec, &spec.operations[race.in_flight()].modifies).collect()
    }

    /// The race with one or two further calls, the last of which is one of `closers`.
    fn longer<'s>(
        &'s self,
        race: &'s Race,
        further: usize,
        closers: &'s [OperationId],
    ) -> impl Iterator<Item = Race> + 's {
        let operations = &self.engine.spec.operations;
        // Any other call in the middle might as well come after the race.
        let matters = move |middle: OperationId, last: OperationId| {
            let mut checked = operations[last].origin_requires.iter().flat_map(Expr::variables);
            self.footprints.interfere(middle, race.in_flight())
                || self.footprints.interfere(middle, last)
                || checked.any(|variable| operations[middle].modifies.contains(&variable))
        };
        let middles = match further {
            1 => vec![None],
            _ => self.followers(race).map(Some).collect(),
        };
        let sequences = middles.into_iter().cartesian_product(closers.iter().copied());
        sequences.filter(move |&(middle, last)| middle.is_none_or(|id| matters(id, last))).map(
            move |(middle, last)| {
                let calls = middle.into_iter().chain([last]);
                calls.fold(race.clone(), |race, id| self.followed_by(race, id))
            },
        )
    }

    fn followed_by(&self, mut race: Race, operation: OperationId) -> Race {
        let (spec, last, other) = (&*self.engine.spec, race.last(), race.other());
        let call = race.query.add_call(operation);
        race.query.assume_made_at(spec, call, last);
        assume_concurrent(spec, &mut race.query, call, other);
        race.before.push(race.query.apply(call, last));
        race
    }

    /// The operations that have no conflict of their own with the call still in flight.
    fn followers(&self, race: &Race) -> impl Iterator<Item = OperationId> {
        let (pair, other) =
            ((race.query.calls[CallId::FIRST], race.query.calls[CallId::SECOND]), race.in_flight());
        self.engine.spec.operations.keys().filter(move |&id| {
            let with_other = (id.min(other), id.max(other));
            let mut checks = self.verdict.of_pair(with_other).iter();
            with_other == pair
                || checks.all(|c| c.subject.conflict().is_none() || c.status() == Status::Proved)
        })
    }

    /// The followers that could turn a race that is harmless so far into harm.
    fn closers(&self, race: &Race, allowance: &Allowance) -> Vec<OperationId> {
        let spec = &*self.engine.spec;
        let may_close = |id: OperationId| {
            let mut query = arrival(spec, race.in_flight());
            let (late, call) = (CallId::FIRST, query.add_call(id));
            query.assume_made_at(spec, call, START);
            assume_concurrent(spec, &mut query, call, late);
            let so_far = query.apply(late, START);
            query.invariant_at.push(so_far);
            let elsewhere = query.add_state(StateOrigin::EqualTo(so_far));
            let followed = query.apply(call, START);
            let (here, there) = (query.apply(late, followed), query.apply(call, elsewhere));
            let variables = modified(spec, &query);
            query.goals.extend(Frame::at(here).claims(self.at_stake(race)));
            prove_equal(spec, &mut query, &variables, here, there);
            match query.goals[..] {
                [] => Estimate::default(),
                _ => allowance.estimate(self.engine, &query, Effort::Minimal),
            }
        };
        let interfering = |&id: &OperationId| self.footprints.interfere(id, race.in_flight());
        let is_closer = |&id: &OperationId| {
            let key = (race.in_flight(), id, allowance.is_spent());
            allowance.charge(self.closers.get(key, || may_close(id)))
        };
        self.followers(race).filter(interfering).filter(is_closer).collect()
    }

    /// Whether both effects have an outcome wherever they arrive. If not, it means little that no
    /// outcome is harmful.
    fn always_applies(&self, race: &Race) -> bool {
        race.query.calls.iter().dedup().all(|&id| {
            let query = Query { needs_outcome: true, ..arrival(&self.engine.spec, id) };
            self.always_applies.get(id, || self.engine.ask(&query, Effort::Full).is_impossible())
        })
    }
}
