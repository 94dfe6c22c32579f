use std::sync::Arc;

use super::{Fixture, int, key};
use crate::spec::eval::{Effect, Env, Evaluator, Ran};
use crate::spec::{OperationId, Type, Value};

const STATE: [&str; 7] = [
    "m: [K]int = m[a := 1][b := 2]",
    "n: [int]int = n[4 := 9]",
    "deep: [K][K]int = deep[b := deep[b][c := 3]]",
    "s: Set = s[1 := true]",
    "x: int = 5",
    "y: int = 0",
    "on: bool = false",
];

/// An effect with `k = b` and `v = 10`, and then a clause that says what is expected of it.
fn fixture(ensures: &str, expected: &str) -> Fixture {
    let rest = format!(
        "ensures {ensures}; procedure after() modifies m, n, deep, s, x, y, on; ensures {expected};"
    );
    Fixture::with("", &STATE, "k: K, v: int", &rest)
}

/// Runs an effect, and gives the entries that changed.
#[track_caller]
fn changes(ensures: &str, expected: &str) -> String {
    let fixture = fixture(ensures, expected);
    let (evaluator, before) = (fixture.evaluator(), fixture.state());
    let mut state = before.clone();
    let ran = evaluator.run(
        &Effect::of(&fixture.spec, OperationId::new(1)),
        &mut state,
        &[key(1), int(10)],
    );
    assert_eq!(ran, Ok(Ran::Done), "{ensures}");
    for clause in &fixture.spec.operations[OperationId::new(2)].ensures {
        assert_eq!(evaluator.holds(clause, Env::at(&state)), Ok(true), "{ensures}");
    }
    fixture.show(&evaluator.differences(&before, &state))
}

/// Each way to write a point update, what it leaves, and the entry that it changes.
const POINT_UPDATES: [(&str, &str, &str); 9] = [
    ("m == old(m)[k := old(m)[k] + v]", "m[b] == 12", "m[b]"),
    ("m == old(m)[k := 0][b := v]", "m[b] == 10", "m[b]"),
    ("map1KSet(k, v, m, old(m))", "m[b] == 10", "m[b]"),
    (
        "(forall j: K :: (j != k ==> m[j] == old(m)[j]) && (j == k ==> m[k] == v))",
        "m[b] == 10",
        "m[b]",
    ),
    ("(forall j: K :: m[j] == (if j == k then v else old(m[j])))", "m[b] == 10", "m[b]"),
    ("(forall i: int :: n[i] == old(n)[i] + (if i == v then 1 else 0))", "n[10] == 1", "n[10]"),
    ("deep == old(deep)[k := old(deep)[k][a := v]]", "deep[b][a] == 10", "deep[b][a]"),
    (
        "(forall i, j: K :: deep[k][k] == v && (i != k || j != k ==> deep[i][j] == old(deep)[i][j]))",
        "deep[b][b] == 10",
        "deep[b][b]",
    ),
    ("setAdd(k, s, old(s))", "s[b]", "s[b]"),
];

#[test]
fn point_updates_change_one_entry() {
    for (ensures, expected, entry) in POINT_UPDATES {
        assert_eq!(changes(ensures, expected), entry);
    }
}

#[test]
fn point_updates_neither_scan_nor_copy() {
    let addresses = |state: &[Value]| -> Vec<_> {
        state
            .iter()
            .filter_map(|v| if let Value::Map(map) = v { Some(Arc::as_ptr(map)) } else { None })
            .collect()
    };
    for (ensures, ..) in POINT_UPDATES {
        let mut fixture = fixture(ensures, "true");
        fixture.world.sizes.insert(Type::named("K", Vec::new()), 100_000);
        let (effect, mut state) = (Effect::of(&fixture.spec, OperationId::new(1)), fixture.state());
        let evaluator = Evaluator { fuel: 600, ..fixture.evaluator() };
        let before = addresses(&state);
        for index in 0..700 {
            let ran = evaluator.run(&effect, &mut state, &[key(index), int(index.into())]);
            assert_eq!(ran, Ok(Ran::Done), "{ensures}");
        }
        assert_eq!(addresses(&state), before, "{ensures}");
    }
}

#[test]
fn other_definitions_run_too() {
    assert_eq!(changes("on && x == old(x) + v", "on && x == 15"), "x on");
    assert_eq!(changes("y == x + 1 && v == x", "x == 10 && y == 11"), "x y");
    assert_eq!(changes("if old(x) > v then y == 1 else y == 2", "y == 2"), "y");
    assert_eq!(changes("old(on) || y == 3", "y == 3"), "y");
    assert_eq!(changes("m[k] == v", "m[b] == 10"), "m[b]");
    assert_eq!(
        changes("(forall j: K :: m[j] == 2 * old(m)[j])", "m[a] == 2 && m[b] == 4"),
        "m[a] m[b]"
    );
    assert_eq!(changes("m == old(deep)[k]", "m[c] == 3 && m[a] == 0"), "m[a] m[b] m[c]");
    assert_eq!(
        changes("(forall i: int :: n[i] == old(n)[i] + 1)", "n[4] == 10 && n[-77] == 1"),
        "n[0] n[4]"
    );
    assert_eq!(
        changes("(forall i: int :: 0 < i && i < 4 ==> n[i] == i)", "n[3] == 3"),
        "n[1] n[2] n[3]"
    );
}

#[test]
fn the_solver_is_needed_where_no_outcome_is_spelt_out() {
    for ensures in [
        "x > old(x)",
        "x == 1 || x == 2",
        "m == old(m)[k := v] && m[k] < 10",
        "m[a] == 7 && (forall j: K :: j != k ==> m[j] == old(m)[j])",
        "deep[k] == m && (forall j: K :: deep[k][j] == old(deep)[k][j])",
    ] {
        let fixture = fixture(ensures, "true");
        let mut state = fixture.state();
        let ran = fixture.evaluator().run(
            &Effect::of(&fixture.spec, OperationId::new(1)),
            &mut state,
            &[key(1), int(10)],
        );
        assert_eq!((ran, state), (Ok(Ran::NeedsSolver), fixture.state()), "{ensures}");
    }
}
