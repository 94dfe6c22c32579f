//! The built-in libraries, `cec libraries` and `cec new`.
//!
//! Each library has a spec of its laws and a spec that misuses it. Their `// refuted:` lines name
//! the checks that must fail; all others must be proved.

use itertools::Itertools;
use serde_json::Value;

use crate::support::{Folder, cec, files_in, project_file, snapshot, stem};

const LAWS: &str = "tests/cli/libraries/laws";
const MISUSE: &str = "tests/cli/libraries/misuse";

/// Each check as `kind operation…`, with its status.
fn checks(report: &Value) -> Vec<(String, &str)> {
    let all = report["checks"].as_array().unwrap().iter();
    all.map(|check| {
        let words = [&check["kind"]].into_iter().chain(check["operations"].as_array().unwrap());
        (words.map(|word| word.as_str().unwrap()).join(" "), check["status"].as_str().unwrap())
    })
    .collect()
}

/// Checks a spec against its `// refuted:` lines, and shows it with its verdicts.
fn verdicts(path: &str, backend: &str) -> String {
    let source = project_file(path);
    let report = cec(&["check", path, "--format", "json", "--backend", backend]).json();
    let checks = checks(&report);
    let failed = checks.iter().filter(|(_, status)| *status != "proved");
    let failed = failed.map(|(title, status)| format!("// {status}: {title}")).sorted();
    let expected = source.lines().filter(|line| line.starts_with("// refuted: ")).sorted();
    assert_eq!(failed.collect_vec(), expected.collect_vec(), "{path}");
    assert!(checks.contains(&("axioms".into(), "proved")), "{path} may be vacuous");
    let lines = checks.iter().map(|(title, status)| format!("{title}: {status}\n")).join("");
    format!("{source}\n{lines}{}\n", report["result"].as_str().unwrap())
}

fn test_library(file: &str) {
    let (laws, misuse) = (format!("{LAWS}/{file}.spec"), format!("{MISUSE}/{file}.spec"));
    assert!(project_file(&misuse).contains("// refuted: "), "{misuse} expects no failure");
    // Boogie can contradict only a refutation, so its opinion counts most on the misuse.
    let shown = format!("{}\n{}", verdicts(&laws, "z3"), verdicts(&misuse, "both"));
    snapshot("libraries", &format!("{file}-verdicts"), &shown);

    // The library is in the declarations. The procedures after them only call those.
    let program = cec(&["emit", &laws]).exits(0).stdout;
    let mut declarations = program.split("\n\n").take_while(|part| !part.contains("\nprocedure "));
    snapshot("libraries", &format!("{file}-boogie"), &declarations.join("\n\n"));
}

macro_rules! libraries {
    ($($file:ident)*) => {
        const TESTED: &[&str] = &[$(stringify!($file)),*];
        $(#[test] fn $file() { test_library(stringify!($file)) })*
    };
}

libraries! {
    add_wins_set aggregates bounded_counter crdt_flag enable_wins_flag gcounter gset lww_register
    map1k map2k map3k max_register mv_register option or_set ordered_list pn_counter records relations rem_wins_set
    set stamped table tree two_phase_set
}

fn names() -> Vec<String> {
    let listed = cec(&["libraries", "--format", "json"]).exits(0).json();
    let libraries = listed["libraries"].as_array().unwrap().iter();
    libraries.map(|library| library["name"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn every_library_is_tested_and_listed() {
    let files = files_in("libraries", "spec");
    assert_eq!(files.iter().map(|file| stem(file)).collect_vec(), TESTED);
    assert_eq!(names().len(), TESTED.len());
}

#[test]
fn all_but_one_flag_can_be_imported_together_and_their_axioms_have_a_model() {
    // The two flags both declare `status`.
    let imports = names().iter().filter(|name| *name != "CrdtFlag").join(", ");
    let spec = format!("@import {imports}; @operations procedure idle()");
    let run = Folder::with(&[("all.spec", &spec)]).cec(&["check", "all.spec", "--format", "json"]);
    let report = run.exits(0).json();
    assert!(checks(&report).contains(&("axioms".into(), "proved")), "{report}");
}

#[test]
fn the_manual_holds_each_reference_as_the_command_prints_it() {
    let page = project_file("docs/libraries.md");
    for name in names() {
        let printed = cec(&["libraries", &name]).exits(0).stdout;
        let section = format!("### {name}\n\n```boogie\n{printed}```\n");
        assert!(page.contains(&section), "docs/libraries.md should have:\n\n{section}");
    }
}

#[test]
fn a_cycle_of_parents_passes_through_the_root() {
    let result = |guard: &str| {
        let spec = format!(
            "@import Tree; @init type Crate; const TOP: Crate;
             @variables var lawful: bool; @invariant lawful; @operations
             procedure law(t: Tree Crate, up: [Crate]Crate, c: Crate) modifies lawful;
             requires treeIsAcyclic(t) && treeHasRoot(t, TOP) && treeHasParents(t, TOP, up);
             requires {guard}; ensures lawful == (up[up[c]] != c);"
        );
        let run = Folder::with(&[("a.spec", &spec)]).cec(&["check", "a.spec", "--format=json"]);
        run.json()["result"].take()
    };
    assert_eq!(result("c != TOP && up[c] != TOP"), "safe");
    assert_eq!(result("c != TOP"), "faulty");
}

#[test]
fn a_library_is_found_in_any_case_and_a_slip_gets_a_suggestion() {
    let source = cec(&["libraries", "orset", "--source"]).exits(0).stdout;
    assert_eq!(source, project_file("libraries/or_set.spec"));
    assert_eq!(
        cec(&["libraries", "Tabel"]).exits(2).stderr,
        "error: there is no library `Tabel`; did you mean `Table`?\n"
    );
}

#[test]
fn a_folder_adds_libraries_and_a_broken_one_does_not_hide_the_rest() {
    let folder = Folder::with(&[
        ("own/units", "/// Weights. In grams.\n@type unit @name Units @content const a, b: int;"),
        ("own/broken", "@type unit @name Broken @content type ;"),
    ]);
    assert_eq!(
        folder.cec(&["libraries", "Units", "--library", "own"]).exits(0).stdout,
        "/// Weights. In grams.\n@import Units;\n\nconst a: int;\n\nconst b: int;\n"
    );
    let listed = folder.cec(&["libraries", "--library", "own"]).exits(2);
    assert!(listed.stdout.ends_with("\nUnits           Weights.\n"), "{}", listed.stdout);
    assert!(listed.stderr.contains("own/broken:1:"), "{}", listed.stderr);
}

#[test]
fn the_starter_is_safe_until_the_edit_that_it_suggests() {
    let folder = Folder::with(&[]);
    let wrote = folder.cec(&["new", "shop"]).exits(0);
    assert_eq!(wrote.stdout, "Wrote shop.spec. Next: cec check shop.spec\n");
    let check = ["check", "shop.spec", "--format", "json"];
    assert_eq!(folder.cec(&check).exits(0).json()["result"], "safe");

    folder.write("shop.spec", folder.read("shop.spec").replace("{:replica} here", "here"));
    let report = folder.cec(&check).exits(1).json();
    assert!(checks(&report).contains(&("stability sell sell".into(), "refuted")));
}

#[test]
fn new_adds_the_extension_once_and_keeps_other_dots() {
    let folder = Folder::with(&[]);
    for (name, file) in [("a.spec", "a.spec"), ("shop.v2", "shop.v2.spec")] {
        assert_eq!(folder.cec(&["new", name, "--format", "json"]).exits(0).json()["file"], file);
        assert!(folder.read(file).contains("@operations"));
    }
}

#[test]
fn new_replaces_nothing_and_needs_the_name_of_a_file() {
    let folder = Folder::with(&[("shop.spec", "mine"), ("specs/keep", "")]);
    for (name, words) in [
        ("shop", "shop.spec exists"),
        ("specs/", "names no file"),
        (".", "names no file"),
        ("missing/shop", "cannot write missing/shop.spec"),
    ] {
        let stderr = folder.cec(&["new", name]).exits(2).stderr;
        assert!(stderr.contains(words), "{stderr}");
    }
    assert_eq!(folder.read("shop.spec"), "mine");
}
