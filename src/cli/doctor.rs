//! `cec doctor`

use std::path::Path;

use super::options::{PlainFormat, SolverArgs};
use super::{Exit, output};
use crate::language::load::{self, Libraries};
use crate::prover::engine::{Backend, Engine, Prover, Settings};
use crate::prover::solver::{self, Tool};
use crate::report::doctor::{self as report, SolverStatus};
use crate::verify::check::{self, Conclusion};

#[derive(clap::Args)]
pub struct Args {
    /// The form of the report
    #[arg(long, value_enum, default_value_t)]
    format: PlainFormat,
    #[command(flatten)]
    solver: SolverArgs,
}

pub fn run(args: Args) -> Exit {
    let settings = args.solver.settings();
    let solvers = [Tool::Z3, Tool::Boogie].map(|tool| examine(tool, &settings));
    let is_ready = solvers.iter().all(|solver| !solver.needed || solver.problem.is_none());
    output::print(&match args.format {
        PlainFormat::Json => report::json(&solvers, is_ready),
        PlainFormat::Text => report::text(&solvers, is_ready),
    })?;
    Ok(if is_ready { 0 } else { 3 })
}

fn examine(tool: Tool, settings: &Settings) -> SolverStatus {
    let (given, backend) = match tool {
        Tool::Z3 => (&settings.z3, Backend::Z3),
        Tool::Boogie => (&settings.boogie, Backend::Boogie),
    };
    let path = solver::locate(tool, given.as_deref()).map_err(|missing| missing.to_string());
    let ask = |path: &Path| solver::version(tool, path).map_err(|fault| fault.to_string());
    let version = path.clone().and_then(|path| ask(&path));
    let trial = version.clone().and_then(|_| try_out(Settings { backend, ..settings.clone() }));
    SolverStatus {
        name: tool.to_string(),
        needed: tool == Tool::Z3 || settings.backend != Backend::Z3,
        path: path.ok().map(|path| path.display().to_string()),
        version: version.ok(),
        problem: trial.err(),
    }
}

/// A solver must prove a safe design, and must not prove an unsafe one.
fn try_out(settings: Settings) -> Result<(), String> {
    let prover = Prover::start(settings).map_err(|missing| missing.to_string())?;
    for (sign, expected) in [('+', Conclusion::Safe), ('-', Conclusion::Conflicts)] {
        let text = format!(
            "@variables var n: int; @invariant n >= 0; @operations
             procedure step() modifies n; requires n > 0; ensures n == old(n) {sign} 1;"
        );
        let loaded = load::load_text("trial", &text, &Libraries::default());
        let engine = Engine::new(&prover, loaded.spec.ok_or("the trial spec is invalid")?);
        let verdict =
            check::run(&engine, &check::Options::default()).map_err(|fault| fault.to_string())?;
        let conclusion = verdict.conclusion(&[]);
        if conclusion != expected {
            let doubt = verdict.checks.iter().find_map(|check| check.doubt());
            let reason = doubt.map(|doubt| format!(": {}", doubt.reason)).unwrap_or_default();
            return Err(format!("a trial gave `{conclusion}` instead of `{expected}`{reason}"));
        }
    }
    Ok(())
}
