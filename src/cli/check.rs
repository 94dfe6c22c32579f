//! `cec check`

use std::path::PathBuf;

use super::folders::{self, Wanted};
use super::options::CoordinationArgs;
use super::session::{Format, Session, SessionArgs};
use super::{Exit, Stop, output};
use crate::analysis::{DEFAULT_DEPTH, Request, Stories};
use crate::check::Conclusion;

#[derive(clap::Args)]
pub struct Args {
    /// Specs, or folders of them; `-` is standard input
    #[arg(required = true, value_name = "SPEC")]
    specs: Vec<PathBuf>,
    #[command(flatten)]
    coordination: CoordinationArgs,
    /// Tell only the stories of this operation, or of this pair
    #[arg(long, value_name = "OPERATION[,OPERATION]", value_delimiter = ',')]
    only: Vec<String>,
    /// Tell every story, and not just the first few
    #[arg(long)]
    all: bool,
    /// How many calls from `@start` to look for a way to each failure
    #[arg(long, value_name = "CALLS", default_value_t = DEFAULT_DEPTH)]
    depth: usize,
    /// Also print each counterexample as an entry for `@examples`
    #[arg(long)]
    as_examples: bool,
    #[command(flatten)]
    session: SessionArgs,
}

pub fn run(args: Args) -> Exit {
    if args.only.len() > 2 {
        return Err(Stop::Usage("`--only` takes one operation, or a pair".into()));
    }
    let session = Session::start(&args.session)?;
    let stories = match args.session.format {
        Format::Json => Stories::EachCheck,
        _ if args.all || !args.only.is_empty() => Stories::EachPair,
        _ => Stories::Few,
    };
    let request = Request {
        coordination: args.coordination.files(),
        stories,
        only: args.only,
        depth: args.depth,
        as_examples: args.as_examples,
        ..Request::default()
    };
    let mut worst = Conclusion::Safe;
    for (at, path) in folders::expand(&args.specs, Wanted::Specs)?.iter().enumerate() {
        let analysis = session.analyse(path, &request)?;
        if at > 0 && args.session.format == Format::Text {
            output::print("\n")?;
        }
        session.report(&analysis)?;
        worst = worst.min(analysis.conclusion);
    }
    Ok(worst.exit_code())
}
