//! Automata against brute force. `CEC_SPECS` says how many specs each comparison takes, and
//! `CEC_SEED` which comes first.

mod machine;

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::result::label;
use super::{Interface, InterfaceOptions, Permissive, Transition, synthesise};
use crate::language::load::{Libraries, load_text};
use crate::language::syntax::parse_expression;
use crate::language::typing::Context;
use crate::prover::engine::{Engine, Prover};
use crate::spec::{Local, Type};
use crate::text::source::Span;
use machine::{Machine, Point};

type Points = BTreeSet<Point>;

/// The slots of the object that is followed, and of the other one.
const MINE: usize = 0;
const OTHER: usize = 2;

fn interface_of(prover: &Prover, machine: &Machine, options: &InterfaceOptions) -> Interface {
    let loaded = load_text("random.spec", &machine.text(), &Libraries::default());
    let mut spec =
        loaded.spec.unwrap_or_else(|| panic!("{}{:?}", machine.text(), loaded.diagnostics));
    let object =
        machine.has_objects.then(|| Local::new("o", Type::named("Thing", vec![]), Span::default()));
    let names = object.iter().map(|object| ("o".to_string(), object.expr())).collect();
    let context = Context { names, ..Context::default() };
    let observations = machine.observation.iter().map(|test| {
        let text = test.text(machine.has_objects);
        let tree = parse_expression(&text, spec.sources.add("observation", &text)).unwrap();
        loaded.scope.expression(&spec, &tree, &context).unwrap()
    });
    let observations = observations.collect();
    let options = InterfaceOptions { object, observations, ..options.clone() };
    synthesise(&Engine::new(prover, spec), &options).unwrap()
}

fn after_free_calls(machine: &Machine, mut points: Points) -> Points {
    let free = machine.operations.iter().filter(|_| machine.has_objects);
    loop {
        let calls = points.iter().cartesian_product(free.clone());
        let more: Points =
            calls.flat_map(|(&point, operation)| operation.outcomes(point, OTHER)).collect();
        if more.is_subset(&points) {
            return points;
        }
        points.extend(more);
    }
}

/// Each safe call with what it may show, and the states that it may then have led to.
fn safe_calls(machine: &Machine, points: &Points) -> BTreeMap<String, Points> {
    let mut calls: BTreeMap<String, Points> = BTreeMap::new();
    for (index, operation) in machine.operations.iter().enumerate() {
        let outcomes = points.iter().map(|&point| operation.outcomes(point, MINE)).collect_vec();
        if operation.takes_object == machine.has_objects && !outcomes.iter().any(Vec::is_empty) {
            for point in outcomes.concat() {
                let seen =
                    machine.observation.iter().map(|test| test.holds(point, MINE, 0)).collect_vec();
                calls.entry(label(&format!("op{index}"), &seen)).or_default().insert(point);
            }
        }
    }
    calls.into_iter().map(|(call, points)| (call, after_free_calls(machine, points))).collect()
}

fn row(interface: &Interface, state: usize) -> BTreeMap<String, usize> {
    let leaving = interface.transitions.iter().filter(|it| it.from == state);
    leaving.map(|it| (label(&it.operation, &it.observed), it.to)).collect()
}

fn operations<T>(calls: &BTreeMap<String, T>) -> BTreeSet<&str> {
    calls.keys().filter_map(|call| call.split('/').next()).collect()
}

/// Checks the automaton along every history, and says whether it allows all that is safe.
fn compare(machine: &Machine, interface: &Interface) -> Result<bool, String> {
    let first = after_free_calls(machine, machine.start().into_iter().collect());
    let (mut open, mut visited, mut is_exact) = (vec![(0, first.clone())], BTreeSet::new(), true);
    while let Some((state, points)) = open.pop() {
        let (allowed, safe) = (row(interface, state), safe_calls(machine, &points));
        let (allowed_names, safe_names) = (operations(&allowed), operations(&safe));
        if !allowed_names.is_subset(&safe_names) {
            return Err(format!("state {state} allows {allowed_names:?} in {points:?}"));
        }
        is_exact &= allowed_names == safe_names;
        for (call, points) in
            safe.iter().filter(|(call, _)| allowed_names.iter().any(|it| call.starts_with(it)))
        {
            let next =
                (*allowed.get(call).ok_or(format!("state {state} lacks {call}"))?, points.clone());
            if visited.insert(next.clone()) {
                open.push(next);
            }
        }
    }
    match &interface.permissive {
        Permissive::Proved if !is_exact => Err("it forbids a safe call".into()),
        Permissive::Refuted { sequence, .. } => {
            let (last, history) = sequence.split_last().ok_or("the sequence is empty")?;
            let points = history
                .iter()
                .try_fold(first, |points, call| safe_calls(machine, &points).remove(call));
            let is_safe = points
                .is_some_and(|points| operations(&safe_calls(machine, &points)).contains(&**last));
            if is_safe && !is_exact {
                Ok(false)
            } else {
                Err("the sequence refutes nothing".into())
            }
        }
        _ => Ok(is_exact),
    }
}

/// Whether every state is reached, and no two have the same future.
fn is_minimal(interface: &Interface) -> bool {
    let rows = (0..interface.states).map(|state| row(interface, state)).collect_vec();
    let (mut classes, mut reached) = (vec![0; rows.len()], BTreeSet::from([0]));
    for _ in &rows {
        let futures =
            rows.iter().map(|row| row.iter().map(|(call, &to)| (call, classes[to])).collect_vec());
        let futures = futures.collect_vec();
        classes = futures
            .iter()
            .map(|future| futures.iter().position(|it| it == future).unwrap())
            .collect();
        reached.extend(reached.clone().into_iter().flat_map(|state| rows[state].values()));
    }
    reached.len() == rows.len() && classes.iter().all_unique()
}

/// For each spec: its automaton, and whether that is exact.
fn compare_many(count: u64, has_objects: bool, refinements: usize) -> Vec<(Interface, bool)> {
    let (prover, options) =
        (Prover::for_tests(), InterfaceOptions { refinements, ..Default::default() });
    let check = |seed| {
        let machine = Machine::random(seed, has_objects);
        let interface = interface_of(&prover, &machine, &options);
        let context = || format!("seed {seed}\n{}{interface:#?}", machine.text());
        assert!(is_minimal(&interface), "not minimal: {}", context());
        let is_exact =
            compare(&machine, &interface).unwrap_or_else(|error| panic!("{error}: {}", context()));
        (interface, is_exact)
    };
    seeds(count).map(check).collect()
}

fn seeds(count: u64) -> std::ops::Range<u64> {
    let number = |name| std::env::var(name).ok().map(|text| text.parse::<u64>().unwrap());
    let first = number("CEC_SEED").unwrap_or(0);
    first..first + number("CEC_SPECS").unwrap_or(count)
}

/// Checks that a life cycle follows every run, and gives the operations that some run calls.
fn follow_all_runs(machine: &Machine, interface: &Interface) -> Result<BTreeSet<String>, String> {
    let after = |states: &BTreeSet<usize>, fits: &dyn Fn(&Transition) -> bool| {
        let taken = interface.transitions.iter().filter(|it| states.contains(&it.from) && fits(it));
        taken.map(|it| it.to).collect::<BTreeSet<usize>>()
    };
    let starts: BTreeSet<usize> = interface.starts().iter().copied().collect();
    let mut open = machine.start().into_iter().map(|point| (point, starts.clone())).collect_vec();
    let (mut visited, mut called) = (BTreeSet::new(), BTreeSet::new());
    while let Some((point, states)) = open.pop() {
        if !visited.insert((point, states.clone())) {
            continue;
        }
        for (index, operation) in machine.operations.iter().enumerate() {
            let name = format!("op{index}");
            for next in operation.outcomes(point, OTHER).into_iter().filter(|_| machine.has_objects)
            {
                let moved = after(&states, &|it| it.indirect && it.operation == name);
                open.push((next, &states | &moved));
            }
            let is_own = operation.takes_object == machine.has_objects;
            for next in operation.outcomes(point, MINE).into_iter().filter(|_| is_own) {
                let seen =
                    machine.observation.iter().map(|it| it.holds(next, MINE, 0)).collect_vec();
                let fits =
                    |it: &Transition| !it.indirect && it.operation == name && it.observed == seen;
                match after(&states, &fits) {
                    none if none.is_empty() => {
                        return Err(format!("{states:?} lack {name} in {point:?}"));
                    }
                    reached => open.push((next, reached)),
                }
                called.insert(name.clone());
            }
        }
    }
    Ok(called)
}

#[test]
fn a_life_cycle_has_every_run_and_confirms_only_what_can_happen() {
    let (prover, options) =
        (Prover::for_tests(), InterfaceOptions { is_possible: true, ..Default::default() });
    let check = |seed| {
        let machine = Machine::random(seed, seed % 2 == 0);
        let interface = interface_of(&prover, &machine, &options);
        let context = format!("seed {seed}\n{}{interface:#?}", machine.text());
        let called =
            follow_all_runs(&machine, &interface).unwrap_or_else(|it| panic!("{it}: {context}"));
        let mut confirmed =
            interface.transitions.iter().filter(|it| !it.unconfirmed && !it.indirect);
        assert!(confirmed.all(|it| called.contains(&it.operation)), "{context}");
        interface.states
    };
    assert!(seeds(12).map(check).max() > Some(2));
}

#[test]
fn a_finite_spec_gets_exactly_its_safe_sequences() {
    let results = compare_many(24, false, super::DEFAULT_REFINEMENTS);
    assert!(
        results.iter().all(|(interface, is_exact)| *is_exact && interface.is_most_permissive())
    );
    assert!(results.iter().any(|(interface, _)| interface.states > 3 && interface.refinements > 0));
    assert!(results.iter().any(|(interface, _)| !interface.unproved_invariant.is_empty()));
}

#[test]
fn without_refinement_it_is_safe_and_claims_no_more_than_is_true() {
    let results = compare_many(30, false, 0);
    assert!(
        results
            .iter()
            .any(|(interface, _)| matches!(interface.permissive, Permissive::Refuted { .. }))
    );
    assert!(results.iter().any(|(interface, _)| interface.is_most_permissive()));
}

#[test]
fn one_object_is_safe_whatever_happens_to_the_other() {
    let results = compare_many(8, true, 2);
    let proved = results.iter().filter(|(interface, _)| interface.is_most_permissive()).count();
    assert!(2 * proved > results.len(), "only {proved} of {} are proved exact", results.len());
}
