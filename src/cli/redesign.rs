//! `cec redesign`

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use super::files::UsedFiles;
use super::input::ValidSpec;
use super::invocation::{IgnoredFlag, Invocation};
use super::options::{CommonArgs, PlainFormat};
use super::{Exit, Stop, output};
use crate::assist::redesign::redesign;
use crate::prover::engine::Engine;
use crate::report::redesign as report;
use crate::text::diagnostic::printable;
use crate::verify::check::Conclusion;

#[derive(clap::Args)]
pub struct Args {
    /// The spec with conflicts
    spec: PathBuf,
    /// Apply the first redesign to the file, or with `=N` that one
    #[arg(long, value_name = "N", num_args = 0..=1, require_equals = true, default_missing_value = "1")]
    write: Option<NonZeroUsize>,
    /// Show the diff of every redesign, and not just of the first
    #[arg(long)]
    all: bool,
    /// How to print the redesigns
    #[arg(long, value_enum, default_value_t)]
    format: PlainFormat,
    #[command(flatten)]
    common: CommonArgs,
}

impl Invocation for Args {
    fn files(&self) -> UsedFiles {
        self.common.files().reading([&self.spec])
    }

    fn ignored_flags(&self) -> Vec<IgnoredFlag> {
        self.common.solver.ignored_flags()
    }
}

pub fn run(args: Args) -> Exit {
    if args.write.is_some() && args.spec == Path::new("-") {
        return Err(Stop::Usage("`--write` needs a file, not standard input".into()));
    }
    let prover = args.common.solver.start()?;
    let valid = ValidSpec::load(&args.spec, &args.common.libraries, args.format)?;
    if valid.spec.store.is_database() {
        return Err(Stop::Usage(
            "a redesign is for replicas; on one database, `cec locks` finds the fix".into(),
        ));
    }
    let source = valid.source();
    let found = redesign(&Engine::new(&prover, valid.spec.clone()), source)?;
    output::print(&match args.format {
        PlainFormat::Text => report::text(source, &found, args.all),
        PlainFormat::Json => report::json(&valid.spec, &found),
    })?;
    if let Some(number) = args.write.filter(|_| !found.proposals.is_empty()) {
        let missing = || Stop::Usage(format!("there is no redesign {number}"));
        let chosen = found.proposals.get(number.get() - 1).ok_or_else(missing)?;
        output::rewrite(&args.spec, source.text(), &chosen.text)?;
        output::complain(&format!("Applied redesign {number} to {}.\n", printable(source.name())));
    }
    let needs_no_lock = found.proposals.first().is_some_and(|it| it.conflicts.is_empty());
    Ok(if needs_no_lock { Conclusion::Safe } else { found.conclusion }.exit_code())
}
