//! Says why some text does not parse, in the user's terms.

use std::ops::Range;

use itertools::Itertools;

use super::near_misses;
use super::parser::{self, Failure, Rule};
use super::scanner::Kind;
use super::sections;
use super::tokens::Tokens;
use super::tree::Section;
use crate::text::diagnostic::Diagnostic;
use crate::text::english;
use crate::text::source::Span;

/// Operators of other languages, with what `cec` writes for each.
#[rustfmt::skip]
const FOREIGN_OPERATORS: &[(&str, &str)] = &[
    ("=", "=="), ("===", "=="), (":=", "=="), ("<>", "!="), ("%", "mod"), ("&", "&&"), ("|", "||"),
    ("and", "&&"), ("or", "||"), ("=>", "==>"), ("→", "==>"), ("implies", "==>"),
    ("<=>", "<==>"), ("↔", "<==>"), ("÷", "div"),
];

pub const ORDER_HELP: &str = "declare the order as a function, with axioms";

/// Where broken text stands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Spec(Section),
    Library,
}

impl Place {
    /// The rule that the text from this token on was meant to follow, if it can be told.
    pub fn rule_for(self, tokens: &Tokens, start: usize) -> Option<Rule> {
        use Section::*;
        let declares = matches!(self, Place::Spec(Init) | Place::Library);
        Some(match (self, tokens.word(start)) {
            (_, "type") if declares => Rule::types,
            (_, "const") if declares => Rule::constants,
            (_, "axiom") if declares => Rule::axiom,
            (_, "datatype") if declares => Rule::datatype,
            (Place::Spec(Init | Variables) | Place::Library, "function") => Rule::function,
            (Place::Spec(Init | Variables) | Place::Library, "var") => Rule::variables,
            (Place::Library, "@equals") => Rule::library_equals,
            (Place::Spec(_), "@equals") => Rule::equals,
            (Place::Spec(_), "@store") => Rule::store,
            (Place::Spec(_), "@import") => Rule::imports,
            (Place::Spec(Operations), "procedure") => Rule::signature,
            (Place::Spec(Operations), "modifies") => Rule::modifies,
            (Place::Spec(Operations), "requires") => Rule::requires,
            (Place::Spec(Operations), "ensures") => Rule::ensures,
            (Place::Spec(Operations), "let") => Rule::let_,
            (Place::Spec(Operations), "acquires") => Rule::acquires,
            (Place::Spec(Operations), "isolation") => Rule::isolation,
            (Place::Spec(Operations), "{") => Rule::block,
            (Place::Spec(Examples), "example") => Rule::example,
            (Place::Spec(Invariant | Start), word) if sections::home_of(word).is_none() => {
                Rule::condition
            }
            _ => return None,
        })
    }

    fn starters(self) -> &'static [&'static str] {
        match self {
            Place::Library | Place::Spec(Section::Init) => {
                &["type", "datatype", "const", "var", "function", "axiom"]
            }
            Place::Spec(Section::Variables) => &["var", "function"],
            Place::Spec(Section::Operations) => {
                &["procedure", "modifies", "requires", "ensures", "let", "acquires", "isolation"]
            }
            Place::Spec(Section::Examples) => &["example"],
            Place::Spec(_) => &[],
        }
    }
}

/// Parses broken text again, as what it was meant to be, to find where it goes wrong.
pub fn explain_broken(
    tokens: &Tokens,
    extent: Range<usize>,
    rule: Option<Rule>,
    place: Place,
) -> Diagnostic {
    match rule.map(|rule| parser::run(tokens, rule, extent.start..extent.end + 2)) {
        Some(Err(failure)) => explain(tokens, extent.start, &failure),
        _ => bad_start(tokens, extent.start, place),
    }
}

/// Explains the failure of a rule that began at the token `start`.
pub fn explain(tokens: &Tokens, start: usize, failure: &Failure) -> Diagnostic {
    let stop = StuckRule { tokens, start, at: failure.at, expected: &failure.expected };
    near_misses::within_rule(tokens, start, failure)
        .or_else(|| stop.missing_feature())
        .or_else(|| stop.foreign_operator())
        .or_else(|| bad_token(tokens, stop.at))
        .or_else(|| stop.reserved_word())
        .or_else(|| stop.unbalanced_bracket())
        .or_else(|| stop.missing_semicolon())
        .unwrap_or_else(|| stop.unexpected())
}

pub fn unsupported(what: &str, span: Span) -> Diagnostic {
    Diagnostic::error("unsupported", format!("cec does not support {what}")).at(span, "")
}

pub fn is_bit_vector_type(word: &str) -> bool {
    word.strip_prefix("bv").is_some_and(|width| width.parse::<u32>().is_ok())
}

pub fn unknown_section(tokens: &Tokens, at: usize) -> Diagnostic {
    let help = match tokens.word(at + 1) {
        _ if tokens.written(at) == "@merge" => near_misses::MERGE_HELP.into(),
        "==" | "!=" | "[" | ")" | "," => {
            "`@equals` compares `@this` with `@other`, and a restriction has `@1`, `@2`, …".into()
        }
        _ => sections::order(),
    };
    Diagnostic::error("unknown-section", format!("there is no {}", found(tokens, at)))
        .at(tokens.span(at), "")
        .help(help)
}

/// Explains text that starts like nothing that may stand in its place.
fn bad_start(tokens: &Tokens, at: usize, place: Place) -> Diagnostic {
    let (word, span) = (tokens.word(at), tokens.span(at));
    let in_operations = place == Place::Spec(Section::Operations);
    if let Some(error) = near_misses::declaration(tokens, at, place) {
        return error;
    }
    match word {
        "returns" if in_operations => {
            return unsupported("`returns` on an operation", span).help(
                "an operation returns nothing; name an answer to the caller with `let answer = …;`",
            );
        }
        "implementation" => {
            return unsupported("`implementation`", span)
                .help("write the body, `{ … }`, right after the operation's clauses");
        }
        "free" => {
            return unsupported("`free` clauses", span).help(
                "remove `free`: state a fact about the state in `@invariant`, \
                 and one about a call in a plain `requires`",
            );
        }
        _ => {}
    }
    let home = sections::home_of(word).filter(|home| place != Place::Spec(*home));
    if place == Place::Library && (home.is_some() || sections::named(word).is_some()) {
        return Diagnostic::error("wrong-section", format!("a library cannot have `{word}`"))
            .at(span, "")
            .help("a library only declares things, and sees all that its spec imports");
    }
    if let (Some(home), Place::Spec(section)) = (home, place) {
        let (home, section) = (sections::heading(home), sections::heading(section));
        return Diagnostic::error("wrong-section", format!("`{word}` belongs in `{home}`"))
            .at(span, format!("this is in `{section}`"))
            .help(format!("move it there, or add `{home}` above it"));
    }
    bad_token(tokens, at).unwrap_or_else(|| wrong_first_word(tokens, at, place.starters()))
}

fn wrong_first_word(tokens: &Tokens, at: usize, starters: &[&str]) -> Diagnostic {
    let choices = starters.iter().map(|word| format!("`{word}`")).chain(["a section".to_owned()]);
    let error = expected_but_found(tokens, at, &choices.collect_vec());
    let word = tokens.word(at).to_lowercase();
    let is_near = |starter: &&&str| {
        word.len() <= starter.len() + 2 && strsim::osa_distance(starter, &word) <= starter.len() / 4
    };
    match starters.iter().find(is_near) {
        Some(meant) => replace(error, tokens.span(at), meant),
        None if sections::named(&format!("@{word}")).is_some() => {
            replace(error, tokens.span(at), &format!("@{word}"))
        }
        None if starters.contains(&"var") && tokens.word(at + 1) == ":" => {
            error.help("start the declaration with `var`")
        }
        None => error,
    }
}

/// A token that is wrong wherever it stands.
fn bad_token(tokens: &Tokens, at: usize) -> Option<Diagnostic> {
    let (written, span) = (tokens.written(at), tokens.span(at));
    let first = written.chars().next()?;
    if tokens.kind(at) == Some(Kind::AtWord) && !tokens.word(at).starts_with('@') {
        return Some(unknown_section(tokens, at));
    }
    if tokens.kind(at) != Some(Kind::Invalid) {
        return None;
    }
    let error = |message: String| Diagnostic::error("unexpected-character", message).at(span, "");
    let unexpected = || error(format!("unexpected {}", found(tokens, at)));
    Some(match first {
        '"' | '“' => error("this string does not end on its line".into()),
        '0'..='9' if is_bit_vector_type(written.trim_start_matches(char::is_numeric)) => {
            unsupported("bit vectors", span).help("use `int`")
        }
        '0'..='9' => error(format!("{} is neither a number nor a name", found(tokens, at)))
            .help("numbers look like `12`, `0.5` or `1e6`, and a product like `2 * x`"),
        '#' => unexpected().help("a comment starts with `//`"),
        '.' => unexpected().help("a quantifier's body follows `::`, and a real looks like `0.5`"),
        '∈' | '∉' => unexpected().help("a set is a map to `bool`: write `set[x]`"),
        _ if first.is_ascii_graphic() => unexpected(),
        _ => error(format!("unexpected character U+{:04X}", u32::from(first))),
    })
}

/// The token at which a rule stopped.
struct StuckRule<'a> {
    tokens: &'a Tokens<'a>,
    start: usize,
    at: usize,
    expected: &'a [Rule],
}

impl StuckRule<'_> {
    fn expects(&self, rule: Rule) -> bool {
        self.expected.contains(&rule)
    }

    fn word(&self) -> &str {
        self.tokens.word(self.at)
    }

    fn span(&self) -> Span {
        self.tokens.span(self.at)
    }

    /// Whether the token is the start of the next declaration, clause or section, or the end.
    fn is_boundary(&self) -> bool {
        let word = self.word();
        word.is_empty() || sections::home_of(word).or(sections::named(word)).is_some()
    }

    fn missing_feature(&self) -> Option<Diagnostic> {
        let (keyword, before) = (self.tokens.word(self.start), self.tokens.word_before(self.at));
        let is_number = self.tokens.kind(self.at) == Some(Kind::Number);
        let is_slice = is_number && before == ":" && self.tokens.word(self.at + 1) == "]";
        let (what, help) = match self.word() {
            "**" => ("powers (`**`)", "multiply, or write a recursive function"),
            "++" => ("`++`, which joins bit vectors", "to add one, write `n == old(n) + 1`"),
            "<:" => ("the partial order `<:`", ORDER_HELP),
            "<" if keyword == "procedure" && self.expects(Rule::open_paren) => {
                ("type parameters on an operation", "declare a type in `@init`, and use that")
            }
            "|" if self.tokens.word(self.at + 1) == "{" => {
                ("code expressions", "use `if … then … else …`, or a function")
            }
            _ if is_slice => ("bit vectors", "use `int`, with `div` and `mod`"),
            _ if keyword == "const" && [self.word(), before].contains(&"extends") => {
                ("`extends`", ORDER_HELP)
            }
            _ => return None,
        };
        Some(unsupported(what, self.span()).help(help))
    }

    fn foreign_operator(&self) -> Option<Diagnostic> {
        if !self.expects(Rule::operator) {
            return None;
        }
        let written = self.tokens.written(self.at);
        let error = Diagnostic::error("wrong-operator", format!("`{written}` is not an operator"));
        let error = error.at(self.span(), "");
        let help = match written {
            "+=" | "-=" => format!("relate the two values: `n == old(n) {} 1`", &written[..1]),
            "?" => "write `if condition then a else b`".into(),
            "^" => "for a power, multiply; for an exclusive or, write `!=`".into(),
            "in" => "a set is a map to `bool`: write `set[x]`".into(),
            _ if self.tokens.word_before(self.at) == "not" => {
                let span = self.tokens.span(self.at - 1);
                let error = Diagnostic::error("wrong-operator", "`not` is not an operator");
                return Some(replace(error.at(span, ""), span, "!"));
            }
            _ => {
                let (_, meant) = FOREIGN_OPERATORS.iter().find(|(other, _)| *other == written)?;
                return Some(replace(error, self.span(), meant));
            }
        };
        Some(error.help(help))
    }

    fn reserved_word(&self) -> Option<Diagnostic> {
        let wants_name = self.expected.iter().any(|&rule| describe(rule) == Some("a name"));
        let next = self.tokens.word(self.at + 1);
        let is_used_as_name = matches!(next, ":" | "," | ";" | "=")
            || next == "(" && matches!(self.tokens.word_before(self.at), "function" | "procedure");
        let is_keyword = self.tokens.kind(self.at) == Some(Kind::Keyword);
        (is_keyword && wants_name && is_used_as_name && !self.expects(Rule::number)).then(|| {
            let word = self.word();
            Diagnostic::error("reserved-word", format!("`{word}` is a keyword, not a name"))
                .at(self.span(), "")
                .help(format!("choose another name, or write `\\{word}`"))
        })
    }

    fn unbalanced_bracket(&self) -> Option<Diagnostic> {
        let mut open = Vec::new();
        for index in self.start..self.at {
            match self.tokens.word(index) {
                "(" => open.push((index, ")", Rule::close_paren)),
                "[" => open.push((index, "]", Rule::close_bracket)),
                "{" => open.push((index, "}", Rule::close_brace)),
                ")" | "]" | "}" => drop(open.pop()),
                _ => {}
            }
        }
        let (word, code) = (self.word(), "unbalanced-bracket");
        let closes = matches!(word, ")" | "]" | "}");
        let Some(&(opener, closer, rule)) = open.last() else {
            let error = Diagnostic::error(code, format!("this `{word}` closes nothing"));
            return closes.then(|| error.at(self.span(), "").help("remove it, or open it earlier"));
        };
        if word == ";" && self.tokens.word(self.at + 1) == closer {
            return Some(self.unexpected().help("remove this `;`").fix(
                "remove it",
                self.span(),
                "",
            ));
        }
        (self.expects(rule) && (closes || word == ";" || self.is_boundary())).then(|| {
            Diagnostic::error(code, format!("a `{}` is not closed", self.tokens.word(opener)))
                .at(self.tokens.gap_before(self.at), format!("expected `{closer}` by here"))
                .at(self.tokens.span(opener), "opened here")
        })
    }

    fn missing_semicolon(&self) -> Option<Diagnostic> {
        let is_step = matches!(self.word(), "let" | "given" | "call" | "expect" | "refused");
        let ends = self.is_boundary() || is_step || self.tokens.starts_line(self.at);
        let gap = self.tokens.gap_before(self.at);
        (self.expects(Rule::semicolon) && ends).then(|| {
            Diagnostic::error("missing-semicolon", "a semicolon is missing")
                .at(gap, "add `;` here")
                .fix("add `;`", gap, ";")
        })
    }

    fn unexpected(&self) -> Diagnostic {
        let mut choices =
            self.expected.iter().filter_map(|&it| describe(it)).unique().collect_vec();
        // A name, a type and `(` can all start an expression, so they add nothing to it.
        for (wide, narrow) in [("an expression", "a name"), ("a type", "a name")] {
            if choices.contains(&wide) {
                choices.retain(|choice| *choice != narrow);
            }
        }
        // A finished type could take arguments, but that is rarely what is missing.
        if self.expects(Rule::basic_type) && self.tokens.kind(self.at - 1) == Some(Kind::Name) {
            choices.retain(|choice| *choice != "a type");
        }
        if self.expects(Rule::operator) {
            choices.insert(0, "an operator");
        }
        let error = expected_but_found(self.tokens, self.at, &choices);
        if self.expects(Rule::else_) {
            error.help("every `if` has an `else`; for a condition alone, write `a ==> b`")
        } else if self.expects(Rule::at_as) {
            error.help("write `@equals TYPE @as EXPRESSION;`")
        } else if self.tokens.word_before(self.at) == "," && matches!(self.word(), ")" | "]" | ";")
        {
            let comma = self.tokens.span(self.at - 1);
            error.help("remove the last `,`").fix("remove the `,`", comma, "")
        } else {
            error
        }
    }
}

pub fn replace(error: Diagnostic, span: Span, meant: &str) -> Diagnostic {
    let advice = format!("write `{meant}`");
    error.help(&advice).fix(advice, span, meant)
}

fn expected_but_found(tokens: &Tokens, at: usize, choices: &[impl AsRef<str>]) -> Diagnostic {
    let found = found(tokens, at);
    let message = match choices.iter().map(AsRef::as_ref).collect_vec().as_slice() {
        [] => format!("unexpected {found}"),
        choices => format!("expected {}, found {found}", english::list(choices, "or")),
    };
    Diagnostic::error("syntax", message).at(tokens.span(at), "")
}

fn found(tokens: &Tokens, at: usize) -> String {
    let written = tokens.written(at);
    match written.char_indices().nth(40) {
        _ if written.is_empty() => "the end of the text".to_owned(),
        Some((cut, _)) => format!("`{}…`", &written[..cut]),
        None => format!("`{written}`"),
    }
}

/// What to call a rule in a message. Optional parts, such as attributes, go unmentioned.
fn describe(rule: Rule) -> Option<&'static str> {
    Some(match rule {
        Rule::expression | Rule::condition | Rule::lone_expression | Rule::number => {
            "an expression"
        }
        Rule::type_ | Rule::basic_type | Rule::formal => "a type",
        Rule::name | Rule::names | Rule::word | Rule::binding | Rule::bindings => "a name",
        Rule::hyphened => "a name",
        Rule::lock => "a lock",
        Rule::constructor => "a constructor",
        Rule::assignment | Rule::target => "a statement",
        Rule::becomes => "`:=`",
        Rule::result => "`returns`",
        Rule::body | Rule::block | Rule::open_brace => "`{`",
        Rule::given => "`given`",
        Rule::call => "`call`",
        Rule::expect => "`expect`",
        Rule::refused => "`refused`",
        Rule::at_as => "`@as`",
        Rule::close_angle => "`>`",
        Rule::close_brace => "`}`",
        Rule::close_bracket => "`]`",
        Rule::close_paren => "`)`",
        Rule::colon => "`:`",
        Rule::comma => "`,`",
        Rule::double_colon => "`::`",
        Rule::else_ => "`else`",
        Rule::equal_sign => "`=`",
        Rule::open_paren => "`(`",
        Rule::semicolon => "`;`",
        Rule::then => "`then`",
        Rule::EOI => "the end",
        _ => return None,
    })
}
