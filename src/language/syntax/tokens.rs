//! The tokens of a text, spelt out as the one line that the grammar reads.

use std::ops::Range;

use itertools::Itertools;

use super::limits::{self, MAX_DIAGNOSTICS, MAX_TOKENS};
use super::scanner::{Kind, scan};
use crate::text::diagnostic::Diagnostic;
use crate::text::source::{FileId, Span};

#[rustfmt::skip]
const AT_WORDS: &[&str] = &[
    "@store", "@import", "@init", "@variables", "@equals", "@invariant", "@start", "@operations",
    "@examples", "@as", "@this", "@other", "@type", "@name", "@content",
];

/// Stands for a token that no rule may match.
const UNKNOWN: &str = "\u{fffd}";

struct Token {
    kind: Kind,
    span: Span,
    /// Where it starts in the line.
    offset: u32,
}

/// Every accessor takes an index past the end for the end of the file.
pub struct Tokens<'t> {
    pub text: &'t str,
    file: FileId,
    line: String,
    tokens: Vec<Token>,
    comments: Vec<Range<usize>>,
}

impl<'t> Tokens<'t> {
    /// Fails on a text that cannot be parsed at all. Misspelt sections go to `diagnostics`.
    pub fn new(
        text: &'t str,
        file: FileId,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> Result<Tokens<'t>, Box<Diagnostic>> {
        let mut all = Tokens { text, file, line: String::new(), tokens: vec![], comments: vec![] };
        for lexeme in scan(text) {
            let span = Span::new(file, lexeme.range.clone());
            let word = match lexeme.kind {
                Kind::Comment => {
                    all.comments.push(lexeme.range);
                    continue;
                }
                Kind::UnclosedComment => return Err(unclosed_comment(span, &lexeme.word).into()),
                Kind::AtWord => at_word(&lexeme.word, span, diagnostics),
                Kind::String => "\"\"",
                Kind::Invalid => UNKNOWN,
                Kind::Name | Kind::Keyword | Kind::Number | Kind::Symbol => &lexeme.word,
            };
            if all.len() == MAX_TOKENS {
                return Err(limits::too_many_tokens(span).into());
            }
            all.tokens.push(Token { kind: lexeme.kind, span, offset: all.line.len() as u32 });
            all.line.push_str(word);
            all.line.push(' ');
        }
        limits::check_nesting(&all)?;
        Ok(all)
    }

    pub fn len(&self) -> usize {
        self.tokens.len()
    }

    /// The part of the line that spells these tokens.
    pub fn line(&self, tokens: Range<usize>) -> &str {
        &self.line[self.offset(tokens.start)..self.offset(tokens.end)]
    }

    pub fn offset(&self, index: usize) -> usize {
        self.tokens.get(index).map_or(self.line.len(), |token| token.offset as usize)
    }

    /// The first token that starts at or after this offset in the line.
    pub fn index_at(&self, offset: usize) -> usize {
        self.tokens.partition_point(|token| (token.offset as usize) < offset)
    }

    pub fn kind(&self, index: usize) -> Option<Kind> {
        self.tokens.get(index).map(|token| token.kind)
    }

    /// The token as the grammar spells it.
    pub fn word(&self, index: usize) -> &str {
        self.line(index..index + 1).trim_end_matches(' ')
    }

    pub fn word_before(&self, index: usize) -> &str {
        index.checked_sub(1).map_or("", |before| self.word(before))
    }

    /// The token as the user spelt it.
    pub fn written(&self, index: usize) -> &'t str {
        &self.text[self.span(index).range()]
    }

    pub fn span(&self, index: usize) -> Span {
        self.tokens.get(index).map_or_else(|| self.gap_before(self.len()), |token| token.span)
    }

    /// The empty span at the end of the token before this one.
    pub fn gap_before(&self, index: usize) -> Span {
        let before = index.min(self.len()).checked_sub(1);
        let end = before.map_or(0, |before| self.tokens[before].span.end);
        Span { file: self.file, start: end, end }
    }

    /// The text between this token and the one before it.
    pub fn space_before(&self, index: usize) -> Range<usize> {
        let end = self.tokens.get(index).map_or(self.text.len(), |it| it.span.start as usize);
        self.gap_before(index).end as usize..end
    }

    pub fn starts_line(&self, index: usize) -> bool {
        self.text[self.space_before(index)].contains('\n')
    }

    pub fn comments_before(&self, index: usize) -> &[Range<usize>] {
        let space = self.space_before(index);
        let count_before = |at| self.comments.partition_point(|comment| comment.start < at);
        &self.comments[count_before(space.start)..count_before(space.end)]
    }

    /// The `///` lines above a token.
    pub fn doc(&self, index: usize) -> String {
        let space = self.space_before(index);
        let mut comments = self.comments_before(index);
        if let [first, rest @ ..] = comments
            && index > 0
            && !self.text[space.start..first.start].contains('\n')
        {
            comments = rest;
        }
        comments
            .iter()
            .filter_map(|comment| self.text[comment.clone()].strip_prefix("///"))
            .filter(|line| !line.starts_with('/'))
            .map(|line| line.strip_prefix(' ').unwrap_or(line).trim_end())
            .join("\n")
    }
}

/// Reads `@Init` and `@invariants` as what was meant, so that the section is still checked.
fn at_word<'w>(word: &'w str, span: Span, diagnostics: &mut Vec<Diagnostic>) -> &'w str {
    if AT_WORDS.contains(&word) || word[1..].bytes().all(|byte| byte.is_ascii_digit()) {
        return word;
    }
    let lower = word.to_lowercase();
    let near = AT_WORDS
        .iter()
        .filter(|known| known.len().abs_diff(lower.len()) <= 2)
        .map(|known| (strsim::osa_distance(known, &lower), *known))
        .filter(|(distance, known)| *distance <= known.len() / 4)
        .min();
    let Some((distance, meant)) = near else { return UNKNOWN };
    let diagnostic = match distance {
        0 => Diagnostic::warning("section-case", format!("`{word}` is read as `{meant}`")),
        _ => Diagnostic::error("unknown-section", format!("there is no `{word}`")),
    };
    let room = if diagnostic.is_error() { 2 * MAX_DIAGNOSTICS } else { MAX_DIAGNOSTICS };
    if diagnostics.len() < room {
        let advice = format!("write `{meant}`");
        diagnostics.push(diagnostic.at(span, "").help(&advice).fix(advice, span, meant));
    }
    meant
}

fn unclosed_comment(span: Span, comment: &str) -> Diagnostic {
    let help = if comment.contains("*/") {
        "comments nest, so each `/*` inside this one needs a `*/` too"
    } else {
        "end it with `*/`"
    };
    Diagnostic::error("unclosed-comment", "this comment never ends")
        .at(Span { end: span.start + 2, ..span }, "it starts here")
        .help(help)
}
