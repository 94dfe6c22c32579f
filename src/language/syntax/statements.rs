//! Builds the statements of a body.

use super::parser::{Pair, Parsed, Parser, Rule, child, children, optional};
use super::tree::{Expr, Statement, StatementKind};
use crate::text::diagnostic::Diagnostic;
use crate::text::english;
use crate::text::source::Span;

impl Parser<'_> {
    pub fn block(&self, pair: &Pair) -> Parsed<Vec<Statement>> {
        let statements = pair.clone().into_inner().filter(|it| it.as_rule() != Rule::close_brace);
        statements.map(|statement| self.statement(&statement)).collect()
    }

    fn statement(&self, pair: &Pair) -> Parsed<Statement> {
        let kind = match pair.as_rule() {
            Rule::variables => StatementKind::Var(self.bindings(pair)?),
            Rule::branch => self.branch(pair)?,
            Rule::for_each => StatementKind::Forall(
                self.bindings(pair)?,
                optional(pair, Rule::guard).map(|guard| self.expression_in(&guard)).transpose()?,
                self.block(&child(pair, Rule::block))?,
            ),
            _ => {
                let targets = children(pair, Rule::target).map(|target| self.target(target));
                let targets = targets.collect::<Parsed<_>>()?;
                let becomes = self.span(&child(pair, Rule::becomes));
                StatementKind::Assign(paired(targets, self.expressions_in(pair)?, becomes)?)
            }
        };
        Ok(Statement { kind, span: self.span(pair) })
    }

    fn branch(&self, pair: &Pair) -> Parsed<StatementKind> {
        let then = self.block(&child(pair, Rule::block))?;
        let otherwise = match (children(pair, Rule::block).nth(1), optional(pair, Rule::branch)) {
            (Some(block), _) => self.block(&block)?,
            (_, Some(branch)) => vec![self.statement(&branch)?],
            _ => Vec::new(),
        };
        Ok(StatementKind::If(self.expression_in(pair)?, then, otherwise))
    }
}

/// The two sides of the `:=` at `becomes`, which must be equally long.
pub fn paired<T>(targets: Vec<T>, values: Vec<Expr>, becomes: Span) -> Parsed<Vec<(T, Expr)>> {
    if targets.len() == values.len() {
        return Ok(targets.into_iter().zip(values).collect());
    }
    let message = format!(
        "this `:=` has {} and {}",
        english::count(targets.len(), "target"),
        english::count(values.len(), "value")
    );
    let error = Diagnostic::error("argument-count", message).at(becomes, "");
    Err(error.help("give each its own value, as in `a, b := 1, 2`").into())
}
