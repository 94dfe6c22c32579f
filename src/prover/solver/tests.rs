use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::Duration;

use super::fake::{Fake, wait_until};
use super::*;

const AMPLE: Duration = Duration::from_secs(60);
const BRIEF: Duration = Duration::from_millis(200);
const CUBES: &str = "(declare-const x Int)(declare-const y Int)(declare-const z Int)
    (assert (and (> x 0) (> y 0) (> z 0) (= (+ (* x x x) (* y y y)) (* z z z))))";

fn real_z3() -> Z3 {
    Z3::start(&locate(Tool::Z3, None).unwrap())
}

fn ask(z3: &mut Z3, frames: &[&str], wanted: &[&str], limit: Duration) -> Answer {
    let frames: Vec<Arc<str>> = frames.iter().map(|&frame| frame.into()).collect();
    let wanted: Vec<String> = wanted.iter().map(|&term| term.into()).collect();
    z3.check(&frames, &wanted, limit, &Cancel::default())
}

fn sat(values: &str) -> Answer {
    Answer::Sat(sexp::parse(values).unwrap())
}

#[track_caller]
fn assert_fault(fake: Fake, frame: &str, limit: Duration, expected: Fault) {
    let mut z3 = Z3::start(&fake.program);
    assert_eq!(ask(&mut z3, &[frame], &["x"], limit), Answer::Unknown(expected));
    fake.assert_no_process_is_left();
}

fn error(message: &str) -> Fault {
    Fault::Error(message.to_owned())
}

#[test]
fn each_query_sees_exactly_its_own_frames() {
    let z3 = &mut real_z3();
    let base = "(declare-const x Int)(assert (< x 0)) ; no line break follows";
    assert_eq!(ask(z3, &[base, "(assert (> x 0))"], &["x"], AMPLE), Answer::Unsat);
    assert_eq!(
        ask(z3, &[base, "(assert (> x (- 2)))"], &["x", "(< x 0)"], AMPLE),
        sat("(- 1) true")
    );
    assert_eq!(ask(z3, &["(declare-const x Bool)(assert x)"], &["x"], AMPLE), sat("true"));
    assert_eq!(ask(z3, &[], &[], Duration::MAX), sat(""));
}

#[test]
fn frames_in_common_are_sent_once() {
    let fake =
        Fake::new(&format!("tee \"$HERE/input\" | {:?} -in", locate(Tool::Z3, None).unwrap()));
    let z3 = &mut Z3::start(&fake.program);
    let base = "(declare-const shared Bool)";
    assert_eq!(ask(z3, &[base, "(assert shared)"], &["shared"], AMPLE), sat("true"));
    assert_eq!(ask(z3, &[base, "(assert (not shared))"], &["shared"], AMPLE), sat("false"));
    assert_eq!(fake.note("input").matches(base).count(), 1);
}

#[test]
fn quantified_and_nonlinear_queries_are_decided() {
    let z3 = &mut real_z3();
    let map = "(declare-sort K 0)(declare-fun f (K) Int)(declare-const k K)(declare-const n Int)
        (assert (forall ((j K)) (> (f j) 2)))";
    assert_eq!(ask(z3, &[map, "(assert (< (f k) 4))"], &["(f k)"], AMPLE), sat("3"));
    let product = "(assert (and (> n 0) (< (* n (f k)) 0)))";
    assert_eq!(ask(z3, &[map, product], &[], AMPLE), Answer::Unsat);
}

#[test]
fn queries_and_replies_may_be_larger_than_a_pipe() {
    let frame = format!("(declare-const x Int){}", "(assert (= x 7))".repeat(20_000));
    let answer = ask(&mut real_z3(), &[&frame], &["x"; 20_000], AMPLE);
    assert_eq!(answer, sat(&"7 ".repeat(20_000)));
}

#[test]
fn the_next_query_works_after_an_error_or_a_time_out() {
    let z3 = &mut real_z3();
    let answer = ask(z3, &["(assert false)", "(assert typo)"], &[], AMPLE);
    assert!(
        matches!(&answer, Answer::Unknown(Fault::Error(why)) if why.ends_with("unknown constant typo")),
        "{answer:?}"
    );
    assert_eq!(ask(z3, &["(assert false)"], &[], AMPLE), Answer::Unsat);
    assert_eq!(ask(z3, &[CUBES], &[], BRIEF), Answer::Unknown(Fault::Timeout(BRIEF)));
    assert_eq!(ask(z3, &[CUBES, "(assert (< x 0))"], &[], AMPLE), Answer::Unsat);
}

#[test]
fn a_solver_that_hangs_or_ignores_its_limit_times_out() {
    assert_fault(Fake::z3("sleep 60"), "", BRIEF, Fault::Timeout(BRIEF));
    assert_fault(Fake::z3("echo unsat; sleep 60"), "", BRIEF, Fault::Timeout(BRIEF));
    let chatters = "while echo working >&2; do sleep 0.01; done";
    assert_fault(Fake::z3(chatters), "", BRIEF, Fault::Timeout(BRIEF));
}

#[test]
fn a_solver_that_never_reads_times_out() {
    assert_fault(Fake::new("sleep 60"), &" ".repeat(1 << 20), BRIEF, Fault::Timeout(BRIEF));
}

#[test]
fn an_exit_in_mid_reply_is_a_crash() {
    let crashed = |how: &str| Fault::Crashed(how.to_owned());
    assert_fault(Fake::z3("printf uns; exit 7"), "", AMPLE, crashed("exit status: 7"));
    let complains = "echo unsat; echo broken >&2; exit 1";
    assert_fault(Fake::z3(complains), "", AMPLE, crashed("exit status: 1; broken"));
    assert_fault(Fake::new("exit 0"), &" ".repeat(1 << 20), AMPLE, crashed("exit status: 0"));
}

#[test]
fn rubbish_is_never_an_answer() {
    let cases = [
        (r"printf 'un\033sat\377\n'", "an unexpected reply, `un sat\u{fffd}`"),
        ("echo unsat; echo sat", "an unexpected reply, `unsat sat`"),
        ("echo unsat; echo cec-reply-1", "an unexpected reply, `unsat cec-reply-1`"),
        (":", "an unexpected reply, ``"),
        (r#"echo '(error "no such sort")'; echo unsat"#, "no such sort"),
        ("cat /dev/zero", "a reply of over 32 MiB"),
    ];
    for (reaction, message) in cases {
        assert_fault(Fake::z3(reaction), "", AMPLE, error(message));
    }
}

#[test]
fn a_model_must_have_one_value_a_term() {
    let giving =
        |model| Fake::z3(&format!("echo sat; echo cec-reply-2; read -r line; echo '{model}'"));
    assert_fault(giving("((x 1) (y 2))"), "", AMPLE, error("an unexpected reply, `((x 1) (y 2))`"));
    assert_fault(giving("((x))"), "", AMPLE, error("an unexpected reply, `((x))`"));
    assert_fault(
        giving("((x 1)"),
        "",
        AMPLE,
        error("a malformed model: a parenthesis is not closed"),
    );
}

#[test]
fn running_out_of_memory_is_told_from_giving_up() {
    let dies = r#"echo '(error "out of memory")' >&2; exit 101"#;
    assert_fault(Fake::z3(dies), "", AMPLE, Fault::OutOfMemory);
    let gives_up = Fake::z3("echo unknown");
    let answer = ask(&mut Z3::start(&gives_up.program), &[], &[], AMPLE);
    assert_eq!(answer, Answer::Unknown(Fault::GaveUp));
    gives_up.assert_no_process_is_left();
}

#[test]
fn cancelling_ends_a_wait() {
    let (fake, cancel) = (Fake::z3("echo yes >\"$HERE/asked\"; sleep 60"), Cancel::default());
    // The thread that starts a solver may end before the solver is used.
    let program = fake.program.clone();
    let mut z3 = std::thread::spawn(move || Z3::start(&program)).join().unwrap();
    std::thread::scope(|scope| {
        let answer = scope.spawn(|| z3.check(&[], &[], AMPLE, &cancel));
        wait_until("the query never came", || !fake.note("asked").is_empty());
        cancel.cancel();
        assert_eq!(answer.join().unwrap(), Answer::Unknown(Fault::Cancelled));
    });
    fake.assert_no_process_is_left();
}

#[test]
fn a_missing_solver_is_explained() {
    let missing = |tool, given| locate(tool, Some(Path::new(given))).unwrap_err().to_string();
    let message = missing(Tool::Z3, "no-such-z3");
    assert!(message.contains("`no-such-z3` is not on PATH. Install it with `apt install z3`"));
    let message = missing(Tool::Boogie, "/no/boogie");
    assert!(message.contains("is not an executable file") && message.ends_with("CEC_BOOGIE"));
    let answer = ask(&mut Z3::start(Path::new("/no/z3")), &[], &[], AMPLE);
    assert!(
        matches!(answer, Answer::Unknown(Fault::CannotStart(why)) if why.starts_with("/no/z3"))
    );
}

#[test]
fn versions_come_from_the_real_tools() {
    for tool in [Tool::Z3, Tool::Boogie] {
        let number = version(tool, &locate(tool, None).unwrap()).unwrap();
        assert!(number.split('.').all(|part| part.parse::<u32>().is_ok()), "{number}");
    }
    let impostor = Fake::new("echo hello");
    assert_eq!(version(Tool::Z3, &impostor.program), Err(error("`hello` is not a version of Z3")));
}

/// Runs itself again as the program that gets the signal.
#[test]
fn a_signal_leaves_nothing_behind() {
    const SOLVER: &str = "CEC_TEST_HANGING_SOLVER";
    if let Some(program) = std::env::var_os(SOLVER) {
        clean_up_on_interrupt();
        let scratch = Scratch::new().unwrap();
        scratch.write("input", "text").unwrap();
        ask(&mut Z3::start(Path::new(&program)), &[], &[], AMPLE);
        return;
    }
    let outright = cfg!(target_os = "linux").then_some(libc::SIGKILL);
    for signal in [libc::SIGINT, libc::SIGTERM, libc::SIGHUP].into_iter().chain(outright) {
        let fake = Fake::z3("echo yes >\"$HERE/asked\"; sleep 60");
        let temporary = tempfile::tempdir().unwrap();
        let files = || temporary.path().read_dir().unwrap().count();
        let mut program = Command::new(std::env::current_exe().unwrap())
            .args(["--exact", "prover::solver::tests::a_signal_leaves_nothing_behind"])
            .env(SOLVER, &fake.program)
            .env("TMPDIR", temporary.path())
            .stdout(Stdio::null())
            .spawn()
            .unwrap();
        wait_until("the query never came", || !fake.note("asked").is_empty());
        assert_eq!(files(), 1);
        // SAFETY: no memory is involved, and the child is not reaped yet.
        unsafe { libc::kill(program.id().cast_signed(), signal) };
        let status = program.wait().unwrap();
        fake.assert_no_process_is_left();
        if signal != libc::SIGKILL {
            assert_eq!((status.code(), files()), (Some(130), 0));
        }
    }
}
