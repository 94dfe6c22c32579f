//! Finds the coordination that a team states and does not need.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::synthesis::{self, Breadth};
use super::trial::{PAIR_PROOFS, Trial};
use crate::prover::engine::Engine;
use crate::spec::coordination::lock::{LockModel, Mode};
use crate::spec::coordination::restriction::by_position;
use crate::spec::coordination::{Coordination, Stated, Waiver};
use crate::spec::{Expr, Spec};
use crate::text::diagnostic::Diagnostic;
use crate::verify::check::{Footprints, Pair, Verdict};

/// `engine` and `verdict` are those of the spec under `coordination`.
pub fn audit(engine: &Engine, verdict: &Verdict, coordination: &Coordination) -> Vec<Diagnostic> {
    let (conflicts, undecided) = (verdict.conflicts(), verdict.undecided());
    let is_proved =
        |pair: &Pair| conflicts.binary_search(pair).is_err() && !undecided.contains(pair);
    let is_needless = |waiver: &&Waiver| {
        let mut unproved = verdict.unproved(waiver.pair);
        unproved.all(|check| check.subject.waiver(std::slice::from_ref(waiver)).is_none())
    };
    let needless_waivers = coordination.waivers.iter().filter(is_needless).map(|waiver| {
        let how = if is_proved(&waiver.pair) { "" } else { " in the way that is waived" };
        let message = format!("{} no longer conflict{how}", names(&engine.spec, waiver.pair));
        Diagnostic::warning("needless-waiver", message)
            .at(waiver.span, "nothing to waive")
            .help("remove the waiver, so that it cannot hide a new conflict")
    });
    let mut found = needless_waivers.collect_vec();
    // On a database, a trial cannot tell which pairs a lock is needed for.
    if engine.spec.store.is_database()
        || coordination.stated.is_empty() && coordination.locks.holds.is_empty()
    {
        return found;
    }
    // The keys that are looked up must stay stable, whichever restriction is left out.
    let bare = engine.for_spec(Spec { restrictions: BTreeMap::new(), ..Spec::clone(&engine.spec) });
    let auditor = Auditor { engine: &bare, footprints: Footprints::of(&bare.spec), coordination };
    let stated = coordination
        .stated
        .iter()
        .enumerate()
        .filter(|(_, stated)| is_proved(&stated.pair))
        .collect_vec();
    let notes = bare.map(&stated, |(at, stated)| auditor.restriction(*at, stated));
    // A restriction that is advised against may be gone, so no lock is needless for its sake.
    let mut kept = coordination.clone();
    for ((at, _), _) in stated.iter().zip(&notes).rev().filter(|(_, note)| note.is_some()) {
        kept.stated.remove(*at);
    }
    found.extend(notes.into_iter().flatten());
    found.extend(Auditor { coordination: &kept, ..auditor }.locks(&is_proved));
    found
}

fn names(spec: &Spec, (first, second): Pair) -> String {
    format!("`{}` and `{}`", spec.operations[first].name, spec.operations[second].name)
}

struct Auditor<'a> {
    engine: &'a Engine<'a>,
    footprints: Footprints,
    coordination: &'a Coordination,
}

impl Auditor<'_> {
    fn trial(&self, pair: Pair) -> Trial {
        Trial::new(self.engine, &self.footprints, pair, &PAIR_PROOFS)
    }

    /// What `locks` and the first `count` entries of the restrictions file say of a pair.
    fn restrictions(&self, pair: Pair, locks: &LockModel, count: usize) -> Vec<Expr> {
        let stated =
            self.coordination.stated.iter().take(count).filter(|stated| stated.pair == pair);
        stated
            .flat_map(|stated| stated.conjuncts.iter().cloned())
            .chain(locks.restriction(pair))
            .collect()
    }

    /// An entry is judged against the earlier ones only, so that all this advice can be followed.
    fn restriction(&self, at: usize, stated: &Stated) -> Option<Diagnostic> {
        let (engine, spec, pair) = (self.engine, &*self.engine.spec, stated.pair);
        let (mut trial, given) =
            (self.trial(pair), self.restrictions(pair, &self.coordination.locks, at));
        if trial.suffices(engine, &given)? {
            let note = Diagnostic::note(
                "needless-restriction",
                format!("{} do not need this restriction", names(spec, pair)),
            );
            return Some(note.at(stated.span, "they do not conflict without it"));
        }
        let is_one_of_many =
            self.coordination.stated.iter().filter(|other| other.pair == pair).count() > 1;
        let fewer = stated
            .conjuncts
            .iter()
            .cloned()
            .combinations(stated.conjuncts.len() - 1)
            .filter(|rest| !rest.is_empty());
        let fewer =
            fewer.take(8).filter(|rest| trial.suffices(engine, rest) == Some(true)).collect_vec();
        let minimal = synthesis::alternatives(engine, &mut trial, Breadth::ForLocks, &|_, _| false);
        let minimal = minimal
            .iter()
            .filter(|found| found.identifies() || !found.is_lockable())
            .map(|found| found.conjuncts(pair.0 == pair.1));
        let weaker = minimal
            .chain(fewer)
            .find(|other| !is_one_of_many && trial.is_weaker(engine, other, &stated.conjuncts))?;
        let text = weaker
            .iter()
            .map(|conjunct| format!("\"{}\"", by_position(spec, pair, conjunct)))
            .join(", ");
        let note = Diagnostic::note(
            "strong-restriction",
            format!("the restriction of {} is stronger than needed", names(spec, pair)),
        );
        let first = &spec.operations[pair.0].name;
        Some(
            note.at(stated.span, "forbids more than it must")
                .help(format!("`[{text}]` is enough, with `{first}` as `operation1`")),
        )
    }

    /// Each finding assumes that the earlier ones are followed, so that all of them can be.
    fn locks(&self, is_proved: &dyn Fn(&Pair) -> bool) -> Vec<Diagnostic> {
        let (mut model, mut trials, mut found) =
            (self.coordination.locks.clone(), BTreeMap::new(), Vec::new());
        for at in (0..model.holds.len()).rev() {
            let (hold, pairs) = (model.holds[at].clone(), model.pairs_of(&model.holds[at]));
            let mut suffices = |weaker: &LockModel| {
                pairs.iter().all(|&pair| {
                    let trial = trials.entry(pair).or_insert_with(|| self.trial(pair));
                    is_proved(&pair)
                        && trial.suffices(self.engine, &self.restrictions(pair, weaker, usize::MAX))
                            == Some(true)
                })
            };
            let (operation, lock) = (
                &self.engine.spec.operations[hold.operation].name,
                model.show(&self.engine.spec, &hold),
            );
            let is_short_of_locks =
                self.engine.spec.operations.keys().any(|other| {
                    !is_proved(&(other.min(hold.operation), other.max(hold.operation)))
                });
            let (message, weaker) =
                match [None, Some(Mode::Shared)].map(|mode| model.with(at, mode)) {
                    _ if is_short_of_locks => continue,
                    [dropped, _] if suffices(&dropped) => {
                        (format!("`{operation}` does not need the lock `{lock}`"), dropped)
                    }
                    [_, shared] if hold.mode == Mode::Exclusive && suffices(&shared) => {
                        (format!("`{operation}` could take the lock `{lock}` shared"), shared)
                    }
                    _ => continue,
                };
            found.push(
                Diagnostic::note("needless-lock", message).at(hold.span, "no conflict comes back"),
            );
            model = weaker;
        }
        found.reverse();
        found
    }
}
