//! The pairs that need coordination, and the conditions that would do for each.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::synthesis::{self, Alternative, Breadth};
use super::trial::{PAIR_PROOFS, Trial};
use crate::prover::engine::Engine;
use crate::prover::solver::Fault;
use crate::spec::coordination::lock::Key;
use crate::spec::coordination::{Restrictions, Waiver, restriction};
use crate::spec::{Expr, OperationId, Spec};
use crate::verify::check::{self, Check, Footprints, Kind, Pair, Subject, Verdict};

pub type Needs = BTreeMap<Pair, Need>;

/// A pair that needs coordination, and the ways to give it.
pub struct Need {
    pub trial: Trial,
    pub alternatives: Vec<Alternative>,
}

impl Need {
    pub fn is_serialised(&self) -> bool {
        !self.alternatives.first().is_some_and(Alternative::is_lockable)
    }
}

/// The checks of a pair that are neither proved nor waived.
fn open_checks<'a>(
    verdict: &'a Verdict,
    waivers: &'a [Waiver],
    pair: Pair,
) -> impl Iterator<Item = &'a Check> + Clone {
    verdict.unproved(pair).filter(|check| check.subject.waiver(waivers).is_none())
}

/// The pairs that keep a spec from being safe, but for the waivers.
pub fn unsettled(verdict: &Verdict, waivers: &[Waiver]) -> Vec<Pair> {
    let mut pairs = verdict.conflicts();
    pairs.retain(|&pair| open_checks(verdict, waivers, pair).next().is_some());
    [pairs, verdict.undecided()].concat()
}

pub fn of(engine: &Engine, verdict: &Verdict, waivers: &[Waiver], breadth: Breadth) -> Needs {
    let footprints = Footprints::of(&engine.spec);
    let mut conflicts = verdict.conflicts();
    conflicts.retain(|&pair| open_checks(verdict, waivers, pair).next().is_some());
    let needs = engine.map(&conflicts, |&pair| {
        let mut trial = Trial::of(engine, &footprints, pair, open_checks(verdict, waivers, pair));
        let alternatives = synthesis::alternatives(engine, &mut trial, breadth, &|_, _| true);
        (pair, Need { trial, alternatives })
    });
    needs.into_iter().collect()
}

/// The conditions to print. One that looks up a key counts only if that key is shown to be stable.
pub fn safe_conditions(
    engine: &Engine,
    verdict: &Verdict,
    waivers: &[Waiver],
    needs: &Needs,
    is_fixed: impl Fn(OperationId, &Key) -> bool,
) -> Result<BTreeMap<Pair, Vec<Alternative>>, Fault> {
    let mut table: BTreeMap<Pair, Vec<Alternative>> =
        needs.iter().map(|(&pair, need)| (pair, need.alternatives.clone())).collect();
    let undecided = verdict.undecided();
    let failing = |table: &BTreeMap<Pair, Vec<Alternative>>| -> Result<Vec<Pair>, Fault> {
        let never = || vec![Expr::bool(false)];
        let firsts = table.iter().map(|(&pair, all)| {
            (pair, all.first().map_or_else(never, |first| first.conjuncts(false)))
        });
        let restrictions = firsts.chain(undecided.iter().map(|&pair| (pair, never()))).collect();
        let restricted = engine.for_spec(restriction::apply(&engine.spec, &restrictions));
        let options = check::Options { earlier: Some(verdict), ..Default::default() };
        let proof = check::run(&restricted, &options)?;
        Ok(unsettled(&proof, waivers))
    };
    while table
        .iter()
        .any(|(&pair, all)| all.first().is_some_and(|it| it.may_move(pair, &is_fixed)))
    {
        let serialised = table.clone();
        table.extend(failing(&table)?.into_iter().map(|pair| (pair, Vec::new())));
        if table.values().map(Vec::len).eq(serialised.values().map(Vec::len)) {
            break;
        }
    }
    let others =
        table.iter().flat_map(|(&pair, all)| (1..all.len()).rev().map(move |at| (pair, at)));
    for (pair, at) in
        others.filter(|&(pair, at)| table[&pair][at].may_move(pair, &is_fixed)).collect_vec()
    {
        let mut swapped = table.clone();
        swapped.insert(pair, vec![table[&pair][at].clone()]);
        if !failing(&swapped)?.is_empty() {
            table.entry(pair).or_default().remove(at);
        }
    }
    Ok(table)
}

/// A looked-up key must not change while its lock is held, which may take locks of its own. Adds
/// those needs, and returns an engine in which the keys must be stable; or, if that would serialise
/// a pair, does without such keys.
pub fn secure_lookups<'p>(
    engine: &Engine<'p>,
    verdict: &Verdict,
    waivers: &[Waiver],
    needs: &mut Needs,
    breadth: Breadth,
    is_fixed: impl Fn(OperationId, &Key) -> bool,
) -> Option<Engine<'p>> {
    let mut refused: BTreeSet<OperationId> = BTreeSet::new();
    loop {
        for (&(first, second), need) in needs.iter_mut() {
            need.alternatives.retain(|alternative| {
                let is_refused = |id, key: &Key| refused.contains(&id) && key.is_looked_up();
                !alternative.atoms.iter().any(|atom| {
                    is_refused(first, &atom.keys[0]) || is_refused(second, &atom.keys[1])
                })
            });
        }
        let chosen = needs.iter().filter_map(|(&pair, need)| {
            Some((pair, need.alternatives.first().filter(|best| best.may_move(pair, &is_fixed))?))
        });
        let lookups: Restrictions =
            chosen.map(|(pair, best)| (pair, best.conjuncts(false))).collect();
        if lookups.is_empty() {
            return None;
        }
        let stable = engine.for_spec(Spec {
            restrictions: engine.spec.restrictions.clone(),
            ..restriction::apply(&engine.spec, &lookups)
        });
        let footprints = Footprints::of(&stable.spec);
        let added = |id: OperationId| {
            &stable.spec.operations[id].requires[engine.spec.operations[id].requires.len()..]
        };
        let threatens = |writer: OperationId, reader: OperationId| {
            added(reader)
                .iter()
                .flat_map(Expr::variables)
                .any(|variable| stable.spec.operations[writer].modifies.contains(&variable))
        };
        let affected = check::pairs(&stable.spec)
            .filter(|&(a, b)| threatens(a, b) || threatens(b, a) || lookups.contains_key(&(a, b)));
        let was_chosen = |id: OperationId, key: &Key| {
            let atoms =
                needs.iter().filter_map(|(pair, need)| Some((pair, need.alternatives.first()?)));
            let mut keys = atoms.flat_map(|(pair, best)| {
                best.atoms.iter().flat_map(|atom| [pair.0, pair.1].into_iter().zip(&atom.keys))
            });
            keys.any(|(of, chosen)| of == id && chosen.same_as(key))
        };
        let revised = stable.map(&affected.collect_vec(), |&pair| {
            let is_open = |&kind: &Kind| {
                let subject = Subject::new(kind, &[pair.0, pair.1]);
                subject.waiver(waivers).is_none()
                    && (kind == Kind::Stability
                        || verdict.unproved(pair).any(|it| it.subject == subject))
            };
            let mut trial = Trial::new(
                &stable,
                &footprints,
                pair,
                &PAIR_PROOFS.into_iter().filter(is_open).collect_vec(),
            );
            (trial.suffices(&stable, &[]) != Some(true)).then(|| {
                let alternatives =
                    synthesis::alternatives(&stable, &mut trial, breadth, &was_chosen);
                (pair, Need { trial, alternatives })
            })
        });
        let revised = revised.into_iter().flatten().collect_vec();
        let worse = revised.iter().filter(|(pair, need)| {
            need.is_serialised() && !needs.get(pair).is_some_and(Need::is_serialised)
        });
        let blamed = worse
            .flat_map(|((a, b), _)| [*a, *b])
            .filter(|&id| !added(id).is_empty())
            .collect_vec();
        if blamed.is_empty() {
            needs.extend(revised);
            return Some(stable);
        } else if blamed.iter().all(|id| refused.contains(id)) {
            refused.extend(engine.spec.operations.keys());
        }
        refused.extend(blamed);
    }
}
