//! The one layout of specs and libraries.
//!
//! The formatter writes every token again, in order, and chooses only the space between them.

mod gaps;
mod layout;

use std::io::Cursor;

use pretty::Arena;

use super::files::{parse_library, parse_spec};
use super::parser::{self, Rule};
use super::scanner::{Kind, scan};
use super::tokens::Tokens;
use crate::text::diagnostic::Diagnostic;
use crate::text::source::{FileId, MAX_FILE_SIZE};

const WIDTH: usize = 100;
const INDENT: isize = 4;

type Doc<'a> = pretty::DocBuilder<'a, Arena<'a>>;

/// Builds the layout. A `Doc` never includes the space before its first token: its parent adds that.
struct Printer<'a> {
    arena: &'a Arena<'a>,
    tokens: &'a Tokens<'a>,
}

/// Fails on a text that does not parse. The errors' spans are in `FileId::default()`.
pub fn format(text: &str) -> Result<String, Vec<Diagnostic>> {
    let file = FileId::default();
    let tokens = Tokens::new(text, file, &mut Vec::new()).map_err(|error| vec![*error])?;
    let (rule, diagnostics) = match tokens.word(0) {
        "@type" | "@name" => (Rule::library, parse_library(text, file).1),
        _ => (Rule::spec, parse_spec(text, file).1),
    };
    let pair = match parser::run(&tokens, rule, 0..tokens.len()) {
        Ok(pair) if !diagnostics.iter().any(Diagnostic::is_error) => pair,
        _ => return Err(diagnostics),
    };

    let failure = |message| vec![Diagnostic::error("format-failed", message)];
    let arena = Arena::new();
    let doc = Printer { arena: &arena, tokens: &tokens }.file(&pair);
    let mut output = Cursor::new(vec![0; MAX_FILE_SIZE].into_boxed_slice());
    doc.render(WIDTH, &mut output).map_err(|_| failure("the formatted file would be too large"))?;
    let written = String::from_utf8_lossy(&output.get_ref()[..output.position() as usize]);
    // In a comment, what reads as a no-break space may be a letter of the file's true encoding.
    let lines = written.trim_ascii().lines().map(str::trim_ascii_end);
    let formatted: String = lines.flat_map(|line| [line, "\n"]).collect();

    let same_tokens = Tokens::new(&formatted, file, &mut Vec::new())
        .is_ok_and(|after| after.line(0..after.len()) == tokens.line(0..tokens.len()));
    if !same_tokens || !comment_words(text).eq(comment_words(&formatted)) {
        return Err(failure("formatting would change more than the layout"));
    }
    Ok(formatted)
}

fn comment_words(text: &str) -> impl Iterator<Item = &str> {
    let comments = scan(text).filter(|lexeme| lexeme.kind == Kind::Comment);
    comments.flat_map(|comment| text[comment.range].split_ascii_whitespace())
}
