//! `cec locks`: the locks suffice, none is spare, and they have the keys that an engineer expects.

use itertools::Itertools;
use serde_json::{Value, json};

use crate::check::titles;
use crate::support::{Folder, ROOT, cec, files_in, project_file, snapshot, stem};

const BANK: &str = "specifications/bank.spec";
const COURSEWARE: &str = "specifications/courseware.spec";

fn advice(args: &[&str]) -> Value {
    cec(&[&["locks", "--format=json"], args].concat()).exits(0).json()
}

/// Each lock that is taken, as `operation mode key`. Names are left out: they mean nothing.
pub fn holds(report: &Value) -> Vec<String> {
    let operations = report["locks"]["operations"].as_object().unwrap();
    let each = operations.iter().flat_map(|(operation, holds)| {
        holds.as_array().unwrap().iter().map(move |hold| {
            let key = hold["key"].as_array().unwrap().iter().map(|part| part.as_str().unwrap());
            format!("{operation} {} ({})", hold["mode"].as_str().unwrap(), key.format(", "))
        })
    });
    each.collect()
}

/// The locks file with one lock dropped, or one exclusive lock shared, in every way.
fn weakenings(file: &Value) -> Vec<Value> {
    let mut weaker = Vec::new();
    for (operation, holds) in file["operations"].as_object().unwrap() {
        for (at, hold) in holds.as_array().unwrap().iter().enumerate() {
            let (mut dropped, mut shared) = (file.clone(), file.clone());
            dropped["operations"][operation].as_array_mut().unwrap().remove(at);
            shared["operations"][operation][at]["mode"] = json!("shared");
            weaker.push(dropped);
            weaker.extend((hold["mode"] == "exclusive").then_some(shared));
        }
    }
    weaker
}

/// Also compares the report with its snapshot.
fn assert_locks_are_enough_and_needed(path: &str) {
    let name = format!("{}.spec", stem(path));
    let folder = Folder::with(&[(&name, &project_file(path))]);
    let run =
        folder.cec(&["locks", &name, "--all", "--output=pairs.json", "--output-locks=locks.json"]);
    snapshot("locks", stem(path), &run.exits(0).stdout);
    let locks: Value = serde_json::from_str(&folder.read("locks.json")).unwrap();
    // Stories take time, and the verdict is that of the whole spec anyway.
    let first = locks["operations"].as_object().unwrap().keys().next().unwrap();
    let few_stories = format!("--only={first},{first}");
    let under = |file: &str| folder.cec(&["check", &name, "--depth=0", &few_stories, file]);
    under("--restrictions=pairs.json").exits(0);
    let report = under("--locks=locks.json").exits(0).stdout;
    assert!(!report.contains("needless-lock"), "{report}");
    for weaker in weakenings(&locks) {
        folder.write("weaker.json", weaker.to_string());
        let report = under("--locks=weaker.json").stdout;
        assert!(report.contains("\nconflicts: "), "{path} under {weaker}:\n{report}");
    }
}

#[test]
fn each_specification_gets_just_enough_locks() {
    files_in("specifications", "spec")
        .iter()
        .for_each(|path| assert_locks_are_enough_and_needed(path));
}

#[test]
fn each_kind_of_key_gets_just_enough_locks() {
    files_in("tests/locks", "spec")
        .iter()
        .for_each(|path| assert_locks_are_enough_and_needed(path));
}

#[test]
fn keys_are_the_finest_that_name_the_contested_state() {
    for (name, expected) in [
        ("looked_up_key", &["talk exclusive (planOf[line])"][..]),
        ("computed_key", &["shorten exclusive (hash(address))"]),
        ("two_part_key", &["assign exclusive (room, day)"]),
        ("no_key", &["lend exclusive ()"]),
        (
            "crossing_keys",
            &["bottle exclusive (vat)", "pour exclusive (from)", "pour exclusive (to)"],
        ),
    ] {
        assert_eq!(holds(&advice(&[&format!("tests/locks/{name}.spec")])), expected);
    }
}

#[test]
fn a_set_of_keys_locks_each_member() {
    let hold = &advice(&["tests/locks/set_of_keys.spec"])["locks"]["operations"]["book"][0];
    assert_eq!(
        json!([hold["key"], hold["each"], hold["where"]]),
        json!([["k"], "k: Seat", "wanted[k]"])
    );
}

#[test]
fn enrolments_never_wait_for_each_other() {
    let report = advice(&[COURSEWARE]);
    let expected = ["addCourse shared (c)", "enroll shared (c)", "deleteCourse exclusive (c)"];
    assert_eq!(holds(&report), expected);
    assert_eq!(report["locks"]["uncoordinated"], json!(["register"]));
}

#[test]
fn a_hot_operation_gets_the_shared_side() {
    let hot = |name| holds(&advice(&["tests/locks/either_side_may_share.spec", "--hot", name]));
    assert_eq!(hot("enable"), ["enable shared (f)", "disable exclusive (f)"]);
    assert_eq!(hot("disable"), ["enable exclusive (f)", "disable shared (f)"]);
    let misspelt = cec(&["locks", BANK, "--hot", "depost"]).exits(2);
    assert!(misspelt.stderr.contains("did you mean `deposit`?"), "{misspelt:?}");
}

#[test]
fn json_describes_the_unrestricted_spec_and_every_alternative() {
    let report = advice(&["tests/locks/two_part_key.spec"]);
    assert_eq!([&report["result"], &report["locks"]["result"]], ["conflicts", "safe"]);
    assert_eq!(titles(&report, "refuted"), ["commutativity assign assign"]);
    let alternatives = json!([["@1 != @4"], ["@2 != @5"], ["@3 == @6"]]);
    assert_eq!(report["conflicts"][0]["restrictions"], alternatives);
    assert_eq!(advice(&["tests/locks/no_key.spec"])["conflicts"][0]["restrictions"], json!([]));
}

#[test]
fn an_alternative_lists_its_mirror_image() {
    let report = advice(&["tests/stories/stability_breaks_the_invariant.spec"]);
    let alternatives = report["conflicts"][0]["restrictions"].as_array().unwrap();
    assert!(alternatives.contains(&json!(["@1 != @4", "@2 != @3"])), "{alternatives:?}");
}

#[test]
fn an_undecided_pair_is_serialised_and_marked() {
    let report = advice(&["tests/faults/undecidable.spec", "--timeout=1"]);
    assert_eq!([&report["result"], &report["locks"]["result"]], ["unknown", "safe"]);
    assert_eq!(report["locks"]["undecided"], json!([["reset", "try"]]));
    let serialised = json!({"operation1": "reset", "operation2": "try", "restrictions": ["false"]});
    assert!(report["locks"]["restrictions"].as_array().unwrap().contains(&serialised));
}

#[test]
fn no_lock_mends_a_fault() {
    let run = cec(&["locks", "tests/verdicts/every_check_runs_despite_a_fault.spec"]).exits(1);
    assert!(run.stdout.contains("set breaks the invariant on its own"), "{run:?}");
    assert!(run.stdout.contains("no lock mends a fault"), "{run:?}");
}

#[test]
fn dependencies_name_what_enables_a_call() {
    let on = |name| json!({"operation": "enroll", "on": name});
    assert_eq!(advice(&[COURSEWARE])["dependencies"], json!([on("register"), on("addCourse")]));
}

#[test]
fn routing_names_the_key_and_what_crosses_it() {
    let route = json!({"type": "Client", "keys": {"withdraw": "client"}, "crossing": []});
    assert_eq!(advice(&[BANK])["routes"], json!([route]));
    let route = json!({"type": "Vat", "keys": {"bottle": "vat"}, "crossing": ["pour"]});
    assert_eq!(advice(&["tests/locks/crossing_keys.spec"])["routes"], json!([route]));
    assert_eq!(advice(&["tests/locks/no_key.spec"])["routes"], json!([]));
}

#[test]
fn redelivery_harms_only_effects_that_count() {
    let report = advice(&["tests/locks/crossing_keys.spec"]);
    assert_eq!(report["not_idempotent"], json!(["bottle", "pour"]));
}

#[test]
fn a_late_duplicate_counts_as_harm() {
    assert_eq!(advice(&[COURSEWARE])["not_idempotent"], json!(["addCourse", "deleteCourse"]));
    let listed = |operations: &str| {
        let spec = format!("@variables var level: int; var armed: bool; @operations {operations}");
        let folder = Folder::with(&[("a.spec", &spec)]);
        folder.cec(&["locks", "a.spec", "--format=json"]).exits(0).json()["not_idempotent"].clone()
    };
    let raise = "procedure raise(n: int) modifies level;
        ensures level == (if n > old(level) then n else old(level));";
    let set = "procedure set(n: int) modifies level; ensures level == n;";
    let arm = "procedure arm() modifies armed; ensures armed;";
    let trip =
        "procedure trip() modifies level; ensures level == (if armed then 1 else old(level));";
    let drain = "procedure drain() modifies level; requires armed; ensures level == 0;";
    assert_eq!(listed(raise), json!([]));
    assert_eq!(listed(set), json!(["set"]), "another call of its own comes between");
    assert_eq!(listed(&[arm, trip].concat()), json!(["trip"]), "what it reads has changed");
    assert_eq!(listed(&[raise, arm, drain].concat()), json!(["raise", "drain"]));
}

#[test]
fn graphs() {
    for (command, code) in [("check", 1), ("locks", 0)] {
        for format in ["dot", "mermaid"] {
            let run = cec(&[command, COURSEWARE, "--format", format]).exits(code);
            snapshot("graphs", &format!("{command}_{format}"), &run.stdout);
        }
    }
}

#[test]
fn the_original_command_line() {
    let libraries = format!("{ROOT}/libraries");
    let with_pairs = cec(&[&libraries, BANK, "-c"]).exits(0).stdout;
    snapshot("legacy", "bank", &with_pairs);
    assert_eq!(cec(&["boogie", &libraries, BANK, "-c"]).exits(0).stdout, with_pairs);
    assert_eq!(cec(&["libraries", BANK, "-c"]).exits(0).stdout, with_pairs);
    assert_eq!(cec(&[&libraries, BANK]).exits(0).stdout, with_pairs);
    let keyless = cec(&[&libraries, "tests/locks/no_key.spec", "-c"]).stdout;
    assert!(keyless.contains("lend: lend_all\n\nToken conflicts:\nlend_all: lend_all\n"));
    let faulty = cec(&[&libraries, "tests/stories/absurd_precondition.spec"]).exits(0).stdout;
    assert!(faulty.contains("refund ABSURD TEST: (FAILED)\n"), "{faulty}");
}

#[test]
fn the_original_command_line_takes_restrictions() {
    let entry =
        r#"[{"operation1": "withdraw", "operation2": "withdraw", "restrictions": ["@1 != @3"]}]"#;
    let folder = Folder::with(&[("bank.spec", &project_file(BANK)), ("pairs.json", entry)]);
    let run = folder.cec(&[".", "bank.spec", "-c", "pairs.json"]).exits(0);
    assert!(run.stdout.contains("withdraw withdraw STABILITY TEST: (PASSED)\n"), "{run:?}");
}
