use super::from_counterexample;
use crate::language::load::{Libraries, load_text};
use crate::prover::engine::{Effort, Engine, Prover, Search};
use crate::verify::check::{self, Checker, Kind, Options, Status};

/// The example for the first refuted check of a kind, once it is shown to hold in the spec.
fn example_for(text: &str, kind: Kind) -> String {
    let prover = Prover::for_tests();
    let engine_of = |text: &str| {
        let loaded = load_text("test.spec", text, &Libraries::with_folders(&[]).unwrap());
        Engine::new(
            &prover,
            loaded.spec.unwrap_or_else(|| panic!("{text}{:?}", loaded.diagnostics)),
        )
    };
    let engine = engine_of(text);
    let verdict = check::run(&engine, &Options::default()).unwrap();
    let failure =
        verdict.checks.iter().filter(|it| it.subject.kind == kind).find_map(|it| it.failure());
    let query = failure.expect("a check is refuted").obligation.query.clone();
    let found = engine.find(&query, &Search::SMALLEST);
    let example = from_counterexample(&engine, &query, found.unwrap().model()).unwrap();
    let extended = engine_of(&format!("{text}\n@examples\n{example}"));
    let subject = check::example_subjects(&extended.spec).next().unwrap();
    assert_eq!(
        Checker::new(&extended, Effort::Full).check(&subject).status(),
        Status::Proved,
        "{example}"
    );
    example.split_whitespace().collect::<Vec<_>>().join(" ")
}

const SHELVES: &str = "@init type Shelf; const ROOM: int; axiom ROOM > 0;
    @variables var jars: [Shelf]int; @equals [Shelf]int @as @this == @other;
    @invariant forall s: Shelf :: jars[s] <= ROOM; @operations";

#[test]
fn a_lost_precondition_ends_in_a_refusal() {
    let text = format!(
        "{SHELVES} procedure put(s: Shelf) modifies jars; requires jars[s] < ROOM;
         ensures jars == old(jars)[s := old(jars)[s] + 1];"
    );
    assert_eq!(
        example_for(&text, Kind::Stability),
        "example (Shelf1: Shelf) given jars[Shelf1] == 0; given ROOM == 1; \
         call put(Shelf1); call put(Shelf1); refused;"
    );
}

#[test]
fn an_open_effect_leaves_the_outcome_blank() {
    let text = format!("{SHELVES} procedure clear(s: Shelf) modifies jars; ensures jars[s] == 0;");
    assert!(example_for(&text, Kind::Completeness).ends_with("expect ?;"));
}

#[test]
fn an_effect_without_an_outcome_leaves_it_blank() {
    let text = "@variables var n: int; @operations
        procedure halve() modifies n; ensures 2 * n == old(n);";
    assert_eq!(example_for(text, Kind::Totality), "example given n == 1; call halve(); expect ?;");
}

#[test]
fn a_broken_invariant_shows_what_it_reads() {
    let text = "@import Set; @init type Key; @variables var cut: Set; var lent: Set;
        @invariant forall k: Key :: setIn(k, lent) ==> setIn(k, cut);
        @operations procedure lend(k: Key) modifies lent; ensures setAdd(k, lent, old(lent));";
    assert_eq!(
        example_for(text, Kind::Safety),
        "example (Key1: Key) given !cut[Key1]; given !lent[Key1]; call lend(Key1); \
         expect lent[Key1];"
    );
}

#[test]
fn a_quantified_precondition_gets_a_quantified_condition() {
    let text = "@variables var busy: [int]bool; var open: bool;
        @equals [int]bool @as @this == @other; @operations
        procedure close() modifies open; requires forall i: int :: !busy[i]; ensures !open;
        procedure work(i: int) modifies busy; ensures busy == old(busy)[i := true];
        procedure reopen() modifies open; ensures open;";
    let example = example_for(text, Kind::Commutativity);
    assert!(example.contains("given forall k: int :: !busy[k]; call close();"), "{example}");
}

#[test]
fn a_map_argument_is_named_and_described() {
    let text = "@variables var n: int; @invariant n >= 0; @operations
        procedure load(m: [int]int) modifies n; ensures n == m[3];";
    let example = example_for(text, Kind::Safety);
    assert!(example.ends_with("call load(map); expect n == -1;"), "{example}");
}
