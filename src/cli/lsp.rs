//! `cec lsp`

use std::io::{self, BufReader};

use super::files::UsedFiles;
use super::invocation::{IgnoredFlag, Invocation};
use super::options::CommonArgs;
use super::{Exit, Stop};
use crate::lsp::{self, Ending, LibraryFiles};
use crate::prover::engine::{Prover, Settings};

#[derive(clap::Args)]
pub struct Args {
    /// Changes nothing; some editors pass it to every server
    #[arg(long, hide = true)]
    stdio: bool,
    #[command(flatten)]
    common: CommonArgs,
}

impl Invocation for Args {
    fn files(&self) -> UsedFiles {
        self.common.files()
    }

    fn ignored_flags(&self) -> Vec<IgnoredFlag> {
        self.common.solver.ignored_flags()
    }
}

pub fn run(args: Args) -> Exit {
    let prover = Prover::start(Settings { remember: true, ..args.common.solver.settings() });
    let library_files =
        LibraryFiles::new(args.common.libraries.libraries()?, args.common.libraries.folders);
    match lsp::serve(BufReader::new(io::stdin()), &mut io::stdout(), library_files, &prover) {
        Ok(Ending::AfterShutdown) => Ok(0),
        Ok(Ending::Abrupt) => Ok(1),
        Err(error) => Err(Stop::Usage(format!("cannot talk to the editor: {error}"))),
    }
}
