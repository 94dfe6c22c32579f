use std::time::Duration;

use cec::{Spec, Verdict};

use super::{CONFLICTING, INVALID, LIBRARY, SAFE, SERIALISED, USES_LIBRARY};
use crate::support::{Folder, ROOT};

#[test]
fn a_spec_is_checked_with_its_libraries_and_its_coordination() {
    let locks = r#"{"format": 1, "operations": {"down": [{"lock": "all", "key": [], "mode": "exclusive"}]}}"#;
    let folder = Folder::with(&[("own/step", LIBRARY), ("r.json", SERIALISED), ("l.json", locks)]);
    let (spec, path) = (Spec::from_text("a", CONFLICTING), |name| folder.path().join(name));
    assert_eq!(spec.check().unwrap().verdict(), Verdict::Conflicts);
    for safe in [
        spec.clone().with_restrictions(path("r.json")),
        spec.with_locks(path("l.json")).with_timeout(Duration::MAX),
        Spec::from_text("b", USES_LIBRARY.replace('\n', "\r")).with_library(path("own")),
    ] {
        let report = safe.check().unwrap();
        assert_eq!(report.verdict(), Verdict::Safe, "{report}");
    }
}

#[test]
fn the_bank_locks_a_client() {
    let locks = Spec::load(format!("{ROOT}/specifications/bank.spec")).unwrap().locks().unwrap();
    let [lock] = locks.all() else { panic!("{locks}") };
    assert_eq!((lock.operation(), lock.is_exclusive()), ("withdraw", true));
    assert_eq!(lock.to_string(), format!("{}(client)", lock.name()));
    assert_eq!(locks.verdict(), Verdict::Safe);
}

#[test]
fn a_mistake_is_a_report_and_a_missing_thing_is_an_error() {
    let report = Spec::from_text("a", INVALID).with_z3("absent").check().unwrap();
    let [problem] = report.problems() else { panic!("{report}") };
    assert_eq!((report.verdict(), problem.is_error()), (Verdict::Invalid, true));
    let place = (problem.file(), problem.line(), problem.column());
    assert_eq!((problem.code(), place), ("unknown-name", ("a", 3, 45)));

    let error = Spec::from_text("a", SAFE).with_z3("absent").check().unwrap_err();
    assert!(error.to_string().starts_with("cannot find Z3"), "{error}");
    assert!(Spec::load("absent").unwrap_err().to_string().contains("no such file"));
}

#[test]
fn a_deep_spec_needs_no_large_stack_of_the_caller() {
    let deep = format!("{}n >= 0{}", "!(".repeat(200), ")".repeat(200));
    let spec = Spec::from_text("deep", SAFE.replace("n >= 0", &deep));
    let caller = std::thread::Builder::new().stack_size(64 << 10);
    let report = caller.spawn(move || spec.check()).unwrap().join().unwrap().unwrap();
    assert_eq!(report.verdict(), Verdict::Safe, "{report}");
}
