//! Writes a spec from prose: a conversation with a language model, and then mutation.
//!
//! A reply is only ever parsed as a spec.

pub mod chat;
mod prompt;
mod review;

use itertools::Itertools;

pub use prompt::Application;

use crate::assist::variants::{Edit, EditableSpec, SpecVersion, edit};
use crate::language::load::{self, Libraries};
use crate::language::syntax::format::format;
use crate::prover::engine::{Engine, Prover};
use crate::prover::solver::Fault;
use crate::spec::Spec;
use crate::verify::story::Story;
use chat::{Chat, Message, Reply, Speaker};
use review::{Distance, Objection};

pub const MOST_ROUNDS: u8 = 10;
/// How many of the best drafts are mutated, if none passes.
const MOST_MUTATED: usize = 3;

/// Puts a story into words for the model.
pub type Retell = fn(&Spec, &Story) -> String;

/// Looks for edits that make a faulty spec pass.
pub type FindEdits = fn(&Engine, EditableSpec) -> Result<Option<Vec<Edit>>, Fault>;

pub struct Drafter<'a> {
    pub chat: &'a Chat,
    pub prover: &'a Prover,
    pub libraries: &'a Libraries,
    pub rounds: u8,
    pub retell: Retell,
    pub find_edits: FindEdits,
    /// Is told of each step, in a line.
    pub progress: &'a dyn Fn(&str),
}

#[derive(Default)]
pub struct Draft {
    /// `None` if the model never replied. One that does not pass says so in its first line.
    pub text: Option<String>,
    pub passes: bool,
    pub rounds: usize,
    /// The edits that made it pass, if the model did not.
    pub edits: Vec<String>,
    /// What the model wrote in the rounds that failed.
    pub alternatives: Vec<SpecVersion>,
    /// Why the conversation broke off, if it did.
    pub interruption: Option<String>,
}

impl Drafter<'_> {
    pub fn draft(&self, application: &Application) -> Result<Draft, Fault> {
        let (mut draft, mut messages) = (Draft::default(), prompt::opening(application));
        let mut failed = Vec::new();
        while draft.rounds < usize::from(self.rounds) {
            let reply = match self.chat.reply(&messages, self.progress) {
                Ok(reply) => reply,
                Err(reason) => {
                    draft.interruption = Some(reason);
                    break;
                }
            };
            draft.rounds += 1;
            let (name, text) = (format!("round {}", draft.rounds), prompt::spec_in(&reply.text));
            let Some(objection) = self.objection(&reply, &text)? else {
                (self.progress)(&format!("{name}: the draft passes"));
                return Ok(draft.passing(text));
            };
            (self.progress)(&format!("{name}: {}", objection.headline));
            // Some servers refuse a conversation with an empty message in it.
            let said = if reply.text.trim().is_empty() { "(nothing)" } else { &reply.text };
            messages.push(Message::new(Speaker::Assistant, said));
            messages.push(prompt::feedback(&objection.complaint));
            failed.push((objection, text.clone()));
            draft.alternatives.push(SpecVersion { name, text });
        }

        let best = failed.iter().rev().sorted_by_key(|(objection, _)| objection.distance);
        let faulty = best.clone().filter(|(it, _)| matches!(it.distance, Distance::Faulty(_)));
        for text in faulty.map(|(_, text)| text).unique().take(MOST_MUTATED) {
            if let Some((text, edits)) = self.mutate(text)? {
                draft.edits = edits.into_iter().map(|edit| edit.summary).collect();
                (self.progress)(&format!("repaired: {}", draft.edits.join(", and ")));
                return Ok(draft.passing(text));
            }
        }
        draft.text = { best }.next().map(|(objection, text)| {
            let reason = objection.headline.split_whitespace().join(" ");
            format!("// NOT VERIFIED. This draft does not pass `cec check`: {reason}\n\n{text}")
        });
        Ok(draft)
    }

    /// A truncated reply may happen to parse, with operations or clauses missing.
    fn objection(&self, reply: &Reply, text: &str) -> Result<Option<Objection>, Fault> {
        let (distance, headline, complaint) = match (text.trim().is_empty(), reply.cut_by.is_some())
        {
            (_, true) => (Distance::Truncated, "the reply was cut off", prompt::AFTER_TRUNCATED),
            (true, _) => (Distance::Empty, "the reply was empty", prompt::AFTER_EMPTY),
            _ => return review::review(self.prover, self.libraries, self.retell, text),
        };
        Ok(Some(Objection { distance, headline: headline.into(), complaint: complaint.into() }))
    }

    /// The text after edits that make it pass, and those edits.
    fn mutate(&self, text: &str) -> Result<Option<(String, Vec<Edit>)>, Fault> {
        let loaded = load::load_text(review::NAME, text, self.libraries);
        let Some(spec) = &loaded.spec else { return Ok(None) };
        let source = EditableSpec { spec, syntax: &loaded.syntax, libraries: self.libraries };
        let engine = Engine::new(self.prover, spec.clone());
        let edited =
            |edits: Vec<Edit>| (edit::apply(source.text(), 0..source.text().len(), &edits), edits);
        Ok((self.find_edits)(&engine, source)?.map(edited))
    }
}

impl Draft {
    fn passing(self, text: String) -> Draft {
        Draft { text: Some(format(&text).unwrap_or(text)), passes: true, ..self }
    }
}
