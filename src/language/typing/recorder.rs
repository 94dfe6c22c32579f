//! What checking yields beside the spec: diagnostics, and the uses of names.

use rustc_hash::FxHashSet;

use super::index::{Declaration, DeclarationKind, Index};
use super::unknown::{self, Export, Unknown};
use crate::language::syntax::tree::{Name, SpecFile};
use crate::text::diagnostic::Diagnostic;
use crate::text::source::Span;

#[derive(Default)]
pub(super) struct Recorder {
    diagnostics: Vec<Diagnostic>,
    /// Kept apart until the end, since several may have one cause.
    pub unknowns: Vec<Unknown>,
    declarations: Vec<Declaration>,
    uses: Vec<(Span, Span)>,
}

impl Recorder {
    pub fn new(diagnostics: Vec<Diagnostic>) -> Recorder {
        Recorder { diagnostics, ..Recorder::default() }
    }

    pub fn has_errors(&self) -> bool {
        !self.unknowns.is_empty() || self.diagnostics.iter().any(Diagnostic::is_error)
    }

    pub fn report(&mut self, diagnostic: Diagnostic) {
        self.diagnostics.push(diagnostic);
    }

    pub fn declare(&mut self, name: &Name, kind: DeclarationKind, signature: String, doc: &str) {
        let (name, span, doc) = (name.text.clone(), name.span, doc.to_owned());
        self.declarations.push(Declaration { name, kind, span, signature, doc });
    }

    pub fn refer(&mut self, from: Span, declaration: Span) {
        self.uses.push((from, declaration));
    }

    /// Forgets the unknown names that an earlier error may explain.
    pub fn excuse<'a>(&mut self, skipped: impl Iterator<Item = &'a String>, lacks_library: bool) {
        let skipped: FxHashSet<_> = skipped.collect();
        self.unknowns.retain(|unknown| {
            let may_be_imported = lacks_library && unknown.near.is_none();
            !may_be_imported && !skipped.contains(&unknown.name.text)
        });
    }

    pub fn finish(
        self,
        file: &SpecFile,
        exports: &dyn Fn() -> Vec<Export>,
    ) -> (Vec<Diagnostic>, Index) {
        let Recorder { mut diagnostics, unknowns, declarations, uses } = self;
        if !unknowns.is_empty() {
            diagnostics.extend(unknown::explain(unknowns, file, &exports()));
        }
        let place = |found: &Diagnostic| found.span().map(|span| (span.file, span.start));
        diagnostics.sort_by_key(|found| (found.labels.is_empty(), place(found)));
        // `a, b: T` checks `T` twice, and an `@equals` is checked for each of its variables.
        let mut seen = FxHashSet::default();
        diagnostics.retain(|found| seen.insert((found.span(), found.message.clone())));
        (diagnostics, Index::new(declarations, uses))
    }
}

/// The error for a second declaration of `name`.
pub(super) fn declared_twice(name: &Name, first: Span) -> Diagnostic {
    Diagnostic::error("duplicate-name", format!("`{}` is declared twice", name.text))
        .at(name.span, "declared again here")
        .at(first, "first declared here")
        .help("rename one of them, or remove it")
}
