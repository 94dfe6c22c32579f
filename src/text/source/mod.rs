//! The texts that a run has read, and positions in them.

mod file;
mod rewrite;
mod write;

use std::ops::Range;
use std::sync::Arc;

pub use file::{MAX_FILE_SIZE, decode, read, read_with_bytes};
pub use rewrite::with_text;
pub use write::{folder_of, follow_links, write_whole};

/// Names one text in [`Sources`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FileId(pub u32);

/// A range of bytes in a decoded text. The default span is empty and marks generated terms.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    pub file: FileId,
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn new(file: FileId, range: Range<usize>) -> Span {
        Span { file, start: range.start as u32, end: range.end as u32 }
    }

    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    pub fn is_empty(self) -> bool {
        self.start == self.end
    }

    /// From the start of this span to the end of `last`.
    pub fn to(self, last: Span) -> Span {
        Span { end: last.end, ..self }
    }
}

/// A decoded text whose lines end in `\n`.
#[derive(Debug)]
pub struct SourceFile {
    /// What messages call the file.
    pub name: String,
    pub text: String,
    line_starts: Vec<usize>,
}

impl SourceFile {
    /// The byte offset at which each line starts.
    pub fn line_starts(&self) -> &[usize] {
        &self.line_starts
    }
}

/// Every text of one run. The first is the spec.
#[derive(Clone, Debug, Default)]
pub struct Sources {
    files: Vec<Arc<SourceFile>>,
}

impl Sources {
    pub fn add(&mut self, name: impl Into<String>, text: impl Into<String>) -> FileId {
        let text = text.into();
        let line_starts =
            std::iter::once(0).chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        self.files.push(Arc::new(SourceFile { name: name.into(), text, line_starts }));
        FileId(self.files.len() as u32 - 1)
    }

    pub fn file(&self, id: FileId) -> &SourceFile {
        &self.files[id.0 as usize]
    }

    /// Whether `span` is a range of whole characters in one of these texts.
    pub fn contains(&self, span: Span) -> bool {
        let file = self.files.get(span.file.0 as usize);
        file.is_some_and(|file| file.text.get(span.range()).is_some())
    }

    /// Widens a span that begins or ends inside a character.
    pub fn to_whole_characters(&self, span: Span) -> Span {
        let (text, Range { start, end }) = (&self.file(span.file).text, span.range());
        let start = (0..=start).rfind(|&at| text.is_char_boundary(at)).unwrap_or(0);
        let end = (end..text.len()).find(|&at| text.is_char_boundary(at)).unwrap_or(text.len());
        Span::new(span.file, start..end)
    }

    pub fn text(&self, span: Span) -> &str {
        self.file(span.file).text.get(span.range()).unwrap_or_default()
    }

    /// The line and the column, in characters, at which `span` starts. Both count from 1.
    pub fn position(&self, span: Span) -> (usize, usize) {
        let file = self.file(span.file);
        let start = span.start as usize;
        let line = file.line_starts.partition_point(|&at| at <= start);
        let before = file.text.get(file.line_starts[line - 1]..start).unwrap_or_default();
        (line, before.chars().count() + 1)
    }
}
