//! Specs on which a shortcut could give a wrong verdict.

use itertools::Itertools;
use serde_json::{Value, json};

use crate::check::{find, titles};
use crate::support::Folder;

fn check(spec: &str, args: &[&str]) -> Value {
    let folder = Folder::with(&[("a.spec", spec)]);
    folder.cec(&[&["check", "a.spec", "--format=json"], args].concat()).json()
}

#[test]
fn a_model_that_needs_every_type_to_be_large_refutes_nothing() {
    // `bool` has no three values, so the invariant never holds and `spoil` keeps it.
    let spec = "@init type Slot a;
        @variables var x, y, z: <a>[Slot a]a; var ok: bool;
        @equals <a>[Slot a]a @as @this == @other;
        @invariant ok; forall <a> s: Slot a :: x[s] != y[s] && y[s] != z[s] && x[s] != z[s];
        @operations procedure spoil() modifies ok; ensures !ok;";
    assert_ne!(find(&check(spec, &["--timeout=2"]), "safety spoil")["status"], "refuted");
}

#[test]
fn a_witness_may_be_a_type_that_is_built_from_another() {
    let spec = "@init type Box a; type Tag a; function wrap<a>(x: a): Box a;
        @variables var ok: bool; @invariant ok;
        @operations procedure look() modifies ok;
            ensures ok == (forall <a, b> x: a, y: b, t: Tag b :: x != wrap(y));";
    assert_ne!(find(&check(spec, &["--timeout=2"]), "safety look")["status"], "proved");
}

#[test]
fn an_effect_may_have_its_outcome_at_an_unnamed_type() {
    let spec = "@init type Slot a; @variables var m: <a>[Slot a]a;
        @equals <a>[Slot a]a @as true;
        @operations procedure stir() modifies m; ensures exists <a> s: Slot a :: m[s] != old(m)[s];";
    assert_ne!(find(&check(spec, &["--timeout=2"]), "totality stir")["status"], "refuted");
}

#[test]
fn equals_covers_an_effect_that_only_boogie_proves_complete() {
    let spec = "@init type Side; const unique Front, Back: Side;
        function zero(n: int): int { if n <= 0 then 0 else if zero(n - 1) == 0 then 0 else 7 }
        @variables var card: [Side]int;
        @equals [Side]int @as @this[Front] == @other[Front];
        @operations procedure flip(n: int) modifies card; requires 0 <= n && n <= 8;
            ensures zero(n) == 0 ==> card == old(card[Front := card[Back]]);";
    assert_eq!(find(&check(spec, &["--timeout=2"]), "completeness flip")["status"], "unknown");
    for backend in ["both", "boogie"] {
        let report = check(spec, &["--backend", backend, "--timeout=5"]);
        assert_eq!(find(&report, "completeness flip")["status"], "proved");
        assert_eq!(find(&report, "equals")["status"], "refuted");
    }
}

#[test]
fn a_term_of_neither_call_is_stable_for_both_in_any_order() {
    let operations = [
        "procedure heat() modifies hot; requires !(sealed && wet); ensures hot;",
        "procedure fill() modifies wet; requires !(sealed && hot); ensures wet;",
        "procedure seal() modifies sealed; requires !hot; ensures sealed;",
    ];
    let restrictions = json!([
        {"operation1": "fill", "operation2": "heat", "restrictions": ["!sealed"]},
        {"operation1": "heat", "operation2": "seal", "restrictions": ["false"]},
    ]);
    for order in operations.iter().permutations(3) {
        let spec = format!(
            "@variables var sealed, hot, wet: bool; @invariant !(sealed && hot && wet); @operations {}",
            order.iter().join(" ")
        );
        let folder = Folder::with(&[("a.spec", &spec), ("r.json", &restrictions.to_string())]);
        let report =
            folder.cec(&["check", "a.spec", "--restrictions=r.json", "--format=json"]).json();
        let refuted = titles(&report, "refuted");
        let stability = refuted.iter().filter(|title| title.starts_with("stability"));
        let pairs = stability.map(|title| title.split(' ').skip(1).sorted().join(" "));
        assert_eq!(pairs.collect_vec(), ["fill seal"], "{spec}");
    }
}
