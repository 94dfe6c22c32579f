//! `cec simulate`

use serde_json::Value;

use crate::support::{Folder, cec, files_in, project_file, snapshot, wait_until};

const BANK: &str = "specifications/bank.spec";

fn simulate(spec: &str, options: &[&str]) -> crate::support::Run {
    Folder::with(&[("app.spec", spec)]).cec(&[&["simulate", "app.spec"], options].concat())
}

#[test]
#[ignore = "slow"]
fn slow_no_specification_breaks_under_its_proposed_locks() {
    let folder = Folder::with(&[]);
    let file = folder.path().join("restrictions.json").display().to_string();
    for spec in files_in("specifications", "spec") {
        cec(&["locks", &spec, "--output", &file]).exits(0);
        let options = ["--restrictions", &file, "--steps", "1000", "--format", "json"];
        let document = cec(&[&["simulate", &spec], &options[..]].concat()).exits(0).json();
        for operation in document["operations"].as_array().unwrap() {
            assert_ne!(operation["calls"], 0, "{spec} never ran {operation}");
        }
    }
}

#[test]
fn without_locks_every_seed_finds_the_overdraft_and_shrinks_it() {
    for seed in ["1", "2", "3", "4", "5"] {
        let run = cec(&["simulate", BANK, "--steps", "1000", "--seed", seed, "--format", "json"]);
        let document = run.exits(1).json();
        assert_eq!(document["result"], "broken");
        let history = document["failure"]["history"].as_array().unwrap().iter();
        let calls: Vec<&Value> = history.filter(|event| event["operation"].is_string()).collect();
        assert_eq!(calls.len(), 3, "{document}");
        assert!(calls.iter().all(|call| call["arguments"]["amount"] == 1), "{document}");
    }
}

#[test]
fn one_replica_has_no_races_and_that_is_not_called_a_proof() {
    let run = cec(&["simulate", BANK, "--replicas", "1", "--steps", "500"]).exits(0);
    assert!(run.stdout.starts_with("Nothing broke. That is no proof"), "{}", run.stdout);
}

#[test]
fn a_lost_update_is_told_as_a_divergence() {
    let spec = "@variables var hits: int;\n@start hits == 0;\n@operations\n\
        procedure count(n: int) modifies hits; requires n > 0; let seen = hits; ensures hits == seen + n;\n";
    let run = simulate(spec, &[]).exits(1);
    snapshot("simulate", "lost_update", &format!("{spec}\n{}", run.stdout));
    assert_eq!(simulate(spec, &[]).stdout, run.stdout);
}

#[test]
fn an_effect_that_leaves_a_variable_open_diverges() {
    let spec = "@variables var a: int; var b: int; @operations procedure f() modifies a, b; ensures a == old(a) + 1;";
    let document = simulate(spec, &["--format", "json"]).exits(1).json();
    assert_eq!([&document["result"], &document["failure"]["variable"]], ["diverged", "b"]);
}

#[test]
fn the_solver_runs_an_effect_that_is_not_spelt_out() {
    let spec = "@variables var a: int; @invariant a < 6; @start a == 0;
        @operations procedure f() modifies a; ensures 2 * a == 2 * old(a) + 4;";
    let document = simulate(spec, &["--replicas", "1", "--format", "json"]).exits(1).json();
    assert_eq!(document["failure"]["states"][0]["state"]["a"], 6);
}

#[test]
fn the_solver_finds_arguments_that_chance_does_not() {
    let spec = "@variables var open: bool; @invariant !open; @start !open;
        @operations procedure dial(code: int) modifies open; requires 3 * code == 12345; ensures open;";
    assert!(simulate(spec, &[]).exits(1).stdout.contains("dial(4115)"));
}

#[test]
fn what_cannot_be_run_is_unknown() {
    let stuck =
        "@variables var a: int; @operations procedure f() modifies a; ensures a > 0 && a < 0;";
    let run = simulate(stuck, &["--steps", "3"]).exits(3);
    assert!(run.stdout.contains("no outcome was found for the effect of `f`"), "{}", run.stdout);
    let startless = "@variables var a: int; @start a != a; @operations procedure f() ensures true;";
    assert!(simulate(startless, &[]).exits(3).stdout.contains("no start state was found"));
}

#[test]
fn a_trace_that_cannot_be_written_is_an_error_and_spares_the_spec() {
    let bank = project_file(BANK);
    let folder = Folder::with(&[("bank.spec", &bank)]);
    let trace = |path| folder.cec(&["simulate", "bank.spec", "--trace", path]).exits(2).stderr;
    assert!(trace("nowhere/log.jsonl").contains("cannot write nowhere/log.jsonl"));
    assert!(trace("./bank.spec").contains("would overwrite"));
    assert_eq!(folder.read("bank.spec"), bank);
}

#[test]
fn a_constant_map_varies() {
    let text = "@init type Door; const alarmed: [Door]bool; @variables var open: [Door]bool;
        @equals [Door]bool @as @this == @other;
        @invariant forall d: Door :: open[d] ==> !alarmed[d]; @start forall d: Door :: !open[d];
        @operations procedure push(d: Door) modifies open; ensures open == old(open[d := true]);";
    let run = Folder::with(&[("a.spec", text)]).cec(&["simulate", "a.spec", "--format=json"]);
    assert_eq!(run.exits(1).json()["result"], "broken");
}

#[test]
fn runs_are_steered_to_a_race_that_lies_deep() {
    let step = |n: usize| {
        format!(
            "procedure step{n}(o: Order) requires stage[o] == {n}; {{ stage[o] := {n} + 1; }}\n"
        )
    };
    let spec = format!(
        "@import Table; @init type Order; @variables var stage: Table Order int; var paid: Table Order int;
        @invariant forall o: Order :: paid[o] <= 1; @start allAre(stage, 0) && allAre(paid, 0);
        @operations {}
        procedure pay(o: Order) requires stage[o] == 14 && paid[o] == 0; {{ paid[o] := paid[o] + 1; }}
        procedure drop(o: Order) {{ stage[o] := -1; }}",
        (0..14).map(step).collect::<String>()
    );
    let lock = serde_json::json!([{ "lock": "order", "key": ["o"] }]);
    let locked = (0..14).map(|n| format!("step{n}")).chain(["drop".into()]);
    let locks: serde_json::Map<_, _> = locked.map(|name| (name, lock.clone())).collect();
    let locks = serde_json::json!({ "format": 1, "operations": locks }).to_string();
    let folder = Folder::with(&[("a.spec", &spec), ("locks.json", &locks)]);
    let run = folder.cec(&["simulate", "a.spec", "--locks", "locks.json"]).exits(1);
    assert!(run.stdout.starts_with("broken: forall o: Order :: paid[o] <= 1"), "{}", run.stdout);
}

#[test]
fn a_budget_ends_runs_that_have_no_limit_on_their_steps() {
    let options =
        ["--replicas", "1", "--steps", "1000000000000", "--budget", "0.2", "--format", "json"];
    let document = cec(&[&["simulate", BANK], &options[..]].concat()).exits(0).json();
    assert_eq!(document["result"], "nothing-found");
    assert_ne!(document["steps"], 0);
}

#[test]
fn an_interrupt_leaves_a_trace_of_whole_lines() {
    let folder = Folder::with(&[("bank.spec", &project_file(BANK)), ("log", "")]);
    let args = ["simulate", "bank.spec", "--replicas", "1", "--budget", "600", "--trace", "log"];
    let mut child = folder.command(&args).spawn().unwrap();
    wait_until("nothing is written", || !folder.read("log").is_empty());
    // SAFETY: `kill` touches no memory, and the child is not reaped yet.
    assert_eq!(unsafe { libc::kill(child.id().try_into().unwrap(), libc::SIGINT) }, 0);
    assert_eq!(child.wait().unwrap().code(), Some(130));
    let log = folder.read("log");
    assert!(log.ends_with('\n'), "{:?}", log.lines().last());
    log.lines().for_each(|line| drop(serde_json::from_str::<Value>(line).unwrap()));
}
