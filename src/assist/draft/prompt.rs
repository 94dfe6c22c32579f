//! What is said to the model, and what is taken from its replies.

use itertools::Itertools;

use super::chat::{Message, Speaker};
use crate::verify::check::Kind;

const INSTRUCTIONS: &str = include_str!("instructions.txt");

/// Each opens with its description, as a comment.
const WORKED_EXAMPLES: [&str; 4] = [
    include_str!("worked/car_park.spec"),
    include_str!("worked/seed_store.spec"),
    include_str!("worked/playlists.spec"),
    include_str!("worked/on_call.spec"),
];

pub const AFTER_EMPTY: &str = "Your reply was empty.";
pub const AFTER_TRUNCATED: &str = "Your reply was cut off. Leave out comments and explanations.";
pub const ON_INVALID: &str = "Use only the syntax of the examples, and declare every name.";
pub const ON_UNDECIDED: &str = "The solver could not decide this. Avoid products of two unknowns, \
    recursion and nested quantifiers.";

/// What the user wants a spec of.
pub struct Application {
    pub description: String,
    /// The application's code: each file's name and text.
    pub sources: Vec<(String, String)>,
}

fn request(description: &str) -> String {
    format!("Write a spec of this application.\n\n{}", description.trim())
}

pub fn opening(application: &Application) -> Vec<Message> {
    let mut messages = vec![Message::new(Speaker::System, INSTRUCTIONS)];
    for (comment, spec) in WORKED_EXAMPLES.iter().filter_map(|text| text.split_once("\n\n")) {
        let description = comment.lines().map(|line| line.trim_start_matches("// ")).join(" ");
        messages.push(Message::new(Speaker::User, request(&description)));
        messages.push(Message::new(Speaker::Assistant, format!("```cec\n{spec}```")));
    }
    let code =
        application.sources.iter().map(|(name, text)| format!("\n\nIts code, {name}:\n\n{text}"));
    messages
        .push(Message::new(Speaker::User, request(&application.description) + &{ code }.join("")));
    messages
}

pub fn feedback(complaint: &str) -> Message {
    Message::new(Speaker::User, format!("{complaint}\n\nReply with the whole spec, corrected."))
}

/// What usually mends a refuted check of this kind.
pub fn advice(kind: Kind) -> &'static str {
    match kind {
        Kind::Safety => {
            "Correct the effect, or add the `requires` that the application needs. Do not weaken \
             the invariant."
        }
        Kind::Absurdity => {
            "The clauses contradict each other or the invariant. Look for a missing `old` or \
             `modifies`."
        }
        Kind::Completeness => {
            "Give the whole new value of each variable in `modifies`, as in `m == old(m)[k := v]`."
        }
        Kind::Totality => {
            "Move conditions from `ensures` to `requires`, and list in `modifies` all that changes."
        }
        Kind::Axioms => "The axioms and the invariant must be able to hold together.",
        Kind::Equals => "Compare whole values: `@this == @other`.",
        Kind::Start => "Make `@start` fix every variable that the invariant reads.",
        _ => "Make the operations do what the description says.",
    }
}

/// The last code fence with operations in it, else the first fence, else all of the reply.
pub fn spec_in(reply: &str) -> String {
    let answer = reply.rsplit("</think>").next().unwrap_or(reply);
    let lines = answer.lines().collect_vec();
    let pieces = lines.split(|line| line.trim_start().starts_with("```")).collect_vec();
    let fenced = pieces.iter().skip(1).step_by(2);
    let has_operations = |piece: &&&[&str]| piece.iter().any(|line| line.contains("@operations"));
    let chosen = (fenced.clone().rfind(has_operations))
        .or_else(|| pieces.iter().find(has_operations))
        .or_else(|| fenced.chain(&pieces).next());
    chosen.map(|lines| lines.join("\n").trim().to_owned() + "\n").unwrap_or_default()
}
