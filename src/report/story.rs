//! One finding as text.

use itertools::Itertools;

use super::counterexample::CounterexampleText;
use super::style::{Style, Tone, columns, wrapped};
use super::{history, wording};
use crate::spec::Spec;
use crate::text::diagnostic::{printable_lines, render_labels};
use crate::verify::analysis::{Checked, Finding, FindingKind};
use crate::verify::story::Story;

/// Entries share a line while they are this short together.
const SHORT: usize = 44;

fn lines(entries: &[String]) -> Vec<String> {
    let joined = entries.join(", ");
    if joined.len() <= SHORT { vec![joined] } else { entries.to_vec() }
}

/// The events and the contrast, as indented tables.
pub fn timeline(spec: &Spec, story: &Story) -> String {
    let shown = CounterexampleText::of(spec, story);
    let mut rows = Vec::new();
    let mut add = |label: &str, call: Option<&str>, entries: &[String], is_wide: bool| {
        for (at, line) in lines(entries).into_iter().enumerate() {
            let first = |text: &str| if at == 0 { text.to_owned() } else { String::new() };
            let call = (!is_wide).then(|| first(call.unwrap_or_default()));
            rows.push([first(label)].into_iter().chain(call).chain([line]).collect());
        }
    };
    if !shown.given.is_empty() {
        add("with", None, &shown.given, true);
    }
    let mut has_call = false;
    for event in shown.rows.iter().filter(|row| !row.is_blank()) {
        has_call |= event.call.is_some();
        add(&event.label, event.call.as_deref(), &event.entries, !has_call);
    }
    let Some(contrast) = shown.contrast else {
        return columns(&rows);
    };
    let heading = ["in the end"].into_iter().chain(contrast.titles).map(String::from).collect();
    let table: Vec<Vec<String>> =
        std::iter::once(heading).chain(contrast.rows.iter().map(|row| row.to_vec())).collect();
    format!("{}\n{}", columns(&rows), columns(&table))
}

/// The story's own notes, and then how it is reached.
pub fn notes(spec: &Spec, story: &Story) -> Vec<String> {
    let reach = story.reach.as_ref().and_then(|reach| history::reach(spec, reach));
    story.notes.iter().cloned().chain(reach).collect()
}

/// The notes and the help.
pub fn remarks(checked: &Checked, finding: &Finding) -> String {
    let notes =
        notes(&checked.spec, &finding.story).into_iter().map(|note| wrapped("  note: ", &note));
    let lead = if finding.severity == FindingKind::Waived { "  note: " } else { "  help: " };
    notes.chain(wording::help(checked, finding).map(|help| wrapped(lead, &help))).collect()
}

pub fn finding(checked: &Checked, finding: &Finding, style: Style) -> String {
    let tone = if finding.severity <= FindingKind::Conflict { Tone::Bad } else { Tone::Doubtful };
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
        timeline(&checked.spec, story),
        remarks(checked, finding)
    )
}

/// With no layout and no notes, for a language model.
pub fn plainly(spec: &Spec, story: &Story) -> String {
    let CounterexampleText { given, rows, contrast } = CounterexampleText::of(spec, story);
    let events = rows.iter().map(|event| {
        format!("{}: {}", event.label, event.call.iter().chain(&event.entries).join(", "))
    });
    let contrast = contrast.iter().flat_map(|contrast| &contrast.rows);
    let labels = story.labels.iter();
    let labels =
        labels.map(|label| format!("`{}`: {}", spec.sources.text(label.span), label.message));
    (std::iter::once(story.headline.clone()).chain(given).chain(events))
        .chain(contrast.map(|[entry, one, other]| format!("{entry} may be {one} or {other}")))
        .chain(labels)
        .chain(story.help.clone())
        .join("\n")
}
