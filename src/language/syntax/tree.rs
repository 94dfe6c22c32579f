//! The syntax tree: what the user wrote, with no name resolved.

use num_bigint::BigInt;
use num_rational::BigRational;

pub use crate::spec::{BinaryOp, Binder, UnaryOp};
use crate::text::source::Span;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Name {
    pub text: String,
    pub span: Span,
}

#[derive(Clone, Debug, Default)]
pub struct SpecFile {
    /// Each section's keyword, in the order written.
    pub sections: Vec<(Section, Span)>,
    pub store: Option<Name>,
    pub imports: Vec<Name>,
    pub init: Vec<Declaration>,
    pub variables: Vec<Binding>,
    /// The functions in `@variables`, which may read the state.
    pub state_functions: Vec<Declaration>,
    pub equals: Vec<Equals>,
    pub invariant: Vec<Expr>,
    /// For each clause of the invariant: all of it, and its attributes.
    pub invariant_attributes: Vec<(Span, Vec<Attribute>)>,
    /// The `///` comments in `@invariant`, each with its clause.
    pub invariant_names: Vec<(Span, String)>,
    pub start: Vec<Expr>,
    pub operations: Vec<Procedure>,
    pub examples: Vec<Example>,
    /// Every attribute in the file.
    pub attributes: Vec<(Name, AttributeSite)>,
    /// The names in text that did not parse. They may have been declared there.
    pub skipped_names: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Section {
    Store,
    Import,
    Init,
    Variables,
    Equals,
    Invariant,
    Start,
    Operations,
    Examples,
}

#[derive(Clone, Debug)]
pub struct LibraryFile {
    pub is_datatype: bool,
    pub name: Name,
    /// The `///` comment at the top of the file.
    pub doc: String,
    pub declarations: Vec<Declaration>,
    pub equals: Option<Expr>,
    /// Every attribute in the file.
    pub attributes: Vec<(Name, AttributeSite)>,
    /// The names in text that did not parse. They may have been declared there.
    pub skipped_names: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct Declaration {
    pub kind: DeclarationKind,
    /// The `///` comment above it.
    pub doc: String,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum DeclarationKind {
    Type {
        name: Name,
        params: Vec<Name>,
        synonym: Option<Type>,
    },
    Datatype(Datatype),
    /// `const`, and `var` outside `@variables`.
    Constants {
        unique: bool,
        bindings: Vec<Binding>,
    },
    Axiom(Expr),
    Function(Box<Function>),
}

#[derive(Clone, Debug)]
pub struct Datatype {
    pub name: Name,
    pub params: Vec<Name>,
    pub constructors: Vec<Constructor>,
}

#[derive(Clone, Debug)]
pub struct Constructor {
    pub name: Name,
    pub fields: Vec<Binding>,
    /// Its own `///` comment, or else that of the datatype.
    pub doc: String,
}

/// One name with its type; `a, b: T` gives two.
#[derive(Clone, Debug)]
pub struct Binding {
    pub attributes: Vec<Attribute>,
    pub name: Name,
    pub ty: Type,
    /// The span of the word `where`, and its condition.
    pub condition: Option<(Span, Expr)>,
}

/// `{:name "text", …}`. Arguments that are not strings are dropped.
#[derive(Clone, Debug)]
pub struct Attribute {
    pub name: Name,
    pub strings: Vec<String>,
}

/// What an attribute stands on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AttributeSite {
    Function,
    /// Of an operation.
    Parameter,
    /// Any other name with its type.
    Binding,
    /// A `requires` or a `let`.
    Requires,
    Acquires,
    /// A clause of the invariant.
    Invariant,
    Other,
}

#[derive(Clone, Debug)]
pub struct Function {
    pub attributes: Vec<Attribute>,
    pub name: Name,
    pub type_params: Vec<Name>,
    pub params: Vec<(Option<Name>, Type)>,
    pub result: Type,
    pub body: Option<Expr>,
}

#[derive(Clone, Debug)]
pub struct Equals {
    pub ty: Type,
    pub body: Expr,
}

#[derive(Clone, Debug)]
pub struct Procedure {
    pub name: Name,
    pub params: Vec<Binding>,
    pub clauses: Vec<Clause>,
    pub body: Option<Vec<Statement>>,
    pub doc: String,
    /// From `procedure` to the end of the signature, its `;` included.
    pub header: Span,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Clause {
    pub kind: ClauseKind,
    /// From the keyword to the `;`.
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum ClauseKind {
    Modifies(Vec<Name>),
    Requires(Vec<Attribute>, Expr),
    Ensures(Expr),
    Let(Vec<Attribute>, Name, Expr),
    Acquires(Vec<Attribute>, Vec<Lock>),
    Isolation(Name),
}

/// `shared seat(k) for each k: Seat where wanted[k]`
#[derive(Clone, Debug)]
pub struct Lock {
    pub is_shared: bool,
    pub name: Name,
    pub key: Vec<Expr>,
    pub each: Option<(Binding, Expr)>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Statement {
    pub kind: StatementKind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum StatementKind {
    Var(Vec<Binding>),
    /// Each target with its value.
    Assign(Vec<(Expr, Expr)>),
    If(Expr, Vec<Statement>, Vec<Statement>),
    Forall(Vec<Binding>, Option<Expr>, Vec<Statement>),
}

/// `example (a: T) given e; call op(a); expect e;`, or with `refused;` or `expect ?;` last.
#[derive(Clone, Debug)]
pub struct Example {
    pub names: Vec<Binding>,
    pub given: Vec<Expr>,
    pub calls: Vec<(Name, Vec<Expr>)>,
    /// The indices of those that are concurrent with the one before.
    pub alongside: Vec<usize>,
    pub outcome: Outcome,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum Outcome {
    Expect(Vec<Expr>),
    Refused,
    Blank,
}

#[derive(Clone, Debug)]
pub struct Type {
    pub kind: TypeKind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum TypeKind {
    Bool,
    Int,
    Real,
    /// A constructor, a synonym or a type variable.
    Named(Name, Vec<Type>),
    Map {
        params: Vec<Name>,
        keys: Vec<Type>,
        value: Box<Type>,
    },
}

#[derive(Clone, Debug)]
pub struct Expr {
    pub kind: ExprKind,
    /// Without the parentheses around the expression itself.
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum ExprKind {
    Bool(bool),
    Int(BigInt),
    Real(BigRational),
    Name(Name),
    This,
    Other,
    /// `@3`, in a restriction.
    Position(usize),
    Old(Box<Expr>),
    Call(Name, Vec<Expr>),
    Select(Box<Expr>, Vec<Expr>),
    Update(Box<Expr>, Vec<Expr>, Box<Expr>),
    /// `e->field`
    Field(Box<Expr>, Name),
    /// `e->(field := value)`
    FieldUpdate(Box<Expr>, Name, Box<Expr>),
    /// `e is Constructor`
    Is(Box<Expr>, Name),
    /// `(var a, b := x, y; e)`
    Let(Vec<(Name, Expr)>, Box<Expr>),
    Unary(UnaryOp, Box<Expr>),
    Binary(BinaryOp, Box<Expr>, Box<Expr>),
    /// A whole chain of `&&`, so that its length is not depth.
    And(Vec<Expr>),
    Or(Vec<Expr>),
    If(Box<Expr>, Box<Expr>, Box<Expr>),
    /// `e : T`
    Ascribe(Box<Expr>, Type),
    /// Triggers and attributes are parsed and dropped.
    Bind {
        binder: Binder,
        type_params: Vec<Name>,
        bindings: Vec<Binding>,
        body: Box<Expr>,
    },
}
