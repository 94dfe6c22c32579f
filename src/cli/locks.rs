//! `cec locks`

use std::path::{Path, PathBuf};

use super::files::UsedFiles;
use super::invocation::{IgnoredFlag, Invocation};
use super::options::CoordinationArgs;
use super::output::{self, Stream};
use super::session::{Format, Session, SessionArgs};
use super::{Exit, Stop};
use crate::language::coordination::{lock_file, restriction_file};
use crate::language::load;
use crate::verify::analysis::{Analysis, DEFAULT_DEPTH, LockRequest, Request, Stories};
use crate::verify::locks::{Breadth, Grain};

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum GrainName {
    /// One lock for each entity or unique key
    #[default]
    Entity,
    /// As many locks as it takes for no call to wait needlessly
    Fine,
}

#[derive(clap::Args)]
pub struct Args {
    /// The spec; `-` is standard input
    spec: PathBuf,
    /// An operation to keep cheapest: it shares a lock wherever it can; may be repeated
    #[arg(long, value_name = "OPERATION", value_delimiter = ',')]
    hot: Vec<String>,
    /// How fine the locks are
    #[arg(long, value_enum, default_value_t)]
    grain: GrainName,
    /// Also list each conflict, route and dependency
    #[arg(long)]
    all: bool,
    /// Put the plan in the spec, if it is proved
    #[arg(long)]
    write: bool,
    #[command(flatten)]
    coordination: CoordinationArgs,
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
        self.session
            .common
            .files()
            .reading([&self.spec])
            .reading(self.coordination.paths())
            .writing(self.outputs())
    }

    fn ignored_flags(&self) -> Vec<IgnoredFlag> {
        self.session.common.solver.ignored_flags()
    }
}

pub fn run(args: Args) -> Exit {
    if args.write && args.spec == Path::new("-") {
        return Err(Stop::Usage("`--write` needs a file, not standard input".into()));
    }
    let session = Session::start(&args.session)?;
    let (stories, breadth) = match args.session.format {
        Format::Json => (Stories::EachCheck, Breadth::All),
        _ => (Stories::NoConflicts, Breadth::ForLocks),
    };
    let grain = match args.grain {
        GrainName::Entity => Grain::Entity,
        GrainName::Fine => Grain::Fine,
    };
    let locks = Some(LockRequest { hot: args.hot.clone(), grain, breadth, tells_all: args.all });
    let coordination = args.coordination.files();
    let request =
        Request { coordination, stories, depth: DEFAULT_DEPTH, locks, ..Request::default() };
    let analysis = session.analyse(&args.spec, &request)?;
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
    if args.write {
        write(&args, &analysis)?;
    }
    Ok(checked.conclusion_with_locks().unwrap_or(analysis.conclusion).exit_code())
}

fn write(args: &Args, analysis: &Analysis) -> Result<(), Stop> {
    let name = args.spec.display();
    match analysis.proposed_text() {
        None => output::remark(&format!("{name} is left alone, since the plan is not proved")),
        Some([before, after]) if before == after => {
            output::remark(&format!("{name} needs no change"))
        }
        Some([before, after]) => {
            let loaded = load::load_text("", &after, &args.session.common.libraries.libraries()?);
            if let Some(error) = loaded.diagnostics.iter().find(|it| it.is_error()) {
                let reason = format!("the plan cannot be said in a spec: {}", error.message);
                return Err(output::unwritable(&args.spec, reason));
            }
            output::rewrite(&args.spec, &before, &after)?;
            output::remark(&format!("wrote the plan into {name}"));
        }
    }
    Ok(())
}
