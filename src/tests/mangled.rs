//! The checks of the fuzz targets, on specs with a few words changed. `CEC_MANGLED` says how many.

use fastrand::Rng;
use itertools::Itertools;

use crate::fuzzing;

const SPECS: [&str; 3] = [
    include_str!("../../tests/language/ferry.spec"),
    "@init type K; datatype O<T> { N, S(v: T) } datatype P { D, Q(k: K, m: [K]int), R(k: K) }
     @variables var p: P; var o: O (O int); var n: int; function f(k: K): int { p->m[k] + n }
     @operations procedure g(k: K) let {:origin} x = o; ensures old(f(k)) > n; {
         var t: O int; t := S((var a, b := 1, n; a + b)); // t
         if (x is S) { o->v, n := t->(v := 2), f(k); } else if (p != D) { p := R(k); } else {}
         forall j: K | j != k { if (n > 0) { p->m[j] := x->v->v; } /* j */ }
     }",
    "@variables var m: [int, int][bool]int; @equals [int, int][bool]int @as true; @operations
     procedure f(i: int) modifies m; { forall a: int { forall b: bool { m[a, a + i][b] := a; } } }",
];

fn words(text: &str) -> Vec<String> {
    let kind = |c: &char| (c.is_alphanumeric() || *c == '@', "-><:=!".contains(*c));
    let runs = text.chars().chunk_by(kind);
    let split = |((is_word, is_sign), run): ((bool, bool), Vec<char>)| match is_word || is_sign {
        true => vec![String::from_iter(run)],
        false => run.into_iter().map(String::from).collect(),
    };
    runs.into_iter().map(|(kind, run)| (kind, run.collect())).flat_map(split).collect()
}

#[test]
fn no_mangled_spec_breaks_the_parser_the_type_checker_or_the_formatter() {
    let count = std::env::var("CEC_MANGLED").map_or(300, |it| it.parse().expect("a number"));
    for seed in 0..count {
        let mut rng = Rng::with_seed(seed);
        let mut text = words(SPECS[rng.usize(..SPECS.len())]);
        for _ in 0..rng.usize(1..4) {
            let places = text.iter().positions(|word| word != " ").collect_vec();
            let [at, from] = [(); 2].map(|()| places[rng.usize(..places.len())]);
            let is_name = |word: &String| word.starts_with(char::is_alphabetic);
            match rng.u8(..8) {
                0 => drop(text.remove(at)),
                1 => drop(text.splice(
                    at..at,
                    text[from..].iter().take(rng.usize(1..12)).cloned().collect_vec(),
                )),
                2 => text.insert(
                    at,
                    [" // a\n", " /* b */ ", "\n\n", "\n/// c\n"][rng.usize(..4)].into(),
                ),
                _ if is_name(&text[at]) == is_name(&text[from]) => text[at] = text[from].clone(),
                _ => {}
            }
        }
        let text = text.concat();
        let checks = || [fuzzing::spec, fuzzing::typing].map(|check| check(text.as_bytes()));
        assert!(std::panic::catch_unwind(checks).is_ok(), "seed {seed}:\n{text}");
    }
}
