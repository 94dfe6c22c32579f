//! Short texts with huge expansions are refused, and long plain ones accepted.

use itertools::Itertools;

use super::{clean, codes, codes_of_init};

/// `link(1, 0)`, `link(2, 1)`, …
fn chain(length: usize, link: impl Fn(usize, usize) -> String) -> String {
    (0..length).map(|at| link(at + 1, at)).join("\n")
}

#[test]
fn functions_that_expand_too_far_give_one_error() {
    let start = "type P a b; function pair<a>(x: a): P a a; function f0<a>(x: a): int { 0 }";
    for (length, body) in [(40, "F(x) + F(x)"), (40, "F(pair(x))"), (3000, "1 + F(x)")] {
        let functions = chain(length, |next, last| {
            format!(
                "function f{next}<a>(x: a): int {{ {} }}",
                body.replace('F', &format!("f{last}"))
            )
        });
        assert_eq!(
            codes_of_init(&format!("{start} {functions}")),
            ["expansion-too-large"],
            "{body}"
        );
    }
}

#[test]
fn clauses_share_one_allowance() {
    let functions =
        chain(16, |next, last| format!("function f{next}(): int {{ f{last}() + f{last}() }}"));
    let with_axioms = |count| {
        let axioms = "axiom f16() > 0;".repeat(count);
        codes_of_init(&format!("function f0(): int {{ 1 }} {functions} {axioms}"))
    };
    assert_eq!(with_axioms(1), [""; 0]);
    assert_eq!(with_axioms(20), ["expansion-too-large"]);
}

#[test]
fn types_that_double_give_one_error() {
    let synonyms = chain(60, |next, last| format!("type T{next} = [T{last}]T{last};"));
    assert_eq!(codes_of_init(&format!("type T0; {synonyms}")), ["type-too-large"]);
    let functions = "type P a b; function up<a>(x: a): P a a; function down<a>(p: P a a): a;
        function any<a>(): a;";
    for function in ["up(", "down("] {
        let nested = format!("{}any(){}", function.repeat(40), ")".repeat(40));
        let codes =
            codes_of_init(&format!("{functions} axiom {nested} == ({nested} : P int int);"));
        assert!(codes.contains(&"type-too-large"), "{function} {codes:?}");
    }
}

#[test]
fn long_chains_are_not_deep() {
    let synonyms = chain(5000, |next, last| format!("type T{last} = T{next};"));
    let conjuncts = (0..5000).map(|bound| format!("n != {bound}")).join(" && ");
    let spec = clean(&format!(
        "@init {synonyms} type T5000 = int; @variables var n: T0; @invariant {conjuncts};
         @operations procedure f()"
    ));
    assert_eq!(spec.invariant.len(), 5000);
}

#[test]
fn the_number_of_operations_is_limited() {
    let codes =
        |count| codes(&format!("@operations {}", chain(count, |n, _| format!("procedure p{n}()"))));
    assert_eq!(codes(2000), [""; 0]);
    assert_eq!(codes(2001), ["too-many-operations"]);
}
