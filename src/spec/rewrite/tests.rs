use super::{Aliasing, inline, simplified, substitute_one};
use crate::language::load::{Libraries, load_text};
use crate::spec::{Expr, ExprKind, Spec, print};

/// Prints what `rewrite` makes of a condition.
fn rewritten(condition: &str, rewrite: impl Fn(&Spec, &Expr) -> Expr) -> String {
    let text = format!(
        "@init type Lane; const unique fast, slow: Lane; const any: Lane;
         function cleared(m: [Lane]int, l: Lane): [Lane]int {{ m[l := 0] }}
         function twice(n: int): int {{ n + n }}
         function down(n: int): int {{ if n <= 0 then 0 else down(n - 1) }}
         @variables var cars: [Lane]int; var wet: bool; var toll: int;
         @equals [Lane]int @as @this == @other;
         @operations procedure pass(l: Lane) requires {condition};"
    );
    let loaded = load_text("a.spec", &text, &Libraries::default());
    let spec = loaded.spec.unwrap_or_else(|| panic!("{:#?}", loaded.diagnostics));
    let id = spec.operation_named("pass").unwrap();
    print::clause(&spec, id, &rewrite(&spec, &Expr::all(spec.operations[id].requires.clone())))
}

fn exactly(condition: &str) -> String {
    rewritten(condition, |spec, expr| simplified(spec, expr, Aliasing::Possible))
}

#[test]
fn constants_are_folded() {
    assert_eq!(exactly("true && (false || !!wet)"), "wet");
    assert_eq!(exactly("toll > 1 ==> 1 == 2"), "toll <= 1");
    assert_eq!(exactly("(if wet then toll else toll) - 1 - 1 > toll + 0"), "toll - 2 > toll");
    assert_eq!(exactly("forall k: Lane :: cars[k] <= cars[k]"), "true");
}

#[test]
fn only_unique_constants_are_known_to_differ() {
    assert_eq!(exactly("fast != slow && fast == fast"), "true");
    assert_eq!(exactly("fast != any"), "fast != any");
}

#[test]
fn an_entry_is_read_through_updates_choices_and_lambdas() {
    assert_eq!(exactly("cars[fast := 1][slow := 2][fast] > toll"), "1 > toll");
    assert_eq!(exactly("cars[fast := 1][l] > 0"), "(if l == fast then 1 else cars[l]) > 0");
    assert_eq!(
        exactly("(if wet then cars[l := 1] else cars)[l] > 0"),
        "(if wet then 1 else cars[l]) > 0"
    );
    assert_eq!(exactly("(lambda k: Lane :: cars[k] + 1)[l] > 0"), "cars[l] + 1 > 0");
}

#[test]
fn without_aliasing_keys_differ_unless_they_are_bound() {
    let guessed = |it| rewritten(it, |spec, expr| simplified(spec, expr, Aliasing::Ignored));
    assert_eq!(guessed("cleared(cars, any)[l] > cleared(cars, l)[l]"), "cars[l] > 0");
    let bound = "forall k: Lane :: cars[l := 1][k] > 0";
    assert_eq!(guessed(bound), bound);
}

#[test]
fn two_variables_of_one_name_are_told_apart() {
    let compared = rewritten("(forall k: Lane :: wet) && (forall k: Lane :: wet)", |spec, expr| {
        let [one, other] = [0, 1].map(|at| match &expr.children()[at].kind {
            ExprKind::Bind { locals, .. } => locals[0].expr(),
            _ => unreachable!(),
        });
        assert!(one.same_as(&other));
        simplified(spec, &Expr::binary(crate::spec::BinaryOp::Eq, one, other), Aliasing::Possible)
    });
    assert!(compared.contains("=="), "{compared}");
}

#[test]
fn substitution_captures_nothing() {
    rewritten("forall j: Lane :: exists k: Lane :: j != k", |_, expr| {
        let ExprKind::Bind { locals: outer, body, .. } = &expr.kind else { unreachable!() };
        let ExprKind::Bind { locals: inner, .. } = &body.kind else { unreachable!() };
        let result = substitute_one(body, &outer[0], &inner[0].expr());
        let ExprKind::Bind { locals: renewed, body, .. } = &result.kind else { unreachable!() };
        assert!(body.mentions(inner) && body.mentions(renewed) && !body.mentions(outer));
        assert_ne!(inner, renewed);
        expr.clone()
    });
}

#[test]
fn inlining_leaves_recursion_and_unwanted_calls() {
    let is_number = |call: &Expr| call.ty.is_number();
    let inlined = rewritten("twice(down(toll)) > cleared(cars, l)[l]", |spec, expr| {
        inline(spec, expr, &is_number)
    });
    assert_eq!(inlined, "down(toll) + down(toll) > cleared(cars, l)[l]");
}
