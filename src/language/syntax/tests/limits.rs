//! Texts at and past the limits.

use super::{FILE, codes, on_large_stack, shape, with_invariant};
use crate::language::syntax::format::format;
use crate::language::syntax::limits::{MAX_DIAGNOSTICS, MAX_HEIGHT, MAX_NESTING, MAX_TOKENS};
use crate::language::syntax::parse_expression;
use crate::language::syntax::tree::{BinaryOp, Expr, ExprKind};

const NESTINGS: [(&str, &str); 6] = [
    ("(", ")"),
    ("f(", ")"),
    ("m[", "]"),
    ("if a then b else ", ""),
    ("forall x: T, y: T :: ", ""),
    ("(exists x: T :: ", ")"),
];

fn nested((open, close): (&str, &str), core: &str, depth: usize) -> String {
    with_invariant(&format!("{}{core}{}", open.repeat(depth), close.repeat(depth)))
}

#[test]
fn nesting_is_refused_just_past_the_limit() {
    on_large_stack(|| {
        for nesting in NESTINGS {
            assert!(format(&nested(nesting, "x", MAX_NESTING)).is_ok(), "{nesting:?}");
            assert_eq!(codes(&nested(nesting, "x", MAX_NESTING + 1)), ["too-deep"], "{nesting:?}");
        }
        let map = |depth| with_invariant(&format!("x: {}int", "[int]".repeat(depth)));
        assert_eq!(codes(&map(MAX_NESTING)), [""; 0]);
        assert_eq!(codes(&map(MAX_NESTING + 1)), ["too-deep"]);
    });
}

#[test]
fn prefixes_and_suffixes_count_as_operators() {
    on_large_stack(|| {
        for operator in [("!", ""), ("- ", ""), ("", "[1]"), ("", "[1 := 2]"), ("", "->f")] {
            assert!(format(&nested(operator, "x", MAX_HEIGHT)).is_ok(), "{operator:?}");
            for count in [MAX_HEIGHT + 1, 10 * MAX_HEIGHT] {
                assert_eq!(codes(&nested(operator, "x", count)), ["too-deep"], "{operator:?}");
            }
        }
    });
}

/// With any backtracking, these would not end.
#[test]
fn an_error_deep_inside_is_found_once() {
    on_large_stack(|| {
        for nesting in NESTINGS.into_iter().chain([("if a then b else c + (", ")"), ("!", "")]) {
            assert_eq!(codes(&nested(nesting, "x + *", 200)), ["syntax"], "{nesting:?}");
        }
    });
}

#[test]
fn only_chains_that_make_a_tree_high_are_limited() {
    on_large_stack(|| {
        let chain = |operator: &str, length| with_invariant(&vec!["x"; length].join(operator));
        for operator in [" && ", " || ", " + ", " - "] {
            assert_eq!(codes(&chain(operator, 3 * MAX_HEIGHT)), [""; 0]);
        }
        for operator in [" ==> ", " <== ", " <==> ", " * "] {
            assert_eq!(codes(&chain(operator, MAX_HEIGHT + 1)), [""; 0]);
            assert_eq!(codes(&chain(operator, MAX_HEIGHT + 2)), ["too-deep"]);
        }
        let siblings = vec!["if a then b else c"; 2 * MAX_NESTING].join(", ");
        assert_eq!(codes(&with_invariant(&format!("f({siblings})"))), [""; 0]);
    });
}

#[test]
fn a_long_sum_keeps_its_value_when_it_is_balanced() {
    fn value(expr: &Expr) -> i64 {
        match &expr.kind {
            ExprKind::Binary(BinaryOp::Add, a, b) => value(a) + value(b),
            ExprKind::Binary(BinaryOp::Sub, a, b) => value(a) - value(b),
            _ => shape::expr(expr).parse().unwrap(),
        }
    }
    let mut random = fastrand::Rng::with_seed(1);
    for length in [99, 100, 101, 202, 777, 1500] {
        let terms: Vec<_> = (0..length).map(|_| random.i64(-999..999)).collect();
        let text: String = terms.iter().map(|term| format!("{term:+}")).collect();
        let sum = parse_expression(&format!("0{text}"), FILE).unwrap();
        assert_eq!(value(&sum), terms.iter().sum::<i64>());
    }
}

#[test]
fn a_shared_type_counts_once_for_each_name() {
    let side = MAX_TOKENS.isqrt() + 2;
    let text = format!("@variables var {}: {};", vec!["a"; side].join(","), "T ".repeat(side));
    assert_eq!(codes(&text), ["too-many-tokens"]);
}

#[test]
fn errors_are_capped() {
    let codes = codes(&with_invariant(&"a = b;".repeat(2 * MAX_DIAGNOSTICS)));
    assert_eq!(codes.len(), MAX_DIAGNOSTICS + 1);
    assert_eq!(codes.last(), Some(&"too-many-errors"));
}
