//! A flag that a command cannot honour gets a warning.

use crate::support::Folder;

const BELL: &str = "@variables var rung: bool; @start !rung;
@operations procedure ring() modifies rung; ensures rung;";

/// The flags that the command warns of.
fn ignored(line: &str) -> Vec<String> {
    let run = Folder::with(&[("a.spec", BELL)]).cec(&line.split(' ').collect::<Vec<_>>()).exits(0);
    let warnings = run.stderr.lines().filter(|line| line.contains("` is ignored: "));
    warnings.map(|line| line.split('`').nth(1).unwrap().to_owned()).collect()
}

#[test]
fn each_ignored_flag_is_named() {
    for (line, expected) in [
        ("mine a.spec --steps 9 --backend boogie --boogie absent", &["--backend", "--boogie"][..]),
        ("simulate a.spec --steps 9 --backend both", &["--backend"]),
        ("emit a.spec --timeout 10 --z3 absent -j 2", &["--timeout", "--jobs", "--z3"]),
        ("emit a.spec --to smt --timeout 3 --backend boogie", &["--backend"]),
        ("interface a.spec --boogie absent", &["--boogie"]),
        ("locks a.spec --boogie absent", &["--boogie"]),
        ("repair a.spec --compare-with a.spec", &["--compare-with"]),
        ("check a.spec --format short --as-examples --all", &["--as-examples"]),
        ("check a.spec --format dot --depth 4 --only ring", &["--only", "--depth"]),
    ] {
        assert_eq!(ignored(line), expected, "{line}");
    }
}

#[test]
fn a_default_or_an_honoured_flag_gets_no_warning() {
    for line in ["emit a.spec", "mine a.spec --steps 9 --backend z3", "check a.spec --format dot"] {
        assert_eq!(ignored(line), [""; 0], "{line}");
    }
}
