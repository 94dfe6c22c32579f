//! The checks in the background.

use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use super::SEATS;
use super::client::{Editor, Report, URI, excerpt};
use crate::support::{Folder, snapshot};

fn told(text: &str, report: &Report) -> String {
    let mut told = format!("{text}\n=> {}\n", report.conclusion);
    for found in &report.diagnostics {
        let (place, message) = (excerpt(text, &found["range"]), found["message"].as_str().unwrap());
        let (code, severity) = (&found["code"], &found["severity"]);
        told += &format!("\n{code}, severity {severity}, at `{place}`\n{message}\n");
        for link in found["relatedInformation"].as_array().unwrap() {
            assert_eq!(link["location"]["uri"], URI);
            let place = excerpt(text, &link["location"]["range"]);
            told += &format!("-> `{place}`: {}\n", link["message"].as_str().unwrap());
        }
    }
    told
}

fn with_closing() -> String {
    SEATS.replace("free[show] > 0;", "open;").replace("- 1, free", "+ 1, free")
        + "\nprocedure close()\n    modifies open;\n    ensures !open;\n"
}

#[test]
fn findings_show_at_the_clause_with_their_stories() {
    let mut editor = Editor::start();
    for (name, text) in [
        ("conflict_with_itself", SEATS.to_owned()),
        ("conflict_of_two", with_closing()),
        ("fault", SEATS.replace("free[show] > 0", "free[show] >= 0")),
    ] {
        snapshot("editor", name, &told(&text, &editor.open(URI, &text)));
    }
}

#[test]
fn after_any_edit_the_findings_are_those_of_a_fresh_server() {
    let safe = SEATS.replace("free[show] > 0", "true").replace("- 1, free", "+ 1, free");
    let mut editor = Editor::start();
    assert_eq!(editor.open(URI, &safe).conclusion, "safe");
    for (text, conclusion) in [
        (SEATS.to_owned(), "conflicts"),
        (format!("// Every position moves.\n{SEATS}"), "conflicts"),
        (SEATS.replace("seats > 0", "seats != 0"), "faulty"),
        (safe.clone(), "safe"),
        (safe.replace("free[s] >= 0", "free[s] <= 9"), "faulty"),
        (with_closing(), "conflicts"),
        (with_closing().replace("@this == @other", "@this != @other"), "faulty"),
    ] {
        let (warm, cold) = (editor.change(&text), Editor::start().open(URI, &text));
        assert_eq!(warm.conclusion, conclusion, "{text}");
        assert_eq!(warm.diagnostics, cold.diagnostics, "{text}");
    }
}

fn with_solver(folder: &Folder, script: &str) -> Editor {
    folder.write("solver", format!("#!/bin/sh\n{script}\n"));
    std::fs::set_permissions(folder.path().join("solver"), PermissionsExt::from_mode(0o755))
        .unwrap();
    let args = ["lsp", "--z3", "./solver", "--jobs", "1", "--timeout", "100000"];
    Editor::with(&mut folder.command(&args))
}

#[test]
fn an_edit_asks_only_about_what_it_changed() {
    let folder = Folder::with(&[("asked", "")]);
    // Each line is on record before Z3 can answer it.
    let script = r#"while IFS= read -r line; do
        printf '%s\n' "$line" >> asked; printf '%s\n' "$line"; done | z3 "$@""#;
    let mut editor = with_solver(&folder, script);
    let mut asked = |text: &str| {
        folder.write("asked", "");
        assert_eq!(editor.open(URI, text).conclusion, "conflicts");
        folder.read("asked").matches("(check-sat").count()
    };
    let cold = asked(&with_closing());
    let edit = asked(&with_closing().replace("seats > 0", "seats > 1"));
    assert!(0 < edit && edit < cold, "{edit} of {cold}");
    assert_eq!(asked(&format!("// A remark.\n{}", with_closing())), 0);
}

#[test]
fn an_edit_cancels_checks_that_would_never_end() {
    let folder = Folder::with(&[]);
    let script = r#"if [ -e mended ]; then exec z3 "$@"; fi; : > hung; exec sleep 100000"#;
    let mut editor = with_solver(&folder, script);
    editor.open_without_waiting(URI, SEATS);
    assert_eq!(editor.next("$/progress")["value"]["kind"], "begin");
    let hover = editor.ask_at("hover", "@oper|ations");
    assert_eq!(hover["contents"]["value"], "The checks are running.");
    while !folder.path().join("hung").exists() {
        std::thread::sleep(std::time::Duration::from_millis(10));
    }

    folder.write("mended", "");
    assert_eq!(editor.change(&with_closing()).codes(), ["stability"]);
    assert_eq!(editor.seen("cec/verdict").len(), 1, "the first version has no verdict");
    assert_eq!(editor.next("$/progress")["value"]["kind"], "end");
    let hover = editor.ask_at("hover", "@oper|ations");
    assert!(hover["contents"]["value"].as_str().unwrap().starts_with("**conflicts**: 1 of 6"));
}

#[test]
fn every_open_spec_is_checked_and_a_closed_one_is_cleared() {
    let mut editor = Editor::start();
    editor.open_without_waiting("file:///first.spec", SEATS);
    editor.open_without_waiting("file:///second.spec", &SEATS.replace("> 0", ">= 0"));
    let mut verdicts = [(); 2].map(|()| editor.next("cec/verdict"));
    verdicts.sort_by_key(|verdict| verdict["uri"].to_string());
    assert_eq!(verdicts.map(|verdict| verdict["conclusion"].clone()), ["conflicts", "faulty"]);

    let first = json!({ "uri": "file:///first.spec" });
    editor.notify("textDocument/didClose", json!({ "textDocument": first }));
    let cleared = editor.next("textDocument/publishDiagnostics");
    assert_eq!(cleared, json!({ "uri": first["uri"], "diagnostics": [] }));
}

#[test]
fn a_saved_library_reaches_the_specs_that_import_it() {
    let library = "@type unit @name Steps @content function step(n: int): int { n + 1 }";
    let spec = "@import Steps; @variables var n: int; @invariant n >= 0;
        @operations procedure go() modifies n; ensures n == step(old(n));";
    let folder = Folder::with(&[("my libraries/steps.spec", library)]);
    let mut editor = Editor::with(&mut folder.command(&["lsp", "--library", "my libraries"]));
    assert_eq!(editor.open(URI, spec).conclusion, "safe");
    let uri = editor.ask_at("definition", "|step(")["uri"].clone();
    assert!(uri.as_str().unwrap().ends_with("/my%20libraries/steps.spec"), "{uri}");

    let mut save = |text: &str| {
        folder.write("my libraries/steps.spec", text);
        editor.notify("textDocument/didSave", json!({ "textDocument": { "uri": uri } }));
        editor.report()
    };
    assert_eq!(save(&library.replace('+', "-")).codes(), ["safety"]);
    let broken = save(&library.replace('1', "true"));
    assert_eq!(broken.codes(), ["type-mismatch"]);
    assert_eq!(excerpt(spec, &broken.diagnostics[0]["range"]), "Steps");
    assert_eq!(broken.diagnostics[0]["relatedInformation"][0]["location"]["uri"], uri);
}

#[test]
fn a_solver_that_crashes_proves_nothing() {
    let folder = Folder::with(&[]);
    let report = with_solver(&folder, "exit 1").open(URI, SEATS);
    assert_eq!(report.conclusion, "unknown");
    let message = report.diagnostics[0]["message"].as_str().unwrap();
    assert!(message.starts_with("could not decide"), "{message}");
}

#[test]
fn without_a_solver_it_says_so_once_and_serves_the_rest() {
    let mut editor = Editor::without_solver(SEATS);
    assert_eq!(editor.change(&SEATS.replace("> 0;", "> zero;")).conclusion, "invalid");
    assert_eq!(editor.change(SEATS).conclusion, "unchecked");
    let [warning] = editor.seen("window/showMessage")[..] else { panic!("not one message") };
    let message = warning["message"].as_str().unwrap();
    assert!(message.contains("will not be checked") && message.contains("no-such-z3"), "{message}");
}
