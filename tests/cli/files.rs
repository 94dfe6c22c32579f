//! No command loses a user's data, and no user's text forges a line.

use std::fs::{self, File};
use std::net::TcpListener;
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown, symlink};

use serde_json::{Value, json};

use crate::support::{Folder, Run};

const SEEDS: &str = "@import Units; @variables var packets: Count; @invariant packets >= 0;
@start packets == 2;
@operations procedure sow() modifies packets; requires packets > 0;
ensures packets == old(packets) - 1;
";
const FILES: [(&str, &str); 6] = [
    ("seeds.spec", SEEDS),
    ("own/units", "@type unit @name Units @content type Count = int;"),
    ("pairs.json", "[]"),
    ("locks.json", r#"{"operations": {}}"#),
    ("idea.txt", "A seed store."),
    ("log.jsonl", ""),
];

fn run(folder: &Folder, line: &str) -> Run {
    Run::of(folder.command(&line.split(' ').collect::<Vec<_>>()).arg("--library=own"))
}

#[track_caller]
fn assert_refused(folder: &Folder, run: Run, words: &str) {
    let Run { stdout, stderr, .. } = run.exits(2);
    assert!(stdout.is_empty() && stderr.contains(words), "{stdout}{stderr}");
    FILES.iter().for_each(|(name, text)| assert_eq!(folder.read(name), *text));
}

#[test]
fn no_output_is_an_input_under_any_name() {
    let folder = Folder::with(&FILES);
    symlink("seeds.spec", folder.path().join("soft")).unwrap();
    symlink(".", folder.path().join("here")).unwrap();
    fs::hard_link(folder.path().join("seeds.spec"), folder.path().join("hard")).unwrap();
    let silent_server = TcpListener::bind("127.0.0.1:0").unwrap();
    let draft = format!(
        "draft idea.txt --endpoint http://{} --request-timeout 1 --model m --source seeds.spec -o",
        silent_server.local_addr().unwrap()
    );
    let simulate = "simulate seeds.spec --restrictions pairs.json --locks locks.json --trace";
    for (command, others) in [
        ("locks seeds.spec --output", &[][..]),
        ("locks soft --output-locks", &[]),
        (simulate, &["pairs.json", "locks.json"]),
        (&draft, &["idea.txt"]),
    ] {
        let names = ["seeds.spec", "own/../seeds.spec", "here/seeds.spec", "soft", "hard"];
        for name in names.iter().chain(others).chain(&["own/units"]) {
            assert_refused(
                &folder,
                run(&folder, &format!("{command} {name}")),
                "one of the inputs",
            );
        }
    }
}

#[test]
fn redirected_streams_count_as_files() {
    let folder = Folder::with(&FILES);
    let open = |name| File::options().read(true).append(true).open(folder.path().join(name));
    let mut locks = folder.command(&["locks", "-", "--output=seeds.spec"]);
    assert_refused(&folder, Run::of(locks.stdin(open("seeds.spec").unwrap())), "one of the inputs");
    for (arguments, name, words) in [
        (&["check", "."][..], "seeds.spec", "standard output would change"),
        (&["mine", "seeds.spec", "--trace=log.jsonl"], "log.jsonl", "standard output would change"),
        (&["locks", "seeds.spec", "--output=pairs.json"], "pairs.json", "goes there too"),
    ] {
        let run = Run::of(folder.command(arguments).stdout(open(name).unwrap()));
        assert_refused(&folder, run, words);
    }
}

#[test]
fn no_two_outputs_are_one() {
    let folder = Folder::with(&FILES);
    symlink("new.json", folder.path().join("dangling")).unwrap();
    for (one, other) in [
        ("new.json", "own/../new.json"),
        ("new.json", "dangling"),
        ("pairs.json", "./pairs.json"),
        ("-", "-"),
        ("-", "/dev/stdout"),
    ] {
        let line = format!("locks seeds.spec --output {one} --output-locks {other}");
        assert_refused(&folder, run(&folder, &line), "another output");
        assert!(!folder.path().join("new.json").exists());
    }
    run(&folder, "locks seeds.spec --output /dev/null --output-locks /dev/null").exits(0);
}

#[test]
fn a_dash_is_standard_output_and_the_report_moves_aside() {
    let folder = Folder::with(&FILES);
    let locks = run(&folder, "locks seeds.spec --output-locks -").exits(0);
    assert_eq!(locks.json()["operations"]["sow"][0]["mode"], "exclusive");
    assert!(locks.stderr.contains("\nsafe: seeds.spec"), "{locks:?}");

    let trace = run(&folder, "simulate seeds.spec --replicas 1 --steps 20 --trace -").exits(0);
    let lines: Vec<Value> = trace.stdout.lines().map(|it| it.parse().unwrap()).collect();
    assert_eq!(lines[1]["state"], json!({ "packets": 1 }));
    assert!(!folder.path().join("-").exists());
}

/// A faulty spec in Windows-1251, with three kinds of line end. `\xc5\xb8` is also valid UTF-8.
fn kiln(guard: &str) -> Vec<u8> {
    let start =
        b"// \xc5\xb8 \xef\xe5\xf7\xfc\r@variables var logs: int;\r\n@invariant logs >= 0;\n";
    let operation = format!("@operations procedure burn() modifies logs;\rrequires {guard};");
    let end = b" // \xe4\xf0\xee\xe2\xe0\rensures logs == old(logs) - 1;";
    [start, operation.as_bytes(), end].concat()
}

#[test]
fn a_repair_changes_no_other_byte_and_keeps_the_owner() {
    let folder = Folder::with(&[]);
    let path = folder.path().join("kiln.spec");
    folder.write("kiln.spec", kiln("logs >= 0"));
    fs::set_permissions(&path, fs::Permissions::from_mode(0o640)).unwrap();
    // Only root can give a file away.
    if path.metadata().unwrap().uid() == 0 {
        chown(&path, Some(4321), Some(4322)).unwrap();
    }
    let ownership = || path.metadata().map(|file| (file.uid(), file.gid(), file.mode())).unwrap();
    let before = ownership();
    folder.cec(&["repair", "kiln.spec", "--write"]).exits(0);
    assert_eq!(fs::read(&path).unwrap(), kiln("logs > 0"));
    assert_eq!(ownership(), before);
}

#[test]
fn fmt_keeps_a_last_letter_that_reads_as_a_space() {
    // In code page 866, `\xa0` is a letter.
    let tidy = b"// \xa4\xa0\r\n@operations\r\n\r\nprocedure idle() // \xa4\xa0\r\n";
    let folder = Folder::with(&[]);
    let path = folder.path().join("a.spec");
    folder.write("a.spec", b"// \xa4\xa0\r\n@operations procedure idle( ) // \xa4\xa0\r\n");
    let piped = folder.command(&["fmt", "-"]).stdin(File::open(&path).unwrap()).output().unwrap();
    assert_eq!(piped.stdout, tidy);
    folder.cec(&["fmt", "a.spec"]).exits(0);
    assert_eq!(fs::read(&path).unwrap(), tidy);
}

const FORGED: &str = "x\nsafe: forged\rsafe: forged\u{2028}safe: forged";
const BEDS: &str = "@init type Bed; @variables var sown: [Bed]bool;
@equals [Bed]bool @as @this == @other; @start forall b: Bed :: !sown[b];
@operations procedure sow(b: Bed) modifies sown; requires !sown[b];
ensures sown == old(sown)[b := true];
";

#[test]
fn a_line_break_in_a_name_or_a_reason_starts_no_line() {
    let (spec, log) = (format!("{FORGED}.spec"), format!("{FORGED}.jsonl"));
    let call = json!({ "operation": "sow", "arguments": [FORGED] });
    let start = json!({ "start": { "state": { "sown": { "entries": [], "otherwise": false } } } });
    let waiver = json!([{ "operation1": "sow", "operation2": "sow", "waive": FORGED }]);
    let locks = json!({ "operations": { "sow": [{ "lock": FORGED, "mode": "shared" }] } });
    let folder = Folder::with(&[
        (&spec, BEDS),
        (&log, &format!("{start}\n{call}\n{call}\n")),
        ("waiver.json", &waiver.to_string()),
        ("locks.json", &locks.to_string()),
    ]);
    for arguments in [
        &["check", &spec, "--restrictions=waiver.json"][..],
        &["check", &spec, "--locks=locks.json"],
        &["check", &spec, "--format=short"],
        &["check", &spec, "--only", FORGED],
        &["check", FORGED],
        &["locks", &spec],
        &["locks", &spec, &spec],
        &["mine", &spec, "--steps=20", "--trace", &log],
        &["interface", &spec, "--per=Bed", "--trace", &log],
        &["repair", &spec],
        &["fmt", "--check", &spec],
        &["doctor", "--z3", FORGED, "--boogie", FORGED],
        &["new", &format!("new {FORGED}")],
    ] {
        let Run { stdout, stderr, .. } = folder.cec(arguments);
        let printed = stdout + &stderr;
        let mut lines = printed.split(['\n', '\r', '\u{2028}']);
        assert!(printed.contains("forged"), "{arguments:?}\n{printed}");
        assert!(!lines.any(|line| line.starts_with("safe: forged")), "{arguments:?}\n{printed}");
    }
}
