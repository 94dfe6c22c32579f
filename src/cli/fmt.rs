//! `cec fmt`

use std::path::{Path, PathBuf};

use super::files::UsedFiles;
use super::folders::{self, FileKinds};
use super::invocation::{IgnoredFlag, Invocation};
use super::{Exit, Stop, output};
use crate::language::syntax::format::format;
use crate::report::diff;
use crate::text::diagnostic::Diagnostic;
use crate::text::source::{self, Sources};

#[derive(clap::Args)]
pub struct Args {
    /// Specs, libraries, or folders of them; `-` is standard input, laid out on standard output
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Write nothing: show what would change, and exit with 1 if anything would
    #[arg(long)]
    check: bool,
}

impl Invocation for Args {
    fn files(&self) -> UsedFiles {
        // `run` reports a folder that cannot be listed.
        let files = folders::expand(&self.files, FileKinds::SpecsAndLibraries).unwrap_or_default();
        UsedFiles::default().reading(files)
    }

    fn ignored_flags(&self) -> Vec<IgnoredFlag> {
        Vec::new()
    }
}

pub fn run(args: Args) -> Exit {
    let mut worst = 0;
    for path in folders::expand(&args.files, FileKinds::SpecsAndLibraries)? {
        worst = worst.max(lay_out(&path, args.check).unwrap_or_else(Stop::report));
    }
    Ok(worst)
}

fn lay_out(path: &Path, only_checks: bool) -> Exit {
    let (name, mut sources) = (path.display().to_string(), Sources::default());
    let invalid = |errors: &[Diagnostic], sources: &Sources| {
        output::complain_of(errors, sources);
        Stop::Invalid
    };
    let (before, bytes) =
        source::read_with_bytes(path).map_err(|error| invalid(&[error], &sources))?;
    sources.add(&name, &before);
    let after = format(&before).map_err(|errors| invalid(&errors, &sources))?;
    if only_checks {
        output::print(&diff::render(&name, &before, &after))?;
    } else if path == Path::new("-") {
        output::print_bytes(&output::with_text(path, &bytes, &after)?)?;
    } else if before != after {
        output::rewrite(path, &before, &after)?;
    }
    Ok(u8::from(only_checks && before != after))
}
