//! Routing: calls with the same key go to one replica, and so are never concurrent.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::Need;
use crate::prover::engine::Engine;
use crate::spec::coordination::lock::{Key, LockModel};
use crate::spec::{Expr, OperationId, Type};
use crate::verify::check::Pair;

/// Operations that need no lock among themselves if each call goes to its key's home replica.
#[derive(Clone, Debug)]
pub struct Route {
    pub key_type: Type,
    pub members: Vec<(OperationId, Expr)>,
    /// Operations that conflict with a member, and have no one key of this type.
    pub crossing: Vec<OperationId>,
}

/// The parts that every lock of the operation has in its key.
fn home_keys(model: &LockModel, operation: OperationId) -> Vec<Expr> {
    let keys = model.holds_of(operation).map(|hold| &hold.key).collect_vec();
    let is_in_all = |part: &&Expr| {
        keys.iter().all(|key| {
            key.each.is_none()
                && !key.is_looked_up()
                && key.parts.iter().any(|other| other.same_as(part))
        })
    };
    keys.first().into_iter().flat_map(|key| &key.parts).filter(is_in_all).cloned().collect()
}

pub(super) fn routes(
    engine: &Engine,
    model: &LockModel,
    needs: &mut BTreeMap<Pair, Need>,
) -> Vec<Route> {
    let mut candidates = engine.spec.operations.keys().map(|id| home_keys(model, id)).collect_vec();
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
