//! Polymorphism, synonyms and conversions.

use super::{IDLE, clean, codes_of_init, load, typed};
use crate::language::typing::Context;
use crate::spec::{ConstantId, Expr, ExprKind, OperationId, Side, Type};

const RECORDS: &str = "
    type Id; type Field a; type Table = <a>[Id][Field a]a;
    const unique age: Field int; const unique tags: Field <a>[a]bool;
    const table: Table; const id: Id;
    function any<a>(): a;
    function first<a, b>(x: a, y: b): a { x }";

fn type_of(expr: &str) -> Result<String, &'static str> {
    let loaded = load(&format!("@init {RECORDS} @variables var n: int; {IDLE}"));
    let typed = typed(&loaded, expr, &Context::default()).map_err(|errors| errors[0].code)?;
    Ok(typed.ty.to_string())
}

#[test]
fn types_are_inferred() {
    for (expr, ty) in [
        ("table[id][age]", "int"),
        ("table[id][tags][id]", "bool"),
        ("table[id := table[id][age := 3]]", "<a>[Id][Field a]a"),
        ("first(any(), 1) + 1.5", "real"),
        ("-any() < any() + 0.5", "bool"),
        ("any()[id] && true", "bool"),
        ("(any() : Id)", "Id"),
        ("if n > 0 then any() else id", "Id"),
        ("1 / 2", "real"),
        ("int(n / 2.0) mod 2", "int"),
        ("(lambda <b, a> x: a, y: b :: first(y, x))", "<a, b>[a, b]b"),
        ("(lambda <b, a> x: a, y: b :: first(y, x))[1, id]", "Id"),
        ("(forall <a> f: Field a :: f == age || f == tags)", "bool"),
        ("(forall <a, b> x: a, y: b :: x == y)", "bool"),
    ] {
        assert_eq!(type_of(expr).as_deref(), Ok(ty), "{expr}");
    }
}

#[test]
fn ill_typed_expressions_are_refused() {
    for expr in [
        "age == tags",
        "1 + 1.0",
        "1.0 div 2.0",
        "real(1.0)",
        "table[id][age := true]",
        "(any() + any()) == id",
        "(forall <a> x: a :: x > 0)",
        "(forall <a> x: a, f: Field a :: x == f)",
        "(forall <a> f: Field a :: table[id][f := 1] == table[id])",
        "(forall m: [Id]bool :: m == table[id][tags])",
        "(forall <b> m: <a>[a]a, k: <a>[a]b :: m == k)",
    ] {
        assert_eq!(type_of(expr), Err("type-mismatch"), "{expr}");
    }
}

#[test]
fn a_later_key_fixes_an_earlier_type_argument() {
    let spec = clean(&format!("@init {RECORDS} axiom table[id][age] > 0; {IDLE}"));
    let mut found = Vec::new();
    spec.axioms[0].walk(&mut |part| {
        if let ExprKind::Select { type_args, .. } = &part.kind {
            found.push((type_args.clone(), part.ty.to_string()));
        }
    });
    assert_eq!(found, [(vec![], "int".into()), (vec![Type::Int], "[Field int]int".into())]);
}

#[test]
fn map_types_are_equal_up_to_the_names_and_order_of_their_parameters() {
    let spec = clean(&format!(
        "@init const x: <a, b>[a, b]a; const y: <q, p>[p, q]Left p q; const z: <a, b>[a, b]b;
         type Left s t = s; {IDLE}"
    ));
    assert_eq!(spec.constants[ConstantId::FIRST].ty, spec.constants[ConstantId::new(1)].ty);
    assert_ne!(spec.constants[ConstantId::FIRST].ty, spec.constants[ConstantId::new(2)].ty);
}

#[test]
fn a_synonym_does_not_capture_its_argument() {
    let spec = clean(&format!(
        "@init type To v = <a>[a]v; const x: <a>[a]To a; const y: <b>[b]<c>[c]b; {IDLE}"
    ));
    assert_eq!(spec.constants[ConstantId::FIRST].ty, spec.constants[ConstantId::new(1)].ty);
}

#[test]
fn a_type_parameter_may_hide_the_synonym_that_it_is_in() {
    assert_eq!(codes_of_init("type A = <A>[A]int; type B B = [B]A;"), [""; 0]);
    assert_eq!(codes_of_init("type A = [int]B; type B = A; const c: B;"), ["cyclic-type"]);
}

#[test]
fn namespaces_are_separate_and_order_is_free() {
    clean(
        "@init axiom x(x) > 0; function x(x: x): int; const x: x; type x;
         @operations procedure x(x: x) requires x(x) > 0;",
    );
}

#[test]
fn an_outside_expression_sees_its_context_and_the_state_but_not_old() {
    let loaded = load("@variables var n: int; @operations procedure f(a: int, b: bool)");
    let operation = &loaded.spec.as_ref().unwrap().operations[OperationId::FIRST];
    let context = Context {
        expected: Some(Type::Bool),
        names: vec![("limit".into(), Expr::int(3))],
        positions: vec![operation.param(Side::First, 0), operation.param(Side::Second, 1)],
    };
    let check = |text| typed(&loaded, text, &context).map_err(|errors| errors[0].code);
    let accepted = check("@2 ==> @1 + n < limit").unwrap();
    assert!(matches!(accepted.children()[0].kind, ExprKind::Param(Side::Second, 1)));
    for (text, code) in [
        ("@1", "type-mismatch"),
        ("@3", "misplaced-placeholder"),
        ("@0", "misplaced-placeholder"),
        ("old(n) > 0", "misplaced-old"),
        ("a > 0", "unknown-name"),
    ] {
        assert_eq!(check(text), Err(code), "{text}");
    }
}
