//! What a real system does: facts about parameters, `let`, origin checks, restrictions, waivers
//! and a team's own locks.

use itertools::Itertools;
use serde_json::{Value, json};

use crate::check::{documents, titles};
use crate::locks::holds;
use crate::support::{Folder, Run, project_file, snapshot};

fn spec(name: &str) -> String {
    project_file(&format!("tests/coordination/{name}.spec"))
}

fn edited(name: &str, from: &str, to: &str) -> String {
    assert!(spec(name).contains(from), "{name} has no `{from}`");
    spec(name).replace(from, to)
}

fn restock_with_let() -> String {
    edited(
        "restock",
        "old(stock)[product] + units];",
        "seen + units];\n    let seen = stock[product];",
    )
}

fn additions_decide_the_verdict(backend: &str) {
    let race = |operation: &str| {
        ["stability", "commutativity"].map(|kind| format!("{kind} {operation} {operation}"))
    };
    let origin_only = edited("quota", "requires", "requires {:origin}");
    let cases = [
        (spec("quota"), "safe", vec![]),
        (edited("quota", "{:replica} ", ""), "conflicts", race("send")[..1].to_vec()),
        (origin_only, "faulty", vec!["safety send".into()]),
        (spec("tickets"), "safe", vec![]),
        (edited("tickets", "{:fresh} ", ""), "conflicts", race("open").to_vec()),
        (spec("restock"), "safe", vec![]),
        (restock_with_let(), "conflicts", race("restock").to_vec()),
        (spec("invitation"), "conflicts", race("accept")[..1].to_vec()),
        (spec("forum"), "safe", vec![]),
        (edited("forum", "{:origin} ", ""), "conflicts", vec!["stability ban post".into()]),
    ];
    let (folder, names) = (Folder::with(&[]), (0..cases.len()).map(|at| format!("{at}.spec")));
    names.clone().zip(&cases).for_each(|(name, (text, ..))| folder.write(&name, text));
    let run =
        Run::of(folder.command(&["check", "--format=json", "--backend", backend]).args(names));
    for ((text, result, refuted), report) in cases.iter().zip_eq(documents(&run)) {
        assert_eq!(report["result"], *result, "{text}");
        assert_eq!(titles(&report, "refuted"), *refuted, "{text}");
        assert_eq!(titles(&report, "unknown"), [""; 0], "{text}");
    }
}

#[test]
fn additions_on_z3() {
    additions_decide_the_verdict("z3");
}

#[test]
fn additions_on_boogie() {
    additions_decide_the_verdict("boogie");
}

fn advice(text: &str) -> Value {
    Folder::with(&[("a.spec", text)]).cec(&["locks", "a.spec", "--format=json"]).exits(0).json()
}

#[test]
fn facts_about_parameters_are_assumptions_and_never_locks() {
    for (name, parameter) in [("quota", "`here` of send"), ("tickets", "`id` of open")] {
        let report = advice(&spec(name));
        assert_eq!(holds(&report), [""; 0]);
        assert!(report["assumptions"][0].as_str().unwrap().starts_with(parameter), "{report}");
    }
}

#[test]
fn a_let_is_locked_by_the_state_that_it_reads() {
    assert_eq!(holds(&advice(&restock_with_let())), ["restock exclusive (product)"]);
    assert_eq!(holds(&advice(&spec("invitation"))), ["accept exclusive (code)"]);
}

#[test]
fn stories_of_the_additions() {
    for (name, text) in [
        ("lost_update", restock_with_let()),
        ("stale_answer", spec("invitation")),
        ("origin_check_that_safety_needs", edited("quota", "requires", "requires {:origin}")),
    ] {
        let report = Folder::with(&[("a.spec", &text)]).cec(&["check", "a.spec"]).exits(1).stdout;
        snapshot("coordination", name, &format!("{text}\n$ cec check a.spec\n{report}"));
    }
}

/// Checks library.spec, in which `borrow` conflicts with itself, and `review` with `delist`.
fn under(option: &str, file: &str, more: &[&str]) -> Run {
    let folder = Folder::with(&[("library.spec", &spec("library")), ("file.json", file)]);
    folder.cec(&[&["check", "library.spec", option, "file.json"], more].concat())
}

fn entry(first: &str, second: &str, restriction: &str) -> Value {
    json!({"operation1": first, "operation2": second, "restrictions": [restriction]})
}

fn restricted(entries: &[Value]) -> Value {
    under("--restrictions", &json!(entries).to_string(), &["--format=json"]).json()
}

fn codes(report: &Value) -> Vec<&str> {
    let diagnostics = report["diagnostics"].as_array().unwrap();
    diagnostics.iter().map(|found| found["code"].as_str().unwrap()).collect()
}

#[test]
fn a_restriction_may_be_spelt_in_many_ways() {
    for (borrow, pair, review) in [
        ("@2 != @4", ["review", "delist"], "@2 != @3"),
        ("@4 != @2", ["delist", "review"], "@1 != @3"),
        ("book != book'", ["review", "delist"], "title != book"),
        ("!(borrow.book == borrow.book')", ["delist", "review"], "review.title ≠ delist.book"),
    ] {
        let report =
            restricted(&[entry("borrow", "borrow", borrow), entry(pair[0], pair[1], review)]);
        assert_eq!((&report["result"], codes(&report)), (&json!("safe"), vec![]), "{review}");
    }
}

#[test]
fn a_restriction_on_the_wrong_key_leaves_the_conflict() {
    let report =
        restricted(&[entry("borrow", "borrow", "@1 != @3"), entry("review", "delist", "false")]);
    assert_eq!(report["conflicts"], json!([{"operations": ["borrow", "borrow"]}]));
}

#[test]
fn a_looked_up_key_must_itself_be_stable() {
    let moving = "procedure move(line: Line, plan: Plan) modifies planOf; ensures planOf == old(planOf)[line := plan];";
    let text = "@init type Line; type Plan;\n@variables var planOf: [Line]Plan;\n@equals [Line]Plan @as @this == @other;\n@operations procedure talk(line: Line);\n";
    let file = json!([
        entry("talk", "talk", "planOf[@1] != planOf[@2]"),
        entry("move", "move", "@1 != @3")
    ]);
    let folder =
        Folder::with(&[("a.spec", &format!("{text}{moving}")), ("a.json", &file.to_string())]);
    let report =
        folder.cec(&["check", "a.spec", "--restrictions=a.json", "--format=json"]).exits(1).json();
    assert_eq!(report["conflicts"], json!([{"operations": ["talk", "move"]}]));
}

#[test]
fn a_key_without_a_parameter_must_be_stable_too() {
    let text = "@variables var epoch: int; var spare: int;\n@invariant spare >= 0;\n@operations\n\
                procedure lend() modifies spare; requires spare > 0; ensures spare == old(spare) - 1;\n\
                procedure advance() modifies epoch; ensures epoch == old(epoch) + 1;";
    let lock = json!([{"lock": "spare", "key": ["epoch"]}]);
    let file = json!({"operations": {"lend": lock}}).to_string();
    let folder = Folder::with(&[("a.spec", text), ("a.json", &file)]);
    let run = folder.cec(&["check", "a.spec", "--locks=a.json", "--format=json"]).exits(1);
    assert_eq!(run.json()["conflicts"], json!([{"operations": ["lend", "advance"]}]));
}

#[test]
fn only_waived_conflicts_exit_0_and_are_never_called_safe() {
    let waiver = json!({"operation1": "delist", "operation2": "review", "waive": "harmless"});
    assert_eq!(restricted(std::slice::from_ref(&waiver))["result"], "conflicts");
    let file = json!([waiver, entry("borrow", "borrow", "@2 != @4")]).to_string();
    let report = under("--restrictions", &file, &["--format=json"]).exits(0).json();
    assert_eq!(report["result"], "waived");
    assert_eq!(
        report["conflicts"],
        json!([{"operations": ["review", "delist"], "waived": "harmless"}])
    );
}

#[test]
fn a_waiver_hides_no_fault() {
    let file = r#"[{"operation1": "set", "operation2": "set", "waive": "the last one wins"}]"#;
    let text = project_file("tests/verdicts/every_check_runs_despite_a_fault.spec");
    let folder = Folder::with(&[("a.spec", &text), ("a.json", file)]);
    let run = folder.cec(&["check", "a.spec", "--restrictions=a.json", "--format=json"]);
    assert_eq!(run.exits(1).json()["result"], "faulty");
}

#[test]
fn boogie_proves_a_design_under_its_locks() {
    let file = project_file("tests/coordination/spare.locks.json");
    let report = under("--locks", &file, &["--backend=boogie", "--format=json"]).exits(0).json();
    assert_eq!(report["result"], "safe");
}

#[test]
fn reports_under_a_file() {
    for (name, option, code, expected) in [
        (
            "waived",
            "--restrictions",
            0,
            &["needless-waiver", "strong-restriction", "needless-restriction"][..],
        ),
        ("spare", "--locks", 0, &["needless-lock", "needless-lock"]),
        ("wrong_key", "--locks", 1, &[]),
    ] {
        let file = project_file(&format!("tests/coordination/{name}.{}.json", &option[2..]));
        assert_eq!(codes(&under(option, &file, &["--format=json"]).json()), expected);
        let report = under(option, &file, &[]).exits(code).stdout;
        snapshot(
            "coordination",
            name,
            &format!("{file}\n$ cec check library.spec {option} file.json\n{report}"),
        );
    }
}

/// Each line of the file is a message, ` | ` and a file's text that must get just that error.
fn assert_mistakes(option: &str, name: &str) {
    let mut catalogue = String::new();
    for line in project_file(&format!("tests/coordination/{name}.txt")).lines() {
        let (message, file) = line.split_once(" |").unwrap();
        let report = under(option, file.trim(), &[]).exits(2).stdout;
        assert!(report.lines().next().unwrap().contains(message), "{message}:\n{report}");
        let error = report.strip_suffix("invalid: library.spec: 1 error; nothing was checked\n");
        catalogue += &format!("{}\n{}", file.trim(), error.unwrap_or_else(|| panic!("{report}")));
    }
    snapshot("coordination", name, &catalogue);
}

#[test]
fn mistakes_in_restrictions() {
    assert_mistakes("--restrictions", "mistakes_in_restrictions");
}

#[test]
fn mistakes_in_locks() {
    assert_mistakes("--locks", "mistakes_in_locks");
}

#[test]
fn an_error_points_at_a_name_in_curly_quotes() {
    let report = under("--locks", "{\"operations\": {“lend”: []}}", &[]).exits(2).stdout;
    assert!(
        report.contains("no operation `lend`") && report.contains("file.json:1:17"),
        "{report}"
    );
}

#[test]
fn a_missing_file_is_no_empty_file() {
    let folder = Folder::with(&[("a.spec", &spec("restock"))]);
    for option in ["--restrictions", "--locks"] {
        let report =
            folder.cec(&["check", "a.spec", option, "none.json", "--format=json"]).exits(2);
        assert_eq!(codes(&report.json()), ["unreadable-file"]);
    }
}
