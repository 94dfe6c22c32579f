//! `cec check`: verdicts, stories, JSON and options.
//!
//! To add a verdict test, add a spec to tests/verdicts/ that starts with two comments:
//! `// result: conflicts` and `// refuted: stability a b; commutativity a a`, or `nothing`. Every
//! other check must be proved, unless a line `// unknown:` lists it.
//! A spec in tests/stories/ also has its report in snapshots/.

use std::collections::BTreeSet;

use itertools::Itertools;
use serde_json::{Value, json};

use crate::support::{Folder, Run, cec, files_in, project_file, snapshot, stem};

const BANK: &str = "specifications/bank.spec";
const COURSEWARE: &str = "specifications/courseware.spec";
const SAFE: &str = "tests/verdicts/every_check_holds.spec";
const FAULTY: &str = "tests/stories/start_is_empty.spec";

/// A check of a JSON report, as `stability withdraw withdraw`.
pub fn title(check: &Value) -> String {
    let operations = check["operations"].as_array().unwrap();
    let words = [&check["kind"]].into_iter().chain(check.get("example")).chain(operations);
    words.map(|word| word.as_str().map_or_else(|| word.to_string(), String::from)).join(" ")
}

/// The titles of the checks that have this status.
pub fn titles(report: &Value, status: &str) -> Vec<String> {
    let checks = report["checks"].as_array().unwrap();
    checks.iter().filter(|check| check["status"] == status).map(title).collect()
}

pub fn find<'a>(report: &'a Value, wanted: &str) -> &'a Value {
    let mut checks = report["checks"].as_array().unwrap().iter();
    checks.find(|check| title(check) == wanted).unwrap_or_else(|| panic!("no {wanted}: {report}"))
}

pub fn documents(run: &Run) -> Vec<Value> {
    run.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn check(args: &[&str]) -> Run {
    cec(&[&["check"], args].concat())
}

fn headlines(run: &Run) -> Vec<&str> {
    run.stdout.lines().filter_map(|line| line.strip_prefix("conflict: ")).collect()
}

#[test]
fn verdicts_are_as_each_header_says() {
    let paths = [files_in("tests/verdicts", "spec"), files_in("tests/stories", "spec")].concat();
    let args = paths.iter().map(String::as_str).chain(["--format=json", "--depth=0"]).collect_vec();
    let mut wrong = Vec::new();
    for (path, report) in paths.iter().zip_eq(documents(&check(&args))) {
        let source = project_file(path);
        let header = |name: &str| -> BTreeSet<String> {
            let lines = source.lines().filter_map(|line| line.strip_prefix(name));
            let entries = lines.flat_map(|line| line.split("; "));
            entries.filter(|entry| *entry != "nothing").map(String::from).collect()
        };
        let (refuted, unknown) = (titles(&report, "refuted"), titles(&report, "unknown"));
        if !header("// result: ").contains(report["result"].as_str().unwrap())
            || header("// refuted: ") != refuted.iter().cloned().collect()
            || header("// unknown: ") != unknown.iter().cloned().collect()
        {
            wrong.push(format!("{path}: {}, {refuted:?}, unknown {unknown:?}", report["result"]));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn stories() {
    for path in files_in("tests/stories", "spec") {
        let (name, source) = (format!("{}.spec", stem(&path)), project_file(&path));
        let report = Folder::with(&[(&name, &source)]).cec(&["check", &name]).stdout;
        snapshot("stories", stem(&path), &format!("{source}\n$ cec check {name}\n{report}"));
    }
}

#[test]
fn report_of_each_specification() {
    for path in files_in("specifications", "spec") {
        snapshot("check", stem(&path), &check(&[&path]).stdout);
    }
}

#[test]
fn json_has_one_check_for_each_kind_and_subject() {
    let run = check(&[BANK, "--format=json"]).exits(1);
    assert_eq!(run.stdout.lines().count(), 1);
    let report = run.json();
    let mut expected = ["axioms", "equals", "start"].map(String::from).to_vec();
    for operation in ["deposit", "withdraw"] {
        let kinds = ["safety", "absurdity", "completeness", "totality"];
        expected.extend(kinds.map(|kind| format!("{kind} {operation}")));
    }
    for pair in ["deposit deposit", "deposit withdraw", "withdraw withdraw"] {
        let kinds = ["opposition", "stability", "commutativity"];
        expected.extend(kinds.map(|kind| format!("{kind} {pair}")));
    }
    assert_eq!(report["checks"].as_array().unwrap().iter().map(title).collect_vec(), expected);
    assert_eq!([&report["format"], &report["result"]], [&json!(1), &json!("conflicts")]);
    assert_eq!(report["conflicts"], json!([{"operations": ["withdraw", "withdraw"]}]));
}

#[test]
fn json_holds_the_smallest_counterexample() {
    let report = check(&[BANK, "--format=json"]).json();
    let found = &find(&report, "stability withdraw withdraw")["counterexample"];
    let call = json!({"operation": "withdraw", "arguments": {"client": "Client1", "amount": 1}});
    assert_eq!(found["calls"], json!([call, call]));
    let states = found["states"].as_array().unwrap().iter();
    let balance = |n: i32| json!({"entries": [{"key": ["Client1"], "value": n}], "otherwise": 0});
    let empty = json!({"entries": [], "otherwise": 0});
    assert_eq!(
        states
            .map(|state| json!([state["after"], state["variables"]["balances"]]))
            .collect::<Value>(),
        json!([[[], balance(1)], [[0], empty], [[1], empty], [[0, 1], balance(-1)]])
    );
    assert_eq!(found["violated"]["text"], "balances[client] >= amount");
    let line = found["violated"]["line"].as_u64().unwrap() as usize;
    assert!(project_file(BANK).lines().nth(line - 1).unwrap().contains("requires amount > 0 &&"));
}

#[test]
fn json_of_completeness_has_two_states_after_the_call() {
    let report = check(&["tests/stories/completeness_of_a_number.spec", "--format=json"]).json();
    let states = find(&report, "completeness tick")["counterexample"]["states"].as_array().unwrap();
    assert_eq!(
        states.iter().map(|state| state["after"].clone()).collect::<Value>(),
        json!([[], [0], [0]])
    );
    assert_ne!(states[1]["variables"], states[2]["variables"]);
}

/// Looks up a key in a table of the JSON report.
fn at(table: &Value, key: Value) -> &Value {
    let mut entries = table["entries"].as_array().unwrap().iter();
    entries.find(|entry| entry["key"] == key).map_or(&table["otherwise"], |entry| &entry["value"])
}

#[test]
fn json_of_every_shape_of_value() {
    let report = check(&["tests/check/shapes.spec", "--format=json"]).exits(1).json();
    let found = &find(&report, "safety fail")["counterexample"];
    let constants = &found["constants"];
    assert_eq!(constants["EXACT"], json!(9007199254740992_i64));
    assert_eq!(constants["HUGE"], "-9007199254740993");
    assert_eq!([&constants["HALF"], &constants["THIRD"]], ["0.5", "1/3"]);
    let variables = &found["states"][0]["variables"];
    assert_eq!(
        [at(&variables["grid"], json!([1, true])), at(&variables["grid"], json!([1, false]))],
        [2, 0]
    );
    assert_eq!(at(at(&variables["rows"], json!([1])), json!([2])), 3);
    let bag = &variables["bag"]["instances"][0];
    assert_eq!(json!([bag["types"], at(bag, json!([4]))]), json!([["int"], true]));
    let f = &found["functions"][0];
    assert_eq!(json!([f["name"], at(f, json!([5])), at(f, json!([6]))]), json!(["f", 6, 7]));
}

#[test]
fn json_of_an_invalid_spec() {
    let folder = Folder::with(&[("a.spec", "@operations\nprocedure go() requires ready;\n")]);
    let report = folder.cec(&["check", "a.spec", "--format=json"]).exits(2).json();
    assert_eq!([&report["result"], &report["checks"]], [&json!("invalid"), &json!([])]);
    let found =
        ["severity", "code", "file", "line", "column"].map(|key| &report["diagnostics"][0][key]);
    assert_eq!(json!(found), json!(["error", "unknown-name", "a.spec", 2, 25]));
}

#[test]
fn output_does_not_depend_on_the_number_of_jobs() {
    for command in
        [["check", "--format=text"], ["check", "--format=json"], ["locks", "--format=json"]]
    {
        let with = |jobs: &str| cec(&[command[0], COURSEWARE, command[1], "--jobs", jobs]).stdout;
        assert!(with("1").contains("deleteCourse"));
        assert_eq!(with("1"), with("4"));
    }
}

#[test]
fn only_picks_stories_and_leaves_the_verdict_whole() {
    let only = |names: &str| check(&[COURSEWARE, "--only", names]).exits(1);
    let enroll = "concurrent enroll and deleteCourse calls break the invariant";
    assert_eq!(headlines(&only("enroll")), [enroll]);
    assert_eq!(headlines(&only("deleteCourse,enroll")), [enroll]);
    assert_eq!(headlines(&only("deleteCourse")).len(), 2);
    assert!(headlines(&only("register")).is_empty());
    let misspelt = check(&[COURSEWARE, "--only", "enrol"]).exits(2);
    assert_eq!(misspelt.stderr, "error: there is no operation `enrol`; did you mean `enroll`?\n");
}

#[test]
fn a_long_report_is_cut_short_unless_all_is_asked_for() {
    let setter = |n: i32| format!("procedure set{n}() modifies x; ensures x == {n};\n");
    let spec = format!("@variables var x: int;\n@operations\n{}", (1..=5).map(setter).join(""));
    let folder = Folder::with(&[("a.spec", &spec)]);
    let short = folder.cec(&["check", "a.spec"]).exits(1);
    assert_eq!(headlines(&short).len(), 8);
    assert!(short.stdout.contains("… and 2 more findings"), "{}", short.stdout);
    assert_eq!(headlines(&folder.cec(&["check", "a.spec", "--all"])).len(), 10);
}

#[test]
fn of_several_specs_the_worst_decides() {
    let undecided = "tests/faults/undecidable.spec";
    for (specs, results, code) in [
        ([SAFE, "tests/coordination/restock.spec"], ["safe", "safe"], 0),
        ([SAFE, undecided], ["safe", "unknown"], 3),
        ([undecided, BANK], ["unknown", "conflicts"], 1),
        ([FAULTY, SAFE], ["faulty", "safe"], 1),
        (["missing.spec", FAULTY], ["invalid", "faulty"], 2),
    ] {
        let run = check(&[specs[0], specs[1], "--format=json", "--timeout=1"]).exits(code);
        let found =
            documents(&run).iter().map(|one| json!([one["file"], one["result"]])).collect_vec();
        assert_eq!(found, [0, 1].map(|at| json!([specs[at], results[at]])));
    }
}

#[test]
fn bad_usage_names_the_option() {
    for (args, complaint) in [
        (&[][..], "<SPEC>"),
        (&[BANK, "--timeout=0"], "--timeout"),
        (&[BANK, "--jobs=0"], "--jobs"),
        (&[BANK, "--backend=cvc5"], "--backend"),
        (&[BANK, "--only=a,b,c"], "--only"),
        (&[BANK, "--library=nowhere"], "nowhere"),
    ] {
        let run = check(args).exits(2);
        assert!(run.stdout.is_empty() && run.stderr.contains(complaint), "{run:?}");
    }
}

fn report_of(spec: &str) -> Value {
    Folder::with(&[("a.spec", spec)]).cec(&["check", "a.spec", "--format=json"]).json()
}

#[test]
fn harm_is_found_where_only_a_large_state_has_it() {
    // Two calls for one guest break a precondition in the smallest state, and do no harm there.
    let report = report_of(
        "@import Table, Aggregates; @init type Guest; @variables var aboard: Table Guest bool;
        @invariant countOf(aboard) <= 5;
        @operations procedure board(g: Guest) modifies aboard;
            requires !aboard[g] && countOf(aboard) < 5; ensures aboard == old(aboard)[g := true];",
    );
    assert_eq!(find(&report, "stability board board")["harm"], "breaks_invariant");
}

#[test]
fn harm_is_ruled_out_only_as_far_as_it_is_proved() {
    let notes = |invariant: &str, effect: &str| {
        let spec = format!(
            "@variables var n: int; @invariant {invariant}; @operations
            procedure go(x: int, y: int) modifies n; requires n == 0; ensures n == {effect};"
        );
        let run = Folder::with(&[("a.spec", &spec)]).cec(&["check", "a.spec", "--timeout=1"]);
        run.exits(1).stdout.split_whitespace().join(" ")
    };
    let third_call_harms = notes("n <= 2", "old(n) + 1");
    assert!(third_call_harms.contains("converges, even with two more calls"), "{third_call_harms}");
    assert!(third_call_harms.contains("a third concurrent call may still do harm"));

    let cubes = "(if old(n) != 0 && x > 0 && y > 0 && x * x * x == 2 * y * y * y then 2 else 1)";
    let undecided = notes("n <= 1", cubes);
    assert!(undecided.contains("it is undecided whether this race can break"), "{undecided}");
    assert!(!undecided.contains("keeps the invariant"), "{undecided}");
}

#[test]
fn an_attribute_that_alone_keeps_calls_apart_is_warned_of() {
    let warnings = |params: &str, precondition: &str| {
        let report = report_of(&format!(
            "@import Table; @init type Site; @variables var serial: Table Site int; var boss: Site;
            @operations procedure stamp({params}) requires {precondition};"
        ));
        let diagnostics = report["diagnostics"].as_array().unwrap().iter();
        let vacuous = diagnostics.filter(|it| it["code"] == "vacuous-pair");
        vacuous.map(|it| it["message"].as_str().unwrap().to_owned()).join("\n")
    };
    for (params, precondition, start) in [
        ("{:fresh} n: int", "n == serial[boss]", "`{:fresh}` alone keeps two `stamp` calls from"),
        ("{:replica} s: Site", "s == boss", "`{:replica}` alone keeps two `stamp` calls from"),
        (
            "{:fresh} n: int, s: Site",
            "n == serial[s]",
            "`{:fresh}` alone keeps two `stamp` calls with",
        ),
    ] {
        let found = warnings(params, precondition);
        assert!(found.starts_with(start) && found.lines().count() == 1, "{params}: {found}");
    }
    assert_eq!(warnings("{:fresh} n: int, s: Site", "n > serial[s]"), "");
    let counter = "@variables var next: int; @operations
        procedure take({:fresh} id: int) modifies next; requires id == next; ensures next == id + 1;";
    let run = Folder::with(&[("a.spec", counter)]).cec(&["check", "a.spec"]).exits(0);
    assert!((run.stdout + &run.stderr).contains("warning[vacuous-pair]"));
    assert_eq!(warnings("{:fresh} n: int, {:replica} s: Site", "n == serial[s]"), "");
}

#[test]
fn a_counterexample_becomes_an_example() {
    let path = "tests/stories/safety_through_a_function.spec";
    let report = check(&[path, "--format=json", "--as-examples"]).json();
    let example = find(&report, "safety load")["as_example"].as_str().unwrap();
    assert!(example.contains("call load("), "{example}");
    let folder =
        Folder::with(&[("a.spec", &format!("{}@examples\n{example}", project_file(path)))]);
    let report = folder.cec(&["check", "a.spec", "--format=json"]).exits(1).json();
    assert_eq!(find(&report, "example 1 load")["kind"], "example");
}
