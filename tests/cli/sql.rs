//! The SQL of a plan must do all that its proof has assumed.

use itertools::Itertools;

use crate::support::{Folder, cec};

/// The statements of the plan for a spec about the type `K`, without their quotes.
fn plan(declarations: &str) -> String {
    let text =
        format!("@store read_committed; @import Table, Option; @init type K; {declarations}");
    let args = ["locks", "a.spec", "--format", "json"];
    let report = Folder::with(&[("a.spec", &text)]).cec(&args).exits(0).json();
    let statements = report["fixes"].as_array().unwrap().iter().flat_map(|it| it["sql"].as_array());
    statements.flatten().map(|it| it.as_str().unwrap().replace('"', "")).join("\n")
}

#[track_caller]
fn has(plan: &str, sql: &str) {
    assert!(plan.contains(sql), "{plan}");
}

#[test]
fn a_clause_that_only_looks_like_a_constraint_is_taken_on_trust() {
    let is_on_trust = |clause: &str| {
        let text = format!(
            "@store read_committed; @import Table, Option;
            @init type K; const ROOT: K; datatype Stage {{ Open, Shut }}
            @variables var isOn: bool; var live: Table K bool; var stage: Table K Stage;
            var up: Table K (Option K); var from, to: Table K int; var cell: Table K (Table K int);
            @invariant {{:enforced}} forall a, b, c, d: K :: {clause};
            @operations procedure idle() {{ }}"
        );
        Folder::with(&[("a.spec", &text)])
            .cec(&["check", "a.spec"])
            .stdout
            .contains("taken on trust")
    };
    for clause in [
        "up[a] is Some ==> stage[up[a]->value] != Shut",
        "live[a] ==> isOn",
        "a != ROOT && from[a] == from[b] ==> a == b",
        "from[a] + to[b] == from[b] + to[a] ==> a == b",
        "cell[a][b] == cell[c][d] ==> b == d",
        "a != b && up[a] == up[b] ==> to[a] <= from[b] || to[b] <= from[a]",
    ] {
        assert!(is_on_trust(clause), "{clause}");
    }
    for clause in [
        "up[a] is Some ==> live[up[a]->value]",
        "from[a] > 0 && from[a] == from[b] ==> a == b",
        "cell[a][b] == cell[c][d] ==> a == c && b == d",
        "a != b && up[a] is Some && up[a] == up[b] ==> to[a] <= from[b] || to[b] <= from[a]",
    ] {
        assert!(!is_on_trust(clause), "{clause}");
    }
}

#[test]
fn nulls_and_empty_ranges_do_not_slip_through() {
    let unique = plan(
        "@variables var live: Table K bool; var up: Table K (Option K);
        @invariant forall a, b: K :: live[a] && live[b] && up[a] == up[b] ==> a == b;
        @operations procedure add({:fresh} k: K, p: Option K)
        requires forall o: K :: !(live[o] && up[o] == p); { live[k] := true; up[k] := p; }",
    );
    has(&unique, "(up) NULLS NOT DISTINCT WHERE live");
    let args = ["locks", "tests/database/overlapping_stays.spec", "--store", "read_committed"];
    has(&cec(&args).exits(0).stdout, r#"CHECK (NOT "made" OR "from" < "to")"#);
}

/// A spec in which each of two calls checks what the other writes, which no row lock can mend.
fn checked(declarations: &str, clause: &str, writes: [&str; 2]) -> String {
    let operations = writes.iter().enumerate().map(|(at, write)| {
        let (target, value) = write.split_once(" := ").unwrap();
        let after = clause.replace(target, &format!("({value})"));
        format!(
            "procedure write{at}(o: K) requires forall k: K :: k == o ==> ({after}); {{ {}; }}",
            write.replace("[k]", "[o]")
        )
    });
    plan(&format!(
        "{declarations} @invariant forall k: K :: {clause}; @operations {}",
        { operations }.join(" ")
    ))
}

#[test]
fn a_test_of_a_constructor_reads_a_column() {
    let of_two = checked(
        "datatype Bill { Due(amount: int), Paid(receipt: int) }
        @variables var bill: Table K Bill; var sent: Table K bool;",
        "sent[k] ==> bill[k] is Paid",
        ["sent[k] := true", "bill[k] := Due(1)"],
    );
    has(&of_two, "CHECK (NOT sent OR bill = 'Paid')");
    let cards = "datatype Card { Card(code, floor: int) } @variables var main, spare: Table K (Option Card);";
    let writes = ["main[k] := Some(Card(1, 1))", "spare[k] := Some(Card(2, 2))"];
    let same_floor =
        "main[k] is Some && spare[k] is Some ==> main[k]->value->floor == spare[k]->value->floor";
    has(
        &checked(cards, same_floor, writes),
        "NOT (main IS NOT NULL) OR NOT (spare IS NOT NULL) OR main_floor = spare_floor",
    );
    has(
        &checked(cards, "(main[k] is Some) != (spare[k] is Some) || main[k] is None", writes),
        "(main IS NOT NULL) <> (spare IS NOT NULL)",
    );
}

#[test]
fn a_guarded_update_keeps_its_guard() {
    let cancel = |more: &str| {
        plan(&format!(
            "datatype Stay {{ Stay(seats, price: int) }} @variables var stay: Table K (Option Stay); {more}
            @operations procedure cancel(k: K) requires stay[k] is Some; {{ stay[k] := None; }}"
        ))
    };
    has(&cancel("var paid: Table K int;"), "SET stay = NULL WHERE id = :k AND stay IS NOT NULL;");
    has(&cancel(""), "SELECT * FROM k WHERE id = :k FOR UPDATE;");
}

#[test]
fn a_flag_that_shares_its_table_is_referred_to_in_one_of_its_own() {
    let reference = plan(
        "type Post; @variables var joined, verified: Table K bool; var author: Table Post (Option K);
        @invariant forall p: Post :: author[p] is Some ==> verified[author[p]->value];
        @operations procedure post({:fresh} p: Post, k: K)
        requires forall o: K :: o == k ==> verified[o]; { author[p] := Some(k); }
        procedure doubt(k: K) requires forall p: Post :: author[p] != Some(k); { verified[k] := false; }",
    );
    has(&reference, "FOREIGN KEY (author) REFERENCES verified (id)");
}
