//! A transaction's own writes, as expressions on top of a committed state.

use itertools::Itertools;

use crate::spec::effect::Place;
use crate::spec::rewrite::{folded, substitute};
use crate::spec::{BinaryOp, Binder, Expr, ExprKind, Local, Spec, Time, Type, VariableId};

/// The rows `row`, for each value of `bound` at which `when` holds.
#[derive(Clone, Debug)]
pub struct Rows {
    pub bound: Vec<Local>,
    pub when: Expr,
    pub row: Place,
}

#[derive(Clone, Debug)]
pub struct Stored {
    pub rows: Rows,
    pub value: Expr,
}

/// A conjunction, less its constant parts.
pub fn all(parts: impl IntoIterator<Item = Expr>) -> Expr {
    let whole = Expr::all(parts.into_iter().map(|it| folded(&it).unwrap_or(it)).collect());
    folded(&whole).unwrap_or(whole)
}

pub fn implies(premise: &Expr, conclusion: Expr) -> Expr {
    let whole = Expr::binary(BinaryOp::Implies, premise.clone(), conclusion);
    folded(&whole).unwrap_or(whole)
}

pub fn equal(left: &Expr, right: &Expr) -> Expr {
    Expr::binary(BinaryOp::Eq, left.clone(), right.clone())
}

impl Rows {
    pub fn one(row: Place, when: Expr) -> Rows {
        Rows { bound: Vec::new(), when, row }
    }

    pub fn map(&self, change: impl Fn(&Expr) -> Expr) -> Rows {
        Rows { bound: self.bound.clone(), when: change(&self.when), row: self.row.map_keys(change) }
    }

    /// That no row is among both.
    pub fn avoid(&self, other: &Rows) -> Expr {
        let meet =
            all([self.when.clone(), other.when.clone(), self.row.coincides_with(&other.row)]);
        all([meet.negated()]).closed_by(Binder::Forall, &[&self.bound[..], &other.bound].concat())
    }
}

/// The bound variables of a write, each with the key of `other` that stands in its place.
pub fn bound_to(bound: &[Local], row: &Place, other: &Place) -> Vec<(Local, Expr)> {
    let keys = row.keys().zip(other.keys()).filter_map(|(own, key)| match &own.kind {
        ExprKind::Local(local) if bound.contains(local) => Some((local.clone(), key.clone())),
        _ => None,
    });
    keys.unique_by(|(local, _)| local.clone()).collect()
}

/// What `row` holds after the writes, if it held `before`.
pub fn row_after(writes: &[Stored], row: &Place, before: Expr) -> Expr {
    writes.iter().filter(|it| it.rows.row.variable == row.variable).fold(
        before,
        |rest, Stored { rows, value }| {
            let hits = all([rows.row.coincides_with(row), rows.when.clone()]);
            let chosen = bound_to(&rows.bound, &rows.row, row);
            let [hits, value] = [&hits, value].map(|it| substitute(it, &[], &chosen));
            let choice = Expr::choice(hits, value, rest);
            folded(&choice).unwrap_or(choice)
        },
    )
}

/// `before`, which is a whole variable, after the writes.
pub fn variable_after(writes: &[Stored], before: &Expr) -> Expr {
    let Some((whole, _)) = Place::read_by(before) else { return before.clone() };
    let own = writes.iter().filter(|it| it.rows.row.variable == whole.variable).collect_vec();
    let is_polymorphic = |ty: &Type| ty.as_map().is_some_and(|map| map.params > 0);
    if own.is_empty() || !before.ty.contains(&is_polymorphic) {
        return if own.is_empty() { before.clone() } else { entries_after(writes, &whole, before) };
    }
    own.into_iter().fold(before.clone(), |rest, Stored { rows, value }| {
        Expr::choice(rows.when.clone(), rows.row.stored(rest.clone(), value.clone()), rest)
    })
}

fn entries_after(writes: &[Stored], place: &Place, before: &Expr) -> Expr {
    let Some((entry, locals)) = any_entry(place) else {
        return row_after(writes, place, place.within(before.clone()));
    };
    let body = entries_after(writes, &entry, before);
    let kind = ExprKind::Bind { binder: Binder::Lambda, type_params: Vec::new(), locals, body };
    Expr::new(kind, place.expr.ty.clone(), place.expr.span)
}

/// Any row of a variable, with a new variable for each of its keys.
pub fn rows_of(spec: &Spec, variable: VariableId) -> (Place, Vec<Local>) {
    let mut row = Place::of(&spec.variable(variable, Time::Now)).expect("a variable is a place");
    let mut all_keys = Vec::new();
    while let Some((entry, keys)) = any_entry(&row) {
        all_keys.extend(keys);
        row = entry;
    }
    (row, all_keys)
}

/// The entry of a map at new variables.
fn any_entry(place: &Place) -> Option<(Place, Vec<Local>)> {
    let map = place.expr.ty.as_map().filter(|map| map.params == 0)?;
    let local = |(at, ty): (usize, &Type)| {
        Local::new(format!("key{}", place.keys().count() + at), ty.clone(), place.expr.span)
    };
    let locals = map.keys.iter().enumerate().map(local).collect_vec();
    Some((place.entry(Vec::new(), locals.iter().map(Local::expr).collect())?, locals))
}
