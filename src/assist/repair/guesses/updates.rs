//! Updates that may have been forgotten, or given a wrong value: those that a broken conjunct
//! suggests, and those of sibling operations or their inverses.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use itertools::Itertools;

use super::demands::Deriver;
use crate::assist::repair::habits::{Habit, Habits, is_namesake};
use crate::assist::variants::guards::zero;
use crate::assist::variants::updates::{Change, Column, Update, container, keys_of, places_in};
use crate::assist::variants::vocabulary::{
    Vocabulary, cases_of, distinct, guards_of, is_closed, is_param,
};
use crate::assist::variants::{Edit, Variants, weight::INVENTION};
use crate::spec::rewrite::{Aliasing, inline, simplified, substitute_one};
use crate::spec::{BinaryOp, Binder, Definition, Expr, ExprKind, Role, Spec, Type, VariableId};

/// By how many signs speak for an update. With any it is likelier than a guard, and without less so.
const WEIGHTS: [u32; 3] = [INVENTION + 1, INVENTION - 2, INVENTION - 3];
/// Of one type, for one target.
const MOST_VALUES: usize = 12;
const MOST_RECORDS: usize = 32;
const MOST_UPDATES: usize = 600;

pub fn missing(variants: &Variants, broken: &[Expr], demands: &[Expr]) -> Vec<Edit> {
    let guesser = Guesser::new(&variants.vocabulary, broken);
    let guesses = [guesser.by_demands(demands), guesser.by_siblings(), guesser.by_types()];
    let guesses = guesses.into_iter().flatten().filter(|(_, update)| guesser.is_apt(update));
    let signed = guesses.map(|(doubt, update)| (doubt, guesser.signs_for(&update), update));
    // Any value at all would close an open effect.
    let signed = signed.filter(|(_, signs, _)| *signs > 0 || !broken.is_empty());
    let weighed = signed.map(|(doubt, signs, update)| {
        ((WEIGHTS[signs.min(WEIGHTS.len() - 1)] + doubt).max(WEIGHTS[1]), signs, update)
    });
    let sorted = weighed.sorted_by_key(|&(weight, signs, _)| (weight, Reverse(signs)));
    let edits = sorted.filter_map(|(weight, _, update)| {
        let is_same =
            |own: &Update| own.target.same_as(&update.target) && own.conditions.is_empty();
        match variants.vocabulary.updates.iter().any(is_same) {
            true if update.conditions.is_empty() => {
                variants.revaluing(&update.target, &update.value, weight)
            }
            true => None,
            false => variants.updating(&update, weight),
        }
    });
    let mut edits = edits.unique_by(|it| it.splices.clone()).take(MOST_UPDATES).collect_vec();
    edits.extend(guesser.cases.iter().flat_map(|it| variants.conditioning(it, INVENTION)));
    edits
}

/// An update, with how far-fetched it is.
type Guess = (u32, Update);

struct Guesser<'a> {
    spec: &'a Spec,
    vocabulary: &'a Vocabulary<'a>,
    habits: Habits,
    /// What the broken conjuncts read, and what `modifies` leaves open.
    columns: BTreeSet<Column>,
    /// The sides of those that are equations, by the columns that they read.
    sides: Vec<BTreeSet<Column>>,
    /// By how much the effect changes a number, or a term of a broken sum.
    amounts: Vec<Expr>,
    /// The terms of broken sums that the effect changes: after it, and before.
    changes: Vec<(Expr, Expr)>,
    /// The cases that the operation tells apart.
    cases: Vec<Expr>,
}

impl<'a> Guesser<'a> {
    fn new(vocabulary: &'a Vocabulary<'a>, broken: &[Expr]) -> Guesser<'a> {
        let (spec, deriver) = (vocabulary.spec, Deriver::of(vocabulary));
        let broken = broken.iter().map(|it| inline(spec, it, &|_| true)).collect_vec();
        let sides = broken.iter().flat_map(|conjunct| sides_of(spec, conjunct)).collect();
        let (mut columns, mut summands) = (BTreeSet::new(), Vec::new());
        let is_assigned =
            |&id: &VariableId| vocabulary.updates.iter().any(|it| it.column(spec).variable == id);
        let open = vocabulary.operation.modifies.iter().copied().filter(|id| !is_assigned(id));
        let open = vocabulary.places(&open.collect_vec(), &vocabulary.keys());
        columns.extend(open.iter().filter_map(|place| Column::of(spec, place)));
        Expr::all(broken).walk(&mut |part| {
            columns.extend(Column::of(spec, part));
            summands.extend(deriver.keys.iter().filter_map(|key| summand(spec, part, key)));
        });
        let (mut terms, mut cases) = (Vec::new(), Vec::new());
        summands.iter().for_each(|it| split(it, &mut terms, &mut cases));
        let changes = terms.iter().map(|term| (deriver.after(term), term.clone())).collect_vec();
        let steps = vocabulary.updates.iter().filter_map(|it| Some(it.step()?.1));
        let terms = changes.iter().flat_map(|(after, before)| [after.clone(), before.clone()]);
        let amounts = steps.chain(terms).filter(|it| is_closed(it) && !it.same_as(&zero(&it.ty)));
        let is_replaced = |(after, before): &&(Expr, Expr)| {
            !after.contains(&|it| it.same_as(before)) && !after.same_as(&zero(&after.ty))
        };

        let branches = vocabulary.updates.iter().flat_map(|it| it.conditions.clone());
        let choices =
            guards_of(vocabulary.operation).filter(|it| matches!(it.kind, ExprKind::Or(_)));
        let choices = choices.flat_map(Expr::children).cloned();
        let cases = branches.chain(choices).chain(cases).filter(is_closed);
        Guesser {
            spec,
            vocabulary,
            habits: Habits::of(spec, &spec.operations.iter().collect_vec()),
            columns,
            sides,
            amounts: distinct(amounts),
            changes: changes.iter().filter(is_replaced).cloned().collect(),
            cases: distinct(cases).into_iter().take(MOST_VALUES / 2).collect(),
        }
    }

    fn is_apt(&self, update: &Update) -> bool {
        let is_wrapped = container(self.spec, &update.target)
            .and_then(|outer| outer.ty.as_datatype())
            .is_some_and(|it| it.field_types().len() == 1 && it.layout.constructors.len() > 1);
        Column::of(self.spec, &update.target).is_some_and(|it| self.columns.contains(&it))
            && !is_wrapped
            && !update.step().is_some_and(|(_, amount)| amount.same_as(&update.target))
            && !update.value.same_as(&update.target)
    }

    /// Makes true what the invariant asks: an equation or a bound by assigning its one side, and
    /// anything else by a constant wherever it fails.
    fn by_demands(&self, demands: &[Expr]) -> Vec<Guess> {
        let mut guesses = Vec::new();
        for demand in demands {
            let (bound, body) = match &demand.kind {
                ExprKind::Bind { binder: Binder::Forall, locals, body, .. } => (&locals[..], body),
                _ => (&[][..], demand),
            };
            let (failure, goal) = match &body.kind {
                ExprKind::Binary(BinaryOp::Implies, guard, goal) => {
                    (Expr::all([guard.conjuncts(), goal.opposite().conjuncts()].concat()), goal)
                }
                _ => (body.opposite(), body),
            };
            let where_it_fails = |target: &Expr, value| Update {
                bound: bound.to_vec(),
                ..Update::new(target.clone(), value).only_if(failure.clone())
            };
            let restates =
                |it: &Expr| it.contains(&|it| matches!(it.kind, ExprKind::Update { .. }));
            if restates(body) {
                continue;
            }
            if let ExprKind::Binary(BinaryOp::Eq | BinaryOp::Le | BinaryOp::Ge, left, right) =
                &goal.kind
                && bound.is_empty()
                && left.ty != Type::Bool
            {
                for (target, value) in [(left, right), (right, left)] {
                    guesses.push((0, Update::new(target.clone(), value.clone())));
                    guesses.push((2, where_it_fails(target, value.clone())));
                }
            }
            for place in places_in(self.spec, body) {
                let keys = keys_of(self.spec, place);
                if bound.iter().all(|local| keys.iter().any(|key| key.same_as(&local.expr()))) {
                    let doubt = if bound.is_empty() { 2 } else { 1 };
                    let values = self.constants(&place.ty).into_iter();
                    guesses.extend(values.map(|value| (doubt, where_it_fails(place, value))));
                }
            }
        }
        guesses
    }

    fn by_siblings(&self) -> Vec<Guess> {
        let mut guesses = Vec::new();
        for sibling in &self.vocabulary.siblings {
            for update in Update::all_of(self.spec, sibling).iter().filter(|it| self.is_apt(it)) {
                let exprs = update.expressions().collect_vec();
                for translate in self.vocabulary.translations(sibling, &exprs, |_| true) {
                    let update = update.map(translate);
                    let inverse = update.step().map(|(op, amount)| {
                        let back = if op == BinaryOp::Add { BinaryOp::Sub } else { BinaryOp::Add };
                        let value = Expr::binary(back, update.target.clone(), amount);
                        update.with(update.target.clone(), value)
                    });
                    let doubt = 1
                        + u32::from(!update.conditions.is_empty())
                        + 2 * u32::from(!update.bound.is_empty());
                    guesses.extend(inverse.into_iter().chain([update]).map(|it| (doubt, it)));
                }
            }
        }
        guesses
    }

    /// Each place that a broken conjunct reads, with the usual values of its type.
    fn by_types(&self) -> Vec<Guess> {
        let variables = self.columns.iter().map(|column| column.variable).dedup().collect_vec();
        let targets = self.vocabulary.places(&variables, &self.vocabulary.keys());
        let mut guesses = Vec::new();
        for target in targets {
            for (doubt, value) in self.values_for(&target) {
                let update = Update::new(target.clone(), value);
                let cases = self.cases.iter().filter(|_| doubt == 0);
                guesses.extend(cases.map(|case| (2, update.clone().only_if(case.clone()))));
                guesses.push((doubt, update));
            }
        }
        guesses
    }

    fn values_for(&self, target: &Expr) -> Vec<(u32, Expr)> {
        let ty = &target.ty;
        let terms = self.vocabulary.terms_of(ty).take(MOST_VALUES);
        let terms = terms.map(|term| (u32::from(!is_param(term)), term.clone())).collect_vec();
        let mut values = self.constants(ty).into_iter().map(|it| (0, it)).collect_vec();
        if ty.is_number() {
            let derived =
                self.amounts.iter().cloned().chain([Expr::int(1)]).filter(|it| it.ty == *ty);
            let amounts = derived.map(|it| (0, it)).chain(terms.iter().map(|it| (1, it.1.clone())));
            for (op, back) in [(BinaryOp::Add, BinaryOp::Sub), (BinaryOp::Sub, BinaryOp::Add)] {
                let step = |amount| Expr::binary(op, target.clone(), amount);
                values.extend(amounts.clone().map(|(doubt, amount)| (doubt, step(amount))));
                let changes = self.changes.iter().filter(|it| it.0.ty == *ty).cloned();
                values.extend(changes.map(|(new, old)| (0, Expr::binary(back, step(new), old))));
            }
        }
        values.extend(self.records(ty));
        values.extend(terms.into_iter().filter(|(_, term)| *ty != Type::Bool || is_param(term)));
        values
    }

    fn constants(&self, ty: &Type) -> Vec<Expr> {
        match ty.as_datatype() {
            Some(datatype) => (0..datatype.layout.constructors.len())
                .filter(|&at| datatype.field_types_of(at).is_empty())
                .map(|at| datatype.construct(at, Vec::new()))
                .collect(),
            None if *ty == Type::Bool => vec![Expr::bool(true), Expr::bool(false)],
            None if ty.is_number() => vec![zero(ty)],
            None => cases_of(self.spec, ty).into_iter().take(MOST_VALUES).collect(),
        }
    }

    /// Each constructor with fields, applied to parameters, or else to constants or look-ups.
    fn records(&self, ty: &Type) -> Vec<(u32, Expr)> {
        let Some(datatype) = ty.as_datatype() else { return Vec::new() };
        let values = |ty: &Type| {
            let (params, look_ups): (Vec<_>, Vec<_>) =
                self.vocabulary.terms_of(ty).cloned().partition(is_param);
            let records = self.records(ty).into_iter().map(|(_, record)| record).take(MOST_VALUES);
            let plain = [params, self.constants(ty), records.collect()].concat();
            if plain.is_empty() { look_ups } else { plain }
        };
        let built = (0..datatype.layout.constructors.len()).flat_map(|at| {
            let fields = datatype.field_types_of(at).iter().map(values).multi_cartesian_product();
            fields.filter(|it| !it.is_empty()).take(MOST_RECORDS).map(move |fields| {
                let repeats = !fields.iter().filter(|it| is_param(it)).all_unique();
                (u32::from(fields.len() > 1) + u32::from(repeats), datatype.construct(at, fields))
            })
        });
        built.collect()
    }

    /// How many signs there are that the author meant to write it.
    fn signs_for(&self, update: &Update) -> usize {
        let (spec, vocabulary) = (self.spec, self.vocabulary);
        let holds = |expr: &Expr, part: &Expr| expr.contains(&|it| it.same_as(part));
        let stores_argument = vocabulary.arguments().iter().any(|param| {
            let mut own = vocabulary.updates.iter().flat_map(Update::expressions);
            let is_stored = update.with_fields(spec).iter().any(|it| it.value.same_as(param));
            is_stored && param.ty.is_opaque()
                || holds(&update.value, param) && !own.any(|expr| holds(expr, param))
        });
        let written = update.with_fields(spec).into_iter();
        let habits = written.map(|it| (it.column(spec), it.change(spec))).collect_vec();
        let is_checked_for = match update.step() {
            Some((BinaryOp::Sub, amount)) => guards_of(vocabulary.operation).any(|guard| {
                matches!(&guard.kind, ExprKind::Binary(BinaryOp::Le, low, high) | ExprKind::Binary(BinaryOp::Ge, high, low)
                    if low.same_as(&amount) && high.same_as(&update.target))
            }),
            _ => false,
        };
        let (column, is_scalar) =
            (&habits[0].0, update.target.ty.is_number() || update.target.ty == Type::Bool);
        // No guard keeps an equation, but by refusing the calls that matter.
        let is_moved =
            |it: &Update| it.step().is_some_and(|(_, amount)| amount.same_as(&update.target));
        let empties = habits[0].1.is_reset() && vocabulary.updates.iter().any(is_moved);
        let balances = self.sides.iter().any(|side| side.contains(column))
            && (!update.target.ty.is_number() || empties || holds(&update.value, &update.target));
        let is_lacking =
            |habit: &Habit| matches!(habit.1, Change::Becomes(_)) && self.habits.lacks(habit);
        let is_untouched = self.habits.leave_alone(column);
        let is_new_row = keys_of(spec, &update.target).iter().any(|key| {
            matches!(key.kind, ExprKind::Param(_, at) if matches!(vocabulary.operation.params[at].role, Role::Fresh))
        });
        let cascades = !update.bound.is_empty()
            && vocabulary.siblings.iter().any(|sibling| {
                let mut theirs =
                    Update::all_of(spec, sibling).into_iter().filter(|it| !it.bound.is_empty());
                theirs.any(|it| (it.column(spec), it.change(spec)) == habits[0])
            });
        // A flag is more often checked than set.
        let may_pair = balances || update.target.ty != Type::Bool;
        let signs = [
            (1, stores_argument),
            (1, is_checked_for),
            (2, empties),
            (1, balances),
            (2, is_untouched && (balances || is_new_row)),
            (1, balances && is_scalar && self.habits.lacks(&habits[0])),
            (1, !is_scalar && habits.iter().any(is_lacking)),
            (1, cascades),
            (1, habits.iter().any(|habit| is_namesake(vocabulary.operation, habit))),
            (1, may_pair && self.habits.pair_with(&vocabulary.operation.name, &habits[0])),
        ];
        signs.iter().filter(|(_, is_there)| *is_there).map(|(count, _)| count).sum()
    }
}

/// What each side reads, if `conjunct` says that two numbers or two conditions always agree.
fn sides_of(spec: &Spec, conjunct: &Expr) -> Vec<BTreeSet<Column>> {
    match &conjunct.kind {
        ExprKind::Bind { body, .. } | ExprKind::Binary(BinaryOp::Implies, _, body) => {
            sides_of(spec, body)
        }
        ExprKind::And(parts) => parts.iter().flat_map(|part| sides_of(spec, part)).collect(),
        ExprKind::Binary(BinaryOp::Eq | BinaryOp::Iff, left, right)
            if !left.ty.is_opaque()
                && [left, right].iter().all(|it| !it.variables().is_empty()) =>
        {
            let columns = |side: &Expr| {
                let mut columns = BTreeSet::new();
                side.walk(&mut |part| columns.extend(Column::of(spec, part)));
                columns
            };
            vec![columns(left), columns(right)]
        }
        _ => Vec::new(),
    }
}

/// The term at `key`, if `expr` is a sum over such keys.
fn summand(spec: &Spec, expr: &Expr, key: &Expr) -> Option<Expr> {
    let ExprKind::Call { function, args, .. } = &expr.kind else { return None };
    let (Definition::Sum, [map]) = (&spec.functions[*function].definition, &args[..]) else {
        return None;
    };
    if map.ty.as_map()?.keys != [key.ty.clone()] {
        return None;
    }
    let term = match &map.kind {
        ExprKind::Bind { locals, body, .. } => substitute_one(body, locals.first()?, key),
        _ => map.select(Vec::new(), vec![key.clone()])?,
    };
    Some(simplified(spec, &term, Aliasing::Ignored))
}

/// The values that a nest of `if`s can have, and the simple conditions that choose among them.
fn split(expr: &Expr, values: &mut Vec<Expr>, conditions: &mut Vec<Expr>) {
    match &expr.kind {
        ExprKind::If(..) | ExprKind::And(_) | ExprKind::Or(_) => {
            expr.children().into_iter().for_each(|part| split(part, values, conditions))
        }
        _ if expr.ty == Type::Bool => conditions.push(expr.clone()),
        _ => values.push(expr.clone()),
    }
}
