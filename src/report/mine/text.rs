//! What was mined, as text to paste into a spec.

use itertools::Itertools;

use super::MineReport;
use crate::assist::mine::{CandidateStatus, Invariant, MinedFacts, UnderConcurrency, deviations};
use crate::assist::replay::{Audit, MAX_LISTED, Mention};
use crate::report::logs;
use crate::spec::print;
use crate::text::diagnostic::printable;

impl MineReport<'_> {
    /// All but the proved invariants is a comment, so that the whole can replace `@invariant`.
    pub fn text(&self) -> String {
        let notes = self.notes().iter().map(|note| format!("// {note}")).collect();
        let mut sections = vec![notes];
        sections.extend(self.invariant_sections());
        sections.extend(self.contract_sections());
        sections.extend(self.findings.audit.iter().flat_map(|audit| self.log_sections(audit)));
        sections
            .iter()
            .filter(|lines| !lines.is_empty())
            .map(|lines| lines.iter().map(|line| printable(line) + "\n").join(""))
            .join("\n")
    }

    fn invariant_line(&self, invariant: &Invariant) -> String {
        let mut remarks = Vec::from_iter(invariant.is_stated.then(|| "stated".to_owned()));
        let mut prefix = "";
        match &invariant.status {
            CandidateStatus::Proved(UnderConcurrency::Survives) => {
                remarks.push("survives concurrency".into())
            }
            CandidateStatus::Proved(UnderConcurrency::Undecided) => {
                remarks.push("not shown to survive concurrency".into())
            }
            CandidateStatus::Proved(UnderConcurrency::Broken(pairs)) => {
                let pairs = pairs.iter().map(|&pair| self.names(pair).join(" and ")).join(", or ");
                remarks.push(format!("broken by concurrent {pairs}"));
            }
            _ => prefix = "//   ",
        }
        remarks.extend(
            invariant.broken_at.map(|(log, line)| format!("false after {}:{line}", self.logs[log])),
        );
        let comment = if remarks.is_empty() { "" } else { " // " };
        format!("{prefix}{};{comment}{}", self.expression(invariant), remarks.join("; "))
    }

    fn invariant_sections(&self) -> Vec<Vec<String>> {
        let MinedFacts { invariants, states, audit, .. } = self.findings;
        let section = |heading: &str, belongs: &dyn Fn(&Invariant) -> bool| {
            let lines = invariants
                .iter()
                .filter(|found| belongs(found))
                .map(|found| self.invariant_line(found));
            headed(heading, lines)
        };
        let source = if audit.is_some() { "logged" } else { "simulated" };
        let heading = "// Proved: together these hold at the start, and every call keeps them.";
        let mut proved = section(heading, &|found| {
            matches!(found.status, CandidateStatus::Proved(_)) && !found.strengthens
        });
        if proved.is_empty() {
            proved.push("// No invariant was proved.".into());
        } else {
            proved.insert(0, "@invariant".into());
        }
        vec![
            proved,
            section(
                "// The stated invariant is true but not inductive. Add these, which are proved too:",
                &|found| found.strengthens,
            ),
            section(
                &format!(
                    "// Likely, and not proved: spot checks of {states} {source} states refute none of these."
                ),
                &|found| matches!(found.status, CandidateStatus::Likely(_)),
            ),
            section("// Stated, but false in a sampled state:", &|found| {
                found.status == CandidateStatus::Refuted
            }),
            section("// Stated, and neither proved nor tested:", &|found| {
                found.status == CandidateStatus::Untested
            }),
        ]
    }

    fn contract_sections(&self) -> impl Iterator<Item = Vec<String>> {
        self.findings.contracts.iter_enumerated().map(|(id, (calls, clauses))| {
            let lines = clauses.iter().map(|clause| {
                let keyword = if clause.is_effect { "ensures" } else { "requires" };
                let status = if clause.is_proved {
                    "follows from the spec".into()
                } else {
                    format!("likely, support {}", clause.support)
                };
                format!(
                    "//   {keyword} {}; // {status}",
                    print::clause(self.spec, id, &clause.expr)
                )
            });
            headed(&format!("// {} (calls: {calls})", self.spec.operations[id].name), lines)
        })
    }

    fn place(&self, mention: &Mention) -> String {
        format!("{}:{}", self.logs[mention.log], mention.line)
    }

    fn log_sections(&self, audit: &Audit) -> [Vec<String>; 3] {
        let rules = &self.findings.rules;
        let orders = rules.iter().map(|rule| {
            format!(
                "//   {} ({} of {} keys)",
                self.rule(rule),
                rule.support,
                rule.support + rule.exceptions
            )
        });
        let deviations = deviations(rules).into_iter().take(MAX_LISTED).map(|(mention, rule)| {
            format!(
                "//   {}: {}, although {}",
                self.place(&mention),
                mention.call,
                self.rule(&rules[rule])
            )
        });
        let forbidden = audit.forbidden.iter().map(|step| {
            format!(
                "//   {}: {} {}",
                self.place(&step.mention),
                step.mention.call,
                logs::rule(self.spec, step)
            )
        });
        let rest = audit.forbidden_count - audit.forbidden.len() as u64;
        let count =
            format!("// Steps that the spec forbids: {} of {}", audit.forbidden_count, audit.calls);
        [
            headed("// Order of the calls on one key:", orders),
            headed("// Calls that deviate, from the firmest rule down:", deviations),
            [count]
                .into_iter()
                .chain(forbidden)
                .chain((rest > 0).then(|| format!("//   and {rest} more")))
                .collect(),
        ]
    }
}

/// Nothing if there are no lines.
fn headed(heading: &str, lines: impl Iterator<Item = String>) -> Vec<String> {
    let lines = [heading.to_owned()].into_iter().chain(lines).collect_vec();
    if lines.len() > 1 { lines } else { Vec::new() }
}
