//! `cec emit`

use std::path::PathBuf;

use super::files::UsedFiles;
use super::input::ValidSpec;
use super::invocation::{IgnoredFlag, Invocation, ignored};
use super::options::{CommonArgs, PlainFormat};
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
    common: CommonArgs,
}

impl Invocation for Args {
    fn files(&self) -> UsedFiles {
        self.common.files().reading([&self.spec])
    }

    fn ignored_flags(&self) -> Vec<IgnoredFlag> {
        match self.to {
            Language::Boogie => ignored(
                &["backend", "timeout", "jobs", "z3", "boogie"],
                "a Boogie program is printed without any solver",
            ),
            Language::Smt => {
                let mut flags = self.common.solver.ignored_without_boogie();
                flags.extend(ignored(&["jobs"], "the script is printed by one job"));
                flags
            }
        }
    }
}

pub fn run(args: Args) -> Exit {
    let spec =
        ValidSpec::load(&args.spec, &args.common.libraries, PlainFormat::Text)?.coordinated();
    match args.to {
        Language::Boogie => output::print_with(|out| emit::boogie(out, &spec))?,
        Language::Smt => {
            let prover = args.common.solver.start_z3()?;
            output::print_with(|out| emit::smt(out, &Engine::new(&prover, spec)))?
        }
    }
    Ok(0)
}
