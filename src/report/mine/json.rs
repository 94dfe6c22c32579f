//! What was mined, as JSON.

use serde::Serialize;

use super::MineReport;
use crate::assist::mine::{
    CandidateStatus, Invariant, MinedFacts, Rule, UnderConcurrency, deviations,
};
use crate::assist::replay::{Audit, Mention};
use crate::report::json::document;
use crate::report::logs;
use crate::spec::print;

#[derive(Serialize)]
struct Document<'a> {
    states: u64,
    invariants: Vec<InvariantEntry<'a>>,
    operations: Vec<OperationEntry<'a>>,
    rules: Vec<RuleEntry<'a>>,
    deviations: Vec<BreachEntry<'a>>,
    forbidden: Vec<BreachEntry<'a>>,
    forbidden_count: u64,
    malformed: Vec<MalformedEntry<'a>>,
    malformed_count: u64,
    notes: Vec<String>,
    out_of_time: bool,
}

#[derive(Serialize)]
struct InvariantEntry<'a> {
    expression: String,
    status: &'static str,
    stated: bool,
    #[serde(flatten)]
    proof: Option<ProofFields<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    support: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    false_after: Option<LineEntry<'a>>,
}

#[derive(Serialize)]
struct ProofFields<'a> {
    strengthens: bool,
    concurrency: &'static str,
    broken_by: Vec<[&'a str; 2]>,
}

#[derive(Serialize)]
struct OperationEntry<'a> {
    operation: &'a str,
    calls: u64,
    requires: Vec<ClauseEntry>,
    ensures: Vec<ClauseEntry>,
}

#[derive(Serialize)]
struct ClauseEntry {
    expression: String,
    status: &'static str,
    support: u64,
}

#[derive(Serialize)]
struct RuleEntry<'a> {
    rule: String,
    kind: &'static str,
    operations: [&'a str; 2],
    support: u64,
    exceptions: u64,
}

#[derive(Serialize)]
struct LineEntry<'a> {
    file: &'a str,
    line: usize,
}

/// A logged call, and the rule that it breaks.
#[derive(Serialize)]
struct BreachEntry<'a> {
    #[serde(flatten)]
    at: LineEntry<'a>,
    call: String,
    rule: String,
}

#[derive(Serialize)]
struct MalformedEntry<'a> {
    #[serde(flatten)]
    at: LineEntry<'a>,
    message: &'a str,
}

impl MineReport<'_> {
    pub fn json(&self) -> String {
        let MinedFacts { invariants, states, rules, audit, .. } = self.findings;
        let without_logs = Audit::default();
        let audit = audit.as_ref().unwrap_or(&without_logs);
        let deviations = (deviations(rules).into_iter())
            .map(|(mention, at)| self.call_entry(&mention, self.rule(&rules[at])));
        let forbidden = (audit.forbidden.iter())
            .map(|found| self.call_entry(&found.mention, logs::rule(self.spec, found)));
        let malformed = audit.malformed.iter().map(|(log, found)| MalformedEntry {
            at: self.log_line(*log, found.line),
            message: &found.message,
        });
        document(&Document {
            states: *states,
            invariants: invariants.iter().map(|found| self.invariant_entry(found)).collect(),
            operations: self.operation_entries(),
            rules: rules.iter().map(|rule| self.rule_entry(rule)).collect(),
            deviations: deviations.collect(),
            forbidden: forbidden.collect(),
            forbidden_count: audit.forbidden_count,
            malformed: malformed.collect(),
            malformed_count: audit.malformed_count,
            notes: self.notes(),
            out_of_time: self.out_of_time.is_some(),
        })
    }

    fn invariant_entry(&self, invariant: &Invariant) -> InvariantEntry<'_> {
        let (status, fate) = match &invariant.status {
            CandidateStatus::Proved(fate) => ("proved", Some(fate)),
            CandidateStatus::Likely(_) => ("likely", None),
            CandidateStatus::Refuted => ("refuted", None),
            CandidateStatus::Untested => ("untested", None),
        };
        let proof = fate.map(|fate| {
            let (concurrency, pairs) = match fate {
                UnderConcurrency::Survives => ("survives", &[][..]),
                UnderConcurrency::Broken(pairs) => ("broken", &pairs[..]),
                UnderConcurrency::Undecided => ("unknown", &[][..]),
            };
            let broken_by = pairs.iter().map(|&pair| self.names(pair)).collect();
            ProofFields { strengthens: invariant.strengthens, concurrency, broken_by }
        });
        InvariantEntry {
            expression: self.expression(invariant),
            status,
            stated: invariant.is_stated,
            proof,
            support: match invariant.status {
                CandidateStatus::Likely(states) => Some(states),
                _ => None,
            },
            false_after: invariant.broken_at.map(|(log, line)| self.log_line(log, line)),
        }
    }

    fn operation_entries(&self) -> Vec<OperationEntry<'_>> {
        let entries = self.findings.contracts.iter_enumerated().map(|(id, (calls, clauses))| {
            let [requires, ensures] = [false, true].map(|is_effect| {
                let own = clauses.iter().filter(|clause| clause.is_effect == is_effect);
                Vec::from_iter(own.map(|clause| ClauseEntry {
                    expression: print::clause(self.spec, id, &clause.expr),
                    status: if clause.is_proved { "proved" } else { "likely" },
                    support: clause.support,
                }))
            });
            let operation = &self.spec.operations[id].name;
            OperationEntry { operation, calls: *calls, requires, ensures }
        });
        entries.collect()
    }

    fn rule_entry(&self, rule: &Rule) -> RuleEntry<'_> {
        RuleEntry {
            rule: self.rule(rule),
            kind: if rule.is_ban { "never-after" } else { "after" },
            operations: self.names((rule.later.0, rule.earlier.0)),
            support: rule.support,
            exceptions: rule.exceptions,
        }
    }

    fn call_entry(&self, mention: &Mention, rule: String) -> BreachEntry<'_> {
        BreachEntry {
            at: self.log_line(mention.log, mention.line),
            call: mention.call.clone(),
            rule,
        }
    }

    fn log_line(&self, log: usize, line: usize) -> LineEntry<'_> {
        LineEntry { file: &self.logs[log], line }
    }
}
