//! An [`crate::verify::analysis::Analysis`] in each output format. Nothing here asks a solver.

pub mod graph;
pub mod html;
pub mod json;
pub mod legacy;
pub mod locks;
pub mod matrix;
pub mod problems;
pub mod sarif;
pub mod short;
pub mod story;
mod style;
pub mod text;
pub mod timings;
pub mod wording;

pub use style::Style;

/// On one line. A mere tag, such as "A warning.", is passed over.
pub fn first_sentence(prose: &str) -> String {
    let paragraph = prose.split("\n\n").next().unwrap_or_default().replace('\n', " ");
    let mut sentences = paragraph.split_inclusive(". ");
    sentences.find(|it| it.split_whitespace().count() > 2).unwrap_or_default().trim_end().to_owned()
}
