//! Odd arguments: a negative amount, one key twice, somebody else's row.

use super::{Doubt, Doubter, worth};
use crate::assist::variants::guards::zero;
use crate::assist::variants::updates::{Update, keys_of};
use crate::assist::variants::vocabulary::{mentions, order};
use crate::assist::variants::weight;
use crate::spec::{BinaryOp, Expr, ExprKind};

impl Doubter<'_> {
    /// A negative number that is added or stored; and zero, if the call then does nothing.
    pub(super) fn about_signs(&self) -> Vec<Doubt> {
        let (operation, mut doubts) = (self.vocabulary.operation, Vec::new());
        let (checks, writes) = (self.checks_of(operation), self.writes_of(operation));
        for param in self.vocabulary.arguments().iter().filter(|it| it.ty.is_number()) {
            let compared = |op| Expr::binary(op, param.clone(), zero(&param.ty));
            let positive =
                || self.variants.requiring(&compared(BinaryOp::Gt), weight::PRECONDITION);
            let adds_it =
                |it: &Update| it.step().is_some_and(|(_, amount)| is_factor(param, &amount));
            let has_floor = checks.iter().filter_map(order).any(|(_, high, _)| high.same_as(param));
            let is_added = writes.iter().any(adds_it);
            if !has_floor && (is_added || writes.iter().any(|it| is_factor(param, &it.value))) {
                let worth = if is_added { worth::LIKELY } else { worth::DESIGN };
                let mut doubt = self.refusal(compared(BinaryOp::Lt), worth, param);
                doubt.edits.push(positive());
                doubts.push(doubt);
            }
            if is_added && writes.iter().all(adds_it) {
                let mut doubt = self.refusal(compared(BinaryOp::Eq), worth::REMOTE, param);
                doubt.edits.insert(0, positive());
                doubts.push(doubt);
            }
        }
        doubts
    }

    pub(super) fn about_same_keys(&self) -> Vec<Doubt> {
        let doubts = self.vocabulary.distinctions().into_iter().map(|distinction| {
            // One who only authorises a call may well do so for themselves.
            let are_both_used =
                distinction.children().into_iter().all(|it| self.vocabulary.is_in_effect(it));
            let worth = if are_both_used { worth::LIKELY } else { worth::DESIGN };
            self.refusal(distinction.opposite(), worth, &distinction)
        });
        doubts.collect()
    }

    /// Whether an argument must be the one on record, or must not be.
    pub(super) fn about_callers(&self) -> Vec<Doubt> {
        let writes = self.writes_of(self.vocabulary.operation);
        let of_siblings = self.vocabulary.guards_of_siblings();
        let doubts = self.vocabulary.matches_with_state().into_iter().filter_map(|matches| {
            let ExprKind::Binary(_, entry, value) = &matches.kind else { return None };
            let param = self.vocabulary.arguments().iter().find(|it| mentions(value, it))?;
            self.records().find(|(place, _)| place.same_as(entry))?;
            let is_stored = |it: &Update| it.target.same_as(entry) && mentions(&it.value, param);
            let checks = self.checks_of(self.vocabulary.operation);
            let names_owner = |check: &Expr| {
                matches!(check.kind, ExprKind::Binary(BinaryOp::Eq, ..))
                    && check
                        .children()
                        .into_iter()
                        .any(|side| side.same_as(param) || side.same_as(value))
            };
            let is_settled = checks
                .iter()
                .any(|it| names_owner(it) || mentions(it, entry) && mentions(it, param));
            if is_settled || writes.iter().any(is_stored) || mentions(entry, param) {
                return None;
            }
            let is_required = |guard: &Expr| of_siblings.iter().any(|(it, _)| it.same_as(guard));
            let releases = |it: &Update| {
                it.change(self.spec).is_reset() && self.have_one_key(&it.target, entry)
            };
            let is_only_named = !self.vocabulary.is_in_effect(param);
            let (situation, worth) = if is_only_named && !self.is_checked(param) {
                (matches.opposite(), worth::LIKELY)
            } else if is_only_named && !is_required(&matches.opposite())
                || writes.iter().any(releases)
            {
                (matches.opposite(), worth::DESIGN)
            } else if is_required(&matches.opposite()) || self.takes_part(param, entry) {
                (matches.clone(), worth::DESIGN)
            } else {
                return None;
            };
            Some(self.refusal(situation, worth, param))
        });
        doubts.collect()
    }

    /// Whether the effect only records `param` beside `entry`, as a reviewer beside the author.
    fn takes_part(&self, param: &Expr, entry: &Expr) -> bool {
        let [key] = keys_of(self.spec, entry)[..] else { return false };
        let writes = self.writes_of(self.vocabulary.operation);
        let records = |it: &Update| {
            mentions(&it.target, key) && (mentions(&it.target, param) || mentions(&it.value, param))
        };
        writes.iter().any(records)
            && !self.vocabulary.is_in_effect(entry)
            && !self.creates(self.vocabulary.operation)
    }
}

fn is_factor(param: &Expr, product: &Expr) -> bool {
    match &product.kind {
        ExprKind::Binary(BinaryOp::Mul, left, right) => {
            is_factor(param, left) || is_factor(param, right)
        }
        _ => product.same_as(param),
    }
}
