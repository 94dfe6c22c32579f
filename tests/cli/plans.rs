//! Lock plans as a team would write them, and coordination that lives in the spec.

use itertools::Itertools;
use serde_json::{Value, json};

use crate::check::titles;
use crate::support::{Folder, Run, cec, project_file, snapshot};

fn run(spec: &str, args: &[&str]) -> Run {
    Folder::with(&[("a.spec", spec)]).cec(&[&args[..1], &["a.spec"], &args[1..]].concat())
}

/// Each line of the plan, as `operation: locks`.
fn lines(report: &str) -> Vec<String> {
    let rows = report.lines().filter_map(|line| line.split_once(" acquires "));
    rows.map(|(name, locks)| format!("{}: {}", name.trim(), locks.split(';').next().unwrap()))
        .collect()
}

fn plan(spec: &str) -> Vec<String> {
    lines(&run(spec, &["locks"]).exits(0).stdout)
}

const CLINICS: &str = "@import Table; @init type Clinic, Doctor, Slip, Code;
    const clinicOf: [Doctor]Clinic;
    @variables var isOpen: Table Clinic bool; var free: Table Doctor int;
    var issuer: Table Slip Clinic; var used: Table Clinic (Table Code bool);
    @invariant forall d: Doctor :: free[d] >= 0;
    @operations
    procedure close(c: Clinic) requires isOpen[c]; { isOpen[c] := false; }
    procedure book(c: Clinic, d: Doctor)
        requires clinicOf[d] == c && isOpen[c] && free[d] > 0;
    { free[d] := free[d] - 1; }
    procedure cash(s: Slip, k: Code) // once for each code
        requires !used[issuer[s]][k];
    { used[issuer[s]][k] := true; }
";

#[test]
fn a_tenant_is_shared_where_a_doctor_will_do_and_scopes_a_code() {
    let expected = [
        "close: clinic(c)",
        "book: shared clinic(c), doctor(d)",
        "cash: clinic_code(issuer[s], k)",
    ];
    assert_eq!(plan(CLINICS), expected);
}

#[test]
fn a_key_is_found_in_an_owner_or_a_constant_before_the_service_is_locked() {
    let spec = |operations: &str| {
        format!(
            "@import Table; @init type Ship, Fleet; const unique Flagship: Ship;
             function fleetOf(s: Ship): Fleet;
             @variables var afloat: Table Ship bool; var signals: int; @operations {operations}"
        )
    };
    let scrap = "procedure scrap(s: Ship)
        requires exists t: Ship :: t != s && afloat[t] && [fleet]; { afloat[s] := false; }";
    assert_eq!(
        plan(&spec(&scrap.replace("[fleet]", "fleetOf(t) == fleetOf(s)"))),
        ["scrap: fleet(fleetOf(s))"]
    );
    let signal = "procedure sink(s: Ship) { afloat[s] := false; }
        procedure signal() requires afloat[Flagship]; { signals := signals + 1; }";
    assert_eq!(plan(&spec(signal)), ["sink: ship(s)", "signal: shared ship(Flagship)"]);

    let report = run(&spec(&scrap.replace("[fleet]", "true")), &["locks"]).exits(0).stdout;
    assert_eq!(lines(&report), ["scrap: global()"]);
    assert!(
        report.contains("`global` is service-wide, since") && report.contains("`afloat`"),
        "{report}"
    );
}

#[test]
fn the_call_that_only_refers_to_an_entity_shares() {
    let spec = "@import Table, Option; @init type Tag, Note;
        @variables var known: Table Tag bool; var uses: Table Tag int;
        @operations
        procedure retire(t: Tag, why: Note) { known[t] := false; }
        procedure use(t: Tag) requires known[t]; { uses[t] := uses[t] + 1; }";
    assert_eq!(plan(spec), ["retire: tag(t)", "use: shared tag(t)"]);
}

#[test]
fn a_let_shows_by_its_name() {
    let spec = "@import Table; @init type Line, Plan;
        @variables var planOf: Table Line Plan; var minutes: Table Plan int; @operations
        procedure talk(l: Line) let p = planOf[l]; requires minutes[p] > 0; { minutes[p] := minutes[p] - 1; }";
    assert_eq!(plan(spec), ["talk: plan(p)"]);
    assert!(run(spec, &["check"]).exits(1).stdout.contains("only if `p != p'`"));
}

#[test]
fn a_service_gets_a_lock_for_each_entity() {
    get_a_lock_for_each_entity(&["warehouse"]);
}

#[test]
#[ignore = "slow"]
fn slow_the_other_services_get_a_lock_for_each_entity() {
    get_a_lock_for_each_entity(&["billing", "hospital"]);
}

fn get_a_lock_for_each_entity(services: &[&str]) {
    for name in services {
        let folder =
            Folder::with(&[("a.spec", &project_file(&format!("benches/services/{name}.spec")))]);
        let report = folder.cec(&["locks", "a.spec", "--write"]).exits(0).stdout;
        assert!(!report.contains("service-wide"), "{report}");
        snapshot("plans", name, &report);
        let checked = folder.cec(&["check", "a.spec"]).exits(0).stdout;
        assert!(!checked.contains("needless-lock") && !checked.contains("deadlock"), "{checked}");
    }
}

#[test]
fn the_fine_grain_makes_no_pair_wait_needlessly() {
    let spec = "@import Table; @init type User;
        @variables var name, age: Table User int; @operations
        procedure rename(u: User, n: int) { name[u] := n; }
        procedure correct(u: User, n: int) { age[u] := n; }";
    let locks =
        |grain| run(spec, &["locks", "--format=json", "--grain", grain]).json()["locks"].clone();
    let (entity, fine) = (locks("entity"), locks("fine"));
    assert_eq!(
        json!([entity["order"], entity["needless_waits"]]),
        json!([["user"], [["rename", "correct"]]])
    );
    assert_eq!(json!([fine["order"], fine["needless_waits"]]), json!([["name", "age"], []]));
}

#[test]
fn writing_adds_only_what_is_missing_and_every_command_honours_it() {
    let partial = CLINICS.replace("close(c: Clinic)", "close(c: Clinic) acquires site(c);");
    let folder = Folder::with(&[("a.spec", &partial)]);
    let report = folder.cec(&["locks", "a.spec", "--write"]).exits(0).stdout;
    assert_eq!(lines(&report)[..2], ["close: site(c)", "book: shared site(c), doctor(d)"]);
    let expected = partial
        .replace("d: Doctor)\n", "d: Doctor)\n        acquires shared site(c), doctor(d);\n")
        .replace("each code\n", "each code\n        acquires clinic_code(issuer[s], k);\n");
    assert_eq!(folder.read("a.spec"), expected);

    folder.cec(&["check", "a.spec", "--backend=both"]).exits(0);
    folder.cec(&["simulate", "a.spec", "--steps=300"]).exits(0);
    assert!(folder.cec(&["emit", "a.spec"]).exits(0).stdout != run(CLINICS, &["emit"]).stdout);
    let again = folder.cec(&["locks", "a.spec", "--write"]).exits(0);
    assert!(again.stdout.contains("no further lock is needed"), "{again:?}");
    assert_eq!(folder.read("a.spec"), expected);
}

#[test]
fn a_set_of_keys_and_a_keyword_survive_writing_and_formatting() {
    let spec = project_file("tests/locks/set_of_keys.spec").replace("Seat", "Type");
    let folder = Folder::with(&[("a.spec", &spec)]);
    folder.cec(&["locks", "a.spec", "--write"]).exits(0);
    folder.cec(&["fmt", "a.spec"]).exits(0);
    let clause = "\n    acquires \\type(k) for each k: Type where wanted[k];\n";
    assert!(folder.read("a.spec").contains(clause), "{}", folder.read("a.spec"));
    folder.cec(&["check", "a.spec"]).exits(0);
}

#[test]
fn no_key_names_a_constant_that_a_parameter_hides() {
    let text = "@import Table; @init const base: int;
        function left(m: [int]int, x: int): int { m[x + base] }
        function taken(m: [int]int, x: int): [int]int { m[x + base := m[x + base] - 1] }
        @variables var free: Table int int; @invariant forall k: int :: free[k] >= 0;
        @operations procedure take(x: int, base: int) requires base > 0 && left(free, x) > 0;
        { free := taken(free, x); }";
    let folder = Folder::with(&[("a.spec", text)]);
    folder.cec(&["locks", "a.spec", "--write"]).exits(0);
    folder.cec(&["check", "a.spec"]).exits(0);
}

#[test]
fn a_lock_and_the_restriction_that_repeats_it_are_not_both_called_needless() {
    let text = "@import Table; @init type K; @variables var n: Table K int;
        @operations procedure take(k: K) acquires key(k); requires n[k] > 0; { n[k] := n[k] - 1; }";
    let entry = r#"[{"operation1": "take", "operation2": "take", "restrictions": ["@1 != @2"]}]"#;
    let folder = Folder::with(&[("a.spec", text), ("r.json", entry)]);
    let report = folder.cec(&["check", "a.spec", "--restrictions", "r.json"]).exits(0).stdout;
    assert!(report.contains("do not need this restriction"), "{report}");
    assert!(!report.contains("does not need the lock"), "{report}");
}

#[test]
fn a_plan_that_is_not_proved_is_not_written() {
    let faulty = CLINICS.replace("free[d] > 0", "true");
    let folder = Folder::with(&[("a.spec", &faulty)]);
    let run = folder.cec(&["locks", "a.spec", "--write"]).exits(1);
    assert!(run.stderr.contains("left alone"), "{run:?}");
    assert_eq!(folder.read("a.spec"), faulty);
}

/// The warnings of deadlock for operations that take these locks.
fn deadlocks(clauses: &[&str]) -> Vec<String> {
    let operations = clauses
        .iter()
        .enumerate()
        .map(|(at, it)| format!("procedure p{at}(x: T, y: T) acquires {it};"));
    let spec = format!("@init type T; @operations {}", operations.format(" "));
    let report = run(&spec, &["check", "--format=json"]).exits(0).json();
    let warnings =
        report["diagnostics"].as_array().unwrap().iter().filter(|it| it["code"] == "deadlock");
    warnings.map(|it| it["message"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn locks_that_can_be_taken_in_a_cycle_get_a_warning_with_the_calls() {
    assert_eq!(deadlocks(&["a(x), a(y)"]), ["p0(T1, T2) and p0(T2, T1) can deadlock"]);
    for (count, clauses) in [
        (1, &["a(x), b(x)", "b(x), a(x)"][..]),
        (1, &["a(x), b(x)", "b(x), c(x)", "c(x), a(x)"]),
        (1, &["shared a(x), a(x)"]),
        (1, &["{:ascending} a(x), a(y)", "shared a(x), shared a(y)"]),
        (0, &["{:ascending} a(x), a(y)"]),
        (0, &["a(x), b(y)", "a(y), b(x)"]),
        (0, &["shared a(x), b(x)", "b(x), shared a(x)"]),
        (0, &["gate(), a(x), a(y)"]),
    ] {
        assert_eq!(deadlocks(clauses).len(), count, "{clauses:?}");
    }
}

#[test]
fn a_written_locks_file_says_ascending_and_gets_no_warning() {
    let folder = Folder::with(&[("a.spec", &project_file("tests/locks/crossing_keys.spec"))]);
    folder.cec(&["locks", "a.spec", "--output-locks=l.json"]).exits(0);
    let warns =
        || folder.cec(&["check", "a.spec", "--locks=l.json"]).exits(0).stdout.contains("deadlock");
    assert!(!warns());
    folder.write("l.json", folder.read("l.json").replace(r#","order":"ascending""#, ""));
    assert!(warns());
}

#[test]
fn a_narrow_waiver_accepts_only_its_checks() {
    let spec = "@import Table; @init type Car, Plate; @variables var plate: Table Car Plate;
        @invariant forall a, b: Car :: a != b ==> plate[a] != plate[b]; @operations
        procedure replate(c: Car, p: Plate) requires forall o: Car :: plate[o] != p; { plate[c] := p; }";
    let under = |checks: Value, command: &str| {
        let waiver = json!([{"operation1": "replate", "operation2": "replate", "waive": "fine", "checks": checks}]);
        let folder = Folder::with(&[("a.spec", spec), ("w.json", &waiver.to_string())]);
        folder.cec(&[command, "a.spec", "--restrictions=w.json"])
    };
    let report = under(json!(["commutativity"]), "check").exits(1).stdout;
    assert!(
        report.contains("conflict: two concurrent replate calls break the invariant"),
        "{report}"
    );
    under(json!(["stability"]), "check").exits(1);
    under(json!(["stability", "commutativity"]), "check").exits(0);
    assert!(
        under(json!(["safety"]), "check").exits(2).stdout.contains("no such check can be waived")
    );
    assert_eq!(
        lines(&under(json!(["commutativity"]), "locks").exits(0).stdout),
        ["replate: plate(p)"]
    );
    assert_eq!(titles(&run(spec, &["check", "--format=json"]).json(), "refuted").len(), 2);
}

#[test]
fn a_story_shows_all_that_the_race_depends_on() {
    let report = run(CLINICS, &["check", "--only=book,book"]).exits(1).stdout;
    for entry in ["clinicOf[Doctor1] = Clinic1", "isOpen[Clinic1] = true", "free[Doctor1] = 1"] {
        assert!(report.contains(entry), "{entry} in {report}");
    }
}

#[test]
fn the_rest_of_the_report_is_a_line_each_unless_all_is_asked_for() {
    let report =
        |more: &[&str]| cec(&[&["locks", "specifications/courseware.spec"], more].concat()).stdout;
    assert!(report(&[]).contains("\ndependencies: enroll on register, enroll on addCourse\n"));
    assert!(report(&["--all"]).contains("enroll   can be enabled by register, addCourse"));
}
