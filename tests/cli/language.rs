//! Bodies and datatypes, through each command.

use itertools::Itertools;
use serde_json::{Value, json};

use crate::support::{Folder, Run, project_file, snapshot};

fn ferry() -> String {
    project_file("tests/language/ferry.spec")
}

fn run(spec: &str, args: &[&str]) -> Run {
    Folder::with(&[("a.spec", spec)]).cec(&[&args[..1], &["a.spec"], &args[1..]].concat())
}

/// Each check that is not proved, as `status kind operation…`.
fn unproved(spec: &str, backend: &str) -> Vec<String> {
    let report = run(spec, &["check", "--format=json", "--backend", backend]).json();
    assert_ne!(report["result"], "invalid", "{report}");
    let open = report["checks"].as_array().unwrap().iter().filter(|it| it["status"] != "proved");
    let title = |check: &Value| {
        let words = [&check["status"], &check["kind"]].into_iter();
        words
            .chain(check["operations"].as_array().unwrap())
            .map(|it| it.as_str().unwrap())
            .join(" ")
    };
    open.map(title).collect()
}

#[test]
fn both_back_ends_find_the_same_conflicts() {
    let expected = [
        "stability hold hold",
        "commutativity hold hold",
        "commutativity hold expire",
        "stability pay pay",
        "commutativity pay pay",
        "stability pay expire",
        "commutativity pay expire",
    ];
    for backend in ["z3", "boogie"] {
        assert_eq!(
            unproved(&ferry(), backend),
            expected.map(|it| format!("refuted {it}")),
            "{backend}"
        );
    }
}

#[test]
fn a_story_names_the_clause_the_field_and_the_statement() {
    let faulty = ferry().replace("    bookings[i]->status := Paid;\n", "");
    snapshot("language", "named-clause", &run(&faulty, &["check"]).exits(1).stdout);

    let report = run(&faulty, &["check", "--format=json"]).json();
    let mut checks = report["checks"].as_array().unwrap().iter();
    let found = &checks.find(|it| it["status"] == "refuted").unwrap()["counterexample"];
    assert_eq!(found["violated"]["name"], "Only a paid booking has a fare.");
    let car = json!({"constructor": "Some", "fields": {"value": "Car1"}});
    assert_eq!(
        found["states"][1]["variables"]["bookings"]["entries"][0]["value"],
        json!({"constructor": "Booking", "fields": {"status": "Held", "car": car, "fare": 1}})
    );
}

#[test]
fn claims_about_datatypes_get_the_right_verdicts() {
    let declarations = "@import Table, Option;
        @init type Car; datatype Load { Bare, Bulk(tons: int), Cars(on: [Car]bool) }
        datatype Slot { Slot(deck: int, car: Option Car) } const unique one, two: Slot;
        function price(s: Slot): int;";
    let claims = [
        (true, "Bare->tons == Bare->tons"),
        (false, "Bare->tons == 0"),
        (false, "Cars(m)->tons == Bare->tons"),
        (true, "Bare->(tons := n) == Bare && Bulk(1)->(tons := n) == Bulk(n)"),
        (true, "x is Bare || x is Bulk || x is Cars"),
        (true, "x is Bulk ==> x == Bulk(x->tons)"),
        (true, "Cars(m[c := m[c]]) == Cars(m)"),
        (false, "Cars(m[c := true]) == Cars(m)"),
        (true, "one != two"),
        (false, "one->deck != two->deck"),
        (true, "s->deck == n && s->car is None ==> price(s) == price(Slot(n, None))"),
        (false, "price(Slot(n, Some(c))) == price(Slot(n, None))"),
        (false, "forall o: Option int :: o is Some"),
    ];
    let operations = claims.iter().enumerate().map(|(at, (_, claim))| {
        format!(
            "procedure p{at}(x: Load, s: Slot, n: int, c: Car, m: [Car]bool) ensures {claim}; {{}}"
        )
    });
    let spec = format!("{declarations} @operations {}", operations.format("\n"));
    let refuted =
        claims.iter().positions(|(holds, _)| !holds).map(|at| format!("refuted safety p{at}"));
    assert_eq!(unproved(&spec, "both"), refuted.collect_vec());
}

#[test]
fn a_record_can_be_a_key() {
    let spec = "@import Table; @init type Ship; datatype Trip { Trip(ship: Ship, day: int) }
        @variables var seats: Table Trip int; @invariant forall t: Trip :: seats[t] >= 0;
        @operations procedure book(s: Ship, day: int) requires seats[Trip(s, day)] > 0;
        { seats[Trip(s, day)] := seats[Trip(s, day)] - 1; }";
    assert_eq!(unproved(spec, "z3"), ["refuted stability book book"]);
}

#[test]
fn an_origin_let_may_go_stale_but_not_as_the_key_of_a_lock() {
    let spec = |attribute: &str| {
        format!(
            "@variables var rate, takings: int; @invariant rate >= 0 && takings >= 0; @operations
             procedure raise() {{ rate := rate + 1; }}
             procedure sell() let {attribute} fare = rate; {{ takings := takings + fare; }}"
        )
    };
    assert_eq!(unproved(&spec(""), "z3"), ["refuted stability raise sell"]);
    assert_eq!(unproved(&spec("{:origin}"), "z3"), [""; 0]);

    let locks = r#"{"format": 1, "operations": {"sell": [{"lock": "till", "key": ["rate"]}]}}"#;
    let folder = Folder::with(&[("a.spec", &spec("{:origin}")), ("locks.json", locks)]);
    let report = folder.cec(&["check", "a.spec", "--locks=locks.json", "--format=json"]).json();
    assert_eq!(report["result"], "conflicts");
}

#[test]
fn repair_edits_a_statement_or_adds_a_guard_above_the_body() {
    let slip = ferry().replace("->status := Paid", "->status := Held");
    let repaired = run(&slip, &["repair"]).stdout;
    assert!(repaired.contains("+    bookings[i]->status := Paid;"), "{repaired}");

    let unguarded = ferry().replace("bookings[i]->status is Held && fare > 0", "fare > 0");
    let repaired = run(&unguarded, &["repair"]).stdout;
    assert!(repaired.contains("+    requires bookings[i]->car is Some;"), "{repaired}");
}

#[test]
fn a_log_holds_constructors_and_is_read_back() {
    let folder = Folder::with(&[("a.spec", &ferry())]);
    folder.cec(&["simulate", "a.spec", "--replicas=1", "--steps=200", "--trace=log"]).exits(0);
    assert!(folder.read("log").contains(r#""car":"None""#));
    let mined = folder.cec(&["mine", "a.spec", "--trace=log"]).exits(0).stdout;
    assert!(mined.contains("status == Paid ==> bookings[i]->fare > 0;"), "{mined}");

    let start = |booking: Value| json!({"start": {"state": {"bookings": {"b": booking}}}});
    let fields = |status| json!({"status": status, "car": "None", "fare": 0});
    for (booking, complaint) in [
        (json!("Booked"), "expected a `constructor`, one of Booking"),
        (json!({"constructor": "Booking", "fields": {}}), "lack `status`"),
        (json!({"constructor": "Booking", "fields": {"seat": 1}}), "has no field \"seat\""),
        (json!({"constructor": "Booking", "fields": fields("Lost")}), "one of Free, Held, Paid"),
    ] {
        folder.write("bad", start(booking).to_string());
        let Run { stdout, stderr, .. } = folder.cec(&["mine", "a.spec", "--trace=bad"]);
        assert!(stdout.contains(complaint) || stderr.contains(complaint), "{stdout}{stderr}");
    }
}

#[test]
fn the_protocol_of_a_row_follows_its_status() {
    let without_expiry = ferry().split("procedure expire").next().unwrap().to_owned();
    let shown = run(&without_expiry, &["interface", "--per", "Id"]).exits(0).stdout;
    snapshot("language", "protocol", &shown);
}

#[test]
fn fmt_restores_the_layout() {
    let folder = Folder::with(&[("a.spec", &ferry().replace("\n    ", " ").replace("\n{", "{"))]);
    folder.cec(&["fmt", "a.spec"]).exits(0);
    assert_eq!(folder.read("a.spec"), ferry());
}
