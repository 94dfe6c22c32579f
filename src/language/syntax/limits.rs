//! Bounds on a text, which keep every later stage within its stack and memory.

use super::tokens::Tokens;
use crate::text::diagnostic::Diagnostic;
use crate::text::source::Span;

/// Brackets, quantifiers and `if`s inside one another.
pub const MAX_NESTING: usize = 500;
/// The height of a tree, to which each `!`, index, or operator as in `a ==> b ==> c` adds one.
pub const MAX_HEIGHT: usize = 1000;
pub const MAX_TOKENS: usize = 2_000_000;
pub const MAX_DIGITS: usize = 10_000;
pub const MAX_EXPONENT: u32 = 1000;
/// How many syntax errors, and how many warnings, one file reports.
pub const MAX_DIAGNOSTICS: usize = 50;

pub fn too_deep(span: Span) -> Diagnostic {
    Diagnostic::error("too-deep", format!("this is nested more than {MAX_NESTING} deep"))
        .at(span, "the limit is passed here")
        .help("move some of the inner parts into functions")
}

pub fn too_high(span: Span) -> Diagnostic {
    let message = format!("more than {MAX_HEIGHT} operators are applied one on top of another");
    Diagnostic::error("too-deep", message)
        .at(span, "the limit is passed here")
        .help("move some parts into functions; chains of `&&`, `||`, `+` and `-` have no limit")
}

pub fn too_many_tokens(span: Span) -> Diagnostic {
    let message = format!("the file has more than {MAX_TOKENS} words and symbols");
    Diagnostic::error("too-many-tokens", message)
        .at(span, "the limit is passed here")
        .help("check the parts of the application in separate specs")
}

/// What is open inside one pair of brackets.
#[derive(Default)]
struct Level {
    /// The depth just inside the bracket.
    base: usize,
    /// The `if`s and quantifiers, which only a `,` or a closing bracket ends.
    open_ended: usize,
    /// The quantifiers that have not reached their `::`, and whose commas end nothing.
    unfinished_binders: usize,
    /// Whether a `;` may stand here, as it may in a block or a let expression.
    has_semicolons: bool,
}

/// Bounds the depth to which pest will recurse, before it starts.
pub fn check_nesting(tokens: &Tokens) -> Result<(), Box<Diagnostic>> {
    let mut outer = Vec::new();
    let mut level = Level::default();
    for index in 0..tokens.len() {
        match tokens.word(index) {
            word @ ("(" | "[" | "{") => {
                let base = level.base + level.open_ended + 1;
                let has_semicolons = word == "{" || tokens.word(index + 1) == "var";
                let inner = Level { base, has_semicolons, ..Level::default() };
                outer.push(std::mem::replace(&mut level, inner));
            }
            ")" | "]" | "}" => level = outer.pop().unwrap_or_default(),
            word @ ("if" | "forall" | "exists" | "lambda") => {
                // `(if …)` is one level, not two.
                level.open_ended += usize::from(tokens.word_before(index) != "(");
                level.unfinished_binders += usize::from(word != "if");
            }
            "::" => level.unfinished_binders = level.unfinished_binders.saturating_sub(1),
            "," if level.unfinished_binders == 0 => level.open_ended = 0,
            ";" => {
                while !level.has_semicolons
                    && let Some(enclosing) = outer.pop()
                {
                    level = enclosing;
                }
                (level.open_ended, level.unfinished_binders) = (0, 0);
            }
            "function" | "procedure" if tokens.word_before(index) != ":" => {
                (outer, level) = Default::default()
            }
            _ => {}
        }
        if level.base + level.open_ended > MAX_NESTING {
            return Err(too_deep(tokens.span(index)).into());
        }
    }
    Ok(())
}
