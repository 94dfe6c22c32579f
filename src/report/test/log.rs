//! The verdict on a log, in words.

use itertools::Itertools;

use super::{NO_START_STATE, TestReport, indented, json, lines, mismatch, sarif, where_entries};
use crate::assist::conformance::TestResult;
use crate::assist::conformance::log::{BrokenInvariant, LogTest};
use crate::assist::replay::{Breach, Mismatch, NamedEntry};
use crate::report::logs::{self, LogWarning};
use crate::spec::{Spec, print};
use crate::text::english::count;
use crate::text::source::Span;

pub struct LogReport<'a> {
    pub spec: &'a Spec,
    pub file: &'a str,
    /// `None` if the spec has no start state.
    pub test: Option<&'a LogTest>,
}

/// A line of the log that the spec does not allow.
pub(super) struct Deviation<'a> {
    pub line: usize,
    /// `None` where a logged state breaks the invariant.
    pub call: Option<&'a str>,
    pub rule: String,
    /// Of the rule in the spec.
    pub span: Span,
    pub reads: &'a [NamedEntry],
    pub mismatches: &'a [Mismatch],
}

impl Deviation<'_> {
    pub fn lines(&self) -> Vec<String> {
        let subject = self.call.unwrap_or("the logged state");
        let first = format!("{subject} {}", self.rule);
        let values = self.mismatches.iter().map(|it| indented(mismatch(it, "logged")));
        [first].into_iter().chain(where_entries(self.reads)).chain(values).collect()
    }
}

impl LogReport<'_> {
    /// A message for each malformed line.
    pub fn errors(&self) -> Vec<String> {
        self.test.map_or(Vec::new(), |test| logs::malformed(&test.audit, &[self.file.into()]))
    }

    pub(super) fn warnings(&self) -> Vec<LogWarning> {
        let skipped = self.test.into_iter().flat_map(|test| &test.audit.skipped);
        skipped.flat_map(|skipped| logs::warnings(self.spec, skipped)).collect()
    }

    pub(super) fn deviations(&self) -> Vec<Deviation<'_>> {
        let Some(test) = self.test.filter(|_| self.result() == TestResult::Deviates) else {
            return Vec::new();
        };
        let broken = test.broken.iter().map(|BrokenInvariant { line, clause, reads }| {
            let text = print::expr(self.spec, clause, &|_, _| String::new());
            let name = self.spec.invariant_name(clause.span).unwrap_or(&text);
            let rule = format!("breaks the invariant: {name}");
            Deviation { line: *line, call: None, rule, span: clause.span, reads, mismatches: &[] }
        });
        let forbidden = test.audit.forbidden.iter().map(|step| Deviation {
            line: step.mention.line,
            call: Some(&step.mention.call),
            rule: logs::rule(self.spec, step),
            span: match &step.offence {
                Breach::Precondition(clause) | Breach::Effect(clause)
                    if !clause.span.is_empty() =>
                {
                    clause.span
                }
                _ => self.spec.operations[step.operation].span,
            },
            reads: &step.reads,
            mismatches: &step.mismatches,
        });
        broken.chain(forbidden).collect()
    }

    pub(super) fn deviation_count(&self) -> u64 {
        let test = self.test.filter(|_| self.result() == TestResult::Deviates);
        test.map_or(0, |test| test.audit.forbidden_count + u64::from(test.broken.is_some()))
    }

    /// Why the result is `unknown`.
    pub(super) fn reason(&self) -> Option<&'static str> {
        (self.result() == TestResult::Unknown).then_some(match self.test {
            None => NO_START_STATE,
            Some(test) if test.audit.calls == 0 => "the log has no call of the spec's operations",
            Some(_) => {
                "no call could be checked, since each reads a value that neither `@start` nor the \
                 log gives"
            }
        })
    }

    fn verdict(&self) -> String {
        match self.result() {
            TestResult::NothingFound => {
                "nothing found: the spec allows all that could be checked".into()
            }
            TestResult::Invalid => {
                "invalid: the log has malformed lines, so it is not judged".into()
            }
            TestResult::Unknown => format!("unknown: {}", self.reason().unwrap_or_default()),
            TestResult::Deviates | TestResult::Races => {
                format!(
                    "deviates: the spec forbids {} of the log",
                    count(self.deviation_count() as usize, "line")
                )
            }
        }
    }
}

impl TestReport for LogReport<'_> {
    fn result(&self) -> TestResult {
        self.test.map_or(TestResult::Unknown, LogTest::result)
    }

    fn text(&self) -> String {
        let Some(LogTest { audit, .. }) = self.test else { return lines([self.verdict()]) };
        let deviations = self.deviations();
        let rest = self.deviation_count() - deviations.len() as u64;
        let found = deviations.iter().flat_map(|deviation| {
            let mut lines = deviation.lines();
            lines[0] = format!("{}:{}: {}", self.file, deviation.line, lines[0]);
            lines
        });
        let found = found.chain((rest > 0).then(|| format!("and {rest} more"))).map(indented);
        let absent = self.spec.operations.iter().zip(&audit.calls_by_operation);
        let absent = absent.filter(|(_, calls)| **calls == 0).map(|(it, _)| &it.name).join(", ");
        let followed = format!(
            "followed {}, and checked {}",
            count(audit.calls as usize, "call"),
            audit.checked
        );
        let summary = [
            Some(followed),
            audit.skipped.iter().find_map(logs::passed_over),
            (!absent.is_empty() && audit.calls > 0).then(|| format!("not in the log: {absent}")),
            logs::unchecked(self.spec, audit),
        ];
        let warnings = self.warnings().into_iter().map(|warning| warning.in_file(self.file));
        let paragraphs = [
            lines([self.verdict()]),
            lines(found),
            lines(summary.into_iter().flatten().chain(warnings)),
        ];
        paragraphs.iter().filter(|it| !it.is_empty()).join("\n")
    }

    fn json(&self) -> String {
        json::of_log(self)
    }

    fn sarif(&self) -> String {
        sarif::of_log(self)
    }
}
