//! `cec test`

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::files::UsedFiles;
use super::input::{ValidSpec, open_log};
use super::invocation::{IgnoredFlag, Invocation, ignored};
use super::options::{CommonArgs, PlainFormat, seconds};
use super::{Exit, Stop, output, progress};
use crate::assist::conformance::{self, DEFAULT_BUDGET, Phase, TestOptions};
use crate::assist::trace::Log;
use crate::language::load;
use crate::prover::engine::Engine;
use crate::report::sarif;
use crate::report::test::{DriverReport, LogReport, TestReport};
use crate::verify::analysis::Analysis;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("subject").required(true))]
#[command(mut_arg("timeout", |it| it.help("The time for one query, and for one reply of a driver")))]
pub struct Args {
    /// The spec that the service is to keep to
    spec: PathBuf,
    /// A shell command that takes calls as JSON Lines and makes them on the service; two are started
    #[arg(long, value_name = "COMMAND", group = "subject")]
    driver: Option<String>,
    /// A log of the service's calls, as JSON Lines; `-` is standard input
    #[arg(long, value_name = "FILE", group = "subject")]
    trace: Option<PathBuf>,
    /// Sort the log by this field first: a number, a time or other text
    #[arg(long, value_name = "FIELD", conflicts_with = "driver")]
    order_by: Option<String>,
    /// The same seed plans the same calls
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// Go on testing for this long [default: one round, of at most 30]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    budget: Option<Duration>,
    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    format: TestFormat,
    #[command(flatten)]
    common: CommonArgs,
}

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
enum TestFormat {
    #[default]
    Text,
    Json,
    Sarif,
}

impl Invocation for Args {
    fn files(&self) -> UsedFiles {
        self.common.files().reading([&self.spec]).reading(&self.trace)
    }

    fn ignored_flags(&self) -> Vec<IgnoredFlag> {
        let ids: &[_] = if self.trace.is_some() { &["seed", "budget"] } else { &[] };
        let mut flags = ignored(ids, "a log is followed to its end, with nothing left to chance");
        flags.extend(self.common.solver.ignored_without_boogie());
        flags
    }
}

pub fn run(args: Args) -> Exit {
    let prover = args.common.solver.start_z3()?;
    let engine = Engine::new(&prover, load_spec(&args)?.spec);
    match (&args.driver, &args.trace) {
        (Some(command), _) => drive(&engine, command, &args),
        (None, Some(path)) => follow(&engine, path, &args),
        (None, None) => Err(Stop::Usage("give `--driver` or `--trace`".into())),
    }
}

fn load_spec(args: &Args) -> Result<ValidSpec, Stop> {
    let plain = if args.format == TestFormat::Json { PlainFormat::Json } else { PlainFormat::Text };
    let valid = ValidSpec::load(&args.spec, &args.common.libraries, plain);
    if matches!(valid, Err(Stop::Invalid)) && args.format == TestFormat::Sarif {
        let loaded = load::load_file(&args.spec, &args.common.libraries.libraries()?);
        output::print(&format!("{}\n", sarif::log(&[Analysis::invalid(loaded)])))?;
    }
    valid
}

fn drive(engine: &Engine, command: &str, args: &Args) -> Exit {
    let Args { seed, budget, .. } = *args;
    let reply_timeout = args.common.solver.timeout;
    let options = TestOptions { command: command.into(), seed, budget, reply_timeout };
    let template = "{prefix:14} {wide_bar} {elapsed}, {msg}";
    let test = progress::with_clock(template, budget.unwrap_or(DEFAULT_BUDGET), |bar| {
        conformance::test(engine, &options, &|phase, calls| {
            bar.set_prefix(match phase {
                Phase::Starting => "starting",
                Phase::InTurn => "calls in turn",
                Phase::Planning => "planning races",
                Phase::Racing => "racing",
                Phase::Shrinking => "shrinking",
            });
            bar.set_message(format!("{calls} calls"));
        })
    });
    print(&DriverReport { spec: &engine.spec, test: &test }, args.format)
}

fn follow(engine: &Engine, path: &Path, args: &Args) -> Exit {
    let log = Log { input: open_log(path)?, order_by: args.order_by.clone() };
    let test = progress::with_bar("following {spinner} {elapsed}, {pos} calls", |bar| {
        conformance::log::test(engine, log, &|| bar.inc(1))
    });
    let file = path.display().to_string();
    let report = LogReport { spec: &engine.spec, file: &file, test: test.as_ref() };
    report.errors().iter().for_each(|error| output::remark(&format!("error: {error}")));
    print(&report, args.format)
}

fn print(report: &impl TestReport, format: TestFormat) -> Exit {
    output::print(&match format {
        TestFormat::Text => report.text(),
        TestFormat::Json => report.json(),
        TestFormat::Sarif => report.sarif(),
    })?;
    Ok(report.result().exit_code())
}
