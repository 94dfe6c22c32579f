//! One finding as text.

use super::style::{Style, Tone, columns, wrapped};
use super::wording;
use crate::text::diagnostic::{printable_lines, render_labels};
use crate::verify::analysis::{Checked, Finding, Severity};
use crate::verify::story::Story;

/// Entries share a line while they are this short together.
const SHORT: usize = 44;

fn lines(entries: &[String]) -> Vec<String> {
    let joined = entries.join(", ");
    if joined.len() <= SHORT { vec![joined] } else { entries.to_vec() }
}

/// The steps and the contrast, as indented tables.
pub fn timeline(story: &Story) -> String {
    let mut rows = Vec::new();
    let mut add = |label: &str, call: Option<&str>, entries: &[String], is_wide: bool| {
        for (at, line) in lines(entries).into_iter().enumerate() {
            let first = |text: &str| if at == 0 { text.to_owned() } else { String::new() };
            let call = (!is_wide).then(|| first(call.unwrap_or_default()));
            rows.push([first(label)].into_iter().chain(call).chain([line]).collect());
        }
    };
    if !story.given.is_empty() {
        add("with", None, &story.given, true);
    }
    let mut has_call = false;
    for step in story.steps.iter().filter(|step| step.call.is_some() || !step.entries.is_empty()) {
        has_call |= step.call.is_some();
        add(&step.label, step.call.as_deref(), &step.entries, !has_call);
    }
    let Some(contrast) = story.contrast.as_ref().filter(|contrast| !contrast.rows.is_empty())
    else {
        return columns(&rows);
    };
    let heading = ["in the end".to_owned()].into_iter().chain(contrast.titles.clone()).collect();
    let table: Vec<Vec<String>> =
        std::iter::once(heading).chain(contrast.rows.iter().map(|row| row.to_vec())).collect();
    format!("{}\n{}", columns(&rows), columns(&table))
}

/// The notes and the help.
pub fn remarks(checked: &Checked, finding: &Finding) -> String {
    let notes = finding.story.notes.iter().map(|note| wrapped("  note: ", note));
    let lead = if finding.severity == Severity::Waived { "  note: " } else { "  help: " };
    notes.chain(wording::help(checked, finding).map(|help| wrapped(lead, &help))).collect()
}

pub fn finding(checked: &Checked, finding: &Finding, style: Style) -> String {
    let tone = if finding.severity <= Severity::Conflict { Tone::Bad } else { Tone::Doubtful };
    let (word, story) = (style.paint(tone, wording::severity(finding.severity)), &finding.story);
    let source = if story.labels.is_empty() {
        String::new()
    } else {
        render_labels(&story.labels, &checked.spec.sources, style.colour)
    };
    let example = finding
        .example
        .as_ref()
        .map(|example| format!("\n{}", printable_lines(example)))
        .unwrap_or_default();
    format!(
        "{word}: {}\n{}{source}{}{example}",
        style.paint(Tone::Plain, &story.headline),
        timeline(story),
        remarks(checked, finding)
    )
}
