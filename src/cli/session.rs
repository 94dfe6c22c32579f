//! What `check` and `locks` share: analysing a file, and printing the report in a format.

use std::io::IsTerminal;
use std::path::Path;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use super::options::{LibraryArgs, SolverArgs};
use super::{Stop, output};
use crate::analysis::{self, Analysis, Interruption, Request};
use crate::check::Options;
use crate::engine::Prover;
use crate::load::{self, Libraries};
use crate::report::{self, Style};
use crate::solver::Missing;

/// A run that ends sooner shows no progress bar.
const PATIENCE: Duration = Duration::from_millis(700);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// For a terminal
    #[default]
    Text,
    /// One document a spec, each on one line
    Json,
    /// The conflict graph, for Graphviz
    Dot,
    /// The conflict graph, for Mermaid
    Mermaid,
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
    pub libraries: LibraryArgs,
    #[command(flatten)]
    pub solver: SolverArgs,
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
        Ok(Session {
            args,
            prover: Prover::start(args.solver.settings()),
            libraries: args.libraries.libraries()?,
        })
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
        let (bar, asked) = (ProgressBar::hidden(), prover.queries());
        let progress = |done: usize, total: usize| {
            if bar.is_hidden() && started.elapsed() > PATIENCE {
                bar.set_style(
                    ProgressStyle::with_template("checking {wide_bar} {pos}/{len}")
                        .unwrap_or(ProgressStyle::default_bar()),
                );
                bar.set_draw_target(ProgressDrawTarget::stderr());
            }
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
        let analysis = analysis::analyse(prover, loaded, &Request { options, ..request.clone() });
        bar.finish_and_clear();
        let mut analysis = analysis?;
        if self.args.timings {
            analysis.stages.insert(0, ("reading", reading));
            output::complain(&report::timings::render(&analysis, prover.queries() - asked));
        }
        Ok(analysis)
    }

    pub fn report(&self, analysis: &Analysis) -> Result<(), Stop> {
        match (self.args.format, &analysis.checked) {
            (Format::Text, _) => {
                output::print(&report::text::render(analysis, Style { colour: output::colour() }))
            }
            (Format::Json, _) => output::print_json(&report::json::document(analysis)),
            (Format::Dot | Format::Mermaid, checked) => {
                output::complain_of(&analysis.diagnostics, &analysis.sources);
                let draw = if self.args.format == Format::Dot {
                    report::graph::dot
                } else {
                    report::graph::mermaid
                };
                output::print(&checked.as_ref().map(draw).unwrap_or_default())
            }
        }
    }
}
