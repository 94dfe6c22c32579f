//! Random transactions, made of the statements that applications send.

use fastrand::Rng;
use itertools::Itertools;

const LEVELS: [&str; 3] = ["read_committed", "repeatable_read", "serializable"];

/// Variables that belong together, with what may be said and done to them. A call has the keys `k`
/// and `j`. In a write, `c` is what its `let` has read.
struct Theme {
    tests: &'static [&'static str],
    reads: &'static [&'static str],
    writes: &'static [&'static str],
    constraints: &'static [&'static str],
}

const THEMES: [Theme; 4] = [
    Theme {
        tests: &["n[k] > 0", "n[k] + n[j] > 0", "n[k] < 2", "n[k] >= n[j]", "total < 2", "k != j"],
        reads: &["n[k]", "n[j]", "total"],
        writes: &[
            "n[k] := n[k] - 1;",
            "n[k] := n[k] + 1;",
            "n[j] := n[j] + 1;",
            "n[k] := c + 1;",
            "n[k] := n[j];",
            "n[k] := n[k];",
            "n[k] := 0;",
            "if (n[k] > 0) { n[k] := n[k] - 1; }",
            "if (n[k] > 0) { n[k] := n[k] - 1; total := total - 1; }",
            "total := total + n[k];",
            "total := total + 1;",
            "total, n[k] := n[k], total;",
            "t := n[k]; n[j] := t;",
            "total := old(n[k]);",
        ],
        constraints: &["forall x: Key :: n[x] >= 0"],
    },
    Theme {
        tests: &[
            "on[k]",
            "!on[k]",
            "on[j] || on[k]",
            "forall x: Key :: !on[x]",
            "!(exists x: Key :: on[x] && n[x] > 0)",
            "exists x: Key :: x != k && on[x]",
            "n[k] >= 0",
        ],
        reads: &["n[k]"],
        writes: &[
            "on[k] := true;",
            "on[k] := false;",
            "on[k] := !on[k];",
            "on[k] := on[j];",
            "n[k] := n[k] + 1;",
            "if (on[j]) { n[k] := 0; }",
            "if (on[k]) { on[k] := false; }",
            "on := (lambda x: Key :: false);",
            "n := (lambda x: Key :: if on[x] then 0 else n[x]);",
            "n := (lambda x: Key :: if n[x] > 0 then n[x] - 1 else n[x]);",
        ],
        constraints: &["forall x: Key, y: Key :: on[x] && on[y] ==> x == y"],
    },
    Theme {
        tests: &["slot[k] is None", "slot[k] is Some", "slot[j] == Some(1)", "on[k]", "!on[k]"],
        reads: &["n[k]", "if slot[k] is Some then slot[k]->value else 0"],
        writes: &[
            "slot[k] := Some(1);",
            "slot[k] := Some(c + 1);",
            "slot[k] := None();",
            "slot[j] := slot[k];",
            "if (slot[k] is None) { slot[k] := Some(2); }",
            "if (slot[k] is Some) { slot[k] := Some(slot[k]->value + 1); }",
            "on[k] := false;",
            "on[k] := true;",
        ],
        constraints: &["forall x: Key :: slot[x] is Some ==> on[x]"],
    },
    Theme {
        tests: &["version[k] == v", "version[k] == v", "version[k] <= v", "n[k] > 0"],
        reads: &["n[k]"],
        writes: &[
            "version[k] := version[k] + 1; n[k] := c + 1;",
            "version[k] := version[k] + 1; n[k] := c + 1;",
            "version[k] := v + 1; n[k] := 0;",
            "version[k] := version[k] + 1;",
            "version[k] := version[k] - 1;",
            "n[k] := c - 1;",
        ],
        constraints: &[],
    },
];

fn pick(rng: &mut Rng, options: &[&'static str]) -> &'static str {
    options[rng.usize(..options.len())]
}

fn mentions(text: &str, name: &str) -> bool {
    text.split(|c: char| !c.is_alphanumeric()).contains(&name)
}

fn operation(rng: &mut Rng, theme: &Theme, name: &str, level: Option<&str>) -> String {
    let count = [0, 1, 1, 1, 1, 2, 2, 2][rng.usize(..8)];
    let body = (0..count).map(|_| pick(rng, theme.writes)).join(" ");
    let count = rng.usize(..3).max(2 * usize::from(body.is_empty()));
    let tests = (0..count).map(|_| pick(rng, theme.tests)).collect_vec();
    let mut clauses = Vec::from_iter(level.map(|level| format!("isolation {level};")));
    if rng.u8(..4) == 0 {
        let lock = pick(rng, &["guard(k)", "guard(k)", "shared guard(k)", "guard(j)", "all"]);
        clauses.push(format!("acquires {lock};"));
    }
    let used = format!("{body} {}", tests.join(" "));
    let mut attribute = |clause: &str| match rng.u8(..10) {
        0..4 if !clause.contains("::") && clause != "k != j" => "{:locked} ",
        4 => "{:origin} ",
        _ => "",
    };
    let mut lets = Vec::from_iter(mentions(&used, "v").then_some(("v", "version[k]")));
    lets.extend(mentions(&used, "c").then(|| ("c", theme.reads[used.len() % theme.reads.len()])));
    for (name, read) in lets {
        clauses.push(format!("let {}{name} = {read};", attribute(read)));
    }
    clauses.extend(tests.iter().map(|test| format!("requires {}{test};", attribute(test))));
    let local = if mentions(&body, "t") { "var t: int; " } else { "" };
    format!("procedure {name}(k: Key, j: Key)\n    {}\n{{ {local}{body} }}\n", clauses.join(" "))
}

pub fn spec(seed: u64) -> String {
    let rng = &mut Rng::with_seed(seed);
    let theme = &THEMES[rng.usize(..THEMES.len())];
    let store = LEVELS[[0, 0, 0, 0, 1, 1, 1, 2][rng.usize(..8)]];
    let is_mixed = rng.u8(..3) == 0;
    let names = ["first", "second", "third"].into_iter().take(rng.usize(2..=3));
    let operations = names.map(|name| {
        let level = is_mixed.then(|| pick(rng, &LEVELS));
        operation(rng, theme, name, level)
    });
    let operations = { operations }.join("");
    let constraint = rng.choice(theme.constraints).filter(|_| rng.u8(..3) == 0);
    let invariant = constraint.map(|it| format!("@invariant {{:enforced}} {it};\n"));
    format!(
        "@store {store};\n@import Table, Option;\n@init type Key;\n\
         @variables var n, version: Table Key int; var total: int; var on: Table Key bool; \
         var slot: Table Key (Option int);\n{}@operations\n{operations}",
        invariant.unwrap_or_default()
    )
}
