//! Printed expressions parse back to themselves, and values read well.

use std::sync::Arc;

use num_rational::BigRational;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, TestRng, TestRunner};
use typed_index_collections::ti_vec;

use super::{IDLE, clean, load, printed, typed};
use crate::language::typing::Context;
use crate::spec::{ConstantId, Expr, ExprKind, MapValue, Table, Type, Value, World, print};

const SPEC: &str = "
    @init type Id; type Field a; const table: <a>[Id][Field a]a; const age: Field int;
    const id: Id; const m: [int]int; const p, q: bool; const x, y, \\then: int;
    function any<a>(): a;
    @operations procedure idle()";

#[test]
fn text_with_no_needless_parentheses_is_printed_as_written() {
    let loaded = load(SPEC);
    for text in [
        "p ==> q ==> p",
        "(p ==> q) ==> p <==> q <==> (p <==> q)",
        "(p && q) || !(p || q) || !!p",
        "(x < y) == (p == q)",
        "x - (y - 1) - -x * (y div 2) mod -(-3)",
        "x / y / (2.5 / x) + real(int(0.001))",
        "(if p then x else y) + m[if q then 1 else if p then 2 else \\then]",
        "forall a: int :: p && (exists <t> f: Field t, b: int :: f == age ==> a < b)",
        "(lambda k: int :: m[k := 1][x])[y]",
        "table[id := table[id][age := table[id][age] + 1]]",
        "(table[id] : [Field bool]bool) == (any() : [Field bool]bool)",
    ] {
        let expr = typed(&loaded, text, &Context::default()).unwrap();
        assert_eq!(printed(loaded.spec.as_ref().unwrap(), [&expr]), [text]);
    }
}

/// Fully parenthesised conditions and integers.
fn texts(depth: u32) -> (BoxedStrategy<String>, BoxedStrategy<String>) {
    let leaves = |names: &'static [&'static str]| select(names).prop_map(String::from).boxed();
    let (truth, number) = (leaves(&["p", "q", "true"]), leaves(&["x", "y", "0", "12"]));
    if depth == 0 {
        return (truth, number);
    }
    let (b, i) = texts(depth - 1);
    let infix = |part: &BoxedStrategy<String>, operators: &'static [&'static str]| {
        (part.clone(), select(operators), part.clone())
            .prop_map(|(l, o, r)| format!("({l} {o} {r})"))
    };
    let choice = |part: &BoxedStrategy<String>| {
        (b.clone(), part.clone(), part.clone())
            .prop_map(|(c, t, e)| format!("(if {c} then {t} else {e})"))
    };
    let condition = prop_oneof![
        1 => truth,
        4 => infix(&b, &["&&", "||", "==>", "<==", "<==>", "==", "!="]),
        2 => infix(&i, &["<", "<=", ">", ">=", "=="]),
        1 => choice(&b),
        1 => b.clone().prop_map(|inner| format!("(!{inner})")),
        1 => b.clone().prop_map(|body| format!("(forall x: int :: {body})")),
    ];
    let integer = prop_oneof![
        1 => number,
        4 => infix(&i, &["+", "-", "*", "div", "mod"]),
        1 => infix(&i, &["/"]).prop_map(|real| format!("int{real}")),
        1 => choice(&i),
        1 => i.clone().prop_map(|inner| format!("(-{inner})")),
        1 => (i.clone(), i.clone()).prop_map(|(k, v)| format!("m[{k} := {v}][y]")),
    ];
    (condition.boxed(), integer.boxed())
}

#[test]
fn any_expression_parses_back_to_itself() {
    let loaded = load(SPEC);
    let parse = |text: &str| typed(&loaded, text, &Context::default()).expect(text);
    let config = Config { failure_persistence: None, ..Config::with_cases(300) };
    let seeded = TestRng::deterministic_rng(config.rng_algorithm);
    let outcome = TestRunner::new_with_rng(config, seeded).run(&texts(4).0, |text| {
        let expr = parse(&text);
        let shown = printed(loaded.spec.as_ref().unwrap(), [&expr]).remove(0);
        prop_assert!(parse(&shown).same_as(&expr), "{shown}");
        Ok(())
    });
    outcome.unwrap();
}

#[test]
fn a_bound_variable_is_renamed_rather_than_capture() {
    let spec = clean(&format!("@init const k, j: int; axiom (forall k: int :: k > j); {IDLE}"));
    let k = Expr::new(
        ExprKind::Constant(ConstantId::FIRST),
        Type::Int,
        spec.constants[ConstantId::FIRST].span,
    );
    let substituted = spec.axioms[0].replace(&mut |part| {
        matches!(part.kind, ExprKind::Constant(id) if id.index() == 1).then(|| k.clone())
    });
    assert_eq!(printed(&spec, [&substituted]), ["forall k': int :: k' > k"]);
}

#[test]
fn elements_are_named_after_unique_constants_or_numbered_without_a_clash() {
    let spec =
        clean(&format!("@init type User; const unique root: User; const User2: User; {IDLE}"));
    let user = |index| Value::Element(spec.constants[ConstantId::FIRST].ty.clone(), index);
    let world = World { constants: ti_vec![user(1), user(0)], ..World::default() };
    let show = |value| print::value(&spec, &world, &value);
    assert_eq!([0, 1, 2, 3].map(user).map(show), ["User1", "root", "User3", "User4"]);
    assert_eq!(show(Value::Element(Type::Other(0), 0)), "Other1");
    assert_eq!(show(Value::Element(Type::named("V2", vec![]), 0)), "V2_1");
}

#[test]
fn numbers_and_maps_are_compact() {
    let spec = clean(IDLE);
    let show = |value| print::value(&spec, &World::default(), &value);
    let real = |(n, d): (i32, i32)| Value::Real(BigRational::new(n.into(), d.into()));
    let reals = [(0, 1), (30, 1), (-1, 16), (1, 3)].map(real).map(show);
    assert_eq!(reals, ["0.0", "30.0", "-0.0625", "1/3"]);

    let int = |n: i32| Value::Int(n.into());
    let table = |keys: &[i32], value, otherwise| Table {
        entries: [(keys.iter().copied().map(int).collect(), int(value))].into(),
        otherwise: int(otherwise),
    };
    let map = |tables: Vec<_>| {
        show(Value::Map(Arc::new(MapValue { tables: tables.into_iter().collect() })))
    };
    assert_eq!(map(vec![(vec![], table(&[1, 2], 5, 0))]), "{(1, 2): 5, else: 0}");
    assert_eq!(map(vec![(vec![], table(&[1], 0, 0))]), "{else: 0}");
    assert_eq!(
        map(vec![(vec![Type::Bool], table(&[1], 5, 0)), (vec![Type::Int], table(&[1], 6, 7))]),
        "{1<bool>: 5, 1<int>: 6, else<bool>: 0, else<int>: 7}"
    );
}
