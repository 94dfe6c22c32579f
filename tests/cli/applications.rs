//! The applications in specifications/ show the results that are known of their designs.

use itertools::Itertools;
use serde_json::{Value, json};

use crate::support::{Folder, cec, files_in, project_file};

fn path(name: &str) -> String {
    format!("specifications/{name}.spec")
}

fn report(command: &str, name: &str) -> Value {
    let report = cec(&[command, &path(name), "--format", "json"]).json();
    assert!(list(&report["checks"]).all(|check| check["status"] != "unknown"), "{report}");
    report
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().unwrap().iter()
}

fn words(value: &Value) -> String {
    list(value).map(|word| word.as_str().unwrap()).join(" ")
}

fn conflicts(report: &Value) -> Vec<String> {
    list(&report["conflicts"]).map(|conflict| words(&conflict["operations"])).collect()
}

/// The ways to remove the conflict of `pair`, from the report of `cec locks`.
fn restrictions<'a>(report: &'a Value, pair: &str) -> &'a Value {
    let mut conflicts = list(&report["conflicts"]);
    &conflicts.find(|conflict| words(&conflict["operations"]) == pair).unwrap()["restrictions"]
}

/// The arguments of the two calls that refute the stability of `pair`, and the first state.
fn race<'a>(report: &'a Value, pair: &str) -> ([&'a Value; 2], &'a Value) {
    let is_it =
        |check: &&Value| check["kind"] == "stability" && words(&check["operations"]) == pair;
    let check = list(&report["checks"]).find(is_it).unwrap();
    assert_eq!(check["status"], "refuted");
    let found = &check["counterexample"];
    ([0, 1].map(|at| &found["calls"][at]["arguments"]), &found["states"][0]["variables"])
}

fn entry<'a>(map: &'a Value, key: &[&Value]) -> &'a Value {
    let found = list(&map["entries"]).find(|entry| entry["key"] == json!(key));
    found.map_or(&map["otherwise"], |entry| &entry["value"])
}

/// The report of an application in which every `from` has become `to`.
fn edited(name: &str, from: &str, to: &str) -> Value {
    let text = project_file(&path(name));
    assert!(text.contains(from), "{name} has no `{from}`");
    let folder = Folder::with(&[("edited.spec", &text.replace(from, to))]);
    folder.cec(&["check", "edited.spec", "--format", "json"]).json()
}

#[test]
fn each_application_has_a_header_a_start_and_a_place_in_the_manual() {
    let page = project_file("docs/applications.md");
    for file in files_in("specifications", "spec") {
        let text = project_file(&file);
        assert!(text.starts_with("// ") && text.contains("\n@start"), "{file}");
        assert!(page.contains(&format!("](../{file})")), "docs/applications.md lacks {file}");
    }
}

#[test]
fn tpcc_coordinates_order_numbers_by_district_and_payments_not_at_all() {
    let locks = report("locks", "tpcc");
    assert_eq!(conflicts(&locks), ["newOrder newOrder", "delivery delivery"]);
    assert_eq!(restrictions(&locks, "newOrder newOrder")[0], json!(["@1 != @2"]));
}

#[test]
fn unique_order_ids_leave_only_the_delivery_of_one_order() {
    let locks = report("locks", "tpcc_unique_ids");
    assert_eq!(conflicts(&locks), ["delivery delivery"]);
    assert_eq!(*restrictions(&locks, "delivery delivery"), json!([["@1 != @2"]]));
    let reused = edited("tpcc_unique_ids", "{:fresh} ", "");
    assert!(conflicts(&reused).contains(&"newOrder newOrder".into()));
}

#[test]
fn two_moves_make_a_cycle() {
    let report = report("check", "file_system");
    let ([one, other], state) = race(&report, "moveFolder moveFolder");
    // Each folder goes into the other's subtree.
    for (moved, against) in [(one, other), (other, one)] {
        let (top, target) = (&against["folder"], &moved["target"]);
        assert!(top == target || entry(&state["above"], &[top, target]) == true, "{state}");
    }
}

#[test]
fn two_enrolments_take_the_last_seat() {
    let locks = report("locks", "courseware_capacity");
    assert_eq!(conflicts(&locks), ["enrol enrol"]);
    assert_eq!(*restrictions(&locks, "enrol enrol"), json!([["@1 != @3"]]));
    let ([one, other], state) = race(&locks, "enrol enrol");
    assert_eq!(one["c"], other["c"]);
    assert_eq!(entry(&state["seats"], &[&one["c"]]), 1);
}

#[test]
fn two_entries_take_the_last_place_in_a_tournament() {
    let report = report("check", "tournament");
    let ([one, other], _) = race(&report, "enter enter");
    assert_eq!(one["t"], other["t"]);
}

#[test]
fn closing_an_auction_conflicts_with_bidding_but_bids_do_not() {
    let locks = report("locks", "auction");
    assert_eq!(conflicts(&locks), ["register register", "bid close", "close close"]);
    assert_eq!(restrictions(&locks, "bid close")[0], json!(["@1 != @4"]));
}

#[test]
fn small_bank_lets_deposits_run_together_and_its_books_must_balance() {
    let found = conflicts(&report("check", "small_bank"));
    assert!(found.contains(&"writeCheck sendPayment".into()));
    assert!(!found.contains(&"depositChecking depositChecking".into()));
    assert_eq!(edited("small_bank", "saved + current", "saved")["result"], "faulty");
}

#[test]
fn only_bookings_of_one_room_conflict() {
    let report = report("check", "calendar");
    assert_eq!(conflicts(&report), ["book book"]);
    let ([one, other], _) = race(&report, "book book");
    assert_eq!(one["r"], other["r"]);
}

#[test]
fn a_plain_cart_diverges() {
    assert_eq!(conflicts(&report("check", "shopping_cart")), ["addItem removeItem"]);
}

#[test]
fn the_redesigns_need_no_lock_as_long_as_their_attribute_holds() {
    for (name, attribute, pair) in [
        ("escrow_bank", "{:replica} ", "spend spend"),
        ("courseware_escrow", "{:replica} ", "enrol enrol"),
        ("auction_sealed", "{:replica} ", "bid seal"),
        ("shopping_cart_or_set", "{:fresh} ", "addItem addItem"),
    ] {
        assert_eq!(report("check", name)["result"], "safe", "{name}");
        assert!(conflicts(&edited(name, attribute, "")).contains(&pair.into()), "{name}");
    }
}
