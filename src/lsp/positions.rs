//! Between byte offsets and the protocol's positions, whose columns count UTF-16 units.

use lsp_types::{Position, Range};

use crate::text::source::{SourceFile, Sources, Span};

pub fn position(file: &SourceFile, offset: usize) -> Position {
    let offset = offset.min(file.text.len());
    let line = file.line_starts().partition_point(|&start| start <= offset) - 1;
    let before = file.text.get(file.line_starts()[line]..offset).unwrap_or_default();
    Position::new(line as u32, before.encode_utf16().count() as u32)
}

pub fn range(sources: &Sources, span: Span) -> Range {
    let file = sources.file(span.file);
    Range::new(position(file, span.start as usize), position(file, span.end as usize))
}

/// A position past the end of its line or of the text means that end.
pub fn offset(file: &SourceFile, position: Position) -> usize {
    let Some(&start) = file.line_starts().get(position.line as usize) else {
        return file.text.len();
    };
    let mut units = 0;
    let reached = file.text[start..].find(|character: char| {
        units += character.len_utf16();
        character == '\n' || units > position.character as usize
    });
    reached.map_or(file.text.len(), |length| start + length)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_count_utf16_units() {
        let mut sources = Sources::default();
        let id = sources.add("text", "é𝑥∀z\nlast");
        let file = sources.file(id);
        for (at, line, column) in [(0, 0, 0), (2, 0, 1), (6, 0, 3), (9, 0, 4), (11, 1, 0)] {
            assert_eq!(position(file, at), Position::new(line, column));
            assert_eq!(offset(file, Position::new(line, column)), at);
        }
        assert_eq!(offset(file, Position::new(0, 2)), 2, "inside a surrogate pair");
        assert_eq!(offset(file, Position::new(0, 99)), 10);
        assert_eq!(offset(file, Position::new(9, 0)), 15);
    }
}
