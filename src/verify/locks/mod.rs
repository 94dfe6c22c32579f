//! The least coordination that makes a design safe, and its proof.

pub mod audit;
mod choices;
pub mod deadlock;
mod entity;
mod facts;
mod fine;
mod fixes;
mod graph;
mod keys;
mod lookups;
mod names;
mod needs;
mod ownership;
mod prune;
mod route;
mod synthesis;
mod trial;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;

use itertools::Itertools;

pub use facts::Listed;
pub use route::Route;
pub use synthesis::{Alternative, Breadth};

use crate::prover::engine::{Effort, Engine};
use crate::prover::solver::Fault;
use crate::spec::coordination::lock::LockModel;
use crate::spec::coordination::{Coordination, Fix, Restrictions, restriction};
use crate::spec::{OperationId, Spec};
use crate::verify::check::{self, Checker, Footprints, Kind, Pair, Status, Subject, Verdict};
use choices::Choice;
use lookups::Lookups;
use needs::Needs;
use trial::Trial;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Grain {
    /// One lock for each entity or unique key.
    #[default]
    Entity,
    /// As many locks as it takes for no call to wait needlessly.
    Fine,
}

#[derive(Clone, Default)]
pub struct Wishes {
    /// These take exclusive locks only where they must.
    pub hot: Vec<OperationId>,
    pub grain: Grain,
    pub breadth: Breadth,
}

/// What `cec locks` has to say.
#[derive(Clone, Debug)]
pub struct Advice {
    /// For each pair that conflicts, or that could change a looked-up key; best first. The spec is
    /// safe under the first of each.
    pub alternatives: BTreeMap<Pair, Vec<Alternative>>,
    /// The stated locks, and those that are proposed.
    pub model: LockModel,
    /// What else is proposed on a database, the cheapest first.
    pub fixes: Vec<Fix>,
    /// What the locks enforce.
    pub restrictions: Restrictions,
    /// The pairs that are serialised only because nothing finer could be decided.
    pub undecided: Vec<Pair>,
    /// The pairs that are serialised because no key tells their calls apart.
    pub keyless: Vec<Pair>,
    /// The pairs that wait more than the finest plan would make them.
    pub needless_waits: Vec<Pair>,
    /// The checks of the spec under `restrictions`.
    pub proof: Verdict,
    /// An operation, and one that can enable it.
    pub dependencies: Listed<(OperationId, OperationId)>,
    /// The operations whose effect must not be applied twice, at once or after other calls.
    pub not_idempotent: Listed<OperationId>,
    pub routes: Vec<Route>,
}

impl Advice {
    /// Locks and their proof, with nothing more to say.
    fn bare(model: LockModel, proof: Verdict) -> Advice {
        let (
            alternatives,
            fixes,
            restrictions,
            undecided,
            keyless,
            needless_waits,
            dependencies,
            not_idempotent,
            routes,
        ) = Default::default();
        Advice {
            alternatives,
            model,
            fixes,
            restrictions,
            undecided,
            keyless,
            needless_waits,
            proof,
            dependencies,
            not_idempotent,
            routes,
        }
    }

    /// The spec under the locks and the fixes.
    pub fn applied_to(&self, spec: &Spec) -> Spec {
        Coordination { locks: self.model.clone(), ..Coordination::default() }
            .applied_to(&spec.with_fixes(&self.fixes))
    }

    pub fn proposes_anything(&self) -> bool {
        !self.fixes.is_empty() || self.model.holds.iter().any(|hold| hold.is_proposed())
    }
}

/// The best restriction that is quickly shown to remove one conflict.
pub fn remedy(
    engine: &Engine,
    footprints: &Footprints,
    verdict: &Verdict,
    pair: Pair,
) -> Option<Alternative> {
    let mut trial = Trial::of(engine, footprints, pair, verdict.unproved(pair));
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

/// Adds to the `given` coordination, which is that of `engine` and `verdict`, what it lacks. Fails
/// only if Boogie does not work.
pub fn advise(
    engine: &Engine,
    verdict: &Verdict,
    given: &Coordination,
    wishes: &Wishes,
) -> Result<Advice, Fault> {
    if engine.spec.store.is_database() {
        return fixes::advise(engine, verdict, given, wishes);
    }
    let (spec, waivers, lookups) = (&*engine.spec, &given.waivers[..], Lookups::new(engine));
    let is_fixed = |id, key: &_| lookups.is_fixed(id, key);
    let mut needs = needs::of(engine, verdict, waivers, wishes.breadth);
    let secured =
        needs::secure_lookups(engine, verdict, waivers, &mut needs, wishes.breadth, is_fixed);
    let alternatives = needs::safe_conditions(engine, verdict, waivers, &needs, is_fixed)?;
    let trials_engine = secured.as_ref().unwrap_or(engine);
    let mut choices = all_choices(trials_engine, &lookups, &given.locks, &mut needs, wishes.grain);
    let mut undecided: BTreeSet<Pair> = verdict.undecided().into_iter().collect();

    let (model, coarse, proof) = loop {
        choices.extend(undecided.iter().map(|&pair| (pair, vec![Choice::service_wide()])));
        let mut model = given.locks.clone();
        let coarse = assign(spec, &choices, wishes, &mut model);
        prune::prune(trials_engine, &mut model, &mut needs, &undecided);
        names::arrange(spec, &given.locks, &mut model);
        let proof = prove(engine, verdict, &model)?;
        let known = undecided.len();
        undecided.extend(needs::unsettled(&proof, waivers));
        if undecided.len() == known {
            break (model, coarse, proof);
        }
    };
    let (restrictions, stated) = (model.restrictions(), given.locks.restrictions());
    let is_needless = |pair: &Pair| {
        !stated.contains_key(pair) && (coarse.contains(pair) || !choices.contains_key(pair))
    };
    let keyless =
        needs.iter().filter(|(pair, need)| need.is_serialised() && !undecided.contains(pair));
    let keyless = keyless.map(|(pair, _)| *pair).collect();
    // The trials assume the stated locks, so they cannot show that a route replaces those.
    let routes = match stated.is_empty() {
        true => route::routes(trials_engine, &lookups, &model, &mut needs),
        false => Vec::new(),
    };
    Ok(Advice {
        keyless,
        needless_waits: restrictions.keys().copied().filter(is_needless).collect(),
        routes,
        dependencies: facts::dependencies(engine),
        not_idempotent: facts::not_idempotent(engine),
        undecided: undecided.into_iter().collect(),
        alternatives,
        restrictions,
        ..Advice::bare(model, proof)
    })
}

fn all_choices(
    engine: &Engine,
    lookups: &Lookups,
    stated: &LockModel,
    needs: &mut Needs,
    grain: Grain,
) -> BTreeMap<Pair, Vec<Choice>> {
    let cells = needs.values_mut().map(Mutex::new).collect_vec();
    let choices = engine.map(&cells, |cell| {
        let need = &mut **cell.lock().expect("each need has one user");
        let finest = Choice { exclusions: fine::exclusions(&need.alternatives), is_coarse: false };
        let all = if grain == Grain::Fine {
            vec![finest]
        } else {
            choices::of(engine, lookups, stated, need)
        };
        (need.trial.pair, all)
    });
    choices.into_iter().collect()
}

/// Gives the pairs that got a coarser key than would do.
fn assign(
    spec: &Spec,
    choices: &BTreeMap<Pair, Vec<Choice>>,
    Wishes { hot, grain, .. }: &Wishes,
    model: &mut LockModel,
) -> Vec<Pair> {
    let needed = choices.iter().map(|(&pair, all)| (pair, all.clone()));
    let coarse = match grain {
        Grain::Entity => entity::assign(spec, &needed.collect_vec(), hot, model),
        Grain::Fine => {
            let finest = needed.map(|(pair, mut all)| (pair, all.swap_remove(0).exclusions));
            fine::assign(spec, &finest.collect_vec(), hot, model);
            Vec::new()
        }
    };
    // Pruning starts from the end: with the holds of hot operations, and then the coarsest.
    model.holds.sort_by_key(|hold| (hot.contains(&hold.operation), hold.key.parts.is_empty()));
    coarse
}

/// All the checks under the locks, as if a file stated them.
fn prove(engine: &Engine, verdict: &Verdict, locks: &LockModel) -> Result<Verdict, Fault> {
    let coordination = Coordination { locks: locks.clone(), ..Coordination::default() };
    let options = check::Options { earlier: Some(verdict), ..Default::default() };
    check::run(&engine.for_spec(coordination.applied_to(&engine.spec)), &options)
}
