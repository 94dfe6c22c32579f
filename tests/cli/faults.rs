//! Whatever a solver or the system does, there is no verdict without a proof, and nothing is left.

use std::fs::File;
use std::process::{Command, Stdio};

use serde_json::Value;

use crate::check::{find, titles};
use crate::support::{Folder, ROOT, Run, cec, project_file, snapshot, wait_until};

/// Safe, and a proof needs the solver.
const SAFE: &str = "@variables var n: int;\n@invariant n >= 0;\n@operations\n\
                    procedure add(k: int) modifies n; requires k > 0; ensures n == old(n) + k;\n";

/// A folder with a.spec, for a run with a script of tests/faults/ in place of a solver.
struct Bench(Folder);

impl Bench {
    fn with(spec: &str) -> Bench {
        let folder = Folder::with(&[("a.spec", spec), ("pids", "")]);
        std::fs::create_dir(folder.path().join("tmp")).unwrap();
        Bench(folder)
    }

    fn command(&self, solver: &str, fault: &str, args: &[&str]) -> Command {
        let mut command = self.0.command(&["check", "a.spec"]);
        command.arg(format!("--{solver}={ROOT}/tests/faults/{solver}.sh")).args(args);
        command.env("FAULT", fault).env("PIDS", self.0.path().join("pids"));
        command.env("TMPDIR", self.0.path().join("tmp"));
        command
    }

    fn run(&self, solver: &str, fault: &str, args: &[&str]) -> Run {
        let run = Run::of(&mut self.command(solver, fault, args));
        self.assert_nothing_is_left();
        run
    }

    fn temporary_files(&self) -> usize {
        std::fs::read_dir(self.0.path().join("tmp")).unwrap().count()
    }

    fn assert_nothing_is_left(&self) {
        let pids = self.0.read("pids");
        assert!(!pids.is_empty(), "the fake never ran");
        wait_until("a process is left", || !pids.split_whitespace().any(is_running));
        assert_eq!(self.temporary_files(), 0);
    }
}

/// A killed orphan stays a zombie until `init` reaps it, which in a container may be never.
fn is_running(pid: &str) -> bool {
    if cfg!(target_os = "linux") {
        let status = std::fs::read_to_string(format!("/proc/{pid}/stat"));
        return status.is_ok_and(|status| !status.contains(") Z "));
    }
    Run::of(Command::new("kill").args(["-0", pid])).code == 0
}

#[track_caller]
fn assert_unknown(report: &Value, check: &str, reason: &str) {
    assert_eq!(report["result"], "unknown");
    assert_eq!(titles(report, "refuted"), [""; 0]);
    let check = find(report, check);
    assert!(check["reason"].as_str().is_some_and(|found| found.contains(reason)), "{check}");
}

#[test]
fn a_z3_that_hangs_or_answers_late_proves_nothing() {
    for fault in ["hang", "late"] {
        let run = Bench::with(SAFE).run("z3", fault, &["--format=json", "--timeout=0.05"]);
        assert_unknown(&run.exits(3).json(), "safety add", "no answer in 0.05 s");
    }
}

#[test]
fn a_z3_that_talks_nonsense_proves_nothing() {
    for (fault, reason) in [
        ("mid-reply", "stopped unexpectedly"),
        ("rubbish", "all is well"),
        ("error", "unknown constant"),
        ("endless", "MiB"),
    ] {
        let run = Bench::with(SAFE).run("z3", fault, &["--format=json", "--timeout=120"]);
        assert_unknown(&run.exits(3).json(), "safety add", reason);
    }
}

#[test]
fn a_solver_cannot_write_to_the_terminal() {
    let run = Bench::with(SAFE).run("z3", "rubbish", &[]).exits(3);
    assert!(run.stdout.contains("all is well") && !run.stdout.contains('\x1b'), "{run:?}");
}

#[test]
fn a_wrong_model_is_never_shown() {
    let bench = Bench::with(
        // Z3 is asked for a model only where the search in the process cannot serve, as with `div`.
        "@variables var left: int; @invariant left >= 0; @operations
         procedure lend() modifies left; requires left div 2 >= 1; ensures left == old(left) - 2;",
    );
    let run = bench.run("z3", "wrong-model", &["--format=json"]).exits(3);
    assert_unknown(&run.json(), "stability lend lend", "does not replay");
    assert!(!run.stdout.contains("\"counterexample\""));
}

#[test]
fn the_other_checks_go_on_after_a_crash() {
    let cursed = "procedure cursed(poison: int) modifies n; requires poison > 0; ensures n == old(n) + poison;";
    let spec = SAFE.replace("@operations", &format!("@operations {cursed}"));
    let report = Bench::with(&spec).run("z3", "dies-of-poison", &["--format=json"]).exits(3).json();
    assert_unknown(&report, "safety cursed", "stopped unexpectedly");
    assert_eq!(find(&report, "safety add")["status"], "proved");
}

#[test]
fn the_original_command_line_says_unknown() {
    let bench = Bench::with(SAFE);
    let mut command = bench.0.command(&[".", "a.spec"]);
    command.env("CEC_Z3", format!("{ROOT}/tests/faults/z3.sh"));
    let run = Run::of(command.env("FAULT", "error").env("PIDS", "pids")).exits(0);
    assert!(run.stdout.contains("add SAFETY TEST: (UNKNOWN)\n"), "{run:?}");
}

#[test]
fn a_hard_problem_says_why_and_what_to_try() {
    let path = "tests/faults/undecidable.spec";
    let report = cec(&["check", path, "--timeout=1"]).exits(3).stdout;
    snapshot("stories", "unknown", &format!("{}\n{report}", project_file(path)));
}

#[test]
fn back_ends_that_contradict_each_other_give_no_verdict() {
    let bench = Bench::with(&project_file("tests/locks/no_key.spec"));
    let run = bench.run("boogie", "proves-all", &["--backend=both", "--format=json"]).exits(3);
    assert_unknown(&run.json(), "stability lend lend", "contradict each other");
}

#[test]
fn a_failure_of_boogie_is_no_counterexample() {
    let run =
        Bench::with(SAFE).run("boogie", "proves-nothing", &["--backend=boogie", "--format=json"]);
    assert_unknown(&run.exits(3).json(), "safety add", "Boogie found no proof");
}

#[test]
fn a_boogie_that_verifies_nothing_without_errors_does_not_work() {
    let run = Bench::with(SAFE).run("boogie", "silent", &["--backend=boogie"]).exits(3);
    assert!(run.stderr.contains("Boogie does not work") && run.stdout.is_empty(), "{run:?}");
}

#[test]
fn a_missing_solver_comes_with_a_way_to_install_it() {
    let folder = Folder::with(&[("a.spec", SAFE), ("bad.spec", "@operations procedure")]);
    let without_solvers =
        |spec: &str| Run::of(folder.command(&["check", spec]).env("PATH", "").env_remove("CEC_Z3"));
    let run = without_solvers("a.spec").exits(3);
    assert!(run.stderr.contains("apt install z3") && run.stdout.is_empty(), "{run:?}");
    assert!(without_solvers("bad.spec").exits(2).stdout.contains("error["));
    let run = folder.cec(&["check", "a.spec", "--backend=both", "--boogie=./none"]).exits(3);
    assert!(run.stderr.contains("apt install boogie"), "{run:?}");
}

#[test]
fn an_interrupt_leaves_no_child_and_no_file() {
    for (solver, signal) in
        [("z3", libc::SIGINT), ("boogie", libc::SIGINT), ("boogie", libc::SIGTERM)]
    {
        let bench = Bench::with(SAFE);
        let mut command = bench.command(solver, "hang", &["--backend", solver]);
        let child = command.stdout(Stdio::piped()).spawn().unwrap();
        wait_until("the fake never ran", || !bench.0.read("pids").is_empty());
        assert_eq!(bench.temporary_files(), usize::from(solver == "boogie"));
        // SAFETY: `kill` touches no memory, and the child is not reaped yet.
        assert_eq!(unsafe { libc::kill(child.id().try_into().unwrap(), signal) }, 0);
        let output = child.wait_with_output().unwrap();
        assert!(!output.status.success() && output.stdout.is_empty(), "{output:?}");
        bench.assert_nothing_is_left();
    }
}

#[test]
fn a_closed_pipe_changes_no_exit_code() {
    let folder = Folder::with(&[("a.spec", &project_file("tests/locks/no_key.spec"))]);
    for (command, code) in [("check", 1), ("locks", 0), ("emit", 0)] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let run = Run::of(folder.command(&[command, "a.spec"]).stdout(writer)).exits(code);
        assert_eq!(run.stderr, "");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_is_an_error() {
    let folder = Folder::with(&[("a.spec", SAFE)]);
    let full = File::options().write(true).open("/dev/full").unwrap();
    let run = Run::of(folder.command(&["check", "a.spec"]).stdout(full)).exits(2);
    assert!(run.stderr.starts_with("error: cannot write the output: No space"), "{run:?}");
}

#[test]
fn an_output_file_is_replaced_whole_or_not_at_all() {
    let folder =
        Folder::with(&[("a.spec", SAFE), ("bad.spec", "@operations ?"), ("out.json", "old")]);
    let run = folder.cec(&["locks", "a.spec", "--output=none/out.json"]).exits(2);
    assert!(run.stderr.starts_with("error: cannot write none/out.json"), "{run:?}");

    folder.cec(&["locks", "bad.spec", "--output=out.json"]).exits(2);
    assert_eq!(folder.read("out.json"), "old");

    let mut without_room = Command::new("sh");
    let script = r#"trap '' XFSZ; ulimit -f 0; exec "$0" locks a.spec --output=out.json"#;
    without_room.args(["-c", script, crate::support::PROGRAM]).current_dir(folder.path());
    let run = Run::of(&mut without_room).exits(2);
    assert!(run.stderr.starts_with("error: cannot write out.json"), "{run:?}");
    assert_eq!(folder.read("out.json"), "old");

    folder.cec(&["locks", "a.spec", "--output=out.json"]).exits(0);
    assert_eq!(folder.read("out.json"), "[\n]\n");
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 3);
}
