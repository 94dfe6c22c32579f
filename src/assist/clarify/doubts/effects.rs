//! Other effects: to add and not to overwrite, to undo all and not a part, to refuse and not to clamp.

use itertools::Itertools;

use super::{Doubt, Doubter, worth};
use crate::assist::variants::guards::zero;
use crate::assist::variants::updates::{Change, Update};
use crate::assist::variants::vocabulary::{is_closed, is_param, mentions};
use crate::assist::variants::weight;
use crate::spec::{BinaryOp, Expr, Side};

/// An operation whose name begins so says that it replaces a value.
const REPLACING_VERBS: [&str; 9] =
    ["set", "change", "update", "edit", "adjust", "move", "resize", "reprice", "reschedule"];

impl Doubter<'_> {
    /// A number is stored where there is one already.
    pub(super) fn about_overwriting(&self) -> Vec<Doubt> {
        let Self { vocabulary, variants, .. } = self;
        let writes = self.writes_of(vocabulary.operation);
        let name = vocabulary.operation.name.to_lowercase();
        if REPLACING_VERBS.iter().any(|verb| name.starts_with(verb))
            || self.creates(vocabulary.operation)
            || writes.iter().any(|update| self.is_checked(&update.target))
        {
            return Vec::new();
        }
        let stores =
            vocabulary.updates.iter().filter(|it| it.value.ty.is_number() && is_param(&it.value));
        let doubts = stores.filter(|it| is_closed(&it.target) && !self.is_correction(it)).map(
            |Update { target, value, .. }| {
                let situation = Expr::binary(BinaryOp::Gt, target.clone(), zero(&target.ty));
                let mut doubt = self.refusal(situation, worth::DESIGN, target);
                doubt.edits.splice(0..0, variants.accumulating(target, value));
                doubt
            },
        );
        doubts.take(1).collect()
    }

    /// Whether it stores anew what a row was made with, and what nothing adds to or takes from.
    fn is_correction(&self, update: &Update) -> bool {
        let (column, siblings) = (update.column(self.spec), &self.vocabulary.siblings);
        let writes = |sibling| {
            self.writes_of(sibling).into_iter().filter(|it| it.column(self.spec) == column)
        };
        siblings.iter().any(|it| self.creates(it) && writes(it).next().is_some())
            && siblings.iter().all(|it| writes(it).all(|write| write.step().is_none()))
    }

    /// The operation undoes one update of a sibling, and leaves another.
    pub(super) fn about_undoing(&self) -> Vec<Doubt> {
        let mut doubts = Vec::new();
        for sibling in &self.vocabulary.siblings {
            let theirs = Update::all_of(self.spec, sibling);
            for (done, left) in theirs.iter().cartesian_product(&theirs) {
                let params = (0..sibling.params.len()).map(|at| sibling.param(Side::First, at));
                let is_in = |update: &Update, param: &Expr| {
                    update.expressions().any(|it| mentions(it, param))
                };
                let is_ignored =
                    !self.vocabulary.operation.modifies.contains(&left.column(self.spec).variable);
                if !is_ignored || !{ params }.all(|it| !is_in(left, &it) || is_in(done, &it)) {
                    continue;
                }
                let translations = self.vocabulary.translations(
                    sibling,
                    &done.expressions().collect_vec(),
                    |_| true,
                );
                let translation = translations.iter().find(|it| self.is_undone(&done.map(it)));
                doubts.extend(translation.and_then(|it| self.undoing(&left.map(it))));
            }
        }
        doubts
    }

    /// Whether the operation clears what `done` sets, or takes away what it adds.
    fn is_undone(&self, done: &Update) -> bool {
        let clears = |own: &Update| match (own.step(), done.step()) {
            (Some((BinaryOp::Sub, taken)), Some((BinaryOp::Add, added))) => taken.same_as(&added),
            _ => {
                own.change(self.spec).is_reset()
                    && Some(own.change(self.spec)) == done.change(self.spec).inverse()
            }
        };
        self.vocabulary.updates.iter().any(|own| own.target.same_as(&done.target) && clears(own))
    }

    fn undoing(&self, left: &Update) -> Option<Doubt> {
        let (op, amount) =
            left.step().filter(|_| left.bound.is_empty() && left.conditions.is_empty())?;
        // A total that nothing else ever changes back is a record of the past.
        let back = left.change(self.spec).inverse()?;
        let mut others = self.vocabulary.siblings.iter().flat_map(|it| self.writes_of(it));
        let is_balance = others.any(|it| {
            it.column(self.spec) == left.column(self.spec) && it.change(self.spec) == back
        });
        let worth = if is_balance || back == Change::Rises { worth::DESIGN } else { worth::REMOTE };
        let op = if op == BinaryOp::Add { BinaryOp::Sub } else { BinaryOp::Add };
        let update =
            Update::new(left.target.clone(), Expr::binary(op, left.target.clone(), amount));
        let edits = vec![self.variants.updating(&update, weight::INVENTION)?];
        Some(Doubt { situation: Expr::bool(true), edits, worth, topic: self.topic(&left.target) })
    }

    /// An amount that is too large is cut down.
    pub(super) fn about_clamps(&self) -> Vec<Doubt> {
        let updates = &self.vocabulary.updates;
        let clamps = updates.iter().filter(|clamp| {
            let mut beside = updates.iter().filter(|it| it.target.same_as(&clamp.target));
            clamp.bound.is_empty()
                && !clamp.value.contains(&|it| is_param(it) && it.ty.is_number())
                && beside.any(|it| it.step().is_some_and(|(_, amount)| is_param(&amount)))
        });
        let doubts = clamps.filter_map(|clamp| {
            let [condition] = &clamp.conditions[..] else { return None };
            let situation = condition.opposite().opposite();
            Some(self.refusal(situation, worth::DESIGN, &clamp.target))
        });
        doubts.collect()
    }
}
