//! Errors and failed checks, as the protocol's diagnostics.

use std::path::Path;

use itertools::Itertools;
use lsp_types::{DiagnosticRelatedInformation, DiagnosticSeverity, Location, NumberOrString};

use super::document::{Document, OWN};
use super::{LibraryFiles, positions, uris};
use crate::language::syntax::tree::Section;
use crate::report::story::{remarks, timeline};
use crate::text::diagnostic::{Diagnostic, Label, Severity};
use crate::text::source::{Sources, Span};
use crate::verify::analysis::{self, Analysis, Checked, Finding};
use crate::verify::check::{Conclusion, Kind};

/// What needs no solver.
pub fn before_checks(
    document: &Document,
    library_files: &LibraryFiles,
) -> Vec<lsp_types::Diagnostic> {
    document
        .loaded
        .diagnostics
        .iter()
        .map(|found| of_text(document, library_files, found))
        .collect()
}

/// `analysis` is that of the document as it stands.
pub fn after_checks(
    document: &Document,
    library_files: &LibraryFiles,
    analysis: &Analysis,
) -> Vec<lsp_types::Diagnostic> {
    // Faults often cause conflicts of their own, so they are mended first.
    let is_due = |finding: &&Finding| {
        analysis.conclusion != Conclusion::Faulty
            || finding.severity == analysis::FindingKind::Fault
    };
    let findings = analysis.checked.iter().flat_map(|checked| {
        let due = checked.findings.iter().filter(is_due);
        due.map(move |finding| of_finding(document, library_files, checked, finding))
    });
    let others = analysis.diagnostics.iter().map(|found| {
        of_coordination_file(document, library_files, &analysis.sources, found)
            .unwrap_or_else(|| of_text(document, library_files, found))
    });
    findings.chain(others).collect()
}

/// What is wrong in a restriction file or a lock file shows at `@operations`, with a link to it.
fn of_coordination_file(
    document: &Document,
    library_files: &LibraryFiles,
    sources: &Sources,
    found: &Diagnostic,
) -> Option<lsp_types::Diagnostic> {
    let span = found.span().filter(|&span| !document.loaded.sources.contains(span))?;
    let (path, range) = (Path::new(&sources.file(span.file).name), positions::range(sources, span));
    let link = DiagnosticRelatedInformation {
        location: Location::new(uris::of_file(path)?, range),
        message: found.message.clone(),
    };
    let mut shown = of_text(document, library_files, found);
    shown.range = document.range(document.heading(Section::Operations).unwrap_or_default());
    let (name, line) = (path.file_name()?.display(), range.start.line + 1);
    shown.message = format!("{name}:{line}: {}", shown.message);
    shown.related_information.get_or_insert_default().insert(0, link);
    Some(shown)
}

/// Checks that broke down must not look like checks that found nothing.
pub fn after_failure(
    document: &Document,
    library_files: &LibraryFiles,
    reason: &str,
) -> Vec<lsp_types::Diagnostic> {
    let unplaced = UnplacedDiagnostic {
        code: "unknown",
        headline: "the checks could not run",
        rest: format!("{reason}\nhelp: run `cec doctor` to try the solvers"),
        severity: DiagnosticSeverity::WARNING,
    };
    let heading = document.heading(Section::Operations).unwrap_or_default();
    [
        vec![unplaced.at(document, library_files, heading, &[])],
        before_checks(document, library_files),
    ]
    .concat()
}

pub fn of_text(
    document: &Document,
    library_files: &LibraryFiles,
    found: &Diagnostic,
) -> lsp_types::Diagnostic {
    let severity = match found.severity {
        Severity::Error => DiagnosticSeverity::ERROR,
        Severity::Warning => DiagnosticSeverity::WARNING,
        Severity::Note => DiagnosticSeverity::INFORMATION,
    };
    let own = found.labels.iter().map(|label| label.span).find(|span| span.file == OWN);
    let span = own.or_else(|| import_of(document, found.span()?)).unwrap_or_default();
    let help = found.help.as_ref().map(|help| format!("help: {help}")).unwrap_or_default();
    let unplaced =
        UnplacedDiagnostic { code: found.code, headline: &found.message, rest: help, severity };
    unplaced.at(document, library_files, span, &found.labels)
}

/// Where the document first names the library that holds `span`, which is in `@import`.
fn import_of(document: &Document, span: Span) -> Option<Span> {
    let mut imported = document
        .names()
        .filter(|&(name, at)| name.file == OWN && document.declaration(at).span.file == span.file);
    imported.next().map(|(name, _)| name)
}

fn of_finding(
    document: &Document,
    library_files: &LibraryFiles,
    checked: &Checked,
    finding: &Finding,
) -> lsp_types::Diagnostic {
    let (subject, story) = (&checked.check(finding).subject, &finding.story);
    let file = &document.loaded.syntax;
    let operations =
        subject.operations.iter().map(|&id| &file.operations[id.index()]).collect_vec();
    let is_in = |outer: Span, span: Span| {
        span.file == OWN && outer.start <= span.start && span.end <= outer.end
    };
    let labelled = || story.labels.iter().map(|label| label.span).filter(|span| span.file == OWN);
    // One invariant is broken in many ways, so each finding goes to the operation at fault.
    let span = match subject.kind {
        Kind::Axioms | Kind::Equals | Kind::Start => labelled().next(),
        Kind::Example => subject
            .example
            .map(|at| file.examples[at].span)
            .map(|example| labelled().find(|&span| is_in(example, span)).unwrap_or(example)),
        _ => labelled()
            .find(|&span| operations.iter().any(|operation| is_in(operation.span, span)))
            .or(operations.first().map(|operation| operation.name.span)),
    };
    let span = span.or(document.heading(Section::Operations)).unwrap_or_default();

    let other = match operations[..] {
        [first, second] => Some(if is_in(first.span, span) { second } else { first }),
        _ => None,
    };
    let link = other.map(|other| Label {
        span: other.name.span,
        message: format!("the other call is of `{}`", other.name.text),
    });
    let severity = match finding.severity {
        analysis::FindingKind::Fault => DiagnosticSeverity::ERROR,
        analysis::FindingKind::Conflict | analysis::FindingKind::Unknown => {
            DiagnosticSeverity::WARNING
        }
        analysis::FindingKind::Waived | analysis::FindingKind::Warning => {
            DiagnosticSeverity::INFORMATION
        }
    };
    let (code, rest) =
        (subject.kind.to_string(), timeline(&checked.spec, story) + &remarks(checked, finding));
    let labels = link.into_iter().chain(story.labels.iter().cloned()).collect_vec();
    let unplaced = UnplacedDiagnostic { code: &code, headline: &story.headline, rest, severity };
    unplaced.at(document, library_files, span, &labels)
}

/// A diagnostic that has no place yet.
struct UnplacedDiagnostic<'a> {
    code: &'a str,
    headline: &'a str,
    rest: String,
    severity: DiagnosticSeverity,
}

impl UnplacedDiagnostic<'_> {
    /// The labels at `span` join the message, and the others become links.
    fn at(
        &self,
        document: &Document,
        library_files: &LibraryFiles,
        span: Span,
        labels: &[Label],
    ) -> lsp_types::Diagnostic {
        let (here, elsewhere): (Vec<_>, Vec<_>) =
            labels.iter().partition(|label| label.span == span);
        let lines = std::iter::once(self.headline)
            .chain(here.iter().map(|label| label.message.as_str()))
            .chain([self.rest.trim_end()]);
        let said = elsewhere.into_iter().filter(|label| !label.message.is_empty());
        let links = said.filter_map(|label| {
            let location = document.location(label.span, library_files)?;
            Some(DiagnosticRelatedInformation { location, message: label.message.clone() })
        });
        lsp_types::Diagnostic {
            range: document.range(span),
            severity: Some(self.severity),
            code: Some(NumberOrString::String(self.code.into())),
            source: Some("cec".into()),
            message: lines.filter(|line| !line.is_empty()).join("\n"),
            related_information: Some(links.collect()),
            ..lsp_types::Diagnostic::default()
        }
    }
}
