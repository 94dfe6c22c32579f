//! `cec explain`

use super::options::PlainFormat;
use super::{Exit, Stop, output};
use crate::language::typing::nearest;
use crate::report::explain as report;
use crate::text::diagnostic::catalogue::{self, CataloguePage};
use crate::text::english::quoted;

#[derive(clap::Args)]
pub struct Args {
    /// A code, such as `missing-modifies`; without one, all are listed
    code: Option<String>,
    /// The form of the answer
    #[arg(long, value_enum, default_value_t)]
    format: PlainFormat,
}

pub fn run(args: Args) -> Exit {
    let entry = args.code.as_deref().map(find).transpose()?;
    output::print(&match (args.format, entry) {
        (PlainFormat::Text, Some(entry)) => report::page(entry),
        (PlainFormat::Text, None) => report::list(),
        (PlainFormat::Json, _) => {
            report::json(entry.map_or(catalogue::all(), std::slice::from_ref))
        }
    })?;
    Ok(0)
}

/// Takes a code as a message prints it too: `error[missing-modifies]`.
fn find(given: &str) -> Result<&'static CataloguePage, Stop> {
    let inside = given.split_once('[').map_or(given, |(_, rest)| rest.trim_end_matches([']', ':']));
    let code = inside.trim().to_lowercase().replace(['_', ' '], "-");
    catalogue::lookup(&code).ok_or_else(|| {
        let codes = || catalogue::all().iter().map(|entry| entry.code);
        let containing =
            || codes().filter(|known| known.split('-').any(|word| word == code)).collect();
        let near = nearest(&code, codes()).map_or_else(containing, |near| vec![near]);
        let advice = match &near[..] {
            [] => "`cec explain` lists them".into(),
            near => format!("did you mean {}?", quoted(near, " or ")),
        };
        Stop::Usage(format!("there is no code `{given}`; {advice}"))
    })
}
