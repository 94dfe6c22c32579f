use super::*;
use crate::language::load::{Libraries, load_text};
use crate::prover::engine::Prover;

#[test]
fn equals_is_asked_again_once_an_effect_is_known_to_be_complete() {
    let text = include_str!("../../../tests/stories/equals_hides_an_effect.spec");
    let spec = load_text("a.spec", text, &Libraries::with_folders(&[]).unwrap()).spec.unwrap();
    let prover = Prover::for_tests();
    let engine = Engine::new(&prover, spec);
    let mut quick = check::run(&engine, &check::Options::without_pairs()).unwrap();
    for check in quick.checks.iter_mut().filter(|it| it.subject.kind == Kind::Completeness) {
        check.status = Status::Unknown;
    }
    let known = |subject: &Subject| {
        quick.get(subject).filter(|it| it.subject.kind == Kind::Completeness).cloned()
    };
    let options = check::Options { known: Some(&known), ..check::Options::without_pairs() };
    let quick = check::run(&engine, &options).unwrap();

    let equals = |verdict: &Verdict| verdict.get(&Subject::new(Kind::Equals, &[])).unwrap().status;
    assert_eq!(equals(&quick), Status::Proved);
    assert_eq!(equals(&settle(&engine, &quick).unwrap()), Status::Refuted);
}
