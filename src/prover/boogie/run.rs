//! Launches Boogie and reads its trace. Its exit code and its count of errors mean nothing; only
//! the word `verified` after a procedure's name does.

use std::ffi::OsString;
use std::panic::resume_unwind;
use std::path::Path;
use std::process::Command;
use std::thread;
use std::time::Duration;

use itertools::Itertools;

use super::encoding::{BoogieEffort, Encoding};
use super::{Task, translate};
use crate::prover::solver::{Cancel, Deadline, Fault, MEMORY_MEGABYTES, Process, Scratch, excerpt};
use crate::spec::Spec;

const FILE: &str = "checks.bpl";
/// Triggers find a proof at once or never, and many tasks have none.
const QUICK_LIMIT: Duration = Duration::from_secs(1);
/// Beyond its own limit, what Boogie may spend on a procedure and on starting up.
const GRACE: Duration = Duration::from_secs(2);
const START_UP_GRACE: Duration = Duration::from_secs(20);
const BYTES_READ_A_MILLISECOND: usize = 20;
/// A long list is shared among several launches: with `/vcsCores`, Boogie 2 stalls for seconds.
const TASKS_WORTH_A_LAUNCH: usize = 250;
/// Printing recurses over expressions.
const STACK_BYTES: usize = 64 << 20;
/// After this many crashes with no verdict in between, the other tasks are not tried.
const FAILURES_IN_A_ROW: usize = 3;
/// Boogie turns its limit into milliseconds in 32 bits.
const LONGEST_LIMIT: Duration = Duration::from_secs(1_000_000);

/// For each task, whether Boogie proved that its query has no model. `false` shows nothing.
/// It is an error if Boogie gives no verdict at all.
pub fn verify(
    boogie: &Path,
    z3: Option<&Path>,
    spec: &Spec,
    tasks: &[Task],
    limit: Duration,
    jobs: usize,
    cancel: &Cancel,
) -> Result<Vec<bool>, Fault> {
    let limit = limit.min(LONGEST_LIMIT);
    let quick = Pass {
        boogie,
        z3,
        spec,
        limit: limit.min(QUICK_LIMIT),
        effort: BoogieEffort::Quick,
        jobs,
        cancel,
    };
    let mut verified = quick.run(tasks)?;

    let missed = (0..tasks.len()).filter(|&at| tasks[at].expected_to_hold && !verified[at]);
    let (places, missed): (Vec<_>, Vec<_>) = missed.map(|at| (at, tasks[at].clone())).unzip();
    match (Pass { limit, effort: BoogieEffort::Thorough, ..quick }).run(&missed) {
        Ok(verdicts) => places.into_iter().zip(verdicts).for_each(|(at, is)| verified[at] = is),
        Err(Fault::Cancelled) => return Err(Fault::Cancelled),
        // The first pass stands.
        Err(_) => {}
    }
    Ok(verified)
}

/// One try at some tasks.
struct Pass<'a> {
    boogie: &'a Path,
    z3: Option<&'a Path>,
    spec: &'a Spec,
    limit: Duration,
    effort: BoogieEffort,
    jobs: usize,
    cancel: &'a Cancel,
}

impl Pass<'_> {
    fn run(&self, tasks: &[Task]) -> Result<Vec<bool>, Fault> {
        let launches = (tasks.len() / TASKS_WORTH_A_LAUNCH).min(self.jobs);
        if launches <= 1 {
            return self.run_share(tasks);
        }
        thread::scope(|scope| {
            let start = |share| {
                let builder = thread::Builder::new().stack_size(STACK_BYTES);
                builder.spawn_scoped(scope, move || self.run_share(share)).map_err(|_| share)
            };
            let shares: Vec<_> = tasks.chunks(tasks.len().div_ceil(launches)).map(start).collect();
            let verdicts = shares.into_iter().map(|share| match share {
                Ok(thread) => thread.join().unwrap_or_else(|panic| resume_unwind(panic)),
                Err(not_started) => self.run_share(not_started),
            });
            verdicts.flatten_ok().collect()
        })
    }

    fn run_share(&self, tasks: &[Task]) -> Result<Vec<bool>, Fault> {
        let mut verdicts = Vec::new();
        let (mut has_answered, mut failures) = (false, 0);
        while verdicts.len() < tasks.len() {
            let mut trace = Trace::default();
            let outcome = self.launch(&tasks[verdicts.len()..], &mut trace);
            if !trace.verdicts.is_empty() {
                (has_answered, failures) = (true, 0);
            }
            verdicts.extend(trace.verdicts);
            let Err(fault) = outcome else { break };
            // Verdicts come in order, so the first one missing is the one that Boogie was at.
            verdicts.push(false);
            match fault {
                Fault::Cancelled => return Err(fault),
                // A hard task, which says nothing about the next.
                Fault::Timeout(_) if trace.accepted => continue,
                _ => failures += 1,
            }
            if !trace.accepted || failures == FAILURES_IN_A_ROW || verdicts.len() == tasks.len() {
                if has_answered {
                    break;
                }
                return Err(fault);
            }
        }
        verdicts.resize(tasks.len(), false);
        Ok(verdicts)
    }

    fn launch(&self, tasks: &[Task], trace: &mut Trace) -> Result<(), Fault> {
        let program = translate::program(self.spec, tasks, self.effort);
        let text = program.to_string();
        let scratch = Scratch::new()
            .and_then(|scratch| scratch.write(FILE, &text).map(|()| scratch))
            .map_err(|error| Fault::CannotStart(format!("no temporary file: {error}")))?;
        let mut process = Process::start(&mut self.command(scratch.path(), program.encoding))?;

        let reading = Duration::from_millis((text.len() / BYTES_READ_A_MILLISECOND) as u64);
        let mut grace = START_UP_GRACE + reading;
        for name in program.procedure_names() {
            let deadline = Deadline::new(self.limit, grace, self.cancel);
            let count = trace.verdicts.len();
            while trace.verdicts.len() == count {
                let line = process.read_line(&deadline)?;
                trace.read(&line.ok_or_else(|| process.cause_of_death())?, name)?;
            }
            process.forget_lines();
            grace = GRACE;
        }
        Ok(())
    }

    fn command(&self, folder: &Path, encoding: Encoding) -> Command {
        let mut command = Command::new(self.boogie);
        // The runtimes of both versions leave files behind when they are killed.
        command.current_dir(folder).env("TMPDIR", folder).env("MONO_DISABLE_SHARED_AREA", "1");
        command.args(["/trace", "/errorLimit:1", "/errorTrace:0"]);
        command.args(encoding.flags(self.effort));
        command.arg(format!("/timeLimit:{}", self.limit.as_millis().div_ceil(1000).max(1)));
        command.arg(format!("/proverOpt:O:memory_max_size={MEMORY_MEGABYTES}"));
        command.args(
            self.z3.map(|z3| {
                OsString::from_iter(["/proverOpt:PROVER_PATH=".as_ref(), z3.as_os_str()])
            }),
        );
        command.arg(FILE);
        command
    }
}

/// What one launch has said so far.
#[derive(Default)]
struct Trace {
    /// The program has passed Boogie's type checker.
    accepted: bool,
    /// The next procedure has been announced.
    announced: bool,
    verdicts: Vec<bool>,
}

impl Trace {
    /// Takes in a line, while the verdict on the procedure `next` is due.
    fn read(&mut self, line: &str, next: &str) -> Result<(), Fault> {
        let fault = || Err(Fault::Error(format!("Boogie says `{}`", excerpt(line))));
        if let Some(name) = line.strip_prefix("Verifying ") {
            if self.announced || name.strip_suffix(" ...") != Some(next) {
                return fault();
            }
            (self.accepted, self.announced) = (true, true);
        } else if self.announced
            && let Some((_, verdict)) = line.strip_prefix("  [").and_then(|l| l.split_once(']'))
        {
            self.announced = false;
            self.verdicts.push(verdict.trim() == "verified");
        } else if line == "Inlining..." {
            self.accepted = true;
        } else if self.is_complaint(line) {
            return fault();
        }
        Ok(())
    }

    fn is_complaint(&self, line: &str) -> bool {
        // After an error the prover goes on, with a part of the question missing.
        if line.starts_with("Prover error") {
            return !line.contains("unknown parameter 'model_compress'");
        }
        let is_about_the_program = line.starts_with(FILE) && !self.accepted;
        is_about_the_program
            || ["*** Error", "Fatal Error", "Boogie program verifier finished"]
                .iter()
                .any(|start| line.starts_with(start))
    }
}
