//! Works as the original tool does: one launch of Boogie for each check, one after another.

use std::ffi::OsString;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::Outcome;
use crate::measure::{CEC, median};

const KINDS: [&str; 6] =
    ["safety", "absurdity", "completeness", "opposition", "stability", "commutativity"];

/// A service would take ten minutes. Nearly all of a launch is the start of Boogie, so they vary little.
const MOST_TIMED: usize = 6;

const TRIVIAL: &str = "procedure trivial(x: int) { assert x + 1 > x; }";

/// Runs `work` with a command that checks `program`.
fn with_boogie<T>(program: &str, work: impl FnOnce(&mut Command) -> Outcome<T>) -> Outcome<T> {
    let folder = tempfile::tempdir().map_err(|error| error.to_string())?;
    std::fs::write(folder.path().join("check.bpl"), program).map_err(|error| error.to_string())?;
    let boogie = std::env::var_os("CEC_BOOGIE").unwrap_or_else(|| OsString::from("boogie"));
    work(Command::new(boogie).args(["/timeLimit:10", "check.bpl"]).current_dir(folder.path()))
}

pub fn one_launch() -> Outcome<Duration> {
    with_boogie(TRIVIAL, median)
}

pub fn cec(args: &[&str], spec: &Path) -> Outcome<String> {
    let output =
        Command::new(CEC).args(args).arg(spec).output().map_err(|error| error.to_string())?;
    String::from_utf8(output.stdout).map_err(|error| error.to_string())
}

/// The number of launches, and their total time, by a few that are evenly spread. Each gets the
/// declarations and only its own check's procedures; a trivial one where `cec emit` leaves the check out.
pub fn run(spec: &Path) -> Outcome<(usize, Duration)> {
    let program = cec(&["emit"], spec)?;
    let (procedures, declarations): (Vec<&str>, Vec<&str>) =
        program.split("\n\n").partition(|block| block.contains("\nprocedure "));
    let report: Value = serde_json::from_str(&cec(&["check", "--format", "json"], spec)?)
        .map_err(|error| error.to_string())?;
    let checks = report["checks"].as_array().into_iter().flatten();
    let checks: Vec<_> =
        checks.filter(|check| KINDS.iter().any(|kind| check["kind"] == *kind)).collect();
    let (mut timed, mut time) = (0, Duration::ZERO);
    for check in checks.iter().step_by(checks.len().div_ceil(MOST_TIMED).max(1)) {
        let words = std::iter::once(&check["kind"])
            .chain(check["operations"].as_array().into_iter().flatten());
        let heading =
            format!("// {}:", words.filter_map(Value::as_str).collect::<Vec<_>>().join(" "));
        let own = procedures.iter().filter(|procedure| procedure.starts_with(&heading));
        let own = own.clone().chain(own.count().eq(&0).then_some(&TRIVIAL));
        time += with_boogie(
            &declarations.iter().chain(own).copied().collect::<Vec<_>>().join("\n\n"),
            |boogie| {
                let started = Instant::now();
                let said = String::from_utf8_lossy(
                    &boogie.output().map_err(|error| error.to_string())?.stdout,
                )
                .into_owned();
                said.contains("finished with")
                    .then(|| started.elapsed())
                    .ok_or(format!("Boogie failed on {heading} {said}"))
            },
        )?;
        timed += 1;
    }
    Ok((checks.len(), time.mul_f64(checks.len() as f64 / f64::from(timed))))
}
