//! Output that grows with the real work, and specs near a limit.

use std::process::Command;

use itertools::Itertools;

use crate::check::titles;
use crate::support::{Folder, Run};

/// Car parks that share nothing. In each, two cars may race for the last space.
fn car_parks(count: usize) -> Folder {
    let each = |text: &str| (0..count).map(|n| text.replace('#', &n.to_string())).join("\n");
    let text = format!(
        "@import Table; @init type Deck; @variables {} @invariant {} @operations {}",
        each("var free#: Table Deck int;"),
        each("forall d: Deck :: free#[d] >= 0;"),
        each(
            "procedure enter#(d: Deck) modifies free#; requires free#[d] > 0;
                ensures free# == addAt(old(free#), d, -1);
            procedure leave#(d: Deck) modifies free#; ensures free# == addAt(old(free#), d, 1);"
        ),
    );
    Folder::with(&[("a.spec", &text)])
}

fn emitted(folder: &Folder, language: &str) -> String {
    folder.cec(&["emit", "a.spec", "--to", language]).exits(0).stdout
}

#[test]
fn emitted_text_grows_with_the_pairs_that_interfere() {
    for language in ["boogie", "smt"] {
        let [small, large] = [3, 30].map(|count| emitted(&car_parks(count), language));
        assert!(large.len() < 11 * small.len(), "{language}: {} to {}", small.len(), large.len());
        assert!(small.contains("stability enter1 leave1:"), "{small}");
        assert!(!small.contains("stability enter1 leave2:"), "{small}");
    }
}

/// `up` is safe only because the conjunct on `spare` bounds the constant.
#[test]
fn an_emitted_obligation_keeps_what_is_connected_to_it_by_a_constant() {
    let text = "@init const STEP: int; @variables var n: int; var spare: int; var idle: int;
        @invariant n >= 0; 0 <= spare; spare <= STEP; idle == 7;
        @operations procedure up() modifies n; ensures n == old(n) + STEP;";
    let folder = Folder::with(&[("a.spec", text)]);
    for (language, solver, file, proved) in [
        ("boogie", &["boogie", "/proc:safety.up"][..], "a.bpl", " 1 verified, 0 errors"),
        ("smt", &["z3"], "a.smt2", "safety up: expect unsat\nunsat\n"),
    ] {
        let text = emitted(&folder, language);
        let block = |title| text.split("\n\n").find(|block| block.contains(title)).unwrap();
        assert!(block(" axioms:").contains("idle") && !block(" safety up:").contains("idle"));
        folder.write(file, &text);
        let mut command = Command::new(solver[0]);
        let run = Run::of(command.args(&solver[1..]).arg(file).current_dir(folder.path()));
        assert!(run.stdout.contains(proved), "{run:?}");
    }
}

#[test]
fn json_lists_the_checks_of_independent_pairs_in_their_place() {
    let report = car_parks(2).cec(&["check", "a.spec", "--format=json"]).exits(1).json();
    let checks = report["checks"].as_array().unwrap().iter();
    let of_pairs = checks.filter_map(|check| {
        let [first, second] = &check["operations"].as_array()?[..] else { return None };
        Some([first, second, &check["kind"]].map(|word| word.as_str().unwrap()))
    });
    let names = ["enter0", "leave0", "enter1", "leave1"];
    let expected = names.into_iter().combinations_with_replacement(2).flat_map(|pair| {
        ["opposition", "stability", "commutativity"].map(|kind| [pair[0], pair[1], kind])
    });
    assert_eq!(of_pairs.collect_vec(), expected.collect_vec());
    assert_eq!(titles(&report, "refuted").len(), 2);
    assert_eq!(titles(&report, "unknown").len(), 0);
}

#[test]
fn a_map_nested_almost_to_the_limit_is_unknown_and_says_why() {
    let text = format!(
        "@init type K; type Deep = {}int; @variables var m: Deep; @equals Deep @as @this == @other;
        @operations procedure put(v: Deep) modifies m; ensures m == v;",
        "[K]".repeat(499)
    );
    let run = Folder::with(&[("a.spec", &text)]).cec(&["check", "a.spec"]).exits(3);
    assert!(run.stdout.contains("a map has 499 keys"), "{}", run.stdout);
}

#[test]
fn a_model_with_exponentially_many_entries_is_given_up() {
    let text = format!(
        "@init type Grid = {0}int; const k: int;
        @variables var m: Grid; @equals Grid @as @this == @other; @invariant m{1} >= 0;
        @operations procedure put(v: Grid) modifies m; requires v{1} >= 0; ensures m == v;",
        "[int]".repeat(30),
        "[k]".repeat(30),
    );
    let folder = Folder::with(&[("a.spec", &text)]);
    let report = folder.cec(&["check", "a.spec", "--format=json", "--timeout=2"]).json();
    assert!(!titles(&report, "proved").iter().any(|it| it == "commutativity put put"));
    assert!(titles(&report, "proved").iter().any(|it| it == "safety put"));
}
