use super::*;
use crate::language::load::{self, Libraries};
use crate::prover::engine::Prover;
use crate::spec::Expr;

const TAGS: &str = "@variables var n: int; var tags: <a>[a]bool;
    @equals <a>[a]bool @as forall <a> x: a :: @this[x] == @other[x];
    @invariant n >= 0;
    @operations
    procedure up() modifies n; ensures n == old(n) + 1;
    procedure down() modifies n; requires n > 0; ensures n == old(n) - 1;";

fn spec_of(text: &str) -> Spec {
    load::load_text("a.spec", text, &Libraries::with_folders(&[]).unwrap()).spec.unwrap()
}

/// The titles of the checks of `after` that a run on `before` has settled.
fn reused_from(before: Spec, after: Spec) -> Vec<String> {
    let prover = Prover::for_tests();
    let verdict = run(&Engine::new(&prover, before), &Options::thorough()).unwrap();
    let basis = Basis::of(&Engine::new(&prover, after));
    let Some(earlier) = Earlier::new(&verdict, &basis) else { return Vec::new() };
    let settled = subjects(&basis.spec).filter(|subject| earlier.proof(subject, &[]).is_some());
    settled.map(|subject| subject.title(&basis.spec)).collect()
}

fn reused(edited: &str) -> Vec<String> {
    reused_from(spec_of(TAGS), spec_of(edited))
}

fn has(titles: &[String], title: &str) -> bool {
    titles.iter().any(|found| found == title)
}

#[test]
fn an_edit_keeps_the_proofs_of_the_other_operations() {
    let expected = [
        "axioms",
        "safety up",
        "absurdity up",
        "completeness up",
        "totality up",
        "stability up up",
        "commutativity up up",
    ];
    assert_eq!(reused(&TAGS.replace("n > 0", "n > 1")), expected);
}

#[test]
fn comments_and_the_names_of_bound_variables_cost_no_proof() {
    let edited = format!("// Tags.\n{}", TAGS.replace("x:", "y:").replace("[x]", "[y]"));
    assert_eq!(reused(&edited), reused(TAGS));
    assert!(has(&reused(&edited), "equals"));
}

#[test]
fn proofs_follow_an_operation_that_moves_and_failures_are_asked_again() {
    let titles = reused(&TAGS.replace("@operations", "@operations procedure idle()"));
    assert!(has(&titles, "stability up down") && has(&titles, "commutativity down down"));
    for title in ["stability down down", "equals", "safety idle"] {
        assert!(!has(&titles, title), "{title}");
    }
}

#[test]
fn no_proof_outlives_a_change_of_the_declarations_or_the_universe() {
    assert_eq!(reused(&TAGS.replace("n >= 0", "n >= 1")), [""; 0]);
    assert_eq!(reused(&TAGS.replace("n > 0", "n > 0 && tags[1.5]")), [""; 0]);
}

#[test]
fn a_proof_under_a_restriction_needs_it_and_a_witness_needs_its_absence() {
    let (plain, mut serialised) = (spec_of(TAGS), spec_of(TAGS));
    let down = plain.operation_named("down").unwrap();
    serialised.restrictions.insert((down, down), vec![Expr::bool(false)]);
    assert!(has(&reused_from(serialised.clone(), serialised.clone()), "stability down down"));
    assert!(!has(&reused_from(serialised.clone(), plain.clone()), "stability down down"));
    let added = reused_from(plain, serialised);
    assert!(has(&added, "commutativity down down") && !has(&added, "opposition down down"));
}

#[test]
fn an_example_is_asked_again_when_any_call_in_it_changes() {
    let text =
        format!("{TAGS} @examples example given n == 0; call up(); call down(); expect n == 0;");
    let after = |edited: String| reused_from(spec_of(&text), spec_of(&edited));
    assert!(has(&after(text.clone()), "example 1 down"));
    assert!(!has(&after(text.replace("+ 1", "+ 2")), "example 1 down"));
    assert!(!has(&after(text.replace("expect n == 0", "expect n == 1")), "example 1 down"));
}

#[test]
fn equals_is_asked_again_once_an_effect_is_known_to_be_complete() {
    let spec = spec_of(include_str!("../../../tests/stories/equals_hides_an_effect.spec"));
    let prover = Prover::for_tests();
    let (engine, equals) = (Engine::new(&prover, spec), Subject::new(Kind::Equals, &[]));
    let partial = Checker::new(&engine, Effort::Full).check(&equals);
    assert_eq!(partial.status(), Status::Proved);
    let earlier = Results { checks: vec![partial], basis: Basis::of(&engine) };
    let later = run(&engine, &Options { earlier: Some(&earlier), ..Options::default() }).unwrap();
    assert_eq!(later.get(&equals).unwrap().status(), Status::Refuted);
}
