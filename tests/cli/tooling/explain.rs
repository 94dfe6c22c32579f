use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use serde_json::Value;

use crate::support::{Folder, ROOT, Run, cec, stem};

fn entries() -> Vec<Value> {
    cec(&["explain", "--format", "json"]).exits(0).json()["entries"].as_array().unwrap().clone()
}

#[test]
fn each_wrong_example_shows_its_code_and_no_right_one_does() {
    let entries: Vec<_> = entries().into_iter().filter(|it| it["wrong"].is_string()).collect();
    assert!(entries.len() > 40);
    let folder = Folder::with(&[]);
    for entry in &entries {
        for side in ["wrong", "right"] {
            let name = format!("{side}/{}.spec", entry["code"].as_str().unwrap());
            folder.write(&name, entry[side].as_str().unwrap());
        }
    }
    let mut mistakes = Vec::new();
    for side in ["wrong", "right"] {
        let file = |entry: &Value| format!("{side}/{}.spec", entry["code"].as_str().unwrap());
        let mut command = folder.command(&["check", "--format", "json"]);
        let reports = Run::of(command.args(entries.iter().map(file))).stdout;
        assert_eq!(reports.lines().count(), entries.len());
        for line in reports.lines() {
            let report: Value = serde_json::from_str(line).unwrap();
            let file = report["file"].as_str().unwrap();
            let diagnostics = report["diagnostics"].as_array().unwrap();
            let shows_code = diagnostics.iter().any(|it| it["code"] == stem(file));
            let is_sound = report["result"] == "safe" || report["result"] == "conflicts";
            if !(if side == "wrong" { shows_code } else { is_sound && diagnostics.is_empty() }) {
                mistakes.push(format!("{file}: {} {}", report["result"], report["diagnostics"]));
            }
        }
    }
    assert!(mistakes.is_empty(), "{}", mistakes.join("\n"));
}

/// The literals that follow `error(`, `warning(`, `note(` or `code =`, and look like codes.
fn codes_in(path: &Path, codes: &mut BTreeSet<String>) {
    if path.is_dir() {
        fs::read_dir(path).unwrap().for_each(|entry| codes_in(&entry.unwrap().path(), codes));
    } else if path.extension().is_some_and(|extension| extension == "rs") {
        let text: String = fs::read_to_string(path).unwrap().split_whitespace().collect();
        for lead in ["error(\"", "warning(\"", "note(\"", "code=\""] {
            let literals = text.split(lead).skip(1).filter_map(|rest| rest.split_once('"'));
            let is_code = |(word, rest): &(&str, &str)| {
                word.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'-')
                    && word.contains('-')
                    && rest.starts_with([',', ';'])
            };
            codes.extend(literals.filter(is_code).map(|(word, _)| word.to_owned()));
        }
    }
}

#[test]
fn every_code_in_the_source_has_an_entry() {
    let mut codes = BTreeSet::new();
    codes_in(&Path::new(ROOT).join("src"), &mut codes);
    assert!(codes.len() > 50, "{codes:?}");
    for entry in entries() {
        codes.remove(entry["code"].as_str().unwrap());
    }
    assert_eq!(codes, BTreeSet::new());
}

#[test]
fn a_code_is_explained_listed_or_suggested() {
    let page = cec(&["explain", "error[missing-modifies]:"]).exits(0).stdout;
    assert!(page.starts_with("missing-modifies\n"), "{page}");
    assert!(page.contains("\nWrong:\n") && page.contains("\nRight:\n"), "{page}");

    let list = cec(&["explain"]).exits(0).stdout;
    assert_eq!(list.lines().count(), entries().len());
    assert!(list.lines().all(|line| line.chars().count() <= 100), "{list}");

    let refusal = |code| cec(&["explain", code]).exits(2).stderr;
    assert!(refusal("mising-modifies").contains("did you mean `missing-modifies`?"));
    assert!(refusal("semicolon").contains("did you mean `missing-semicolon`?"));
    assert!(refusal("E0308").contains("`cec explain` lists them"));
}
