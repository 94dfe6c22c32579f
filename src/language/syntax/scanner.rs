//! Splits a text into lexemes, however it was typed or pasted.

use std::borrow::Cow;
use std::ops::Range;

use pest::unicode::{XID_CONTINUE, XID_START};
use unicode_normalization::UnicodeNormalization;

use crate::spec::KEYWORDS;

/// A longer symbol comes before its prefixes. Some are here only to be refused by name.
#[rustfmt::skip]
const SYMBOLS: &[&str] = &[
    "(", ")", "[", "]", "{", "}", ",", ";", "<==>", "==>", "<==", "<=>", "===", "&&", "||", "==",
    "!=", "<=", ">=", "::", ":=", "++", "**", "<:", "=>", "->", "<>", "+=", "-=", ":", "=", "<",
    ">", "!", "+", "-", "*", "/", "|",
];

#[rustfmt::skip]
const TYPESET_SYMBOLS: &[(&str, &str)] = &[
    ("∀", "forall"), ("∃", "exists"), ("∧", "&&"), ("∨", "||"), ("¬", "!"),
    ("⇒", "==>"), ("⟹", "==>"), ("⇐", "<=="), ("⟸", "<=="), ("⇔", "<==>"), ("⟺", "<==>"),
    ("≠", "!="), ("=\u{338}", "!="), ("≤", "<="), ("⩽", "<="), ("≥", ">="), ("⩾", ">="),
    ("−", "-"), ("–", "-"), ("‐", "-"), ("‑", "-"), ("×", "*"), ("∗", "*"),
    ("•", "::"), ("∷", "::"), ("≔", ":="),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Name,
    Keyword,
    Number,
    String,
    /// `@init`, `@this` or `@2`.
    AtWord,
    Symbol,
    Comment,
    UnclosedComment,
    Invalid,
}

#[derive(Debug)]
pub struct Lexeme<'t> {
    pub kind: Kind,
    pub range: Range<usize>,
    /// The spelling that the grammar knows.
    pub word: Cow<'t, str>,
}

pub fn without_comments(text: &str) -> String {
    let (mut code, mut copied) = (String::new(), 0);
    for comment in scan(text).filter(|lexeme| lexeme.kind == Kind::Comment) {
        code.extend([&text[copied..comment.range.start], " "]);
        copied = comment.range.end;
    }
    code + &text[copied..]
}

pub fn scan(text: &str) -> impl Iterator<Item = Lexeme<'_>> {
    let mut at = 0;
    std::iter::from_fn(move || {
        at += length_while(&text[at..], |c| c.is_whitespace() || is_invisible(c));
        let rest = &text[at..];
        let (kind, length, word) = lexeme(rest, rest.chars().next()?);
        at += length;
        Some(Lexeme { kind, range: at - length..at, word })
    })
}

/// Whether all of `text` is one name.
pub fn is_name(text: &str) -> bool {
    scan(text).next().is_some_and(|it| it.kind == Kind::Name && it.range == (0..text.len()))
}

fn lexeme(rest: &str, first: char) -> (Kind, usize, Cow<'_, str>) {
    let verbatim = |kind, length: usize| (kind, length, Cow::Borrowed(&rest[..length]));
    let second = rest[first.len_utf8()..].chars().next();
    match (first, second) {
        ('/', Some('/')) => verbatim(Kind::Comment, line_length(rest)),
        ('/', Some('*')) => match block_comment_length(rest) {
            Some(length) => verbatim(Kind::Comment, length),
            None => verbatim(Kind::UnclosedComment, rest.len()),
        },
        ('"' | '“', _) => match string_length(rest) {
            Some(length) => verbatim(Kind::String, length),
            None => verbatim(Kind::Invalid, line_length(rest)),
        },
        ('0'..='9', _) => {
            let length = number_length(rest);
            match length_while(&rest[length..], XID_CONTINUE) {
                0 => verbatim(Kind::Number, length),
                letters => verbatim(Kind::Invalid, length + letters),
            }
        }
        ('@', Some(second)) if second.is_alphanumeric() => {
            let length = 1 + length_while(&rest[1..], |c| c.is_alphanumeric() || is_invisible(c));
            (Kind::AtWord, length, normalise(&rest[..length]))
        }
        ('\\', Some(second)) if starts_name(second) => word(rest, 1),
        _ if starts_name(first) => word(rest, 0),
        _ => match symbol(rest) {
            Some((length, word)) => (Kind::Symbol, length, Cow::Borrowed(word)),
            None => verbatim(Kind::Invalid, first.len_utf8()),
        },
    }
}

fn word(rest: &str, escape: usize) -> (Kind, usize, Cow<'_, str>) {
    let length = escape + length_while(&rest[escape..], continues_name);
    let word = normalise(&rest[..length]);
    let kind = if KEYWORDS.binary_search(&&*word).is_ok() {
        Kind::Keyword
    } else if word == "?" {
        Kind::Symbol
    } else if word.chars().any(|c| XID_START(c) || c == '_' || c == '$') {
        Kind::Name
    } else {
        Kind::Invalid
    };
    (kind, length, word)
}

fn symbol(rest: &str) -> Option<(usize, &'static str)> {
    let typeset = || TYPESET_SYMBOLS.iter().find(|(written, _)| rest.starts_with(written));
    let plain = SYMBOLS.iter().find(|symbol| rest.starts_with(**symbol));
    match plain {
        Some(symbol) if *symbol != "=" => Some((symbol.len(), symbol)),
        _ => typeset().map(|(written, word)| (written.len(), *word)).or(plain.map(|_| (1, "="))),
    }
}

/// Makes names that look the same be the same.
fn normalise(word: &str) -> Cow<'_, str> {
    if word.is_ascii() {
        return Cow::Borrowed(word);
    }
    let mut plain = String::new();
    for c in word.chars() {
        match c {
            'ﬀ'..='ﬆ' => plain.extend(c.nfkc()),
            _ if is_prime(c) => plain.push('\''),
            _ if is_invisible(c) => {}
            _ => plain.push(c),
        }
    }
    Cow::Owned(plain.nfc().collect())
}

fn starts_name(c: char) -> bool {
    c.is_ascii_alphabetic() || "_$#.^~`?".contains(c) || is_prime(c) || XID_START(c)
}

fn continues_name(c: char) -> bool {
    starts_name(c) || XID_CONTINUE(c) || is_invisible(c)
}

fn is_prime(c: char) -> bool {
    matches!(c, '\'' | '’' | '‘' | '′')
}

/// Soft hyphens, zero-width spaces and joiners, direction marks and stray byte order marks.
fn is_invisible(c: char) -> bool {
    matches!(c, '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}')
}

fn length_while(text: &str, test: impl Fn(char) -> bool) -> usize {
    text.find(|c| !test(c)).unwrap_or(text.len())
}

fn line_length(text: &str) -> usize {
    length_while(text, |c| c != '\n' && c != '\r')
}

fn block_comment_length(text: &str) -> Option<usize> {
    let (mut at, mut depth) = (2, 1);
    while depth > 0 {
        match text.as_bytes().get(at..at + 2)? {
            b"/*" => (at, depth) = (at + 2, depth + 1),
            b"*/" => (at, depth) = (at + 2, depth - 1),
            _ => at += 1,
        }
    }
    Some(at)
}

fn string_length(text: &str) -> Option<usize> {
    let curly = text.starts_with('“');
    let mut escaped = false;
    for (at, c) in text.char_indices().skip(1).take_while(|&(_, c)| c != '\n' && c != '\r') {
        if !escaped && (c == '"' || curly && c == '”') {
            return Some(at + c.len_utf8());
        }
        escaped = !escaped && c == '\\';
    }
    None
}

fn number_length(text: &str) -> usize {
    let digits = |text: &str| length_while(text, |c| c.is_ascii_digit());
    let mut length = digits(text);
    for mark in [".", "e-", "e"] {
        if let Some(more @ 1..) = text[length..].strip_prefix(mark).map(digits) {
            length += mark.len() + more;
            if mark != "." {
                break;
            }
        }
    }
    length
}
