//! What was mined, as text to paste into a spec and as JSON.

use itertools::Itertools;
use serde_json::{Value as Json, json};

use super::concurrency::Fate;
use super::order::{self, Mention, Rule, Slot};
use super::replay::{Audit, Forbidden, MAX_LISTED, Offence};
use super::{Findings, Invariant, Status};
use crate::spec::{Spec, print};
use crate::verify::check::Pair;

pub struct Report<'a> {
    pub spec: &'a Spec,
    pub findings: &'a Findings,
    /// What the logs are called.
    pub logs: &'a [String],
}

impl Report<'_> {
    pub fn exit_code(&self) -> u8 {
        let audit = self.findings.audit.as_ref();
        if audit.is_some_and(|audit| audit.malformed_count > 0) { 2 } else { 0 }
    }

    /// A message for each malformed line.
    pub fn errors(&self) -> Vec<String> {
        let Some(audit) = &self.findings.audit else { return Vec::new() };
        let listed =
            audit.malformed.iter().map(|(log, found)| format!("{}: {found}", self.logs[*log]));
        let rest = audit.malformed_count - audit.malformed.len() as u64;
        listed.chain((rest > 0).then(|| format!("{rest} more lines are malformed"))).collect()
    }

    fn notes(&self) -> Vec<String> {
        let mut notes = Vec::new();
        if self.spec.start.is_none() {
            notes.push("The spec has no `@start`, so no invariant can be proved.".into());
        }
        if self.findings.is_cut {
            notes.push(
                "The spec has too many terms, so only the simplest candidates were tried.".into(),
            );
        }
        let Some(audit) = &self.findings.audit else { return notes };
        if !audit.unchecked.is_empty() {
            let names = audit.unchecked.iter().map(|&id| &self.spec.operations[id].name).join(", ");
            notes.push(format!("Not every precondition of {names} was checked: the logs lack a value that it reads, or the state at the call's replica."));
        }
        if audit.calls == 0 {
            notes.push("The logs hold no call.".into());
        }
        if audit.malformed_count > 0 {
            notes.push(format!("Malformed lines: {}.", audit.malformed_count));
        }
        notes
    }

    fn expression(&self, invariant: &Invariant) -> String {
        print::expr(self.spec, &invariant.expr, &|_, _| String::new())
    }

    fn names(&self, (first, second): Pair) -> [&str; 2] {
        [first, second].map(|id| &*self.spec.operations[id].name)
    }

    fn place(&self, mention: &Mention) -> String {
        format!("{}:{}", self.logs[mention.log], mention.line)
    }

    fn rule(&self, rule: &Rule) -> String {
        let key = &self.spec.operations[rule.later.0].params[rule.later.1].name;
        let call = |(id, index): Slot| {
            let operation = &self.spec.operations[id];
            let mut params = (0..operation.declared_params().len())
                .map(|at| if at == index { key } else { "_" });
            format!("{}({})", operation.name, params.join(", "))
        };
        let (later, earlier) = (call(rule.later), call(rule.earlier));
        match rule.is_ban {
            false => format!("{later} comes after {earlier}"),
            true if rule.later == rule.earlier => format!("{later} comes at most once"),
            true => format!("{later} never comes after {earlier}"),
        }
    }

    fn offence(&self, Forbidden { operation, offence, .. }: &Forbidden) -> String {
        let clause = |expr| print::clause(self.spec, *operation, expr);
        match offence {
            Offence::Precondition(expr) => format!("requires {}", clause(expr)),
            Offence::Effect(expr) => format!("ensures {}", clause(expr)),
            Offence::Frame(id) => format!("may not modify {}", self.spec.variables[*id].name),
        }
    }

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
            .map(|lines| lines.join("\n") + "\n")
            .join("\n")
    }

    fn invariant_line(&self, invariant: &Invariant) -> String {
        let mut remarks = Vec::from_iter(invariant.is_stated.then(|| "stated".to_owned()));
        let mut prefix = "";
        match &invariant.status {
            Status::Proved(Fate::Survives) => remarks.push("survives concurrency".into()),
            Status::Proved(Fate::Undecided) => {
                remarks.push("not shown to survive concurrency".into())
            }
            Status::Proved(Fate::Broken(pairs)) => {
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
        let Findings { invariants, states, audit, .. } = self.findings;
        let section = |heading: &str, belongs: &dyn Fn(&Invariant) -> bool| {
            let lines = invariants
                .iter()
                .filter(|found| belongs(found))
                .map(|found| self.invariant_line(found));
            headed(heading, lines)
        };
        let source = if audit.is_some() { "logged" } else { "simulated" };
        let heading =
            "@invariant\n// Proved: together these hold at the start, and every call keeps them.";
        let mut proved = section(heading, &|found| {
            matches!(found.status, Status::Proved(_)) && !found.strengthens
        });
        if proved.is_empty() {
            proved.push("// No invariant was proved.".into());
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
                &|found| found.status == Status::Likely,
            ),
            section("// Stated, but false in a sampled state:", &|found| {
                found.status == Status::Refuted
            }),
            section("// Stated, and neither proved nor tested:", &|found| {
                found.status == Status::Untested
            }),
        ]
    }

    fn contract_sections(&self) -> impl Iterator<Item = Vec<String>> {
        self.findings.contracts.iter().enumerate().map(|(id, (calls, clauses))| {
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
        let deviations =
            order::deviations(rules).into_iter().take(MAX_LISTED).map(|(mention, rule)| {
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
                self.offence(step)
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

    pub fn json(&self) -> Json {
        let Findings { invariants, states, contracts, rules, audit, .. } = self.findings;
        let operations = contracts.iter().enumerate().map(|(id, (calls, clauses))| {
            let of_kind = |is_effect| {
                let own = clauses.iter().filter(|clause| clause.is_effect == is_effect);
                Json::from_iter(own.map(|clause| json!({
                    "expression": print::clause(self.spec, id, &clause.expr),
                    "status": if clause.is_proved { "proved" } else { "likely" },
                    "support": clause.support,
                })))
            };
            let name = &self.spec.operations[id].name;
            json!({ "operation": name, "calls": calls, "requires": of_kind(false), "ensures": of_kind(true) })
        });
        let orders = rules.iter().map(|rule| {
            json!({
                "rule": self.rule(rule),
                "kind": if rule.is_ban { "never-after" } else { "after" },
                "operations": self.names((rule.later.0, rule.earlier.0)),
                "support": rule.support,
                "exceptions": rule.exceptions,
            })
        });
        let step = |mention: &Mention, rule: String| json!({ "file": self.logs[mention.log], "line": mention.line, "call": mention.call, "rule": rule });
        let deviations = order::deviations(rules)
            .into_iter()
            .map(|(mention, at)| step(&mention, self.rule(&rules[at])));
        let none = Audit::default();
        let audit = audit.as_ref().unwrap_or(&none);
        let malformed = audit.malformed.iter().map(|(log, found)| {
            json!({ "file": self.logs[*log], "line": found.line, "message": found.message })
        });
        json!({
            "format": 1,
            "states": states,
            "invariants": Json::from_iter(invariants.iter().map(|found| self.invariant_json(found))),
            "operations": Json::from_iter(operations),
            "rules": Json::from_iter(orders),
            "deviations": Json::from_iter(deviations),
            "forbidden": Json::from_iter(audit.forbidden.iter().map(|found| step(&found.mention, self.offence(found)))),
            "forbidden_count": audit.forbidden_count,
            "malformed": Json::from_iter(malformed),
            "malformed_count": audit.malformed_count,
            "notes": self.notes(),
        })
    }

    fn invariant_json(&self, invariant: &Invariant) -> Json {
        let mut json = json!({ "expression": self.expression(invariant) });
        json["status"] = json!(match invariant.status {
            Status::Proved(_) => "proved",
            Status::Likely => "likely",
            Status::Refuted => "refuted",
            Status::Untested => "untested",
        });
        json["stated"] = json!(invariant.is_stated);
        match &invariant.status {
            Status::Proved(fate) => {
                let (word, pairs) = match fate {
                    Fate::Survives => ("survives", &[][..]),
                    Fate::Broken(pairs) => ("broken", &pairs[..]),
                    Fate::Undecided => ("unknown", &[][..]),
                };
                json["strengthens"] = json!(invariant.strengthens);
                json["concurrency"] = json!(word);
                json["broken_by"] = pairs.iter().map(|&pair| json!(self.names(pair))).collect();
            }
            Status::Likely => json["support"] = json!(self.findings.states),
            Status::Refuted | Status::Untested => {}
        }
        if let Some((log, line)) = invariant.broken_at {
            json["false_after"] = json!({ "file": self.logs[log], "line": line });
        }
        json
    }
}

/// Nothing if there are no lines.
fn headed(heading: &str, lines: impl Iterator<Item = String>) -> Vec<String> {
    let lines = [heading.to_owned()].into_iter().chain(lines).collect_vec();
    if lines.len() > 1 { lines } else { Vec::new() }
}
