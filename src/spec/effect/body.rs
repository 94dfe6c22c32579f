//! What is kept of a body's statements, beside the equations that they amount to.

use super::Assignment;
use crate::spec::{Expr, Local};
use crate::text::source::Span;

#[derive(Clone, Debug, Default)]
pub struct Body {
    /// In the order in which they run. A later one overrides an earlier.
    pub writes: Vec<Write>,
    /// Each condition, target and value as it is written, with no statement run.
    pub expressions: Vec<Expr>,
    pub statements: Vec<Written>,
}

/// A statement as it is written, with types.
#[derive(Clone, Debug)]
pub enum Written {
    /// Each target with its value.
    Assign(Vec<(Expr, Expr)>, Span),
    If(Expr, Vec<Written>, Vec<Written>),
    Forall(Vec<Local>, Expr, Vec<Written>),
}

/// One assignment to the state.
#[derive(Clone, Debug)]
pub struct Write {
    /// Its place ends before the first field, so a record is assigned whole. Guards, keys and value
    /// are given over the state before the call.
    pub assignment: Assignment,
    /// The fields that lead from that place towards what the statement names.
    pub fields: Vec<usize>,
    pub statement: Span,
}
