//! Habits from other languages, each with the form that `cec` has for it.

use super::mistakes::{Place, replace, unsupported};
use super::parser::{Failure, Rule};
use super::scanner::Kind;
use super::tokens::Tokens;
use super::tree::Section;
use crate::text::diagnostic::Diagnostic;
use crate::text::source::Span;

pub const MERGE_HELP: &str = "`@merge` is Soteria's, for replicas that exchange states; here they \
    exchange operations, so remove it and let each operation's effect say what it changes";

/// Explains a first word that declares a datatype elsewhere.
pub fn declaration(tokens: &Tokens, at: usize, place: Place) -> Option<Diagnostic> {
    let (word, span) = (tokens.word(at), tokens.span(at));
    let example = match word {
        _ if tokens.kind(at + 1) != Some(Kind::Name) => return None,
        "enum" => "datatype Status { Open, Closed }",
        "struct" | "record" | "class" => "datatype Point { Point(x: int, y: int) }",
        "datatype" if place != Place::Spec(Section::Init) => {
            let error = Diagnostic::error("wrong-section", "`datatype` belongs in `@init`");
            return Some(error.at(span, "").help("move it there, or add `@init` above it"));
        }
        _ => return None,
    };
    Some(unsupported(&format!("`{word}`"), span).help(format!("write `{example}` in `@init`")))
}

/// Explains where a rule that began at the token `start` stopped.
pub fn within_rule(tokens: &Tokens, start: usize, failure: &Failure) -> Option<Diagnostic> {
    let at = failure.at;
    let (written, span) = (tokens.written(at), tokens.span(at));
    let expects = |rule| failure.expected.contains(&rule);
    let wrong_operator = |message: String| Diagnostic::error("wrong-operator", message);
    let is_in_body = tokens.word(start) == "{";
    if let Some(error) = is_in_body.then(|| statement(tokens, start, at)).flatten() {
        return Some(error);
    }
    Some(match written {
        "=" if expects(Rule::becomes) => {
            replace(wrong_operator("`=` does not assign".into()).at(span, ""), span, ":=")
        }
        "+=" | "-=" | "++" if expects(Rule::becomes) => {
            wrong_operator(format!("`{written}` is not an operator"))
                .at(span, "")
                .help(format!("name the target again, as in `n := n {} 1;`", &written[..1]))
        }
        _ if written.starts_with('.')
            && tokens.kind(at) == Some(Kind::Name)
            && expects(Rule::field) =>
        {
            let error = wrong_operator("a field is read with `->`".into()).at(span, "");
            replace(error, span, &written.replace('.', "->"))
        }
        _ if tokens.kind(at) == Some(Kind::String) && expects(Rule::number) => {
            unsupported("strings", span)
                .help("declare an opaque type, `type Text;`, or an enum of the texts that matter")
        }
        _ if written.starts_with("0x") && tokens.written(at + 1).starts_with('.') => {
            unsupported("floating-point numbers", span).help("use `real`, as in `0.5`")
        }
        _ if tokens.word_before(at) == "->" && !tokens.space_before(at).is_empty() => {
            arrow_as_implication(tokens.span(at - 1))
        }
        _ if expects(Rule::expression) || expects(Rule::number) || expects(Rule::operator) => {
            return None;
        }
        _ => return angle_brackets(tokens, start, at),
    })
}

pub fn arrow_as_implication(arrow: Span) -> Diagnostic {
    let error = Diagnostic::error("wrong-operator", "`->` reads a field, and implies nothing");
    replace(error.at(arrow, ""), arrow, "==>")
}

/// Explains `: Option<int>`, if the token `at` is in it or just after it.
fn angle_brackets(tokens: &Tokens, start: usize, at: usize) -> Option<Diagnostic> {
    let is_inside = |&index: &usize| {
        tokens.kind(index) == Some(Kind::Name) || matches!(tokens.word(index), "," | ">")
    };
    let bracket = (start..at).rev().find(|index| !is_inside(index))?;
    let is_applied = tokens.word(bracket) == "<"
        && tokens.kind(bracket.checked_sub(1)?) == Some(Kind::Name)
        && !matches!(tokens.word_before(bracket - 1), "function" | "datatype" | "procedure");
    is_applied.then(|| {
        Diagnostic::error("syntax", "a type's arguments take no angle brackets")
            .at(tokens.span(bracket), "")
            .help("write them after its name, as in `Option int` or `Table Id (Option int)`")
    })
}

/// Explains a statement that `cec` lacks, if the token `at` is in one.
fn statement(tokens: &Tokens, start: usize, at: usize) -> Option<Diagnostic> {
    let starts_statement = |&index: &usize| matches!(tokens.word_before(index), ";" | "{" | "}");
    let first = (start..=at).rev().find(starts_statement)?;
    let word = tokens.word(first);
    let help = match word {
        "var" if matches!(tokens.word(at), ":=" | "=") => {
            return Some(
                unsupported("a value in a `var` statement", tokens.span(at))
                    .help("declare it and then assign it: `var n: int; n := 1;`"),
            );
        }
        "if" if at == first + 2 && tokens.word(at) == "*" => {
            return Some(
                unsupported("`if (*)`", tokens.span(at))
                    .help("every replica must take the same branch: let a parameter choose"),
            );
        }
        _ if at != first + 1 || matches!(tokens.word(at), "=" | "+=" | "-=") => return None,
        "while" | "for" | "foreach" => {
            "update many entries at once with `forall k: Key | guard { m[k] := e; }`"
        }
        "call" => "write the statements out; a `function` in `@variables` can share an expression",
        "assert" => "state it as an `ensures`, which the body must meet",
        "assume" => "state it as a `requires`",
        "havoc" => "every replica must get the same value: take it as a parameter",
        "return" | "goto" | "break" => "put the statements that it skips under an `if`",
        "let" => "a `let` is a clause, above the body; in a body, write `var n: int; n := 1;`",
        _ => return None,
    };
    Some(unsupported(&format!("`{word}` in a body"), tokens.span(first)).help(help))
}
