//! The oracles against known verdicts, and the generator against what the comparisons need of it.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::interpreter::{Value, World};
use super::space::Space;
use super::{AllTypes, Harm, Judgement, Truth, harmful_history, under_restrictions};
use crate::spec::eval::{Effect, Evaluator, Ran};
use crate::spec::{self, MapValue, OperationId, Spec, Table, Type, Universe};
use crate::tests::brute_force::draft::{Draft, Line, Procedure, Restriction, load};
use crate::tests::brute_force::generate::finite;
use crate::tests::brute_force::verdicts::title;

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
    let [take, copy] = [0, 1].map(OperationId::new);
    assert_eq!(restrictions[&(take, take)], BTreeSet::from([[(1, 2)].into()]));
    // With two shelves, no call of `take` can avoid both ends of a copy.
    assert_eq!(restrictions[&(take, copy)], BTreeSet::new());
    assert_eq!(restrictions[&(copy, copy)], BTreeSet::from([[(1, 4), (2, 3)].into()]));
    assert_eq!(truth.dependencies, [(take, copy)].into());
}

#[test]
fn generated_specs_have_every_verdict() {
    let mut counts = BTreeMap::<_, usize>::new();
    for seed in 0..80 {
        for ((kind, _), proved) in Truth::of(&finite(seed).spec(), None).verdicts() {
            *counts.entry((kind, proved)).or_default() += 1;
        }
    }
    assert_eq!(counts.len(), 2 * 9, "{counts:?}");
}

/// Whether `premise` rules out `conclusion` being false, over all types, if the oracle can tell.
fn entails(premise: &str, conclusion: &str) -> Option<bool> {
    let spec = load(&format!(
        "@init type Tag; type Slot a; type Wire a b;
         @variables var kept: <a>[a]bool; var store: <a>[Slot a]a; var on: <a, b>[Wire a b]bool;
         @equals <a>[a]bool @as @this == @other; @equals <a>[Slot a]a @as @this == @other;
         @equals <a, b>[Wire a b]bool @as @this == @other;
         @invariant ({premise}) && !({conclusion}); @operations procedure idle()"
    ));
    match AllTypes::new(&spec).judge(&("axioms", Vec::new()), true) {
        Judgement::Agreed => Some(false),
        Judgement::Wrong => Some(true),
        Judgement::Unconfirmed => None,
    }
}

#[test]
fn entailment_over_all_types_is_found() {
    let stored = "forall <a> s: Slot a :: kept[store[s]]";
    assert_eq!(entails(stored, "exists t: Tag :: kept[t]"), Some(true));
    assert_eq!(entails(stored, "exists s: Slot Tag :: kept[s]"), Some(true));
    assert_eq!(entails(stored, "forall t: Tag :: kept[t]"), Some(false));
    let loops = "forall <a> w: Wire a a :: on[w]";
    assert_eq!(entails(loops, "forall w: Wire Tag Tag :: on[w]"), Some(true));
    assert_eq!(entails(loops, "forall <a, b> w: Wire a b :: on[w]"), Some(false));
    let named = "(forall b: bool :: kept[b]) && (forall n: int :: kept[n])";
    assert_eq!(entails(named, "forall <a> x: a :: kept[x]"), Some(false));
}

#[test]
fn endlessly_many_types_and_integers_are_respected() {
    // Each type keeps something, so values of two types are kept.
    let stored = "forall <a> s: Slot a :: kept[store[s]]";
    let two = "exists <a, b> x: a, y: b :: kept[x] && kept[y] && x != y";
    assert_eq!(entails(stored, two), Some(true));
    let alike = "exists <a> x: a, y: a :: x != y && (kept[x] <==> kept[y])";
    assert_eq!(entails("true", alike), Some(true));
    // True, as a slot is a value too, but only of a type that the oracle does not follow.
    let slots = "forall <a> s: Slot a :: kept[s]";
    assert_eq!(entails("forall <a> x: a :: kept[x]", slots), None);
}

/// While `armed`, at most one door may be open.
fn doors(restrictions: &[(&str, &str, &str)]) -> Draft {
    let operation = |(name, variable, guard): (&str, &str, &str)| Procedure {
        name: name.into(),
        params: Vec::new(),
        clauses: [("modifies", variable), ("requires", guard), ("ensures", variable)]
            .map(|(keyword, text)| Line::needed(format!("{keyword} {text}")))
            .into(),
    };
    let operations = [
        ("openFront", "front", "!(armed && back)"),
        ("openBack", "back", "!(armed && front)"),
        ("arm", "armed", "!front"),
    ];
    let restriction = |&(first, second, condition): &(&str, &str, &str)| Restriction {
        operations: [first.into(), second.into()],
        condition: condition.into(),
    };
    Draft {
        variables: vec!["var armed: bool; var front: bool; var back: bool;".into()],
        invariant: vec![Line::needed("!(armed && front && back)".into())],
        operations: operations.map(operation).into(),
        restrictions: restrictions.iter().map(restriction).collect(),
        ..Draft::default()
    }
}

const UNLESS_ARMED: [(&str, &str, &str); 2] =
    [("openFront", "openBack", "!armed"), ("openFront", "arm", "false")];

#[test]
fn a_term_of_neither_call_must_be_stable_for_both() {
    let (spec, coordination) = doors(&UNLESS_ARMED).coordinated();
    let examples = under_restrictions(&spec, &coordination.stated).into_iter();
    let shaken = examples.filter(|(_, example)| example.is_for_a_read && example.is_certain);
    let titles = shaken.map(|((kind, operations), _)| title(&spec, kind, &operations));
    assert_eq!(titles.collect_vec(), ["stability arm openBack"]);
}

#[test]
fn histories_keep_to_restrictions_and_locks() {
    let shortest = |draft: Draft| {
        let (spec, coordination) = draft.coordinated();
        harmful_history(&spec, &coordination).map(|history| (history.harm, history.calls.len()))
    };
    assert_eq!(shortest(doors(&[])), Some((Harm::BreaksInvariant, 2)));
    assert_eq!(shortest(doors(&UNLESS_ARMED)), Some((Harm::BreaksInvariant, 3)));
    assert_eq!(shortest(doors(&[("openFront", "openBack", "false"), UNLESS_ARMED[1]])), None);
    let locked = |mode: &str| {
        let shared = serde_json::json!([{"lock": "house", "mode": "shared"}]);
        let file = serde_json::json!({"operations": {
            "openFront": [{"lock": "house", "mode": mode}], "openBack": shared, "arm": shared,
        }});
        Draft { locks: Some(file.to_string()), ..doors(&[]) }
    };
    assert_eq!(shortest(locked("exclusive")), None);
    assert_eq!(shortest(locked("shared")), Some((Harm::BreaksInvariant, 2)));
}

/// An oracle's value as the evaluator has it.
fn exported(world: &World, value: &Value, ty: &Type) -> spec::Value {
    match value {
        Value::Bool(truth) => spec::Value::Bool(*truth),
        Value::Int(number) => spec::Value::Int((*number).into()),
        Value::Element(_) => {
            let at = world.values(ty, &(0..=0)).iter().position(|other| other == value);
            spec::Value::Element(ty.clone(), at.expect("a listed element") as u32)
        }
        Value::Map(entries) => {
            let (map, mut tables) = (ty.as_map().expect("a map"), BTreeMap::new());
            for (keys, entry) in entries.iter() {
                let type_args = world.type_arguments(map, keys);
                let (key_types, entry_type) = map.open(&type_args);
                let keys = keys.iter().zip(&key_types).map(|(key, ty)| exported(world, key, ty));
                let table = tables.entry(type_args).or_insert(Table::of_default(&entry_type));
                table.entries.insert(keys.collect(), exported(world, entry, &entry_type));
            }
            spec::Value::Map(MapValue { tables }.into())
        }
    }
}

fn exported_world(spec: &Spec, world: &World) -> spec::World {
    let mut result = spec::World::default();
    for (constant, value) in spec.constants.iter().zip(&world.constants) {
        result.constants.push(exported(world, value, &constant.ty));
        if constant.unique {
            *result.sizes.entry(constant.ty.clone()).or_default() += 1;
        }
    }
    for (&id, table) in &world.functions {
        let ty = World::type_of(&spec.functions[id]);
        let spec::Value::Map(map) = exported(world, table, &ty) else { unreachable!() };
        result.functions.insert((id, Vec::new()), map.tables[&Vec::new()].clone());
    }
    result
}

#[test]
fn running_an_effect_gives_one_of_its_outcomes() {
    let (mut definite, mut ran) = (0, 0);
    for seed in 0..80 {
        let draft = finite(seed);
        let spec = draft.spec();
        let Some(space) = Space::all(&spec).pop() else { continue };
        let (universe, world) = (Universe::of(&spec), exported_world(&spec, &space.world));
        let evaluator = Evaluator::new(&spec, &universe, &world);
        let export = |(value, ty): (&Value, &Type)| exported(&space.world, value, ty);
        let state_at = |point| {
            let types = spec.variables.iter().map(|variable| &variable.ty);
            space.state(point).iter().zip(types).map(export).collect()
        };
        for operation in spec.operations.keys() {
            let effect = Effect::of(&spec, operation);
            for (call, start) in space.enabled(operation).into_iter().step_by(5) {
                let types = spec.operations[operation].params.iter().map(|param| &param.ty);
                let arguments = space.arguments(call).iter().zip(types).map(export).collect_vec();
                let outcomes = space.outcomes(call, start);
                let mut state: spec::State = state_at(start);
                let done = evaluator.run(&effect, &mut state, &arguments) == Ok(Ran::Done);
                let allowed = if done { &outcomes[..] } else { &[start] };
                let reached = |&point| evaluator.differences(&state, &state_at(point)).is_empty();
                assert!(allowed.iter().any(reached), "seed {seed}:\n{draft}");
                definite += usize::from(outcomes.len() == 1);
                ran += usize::from(outcomes.len() == 1 && done);
            }
        }
    }
    assert!(ran * 10 > definite * 9, "only {ran} of {definite} ran without the solver");
}
