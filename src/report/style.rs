//! Colour and columns for the terminal.

use unicode_width::UnicodeWidthStr;

use crate::text::diagnostic::printable;

/// Whether to use colour.
#[derive(Clone, Copy, Default)]
pub struct Style {
    pub colour: bool,
}

#[derive(Clone, Copy)]
pub(super) enum Tone {
    Plain = 39,
    Bad = 31,
    Good = 32,
    Doubtful = 33,
}

impl Style {
    /// In bold. The text is made harmless first.
    pub(super) fn paint(self, tone: Tone, text: &str) -> String {
        if self.colour {
            format!("\x1b[1;{}m{}\x1b[0m", tone as u8, printable(text))
        } else {
            printable(text)
        }
    }
}

pub(super) fn padded(text: &str, width: usize) -> String {
    format!("{text}{}", " ".repeat(width.saturating_sub(text.width())))
}

/// Rows in aligned columns, indented by two. A row's last cell takes no part in the widths.
pub(super) fn columns(rows: &[Vec<String>]) -> String {
    let rows: Vec<Vec<String>> = rows
        .iter()
        .map(|row| row.iter().map(|cell| printable(&cell.replace('\n', " "))).collect())
        .collect();
    let width = |at: usize| {
        rows.iter().filter(|row| at + 1 < row.len()).map(|row| row[at].width()).max().unwrap_or(0)
    };
    let widths: Vec<usize> = (0..rows.iter().map(Vec::len).max().unwrap_or(0)).map(width).collect();
    let line = |row: &Vec<String>| {
        let cells: String =
            row.iter().zip(&widths).map(|(cell, width)| padded(cell, width + 3)).collect();
        format!("  {cells}").trim_end().to_owned() + "\n"
    };
    rows.iter().map(line).collect()
}

/// `text` after `lead`, broken to fit the page, though never inside backquotes or a call.
pub(super) fn wrapped(lead: &str, text: &str) -> String {
    const PAGE: usize = 100;
    let (text, mut is_quoted, mut depth, mut last) = (printable(text), false, 0, ' ');
    let words = text.split(|character| {
        is_quoted ^= character == '`';
        match character {
            '(' if depth > 0 || last != ' ' => depth += 1,
            ')' if depth > 0 => depth -= 1,
            _ => {}
        }
        last = character;
        character == ' ' && !is_quoted && depth == 0
    });
    let mut lines: Vec<String> = Vec::new();
    for word in words {
        match lines.last_mut().filter(|line| lead.width() + line.width() + 1 + word.width() <= PAGE)
        {
            Some(line) => line.extend([" ", word]),
            None => lines.push(word.into()),
        }
    }
    format!("{lead}{}\n", lines.join(&format!("\n{}", " ".repeat(lead.width()))))
}
