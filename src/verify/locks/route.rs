//! Routing: calls with the same key go to one replica, and so are never concurrent.

use itertools::Itertools;

use super::keys;
use super::lookups::Lookups;
use super::needs::Needs;
use crate::prover::engine::Engine;
use crate::spec::coordination::lock::{Hold, Key, LockModel};
use crate::spec::{Expr, OperationId, Spec, Type};

/// Operations that need no lock among themselves if each call goes to its key's home replica.
#[derive(Clone, Debug)]
pub struct Route {
    pub key_type: Type,
    pub members: Vec<(OperationId, Expr)>,
    /// Operations that conflict with a member, and have no one key of this type.
    pub crossing: Vec<OperationId>,
}

/// The terms that the key of each of the operation's locks tells: its parts, and what they belong to.
fn home_keys(
    spec: &Spec,
    lookups: &Lookups,
    model: &LockModel,
    operation: OperationId,
) -> Vec<Expr> {
    let is_locked = |ty: &Type| model.holds.iter().any(|hold| hold.key.types().contains(&ty));
    let told = model.holds_of(operation).map(|Hold { key, .. }| match key.each {
        Some(_) => Vec::new(),
        None => [key.parts.clone(), keys::owners(spec, &key.parts)].concat(),
    });
    let told = told.collect_vec();
    let is_home = |term: &&Expr| {
        told.iter().all(|terms| terms.iter().any(|other| other.same_as(term)))
            && is_locked(&term.ty)
            && lookups.is_fixed(operation, &Key::of((*term).clone()))
    };
    told.first().into_iter().flatten().filter(is_home).cloned().collect()
}

pub(super) fn routes(
    engine: &Engine,
    lookups: &Lookups,
    model: &LockModel,
    needs: &mut Needs,
) -> Vec<Route> {
    let operations = engine.spec.operations.keys().collect_vec();
    let mut candidates = engine.map(&operations, |&id| home_keys(&engine.spec, lookups, model, id));
    let (mut routes, waiting) = (Vec::new(), model.restrictions().into_keys().collect_vec());
    loop {
        let types = candidates.iter().flatten().map(|key| key.ty.clone()).unique().collect_vec();
        let users = |ty: &Type| {
            candidates.iter().filter(|keys| keys.iter().any(|key| key.ty == *ty)).count()
        };
        let Some(key_type) = types.into_iter().rev().max_by_key(users) else { return routes };
        let mut members: Vec<(OperationId, Expr)> = Vec::new();
        for (id, keys) in engine.spec.operations.keys().zip(&mut candidates) {
            let Some(key) = keys.iter().find(|key| key.ty == key_type).cloned() else { continue };
            let mut is_proved = |(other, theirs): &(OperationId, Expr)| {
                let apart = [Key::of(theirs.clone()).differs_from(&Key::of(key.clone()))];
                needs
                    .get_mut(&(*other, id))
                    .is_none_or(|need| need.trial.suffices(engine, &apart) == Some(true))
            };
            if members.iter().chain([&(id, key.clone())]).all(&mut is_proved) {
                members.push((id, key));
                keys.clear();
            }
            keys.retain(|key| key.ty != key_type);
        }
        let is_member = |id: OperationId| members.iter().any(|(member, _)| *member == id);
        let outsiders = waiting
            .iter()
            .filter(|(a, b)| is_member(*a) != is_member(*b))
            .map(|&(a, b)| if is_member(a) { b } else { a });
        let crossing = outsiders.sorted().dedup().collect_vec();
        if needs.keys().any(|&(a, b)| is_member(a) && is_member(b)) {
            routes.push(Route { key_type, members, crossing });
        }
    }
}
