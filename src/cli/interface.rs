//! `cec interface`

mod question;

use std::path::{Path, PathBuf};

use super::budget::BudgetArgs;
use super::files::UsedFiles;
use super::input::{ValidSpec, open_log};
use super::invocation::{IgnoredFlag, Invocation, ignored};
use super::options::{BackendName, CommonArgs, PlainFormat};
use super::{Exit, Stop, output, session};
use crate::assist::interface::{
    self, CheckedLog, Interface, InterfaceOptions, Monitor, NoInterface, Permissive,
};
use crate::assist::trace::{Log, LogReader};
use crate::prover::engine::Engine;
use crate::report::interface::{self as report, graph, text};
use crate::report::logs;
use crate::spec::Spec;

#[derive(clap::Args)]
pub struct Args {
    /// The spec, which needs a `@start`
    spec: PathBuf,
    #[command(flatten)]
    question: question::Args,
    /// Check a log of calls, and show each object's first illegal one; implies --possible
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
    /// Sort the log by this field first: a number, a time or other text
    #[arg(long, value_name = "FIELD", requires = "trace")]
    order_by: Option<String>,
    #[command(flatten)]
    budget: BudgetArgs,
    /// How to show the automaton
    #[arg(long, value_enum, default_value_t)]
    format: InterfaceFormat,
    #[command(flatten)]
    common: CommonArgs,
}

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
enum InterfaceFormat {
    #[default]
    Text,
    Json,
    Dot,
    Mermaid,
    Html,
}

impl Invocation for Args {
    fn files(&self) -> UsedFiles {
        self.common.files().reading([&self.spec]).reading(&self.trace)
    }

    fn ignored_flags(&self) -> Vec<IgnoredFlag> {
        // `run` refuses another back end.
        ignored(&["boogie"], "this command asks only Z3, and never Boogie")
    }
}

pub fn run(args: Args) -> Exit {
    if args.common.solver.backend != BackendName::Z3 {
        return Err(Stop::Usage(
            "`cec interface` needs models, which only `--backend z3` gives".into(),
        ));
    }
    let prover = args.common.solver.start()?;
    let plain =
        if args.format == InterfaceFormat::Json { PlainFormat::Json } else { PlainFormat::Text };
    let ValidSpec { loaded, mut spec, .. } =
        ValidSpec::load(&args.spec, &args.common.libraries, plain)?;
    let mut options = args.question.options(&loaded, &mut spec)?;
    // That a call was not known to be safe does not make it illegal.
    options.is_possible |= args.trace.is_some();
    let engine = Engine::new(&prover, spec);
    let synthesise = || interface::synthesise(&engine, &options);
    let (interface, out_of_time) = args.budget.spend("learning", &engine.cancel, synthesise);
    let interface = interface.map_err(|error| match error {
        NoInterface::NoStart | NoInterface::ImpossibleStart => Stop::Usage(error.to_string()),
        _ if out_of_time.is_some() => {
            Stop::Solver("the time ran out before any state was found; raise `--budget`".into())
        }
        NoInterface::NoStartFound | NoInterface::TooLarge => Stop::Solver(error.to_string()),
    })?;
    let is_undecided = matches!(interface.permissive, Permissive::Undecided { .. });
    if is_undecided && args.trace.is_some() {
        output::remark("warning: the log is not checked, since the life cycle may lack calls");
    }
    let trace = args.trace.as_deref().filter(|_| !is_undecided);
    let log =
        trace.map(|path| check_log(path, &args, &engine.spec, &interface, &options)).transpose()?;
    let verdict = trace
        .zip(log.as_ref())
        .map(|(path, log)| text::render_log(&path.display().to_string(), &interface, log));
    match args.format {
        InterfaceFormat::Json => {
            output::print(&report::json(&engine.spec, &interface, log.as_ref(), out_of_time))?
        }
        InterfaceFormat::Text => {
            let verdict = verdict.map(|verdict| format!("\n{verdict}")).unwrap_or_default();
            output::print(&(text::render(&engine.spec, &interface, out_of_time) + &verdict))?
        }
        InterfaceFormat::Html => {
            session::print_page_with(&prover, loaded, &report::protocol(&engine.spec, &interface))?;
            output::complain(&verdict.unwrap_or_default());
        }
        InterfaceFormat::Dot | InterfaceFormat::Mermaid => {
            let draw =
                if args.format == InterfaceFormat::Dot { graph::dot } else { graph::mermaid };
            output::print(&draw(&interface))?;
            output::complain(&verdict.unwrap_or_default());
        }
    }
    if !matches!(args.format, InterfaceFormat::Text | InterfaceFormat::Json) {
        out_of_time.iter().for_each(|it| output::remark(&it.to_string()));
    }
    Ok(if is_undecided { 3 } else { u8::from(log.is_some_and(|log| !log.illegal.is_empty())) })
}

fn check_log(
    path: &Path,
    args: &Args,
    spec: &Spec,
    interface: &Interface,
    options: &InterfaceOptions,
) -> Result<CheckedLog, Stop> {
    let mut log = CheckedLog::default();
    let mut reader =
        LogReader::new(spec, Log { input: open_log(path)?, order_by: args.order_by.clone() });
    let mut monitor = Monitor::new(spec, interface, options);
    while let Some(entry) = reader.next() {
        // After a call that could not be read, any verdict on later ones might be wrong.
        let entry =
            entry.map_err(|malformed| Stop::Usage(format!("{}: {malformed}", path.display())))?;
        log.calls += 1;
        log.illegal.extend(monitor.follow(&entry, reader.names()));
    }
    let (file, skipped) = (path.display().to_string(), reader.into_skipped());
    logs::warnings(spec, &skipped).iter().for_each(|it| output::remark(&it.in_file(&file)));
    match logs::passed_over(&skipped) {
        Some(_) if log.calls == 0 => {
            return Err(Stop::Usage(format!("{file}: no line is a call of the spec's operations")));
        }
        Some(note) => output::remark(&format!("{file}: {note}")),
        None => {}
    }
    Ok(log)
}
