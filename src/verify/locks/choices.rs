//! The keys by which a plan could keep one pair apart.

use itertools::Itertools;

use super::graph::Exclusions;
use super::lookups::Lookups;
use super::needs::Need;
use super::{fine, keys, names, synthesis};
use crate::prover::engine::Engine;
use crate::spec::coordination::lock::{Key, LockModel};
use crate::spec::{Expr, ExprKind, OperationId, Spec};

#[derive(Clone)]
pub struct Choice {
    pub exclusions: Exclusions,
    /// Whether a finer key would do. Then it is for calls that lock this one anyway.
    pub is_coarse: bool,
}

impl Choice {
    pub fn service_wide() -> Choice {
        Choice { exclusions: vec![Default::default()], is_coarse: false }
    }
}

/// The finest come first.
pub fn of(engine: &Engine, lookups: &Lookups, stated: &LockModel, need: &mut Need) -> Vec<Choice> {
    if need.is_serialised() {
        return vec![Choice::service_wide()];
    }
    let (spec, pair) = (&*engine.spec, need.trial.pair);
    let finest = fine::exclusions(&need.alternatives).into_iter();
    let finest = finest.map(|keys| without_implied_parts(engine, need, keys)).collect_vec();
    let tenants = tenants(engine, lookups, stated, need);
    let scoped = tenants.iter().filter_map(|tenant| within(tenant, &finest)).collect_vec();
    let others = need.alternatives.iter().filter(|it| {
        it.is_lockable()
            && it.identifies()
            && !it.may_move(pair, |id, key| lookups.is_fixed(id, key))
    });
    let others = others.map(|it| it.atoms.iter().map(|atom| atom.keys.clone()).collect());
    let fine = scoped.into_iter().chain([finest]).map(|exclusions: Exclusions| Choice {
        exclusions: exclusions.into_iter().map(|keys| in_order(spec, keys)).collect(),
        is_coarse: false,
    });
    let coarse = others.chain(tenants.into_iter().map(|tenant| vec![tenant]));
    fine.chain(coarse.map(|exclusions| Choice { exclusions, is_coarse: true })).collect()
}

/// A doctor is enough where the doctor tells the clinic.
fn without_implied_parts(engine: &Engine, need: &Need, mut keys: [Key; 2]) -> [Key; 2] {
    for at in (0..keys[0].parts.len()).rev() {
        let mut fewer = keys.clone();
        fewer.iter_mut().for_each(|key| drop(key.parts.remove(at)));
        let [apart, less] = [&keys, &fewer].map(|[one, other]| [one.differs_from(other)]);
        if keys[0].parts.len() > 1 && need.trial.implies(engine, &apart, &less).is_impossible() {
            keys = fewer;
        }
    }
    keys
}

/// The pairs of keys, other than two parameters, that would each do alone and never change.
fn tenants(engine: &Engine, lookups: &Lookups, stated: &LockModel, need: &mut Need) -> Exclusions {
    let (spec, pair) = (&*engine.spec, need.trial.pair);
    let candidates = |id: OperationId| {
        let mut found = keys::identifying(spec, id);
        found.retain(|key| key.each.is_none() && keys::is_entity(spec, &key.parts[0].ty));
        for hold in stated.holds_of(id).filter(|hold| !hold.key.parts.is_empty()) {
            found.extend((!found.iter().any(|it| it.same_as(&hold.key))).then(|| hold.key.clone()));
        }
        found
    };
    let is_parameter =
        |key: &Key| matches!(&key.parts[..], [it] if matches!(it.kind, ExprKind::Param(..)));
    let mut pairs = synthesis::matching(pair, &[pair.0, pair.1].map(candidates));
    pairs.retain(|keys @ [one, other]| {
        let apart = [one.differs_from(other)];
        !keys.iter().all(is_parameter)
            && need.trial.recall(engine, &apart) != Some(false)
            && lookups.is_fixed(pair.0, one)
            && lookups.is_fixed(pair.1, other)
            && need.trial.suffices(engine, &apart) == Some(true)
    });
    pairs
}

/// Each key that does not tell the tenant by itself, as one within the tenant.
fn within(tenant: &[Key; 2], exclusions: &Exclusions) -> Option<Exclusions> {
    let is_independent = |keys: &[Key; 2]| {
        keys.iter().zip(tenant).all(|(key, tenant)| {
            let is_part = |expr: &Expr| key.parts.iter().any(|part| part.same_as(expr));
            key.each.is_none()
                && tenant.each.is_none()
                && !tenant.parts.iter().any(|it| it.contains(&is_part))
        })
    };
    let scoped = |keys: &[Key; 2]| match is_independent(keys) {
        true => [0, 1]
            .map(|at| Key { parts: [&tenant[at].parts[..], &keys[at].parts].concat(), each: None }),
        false => keys.clone(),
    };
    exclusions.iter().any(is_independent).then(|| exclusions.iter().map(scoped).collect())
}

/// Tuples of the same types then make one lock.
fn in_order(spec: &Spec, mut keys: [Key; 2]) -> [Key; 2] {
    keys.iter_mut().for_each(|key| key.parts.sort_by_key(|part| names::place_of(spec, &part.ty)));
    keys
}
