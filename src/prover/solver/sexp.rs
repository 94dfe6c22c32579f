//! The S-expressions in which an SMT solver replies.

use std::fmt;

use itertools::Itertools;

const MAX_DEPTH: usize = 1000;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Sexp {
    /// As written: a string keeps its quotes, and a quoted symbol its bars.
    Atom(String),
    List(Vec<Sexp>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Malformed {
    #[error("a parenthesis is not closed")]
    Unclosed,
    #[error("a parenthesis closes nothing")]
    Unopened,
    #[error("a quotation does not end")]
    EndlessQuotation,
    #[error("lists are nested more than {MAX_DEPTH} deep")]
    TooDeep,
}

pub fn parse(text: &str) -> Result<Vec<Sexp>, Malformed> {
    let mut enclosing: Vec<Vec<Sexp>> = Vec::new();
    let mut items = Vec::new();
    let mut rest = text.trim_ascii_start();
    while let Some(first) = rest.bytes().next() {
        let length = match first {
            b';' => rest.find('\n').unwrap_or(rest.len()),
            b'(' if enclosing.len() == MAX_DEPTH => return Err(Malformed::TooDeep),
            b'(' => {
                enclosing.push(std::mem::take(&mut items));
                1
            }
            b')' => {
                let outer = enclosing.pop().ok_or(Malformed::Unopened)?;
                let list = std::mem::replace(&mut items, outer);
                items.push(Sexp::List(list));
                1
            }
            _ => {
                let length = atom_length(rest).ok_or(Malformed::EndlessQuotation)?;
                items.push(Sexp::Atom(rest[..length].to_owned()));
                length
            }
        };
        rest = rest[length..].trim_ascii_start();
    }
    if enclosing.is_empty() { Ok(items) } else { Err(Malformed::Unclosed) }
}

fn atom_length(text: &str) -> Option<usize> {
    if let Some(symbol) = text.strip_prefix('|') {
        return Some(symbol.find('|')? + 2);
    }
    // A doubled quote stands for one, so a string is a run of quoted pieces.
    let mut length = 0;
    while let Some(piece) = text[length..].strip_prefix('"') {
        length += piece.find('"')? + 2;
    }
    if length > 0 {
        return Some(length);
    }
    let ends_atom = |byte: u8| byte.is_ascii_whitespace() || b"();|\"".contains(&byte);
    Some(text.bytes().position(ends_atom).unwrap_or(text.len()))
}

impl fmt::Display for Sexp {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Sexp::Atom(atom) => out.write_str(atom),
            Sexp::List(items) => write!(out, "({})", items.iter().format(" ")),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quotations_hide_delimiters_and_comments_vanish() {
        let parsed = parse("((|a ;)| (- 5)) ;; (note\n \"say \"\"é)\"\"\") sat").unwrap();
        assert_eq!(parsed.len(), 2);
        assert_eq!(parsed[0].to_string(), "((|a ;)| (- 5)) \"say \"\"é)\"\"\")");
        assert_eq!(parsed[1], Sexp::Atom("sat".into()));
    }

    #[test]
    fn each_malformed_reply_names_its_fault() {
        assert_eq!(parse("(a (b)"), Err(Malformed::Unclosed));
        assert_eq!(parse("a)"), Err(Malformed::Unopened));
        assert_eq!(parse("(|a)"), Err(Malformed::EndlessQuotation));
        assert_eq!(parse("\"a\"\""), Err(Malformed::EndlessQuotation));
        assert_eq!(parse(&"(".repeat(1_000_000)), Err(Malformed::TooDeep));
    }
}
