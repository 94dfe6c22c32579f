//! Diagnostics and findings as one flat list, for the formats that other programs show.

use super::{story, wording};
use crate::text::diagnostic::{Diagnostic, Label, Severity};
use crate::text::source::{FileId, Sources, Span};
use crate::verify::analysis::{self, Analysis, Checked, Finding};
use crate::verify::check::Status;

pub struct Problem {
    pub severity: Severity,
    /// `cec explain` knows it.
    pub code: String,
    pub message: String,
    /// The lines that follow the message: a story's steps, notes and help.
    pub details: String,
    /// In a file of the user's; the spec's start if there is no better place.
    pub place: Span,
    /// In files of the user's.
    pub labels: Vec<Label>,
    /// Of a finding, a name that stays when lines move.
    pub subject: Option<String>,
    /// Why the conflict is accepted.
    pub waiver: Option<String>,
}

pub fn all(analysis: &Analysis) -> Vec<Problem> {
    let diagnostics = analysis.diagnostics.iter().map(|it| of_diagnostic(it, &analysis.sources));
    let findings = analysis
        .checked
        .iter()
        .flat_map(|checked| checked.findings.iter().map(|finding| of_finding(checked, finding)));
    diagnostics.chain(findings).collect()
}

pub fn severity_word(severity: Severity) -> &'static str {
    match severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Note => "note",
    }
}

/// No editor can open a built-in library.
fn own_labels(labels: &[Label], sources: &Sources) -> Vec<Label> {
    let is_own = |label: &&Label| {
        sources.contains(label.span)
            && (label.span.file == FileId::default()
                || !sources.file(label.span.file).name.starts_with("<built-in>"))
    };
    labels.iter().filter(is_own).cloned().collect()
}

fn of_diagnostic(diagnostic: &Diagnostic, sources: &Sources) -> Problem {
    let labels = own_labels(&diagnostic.labels, sources);
    Problem {
        severity: diagnostic.severity,
        code: diagnostic.code.into(),
        message: diagnostic.message.clone(),
        details: diagnostic.help.iter().map(|help| format!("  help: {help}\n")).collect(),
        place: labels.first().map(|label| label.span).unwrap_or_default(),
        labels,
        subject: None,
        waiver: None,
    }
}

fn of_finding(checked: &Checked, finding: &Finding) -> Problem {
    let (spec, check) = (&*checked.spec, checked.check(finding));
    let labels = own_labels(&finding.story.labels, &spec.sources);
    let header = check.subject.operations.first().map(|&id| spec.operations[id].span);
    let is_waived = finding.severity == analysis::FindingKind::Waived;
    let waiver = check.subject.waiver(&checked.waivers);
    let headline = &finding.story.headline;
    Problem {
        severity: match finding.severity {
            analysis::FindingKind::Waived => Severity::Note,
            analysis::FindingKind::Warning => Severity::Warning,
            _ => Severity::Error,
        },
        code: match check.status() {
            Status::Unknown => check.status().to_string(),
            _ => check.subject.kind.to_string(),
        },
        message: match is_waived {
            true => format!("{}: {headline}", wording::severity(finding.severity)),
            false => headline.clone(),
        },
        details: story::timeline(spec, &finding.story) + &story::remarks(checked, finding),
        place: labels.first().map(|label| label.span).or(header).unwrap_or_default(),
        labels,
        subject: Some(check.subject.title(spec)),
        waiver: waiver.filter(|_| is_waived).map(|waiver| waiver.reason.clone()),
    }
}
