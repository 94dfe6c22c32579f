//! `cec libraries`

use itertools::Itertools;

use super::files::UsedFiles;
use super::invocation::{IgnoredFlag, Invocation};
use super::options::{LibraryArgs, PlainFormat};
use super::{Exit, Stop, output};
use crate::language::load::{Libraries, Library};
use crate::language::typing::nearest;
use crate::report::libraries as report;
use crate::text::source::Sources;

#[derive(clap::Args)]
pub struct Args {
    /// The library to show, with its signatures and doc comments [default: list them all]
    name: Option<String>,
    /// Print the library's file, with the bodies of its functions
    #[arg(long, requires = "name", conflicts_with = "format")]
    source: bool,
    /// The form of the output
    #[arg(long, value_enum, default_value_t)]
    format: PlainFormat,
    #[command(flatten)]
    libraries: LibraryArgs,
}

impl Invocation for Args {
    fn files(&self) -> UsedFiles {
        UsedFiles::default().reading_libraries(&self.libraries.folders)
    }

    fn ignored_flags(&self) -> Vec<IgnoredFlag> {
        Vec::new()
    }
}

pub fn run(args: Args) -> Exit {
    let libraries = args.libraries.libraries()?;
    let chosen = match &args.name {
        Some(name) => vec![find(name, &libraries)?],
        None => libraries.all().sorted_by_key(|library| &library.name).collect(),
    };
    if args.source {
        chosen.iter().try_for_each(|library| output::print(&library.text))?;
        return Ok(0);
    }
    let mut sources = Sources::default();
    let (references, errors): (Vec<_>, Vec<_>) =
        chosen.iter().map(|library| library.reference(&mut sources)).partition_result();
    output::print(&match (args.format, &args.name) {
        (PlainFormat::Json, _) => report::json(&references),
        (PlainFormat::Text, Some(_)) => references.iter().map(report::page).collect(),
        (PlainFormat::Text, None) => report::list(&references),
    })?;
    output::complain_of(&errors.concat(), &sources);
    if errors.is_empty() { Ok(0) } else { Err(Stop::Invalid) }
}

fn find<'a>(name: &str, libraries: &'a Libraries) -> Result<&'a Library, Stop> {
    libraries.named(name).ok_or_else(|| {
        let help = match nearest(name, libraries.all().map(|library| library.name.as_str())) {
            Some(meant) => format!("did you mean `{meant}`?"),
            None => "`cec libraries` lists them".to_owned(),
        };
        Stop::Usage(format!("there is no library `{name}`; {help}"))
    })
}
