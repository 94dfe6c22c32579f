//! Transactions on one database. PostgreSQL is the judge of each story and each fix.

use itertools::Itertools;
use serde_json::{Value, json};

use crate::postgres::Postgres;
use crate::support::{Folder, Run, cec, files_in, project_file};

const LEVELS: [&str; 3] = ["read_committed", "repeatable_read", "serializable"];
const TILL: &str = "@variables var cash: int;\n@invariant cash >= 0;\n@start cash == 2;\n@operations\n\
    procedure take()\n    requires cash > 0;\n{ cash := cash - 1; }\n";

/// The conflicts that the head of a spec lists for a level.
fn claimed(path: &str, level: &str) -> Vec<String> {
    let (text, prefix) = (project_file(path), format!("// {level}:"));
    let listed =
        text.lines().filter_map(|line| line.strip_prefix(&prefix)).flat_map(|it| it.split(','));
    listed.map(|pair| pair.trim().to_owned()).filter(|pair| !pair.is_empty()).collect()
}

fn conflicts(report: &Value) -> Vec<String> {
    let names = |it: &Value| {
        it["operations"].as_array().unwrap().iter().map(|it| it.as_str().unwrap()).join(" ")
    };
    report["conflicts"].as_array().unwrap().iter().map(names).collect()
}

fn on(text: &str, args: &[&str]) -> Run {
    Folder::with(&[("a.spec", text)]).cec(&[&args[..1], &["a.spec"], &args[1..]].concat())
}

fn codes(text: &str, store: &str) -> Vec<String> {
    let report = on(text, &["check", "--store", store, "--format", "json"]).json();
    report["diagnostics"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it["code"].as_str().unwrap().into())
        .collect()
}

#[test]
fn each_level_has_the_conflicts_that_a_spec_lists() {
    for (path, level) in files_in("tests/database", "spec").iter().cartesian_product(LEVELS) {
        let (report, expected) = (
            cec(&["check", path, "--store", level, "--format", "json"]).json(),
            claimed(path, level),
        );
        let result = if expected.is_empty() { "safe" } else { "conflicts" };
        assert_eq!(
            (report["result"].as_str().unwrap(), conflicts(&report)),
            (result, expected),
            "{path} {level}"
        );
    }
}

#[test]
fn boogie_agrees_with_a_proof_and_with_a_race() {
    for (name, code) in [("version_that_only_grows", 0), ("update_misses_a_row", 1)] {
        let path = format!("tests/database/{name}.spec");
        cec(&["check", &path, "--store", "read_committed", "--backend", "boogie"]).exits(code);
    }
}

#[test]
fn each_story_goes_wrong_on_postgresql_and_not_with_its_fix() {
    let server = Postgres::start();
    for (path, level) in files_in("tests/database", "spec").iter().cartesian_product(LEVELS) {
        for pair in claimed(path, level).iter().map(|pair| pair.replace(' ', ",")) {
            let race = ["emit", path, "--store", level, "--to", "isolationtester", "--only", &pair];
            for (more, has_harm) in [(&[][..], true), (&["--fixed"], false)] {
                let output = server.isolationtester(&cec(&[&race, more].concat()).exits(0).stdout);
                assert_eq!(
                    Postgres::outcome(&output),
                    Some(has_harm),
                    "{path} {level} {pair} {more:?}\n{output}"
                );
                let errors = output.lines().filter(|line| line.starts_with("ERROR"));
                let causes =
                    ["refused", "could not serialize", "violates", "deadlock", "is aborted"];
                for error in errors {
                    assert!(
                        !has_harm && causes.iter().any(|it| error.contains(it)),
                        "{path} {level}\n{output}"
                    );
                }
            }
        }
    }
}

#[test]
fn the_cheapest_fix_is_proposed() {
    for (name, level, kinds, sql) in [
        ("hermitage_lost_update", "read_committed", ["row_lock"], "FOR UPDATE"),
        ("hermitage_read_skew", "read_committed", ["isolation"], "REPEATABLE READ"),
        ("overlapping_stays", "read_committed", ["constraint"], "EXCLUDE USING gist"),
        ("orphaned_child", "repeatable_read", ["constraint"], "FOREIGN KEY"),
        ("hermitage_predicate_skew", "read_committed", ["advisory_lock"], "pg_advisory_xact_lock"),
        ("hermitage_predicate_skew", "repeatable_read", ["isolation"], "SERIALIZABLE"),
    ] {
        let path = format!("tests/database/{name}.spec");
        let report = cec(&["locks", &path, "--store", level, "--format", "json"]).exits(0).json();
        let found = report["fixes"].as_array().unwrap().iter().map(|it| it["kind"].clone());
        assert_eq!(found.collect_vec(), kinds, "{name} {level}");
        assert!(report["fixes"].to_string().contains(sql), "{}", report["fixes"]);
        let may_fail_to_serialize = report["retry"].as_array().unwrap().contains(&json!("40001"));
        assert!(may_fail_to_serialize || level == "read_committed");
    }
}

#[test]
fn the_field_of_an_optional_record_is_a_column() {
    let text = "@store repeatable_read; @import Table, Option;
        @init type Site; type Job; datatype Order { Order(site: Site, size: int) }
        @variables var open: Table Site bool; var jobs: Table Job (Option Order);
        @invariant forall j: Job :: jobs[j] is Some ==> open[jobs[j]->value->site];
        @operations
        procedure plan({:fresh} j: Job, s: Site) requires open[s]; { jobs[j] := Some(Order(s, 1)); }
        procedure close(s: Site) requires forall j: Job :: jobs[j] is Some ==> jobs[j]->value->site != s;
        { open[s] := false; }";
    let report = on(text, &["locks", "--format", "json"]).exits(0).json();
    let expected = r#"ALTER TABLE "job" ADD FOREIGN KEY ("site") REFERENCES "site" ("id");"#;
    assert_eq!(report["fixes"][0]["sql"], json!([expected]));
}

#[test]
fn under_a_snapshot_an_insert_misses_a_row_that_has_come_and_gone() {
    let text = "@store repeatable_read; @import Table; @init type Job;
        @variables var running, done: Table Job bool;
        @invariant forall j: Job :: !(running[j] && done[j]);
        @operations procedure begin(j: Job) requires !running[j] && !done[j]; { running[j] := true; }
        procedure finish(j: Job) requires running[j]; { running[j] := false; done[j] := true; }";
    let report = on(text, &["check", "--format", "json"]).exits(1).json();
    assert_eq!(report["result"], "conflicts");
    let refusal = on(text, &["emit", "--to", "isolationtester"]).exits(2).stderr;
    assert!(refusal.contains("others have inserted and deleted"), "{refusal}");
    // It is safe if nothing else changes meanwhile, or if no row goes.
    on(&text.replace(" done[j] := true;", ""), &["check"]).exits(0);
    let stays =
        text.replace("running[j] := false;", "").replace("!(running[j] && done[j])", "true");
    on(&stays, &["check"]).exits(0);

    let output = Postgres::start().isolationtester(
        "setup { CREATE TABLE running (job int PRIMARY KEY); }
        teardown { DROP TABLE running; }
        session late
        step look { BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT FROM running; }
        step insert { INSERT INTO running VALUES (1); COMMIT; }
        session others
        step come { INSERT INTO running VALUES (1); }
        step go { DELETE FROM running; }
        step outcome { SELECT EXISTS (SELECT FROM running) AS harm; }
        permutation look come go insert outcome\n",
    );
    assert_eq!(Postgres::outcome(&output), Some(true), "{output}");
}

#[test]
fn a_write_that_equality_ignores_still_holds_its_row() {
    let text = "@store read_committed; @init type Tally = int;
        @variables var counting: bool; var hits: Tally; var limit, used: int;
        @equals Tally @as true; @equals int @as @this == @other;
        @invariant used <= limit;
        @operations procedure count() { counting := true; }
        procedure lower() requires {:locked} limit > used;
        { if (counting) { hits := hits + 1; } limit := limit - 1; }
        procedure take() requires counting;
        { hits := hits + 1; if (limit > used) { used := used + 1; } }";
    assert_eq!(conflicts(&on(text, &["check", "--format", "json"]).json()), ["count lower"]);
}

#[test]
fn written_fixes_make_a_spec_safe_and_are_written_once() {
    for (path, level) in files_in("tests/database", "spec").iter().cartesian_product(&LEVELS[..2]) {
        if claimed(path, level).is_empty() {
            continue;
        }
        let folder = Folder::with(&[("a.spec", &project_file(path))]);
        folder.cec(&["locks", "a.spec", "--store", level, "--write"]).exits(0);
        let written = folder.read("a.spec");
        assert!(written.contains(&format!("@store {level};")), "{written}");
        folder.cec(&["check", "a.spec"]).exits(0);
        folder.cec(&["locks", "a.spec", "--write"]).exits(0);
        assert_eq!(folder.read("a.spec"), written);
    }
}

#[test]
fn an_operation_may_have_a_level_of_its_own() {
    let mixed = |one: &str, other: &str| {
        format!(
            "@store read_committed; @variables var a, b: int; @invariant a + b >= 0; @operations\n\
             procedure one() isolation {one}; requires a + b > 0; {{ a := a - 1; }}\n\
             procedure other() isolation {other}; requires a + b > 0; {{ b := b - 1; }}"
        )
    };
    on(&mixed("serializable", "serializable"), &["check"]).exits(0);
    let report = on(&mixed("serializable", "repeatable_read"), &["check", "--format", "json"])
        .exits(1)
        .json();
    assert_eq!(conflicts(&report), ["one other"]);
}

#[test]
fn a_call_whose_own_statements_are_in_doubt_is_proved_against_no_writer() {
    let text = "@store read_committed; @import Table; @init type Key; @variables var on: Table Key bool;
        @operations procedure raise(k: Key) { on[k] := true; }
        procedure copy(k: Key, j: Key) requires !on[k]; { on := (lambda x: Key :: false); on[k] := on[j]; }";
    assert_eq!(conflicts(&on(text, &["check", "--format", "json"]).json()), ["raise copy"]);
}

#[test]
fn a_story_is_an_interleaving_in_every_format() {
    let check =
        |format| on(TILL, &["check", "--store", "read-committed", "--format", format]).exits(1);
    let report = check("json").json();
    let story =
        report["checks"].as_array().unwrap().iter().find(|it| it["status"] == "refuted").unwrap();
    let steps = story["counterexample"]["interleaving"].as_array().unwrap().iter();
    assert_eq!(
        steps
            .map(|it| format!("{} {}", it["transaction"], it["statement"].as_str().unwrap()))
            .join(", "),
        "1 requires cash > 0, 2 requires cash > 0, 2 writes cash, 2 commit, 1 writes cash, 1 commit"
    );
    assert!(report["checks"].as_array().unwrap().iter().all(|it| it["kind"] != "commutativity"));
    assert!(
        ["T1", "T2", "requires cash &#62; 0"].iter().all(|it| check("html").stdout.contains(it))
    );
    assert!(on(TILL, &["check"]).exits(1).stdout.contains("--store read_committed"));
}

#[test]
fn what_is_no_transaction_is_refused_and_what_gives_nothing_is_warned_of() {
    let with = |operation: &str| {
        format!(
            "@import Table; @variables var m: Table int int; @operations procedure p{operation}"
        )
    };
    for (operation, store, code) in [
        ("() requires x > 0; let x = m[0]; { m[0] := x; }", "read_committed", "statement-order"),
        ("() let x = m[0]; acquires l(x); { m[0] := x; }", "read_committed", "statement-order"),
        ("() modifies m; ensures m[0] > old(m[0]);", "read_committed", "needs-body"),
        ("() requires {:locked} m[m[0]] > 0; { m[0] := 1; }", "read_committed", "unnamed-rows"),
        ("() requires {:locked} m[0] > 0; { m[0] := 1; }", "causal", "other-store"),
        ("({:replica} r: int) { m[r] := 1; }", "serializable", "other-store"),
    ] {
        assert_eq!(codes(&with(operation), store), [code], "{operation}");
    }
    let sum = "@import Table; @variables var m: Table bool int; @invariant {:enforced} m[true] + m[false] > 0; @operations";
    assert!(
        codes(&format!("{sum} procedure p() {{ }}"), "read_committed")
            .contains(&"unenforceable".into())
    );
    let run = on(TILL, &["emit", "--to", "isolationtester"]).exits(2);
    assert!(run.stderr.contains("pass `--store`"), "{}", run.stderr);
}

#[test]
fn simulate_races_transactions() {
    let simulate = |text: &str, level| {
        on(text, &["simulate", "--store", level, "--steps", "500", "--format", "json"])
    };
    let broken = simulate(TILL, "read_committed").exits(1).json();
    assert_eq!(
        (&broken["result"], &broken["failure"]["states"][0]["state"]),
        (&json!("broken"), &json!({"cash": -1}))
    );
    simulate(TILL, "repeatable_read").exits(0);
    simulate(&TILL.replace("requires", "requires {:locked}"), "read_committed").exits(0);

    let lost = project_file("tests/database/hermitage_lost_update.spec");
    assert_eq!(simulate(&lost, "read_committed").exits(1).json()["result"], "wrong-result");
    // On replicas these writes diverge.
    simulate(&project_file("tests/database/hermitage_write_cycle.spec"), "read_committed").exits(0);
    simulate(&project_file("tests/database/hermitage_write_skew.spec"), "serializable").exits(0);
}

#[test]
fn the_other_commands_take_a_spec_with_a_store() {
    let text =
        format!("@store read_committed;\n{}", TILL.replace("requires", "requires {:locked}"));
    for command in ["fmt", "mine", "repair", "interface", "emit"] {
        on(&text, &[command]).exits(0);
    }
}
