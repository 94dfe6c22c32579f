//! The parts of a text that stand out when it is shown.

use super::scanner::{Kind, scan};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Accent {
    Comment,
    Section,
    Keyword,
}

/// All of `text`, in runs. It need not parse.
pub fn accents(text: &str) -> Vec<(Option<Accent>, &str)> {
    let (mut runs, mut done) = (Vec::new(), 0);
    for lexeme in scan(text) {
        let accent = match lexeme.kind {
            Kind::Comment => Accent::Comment,
            Kind::AtWord => Accent::Section,
            Kind::Keyword => Accent::Keyword,
            _ => continue,
        };
        runs.push((None, &text[done..lexeme.range.start]));
        done = lexeme.range.end;
        runs.push((Some(accent), &text[lexeme.range]));
    }
    runs.push((None, &text[done..]));
    runs
}
