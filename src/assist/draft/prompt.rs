//! What is said to the model, and what is taken from its replies.

use itertools::Itertools;

use super::chat::{Message, Speaker};
use super::lesson::lesson;
use crate::language::load::Libraries;

/// Each opens with its description, as a comment.
const WORKED_EXAMPLES: [&str; 4] = [
    include_str!("worked/car_park.spec"),
    include_str!("worked/seed_store.spec"),
    include_str!("worked/playlists.spec"),
    include_str!("worked/on_call.spec"),
];

/// In characters. A counterexample or a list of omissions can be of any length.
const LONGEST_COMPLAINT: usize = 6000;

/// What the user wants a spec of.
pub struct Application {
    pub description: String,
    /// The application's code: each file's name and text.
    pub sources: Vec<(String, String)>,
}

fn request(description: &str) -> String {
    format!("Write a spec of this application.\n\n{}", description.trim())
}

fn fenced(spec: &str) -> Message {
    Message::new(Speaker::Assistant, format!("```cec\n{spec}```"))
}

pub fn opening(application: &Application, libraries: &Libraries) -> Vec<Message> {
    let mut messages = vec![Message::new(Speaker::System, lesson(libraries))];
    for (comment, spec) in WORKED_EXAMPLES.iter().filter_map(|text| text.split_once("\n\n")) {
        let description = comment.lines().map(|line| line.trim_start_matches("// ")).join(" ");
        messages.extend([Message::new(Speaker::User, request(&description)), fenced(spec)]);
    }
    let code =
        application.sources.iter().map(|(name, text)| format!("\n\nIts code, {name}:\n\n{text}"));
    messages
        .push(Message::new(Speaker::User, request(&application.description) + &{ code }.join("")));
    messages
}

/// What follows the opening in every later round. Earlier drafts are left out: a server whose
/// context is full may drop the oldest messages, and with them the description, without a word.
pub fn feedback(draft: &str, complaint: &str) -> [Message; 2] {
    let request =
        format!("{complaint:.LONGEST_COMPLAINT$}\n\nReply with the whole spec, corrected.");
    [fenced(draft), Message::new(Speaker::User, request)]
}

/// What a reasoning model says once it has thought.
pub fn answer_in(reply: &str) -> &str {
    reply.rsplit("</think>").next().unwrap_or(reply)
}

/// The last code fence with operations in it, else the first fence, else all of the reply.
pub fn spec_in(reply: &str) -> String {
    let lines = answer_in(reply).lines().collect_vec();
    let pieces = lines.split(|line| line.trim_start().starts_with("```")).collect_vec();
    let fenced = pieces.iter().skip(1).step_by(2);
    let has_operations = |piece: &&&[&str]| piece.iter().any(|line| line.contains("@operations"));
    let chosen = (fenced.clone().rfind(has_operations))
        .or_else(|| pieces.iter().find(has_operations))
        .or_else(|| fenced.chain(&pieces).next());
    chosen.map(|lines| lines.join("\n").trim().to_owned() + "\n").unwrap_or_default()
}
