//! The problems of any number of specs as one SARIF 2.1.0 log, for code scanning.

use itertools::Itertools;
use serde_json::{Value as Json, json};

use super::problems::{self, Problem, severity_word};
use crate::text::diagnostic::catalogue;
use crate::text::english::first_sentence;
use crate::text::source::{Sources, Span};
use crate::verify::analysis::Analysis;

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

pub fn log(analyses: &[Analysis]) -> Json {
    let problems = analyses
        .iter()
        .flat_map(|analysis| problems::all(analysis).into_iter().map(move |it| (analysis, it)))
        .collect_vec();
    let codes = problems.iter().map(|(_, problem)| problem.code.as_str()).sorted().dedup();
    let artifacts = analyses.iter().map(|analysis| (uri(analysis.name()), analysis.conclusion));
    let artifacts = artifacts.unique().map(|(uri, conclusion)| {
        json!({
            "location": { "uri": uri },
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
            "artifacts": artifacts.collect_vec(),
            "results": problems.iter().map(|(of, problem)| result(problem, of)).collect_vec(),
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

fn result(problem: &Problem, analysis: &Analysis) -> Json {
    let sources = &analysis.sources;
    let related = problem.labels.iter().enumerate().map(|(id, label)| {
        json!({
            "id": id,
            "physicalLocation": location(sources, label.span),
            "message": { "text": label.message },
        })
    });
    let mut result = json!({
        "ruleId": problem.code,
        "level": severity_word(problem.severity),
        "message": { "text": format!("{}\n{}", problem.message, problem.details).trim_end() },
        "locations": [{ "physicalLocation": location(sources, problem.place) }],
        "relatedLocations": related.collect_vec(),
    });
    if let Some(subject) = &problem.subject {
        let name = format!("{} {subject}", uri(analysis.name()));
        result["partialFingerprints"] = json!({ "check/v1": name });
    }
    if let Some(reason) = &problem.waiver {
        result["suppressions"] = json!([{ "kind": "external", "justification": reason }]);
    }
    result
}

fn location(sources: &Sources, span: Span) -> Json {
    let (start, end) = (sources.position(span), sources.position(Span { start: span.end, ..span }));
    json!({
        "artifactLocation": { "uri": uri(&sources.file(span.file).name) },
        "region": {
            "startLine": start.0, "startColumn": start.1, "endLine": end.0, "endColumn": end.1,
        },
    })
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
