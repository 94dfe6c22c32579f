//! The document of `cec check` and `cec locks`.

use std::collections::BTreeMap;
use std::io::{self, Write};

use serde::{Serialize, Serializer};

use super::advice::AdviceFields;
use super::counterexample::CounterexampleEntry;
use super::{ClauseExcerpt, Position, names, write_document};
use crate::report::problems::severity_word;
use crate::report::wording;
use crate::spec::Spec;
use crate::spec::coordination::restriction::by_position;
use crate::text::diagnostic::Diagnostic;
use crate::text::source::Sources;
use crate::verify::analysis::{Analysis, Checked, Finding};
use crate::verify::check::{Check, Conclusion, Kind, Pair, Status};
use crate::verify::locks::Alternative;
use crate::verify::story::Harm;

#[derive(Serialize)]
struct Document<'a> {
    file: &'a str,
    result: Conclusion,
    diagnostics: Vec<DiagnosticEntry<'a>>,
    #[serde(serialize_with = "checks")]
    checks: Option<&'a Checked>,
    conflicts: Vec<ConflictEntry<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    assumptions: Option<Vec<String>>,
    #[serde(flatten)]
    advice: Option<AdviceFields<'a>>,
}

#[derive(Serialize)]
struct DiagnosticEntry<'a> {
    severity: &'static str,
    code: &'static str,
    message: &'a str,
    help: Option<&'a str>,
    #[serde(flatten)]
    position: Option<Position<'a>>,
}

#[derive(Serialize)]
struct CheckEntry<'a> {
    kind: Kind,
    operations: Vec<&'a str>,
    status: Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    example: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
    #[serde(flatten)]
    story: Option<StoryFields<'a>>,
}

#[derive(Serialize)]
struct StoryFields<'a> {
    message: &'a str,
    clauses: Vec<LabelEntry<'a>>,
    notes: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    help: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    harm: Option<Harm>,
    #[serde(skip_serializing_if = "Option::is_none")]
    as_example: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    counterexample: Option<CounterexampleEntry<'a>>,
}

#[derive(Serialize)]
struct LabelEntry<'a> {
    #[serde(flatten)]
    clause: ClauseExcerpt<'a>,
    message: &'a str,
}

#[derive(Serialize)]
struct ConflictEntry<'a> {
    operations: Vec<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    waived: Option<&'a str>,
    /// The alternatives, each a conjunction.
    #[serde(skip_serializing_if = "Option::is_none")]
    restrictions: Option<Vec<Vec<String>>>,
}

pub fn analysis(out: &mut dyn Write, analysis: &Analysis) -> io::Result<()> {
    let checked = analysis.checked.as_ref();
    let diagnostics = analysis.diagnostics.iter();
    let document = Document {
        file: analysis.name(),
        result: analysis.conclusion,
        diagnostics: diagnostics.map(|found| diagnostic(found, &analysis.sources)).collect(),
        checks: checked,
        conflicts: checked.map(conflicts).unwrap_or_default(),
        assumptions: checked.map(|checked| wording::assumptions(&checked.spec)),
        advice: checked.and_then(AdviceFields::of),
    };
    write_document(out, &document)
}

fn diagnostic<'a>(diagnostic: &'a Diagnostic, sources: &'a Sources) -> DiagnosticEntry<'a> {
    DiagnosticEntry {
        severity: severity_word(diagnostic.severity),
        code: diagnostic.code,
        message: &diagnostic.message,
        help: diagnostic.help.as_deref(),
        position: diagnostic.span().map(|span| Position::of(sources, span)),
    }
}

/// Each entry is written before the next is made.
fn checks<S: Serializer>(checked: &Option<&Checked>, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(checked.iter().flat_map(|checked| check_entries(checked)))
}

fn check_entries(checked: &Checked) -> impl Iterator<Item = CheckEntry<'_>> {
    let spec = &*checked.spec;
    let findings: BTreeMap<_, &Finding> =
        checked.findings.iter().map(|finding| (&checked.check(finding).subject, finding)).collect();
    checked.verdict.every_check().map(move |check| CheckEntry {
        kind: check.subject.kind,
        operations: names(spec, check.subject.operations.iter().copied()),
        status: check.status(),
        example: check.subject.example.map(|index| index + 1),
        reason: check.doubt().map(|doubt| doubt.reason.to_string()),
        story: findings.get(&check.subject).map(|finding| story(spec, &check, finding)),
    })
}

fn story<'a>(spec: &'a Spec, check: &Check, finding: &'a Finding) -> StoryFields<'a> {
    let story = &finding.story;
    let clauses = story.labels.iter().map(|label| LabelEntry {
        clause: ClauseExcerpt::at(&spec.sources, label.span),
        message: &label.message,
    });
    let subjects = check.subject.operations.len();
    StoryFields {
        message: &story.headline,
        clauses: clauses.collect(),
        notes: crate::report::story::notes(spec, story),
        help: story.help.as_deref(),
        harm: story.harm,
        as_example: finding.example.as_deref(),
        counterexample: story
            .counterexample
            .as_ref()
            .map(|it| CounterexampleEntry::of(spec, it, subjects)),
    }
}

fn conflicts(checked: &Checked) -> Vec<ConflictEntry<'_>> {
    checked.verdict.conflicts().into_iter().map(|pair| conflict(checked, pair)).collect()
}

fn conflict(checked: &Checked, pair: Pair) -> ConflictEntry<'_> {
    let spec = &*checked.spec;
    let conjunction = |alternative: &Alternative| {
        let conjuncts = alternative.conjuncts(pair.0 == pair.1);
        conjuncts.iter().map(|conjunct| by_position(spec, pair, conjunct)).collect()
    };
    let alternatives = checked.advice.as_ref().and_then(|advice| advice.alternatives.get(&pair));
    let waiver = checked.verdict.unproved(pair).find_map(|it| it.subject.waiver(&checked.waivers));
    ConflictEntry {
        operations: names(spec, [pair.0, pair.1]),
        waived: waiver.filter(|_| checked.is_waived(pair)).map(|waiver| waiver.reason.as_str()),
        restrictions: alternatives.map(|all| all.iter().map(conjunction).collect()),
    }
}
