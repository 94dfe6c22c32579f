//! A text that is open in the editor, and what is known of it without a solver.

use std::panic::{AssertUnwindSafe, catch_unwind};

use lsp_types::{Location, Position, Range, TextEdit, Uri};

use super::{LibraryFiles, library, positions};
use crate::language::load::{self, Libraries, Loaded};
use crate::language::syntax::tree::Section;
use crate::language::typing::{Declaration, DeclarationKind};
use crate::text::diagnostic::Diagnostic;
use crate::text::source::{self, FileId, SourceFile, Sources, Span};

/// The document's own text, among its sources.
pub const OWN: FileId = FileId(0);

pub struct Document {
    pub uri: Uri,
    pub version: i32,
    /// As the editor has it. In `loaded`, every line ends in `\n`.
    pub text: String,
    pub loaded: Loaded,
    pub is_library: bool,
    /// The extent of each declaration, operation and example that parses, in order.
    pub items: Vec<Span>,
}

impl Document {
    pub fn new(uri: Uri, version: i32, text: String, libraries: &Libraries) -> Document {
        let (name, plain) = (uri.as_str(), text.replace("\r\n", "\n").replace('\r', "\n"));
        let read = || {
            let loaded = load::load_text(name, &plain, libraries);
            if loaded.diagnostics.iter().any(|found| found.code == "library-as-spec") {
                let (loaded, tree) = library::load(name, &plain, libraries);
                let declarations = tree.iter().flat_map(|tree| &tree.declarations);
                return (loaded, true, declarations.map(|item| item.span).collect());
            }
            let file = &loaded.syntax;
            let items = (file.init.iter().chain(&file.state_functions).map(|item| item.span))
                .chain(file.operations.iter().map(|item| item.span))
                .chain(file.examples.iter().map(|item| item.span))
                .collect();
            (loaded, false, items)
        };
        let bug = |_| Diagnostic::error("unreadable-file", "cec has a bug, and cannot read this");
        let (loaded, is_library, items) = source::decode(text.as_bytes())
            .and_then(|_| catch_unwind(AssertUnwindSafe(read)).map_err(bug))
            .unwrap_or_else(|error| (unread(name, &plain, error), false, Vec::new()));
        Document { uri, version, text, loaded, is_library, items }
    }

    pub fn file(&self) -> &SourceFile {
        self.loaded.sources.file(OWN)
    }

    pub fn errors(&self) -> usize {
        self.loaded.diagnostics.iter().filter(|found| found.is_error()).count()
    }

    pub fn offset(&self, position: Position) -> usize {
        positions::offset(self.file(), position)
    }

    pub fn range(&self, span: Span) -> Range {
        positions::range(&self.loaded.sources, span)
    }

    /// `None` unless `span` is in the document or in one of its libraries.
    pub fn location(&self, span: Span, library_files: &LibraryFiles) -> Option<Location> {
        let uri = match span.file {
            _ if !self.loaded.sources.contains(span) => return None,
            OWN => self.uri.clone(),
            library => library_files.uri(&self.loaded.sources.file(library).name)?,
        };
        Some(Location::new(uri, self.range(span)))
    }

    /// New lines end as the document's do.
    pub fn edit(&self, span: Span, text: &str) -> TextEdit {
        let line_end = if self.text.contains("\r\n") { "\r\n" } else { "\n" };
        TextEdit::new(self.range(span), text.replace('\n', line_end))
    }

    pub fn heading(&self, section: Section) -> Option<Span> {
        let sections = &self.loaded.syntax.sections;
        sections.iter().find(|(found, _)| *found == section).map(|(_, heading)| *heading)
    }

    /// The name at or just before `position`, and the place of its declaration in the index.
    pub fn name_at(&self, position: Position) -> Option<(Span, usize)> {
        let offset = self.offset(position);
        let touching = self.names().filter(|(span, _)| touches(*span, offset));
        touching.max_by_key(|(span, _)| span.start)
    }

    /// Each declared name and each use, with the place of its declaration in the index.
    pub fn names(&self) -> impl Iterator<Item = (Span, usize)> {
        let index = &self.loaded.index;
        let declared = index.declarations.iter().map(|declaration| declaration.span).zip(0..);
        declared.chain(index.references.iter().copied())
    }

    pub fn declaration(&self, at: usize) -> &Declaration {
        &self.loaded.index.declarations[at]
    }
}

/// Whether a cursor at `offset` of the document is in `span`, or at either end of it.
pub fn touches(span: Span, offset: usize) -> bool {
    span.file == OWN && (span.start as usize..=span.end as usize).contains(&offset)
}

pub fn is_global(declaration: &Declaration) -> bool {
    use DeclarationKind::{Local, Parameter, TypeParameter};
    !matches!(declaration.kind, Local | Parameter | TypeParameter)
}

fn unread(name: &str, text: &str, error: Diagnostic) -> Loaded {
    let mut sources = Sources::default();
    sources.add(name, text);
    Loaded {
        sources,
        diagnostics: vec![error],
        spec: None,
        syntax: Default::default(),
        index: Default::default(),
        scope: Default::default(),
    }
}
