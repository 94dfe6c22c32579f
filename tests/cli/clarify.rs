//! `cec clarify`

use std::fs::File;
use std::io::{Read, Write};
use std::os::fd::FromRawFd;
use std::ptr::null_mut;

use serde_json::Value;

use crate::support::{Folder, snapshot};

const JAR: &str = "@variables
var coins: int;

@invariant
coins >= 0;

@operations
procedure take(n: int)
    modifies coins;
    requires n <= coins;
    ensures coins == old(coins) - n;
";

fn findings(text: &str) -> Value {
    let args = ["clarify", "a.spec", "--format", "json", "--questions", "50"];
    Folder::with(&[("a.spec", text)]).cec(&args).exits(0).json()
}

fn examples(findings: &Value) -> Vec<String> {
    let questions = findings["questions"].as_array().unwrap().iter();
    questions.map(|question| question["example"].as_str().unwrap().to_owned()).collect()
}

/// Runs `cec clarify a.spec` on a terminal at which `keys` are typed, and gives what it shows.
fn on_terminal(folder: &Folder, keys: &str) -> String {
    let (mut near, mut far) = (0, 0);
    // SAFETY: on success both are new descriptors that nothing else owns.
    let (mut user, terminal) = unsafe {
        assert_eq!(libc::openpty(&mut near, &mut far, null_mut(), null_mut(), null_mut()), 0);
        (File::from_raw_fd(near), File::from_raw_fd(far))
    };
    user.write_all(keys.as_bytes()).unwrap();
    let mut command = folder.command(&["clarify", "a.spec"]);
    command.stdin(terminal.try_clone().unwrap()).stdout(terminal.try_clone().unwrap());
    assert!(command.status().unwrap().success());
    // Another test's child may hold the terminal open, so the end of the output is marked.
    (&terminal).write_all(b"\0").unwrap();
    let shown = std::io::BufReader::new(user).bytes().map(Result::unwrap);
    String::from_utf8(shown.take_while(|&byte| byte != 0).collect()).unwrap()
}

#[test]
fn asks_about_boundaries() {
    let folder = Folder::with(&[("jar.spec", JAR)]);
    let run = folder.cec(&["clarify", "jar.spec"]).exits(0);
    snapshot("clarify", "jar", &format!("{JAR}\n{}", run.stdout));
    assert_eq!(folder.read("jar.spec"), JAR);
}

const RIDES: &str = "@import Table;
@init
type Ride, Rider;
datatype Stage { Unused, Booked, Done, Cancelled }
@variables
var stage: Table Ride Stage;
var rider: Table Ride Rider;
var fare, stars, tips: Table Ride int;
@invariant
forall r: Ride :: stage[r] is Done <==> fare[r] > 0;
forall r: Ride :: 0 <= stars[r] && stars[r] <= 5;
@start
allAre(stage, Unused) && allAre(fare, 0) && allAre(stars, 0);
@operations
procedure book(r: Ride, u: Rider) requires stage[r] is Unused; { stage[r], rider[r] := Booked, u; }
procedure cancel(r: Ride, u: Rider) requires stage[r] is Booked; { stage[r] := Cancelled; }
procedure finish(r: Ride, n: int) requires stage[r] is Booked && n > 0; { stage[r], fare[r] := Done, n; }
procedure rate(r: Ride, n: int) requires stage[r] is Done && 1 <= n && n <= 5; { stars[r] := n; }
procedure tip(r: Ride) requires stage[r] != Unused; { tips[r] := tips[r] + 1; }
";

#[test]
fn asks_only_where_the_spec_is_silent_and_states_the_deciding_fact() {
    let run = Folder::with(&[("rides.spec", RIDES)]).cec(&["clarify", "rides.spec"]).exits(0);
    snapshot("clarify", "rides", &format!("{RIDES}\n{}", run.stdout));
}

#[test]
fn does_not_ask_about_a_situation_that_no_run_meets() {
    let text =
        "@variables var live, locked: bool; var edits: int; @start !live && !locked; @operations
        procedure publish() requires !live && !locked; { live := true; }
        procedure lock() requires !live && !locked; { locked := true; }
        procedure draft() requires !locked; { edits := edits + 1; }
        procedure amend() requires live; { edits := edits + 1; }";
    let asks = |text: &str| {
        examples(&findings(text)).iter().any(|it| it.contains("given locked;\n    given live;"))
    };
    assert!(asks(&text.replace("@start !live && !locked;", "")));
    assert!(!asks(text));
}

#[test]
fn says_when_the_time_is_up() {
    let folder = Folder::with(&[("a.spec", JAR)]);
    let run = folder.cec(&["clarify", "a.spec", "--budget", "0.001"]);
    assert!(run.stdout.contains("this answer is partial"), "{run:?}");
}

#[test]
fn asks_first_about_an_effect_with_several_outcomes() {
    let text = format!("{JAR} procedure tip() modifies coins; ensures coins > old(coins);");
    let first = &findings(&text)["questions"][0];
    assert_eq!((&first["operation"], &first["open"]), (&"tip".into(), &true.into()));
    assert_eq!(first["outcomes"][0]["outcome"], "expect coins == 1;");
    assert_eq!(first["outcomes"][1]["outcome"], "expect coins == 2;");
}

#[test]
fn asks_about_the_same_key_twice() {
    let text = "@import Table; @init type Town; @variables var road: Table Town (Table Town bool);
        @operations procedure pave(a: Town, b: Town) modifies road;
        ensures road == putAt(old(road), a, b, true);";
    assert!(examples(&findings(text))[0].contains("call pave(Town1, Town1);"));
}

#[test]
fn asks_who_may_call_and_whether_a_number_adds_up() {
    let text = "@init type User; @variables var owner: User; var limit: int;
        @operations procedure grant(u: User, n: int) modifies limit; ensures limit == n;";
    let found = findings(text).to_string();
    for reading in ["add `requires owner == u;`", "add `n` to `limit`"] {
        assert!(found.contains(reading), "{found}");
    }
}

#[test]
fn answers_as_written_hold_and_end_the_questions() {
    let (mut text, mut asked) = (format!("{JAR}@examples\n"), Vec::new());
    loop {
        let found = findings(&text);
        assert_eq!(found["contradicted"], serde_json::json!([]), "{text}");
        let Some(example) = examples(&found).first().cloned() else { break };
        assert!(!asked.contains(&example) && asked.len() < 8, "{text}{example}");
        asked.push(example);
        text += found["questions"][0]["outcomes"][0]["example"].as_str().unwrap();
    }
    assert!(asked.len() > 1);
}

#[test]
fn another_version_counts_as_a_reading() {
    let other = JAR.replace("old(coins) - n", "(if n == 7 then 0 else old(coins) - n)");
    let folder = Folder::with(&[("a.spec", JAR), ("b.spec", &other)]);
    let run = folder.cec(&["clarify", "a.spec", "--reading", "b.spec"]).exits(0);
    assert!(run.stdout.contains("call take(7);") && run.stdout.contains("as in b.spec"), "{run:?}");
}

#[test]
fn a_terminal_adds_answers_which_repair_then_meets() {
    let folder = Folder::with(&[("a.spec", JAR)]);
    let before = findings(JAR);
    let shown = on_terminal(&folder, "9\n2\nq\n");
    assert!(!shown.contains("Question 2"), "{shown}");
    assert!(shown.contains("Added 1 to `@examples` in a.spec."), "{shown}");
    let answer = before["questions"][0]["outcomes"][1]["example"].as_str().unwrap();
    assert_eq!(folder.read("a.spec"), format!("{JAR}\n@examples\n\n{answer}"));
    assert_eq!(findings(&folder.read("a.spec"))["contradicted"][0], "take");

    folder.cec(&["repair", "a.spec", "--write"]).exits(0);
    let after = findings(&folder.read("a.spec"));
    assert_eq!(after["contradicted"], serde_json::json!([]));
    assert!(!examples(&after).contains(&examples(&before)[0]));
}

#[test]
fn names_an_operation_that_is_faulty() {
    assert_eq!(findings(JAR)["faulty"], serde_json::json!([]));
    let stuck = JAR.replace("old(coins)", "coins");
    assert_eq!(findings(&stuck)["faulty"], serde_json::json!(["take"]));
}

#[test]
fn an_example_states_the_functions_that_its_outcome_rests_on() {
    let text = "@init type Parcel; function fragile(p: Parcel): bool;
        @variables var padded: bool; var count: int; @operations
        procedure load(p: Parcel, n: int) modifies count;
            requires fragile(p) ==> padded;
            ensures count == old(count) + n;
";
    let found = findings(text);
    let questions = found["questions"].as_array().unwrap();
    let answers: String =
        questions.iter().map(|it| it["outcomes"][0]["example"].as_str().unwrap()).collect();
    assert!(answers.contains("fragile(Parcel1)"), "{answers}");
    assert_eq!(
        findings(&format!("{text}@examples\n{answers}"))["contradicted"],
        serde_json::json!([])
    );
}

#[test]
fn asks_whether_to_refuse_what_the_effect_clamps() {
    let clamping = JAR
        .replace("n <= coins", "n > 0")
        .replace("old(coins) - n", "old(if n > coins then 0 else coins - n)");
    let found = findings(&clamping).to_string();
    assert!(found.contains("add `requires n <= coins;`"), "{found}");
}
