//! Runs the grammar, and leads from what it matched back to the text.

use std::cell::Cell;
use std::ops::Range;

use pest::Parser as _;
use pest::error::{ErrorVariant, InputLocation};

use super::limits;
use super::scanner::Kind;
use super::tokens::Tokens;
use super::tree::Name;
use crate::text::diagnostic::Diagnostic;
use crate::text::source::Span;

#[derive(pest_derive::Parser)]
#[grammar = "../grammar/cec.pest"]
struct Grammar;

pub type Pair<'p> = pest::iterators::Pair<'p, Rule>;
pub type Parsed<T> = Result<T, Box<Diagnostic>>;

/// The farthest token that a rule reached, and the rules that would have let it go on.
pub struct Failure {
    pub at: usize,
    pub expected: Vec<Rule>,
}

/// Matches the tokens from `range.start` on. The pair's offsets count from there.
pub fn run<'p>(tokens: &'p Tokens, rule: Rule, range: Range<usize>) -> Result<Pair<'p>, Failure> {
    let start = range.start;
    match Grammar::parse(rule, tokens.line(range)) {
        Ok(mut pairs) => pairs.next().ok_or(Failure { at: start, expected: vec![] }),
        Err(error) => {
            let (InputLocation::Pos(offset) | InputLocation::Span((offset, _))) = error.location;
            let expected = match error.variant {
                ErrorVariant::ParsingError { positives, .. } => positives,
                ErrorVariant::CustomError { .. } => vec![],
            };
            Err(Failure { at: tokens.index_at(tokens.offset(start) + offset), expected })
        }
    }
}

/// The indexes of the tokens that a pair covers.
pub fn extent(tokens: &Tokens, pair: &Pair) -> Range<usize> {
    let span = pair.as_span();
    tokens.index_at(span.start())..tokens.index_at(span.end())
}

/// The pair's one token, as the grammar spells it.
pub fn word<'p>(pair: &Pair<'p>) -> &'p str {
    pair.as_str().trim_end_matches(' ')
}

pub fn children<'p>(pair: &Pair<'p>, rule: Rule) -> impl Iterator<Item = Pair<'p>> + use<'p> {
    pair.clone().into_inner().filter(move |child| child.as_rule() == rule)
}

pub fn optional<'p>(pair: &Pair<'p>, rule: Rule) -> Option<Pair<'p>> {
    children(pair, rule).next()
}

/// A child that the grammar always puts there.
pub fn child<'p>(pair: &Pair<'p>, rule: Rule) -> Pair<'p> {
    optional(pair, rule).expect("the grammar requires this child")
}

/// Builds trees from pairs. Its methods are in the modules named for what they build.
pub struct Parser<'p> {
    pub tokens: &'p Tokens<'p>,
    copied_tokens: Cell<usize>,
}

impl<'p> Parser<'p> {
    pub fn new(tokens: &'p Tokens<'p>) -> Parser<'p> {
        Parser { tokens, copied_tokens: Cell::new(0) }
    }

    pub fn first_token(&self, pair: &Pair) -> usize {
        self.tokens.index_at(pair.as_span().start())
    }

    pub fn span(&self, pair: &Pair) -> Span {
        let extent = extent(self.tokens, pair);
        self.tokens.span(extent.start).to(self.tokens.gap_before(extent.end))
    }

    pub fn doc(&self, pair: &Pair) -> String {
        self.tokens.doc(self.first_token(pair))
    }

    pub fn name(&self, pair: &Pair) -> Name {
        Name { text: unescaped(word(pair)), span: self.span(pair) }
    }

    /// The names of a `names` child, if there is one.
    pub fn names(&self, pair: &Pair) -> Vec<Name> {
        let names = children(pair, Rule::names).flat_map(|names| children(&names, Rule::name));
        names.map(|name| self.name(&name)).collect()
    }

    /// Every name anywhere in the pair.
    pub fn mentioned_names(&self, pair: &Pair) -> impl Iterator<Item = String> + use<'p> {
        let tokens = self.tokens;
        extent(tokens, pair)
            .filter(|&index| tokens.kind(index) == Some(Kind::Name))
            .map(|index| unescaped(tokens.word(index)))
    }

    /// `a, b, c: T` copies `T`. The copies count as text, or a small file could fill the memory.
    pub fn count_copies(&self, pair: &Pair, copies: usize) -> Parsed<()> {
        let size = extent(self.tokens, pair).len().max(pair.as_str().len() / 16);
        let copied = self.copied_tokens.get().saturating_add(size.saturating_mul(copies));
        self.copied_tokens.set(copied);
        if copies > 0 && copied > limits::MAX_TOKENS {
            return Err(limits::too_many_tokens(self.span(pair)).into());
        }
        Ok(())
    }
}

fn unescaped(word: &str) -> String {
    word.strip_prefix('\\').unwrap_or(word).to_owned()
}
