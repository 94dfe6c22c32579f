//! `cec check`

use std::path::PathBuf;

use super::options::{LibraryArgs, PlainFormat, SolverArgs};
use super::{Exit, output};
use crate::check::{self, Options, Status};
use crate::engine::Engine;

#[derive(clap::Args)]
pub struct Args {
    spec: PathBuf,
    #[command(flatten)]
    libraries: LibraryArgs,
    #[command(flatten)]
    solver: SolverArgs,
}

pub fn run(args: Args) -> Exit {
    let prover = args.solver.start()?;
    let engine = Engine::new(&prover, args.libraries.load_valid(&args.spec, PlainFormat::Text)?.1);
    let verdict = check::run(&engine, &Options::thorough())?;
    for check in verdict.checks.iter().filter(|check| check.status != Status::Proved) {
        let reason =
            check.doubt.as_ref().map(|doubt| format!(" ({})", doubt.reason)).unwrap_or_default();
        output::print(&format!(
            "{}: {}{reason}\n",
            check.subject.title(&engine.spec),
            check.status
        ))?;
    }
    let conclusion = verdict.conclusion(&engine.spec, |_| false);
    output::print(&format!("{conclusion}\n"))?;
    Ok(conclusion.exit_code())
}
