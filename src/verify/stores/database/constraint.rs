//! Reads a clause of the invariant as the constraints that SQL has.

use itertools::Itertools;

use super::overlay::equal;
use crate::spec::effect::Place;
use crate::spec::rewrite::{Aliasing, inline, simplified, substitute};
use crate::spec::transaction::absent_values;
use crate::spec::{
    BinaryOp, Binder, Expr, ExprKind, InvariantClause, Local, Member, Primitive, Spec, UnaryOp,
};

/// A rule for each row of one table: the entries of some variables at the keys of `row`.
#[derive(Clone, Debug)]
pub struct Constraint {
    /// Its keys are bound variables.
    pub row: Place,
    /// The rows that it is about.
    pub when: Expr,
    pub rule: Rule,
}

#[derive(Clone, Debug)]
pub enum Rule {
    Check(Expr),
    Unique(Vec<Expr>),
    /// `exists` reads `target`, and nothing else.
    ForeignKey {
        target: Place,
        exists: Expr,
    },
    /// Rows that agree in the `columns` have ranges that do not meet.
    Exclusion {
        columns: Vec<Expr>,
        range: [Expr; 2],
        includes_end: bool,
    },
}

impl Constraint {
    pub fn bound(&self) -> Vec<Local> {
        self.row.keys().filter_map(as_local).collect()
    }
}

/// `None` if some part of it has no such shape.
pub fn of(spec: &Spec, clause: &InvariantClause) -> Option<Vec<Constraint>> {
    let whole = inline(spec, &Expr::all(clause.conjuncts.clone()), &|_| true);
    let mut disjunctions = Vec::new();
    split(&simplified(spec, &whole, Aliasing::Possible), &[], &mut disjunctions);
    disjunctions.iter().map(|literals| constraint(spec, literals, &disjunctions)).collect()
}

/// Adds the disjunctions that together say that `expr` or one of the `others` holds.
fn split(expr: &Expr, others: &[Expr], found: &mut Vec<Vec<Expr>>) {
    match &expr.kind {
        ExprKind::And(parts) => parts.iter().for_each(|part| split(part, others, found)),
        ExprKind::Bind { binder: Binder::Forall, type_params, body, .. }
            if type_params.is_empty() =>
        {
            split(body, others, found)
        }
        ExprKind::Binary(BinaryOp::Implies, premise, conclusion) => {
            split(conclusion, &[others, &literals(&premise.opposite())].concat(), found)
        }
        _ => found.push([others, &literals(expr)].concat()),
    }
}

fn literals(expr: &Expr) -> Vec<Expr> {
    match &expr.kind {
        ExprKind::Or(parts) => parts.iter().flat_map(literals).collect(),
        ExprKind::Unary(UnaryOp::Not, inner) if matches!(inner.kind, ExprKind::And(_)) => {
            literals(&inner.opposite())
        }
        _ => vec![expr.clone()],
    }
}

fn as_local(expr: &Expr) -> Option<Local> {
    if let ExprKind::Local(local) = &expr.kind { Some(local.clone()) } else { None }
}

fn rows_in(expr: &Expr) -> Vec<Place> {
    Place::all_in(expr).into_iter().filter(Place::is_row).collect()
}

fn unless(literals: &[Expr]) -> Expr {
    Expr::all(literals.iter().map(Expr::opposite).collect())
}

/// `literals` is one of the `all` that make up a clause.
fn constraint(spec: &Spec, literals: &[Expr], all: &[Vec<Expr>]) -> Option<Constraint> {
    let whole = Expr::any(literals.to_vec());
    let without_rows =
        whole.replace(&mut |part| Place::of(part).filter(Place::is_row).map(|_| Expr::bool(true)));
    if whole.contains(&|part| matches!(part.kind, ExprKind::Bind { .. }))
        || !without_rows.variables().is_empty()
    {
        return None;
    }
    let rows = rows_in(&whole);
    let own = rows.iter().filter(|row| {
        row.keys().all(|key| as_local(key).is_some()) && row.keys().map(as_local).all_unique()
    });
    let own = own.unique_by(|row| row.keys().map(as_local).collect_vec());
    let own = own.sorted_by_key(|row| std::cmp::Reverse(row.keys().count())).collect_vec();
    let row = (*own.first()?).clone();
    let foreign = rows.iter().filter(|it| !it.has_keys_of(&row)).collect_vec();
    let types = |place: &Place| place.keys().map(|key| key.ty.clone()).collect_vec();
    match (&own[..], foreign.first()) {
        (_, None) => Some(Constraint { row, when: Expr::bool(true), rule: Rule::Check(whole) }),
        ([_, other], _)
            if types(other) == types(&row) && foreign.iter().all(|it| it.has_keys_of(other)) =>
        {
            of_two_rows(spec, [&row, other], literals)
                .filter(|_| says_they_are_one(&row, other, all))
        }
        (_, Some(target)) if target.path.is_empty() => None,
        (_, Some(&target)) => {
            let (refers, rest): (Vec<_>, Vec<_>) = literals
                .iter()
                .cloned()
                .partition(|it| it.contains(&|part| part.is_identical_to(&target.expr)));
            let exists = refers
                .into_iter()
                .exactly_one()
                .ok()
                .filter(|it| says_it_exists(spec, it, &target.expr))?;
            foreign.iter().all(|it| it.expr.is_identical_to(&target.expr)).then_some(())?;
            Some(Constraint {
                row,
                when: unless(&rest),
                rule: Rule::ForeignKey { target: target.clone(), exists },
            })
        }
    }
}

/// Whether `literal` is true exactly if the row is there, or the column is not null.
fn says_it_exists(spec: &Spec, literal: &Expr, row: &Expr) -> bool {
    let [absent] = &absent_values(&row.ty)[..] else { return false };
    match &literal.kind {
        ExprKind::Binary(BinaryOp::Ne, left, right) => {
            left.is_identical_to(row) && right.same_as(absent)
        }
        ExprKind::Unary(UnaryOp::Not, inner) => {
            tested_constructor(spec, inner, row).is_some_and(|(has_fields, _)| !has_fields)
        }
        _ => {
            literal.is_identical_to(row)
                || tested_constructor(spec, literal, row) == Some((true, 2))
        }
    }
}

/// For `row is C`, whether `C` has fields, and how many constructors there are.
fn tested_constructor(spec: &Spec, test: &Expr, row: &Expr) -> Option<(bool, usize)> {
    let (Member::Primitive(Primitive::Test(at)), [value]) = spec.as_member(test)? else {
        return None;
    };
    let layout = &value.ty.as_datatype().filter(|_| value.is_identical_to(row))?.layout;
    Some((!layout.fields_of(at).is_empty(), layout.constructors.len()))
}

/// Whether a column may be null in a row that meets `when`. In SQL, two nulls are not equal.
pub fn may_be_null(spec: &Spec, column: &Expr, when: &Expr) -> bool {
    column.ty.as_datatype().is_some()
        && !absent_values(&column.ty).is_empty()
        && !when.conjuncts().iter().any(|it| says_it_exists(spec, it, column))
}

/// Whether each key of the two rows is said to be equal somewhere. An index allows one row, and not
/// all those that share a part of their key.
fn says_they_are_one(row: &Place, other: &Place, disjunctions: &[Vec<Expr>]) -> bool {
    row.keys().zip(other.keys()).all(|(a, b)| {
        let equates = |literal: &Expr| {
            [(a, b), (b, a)]
                .iter()
                .any(|&(left, right)| literal.is_identical_to(&equal(left, right)))
        };
        a.is_identical_to(b) || disjunctions.iter().flatten().any(equates)
    })
}

/// A unique index or an exclusion constraint, which treats the two rows alike.
fn of_two_rows(spec: &Spec, [row, other]: [&Place; 2], literals: &[Expr]) -> Option<Constraint> {
    let (shared, differing): (Vec<_>, Vec<_>) =
        row.keys().zip(other.keys()).partition(|(a, b)| a.is_identical_to(b));
    let (first, second): (Vec<Local>, Vec<Local>) =
        differing.iter().filter_map(|(a, b)| as_local(a).zip(as_local(b))).unzip();
    let renamed = second.iter().cloned().zip(first.iter().map(Local::expr)).collect_vec();
    let as_first = |expr: &Expr| substitute(expr, &[], &renamed);
    let mut columns = shared.into_iter().map(|(key, _)| key.clone()).collect_vec();
    let (mut own, mut theirs, mut ends, mut are_distinct) =
        (Vec::new(), Vec::new(), Vec::new(), false);
    for literal in literals {
        match &literal.kind {
            _ if !literal.mentions(&second) => own.push(literal.clone()),
            _ if !literal.mentions(&first) => theirs.push(as_first(literal)),
            _ if literal
                .children()
                .iter()
                .any(|it| it.mentions(&first) && it.mentions(&second)) =>
            {
                return None;
            }
            ExprKind::Binary(BinaryOp::Eq, a, b)
                if as_local(a).is_some() && as_first(a).is_identical_to(&as_first(b)) =>
            {
                are_distinct = true
            }
            ExprKind::Binary(BinaryOp::Ne, a, b) if as_first(a).is_identical_to(&as_first(b)) => {
                columns.push(as_first(a))
            }
            ExprKind::Binary(op @ (BinaryOp::Le | BinaryOp::Lt), end, start)
            | ExprKind::Binary(op @ (BinaryOp::Ge | BinaryOp::Gt), start, end) => ends.push((
                as_first(start),
                as_first(end),
                matches!(op, BinaryOp::Lt | BinaryOp::Gt),
                start.mentions(&first),
            )),
            _ => return None,
        }
    }
    let has = |list: &[Expr], expr: &Expr| list.iter().any(|it| it.is_identical_to(expr));
    let follows_from_columns = |literal: &Expr| {
        !literal.replace(&mut |part| has(&columns, part).then(|| Expr::bool(true))).mentions(&first)
    };
    let is_symmetric = |one: &[Expr], other: &[Expr]| {
        one.iter().all(|it| has(other, it) || follows_from_columns(it))
    };
    (are_distinct && is_symmetric(&own, &theirs) && is_symmetric(&theirs, &own)).then_some(())?;
    own.extend(theirs.into_iter().filter(|it| !has(&own, it)).collect_vec());
    let when = unless(&own);
    let rule = match &ends[..] {
        [] => Rule::Unique(columns),
        _ if columns.iter().any(|it| may_be_null(spec, it, &when)) => return None,
        [one, other]
            if one.0.is_identical_to(&other.0)
                && one.1.is_identical_to(&other.1)
                && one.2 == other.2
                && one.3 != other.3 =>
        {
            Rule::Exclusion { columns, range: [one.0.clone(), one.1.clone()], includes_end: one.2 }
        }
        _ => return None,
    };
    Some(Constraint { row: row.clone(), when, rule })
}
