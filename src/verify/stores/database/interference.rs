//! The questions of the proof: what one committed call does to another's facts, and what those
//! facts give at the commit.

use itertools::Itertools;

use super::Transactions;
use super::outline::{Outline, Point};
use super::overlay::{Rows, all, equal, implies};
use crate::spec::coordination::restriction::mirrored;
use crate::spec::effect::{Place, RowWrite, unchanged, with_rows_in_view};
use crate::spec::query::{CallId, Frame, Query};
use crate::spec::transaction::{Transaction, absent_values, is_present};
use crate::spec::{Expr, ExprKind, Member, OperationId, Primitive, Spec, Time, VariableId};
use crate::verify::check::START;
use crate::verify::check::obligation::{assume_concurrent, enabled};

/// Rows that a call is certain to hold when it commits, in terms of its arguments.
#[derive(Clone, Default)]
pub struct Certain {
    locked: Vec<Rows>,
    written: Vec<Rows>,
}

impl Certain {
    pub fn of(spec: &Spec, all_calls: &Transactions, transaction: &Transaction) -> Certain {
        let tests = transaction.tests().collect_vec();
        let locked = tests.iter().flat_map(|test| {
            let outcome = test.outcome(spec, transaction.operation);
            test.locked.iter().map(move |(row, name)| {
                Rows::one(row.clone(), needs_presence(&outcome, &name.expr()))
            })
        });
        // A row that nobody removes is still there when it is written, if a test has found it.
        let was_found = |row: &Place| {
            let clauses = tests.iter().flat_map(|test| test.clause.conjuncts.iter().cloned());
            let found =
                needs_presence(&with_rows_in_view(spec, &Expr::all(clauses.collect())), &row.expr);
            if may_lose_rows(spec, all_calls, row.variable) { Expr::bool(false) } else { found }
        };
        let written = transaction.writes().filter_map(|write| {
            let is_there = match is_known(&write.value) {
                true => is_present(&write.value),
                false
                    if absent_values(&write.value.ty).is_empty()
                        || is_built(spec, &write.value) =>
                {
                    Expr::bool(true)
                }
                false => was_found(&write.row),
            };
            let when = all([write.when.clone(), write.guard.clone(), is_there]);
            (is_known(&when) && write.row.keys().all(is_known))
                .then(|| Rows::one(write.row.clone(), when))
        });
        Certain { locked: locked.collect(), written: written.collect() }
    }
}

/// Whether the arguments alone fix it.
fn is_known(expr: &Expr) -> bool {
    !expr.contains(&|part| matches!(part.kind, ExprKind::Variable(..) | ExprKind::Local(_)))
}

/// A condition on the arguments, under which `condition` is false wherever `row` is absent.
fn needs_presence(condition: &Expr, row: &Expr) -> Expr {
    all(absent_values(&row.ty).into_iter().map(|absent| {
        let without =
            |it: Expr| it.replace(&mut |part| part.is_identical_to(row).then(|| absent.clone()));
        let conjuncts = condition.conjuncts().into_iter().map(without).filter(is_known);
        all([all(conjuncts).negated()])
    }))
}

fn is_built(spec: &Spec, value: &Expr) -> bool {
    matches!(spec.as_member(value), Some((Member::Primitive(Primitive::Construct(_)), [_, ..])))
}

/// Whether some call may delete a row of the variable.
pub fn may_lose_rows(spec: &Spec, all_calls: &Transactions, variable: VariableId) -> bool {
    all_calls.iter().flat_map(Transaction::writes).any(|write| {
        write.row.variable == variable
            && !absent_values(&write.value.ty).is_empty()
            && !keeps_presence(spec, write)
    })
}

fn keeps_presence(spec: &Spec, write: &RowWrite) -> bool {
    let mut value = &write.value;
    while let Some((Member::Update(_), [record, _])) = spec.as_member(value) {
        value = record;
    }
    let is_own = matches!(&value.kind, ExprKind::Local(it) if write.own.locals().contains(it));
    is_own || value.as_bool() == Some(true) || is_built(spec, value)
}

/// A call of `other` commits while this one is just past `point`. The facts that are `known` hold
/// before that, and the `goals` must hold after it. The calls are in the order of the pair.
pub fn step(
    spec: &Spec,
    (outline, point): (&Outline, &Point),
    (other, certain): (OperationId, &Certain),
    known: &[Expr],
    goals: &[Expr],
) -> (CallId, Query) {
    let mut query = enabled(spec, &[]);
    for id in [outline.operation, other].into_iter().sorted() {
        query.add_call(id);
    }
    let own = CallId::PAIR[usize::from(other < outline.operation)];
    query.assume_enabled(spec, own.other(), START);
    assume_concurrent(spec, &mut query, CallId::FIRST, CallId::SECOND);
    let after = query.apply(own.other(), START);
    query.locals.clone_from(&outline.ghosts);

    let both = Frame::at(START).with_calls(own, own.other());
    query.assumptions.extend(both.claims(outline.throughout.iter().chain(known)));
    let rivals = outline.locks[..point.locks]
        .iter()
        .cartesian_product(spec.locks.holds_of(other).collect_vec());
    for (mine, theirs) in rivals.filter(|(mine, theirs)| mine.excludes(theirs)) {
        query.assume(mine.key.differs_from(&theirs.key), both);
    }
    // Under a snapshot, a row that the other call has only locked does not count.
    let has_snapshot = spec.level_of(outline.operation).is_some_and(|level| level.has_snapshot());
    let theirs = certain.written.iter().chain(certain.locked.iter().filter(|_| !has_snapshot));
    for mine in &outline.rows[..point.rows] {
        let alike = theirs.clone().filter(|it| it.row.variable == mine.row.variable);
        alike.for_each(|it| query.assume(mine.avoid(&it.map(mirrored)), both));
        if spec.operations[other].modifies.contains(&mine.row.variable) {
            let stays = equal(&mine.row.expr, &mine.row.expr.read_at(Time::Old));
            query.assume(implies(&mine.when, stays), Frame::between(START, after).with_call(own));
        }
    }
    query.goals.extend(Frame::at(after).with_call(own).claims(goals));
    (own.other(), query)
}

/// A valid state in which the `known` facts of a call hold.
pub fn knowing(spec: &Spec, outline: &Outline, known: &[Expr]) -> Query {
    let mut query = Query { locals: outline.ghosts.clone(), ..enabled(spec, &[]) };
    query.add_call(outline.operation);
    query.assumptions.extend(Frame::at(START).claims(outline.throughout.iter().chain(known)));
    query
}

/// That the facts make the commit what the call would have done alone. The effect has a query of
/// its own, since it may have no outcome where a precondition is false. `@equals` would not do:
/// [`step`] takes the rows that a call has written from its effect.
pub fn commit(
    spec: &Spec,
    outline: &Outline,
    known: &[Expr],
    uses_constraints: bool,
) -> Vec<Query> {
    let (operation, mut allowed) =
        (&spec.operations[outline.operation], knowing(spec, outline, known));
    let as_committed = |expr: &Expr| {
        expr.replace(&mut |part| match part.kind {
            ExprKind::Variable(id, Time::Now) => outline.committed.get(&id).cloned(),
            _ => None,
        })
    };
    let enforced = spec.invariant_clauses.iter().filter(|it| it.is_enforced && uses_constraints);
    for conjunct in enforced.flat_map(|clause| &clause.conjuncts) {
        allowed.assume(as_committed(conjunct), Frame::at(START));
    }
    let mut effect = allowed.clone();
    let is_open = |conjunct: &&Expr| {
        !known.iter().chain(&outline.throughout).any(|it| it.is_identical_to(conjunct))
    };
    allowed.goals.extend(Frame::at(START).claims(operation.requires.iter().filter(is_open)));

    effect.assumptions.extend(Frame::at(START).claims(&operation.requires));
    let alone = effect.apply(CallId::FIRST, START);
    for &id in outline.committed.keys() {
        let same = match outline.samples.get(&id) {
            Some(sample) => equal(&sample.expr, &sample.expr.read_at(Time::Old)),
            None => unchanged(spec, id),
        };
        effect.prove(as_committed(&same), Frame::between(alone, START));
    }
    [allowed, effect].into_iter().filter(Query::has_goals).collect()
}
