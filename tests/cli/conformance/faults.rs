//! A driver that misbehaves gives `unknown`, and leaves no process behind.

use std::path::Path;

use serde_json::{Value, json};

use crate::support::{Folder, Run, snapshot};

const BELL: &str = "@init type Door; @variables var rung: [Door]bool;
@equals [Door]bool @as @this == @other; @start forall d: Door :: !rung[d];
@operations procedure ring(d: Door) { rung[d] := true; }";

fn drive(folder: &Folder, driver: &str, options: &[&str]) -> Run {
    folder.cec(&[&["test", "a.spec", "--driver", driver], options].concat()).exits(3)
}

fn report(driver: &str) -> Value {
    drive(&Folder::with(&[("a.spec", BELL)]), driver, &["--format", "json"]).json()
}

/// A process that has been killed may wait for a parent to collect it.
fn is_running(pid: &str) -> bool {
    let status = std::fs::read_to_string(Path::new("/proc").join(pid).join("stat"));
    status.is_ok_and(|status| !status.rsplit(") ").next().unwrap().starts_with('Z'))
}

#[test]
fn each_way_to_fail_is_named() {
    let replies = |lines: &str| format!("printf '%s\\n' {lines}; cat >/dev/null");
    for (driver, reason) in [
        ("no-such-driver".into(), "ended (exit status: 127)"),
        ("read line; kill -SEGV $$".into(), "ended (signal: 11"),
        ("yes | tr -d '\\n'".into(), "printed a reply without end"),
        ("yes".into(), "replied `y` (expected a JSON object on one line)"),
        ("yes '{}'".into(), "expected `state`"),
        (r#"yes '{"accepted": true}'"#.into(), "expected `{}`"),
        (r#"yes '{"error": "no database"}'"#.into(), "reported an error (no database)"),
        (replies(r#"'{}' '{"state": {"rang": {}}}'"#), "there is no variable \"rang\""),
        (replies(r#"'{}' '{"state": {"rung": {"back": true}}}'"#), "one of Door1, Door2, Door3"),
        (
            r#"while read l; do case $l in *start*) echo '{}';; *) echo '{"state": {}, "accepted": 1}';; esac; done"#.into(),
            "expected `accepted`, as true or false",
        ),
    ] {
        let document = report(&driver);
        assert_eq!(document["result"], "unknown");
        assert!(document["reason"].as_str().unwrap().contains(reason), "{driver}: {document}");
    }
}

#[test]
fn the_last_words_are_the_last_and_stay_text() {
    let driver = r"seq 100000 >&2; printf 'out of \033[2Jmemory' >&2; exit 4";
    let run = drive(&Folder::with(&[("a.spec", BELL)]), driver, &[]);
    snapshot("test", "last_words", &run.stdout);
}

#[test]
fn a_driver_that_hangs_is_ended_with_all_that_it_started() {
    let folder = Folder::with(&[("a.spec", BELL)]);
    let driver = "trap '' TERM; sleep 600 & echo $$ $! >>pids; echo waiting >&2; wait";
    let document = drive(&folder, driver, &["--timeout", "2", "--format", "json"]).json();
    assert!(
        document["reason"].as_str().unwrap().starts_with("driver 0 gave no reply in 2 s"),
        "{document}"
    );
    assert_eq!(document["last_words"], json!(["waiting"]));
    let pids = folder.read("pids");
    assert_eq!(pids.split_whitespace().count(), 4);
    let has_ended = |_| {
        std::thread::sleep(std::time::Duration::from_millis(10));
        !pids.split_whitespace().any(is_running)
    };
    assert!((0..1_000).any(has_ended), "{pids}");
}

#[test]
fn it_takes_a_driver_or_a_log_and_not_both() {
    let folder = Folder::with(&[("a.spec", BELL)]);
    for (options, complaint) in [
        (&[][..], "required arguments"),
        (&["--driver", "cat", "--trace", "log"], "cannot be used with"),
        (&["--driver", "cat", "--order-by", "time"], "cannot be used with"),
        (&["--driver", "cat", "--budget", "0"], "expected a number of seconds"),
        (&["--trace", "absent"], "cannot read absent"),
    ] {
        let stderr = folder.cec(&[&["test", "a.spec"], options].concat()).exits(2).stderr;
        assert!(stderr.contains(complaint), "{stderr}");
    }
}
