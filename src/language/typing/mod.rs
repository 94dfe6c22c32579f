//! Syntax tree to typed spec: resolves names, infers types, and checks what a solver cannot.

mod apply;
mod attributes;
mod body;
mod checker;
mod coordination;
mod datatypes;
mod declarations;
mod definitions;
mod equals;
mod expr;
mod fields;
mod graph;
mod index;
mod limits;
mod map_axioms;
mod operations;
mod recorder;
mod scope;
pub mod signature;
mod state_functions;
mod sums;
mod termination;
mod types;
mod unify;
mod unknown;

use itertools::Itertools;

pub use index::{Declaration, DeclarationKind, Index};
pub use scope::{Context, Namespace, Scope};
pub use unknown::{Export, nearest};

use crate::language::syntax::tree::{LibraryFile, Section, SpecFile};
use crate::spec::{
    Definition, Expr, ExprKind, FunctionId, InvariantClause, Operation, Spec, Store, Universe,
};
use crate::text::diagnostic::{Diagnostic, printable};
use crate::text::source::{Sources, Span};
use checker::{StateAccess, TypeChecker};
use recorder::Recorder;

/// A library, and where the spec names it.
pub struct Import {
    pub library: LibraryFile,
    pub span: Span,
}

pub struct TypingInput<'a> {
    pub file: &'a SpecFile,
    pub imports: &'a [Import],
    /// Whether an import has failed, so that any unknown name may be a consequence.
    pub lacks_library: bool,
    /// What reading and parsing have found.
    pub diagnostics: Vec<Diagnostic>,
    /// What every available library declares. Asked for only if some name is unknown.
    pub exports: &'a dyn Fn() -> Vec<Export>,
}

pub struct TypedSpec {
    /// Incomplete if there is an error.
    pub spec: Spec,
    pub scope: Scope,
    pub index: Index,
    /// In source order.
    pub diagnostics: Vec<Diagnostic>,
}

/// The spec and its scope while they grow. A clause with an error is left out of the spec.
struct Builder<'a> {
    file: &'a SpecFile,
    imports: &'a [Import],
    spec: Spec,
    scope: Scope,
    recorder: Recorder,
}

pub fn check(sources: Sources, input: TypingInput) -> TypedSpec {
    let TypingInput { file, imports, lacks_library, diagnostics, exports } = input;
    let was_broken = diagnostics.iter().any(Diagnostic::is_error);
    let mut builder = Builder {
        file,
        imports,
        spec: Spec { sources, ..Spec::default() },
        scope: Scope::default(),
        recorder: Recorder::new(diagnostics),
    };
    builder.attributes();
    builder.declarations();
    builder.equalities();
    builder.state_conditions();
    builder.operations();
    definitions::turn_into_bodies(&mut builder.spec);
    builder.calls();

    let Builder { spec, scope, mut recorder, .. } = builder;
    if was_broken {
        let skipped = imports.iter().flat_map(|import| &import.library.skipped_names);
        recorder.excuse(skipped.chain(&file.skipped_names), lacks_library);
    }
    let (diagnostics, index) = recorder.finish(file, exports);
    TypedSpec { spec, scope, index, diagnostics }
}

impl Builder<'_> {
    fn checker(&mut self, place: StateAccess) -> TypeChecker<'_> {
        TypeChecker::new(&self.scope, &self.spec, &mut self.recorder, place)
    }

    fn attributes(&mut self) {
        let imported = self.imports.iter().flat_map(|import| &import.library.attributes);
        let all = self.file.attributes.iter().chain(imported);
        for objection in all.filter_map(|(name, site)| attributes::objection(name, *site)) {
            self.recorder.report(objection);
        }
    }

    fn state_conditions(&mut self) {
        let file = self.file;
        let mut checker = self.checker(StateAccess::State);
        let store = file.store.as_ref().and_then(|name| checker.store(name, &Store::ALL));
        let written = file.invariant.iter().zip(&file.invariant_attributes);
        let clauses = written.map(|(clause, (span, attributes))| InvariantClause {
            conjuncts: checker.conjuncts([clause]),
            is_enforced: attributes::find(attributes, "enforced").is_some(),
            span: *span,
        });
        let clauses = clauses.collect_vec();
        self.spec.store = store.unwrap_or_default();
        self.spec.invariant = clauses.iter().flat_map(|it| it.conjuncts.clone()).collect();
        self.spec.invariant_clauses = clauses;
        let one_line = |name: &str| printable(&name.split_whitespace().join(" "));
        let names = file.invariant_names.iter().map(|(span, name)| (*span, one_line(name)));
        self.spec.invariant_names = names.collect();
        if file.sections.iter().any(|(section, _)| *section == Section::Start) {
            self.spec.start = Some(self.checker(StateAccess::State).conjuncts(&file.start));
        }
    }

    /// The checks that follow calls from one function into another.
    fn calls(&mut self) {
        let Builder { spec, scope, recorder, .. } = self;
        let edges = |body| callees(body).into_iter().map(FunctionId::index).collect();
        let callees: Vec<Vec<_>> =
            spec.functions.iter().map(|f| f.body().map(edges).unwrap_or_default()).collect();
        let components = graph::components(&callees);
        let ids = |group: &Vec<usize>| Vec::from_iter(group.iter().copied().map(FunctionId::new));
        let groups: Vec<_> = components.iter().map(ids).collect();
        let cycles: Vec<_> =
            components.iter().filter(|g| graph::is_cycle(g, &callees)).map(ids).collect();
        for &id in cycles.iter().flatten() {
            if let Definition::Body(body) = &spec.functions[id].definition {
                spec.functions[id].definition = Definition::Recursive(body.clone());
            }
        }
        let order = groups.concat();

        scope.sums = sums::Sums::of(spec, &groups, recorder);
        clauses(spec).for_each(|clause| scope.sums.check(spec, clause, recorder));
        scope.costs = limits::Costs::of(spec, &order, recorder);
        if scope.costs.admit(clauses(spec), recorder) {
            for cycle in cycles {
                if let Err(diagnostic) = termination::check(spec, &cycle) {
                    recorder.report(*diagnostic);
                }
            }
        }
        map_axioms::move_to_invariant(spec, &order, recorder);
        if !recorder.has_errors()
            && let Some(span) = Universe::of(spec).excess
        {
            recorder.report(limits::too_many_instances(span));
        }
    }
}

fn callees(body: &Expr) -> Vec<FunctionId> {
    let mut found = Vec::new();
    body.walk(&mut |part| {
        if let ExprKind::Call { function, .. } = part.kind {
            found.push(function);
        }
    });
    found
}

/// Every expression of the spec outside its functions.
fn clauses(spec: &Spec) -> impl Iterator<Item = &Expr> {
    let operations = spec.operations.iter().flat_map(Operation::conditions);
    spec.axioms
        .iter()
        .chain(spec.variables.iter().map(|variable| &variable.equality))
        .chain(&spec.invariant)
        .chain(spec.start.iter().flatten())
        .chain(operations)
        .chain(spec.locks.holds.iter().flat_map(|hold| hold.key.exprs()))
        .chain(spec.examples.iter().flat_map(|example| example.expressions()))
}
