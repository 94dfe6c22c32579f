//! Diagnostics as text for a terminal.

use codespan_reporting::diagnostic as codespan;
use codespan_reporting::term::{self, termcolor::Buffer};
use itertools::Itertools;

use super::excerpt::Excerpts;
use super::{Diagnostic, Label, Severity};
use crate::text::source::{FileId, Sources};

/// The message, the quoted source and the help. Ends in one newline.
pub fn render(diagnostic: &Diagnostic, sources: &Sources, colour: bool) -> String {
    let severity = match diagnostic.severity {
        Severity::Error => codespan::Severity::Error,
        Severity::Warning => codespan::Severity::Warning,
        Severity::Note => codespan::Severity::Note,
    };
    let help = diagnostic.help.iter().map(|help| format!("help: {}", printable(help)));
    let report = codespan::Diagnostic::new(severity)
        .with_code(diagnostic.code)
        .with_message(printable(&diagnostic.message))
        .with_notes(help.collect());
    emit(report, &diagnostic.labels, sources, colour)
}

/// The quoted source alone, from its `┌─ file:line:column` on.
pub fn render_labels(labels: &[Label], sources: &Sources, colour: bool) -> String {
    let text = emit(codespan::Diagnostic::error(), labels, sources, colour);
    text.split_once('\n').map_or(String::new(), |(_header, snippet)| snippet.to_owned())
}

/// The text on one line: what could end a line, reorder it or command a terminal is replaced.
pub fn printable(text: &str) -> String {
    text.chars().map(harmless).collect()
}

/// Like [`printable`], but line feeds stay. It is for whole files and pages, and never for a text
/// that holds a name or a reason, which could then forge a line.
pub fn printable_lines(text: &str) -> String {
    text.split('\n').map(printable).join("\n")
}

pub(super) fn harmless(c: char) -> char {
    const CONTROL_PICTURES: u32 = 0x2400;
    match c {
        '\t' => c,
        '\0'..='\x1f' => char::from_u32(CONTROL_PICTURES + u32::from(c)).unwrap_or('\u{fffd}'),
        '\x7f'..='\u{9f}' | '\u{61c}' | '\u{200e}' | '\u{200f}' => '\u{fffd}',
        '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => '\u{fffd}',
        _ => c,
    }
}

fn emit(
    mut report: codespan::Diagnostic<FileId>,
    labels: &[Label],
    sources: &Sources,
    colour: bool,
) -> String {
    let excerpts = Excerpts::around(labels, sources);
    for (index, label) in labels.iter().enumerate() {
        let Some(range) = excerpts.range(label.span) else { continue };
        let mark = if index == 0 { codespan::Label::primary } else { codespan::Label::secondary };
        let message = printable(&label.message.replace('\n', " "));
        report.labels.push(mark(label.span.file, range).with_message(message));
    }
    let mut buffer = if colour { Buffer::ansi() } else { Buffer::no_color() };
    match term::emit_to_write_style(&mut buffer, &term::Config::default(), &excerpts, &report) {
        Ok(()) => {
            let text = String::from_utf8_lossy(buffer.as_slice());
            text.trim_end().lines().flat_map(|line| [line.trim_end(), "\n"]).collect()
        }
        Err(_) => format!("{}\n", report.message),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::source::Span;

    fn quote(text: &str, marked: &str) -> String {
        let mut sources = Sources::default();
        let start = text.find(marked).unwrap();
        let span = Span::new(sources.add("app.spec", text), start..start + marked.len());
        let labels = [Label { span, message: "here".into() }];
        assert!(render_labels(&labels, &sources, true).contains('\x1b'));
        render_labels(&labels, &sources, false)
    }

    #[test]
    fn control_characters_are_shown_and_move_no_caret() {
        let expected = "  ┌─ app.spec:1:7\n  │\n1 │ ␛[2J\u{fffd} x\n  │       ^ here\n";
        assert_eq!(quote("\x1b[2J\u{202e} x", "x"), expected);
    }

    #[test]
    fn a_long_line_is_cut_around_its_label_and_keeps_its_position() {
        let side = "é && ".repeat(100);
        let quoted = quote(&format!("{}{side}wrong{side}", "\n".repeat(20)), "wrong");
        let lines: Vec<_> = quoted.lines().collect();
        assert_eq!(lines[0], "   ┌─ app.spec:21:501");
        assert!(lines[2].starts_with("21 │ …") && lines[2].ends_with('…'), "{quoted}");
        let column = |line: &str, of| line.chars().position(|c| c == of);
        assert_eq!(column(lines[2], 'w'), column(lines[3], '^'));
        assert!(lines[2].chars().count() < 100);
    }

    #[test]
    fn a_label_of_many_lines_shows_its_ends() {
        let text: String = (1..=30).map(|line| format!("line{line}\n")).collect();
        let quoted = quote(&text, text.trim_end());
        assert!(quoted.contains("line1\n") && quoted.contains("line30\n"), "{quoted}");
        assert!(!quoted.contains("line15"), "{quoted}");
    }
}
