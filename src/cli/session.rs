//! What `check` and `locks` share: analysing a file, and printing the report in a format.

use std::io::IsTerminal;
use std::path::Path;
use std::time::Instant;

use super::options::CommonArgs;
use super::output::{self, Stream};
use super::{Stop, progress};
use crate::language::load::{self, Libraries, Loaded};
use crate::prover::engine::{Prover, Settings};
use crate::prover::solver::Missing;
use crate::report::html::Protocol;
use crate::report::{self, Style};
use crate::verify::analysis::{
    self, Analysis, Checked, DEFAULT_DEPTH, Interruption, LockRequest, Request, Stories,
};
use crate::verify::check::Options;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// For a terminal
    #[default]
    Text,
    /// One document a spec, each on one line
    Json,
    /// One line a problem, as `file:line:column: message`
    Short,
    /// One SARIF 2.1.0 log, for code scanning
    Sarif,
    /// One self-contained page, for a design review
    Html,
    /// The conflict graph, for Graphviz
    Dot,
    /// The conflict graph, for Mermaid
    Mermaid,
}

impl Format {
    /// Whether one report may follow another.
    pub fn is_stream(self) -> bool {
        matches!(self, Format::Text | Format::Json | Format::Short)
    }
}

#[derive(Clone, clap::Args)]
pub struct SessionArgs {
    /// The form of the report
    #[arg(long, value_enum, default_value_t)]
    pub format: Format,
    /// Show on standard error where the time went
    #[arg(long)]
    pub timings: bool,
    #[command(flatten)]
    pub common: CommonArgs,
}

pub struct Session<'a> {
    args: &'a SessionArgs,
    /// An invalid spec is reported even where no solver is installed.
    prover: Result<Prover, Missing>,
    libraries: Libraries,
}

impl From<Interruption> for Stop {
    fn from(interruption: Interruption) -> Stop {
        match interruption {
            Interruption::Solver(fault) => Stop::Solver(format!("Boogie does not work: {fault}")),
            Interruption::NoSuchOperation { .. } => Stop::Usage(interruption.to_string()),
        }
    }
}

impl<'a> Session<'a> {
    pub fn start(args: &'a SessionArgs) -> Result<Session<'a>, Stop> {
        Session::with_settings(args, args.common.solver.settings())
    }

    /// For checking the same specs again and again.
    pub fn start_remembering(args: &'a SessionArgs) -> Result<Session<'a>, Stop> {
        Session::with_settings(args, Settings { remember: true, ..args.common.solver.settings() })
    }

    fn with_settings(args: &'a SessionArgs, settings: Settings) -> Result<Session<'a>, Stop> {
        Ok(Session {
            args,
            prover: Prover::start(settings),
            libraries: args.common.libraries.libraries()?,
        })
    }

    pub fn reread_libraries(&mut self) -> Result<(), Stop> {
        self.libraries = self.args.common.libraries.libraries()?;
        Ok(())
    }

    pub fn analyse(&self, path: &Path, request: &Request) -> Result<Analysis, Stop> {
        let started = Instant::now();
        let loaded = load::load_file(path, &self.libraries);
        let reading = started.elapsed();
        let prover = match &self.prover {
            Ok(prover) => prover,
            Err(_) if loaded.spec.is_none() => return Ok(Analysis::invalid(loaded)),
            Err(missing) => return Err(missing.clone().into()),
        };
        let asked = prover.queries();
        let mut analysis = progress::with_bar("checking {wide_bar} {pos}/{len}", |bar| {
            let progress = |done: usize, total: usize| {
                bar.update(|state| {
                    state.set_len(total as u64);
                    state.set_pos(done as u64);
                });
            };
            let options = Options {
                thorough: request.options.thorough || self.args.format == Format::Json,
                progress: std::io::stderr().is_terminal().then_some(&progress),
                ..request.options
            };
            let request = Request { options, ..request.clone() };
            let is_page = self.args.format == Format::Html;
            analysis::analyse(prover, loaded, &if is_page { for_page(request) } else { request })
        })?;
        if self.args.timings {
            analysis.stages.insert(0, ("reading", reading));
            output::complain(&report::timings::render(&analysis, prover.queries() - asked));
        }
        Ok(analysis)
    }

    pub fn report(&self, analyses: &[Analysis], stream: Stream) -> Result<(), Stop> {
        let each = |render: &dyn Fn(&Analysis) -> String| analyses.iter().map(render).collect();
        let graph = |draw: fn(&Checked) -> String| {
            each(&|analysis| {
                output::complain_of(&analysis.diagnostics, &analysis.sources);
                analysis.checked.as_ref().map(draw).unwrap_or_default()
            })
        };
        let style = Style { colour: stream.takes_colour() };
        stream.print(&match self.args.format {
            Format::Text => each(&|analysis| report::text::render(analysis, style)),
            Format::Json => {
                return stream.print_with(|out| {
                    analyses.iter().try_for_each(|it| report::json::analysis(out, it))
                });
            }
            Format::Short => each(&report::short::render),
            Format::Sarif => format!("{}\n", report::sarif::log(analyses)),
            Format::Html => report::html::page(analyses, None),
            Format::Dot => graph(report::graph::dot),
            Format::Mermaid => graph(report::graph::mermaid),
        })
    }
}

/// A page tells every pair's story, and proposes locks unless the user brought coordination.
fn for_page(request: Request) -> Request {
    let files = &request.coordination;
    let is_coordinated = files.restrictions.is_some() || files.locks.is_some();
    let proposal = LockRequest::default();
    let locks = request.locks.or((!is_coordinated).then_some(proposal));
    Request { stories: Stories::EachPair, locks, ..request }
}

/// Prints a spec's page, with its call protocol.
pub fn print_page_with(prover: &Prover, loaded: Loaded, protocol: &Protocol) -> Result<(), Stop> {
    let request = for_page(Request { depth: DEFAULT_DEPTH, ..Request::default() });
    let analysis = analysis::analyse(prover, loaded, &request)?;
    output::print(&report::html::page(&[analysis], Some(protocol)))
}
