//! The original tool's command line: `cec [BOOGIE] LIBRARY_DIR SPEC [-c] [RESTRICTIONS]`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::files::UsedFiles;
use super::input::ValidSpec;
use super::options::{LibraryArgs, PlainFormat};
use super::{Exit, Stop, output};
use crate::language::coordination::Files;
use crate::prover::engine::{Prover, Settings};
use crate::report;
use crate::verify::analysis::{self, LockRequest, Request, Stories};
use crate::verify::check::Options;
use crate::verify::locks::Grain;

pub struct Args {
    names_boogie: bool,
    libraries: PathBuf,
    spec: PathBuf,
    restrictions: Option<PathBuf>,
}

/// Reads arguments that name no command. The folder of libraries tells the two forms apart.
/// In the original, `-c` adds the checks of single operations. Here they are always printed.
pub fn parse(arguments: &[OsString]) -> Option<Args> {
    let paths: Vec<&Path> =
        arguments.iter().filter(|argument| *argument != "-c").map(Path::new).collect();
    let folder = paths.iter().take(2).rposition(|path| path.is_dir())?;
    let (&[libraries, spec], restrictions @ ([] | [_])) = paths[folder..].split_first_chunk()?
    else {
        return None;
    };
    Some(Args {
        names_boogie: folder > 0,
        libraries: libraries.into(),
        spec: spec.into(),
        restrictions: restrictions.first().map(PathBuf::from),
    })
}

/// Like the original, it exits 0 whatever the verdict.
pub fn run(args: Args) -> Exit {
    let libraries = LibraryArgs { folders: vec![args.libraries] };
    let files = UsedFiles::default().reading([&args.spec]).reading(&args.restrictions);
    files.reading_libraries(&libraries.folders).check()?;
    if args.names_boogie {
        output::remark("warning: the path of Boogie is ignored: this form asks only Z3");
    }
    let prover = Prover::start(Settings::default())?;
    let mut loaded = ValidSpec::load(&args.spec, &libraries, PlainFormat::Text)?.loaded;
    loaded.diagnostics.clear();
    let request = Request {
        coordination: Files { restrictions: args.restrictions, ..Files::default() },
        options: Options::thorough(),
        stories: Stories::NoConflicts,
        ..Request::default()
    };
    let mut analysis = analysis::analyse(&prover, loaded.clone(), &request)?;
    output::complain_of(&analysis.diagnostics, &analysis.sources);
    let checked = analysis.checked.as_mut().ok_or(Stop::Invalid)?;
    // The tokens are those of the whole design, whatever the restrictions already cover.
    let locks = Some(LockRequest { grain: Grain::Fine, ..LockRequest::default() });
    let unrestricted = Request { stories: Stories::NoConflicts, locks, ..Request::default() };
    checked.advice = analysis::analyse(&prover, loaded, &unrestricted)?
        .checked
        .and_then(|checked| checked.advice);
    output::print(&report::legacy::render(checked))?;
    Ok(0)
}
