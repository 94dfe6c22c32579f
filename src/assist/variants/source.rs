//! The text that edits are made to.

use super::edit::Edit;
use crate::language::load::{self, Libraries};
use crate::language::syntax::tree::{Section, SpecFile};
use crate::spec::{Operation, OperationId, Spec};
use crate::text::source::FileId;

/// Another text of the same spec, such as an earlier draft.
pub struct SpecVersion {
    pub name: String,
    pub text: String,
}

/// A valid spec with its text.
#[derive(Clone, Copy)]
pub struct EditableSpec<'a> {
    pub spec: &'a Spec,
    pub syntax: &'a SpecFile,
    pub libraries: &'a Libraries,
}

impl<'a> EditableSpec<'a> {
    pub fn name(&self) -> &'a str {
        &self.spec.sources.file(FileId::default()).name
    }

    pub fn text(&self) -> &'a str {
        &self.spec.sources.file(FileId::default()).text
    }

    /// The spec of another text, if that is valid.
    pub fn load(&self, text: &str) -> Option<Spec> {
        load::load_text(self.name(), text, self.libraries).spec
    }

    /// The operation that an edit is in, unless it comes before them all.
    pub fn operation_of(&self, edit: &Edit) -> Option<OperationId> {
        let (range, _) = edit.splices.first()?;
        self.syntax
            .operations
            .iter()
            .rposition(|it| it.span.range().start < range.start)
            .map(OperationId::new)
    }

    /// Reads a `procedure` among this spec's declarations, which is much quicker than to read all
    /// the spec again. Its spans mean nothing.
    pub fn operation(&self, procedure: &str) -> Option<Operation> {
        let (_, end) = self.syntax.sections.iter().find(|(it, _)| *it >= Section::Invariant)?;
        let declarations = &self.text()[..end.range().start];
        self.load(&format!("{declarations}@operations {procedure}"))?.operations.pop()
    }
}

/// The spec with another definition of one operation.
pub fn with_operation(spec: &Spec, id: OperationId, operation: Operation) -> Spec {
    let mut variant = spec.clone();
    variant.operations[id] = operation;
    variant
}
