//! `cec check`

use std::path::PathBuf;

use super::files::UsedFiles;
use super::folders::{self, FileKinds};
use super::invocation::{IgnoredFlag, Invocation, ignored};
use super::options::CoordinationArgs;
use super::output::{self, Stream};
use super::session::{Format, Session, SessionArgs};
use super::{Exit, Stop, watch};
use crate::verify::analysis::{DEFAULT_DEPTH, Request, Stories};
use crate::verify::check::Conclusion;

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
    /// Check again whenever a spec, a library or a coordination file changes
    #[arg(long)]
    watch: bool,
    #[command(flatten)]
    session: SessionArgs,
}

impl Invocation for Args {
    fn files(&self) -> UsedFiles {
        // `run` reports a folder that cannot be listed.
        let specs = folders::expand(&self.specs, FileKinds::SpecsAndLibraries).unwrap_or_default();
        self.session.common.files().reading(specs).reading(self.coordination.paths())
    }

    fn ignored_flags(&self) -> Vec<IgnoredFlag> {
        let mut flags = match self.session.format {
            Format::Text | Format::Json | Format::Html => Vec::new(),
            Format::Short | Format::Sarif => {
                ignored(&["as_examples"], "this format has no examples")
            }
            Format::Dot | Format::Mermaid => {
                ignored(&["only", "all", "depth", "as_examples"], "a graph tells no stories")
            }
        };
        flags.extend(self.session.common.solver.ignored_flags());
        flags
    }
}

pub fn run(args: Args) -> Exit {
    if args.only.len() > 2 {
        return Err(Stop::Usage("`--only` takes one operation, or a pair".into()));
    }
    if args.watch {
        return keep_checking(&args);
    }
    check(&Session::start(&args.session)?, &args)
}

fn check(session: &Session, args: &Args) -> Exit {
    let (specs, format) = (folders::expand(&args.specs, FileKinds::Specs)?, args.session.format);
    if specs.len() > 1 && matches!(format, Format::Dot | Format::Mermaid) {
        return Err(Stop::Usage(format!("a graph shows one spec, and these are {}", specs.len())));
    }
    let stories = match format {
        Format::Json => Stories::EachCheck,
        Format::Short | Format::Sarif => Stories::EachPair,
        _ if args.all || !args.only.is_empty() => Stories::EachPair,
        _ => Stories::Few,
    };
    let request = Request {
        coordination: args.coordination.files(),
        stories,
        only: args.only.clone(),
        depth: args.depth,
        as_examples: args.as_examples,
        ..Request::default()
    };
    let (mut worst, mut held) = (Conclusion::Safe, Vec::new());
    for (at, path) in specs.iter().enumerate() {
        let analysis = session.analyse(path, &request)?;
        worst = worst.min(analysis.conclusion);
        if at > 0 && format == Format::Text {
            output::print("\n")?;
        }
        if format.is_stream() {
            session.report(&[analysis], Stream::Output)?;
        } else {
            held.push(analysis);
        }
    }
    session.report(&held, Stream::Output)?;
    Ok(worst.exit_code())
}

fn keep_checking(args: &Args) -> Exit {
    if !args.session.format.is_stream() {
        return Err(Stop::Usage("`--watch` prints text, short or json".into()));
    }
    let inputs = watch::Inputs {
        specs: &args.specs,
        library_folders: &args.session.common.libraries.folders,
        coordination: args.coordination.files(),
    };
    let mut session = Session::start_remembering(&args.session)?;
    watch::run(&inputs, || {
        session.reread_libraries()?;
        check(&session, args)
    })
}
