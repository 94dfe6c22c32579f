//! The oracle against known verdicts, and the generator against what the comparisons need of it.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::draft::load;
use super::generate::generate;
use super::oracle::Truth;
use super::space::{Space, worlds};
use crate::spec::eval::{Effect, Ran};
use crate::spec::{Spec, Universe};

fn shelves(operations: &str) -> Spec {
    load(&format!(
        "@init type Shelf; const unique top, low: Shelf;
         axiom (forall s: Shelf :: s == top || s == low);
         @variables var jars: [Shelf]int; var lit: bool;
         @equals [Shelf]int @as @this == @other;
         @invariant forall s: Shelf :: 0 <= jars[s] && jars[s] <= 2;
         @operations {operations}"
    ))
}

const TAKE: &str = "procedure take(s: Shelf) modifies jars; requires jars[s] > 0;
    ensures jars == old(jars)[s := old(jars)[s] - 1];";

fn refuted(operations: &str) -> String {
    let verdicts = Truth::of(&shelves(operations), None).verdicts();
    verdicts.iter().filter(|(_, proved)| !**proved).map(|((kind, _), _)| kind).join(" ")
}

#[test]
fn each_kind_of_fault_is_found() {
    assert_eq!(refuted(TAKE), "stability");
    assert_eq!(refuted(&TAKE.replace("(s:", "({:fresh} s:")), "");
    assert_eq!(refuted(&TAKE.replace("(s:", "({:replica} s:")), "");
    assert_eq!(refuted(&TAKE.replace("requires", "requires {:origin}")), "safety");
    assert_eq!(refuted(&TAKE.replace("> 0", "> 2")), "absurdity opposition");
    assert_eq!(refuted("procedure set(b: bool) modifies lit; ensures lit == b;"), "commutativity");
    assert_eq!(
        refuted("procedure any() modifies lit; ensures true;"),
        "commutativity completeness"
    );
    assert_eq!(refuted("procedure on() modifies lit; ensures lit && !old(lit);"), "totality");
    assert_eq!(
        refuted("procedure flip() modifies lit; let was = lit; ensures lit == !was;"),
        "stability"
    );
}

#[test]
fn restrictions_and_dependencies_are_found() {
    let spec = shelves(&format!(
        "{TAKE} procedure copy(from: Shelf, to: Shelf) modifies jars; requires from != to;
         ensures jars == old(jars)[to := old(jars)[from]];"
    ));
    let truth = Truth::of(&spec, None);
    let restrictions = truth.restrictions(&spec);
    assert_eq!(restrictions[&(0, 0)], BTreeSet::from([[(1, 2)].into()]));
    // With two shelves, no call of `take` can avoid both ends of a copy.
    assert_eq!(restrictions[&(0, 1)], BTreeSet::new());
    assert_eq!(restrictions[&(1, 1)], BTreeSet::from([[(1, 4), (2, 3)].into()]));
    assert_eq!(truth.dependencies, [(0, 1)].into());
}

#[test]
fn generated_specs_have_every_verdict() {
    let mut counts = BTreeMap::<_, usize>::new();
    for seed in 0..80 {
        for ((kind, _), proved) in Truth::of(&generate(seed).spec(), None).verdicts() {
            *counts.entry((kind, proved)).or_default() += 1;
        }
    }
    assert_eq!(counts.len(), 2 * 9, "{counts:?}");
}

#[test]
fn running_an_effect_gives_one_of_its_outcomes() {
    let (mut definite, mut ran) = (0, 0);
    for seed in 0..80 {
        let draft = generate(seed);
        let spec = draft.spec();
        let universe = Universe::of(&spec);
        let Some(world) = worlds(&spec, &universe).pop() else { continue };
        let space = Space::new(&spec, &universe, &world);
        for operation in 0..spec.operations.len() {
            let effect = Effect::of(&spec, operation);
            for (call, start) in space.enabled(operation).into_iter().step_by(5) {
                let (outcomes, mut state) = (space.outcomes(call, start), space.state(start));
                let done = space.evaluator.run(&effect, &mut state, space.arguments(call))
                    == Ok(Ran::Done);
                let allowed = if done { &outcomes[..] } else { &[start] };
                let reached =
                    |&point| space.evaluator.differences(&state, &space.state(point)).is_empty();
                assert!(allowed.iter().any(reached), "seed {seed}:\n{draft}");
                definite += usize::from(outcomes.len() == 1);
                ran += usize::from(outcomes.len() == 1 && done);
            }
        }
    }
    assert!(ran * 10 > definite * 9, "only {ran} of {definite} ran without the solver");
}
