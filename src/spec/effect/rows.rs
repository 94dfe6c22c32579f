//! Takes an assignment apart into writes of rows: entries at their full key.

use itertools::Itertools;

use super::{Place, Region};
use crate::spec::rewrite::{Aliasing, inline, simplified, substitute_one};
use crate::spec::{BinaryOp, Expr, ExprKind, Local, Spec, Time};
use crate::text::source::Span;

/// One statement that writes a row, or a row for each value of `bound`.
///
/// In its expressions the old state is what is committed, and the new state has the call's earlier
/// writes on top of that. The row itself is read only through `own`.
#[derive(Clone, Debug)]
pub struct RowWrite {
    /// Each is a key of the row.
    pub bound: Vec<Local>,
    /// Whether the statement runs at all. It reads no state.
    pub when: Expr,
    pub guard: Expr,
    pub row: Place,
    pub value: Expr,
    pub own: OwnRow,
    /// Whether it stands in one `:=` or `forall` with the write before it, and so does not see that.
    pub joins_previous: bool,
    pub span: Span,
}

/// The values of the row that a statement writes.
#[derive(Clone, Debug)]
pub struct OwnRow {
    pub committed: Local,
    /// With the writes that the statement sees.
    pub seen: Local,
    /// With all of the call's writes so far.
    pub current: Local,
}

impl OwnRow {
    pub fn of(row: &Place) -> OwnRow {
        let local = |name| Local::new(name, row.expr.ty.clone(), Span::default());
        OwnRow { committed: local("committed"), seen: local("seen"), current: local("current") }
    }

    pub fn locals(&self) -> [Local; 3] {
        [&self.committed, &self.seen, &self.current].map(Local::clone)
    }
}

/// The same, with each row that it reads spelt out as far as that can be done.
pub fn with_rows_in_view(spec: &Spec, expr: &Expr) -> Expr {
    let is_over_maps = |call: &Expr| {
        call.ty.as_map().is_some() || call.children().iter().any(|it| it.ty.as_map().is_some())
    };
    simplified(spec, &inline(spec, expr, &is_over_maps), Aliasing::Possible)
}

/// Collects the writes of one assignment. Each method gives `None` if it cannot be read as rows.
pub(super) struct RowReader<'a> {
    pub spec: &'a Spec,
    /// The state whose entries stay where nothing is written.
    pub kept: Time,
    pub span: Span,
    pub writes: Vec<RowWrite>,
}

impl RowReader<'_> {
    fn old_value(&self, place: &Place) -> Expr {
        place.within(self.spec.variable(place.variable, self.kept))
    }

    /// `is_explicit` says that a value equal to the old one is a write, and no frame condition.
    pub fn assign(&mut self, target: &Region, value: &Expr, is_explicit: bool) -> Option<()> {
        let Some(map) = target.place.expr.ty.as_map() else {
            return self.row(target.clone(), value.clone(), is_explicit);
        };
        let entry = |type_args, keys, bound: &[Local]| {
            let (place, bound) =
                (target.place.entry(type_args, keys)?, [&target.bound, bound].concat());
            Some(Region { place, bound, ..target.clone() })
        };
        let variables = |locals: &[Local]| locals.iter().map(Local::expr).collect_vec();
        match &value.kind {
            _ if value.is_identical_to(&self.old_value(&target.place)) => Some(()),
            ExprKind::Update { map, type_args, keys, value } => {
                self.assign(target, map, false)?;
                self.assign(&entry(type_args.clone(), keys.clone(), &[])?, value, true)
            }
            ExprKind::If(test, then, otherwise) => {
                [(test.clone(), then), (test.opposite(), otherwise)].into_iter().try_for_each(
                    |(guard, value)| {
                        let guards = [&target.guards[..], &[guard]].concat();
                        self.assign(&Region { guards, ..target.clone() }, value, false)
                    },
                )
            }
            _ if map.params > 0 => None,
            ExprKind::Bind { locals, body, .. } => {
                self.assign(&entry(Vec::new(), variables(locals), locals)?, body, false)
            }
            _ => {
                let local =
                    |(at, ty)| Local::new(format!("k{}", target.bound.len() + at), ty, self.span);
                let locals = map.keys.iter().cloned().enumerate().map(local).collect_vec();
                let value = value.select(Vec::new(), variables(&locals))?;
                self.assign(&entry(Vec::new(), variables(&locals), &locals)?, &value, true)
            }
        }
    }

    fn row(&mut self, mut target: Region, mut value: Expr, is_explicit: bool) -> Option<()> {
        let mut guard = Expr::all(std::mem::take(&mut target.guards));
        while let Some((local, key)) = self.pinned(&target, &guard, &value) {
            let put = |expr: &Expr| self.simple(&substitute_one(expr, &local, &key));
            (target.place, guard, value) = (target.place.map_keys(put), put(&guard), put(&value));
            target.bound.retain(|other| *other != local);
        }
        let (changes, value) = match changed(&value, &self.old_value(&target.place)) {
            Some(changed) => changed,
            None if is_explicit => (Expr::bool(true), value),
            None => return Some(()),
        };
        target.guards = vec![guard, changes];
        self.push(&target, &OwnRow::of(&target.place), &value)
    }

    /// Adds the write of a row, as it stands.
    pub fn push(&mut self, target: &Region, own: &OwnRow, value: &Expr) -> Option<()> {
        let (row, guard) = (&target.place, self.simple(&Expr::all(target.guards.clone())));
        let is_used = |local: &&Local| {
            [&row.expr, &guard, value].iter().any(|it| it.mentions(std::slice::from_ref(local)))
        };
        let bound = target.bound.iter().filter(is_used).cloned().collect_vec();
        let is_key = |local: &Local| {
            row.keys().any(|it| matches!(&it.kind, ExprKind::Local(key) if key == local))
        };
        (target.type_params.is_empty() && bound.iter().all(is_key)).then_some(())?;
        let mut through_own = |part: &Expr| {
            let (read, time) = Place::read_by(part)?;
            let local = if time == Time::Old { &own.committed } else { &own.seen };
            (read.variable == row.variable && read.expr.ty == row.expr.ty && read.has_keys_of(row))
                .then(|| local.expr().at(part.span))
        };
        self.writes.push(RowWrite {
            bound,
            when: Expr::bool(true),
            guard: guard.replace(&mut through_own),
            row: row.clone(),
            value: value.replace(&mut through_own),
            own: own.clone(),
            joins_previous: !self.writes.is_empty(),
            span: self.span,
        });
        Some(())
    }

    fn simple(&self, expr: &Expr) -> Expr {
        simplified(self.spec, expr, Aliasing::Possible)
    }

    /// A bound variable, and the only value of it at which anything is written.
    fn pinned(&self, target: &Region, guard: &Expr, value: &Expr) -> Option<(Local, Expr)> {
        let comparison = |expr: &Expr| {
            let ExprKind::Binary(op @ (BinaryOp::Eq | BinaryOp::Ne), left, right) = &expr.kind
            else {
                return None;
            };
            [(left, right), (right, left)].into_iter().find_map(|(side, key)| match &side.kind {
                ExprKind::Local(local)
                    if target.bound.contains(local)
                        && key.ty == local.ty
                        && !key.mentions(&target.bound) =>
                {
                    Some((local.clone(), key.clone(), *op))
                }
                _ => None,
            })
        };
        let mut compared = Vec::new();
        [guard, value].iter().for_each(|it| it.walk(&mut |part| compared.extend(comparison(part))));
        compared.into_iter().map(|(local, key, _)| (local, key)).find(|(local, key)| {
            let [guard, value] = [guard, value].map(|expr| {
                self.simple(&expr.replace(&mut |part| {
                    let (.., op) = comparison(part)
                        .filter(|it| it.0 == *local && it.1.is_identical_to(key))?;
                    Some(Expr::bool(op == BinaryOp::Ne))
                }))
            });
            guard.as_bool() == Some(false)
                || changed(&value, &self.old_value(&target.place)).is_none()
        })
    }
}

/// When `value` is not a branch that keeps the `old` one, and what it is then. `None` if never.
pub(super) fn changed(value: &Expr, old: &Expr) -> Option<(Expr, Expr)> {
    let ExprKind::If(test, then, otherwise) = &value.kind else {
        return (!value.is_identical_to(old)).then(|| (Expr::bool(true), value.clone()));
    };
    Some(match (changed(then, old), changed(otherwise, old)) {
        (None, None) => return None,
        (Some((when, value)), None) => (Expr::all(vec![test.clone(), when]), value),
        (None, Some((when, value))) => (Expr::all(vec![test.opposite(), when]), value),
        (Some(then), Some(otherwise)) => (
            Expr::choice(test.clone(), then.0, otherwise.0),
            Expr::choice(test.clone(), then.1, otherwise.1),
        ),
    })
}
