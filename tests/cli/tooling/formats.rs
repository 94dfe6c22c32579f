use serde_json::json;

use super::{CONFLICTING, INVALID, LIBRARY, SAFE, WAIVED};
use crate::support::Folder;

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
        let report: serde_json::Value = serde_json::from_str(line).unwrap();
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
    assert!(rules.len() == 2 && rules.iter().all(|rule| rule["help"]["text"].is_string()));
}

#[test]
fn sarif_suppresses_a_waived_conflict() {
    let args = ["check", "specs/z é.spec", "--restrictions", "waived.json", "--format", "sarif"];
    let result = &project().cec(&args).exits(0).json()["runs"][0]["results"][0];
    assert_eq!(result["level"], "note");
    assert_eq!(result["suppressions"][0]["justification"], "we apologise");
}
