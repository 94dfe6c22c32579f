//! `cec draft`

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::budget::BudgetArgs;
use super::clarify::{USUAL_QUESTIONS, present};
use super::files::UsedFiles;
use super::invocation::{IgnoredFlag, Invocation};
use super::options::{CommonArgs, PlainFormat};
use super::{Exit, Stop, output};
use crate::assist::clarify::{self, Questionnaire};
use crate::assist::draft::chat::{Chat, ChatSettings};
use crate::assist::draft::{Application, Assistants, Draft, Drafter, MOST_ROUNDS};
use crate::assist::random_runs::RunOptions;
use crate::assist::trace::Log;
use crate::assist::variants::{EditableSpec, SpecVersion};
use crate::assist::{mine, repair};
use crate::language::load::{self, Libraries, Loaded};
use crate::prover::engine::Engine;
use crate::prover::solver::{Cancel, Fault};
use crate::report;
use crate::report::draft::DraftReport;
use crate::spec::print;
use crate::text::diagnostic::printable_lines;
use crate::text::source;

const ASSISTANTS: Assistants = Assistants {
    retell: report::story::plainly,
    find_edits: |engine, source| {
        let found = repair::repair(engine, source, &Default::default())?;
        Ok(found.repairs.into_iter().next().map(|best| best.edits))
    },
    missing_conjuncts: |engine| {
        let runs = RunOptions { seed: 1, steps: 1000, replicas: 1, sizes: mine::WORLD_SIZES };
        let facts = mine::run(engine, runs, Vec::<Log<&[u8]>>::new());
        let needed = facts.into_iter().flat_map(|it| it.invariants).filter(|it| it.strengthens);
        needed.map(|it| print::expr(&engine.spec, &it.expr, &|_, _| String::new())).collect()
    },
};

#[derive(clap::Args)]
#[command(after_help = "The endpoint's key, if it needs one, is read from CEC_API_KEY.")]
#[command(mut_arg("budget", |it| it.default_value("1800")))]
pub struct Args {
    /// A file that describes the application in prose
    #[arg(value_name = "DESCRIPTION_FILE")]
    description: PathBuf,
    /// An OpenAI-compatible API, such as http://localhost:8080/v1
    #[arg(long, value_name = "URL")]
    endpoint: String,
    /// The model to ask for
    #[arg(long, value_name = "NAME")]
    model: String,
    /// The application's code, which is sent to the endpoint too
    #[arg(long = "source", value_name = "FILE", num_args = 1..)]
    sources: Vec<PathBuf>,
    /// Where to save the spec [default: standard output]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The most drafts to ask for
    #[arg(long, value_name = "N", default_value_t = MOST_ROUNDS)]
    #[arg(value_parser = clap::value_parser!(u8).range(1..=i64::from(MOST_ROUNDS)))]
    rounds: u8,
    /// The longest reply [default: the server's limit]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    max_tokens: Option<u32>,
    /// The time for one request
    #[arg(long, value_name = "SECONDS", default_value_t = 120)]
    #[arg(value_parser = clap::value_parser!(u64).range(1..=86_400))]
    request_timeout: u64,
    #[command(flatten)]
    budget: BudgetArgs,
    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    format: PlainFormat,
    #[command(flatten)]
    common: CommonArgs,
}

impl Invocation for Args {
    fn files(&self) -> UsedFiles {
        self.common
            .files()
            .reading([&self.description])
            .reading(&self.sources)
            .writing(&self.output)
    }

    fn ignored_flags(&self) -> Vec<IgnoredFlag> {
        self.common.solver.ignored_flags()
    }
}

pub fn run(args: Args) -> Exit {
    let (application, chat, libraries) =
        (args.application()?, args.chat()?, args.common.libraries.libraries()?);
    let file = args.output.as_ref().filter(|path| *path != Path::new("-"));
    let prover = args.common.solver.start()?;
    let (cancel, deadline) = (Cancel::default(), Instant::now() + args.budget.budget);
    let (outcome, out_of_time) = args.budget.spend_remarking("drafting", &cancel, |progress| {
        let drafter = Drafter {
            application: &application,
            chat: &chat,
            prover: &prover,
            libraries: &libraries,
            assistants: ASSISTANTS,
            rounds: args.rounds,
            deadline,
            cancel: &cancel,
            progress,
            // A failure is reported when the last text is saved.
            save: &|text| {
                _ = file.filter(|it| is_replaceable(it)).map(|it| output::write_file(it, text))
            },
        };
        drafter.draft().map(|draft| (questions_on(&draft, &drafter), draft))
    });
    let (asked, draft) = outcome?;
    let Some(best) = draft.best() else {
        let out_of_time = || "the time ran out before the first reply; raise `--budget`".into();
        return Err(Stop::Solver(draft.interruption.unwrap_or_else(out_of_time)));
    };
    let text = &best.marked_text();
    match (file, args.format) {
        // A draft that cannot be saved is still worth having.
        (Some(path), _) => output::write_file(path, text)
            .inspect_err(|_| output::complain(&printable_lines(text)))?,
        (None, PlainFormat::Text) => output::print(&printable_lines(text))?,
        (None, PlainFormat::Json) => {}
    }

    let asked = asked?;
    let questions = asked.as_ref().map_or(&[][..], |(_, findings)| &findings.questions);
    let report = DraftReport { best, rounds: &draft.rounds, questions, out_of_time };
    match (args.format, file, &asked) {
        (PlainFormat::Json, ..) => output::print(&report.json())?,
        (_, Some(path), Some((loaded, findings))) => {
            editable(loaded, &libraries).map_or(Ok(()), |source| present(path, source, findings))?
        }
        (_, None, Some((_, findings))) => output::complain(&report::clarify::text(findings)),
        (_, _, None) => {}
    }
    output::complain(&report.closing());
    match (best.passes(), &draft.interruption) {
        (true, reason) => {
            reason.iter().for_each(|reason| output::remark(reason));
            Ok(0)
        }
        (false, Some(reason)) => Err(Stop::Solver(reason.clone())),
        (false, None) => Ok(if out_of_time.is_some() { 3 } else { 1 }),
    }
}

/// A pipe or a device would get one draft after another.
fn is_replaceable(path: &Path) -> bool {
    source::follow_links(path).is_some_and(|target| target.is_file() || !target.exists())
}

fn editable<'a>(loaded: &'a Loaded, libraries: &'a Libraries) -> Option<EditableSpec<'a>> {
    Some(EditableSpec { spec: loaded.spec.as_ref()?, syntax: &loaded.syntax, libraries })
}

/// What `cec clarify` asks about a draft that passes, with the other rounds as readings.
fn questions_on(
    draft: &Draft,
    drafter: &Drafter,
) -> Result<Option<(Loaded, Questionnaire)>, Fault> {
    let Some(best) = draft.best().filter(|best| best.passes()) else { return Ok(None) };
    let loaded = load::load_text("the draft", &best.marked_text(), drafter.libraries);
    let Some(source) = editable(&loaded, drafter.libraries) else { return Ok(None) };
    let mut engine = Engine::new(drafter.prover, source.spec.clone());
    engine.cancel = drafter.cancel.clone();
    let failed = draft.rounds.iter().zip(1..).filter(|(round, _)| !round.passes());
    let readings: Vec<_> = failed
        .map(|(it, number)| SpecVersion { name: format!("round {number}"), text: it.text.clone() })
        .collect();
    let findings = clarify::clarify(&engine, source, &readings, USUAL_QUESTIONS)?;
    Ok(Some((loaded, findings)))
}

impl Args {
    fn application(&self) -> Result<Application, Stop> {
        let read = |path: &Path| source::read(path).map_err(|error| Stop::Usage(error.message));
        let description = read(&self.description)?;
        if description.trim().is_empty() {
            return Err(Stop::Usage(format!("{} is empty", self.description.display())));
        }
        let sources = self.sources.iter().map(|path| Ok((path.display().to_string(), read(path)?)));
        Ok(Application { description, sources: sources.collect::<Result<_, Stop>>()? })
    }

    fn chat(&self) -> Result<Chat, Stop> {
        let key =
            std::env::var_os("CEC_API_KEY").map(|key| key.to_string_lossy().trim().to_owned());
        let settings = ChatSettings {
            endpoint: self.endpoint.clone(),
            model: self.model.clone(),
            key: key.filter(|key| !key.is_empty()),
            timeout: Duration::from_secs(self.request_timeout),
            max_tokens: self.max_tokens,
        };
        Chat::new(settings).map_err(|reason| Stop::Usage(reason.into()))
    }
}
