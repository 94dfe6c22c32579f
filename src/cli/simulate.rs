//! `cec simulate`

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use serde_json::json;

use super::options::{CoordinationArgs, LibraryArgs, PlainFormat, SolverArgs};
use super::{Exit, Stop, output};
use crate::assist::interpreter::RunnableSpec;
use crate::assist::random_runs::{CROWDED, RunEvent, RunOptions, RunSummary};
use crate::assist::simulate::report::Report;
use crate::assist::simulate::simulate;
use crate::assist::trace::write;
use crate::prover::engine::Engine;
use crate::spec::Spec;

#[derive(clap::Args)]
pub struct Args {
    /// The spec to run
    spec: PathBuf,
    /// The same seed gives the same runs
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// How many calls to attempt, over all runs
    #[arg(long, value_name = "N", default_value_t = 10_000, value_parser = clap::value_parser!(u64).range(1..))]
    steps: u64,
    /// How many replicas there are
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = clap::value_parser!(u8).range(1..=16))]
    replicas: u8,
    /// Write every call to this file, as JSON Lines
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    format: PlainFormat,
    #[command(flatten)]
    coordination: CoordinationArgs,
    #[command(flatten)]
    libraries: LibraryArgs,
    #[command(flatten)]
    solver: SolverArgs,
}

pub fn run(args: Args) -> Exit {
    let prover = args.solver.start()?;
    let (loaded, spec) = args.coordination.load_valid(&args.libraries, &args.spec, args.format)?;
    let plain = loaded.spec.as_ref().ok_or(Stop::Invalid)?;
    let engine = Engine::new(&prover, spec);
    let runnable = RunnableSpec::new(&engine);
    let (replicas, sizes) = (args.replicas.into(), CROWDED);
    let options = RunOptions { seed: args.seed, steps: args.steps, replicas, sizes };
    let summary = match &args.trace {
        Some(path) if args.reads(path) => {
            return Err(Stop::Usage(format!("the trace would overwrite {}", path.display())));
        }
        Some(path) => traced(&runnable, options, plain, path)
            .map_err(|error| Stop::Usage(format!("cannot write {}: {error}", path.display())))?,
        None => simulate(&runnable, options, &mut |_, _| {}),
    };
    let report = Report { spec: plain, universe: &engine.universe, options, summary: &summary };
    match args.format {
        PlainFormat::Text => output::print(&report.text())?,
        PlainFormat::Json => output::print_json(&report.json())?,
    }
    Ok(report.exit_code())
}

impl Args {
    fn reads(&self, path: &Path) -> bool {
        let CoordinationArgs { restrictions, locks } = &self.coordination;
        let inputs = [&self.spec].into_iter().chain(restrictions).chain(locks);
        let path = fs::canonicalize(path).ok();
        inputs.flat_map(fs::canonicalize).any(|input| Some(input) == path)
    }
}

fn traced(
    runnable: &RunnableSpec,
    options: RunOptions,
    spec: &Spec,
    path: &Path,
) -> io::Result<RunSummary> {
    let (mut file, mut written) = (BufWriter::new(File::create(path)?), Ok(()));
    let summary = simulate(runnable, options, &mut |interpreter, step| {
        let line = match step {
            RunEvent::Start(state) => {
                json!({ "start": write::start(spec, interpreter.world, state) })
            }
            RunEvent::Call { call, after, .. } => {
                let mut line = write::call(
                    spec,
                    interpreter.world,
                    call.operation,
                    &call.arguments,
                    call.replica + 1,
                );
                line["state"] = write::state(spec, interpreter.world, after);
                line
            }
        };
        if written.is_ok() {
            written = writeln!(file, "{line}");
        }
    });
    written.and_then(|()| file.flush()).map(|()| summary)
}
