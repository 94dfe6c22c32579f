use itertools::Itertools;

use super::*;
use crate::language::load::{Libraries, load_text};
use crate::prover::engine::Prover;
use crate::verify::check::{Checker, Kind, Subject};

/// The history of a refuted check, as the names of its operations.
fn reach(text: &str, kind: Kind, operations: &[&str], depth: usize) -> String {
    let spec = load_text("test.spec", text, &Libraries::with_folders(&[]).unwrap()).spec.unwrap();
    let prover = Prover::for_tests();
    let engine = Engine::new(&prover, spec);
    let ids = operations.iter().map(|name| engine.spec.operation_named(name).unwrap());
    let check = Checker::new(&engine, Effort::Full).check(&Subject::new(kind, &ids.collect_vec()));
    match history(&engine, &KnownRuns::default(), &check.failure().unwrap().obligation.query, depth)
    {
        Reach::Found(history) => {
            let (lead_up, failing): (Vec<_>, Vec<_>) =
                history.calls().partition(|it| it.replica == LEAD_UP);
            let names =
                lead_up.iter().map(|it| engine.spec.operations[it.call.operation].name.clone());
            let seen = failing.iter().map(|it| history.received_by(it.replica));
            let stale = seen.filter(|&seen| seen < lead_up.len());
            names.chain(stale.map(|seen| format!("(saw {seen})"))).join(" ")
        }
        other => format!("{other:?}"),
    }
}

fn ladder(start: &str) -> String {
    format!(
        "@variables var rung: int; var noise: int; @invariant rung <= 4; {start} @operations
        procedure hum() modifies noise; ensures noise == old(noise) + 1;
        procedure climb() modifies rung; requires rung < 4; ensures rung == old(rung) + 1;"
    )
}

#[test]
fn the_history_is_the_shortest() {
    let of_ladder = |start, depth| reach(&ladder(start), Kind::Stability, &["climb"; 2], depth);
    assert_eq!(of_ladder("@start rung == 0;", 4), "climb climb climb");
    assert_eq!(of_ladder("@start rung == 0;", 2), "NotWithin(2)");
    assert_eq!(of_ladder("@start rung == 3;", 4), "");
    assert_eq!(of_ladder("", 4), "Undecided");
}

#[test]
fn keyed_calls_set_the_scene() {
    let courseware = include_str!("../../../specifications/courseware.spec");
    let history = reach(courseware, Kind::Stability, &["enroll", "deleteCourse"], 4);
    assert_eq!(history, "register addCourse");
}

const TWINS: &str = "@variables var a: int; var b: int; @invariant b >= 0; @start a == 0 && b == 0;
    @operations procedure down() modifies a, b; requires a > 0;
        ensures a == old(a) - 1 && b == old(b) - 1;";

fn twins(raisers: usize) -> String {
    let raise = |n| {
        format!("procedure up{n}() modifies a, b; ensures a == old(a) + {n} && b == old(b) + {n};")
    };
    format!("{TWINS}{}", (1..=raisers).map(raise).join("\n"))
}

#[test]
fn a_failure_of_a_weak_invariant_has_no_history() {
    assert_eq!(reach(&twins(1), Kind::Safety, &["down"], 4), "NotWithin(4)");
}

#[test]
fn a_search_that_is_cut_short_says_how_deep_it_went() {
    assert_eq!(reach(&twins(7), Kind::Safety, &["down"], 9), "NotWithin(2)");
}

#[test]
fn an_origin_check_must_have_held_on_the_way() {
    let door = |start| {
        format!(
            "@variables var open: bool; var inside: bool; @invariant inside ==> open;
            @start {start} && !inside; @operations
            procedure close() modifies open; requires !inside; ensures !open;
            procedure enter() modifies inside; requires {{:origin}} open; ensures inside;"
        )
    };
    assert_eq!(reach(&door("open"), Kind::Safety, &["enter"], 3), "close (saw 0)");
    assert_eq!(reach(&door("!open"), Kind::Safety, &["enter"], 3), "NotWithin(3)");
}
