//! The time, the queries and the peak memory of one `cec` command.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use crate::Outcome;

pub const CEC: &str = env!("CARGO_BIN_EXE_cec");
const MOST_RUNS: usize = 11;
const ENOUGH: Duration = Duration::from_secs(4);

pub struct Measured {
    /// The median.
    pub time: Duration,
    pub queries: u64,
    pub own_megabytes: u64,
    /// Of the largest solver.
    pub solver_megabytes: u64,
}

/// The median time of a command, over several runs.
pub fn median(command: &mut Command) -> Outcome<Duration> {
    let mut times: Vec<Duration> = Vec::new();
    while times.len() < 3 || (times.len() < MOST_RUNS && times.iter().sum::<Duration>() < ENOUGH) {
        let started = Instant::now();
        let output = command.output().map_err(|error| format!("{command:?}: {error}"))?;
        times.push(started.elapsed());
        if !matches!(output.status.code(), Some(0 | 1)) {
            return Err(format!("{command:?} reached no verdict: {}", output.status));
        }
    }
    times.sort();
    Ok(times[times.len() / 2])
}

/// The median time of `cec` with these arguments.
pub fn time(args: &[&str], spec: &Path) -> Outcome<Duration> {
    median(Command::new(CEC).args(args).arg(spec))
}

/// One run with 1 GB of address space: its peak resident megabytes, or how it failed.
pub fn under_cap(args: &[&str], spec: &Path) -> Outcome<u64> {
    let mut shell = Command::new("sh");
    shell.args(["-c", "ulimit -v 1048576 && exec \"$@\"", "sh", CEC]).args(args).arg(spec);
    let mut child = shell.stdout(Stdio::null()).spawn().map_err(|error| error.to_string())?;
    let mut peak = 0;
    loop {
        match child.try_wait().map_err(|error| error.to_string())? {
            Some(status) if matches!(status.code(), Some(0 | 1)) => return Ok(peak / 1024),
            Some(status) => return Err(status.to_string()),
            None => peak = peak.max(peak_kilobytes(child.id())),
        }
        std::thread::sleep(Duration::from_millis(5));
    }
}

pub fn measure(subcommand: &str, spec: &Path) -> Outcome<Measured> {
    let mut command = Command::new(CEC);
    let time = median(command.arg(subcommand).arg(spec))?;
    // Watching costs time, so it has a run of its own.
    let watched = command.arg("--timings").stdout(Stdio::null()).stderr(Stdio::piped());
    let mut child = watched.spawn().map_err(|error| error.to_string())?;
    let (mut own, mut solver) = (0, 0);
    while let Ok(None) = child.try_wait() {
        own = own.max(peak_kilobytes(child.id()));
        solver = descendants(child.id()).into_iter().map(peak_kilobytes).fold(solver, u64::max);
        std::thread::sleep(Duration::from_millis(1));
    }
    let timings = child.wait_with_output().map_err(|error| error.to_string())?.stderr;
    let timings = String::from_utf8_lossy(&timings);
    let total = timings.lines().find(|line| line.trim_start().starts_with("total"));
    let queries = total
        .and_then(|line| line.split_whitespace().nth_back(1)?.parse().ok())
        .ok_or("no count of queries")?;
    Ok(Measured { time, queries, own_megabytes: own / 1024, solver_megabytes: solver / 1024 })
}

/// Zero where there is no /proc.
fn peak_kilobytes(process: u32) -> u64 {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).unwrap_or_default();
    status
        .lines()
        .find_map(|line| line.strip_prefix("VmHWM:")?.split_whitespace().next()?.parse().ok())
        .unwrap_or(0)
}

fn descendants(process: u32) -> Vec<u32> {
    let parent = |id: &u32| -> Option<u32> {
        let stat = std::fs::read_to_string(format!("/proc/{id}/stat")).ok()?;
        stat.rsplit_once(')')?.1.split_whitespace().nth(1)?.parse().ok()
    };
    let all = std::fs::read_dir("/proc").into_iter().flatten().flatten();
    let ids = all.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    ids.filter(|id| std::iter::successors(parent(id), parent).any(|ancestor| ancestor == process))
        .collect()
}
