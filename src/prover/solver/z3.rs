//! One Z3 process that answers query after query.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use super::sexp::{self, Sexp};
use super::{Cancel, Deadline, Fault, Process, excerpt};

/// What one Z3 may allocate. It stays under 1 GiB with its own overhead.
pub const MEMORY_MEGABYTES: u32 = 850;
const GRACE: Duration = Duration::from_millis(50);
/// Starting up does not count against the first query's limit.
const START_UP_GRACE: Duration = Duration::from_millis(500);

/// Z3 spends over half of its start-up on page faults in two large tables. These settings have
/// glibc put them in huge pages; other C libraries ignore them.
const MALLOC_TUNING: &str =
    "glibc.malloc.hugetlb=1:glibc.malloc.top_pad=4194304:glibc.malloc.mmap_threshold=33554432";

/// Z3 builds its solver at the first `push`, which also selects the incremental engine for good.
const WARM_UP: &str = "(set-option :error-behavior immediate-exit)\n\
                       (push)(declare-const x Int)(assert (> x 0))(check-sat)(pop)";

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Answer {
    /// With a value for each wanted term.
    Sat(Vec<Sexp>),
    Unsat,
    Unknown(Fault),
}

/// When to give up on a query.
#[derive(Clone, Copy, Debug)]
pub struct Limit {
    pub time: Duration,
    /// Z3's own count of its work, which is the same on every machine. Not all work is counted.
    pub steps: Option<u32>,
}

impl From<Duration> for Limit {
    fn from(time: Duration) -> Limit {
        Limit { time, steps: None }
    }
}

pub struct Z3 {
    program: PathBuf,
    /// `None` after a fault, until the next query.
    session: Option<Session>,
}

impl Z3 {
    /// Returns at once, while Z3 warms up. If it cannot start, the first query says so.
    pub fn start(program: &Path) -> Z3 {
        Z3 { program: program.to_owned(), session: Session::start(program).ok() }
    }

    /// Whether the scripts in `frames` can hold together. Frames at the bottom of the stack that
    /// the previous call had too are not sent again.
    pub fn check(
        &mut self,
        frames: &[Arc<str>],
        wanted: &[String],
        limit: impl Into<Limit>,
        cancel: &Cancel,
    ) -> Answer {
        if cancel.is_cancelled() {
            return Answer::Unknown(Fault::Cancelled);
        }
        let session = self.session.take().map_or_else(|| Session::start(&self.program), Ok);
        let answer = session.and_then(|mut session| {
            let answer = session.check(frames, wanted, limit.into(), cancel)?;
            self.session = Some(session);
            Ok(answer)
        });
        answer.unwrap_or_else(Answer::Unknown)
    }
}

/// A live process. After any `Err` it is out of step, and must be dropped.
struct Session {
    process: Process,
    /// One `push` level each.
    frames: Vec<Arc<str>>,
    sent: u64,
    received: u64,
}

impl Session {
    fn start(program: &Path) -> Result<Session, Fault> {
        let mut command = Command::new(program);
        command.args(["-in", &format!("-memory:{MEMORY_MEGABYTES}")]);
        if std::env::var_os("GLIBC_TUNABLES").is_none() {
            command.env("GLIBC_TUNABLES", MALLOC_TUNING);
        }
        let process = Process::start(&mut command)?;
        let mut session = Session { process, frames: Vec::new(), sent: 0, received: 0 };
        session.send(WARM_UP.to_owned());
        Ok(session)
    }

    fn check(
        &mut self,
        frames: &[Arc<str>],
        wanted: &[String],
        Limit { time: limit, steps }: Limit,
        cancel: &Cancel,
    ) -> Result<Answer, Fault> {
        let is_warming_up = self.received == 0;
        let grace = if is_warming_up { START_UP_GRACE } else { GRACE };
        let deadline = Deadline::new(limit, grace, cancel);
        let mut script = self.move_to(frames);
        // Z3's own timer slows small queries by up to a quarter, so the deadline does its job.
        // It is set only to stop a Z3 that could outlive us.
        if !self.process.dies_with_us() {
            let late = limit.saturating_add(2 * START_UP_GRACE).as_millis();
            script += &format!("(set-option :timeout {})", late.min(u32::MAX.into()));
        }
        // A count that is left in place would also stop the next `push`.
        self.send(match steps {
            Some(steps) => {
                format!("{script}(set-option :rlimit {steps})(check-sat)(set-option :rlimit 0)")
            }
            None => script + "(check-sat)",
        });
        if is_warming_up {
            self.receive(&deadline)?;
        }
        match self.receive(&deadline)?.trim_end() {
            "unsat" => Ok(Answer::Unsat),
            // A model that took the whole limit to find is still worth reading.
            "sat" => self.values(wanted, &Deadline::new(limit, GRACE, cancel)).map(Answer::Sat),
            "unknown" => {
                self.send("(get-info :reason-unknown)".to_owned());
                let is_full = self.receive(&deadline)?.contains("memory");
                if is_full { Err(Fault::OutOfMemory) } else { Ok(Answer::Unknown(Fault::GaveUp)) }
            }
            other => Err(unexpected(other)),
        }
    }

    /// The commands that turn the current stack into `frames`.
    fn move_to(&mut self, frames: &[Arc<str>]) -> String {
        let pairs = self.frames.iter().zip(frames);
        let kept = pairs.take_while(|(old, new)| Arc::ptr_eq(old, new) || old == new).count();
        let mut script = match self.frames.len() - kept {
            0 => String::new(),
            dropped => format!("(pop {dropped})"),
        };
        for frame in &frames[kept..] {
            script.extend(["(push)", frame, "\n"]);
        }
        frames.clone_into(&mut self.frames);
        script
    }

    fn values(&mut self, terms: &[String], deadline: &Deadline) -> Result<Vec<Sexp>, Fault> {
        if terms.is_empty() {
            return Ok(Vec::new());
        }
        self.send(format!("(get-value ({}))", terms.join(" ")));
        let reply = self.receive(deadline)?;
        let parsed = sexp::parse(&reply)
            .map_err(|flaw| Fault::Error(format!("a malformed model: {flaw}")))?;
        let value_of = |pair| match pair {
            Sexp::List(mut pair) if pair.len() == 2 => pair.pop(),
            _ => None,
        };
        let values = match <[Sexp; 1]>::try_from(parsed) {
            Ok([Sexp::List(pairs)]) if pairs.len() == terms.len() => {
                pairs.into_iter().map(value_of).collect()
            }
            _ => None,
        };
        values.ok_or_else(|| unexpected(&reply))
    }

    /// Sends commands, and has Z3 mark the end of its reply to them.
    fn send(&mut self, commands: String) {
        self.sent += 1;
        self.process.send(&(commands + &format!("(echo \"{}\")\n", marker(self.sent))));
    }

    /// The oldest reply that is not read yet.
    fn receive(&mut self, deadline: &Deadline) -> Result<String, Fault> {
        self.received += 1;
        let marker = marker(self.received);
        let mut reply = String::new();
        loop {
            let line = self.process.read_line(deadline)?;
            let line = line.ok_or_else(|| self.process.cause_of_death())?;
            if line == marker {
                return Ok(reply);
            }
            if let Some(message) = line.strip_prefix("(error ") {
                return Err(reported(message));
            }
            let is_verdict = matches!(line.as_str(), "sat" | "unsat" | "unknown");
            if reply.is_empty() && !is_verdict && !line.starts_with('(') {
                return Err(unexpected(&line));
            }
            reply.extend([&line, "\n"]);
        }
    }
}

fn marker(number: u64) -> String {
    format!("cec-reply-{number}")
}

fn reported(message: &str) -> Fault {
    if message.contains("out of memory") || message.contains("memory exceeded") {
        return Fault::OutOfMemory;
    }
    Fault::Error(excerpt(message.trim_start_matches('"').trim_end_matches("\")")))
}

fn unexpected(reply: &str) -> Fault {
    Fault::Error(format!("an unexpected reply, `{}`", excerpt(reply)))
}
