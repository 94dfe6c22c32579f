//! `cec emit`

use std::path::PathBuf;

use itertools::Itertools;

use super::files::UsedFiles;
use super::input::ValidSpec;
use super::invocation::{IgnoredFlag, Invocation, ignored};
use super::options::{CommonArgs, PlainFormat, StoreArgs};
use super::{Exit, Stop, output};
use crate::language::coordination::Files;
use crate::prover::engine::Engine;
use crate::report::sql::isolationtester;
use crate::spec::Store;
use crate::verify::analysis::{self, LockRequest, Request};
use crate::verify::check::emit;
use crate::verify::stores::database;

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Language {
    /// A Boogie program, with a procedure for each obligation
    #[default]
    Boogie,
    /// An SMT-LIB script, with a `check-sat` for each obligation
    Smt,
    /// A conflict on a database, as a race for PostgreSQL's isolationtester
    Isolationtester,
}

#[derive(clap::Args)]
pub struct Args {
    /// The spec; `-` is standard input
    spec: PathBuf,
    /// The language to print
    #[arg(long, value_enum, default_value_t)]
    to: Language,
    /// For isolationtester: take the conflict of this operation or pair, and not the first
    #[arg(long, value_name = "OPERATION[,OPERATION]", value_delimiter = ',')]
    only: Vec<String>,
    /// For isolationtester: run that race under the fixes of `cec locks`
    #[arg(long)]
    fixed: bool,
    #[command(flatten)]
    store: StoreArgs,
    #[command(flatten)]
    common: CommonArgs,
}

impl Invocation for Args {
    fn files(&self) -> UsedFiles {
        self.common.files().reading([&self.spec])
    }

    fn ignored_flags(&self) -> Vec<IgnoredFlag> {
        let mut flags = self.common.solver.ignored_without_boogie();
        if !matches!(self.to, Language::Isolationtester) {
            flags.extend(ignored(&["only", "fixed"], "only isolationtester is given one race"));
        }
        match self.to {
            _ if self.store.choice.is_some_and(Store::is_database) => {}
            Language::Boogie => {
                let reason = "a Boogie program about replicas is printed without any solver";
                flags
                    .splice(0..0, ignored(&["backend", "timeout", "jobs", "z3", "boogie"], reason));
            }
            Language::Smt => flags.extend(ignored(&["jobs"], "the script is printed by one job")),
            Language::Isolationtester => {}
        }
        flags.into_iter().unique_by(|flag| flag.id).collect()
    }
}

pub fn run(args: Args) -> Exit {
    let files = Files { store: args.store.choice, ..Files::default() };
    let valid =
        ValidSpec::load_with(&args.spec, &args.common.libraries, &files, PlainFormat::Text)?;
    let spec = valid.coordinated();
    if matches!(args.to, Language::Boogie) && !spec.store.is_database() {
        return output::print_with(|out| emit::boogie(out, &spec, None)).map(|()| 0);
    }
    let prover = args.common.solver.start_z3()?;
    let engine = Engine::new(&prover, spec);
    match args.to {
        Language::Boogie => output::print_with(|out| {
            emit::boogie(out, &engine.spec, emit::decided_together(&engine).as_ref())
        })?,
        Language::Smt => output::print_with(|out| emit::smt(out, &engine))?,
        Language::Isolationtester => output::print(&race(&args, &engine, valid, files)?)?,
    }
    Ok(0)
}

fn race(
    args: &Args,
    engine: &Engine,
    valid: ValidSpec,
    coordination: Files,
) -> Result<String, Stop> {
    let refuse = |reason: &str| Stop::Usage(reason.into());
    if !engine.spec.store.is_database() {
        return Err(refuse(
            "isolationtester shows a race on one database; pass `--store`, or give the spec a `@store`",
        ));
    }
    let (only, locks) = (args.only.clone(), args.fixed.then(LockRequest::default));
    let analysis = analysis::analyse(
        engine.prover,
        valid.loaded,
        &Request { coordination, only, locks, ..Request::default() },
    )?;
    let checked = analysis.checked.as_ref().ok_or(Stop::Invalid)?;
    let mut races = checked.findings.iter().filter_map(|it| {
        Some((&it.story, it.story.counterexample.as_ref()?.interleaving.as_ref()?))
    });
    let (story, told) = races.next().ok_or_else(|| {
        refuse("there is no such conflict to show; `cec check` says what there is")
    })?;
    let fixed =
        checked.advice.as_ref().map(|advice| engine.for_spec(advice.applied_to(&checked.spec)));
    let engine = fixed.as_ref().unwrap_or(engine);
    let [Ok(as_told), Ok(transactions)] =
        [&checked.spec, &engine.spec].map(|it| database::transactions(it))
    else {
        return Err(Stop::Invalid);
    };
    let title = format!(
        "{}{}",
        if args.fixed { "With the fixes of `cec locks`: " } else { "" },
        story.headline
    );
    let file = engine.evaluate(&told.world, |it| {
        isolationtester::race(&title, &engine.spec, it, [&as_told, &transactions], told)
    });
    file.map_err(|reason| {
        refuse(&format!("this race cannot be written for isolationtester, since {reason}"))
    })
}
