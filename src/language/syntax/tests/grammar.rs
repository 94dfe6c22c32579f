//! What well-formed text means.

use super::{FILE, codes, shape, snapshot};
use crate::language::syntax::tree::ExprKind;
use crate::language::syntax::{is_name, parse_expression, parse_spec};
use crate::spec::KEYWORDS;

pub const EVERY_FORM: &str = r#"
@import Set, Map1K;
@init
type {:opaque} finite Room, Slot a b, Plan = <a>[Room, Slot a int]a;
const unique hall, foyer: Room;
var limit: int where limit > 0;
axiom {:note "a \"b\"", 1 + 2} (forall r: Room :: {:weight 2} {size(r), size(hall)} size(r) > 0);
function size(Room): int;
function {:inline} pick<a>(x, y: a, first: bool) returns (chosen: a) { if first then x else y }
@equals [Room]int @as @this == @other;
@variables
var booked, held: [Room]int; var let: bool;
@invariant forall r: Room :: booked[r] >= 0; let;
@start booked == (lambda r: Room :: 0);
@operations
procedure book({:fresh} id: int, {:replica} call, given: Room);
  modifies booked, held; modifies;
  requires {:origin} let;
  let expect = booked[call];
  ensures booked == old(booked)[call := expect + 1];
procedure idle()
@examples
example (r: Room) given booked[r] == 0; call book(1, r, r); call idle(); expect let; expect true;
example call idle(); refused;
example call idle(); expect ?;
"#;

fn grouped(text: &str) -> String {
    shape::expr(&parse_expression(text, FILE).unwrap())
}

#[test]
fn every_form_of_declaration() {
    let (spec, diagnostics) = parse_spec(EVERY_FORM, FILE);
    assert_eq!(diagnostics, []);
    snapshot("every_form", &format!("{EVERY_FORM}\n---- is read as\n\n{}", shape::spec(&spec)));
}

#[test]
fn operators_group_as_in_boogie() {
    for (text, expected) in [
        ("a <==> b ==> c && d == e + f * -g", "(a <==> (b ==> (c && (d == (e + (f * (-g)))))))"),
        ("a * b - c < d || e", "((((a * b) - c) < d) || e)"),
        ("a ==> b ==> c", "(a ==> (b ==> c))"),
        ("a <== b <== c", "(c ==> (b ==> a))"),
        ("a - b - c div d mod e / f", "((a - b) - (((c div d) mod e) / f))"),
        ("a && b && (c && d)", "(a && b && (c && d))"),
        ("!m[a][b := c]: T", "(!(m[a][b := c]: T))"),
        ("1 + if a then b else c + 2", "(1 + (if a then b else (c + 2)))"),
        ("a ==> exists <t> :: b && c", "(a ==> (exists <t> :: (b && c)))"),
        ("x: T < y", "((x: T) < y)"),
        (
            "int(1.25) + real(2e3) - 5e-1",
            "((int((5.0 / 4.0)) + real((2000.0 / 1.0))) - (1.0 / 2.0))",
        ),
        ("@1 != @12 && c' == withdraw.c", "((@1 != @12) && (c' == withdraw.c))"),
        (r"\old /* a /* b */ c */ + oldest // d", "(old + oldest)"),
    ] {
        assert_eq!(grouped(text), expected);
    }
}

#[test]
fn a_map_type_takes_all_that_follows() {
    let (file, _) = parse_spec("@variables var v: [A] F b (G c) <t>[t, int] H d;", FILE);
    let ty = file.variables[0].ty.clone();
    assert_eq!(shape::ty(&ty), "([A](F b (G c) (<t>[t, int](H d))))");
}

#[test]
fn pasted_text_means_what_it_shows() {
    for (pasted, typed) in [
        ("∀x: T • ¬a ∧ x ≥ −1 ⇒ (b ∨ x ≠ y) ⇔ ∃y: T :: y ≤ 2", {
            "forall x: T :: !a && x >= -1 ==> (b || x != y) <==> exists y: T :: y <= 2"
        }),
        ("x’\u{a0}+\u{200b}\ty′", "x' + y'"),
        ("cafe\u{301} + pro\u{fb01}t + se\u{200b}ats", "café + profit + seats"),
    ] {
        assert_eq!(grouped(pasted), grouped(typed));
    }
    assert_eq!(grouped("счёт + 座席 + λ + खाता"), "(((счёт + 座席) + λ) + खाता)");
}

#[test]
fn a_span_covers_its_operands_parentheses_but_not_its_own() {
    let text = "/* é */ ((a) ≥ (b + 1)) // end";
    let expr = parse_expression(text, FILE).unwrap();
    assert_eq!(&text[expr.span.range()], "(a) ≥ (b + 1)");
    let ExprKind::Binary(_, _, right) = expr.kind else { panic!("not a comparison") };
    assert_eq!(&text[right.span.range()], "b + 1");
}

#[test]
fn the_scanner_and_the_grammar_reserve_the_same_words() {
    assert!(KEYWORDS.is_sorted());
    for keyword in KEYWORDS {
        let spec = |name: &str| format!("@operations procedure idle({name}: int)");
        assert_eq!(codes(&spec(keyword)), ["reserved-word"], "{keyword}");
        assert_eq!(codes(&spec(&format!("{keyword}_"))), [""; 0]);
        assert!(!is_name(keyword));
    }
}

#[test]
fn a_name_is_one_whole_word() {
    assert_eq!(["a.b", "a b", " a", "1a", ""].map(is_name), [true, false, false, false, false]);
}
