//! The typed spec: every name resolved, every synonym expanded, every expression typed.

pub mod coordination;
mod datatype;
pub mod effect;
pub mod eval;
mod expr;
mod fingerprint;
pub mod history;
mod ids;
pub mod json;
mod operators;
pub mod print;
pub mod query;
pub mod relevance;
pub mod rewrite;
mod store;
pub mod transaction;
mod types;
mod universe;
mod value;

use std::collections::BTreeMap;

use typed_index_collections::TiVec;

pub use datatype::{DataValue, Datatype, Field, Layout, Member, Primitive};
pub use expr::{Expr, ExprKind, Local, Side, Time};
pub use fingerprint::Fingerprint;
pub use ids::{ConstantId, FunctionId, KeysWhere, OperationId, VariableId};
pub use operators::{BinaryOp, Binder, KEYWORDS, UnaryOp};
pub use relevance::Reduction;
pub use store::{Isolation, Store};
pub use types::{MapType, Substitution, Type, TypeVar};
pub use universe::Universe;
pub use value::{MapValue, State, Table, Value, World};

use crate::text::source::{Sources, Span};

/// A spec with its libraries. Cloning is cheap, since expressions are shared.
#[derive(Clone, Debug, Default)]
pub struct Spec {
    pub sources: Sources,
    pub store: Store,
    pub types: Vec<TypeDeclaration>,
    pub constants: TiVec<ConstantId, Constant>,
    pub functions: TiVec<FunctionId, Function>,
    /// Axioms, and the `where` clauses of constants.
    pub axioms: Vec<Expr>,
    pub variables: TiVec<VariableId, Variable>,
    /// The invariant's top-level conjuncts.
    pub invariant: Vec<Expr>,
    /// The same as they are written, as far as they have no error.
    pub invariant_clauses: Vec<InvariantClause>,
    /// What `///` comments call the clauses of the invariant.
    pub invariant_names: Vec<(Span, String)>,
    /// The top-level conjuncts of `@start`.
    pub start: Option<Vec<Expr>>,
    pub operations: TiVec<OperationId, Operation>,
    pub examples: Vec<Example>,
    /// What the operations acquire. [`coordination::Coordination::applied_to`] puts them in force.
    pub locks: coordination::lock::LockModel,
    /// What holds of two concurrent calls, by pair with the lower id first. The expressions read
    /// no state. For an operation with itself they hold both ways round.
    pub restrictions: BTreeMap<(OperationId, OperationId), Vec<Expr>>,
}

#[derive(Clone, Debug)]
pub struct InvariantClause {
    pub conjuncts: Vec<Expr>,
    /// Whether a database refuses a commit that would break it.
    pub is_enforced: bool,
    pub span: Span,
}

/// A type constructor. Synonyms are gone by now.
#[derive(Clone, Debug)]
pub struct TypeDeclaration {
    pub name: String,
    pub arity: usize,
    /// Whether it is declared to have no values but its unique constants.
    pub is_enum: bool,
}

#[derive(Clone, Debug)]
pub struct Constant {
    pub name: String,
    pub ty: Type,
    pub unique: bool,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Function {
    pub name: String,
    pub type_params: Vec<TypeVar>,
    pub params: Vec<Local>,
    pub result: Type,
    pub definition: Definition,
    /// `None` unless a datatype declares it.
    pub member: Option<Member>,
    /// The variables that a function in `@variables` reads. They are its last parameters.
    pub state: Vec<VariableId>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum Definition {
    /// No body: any function that meets the axioms.
    Open,
    Body(Expr),
    /// A body on a cycle of calls, shown to terminate.
    Recursive(Expr),
    /// `{:builtin "sum"}`: the sum of the one argument, a `[k]int` whose key type is finite.
    Sum,
    Primitive(Primitive),
}

#[derive(Clone, Debug)]
pub struct Variable {
    pub name: String,
    pub ty: Type,
    /// When two values of it are equal: `@this` is the variable at [`Time::Now`], and `@other`
    /// the variable at [`Time::Old`]. Plain `==` where no `@equals` applies.
    pub equality: Expr,
    pub span: Span,
}

#[derive(Clone, Debug, Default)]
pub struct Operation {
    pub name: String,
    /// The declared parameters, then the hidden ones.
    pub params: Vec<Parameter>,
    pub modifies: Vec<VariableId>,
    /// Top-level conjuncts of the plain `requires`, and `p == e` for each hidden parameter.
    pub requires: Vec<Expr>,
    /// Top-level conjuncts of the `requires {:origin}`.
    pub origin_requires: Vec<Expr>,
    /// Both of those as they are written, in their order.
    pub preconditions: Vec<Precondition>,
    /// Its own level on a database.
    pub isolation: Option<Isolation>,
    /// The effect: the top-level conjuncts of the `ensures` or, with a body, an equation for each
    /// variable that it assigns.
    pub ensures: Vec<Expr>,
    /// Top-level conjuncts of the `ensures` beside a body, which the effect must meet.
    pub claims: Vec<Expr>,
    pub body: Option<effect::Body>,
    /// The name in the header.
    pub span: Span,
}

/// A `requires` or a `let`. On a database each is one statement.
#[derive(Clone, Debug)]
pub struct Precondition {
    pub conjuncts: Vec<Expr>,
    /// For a `let`, the index of its hidden parameter.
    pub defines: Option<usize>,
    pub is_origin: bool,
    /// Whether a database first locks the rows that it reads.
    pub is_locked: bool,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Parameter {
    pub name: String,
    pub ty: Type,
    pub role: Role,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum Role {
    Plain,
    Fresh,
    Replica,
    /// A hidden parameter: this expression's value where the call is made.
    Read(Expr),
}

/// A unit test: from every state that meets the invariant and `given`, the calls run in turn.
#[derive(Clone, Debug)]
pub struct Example {
    /// Values that the example names. Those of one declared type are distinct.
    pub names: Vec<Local>,
    pub given: Vec<Expr>,
    /// Arguments for the declared parameters, read in the state in which the call is made.
    pub calls: Vec<(OperationId, Vec<Expr>)>,
    /// The indices of those that are made in the same state as the one before. The two effects are
    /// applied in either order.
    pub alongside: Vec<usize>,
    pub outcome: Outcome,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum Outcome {
    /// These hold after the last call; `old` is the given state.
    Expect(Vec<Expr>),
    /// The last call's precondition fails.
    Refused,
    /// `expect ?;`: a question that is not answered yet.
    Blank,
}

impl Function {
    /// The parameters that a caller passes.
    pub fn declared_params(&self) -> &[Local] {
        &self.params[..self.params.len() - self.state.len()]
    }

    pub fn body(&self) -> Option<&Expr> {
        match &self.definition {
            Definition::Body(body) | Definition::Recursive(body) => Some(body),
            Definition::Open | Definition::Sum | Definition::Primitive(_) => None,
        }
    }
}

impl Operation {
    /// The parameters that a caller passes.
    pub fn declared_params(&self) -> &[Parameter] {
        let count = self.params.iter().take_while(|p| !matches!(p.role, Role::Read(_))).count();
        &self.params[..count]
    }

    /// Whether a `let` defines the parameter at `index`.
    pub fn is_let(&self, index: usize) -> bool {
        self.preconditions.iter().any(|clause| clause.defines == Some(index))
    }

    /// The name of the `let`, or of the looked-up key, that a precondition stands for.
    pub fn read_by(&self, precondition: &Expr) -> Option<&str> {
        let ExprKind::Binary(BinaryOp::Eq | BinaryOp::Iff, left, right) = &precondition.kind else {
            return None;
        };
        let ExprKind::Param(_, index) = left.kind else { return None };
        let param = &self.params[index];
        matches!(&param.role, Role::Read(read) if read.same_as(right)).then_some(&param.name)
    }

    /// Every condition in its clauses and in its effect.
    pub fn conditions(&self) -> impl Iterator<Item = &Expr> {
        [&self.requires, &self.origin_requires, &self.ensures, &self.claims].into_iter().flatten()
    }

    /// Its parameter at `index`, as an expression.
    pub fn param(&self, side: Side, index: usize) -> Expr {
        let param = &self.params[index];
        Expr::new(ExprKind::Param(side, index), param.ty.clone(), param.span)
    }
}

impl Example {
    pub fn expressions(&self) -> impl Iterator<Item = &Expr> {
        let expected: &[Expr] =
            if let Outcome::Expect(expected) = &self.outcome { expected } else { &[] };
        self.given.iter().chain(self.calls.iter().flat_map(|(_, args)| args)).chain(expected)
    }
}

impl Spec {
    pub fn operation_named(&self, name: &str) -> Option<OperationId> {
        self.operations.position(|operation| operation.name == name)
    }

    /// The level at which an operation runs; `None` unless the store is a database.
    pub fn level_of(&self, operation: OperationId) -> Option<Isolation> {
        self.store.level().map(|level| self.operations[operation].isolation.unwrap_or(level))
    }

    /// The `///` name of the clause of the invariant that `span` lies in.
    pub fn invariant_name(&self, span: Span) -> Option<&str> {
        let (_, name) = self.invariant_names.iter().find(|(clause, _)| {
            !span.is_empty()
                && clause.file == span.file
                && clause.range().contains(&span.range().start)
        })?;
        Some(name)
    }

    /// What `expr` calls and with what, if that is a member of a datatype.
    pub fn as_member<'e>(&self, expr: &'e Expr) -> Option<(Member, &'e [Expr])> {
        let ExprKind::Call { function, args, .. } = &expr.kind else { return None };
        Some((self.functions[*function].member?, args))
    }

    /// A state variable, as an expression.
    pub fn variable(&self, id: VariableId, time: Time) -> Expr {
        let variable = &self.variables[id];
        Expr::new(ExprKind::Variable(id, time), variable.ty.clone(), variable.span)
    }
}
