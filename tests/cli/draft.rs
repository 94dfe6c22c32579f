//! `cec draft`, against a scripted server.

mod coverage;
mod endpoint;
mod server;

use std::process::Stdio;
use std::time::Duration;

use itertools::Itertools;
use serde_json::{Value, json};

use crate::support::{Folder, cec, files_in, project_file};
use server::{BAKERY, KEY, Server, Step, draft, ending, says};

const GOOD: &str = "@variables
var loaves: int;

@invariant
loaves >= 0;

@operations

procedure sell()
    modifies loaves;
    requires loaves > 0;
    ensures loaves == old(loaves) - 1;
";

#[test]
fn the_worked_examples_pass() {
    for path in files_in("src/assist/draft/worked", "spec") {
        assert_eq!(cec(&["check", &path, "--format=json"]).json()["result"], "conflicts", "{path}");
    }
}

#[test]
fn takes_a_fenced_spec_with_a_conflict_and_asks_about_it() {
    let spec = format!(
        "{GOOD}\nprocedure bake(n: int)\n    requires loaves + n >= 0;\n{{ loaves := loaves + n; }}\n"
    );
    let reply = format!("<think>```\n@operations\n```</think>Here:\n```boogie\n{spec}```\nEnjoy!");
    let (folder, run, requests) =
        draft(vec![says(&reply)], &["--source", "shop.py", "--output", "out.spec"]);
    assert!(run.exits(0).stdout.starts_with("Question 1: What should `bake` do"));
    assert_eq!(folder.read("out.spec"), spec);
    let [request] = &requests[..] else { panic!("{} requests", requests.len()) };
    assert!(request.head.starts_with("post /v1/chat/completions "));
    assert!(request.head.contains(&format!("authorization: bearer {KEY}\r")));
    assert_eq!(
        (&request.body["model"], &request.body["temperature"]),
        (&json!("tiny"), &json!(0.4))
    );
    assert_eq!(request.messages().iter().filter(|it| it.starts_with("```cec")).count(), 4);
    assert!(["A bakery", "n -= 1"].iter().all(|part| request.last_message().contains(part)));
}

#[test]
fn teaches_from_the_manual_and_the_libraries_within_a_small_context() {
    let request = draft(Vec::new(), &[]).2.remove(0);
    let (lesson, manual) = (request.messages()[0], project_file("docs/language.md"));
    let headings = lesson.lines().filter_map(|line| line.strip_prefix("## ")).collect_vec();
    assert_eq!(headings, ["Bodies", "Sections", "Datatypes", "Operations", "Libraries"]);
    let row = manual.lines().find(|line| line.starts_with("| `requires {:origin}")).unwrap();
    for part in [row, "function countOf<k>", "datatype Status {", "- `OrSet`: "] {
        assert!(lesson.contains(part), "{part}");
    }
    let size = request.messages().concat().len();
    assert!(size < 14_000, "docs/draft.md gives the size, which is now {size}");
}

#[test]
fn feeds_back_one_failure_a_round_with_advice_for_its_kind() {
    let script = vec![
        ending(Value::Null, "stop"),
        ending(GOOD, "length"),
        says(&GOOD.replace("loaves > 0", "bread > 0")),
        says(&GOOD.replace("loaves > 0", "loaves >= 0")),
        says(&GOOD.replace("== old(loaves) - 1", ">= 0")),
        says(GOOD),
    ];
    let (_, run, requests) = draft(script, &[]);
    assert_eq!(run.exits(0).stdout, GOOD);
    let expected = ["was empty", "was cut off", "`bread`", "not weaken", "as a body"];
    assert_eq!(requests.len(), 6);
    for (request, part) in requests[1..].iter().zip(expected) {
        assert!(request.last_message().contains(part), "{}", request.last_message());
    }
    assert!(requests[4].last_message().contains("loaves = -1"));
    assert!(
        requests[4].last_message().contains("to `loaves > 0`"),
        "{}",
        requests[4].last_message()
    );
}

#[test]
fn the_prompt_holds_only_the_last_whole_draft() {
    let naming = |name| says(&GOOD.replace("loaves > 0", &format!("{name} > 0")));
    let script = vec![naming("first"), naming("other"), naming("third"), ending("half", "length")];
    let requests = draft(script, &[]).2;
    assert!(requests[1..].iter().map(|request| request.messages().len()).all_equal());
    let sizes = requests[1..4].iter().map(|request| request.messages().concat().len());
    assert!(sizes.clone().all_equal(), "{:?}", sizes.collect_vec());
    let [.., description, last_whole, complaint] = requests[4].messages()[..] else { panic!() };
    assert!(description.contains(BAKERY) && last_whole.contains("third > 0"));
    assert!(complaint.contains("`third`") && complaint.contains("cut off"), "{complaint}");
}

#[test]
fn names_the_library_and_never_a_flag() {
    let total = "@import Table; @init type Shelf; function total(m: Table Shelf int): int;
        axiom forall m: Table Shelf int, s: Shelf :: total(m[s := m[s] + 1]) == total(m) + 1;
        @variables var on: Table Shelf int; @invariant total(on) >= 0;
        @operations procedure put(s: Shelf) { on[s] := on[s] + 1; }";
    let cubes = "@variables var a, b, c: int; @invariant a * a * a + b * b * b + c * c * c != 33;
        @operations procedure put(x: int, y: int, z: int) { a, b, c := x, y, z; }";
    let made_up = GOOD.replace("loaves > 0", "sum(loaves) > 0");
    let unseen = format!("@import OrSet;\n{}", GOOD.replace("loaves > 0", "orHolds(loaves)"));
    let script = [total, cubes, &made_up, &unseen].map(says).into();
    let requests = draft(script, &["--timeout", "0.2"]).2;
    let expected = [
        "If `total` is a total or a count",
        "could not decide safety of put",
        "`@import Aggregates;`",
        "function orAdd",
    ];
    assert_eq!(requests.len(), 5);
    for (request, part) in requests[1..].iter().zip(expected) {
        let feedback = request.last_message();
        assert!(feedback.contains(part) && !feedback.contains("--timeout"), "{feedback}");
    }
}

#[test]
fn names_the_conjunct_that_the_invariant_lacks_and_in_the_end_adds_it() {
    let weak = "@variables var loaves, held: int; @invariant loaves >= 0;
        @start loaves == 0 && held == 0; @operations
        procedure sell() requires loaves > 0; { loaves, held := loaves - 1, held + 1; }
        procedure bake() { loaves := loaves + 1; }
        procedure refund() { loaves, held := loaves + held, 0; }";
    let (_, run, requests) = draft(vec![says(weak), says("")], &["--rounds=2", "--format=json"]);
    let edit = "add `held >= 0` to `@invariant`";
    assert!(requests[1].last_message().contains(edit), "{}", requests[1].last_message());
    let document = run.exits(0).json();
    assert_eq!(document["edits"], json!([edit]));
    assert_eq!(document["history"][1]["outcome"], "the reply was empty");
}

#[test]
fn mutates_the_best_draft_after_ten_rounds() {
    let near = says(&GOOD.replace("loaves > 0", "loaves >= 0"));
    let script = std::iter::once(near).chain((0..9).map(|_| says("I cannot."))).collect();
    let (_, run, requests) = draft(script, &["--format", "json"]);
    let document = run.exits(0).json();
    assert_eq!((requests.len(), &document["spec"]), (10, &json!(GOOD)));
    assert_eq!(document["edits"], json!(["change `loaves >= 0` to `loaves > 0`"]));
    assert_eq!(document["questions"], json!([]));
}

#[test]
fn saves_and_marks_a_draft_that_never_passes() {
    let script = vec![says(&format!("Your key is {KEY}.")), says("")];
    let (folder, run, _) = draft(script, &["--rounds", "2", "--output", "out.spec"]);
    run.exits(1);
    let saved = folder.read("out.spec");
    assert!(saved.starts_with("// NOT VERIFIED") && saved.ends_with("is [key].\n"), "{saved}");
}

#[test]
fn the_best_draft_is_on_disk_before_the_next_round() {
    let faulty = GOOD.replace("loaves > 0", "true");
    let server = Server::start(vec![says(&faulty), says("No."), Step::Stall]);
    let folder = Folder::with(&[("idea.txt", BAKERY)]);
    let mut command = server.command(&folder, &["--output", "out.spec"]);
    let mut child = command.stderr(Stdio::null()).spawn().unwrap();
    let asked = (0..3).all(|_| server.requests.recv_timeout(Duration::from_secs(60)).is_ok());
    child.kill().unwrap();
    child.wait().unwrap();
    let marker = "// NOT VERIFIED: sell breaks the invariant on its own";
    assert_eq!((asked, folder.read("out.spec")), (true, format!("{marker}\n\n{faulty}")));
}

#[test]
fn when_the_time_is_up_it_gives_what_it_has_and_does_not_call_it_passed() {
    let options = ["--budget", "1.5", "--format", "json"];
    let stalled = Step::OnComparison(Step::Stall.into());
    for script in [vec![says("@variables var"), Step::Stall], vec![says(GOOD), stalled]] {
        let run = draft(script, &options).1.exits(3);
        assert!(run.stderr.contains("The time ran out after 1.5 s"), "{}", run.stderr);
        assert_eq!(run.json()["out_of_time"], true);
        assert!(run.json()["spec"].as_str().unwrap().starts_with("// NOT VERIFIED"), "{run:?}");
    }
    let run = draft(vec![Step::Stall], &["--budget", "0.2"]).1.exits(3);
    assert!(run.stderr.contains("before the first reply"), "{}", run.stderr);
    let later = Step::Send("429 Later\r\nRetry-After: 100", String::new());
    let run = draft(vec![later], &["--budget", "50"]).1.exits(3);
    assert!(run.stderr.contains("leaves no time to try again"), "{}", run.stderr);
}

#[test]
fn refuses_bad_usage_before_any_request() {
    let cases = [
        (["--output", "idea.txt"], "one of the inputs"),
        (["--output", "no/out.spec"], "no such folder"),
        (["--source", "none.py"], "no such file"),
    ];
    for (options, part) in cases {
        let (_, run, requests) = draft(Vec::new(), &options);
        assert!(run.exits(2).stderr.contains(part) && requests.is_empty(), "{part}");
    }
    let folder = Folder::with(&[("idea.txt", "A bakery.")]);
    for options in [&[][..], &["--endpoint", "not a URL"]] {
        let run = folder.cec(&[&["draft", "idea.txt", "--model", "tiny"], options].concat());
        assert!(run.exits(2).stderr.contains("--endpoint"));
    }
}
