//! `cec simulate`

use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::Exit;
use super::files::UsedFiles;
use super::input::ValidSpec;
use super::invocation::{IgnoredFlag, Invocation};
use super::options::{CommonArgs, CoordinationArgs, PlainFormat, seconds};
use super::output::{self, GrowingFile, Stream};
use crate::assist::interpreter::RunnableSpec;
use crate::assist::random_runs::{CROWDED, RunEvent, RunOptions};
use crate::assist::simulate::{Simulation, simulate};
use crate::assist::trace::write::{self, LogLine};
use crate::prover::engine::Engine;
use crate::report;
use crate::spec::Spec;

const DEFAULT_STEPS: u64 = 10_000;

#[derive(clap::Args)]
pub struct Args {
    /// The spec to run
    spec: PathBuf,
    /// The same seed gives the same runs
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// How many calls to attempt, over all runs [default: 10000, or no limit with --budget]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    steps: Option<u64>,
    /// Begin no run after this time
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    budget: Option<Duration>,
    /// How many replicas there are; on a database, how many transactions race
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = clap::value_parser!(u8).range(1..=16))]
    replicas: u8,
    /// Write every call to this file, as JSON Lines; `-` is standard output
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    format: PlainFormat,
    #[command(flatten)]
    coordination: CoordinationArgs,
    #[command(flatten)]
    common: CommonArgs,
}

impl Invocation for Args {
    fn files(&self) -> UsedFiles {
        self.common
            .files()
            .reading([&self.spec])
            .reading(self.coordination.paths())
            .writing(&self.trace)
    }

    fn ignored_flags(&self) -> Vec<IgnoredFlag> {
        self.common.solver.ignored_without_boogie()
    }
}

pub fn run(args: Args) -> Exit {
    let deadline = args.budget.map(|budget| Instant::now() + budget);
    let prover = args.common.solver.start_z3()?;
    let valid = ValidSpec::load_with(
        &args.spec,
        &args.common.libraries,
        &args.coordination.files(),
        args.format,
    )?;
    let plain = &valid.spec;
    let engine = Engine::new(&prover, valid.coordinated());
    let runnable = RunnableSpec::new(&engine);
    let (replicas, sizes) = (args.replicas.into(), CROWDED);
    let steps = args.steps.unwrap_or(if deadline.is_some() { u64::MAX } else { DEFAULT_STEPS });
    let options = RunOptions { seed: args.seed, steps, replicas, sizes };
    let simulation = match &args.trace {
        Some(path) => traced(&runnable, options, deadline, plain, path)
            .map_err(|error| output::unwritable(path, error))?,
        None => simulate(&runnable, options, deadline, &mut |_, _| {}),
    };
    let shown = if simulation.summary.race.is_some() { &*engine.spec } else { plain };
    Stream::beside(&args.trace).print(&match args.format {
        PlainFormat::Text => report::simulation::text(shown, &simulation),
        PlainFormat::Json => report::simulation::json(shown, &simulation),
    })?;
    Ok(simulation.exit_code())
}

fn traced(
    runnable: &RunnableSpec,
    options: RunOptions,
    deadline: Option<Instant>,
    spec: &Spec,
    path: &Path,
) -> io::Result<Simulation> {
    let (mut file, mut written) = (GrowingFile::create(path)?, Ok(()));
    let simulation = simulate(runnable, options, deadline, &mut |interpreter, step| {
        let world = interpreter.world;
        let whole = |state| write::with_tables_of_ids(spec, &runnable.engine.universe, state);
        let line = match step {
            RunEvent::Start(state) => {
                LogLine::Start { start: write::start(spec, world, &whole(state)) }
            }
            RunEvent::Call { call, after, .. } => LogLine::Call {
                call: write::call(spec, world, call.operation, &call.arguments, call.replica + 1),
                state: write::state(spec, world, &whole(after)),
            },
        };
        if written.is_ok() {
            written = serde_json::to_string(&line)
                .map_err(io::Error::from)
                .and_then(|line| file.add_line(line));
        }
    });
    output::unless_reader_left(written.and_then(|()| file.finish())).map(|()| simulation)
}
