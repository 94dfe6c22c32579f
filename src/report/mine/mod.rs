//! What `cec mine` found: here, the wording that its formats share.

mod json;
mod text;

use itertools::Itertools;

use crate::assist::mine::{Breach, Forbidden, Invariant, MinedFacts, Rule, Slot};
use crate::spec::{Spec, print};
use crate::verify::check::Pair;

pub struct MineReport<'a> {
    pub spec: &'a Spec,
    pub findings: &'a MinedFacts,
    /// What the logs are called.
    pub logs: &'a [String],
}

impl MineReport<'_> {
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
            Breach::Precondition(expr) => format!("requires {}", clause(expr)),
            Breach::Effect(expr) => format!("ensures {}", clause(expr)),
            Breach::Frame(id) => format!("may not modify {}", self.spec.variables[*id].name),
        }
    }
}
