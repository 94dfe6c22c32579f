//! Takes from a plan what it does not need.

use std::collections::BTreeSet;

use super::needs::Needs;
use crate::prover::engine::Engine;
use crate::spec::Expr;
use crate::spec::coordination::lock::{LockModel, Mode};
use crate::verify::check::Pair;

/// Drops each proposed hold that the others make needless, and shares each that need not be
/// exclusive. The last are tried first.
pub fn prune(
    engine: &Engine,
    model: &mut LockModel,
    needs: &mut Needs,
    undecided: &BTreeSet<Pair>,
) {
    let mut suffices = |model: &LockModel, pairs: &[Pair]| {
        let mut open = Vec::new();
        for pair in pairs {
            let restriction = model.restriction(*pair);
            let known = match needs.get(pair) {
                _ if undecided.contains(pair) => {
                    Some(restriction.iter().any(|it| it.same_as(&Expr::bool(false))))
                }
                Some(need) => need.trial.recall(engine, &restriction),
                None => Some(true),
            };
            match known {
                Some(false) => return false,
                Some(true) => {}
                None => open.push((pair, restriction)),
            }
        }
        open.iter().all(|(pair, restriction)| {
            needs
                .get_mut(pair)
                .is_some_and(|it| it.trial.suffices(engine, restriction) == Some(true))
        })
    };
    let mut is_changed = true;
    while std::mem::take(&mut is_changed) {
        for at in (0..model.holds.len()).rev() {
            let hold = &model.holds[at];
            let steps = match hold.mode {
                _ if !hold.is_proposed() => &[][..],
                Mode::Shared => &[None],
                Mode::Exclusive => &[None, Some(Mode::Shared)],
            };
            let pairs = model.pairs_of(hold);
            let weaker =
                steps.iter().map(|&mode| model.with(at, mode)).find(|it| suffices(it, &pairs));
            if let Some(weaker) = weaker {
                (*model, is_changed) = (weaker, true);
            }
        }
    }
}
