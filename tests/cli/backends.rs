//! The two back ends agree, and what `cec emit` prints runs unchanged in the real solvers.

use std::collections::BTreeSet;
use std::process::Command;

use itertools::Itertools;

use crate::check::titles;
use crate::support::{Folder, Run, cec, files_in, snapshot};

/// Specs, with the obligations that do not come out as a proved check needs them to.
const EMITTED: [(&str, &[&str]); 5] = [
    ("specifications/bank.spec", &["stability withdraw withdraw"]),
    (
        "specifications/courseware.spec",
        &["commutativity addCourse deleteCourse", "stability enroll deleteCourse"],
    ),
    ("tests/verdicts/names_of_the_solvers.spec", &["stability push push"]),
    ("tests/verdicts/field_as_a_parameter.spec", &["safety decrement"]),
    ("tests/verdicts/opposed_calls_cannot_conflict.spec", &["opposition raise lower"]),
];

fn assert_same_checks(path: &str, backend: &str) {
    let with = |backend: &str| {
        let report =
            cec(&["check", path, "--format=json", "--depth=0", "--backend", backend]).json();
        (report["result"].clone(), titles(&report, "refuted"), titles(&report, "unknown"))
    };
    let direct = with("z3");
    assert!(direct.0 != "unknown" && direct.0 != "invalid", "{path}: {direct:?}");
    assert_eq!(with(backend), direct, "{path}");
}

#[test]
fn boogie_contradicts_z3_on_no_small_specification() {
    for name in ["bank", "courseware", "courseware_capacity", "shopping_cart_or_set"] {
        assert_same_checks(&format!("specifications/{name}.spec"), "both");
    }
}

#[test]
#[ignore = "slow"]
fn slow_boogie_contradicts_z3_on_no_specification() {
    files_in("specifications", "spec").iter().for_each(|path| assert_same_checks(path, "both"));
}

#[test]
fn boogie_finds_the_proofs_by_itself() {
    let hard = ["any_script_and_symbols", "closed_record_has_no_other_field", "every_check_holds"];
    hard.iter()
        .for_each(|name| assert_same_checks(&format!("tests/verdicts/{name}.spec"), "boogie"));
    assert_same_checks("specifications/escrow_bank.spec", "boogie");
}

fn run_in(folder: &Folder, words: &[&str]) -> String {
    Run::of(Command::new(words[0]).args(&words[1..]).current_dir(folder.path())).exits(0).stdout
}

#[test]
fn emitted_smt_runs_in_z3() {
    for (path, refuted) in EMITTED {
        let script = cec(&["emit", path, "--to=smt"]).exits(0).stdout;
        let replies = run_in(&Folder::with(&[("a.smt2", &script)]), &["z3", "a.smt2"]);
        assert_eq!(replies.lines().count(), 2 * script.matches("(check-sat)").count(), "{replies}");
        let surprises = replies.lines().tuples().filter_map(|(echo, answer)| {
            let (title, expected) = echo.split_once(": expect ").unwrap();
            assert!(["sat", "unsat"].contains(&answer), "{path}: {title}: {answer}");
            (answer != expected).then_some(title)
        });
        assert_eq!(surprises.dedup().collect_vec(), refuted, "{path}");
    }
}

#[test]
fn emitted_boogie_runs_as_its_header_says() {
    for (path, refuted) in EMITTED {
        let program = cec(&["emit", path]).exits(0).stdout;
        let command = program.lines().find(|line| line.ends_with("FILE.bpl")).unwrap();
        let words = command.split_whitespace().skip(1).chain(["/trace"]).collect_vec();
        let trace = run_in(&Folder::with(&[("FILE.bpl", &program)]), &words);
        let verdicts = trace
            .lines()
            .filter(|line| line.starts_with("  [") && line.contains("proof obligation"));
        let lines = program.lines().tuple_windows();
        let comments = lines.filter(|(_, next)| next.starts_with("procedure "));
        let titles = comments.map(|(comment, _)| comment[3..].split(':').next().unwrap());
        let surprises = titles.zip_eq(verdicts).filter(|(title, verdict)| {
            let wants_a_model =
                ["axioms", "absurdity", "opposition"].iter().any(|kind| title.starts_with(kind));
            // `start` has one obligation of each sort.
            *title != "start" && verdict.trim_end().ends_with(" verified") == wants_a_model
        });
        let surprises: BTreeSet<&str> = surprises.map(|(title, _)| title).collect();
        assert_eq!(surprises, refuted.iter().copied().collect(), "{path}");
    }
}

#[test]
fn emitted_text() {
    for language in ["boogie", "smt"] {
        let run = cec(&["emit", "tests/coordination/quota.spec", "--to", language]).exits(0);
        snapshot("emit", language, &run.stdout);
    }
}

#[test]
fn an_invalid_spec_emits_nothing() {
    let folder = Folder::with(&[("a.spec", "@operations procedure go() requires ready;")]);
    let run = folder.cec(&["emit", "a.spec"]).exits(2);
    assert!(run.stdout.is_empty() && run.stderr.contains("error[unknown-name]"), "{run:?}");
}
