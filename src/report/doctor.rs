//! What `cec doctor` found of each solver.

use itertools::Itertools;
use serde::Serialize;

use super::json::document;
use crate::text::diagnostic::printable;

const VERSION: &str = env!("CARGO_PKG_VERSION");

#[derive(Serialize)]
pub struct SolverStatus {
    pub name: String,
    pub needed: bool,
    pub path: Option<String>,
    pub version: Option<String>,
    /// None if it passed the trial.
    pub problem: Option<String>,
}

#[derive(Serialize)]
struct Document<'a> {
    version: &'static str,
    ready: bool,
    solvers: &'a [SolverStatus],
}

pub fn json(solvers: &[SolverStatus], is_ready: bool) -> String {
    document(&Document { version: VERSION, ready: is_ready, solvers })
}

pub fn text(solvers: &[SolverStatus], is_ready: bool) -> String {
    let verdict = if is_ready { "ready" } else { "not ready" };
    let lines = [format!("cec {VERSION}")].into_iter().chain(solvers.iter().flat_map(describe));
    lines.chain([verdict.into()]).map(|line| printable(&line) + "\n").collect()
}

fn describe(solver: &SolverStatus) -> Vec<String> {
    let SolverStatus { name, needed, path, version, problem } = solver;
    let place = path.as_ref().map_or("not found".into(), |path| format!("at {path}"));
    let title = format!("{}: {place}", [name].into_iter().chain(version).join(" "));
    match problem {
        None => vec![title, "  proved a safe trial design, and no unsafe one".into()],
        Some(problem) if *needed => vec![title, format!("  error: {problem}")],
        Some(problem) => vec![
            title,
            format!("  note: {problem}"),
            "  note: only `--backend boogie` and `--backend both` need it".into(),
        ],
    }
}
