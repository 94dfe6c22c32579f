//! `cec doctor` and `cec completions`.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use crate::support::{Folder, Run, cec};

#[test]
fn doctor_tries_both_solvers() {
    let report = cec(&["doctor", "--backend", "both", "--format", "json"]).exits(0).json();
    for solver in [&report["solvers"][0], &report["solvers"][1]] {
        assert!(solver["version"].as_str().unwrap().contains('.'), "{solver}");
        assert!(solver["problem"].is_null(), "{solver}");
    }
}

#[test]
fn doctor_says_how_to_get_what_is_missing() {
    let text = cec(&["doctor", "--boogie", "absent"]).exits(0).stdout;
    assert!(text.contains("apt install boogie") && text.ends_with("\nready\n"), "{text}");
    cec(&["doctor", "--boogie", "absent", "--backend", "boogie"]).exits(3);
    let text = cec(&["doctor", "--z3", "absent", "--boogie", "absent"]).exits(3).stdout;
    assert!(text.contains("apt install z3") && text.ends_with("\nnot ready\n"), "{text}");
}

#[test]
fn doctor_sees_through_a_solver_that_only_knows_its_version() {
    let folder = Folder::with(&[("z3", "#!/bin/sh\necho 'Z3 version 9.9 - 64 bit'\n")]);
    fs::set_permissions(folder.path().join("z3"), Permissions::from_mode(0o755)).unwrap();
    let text = folder.cec(&["doctor", "--z3", "./z3", "--boogie", "absent"]).exits(3).stdout;
    assert!(text.contains("Z3 9.9") && text.contains("`unknown` instead of `safe`"), "{text}");
}

#[test]
fn bash_completes_a_format() {
    let folder = Folder::with(&[("cec.bash", &cec(&["completions", "bash"]).exits(0).stdout)]);
    let script = "source cec.bash; COMP_WORDS=(cec check --format sa); COMP_CWORD=3
                  _cec cec sa --format; echo \"${COMPREPLY[@]}\"";
    let run = Run::of(Command::new("bash").args(["-c", script]).current_dir(folder.path()));
    assert_eq!(run.exits(0).stdout, "sarif\n");
}

#[test]
fn the_other_shells_and_the_man_page_know_the_options_of_commands() {
    for target in ["zsh", "fish", "elvish", "powershell", "man"] {
        assert!(cec(&["completions", target]).exits(0).stdout.contains("watch"), "{target}");
    }
    let page = cec(&["completions", "man"]).stdout;
    assert!(page.matches("\n.TH ").count() == 1 && page.contains(".SH \"CEC LOCKS\""), "{page}");
}
