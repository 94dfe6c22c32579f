//! The options that commands share.

use std::path::PathBuf;
use std::time::Duration;

use super::Stop;
use super::files::UsedFiles;
use super::invocation::{IgnoredFlag, ignored};
use crate::language::coordination::Files;
use crate::language::load::Libraries;
use crate::prover::engine::{Backend, Prover, Settings};
use crate::spec::Store;
use crate::text::english;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum PlainFormat {
    #[default]
    Text,
    Json,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum BackendName {
    /// Ask Z3 directly
    #[default]
    Z3,
    /// Accept only Boogie's proofs; counterexamples are found as usual
    Boogie,
    /// Run both, and fail if they contradict each other
    Both,
}

// What every command takes that reads a spec and asks a solver.
#[derive(Clone, Debug, clap::Args)]
pub struct CommonArgs {
    #[command(flatten)]
    pub libraries: LibraryArgs,
    #[command(flatten)]
    pub solver: SolverArgs,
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
    pub backend: BackendName,
    /// The time for one query
    #[arg(long, value_name = "SECONDS", default_value = "10", value_parser = seconds)]
    pub timeout: Duration,
    /// How many solvers run at once [default: the cores, up to 8]
    #[arg(long, short, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=256))]
    pub jobs: Option<u16>,
    /// The Z3 program [default: CEC_Z3, or z3 on PATH or beside cec]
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
    #[command(flatten)]
    pub store: StoreArgs,
}

#[derive(Clone, Debug, Default, clap::Args)]
pub struct StoreArgs {
    /// In place of the spec's `@store`: causal, read_committed, repeatable_read or serializable
    #[arg(long = "store", value_name = "STORE", value_parser = store)]
    pub choice: Option<Store>,
}

impl CommonArgs {
    pub fn files(&self) -> UsedFiles {
        let solvers = self.solver.z3.iter().chain(&self.solver.boogie);
        UsedFiles::default().reading_libraries(&self.libraries.folders).reading(solvers)
    }
}

impl CoordinationArgs {
    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.restrictions.iter().chain(&self.locks)
    }

    pub fn files(&self) -> Files {
        Files {
            restrictions: self.restrictions.clone(),
            locks: self.locks.clone(),
            store: self.store.choice,
        }
    }
}

fn store(name: &str) -> Result<Store, String> {
    Store::named(name)
        .ok_or_else(|| format!("expected {}", english::list(Store::ALL.map(Store::name), "or")))
}

pub fn seconds(text: &str) -> Result<Duration, String> {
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
            backend: match self.backend {
                BackendName::Z3 => Backend::Z3,
                BackendName::Boogie => Backend::Boogie,
                BackendName::Both => Backend::Both,
            },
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

    /// For a command that never asks Boogie.
    pub fn start_z3(&self) -> Result<Prover, Stop> {
        Ok(Prover::start(Settings { backend: Backend::Z3, ..self.settings() })?)
    }

    /// Of a command that calls [`SolverArgs::start`].
    pub fn ignored_flags(&self) -> Vec<IgnoredFlag> {
        let ids: &[_] = if self.backend == BackendName::Z3 { &["boogie"] } else { &[] };
        ignored(ids, "only `--backend boogie` and `--backend both` run Boogie")
    }

    /// Of a command that calls [`SolverArgs::start_z3`].
    pub fn ignored_without_boogie(&self) -> Vec<IgnoredFlag> {
        let ids: &[_] =
            if self.backend == BackendName::Z3 { &["boogie"] } else { &["backend", "boogie"] };
        ignored(ids, "this command asks only Z3, and never Boogie")
    }
}

impl LibraryArgs {
    pub fn libraries(&self) -> Result<Libraries, Stop> {
        Libraries::with_folders(&self.folders).map_err(|error| Stop::Usage(error.message.clone()))
    }
}
