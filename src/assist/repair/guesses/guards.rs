//! Preconditions that may have been forgotten. The weakest that passes is seldom the one that was
//! meant, so a guard is lighter the more it is like those that authors write.

use std::cmp::Reverse;

use itertools::Itertools;

use crate::assist::repair::habits::stage_before;
use crate::assist::variants::updates::{keys_of, places_in};
use crate::assist::variants::vocabulary::{Vocabulary, guards_of, is_param, mentions};
use crate::assist::variants::{Edit, Variants, weight::PRECONDITION};
use crate::spec::rewrite::inline;
use crate::spec::{BinaryOp, Expr, ExprKind};

/// Of an enum with more values than this, only single ones are tried.
const MOST_PAIRED_CASES: usize = 7;
/// Of two guards that weigh and mean the same, one with so few parts is shown.
const SHORT: usize = 10;
const MOST_GUARDS: usize = 400;

pub fn missing(variants: &Variants, demands: &[Expr]) -> Vec<Edit> {
    let vocabulary = &variants.vocabulary;
    let of_siblings = vocabulary.guards_of_siblings();
    let users =
        |guard: &Expr| of_siblings.iter().find(|it| it.0.same_as(guard)).map_or(0, |it| it.1);
    let usual = |guard: &Expr| u32::from(users(guard) > 0);
    let stages = unchecked_stages(vocabulary);
    // That the call comes at the right stage, or is not made twice.
    let orders_calls = |guard: &Expr| {
        let spelled = inline(vocabulary.spec, guard, &|_| true);
        let is_stage = stages.iter().any(|stage| mentions(&spelled, stage));
        u32::from(is_stage || tests_what_is_written(vocabulary, guard))
    };

    let mut guards =
        stages.iter().flat_map(|it| stage_guards(vocabulary, it, &users)).collect_vec();
    guards.extend(demands.iter().map(|demand| match users(demand) {
        0 => (PRECONDITION + awkwardness(demand), demand.clone()),
        _ => (PRECONDITION - 2, demand.clone()),
    }));
    // Authors rarely say in which case a usual guard is needed.
    let goals = demands.iter().filter_map(|demand| match &demand.kind {
        ExprKind::Binary(BinaryOp::Implies, _, goal) if users(goal) > 0 => Some(goal.clone()),
        _ => None,
    });
    guards.extend(goals.map(|goal| (PRECONDITION - 1, goal)));
    guards.extend(vocabulary.signs().into_iter().map(|sign| {
        let is_positive = matches!(sign.kind, ExprKind::Binary(BinaryOp::Gt, ..));
        let is_likely = is_positive || demands.iter().any(|demand| demand.same_as(&sign));
        (PRECONDITION - u32::from(is_likely) - usual(&sign), sign)
    }));
    guards.extend(vocabulary.distinctions().into_iter().map(|it| (PRECONDITION, it)));
    let matches = vocabulary.matches_with_state().into_iter();
    guards.extend(matches.flat_map(|it| [(PRECONDITION + 1, it.opposite()), (PRECONDITION, it)]));
    let is_remote = |guard: &Expr| {
        let places = places_in(vocabulary.spec, guard).into_iter();
        let mut keys = places.flat_map(|place| keys_of(vocabulary.spec, place));
        u32::from(keys.any(|key| !key.variables().is_empty()))
    };
    let popular = of_siblings.iter().sorted_by_key(|it| Reverse(it.1)).map(|it| it.0.clone());
    let plain = popular.chain(vocabulary.flags());
    guards.extend(
        plain.map(|it| (PRECONDITION + 1 + is_remote(&it) - usual(&it) - orders_calls(&it), it)),
    );

    // What does not exist yet is only for the operation that brings it about.
    let only_read = stages.iter().filter(|stage| vocabulary.update_of(stage).is_none());
    let births = only_read.filter_map(|stage| vocabulary.stage_tests(stage).into_iter().next());
    for birth in births.filter(|birth| users(birth) == 1) {
        guards.iter_mut().filter(|it| it.1.same_as(&birth)).for_each(|it| it.0 = PRECONDITION + 1);
    }

    let is_new = |guard: &Expr| !guards_of(vocabulary.operation).any(|it| it.same_as(guard));
    let guards = guards
        .into_iter()
        .filter(|(_, guard)| is_new(guard))
        .sorted_by_key(|(weight, guard)| (*weight, !guard.has_at_most(SHORT)));
    let edits = guards.map(|(weight, guard)| variants.requiring(&guard, weight));
    edits.unique_by(|edit| edit.summary.clone()).take(MOST_GUARDS).collect()
}

/// Whether the guard is a flag that the effect sets or clears, or the like for an option.
fn tests_what_is_written(vocabulary: &Vocabulary, guard: &Expr) -> bool {
    vocabulary.updates.iter().any(|update| {
        let Some(outcome) = update.outcome(vocabulary.spec) else { return false };
        let tests = vocabulary.stage_tests(&update.target).into_iter();
        tests.chain([outcome.opposite(), outcome]).any(|test| test.same_as(guard))
    })
}

/// A guard that restates the effect, or has cases, is hard to read.
fn awkwardness(guard: &Expr) -> u32 {
    let builds_map = |part: &Expr| {
        part.ty.as_map().is_some()
            && matches!(part.kind, ExprKind::Update { .. } | ExprKind::Call { .. })
    };
    let has_cases = matches!(
        guard.kind,
        ExprKind::Or(_) | ExprKind::Binary(BinaryOp::Implies, ..) | ExprKind::Bind { .. }
    );
    2 * u32::from(guard.contains(&builds_map)) + u32::from(has_cases)
}

/// The life cycles of the arguments, of which no precondition speaks. An option is none.
fn unchecked_stages(vocabulary: &Vocabulary) -> Vec<Expr> {
    let spec = vocabulary.spec;
    let checks =
        guards_of(vocabulary.operation).map(|it| inline(spec, it, &|_| true)).collect_vec();
    let checked = checks.iter().flat_map(|guard| places_in(spec, guard)).collect_vec();
    let keys = vocabulary.keys().into_iter().filter(is_param).collect_vec();
    let mut places = vocabulary.places(&vocabulary.variables, &keys);
    places.retain(|place| {
        vocabulary.stage_tests(place).len() > 1 + usize::from(place.ty.as_datatype().is_some())
            && !checked.iter().any(|it| it.same_as(place))
    });
    places
}

/// That `stage` has one value or one of two, the likeliest first. `users` counts the siblings that
/// require a guard.
fn stage_guards(
    vocabulary: &Vocabulary,
    stage: &Expr,
    users: &dyn Fn(&Expr) -> usize,
) -> Vec<(u32, Expr)> {
    let (spec, tests) = (vocabulary.spec, vocabulary.stage_tests(stage));
    let next = vocabulary.update_of(stage);
    let outcome = next.as_ref().and_then(|update| update.outcome(spec));
    let previous = outcome.and_then(|outcome| stage_before(&tests, &outcome));
    let is_previous = |test: &Expr| previous.is_some_and(|it| it.same_as(test));
    let singles = tests.iter().sorted_by_key(|test| Reverse((is_previous(test), users(test))));
    let singles = singles.map(|test| {
        let is_used = users(test) > 0;
        // Each stage of a life cycle has some way out.
        let is_due = !is_used && is_previous(test);
        (PRECONDITION - u32::from(next.is_some() || is_used) - u32::from(is_due), test.clone())
    });
    let pairs =
        tests.iter().cloned().combinations(2).take_while(|_| tests.len() <= MOST_PAIRED_CASES);
    singles.chain(pairs.map(|pair| (PRECONDITION + 1, Expr::any(pair)))).collect()
}
