//! The operators, binders and reserved words of the language.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Binder {
    Forall,
    Exists,
    Lambda,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum UnaryOp {
    Not,
    Negate,
    /// `int(e)`: the floor of a real.
    ToInt,
    /// `real(e)`
    ToReal,
}

/// `a <== b` is parsed as `b ==> a`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinaryOp {
    Iff,
    Implies,
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
    Add,
    Sub,
    Mul,
    Div,
    Mod,
    /// `/`
    RealDiv,
}

/// The words that cannot be names, in alphabetical order.
#[rustfmt::skip]
pub const KEYWORDS: &[&str] = &[
    "axiom", "bool", "const", "div", "else", "ensures", "exists", "false", "forall", "function",
    "if", "int", "lambda", "mod", "modifies", "old", "procedure", "real", "requires", "returns",
    "then", "true", "type", "unique", "var", "where",
];
