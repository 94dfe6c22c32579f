//! One valid text of the spec, on the way from the old design to a new one.

use std::ops::Range;
use std::sync::Arc;

use crate::assist::variants::EditableSpec;
use crate::language::load::{Libraries, load_text};
use crate::language::syntax::splice::{self, Splice};
use crate::language::syntax::tree::{Procedure, Section, SpecFile};
use crate::spec::{Expr, OperationId, Spec, Time, print};
use crate::text::source::{FileId, Span};

#[derive(Clone)]
pub struct Version<'a> {
    pub spec: Arc<Spec>,
    pub syntax: Arc<SpecFile>,
    libraries: &'a Libraries,
}

impl<'a> Version<'a> {
    pub fn of(EditableSpec { spec, syntax, libraries }: EditableSpec<'a>) -> Version<'a> {
        Version { spec: Arc::new(spec.clone()), syntax: Arc::new(syntax.clone()), libraries }
    }

    pub fn text(&self) -> &str {
        &self.spec.sources.file(FileId::default()).text
    }

    pub fn at(&self, span: Span) -> &str {
        self.spec.sources.text(span)
    }

    /// `None` unless it is valid.
    pub fn with_text(&self, text: &str) -> Option<Version<'a>> {
        let loaded =
            load_text(&self.spec.sources.file(FileId::default()).name, text, self.libraries);
        Some(Version { spec: Arc::new(loaded.spec?), syntax: Arc::new(loaded.syntax), ..*self })
    }

    pub fn edited(&self, splices: &[Splice]) -> Option<Version<'a>> {
        self.with_text(&splice::apply(self.text(), 0..self.text().len(), splices))
    }

    pub fn procedure(&self, id: OperationId) -> &Procedure {
        &self.syntax.operations[id.index()]
    }

    pub fn name(&self, id: OperationId) -> &str {
        &self.spec.operations[id].name
    }

    /// An expression of an operation, as a clause or a statement has it.
    pub fn show(&self, id: OperationId, expr: &Expr) -> String {
        print::clause(&self.spec, id, &expr.read_at(Time::Now))
    }

    pub fn has_section(&self, section: Section) -> bool {
        self.syntax.sections.iter().any(|(it, _)| *it == section)
    }

    /// Where a section ends, or would stand. Comments just above the next one belong to that.
    pub fn end_of(&self, section: Section) -> usize {
        let sections = &self.syntax.sections;
        let next = match sections.iter().rposition(|(it, _)| *it == section) {
            Some(at) => sections.get(at + 1),
            None => sections.iter().find(|(it, _)| *it > section),
        };
        let mut before =
            self.text()[..next.map_or(self.text().len(), |it| it.1.range().start)].trim_end();
        while let Some((rest, last)) = before.rsplit_once('\n')
            && last.trim_start().starts_with("//")
            && self.has_section(section)
        {
            before = rest.trim_end();
        }
        before.len()
    }

    /// The inside of the first parentheses from `start` on.
    pub fn parenthesised(&self, start: usize) -> Range<usize> {
        let open = start + self.text()[start..].find('(').map_or(0, |at| at + 1);
        let mut depth = 1;
        let length = self.text()[open..].find(|it| {
            depth += i32::from(it == '(') - i32::from(it == ')');
            depth == 0
        });
        open..open + length.unwrap_or(0)
    }

    /// A name like `hint` that the text does not have.
    pub fn unused(&self, hint: &str) -> String {
        let words = || {
            self.text().lines().flat_map(|line| {
                let code = line.split("//").next().unwrap_or_default();
                code.split(|it: char| !it.is_alphanumeric() && it != '_')
            })
        };
        let hint = String::from_iter(hint.chars().filter(|it| it.is_alphanumeric() || *it == '_'));
        let mut names = std::iter::once(hint.clone()).chain((2..).map(|at| format!("{hint}{at}")));
        names.find(|name| words().all(|word| word != name)).unwrap_or_default()
    }
}
