use itertools::Itertools;
use typed_index_collections::ti_vec;

use super::{Fixture, int};
use crate::spec::VariableId;
use crate::spec::print;
use crate::spec::query::{Claim, Frame, Model, Query, StateId};

const FUNCTIONS: &str = "
    function solvent(m: [K]int): bool { (forall who: K :: fine(m[who])) }
    function fine(n: int): bool { n < 100 && n >= 0 }";
const STATE: [&str; 4] = [
    "m: [K]int = m[b := -1][c := 4]",
    "on: [K]bool = on[b := true]",
    "n: [int]int = n[5 := 1]",
    "x: int = 0",
];

fn situation(claim: &str) -> (Fixture, Model, Claim) {
    let fixture = Fixture::claiming(FUNCTIONS, &STATE, claim);
    let model = Model {
        world: fixture.world.clone(),
        states: ti_vec![fixture.state()],
        ..Model::default()
    };
    let claim = Claim { expr: fixture.claim(), frame: Frame::at(StateId::FIRST) };
    (fixture, model, claim)
}

/// The trail, the bindings and the reads.
fn pinpoint(claim: &str) -> [String; 3] {
    let (fixture, model, claim) = situation(claim);
    let Fixture { spec, world, .. } = &fixture;
    let found = fixture.evaluator().pinpoint(&Query::default(), &model, &claim);
    let bindings =
        found.bindings.iter().map(|(name, v)| format!("{name} = {}", print::value(spec, world, v)));
    [
        found.trail.iter().map(|&span| spec.sources.text(span)).join(" / "),
        bindings.collect_vec().join(", "),
        fixture.show(&found.reads),
    ]
}

fn reads(claim: &str) -> String {
    let (fixture, model, claim) = situation(claim);
    fixture.show(&fixture.evaluator().reads(&Query::default(), &model, &claim))
}

#[test]
fn the_false_part_is_found_through_calls() {
    assert_eq!(
        pinpoint("x == 0 && solvent(m)"),
        ["solvent(m) / fine(m[who]) / n >= 0", "who = b", "m[b]"]
    );
}

#[test]
fn guards_count_among_the_reads() {
    assert_eq!(
        pinpoint("(forall k: K :: on[k] ==> m[k] > 0)"),
        ["m[k] > 0", "k = b", "m[b] on[b]"]
    );
    assert_eq!(pinpoint("if x > 0 then true else on[a]"), ["on[a]", "", "on[a] x"]);
}

#[test]
fn a_negation_stays_whole_and_names_its_witness() {
    assert_eq!(
        pinpoint("!(exists i: int :: n[i] > 0)"),
        ["!(exists i: int :: n[i] > 0)", "i = 5", "n[5]"]
    );
    assert_eq!(pinpoint("!fine(x)"), ["!fine(x)", "", "x"]);
}

#[test]
fn unequal_maps_are_told_apart_by_one_entry() {
    assert_eq!(pinpoint("m == m[c := x]"), ["m == m[c := x]", "", "m[c] x"]);
}

#[test]
fn reads_are_the_entries_that_decide() {
    assert_eq!(reads("(exists k: K :: m[k] > 0)"), "m[c]");
    assert_eq!(reads("(forall k: K :: m[k] < 9)"), "m[a] m[b] m[c]");
    assert_eq!(reads("on[a] || on[b] || on[c]"), "on[b]");
    assert_eq!(reads("on[a] ==> m[a] > 0"), "on[a]");
    assert_eq!(reads("m[a := x][b] < n[m[c]]"), "m[b] m[c] n[4]");
}

#[test]
fn states_are_listed_and_compared_by_entry() {
    let (fixture, model, _) = situation("true");
    let other = [
        "m: [K]int = (lambda k: K :: 4)",
        "on: [K]bool = on[b := true][a := false]",
        "n: [int]int = (lambda i: int :: 1)[0 := 0][7 := 3]",
        "x: int = 1",
    ];
    let (evaluator, state) = (fixture.evaluator(), &model.states[StateId::FIRST]);
    let other = Fixture::claiming("", &other, "true").state();
    assert_eq!(fixture.show(&evaluator.differences(state, &other)), "m[a] m[b] n[1] n[7] x");
    let cells = evaluator.cells(state, VariableId::FIRST);
    assert_eq!(fixture.show(&cells), "m[a] m[b] m[c]");
    assert_eq!(
        cells.iter().map(|cell| evaluator.read(state, cell)).collect_vec(),
        [0, -1, 4].map(int)
    );
    assert_eq!(fixture.show(&evaluator.cells(state, VariableId::new(2))), "n[5]");
}
