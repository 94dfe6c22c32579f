use itertools::Itertools;

use super::{Fixture, assert_all_hold, int};
use crate::spec::eval::{Evaluator, Undecided};
use crate::spec::query::{Claim, Frame, Model, Query, StateId};
use crate::spec::{BinaryOp, Table, Type, Value};

#[test]
fn arithmetic_is_exact_and_euclidean() {
    let claims = [
        "7 div 2 == 3 && 7 mod 2 == 1",
        "(-7) div 2 == -4 && (-7) mod 2 == 1",
        "7 div (-2) == -3 && 7 mod (-2) == 1",
        "(-7) div (-2) == 4 && (-7) mod (-2) == 1",
        "4294967296 * 4294967296 - 1 == 18446744073709551615",
        "0.1 + 0.2 == 0.3 && 1.0 / 3.0 * 3.0 == 1.0",
        "int(-0.5) == -1 && real(2) > 1.5",
    ];
    assert_all_hold("", &[], &claims);
}

#[test]
fn division_by_zero_comes_from_the_world() {
    let mut fixture = Fixture::claiming("", &[], "5 div 0 == 9 && 6 div 0 == 4 && 5 mod 0 == 0");
    assert_eq!(fixture.truth(), Ok(false));
    let table = Table { entries: [(vec![int(5)], int(9))].into(), otherwise: int(4) };
    fixture.world.by_zero.push((BinaryOp::Div, table));
    assert_eq!(fixture.truth(), Ok(true));
}

#[test]
fn maps_are_equal_pointwise() {
    let state = ["m: [K]int = m", "ones: [K]int = (lambda k: K :: 1)", "n: [int]int = n"];
    let claims = [
        "m[a := 0] == m && m[a := 1] != m",
        "m[a := 1][b := 1][c := 1] == ones && m[a := 1][b := 1] != ones",
        "m[a := 1][a := 2][a] == 2",
        "n[0 := 1][1 := 1] != (lambda i: int :: 1)",
        "(lambda x: bool :: x)[true := false] == (lambda x: bool :: false)",
    ];
    assert_all_hold("", &state, &claims);
}

#[test]
fn a_map_as_a_key_is_found_however_it_is_spelt() {
    let state = ["m: [K]int = m", "rank: [[K]int]int = rank[m[a := 0] := 5]"];
    let claims = ["rank[m] == 5 && rank[m[b := 1]] == 0", "rank[m[c := 0] := 6][m[b := 0]] == 6"];
    assert_all_hold("", &state, &claims);

    let claim = "weight(m[b := 0]) == 7 && weight(m[b := 1]) == 2";
    let mut fixture = Fixture::claiming("function weight(m: [K]int): int;", &state, claim);
    let id = fixture.spec.functions.position(|f| f.name == "weight").unwrap();
    let entries = [(vec![fixture.state()[0].clone()], int(7))].into();
    fixture.world.functions.insert((id, Vec::new()), Table { entries, otherwise: int(2) });
    assert_eq!(fixture.truth(), Ok(true));
}

#[test]
fn polymorphic_maps_keep_types_apart() {
    let claims = [
        "s[a] && s[1] && !s[b] && !s[2] && !s[true]",
        "(forall <t> x: t :: s[x] ==> x == a || x == 1)",
        "(exists <t> x: t :: !(lambda <u> y: u :: y == a || y == b || y == c)[x])",
        "s != s[1 := false] && s == s[2 := false]",
    ];
    assert_all_hold("", &["s: Set = s[a := true][1 := true]"], &claims);
}

#[test]
fn records_hold_a_value_of_each_field_type() {
    let declarations = "type Field t; const unique age: Field int; const unique boss: Field K;
        axiom (forall <t> f: Field t :: f == age || f == boss);";
    let claims = [
        "r[age] == 3 && r[boss] == b",
        "(forall <t> f: Field t :: f != age ==> r[age := 4][f] == r[f])",
        "r[age := 4] != r",
    ];
    assert_all_hold(declarations, &["r: <t>[Field t]t = r[age := 3][boss := b]"], &claims);
}

#[test]
fn lambdas_over_numbers_have_values() {
    let claims = [
        "(lambda i: int :: i * i)[12] == 144",
        "(lambda i: int :: if i == 3 then 7 else 0) == n[3 := 7]",
        "(lambda i: int :: if 2 < i && i < 7 then i else 0) == n[3 := 3][4 := 4][5 := 5][6 := 6]",
        "(lambda i: int :: if 0 < i && i < 5 then 1 else 0) == n[1 := 1][2 := 1][3 := 1][4 := 1]",
    ];
    assert_all_hold("", &["n: [int]int = n"], &claims);
    for body in ["i", "if i > 0 then 1 else 0"] {
        let claim = format!("(lambda i: int :: {body}) == n");
        assert_eq!(
            Fixture::claiming("", &["n: [int]int = n"], &claim).truth(),
            Err(Undecided::Lambda)
        );
    }
}

#[test]
fn sums_count_the_unlisted_entries() {
    let declarations = r#"function {:builtin "sum"} total(m: [K]int): int;"#;
    assert_all_hold(declarations, &[], &["total((lambda k: K :: 2)[b := 10]) == 14"]);
}

#[test]
fn finite_types_are_listed() {
    let fixture = Fixture::claiming("", &[], "true");
    let key = Type::named("K", Vec::new());
    let count =
        |ty: &Type| fixture.evaluator().elements(ty).map(|all| all.into_iter().unique().count());
    assert_eq!(count(&key), Some(3));
    assert_eq!(count(&Type::map(&[], vec![key.clone()], Type::Bool)), Some(8));
    assert_eq!(count(&Type::map(&[], vec![Type::Bool], key.clone())), Some(9));
    assert_eq!(count(&Type::map(&[], vec![key], Type::Int)), None);
}

#[test]
fn recursion_is_followed() {
    let mut fixture =
        Fixture::claiming("", &["g: Gcounter = g[0 := 2][2 := 5][3 := 100]"], "value(g) == 7");
    let replicas = fixture.spec.constants.position(|c| c.name == "replicas").unwrap();
    fixture.world.constants[replicas] = Value::Int(3.into());
    assert_eq!(fixture.truth(), Ok(true));
}

#[test]
fn endless_work_is_undecided_on_half_the_usual_stack() {
    let cases = [
        ("1 + f(n - 1, x)", Undecided::TooDeep),
        ("if (exists k: K, i: int :: i == n && f(n - 1, x) > 0) then 1 else 0", Undecided::TooLong),
        ("if (forall k: K :: k == a ==> f(n - 1, x) > 0) then 1 else 0", Undecided::TooDeep),
        ("(lambda k: K :: f(n - 1, x))[a := 0][b]", Undecided::TooDeep),
        ("f(n - 1, x * x)", Undecided::TooLarge),
        ("if n > 40 then f(n div 2, x) else f(n - 1, x) + f(n - 1, x)", Undecided::TooLong),
    ];
    let work = move || {
        for (step, reason) in cases {
            let function =
                format!("function f(n: int, x: int): int {{ if n <= 0 then 0 else {step} }}");
            let fixture = Fixture::claiming(&function, &[], "f(100000, 2) == 0");
            let evaluator = Evaluator { fuel: 30_000, ..fixture.evaluator() };
            assert_eq!(
                evaluator.holds(&fixture.claim(), Default::default()),
                Err(reason),
                "{step}"
            );
            let claim = Claim { expr: fixture.claim(), frame: Frame::at(StateId::FIRST) };
            assert_eq!(evaluator.reads(&Query::default(), &Model::default(), &claim), []);
        }
    };
    std::thread::Builder::new().stack_size(4 << 20).spawn(work).unwrap().join().unwrap();
}
