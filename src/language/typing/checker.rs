//! The state of checking one declaration: the names in scope, and the types still to infer.

use rustc_hash::FxHashMap;

use super::index::DeclarationKind;
use super::limits;
use super::recorder::{Recorder, declared_twice};
use super::scope::{Meaning, Namespace, Scope};
use super::types::written;
use super::unify::{BROKEN, Unifier};
use super::unknown::{MOST_SUGGESTIONS, Unknown, nearest};
use crate::language::syntax::tree::{self, Name};
use crate::spec::{Expr, ExprKind, Local, Spec, Time, Type, TypeVar};
use crate::text::diagnostic::Diagnostic;
use crate::text::source::Span;

/// Which states an expression may read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum StateAccess {
    /// None; the text says what kind of place it is.
    Stateless(&'static str),
    State,
    /// The state before, through `old`, and the state after.
    Transition,
}

pub(super) struct TypeChecker<'a> {
    scope: &'a Scope,
    pub spec: &'a Spec,
    pub recorder: &'a mut Recorder,
    pub place: StateAccess,
    pub time: Time,
    pub positions: &'a [Expr],
    /// `@this` and `@other`.
    pub compared: Option<[Expr; 2]>,
    /// For each name, what it has been bound to, innermost last.
    locals: FxHashMap<String, Vec<Expr>>,
    pub type_vars: Vec<(TypeVar, Span)>,
    pub unifier: Unifier,
    /// The type arguments of the current clause, and where each is needed.
    holes: Vec<(TypeVar, Span)>,
    /// Operands that must turn out to be numbers.
    pub numbers: Vec<Expr>,
    /// Whether the current clause has an error, or uses something that has one.
    pub failed: bool,
}

impl<'a> TypeChecker<'a> {
    pub fn new(
        scope: &'a Scope,
        spec: &'a Spec,
        recorder: &'a mut Recorder,
        place: StateAccess,
    ) -> TypeChecker<'a> {
        TypeChecker {
            scope,
            spec,
            recorder,
            place,
            time: Time::Now,
            positions: &[],
            compared: None,
            locals: FxHashMap::default(),
            type_vars: Vec::new(),
            unifier: Unifier::default(),
            holes: Vec::new(),
            numbers: Vec::new(),
            failed: false,
        }
    }

    /// Types a whole expression, within which every type argument must be settled.
    pub fn clause(&mut self, expr: &tree::Expr, expected: Option<&Type>) -> Option<Expr> {
        self.failed = expected == Some(&BROKEN);
        let mut typed = match expected {
            Some(expected) => self.expect(expr, expected),
            None => self.infer(expr),
        };
        for operand in std::mem::take(&mut self.numbers) {
            if !self.unifier.unify(&operand.ty, &Type::Int) {
                self.require_number(&operand);
            }
        }
        if !self.holes.is_empty() && !self.failed {
            typed = self.settle(&typed);
            if !self.unifier.overflowed {
                self.refuse_open_holes();
            }
        }
        if self.unifier.overflowed {
            self.error(limits::type_too_large(expr.span));
        }
        self.holes.clear();
        self.unifier = Unifier::default();
        (!self.failed).then_some(typed)
    }

    /// The top-level conjuncts of those conditions that have no error.
    pub fn conjuncts<'t>(&mut self, all: impl IntoIterator<Item = &'t tree::Expr>) -> Vec<Expr> {
        all.into_iter()
            .filter_map(|condition| self.clause(condition, Some(&Type::Bool)))
            .flat_map(|condition| condition.conjuncts())
            .collect()
    }

    pub fn hole(&mut self, name: &str, span: Span) -> Type {
        let var = self.unifier.hole(name);
        self.holes.push((var.clone(), span));
        Type::Var(var)
    }

    /// Boogie guesses `int` here, which turns a claim about all fields into one about a few.
    fn refuse_open_holes(&mut self) {
        let is_open = |(var, _): &&(TypeVar, Span)| self.unifier.is_open(&Type::Var(var.clone()));
        if let Some(&(_, span)) = self.holes.iter().find(is_open) {
            self.error(
                Diagnostic::error("ambiguous-type", "nothing fixes a type parameter here")
                    .at(span, "this is about one type, but which?")
                    .help("give the type as in `(e : T)`, or cover every type with `forall <a> …`"),
            );
        }
    }

    fn settle(&mut self, expr: &Expr) -> Expr {
        let mut kind = expr.map_children(|child| self.settle(child)).kind.clone();
        if let ExprKind::Call { type_args, .. }
        | ExprKind::Select { type_args, .. }
        | ExprKind::Update { type_args, .. } = &mut kind
        {
            type_args.iter_mut().for_each(|arg| *arg = self.unifier.resolve(arg));
        }
        Expr::new(kind, self.unifier.resolve(&expr.ty), expr.span)
    }

    pub fn error(&mut self, diagnostic: Diagnostic) {
        self.failed = true;
        self.recorder.report(diagnostic);
    }

    /// Stands in for an expression whose error has been reported.
    pub fn broken(&mut self, span: Span) -> Expr {
        self.failed = true;
        Expr::new(ExprKind::And(Vec::new()), BROKEN, span)
    }

    /// Brings `name` into scope. The span of `value` is its declaration.
    pub fn bind(&mut self, name: &str, value: Expr) {
        self.locals.entry(name.to_owned()).or_default().push(value);
    }

    pub fn unbind(&mut self, name: &str) {
        self.locals.get_mut(name).and_then(Vec::pop);
    }

    pub fn local(&self, name: &str) -> Option<&Expr> {
        self.locals.get(name)?.last()
    }

    pub fn require_distinct<'t>(&mut self, names: impl IntoIterator<Item = &'t Name>) {
        let mut seen = FxHashMap::default();
        for name in names {
            if let Some(first) = seen.insert(&name.text, name.span) {
                self.error(declared_twice(name, first));
            }
        }
    }

    /// Declares the variables of a quantifier or an example, and brings them into scope.
    pub fn bind_all(&mut self, bindings: &[tree::Binding]) -> Vec<Local> {
        self.require_distinct(bindings.iter().map(|binding| &binding.name));
        let bind = |binding: &tree::Binding| {
            self.refuse_where(binding, "write the condition in the expression itself");
            let tree::Binding { name, ty, .. } = binding;
            let local = Local::new(&name.text, self.resolve_type(ty), name.span);
            let signature = format!("{}: {}", name.text, written(ty));
            self.recorder.declare(name, DeclarationKind::Local, signature, "");
            self.bind(&name.text, local.expr());
            local
        };
        bindings.iter().map(bind).collect()
    }

    pub fn refuse_where(&mut self, binding: &tree::Binding, help: &str) {
        if let Some((keyword, _)) = binding.condition {
            let message = "`where` is allowed only on a constant in `@init`";
            self.error(
                Diagnostic::error("misplaced-where", message)
                    .at(keyword, "this would be assumed and never proved")
                    .help(help),
            );
        }
    }

    pub fn is_global(&self, namespace: Namespace, name: &str) -> bool {
        self.scope.names(namespace).contains_key(name)
    }

    /// What a global name means. `None` once an error accounts for it.
    pub fn global(&mut self, namespace: Namespace, name: &Name) -> Option<&'a Meaning> {
        let Some(entry) = self.scope.names(namespace).get(&name.text) else {
            self.unknown(namespace, name);
            return None;
        };
        self.recorder.refer(name.span, entry.span);
        let disputed = matches!(entry.meaning, Meaning::Disputed);
        self.failed |= disputed;
        (!disputed).then_some(&entry.meaning)
    }

    fn unknown(&mut self, namespace: Namespace, name: &Name) {
        self.failed = true;
        let near = (self.recorder.unknowns.len() < MOST_SUGGESTIONS)
            .then(|| nearest(&name.text, self.visible(namespace)).map(str::to_owned))
            .flatten();
        let elsewhere = Namespace::ALL.into_iter().find(|&other| {
            self.scope.names(other).contains_key(&name.text)
                || (other == Namespace::Value && self.local(&name.text).is_some())
        });
        let elsewhere = elsewhere.filter(|_| near.is_none());
        self.recorder.unknowns.push(Unknown { namespace, name: name.clone(), near, elsewhere });
    }

    fn visible(&self, namespace: Namespace) -> Vec<&str> {
        let mut names: Vec<&str> = self.scope.names(namespace).keys().map(|n| &**n).collect();
        match namespace {
            Namespace::Type => {
                names.extend(self.type_vars.iter().map(|(var, _)| &*var.name));
                names.extend(["int", "bool", "real"]);
            }
            Namespace::Value => {
                let bound = self.locals.iter().filter(|(_, values)| !values.is_empty());
                names.extend(bound.map(|(name, _)| name.as_str()));
                names.extend(["true", "false"]);
            }
            Namespace::Function | Namespace::Operation => {}
        }
        names
    }
}
