//! `cec locks`

use std::path::PathBuf;

use super::Exit;
use super::files::UsedFiles;
use super::invocation::{IgnoredFlag, Invocation};
use super::output::{self, Stream};
use super::session::{Format, Session, SessionArgs};
use crate::language::coordination::{lock_file, restriction_file};
use crate::verify::analysis::{DEFAULT_DEPTH, LockRequest, Request, Stories};
use crate::verify::locks::Breadth;

#[derive(clap::Args)]
pub struct Args {
    /// The spec; `-` is standard input
    spec: PathBuf,
    /// An operation to keep cheapest: it shares a lock wherever it can; may be repeated
    #[arg(long, value_name = "OPERATION", value_delimiter = ',')]
    hot: Vec<String>,
    /// Write what the locks enforce, for `cec check --restrictions`; `-` is standard output
    #[arg(long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Write the locks themselves, for `cec check --locks`; `-` is standard output
    #[arg(long, value_name = "FILE")]
    output_locks: Option<PathBuf>,
    #[command(flatten)]
    session: SessionArgs,
}

impl Args {
    fn outputs(&self) -> impl Iterator<Item = &PathBuf> {
        self.output.iter().chain(&self.output_locks)
    }
}

impl Invocation for Args {
    fn files(&self) -> UsedFiles {
        self.session.common.files().reading([&self.spec]).writing(self.outputs())
    }

    fn ignored_flags(&self) -> Vec<IgnoredFlag> {
        self.session.common.solver.ignored_flags()
    }
}

pub fn run(args: Args) -> Exit {
    let session = Session::start(&args.session)?;
    let (stories, breadth) = match args.session.format {
        Format::Json => (Stories::EachCheck, Breadth::All),
        _ => (Stories::NoConflicts, Breadth::ForLocks),
    };
    let locks = Some(LockRequest { hot: args.hot.clone(), breadth });
    let analysis = session.analyse(
        &args.spec,
        &Request { stories, depth: DEFAULT_DEPTH, locks, ..Request::default() },
    )?;
    session.report(std::slice::from_ref(&analysis), Stream::beside(args.outputs()))?;
    let Some((checked, advice)) =
        analysis.checked.as_ref().and_then(|checked| Some((checked, checked.advice.as_ref()?)))
    else {
        return Ok(analysis.conclusion.exit_code());
    };
    if let Some(path) = &args.output {
        output::write_file(path, &restriction_file::write(&checked.spec, &advice.restrictions))?;
    }
    if let Some(path) = &args.output_locks {
        output::write_file(path, &lock_file::write(&checked.spec, &advice.model))?;
    }
    Ok(checked.conclusion_with_locks().unwrap_or(analysis.conclusion).exit_code())
}
