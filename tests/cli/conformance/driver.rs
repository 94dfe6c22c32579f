//! `cec test --driver`, on services that answer.

use std::process::Command;

use itertools::Itertools;
use serde_json::{Value, json};

use crate::postgres::Postgres;
use crate::support::{Folder, PROGRAM, ROOT, Run, project_file, snapshot};

const TILL: &str = "@import Table;
@init type Client;
@variables var balances: Table Client int;
@invariant forall c: Client :: balances[c] >= 0;
@start allAre(balances, 0);
@operations
procedure deposit(client: Client, amount: int)
    requires 0 < amount && amount <= 1000;
{ balances[client] := balances[client] + amount; }
procedure withdraw(client: Client, amount: int)
    requires 0 < amount && amount <= balances[client];
{ balances[client] := balances[client] - amount; }
";

fn till(spec: &str, fault: &str, format: &str) -> Run {
    let driver = format!("python3 '{ROOT}/tests/drivers/till.py' {fault}");
    Folder::with(&[("till.spec", spec)]).cec(&[
        "test",
        "till.spec",
        "--driver",
        &driver,
        "--format",
        format,
    ])
}

/// `answer` is Python that defines the function of that name.
fn script(spec: &str, answer: &str) -> Run {
    let driver = format!(
        "import json, sys\n{answer}\nfor line in sys.stdin:\n    \
         print(json.dumps(answer(json.loads(line))), flush=True)\n"
    );
    let folder = Folder::with(&[("a.spec", spec), ("driver.py", &driver)]);
    folder.cec(&["test", "a.spec", "--driver", "python3 driver.py", "--format", "json"])
}

/// Such as `+deposit 1`, for an accepted call and its amount.
fn story(document: &Value) -> Vec<String> {
    let calls = document["failure"]["history"].as_array().unwrap().iter().map(|call| {
        let sign = if call["accepted"] == true { '+' } else { '-' };
        format!("{sign}{} {}", call["operation"].as_str().unwrap(), call["arguments"]["amount"])
    });
    calls.collect()
}

#[test]
fn a_right_service_passes_and_every_clause_and_race_is_reached() {
    let document = till(TILL, "none", "json").exits(0).json();
    assert_eq!(document["result"], "nothing-found");
    let operations = document["operations"].as_array().unwrap();
    let clauses = operations.iter().flat_map(|it| it["requires"].as_array().unwrap()).collect_vec();
    assert!(clauses.len() == 4 && clauses.iter().all(|it| it["missed"] != 0), "{document}");
    let races = document["races"].as_array().unwrap();
    let conflict = races.iter().filter(|it| it["conflicts"] == true).exactly_one().unwrap();
    assert_eq!(conflict["operations"], json!(["withdraw", "withdraw"]));
    assert_ne!(conflict["trials"], 0);
}

#[test]
fn a_bound_that_is_off_by_one_is_found_on_either_side() {
    let lax = till(TILL, "overdraws", "json").exits(1).json();
    assert_eq!((&lax["result"], story(&lax)), (&json!("deviates"), vec!["+withdraw 1".into()]));
    assert_eq!(
        lax["failure"]["violated"],
        json!({ "text": "amount <= balances[client]", "line": 11 })
    );
    let strict = till(TILL, "refuses_the_limit", "json").exits(1).json();
    assert_eq!(story(&strict), ["-deposit 1000"]);
}

#[test]
fn a_forgotten_write_is_told_with_both_values() {
    let run = till(TILL, "forgets", "text").exits(1);
    let (story, _counts) = run.stdout.split_once("\nseed 1,").unwrap();
    snapshot("test", "forgotten_write", story);
}

#[test]
fn a_missing_lock_is_a_race_even_if_no_variable_is_read() {
    let document = till(TILL, "no_lock --blind", "json").exits(1).json();
    assert_eq!([&document["result"], &document["unread"]], [&json!("races"), &json!(["balances"])]);
    assert_eq!(story(&document), ["+deposit 1", "+withdraw 1", "+withdraw 1"]);
    let history = document["failure"]["history"].as_array().unwrap();
    assert_eq!(
        history.iter().map(|it| it["concurrent"] == true).collect_vec(),
        [false, true, true]
    );
    assert_ne!(history[1]["driver"], history[2]["driver"]);
}

#[test]
fn a_check_that_may_go_stale_is_no_race() {
    let lenient = TILL.replace("@invariant forall c: Client :: balances[c] >= 0;", "").replace(
        "0 < amount && amount <= balances[client];",
        "0 < amount; requires {:origin} amount <= balances[client];",
    );
    let document = till(&lenient, "no_lock", "json").exits(0).json();
    let races = document["races"].as_array().unwrap();
    assert!(
        races
            .iter()
            .any(|it| it["operations"] == json!(["withdraw", "withdraw"]) && it["trials"] != 0)
    );
}

#[test]
fn without_a_start_the_service_must_load_the_state() {
    let anywhere = TILL.replace("@start allAre(balances, 0);", "");
    let document = till(&anywhere, "ignores_the_start", "json").exits(1).json();
    assert!(
        document["failure"]["message"].as_str().unwrap().contains("does not begin in the state")
    );
    assert_eq!(document["failure"]["differences"][0]["actual"], "0");
    assert_eq!(till(&anywhere, "no_lock", "json").exits(1).json()["result"], "races");
}

#[test]
fn sarif_points_at_the_clause() {
    let log = till(TILL, "overdraws", "sarif").exits(1).json();
    let (run, result) = (&log["runs"][0], &log["runs"][0]["results"][0]);
    assert_eq!([&result["ruleId"], &run["artifacts"][0]["properties"]["result"]], ["deviates"; 2]);
    assert_eq!(run["artifacts"][0]["location"]["uri"], "till.spec");
    assert_eq!(result["locations"][0]["physicalLocation"]["region"]["startLine"], 11);
    assert!(run["tool"]["driver"]["rules"][0]["help"]["text"].is_string());
    let invalid = till("@variables var", "none", "sarif").exits(2).json();
    assert_eq!(invalid["runs"][0]["artifacts"][0]["properties"]["result"], "invalid");
}

/// Keeps a list in a file, which both drivers see.
const SHARED_LIST: &str = "
def answer(request):
    if 'start' in request:
        json.dump([], open('rows', 'w'))
        return {}
    if 'read' in request:
        return {'state': {}}
    rows = json.load(open('rows'))
    accepted = allows(rows, **request['arguments'])
    json.dump(rows + [request['arguments']] * accepted, open('rows', 'w'))
    return {'accepted': accepted}
";

#[test]
fn a_limit_that_takes_many_calls_is_reached() {
    let counter = "@variables var used: int; @start used == 0;
        @operations procedure take() requires used < 50; { used := used + 1; }";
    let document =
        script(counter, &format!("def allows(rows): return len(rows) <= 50{SHARED_LIST}"));
    assert_eq!(story(&document.exits(1).json()).len(), 51);

    let club = "@import Table, Aggregates; @init type User; @variables var member: Table User bool;
        @start allAre(member, false); @operations procedure join(u: User)
        requires !member[u] && countOf(member) < 8; { member[u] := true; }";
    let allows = "def allows(rows, u): return {'u': u} not in rows and len(rows) <= 8";
    let document = script(club, &format!("{allows}{SHARED_LIST}")).exits(1).json();
    assert_eq!(document["failure"]["violated"]["text"], "countOf(member) < 8");
}

#[test]
fn an_operation_that_no_driver_can_follow_is_not_reached_and_not_a_pass() {
    let spec = "@init function price(n: int): int; @variables var due: int; @start due == 0;
        @operations procedure buy(n: int) { due := due + price(n); }";
    let document =
        script(spec, &format!("def allows(rows, n): return True{SHARED_LIST}")).exits(3).json();
    assert_eq!([&document["result"], &document["reason"]], ["unknown", "no call was made"]);
}

/// docs/test.md runs the example as it races, and derives the lock.
#[test]
fn with_its_lock_the_example_on_postgresql_comes_through_its_race() {
    assert!(project_file("examples/rooms/driver.py").lines().count() < 50);
    let (server, mut cec) = (Postgres::start(), Command::new(PROGRAM));
    let driver = "python-with-psycopg -B examples/rooms/driver.py --locked";
    cec.args(["test", "examples/rooms/rooms.spec", "--format", "json", "--driver", driver]);
    let fixed = Run::of(cec.current_dir(ROOT).envs(server.env())).exits(0).json();
    assert_eq!(fixed["races"][0]["operations"], json!(["book", "book"]));
    assert_ne!(fixed["races"][0]["trials"], 0);
}
