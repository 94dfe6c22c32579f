//! The problems of any number of specs, or of a test, as one SARIF 2.1.0 log, for code scanning.

use itertools::Itertools;
use serde::Serialize;
use serde_json::{Value as Json, json};

use super::problems::{self, Problem, severity_word};
use crate::text::diagnostic::{Severity, catalogue};
use crate::text::english::first_sentence;
use crate::text::source::{Sources, Span};
use crate::verify::analysis::Analysis;

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

pub enum Location<'a> {
    Span(&'a Sources, Span),
    /// A whole line of a file.
    Line(&'a str, usize),
}

pub struct SarifResult<'a> {
    /// `cec explain` knows it.
    pub code: &'a str,
    pub severity: Severity,
    pub text: String,
    pub place: Location<'a>,
    pub related: Vec<(Location<'a>, String)>,
    /// A file, and a name that stays when its lines move.
    pub fingerprint: Option<(&'a str, String)>,
    /// Why it is accepted.
    pub waiver: Option<&'a str>,
}

pub fn log(analyses: &[Analysis]) -> Json {
    let problems = analyses
        .iter()
        .flat_map(|analysis| problems::all(analysis).into_iter().map(move |it| (analysis, it)))
        .collect_vec();
    let results = problems.iter().map(|(of, problem)| of_problem(problem, of)).collect_vec();
    of_results(analyses.iter().map(|it| (it.name(), it.conclusion)), &results)
}

/// `targets` are the files that were judged, each with its result.
pub fn of_results<'a>(
    targets: impl IntoIterator<Item = (&'a str, impl Serialize)>,
    results: &[SarifResult],
) -> Json {
    let codes = results.iter().map(|result| result.code).sorted().dedup();
    let artifacts = targets.into_iter().map(|(file, conclusion)| {
        json!({
            "location": { "uri": uri(file) },
            "roles": ["analysisTarget"],
            "properties": { "result": conclusion },
        })
    });
    json!({
        "$schema": SCHEMA,
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": {
                "name": "cec",
                "version": env!("CARGO_PKG_VERSION"),
                "rules": codes.map(rule).collect_vec(),
            } },
            "columnKind": "unicodeCodePoints",
            "artifacts": artifacts.unique_by(Json::to_string).collect_vec(),
            "results": results.iter().map(result).collect_vec(),
        }],
    })
}

fn rule(code: &str) -> Json {
    let Some(entry) = catalogue::lookup(code) else { return json!({ "id": code }) };
    json!({
        "id": code,
        "shortDescription": { "text": first_sentence(&entry.explanation) },
        "help": { "text": entry.explanation, "markdown": entry.explanation },
    })
}

fn of_problem<'a>(problem: &'a Problem, analysis: &'a Analysis) -> SarifResult<'a> {
    let at = |span| Location::Span(&analysis.sources, span);
    SarifResult {
        code: &problem.code,
        severity: problem.severity,
        text: format!("{}\n{}", problem.message, problem.details),
        place: at(problem.place),
        related: problem.labels.iter().map(|it| (at(it.span), it.message.clone())).collect(),
        fingerprint: problem.subject.clone().map(|subject| (analysis.name(), subject)),
        waiver: problem.waiver.as_deref(),
    }
}

fn result(found: &SarifResult) -> Json {
    let related = found.related.iter().enumerate().map(|(id, (place, message))| {
        json!({ "id": id, "physicalLocation": location(place), "message": { "text": message } })
    });
    let mut result = json!({
        "ruleId": found.code,
        "level": severity_word(found.severity),
        "message": { "text": found.text.trim_end() },
        "locations": [{ "physicalLocation": location(&found.place) }],
        "relatedLocations": related.collect_vec(),
    });
    if let Some((file, subject)) = &found.fingerprint {
        result["partialFingerprints"] = json!({ "check/v1": format!("{} {subject}", uri(file)) });
    }
    if let Some(reason) = found.waiver {
        result["suppressions"] = json!([{ "kind": "external", "justification": reason }]);
    }
    result
}

fn location(place: &Location) -> Json {
    let (file, region) = match *place {
        Location::Line(file, line) => (file, json!({ "startLine": line })),
        Location::Span(sources, span) => {
            let start = sources.position(span);
            let end = sources.position(Span { start: span.end, ..span });
            let region = json!({
                "startLine": start.0, "startColumn": start.1, "endLine": end.0, "endColumn": end.1,
            });
            (&*sources.file(span.file).name, region)
        }
    };
    json!({ "artifactLocation": { "uri": uri(file) }, "region": region })
}

/// A relative path stays relative, so that a scanner finds it in the repository.
fn uri(path: &str) -> String {
    let escape = |byte: u8| match byte.is_ascii_alphanumeric() || b"/-._~".contains(&byte) {
        true => char::from(byte).to_string(),
        false => format!("%{byte:02X}"),
    };
    let scheme = if path.starts_with('/') { "file://" } else { "" };
    format!("{scheme}{}", path.trim_start_matches("./").bytes().map(escape).join(""))
}
