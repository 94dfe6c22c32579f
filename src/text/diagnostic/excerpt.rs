//! The lines that a diagnostic quotes, made harmless and cut to a readable width.

use std::collections::BTreeMap;
use std::ops::Range;

use codespan_reporting::files::{Error, Files};

use super::Label;
use super::render::{harmless, printable};
use crate::text::source::{FileId, SourceFile, Sources, Span};

/// A line of more characters is shown only near its labels.
const MAX_WIDTH: usize = 120;
/// How many bytes of a long line are kept outside a label's end, and inside it.
const OUTSIDE: usize = 24;
const INSIDE: usize = 36;
/// How many lines codespan may show next to a label's first or last line.
const CONTEXT_LINES: usize = 4;

/// Stands in for the files, with their true names, lines and columns.
pub struct Excerpts<'s> {
    sources: &'s Sources,
    files: BTreeMap<FileId, Excerpt>,
}

#[derive(Default)]
struct Excerpt {
    text: String,
    /// Where in `text` each quoted line of the file is.
    lines: BTreeMap<usize, Range<usize>>,
    /// Each quoted character's offset in the file, and in `text`.
    offsets: Vec<(usize, usize)>,
}

impl<'s> Excerpts<'s> {
    pub fn around(labels: &[Label], sources: &'s Sources) -> Excerpts<'s> {
        let mut ranges: BTreeMap<FileId, Vec<Range<usize>>> = BTreeMap::new();
        for label in labels.iter().filter(|label| sources.contains(label.span)) {
            ranges.entry(label.span.file).or_default().push(label.span.range());
        }
        let quote = |(id, ranges): (FileId, Vec<_>)| (id, Excerpt::new(sources.file(id), &ranges));
        Excerpts { sources, files: ranges.into_iter().map(quote).collect() }
    }

    /// Where the span of one of the labels has moved to.
    pub fn range(&self, span: Span) -> Option<Range<usize>> {
        let offsets = &self.files.get(&span.file)?.offsets;
        let moved = |offset: u32| {
            let index = offsets.binary_search_by_key(&(offset as usize), |&(from, _)| from);
            index.ok().map(|index| offsets[index].1)
        };
        Some(moved(span.start)?..moved(span.end)?)
    }

    fn excerpt(&self, id: FileId) -> Result<&Excerpt, Error> {
        self.files.get(&id).ok_or(Error::FileMissing)
    }
}

impl Excerpt {
    fn new(file: &SourceFile, labels: &[Range<usize>]) -> Excerpt {
        let starts = file.line_starts();
        let mut excerpt = Excerpt::default();
        let mut lines: Vec<usize> = labels
            .iter()
            .flat_map(|label| [label.start, label.end])
            .map(|offset| starts.partition_point(|&start| start <= offset) - 1)
            .flat_map(|line| line.saturating_sub(CONTEXT_LINES)..=line + CONTEXT_LINES)
            .filter(|&line| line < starts.len())
            .collect();
        lines.sort_unstable();
        lines.dedup();
        for line in lines {
            let end = starts.get(line + 1).map_or(file.text.len(), |next| next - 1);
            let start = excerpt.text.len();
            excerpt.quote(&file.text, starts[line]..end, labels);
            excerpt.lines.insert(line, start..excerpt.text.len());
        }
        excerpt
    }

    fn quote(&mut self, text: &str, line: Range<usize>, labels: &[Range<usize>]) {
        let mut quoted_to = line.start;
        for window in windows(text, &line, labels) {
            if window.start > quoted_to {
                self.text.push('…');
            }
            for offset in window.start.max(quoted_to)..window.end.min(line.end) {
                if let Some(c) = text.get(offset..).and_then(|rest| rest.chars().next()) {
                    self.offsets.push((offset, self.text.len()));
                    self.text.push(harmless(c));
                    quoted_to = offset + c.len_utf8();
                }
            }
        }
        if quoted_to < line.end {
            self.text.push('…');
        }
        self.offsets.push((line.end, self.text.len()));
        self.text.push('\n');
    }
}

/// The parts of a line to show, in order. They may overlap.
fn windows(text: &str, line: &Range<usize>, labels: &[Range<usize>]) -> Vec<Range<usize>> {
    if text[line.clone()].chars().nth(MAX_WIDTH).is_none() {
        return vec![line.clone()];
    }
    let mut windows: Vec<_> = labels
        .iter()
        .flat_map(|label| [(label.start, OUTSIDE, INSIDE), (label.end, INSIDE, OUTSIDE)])
        .filter(|(offset, ..)| (line.start..=line.end).contains(offset))
        .map(|(offset, before, after)| offset.saturating_sub(before)..offset + after)
        .collect();
    if windows.is_empty() {
        windows.push(line.start..line.start + OUTSIDE + 2 * INSIDE);
    }
    windows.sort_by_key(|window| window.start);
    windows
}

impl<'a> Files<'a> for Excerpts<'_> {
    type FileId = FileId;
    type Name = String;
    type Source = &'a str;

    fn name(&'a self, id: FileId) -> Result<String, Error> {
        Ok(printable(&self.sources.file(id).name))
    }

    fn source(&'a self, id: FileId) -> Result<&'a str, Error> {
        Ok(&self.excerpt(id)?.text)
    }

    fn line_index(&'a self, id: FileId, offset: usize) -> Result<usize, Error> {
        let line = self.excerpt(id)?.lines.iter().find(|(_, range)| range.contains(&offset));
        line.map(|(index, _)| *index).ok_or(Error::FileMissing)
    }

    fn line_range(&'a self, id: FileId, line: usize) -> Result<Range<usize>, Error> {
        Ok(self.excerpt(id)?.lines.get(&line).cloned().unwrap_or_default())
    }

    fn column_number(&'a self, id: FileId, _line: usize, offset: usize) -> Result<usize, Error> {
        let found = self.excerpt(id)?.offsets.iter().find(|&&(_, to)| to == offset);
        let &(from, _) = found.ok_or(Error::FileMissing)?;
        Ok(self.sources.position(Span::new(id, from..from)).1)
    }
}
