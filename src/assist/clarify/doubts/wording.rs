//! What is written, where it looks like a slip or decides a tie.

use std::ops::Range;

use itertools::Itertools;

use super::{Doubt, Doubter, worth};
use crate::assist::variants::edit::insertion;
use crate::assist::variants::updates::{Column, places_in};
use crate::assist::variants::vocabulary::{guards_of, is_closed, is_param, order};
use crate::assist::variants::{Edit, weight};
use crate::spec::rewrite::inline;
use crate::spec::{BinaryOp, Binder, Expr, ExprKind, Type};

impl Doubter<'_> {
    pub(super) fn about_wording(&self) -> Vec<Doubt> {
        let (mutations, mut doubts) = (self.variants.mutations(), Vec::new());
        for guard in guards_of(self.vocabulary.operation) {
            doubts.extend(self.about_bound(guard, &mutations));
            doubts.extend(self.about_exception(guard));
            doubts.extend(self.about_quantifier(guard, &mutations));
        }
        for update in &self.vocabulary.updates {
            for expr in update.conditions.iter().chain([&update.value]) {
                expr.walk(&mut |part| {
                    doubts.extend(self.about_branch(part, &mutations));
                    doubts.extend(self.about_rounding(part));
                });
            }
        }
        doubts
    }

    /// The comparison with `<` for `<=` or the reverse, where its sides are equal.
    fn tie(&self, comparison: &Expr, worth: u32, mutations: &[Edit]) -> Option<Doubt> {
        let ExprKind::Binary(_, left, right) = &comparison.kind else { return None };
        let edit = edit_in(
            mutations,
            left.span.range().end..right.span.range().start,
            weight::COMPARATIVE,
        )?;
        let situation = Expr::binary(BinaryOp::Eq, left.clone(), right.clone());
        Some(Doubt { topic: self.topic(&situation), situation, edits: vec![edit], worth })
    }

    /// A strict bound that stops short of the invariant's, or that refuses two equal arguments.
    fn about_bound(&self, guard: &Expr, mutations: &[Edit]) -> Option<Doubt> {
        let (low, high, true) = order(guard)? else { return None };
        let stepped = self.vocabulary.updates.iter().filter(|it| it.step().is_some());
        let stepped = stepped.map(|update| update.column(self.spec)).collect_vec();
        let columns = |side: &Expr| {
            let columns =
                places_in(self.spec, side).into_iter().filter_map(|it| Column::of(self.spec, it));
            columns.filter(|column| stepped.contains(column)).collect_vec()
        };
        let share =
            |one: &Expr, other: &Expr| columns(one).iter().any(|it| columns(other).contains(it));
        let is_like =
            |bound: &Expr| order(bound).is_some_and(|it| share(low, it.0) || share(high, it.1));
        let invariant = self.spec.invariant.iter().map(|it| inline(self.spec, it, &|_| true));
        if { invariant }.any(|conjunct| conjunct.contains(&is_like)) {
            return self.tie(guard, worth::LIKELY, mutations);
        }
        self.tie(guard, worth::REMOTE, mutations).filter(|_| is_param(low) && is_param(high))
    }

    /// Who wins when an argument equals what is on record.
    fn about_branch(&self, condition: &Expr, mutations: &[Edit]) -> Option<Doubt> {
        let (low, high, _) = order(condition).filter(|_| is_closed(condition))?;
        let is_contest = [(low, high), (high, low)]
            .iter()
            .any(|(it, other)| is_param(it) && !other.variables().is_empty());
        self.tie(condition, worth::REMOTE, mutations).filter(|_| is_contest)
    }

    /// A call that only the last alternative allows, as the administrator's in `!locked || admin`.
    fn about_exception(&self, guard: &Expr) -> Option<Doubt> {
        let ExprKind::Or(cases) = &guard.kind else { return None };
        let (exception, rules) = cases.split_last()?;
        let is_flag =
            |it: &Expr| places_in(self.spec, it).iter().any(|place| place.ty == Type::Bool);
        let situation = rules.iter().map(Expr::opposite).chain([exception.clone()]);
        cases
            .iter()
            .all(is_flag)
            .then(|| self.refusal(Expr::all(situation.collect()), worth::REMOTE, guard))
    }

    /// That every key has a flag is a strong demand, and may stand for "some".
    fn about_quantifier(&self, guard: &Expr, mutations: &[Edit]) -> Option<Doubt> {
        let ExprKind::Bind { binder: Binder::Forall, body, .. } = &guard.kind else { return None };
        Column::of(self.spec, body)?;
        let edits = vec![edit_in(mutations, guard.span.range(), weight::QUANTIFIER)?];
        Some(Doubt {
            situation: guard.negated(),
            edits,
            worth: worth::REMOTE,
            topic: self.topic(body),
        })
    }

    fn about_rounding(&self, quotient: &Expr) -> Option<Doubt> {
        let ExprKind::Binary(BinaryOp::Div, whole, parts) = &quotient.kind else { return None };
        let span = self.variants.span_of(quotient).filter(|_| is_closed(quotient))?;
        let rest = Expr::binary(BinaryOp::Mod, whole.clone(), parts.clone());
        let situation = Expr::binary(BinaryOp::Ne, rest, Expr::int(0));
        // Division rounds down, so the negated quotient of the negation rounds up.
        let splices = vec![insertion(span.start, "(-((-1) * "), insertion(span.end, "))")];
        let summary = format!("round `{}` up", self.variants.show(quotient));
        let edits = vec![Edit::new(weight::ARITHMETIC, summary, splices)];
        Some(Doubt { topic: self.topic(&situation), situation, edits, worth: worth::DESIGN })
    }
}

fn edit_in(mutations: &[Edit], range: Range<usize>, weight: u32) -> Option<Edit> {
    let is_inside = |edit: &Edit| edit.splices.iter().all(|(at, _)| range.contains(&at.start));
    mutations.iter().find(|edit| edit.weight == weight && is_inside(edit)).cloned()
}
