//! `cec interface`

mod graph;
mod question;

use std::fs::File;
use std::io::BufReader;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use serde_json::json;

use super::options::{LibraryArgs, PlainFormat, SolverArgs};
use super::{Exit, Stop, output, session};
use crate::assist::interface::{
    self, Illegal, Interface, Monitor, NoInterface, Options, Permissive, text,
};
use crate::assist::trace::Reader;
use crate::prover::engine::{Backend, Engine};
use crate::report::html::Protocol;
use crate::spec::Spec;

#[derive(clap::Args)]
pub struct Args {
    /// The spec, which needs a `@start`
    spec: PathBuf,
    #[command(flatten)]
    question: question::Args,
    /// Check a log of calls, and show each object's first illegal one
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
    /// How to show the automaton
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    libraries: LibraryArgs,
    #[command(flatten)]
    solver: SolverArgs,
}

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
    Dot,
    Mermaid,
    Html,
}

/// What checking a log found.
struct Log {
    file: String,
    calls: usize,
    illegal: Vec<Illegal>,
}

pub fn run(args: Args) -> Exit {
    if args.solver.backend != Backend::Z3 {
        return Err(Stop::Usage(
            "`cec interface` needs models, which only `--backend z3` gives".into(),
        ));
    }
    let prover = args.solver.start()?;
    let plain = if args.format == Format::Json { PlainFormat::Json } else { PlainFormat::Text };
    let (loaded, mut spec) = args.libraries.load_valid(&args.spec, plain)?;
    let options = args.question.options(&loaded, &mut spec)?;
    let engine = Engine::new(&prover, spec);
    let interface = interface::synthesise(&engine, &options).map_err(|error| match error {
        NoInterface::NoStart | NoInterface::ImpossibleStart => Stop::Usage(error.to_string()),
        NoInterface::TooLarge => Stop::Solver(error.to_string()),
    })?;
    let log =
        args.trace.map(|path| check_log(&path, &engine.spec, &interface, &options)).transpose()?;
    let verdict = log.as_ref().map(|log| text::render_log(&log.file, log.calls, &log.illegal));
    match args.format {
        Format::Json => output::print_json(&document(&interface, log.as_ref()))?,
        Format::Text => {
            let verdict = verdict.map(|verdict| format!("\n{verdict}")).unwrap_or_default();
            output::print(&(text::render(&interface) + &verdict))?
        }
        Format::Html => {
            session::print_page_with(&prover, loaded, &protocol(&interface))?;
            output::complain(&verdict.unwrap_or_default());
        }
        Format::Dot | Format::Mermaid => {
            let draw = if args.format == Format::Dot { graph::dot } else { graph::mermaid };
            output::print(&draw(&interface))?;
            output::complain(&verdict.unwrap_or_default());
        }
    }
    Ok(match interface.permissive {
        Permissive::Undecided { .. } => 3,
        _ => u8::from(log.is_some_and(|log| !log.illegal.is_empty())),
    })
}

fn check_log(
    path: &Path,
    spec: &Spec,
    interface: &Interface,
    options: &Options,
) -> Result<Log, Stop> {
    let mut log = Log { file: path.display().to_string(), calls: 0, illegal: Vec::new() };
    let file = File::open(path)
        .map_err(|error| Stop::Usage(format!("cannot read {}: {error}", log.file)))?;
    let (mut reader, mut monitor) =
        (Reader::new(spec, BufReader::new(file)), Monitor::new(spec, interface, options));
    while let Some(entry) = reader.next() {
        // After a call that could not be read, any verdict on later ones might be wrong.
        let entry = entry.map_err(|malformed| Stop::Usage(format!("{}: {malformed}", log.file)))?;
        log.calls += 1;
        log.illegal.extend(monitor.follow(&entry, reader.names()));
    }
    Ok(log)
}

fn protocol(interface: &Interface) -> Protocol {
    let observed = (!interface.observations.is_empty()).then(|| {
        format!("After each call the client sees `{}`.", interface.observations.join("`, `"))
    });
    let uncallable = (interface.never_callable.iter())
        .map(|operation| text::uncallable(operation).iter().map(|line| line.trim()).join(" "));
    Protocol {
        title: match &interface.per {
            Some(ty) => format!("Call protocol of one {ty}"),
            None => "Call protocol".into(),
        },
        states: interface.states,
        transitions: interface.edges(),
        remarks: observed.into_iter().chain([text::claim(interface)]).chain(uncallable).collect(),
    }
}

fn document(interface: &Interface, log: Option<&Log>) -> serde_json::Value {
    let mut document =
        json!({ "format": 1, "initial": 0, "most_permissive": interface.is_most_permissive() });
    if let (Some(all), serde_json::Value::Object(fields)) =
        (document.as_object_mut(), json!(interface))
    {
        all.extend(fields);
        all.extend(
            log.map(|log| ("trace".into(), json!({ "calls": log.calls, "illegal": log.illegal }))),
        );
    }
    document
}
