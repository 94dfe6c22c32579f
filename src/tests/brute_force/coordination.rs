//! The restrictions and dependencies of `cec locks` against the oracle's.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};

use super::agreement::{assert_agreement, seeds};
use super::oracle::{Disequality, Pair, Truth};
use crate::prover::engine::{Engine, Prover};
use crate::spec::{BinaryOp, Expr, ExprKind, Role, Side, Spec};
use crate::verify::check::{self, Options};
use crate::verify::locks::{self, Alternative, Breadth};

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
    let compared = Cell::new(0);
    let seeds = seeds(40);
    assert_agreement(seeds.clone(), |_, draft| {
        let spec = draft.spec();
        let truth = Truth::of(&spec, None);
        let engine = Engine::new(&prover, spec.clone());
        let verdict = check::run(&engine, &Options::default()).expect("a working solver");
        let advice =
            locks::advise(&engine, &verdict, &[], Breadth::ForLocks).expect("a working solver");
        let restrictions = advice.alternatives.iter().map(|(&pair, alternatives)| {
            (pair, alternatives.iter().filter_map(|one| disequalities(&spec, pair, one)).collect())
        });
        let restrictions: BTreeMap<Pair, BTreeSet<_>> = restrictions.collect();
        compared.update(|count| count + restrictions.values().flatten().count());
        let expected = (truth.restrictions(&spec), truth.dependencies);
        let found = (restrictions, advice.dependencies.shown.into_iter().collect());
        Vec::from_iter(
            (expected != found).then(|| format!("expected {expected:?}\nbut found {found:?}")),
        )
    });
    assert!(compared.get() >= seeds.count() / 20, "too few conflicts have a restriction");
}
