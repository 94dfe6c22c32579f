//! One self-contained page for a design review.
//!
//! The page has no script: a cell is a link, and the style sheet shows the story that it leads to.
//! The modules here arrange plain data, and the templates escape all of it.

mod diagram;
mod pairs;
mod protocol;
mod quote;
mod timeline;

use askama::Template;

pub use protocol::Protocol;

use super::counterexample::{ContrastTable, CounterexampleText};
use super::locks::{self, AdviceSection};
use super::problems::severity_word;
use super::wording;
use crate::text::diagnostic::{Diagnostic, printable_lines};
use crate::text::source::{FileId, Sources};
use crate::verify::analysis::{Analysis, Checked, Finding};
use crate::verify::check::Conclusion;
use pairs::Pairs;
use quote::{Piece, Quote};
use timeline::Timeline;

#[derive(Template)]
#[template(path = "page.html")]
struct Page<'a> {
    reports: Vec<SpecSection<'a>>,
    protocol: Option<protocol::ProtocolSection<'a>>,
}

struct SpecSection<'a> {
    /// Starts every id in this spec's part of the page.
    id: String,
    name: &'a str,
    conclusion: Conclusion,
    summary: String,
    /// Faults, diagnostics and whatever else belongs to no pair.
    cards: Vec<Card>,
    pairs: Option<Pairs>,
    /// What the proposed locks come to.
    with_locks: Option<(Conclusion, String)>,
    coordination: Vec<AdviceSection>,
    assumptions: Vec<String>,
    source: Vec<Vec<Piece<'a>>>,
}

/// A finding or a diagnostic.
#[derive(Default)]
struct Card {
    word: &'static str,
    code: Option<&'static str>,
    headline: String,
    given: Vec<String>,
    timeline: Timeline,
    contrast: Option<ContrastTable>,
    quotes: Vec<Quote>,
    notes: Vec<String>,
    help: Option<String>,
    example: Option<String>,
}

/// A sentence in which `backticks` mark code.
#[derive(Template)]
#[template(
    ext = "html",
    source = "{% for part in self.0.split('`') %}\
              {% if loop.index % 2 == 0 %}<code>{{ part }}</code>{% else %}{{ part }}{% endif %}\
              {% endfor %}"
)]
struct Prose<'a>(&'a str);

fn prose(text: &str) -> Prose<'_> {
    Prose(text)
}

/// `protocol` is shown with the first spec.
pub fn page(analyses: &[Analysis], protocol: Option<&Protocol>) -> String {
    let reports = analyses.iter().enumerate().map(|(at, it)| SpecSection::of(it, at + 1)).collect();
    printable_lines(
        &Page { reports, protocol: protocol.map(protocol::ProtocolSection::of) }.to_string(),
    ) + "\n"
}

/// The class that colours a word, and the sign that says the same without colour.
fn tone(word: impl ToString) -> (&'static str, &'static str) {
    match word.to_string().as_str() {
        "safe" => ("good", "✓"),
        "note" => ("plain", "i"),
        "unknown" => ("doubtful", "?"),
        "waived" | "warning" => ("doubtful", "!"),
        _ => ("bad", "✕"),
    }
}

impl<'a> SpecSection<'a> {
    fn of(analysis: &'a Analysis, number: usize) -> SpecSection<'a> {
        let (sources, checked) = (&analysis.sources, analysis.checked.as_ref());
        let unpaired = checked.into_iter().flat_map(|checked| {
            let findings = checked.findings.iter();
            let findings = findings.filter(|it| checked.check(it).subject.conflict().is_none());
            findings.map(|finding| Card::of_finding(checked, finding))
        });
        let diagnostics = analysis.diagnostics.iter().map(|it| Card::of_diagnostic(it, sources));
        let with_locks = checked.and_then(|checked| {
            let conclusion = checked.conclusion_with_locks()?;
            Some((conclusion, locks::summary(checked, checked.advice.as_ref()?, conclusion)))
        });
        SpecSection {
            id: format!("spec{number}"),
            name: analysis.name(),
            conclusion: analysis.conclusion,
            summary: wording::summary(analysis),
            cards: unpaired.chain(diagnostics).collect(),
            pairs: checked.map(Pairs::of),
            with_locks,
            coordination: checked.map(coordination).unwrap_or_default(),
            assumptions: checked.map(|it| wording::assumptions(&it.spec)).unwrap_or_default(),
            source: quote::lines(&sources.file(FileId::default()).text),
        }
    }
}

/// The locks that are proposed, or else the coordination that was given.
fn coordination(checked: &Checked) -> Vec<AdviceSection> {
    let spec = &*checked.spec;
    match &checked.advice {
        Some(_) if checked.conclusion_with_locks() == Some(Conclusion::Faulty) => Vec::new(),
        Some(advice) => locks::content(checked, advice),
        None if spec.restrictions.is_empty() => Vec::new(),
        None => {
            let rows = spec
                .restrictions
                .keys()
                .map(|&pair| vec![wording::pair(spec, pair), pairs::given_restriction(spec, pair)]);
            let title = "as given: when calls may run concurrently".into();
            vec![AdviceSection { title, rows: rows.collect(), remarks: Vec::new() }]
        }
    }
}

impl Card {
    fn of_finding(checked: &Checked, finding: &Finding) -> Card {
        let story = &finding.story;
        let CounterexampleText { given, rows, contrast } =
            CounterexampleText::of(&checked.spec, story);
        Card {
            word: wording::severity(finding.severity),
            code: None,
            headline: story.headline.clone(),
            given,
            timeline: Timeline::of(rows),
            contrast,
            quotes: Quote::all(&story.labels, &checked.spec.sources),
            notes: super::story::notes(&checked.spec, story),
            help: wording::help(checked, finding),
            example: finding.example.clone(),
        }
    }

    fn of_diagnostic(diagnostic: &Diagnostic, sources: &Sources) -> Card {
        Card {
            word: severity_word(diagnostic.severity),
            code: Some(diagnostic.code),
            headline: diagnostic.message.clone(),
            quotes: Quote::all(&diagnostic.labels, sources),
            help: diagnostic.help.clone(),
            ..Card::default()
        }
    }
}
