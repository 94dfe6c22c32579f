//! A child process that is talked to line by line, and never waited for beyond a deadline.

use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::{AsRawFd, OwnedFd, RawFd};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use super::{Cancel, Fault, interrupt};

const MAX_REPLY_MEGABYTES: usize = 32;
const MAX_COMPLAINT_BYTES: usize = 4096;
const EXCERPT_CHARACTERS: usize = 200;
/// How often a wait looks at its [`Cancel`].
const HEARTBEAT: Duration = Duration::from_millis(25);

/// When to stop waiting.
pub struct Deadline<'a> {
    started: Instant,
    limit: Duration,
    grace: Duration,
    cancel: &'a Cancel,
}

impl<'a> Deadline<'a> {
    /// Passes `limit` and `grace` from now; the fault mentions only `limit`.
    pub fn new(limit: Duration, grace: Duration, cancel: &'a Cancel) -> Self {
        Deadline { started: Instant::now(), limit, grace, cancel }
    }

    fn remaining(&self) -> Result<Duration, Fault> {
        if self.cancel.is_cancelled() {
            return Err(Fault::Cancelled);
        }
        let allowed = self.limit.saturating_add(self.grace);
        allowed.checked_sub(self.started.elapsed()).ok_or(Fault::Timeout(self.limit))
    }
}

/// Dropping it kills the child and all that the child has started.
pub struct Process {
    child: Child,
    unsent: Vec<u8>,
    received: Vec<u8>,
    /// How much of `received` has been handed out, and how much searched for a line's end.
    taken: usize,
    searched: usize,
    /// The beginning of its standard error.
    complaints: Vec<u8>,
    lifeline: Option<[OwnedFd; 2]>,
}

impl Process {
    pub fn start(command: &mut Command) -> Result<Process, Fault> {
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        Process::spawn(command).map_err(|error| {
            Fault::CannotStart(format!("{}: {error}", command.get_program().display()))
        })
    }

    fn spawn(command: &mut Command) -> io::Result<Process> {
        let child = interrupt::start_group(command)?;
        let process = Process {
            lifeline: lifeline(child.id().cast_signed()).ok(),
            child,
            unsent: Vec::new(),
            received: Vec::new(),
            taken: 0,
            searched: 0,
            complaints: Vec::new(),
        };
        for pipe in process.pipes() {
            control(pipe, libc::F_SETFL, libc::O_NONBLOCK)?;
        }
        Ok(process)
    }

    /// Whether the child dies even if `cec` is killed outright.
    pub fn dies_with_us(&self) -> bool {
        self.lifeline.is_some()
    }

    /// Writes what the pipe takes now, and the rest while waiting for a line.
    pub fn send(&mut self, text: &str) {
        self.forget_lines();
        self.unsent.extend_from_slice(text.as_bytes());
        self.write_some();
    }

    /// The lines read so far no longer count towards the limit on a reply's size.
    pub fn forget_lines(&mut self) {
        self.received.drain(..self.taken);
        (self.taken, self.searched) = (0, 0);
    }

    /// The next whole line of output, or `None` at the end of it.
    pub fn read_line(&mut self, deadline: &Deadline) -> Result<Option<String>, Fault> {
        loop {
            if let Some(at) = self.received[self.searched..].iter().position(|&byte| byte == b'\n')
            {
                let line = &self.received[self.taken..self.searched + at];
                self.searched += at + 1;
                self.taken = self.searched;
                return Ok(Some(String::from_utf8_lossy(line.trim_ascii_end()).into_owned()));
            }
            self.searched = self.received.len();
            if self.child.stdout.is_none() {
                return Ok(None);
            }
            if self.received.len() > MAX_REPLY_MEGABYTES << 20 {
                return Err(Fault::Error(format!("a reply of over {MAX_REPLY_MEGABYTES} MiB")));
            }
            self.exchange(deadline.remaining()?.min(HEARTBEAT));
        }
    }

    /// Why the output has ended, for a caller that expected more.
    pub fn cause_of_death(&mut self) -> Fault {
        let status = interrupt::end_group(&mut self.child);
        self.read_complaints();
        let complaints = String::from_utf8_lossy(&self.complaints);
        if complaints.to_lowercase().contains("out of memory") {
            return Fault::OutOfMemory;
        }
        let status = status.map_or_else(|error| error.to_string(), |status| status.to_string());
        Fault::Crashed(match complaints.lines().find(|line| !line.trim().is_empty()) {
            Some(line) => format!("{status}; {}", excerpt(line)),
            None => status,
        })
    }

    /// Standard input, output and error; -1, which `poll` skips, for one that is closed.
    fn pipes(&self) -> [RawFd; 3] {
        fn number(pipe: Option<&impl AsRawFd>) -> RawFd {
            pipe.map_or(-1, AsRawFd::as_raw_fd)
        }
        let Child { stdin, stdout, stderr, .. } = &self.child;
        [number(stdin.as_ref()), number(stdout.as_ref()), number(stderr.as_ref())]
    }

    /// Waits until a pipe is ready, for at most `patience`, and serves those that are.
    fn exchange(&mut self, patience: Duration) {
        let [input, output, errors] = self.pipes();
        let input = if self.unsent.is_empty() { -1 } else { input };
        let mut watched = [(input, libc::POLLOUT), (output, libc::POLLIN), (errors, libc::POLLIN)]
            .map(|(fd, events)| libc::pollfd { fd, events, revents: 0 });
        // SAFETY: the array has three entries. After a failure none of them is marked ready.
        unsafe { libc::poll(watched.as_mut_ptr(), 3, patience.as_millis() as libc::c_int + 1) };
        let [writable, readable, complaining] = watched.map(|entry| entry.revents != 0);
        if writable {
            self.write_some();
        }
        if readable {
            read_some(&mut self.child.stdout, &mut self.received);
        }
        if complaining {
            self.read_complaints();
        }
    }

    fn write_some(&mut self) {
        let Some(pipe) = &mut self.child.stdin else { return };
        match pipe.write(&self.unsent) {
            Ok(count) => drop(self.unsent.drain(..count)),
            Err(error) if is_transient(&error) => {}
            // The child has stopped reading; its output will tell why.
            Err(_) => self.child.stdin = None,
        }
    }

    fn read_complaints(&mut self) {
        read_some(&mut self.child.stderr, &mut self.complaints);
        self.complaints.truncate(MAX_COMPLAINT_BYTES);
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = interrupt::end_group(&mut self.child);
    }
}

/// Appends what is there to read, and closes the pipe at its end.
fn read_some(pipe: &mut Option<impl Read>, into: &mut Vec<u8>) {
    let mut chunk = [0; 16 << 10];
    match pipe.as_mut().map(|pipe| pipe.read(&mut chunk)) {
        Some(Ok(count)) if count > 0 => into.extend_from_slice(&chunk[..count]),
        Some(Err(error)) if is_transient(&error) => {}
        _ => *pipe = None,
    }
}

fn is_transient(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted)
}

fn control(file: RawFd, command: libc::c_int, argument: libc::c_int) -> io::Result<()> {
    // SAFETY: every command used here takes an integer, not a pointer.
    let failed = unsafe { libc::fcntl(file, command, argument) } == -1;
    if failed { Err(io::Error::last_os_error()) } else { Ok(()) }
}

/// An idle pipe, each end of which has the kernel kill `group` when the other closes, as happens
/// however `cec` ends. `PR_SET_PDEATHSIG` would follow the spawning thread instead of the process,
/// miss grandchildren, and need a slow `fork`.
fn lifeline(group: libc::pid_t) -> io::Result<[OwnedFd; 2]> {
    const F_SETSIG: libc::c_int = 10;
    if !cfg!(target_os = "linux") {
        return Err(ErrorKind::Unsupported.into());
    }
    let (reader, writer) = io::pipe()?;
    let ends = [OwnedFd::from(reader), OwnedFd::from(writer)];
    for end in &ends {
        control(end.as_raw_fd(), libc::F_SETOWN, -group)?;
        control(end.as_raw_fd(), F_SETSIG, libc::SIGKILL)?;
        control(end.as_raw_fd(), libc::F_SETFL, libc::O_ASYNC)?;
    }
    Ok(ends)
}

/// The start of something that a child printed, fit to be shown on a terminal.
pub fn excerpt(text: &str) -> String {
    let mut characters = text.trim().chars().map(|c| if c.is_control() { ' ' } else { c });
    let start: String = characters.by_ref().take(EXCERPT_CHARACTERS).collect();
    if characters.next().is_some() { start + "…" } else { start }
}
