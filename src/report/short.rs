//! One line for each problem, for an editor's error list.

use super::problems::{self, Problem, severity_word};
use crate::text::diagnostic::printable;
use crate::verify::analysis::Analysis;

pub fn render(analysis: &Analysis) -> String {
    let line = |Problem { severity, code, message, place, .. }: Problem| {
        let file = &analysis.sources.file(place.file).name;
        let (line, column) = analysis.sources.position(place);
        let text =
            format!("{file}:{line}:{column}: {}[{code}]: {message}", severity_word(severity));
        printable(&text.replace('\n', " ")) + "\n"
    };
    problems::all(analysis).into_iter().map(line).collect()
}
