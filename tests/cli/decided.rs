//! Large counts, majorities and axioms without a small model; and what is said where none helps.

use itertools::Itertools;
use serde_json::{Value, json};

use crate::check::{find, titles};
use crate::support::Folder;

const RACE: &str = "@variables var stock: int; @invariant stock >= 0; @operations
    procedure sell() modifies stock; requires stock > 0; ensures stock == old(stock) - 1;";

fn check_with(spec: &str, args: &[&str]) -> Value {
    let folder = Folder::with(&[("a.spec", spec)]);
    folder.cec(&[&["check", "a.spec", "--format=json", "--depth=0"], args].concat()).json()
}

fn check(spec: &str) -> Value {
    check_with(spec, &[])
}

/// With little time, for a spec that leaves something undecided.
fn check_briefly(spec: &str) -> Value {
    check_with(spec, &["--timeout=2"])
}

fn warnings(report: &Value) -> Vec<&str> {
    let all = report["diagnostics"].as_array().unwrap().iter();
    all.filter(|it| it["code"] == "undecided-axiom")
        .filter_map(|it| it["message"].as_str())
        .collect()
}

/// The texts of the clauses that a story marks, apart from the names of operations.
fn marked(check: &Value) -> Vec<&str> {
    let clauses = check["clauses"].as_array().unwrap().iter();
    clauses.filter(|it| it["message"] != "").map(|it| it["text"].as_str().unwrap()).collect()
}

fn car_park(spaces: u64) -> String {
    format!(
        "@import Aggregates, Table; @init type Car; @variables var parked: Table Car bool;
        @invariant countOf(parked) <= {spaces};
        @operations procedure park(c: Car) modifies parked; requires countOf(parked) < {spaces};
            ensures parked == old(parked)[c := true];"
    )
}

#[test]
fn a_capacity_of_any_size_is_overrun_by_one() {
    for spaces in [18, 750, 2_000_000_000] {
        let report = check_with(&car_park(spaces), &["--as-examples"]);
        let race = find(&report, "stability park park");
        assert_eq!(race["harm"], "breaks_invariant");
        assert_eq!(race["counterexample"]["sizes"], json!({ "Car": spaces + 1 }));
        let absent = ["Car1", "Car2"].map(|car| json!({ "key": [car], "value": false }));
        let start = &race["counterexample"]["states"][0]["variables"]["parked"];
        assert_eq!(*start, json!({ "entries": absent, "otherwise": true }));
    }
}

#[test]
fn a_crowd_is_one_entry_of_a_story() {
    let folder = Folder::with(&[("a.spec", &car_park(750))]);
    for format in ["text", "html"] {
        let report = folder.cec(&["check", "a.spec", "--format", format]).exits(1).stdout;
        assert!(report.contains("parked[749 other cars]") && !report.contains("Car3"), "{report}");
    }
}

#[test]
fn two_limits_take_two_crowds() {
    let report = check(
        "@import Aggregates, Table; @init type Job; @variables var running, queued: Table Job bool;
        @invariant countOf(queued) <= 30; forall j: Job :: !(running[j] && queued[j]);
        @operations procedure defer(j: Job) modifies queued;
            requires !running[j] && countOf(running) == 80 && countOf(queued) < 30;
            ensures queued == old(queued)[j := true];",
    );
    let race = find(&report, "stability defer defer");
    assert_eq!(race["harm"], "breaks_invariant");
    assert_eq!(race["counterexample"]["sizes"], json!({ "Job": 111 }));
}

#[test]
fn a_crowd_is_not_made_of_elements_that_must_differ() {
    // Each locker has one holder, so no two members of a crowd can hold one.
    let report = check_briefly(
        "@import Aggregates, Table; @init type Pupil; type Locker; const unique Left, Right: Locker;
        axiom forall l: Locker :: l == Left || l == Right;
        @variables var holds: Table Pupil bool; var locker: Table Pupil Locker; var full: bool;
        @invariant !full;
            forall p: Pupil, q: Pupil :: holds[p] && holds[q] && locker[p] == locker[q] ==> p == q;
        @operations procedure tally() modifies full; ensures full == (countOf(holds) > 40);",
    );
    assert_ne!(find(&report, "safety tally")["status"], "refuted");
}

#[test]
fn inclusion_and_exclusion() {
    let claims = [
        (
            "meet",
            "2 * countOf(p) > all() && 2 * countOf(q) > all() ==> (exists j: Juror :: p[j] && q[j])",
        ),
        (
            "halves",
            "2 * countOf(p) >= all() && 2 * countOf(q) >= all() ==> (exists j: Juror :: p[j] && q[j])",
        ),
        (
            "union",
            "countOf(p) + countOf(q) == countOf((lambda j: Juror :: p[j] || q[j])) + countOf((lambda j: Juror :: p[j] && q[j]))",
        ),
        (
            "honest",
            "3 * countOf(p) > 2 * all() && 3 * countOf(q) > 2 * all() && 3 * countOf(bribed) < all() ==> (exists j: Juror :: p[j] && q[j] && !bribed[j])",
        ),
        (
            "weighed",
            "2 * sumWhere(p, say) > sumOf(say) && 2 * sumWhere(q, say) > sumOf(say) ==> (exists j: Juror :: (p[j] && q[j]) || say[j] < 0)",
        ),
        (
            "signed",
            "2 * sumWhere(p, say) > sumOf(say) && 2 * sumWhere(q, say) > sumOf(say) ==> (exists j: Juror :: p[j] && q[j])",
        ),
    ];
    let operations = claims
        .iter()
        .map(|(name, claim)| format!("procedure {name}() modifies ok; ensures ok == ({claim});"));
    let report = check(&format!(
        "@import Aggregates; @init type Juror; const p, q, bribed: [Juror]bool; const say: [Juror]int;
        function all(): int {{ countOf((lambda j: Juror :: true)) }}
        @variables var ok: bool; @invariant ok; @operations {}",
        operations.format(" ")
    ));
    let statuses = claims.map(|(name, _)| &find(&report, &format!("safety {name}"))["status"]);
    assert_eq!(statuses, ["proved", "refuted", "proved", "proved", "proved", "refuted"]);
}

#[test]
fn axioms_that_define_entries_are_bodies() {
    let report = check(
        "@import Table; @init type Tag;
        function plus<t>([t]bool, t): [t]bool; function blank<t>(): [t]bool;
        function either<t>(a: [t]bool, b: [t]bool): [t]bool; function dot<a, b>(x: a, y: b): [a][b]int;
        axiom forall <u> s: [u]bool, x: u, y: u :: (plus(s, x)[y] <==> y == x || s[y]) && !blank()[y];
        axiom forall <t> a: [t]bool, b: [t]bool :: either(b, a) == (lambda x: t :: a[x] || b[x]);
        axiom forall <q, p> x: p, y: q, i: p, j: q :: (if i == x && j == y then 1 else 0) == dot(x, y)[i][j];
        @variables var tags: Table Tag bool;
        @operations
        procedure tag(t: Tag) modifies tags; requires dot(t, 3)[t][3] > dot(t, 3)[t][4];
            ensures tags == either(old(tags), plus(blank(), t));
        procedure wipe() modifies tags; ensures tags == blank();",
    );
    assert_eq!(titles(&report, "refuted"), ["commutativity tag wipe"]);
    assert!(titles(&report, "unknown").is_empty(), "{report}");
}

#[test]
fn an_axiom_about_some_entries_defines_nothing() {
    let report = check(
        "@init type Tag; function plus(s: [Tag]bool, x: Tag): [Tag]bool;
        axiom forall s: [Tag]bool, x: Tag :: plus(s, x)[x] == true;
        @variables var ok: bool; @invariant ok; @operations
        procedure peek(s: [Tag]bool, x: Tag, y: Tag) modifies ok; ensures ok == plus(s, x)[y];",
    );
    assert_eq!(find(&report, "safety peek")["status"], "refuted");
}

#[test]
fn an_unneeded_axiom_that_can_hold_hides_nothing() {
    let report = check(&format!(
        "@init function above(n: int): int; axiom forall n: int :: above(n) > n; {RACE}"
    ));
    assert_eq!(find(&report, "stability sell sell")["harm"], "breaks_invariant");
    assert!(titles(&report, "unknown").is_empty() && warnings(&report).is_empty(), "{report}");
}

#[test]
fn an_axiom_that_only_another_operation_needs_is_left_out_with_a_warning() {
    let report = check_briefly(&format!(
        "@init function blend(a: int, b: int): int; const SEED: int;
        axiom forall a: int, b: int :: blend(a, b) == blend(b, a) && blend(a, b) > a + SEED;
        {RACE} procedure probe() requires blend(1, 2) > 0;"
    ));
    let race = find(&report, "stability sell sell");
    assert_eq!(
        (&race["status"], &race["counterexample"]["constants"]),
        (&json!("refuted"), &json!({}))
    );
    assert_eq!(find(&report, "axioms")["status"], "unknown");
    assert_eq!(
        warnings(&report),
        ["could not decide whether the axiom about `blend`, `SEED` can hold"]
    );
}

#[test]
fn a_polymorphic_axiom_is_kept_at_the_types_in_use() {
    let report = check(
        "@init type Driver; type Maybe a;
        function just<a>(x: a): Maybe a; function nothing<a>(): Maybe a; function the<a>(m: Maybe a): a;
        function size<a>(s: [a]bool): int;
        axiom forall <a> x: a :: the(just(x)) == x && just(x) != nothing();
        axiom forall <a> s: [a]bool, x: a :: !s[x] ==> size(s[x := true]) == size(s) + 1;
        @variables var driver: Maybe Driver; @invariant driver != nothing();
        @operations procedure hand(d: Driver) modifies driver; ensures driver == just(d);",
    );
    assert_eq!(titles(&report, "refuted"), ["commutativity hand hand"]);
    assert_eq!(titles(&report, "unknown"), ["axioms"]);
    assert_eq!(warnings(&report).len(), 2);
}

#[test]
fn an_axiom_over_the_sets_of_a_type_in_use_has_a_small_model() {
    let report = check(
        "@init type Lane; function size(s: [Lane]bool): int;
        axiom forall s: [Lane]bool, x: Lane :: !s[x] ==> size(s[x := true]) == size(s) + 1;
        @variables var open: Lane;
        @operations procedure pick(l: Lane) modifies open; ensures open == l;",
    );
    assert_eq!(titles(&report, "refuted"), ["commutativity pick pick"]);
    assert!(titles(&report, "unknown").is_empty(), "{report}");
}

#[test]
fn an_axiom_that_bounds_a_type_in_use_is_never_left_out() {
    // Each says that there is a second `Desk`, with functions that nothing else mentions.
    for axiom in [
        "function desk(n: int): Desk; function number(d: Desk): int;
            axiom forall n: int :: number(desk(n)) == n;",
        "function twin<a>(x: a): a; axiom forall <a> x: a :: twin(x) != x;",
    ] {
        let report = check_briefly(&format!(
            "@init type Desk; {axiom} @variables var ok: bool; @invariant ok; @operations
            procedure look(d: Desk) modifies ok; ensures ok == (exists e: Desk :: e != d);"
        ));
        assert_ne!(find(&report, "safety look")["status"], "refuted", "{axiom}");
    }
}

#[test]
fn a_contradiction_among_unneeded_axioms_is_a_fault_with_no_needless_clause() {
    let report = check(&format!(
        "@init function f(n: int): int; function g(n: int): int; const K: int;
        type Field a; const unique only: Field int; axiom forall <a> x: Field a :: x == only;
        axiom forall n: int :: g(n) > n; axiom f(3) >= K; axiom forall n: int :: f(n) > n;
        axiom K > 2; axiom forall n: int :: f(n) < n; {RACE}"
    ));
    assert_eq!(find(&report, "stability sell sell")["status"], "proved");
    assert_eq!(
        marked(find(&report, "axioms")),
        ["forall n: int :: f(n) > n", "forall n: int :: f(n) < n"]
    );
}

#[test]
fn a_clause_that_no_table_meets_is_named_and_more_time_is_not_advised() {
    let report = check_briefly(
        "@import Table; @variables var due, paid: Table int int; var stock: int;
        @invariant stock >= 0; forall day: int :: paid[day] >= 0;
            forall day: int :: due[day] > day;
        @operations
        procedure sell() modifies stock; requires stock > 0; ensures stock == old(stock) - 1;",
    );
    let race = find(&report, "stability sell sell");
    assert_eq!(marked(race), ["forall day: int :: due[day] > day"]);
    assert_eq!(race["help"], "weaken the clause on line 3 so that a small table can meet it");
}

#[test]
fn a_goal_that_needs_induction_is_named_and_no_other_solver_is_advised() {
    let report = check_briefly(
        "@init function power(n: int): int { if n <= 0 then 1 else 2 * power(n - 1) }
        @variables var level, turns: int; @invariant turns >= 0;
            level > 0;
        @operations procedure jump(n: int) modifies level, turns;
            ensures turns == old(turns) + 1;
            ensures level == power(n);",
    );
    let safety = find(&report, "safety jump");
    assert_eq!(marked(safety), ["level > 0", "level == power(n)"]);
    assert_eq!(
        safety["help"],
        "in the clause on line 6, state the fact with a sum or a quantifier"
    );
}
