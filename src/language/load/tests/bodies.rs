//! What statements amount to, and what is refused in them.

use super::{clean, codes, printed};
use crate::spec::OperationId;

fn harbour(operation: &str) -> String {
    format!(
        "@import Table, Option;
         @init type Ship; const LIMIT: int; datatype Berth {{ Berth(depth: int, free: bool) }}
         @variables var a, b: int; var load: Table Ship int; var berth: Option Berth;
         var near: Table Ship (Table Ship bool);
         function spare(s: Ship): int {{ LIMIT - load[s] }}
         @operations procedure work(s: Ship, t: Ship) {operation}"
    )
}

fn effect(body: &str) -> Vec<String> {
    let spec = clean(&harbour(&format!("{{ {body} }}")));
    printed(&spec, &spec.operations[OperationId::FIRST].ensures)
}

#[test]
fn statements_run_in_turn_and_the_sides_of_one_assignment_do_not() {
    assert_eq!(effect("a := b; b := a;"), ["a == old(b)", "b == old(b)"]);
    assert_eq!(effect("a, b := b, a;"), ["a == old(b)", "b == old(a)"]);
    assert_eq!(effect("a := 1; b := a + old(a);"), ["a == 1", "b == 1 + old(a)"]);
    assert_eq!(effect("load[s] := 1; load[s] := load[s] + 2;"), ["load == old(load)[s := 1 + 2]"]);
    assert_eq!(
        effect("var n: int; if (a > 0) { n := 1; } else { n := 2; } b := n;"),
        ["b == (if old(a) > 0 then 1 else 2)"]
    );
}

#[test]
fn writes_to_fields_of_one_row_do_not_pile_up() {
    assert_eq!(
        effect("berth->value->depth := 1; berth->value->free := true;"),
        ["berth == old(berth)->(value := old(berth)->value->(depth := 1)->(free := true))"]
    );
}

#[test]
fn forall_reads_the_state_before_it() {
    assert_eq!(
        effect("forall u: Ship | u != s { load[u] := load[s]; }"),
        ["load == (lambda u: Ship :: if u != s then old(load)[s] else old(load)[u])"]
    );
    assert_eq!(
        effect("forall u: Ship { near[s][u] := false; }"),
        ["near == old(near)[s := (lambda u: Ship :: false)]"]
    );
}

#[test]
fn a_function_of_the_state_reads_it_where_it_is_called() {
    assert_eq!(effect("a := spare(s);"), ["a == old(spare(s))"]);
    assert_eq!(effect("load[t] := 0; a := spare(s);")[1], "a == LIMIT - old(load)[t := 0][s]");
    let in_axiom =
        harbour("").replace("type Ship;", "type Ship; axiom (forall s: Ship :: spare(s) > 0);");
    assert_eq!(codes(&in_axiom), ["state-out-of-reach"]);
}

#[test]
fn a_body_keeps_its_writes_in_order_and_makes_ensures_a_claim() {
    let spec = clean(&harbour(
        "modifies a, b, load; ensures a > 0; { if (b > 0) { load[s] := 2; } a := 1; }",
    ));
    let operation = &spec.operations[OperationId::FIRST];
    assert_eq!(printed(&spec, &operation.claims), ["a > 0"]);
    assert_eq!(operation.modifies.len(), 2);
    let writes = operation.body.iter().flat_map(|body| &body.writes).map(|write| {
        let (target, value) = (&write.assignment.target, &write.assignment.value);
        printed(&spec, target.guards.iter().chain([&target.place.expr, value])).join(" | ")
    });
    assert_eq!(Vec::from_iter(writes), ["old(b) > 0 | load[s] | 2", "a | 1"]);
}

#[test]
fn what_has_no_one_meaning_is_refused() {
    for (code, operation) in [
        ("unassigned-local", "{ var n: int; if (a > 0) { n := 1; } b := n; }"),
        ("unassigned-local", "{ var m: [Ship]int; m[s] := 1; }"),
        ("unknown-name", "{ if (a > 0) { var n: int; n := 1; } b := n; }"),
        ("not-a-variable", "{ s := t; }"),
        ("not-a-variable", "{ LIMIT := 1; }"),
        ("not-a-variable", "let n = a; { n := 1; }"),
        ("duplicate-name", "{ load[s], load[s] := 1, 2; }"),
        ("bad-forall", "{ forall u, v: Ship | near[u][v] { load[u] := load[v]; } }"),
        ("bad-forall", "{ forall u: Ship { var n: int; } }"),
        ("unlisted-write", "modifies; { a := 1; }"),
        ("type-mismatch", "{ berth->value->depth := true; }"),
    ] {
        assert_eq!(codes(&harbour(operation)), [code], "{operation}");
    }
}

#[test]
fn values_that_double_or_nest_without_end_are_refused() {
    let lets = "(var a := a + a; ".repeat(40) + "a" + &")".repeat(40);
    for body in ["a := a + a;".repeat(40), "a := -a;".repeat(1_100), format!("b := {lets};")] {
        assert_eq!(codes(&harbour(&format!("{{ {body} }}"))), ["expansion-too-large"]);
    }
    for opener in ["{ if (a > 0) { a := 1; ", "requires (var a := 1; "] {
        assert_eq!(codes(&harbour(&opener.repeat(100_000))), ["too-deep"]);
    }
}

#[test]
fn the_new_words_are_still_names() {
    clean(
        "@init type datatype; const is: datatype; function while(call: int): int { call }
         @variables var call, assert: int;
         @operations procedure is() requires is == is; { call, assert := while(assert), 1; }",
    );
}
