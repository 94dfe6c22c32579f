//! The questions of `cec clarify`.

use itertools::Itertools;

use super::json::document;
use crate::assist::clarify::{PossibleOutcome, Question, Questionnaire};
use crate::text::diagnostic::printable;
use crate::text::english::count;

/// How many of the readings behind one outcome are named.
const MOST_NAMED: usize = 2;

fn origin(answer: &PossibleOutcome) -> String {
    let unnamed = answer.readings.len().saturating_sub(MOST_NAMED);
    let own = answer.as_written.then(|| "as written".to_owned());
    let others = answer.readings.iter().take(MOST_NAMED).cloned();
    own.into_iter()
        .chain(others)
        .chain((unnamed > 0).then(|| format!("{unnamed} more")))
        .join(", or ")
}

/// The question with this number, counted from 1, and an empty line.
pub fn question(number: usize, question: &Question) -> String {
    let name = &question.operation;
    let ask = match &question.when {
        _ if question.open => format!("`{name}` has several outcomes here. Which is meant?"),
        Some(fact) => format!("What should `{name}` do when `{fact}`?"),
        None => format!("`{name}` could be meant in several ways. What should happen here?"),
    };
    let mut lines = vec![format!("Question {number}: {ask}"), String::new()];
    lines.extend(question.example.lines().map(|line| format!("    {line}")));
    lines.push(String::new());
    for (at, answer) in question.outcomes.iter().enumerate() {
        lines.push(format!("  {}. {}", at + 1, answer.outcome));
        lines.push(format!("     {}", origin(answer)));
    }
    lines.iter().map(|line| printable(line) + "\n").join("") + "\n"
}

/// What is to be said after the questions.
pub fn closing(findings: &Questionnaire) -> String {
    let Questionnaire { questions, more, contradicted, faulty, undecided, .. } = findings;
    let broken = contradicted.iter().map(|name| {
        format!("`{name}` breaks an example, so nothing is asked of it; try `cec repair`.\n")
    });
    let faulty = faulty.iter().map(|name| {
        format!("`{name}` fails a check, so questions about it may be missing; try `cec repair`.\n")
    });
    // Once the time is up, every check that is left is undecided.
    let open = undecided.iter().filter(|_| !findings.out_of_time).map(|name| {
        format!("A check of `{name}` is undecided, so there may be more to ask of it.\n")
    });
    let total = match (questions.len(), more) {
        (0, 0) => "No questions.\n".to_owned(),
        (shown, 0) => format!("{}.\n", count(shown, "question")),
        (shown, more) => {
            format!("{shown} of {} questions; `--questions` sets how many.\n", shown + more)
        }
    };
    broken.chain(faulty).chain(open).chain([total]).collect()
}

pub fn text(findings: &Questionnaire) -> String {
    let questions = findings.questions.iter().enumerate().map(|(at, it)| question(at + 1, it));
    questions.chain([closing(findings)]).collect()
}

pub fn json(findings: &Questionnaire) -> String {
    document(findings)
}

/// What stands before the cursor, on a terminal.
pub fn prompt(question: &Question) -> String {
    format!("Answer 1 to {}, s to skip, or q to quit: ", question.outcomes.len())
}

/// What became of the answers that were given on a terminal.
pub fn saved(file: &str, answers: usize, needs_repair: bool) -> String {
    let added = format!("Added {answers} to `@examples` in {}.\n", printable(file));
    let advice = "The spec does not yet do what you answered; try `cec repair`.\n";
    (answers > 0).then_some(&*added).into_iter().chain(needs_repair.then_some(advice)).collect()
}
