//! `cec mine`

use std::path::PathBuf;

use clap::builder::ArgPredicate;
use itertools::Itertools;

use super::budget::BudgetArgs;
use super::files::UsedFiles;
use super::input::{ValidSpec, open_log};
use super::invocation::{IgnoredFlag, Invocation};
use super::options::{CommonArgs, CoordinationArgs, PlainFormat};
use super::{Exit, Stop, output};
use crate::assist::mine;
use crate::assist::random_runs::RunOptions;
use crate::assist::trace::Log;
use crate::prover::engine::Engine;
use crate::report::mine::MineReport;

#[derive(clap::Args)]
// Reading a log takes as long as it takes.
#[command(mut_arg("budget", |it| it.default_value_if("trace", ArgPredicate::IsPresent, "1e6")))]
pub struct Args {
    /// The spec whose variables and operations to learn about
    spec: PathBuf,
    /// Logs of a real system, as JSON Lines [default: simulated runs]
    #[arg(long, value_name = "FILE", num_args = 1..)]
    trace: Vec<PathBuf>,
    /// Sort each log by this field first: a number, a time or other text
    #[arg(long, value_name = "FIELD", requires = "trace")]
    order_by: Option<String>,
    /// The seed of the simulated runs
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// How many calls the simulated runs attempt
    #[arg(long, value_name = "N", default_value_t = 3_000, value_parser = clap::value_parser!(u64).range(1..))]
    steps: u64,
    #[command(flatten)]
    budget: BudgetArgs,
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
            .reading(&self.trace)
    }

    fn ignored_flags(&self) -> Vec<IgnoredFlag> {
        self.common.solver.ignored_without_boogie()
    }
}

pub fn run(args: Args) -> Exit {
    let prover = args.common.solver.start_z3()?;
    let spec = ValidSpec::load_with(
        &args.spec,
        &args.common.libraries,
        &args.coordination.files(),
        args.format,
    )?
    .coordinated();
    let log = |input| Log { input, order_by: args.order_by.clone() };
    let logs = args.trace.iter().map(|path| open_log(path).map(log)).try_collect()?;
    let engine = Engine::new(&prover, spec);
    let simulation =
        RunOptions { seed: args.seed, steps: args.steps, replicas: 1, sizes: mine::WORLD_SIZES };
    let (findings, out_of_time) =
        args.budget.spend("mining", &engine.cancel, || mine::run(&engine, simulation, logs));
    let findings = findings.ok_or_else(|| {
        Stop::Solver(match out_of_time {
            Some(_) => "the time ran out before a start state was found; raise `--budget`".into(),
            None => "no start state was found; `cec check` shows whether there is one".into(),
        })
    })?;
    let names = args.trace.iter().map(|path| path.display().to_string()).collect_vec();
    let report = MineReport { spec: &engine.spec, findings: &findings, logs: &names, out_of_time };
    let errors = report.errors();
    errors.iter().for_each(|error| output::remark(&format!("error: {error}")));
    match args.format {
        PlainFormat::Text => output::print(&report.text())?,
        PlainFormat::Json => output::print(&report.json())?,
    }
    Ok(if errors.is_empty() { 0 } else { 2 })
}
