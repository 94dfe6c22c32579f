//! `cec emit`

use std::path::PathBuf;

use super::options::{LibraryArgs, PlainFormat, SolverArgs};
use super::{Exit, output};
use crate::prover::engine::Engine;
use crate::verify::check::emit;

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Language {
    /// A Boogie program, with a procedure for each obligation
    #[default]
    Boogie,
    /// An SMT-LIB script, with a `check-sat` for each obligation
    Smt,
}

#[derive(clap::Args)]
pub struct Args {
    /// The spec; `-` is standard input
    spec: PathBuf,
    /// The language to print
    #[arg(long, value_enum, default_value_t)]
    to: Language,
    #[command(flatten)]
    libraries: LibraryArgs,
    #[command(flatten)]
    solver: SolverArgs,
}

pub fn run(args: Args) -> Exit {
    let (_, spec) = args.libraries.load_valid(&args.spec, PlainFormat::Text)?;
    output::print(&match args.to {
        Language::Boogie => emit::boogie(&spec),
        Language::Smt => emit::smt(&Engine::new(&args.solver.start()?, spec)),
    })?;
    Ok(0)
}
