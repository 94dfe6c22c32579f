//! The least coordination that makes a design safe, and its proof.

mod assign;
pub mod audit;
mod facts;
mod keys;
mod route;
mod synthesis;
mod trial;

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

pub use facts::Listed;
pub use route::Route;
pub use synthesis::{Alternative, Breadth};

use crate::prover::engine::{Effort, Engine};
use crate::prover::solver::Fault;
use crate::spec::coordination::lock::{Key, LockModel, Mode};
use crate::spec::coordination::{Coordination, Restrictions, restriction};
use crate::spec::{Expr, OperationId, Spec};
use crate::verify::check::{self, Checker, Footprints, Kind, Pair, Status, Subject, Verdict};
use trial::Trial;

const PAIR_PROOFS: [Kind; 2] = [Kind::Stability, Kind::Commutativity];

/// What `cec locks` has to say.
#[derive(Clone, Debug)]
pub struct Advice {
    /// For each pair that conflicts, or that could change a looked-up key; best first. The spec is
    /// safe under the first of each.
    pub alternatives: BTreeMap<Pair, Vec<Alternative>>,
    pub model: LockModel,
    /// What the locks enforce.
    pub restrictions: Restrictions,
    /// The pairs that are serialised only because nothing finer could be decided.
    pub undecided: Vec<Pair>,
    /// The checks of the spec under `restrictions`.
    pub proof: Verdict,
    /// An operation, and one that can enable it.
    pub dependencies: Listed<(OperationId, OperationId)>,
    /// The operations whose effect must not be applied twice, at once or after other calls.
    pub not_idempotent: Listed<OperationId>,
    pub routes: Vec<Route>,
}

/// A trial of the pair's checks that are not proved, which starts with their counterexamples.
fn trial_of(engine: &Engine, footprints: &Footprints, verdict: &Verdict, pair: Pair) -> Trial {
    let open = verdict
        .of_pair(pair)
        .iter()
        .filter(|check| check.status() != Status::Proved && check.subject.conflict().is_some());
    let mut trial = Trial::new(
        engine,
        footprints,
        pair,
        &open.clone().map(|check| check.subject.kind).collect_vec(),
    );
    trial
        .counterexamples
        .extend(open.filter_map(|check| Some(check.failure()?.found.as_ref()?.model().clone())));
    trial
}

/// The best restriction that is quickly shown to remove one conflict.
pub fn remedy(
    engine: &Engine,
    footprints: &Footprints,
    verdict: &Verdict,
    pair: Pair,
) -> Option<Alternative> {
    let mut trial = trial_of(engine, footprints, verdict, pair);
    trial.effort = Effort::Quick;
    let keeps_its_keys = |alternative: &Alternative| {
        let restrictions = Restrictions::from([(pair, alternative.conjuncts(false))]);
        let restricted = engine.for_spec(restriction::apply(&engine.spec, &restrictions));
        let stability = Subject::new(Kind::Stability, &[pair.0, pair.1]);
        Checker::new(&restricted, Effort::Quick).check(&stability).status() == Status::Proved
    };
    let found = synthesis::alternatives(engine, &mut trial, Breadth::ForLocks, &|_, _| true);
    found.into_iter().find(|it| !it.is_looked_up() || keeps_its_keys(it))
}

/// A pair that needs coordination, and the ways to give it.
struct Need {
    trial: Trial,
    alternatives: Vec<Alternative>,
}

impl Need {
    fn is_serialised(&self) -> bool {
        !self.alternatives.first().is_some_and(Alternative::is_lockable)
    }
}

/// `hot` operations take exclusive locks only where they must. Fails only if Boogie does not work.
pub fn advise(
    engine: &Engine,
    verdict: &Verdict,
    hot: &[OperationId],
    breadth: Breadth,
) -> Result<Advice, Fault> {
    let (spec, footprints) = (&*engine.spec, Footprints::of(&engine.spec));
    let needs = engine.map(&verdict.conflicts(), |&pair| {
        let mut trial = trial_of(engine, &footprints, verdict, pair);
        let alternatives = synthesis::alternatives(engine, &mut trial, breadth, &|_, _| true);
        (pair, Need { trial, alternatives })
    });
    let mut needs: BTreeMap<Pair, Need> = needs.into_iter().collect();
    let with_lookups = secure_lookups(engine, verdict, &mut needs, breadth);
    let alternatives = safe_conditions(engine, verdict, &needs)?;
    let trials_engine = with_lookups.as_ref().unwrap_or(engine);
    let mut undecided: BTreeSet<Pair> = verdict.undecided().into_iter().collect();

    let (model, restrictions, proof) = loop {
        let keyed = needs.iter().filter(|(pair, _)| !undecided.contains(pair));
        let keyed = keyed.map(|(&pair, need)| (pair, assign::exclusions(&need.alternatives)));
        let needed = keyed
            .chain(undecided.iter().map(|&pair| (pair, assign::exclusions(&[]))))
            .collect_vec();
        let mut model = assign::assign(spec, &needed, hot);
        prune(trials_engine, &mut model, &mut needs, &undecided, hot);
        assign::name_locks(spec, &mut model);
        let restrictions = model.restrictions();
        let proof = prove(engine, verdict, &model)?;
        let known = undecided.len();
        undecided.extend(proof.conflicts().into_iter().chain(proof.undecided()));
        if undecided.len() == known {
            break (model, restrictions, proof);
        }
    };
    Ok(Advice {
        routes: route::routes(trials_engine, &model, &mut needs),
        dependencies: facts::dependencies(engine),
        not_idempotent: facts::not_idempotent(engine),
        undecided: undecided.into_iter().collect(),
        alternatives,
        model,
        restrictions,
        proof,
    })
}

/// The conditions to print. One that looks up a key counts only if that key is shown to be stable.
fn safe_conditions(
    engine: &Engine,
    verdict: &Verdict,
    needs: &BTreeMap<Pair, Need>,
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
        Ok([proof.conflicts(), proof.undecided()].concat())
    };
    while table.values().filter_map(|all| all.first()).any(Alternative::is_looked_up) {
        let serialised = table.clone();
        table.extend(failing(&table)?.into_iter().map(|pair| (pair, Vec::new())));
        if table.values().map(Vec::len).eq(serialised.values().map(Vec::len)) {
            break;
        }
    }
    let others =
        table.iter().flat_map(|(&pair, all)| (1..all.len()).rev().map(move |at| (pair, at)));
    for (pair, at) in others.filter(|&(pair, at)| table[&pair][at].is_looked_up()).collect_vec() {
        let mut swapped = table.clone();
        swapped.insert(pair, vec![table[&pair][at].clone()]);
        if !failing(&swapped)?.is_empty() {
            table.entry(pair).or_default().remove(at);
        }
    }
    Ok(table)
}

/// All the checks under the locks, as if a file stated them.
fn prove(engine: &Engine, verdict: &Verdict, locks: &LockModel) -> Result<Verdict, Fault> {
    let coordination = Coordination { locks: locks.clone(), ..Coordination::default() };
    let options = check::Options { earlier: Some(verdict), ..Default::default() };
    check::run(&engine.for_spec(coordination.applied_to(&engine.spec)), &options)
}

/// A looked-up key must not change while its lock is held, which may take locks of its own. Adds
/// those needs, and returns an engine in which the keys must be stable; or, if that would serialise
/// a pair, does without such keys.
fn secure_lookups<'p>(
    engine: &Engine<'p>,
    verdict: &Verdict,
    needs: &mut BTreeMap<Pair, Need>,
    breadth: Breadth,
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
            Some((pair, need.alternatives.first().filter(|best| best.is_looked_up())?))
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
            let is_open = |kind: &Kind| {
                *kind == Kind::Stability
                    || verdict
                        .of_pair(pair)
                        .iter()
                        .any(|c| c.subject.kind == *kind && c.status() != Status::Proved)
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

/// Drops each hold that the others make needless, and shares each that need not be exclusive.
fn prune(
    engine: &Engine,
    model: &mut LockModel,
    needs: &mut BTreeMap<Pair, Need>,
    undecided: &BTreeSet<Pair>,
    hot: &[OperationId],
) {
    let mut suffices = |model: &LockModel, pair: Pair| {
        let restriction = model.restriction(pair);
        if undecided.contains(&pair) {
            return restriction.iter().any(|conjunct| conjunct.same_as(&Expr::bool(false)));
        }
        needs
            .get_mut(&pair)
            .is_none_or(|need| need.trial.suffices(engine, &restriction) == Some(true))
    };
    // The last are tried first: those of hot operations, and then the coarsest.
    model.holds.sort_by_key(|hold| (hot.contains(&hold.operation), hold.key.parts.is_empty()));
    let mut is_changed = true;
    while std::mem::take(&mut is_changed) {
        for at in (0..model.holds.len()).rev() {
            let (pairs, is_exclusive) =
                (model.pairs_of(&model.holds[at]), model.holds[at].mode == Mode::Exclusive);
            let weaker = [None, Some(Mode::Shared)]
                .into_iter()
                .take(1 + usize::from(is_exclusive))
                .map(|mode| model.with(at, mode));
            if let Some(weaker) =
                { weaker }.find(|weaker| pairs.iter().all(|&pair| suffices(weaker, pair)))
            {
                (*model, is_changed) = (weaker, true);
            }
        }
    }
}
