//! `cec locks`

use std::path::PathBuf;

use super::session::{Format, Session, SessionArgs};
use super::{Exit, output};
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
    /// Write what the locks enforce, for `cec check --restrictions`
    #[arg(long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Write the locks themselves, for `cec check --locks`
    #[arg(long, value_name = "FILE")]
    output_locks: Option<PathBuf>,
    #[command(flatten)]
    session: SessionArgs,
}

pub fn run(args: Args) -> Exit {
    let session = Session::start(&args.session)?;
    let (stories, breadth) = match args.session.format {
        Format::Json => (Stories::EachCheck, Breadth::All),
        _ => (Stories::NoConflicts, Breadth::ForLocks),
    };
    let locks = Some(LockRequest { hot: args.hot, breadth });
    let analysis = session.analyse(
        &args.spec,
        &Request { stories, depth: DEFAULT_DEPTH, locks, ..Request::default() },
    )?;
    session.report(&analysis)?;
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
