use itertools::Itertools;

use super::*;
use crate::language::load::{Libraries, load_text};
use crate::spec::OperationId;
use crate::spec::query::{Frame, Query};

const EFFECT: RelationId = RelationId::Effect(OperationId::FIRST);

fn lowerer(text: &str, shortcuts: bool) -> Lowerer {
    let spec = load_text("a.spec", text, &Libraries::default()).spec.expect("a valid spec");
    let universe = Arc::new(Universe::of(&spec));
    Lowerer::new(Arc::new(spec), universe, shortcuts, None)
}

fn with_effect(ensures: &str) -> String {
    format!(
        "@init type Key; @variables var m: [Key]int; var n: int; var fixed: int;
        @equals [Key]int @as @this == @other;
        @operations procedure set(k: Key, v: int) modifies m, n; ensures {ensures};"
    )
}

fn names(store: &Store, terms: &[Term]) -> String {
    store.symbols_in(terms).iter().map(|&symbol| &store.symbol(symbol).name).sorted().join(" ")
}

/// Each definition with what it reads, and then what the residual reads.
fn split(ensures: &str) -> (Vec<String>, String) {
    let mut lowerer = lowerer(&with_effect(ensures), true);
    let (relation, store) = (lowerer.relation(EFFECT).unwrap(), &lowerer.store);
    let definitions = relation.definitions.iter().map(|(&symbol, &lambda)| {
        format!("{}: {}", store.symbol(symbol).name, names(store, &[lambda]))
    });
    (definitions.sorted().collect(), names(store, &relation.residual))
}

#[test]
fn an_assignment_is_a_definition_with_no_residual() {
    let (definitions, residual) = split("m == old(m)[k := v] && n == old(n) + 1");
    assert_eq!(definitions, ["m@new: m@old param0@First param1@First", "n@new: n@old"]);
    assert_eq!(residual, "");
}

#[test]
fn a_definition_may_read_another_and_an_unmodified_variable_is_old() {
    let (definitions, residual) = split("m == old(m)[k := n] && n == fixed + 1");
    assert_eq!(definitions, ["m@new: fixed@old m@old param0@First", "n@new: fixed@old"]);
    assert_eq!(residual, "");
}

#[test]
fn what_an_effect_does_not_force_stays_open() {
    assert_eq!(split("m[k] == v").0, ["m@new: m@new param0@First param1@First"]);
    assert_eq!(split("n > old(n)"), (Vec::new(), "n@new n@old".to_owned()));
}

#[test]
fn a_demand_on_a_defined_value_is_left_in_the_residual() {
    let (definitions, residual) = split("n == v && n > fixed");
    assert_eq!(definitions, ["n@new: param1@First"]);
    assert_eq!(residual, "fixed@old param1@First");
}

#[test]
fn without_shortcuts_the_whole_effect_is_the_residual() {
    let mut lowerer = lowerer(&with_effect("n == old(n) + 1"), false);
    let relation = lowerer.relation(EFFECT).unwrap();
    assert!(relation.definitions.is_empty());
    assert_eq!(names(&lowerer.store, &relation.residual), "n@new n@old");
}

/// The symbols of the sliced and of the whole problem, for whether the invariant implies `goal`.
fn slice(goal: &str, shortcuts: bool) -> [String; 2] {
    let text = format!(
        "@init const LIMIT, OTHER: int; axiom LIMIT > 0; axiom OTHER > 0;
        @variables var a: int; var b: int; var c: int;
        @invariant a <= b; b <= LIMIT; c >= 0; @start {goal}; @operations procedure idle()"
    );
    let (mut lowerer, mut query) = (lowerer(&text, shortcuts), Query::default());
    let state = query.add_valid_state();
    query.goals.extend(Frame::at(state).claims(lowerer.spec.start.iter().flatten()));
    let problem = lowerer.problem(&query, None).unwrap();
    [problem.sliced(), problem.whole()].map(|terms| names(&lowerer.store, &terms))
}

#[test]
fn a_slice_follows_shared_symbols_and_leaves_out_the_rest() {
    let whole = "LIMIT OTHER a@state0 b@state0 c@state0";
    assert_eq!(slice("a < 5", true), ["LIMIT a@state0 b@state0", whole]);
    assert_eq!(slice("c > OTHER", true), ["OTHER c@state0", whole]);
    assert_eq!(slice("a < 5", false), [whole, whole]);
}

#[test]
fn a_goal_that_is_assumed_needs_no_background() {
    assert_eq!(slice("a <= b", true)[0], "");
}
