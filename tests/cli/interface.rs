//! `cec interface`

use serde_json::{Value, json};

use crate::support::{Folder, Run, cec, project_file, snapshot};

const SIGNATURE: &str = "specifications/protocols/signature.spec";
const ITERATOR: &str = "specifications/protocols/list_iterator.spec";
const ORDERS: &str = "specifications/protocols/orders.spec";

const STACK: &str = "\
@variables var depth: int;
@invariant depth >= 0;
@start depth == 0;
@operations
procedure push() modifies depth; ensures depth == old(depth) + 1;
procedure pop() modifies depth; requires depth > 0; ensures depth == old(depth) - 1;
";

/// Records and pointwise effects. Setting a dose to 0 may empty a prescription.
const PHARMACY: &str = "\
@init
type Slip; type Drug; type Field a;
const unique doses: Field [Drug]int;
const unique signed: Field bool;
@variables var slips: [Slip]<a>[Field a]a;
@equals [Slip]<a>[Field a]a @as @this == @other;
@start forall s: Slip :: !slips[s][signed] && (forall d: Drug :: slips[s][doses][d] == 0);
@operations
procedure dose(slip: Slip, drug: Drug, mg: int)
    modifies slips;
    requires !slips[slip][signed] && mg >= 0;
    ensures forall s: Slip :: slips[s][signed] == old(slips)[s][signed];
    ensures forall s: Slip, d: Drug ::
        slips[s][doses][d] == (if s == slip && d == drug then mg else old(slips)[s][doses][d]);
procedure sign(slip: Slip)
    modifies slips;
    requires exists d: Drug :: slips[slip][doses][d] > 0;
    ensures slips == old(slips)[slip := old(slips)[slip][signed := true]];
procedure dispense(slip: Slip)
    requires slips[slip][signed];
";

fn on(spec: &str, options: &[&str]) -> Run {
    Folder::with(&[("it.spec", spec)]).cec(&[&["interface", "it.spec"], options].concat())
}

fn json_of(spec: &str, options: &[&str]) -> Value {
    on(spec, &[options, &["--format", "json"]].concat()).exits(0).json()
}

/// Each transition as `0 open 1`.
fn transitions(document: &Value) -> Vec<String> {
    let line =
        |it: &Value| format!("{} {} {}", it["from"], it["operation"].as_str().unwrap(), it["to"]);
    document["transitions"].as_array().unwrap().iter().map(line).collect()
}

fn never_callable(document: &Value) -> Vec<&str> {
    let all = document["never_callable"].as_array().unwrap().iter();
    all.map(|it| it["operation"].as_str().unwrap()).collect()
}

#[test]
fn a_signature_has_three_states() {
    let document = cec(&["interface", SIGNATURE, "--format", "json"]).exits(0).json();
    assert_eq!((&document["format"], &document["initial"]), (&json!(1), &json!(0)));
    assert_eq!((&document["states"], &document["most_permissive"]), (&json!(3), &json!(true)));
    assert_eq!(document["transitions"][0], json!({ "from": 0, "operation": "initSign", "to": 1 }));
    assert_eq!(
        transitions(&document).join(", "),
        "0 initSign 1, 0 initVerify 2, 1 initSign 1, 1 initVerify 2, 1 update 1, 1 sign 1, \
         2 initSign 1, 2 initVerify 2, 2 update 2, 2 verify 2"
    );
}

#[test]
fn a_bug_in_init_sign_makes_sign_disappear() {
    let spec =
        project_file(SIGNATURE).replace("ensures mode == SIGNING", "ensures mode == VERIFYING");
    let document = json_of(&spec, &[]);
    assert_eq!(never_callable(&document), ["sign"]);
    assert_eq!(document["never_callable"][0]["needs"], "mode == SIGNING");
    assert_eq!(document["most_permissive"], true);
}

#[test]
fn an_iterator_needs_a_second_predicate_and_a_result() {
    let spec = project_file(ITERATOR);
    let coarse = json_of(&spec, &["--no-refine", "--predicate", "last == -1"]);
    assert_eq!(transitions(&coarse), ["0 next 0", "0 previous 0", "0 add 0"]);
    assert_eq!(
        (never_callable(&coarse), &coarse["most_permissive"]),
        (vec!["remove", "set"], &json!(false))
    );

    let options = [
        "--no-refine",
        "--predicate",
        "last == -1",
        "--predicate",
        "cursor > 0",
        "--observe",
        "last != -1",
    ];
    let fine = json_of(&spec, &options);
    assert_eq!((never_callable(&fine), &fine["most_permissive"]), (vec![], &json!(true)));
    assert_eq!(
        fine["transitions"][1],
        json!({ "from": 0, "operation": "next", "observed": [true], "to": 1 })
    );

    let refined = json_of(&spec, &["--predicate", "last == -1", "--refinements", "2"]);
    assert_eq!(never_callable(&refined), [""; 0]);
}

#[test]
fn an_order_shows_its_life_cycle() {
    let document =
        cec(&["interface", ORDERS, "--per", "Order", "--format", "json"]).exits(0).json();
    let expected =
        ["0 create 1", "1 addItem 2", "2 addItem 2", "2 place 3", "3 cancel 4", "3 ship 4"];
    assert_eq!(transitions(&document), expected);
    assert_eq!(document["most_permissive"], true);
}

const CABS: &str = "\
@import Table, Option;
@init
type Ride, Cab;
datatype Status { Unused, Waiting, Riding, Done, Dropped }
datatype Row { Row(status: Status, cab: Option Cab, stars: int) }
@variables var rides: Table Ride Row; var busy: Table Cab bool;
@start allAre(rides, Row(Unused, None, 0)) && allAre(busy, false);
@operations
procedure hail({:fresh} r: Ride) requires rides[r]->status is Unused; { rides[r]->status := Waiting; }
procedure pickUp(r: Ride, c: Cab) requires rides[r]->status is Waiting && !busy[c];
{ rides[r], busy[c] := Row(Riding, Some(c), 0), true; }
procedure arrive(r: Ride) requires rides[r]->status is Riding;
{ rides[r]->status, busy[rides[r]->cab->value] := Done, false; }
procedure rate(r: Ride, n: int) requires rides[r]->status is Done && rides[r]->stars == 0 && n > 0;
{ rides[r]->stars := n; }
procedure strike() { forall r: Ride | rides[r]->status is Waiting { rides[r]->status := Dropped; } }
";

#[test]
fn a_life_cycle_has_the_calls_that_need_another_object() {
    let drawn = [("Ride", "text"), ("Cab", "mermaid"), ("Cab", "dot")].map(|(per, format)| {
        on(CABS, &["--per", per, "--possible", "--format", format]).exits(0).stdout
    });
    snapshot("interface", "life_cycle", &format!("{CABS}\n{}", drawn.join("\n")));
}

#[test]
fn a_call_that_no_run_makes_is_ruled_out_or_marked() {
    let spec = "@init type Door; @variables var badge: bool; var knocks: int;
        @start !badge && knocks == 0; @operations
        procedure knock(d: Door) { knocks := knocks + 1; }
        procedure swipe(d: Door) requires badge; {}
        procedure force(d: Door) requires knocks > 5000; {}";
    let document = json_of(spec, &["--per", "Door", "--possible"]);
    assert_eq!(never_callable(&document), ["swipe"]);
    assert_eq!(
        document["transitions"],
        json!([
            { "from": 0, "operation": "knock", "to": 0 },
            { "from": 0, "operation": "force", "to": 0, "unconfirmed": true },
        ])
    );
}

#[test]
fn a_logged_call_is_illegal_only_if_no_state_allows_it() {
    let log = r#"{"operation": "hail", "arguments": ["r"]}
        {"operation": "pickUp", "arguments": ["r", "c"]}
        {"operation": "rate", "arguments": ["r", 5]}"#;
    let folder = Folder::with(&[("it.spec", CABS), ("log", log)]);
    let run = folder.cec(&["interface", "it.spec", "--per=Ride", "--trace=log"]).exits(1);
    let verdict = "log:3: rate on r is illegal in state 2 Riding, which allows arrive\nlog: 3 calls read, 1 illegal\n";
    assert!(run.stdout.ends_with(verdict), "{}", run.stdout);
}

#[test]
fn a_counter_is_marked_and_a_bounded_one_is_exact() {
    let endless = json_of(STACK, &["--refinements", "1"]);
    assert_eq!(endless["most_permissive"], false);
    assert_eq!(
        endless["permissive"]["sequence"],
        json!(["push", "push", "push", "pop", "pop", "pop"])
    );

    let bounded = json_of(&STACK.replace("push() ", "push() requires depth < 4; "), &[]);
    assert_eq!((&bounded["states"], &bounded["most_permissive"]), (&json!(5), &json!(true)));
}

#[test]
fn the_suggested_observation_makes_the_call_possible() {
    let blind = on(PHARMACY, &["--per", "Slip"]).exits(0).stdout;
    snapshot("interface", "never_callable", &format!("{PHARMACY}\n{blind}"));
    let suggestion = blind.split_once("--observe '").unwrap().1.split_once('\'').unwrap().0;
    assert_eq!(
        never_callable(&json_of(PHARMACY, &["--per", "Slip", "--observe", suggestion])),
        [""; 0]
    );
}

#[test]
fn free_calls_count_against_an_object() {
    let spec = "@init type Client; @variables var open: bool; @start open; @operations
        procedure enter(c: Client) requires open;
        procedure close() modifies open; ensures !open;";
    let document = json_of(spec, &["--per", "Client"]);
    assert_eq!((transitions(&document).len(), &document["most_permissive"]), (0, &json!(true)));
    assert_eq!(document["never_callable"][0]["run"], json!(["close(), by somebody else"]));
}

#[test]
fn an_invariant_that_calls_break_is_not_assumed() {
    let spec = "@variables var n: int; @invariant n >= 0; @start n == 0; @operations
        procedure spoil() modifies n; ensures n == -1;
        procedure use() requires n >= 0;";
    let document = json_of(spec, &[]);
    assert_eq!(transitions(&document), ["0 spoil 1", "0 use 0", "1 spoil 1"]);
    assert_eq!(document["unproved_invariant"], json!(["n >= 0"]));
}

#[test]
fn an_undecided_question_falls_on_the_safe_side() {
    // No cube is the sum of two cubes, but no solver knows that.
    let spec =
        "@variables var a: int; var b: int; var c: int; @start a > 0 && b > 0 && c > 0; @operations
        procedure easy() requires a > 0;
        procedure hard() requires a * a * a + b * b * b != c * c * c;";
    let document = on(spec, &["--timeout", "0.5", "--format", "json"]).exits(3).json();
    assert_eq!(never_callable(&document).last(), Some(&"hard"));
    assert_eq!(
        (&document["most_permissive"], &document["permissive"]["status"]),
        (&json!(false), &json!("undecided"))
    );

    // A life cycle that may lack a call judges no log.
    let folder =
        Folder::with(&[("it.spec", &spec.replace("!=", "==")), ("log", r#"{"operation":"hard"}"#)]);
    let args = ["interface", "it.spec", "--trace=log", "--budget=1.5", "--format=json"];
    let document = folder.cec(&args).exits(3).json();
    assert_eq!((&document["out_of_time"], &document["trace"]), (&json!(true), &Value::Null));
    assert_eq!(transitions(&document), ["0 easy 0"]);
}

#[test]
fn a_log_is_checked_object_by_object() {
    let call = |(operation, order): (&str, &str)| {
        let arguments =
            if operation == "addItem" { json!([order, "tea", 1]) } else { json!([order]) };
        format!("{}\n", json!({ "operation": operation, "arguments": arguments }))
    };
    let good = [("create", "a"), ("create", "b"), ("addItem", "a"), ("place", "a"), ("ship", "a")]
        .map(call)
        .concat();
    let bad = good.clone() + &[("place", "b"), ("ship", "b"), ("cancel", "a")].map(call).concat();
    let (again, broken) = (format!("{good}{{\"start\":{{}}}}\n{good}"), format!("{good}{{oops\n"));
    let folder = Folder::with(&[
        ("o.spec", &project_file(ORDERS)),
        ("again", &again),
        ("bad", &bad),
        ("broken", &broken),
    ]);
    let check = |log| {
        folder.cec(&["interface", "o.spec", "--per", "Order", "--format", "json", "--trace", log])
    };
    assert_eq!(check("again").exits(0).json()["trace"], json!({ "calls": 10, "illegal": [] }));
    assert_eq!(
        check("bad").exits(1).json()["trace"]["illegal"],
        json!([
            { "line": 6, "object": "b", "operation": "place", "states": [1], "allowed": ["addItem"] },
            { "line": 8, "object": "a", "operation": "cancel", "states": [5], "allowed": [] },
        ])
    );
    assert!(check("broken").exits(2).stderr.contains("broken: line 6: not JSON"));
    assert!(check("missing").exits(2).stderr.contains("cannot read missing"));
}

#[test]
fn a_logged_state_says_what_was_observed() {
    let log =
        |state: &str| format!("{{\"operation\":\"next\"{state}}}\n{{\"operation\":\"remove\"}}\n");
    for (state, code) in [(",\"state\":{\"last\":0}", 0), (",\"state\":{\"last\":-1}", 1), ("", 0)]
    {
        let folder = Folder::with(&[("i.spec", &project_file(ITERATOR)), ("log", &log(state))]);
        folder
            .cec(&[
                "interface",
                "i.spec",
                "--observe",
                "last != -1",
                "--no-refine",
                "--trace",
                "log",
            ])
            .exits(code);
    }
}

#[test]
fn it_draws_for_graphviz_and_mermaid() {
    let drawn = ["dot", "mermaid"]
        .map(|format| on(STACK, &["--no-refine", "--format", format]).exits(0).stdout);
    snapshot("interface", "graphs", &format!("{STACK}\n{}", drawn.join("\n")));
}

#[test]
fn bad_input_is_explained() {
    let cases: [(&str, &[&str], &str); 6] = [
        (&STACK.replace("@start depth == 0;", ""), &[], "has no `@start`"),
        (&STACK.replace("@start depth == 0;", "@start false;"), &[], "no state meets `@start`"),
        (PHARMACY, &["--per", "Slipp"], "the operations take Slip, Drug, int"),
        (STACK, &["--observe", "dept > 0"], "`dept`"),
        (STACK, &["--predicate", "depth"], "bool"),
        (STACK, &["--backend", "boogie"], "only `--backend z3`"),
    ];
    for (spec, options, message) in cases {
        let stderr = on(spec, options).exits(2).stderr;
        assert!(stderr.contains(message), "{stderr}");
    }
}
