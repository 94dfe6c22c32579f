//! Finds what a description says and a spec leaves out.
//!
//! The model says where the spec has each operation and each rule, and counts only if that place
//! exists. A sentence for which it gives no account is compared with the spec by its words.

use std::fmt;

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::chat::{Message, Speaker};
use super::prompt;
use super::prose::{self, Vocabulary};
use crate::language::syntax::tree::SpecFile;
use crate::language::syntax::{is_name, without_comments};
use crate::text::diagnostic::printable;

const INSTRUCTIONS: &str = include_str!("comparison.txt");
/// In characters.
const LONGEST_OMISSION: usize = 300;

#[derive(Clone, Copy, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
enum Topic {
    Operation,
    Rule,
    /// Neither of those.
    Background,
    /// A whole sentence, whose words the spec lacks.
    #[serde(skip_deserializing)]
    Sentence,
}

/// One entry of the model's account.
#[derive(Deserialize)]
struct Entry {
    /// Counted from 1.
    sentence: usize,
    kind: Topic,
    says: Option<String>,
    #[serde(rename = "where")]
    place: Option<String>,
}

#[derive(Clone, Serialize)]
pub struct Omission {
    kind: Topic,
    /// One line.
    text: String,
}

#[derive(Clone, Default)]
pub struct Coverage {
    pub left_out: Vec<Omission>,
    /// For how many sentences the model gave no account.
    pub compared_by_words: usize,
}

pub struct Comparison<'a> {
    sentences: Vec<String>,
    /// Without comments, since a comment can claim anything.
    code: String,
    syntax: &'a SpecFile,
}

impl<'a> Comparison<'a> {
    pub fn of(description: &str, text: &str, syntax: &'a SpecFile) -> Comparison<'a> {
        Comparison {
            sentences: prose::sentences(description),
            code: without_comments(text),
            syntax,
        }
    }

    /// A conversation of its own, in which the model does not defend what it wrote.
    pub fn question(&self) -> [Message; 2] {
        let numbered =
            self.sentences.iter().zip(1..).map(|(it, at)| format!("{at}. {it}")).join("\n");
        let question = format!("{numbered}\n\n```cec\n{}```", self.code);
        [Message::new(Speaker::System, INSTRUCTIONS), Message::new(Speaker::User, question)]
    }

    pub fn coverage(&self, reply: &str) -> Coverage {
        let mut entries = entries_in(reply);
        entries.retain(|entry| (1..=self.sentences.len()).contains(&entry.sentence));
        if entries.iter().all(|entry| entry.kind == Topic::Background) {
            entries.clear();
        }
        let accounts = entries.iter().into_group_map_by(|entry| entry.sentence);
        let (vocabulary, mut coverage) = (Vocabulary::of(&self.code), Coverage::default());
        for (sentence, number) in self.sentences.iter().zip(1..) {
            if let Some(account) = accounts.get(&number) {
                let missing = account.iter().filter(|entry| !self.has(entry));
                coverage.left_out.extend(
                    missing.map(|it| Omission::new(it.kind, it.says.as_ref().unwrap_or(sentence))),
                );
                continue;
            }
            coverage.compared_by_words += 1;
            if prose::states_a_law(sentence) && self.syntax.invariant.is_empty() {
                coverage.left_out.push(Omission::new(Topic::Rule, sentence));
            } else if !vocabulary.echoes(sentence) {
                coverage.left_out.push(Omission::new(Topic::Sentence, sentence));
            }
        }
        coverage
    }

    fn has(&self, entry: &Entry) -> bool {
        let place = entry
            .place
            .as_deref()
            .unwrap_or_default()
            .trim_matches(|it: char| it.is_whitespace() || "`;".contains(it));
        let squeezed = |text: &str| text.split_whitespace().join("");
        let code = squeezed(&self.code);
        match entry.kind {
            Topic::Operation => {
                let name = place.trim_start_matches("procedure ").split('(').next();
                self.syntax.operations.iter().any(|it| Some(&*it.name.text) == name)
            }
            Topic::Rule if place.is_empty() => false,
            // A bare name is found in any spec that declares it, so it must be a whole clause.
            Topic::Rule if is_name(place) => ["requires", "@invariant", ";"]
                .iter()
                .any(|before| code.contains(&format!("{before}{place};"))),
            Topic::Rule => code.contains(&squeezed(place)),
            Topic::Background | Topic::Sentence => true,
        }
    }
}

/// Those of the first JSON array that has any.
fn entries_in(reply: &str) -> Vec<Entry> {
    const MOST_TRIES: usize = 20;
    let answer = prompt::answer_in(reply);
    let arrays = answer.match_indices('[').take(MOST_TRIES).filter_map(|(at, _)| {
        Vec::<Value>::deserialize(&mut serde_json::Deserializer::from_str(&answer[at..])).ok()
    });
    let mut lists = arrays.map(|array| array.iter().flat_map(Entry::deserialize).collect_vec());
    lists.find(|entries| !entries.is_empty()).unwrap_or_default()
}

impl Omission {
    fn new(kind: Topic, text: &str) -> Omission {
        let line = printable(&text.split_whitespace().join(" "));
        Omission { kind, text: format!("{line:.LONGEST_OMISSION$}") }
    }
}

impl fmt::Display for Omission {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let kind = match self.kind {
            Topic::Operation => "operation",
            Topic::Rule => "rule",
            Topic::Background | Topic::Sentence => "sentence",
        };
        write!(out, "{kind}: {}", self.text)
    }
}
