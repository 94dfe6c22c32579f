//! `cec draft`

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::clarify::{USUAL_QUESTIONS, present};
use super::files::UsedFiles;
use super::invocation::{IgnoredFlag, Invocation};
use super::options::{CommonArgs, PlainFormat};
use super::{Exit, Stop, output};
use crate::assist::draft::chat::{Chat, ChatSettings};
use crate::assist::draft::{Application, Drafter, MOST_ROUNDS};
use crate::assist::variants::EditableSpec;
use crate::assist::{clarify, repair};
use crate::language::load;
use crate::prover::engine::Engine;
use crate::report;
use crate::text::diagnostic::printable_lines;
use crate::text::source;

#[derive(clap::Args)]
#[command(after_help = "The endpoint's key, if it needs one, is read from CEC_API_KEY.")]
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
    /// The most replies to ask for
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
    let progress = &output::remark;
    let (chat, rounds) = (&chat, args.rounds);
    let drafter = Drafter {
        chat,
        prover: &prover,
        libraries: &libraries,
        rounds,
        retell: crate::report::story::plainly,
        find_edits: |engine, source| {
            let found = repair::repair(engine, source, &Default::default())?;
            Ok(found.repairs.into_iter().next().map(|best| best.edits))
        },
        progress,
    };
    let draft = drafter.draft(&application)?;
    let Some(text) = &draft.text else {
        return Err(Stop::Solver(draft.interruption.unwrap_or_default()));
    };
    match (file, args.format) {
        // A draft that cannot be saved is still worth having.
        (Some(path), _) => output::write_file(path, text)
            .inspect_err(|_| output::complain(&printable_lines(text)))?,
        (None, PlainFormat::Text) => output::print(&printable_lines(text))?,
        (None, PlainFormat::Json) => {}
    }

    let (loaded, mut questions) = (load::load_text("the draft", text, &libraries), Vec::new());
    if let Some(spec) = loaded.spec.as_ref().filter(|_| draft.passes) {
        let source = EditableSpec { spec, syntax: &loaded.syntax, libraries: &libraries };
        let engine = Engine::new(&prover, spec.clone());
        let findings = clarify::clarify(&engine, source, &draft.alternatives, USUAL_QUESTIONS)?;
        match (file, args.format) {
            (Some(path), PlainFormat::Text) => present(path, source, &findings)?,
            (None, PlainFormat::Text) => output::complain(&report::clarify::text(&findings)),
            (_, PlainFormat::Json) => questions = findings.questions,
        }
    } else {
        progress("No draft passed. The best one is kept, and marked as not verified.");
    }
    if args.format == PlainFormat::Json {
        output::print(&report::draft::json(&draft, &questions))?;
    }
    match draft.interruption {
        Some(reason) if !draft.passes => Err(Stop::Solver(reason)),
        reason => {
            reason.inspect(|reason| progress(reason));
            Ok(u8::from(!draft.passes))
        }
    }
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
