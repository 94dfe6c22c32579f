//! The spec's text on the page: quoted clauses, and the whole source.

use crate::language::syntax::{self, Accent};
use crate::text::diagnostic::Label;
use crate::text::source::{FileId, Sources};

/// How many characters of its line stand on each side of a marked part.
const CONTEXT: usize = 40;
const MAX_MARKED: usize = 600;

pub struct Quote {
    /// `None` for the spec itself.
    pub file: Option<String>,
    pub line: usize,
    pub before: String,
    pub marked: String,
    pub after: String,
    pub message: String,
}

/// A part of one line.
pub struct Piece<'a> {
    pub class: Option<&'static str>,
    pub text: &'a str,
}

fn start_of(text: &str, most: usize) -> String {
    match text.char_indices().nth(most) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.into(),
    }
}

fn end_of(text: &str, most: usize) -> String {
    match text.char_indices().nth_back(most) {
        Some((start, _)) => format!("…{}", &text[start..]),
        None => text.into(),
    }
}

impl Quote {
    pub fn all(labels: &[Label], sources: &Sources) -> Vec<Quote> {
        let quote = |Label { span, message }: &Label| {
            let file = sources.file(span.file);
            let (before, after) =
                (&file.text[..span.range().start], &file.text[span.range().end..]);
            Quote {
                file: (span.file != FileId::default()).then(|| file.name.clone()),
                line: sources.position(*span).0,
                before: end_of(
                    before.rsplit('\n').next().unwrap_or_default().trim_start(),
                    CONTEXT,
                ),
                marked: start_of(sources.text(*span), MAX_MARKED),
                after: start_of(after.split('\n').next().unwrap_or_default(), CONTEXT),
                message: message.clone(),
            }
        };
        labels.iter().filter(|label| sources.contains(label.span)).map(quote).collect()
    }
}

pub fn lines(text: &str) -> Vec<Vec<Piece<'_>>> {
    let (mut lines, mut line) = (Vec::new(), Vec::new());
    for (accent, run) in syntax::accents(text) {
        let class = accent.map(|accent| match accent {
            Accent::Comment => "comment",
            Accent::Section => "section",
            Accent::Keyword => "keyword",
        });
        for part in run.split_inclusive('\n') {
            line.push(Piece { class, text: part.trim_end_matches('\n') });
            if part.ends_with('\n') {
                lines.push(std::mem::take(&mut line));
            }
        }
    }
    lines.extend((!line.is_empty()).then_some(line));
    lines
}
