//! Declarations of datatypes, and the expressions over them.

use super::{IDLE, clean, codes, codes_of_init, load, printed, rendered};

fn invariant(condition: &str) -> String {
    format!(
        "@import Option;
         @init datatype Hold {{ Bare, Bulk(tons: int), Boxes(tons: int, tide: Option Tide) }}
         datatype Tide {{ Ebb, Flood() }}
         @variables var hold: Hold; var tide: Tide; @invariant {condition}; {IDLE}"
    )
}

#[test]
fn expressions_print_as_text_that_means_the_same() {
    for (written, shown) in [
        ("!hold is Bare", "!(hold is Bare)"),
        ("tide is Flood || tide == Ebb()", "tide == Flood || tide == Ebb"),
        ("hold->(tons := 1)->tide->value is Ebb", "hold->(tons := 1)->tide->value == Ebb"),
        ("hold != Boxes(1, None)", "hold != Boxes(1, (None : Option Tide))"),
        ("(var a, b := hold->tons, 2; (var a := a + b; a > b))", "hold->tons + 2 > 2"),
    ] {
        for text in [written, shown] {
            let spec = clean(&invariant(text));
            assert_eq!(printed(&spec, &spec.invariant), [shown]);
        }
    }
}

#[test]
fn mistakes_in_expressions_name_the_cure() {
    for (condition, cure) in [
        ("hold->ton > 0", "did you mean `tons`?"),
        ("hold.tons > 0", "`hold->tons`"),
        ("hold->tide == null", "write `None`"),
        ("hold is Ebb", "it has `Bare`, `Bulk`, `Boxes`"),
        ("true -> hold", "write `==>`"),
        ("tide == Ebb(1)", "takes 0 arguments"),
        ("None == None", "nothing fixes a type parameter"),
    ] {
        let loaded = load(&invariant(condition));
        assert!(loaded.spec.is_none() && rendered(&loaded).contains(cure), "{}", rendered(&loaded));
    }
}

#[test]
fn mistakes_in_declarations() {
    for (code, declarations) in [
        ("cyclic-type", "datatype Chain { End, Link(next: Chain) }"),
        ("cyclic-type", "datatype A { A(b: Bs) } type Bs = [int]A;"),
        ("duplicate-name", "datatype A { X, Y } datatype B { Y(n: int) }"),
        ("duplicate-name", "datatype A { X(n: int, n: int) }"),
        ("type-mismatch", "datatype A { X(n: int), Y(n: bool) }"),
        ("unknown-name", "datatype A { X(n: Lost) } const a: A; axiom a->n == X(1)->n;"),
        ("too-many-instances", "datatype A { X(all: <a>[a]bool) } const a: A;"),
        ("too-many-instances", "datatype A<T> { X(n: T) } axiom (forall <a> x: A a :: x == x);"),
    ] {
        assert_eq!(codes_of_init(declarations), [code], "{declarations}");
    }
    let fresh = "@import Option; @operations procedure f({:fresh} n: Option int)";
    assert_eq!(codes(fresh), ["misplaced-attribute"]);
}

#[test]
fn a_type_parameter_may_occur_in_the_body_alone() {
    let declared = "type Bag a; function empty<a>(): Bag a; function size<a>(b: Bag a): int;";
    assert_eq!(
        codes_of_init(&format!("{declared} axiom (forall <a> :: size(empty(): Bag a) == 0);")),
        [""; 0]
    );
    assert_eq!(codes_of_init("axiom (forall <a> n: int :: n == n);"), ["unused-type-parameter"]);
}

#[test]
fn a_map_without_keys_is_shown_with_both_brackets() {
    let shown = rendered(&load(&format!("@init const m: []int; axiom m; {IDLE}")));
    assert!(shown.contains("found `[]int`"), "{shown}");
}
