use std::process::Command;

use itertools::Itertools;
use serde_json::{Value, json};

use super::{CONFLICTING, INVALID, LIBRARY, SAFE, WAIVED};
use crate::support::{Folder, Run, path_with_cec, project_file};

fn project() -> Folder {
    Folder::with(&[
        ("specs/z é.spec", CONFLICTING),
        ("specs/a.spec", SAFE),
        ("specs/deep/b.spec", INVALID),
        ("specs/step.spec", LIBRARY),
        ("specs/.hidden/c.spec", INVALID),
        ("specs/notes.txt", INVALID),
        ("libraries/step.spec", LIBRARY),
        ("waived.json", WAIVED),
    ])
}

#[test]
fn a_folder_stands_for_its_specs_in_order() {
    let folder = project();
    std::os::unix::fs::symlink("..", folder.path().join("specs/deep/loop")).unwrap();
    let reports = folder.cec(&["check", "specs", "--format", "json"]).exits(2).stdout;
    let outcome = |line| {
        let report: Value = serde_json::from_str(line).unwrap();
        json!([report["file"], report["result"]])
    };
    let expected = [
        json!(["specs/a.spec", "safe"]),
        json!(["specs/deep/b.spec", "invalid"]),
        json!(["specs/z é.spec", "conflicts"]),
    ];
    assert_eq!(reports.lines().map(outcome).collect::<Vec<_>>(), expected);

    let refusal = folder.cec(&["check", "specs/a.spec", "libraries"]).exits(2).stderr;
    assert!(refusal.contains("there is no spec in the folder `libraries`"), "{refusal}");
    let refusal = folder.cec(&["check", "specs", "--format", "mermaid"]).exits(2).stderr;
    assert!(refusal.contains("a graph shows one spec, and these are 3"), "{refusal}");
}

#[test]
fn short_gives_a_line_for_each_problem() {
    let run = project().cec(&["check", "specs", "absent.spec", "--format", "short"]).exits(2);
    let starts = [
        "specs/deep/b.spec:3:45: error[unknown-name]: ",
        "specs/z é.spec:2:12: error[stability]: two concurrent down calls",
        "absent.spec:1:1: error[unreadable-file]: ",
    ];
    assert_eq!(run.stdout.lines().count(), starts.len(), "{}", run.stdout);
    for (line, start) in run.stdout.lines().zip(starts) {
        assert!(line.starts_with(start), "{line}");
    }
}

#[test]
fn sarif_is_one_log_for_all_specs() {
    let log = project().cec(&["check", "./specs", "--format", "sarif"]).exits(2).json();
    assert_eq!(log["version"], "2.1.0");
    let run = &log["runs"][0];
    assert_eq!(run["artifacts"].as_array().unwrap().len(), 3);
    let [invalid, conflict] = &run["results"].as_array().unwrap()[..] else { panic!("{run}") };
    assert_eq!([&invalid["ruleId"], &conflict["ruleId"]], ["unknown-name", "stability"]);
    assert_eq!(
        conflict["locations"][0]["physicalLocation"],
        json!({
            "artifactLocation": { "uri": "specs/z%20%C3%A9.spec" },
            "region": { "startLine": 2, "startColumn": 12, "endLine": 2, "endColumn": 18 },
        })
    );
    assert!(conflict["message"]["text"].as_str().unwrap().contains("replica B"), "{conflict}");
    let rules = run["tool"]["driver"]["rules"].as_array().unwrap();
    assert_eq!(rules.len(), 2);
    for (rule, part) in
        rules.iter().cartesian_product(["shortDescription", "fullDescription", "help"])
    {
        assert!(rule[part]["text"].as_str().is_some_and(|text| text.contains(' ')), "{rule}");
    }
}

#[test]
fn a_waived_conflict_is_no_sarif_result() {
    let args = ["check", "specs/z é.spec", "--restrictions", "waived.json", "--format", "sarif"];
    let run = &project().cec(&args).exits(0).json()["runs"][0];
    assert_eq!(run["results"], json!([]));
    assert_eq!(run["properties"]["waived"][0]["suppressions"][0]["justification"], "we apologise");
}

fn sarif_results(spec: &str) -> Vec<Value> {
    let log = Folder::with(&[("a.spec", spec)]).cec(&["check", "a.spec", "--format=sarif"]).json();
    log["runs"][0]["results"].as_array().unwrap().clone()
}

#[test]
fn each_sarif_result_has_a_hash_of_its_own_that_outlives_an_edit() {
    let hashes = |spec: &str| {
        let hash =
            |result: &Value| result["partialFingerprints"]["primaryLocationLineHash"].clone();
        sarif_results(spec).iter().map(hash).collect_vec()
    };
    let at_one_clause = format!("{CONFLICTING}procedure drop() requires n > 1; {{ n := n - 2; }}");
    let alike = INVALID.replace("old(m) + 1", "true; ensures n == true");
    for (spec, count) in [(at_one_clause, 3), (alike, 2)] {
        let before = hashes(&spec);
        assert_eq!(before.iter().filter_map(Value::as_str).unique().count(), count, "{before:?}");
        assert_eq!(hashes(&format!("\n\n{}", spec.replace("n >= 0", "0 <= n"))), before);
    }
}

#[test]
fn a_sarif_message_has_no_placeholder_and_no_link() {
    let spec = CONFLICTING.replace("@invariant", "@invariant\n/// {0} is [here](1)\n");
    let text = sarif_results(&spec)[0]["message"]["text"].to_string();
    assert!(text.contains("{{0}} is [here] (1)"), "{text}");
}

#[test]
fn the_recipe_for_code_scanning_leaves_a_log_or_no_file() {
    let manual = project_file("docs/tooling.md");
    let steps = manual.lines().filter_map(|line| Some(line.split_once(" run: ")?.1));
    let script = steps.filter(|step| step.contains("cec.sarif")).join("\n");
    let locks = r#"{"format": 1, "operations": {}}"#;
    let folder = Folder::with(&[("specs/shop.spec", CONFLICTING), ("specs/locks.json", locks)]);
    let mut shell = Command::new("sh");
    shell.args(["-c", &script]).env("PATH", path_with_cec()).current_dir(folder.path());
    Run::of(&mut shell);
    assert!(folder.read("cec.sarif").contains("two concurrent down calls"));
    assert!(Run::of(shell.env("CEC_Z3", "no-such-z3")).stderr.contains("no-such-z3"));
    assert!(!folder.path().join("cec.sarif").exists());
}
