//! Decides the pairs: which other operations each call is proved against, and who breaks it.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::Model;
use super::proof::{Certificate, Prover};
use super::race::{Aim, Cast, Race, RaceSearch};
use crate::prover::engine::{Answer, Doubt, Effort, Engine, Reason};
use crate::spec::OperationId;
use crate::spec::query::Query;
use crate::verify::check::obligation::enabled;
use crate::verify::check::{Demand, Footprints, Obligation, Pair, Part};
use crate::verify::stores::Answers;

/// How many casts with further calls are tried for one pair.
const MAX_CASTS: usize = 40;

struct Decider<'a> {
    prover: Prover<'a>,
    search: RaceSearch<'a>,
}

/// The answers for each pair about which there was anything to ask.
pub fn pairs(
    engine: &Engine,
    model: &Model,
    effort: Effort,
    is_wanted: &dyn Fn(Pair) -> bool,
) -> BTreeMap<Pair, Answers> {
    let (footprints, mut by_pair) =
        (&Footprints::of(&engine.spec), BTreeMap::<Pair, Answers>::new());
    let ids = engine.spec.operations.keys();
    let victims = ids
        .clone()
        .filter(|&id| !model.is_serial[id] && ids.clone().any(|it| is_wanted(ordered(id, it))));
    let decided = engine.map(&victims.collect_vec(), |&operation| {
        let decider = Decider {
            prover: Prover { engine, model, effort, operation },
            search: RaceSearch { engine, model, footprints },
        };
        (operation, decider.decide())
    });
    for (victim, answers) in decided {
        for (other, obligation, answer) in answers {
            by_pair.entry(ordered(victim, other)).or_default().push((obligation, answer));
        }
    }
    by_pair
}

pub fn ordered(one: OperationId, other: OperationId) -> Pair {
    (one.min(other), one.max(other))
}

type Decided = (OperationId, Obligation, Answer);

impl Decider<'_> {
    fn decide(&self) -> Vec<Decided> {
        let (prover, own) = (self.prover, self.prover.operation);
        let mut certificate = match prover.meet(own, prover.right_if_undisturbed()) {
            Ok(certificate) => certificate,
            Err(doubt) => return self.without_proof(&doubt.unwrap_or(Reason::Statements.into())),
        };
        // A quick look settles most operations: they change nothing that was read, or they race.
        let (mut harmless, mut suspects, mut failures) = (Vec::new(), Vec::new(), Vec::new());
        let quick = Prover { effort: prover.effort.min(Effort::Moderate), ..prover };
        let looks = prover.engine.map(&prover.writers(), |&other| {
            (
                other,
                quick
                    .meet(other, quick.undisturbed_by(other))
                    .map_err(|_| self.race(vec![other], 0, quick.effort).map(Box::new)),
            )
        });
        for (other, look) in looks {
            match look {
                Ok(met) => {
                    harmless.push(other);
                    certificate.extend(met);
                }
                Err(Some(race)) => failures.push(refuted(other, *race)),
                Err(None) => suspects.push(other),
            }
        }
        if !suspects.is_empty() {
            let culprits = self.sift(harmless, &suspects, &mut certificate);
            failures.extend(prover.engine.map(&culprits, |(other, doubt)| {
                match self.longer_race(*other) {
                    Some(race) => refuted(*other, race),
                    None => {
                        self.unknown(*other, doubt.clone().unwrap_or(Reason::NoInterleaving.into()))
                    }
                }
            }));
        }
        let met = certificate
            .into_iter()
            .map(|(other, obligation)| (other, obligation, Answer::Impossible));
        failures.into_iter().chain(met).collect()
    }

    /// If a call is not shown to be right alone, it is proved against nothing that it shares state with.
    fn without_proof(&self, doubt: &Doubt) -> Vec<Decided> {
        let (own, ids) = (self.prover.operation, self.prover.engine.spec.operations.keys());
        let others = ids.filter(|&id| id == own || self.search.footprints.interfere(own, id));
        let decided = others.map(|other| match self.race(vec![other], 0, Effort::Moderate) {
            Some(race) => refuted(other, race),
            None => self.unknown(other, doubt.clone()),
        });
        decided.collect()
    }

    /// Widens the proof to as many of the suspects as it can take, and gives the rest.
    fn sift(
        &self,
        mut allowed: Vec<OperationId>,
        suspects: &[OperationId],
        certificate: &mut Certificate,
    ) -> Vec<(OperationId, Option<Doubt>)> {
        let mut culprits = Vec::new();
        if let Some(Ok(whole)) =
            (suspects.len() > 1).then(|| self.prover.among(&[suspects, &allowed].concat()))
        {
            *certificate = whole;
            return culprits;
        }
        for &suspect in suspects {
            match self.prover.among(&[&[suspect], &allowed[..]].concat()) {
                Ok(wider) => {
                    allowed.push(suspect);
                    *certificate = wider;
                }
                Err(doubt) => culprits.push((suspect, doubt)),
            }
        }
        culprits
    }

    fn race(&self, others: Vec<OperationId>, breaker: usize, effort: Effort) -> Option<Race> {
        self.search.find(
            &Cast { victim: self.prover.operation, others, breaker },
            Aim::Anything,
            Some(effort),
        )
    }

    /// A race that takes a large state, or one or two further calls.
    fn longer_race(&self, breaker: OperationId) -> Option<Race> {
        let (writers, footprints) = (self.prover.writers(), self.search.footprints);
        let ids = self.prover.engine.spec.operations.keys();
        let helpers =
            ids.filter(|&id| writers.contains(&id) || footprints.may_disturb(id, breaker));
        let helpers = helpers.sorted_by_key(|id| !writers.contains(id)).collect_vec();
        let one = helpers.iter().flat_map(|&it| [(vec![breaker, it], 0), (vec![it, breaker], 1)]);
        let two = writers
            .iter()
            .cartesian_product(&writers)
            .flat_map(|(&a, &b)| [(vec![breaker, a, b], 0), (vec![a, breaker, b], 1)]);
        let mut casts = one.chain(two).unique_by(|(others, _)| others.clone()).take(MAX_CASTS);
        let found = casts.find_map(|(others, at)| self.race(others, at, Effort::Minimal));
        found.or_else(|| self.race(vec![breaker], 0, self.prover.effort))
    }

    fn unknown(&self, other: OperationId, doubt: Doubt) -> Decided {
        let first = self.prover.undisturbed_by(other).into_iter().next().map(|it| it.query);
        let query: Query =
            first.unwrap_or_else(|| enabled(&self.prover.engine.spec, &[self.prover.operation]));
        (
            other,
            Obligation { part: Part::Unproved, demand: Demand::Proof, query },
            Answer::Unknown(doubt),
        )
    }
}

fn refuted(other: OperationId, Race { cast, query, found, .. }: Race) -> Decided {
    let obligation =
        Obligation { part: Part::Race(cast.victim_call()), demand: Demand::Proof, query };
    (other, obligation, Answer::Found(Box::new(found)))
}
