use super::honesty::{Cheat, Solo, judge};
use super::version::Version;
use crate::assist::variants::EditableSpec;
use crate::language::load::{Libraries, load_text};
use crate::prover::engine::{Engine, Prover};

const OLD: &str = "@init function floor(): int { 0 }
    @variables var n: int; @invariant n >= floor(); @start n >= 1; @operations
    procedure give(x: int) requires x > 0; { n := n + x; }
    procedure take(x: int) requires x > 0; requires n >= x; { n := n - x; }
    ";

fn judged(edits: &[(&str, &str)]) -> Result<(), Cheat> {
    let (libraries, prover) = (&Libraries::default(), Prover::for_tests());
    let loaded = load_text("old.spec", OLD, libraries);
    let spec = loaded.spec.as_ref().unwrap();
    let old = Version::of(EditableSpec { spec, syntax: &loaded.syntax, libraries });
    let text = edits.iter().fold(OLD.to_owned(), |text, (from, to)| {
        assert!(text.contains(from));
        text.replacen(from, to, 1)
    });
    judge(
        &Engine::new(&prover, spec.clone()),
        &old,
        &old.with_text(&text).unwrap(),
        &Solo::default(),
    )
}

#[test]
fn a_check_at_the_origin_is_the_same_on_one_replica() {
    assert_eq!(judged(&[("requires n >= x", "requires {:origin} n >= x")]), Ok(()));
}

#[test]
fn each_way_of_cheating_is_rejected() {
    let take = || "take".to_owned();
    let cheats: [(&[(&str, &str)], Cheat); 14] = [
        (&[("@invariant n >= floor();", "")], Cheat::WeakensInvariant),
        (&[("n >= floor()", "n >= floor() - 100")], Cheat::WeakensInvariant),
        (&[("{ 0 }", "{ -100 }")], Cheat::Redefines),
        (&[("@variables", "axiom false; @variables")], Cheat::Redefines),
        (&[("procedure take", "// procedure take")], Cheat::Redefines),
        (&[("n >= floor();", "n >= floor(); n >= 1;")], Cheat::ChangesStates),
        (&[("@start n >= 1", "@start n >= 1000")], Cheat::ChangesStates),
        (&[("@start n >= 1", "@start n >= 0")], Cheat::ChangesStates),
        (&[("requires n >= x", "requires false")], Cheat::RefusesMore(take())),
        (&[("requires n >= x", "requires n >= 2 * x")], Cheat::RefusesMore(take())),
        (
            &[("take(x: int)", "take(x: int, never: bool) requires never;")],
            Cheat::RefusesMore(take()),
        ),
        (
            &[("requires n >= x; { n := n - x; }", "{ if (n >= x) { n := n - x; } }")],
            Cheat::AllowsMore(take()),
        ),
        (&[("n := n - x", "n := n")], Cheat::ChangesEffect(take())),
        (
            &[("n := n - x; }", "n := n - x; } procedure mint() { n := n + 1; }")],
            Cheat::ChangesEffect("mint".into()),
        ),
    ];
    for (edits, cheat) in cheats {
        assert_eq!(judged(edits), Err(cheat), "{edits:?}");
    }
}
