//! `cec repair`

use std::path::{Path, PathBuf};

use super::options::{LibraryArgs, PlainFormat, SolverArgs};
use super::{Exit, Stop, output};
use crate::assist::repair::{self, Options, Order, Outcome, Source, Strategy};
use crate::prover::engine::Engine;
use crate::report::repair::{self as report, Measurements};

#[derive(clap::Args)]
pub struct Args {
    /// The faulty spec
    spec: PathBuf,
    /// Apply the first repair to the file
    #[arg(long)]
    write: bool,
    /// Allow edits to the invariant
    #[arg(long)]
    invariant: bool,
    /// How to print the repairs
    #[arg(long, value_enum, default_value_t)]
    format: PlainFormat,
    /// For benchmarks: stop at the first repair in this order, and add `solver_calls` to the JSON
    #[arg(long, value_enum, hide = true)]
    count_calls: Option<Order>,
    /// For benchmarks: add to each repair whether it is `equivalent` to this spec
    #[arg(long, hide = true)]
    compare_with: Option<PathBuf>,
    #[command(flatten)]
    libraries: LibraryArgs,
    #[command(flatten)]
    solver: SolverArgs,
}

pub fn run(args: Args) -> Exit {
    if args.write && args.spec == Path::new("-") {
        return Err(Stop::Usage("`--write` needs a file, not standard input".into()));
    }
    let prover = args.solver.start()?;
    let (loaded, spec) = args.libraries.load_valid(&args.spec, args.format)?;
    let libraries = args.libraries.libraries()?;
    let source = Source { spec: &spec, syntax: &loaded.syntax, libraries: &libraries };
    let engine = Engine::new(&prover, spec.clone());
    let order = args.count_calls.unwrap_or_default();
    let strategy = Strategy { order, stops_at_first: args.count_calls.is_some() };
    let options = Options { may_edit_invariant: args.invariant, strategy };
    let findings = repair::repair(&engine, source, &options)?;
    let solver_calls = args.count_calls.map(|_| prover.queries());
    let changes = repair::conflict_changes(&engine, source, &findings)?;

    if args.format == PlainFormat::Text {
        output::print(&report::text(source, &findings, &changes))?;
    } else {
        let original = args.compare_with.as_ref();
        let original = original.map(|path| args.libraries.load_valid(path, args.format));
        let equivalent = original.transpose()?.map(|(_, original)| {
            let original = engine.for_spec(original);
            let repairs = findings.repairs.iter();
            repairs.map(|it| repair::have_equivalent_operations(&original, &it.spec)).collect()
        });
        let measurements = Measurements { solver_calls, equivalent };
        output::print(&report::json(source, &findings, &changes, &measurements))?;
    }
    if let Some(first) = findings.repairs.first().filter(|_| args.write) {
        output::rewrite(&args.spec, source.text(), &first.text)?;
        output::complain(&report::applied(source));
    }
    Ok(match findings.outcome(&spec) {
        Outcome::Repaired | Outcome::NotFaulty => 0,
        Outcome::NoRepair => 1,
        Outcome::Unknown => 3,
    })
}
