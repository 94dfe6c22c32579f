use std::cell::Cell;

use fastrand::Rng;

use super::{Fixture, assert_all_hold};
use crate::spec::eval::{Env, Undecided};
use crate::spec::{Expr, ExprKind};

const STATE: [&str; 2] = ["n: [int]int = n[3 := 7][1000000 := -2]", "m: [K]int = m[b := 40]"];
const HARD: &str = "(forall i: int :: i * i >= m[a])";

#[test]
fn keys_and_comparisons_need_few_points() {
    let claims = [
        "(forall i: int :: n[i] <= 7) && (exists i: int :: n[i] < 0)",
        "!(forall i: int :: i > 3 ==> n[i] == 0)",
        "(exists i: int :: n[2 * i + 1] == 7) && !(exists i: int :: n[2 * i] == 7)",
        "(exists i: int :: (forall k: K :: i > m[k]) && i < 42)",
        "!(exists i: int :: (forall k: K :: i > m[k]) && i < 41)",
        "(forall i: int :: below(i, 5) || below(4, i))",
    ];
    assert_all_hold("function below(x: int, y: int): bool { x < y }", &STATE, &claims);
}

#[test]
fn guards_bound_any_body() {
    let claims = [
        "(forall i: int :: 0 <= i && i < m[b] ==> i * i < 1600)",
        "(exists i: int :: i * i == 1521 && i > 0 && i <= 40)",
        "(forall i: int :: n[i] != 0 ==> i * i > 8)",
        "(forall i: int, j: int :: 0 < i && i < 9 && 0 < j && j < i ==> i * j <= 56)",
    ];
    assert_all_hold("", &STATE, &claims);
}

#[test]
fn variables_compared_with_each_other_get_room() {
    let claims = [
        "(exists i, j, k: int :: 0 < i && i < j && j < k && k < 4)",
        "!(exists i, j, k: int :: 0 < i && i < j && j < k && k < 3)",
        "(exists i, j, k: int :: 1000 > i && i > j && j > k && k > 10)",
        "(exists i: int :: (exists j, k: int :: 0 < j && j < k && k < i && i < 100) && (exists j, k: int :: i < j && j < k && k < 100))",
        "(forall i: int :: (exists j: int :: j > i))",
        "(forall i, j: int :: n[i] == n[j] && n[i] != 0 ==> i == j)",
        "(forall x, y: real :: x < y ==> (exists z: real :: x < z && z < y))",
        "!(forall i, j: int :: i < j ==> (exists k: int :: i < k && k < j))",
        "(exists x: real :: 0.0 < x && 3.0 * x < 0.001)",
    ];
    assert_all_hold("", &STATE, &claims);
}

#[test]
fn a_witness_settles_what_enumeration_cannot() {
    let claims = [
        "(exists i: int :: i * i == 49)",
        "(exists other: [K]int :: other[b] == 40)",
        "!(forall other: [K]int :: other[a] >= 0)",
        "(forall s: [K]bool :: (exists t: [K]bool :: (forall k: K :: s[k] != t[k])))",
    ];
    assert_all_hold("", &STATE, &claims);
}

#[test]
fn the_rest_is_undecided_unless_it_does_not_matter() {
    let truth = |claim: &str| Fixture::claiming("", &STATE, claim).truth();
    assert_eq!(truth(HARD), Err(Undecided::Numbers));
    assert_eq!(truth("(exists i: int :: i * i == 1000000)"), Err(Undecided::Numbers));
    assert_eq!(truth("(exists other: [K]int :: other[b] == 41)"), Err(Undecided::Maps));
    assert_eq!(truth(&format!("{HARD} && true")), Err(Undecided::Numbers));
    assert_eq!(truth(&format!("{HARD} && false")), Ok(false));
    assert_eq!(truth(&format!("{HARD} ==> true")), Ok(true));
    assert_eq!(truth(&format!("(forall k: K :: k == a && {HARD})")), Ok(false));
}

#[test]
fn the_oracle_gets_one_closed_question() {
    let function = "function hard<t>(x: t, s: [t]int): bool { (forall i, j: int :: i * i + j * j != s[x] || x == a) }";
    let fixture = Fixture::claiming(
        function,
        &["m: [K]int = m[b := 1000000]"],
        "(forall k: K :: k == b ==> hard(k, m))",
    );
    let questions = Cell::new(0);
    let oracle = |question: &Expr| {
        questions.set(questions.get() + 1);
        question.walk(&mut |part| match &part.kind {
            ExprKind::Local(local) => assert!(["i", "j"].contains(&local.name.as_str())),
            ExprKind::Variable(..) | ExprKind::Constant(_) => panic!("not closed: {part:?}"),
            _ => assert!(!part.ty.to_string().contains("[t]")),
        });
        Some(false)
    };
    let evaluator = fixture.evaluator().with_oracle(&oracle);
    assert_eq!(evaluator.holds(&fixture.claim(), Env::at(&fixture.state())), Ok(false));
    assert_eq!(questions.get(), 1);
}

type Comparison = fn(&i64, &i64) -> bool;
type Meaning<T> = Box<dyn Fn(&mut Vec<i64>) -> T>;

/// A term over the variables `x0…`, as text and as a function of their values.
fn random_term(rng: &mut Rng, bound: usize) -> (String, Meaning<i64>) {
    let (at, number) = (rng.usize(..bound), rng.i64(-4..=4));
    let listed = |key| if key == 3 { 2 } else { -i64::from(key == -1) };
    match rng.u32(..8) {
        0 | 1 => (format!("({number})"), Box::new(move |_| number)),
        2 => (format!("n[x{at}]"), Box::new(move |values| listed(values[at]))),
        3 => (format!("(1 - x{at})"), Box::new(move |values| 1 - values[at])),
        _ => (format!("x{at}"), Box::new(move |values| values[at])),
    }
}

fn random_formula(rng: &mut Rng, bound: usize, depth: u32) -> (String, Meaning<bool>) {
    let flag = rng.bool();
    if bound == 0 || bound < 3 && depth > 0 && rng.bool() {
        let (text, body) = random_formula(rng, bound + 1, depth);
        // Each level reaches well beyond every number that the levels above it can name.
        let reach = [10, 15, 18][bound];
        let meaning = move |values: &mut Vec<i64>| {
            let decided = (-reach..=reach).any(|value| {
                values.push(value);
                let truth = body(values);
                values.pop();
                truth == flag
            });
            decided == flag
        };
        let binder = if flag { "exists" } else { "forall" };
        return (format!("({binder} x{bound}: int :: {text})"), Box::new(meaning));
    }
    if depth == 0 {
        let ((left, a), (right, b)) = (random_term(rng, bound), random_term(rng, bound));
        let comparisons: [(_, Comparison); 4] =
            [("<", i64::lt), (">=", i64::ge), ("==", i64::eq), ("!=", i64::ne)];
        let (op, compare) = comparisons[rng.usize(..4)];
        return (format!("{left} {op} {right}"), Box::new(move |v| compare(&a(v), &b(v))));
    }
    let ((left, a), (right, b)) =
        (random_formula(rng, bound, depth - 1), random_formula(rng, bound, depth - 1));
    if flag {
        (format!("({left} && {right})"), Box::new(move |v| a(v) && b(v)))
    } else {
        (format!("({left} ==> {right})"), Box::new(move |v| !a(v) || b(v)))
    }
}

#[test]
fn random_formulas_agree_with_a_wide_enumeration() {
    let mut decided = 0;
    for seed in 0..150 {
        let (text, meaning) = random_formula(&mut Rng::with_seed(seed), 0, 2);
        if let Ok(truth) =
            Fixture::claiming("", &["n: [int]int = n[3 := 2][-1 := -1]"], &text).truth()
        {
            assert_eq!(truth, meaning(&mut Vec::new()), "{text}");
            decided += 1;
        }
    }
    assert!(decided > 120, "only {decided} were decided");
}
