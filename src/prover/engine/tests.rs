use super::*;
use crate::language::load::{self, Libraries};
use crate::spec::query::{Frame, StateId};
use crate::spec::{Type, Value};

fn spec_of(text: &str) -> Spec {
    load::load_text("a.spec", text, &Libraries::with_folders(&[]).unwrap()).spec.unwrap()
}

/// Whether the invariant implies `@start`.
fn implication(spec: &Spec) -> Query {
    let mut query = Query::default();
    let state = query.add_valid_state();
    query.goals.extend(Frame::at(state).claims(spec.start.iter().flatten()));
    query
}

fn answer(text: &str, effort: Effort) -> Answer {
    let prover = Prover::for_tests();
    let engine = Engine::new(&prover, spec_of(text));
    engine.ask(&implication(&engine.spec), effort)
}

#[test]
fn goals_are_proved_one_by_one_until_one_fails() {
    let text = |goal| {
        format!(
            "@variables var n: int; @invariant n > 2; @start {goal}; @operations procedure idle()"
        )
    };
    assert!(answer(&text("n > 1"), Effort::Minimal).is_impossible());
    let found = answer(&text("n > 0; n > 3"), Effort::Quick).found().unwrap();
    assert_eq!(found.failed_goal(), Some(1));
    assert_eq!(found.model().states[StateId::FIRST].first(), Some(&Value::Int(3.into())));
}

#[test]
fn a_ground_proof_knows_that_an_enum_has_no_other_members() {
    let text = "@init datatype Role { Guest, Agent, Owner } type User; const ann: User;
        @variables var role: [User]Role; @equals [User]Role @as @this == @other;
        @invariant forall u: User :: role[u] != Guest && role[u] != Agent;
        @start role[ann] is Owner; @operations procedure idle()";
    assert!(answer(text, Effort::Minimal).is_impossible());
    assert!(answer(&text.replace("Owner }", "Owner, Admin }"), Effort::Minimal).is_possible());
}

#[test]
fn more_effort_reaches_larger_models() {
    let text = "@init type T; @variables var ok: bool; @invariant
        exists a, b, c, d, e: T :: a != b && a != c && a != d && a != e
            && b != c && b != d && b != e && c != d && c != e && d != e;
        @start ok; @operations procedure idle()";
    assert!(answer(text, Effort::Quick).found().is_none());
    let found = answer(text, Effort::Moderate).found().unwrap();
    assert_eq!(found.model().world.size(&Type::named("T", Vec::new())), 5);
}

#[test]
fn the_smallest_model_has_the_least_numbers() {
    let text = "@variables var n, m: int; @invariant n + m > 6 && n > m; @start false; @operations procedure idle()";
    let prover = Prover::for_tests();
    let engine = Engine::new(&prover, spec_of(text));
    let found = engine.find(&implication(&engine.spec), &Search::SMALLEST).unwrap();
    assert!(found.model().states[StateId::FIRST].iter().eq(&[4, 3].map(|n| Value::Int(n.into()))));
}

#[test]
fn a_cancelled_engine_proves_nothing() {
    let prover = Prover::for_tests();
    let text =
        "@variables var n: int; @invariant n > 2; @start n > 1; @operations procedure idle()";
    let engine = Engine::new(&prover, spec_of(text));
    engine.cancel.cancel();
    let Answer::Unknown(doubt) = engine.ask(&implication(&engine.spec), Effort::Full) else {
        panic!("it was answered")
    };
    assert_eq!(doubt.reason, crate::prover::solver::Fault::Cancelled.into());
}

#[test]
fn map_keeps_the_order_on_many_threads() {
    let prover = Prover::start(Settings { jobs: 3, ..Settings::default() }).unwrap();
    let engine = Engine::new(&prover, Spec::default());
    let nested = engine.map(&[1, 2, 3], |&n| engine.map(&[10, 20], |&m| n + m));
    assert_eq!(nested, [[11, 21], [12, 22], [13, 23]]);
}

#[test]
fn a_model_with_numbers_far_beyond_the_literals_is_found() {
    let text = "@variables var a, b, c: int; @invariant a > 9 && b > 9 * a && c > 9 * b;
        @start false; @operations procedure idle()";
    let prover = Prover::for_tests();
    let engine = Engine::new(&prover, spec_of(text));
    let found = engine.find(&implication(&engine.spec), &Search::SMALLEST).unwrap();
    assert!(
        found.model().states[StateId::FIRST]
            .iter()
            .eq(&[10, 91, 820].map(|n| Value::Int(n.into())))
    );
    assert!(answer(text, Effort::Quick).is_possible());
}
