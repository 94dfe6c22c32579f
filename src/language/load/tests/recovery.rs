//! One run reports each independent mistake, and nothing that follows from one.

use super::{IDLE, clean, codes, codes_of_init, load, snapshot};

#[test]
fn independent_mistakes_are_all_reported() {
    snapshot(
        "several-mistakes",
        "@init
type Room;
function rate(r: Room): int { rate(r) }
function floor(r: Rom): int;
@variables
var guests: [Room]int;
var names: [Room]Text;
@invariant forall r: Room :: guests[r] <= floor(r) && names[r] != 0 && guests;
@operations
procedure checkIn(r: Room, name: Text)
    modifies guest, names;
    requires guests(r) < 2 && rate[r] > 0;
    ensures map1KSet(r, old(guests)[r] + 1, guests, old(guests));
    ensures map1KSet(r, name, names, old(names));
",
    );
}

#[test]
fn a_mistake_has_no_consequences() {
    for (text, code) in [
        ("@import Gsett; @variables var s: Gset; @invariant gsetEmpty(s);", "unknown-library"),
        ("@import Elsewhere; @variables var s: Bag; @invariant isEmpty(s);", "unknown-library"),
        ("@import CrdtFlag; @init function status(): int; axiom status() > 0;", "duplicate-name"),
        ("@init const a, b: Missing; axiom a[b] + 1 > b;", "unknown-name"),
        ("@init function f<a>(x: a): [a]a; axiom f(missing) > 0;", "unknown-name"),
        ("@variables var m: [int]int; @equals [Missing]int @as true;", "unknown-name"),
        ("@variables var a, b: [int]int; @equals [int]int @as @this;", "type-mismatch"),
        ("@variables var a, b: [int]int;", "missing-equals"),
        ("@variables var word: bv32; @invariant word > 0;", "unsupported"),
    ] {
        assert_eq!(codes(&format!("{text} {IDLE}")), [code], "{text}");
    }
}

#[test]
fn text_that_did_not_parse_may_have_declared_what_is_missing() {
    for text in [
        "@init function f(x: int): int { x + } axiom f(1) > 0;",
        "@variables var m: [int]int; @equals [int]int @as @this == ;",
    ] {
        assert_eq!(codes(&format!("{text} {IDLE}")).len(), 1, "{text}");
    }
    assert_eq!(codes_of_init("axiom 1 + ; axiom other;")[1..], ["unknown-name"]);
}

#[test]
fn an_insertion_fits_what_is_there() {
    for text in [
        "@import; @variables var s: Set; @operations procedure f()",
        "@import Gset; @variables var s: Set; @operations procedure f()",
        "@variables var n: int; @operations procedure f(); ensures n > old(n);",
        "@variables var n: int; @operations procedure f() ensures n > old(n);",
    ] {
        let fix = load(text).diagnostics[0].fix.clone().unwrap();
        let mut mended = text.to_owned();
        mended.replace_range(fix.span.range(), &fix.replacement);
        clean(&mended);
    }
}

#[test]
fn harmless_habits_get_no_warning() {
    clean(
        "@import Set, Set; @variables var n: int;
         @operations procedure f() requires {:msg \"positive\"} n > 0; ensures n == old(n);",
    );
}
