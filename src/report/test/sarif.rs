//! What `cec test` found, for code scanning.

use itertools::Itertools;

use super::{DriverReport, LogReport, TestReport, lines};
use crate::assist::conformance::{Objection, TestFailure};
use crate::report::sarif::{Location, SarifResult, of_results};
use crate::spec::Spec;
use crate::text::diagnostic::Severity;
use crate::text::source::Span;

/// The file of the spec itself, which is read before its libraries.
fn spec_file(spec: &Spec) -> &str {
    &spec.sources.file(Span::default().file).name
}

fn error<'a>(
    code: &'a str,
    text: impl IntoIterator<Item = String>,
    place: Location<'a>,
) -> SarifResult<'a> {
    SarifResult {
        code,
        severity: Severity::Error,
        text: lines(text),
        place,
        related: Vec::new(),
        fingerprint: None,
        waiver: None,
    }
}

/// The precondition at fault, or else the operation of the last call.
fn span_of(spec: &Spec, failure: &TestFailure) -> Option<Span> {
    match failure.objections.first() {
        Some((_, Objection::Forbidden { clause, .. })) if !clause.span.is_empty() => {
            Some(clause.span)
        }
        _ => Some(spec.operations[failure.history.actions().last()?.call.operation].span),
    }
}

pub fn of_driver(report: &DriverReport) -> String {
    let (spec, file) = (report.spec, spec_file(report.spec));
    let failure = report.failure().map(|failure| {
        let (code, headline) =
            (if failure.is_race() { "races" } else { "deviates" }, report.headline(failure));
        let place = span_of(spec, failure)
            .map_or(Location::Line(file, 1), |it| Location::Span(&spec.sources, it));
        let text = [headline.clone()].into_iter().chain(report.story(failure));
        SarifResult { fingerprint: Some((file, headline)), ..error(code, text, place) }
    });
    let doubt = report.reason().map(|reason| {
        let text = [reason].into_iter().chain(report.last_words().iter().cloned());
        error("not-tested", text, Location::Line(file, 1))
    });
    let results = failure.into_iter().chain(doubt).collect_vec();
    format!("{}\n", of_results([(file, report.result())], &results))
}

pub fn of_log(report: &LogReport) -> String {
    let (spec, at) = (report.spec, |line| Location::Line(report.file, line));
    let deviations = report.deviations().into_iter().map(|it| SarifResult {
        related: vec![(Location::Span(&spec.sources, it.span), it.rule.clone())],
        ..error("deviates", it.lines(), at(it.line))
    });
    let malformed = report.test.iter().flat_map(|test| &test.audit.malformed);
    let malformed =
        malformed.map(|(_, it)| error("malformed-line", [it.message.clone()], at(it.line)));
    let doubt = report.reason().map(|reason| error("not-tested", [reason.into()], at(1)));
    let warnings = report.warnings().into_iter().map(|it| SarifResult {
        severity: Severity::Warning,
        ..error(it.code, [it.message], at(it.line))
    });
    let results = deviations.chain(malformed).chain(doubt).chain(warnings).collect_vec();
    format!("{}\n", of_results([(report.file, report.result())], &results))
}
