//! Updates that may have been forgotten, or given a wrong value: those that a broken conjunct
//! suggests, and those of sibling operations or their inverses.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::iter::successors;

use itertools::Itertools;

use super::demands::Deriver;
use super::evidence::Evidence;
use crate::assist::variants::guards::zero;
use crate::assist::variants::updates::{Column, Update, container, keys_of, places_in};
use crate::assist::variants::vocabulary::{
    Vocabulary, cases_of, distinct, guards_of, is_closed, is_param,
};
use crate::assist::variants::{Edit, Variants, weight::INVENTION};
use crate::spec::rewrite::{Aliasing, inline, simplified, substitute_one};
use crate::spec::{BinaryOp, Binder, Definition, Expr, ExprKind, Spec, Type};

/// By how many signs speak for an update. With any it is likelier than a guard, and without less so.
const WEIGHTS: [u32; 3] = [INVENTION + 1, INVENTION - 2, INVENTION - 3];
/// Of one type, for one target.
const MOST_VALUES: usize = 12;
const MOST_RECORDS: usize = 32;
const MOST_UPDATES: usize = 600;

pub fn missing(variants: &Variants, broken: &[Expr], demands: &[Expr]) -> Vec<Edit> {
    let vocabulary = &variants.vocabulary;
    let broken = broken.iter().map(|it| inline(vocabulary.spec, it, &|_| true)).collect_vec();
    let (guesser, evidence) =
        (Guesser::new(vocabulary, &broken), Evidence::of(vocabulary, &broken));
    let guesses = [guesser.by_demands(demands), guesser.by_siblings(), guesser.by_types()];
    let guesses = guesses.into_iter().flatten().filter(|(_, update)| guesser.is_apt(update));
    let signed = guesses.map(|(doubt, update)| (doubt, evidence.signs_for(&update), update));
    // Any value at all would close an open effect.
    let signed = signed.filter(|(_, signs, _)| *signs > 0 || !broken.is_empty());
    let weighed = signed.map(|(doubt, signs, update)| {
        ((WEIGHTS[signs.min(WEIGHTS.len() - 1)] + doubt).max(WEIGHTS[1]), signs, update)
    });
    let sorted = weighed.sorted_by_key(|&(weight, signs, _)| (weight, Reverse(signs)));
    let edits = sorted.filter_map(|(weight, _, update)| {
        let is_same =
            |own: &Update| own.target.same_as(&update.target) && own.conditions.is_empty();
        match vocabulary.updates.iter().any(is_same) {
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
    /// What the broken conjuncts read, and what `modifies` leaves open.
    columns: BTreeSet<Column>,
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
        let (mut columns, mut summands) = (BTreeSet::new(), Vec::new());
        let open = vocabulary.places(&vocabulary.open_variables(), &vocabulary.keys());
        columns.extend(open.iter().filter_map(|place| Column::of(spec, place)));
        Expr::all(broken.to_vec()).walk(&mut |part| {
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
            columns,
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
            && !self.wipes_record(update)
            && !update.step().is_some_and(|(_, amount)| amount.same_as(&update.target))
            && !update.value.same_as(&update.target)
    }

    /// Whether it assigns a whole record, in an operation that is about only some of its fields.
    fn wipes_record(&self, Update { target, .. }: &Update) -> bool {
        let Some(datatype) = target.ty.as_datatype() else { return false };
        let writes_field = self.vocabulary.updates.iter().any(|own| {
            let mut outer =
                successors(container(self.spec, &own.target), |it| container(self.spec, it));
            outer.any(|it| it.same_as(target))
        });
        let is_unused = |param: &Expr| {
            !self.vocabulary.is_in_effect(param) && datatype.field_types().contains(&param.ty)
        };
        let fills_it =
            self.vocabulary.is_new_row(target) || self.vocabulary.arguments().iter().any(is_unused);
        datatype.layout.constructors.len() == 1 && (writes_field || !fills_it)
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
            // A count, a sum or an updated map is no value that an author would store.
            let restates = |expr: &Expr| {
                let takes_map =
                    |part: &Expr| part.children().iter().any(|it| it.ty.as_map().is_some());
                expr.contains(&|part| {
                    !matches!(part.kind, ExprKind::Select { .. }) && takes_map(part)
                })
            };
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
            let theirs = Update::all_of(self.spec, sibling);
            for update in theirs.iter().filter(|it| self.columns.contains(&it.column(self.spec))) {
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
        let mut values =
            self.constants(ty).into_iter().map(|it| (u32::from(ty.is_number()), it)).collect_vec();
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
        values.extend((*ty == Type::Int).then(|| (2, Expr::int(1))));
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
