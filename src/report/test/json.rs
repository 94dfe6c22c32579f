//! What `cec test` found, as JSON. A failure's start and calls have the form of a log's lines.

use serde::Serialize;
use serde_json::Value as Json;

use super::{DriverReport, LogReport, TestReport};
use crate::assist::conformance::{Objection, PairKind, TestFailure, TestResult};
use crate::assist::replay::{Audit, Mismatch};
use crate::assist::trace::write::{self, LoggedStart};
use crate::report::json::{Object, document, names};
use crate::spec::{Expr, OperationId, Spec, print};

#[derive(Serialize)]
struct DriverDocument<'a> {
    result: TestResult,
    reason: Option<String>,
    last_words: &'a [String],
    seed: u64,
    calls: u64,
    operations: Vec<DrivenOperation<'a>>,
    races: Vec<RaceEntry<'a>>,
    unread: Vec<&'a str>,
    failure: Option<FailureEntry<'a>>,
}

#[derive(Serialize)]
struct DrivenOperation<'a> {
    operation: &'a str,
    calls: u64,
    refused: u64,
    requires: Vec<MissedClause>,
}

#[derive(Serialize)]
struct MissedClause {
    #[serde(flatten)]
    clause: ClauseEntry,
    missed: u64,
}

#[derive(Serialize)]
struct ClauseEntry {
    text: String,
    line: usize,
}

#[derive(Serialize)]
struct RaceEntry<'a> {
    operations: Vec<&'a str>,
    /// `None` if that is undecided.
    conflicts: Option<bool>,
    trials: u64,
}

#[derive(Serialize)]
struct FailureEntry<'a> {
    message: String,
    start: LoggedStart,
    history: Vec<ExchangeEntry<'a>>,
    violated: Option<ClauseEntry>,
    differences: Vec<DifferenceEntry<'a>>,
}

#[derive(Serialize)]
struct ExchangeEntry<'a> {
    operation: &'a str,
    arguments: Json,
    accepted: bool,
    driver: usize,
    concurrent: bool,
}

#[derive(Serialize)]
struct DifferenceEntry<'a> {
    entry: &'a str,
    expected: &'a str,
    actual: &'a str,
}

#[derive(Serialize)]
struct LogDocument<'a> {
    result: TestResult,
    reason: Option<&'a str>,
    calls: u64,
    checked: u64,
    operations: Vec<LoggedOperation<'a>>,
    skipped: SkippedEntry<'a>,
    deviations: Vec<DeviationEntry<'a>>,
    deviation_count: u64,
    diagnostics: Vec<DiagnosticEntry<'a>>,
}

#[derive(Serialize)]
struct LoggedOperation<'a> {
    operation: &'a str,
    calls: u64,
    fully_checked: bool,
}

#[derive(Serialize)]
struct SkippedEntry<'a> {
    lines: u64,
    calls: u64,
    operations: Object<&'a str, u64>,
}

#[derive(Serialize)]
struct DeviationEntry<'a> {
    file: &'a str,
    line: usize,
    call: Option<&'a str>,
    rule: &'a str,
    differences: Vec<DifferenceEntry<'a>>,
}

#[derive(Serialize)]
struct DiagnosticEntry<'a> {
    severity: &'static str,
    code: &'static str,
    message: String,
    file: &'a str,
    line: usize,
}

fn differences(mismatches: &[Mismatch]) -> Vec<DifferenceEntry<'_>> {
    let entries = mismatches.iter().map(|Mismatch { place, expected, actual }| DifferenceEntry {
        entry: place,
        expected,
        actual,
    });
    entries.collect()
}

fn clause(spec: &Spec, operation: OperationId, clause: &Expr) -> ClauseEntry {
    ClauseEntry {
        text: print::clause(spec, operation, clause),
        line: spec.sources.position(clause.span).0,
    }
}

pub fn of_driver(report: &DriverReport) -> String {
    let (spec, coverage) = (report.spec, &report.test.coverage);
    let operations = coverage.operations.iter_enumerated().map(|(id, tally)| {
        let requires = tally
            .clauses
            .iter()
            .map(|(it, missed)| MissedClause { clause: clause(spec, id, it), missed: *missed });
        DrivenOperation {
            operation: &spec.operations[id].name,
            calls: tally.accepted + tally.refused,
            refused: tally.refused,
            requires: requires.collect(),
        }
    });
    let races =
        coverage.pairs.iter().filter(|(_, it)| it.trials > 0 || it.kind != PairKind::Commutes);
    let races = races.map(|(&(a, b), it)| RaceEntry {
        operations: names(spec, [a, b]),
        conflicts: (it.kind != PairKind::Undecided).then_some(it.kind == PairKind::Conflicts),
        trials: it.trials,
    });
    let unread = spec.variables.keys().filter(|id| !coverage.read.contains(id));
    document(&DriverDocument {
        result: report.result(),
        reason: report.reason(),
        last_words: report.last_words(),
        seed: report.test.seed,
        calls: coverage.calls(),
        operations: operations.collect(),
        races: races.collect(),
        unread: unread.map(|id| &*spec.variables[id].name).collect(),
        failure: report.failure().map(|it| failure(report, it)),
    })
}

fn failure<'a>(report: &DriverReport<'a>, failure: &'a TestFailure) -> FailureEntry<'a> {
    let (spec, world) = (report.spec, &failure.history.world);
    let history = failure.history.actions().map(|it| ExchangeEntry {
        operation: &spec.operations[it.call.operation].name,
        arguments: write::arguments(spec, world, it.call.operation, &it.call.arguments),
        accepted: it.is_accepted,
        driver: it.driver,
        concurrent: it.is_racing,
    });
    let (violated, mismatches) = match failure.objections.first() {
        Some((_, Objection::Forbidden { operation, clause: it, .. })) => {
            (Some(clause(spec, *operation, it)), &[][..])
        }
        Some((_, Objection::Differs { mismatches, .. })) => (None, &mismatches[..]),
        _ => (None, &[][..]),
    };
    FailureEntry {
        message: report.headline(failure),
        start: write::start(spec, world, &failure.history.start),
        history: history.collect(),
        violated,
        differences: differences(mismatches),
    }
}

pub fn of_log(report: &LogReport) -> String {
    let (file, deviations, unread) = (report.file, report.deviations(), Audit::default());
    let audit = report.test.map_or(&unread, |test| &test.audit);
    let operations =
        audit.calls_by_operation.iter_enumerated().map(|(id, &calls)| LoggedOperation {
            operation: &report.spec.operations[id].name,
            calls,
            fully_checked: !audit.unchecked.contains(&id),
        });
    let others = audit.skipped.iter().flat_map(|skipped| &skipped.operations);
    let errors = audit.malformed.iter().map(|(_, it)| DiagnosticEntry {
        severity: "error",
        code: "malformed-line",
        message: it.message.clone(),
        file,
        line: it.line,
    });
    let warnings = report.warnings().into_iter().map(|it| DiagnosticEntry {
        severity: "warning",
        code: it.code,
        message: it.message,
        file,
        line: it.line,
    });
    let deviations = deviations.iter().map(|it| DeviationEntry {
        file,
        line: it.line,
        call: it.call,
        rule: &it.rule,
        differences: differences(it.mismatches),
    });
    document(&LogDocument {
        result: report.result(),
        reason: report.reason(),
        calls: audit.calls,
        checked: audit.checked,
        operations: operations.collect(),
        skipped: SkippedEntry {
            lines: audit.skipped.iter().map(|it| it.lines).sum(),
            calls: audit.skipped.iter().map(|it| it.calls).sum(),
            operations: others.map(|(name, other)| (name.as_str(), other.calls)).collect(),
        },
        deviations: deviations.collect(),
        deviation_count: report.deviation_count(),
        diagnostics: errors.chain(warnings).collect(),
    })
}
