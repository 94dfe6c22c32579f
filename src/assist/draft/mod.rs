//! Writes a spec from prose, in rounds with a language model.
//!
//! A reply is only ever parsed: as a spec, or as the places in one.

mod advice;
pub mod chat;
mod coverage;
mod lesson;
mod prompt;
mod prose;
mod review;

use std::time::Instant;

use itertools::Itertools;

pub use coverage::{Coverage, Omission};
pub use prompt::Application;

use crate::assist::variants::{Edit, EditableSpec};
use crate::language::load::Libraries;
use crate::language::syntax::format::format;
use crate::prover::engine::{Engine, Prover};
use crate::prover::solver::{Cancel, Fault};
use crate::spec::Spec;
use crate::text::diagnostic::printable;
use crate::text::english::count;
use crate::verify::story::Story;
use chat::{Chat, Message, Reply};
use coverage::Comparison;
use review::{Distance, Mend, Objection};

pub const MOST_ROUNDS: u8 = 10;
/// How many of the best drafts are tried with their mends, if none passes.
const MOST_MENDED: usize = 3;

/// Looks for edits that make a faulty spec pass.
pub type FindEdits = fn(&Engine, EditableSpec) -> Result<Option<Vec<Edit>>, Fault>;

/// What drafting borrows from the reports and from other commands.
pub struct Assistants {
    /// Puts a story into words for the model.
    pub retell: fn(&Spec, &Story) -> String,
    pub find_edits: FindEdits,
    /// The proved conjuncts that the invariant needs in order to be inductive, as text.
    pub missing_conjuncts: fn(&Engine) -> Vec<String>,
}

pub struct Drafter<'a> {
    pub application: &'a Application,
    pub chat: &'a Chat,
    pub prover: &'a Prover,
    pub libraries: &'a Libraries,
    pub assistants: Assistants,
    pub rounds: u8,
    /// When `cancel` is due. A request ends by the clock, and a query by the flag.
    pub deadline: Instant,
    pub cancel: &'a Cancel,
    /// Is told of each step, in a line.
    pub progress: &'a dyn Fn(&str),
    /// Gets the best text so far, after each round.
    pub save: &'a dyn Fn(&str),
}

/// A text, and how it fared.
pub struct Candidate {
    pub text: String,
    /// `None` if it passes.
    objection: Option<Objection>,
    /// Empty unless its checks hold.
    pub coverage: Coverage,
    /// What was changed in the model's text.
    pub edits: Vec<String>,
}

#[derive(Default)]
pub struct Draft {
    /// What the model wrote, in order.
    pub rounds: Vec<Candidate>,
    mended: Vec<Candidate>,
    /// Why the conversation broke off, if the endpoint failed.
    pub interruption: Option<String>,
}

impl Drafter<'_> {
    pub fn draft(&self) -> Result<Draft, Fault> {
        let mut draft = self.converse()?;
        if draft.best().is_some_and(Candidate::passes) {
            return Ok(draft);
        }
        let nearest = draft.rounds.iter().rev().sorted_by_key(|round| round.distance());
        let mends = nearest.filter_map(|round| round.objection.as_ref()?.mend.as_ref());
        for Mend { text, edits } in mends.unique_by(|mend| &mend.text).take(MOST_MENDED) {
            if self.cancel.is_cancelled() || draft.mended.iter().any(Candidate::passes) {
                break;
            }
            let judged = self.judge(text.clone(), draft.interruption.is_none())?;
            (self.progress)(&format!("repaired ({}): {}", edits.join(", and "), judged.outcome()));
            draft.mended.push(Candidate { edits: edits.clone(), ..judged });
        }
        Ok(draft)
    }

    fn converse(&self) -> Result<Draft, Fault> {
        let (mut draft, opening) =
            (Draft::default(), prompt::opening(self.application, self.libraries));
        while draft.rounds.len() < usize::from(self.rounds) && !self.cancel.is_cancelled() {
            let messages = opening.iter().cloned().chain(draft.feedback()).collect_vec();
            let round = match self.ask(&messages) {
                Ok(reply) => self.judge_reply(&reply)?,
                Err(reason) => {
                    draft.interruption = (!self.cancel.is_cancelled()).then_some(reason);
                    break;
                }
            };
            (self.progress)(&format!("round {}: {}", draft.rounds.len() + 1, round.outcome()));
            // What the model leaves out although it was told, the language may have no way to say.
            let is_stuck = matches!(round.distance(), Some(Distance::Incomplete(_)))
                && draft.best().is_some_and(|best| best.distance() <= round.distance());
            let is_last = round.passes() || is_stuck;
            draft.rounds.push(round);
            draft.best().inspect(|best| (self.save)(&best.marked_text()));
            if is_last {
                break;
            }
        }
        Ok(draft)
    }

    fn ask(&self, messages: &[Message]) -> Result<Reply, String> {
        let reply = self.chat.reply(messages, self.deadline, self.progress);
        if Instant::now() >= self.deadline {
            self.cancel.cancel();
        }
        reply
    }

    /// A reply that was cut off may happen to parse, with operations or clauses missing.
    fn judge_reply(&self, reply: &Reply) -> Result<Candidate, Fault> {
        let text = prompt::spec_in(&reply.text);
        let objection = match &reply.cut_by {
            Some(reason) => Objection::new(
                Distance::Truncated,
                &format!("the reply was cut off ({reason})"),
                "Your reply was cut off. Leave out comments and explanations.",
            ),
            None if text.trim().is_empty() => {
                Objection::new(Distance::Empty, "the reply was empty", "Your reply was empty.")
            }
            None => return self.judge(text, true),
        };
        Ok(Candidate::refused(text, objection))
    }

    fn judge(&self, text: String, may_ask: bool) -> Result<Candidate, Fault> {
        let loaded = self.load(&text);
        if let Some(objection) = self.review(&loaded)? {
            return Ok(Candidate::refused(text, objection));
        }
        let comparison = Comparison::of(&self.application.description, &text, &loaded.syntax);
        let account = match may_ask.then(|| self.ask(&comparison.question())) {
            Some(Ok(Reply { text, cut_by: None })) => text,
            Some(Err(_)) if self.cancel.is_cancelled() => {
                return Ok(Candidate::refused(text, Objection::out_of_time()));
            }
            Some(Err(reason)) => {
                (self.progress)(&reason);
                String::new()
            }
            _ => String::new(),
        };
        let coverage = comparison.coverage(&account);
        let objection = (!coverage.left_out.is_empty()).then(|| to_omissions(&coverage.left_out));
        Ok(Candidate { text, objection, coverage, edits: Vec::new() })
    }
}

fn to_omissions(left_out: &[Omission]) -> Objection {
    Objection::new(
        Distance::Incomplete(left_out.len()),
        &format!("the spec leaves out {} of the description", count(left_out.len(), "part")),
        &format!("The checks hold, but the spec leaves out:\n- {}", left_out.iter().join("\n- ")),
    )
}

impl Draft {
    /// Of equals, the latest. `None` if the model never replied.
    pub fn best(&self) -> Option<&Candidate> {
        self.rounds.iter().chain(&self.mended).rev().min_by_key(|it| it.distance())
    }

    /// The last whole draft, with what is wrong with it and with any broken reply since.
    fn feedback(&self) -> Vec<Message> {
        let Some(last) = self.rounds.last() else { return Vec::new() };
        let whole = self.rounds.iter().rfind(|it| it.distance() < Some(Distance::Truncated));
        let objections = whole.into_iter().chain([last]).flat_map(|it| &it.objection);
        let complaint = objections.map(|it| &it.complaint).dedup().join("\n\n");
        prompt::feedback(whole.map_or("", |it| &it.text), &complaint).into()
    }
}

impl Candidate {
    fn refused(text: String, objection: Objection) -> Candidate {
        let (objection, coverage) = (Some(objection), Coverage::default());
        Candidate { text, objection, coverage, edits: Vec::new() }
    }

    fn distance(&self) -> Option<Distance> {
        self.objection.as_ref().map(|objection| objection.distance)
    }

    pub fn passes(&self) -> bool {
        self.objection.is_none()
    }

    /// In one line.
    pub fn outcome(&self) -> String {
        let headline = self.objection.as_ref().map_or("the draft passes", |it| &it.headline);
        printable(&headline.split_whitespace().join(" "))
    }

    /// One that does not pass says so in its first line.
    pub fn marked_text(&self) -> String {
        let laid_out = || format(&self.text).unwrap_or_else(|_| self.text.clone());
        match self.distance() {
            None => laid_out(),
            Some(Distance::Incomplete(_)) => format!(
                "// INCOMPLETE. This draft leaves out:\n// - {}\n\n{}",
                self.coverage.left_out.iter().join("\n// - "),
                laid_out()
            ),
            Some(_) => format!("// NOT VERIFIED: {}\n\n{}", self.outcome(), self.text),
        }
    }
}
