//! The global names of a spec.

use rustc_hash::FxHashMap;

use super::checker::{StateAccess, TypeChecker};
use super::limits::Costs;
use super::recorder::Recorder;
use super::sums::Sums;
use crate::language::syntax::tree;
use crate::spec::{ConstantId, Expr, FunctionId, OperationId, Spec, Type, TypeVar, VariableId};
use crate::text::diagnostic::Diagnostic;
use crate::text::source::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Namespace {
    Type,
    Function,
    /// Constants and state variables.
    Value,
    Operation,
}

#[derive(Clone, Debug)]
pub(super) enum Meaning {
    Constructor {
        arity: usize,
    },
    /// A synonym, or a datatype with fields.
    Synonym {
        params: Vec<TypeVar>,
        body: Type,
    },
    Function(FunctionId),
    Constant(ConstantId),
    Variable(VariableId),
    Operation(OperationId),
    /// The name was declared twice, so nothing is said about its uses.
    Disputed,
}

#[derive(Clone, Debug)]
pub(super) struct ScopeEntry {
    pub meaning: Meaning,
    pub span: Span,
}

/// What it takes to type one more expression against a loaded spec.
#[derive(Clone, Debug, Default)]
pub struct Scope {
    namespaces: [FxHashMap<String, ScopeEntry>; 4],
    pub(super) costs: Costs,
    pub(super) sums: Sums,
}

/// What an expression from outside the spec may mention, beside the spec's own names.
#[derive(Clone, Debug, Default)]
pub struct Context {
    pub expected: Option<Type>,
    /// These shadow the spec's names, and a later one shadows an earlier.
    pub names: Vec<(String, Expr)>,
    /// `@1`, `@2`, …
    pub positions: Vec<Expr>,
}

impl Namespace {
    pub(super) const ALL: [Namespace; 4] =
        [Namespace::Value, Namespace::Function, Namespace::Type, Namespace::Operation];

    pub(super) fn noun(self) -> &'static str {
        match self {
            Namespace::Type => "type",
            Namespace::Function => "function",
            Namespace::Value => "variable or constant",
            Namespace::Operation => "operation",
        }
    }

    pub(super) fn described(self) -> &'static str {
        match self {
            Namespace::Type => "a type",
            Namespace::Function => "a function, which is called with parentheses",
            Namespace::Value => "a value; a map is read with square brackets",
            Namespace::Operation => "an operation, which only an example can call",
        }
    }
}

impl Scope {
    pub(super) fn names(&self, namespace: Namespace) -> &FxHashMap<String, ScopeEntry> {
        &self.namespaces[namespace as usize]
    }

    pub(super) fn names_mut(&mut self, namespace: Namespace) -> &mut FxHashMap<String, ScopeEntry> {
        &mut self.namespaces[namespace as usize]
    }

    /// Types `expr`, which may read the state but not `old`. The error holds at least one error.
    pub fn expression(
        &self,
        spec: &Spec,
        expr: &tree::Expr,
        context: &Context,
    ) -> Result<Expr, Vec<Diagnostic>> {
        let mut recorder = Recorder::default();
        let mut checker = TypeChecker::new(self, spec, &mut recorder, StateAccess::State);
        checker.positions = &context.positions;
        context.names.iter().for_each(|(name, value)| checker.bind(name, value.clone()));
        let typed = checker.clause(expr, context.expected.as_ref());
        if let Some(typed) = &typed {
            self.sums.check(spec, typed, &mut recorder);
            self.costs.admit([typed], &mut recorder);
        }
        let (diagnostics, _) = recorder.finish(&tree::SpecFile::default(), &Vec::new);
        typed.filter(|_| !diagnostics.iter().any(Diagnostic::is_error)).ok_or(diagnostics)
    }
}
