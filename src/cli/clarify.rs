//! `cec clarify`

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use super::budget::BudgetArgs;
use super::files::UsedFiles;
use super::input::ValidSpec;
use super::invocation::{IgnoredFlag, Invocation};
use super::options::{CommonArgs, PlainFormat};
use super::{Exit, Stop, output};
use crate::assist::clarify::{self, PossibleOutcome, Question, Questionnaire};
use crate::assist::variants::{EditableSpec, SpecVersion};
use crate::prover::engine::Engine;
use crate::report::OutOfTime;
use crate::report::clarify as report;

pub(super) const USUAL_QUESTIONS: usize = 5;

#[derive(clap::Args)]
pub struct Args {
    /// The spec to ask about; on a terminal, the answers are added to it
    spec: PathBuf,
    /// The most questions to ask
    #[arg(long, value_name = "N", default_value_t = USUAL_QUESTIONS)]
    questions: usize,
    /// Another version of the spec, whose operations count as readings; may be repeated
    #[arg(long = "reading", value_name = "FILE")]
    readings: Vec<PathBuf>,
    #[command(flatten)]
    budget: BudgetArgs,
    /// How to print the questions
    #[arg(long, value_enum, default_value_t)]
    format: PlainFormat,
    #[command(flatten)]
    common: CommonArgs,
}

impl Invocation for Args {
    fn files(&self) -> UsedFiles {
        self.common.files().reading([&self.spec]).reading(&self.readings)
    }

    fn ignored_flags(&self) -> Vec<IgnoredFlag> {
        self.common.solver.ignored_flags()
    }
}

pub fn run(args: Args) -> Exit {
    let prover = args.common.solver.start()?;
    let valid = ValidSpec::load(&args.spec, &args.common.libraries, args.format)?;
    let source = valid.source();
    let mut alternatives = Vec::new();
    for path in &args.readings {
        let reading = ValidSpec::load(path, &args.common.libraries, args.format)?;
        let (name, text) = (reading.source().name().into(), reading.source().text().into());
        alternatives.push(SpecVersion { name, text });
    }
    let engine = Engine::new(&prover, valid.spec.clone());
    let deadline = args.budget.end_of_search();
    let (findings, _) = args.budget.spend("looking for questions", &engine.cancel, || {
        clarify::clarify_until(&engine, source, &alternatives, args.questions, deadline)
    });
    let findings = findings?;
    match args.format {
        PlainFormat::Text => present(&args.spec, source, &findings)?,
        PlainFormat::Json => output::print(&report::json(&findings))?,
    }
    if findings.out_of_time && args.format == PlainFormat::Text {
        output::print(&format!("{}\n", OutOfTime(args.budget.budget)))?;
    }
    Ok(if findings.undecided.is_empty() { 0 } else { 3 })
}

/// Prints the questions. On a terminal it takes the answers, and saves each at once.
pub(super) fn present(
    path: &Path,
    source: EditableSpec,
    findings: &Questionnaire,
) -> Result<(), Stop> {
    if !(io::stdin().is_terminal() && io::stdout().is_terminal() && path.is_file()) {
        return output::print(&report::text(findings));
    }
    let (mut saved, mut examples) = (source.text().to_owned(), Vec::new());
    let (mut needs_repair, mut contradicted) = (false, Vec::new());
    for (at, question) in findings.questions.iter().enumerate() {
        if contradicted.contains(&&question.operation) {
            continue;
        }
        output::print(&report::question(at + 1, question))?;
        let answer = match ask(question)? {
            UserReply::Answer(answer) => answer,
            UserReply::Skip => continue,
            UserReply::Quit => break,
        };
        needs_repair |= question.open || !answer.as_written;
        contradicted.extend((!answer.as_written).then_some(&question.operation));
        examples.push(answer.example.as_str());
        let text = clarify::with_examples(source, &examples);
        output::rewrite(path, &saved, &text)?;
        saved = text;
    }
    output::print(&report::closing(findings))?;
    output::print(&report::saved(&path.display().to_string(), examples.len(), needs_repair))
}

enum UserReply<'a> {
    Answer(&'a PossibleOutcome),
    Skip,
    Quit,
}

fn ask(question: &Question) -> Result<UserReply<'_>, Stop> {
    loop {
        output::print(&report::prompt(question))?;
        let Some(Ok(line)) = io::stdin().lines().next() else { return Ok(UserReply::Quit) };
        output::print("\n")?;
        let chosen = line.trim().parse::<usize>().ok().and_then(|number| number.checked_sub(1));
        match (chosen.and_then(|at| question.outcomes.get(at)), line.trim()) {
            (Some(answer), _) => return Ok(UserReply::Answer(answer)),
            (_, "s" | "") => return Ok(UserReply::Skip),
            (_, "q") => return Ok(UserReply::Quit),
            _ => {}
        }
    }
}
