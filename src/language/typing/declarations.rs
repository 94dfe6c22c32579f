//! Types, constants, functions, axioms and state variables. Their order does not matter.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::checker::StateAccess;
use super::index::DeclarationKind as Kind;
use super::recorder::declared_twice;
use super::scope::{Meaning, Namespace, ScopeEntry};
use super::types::written;
use super::unify::BROKEN;
use super::{Builder, Import, datatypes, graph, signature, sums};
use crate::language::syntax::tree::{self, DeclarationKind, Name, TypeKind};
use crate::spec::{
    Constant, Definition, Expr, Function, FunctionId, Local, Type, TypeDeclaration, Variable,
};
use crate::text::diagnostic::Diagnostic;

/// Types mention no values, so the place is never shown.
const SIGNATURE: StateAccess = StateAccess::Stateless("a declaration");

/// A type that is made of others.
struct Composed<'a> {
    name: &'a Name,
    params: &'a [Name],
    of: Composition<'a>,
}

enum Composition<'a> {
    Synonym(&'a tree::Type),
    Datatype(&'a tree::Datatype),
}

impl Builder<'_> {
    pub(super) fn declarations(&mut self) {
        let (file, imports) = (self.file, self.imports);
        for Import { library, span } in imports {
            let signature = format!("library {}", library.name.text);
            self.recorder.declare(&library.name, Kind::Library, signature, &library.doc);
            self.recorder.refer(*span, library.name.span);
        }
        let imported = imports.iter().flat_map(|import| &import.library.declarations);
        let all: Vec<_> = imported.chain(&file.init).collect();

        self.types(&all);
        let mut next_function = self.spec.functions.len();
        for tree::Declaration { kind, doc, .. } in &all {
            match kind {
                DeclarationKind::Constants { unique, bindings } => {
                    bindings.iter().for_each(|binding| self.constant(binding, *unique, doc));
                }
                DeclarationKind::Function(function) => self.signature(function, doc),
                DeclarationKind::Type { .. }
                | DeclarationKind::Datatype(_)
                | DeclarationKind::Axiom(_) => {}
            }
        }
        file.variables.iter().for_each(|binding| self.variable(binding));
        self.state_functions();

        for declaration in &all {
            match &declaration.kind {
                DeclarationKind::Constants { bindings, .. } => {
                    let conditions = bindings.iter().filter_map(|b| b.condition.as_ref());
                    // `a, b: T where e` gives each name the one condition.
                    for (_, condition) in conditions.dedup_by(|a, b| a.0 == b.0) {
                        self.axiom(condition, "a `where` clause");
                    }
                }
                DeclarationKind::Axiom(axiom) => self.axiom(axiom, "an axiom"),
                DeclarationKind::Function(function) => {
                    self.define(
                        FunctionId::new(next_function),
                        function,
                        StateAccess::Stateless("a function in `@init`"),
                    );
                    next_function += 1;
                }
                DeclarationKind::Type { .. } | DeclarationKind::Datatype(_) => {}
            }
        }
    }

    pub(super) fn enter(&mut self, namespace: Namespace, name: &Name, meaning: Meaning) {
        let names = self.scope.names_mut(namespace);
        let Some(first) = names.get_mut(&name.text) else {
            names.insert(name.text.clone(), ScopeEntry { meaning, span: name.span });
            return;
        };
        first.meaning = Meaning::Disputed;
        let first = first.span;
        let import_of = |file| self.imports.iter().find(|i| i.library.name.span.file == file);
        let text = &name.text;
        let error = match (import_of(first.file), import_of(name.span.file)) {
            (Some(one), Some(other)) if first.file != name.span.file => {
                let (a, b) = (&one.library.name.text, &other.library.name.text);
                let message = format!("the libraries `{a}` and `{b}` both declare `{text}`");
                Diagnostic::error("library-clash", message)
                    .at(other.span, "imported here")
                    .at(first, format!("declared in `{a}`"))
                    .at(name.span, format!("declared in `{b}`"))
                    .help("import only one of them, and declare what you need of the other")
            }
            (Some(import), None) => declared_twice(name, first).help(format!(
                "the library `{}` declares it too; rename yours",
                import.library.name.text
            )),
            _ => declared_twice(name, first),
        };
        self.recorder.report(error);
    }

    fn types(&mut self, all: &[&tree::Declaration]) {
        let mut composed = Vec::new();
        for declaration in all {
            let (name, params, signature, of) = match &declaration.kind {
                DeclarationKind::Type { name, params, synonym } => {
                    let signature = signature::of_type(name, params, synonym.as_ref());
                    (name, params, signature, synonym.as_ref().map(Composition::Synonym))
                }
                DeclarationKind::Datatype(it) => {
                    let of = (!datatypes::is_enum(it)).then_some(Composition::Datatype(it));
                    (&it.name, &it.params, signature::of_datatype(it), of)
                }
                _ => continue,
            };
            let arity = params.len();
            self.recorder.declare(name, Kind::Type, signature, &declaration.doc);
            self.enter(Namespace::Type, name, Meaning::Constructor { arity });
            if let Some(of) = of {
                composed.push(Composed { name, params, of });
                continue;
            }
            let is_enum = matches!(declaration.kind, DeclarationKind::Datatype(_));
            self.spec.types.push(TypeDeclaration { name: name.text.clone(), arity, is_enum });
            if let DeclarationKind::Datatype(enumeration) = &declaration.kind {
                self.enumeration(enumeration);
            }
        }
        self.expand(&composed);
    }

    /// Expands each type once, after those that it mentions.
    fn expand(&mut self, types: &[Composed]) {
        let places: FxHashMap<&str, usize> =
            types.iter().enumerate().map(|(at, it)| (it.name.text.as_str(), at)).collect();
        let mentioned = |Composed { params, of, .. }: &Composed| {
            let parts = match of {
                Composition::Synonym(body) => vec![*body],
                Composition::Datatype(it) => {
                    it.constructors.iter().flat_map(|it| &it.fields).map(|it| &it.ty).collect()
                }
            };
            let names = parts.into_iter().flat_map(|part| free_names(part, params));
            names.filter_map(|name| places.get(name).copied()).collect()
        };
        let mentions: Vec<Vec<usize>> = types.iter().map(mentioned).collect();
        for group in graph::components(&mentions) {
            if graph::is_cycle(&group, &mentions) {
                let names: Vec<_> = group.iter().map(|&at| types[at].name).collect();
                self.recorder.report(cyclic_types(&names));
                names.iter().for_each(|name| self.redefine_type(name, Meaning::Disputed));
            }
            for Composed { name, params, of } in group.iter().map(|&at| &types[at]) {
                let (params, body) = match of {
                    Composition::Datatype(datatype) => self.datatype(datatype),
                    Composition::Synonym(body) => {
                        let mut checker = self.checker(SIGNATURE);
                        (checker.bind_type_params(params), checker.resolve_type(body))
                    }
                };
                self.redefine_type(name, Meaning::Synonym { params, body });
            }
        }
    }

    fn redefine_type(&mut self, name: &Name, meaning: Meaning) {
        if let Some(entry) = self.scope.names_mut(Namespace::Type).get_mut(&name.text)
            && !matches!(entry.meaning, Meaning::Disputed)
        {
            entry.meaning = meaning;
        }
    }

    fn constant(&mut self, binding: &tree::Binding, unique: bool, doc: &str) {
        let name = &binding.name;
        let mut checker = self.checker(SIGNATURE);
        let ty = checker.resolve_type(&binding.ty);
        self.recorder.declare(name, Kind::Constant, signature::of_constant(binding, unique), doc);
        self.enter(Namespace::Value, name, Meaning::Constant(self.spec.constants.next_key()));
        self.spec.constants.push(Constant { name: name.text.clone(), ty, unique, span: name.span });
    }

    fn variable(&mut self, binding: &tree::Binding) {
        let name = &binding.name;
        let mut checker = self.checker(SIGNATURE);
        checker.refuse_where(binding, "move the condition to `@invariant`, where it is proved");
        let ty = checker.resolve_type(&binding.ty);
        let signature = format!("var {}: {}", name.text, written(&binding.ty));
        self.recorder.declare(name, Kind::Variable, signature, "");
        self.enter(Namespace::Value, name, Meaning::Variable(self.spec.variables.next_key()));
        // `equalities` chooses the real one, once every function is known.
        let equality = Expr::bool(true);
        self.spec.variables.push(Variable {
            name: name.text.clone(),
            ty,
            equality,
            span: name.span,
        });
    }

    fn axiom(&mut self, axiom: &tree::Expr, place: &'static str) {
        let axiom = self.checker(StateAccess::Stateless(place)).clause(axiom, Some(&Type::Bool));
        self.spec.axioms.extend(axiom);
    }

    pub(super) fn signature(&mut self, function: &tree::Function, doc: &str) {
        let name = &function.name;
        let mut checker = self.checker(SIGNATURE);
        let type_params = checker.bind_type_params(&function.type_params);
        checker.require_distinct(function.params.iter().filter_map(|(name, _)| name.as_ref()));
        let mut params = Vec::new();
        for (at, (name, ty)) in function.params.iter().enumerate() {
            let resolved = checker.resolve_type(ty);
            if let Some(name) = name {
                let text = format!("{}: {}", name.text, written(ty));
                checker.recorder.declare(name, Kind::Parameter, text, "");
                params.push(Local::new(&name.text, resolved, name.span));
            } else {
                params.push(Local::new(format!("_{}", at + 1), resolved, ty.span));
            }
        }
        let mut result = checker.resolve_type(&function.result);
        let types = params.iter().map(|param| param.ty.clone()).chain([result.clone()]);
        let (names, place) = (&function.type_params, "the function's parameters or result");
        if checker.in_order_of_use(&type_params, names, &types.collect_vec(), place).is_none() {
            result = BROKEN;
        }
        self.recorder.declare(name, Kind::Function, signature::of_function(function), doc);
        self.enter(Namespace::Function, name, Meaning::Function(self.spec.functions.next_key()));
        let (name, span, definition) = (name.text.clone(), name.span, Definition::Open);
        let (member, state) = (None, Vec::new());
        self.spec.functions.push(Function {
            name,
            type_params,
            params,
            result,
            definition,
            member,
            state,
            span,
        });
    }

    pub(super) fn define(&mut self, id: FunctionId, source: &tree::Function, place: StateAccess) {
        let function = self.spec.functions[id].clone();
        match sums::is_declared_sum(source, &function) {
            Ok(true) => self.spec.functions[id].definition = Definition::Sum,
            Ok(false) => {}
            Err(error) => self.recorder.report(*error),
        }
        let Some(body) = &source.body else { return };
        let mut checker = self.checker(place);
        let spans = source.type_params.iter().map(|name| name.span);
        checker.type_vars = function.type_params.iter().cloned().zip(spans).collect();
        for (param, _) in function.params.iter().zip(&source.params).filter(|(_, p)| p.0.is_some())
        {
            checker.bind(&param.name, param.expr());
        }
        if let Some(body) = checker.clause(body, Some(&function.result)) {
            self.spec.functions[id].definition = Definition::Body(body);
        }
    }
}

/// The names in `ty` that neither `bound` nor a map inside it binds.
fn free_names<'a>(ty: &'a tree::Type, bound: &[Name]) -> Vec<&'a str> {
    let mut names = match &ty.kind {
        TypeKind::Bool | TypeKind::Int | TypeKind::Real => Vec::new(),
        TypeKind::Named(name, args) => {
            args.iter().flat_map(|arg| free_names(arg, &[])).chain([name.text.as_str()]).collect()
        }
        TypeKind::Map { params, keys, value } => {
            keys.iter().chain([&**value]).flat_map(|part| free_names(part, params)).collect()
        }
    };
    names.retain(|name| bound.iter().all(|param| param.text != *name));
    names
}

fn cyclic_types(names: &[&Name]) -> Diagnostic {
    const MOST_SHOWN: usize = 5;
    let message = format!("the type `{}` is defined in terms of itself", names[0].text);
    let error = Diagnostic::error("cyclic-type", message)
        .help("declare an opaque type, as in `type Node;`, and keep its contents in maps");
    names.iter().take(MOST_SHOWN).fold(error, |error, name| error.at(name.span, "on the cycle"))
}
