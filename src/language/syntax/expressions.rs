//! Builds expressions: precedence, associativity and the bound on a tree's height.

use num_bigint::BigInt;
use num_rational::BigRational;

use super::limits::{self, MAX_DIGITS, MAX_EXPONENT, MAX_HEIGHT};
use super::near_misses;
use super::parser::{Pair, Parsed, Parser, Rule, child, children, optional, word};
use super::statements::paired;
use super::tree::{BinaryOp, Binder, Expr, ExprKind, UnaryOp};
use crate::text::diagnostic::Diagnostic;
use crate::text::source::Span;

/// A sum with more terms is built as a balanced tree.
const LONG_SUM: usize = 100;

/// How tightly an operator binds, from the loosest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Precedence {
    Equivalence,
    Implication,
    Logic,
    Comparison,
    Sum,
    Product,
}

impl Precedence {
    fn of(operator: &str) -> Precedence {
        match operator {
            "<==>" => Precedence::Equivalence,
            "==>" | "<==" => Precedence::Implication,
            "&&" | "||" => Precedence::Logic,
            "+" | "-" => Precedence::Sum,
            "*" | "/" | "div" | "mod" => Precedence::Product,
            _ => Precedence::Comparison,
        }
    }
}

/// The children of an `expression`, cut at the operators that bind most loosely.
pub struct Chain<'a, 'p> {
    pub precedence: Precedence,
    pub operators: Vec<&'a Pair<'p>>,
    pub operands: Vec<&'a [Pair<'p>]>,
}

impl<'a, 'p> Chain<'a, 'p> {
    /// None if `pieces` is a single operand.
    pub fn of(pieces: &'a [Pair<'p>]) -> Option<Chain<'a, 'p>> {
        let precedence_of =
            |piece: &Pair| (piece.as_rule() == Rule::operator).then(|| Precedence::of(word(piece)));
        let precedence = pieces.iter().filter_map(precedence_of).min()?;
        let cuts = |piece: &Pair| precedence_of(piece) == Some(precedence);
        Some(Chain {
            precedence,
            operators: pieces.iter().filter(|piece| cuts(piece)).collect(),
            operands: pieces.split(cuts).collect(),
        })
    }
}

/// An expression on its way into a larger one.
struct Subtree {
    expr: Expr,
    /// With its parentheses, which the larger one's span must cover.
    outer: Span,
    height: usize,
}

/// Takes in the children of one new node, and keeps count of its height.
#[derive(Default)]
struct Node {
    height: usize,
}

impl Node {
    fn take(&mut self, child: Subtree) -> Expr {
        self.height = self.height.max(child.height);
        child.expr
    }

    fn boxed(&mut self, child: Subtree) -> Box<Expr> {
        Box::new(self.take(child))
    }

    fn finish(self, kind: ExprKind, span: Span) -> Parsed<Subtree> {
        if self.height > MAX_HEIGHT {
            return Err(limits::too_high(span).into());
        }
        Ok(Subtree { expr: Expr { kind, span }, outer: span, height: self.height + 1 })
    }
}

impl Parser<'_> {
    /// The expression that is a child of `pair`.
    pub fn expression_in(&self, pair: &Pair) -> Parsed<Expr> {
        Ok(self.subtree_in(pair)?.expr)
    }

    pub fn expressions_in(&self, pair: &Pair) -> Parsed<Vec<Expr>> {
        self.list(pair, &mut Node::default())
    }

    /// What stands to the left of `:=`.
    pub fn target(&self, pair: Pair) -> Parsed<Expr> {
        Ok(self.subtree(pair)?.expr)
    }

    fn subtree_in(&self, pair: &Pair) -> Parsed<Subtree> {
        self.subtree(child(pair, Rule::expression))
    }

    fn subtree(&self, expression: Pair) -> Parsed<Subtree> {
        self.chain(&expression.into_inner().collect::<Vec<_>>())
    }

    fn list(&self, pair: &Pair, node: &mut Node) -> Parsed<Vec<Expr>> {
        children(pair, Rule::expression).map(|item| Ok(node.take(self.subtree(item)?))).collect()
    }

    fn chain(&self, pieces: &[Pair]) -> Parsed<Subtree> {
        let Some(chain) = Chain::of(pieces) else { return self.operand(pieces) };
        self.check_grouping(&chain)?;
        let mut operands = Vec::with_capacity(chain.operands.len());
        for operand in &chain.operands {
            operands.push(self.chain(operand)?);
        }
        let operators: Vec<_> = chain.operators.into_iter().map(word).collect();
        combine(operands, &operators)
    }

    /// Boogie leaves some neighbours without a grouping, so that nobody has to guess it.
    fn check_grouping(&self, chain: &Chain) -> Parsed<()> {
        let first = chain.operators[0];
        let clash = match chain.precedence {
            Precedence::Comparison => chain.operators.get(1),
            Precedence::Logic | Precedence::Implication => {
                chain.operators.iter().find(|operator| word(operator) != word(first))
            }
            _ => None,
        };
        let Some(second) = clash else { return Ok(()) };
        let fields =
            chain.operands.iter().copied().flatten().filter(|it| it.as_rule() == Rule::field);
        let mut arrows = fields.map(|field| self.first_token(field));
        if let Some(arrow) = arrows.find(|&arrow| !self.tokens.space_before(arrow).is_empty()) {
            return Err(near_misses::arrow_as_implication(self.tokens.span(arrow)).into());
        }
        let (a, b) = (word(first), word(second));
        let error = if chain.precedence == Precedence::Comparison {
            Diagnostic::error("chained-comparison", "comparisons cannot be chained").help(format!(
                "write `a {a} b && b {b} c`, or `(a {a} b) {b} c` to compare truth values"
            ))
        } else {
            Diagnostic::error("mixed-operators", format!("`{a}` and `{b}` need parentheses to mix"))
                .help(format!("write `(a {a} b) {b} c` or `a {a} (b {b} c)`"))
        };
        Err(error.at(self.span(second), "this one").at(self.span(first), "follows this one").into())
    }

    fn operand(&self, pieces: &[Pair]) -> Parsed<Subtree> {
        let prefixes = pieces.iter().take_while(|piece| piece.as_rule() == Rule::prefix).count();
        let (prefixes, rest) = pieces.split_at(prefixes);
        let (mut tree, suffixes) = match rest {
            [name, arguments, suffixes @ ..] if arguments.as_rule() == Rule::arguments => {
                (self.call(name, arguments)?, suffixes)
            }
            _ => (self.atom(&rest[0])?, &rest[1..]),
        };
        for suffix in suffixes {
            tree = self.suffixed(tree, suffix)?;
        }
        prefixes.iter().try_rfold(tree, |tree, prefix| {
            let op = if word(prefix) == "!" { UnaryOp::Not } else { UnaryOp::Negate };
            let (mut node, span) = (Node::default(), self.span(prefix).to(tree.outer));
            let kind = ExprKind::Unary(op, node.boxed(tree));
            node.finish(kind, span)
        })
    }

    fn call(&self, name: &Pair, arguments: &Pair) -> Parsed<Subtree> {
        let mut node = Node::default();
        let kind = ExprKind::Call(self.name(name), self.list(arguments, &mut node)?);
        node.finish(kind, self.span(name).to(self.span(arguments)))
    }

    fn suffixed(&self, tree: Subtree, suffix: &Pair) -> Parsed<Subtree> {
        let (mut node, span) = (Node::default(), tree.outer.to(self.span(suffix)));
        let inner = node.boxed(tree);
        let kind = match suffix.as_rule() {
            Rule::ascription => ExprKind::Ascribe(inner, self.type_in(suffix)?),
            Rule::field => ExprKind::Field(inner, self.name_in(suffix)),
            Rule::test => ExprKind::Is(inner, self.name_in(suffix)),
            Rule::field_update => {
                let value = node.boxed(self.subtree_in(suffix)?);
                ExprKind::FieldUpdate(inner, self.name_in(suffix), value)
            }
            _ => {
                let keys = self.list(suffix, &mut node)?;
                match optional(suffix, Rule::new_value) {
                    Some(value) => {
                        ExprKind::Update(inner, keys, node.boxed(self.subtree_in(&value)?))
                    }
                    None => ExprKind::Select(inner, keys),
                }
            }
        };
        node.finish(kind, span)
    }

    fn atom(&self, pair: &Pair) -> Parsed<Subtree> {
        let (mut node, span) = (Node::default(), self.span(pair));
        let kind = match (pair.as_rule(), self.tokens.word(self.first_token(pair))) {
            (Rule::parens, _) => return Ok(Subtree { outer: span, ..self.subtree_in(pair)? }),
            (Rule::name, _) => ExprKind::Name(self.name(pair)),
            (Rule::number, digits) => number(digits).ok_or_else(|| huge_number(span))?,
            (Rule::position, at) => ExprKind::Position(at[1..].parse().unwrap_or(usize::MAX)),
            (Rule::literal, "@this") => ExprKind::This,
            (Rule::literal, "@other") => ExprKind::Other,
            (Rule::literal, truth) => ExprKind::Bool(truth == "true"),
            (Rule::built_in, function) => {
                let argument = node.boxed(self.subtree_in(pair)?);
                match function {
                    "old" => ExprKind::Old(argument),
                    "int" => ExprKind::Unary(UnaryOp::ToInt, argument),
                    _ => ExprKind::Unary(UnaryOp::ToReal, argument),
                }
            }
            (Rule::let_in, _) => self.let_in(pair, &mut node)?,
            (Rule::conditional, _) => self.conditional(pair, &mut node)?,
            (_, "forall") => self.quantifier(Binder::Forall, pair, &mut node)?,
            (_, "exists") => self.quantifier(Binder::Exists, pair, &mut node)?,
            _ => self.quantifier(Binder::Lambda, pair, &mut node)?,
        };
        node.finish(kind, span)
    }

    fn let_in(&self, pair: &Pair, node: &mut Node) -> Parsed<ExprKind> {
        let mut values = self.list(pair, node)?;
        let body = values.pop().expect("the grammar requires a body");
        let becomes = self.span(&child(pair, Rule::becomes));
        Ok(ExprKind::Let(paired(self.names(pair), values, becomes)?, Box::new(body)))
    }

    fn conditional(&self, pair: &Pair, node: &mut Node) -> Parsed<ExprKind> {
        let parts: Vec<_> = children(pair, Rule::expression).collect();
        let mut part = |at: usize| self.subtree(parts[at].clone()).map(|tree| node.boxed(tree));
        Ok(ExprKind::If(part(0)?, part(1)?, part(2)?))
    }

    fn quantifier(&self, binder: Binder, pair: &Pair, node: &mut Node) -> Parsed<ExprKind> {
        let bindings =
            self.bindings_with(pair, |clause| Ok(node.take(self.subtree_in(clause)?)))?;
        let body = node.boxed(self.subtree_in(pair)?);
        Ok(ExprKind::Bind { binder, type_params: self.type_parameters(pair), bindings, body })
    }
}

/// Joins operands by the operators between them, which all have one precedence.
fn combine(mut operands: Vec<Subtree>, operators: &[&str]) -> Parsed<Subtree> {
    match operators[0] {
        operator @ ("&&" | "||") => {
            let span = operands[0].outer.to(operands[operators.len()].outer);
            let mut node = Node::default();
            let parts = operands.into_iter().map(|operand| node.take(operand)).collect();
            let kind = if operator == "&&" { ExprKind::And(parts) } else { ExprKind::Or(parts) };
            node.finish(kind, span)
        }
        "==>" => {
            let last = operands.remove(operators.len());
            operands.into_iter().try_rfold(last, |right, left| binary("==>", left, right))
        }
        "+" | "-" if operands.len() > LONG_SUM => {
            let middle = operators.len() / 2;
            // `a - b + c` is `a - (b - c)`.
            let after: Vec<_> = operators[middle + 1..]
                .iter()
                .map(|&sign| if sign == operators[middle] { "+" } else { "-" })
                .collect();
            let right = combine(operands.split_off(middle + 1), &after)?;
            binary(operators[middle], combine(operands, &operators[..middle])?, right)
        }
        _ => {
            let first = operands.remove(0);
            let mut rest = operators.iter().zip(operands);
            rest.try_fold(first, |left, (operator, right)| binary(operator, left, right))
        }
    }
}

fn binary(operator: &str, left: Subtree, right: Subtree) -> Parsed<Subtree> {
    let op = match operator {
        "<==>" => BinaryOp::Iff,
        "==>" | "<==" => BinaryOp::Implies,
        "==" => BinaryOp::Eq,
        "!=" => BinaryOp::Ne,
        "<" => BinaryOp::Lt,
        "<=" => BinaryOp::Le,
        ">" => BinaryOp::Gt,
        ">=" => BinaryOp::Ge,
        "+" => BinaryOp::Add,
        "-" => BinaryOp::Sub,
        "*" => BinaryOp::Mul,
        "div" => BinaryOp::Div,
        "mod" => BinaryOp::Mod,
        _ => BinaryOp::RealDiv,
    };
    let (mut node, span) = (Node::default(), left.outer.to(right.outer));
    let (left, right) = if operator == "<==" { (right, left) } else { (left, right) };
    let kind = ExprKind::Binary(op, node.boxed(left), node.boxed(right));
    node.finish(kind, span)
}

/// None if the number is past the limits.
fn number(text: &str) -> Option<ExprKind> {
    if text.len() > MAX_DIGITS {
        return None;
    }
    if !text.contains(['.', 'e']) {
        return text.parse().ok().map(ExprKind::Int);
    }
    let (decimal, exponent) = text.split_once('e').unwrap_or((text, "0"));
    let (whole, fraction) = decimal.split_once('.').unwrap_or((decimal, ""));
    let exponent = exponent.parse::<i32>().ok().filter(|it| it.unsigned_abs() <= MAX_EXPONENT)?;
    let digits: BigInt = format!("{whole}{fraction}").parse().ok()?;
    let scale = BigRational::from(BigInt::from(10)).pow(exponent - fraction.len() as i32);
    Some(ExprKind::Real(scale * digits))
}

fn huge_number(span: Span) -> Diagnostic {
    Diagnostic::error("number-too-large", "this number is too large to write out")
        .at(span, "")
        .help(format!(
            "a literal may have {MAX_DIGITS} digits and an exponent of {MAX_EXPONENT}; \
             a constant with no upper bound covers every size"
        ))
}
