//! Where each construct may break, and how far its parts are indented.

use pretty::DocAllocator;

use super::gaps::Gap;
use super::{Doc, INDENT, Printer};
use crate::language::syntax::expressions::{Chain, Precedence};
use crate::language::syntax::parser::{Pair, Rule, extent};
use crate::language::syntax::scanner::Kind;

/// A child of a pair, or a token of its own.
struct Part<'a> {
    first_token: usize,
    pair: Option<Pair<'a>>,
}

impl<'a> Part<'a> {
    fn rule(&self) -> Option<Rule> {
        self.pair.as_ref().map(Pair::as_rule)
    }

    /// If this is an expression with no operator, prefix or suffix: what it consists of.
    fn lone_atom(&self) -> Option<Pair<'a>> {
        let mut pieces = self.pair.clone()?.into_inner();
        pieces.next().filter(|_| self.rule() == Some(Rule::expression) && pieces.next().is_none())
    }

    /// Whether this is a chain in parentheses, whose lines can hang from the `(`.
    fn is_in_parens(&self) -> bool {
        let parens = self.lone_atom().filter(|atom| atom.as_rule() == Rule::parens);
        let mut pieces = parens.into_iter().flat_map(Pair::into_inner).flat_map(Pair::into_inner);
        pieces.any(|piece| piece.as_rule() == Rule::operator)
    }
}

impl<'a> Printer<'a> {
    pub fn file(&self, file: &Pair<'a>) -> Doc<'a> {
        let mut doc = self.arena.nil();
        let mut heading = "";
        for part in self.parts(file) {
            let word = self.tokens.word(part.first_token);
            let gap = match part.rule() {
                _ if part.first_token == 0 => Gap::Line,
                Some(Rule::section) if word == heading => Gap::Line,
                Some(Rule::section | Rule::library_equals) => Gap::BlankLine,
                _ if self.tokens.word_before(part.first_token) == "@content" => Gap::BlankLine,
                _ => Gap::Line,
            };
            heading = word;
            doc += self.after(gap, &part);
        }
        doc + self.last_gap()
    }

    fn parts(&self, pair: &Pair<'a>) -> Vec<Part<'a>> {
        let token = |first_token| Part { first_token, pair: None };
        let mut rest = extent(self.tokens, pair);
        let mut parts = Vec::new();
        for child in pair.clone().into_inner().filter(|child| child.as_rule() != Rule::EOI) {
            let covered = extent(self.tokens, &child);
            parts.extend((rest.start..covered.start).map(token));
            parts.push(Part { first_token: covered.start, pair: Some(child) });
            rest.start = covered.end;
        }
        parts.extend(rest.map(token));
        parts
    }

    fn part_of(&self, pair: &Pair<'a>) -> Part<'a> {
        Part { first_token: extent(self.tokens, pair).start, pair: Some(pair.clone()) }
    }

    fn after(&self, gap: Gap, part: &Part<'a>) -> Doc<'a> {
        self.gap(part.first_token, gap) + self.part(part)
    }

    fn indented(&self, gap: Gap, part: &Part<'a>) -> Doc<'a> {
        self.after(gap, part).nest(INDENT)
    }

    fn part(&self, part: &Part<'a>) -> Doc<'a> {
        let Some(pair) = &part.pair else {
            return self.arena.text(match self.tokens.kind(part.first_token) {
                Some(Kind::AtWord) => self.tokens.word(part.first_token),
                _ => self.tokens.written(part.first_token),
            });
        };
        if pair.as_rule() == Rule::expression {
            return self.chain(&pair.clone().into_inner().collect::<Vec<_>>(), true);
        }
        let parts = self.parts(pair);
        match pair.as_rule() {
            Rule::section => self.section(&parts),
            Rule::library_header => self.join(&parts, |_, part| match part.rule() {
                Some(Rule::at_name | Rule::at_content) => self.after(Gap::Line, part),
                Some(_) => self.after(Gap::Space, part),
                None => self.after(Gap::Nothing, part),
            }),
            Rule::example => self.join(&parts, |_, part| match part.rule() {
                Some(Rule::parameters) => self.after(Gap::Space, part),
                Some(_) => self.indented(Gap::Line, part),
                None => self.after(Gap::Nothing, part),
            }),
            Rule::library_equals => {
                let mut parts = parts;
                let condition = parts.pop().and_then(|part| part.pair);
                parts.extend(condition.iter().flat_map(|condition| self.parts(condition)));
                self.statement(&parts)
            }
            Rule::axiom | Rule::equals | Rule::requires | Rule::ensures | Rule::let_ => {
                self.statement(&parts)
            }
            Rule::given | Rule::expect | Rule::where_ => self.statement(&parts),
            Rule::assignment | Rule::guard => self.statement(&parts),
            Rule::hyphened => self.join(&parts, |_, part| self.after(Gap::Nothing, part)),
            Rule::block => self.block(&parts),
            Rule::datatype => self.datatype(&parts),
            Rule::branch => self.branch(&parts),
            Rule::let_in => self.let_in(&parts),
            Rule::body => self.bracketed(&parts, Gap::SpaceOrLine),
            Rule::formals | Rule::arguments | Rule::index | Rule::built_in | Rule::parameters => {
                self.bracketed(&parts, Gap::NothingOrLine)
            }
            Rule::parens => self.parens(&parts),
            Rule::conditional => self.conditional(&parts).group(),
            Rule::quantifier => self.quantifier(&parts).group(),
            _ => self.row(&parts, Gap::Fill),
        }
    }

    /// The first part, then what `next` makes of each other part and the one before it.
    fn join(&self, parts: &[Part<'a>], next: impl Fn(&Part<'a>, &Part<'a>) -> Doc<'a>) -> Doc<'a> {
        let first = parts.first().map_or(self.arena.nil(), |first| self.part(first));
        parts.windows(2).fold(first, |doc, two| doc + next(&two[0], &two[1]))
    }

    fn section(&self, parts: &[Part<'a>]) -> Doc<'a> {
        self.join(parts, |_, part| match part.rule() {
            Some(Rule::signature | Rule::example) => self.after(Gap::BlankLine, part),
            Some(Rule::block) => self.gap(part.first_token, Gap::Line) + self.part(part).group(),
            Some(Rule::modifies | Rule::requires | Rule::ensures | Rule::let_) => {
                self.indented(Gap::Line, part)
            }
            Some(Rule::acquires | Rule::isolation) => self.indented(Gap::Line, part),
            _ => self.after(Gap::Line, part),
        })
    }

    /// A block of one simple statement may stay on one line.
    fn block(&self, parts: &[Part<'a>]) -> Doc<'a> {
        let gap = match parts {
            [_, _] => Gap::NothingOrLine,
            [_, only, _] if only.rule() == Some(Rule::assignment) => Gap::SpaceOrLine,
            _ => Gap::Line,
        };
        let lines = self.join(parts, |_, part| match part.rule() {
            Some(Rule::close_brace) => self.after(gap, part),
            _ => self.indented(gap, part),
        });
        lines.group()
    }

    fn branch(&self, parts: &[Part<'a>]) -> Doc<'a> {
        self.join(parts, |before, part| match (before.rule(), part.rule()) {
            (Some(Rule::open_paren), _) | (_, Some(Rule::close_paren)) => {
                self.indented(Gap::Nothing, part)
            }
            _ => self.after(Gap::Space, part),
        })
    }

    fn datatype(&self, parts: &[Part<'a>]) -> Doc<'a> {
        let brace = parts.iter().position(|part| part.rule() == Some(Rule::open_brace));
        let (head, constructors) = parts.split_at(brace.unwrap_or_default());
        self.row(head, Gap::Fill)
            + self.gap(constructors[0].first_token, Gap::Space)
            + self.bracketed(constructors, Gap::SpaceOrLine)
    }

    fn let_in(&self, parts: &[Part<'a>]) -> Doc<'a> {
        let whole = self.join(parts, |before, part| match before.rule() {
            Some(Rule::semicolon) => self.indented(Gap::SpaceOrLine, part),
            _ => self.in_row(before, part),
        });
        whole.group()
    }

    fn row(&self, parts: &[Part<'a>], after_comma: Gap) -> Doc<'a> {
        self.join(parts, |before, part| match before.rule() {
            Some(Rule::comma) if after_comma != Gap::Fill => self.after(after_comma, part),
            _ => self.in_row(before, part),
        })
    }

    fn in_row(&self, before: &Part<'a>, part: &Part<'a>) -> Doc<'a> {
        self.gap(part.first_token, self.spacing(before, part)).nest(INDENT) + self.part(part)
    }

    fn spacing(&self, before: &Part, part: &Part) -> Gap {
        use Rule::*;
        let last = self.tokens.word_before(part.first_token);
        match (before.rule(), part.rule(), self.tokens.word(part.first_token)) {
            (Some(comma), ..) | (_, Some(trigger), _) => Gap::Fill,
            (Some(prefix | map_keys), ..) | (_, Some(word), _) => Gap::Nothing,
            (.., "," | ";" | ":" | ")" | "]" | "}" | ">") => Gap::Nothing,
            (_, Some(field | field_update), _) => Gap::Nothing,
            _ if last == "->" => Gap::Nothing,
            (_, Some(formals | parameters | arguments | index), _) => Gap::Nothing,
            (Some(type_parameters), _, "[") => Gap::Nothing,
            (Some(name), Some(type_parameters), _) => Gap::Nothing,
            _ if matches!(last, "(" | "[" | "{" | "<") => Gap::Nothing,
            (_, Some(open_paren), _) if last != "returns" => Gap::Nothing,
            (_, Some(type_ | name | map_keys | type_in_parens | basic_type | where_), _)
                if before.pair.is_some() || last == "=" =>
            {
                Gap::Fill
            }
            _ => Gap::Space,
        }
    }

    /// A keyword and an expression. A chain that does not fit goes below the keyword.
    fn statement(&self, parts: &[Part<'a>]) -> Doc<'a> {
        self.join(parts, |before, part| {
            let mut pieces = part.pair.iter().flat_map(|pair| pair.clone().into_inner());
            let goes_below = part.rule() == Some(Rule::expression)
                && pieces.any(|it| matches!(it.as_rule(), Rule::operator | Rule::conditional));
            match goes_below {
                true => self.indented(Gap::SpaceOrLine, part).group(),
                false => self.in_row(before, part),
            }
        })
    }

    /// All on one line, or one item a line between the brackets.
    fn bracketed(&self, parts: &[Part<'a>], padding: Gap) -> Doc<'a> {
        // `old`, `int` and `real` have their name before the bracket.
        let opening = 1 + usize::from(parts[1].rule() == Some(Rule::open_paren));
        let (open, rest) = parts.split_at(opening);
        let (inside, close) = (&rest[..rest.len() - 1], &rest[rest.len() - 1]);
        let items = match inside {
            [] => return self.row(parts, Gap::Fill),
            [Part { pair: Some(list), .. }] if list.as_rule() == Rule::bindings => {
                self.row(&self.parts(list), Gap::SpaceOrLine)
            }
            _ => self.row(inside, Gap::SpaceOrLine),
        };
        let items = (self.gap(inside[0].first_token, padding) + items).nest(INDENT);
        (self.row(open, Gap::Fill) + items + self.after(padding, close)).group()
    }

    /// A quantifier's head stays next to its parenthesis.
    fn parens(&self, parts: &[Part<'a>]) -> Doc<'a> {
        let Some(inside) = parts[1].lone_atom().filter(|it| it.as_rule() == Rule::quantifier)
        else {
            return self.bracketed(parts, Gap::NothingOrLine);
        };
        let open = self.part(&parts[0]) + self.gap(parts[1].first_token, Gap::Nothing);
        let inside = self.parts(&inside);
        let hugs = inside.last().is_some_and(Part::is_in_parens);
        let close = self.after(if hugs { Gap::Nothing } else { Gap::NothingOrLine }, &parts[2]);
        (open + self.quantifier(&inside) + close).group()
    }

    fn quantifier(&self, parts: &[Part<'a>]) -> Doc<'a> {
        let (head, body) = parts.split_at(parts.len() - 1);
        let body = match &body[0] {
            body if body.is_in_parens() => self.in_row(&head[head.len() - 1], body),
            body => self.indented(Gap::SpaceOrLine, body),
        };
        self.row(head, Gap::Fill).nest(INDENT).group() + body
    }

    fn conditional(&self, parts: &[Part<'a>]) -> Doc<'a> {
        let (condition, rest) = parts.split_at(3);
        let (then, word_else, otherwise) = (&rest[0], &rest[1], &rest[2]);
        let otherwise = match otherwise.lone_atom().filter(|it| it.as_rule() == Rule::conditional) {
            Some(next) => {
                self.gap(otherwise.first_token, Gap::Space) + self.conditional(&self.parts(&next))
            }
            None => self.indented(Gap::SpaceOrLine, otherwise),
        };
        self.row(condition, Gap::Fill).nest(INDENT)
            + self.indented(Gap::SpaceOrLine, then)
            + self.after(Gap::SpaceOrLine, word_else)
            + otherwise
    }

    /// Breaks before every operator of the loosest kind, or before none.
    fn chain(&self, pieces: &[Pair<'a>], is_whole: bool) -> Doc<'a> {
        let Some(chain) = Chain::of(pieces) else {
            let parts: Vec<_> = pieces.iter().map(|piece| self.part_of(piece)).collect();
            return self.row(&parts, Gap::Fill);
        };
        let mut rest = self.arena.nil();
        for (operator, operand) in chain.operators.iter().zip(&chain.operands[1..]) {
            let operator = self.part_of(operator);
            let (before, after) = self.gaps_around(operator.first_token);
            rest += before + self.part(&operator) + after + self.chain(operand, false);
        }
        let is_list = is_whole && chain.precedence <= Precedence::Logic;
        (self.chain(chain.operands[0], false) + rest.nest(if is_list { 0 } else { INDENT })).group()
    }
}
