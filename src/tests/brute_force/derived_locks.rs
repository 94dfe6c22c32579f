//! What `cec locks` derives: against the oracle's answer, and given back to `cec check`.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::draft::{Draft, Restriction};
use super::generate::{design, finite, indirect};
use super::oracle::{Disequality, Pair, Truth};
use super::sample::{Family, Sample};
use super::verdicts::{advice, conclusion};
use crate::language::coordination::lock_file;
use crate::prover::engine::Prover;
use crate::spec::coordination::Restrictions;
use crate::spec::coordination::restriction::by_name;
use crate::spec::{BinaryOp, Expr, ExprKind, Role, Side, Spec};
use crate::verify::check::Conclusion;
use crate::verify::locks::{Advice, Alternative};

const LOOKED_UP: &str = "with a looked-up key";

/// An alternative as the oracle writes it, if it only tells plain, scalar parameters apart.
fn disequalities(
    spec: &Spec,
    pair: Pair,
    alternative: &Alternative,
) -> Option<BTreeSet<Disequality>> {
    let number = |expr: &Expr| {
        let ExprKind::Param(side, index) = expr.kind else { return None };
        let (operation, offset) = match side {
            Side::First => (pair.0, 0),
            Side::Second => (pair.1, spec.operations[pair.0].declared_params().len()),
        };
        let param = &spec.operations[operation].params[index];
        (matches!(param.role, Role::Plain) && param.ty.as_map().is_none())
            .then_some(offset + index + 1)
    };
    let atoms = alternative.conjuncts(pair.0 == pair.1).into_iter().map(|conjunct| {
        let ExprKind::Binary(BinaryOp::Ne, left, right) = &conjunct.kind else { return None };
        let (left, right) = (number(left)?, number(right)?);
        Some((left.min(right), left.max(right)))
    });
    atoms.collect()
}

#[test]
fn locks_finds_the_same_restrictions_and_dependencies() {
    let prover = Prover::for_tests();
    let sample = Sample::new("derived restrictions", finite, 10);
    sample.assert_none(|_, draft| {
        let spec = draft.spec();
        let truth = Truth::of(&spec, None);
        let (advice, _) = advice(&prover, &spec);
        let restrictions = advice.alternatives.iter().map(|(&pair, alternatives)| {
            (pair, alternatives.iter().filter_map(|one| disequalities(&spec, pair, one)).collect())
        });
        let restrictions: BTreeMap<Pair, BTreeSet<_>> = restrictions.collect();
        sample.add("compared", restrictions.values().flatten().count());
        let expected = (truth.restrictions(&spec), truth.dependencies);
        let found = (restrictions, advice.dependencies.shown.into_iter().collect());
        Vec::from_iter(
            (expected != found).then(|| format!("expected {expected:?}\nbut found {found:?}")),
        )
    });
    sample.assert_often("compared", 5);
}

/// The best condition of every conflict, and then the same with each other condition in its place.
fn printed_conditions(advice: &Advice) -> Vec<Restrictions> {
    let never = || vec![Expr::bool(false)];
    let conjuncts = |pair: Pair, found: &Alternative| found.conjuncts(pair.0 == pair.1);
    let decided = advice.alternatives.iter().filter(|(pair, _)| !advice.undecided.contains(pair));
    let mut best: Restrictions = advice.undecided.iter().map(|&pair| (pair, never())).collect();
    for (&pair, all) in decided.clone() {
        best.insert(pair, all.first().map_or_else(never, |found| conjuncts(pair, found)));
    }
    let mut choices = vec![best.clone()];
    for (&pair, all) in decided {
        for other in all.iter().skip(1) {
            let mut choice = best.clone();
            choice.insert(pair, conjuncts(pair, other));
            choices.push(choice);
        }
    }
    choices
}

fn as_printed(spec: &Spec, restrictions: &Restrictions) -> Vec<Restriction> {
    let entry = |(&pair, conjuncts): (&Pair, &Vec<Expr>)| Restriction {
        operations: [pair.0, pair.1].map(|id| spec.operations[id].name.clone()),
        condition: by_name(spec, pair, &Expr::all(conjuncts.clone())),
    };
    restrictions.iter().map(entry).collect()
}

fn assert_safe_when_given_back(title: &'static str, family: Family) -> Sample {
    let prover = Prover::for_tests();
    let sample = Sample::new(title, family, 5);
    sample.assert_none(|_, draft| {
        let spec = draft.spec();
        let (advice, Conclusion::Safe) = advice(&prover, &spec) else { return Vec::new() };
        let mut holds = advice.model.holds.iter();
        sample.add(LOOKED_UP, usize::from(holds.any(|hold| hold.key.is_looked_up())));
        let mut choices = printed_conditions(&advice);
        choices.push(advice.restrictions.clone());
        let restricted =
            |choice| Draft { restrictions: as_printed(&spec, choice), ..draft.clone() };
        let mut drafts = choices.iter().map(restricted).collect_vec();
        drafts.push(Draft { locks: Some(lock_file::write(&spec, &advice.model)), ..draft.clone() });
        let mistake = |given: &Draft| {
            let conclusion = conclusion(&prover, given);
            sample.add(conclusion, 1);
            (conclusion != Conclusion::Safe)
                .then(|| format!("{conclusion} under {}", given.coordination_files().join(" ")))
        };
        drafts.iter().filter_map(mistake).collect()
    });
    sample.assert_often(Conclusion::Safe, 100);
    sample
}

#[test]
fn what_locks_prints_is_safe_when_given_back() {
    assert_safe_when_given_back("advice given back", design);
}

#[test]
fn looked_up_keys_are_safe_when_given_back() {
    assert_safe_when_given_back("advice with lookups, given back", indirect)
        .assert_often(LOOKED_UP, 2);
}
