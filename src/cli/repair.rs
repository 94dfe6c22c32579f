//! `cec repair`

use std::path::{Path, PathBuf};

use super::budget::BudgetArgs;
use super::files::UsedFiles;
use super::input::ValidSpec;
use super::invocation::{IgnoredFlag, Invocation, ignored};
use super::options::{CommonArgs, PlainFormat};
use super::{Exit, Stop, output};
use crate::assist::repair::{self, Order, RepairOptions, RepairOutcome, Strategy};
use crate::prover::engine::Engine;
use crate::prover::solver::Fault;
use crate::report::OutOfTime;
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
    #[command(flatten)]
    budget: BudgetArgs,
    /// How to print the repairs
    #[arg(long, value_enum, default_value_t)]
    format: PlainFormat,
    /// For benchmarks: stop at the first repair in this order, and add `solver_calls` to the JSON
    #[arg(long, value_enum, hide = true)]
    count_calls: Option<OrderName>,
    /// For benchmarks: add to each repair whether it is `equivalent` to this spec
    #[arg(long, hide = true)]
    compare_with: Option<PathBuf>,
    #[command(flatten)]
    common: CommonArgs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum OrderName {
    Cheapest,
    Random,
}

impl Invocation for Args {
    fn files(&self) -> UsedFiles {
        self.common.files().reading([&self.spec]).reading(&self.compare_with)
    }

    fn ignored_flags(&self) -> Vec<IgnoredFlag> {
        let mut flags = self.common.solver.ignored_flags();
        if self.format == PlainFormat::Text {
            flags.extend(ignored(&["compare_with"], "only JSON has the comparison"));
        }
        flags
    }
}

pub fn run(args: Args) -> Exit {
    if args.write && args.spec == Path::new("-") {
        return Err(Stop::Usage("`--write` needs a file, not standard input".into()));
    }
    let prover = args.common.solver.start()?;
    let valid = ValidSpec::load(&args.spec, &args.common.libraries, args.format)?;
    let (spec, source) = (&valid.spec, valid.source());
    let engine = Engine::new(&prover, spec.clone());
    let order = match args.count_calls {
        None | Some(OrderName::Cheapest) => Order::Cheapest,
        Some(OrderName::Random) => Order::Random,
    };
    let (budget, deadline) = (args.budget.budget, args.budget.end_of_search());
    let strategy = Strategy { order, stops_at_first: args.count_calls.is_some(), deadline };
    let options = RepairOptions { may_edit_invariant: args.invariant, strategy };
    let (result, out_of_time) = args.budget.spend("repairing", &engine.cancel, || {
        let findings = repair::repair(&engine, source, &options)?;
        let solver_calls = args.count_calls.map(|_| prover.queries());
        let changes = repair::conflict_changes(&engine, source, &findings)?;
        Ok::<_, Fault>((findings, solver_calls, changes))
    });
    let (findings, solver_calls, changes) = result?;
    let out_of_time = out_of_time.or(findings.is_partial.then_some(OutOfTime(budget)));

    if args.format == PlainFormat::Text {
        output::print(&report::text(source, &findings, &changes, out_of_time))?;
    } else {
        let original = args.compare_with.as_ref();
        let original =
            original.map(|path| ValidSpec::load(path, &args.common.libraries, args.format));
        let equivalent = original.transpose()?.map(|original| {
            let original = Engine::new(&prover, original.spec);
            let repairs = findings.repairs.iter();
            repairs.map(|it| repair::have_equivalent_operations(&original, &it.spec)).collect()
        });
        let measurements = Measurements { solver_calls, equivalent };
        output::print(&report::json(source, &findings, &changes, out_of_time, &measurements))?;
    }
    if let Some(first) = findings.repairs.first().filter(|_| args.write) {
        output::rewrite(&args.spec, source.text(), &first.text)?;
        output::complain(&report::applied(source));
    }
    Ok(match findings.outcome(spec) {
        RepairOutcome::Repaired | RepairOutcome::NotFaulty => 0,
        RepairOutcome::NoRepair => 1,
        RepairOutcome::Unknown => 3,
    })
}
