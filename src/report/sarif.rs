//! The problems of any number of specs, or of a test, as one SARIF 2.1.0 log, for code scanning.

use itertools::Itertools;
use ring::digest::{SHA256, digest};
use rustc_hash::FxHashMap;
use serde::Serialize;
use serde_json::{Value as Json, json};

use super::problems::{self, Problem, severity_word};
use crate::text::diagnostic::{Severity, catalogue};
use crate::text::english::first_sentence;
use crate::text::source::{Sources, Span};
use crate::verify::analysis::Analysis;

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
/// GitHub allows 1,024 characters.
const LONGEST_DESCRIPTION: usize = 1000;

pub enum Location<'a> {
    Span(&'a Sources, Span),
    /// A whole line of a file.
    Line(&'a str, usize),
}

impl Location<'_> {
    fn file(&self) -> &str {
        match *self {
            Location::Span(sources, span) => &sources.file(span.file).name,
            Location::Line(file, _) => file,
        }
    }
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
    // GitHub ignores `suppressions`, and would keep an alert open for each of these.
    let (open, waived): (Vec<_>, Vec<_>) = results.iter().partition(|it| it.waiver.is_none());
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
            "results": list(&open),
            "properties": { "waived": list(&waived) },
        }],
    })
}

fn rule(code: &str) -> Json {
    let explanation = catalogue::lookup(code).map_or(code, |entry| &entry.explanation);
    let opening = explanation.split("\n\n").next().unwrap_or_default().replace('\n', " ");
    json!({
        "id": code,
        "shortDescription": { "text": first_sentence(explanation) },
        "fullDescription": { "text": format!("{opening:.LONGEST_DESCRIPTION$}") },
        "help": { "text": explanation, "markdown": explanation },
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

fn list(results: &[&SarifResult]) -> Vec<Json> {
    let mut seen = FxHashMap::default();
    let numbered = |found: &&SarifResult| {
        let hash = identity(found);
        let occurrence = seen.entry(hash.clone()).and_modify(|count| *count += 1).or_insert(1);
        result(found, format!("{hash}:{occurrence}"))
    };
    results.iter().map(numbered).collect()
}

/// GitHub follows an alert by this hash. One of the line's text, which is what GitHub would
/// compute, would merge all the conflicts that break one clause.
fn identity(found: &SarifResult) -> String {
    let headline = found.text.lines().next().unwrap_or_default();
    let (file, name) = match &found.fingerprint {
        Some((file, subject)) => (*file, subject.as_str()),
        None => (found.place.file(), headline),
    };
    let hash = digest(&SHA256, format!("{} {} {name}", uri(file), found.code).as_bytes());
    format!("{:02x}", hash.as_ref()[..8].iter().format(""))
}

/// In a message, `{0}` is a placeholder and `[text](target)` a link.
fn message(text: &str) -> Json {
    json!({ "text": text.replace('{', "{{").replace('}', "}}").replace("](", "] (") })
}

fn result(found: &SarifResult, line_hash: String) -> Json {
    let related = found.related.iter().enumerate().map(|(id, (place, text))| {
        json!({ "id": id, "physicalLocation": location(place), "message": message(text) })
    });
    let mut result = json!({
        "ruleId": found.code,
        "level": severity_word(found.severity),
        "message": message(found.text.trim_end()),
        "locations": [{ "physicalLocation": location(&found.place) }],
        "relatedLocations": related.collect_vec(),
        "partialFingerprints": { "primaryLocationLineHash": line_hash },
    });
    if let Some((file, subject)) = &found.fingerprint {
        result["partialFingerprints"]["check/v1"] = format!("{} {subject}", uri(file)).into();
    }
    if let Some(reason) = found.waiver {
        result["suppressions"] = json!([{ "kind": "external", "justification": reason }]);
    }
    result
}

fn location(place: &Location) -> Json {
    let region = match *place {
        Location::Line(_, line) => json!({ "startLine": line }),
        Location::Span(sources, span) => {
            let start = sources.position(span);
            let end = sources.position(Span { start: span.end, ..span });
            json!({
                "startLine": start.0, "startColumn": start.1, "endLine": end.0, "endColumn": end.1,
            })
        }
    };
    json!({ "artifactLocation": { "uri": uri(place.file()) }, "region": region })
}

/// A relative path stays relative, so that a scanner finds it in the repository.
fn uri(path: &str) -> String {
    crate::text::uri::of_path(path.trim_start_matches("./").as_bytes())
}
