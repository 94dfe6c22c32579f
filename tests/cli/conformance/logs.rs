//! `cec test --trace`, and the reader that it shares with `mine` and `interface`.

use itertools::Itertools;
use serde_json::{Value, json};

use crate::support::{Folder, Run, files_in, project_file, snapshot};

/// `@start` leaves `owner` open.
const WALLETS: &str = "@import Table; @init type Card, User;
@variables var issued: Table Card bool; var owner: Table Card User; var funds: Table User int;
@invariant forall u: User :: funds[u] >= 0;
@start allAre(issued, false) && allAre(funds, 0);
@operations
procedure issue(c: Card, u: User) requires !issued[c]; { issued[c], owner[c] := true, u; }
procedure topUp(c: Card, n: int) requires n > 0; { funds[owner[c]] := funds[owner[c]] + n; }
procedure spend(u: User, n: int) requires n <= funds[u]; { funds[u] := funds[u] - n; }
";

fn run(command: &str, spec: &str, log: &str, options: &[&str]) -> Run {
    let folder = Folder::with(&[("a.spec", spec), ("log", log)]);
    folder.cec(&[&[command, "a.spec", "--trace", "log"], options].concat())
}

fn judge(spec: &str, log: &str) -> Value {
    run("test", spec, log, &["--format", "json"]).json()
}

/// A log from `issue c1 ada; topUp c1 5`.
fn log_of(calls: &str) -> String {
    let lines = calls.split("; ").map(|call| {
        let mut words = call.split(' ');
        json!({ "operation": words.next(), "arguments": words.collect_vec() })
    });
    lines.map(|line| format!("{line}\n")).collect()
}

fn lines_at_fault(document: &Value) -> Vec<u64> {
    let deviations = document["deviations"].as_array().unwrap().iter();
    deviations.map(|it| it["line"].as_u64().unwrap()).collect()
}

const SERVED: &str = r#"starting up
{"at": "2026-03-01T12:00:01.5+02:00", "operation": "spend", "u": "ada", "n": 5, "state": "ok"}
{"at": "2026-03-01T10:00:01Z", "operation": "topUp", "arguments": {"c": 7, "n": 5, "currency": "EUR"}}
{"at": "2026-03-01T10:00:00Z", "level": "info"}
{"at": "2026-03-01 10:00:00.999", "operation": "issue", "arguments": [7, "ada", "gold"]}
{"operation": "ping"}
{"operation": "top_up", "arguments": [7, 1]}
10:00:03 INFO {"operation": "spend", "arguments": ["ada", 1]}
"#;

#[test]
fn a_log_is_taken_as_a_service_writes_it() {
    let sorted = run("test", WALLETS, SERVED, &["--order-by", "at"]).exits(0);
    snapshot("test", "as_served", &format!("{SERVED}\n{}", sorted.stdout));
    let document = run("test", WALLETS, SERVED, &["--order-by", "at", "--format", "json"]).json();
    assert_eq!([&document["calls"], &document["checked"]], [3, 3]);
    assert_eq!(
        document["skipped"],
        json!({ "lines": 3, "calls": 2, "operations": { "ping": 1, "top_up": 1 } })
    );
    assert_eq!(document["diagnostics"][0]["code"], "near-miss");
    assert_eq!(lines_at_fault(&judge(WALLETS, SERVED)), [2]);
}

#[test]
fn mine_and_interface_read_it_too_and_refuse_one_with_no_call() {
    let mine = |log| run("mine", WALLETS, log, &["--order-by", "at", "--steps", "100"]);
    let mined = mine(SERVED).exits(0).stdout;
    assert!(
        mined.contains("forbids: 0 of 3") && mined.contains("did you mean `topUp`?"),
        "{mined}"
    );
    assert!(mine("hello\n").exits(2).stderr.contains("no line is a call"));

    let door = "@variables var open: bool; @start !open; @operations
        procedure unlock() { open := true; } procedure enter() requires open; { }";
    let log = "{\"operation\":\"enter\",\"t\":{\"n\":10}}\nhello\n{\"operation\":\"unlock\",\"t\":{\"n\":9}}";
    assert!(run("interface", door, log, &[]).exits(1).stderr.contains("passed over 1 other line"));
    run("interface", door, log, &["--order-by", "t.n"]).exits(0);
    assert!(run("interface", door, "hello\n", &[]).exits(2).stderr.contains("no line is a call"));
}

#[test]
fn a_line_that_may_be_a_lost_call_makes_the_log_invalid() {
    let first = r#"{"operation": "spend", "arguments": ["ada", 0], "at": 1}"#;
    for (second, complaint) in [
        (r#"{"operation": "spend", "argu"#, "line 2: not JSON"),
        (
            r#"{"operation": "spend", "u": "ada", "at": 2}"#,
            "line 2: the argument `n` of `spend` is missing",
        ),
        (
            r#"{"operation": "spend", "arguments": ["ada", 0]}"#,
            "line 2: there is no `at` to order by",
        ),
        (
            r#"{"operation": "spend", "arguments": ["ada", 0], "at": "noon"}"#,
            "cannot be compared with that of line 1",
        ),
    ] {
        let options = ["--order-by", "at", "--format", "json"];
        let run = run("test", WALLETS, &format!("{first}\n{second}"), &options).exits(2);
        assert!(run.stderr.contains(complaint), "{}", run.stderr);
        assert_eq!(run.json()["result"], "invalid");
    }
}

#[test]
fn a_log_in_which_nothing_could_be_checked_is_not_a_pass() {
    let startless = WALLETS.replace("@start allAre(issued, false) && allAre(funds, 0);", "");
    for (spec, log, reason) in [
        (WALLETS, String::new(), "no call of the spec's operations"),
        (WALLETS, log_of("ping; pong"), "no call of the spec's operations"),
        (&startless, log_of("spend ada 5"), "no call could be checked"),
    ] {
        let stdout = run("test", spec, &log, &[]).exits(3).stdout;
        assert!(stdout.starts_with("unknown: ") && stdout.contains(reason), "{stdout}");
    }
}

#[test]
fn an_entry_is_known_once_it_is_written_and_an_unknown_key_blurs_its_map() {
    let known = judge(WALLETS, &log_of("issue c1 ada; topUp c1 100; spend ada 100; spend ada 1"));
    assert_eq!(lines_at_fault(&known), [4]);
    let blurred = judge(WALLETS, &log_of("issue c1 ada; topUp c2 100; spend ada 999"));
    assert_eq!((&blurred["result"], &blurred["checked"]), (&json!("nothing-found"), &json!(2)));
    assert_eq!(blurred["operations"][2]["fully_checked"], false);
}

#[test]
fn an_unknown_value_is_no_support() {
    let log = log_of(&["topUp c2 100"; 12].join("; "));
    let log = format!("{}\n{}{log}", json!({ "start": {} }), log_of("issue c1 ada; issue c3 bob"));
    let document =
        run("mine", WALLETS, &log, &["--steps", "100", "--format", "json"]).exits(0).json();
    let invariants = document["invariants"].as_array().unwrap().iter();
    let likely =
        invariants.filter(|it| it["status"] == "likely").map(|it| it["expression"].to_string());
    let (of_funds, others): (Vec<_>, Vec<_>) = likely.partition(|it| it.contains("funds["));
    assert!(of_funds.is_empty(), "{of_funds:?} beside {others:?}");
}

#[test]
fn fields_bulk_writes_and_ids_not_yet_seen_are_followed() {
    let spec = "@import Table; @init type Id; const QUOTA: int; datatype Plan { Plan(left: int, tag: int) }
        @variables var plan: Table Id Plan; @start forall i: Id :: plan[i]->left == QUOTA;
        @operations
        procedure use(i: Id, n: int) requires n <= plan[i]->left; { plan[i]->left := plan[i]->left - n; }
        procedure refill(n: int) { forall i: Id | plan[i]->left < n { plan[i]->left := n; } }";
    let start = json!({ "start": { "constants": { "QUOTA": 2 } } });
    let calls = log_of("use a 2; use b 3; refill 7; use a 7; use c 7; use d 8");
    assert_eq!(lines_at_fault(&judge(spec, &format!("{start}\n{calls}"))), [3, 7]);
    assert_eq!(judge(spec, &calls)["operations"][0]["fully_checked"], false);
}

#[test]
fn the_expected_value_stands_beside_the_logged_one() {
    let log = r#"{"operation": "issue", "arguments": ["c1", "a\nda"]}
{"operation": "topUp", "arguments": ["c1", 5], "state": {"funds": {"a\nda": 50}}}
{"operation": "spend", "arguments": ["a\nda", 50], "accepted": false}
{"operation": "spend", "arguments": ["a\nda", 51], "accepted": false}
{"operation": "spend", "arguments": ["a\nda", 50], "state": {"issued": {}, "funds": {}}}
"#;
    snapshot(
        "test",
        "deviations",
        &format!("{log}\n{}", run("test", WALLETS, log, &[]).exits(1).stdout),
    );
    let difference = json!([{ "entry": "issued[c1]", "expected": "true", "actual": "false" }]);
    assert_eq!(judge(WALLETS, log)["deviations"][2]["differences"], difference);
    let sarif = run("test", WALLETS, log, &["--format", "sarif"]).exits(1).json();
    let place = &sarif["runs"][0]["results"][0]["locations"][0]["physicalLocation"];
    assert_eq!(
        *place,
        json!({ "artifactLocation": { "uri": "log" }, "region": { "startLine": 2 } })
    );
}

#[test]
fn the_state_of_another_replica_must_meet_the_invariant() {
    let log = r#"{"operation": "issue", "arguments": ["c1", "ada"], "replica": 1}
        {"operation": "topUp", "arguments": ["c1", 5], "replica": 2, "state": {"funds": {"ada": -1}}}"#;
    let rule = &judge(WALLETS, log)["deviations"][0]["rule"];
    assert_eq!(rule, "breaks the invariant: forall u: User :: funds[u] >= 0");
}

/// The simulator and the replay of a log read effects in different ways.
#[test]
fn no_simulated_run_of_a_specification_deviates() {
    for path in files_in("specifications", "spec") {
        let folder = Folder::with(&[("a.spec", &project_file(&path))]);
        folder.cec(&["simulate", "a.spec", "--replicas=1", "--steps=60", "--trace=log"]).exits(0);
        let run = folder.cec(&["test", "a.spec", "--trace=log"]);
        assert_eq!(run.code, 0, "{path}: {}{}", run.stdout, run.stderr);
    }
}

#[test]
fn a_line_may_have_16_mib_besides_its_end_and_a_byte_order_mark() {
    let call = r#"{"operation": "issue", "arguments": ["c1", "ada"]}"#;
    let longest = format!("listening{}", "!".repeat((16 << 20) - "listening".len()));
    for log in [format!("\u{feff}{longest}\r\n{call}"), format!("{call}\n{longest}")] {
        let report = judge(WALLETS, &log);
        assert_eq!((&report["calls"], &report["diagnostics"]), (&json!(1), &json!([])));
    }
    let refusal = &judge(WALLETS, &format!("{call}\n{longest}!\n"))["diagnostics"][0]["message"];
    assert!(refusal.as_str().unwrap().contains("longer than 16 MiB"), "{refusal}");
}
