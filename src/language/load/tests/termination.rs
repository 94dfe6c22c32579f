//! Which recursive functions are accepted.

use super::{IDLE, clean, codes_of_init};
use crate::spec::Definition;

const CONTEXT: &str = "const N: int; const m: [int]int; function any(n: int): int;";

#[test]
fn functions_that_end_are_accepted() {
    for functions in [
        "f(n: int): int { if n <= 0 then 0 else f(n - 1) + f(n - 2) }",
        "f(i: int): bool { i < N ==> m[i] > 0 && f(i + 1) }",
        "f(i: int, j: int): bool { i >= j || (m[i] == m[j] && f(i + 1, j - 1)) }",
        "f(k: int, i: int): bool { !(i < any(k)) || f(k, i + 2) }",
        "f(n: int): int { if n > 1 then 1 + f(n div 2) else 0 }",
        "f(n: int): int { if n < 0 then 0 else if n == 0 then 1 else f(n div 10) }",
        "gcd(a: int, b: int): int { if b <= 0 then a else gcd(b, a mod b) }",
        "f(n: int): bool { (forall k: int :: 0 <= k && k < n ==> f(k)) }",
        "f<a>(x: a, n: int): a { if n > 0 then f(x, n - 1) else x }",
        "f(i: int): int { if done(i) then 0 else f(i + 1) } function done(i: int): bool { i >= N }",
        "ack(a: int, b: int): int {
            if a <= 0 then b + 1 else if b <= 0 then ack(a - 1, 1) else ack(a - 1, ack(a, b - 1)) }",
        "even(n: int): bool { n <= 0 || odd(n - 1) }
         function odd(k: int): bool { k > 0 && even(k - 1) }",
        "f(n: int): bool { n > 0 && g(n) } function g(n: int): bool { f(n - 1) }",
    ] {
        assert_eq!(codes_of_init(&format!("{CONTEXT} function {functions}")), [""; 0], "{functions}");
    }
}

#[test]
fn functions_that_can_go_on_for_ever_are_refused() {
    for functions in [
        "f(): int { f() + 1 }",
        "f(n: int): int { if n == 0 then 0 else f(n - 1) }",
        "f(n: int): int { if n > 0 then f(n + 1) else 0 }",
        "f(n: int): int { if n > 0 then 0 else f(n - 1) }",
        "f(n: int): int { if n >= 0 then 1 + f(n div 2) else 0 }",
        "f(n: int): int { if n > 0 then 1 + f(n div 1) else 0 }",
        "f(n: int): bool { n > 0 || f(n - 1) }",
        "f(n: int): bool { n > 0 <==> f(n - 1) }",
        "f(n: int): bool { f(n - 1) && n > 0 }",
        "f(n: int, b: bool): bool { n > 0 || b ==> f(n - 1, b) }",
        "f(n: int, d: int): int { if n > 0 && d >= 0 then f(n - d, d) else 0 }",
        "f(i: int, j: int): bool { i < j && f(i + 1, j + 1) }",
        "f(i: int): bool { i < any(i) && f(i + 1) }",
        "f(i: int): bool { i < m[i] && f(i + 1) }",
        "f(x: real): bool { x > 0.0 && f(x / 2.0) }",
        "f(a: int, b: int): bool { a > 0 && b > 0 && (f(a - 1, b + 1) || f(a + 1, b - 1)) }",
        "f(n: int): int { if n > 0 then f(n - 2) else if n < 0 then f(n + 2) else 0 }",
        "f(n: int): bool { n > 0 && (forall n: int :: f(n - 1)) }",
        "f(n: int): bool { (forall k: int :: k < n ==> f(k)) }",
        "f(n: int): int { if n > 0 then f(f(n - 1)) + 1 else 1 }",
        "f(n: int): int { if f(n) > n then f(n + 1) else 0 }",
        "f(n: int): bool { n > 0 && g(n - 1) } function g(n: int): bool { !f(n + 1) }",
        "f(a: int, b: int): bool { a > 0 && g(a - 1, b + 1) }
         function g(a: int, b: int): bool { f(b, a) }",
    ] {
        let codes = codes_of_init(&format!("{CONTEXT} function {functions}"));
        assert_eq!(codes, ["endless-recursion"], "{functions}");
    }
}

#[test]
fn just_the_functions_on_a_cycle_are_recursive() {
    let spec = clean(&format!(
        "@init function top(): bool {{ f(3) }}
         function f(n: int): bool {{ leaf(n) && n > 0 && g(n - 1) }}
         function g(n: int): bool {{ f(n) }}
         function leaf(n: int): bool {{ n != 7 }} {IDLE}"
    ));
    let recursive =
        spec.functions.iter().filter(|f| matches!(f.definition, Definition::Recursive(_)));
    assert_eq!(recursive.map(|function| &function.name).collect::<Vec<_>>(), ["f", "g"]);
}
