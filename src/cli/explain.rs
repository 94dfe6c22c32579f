//! `cec explain`

use itertools::Itertools;
use serde_json::json;

use super::options::PlainFormat;
use super::{Exit, Stop, output};
use crate::language::typing::nearest;
use crate::report::first_sentence;
use crate::text::diagnostic::catalogue::{self, Entry};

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
    match (args.format, entry) {
        (PlainFormat::Text, Some(entry)) => output::print(&page(entry)),
        (PlainFormat::Text, None) => output::print(&list()),
        (PlainFormat::Json, _) => {
            let entries = entry.map_or(catalogue::all(), std::slice::from_ref).iter().map(
                |Entry { code, explanation, wrong, right }| {
                    json!({ "code": code, "explanation": explanation, "wrong": wrong, "right": right })
                },
            );
            output::print_json(&json!({ "format": 1, "entries": entries.collect_vec() }))
        }
    }?;
    Ok(0)
}

/// Takes a code as a message prints it too: `error[missing-modifies]`.
fn find(given: &str) -> Result<&'static Entry, Stop> {
    let inside = given.split_once('[').map_or(given, |(_, rest)| rest.trim_end_matches([']', ':']));
    let code = inside.trim().to_lowercase().replace(['_', ' '], "-");
    catalogue::lookup(&code).ok_or_else(|| {
        let codes = || catalogue::all().iter().map(|entry| entry.code);
        let containing = || codes().filter(|known| known.split('-').contains(&*code)).collect();
        let near = nearest(&code, codes()).map_or_else(containing, |near| vec![near]);
        let advice = match &near[..] {
            [] => "`cec explain` lists them".into(),
            near => format!("did you mean `{}`?", near.join("` or `")),
        };
        Stop::Usage(format!("there is no code `{given}`; {advice}"))
    })
}

fn page(entry: &Entry) -> String {
    let indented = |line: &str| if line.is_empty() { "\n".into() } else { format!("    {line}\n") };
    let examples = [("Wrong", &entry.wrong), ("Right", &entry.right)].map(|(title, spec)| {
        let shown =
            |spec: &String| format!("\n{title}:\n\n{}", spec.lines().map(indented).join(""));
        spec.as_ref().map(shown).unwrap_or_default()
    });
    format!("{}\n\n{}\n{}", entry.code, entry.explanation, examples.concat())
}

fn list() -> String {
    const WIDTH: usize = 100;
    let column = catalogue::all().iter().map(|entry| entry.code.len() + 2).max().unwrap_or(0);
    let line = |entry: &Entry| {
        let mut line = format!("{:column$}{}", entry.code, first_sentence(&entry.explanation));
        while line.chars().count() > WIDTH
            && let Some((start, _)) = line.rsplit_once(' ')
        {
            line = format!("{start}…");
        }
        line + "\n"
    };
    catalogue::all().iter().map(line).collect()
}
