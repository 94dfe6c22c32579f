//! `cec mine`

mod ablation;

use ablation::Ablation;
use serde_json::{Value, json};

use crate::support::{Folder, project_file, snapshot};

const ORDERS: &str = "@init type Order;
@variables var placed: [Order]bool; var paid: [Order]int;
@equals [Order]bool @as @this == @other;
@equals [Order]int @as @this == @other;
@start forall o: Order :: !placed[o] && paid[o] == 0;
@operations
procedure place(o: Order) modifies placed; ensures placed == old(placed)[o := true];
procedure pay(o: Order, cents: int) modifies paid;
    requires placed[o] && cents > 0;
    ensures paid == old(paid[o := paid[o] + cents]);
";

fn mine(spec: &str, log: Option<&str>) -> Value {
    let folder = Folder::with(&[("app.spec", spec), ("log.jsonl", log.unwrap_or_default())]);
    let mut args = vec!["mine", "app.spec", "--steps", "600", "--format", "json"];
    args.extend(log.map(|_| "--trace=log.jsonl"));
    folder.cec(&args).exits(0).json()
}

/// The expressions of the invariants whose `field` has this value.
fn with<'d>(document: &'d Value, field: &str, value: impl Into<Value>) -> Vec<&'d str> {
    let (invariants, value) = (document["invariants"].as_array().unwrap().iter(), value.into());
    let chosen = invariants.filter(|invariant| invariant[field] == value);
    chosen.map(|invariant| invariant["expression"].as_str().unwrap()).collect()
}

fn call(operation: &str, arguments: Value) -> String {
    format!("{}\n", json!({ "operation": operation, "arguments": arguments }))
}

#[test]
fn deleted_invariants_come_back() {
    invariants_come_back(&["bank", "courseware", "high_scores", "file_system"]);
}

#[test]
#[ignore = "slow"]
fn slow_the_invariant_of_tpcc_comes_back() {
    invariants_come_back(&["tpcc"]);
}

fn invariants_come_back(specs: &[&str]) {
    let folder = Folder::with(&[]);
    for name in specs {
        let ablation = Ablation::of(&project_file(&format!("specifications/{name}.spec"))).unwrap();
        assert_eq!(ablation.misses(folder.path(), &[]), ablation.conjuncts);
        let mined = ablation.mine(folder.path());
        assert_eq!(ablation.misses(folder.path(), &mined), [""; 0], "{name}: {mined:?}");
    }
}

#[test]
fn what_holds_only_of_the_samples_is_never_proved() {
    // No run is long enough to fill the jar.
    let jar = "@variables var coins: int; var full: bool; @start coins == 0 && !full; @operations
        procedure drop() modifies coins, full;
            ensures coins == old(coins) + 1 && full == (coins >= 5000);";
    let document = mine(jar, None);
    assert!(with(&document, "status", "likely").contains(&"!full"), "{document}");
    let proved = with(&document, "status", "proved");
    assert!(proved.contains(&"coins >= 0") && !proved.contains(&"!full"), "{document}");

    // The log happens to give each guest a table of their own.
    let tables = "@init type Guest; @variables var table: [Guest]int; var seated: [Guest]bool;
        @equals [Guest]int @as @this == @other; @equals [Guest]bool @as @this == @other;
        @start forall g: Guest :: !seated[g] && table[g] == 0; @operations
        procedure seat(g: Guest, n: int) modifies table, seated;
            ensures table == old(table)[g := n] && seated == old(seated)[g := true];";
    let log: String = (1..40).map(|n| call("seat", json!([n, 3 * n - 50]))).collect();
    let document = mine(tables, Some(&log));
    let says_unique =
        |status| with(&document, "status", status).iter().any(|e| e.contains("table[g2]"));
    assert!(says_unique("likely") && !says_unique("proved"), "{document}");
}

#[test]
fn a_true_invariant_that_is_not_inductive_gets_what_it_lacks() {
    let spec = "@variables var a: int; var b: int; var c: int; @invariant b >= 0; @start a == 0 && b == 0 && c == 0;
        @operations procedure up() modifies a, b, c; ensures a == old(a) + 1 && b == old(b) + 2 && c == old(c) + 1;
        procedure down() modifies a, b; requires a > 0; ensures a == old(a) - 1 && b == old(b) - 2;";
    let document = mine(spec, None);
    assert_eq!(with(&document, "strengthens", true), ["2 * a == b"]);
    assert_eq!(document["invariants"][0]["status"], "proved");
}

#[test]
fn a_spent_budget_ends_the_work_and_says_so() {
    let folder = Folder::with(&[("app.spec", ORDERS)]);
    let endless = ["mine", "app.spec", "--steps=1000000000000", "--budget=2", "--format=json"];
    let document = folder.cec(&endless).exits(0).json();
    assert_eq!(document["out_of_time"], true);
    assert!(document["notes"][0].as_str().unwrap().contains("ran out after 2 s"), "{document}");
}

#[test]
fn a_stated_invariant_that_is_false_is_refuted() {
    let spec = "@variables var a: int; @invariant a < 3; @start a == 0;
        @operations procedure up() modifies a; ensures a == old(a) + 1;";
    assert_eq!(with(&mine(spec, None), "status", "refuted"), ["a < 3"]);
}

#[test]
fn nothing_is_proved_without_a_start() {
    let spec = "@variables var a: int; @invariant a >= 0;
        @operations procedure up() modifies a; ensures a == old(a) + 1;";
    let document = mine(spec, None);
    assert_eq!(with(&document, "status", "proved"), [""; 0]);
    assert!(document["notes"][0].as_str().unwrap().contains("no `@start`"));
}

#[test]
fn survival_depends_on_the_restrictions() {
    let lock =
        r#"[{"operation1": "withdraw", "operation2": "withdraw", "restrictions": ["@1 != @3"]}]"#;
    let folder = Folder::with(&[
        ("bank.spec", &project_file("specifications/bank.spec")),
        ("lock.json", lock),
    ]);
    let first = |options: &[&str]| {
        let args = [&["mine", "bank.spec", "--steps", "300", "--format", "json"], options].concat();
        folder.cec(&args).exits(0).json()["invariants"][0].clone()
    };
    assert_eq!(first(&[])["broken_by"], json!([["withdraw", "withdraw"]]));
    assert_eq!(first(&["--restrictions", "lock.json"])["concurrency"], "survives");
}

#[test]
fn an_invariant_that_rests_on_a_broken_one_is_not_said_to_survive() {
    let spec = "@variables var stock: int; var alarm: bool; @invariant !alarm; @start stock == 1 && !alarm; @operations
        procedure take() modifies stock; requires stock > 0; ensures stock == old(stock) - 1;
        procedure audit() modifies alarm; requires stock < 0; ensures alarm;";
    let document = mine(spec, None);
    assert_eq!(with(&document, "concurrency", "unknown"), ["!alarm"]);
    assert_eq!(with(&document, "concurrency", "broken"), ["stock >= 0"]);
}

#[test]
fn a_log_gives_rules_deviations_and_forbidden_steps() {
    let order = |n: i32| {
        let (place, pay) =
            (call("place", json!([format!("o{n}")])), call("pay", json!([format!("o{n}"), 7 * n])));
        if n == 12 { pay + &place } else { place + &pay }
    };
    let log: String = (1..=30).map(order).collect();
    let folder = Folder::with(&[("orders.spec", ORDERS), ("log.jsonl", &log)]);
    let run =
        folder.cec(&["mine", "orders.spec", "--steps", "600", "--trace", "log.jsonl"]).exits(0);
    snapshot("mine", "orders", &format!("{ORDERS}\n{}", run.stdout));

    folder.write("pasted.spec", ORDERS.replace("@start", &format!("{}@start", run.stdout)));
    folder.cec(&["check", "pasted.spec"]).exits(0);
}

#[test]
fn a_logged_state_must_be_an_outcome_of_the_effect() {
    let log = r#"{"operation":"place","arguments":["a"],"state":{"placed":{"a":true}}}
        {"operation":"pay","arguments":["a",5],"state":{"paid":{"a":50}}}
        {"operation":"pay","arguments":["a",1],"state":{"paid":{"a":51}}}
        {"operation":"place","arguments":["b"],"state":{"paid":{"a":0}}}"#;
    let document = mine(ORDERS, Some(log));
    let steps = document["forbidden"].as_array().unwrap().iter();
    let steps: Vec<String> =
        steps.map(|step| format!("{} {}", step["line"], step["rule"])).collect();
    let effect = r#"2 "ensures paid == old(paid)[o := old(paid)[o] + cents]""#;
    assert_eq!(steps, [effect, r#"4 "may not modify paid""#]);
}

#[test]
fn a_step_is_not_forbidden_on_a_guess() {
    let spec = "@init const LIMIT: int; @variables var used: int; @start used == 0;
        @operations procedure take(n: int) modifies used; requires used + n <= LIMIT; ensures used == old(used) + n;";
    let log = call("take", json!([900]));
    let document = mine(spec, Some(&log));
    assert_eq!(document["forbidden_count"], 0);
    let note = document["notes"][0].as_str().unwrap();
    assert!(note.starts_with("Not every precondition of take was checked"), "{note}");
    let start = json!({ "start": { "constants": { "LIMIT": 899 } } });
    assert_eq!(mine(spec, Some(&format!("{start}\n{log}")))["forbidden"][0]["line"], 2);
}

#[test]
fn a_simulated_trace_reads_back_with_nothing_forbidden() {
    let sets = "@import Set; @init type Tag; @variables var tags: Set; var weight: real;
        @start weight == 0.0 && (forall t: Tag :: !tags[t]); @operations
        procedure tag(t: Tag, w: real) modifies tags, weight; requires !tags[t]; let seen = weight;
            ensures setAdd(t, tags, old(tags)) && weight == seen + w / 3.0;";
    for (spec, replicas) in [(sets, "1"), (ORDERS, "3")] {
        let folder = Folder::with(&[("app.spec", spec)]);
        folder
            .cec(&[
                "simulate",
                "app.spec",
                "--steps",
                "200",
                "--replicas",
                replicas,
                "--trace",
                "log",
            ])
            .exits(0);
        let document = mine(spec, Some(&folder.read("log")));
        assert_eq!([&document["forbidden"], &document["notes"]], [&json!([]); 2]);
        assert_ne!(document["operations"][0]["calls"], 0);
    }
}

#[test]
fn a_malformed_line_is_named_and_the_rest_is_mined() {
    let log = format!(
        "\u{feff}{}\r\n{{\"operation\": \"pay\"\n{}",
        call("place", json!([1])),
        call("pay", json!([1, 2]))
    );
    let folder = Folder::with(&[("orders.spec", ORDERS), ("log.jsonl", &log)]);
    let mine =
        |log| folder.cec(&["mine", "orders.spec", "--steps", "100", "--trace", log]).exits(2);
    let run = mine("log.jsonl");
    assert!(run.stderr.starts_with("error: log.jsonl: line 3: not JSON"), "{}", run.stderr);
    assert!(run.stdout.contains("Steps that the spec forbids: 0 of 2"), "{}", run.stdout);
    assert!(mine("absent.jsonl").stderr.contains("cannot read absent.jsonl"));
    assert!(mine(".").stderr.contains("cannot read it"));
}

const PRINTERS: &str =
    "@init type Job; type Printer; type Phase; const SLACK: int; axiom SLACK > 0;
const unique NEW, PRINTING, DONE: Phase;
axiom forall p: Phase :: p == NEW || p == PRINTING || p == DONE;
@variables var phase: [Job]Phase; var at: [Job]Printer; var busy: [Printer]bool;
var begun: int; var ended: int;
@equals [Job]Phase @as @this == @other; @equals [Job]Printer @as @this == @other;
@equals [Printer]bool @as @this == @other;
@invariant forall j: Job :: phase[j] == PRINTING ==> busy[at[j]];
forall j: Job, k: Job :: j != k && phase[j] == PRINTING && phase[k] == PRINTING ==> at[j] != at[k];
begun - ended <= SLACK;
@start forall j: Job :: phase[j] == NEW; forall p: Printer :: !busy[p]; begun == 0 && ended == 0;
@operations
procedure begin(j: Job, p: Printer) modifies phase, at, busy, begun;
    requires phase[j] == NEW && !busy[p] && begun < ended + SLACK;
    ensures phase == old(phase)[j := PRINTING] && at == old(at)[j := p];
    ensures busy == old(busy)[p := true] && begun == old(begun) + 1;
procedure end(j: Job, outcome: Phase) modifies phase, busy, ended;
    requires phase[j] == PRINTING && outcome != PRINTING;
    ensures phase == old(phase)[j := outcome] && busy == old(busy[at[j] := false]);
    ensures ended == old(ended) + 1;
";

#[test]
fn finds_uniqueness_under_a_status_and_a_margin_between_counters() {
    let (folder, ablation) = (Folder::with(&[]), Ablation::of(PRINTERS).unwrap());
    let mined = ablation.mine(folder.path());
    assert_eq!(ablation.misses(folder.path(), &mined), [""; 0], "{mined:?}");
    let begin = mine(PRINTERS, None)["operations"][0].to_string();
    assert!(begin.contains("phase[j] == NEW") && begin.contains("phase[j] == PRINTING"), "{begin}");
}

#[test]
fn finds_a_limit_a_filtered_count_and_uniqueness_under_two_statuses() {
    let spec = "@import Table, Option, Aggregates; @init type Ride, Cab;
datatype Status { Booked, Riding, Done } datatype Row { Row(status: Status, cab: Cab, seats: int) }
@variables var rides: Table Ride (Option Row); var busy: Table Cab bool; var open: int;
function isOpen(r: Ride): bool { rides[r] is Some && rides[r]->value->status != Done }
@invariant forall r: Ride :: rides[r] is Some ==> rides[r]->value->seats <= 5;
open == countOf((lambda r: Ride :: isOpen(r)));
forall r, q: Ride :: r != q && isOpen(r) && isOpen(q) ==> rides[r]->value->cab != rides[q]->value->cab;
@start allAre(rides, None) && allAre(busy, false) && open == 0;
@operations
procedure book(r: Ride, c: Cab, n: int) requires rides[r] is None && !busy[c] && n <= 5;
{ rides[r], busy[c], open := Some(Row(Booked, c, n)), true, open + 1; }
procedure board(r: Ride) requires rides[r] is Some && rides[r]->value->status is Booked;
{ rides[r]->value->status := Riding; }
procedure arrive(r: Ride) requires rides[r] is Some && rides[r]->value->status is Riding;
{ rides[r]->value->status, busy[rides[r]->value->cab], open := Done, false, open - 1; }";
    let (folder, ablation) = (Folder::with(&[]), Ablation::of(spec).unwrap());
    let mined = ablation.mine(folder.path());
    assert_eq!(ablation.misses(folder.path(), &mined), [""; 0], "{mined:?}");
}

#[test]
fn parts_that_share_no_variable_are_mined_apart() {
    let spec = "@variables var a, b: int; @invariant b >= 0; @start a == 0 && b == 0; @operations
        procedure down() { a := a - 1; } procedure up() { b := b + 1; }
        procedure take() requires b > 0; { b := b - 1; }";
    let document = mine(spec, None);
    assert_eq!(with(&document, "status", "proved"), ["b >= 0", "a <= 0"]);
    assert_eq!(document["invariants"][0]["broken_by"], json!([["take", "take"]]));
    assert_eq!(document["operations"][2]["requires"][0]["expression"], "b > 0");
}

#[test]
fn a_value_that_the_axioms_rule_out_is_malformed() {
    let start = format!("{}\n", json!({ "start": { "constants": { "SLACK": -1 } } }));
    let log = start + &call("begin", json!([1, 1])) + &call("end", json!([1, "DOEN"]));
    let folder = Folder::with(&[("app.spec", PRINTERS), ("log.jsonl", &log)]);
    let run = folder.cec(&["mine", "app.spec", "--steps=300", "--trace=log.jsonl"]).exits(2);
    for part in ["line 1: the constants break the axiom `SLACK > 0`", "one of NEW, PRINTING, DONE"]
    {
        assert!(run.stderr.contains(part), "{}", run.stderr);
    }
}

#[test]
fn a_logged_start_is_a_sample() {
    let spec = "@variables var n: int; @invariant n > 0;
        @operations procedure up() modifies n; ensures n == old(n) + 1;";
    let log = format!("{}\n", json!({ "start": { "state": { "n": 0 } } })) + &call("up", json!([]));
    let stated = &mine(spec, Some(&log))["invariants"][0];
    assert_eq!((&stated["status"], &stated["false_after"]["line"]), (&json!("refuted"), &json!(1)));
}

#[test]
fn nothing_survives_an_effect_that_a_replica_cannot_apply() {
    let spec = "@variables var left: int; @start left == 1; @operations
        procedure take() modifies left; requires left >= 1;
            ensures left == old(left) - 1; ensures left >= 0;";
    let document = mine(spec, None);
    assert!(with(&document, "concurrency", "unknown").contains(&"left >= 0"), "{document}");
}

#[test]
fn a_contract_does_not_name_a_variable_that_a_parameter_hides() {
    let spec = "@variables var x: int; var y: int; @start x == 0 && y == 0; @operations
        procedure step() modifies x, y; ensures x == old(x) + 1 && y == old(y) + 1;
        procedure peek(x: int) requires y > 0;";
    let requires = &mine(spec, None)["operations"][1]["requires"];
    let expressions =
        requires.as_array().unwrap().iter().map(|it| it["expression"].as_str().unwrap());
    assert_eq!(expressions.collect::<Vec<_>>(), ["y > 0"]);
}
