//! A driver as a child process, and the lines that are exchanged with it. Whatever it does, the
//! caller gets a reply or a [`DriverFault`] within the time-out, and no process stays behind.

use std::io::{self, PipeReader, Read};
use std::os::fd::AsRawFd;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use itertools::Itertools;
use serde::Serialize;
use serde_json::Value as Json;

use crate::assist::trace::write::LoggedStart;
use crate::prover::solver::{Cancel, Deadline, Fault, Process, excerpt};

pub const DRIVERS: usize = 2;

const TAIL_BYTES: usize = 8 << 10;
const TAIL_LINES: usize = 10;
/// How long the last words of a driver that has been ended may take to arrive.
const LAST_BREATH: Duration = Duration::from_millis(500);

#[derive(Serialize)]
#[serde(untagged)]
pub enum Request<'a> {
    Start { start: LoggedStart },
    Call { operation: &'a str, arguments: Json },
    Read { read: Vec<&'a str> },
}

#[derive(Clone, Debug)]
pub struct DriverFault {
    pub driver: usize,
    pub trouble: DriverTrouble,
    /// The beginning of the line that it was answering.
    pub request: String,
    /// The last lines of its standard error.
    pub last_words: Vec<String>,
}

#[derive(Clone, Debug)]
pub enum DriverTrouble {
    CannotStart(String),
    Silent(Duration),
    /// With its exit status.
    Ended(String),
    Flood,
    /// It replied `{"error": …}`.
    Error(String),
    Nonsense {
        reply: String,
        problem: String,
    },
}

pub struct Driver {
    number: usize,
    process: Process,
    timeout: Duration,
    request: String,
    reply: String,
    errors: ErrorTail,
}

/// The end of a standard error. A thread drains the pipe, so that an idle driver never blocks on it.
struct ErrorTail {
    bytes: Arc<Mutex<Vec<u8>>>,
    /// Hangs up at the end of the pipe.
    is_open: Receiver<()>,
}

impl ErrorTail {
    fn of(mut pipe: PipeReader) -> io::Result<ErrorTail> {
        let (bytes, (open, is_open)) = (Arc::new(Mutex::new(Vec::new())), mpsc::channel());
        let shared = bytes.clone();
        std::thread::Builder::new().spawn(move || {
            let (_open, mut chunk) = (open, [0; TAIL_BYTES]);
            while let Ok(count @ 1..) = pipe.read(&mut chunk) {
                let mut tail = shared.lock().unwrap_or_else(PoisonError::into_inner);
                tail.extend_from_slice(&chunk[..count]);
                let surplus = tail.len().saturating_sub(TAIL_BYTES);
                tail.drain(..surplus);
            }
        })?;
        Ok(ErrorTail { bytes, is_open })
    }

    fn lines(&self) -> Vec<String> {
        let _ = self.is_open.recv_timeout(LAST_BREATH);
        let bytes = self.bytes.lock().unwrap_or_else(PoisonError::into_inner);
        let text = String::from_utf8_lossy(&bytes);
        text.lines().map(excerpt).filter(|line| !line.is_empty()).tail(TAIL_LINES).collect()
    }
}

pub fn start_both(command: &str, timeout: Duration) -> Result<[Driver; DRIVERS], DriverFault> {
    let start = |driver| {
        Driver::start(command, driver, timeout).map_err(|error| DriverFault {
            driver,
            trouble: DriverTrouble::CannotStart(error.to_string()),
            request: String::new(),
            last_words: Vec::new(),
        })
    };
    Ok([start(0)?, start(1)?])
}

impl Driver {
    fn start(line: &str, number: usize, timeout: Duration) -> io::Result<Driver> {
        let (reader, writer) = io::pipe()?;
        let mut command = Command::new("/bin/sh");
        command.args(["-c", line]).env("CEC_DRIVER", number.to_string());
        // A `Process` keeps the first words on standard error, and here the last are wanted.
        let redirect = move || {
            // SAFETY: both descriptors are open, and no memory is involved.
            let failed = unsafe { libc::dup2(writer.as_raw_fd(), libc::STDERR_FILENO) } == -1;
            if failed { Err(io::Error::last_os_error()) } else { Ok(()) }
        };
        // SAFETY: `dup2` may be called between `fork` and `exec`, and nothing is allocated.
        unsafe { command.pre_exec(redirect) };
        let process = Process::start(&mut command).map_err(|fault| match fault {
            Fault::CannotStart(reason) => io::Error::other(reason),
            other => io::Error::other(other),
        })?;
        let (request, reply) = Default::default();
        Ok(Driver { number, process, timeout, request, reply, errors: ErrorTail::of(reader)? })
    }

    /// Makes a request ready, so that releasing it takes no time.
    pub fn prepare(&mut self, request: &Request) {
        self.request = serde_json::to_string(request).expect("all keys are strings") + "\n";
    }

    pub fn release(&mut self) {
        self.process.send(&self.request);
    }

    pub fn send(&mut self, request: &Request) {
        self.prepare(request);
        self.release();
    }

    /// The next reply, as `understand` takes it.
    pub fn receive<T>(
        &mut self,
        understand: impl FnOnce(&Json) -> Result<T, String>,
    ) -> Result<T, DriverFault> {
        let never = Cancel::default();
        self.reply =
            match self.process.read_line(&Deadline::new(self.timeout, Duration::ZERO, &never)) {
                Ok(Some(line)) => line,
                Ok(None) => {
                    let status = match self.process.cause_of_death() {
                        Fault::Crashed(status) => status,
                        other => other.to_string(),
                    };
                    return Err(self.fault(DriverTrouble::Ended(status)));
                }
                Err(Fault::Timeout(limit)) => return Err(self.fault(DriverTrouble::Silent(limit))),
                Err(_) => return Err(self.fault(DriverTrouble::Flood)),
            };
        let understood = match serde_json::from_str::<Json>(&self.reply) {
            Ok(reply) if !reply["error"].is_null() => {
                let error =
                    reply["error"].as_str().map_or(reply["error"].to_string(), String::from);
                return Err(self.fault(DriverTrouble::Error(excerpt(&error))));
            }
            Ok(reply) if reply.is_object() => understand(&reply),
            _ => Err("expected a JSON object on one line".into()),
        };
        understood.map_err(|problem| {
            self.fault(DriverTrouble::Nonsense { reply: excerpt(&self.reply), problem })
        })
    }

    pub fn receive_started(&mut self) -> Result<(), DriverFault> {
        self.receive(|reply| {
            let answers_another = !reply["accepted"].is_null() || !reply["state"].is_null();
            if answers_another { Err("expected `{}`".into()) } else { Ok(()) }
        })
    }

    pub fn receive_accepted(&mut self) -> Result<bool, DriverFault> {
        self.receive(|reply| {
            reply["accepted"].as_bool().ok_or("expected `accepted`, as true or false".into())
        })
    }

    /// Ends the driver, which cannot be trusted any longer.
    fn fault(&mut self, trouble: DriverTrouble) -> DriverFault {
        self.process.cause_of_death();
        let (driver, request) = (self.number, excerpt(&self.request));
        DriverFault { driver, trouble, request, last_words: self.errors.lines() }
    }
}
