//! `cec redesign`, and `alongside` in examples.

use itertools::Itertools;
use serde_json::{Value, json};

use crate::support::{Folder, Run, project_file, snapshot, stem};

const NAMES: &str = "@import Table;\n@init type User; type Name;\n\
    @variables var joined: Table User bool; var nameOf: Table User Name; var motto: int;\n\
    @invariant forall a: User, b: User :: a != b && joined[a] && joined[b] ==> nameOf[a] != nameOf[b];\n\
    @operations\nprocedure join({:fresh} u: User, name: Name)\n\
    requires forall b: User :: joined[b] ==> nameOf[b] != name; { joined[u] := true; nameOf[u] := name; }\n";

fn on(text: &str, args: &[&str]) -> Run {
    Folder::with(&[("a.spec", text)]).cec(&[&args[..1], &["a.spec"], &args[1..]].concat())
}

fn redesigned(text: &str, code: i32) -> Value {
    on(text, &["redesign", "--format", "json"]).exits(code).json()
}

/// Every proposal is safe, has an example for each choice, and keeps the comments.
fn needs_no_lock(path: &str) {
    let text = project_file(path);
    let report = redesigned(&text, 0);
    let mut shown = String::new();
    for proposal in report["redesigns"].as_array().unwrap() {
        let (new, changes) =
            (proposal["spec"].as_str().unwrap(), proposal["changes"].as_array().unwrap());
        on(new, &["check"]).exits(0);
        assert_eq!(new.matches(" alongside ").count(), changes.len(), "{new}");
        assert!(text.lines().filter(|it| it.starts_with("//")).all(|it| new.contains(it)), "{new}");
        shown += &format!("{}\n\n", changes.iter().join("\n"));
    }
    let first = report["redesigns"][0]["spec"].as_str().unwrap();
    let simulated = on(first, &["simulate", "--steps", "500", "--format", "json"]).exits(0).json();
    assert!(
        simulated["operations"].as_array().unwrap().iter().all(|it| it["calls"] != 0),
        "{simulated}"
    );
    snapshot("redesign", stem(path), &(shown + first));
}

#[test]
fn the_naive_applications_need_no_lock() {
    for name in ["bank", "courseware", "courseware_capacity", "shopping_cart"] {
        needs_no_lock(&format!("specifications/{name}.spec"));
    }
}

#[test]
fn a_board_needs_no_lock() {
    needs_no_lock("tests/redesign/board.spec");
}

#[test]
fn a_value_that_only_rises_needs_no_stamp() {
    let text = "@variables var best: int; @operations procedure score(n: int) requires n > best; { best := n; }";
    let first = &redesigned(text, 0)["redesigns"][0];
    assert_eq!(
        first["changes"],
        json!(["The greater `best` wins", "Only the replica that calls score checks `n > best`"])
    );
}

#[test]
fn a_unique_name_takes_a_lock() {
    let report = redesigned(NAMES, 1);
    assert_eq!(report["redesigns"], json!([]));
    assert_eq!(report["locks"], json!([{"operation": "join", "acquires": "name(name)"}]));

    let partly = redesigned(&format!("{NAMES}procedure say(n: int) {{ motto := n; }}\n"), 1);
    assert_eq!(partly["redesigns"][0]["conflicts"], json!([["join", "join"]]));
    assert_eq!(partly["locks"], report["locks"]);
}

#[test]
fn writing_keeps_old_examples_and_drops_the_locks() {
    let text = "@variables\nvar n: int; // the stock\n@invariant n >= 0;\n@operations\n\
        procedure give() { n := n + 1; }\n\
        procedure take() acquires stock(); requires n > 0; { n := n - 1; }\n\
        @examples\nexample given n == 1; call give(); call take(); call take(); expect n == 0;\n";
    let folder = Folder::with(&[("a.spec", text)]);
    let run = folder.cec(&["redesign", "a.spec", "--write=7"]).exits(2);
    assert!(run.stderr.contains("there is no redesign 7") && folder.read("a.spec") == text);
    folder.cec(&["redesign", "a.spec", "--write"]).exits(0);
    let new = folder.read("a.spec");
    assert!(
        new.contains("// the stock") && new.contains("expect n == 0") && !new.contains("acquires"),
        "{new}"
    );
    folder.cec(&["check", "a.spec"]).exits(0);
    assert!(folder.cec(&["redesign", "a.spec"]).exits(0).stdout.contains("nothing to redesign"));
}

#[test]
fn a_fault_or_a_database_is_no_case_for_a_redesign() {
    let faulty =
        "@variables var n: int; @invariant n >= 0; @operations procedure take() { n := n - 1; }";
    assert!(on(faulty, &["redesign"]).exits(1).stdout.contains("faulty even on one replica"));
    let run = on(&format!("@store read_committed; {NAMES}"), &["redesign"]).exits(2);
    assert!(run.stderr.contains("`cec locks` finds the fix"));
}

#[test]
fn calls_alongside_start_from_one_state_and_end_in_either_order() {
    let status = |example: &str, backend| {
        let text = format!(
            "@variables var n: int; @operations procedure set(x: int) {{ n := x; }}
             procedure take() requires n > 0; {{ n := n - 1; }}
             procedure bump() let seen = n; {{ n := seen + 1; }}
             procedure open({{:fresh}} id: int) {{ }}
             @examples example given n == 1; {example}"
        );
        let report = on(&text, &["check", "--format", "json", "--backend", backend]).json();
        let mut checks = report["checks"].as_array().unwrap().iter();
        checks
            .find(|it| it["kind"] == "example")
            .map_or(report["diagnostics"][0]["code"].clone(), |it| it["status"].clone())
    };
    for (example, expected) in [
        ("call take() alongside take(); expect n == -1;", "proved"),
        ("call bump() alongside bump(); expect n == 2;", "proved"),
        ("call set(2) alongside set(3); expect n >= 2;", "proved"),
        ("call set(2) alongside set(3); expect n == 3;", "refuted"),
        ("call set(2) alongside set(3); expect n == 2;", "refuted"),
        ("call set(5) alongside set(0); call take(); expect true;", "refuted"),
        ("call take(); call set(1) alongside take(); refused;", "proved"),
        ("call open(1) alongside open(1); expect true;", "refuted"),
        (
            &format!("{} expect true;", "call take() alongside take();".repeat(5)),
            "expansion-too-large",
        ),
    ] {
        assert_eq!(status(example, "z3"), expected, "{example}");
    }
    assert_eq!(status("call take() alongside take(); expect n == -1;", "boogie"), "proved");
}
