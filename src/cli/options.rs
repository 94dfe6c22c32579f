//! The options that commands share.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::{Stop, output};
use crate::language::coordination::{self, Files};
use crate::language::load::{self, Libraries, Loaded};
use crate::prover::engine::{Backend, Prover, Settings};
use crate::report;
use crate::spec::Spec;
use crate::verify::analysis::Analysis;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum PlainFormat {
    #[default]
    Text,
    Json,
}

#[derive(Clone, Debug, Default, clap::Args)]
pub struct LibraryArgs {
    /// A folder of libraries, searched before the built-in ones; may be repeated
    #[arg(long = "library", value_name = "DIR")]
    pub folders: Vec<PathBuf>,
}

#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Solvers")]
pub struct SolverArgs {
    /// Whose proofs count
    #[arg(long, value_enum, default_value_t)]
    pub backend: Backend,
    /// The time for one query
    #[arg(long, value_name = "SECONDS", default_value = "10", value_parser = seconds)]
    pub timeout: Duration,
    /// How many solvers run at once [default: the cores, up to 8]
    #[arg(long, short, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=256))]
    pub jobs: Option<u16>,
    /// The Z3 program [default: CEC_Z3, or z3 on PATH]
    #[arg(long, value_name = "PATH")]
    pub z3: Option<PathBuf>,
    /// The Boogie program [default: CEC_BOOGIE, or boogie on PATH]
    #[arg(long, value_name = "PATH")]
    pub boogie: Option<PathBuf>,
}

#[derive(Clone, Debug, Default, clap::Args)]
pub struct CoordinationArgs {
    /// What holds of concurrent calls, and which conflicts are waived, as JSON
    #[arg(long, value_name = "FILE")]
    pub restrictions: Option<PathBuf>,
    /// The locks that each operation takes, as JSON
    #[arg(long, value_name = "FILE")]
    pub locks: Option<PathBuf>,
}

impl CoordinationArgs {
    pub fn files(&self) -> Files {
        Files { restrictions: self.restrictions.clone(), locks: self.locks.clone() }
    }

    /// Like [`LibraryArgs::load_valid`], but the spec is under this coordination.
    pub fn load_valid(
        &self,
        libraries: &LibraryArgs,
        path: &Path,
        format: PlainFormat,
    ) -> Result<(Loaded, Spec), Stop> {
        let mut loaded = load::load_file(path, &libraries.libraries()?);
        let coordination = coordination::read(&mut loaded, &self.files());
        let (loaded, spec) = require_valid(loaded, format)?;
        Ok((loaded, coordination.applied_to(&spec)))
    }
}

fn seconds(text: &str) -> Result<Duration, String> {
    const MOST: f64 = 1e6;
    match text.parse::<f64>() {
        Ok(seconds) if (0.001..=MOST).contains(&seconds) => Ok(Duration::from_secs_f64(seconds)),
        _ => Err(format!("expected a number of seconds from 0.001 to {MOST}")),
    }
}

impl SolverArgs {
    pub fn settings(&self) -> Settings {
        let defaults = Settings::default();
        Settings {
            backend: self.backend,
            z3: self.z3.clone(),
            boogie: self.boogie.clone(),
            timeout: self.timeout,
            jobs: self.jobs.map_or(defaults.jobs, usize::from),
            ..defaults
        }
    }

    /// Call this first, so that Z3 warms up while the spec is read.
    pub fn start(&self) -> Result<Prover, Stop> {
        Ok(Prover::start(self.settings())?)
    }
}

impl LibraryArgs {
    pub fn libraries(&self) -> Result<Libraries, Stop> {
        Libraries::with_folders(&self.folders).map_err(|error| Stop::Usage(error.message.clone()))
    }

    /// Loads a spec that the command cannot do without. Warnings go to standard error; so do
    /// errors, unless the format is JSON, which gets the document of an invalid spec.
    pub fn load_valid(&self, path: &Path, format: PlainFormat) -> Result<(Loaded, Spec), Stop> {
        require_valid(load::load_file(path, &self.libraries()?), format)
    }
}

pub fn require_valid(loaded: Loaded, format: PlainFormat) -> Result<(Loaded, Spec), Stop> {
    if loaded.spec.is_none() && format == PlainFormat::Json {
        output::print(&report::json::analysis(&Analysis::invalid(loaded.clone())))?;
    } else {
        output::complain_of(&loaded.diagnostics, &loaded.sources);
    }
    let spec = loaded.spec.clone().ok_or(Stop::Invalid)?;
    Ok((loaded, spec))
}
