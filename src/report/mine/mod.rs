//! What `cec mine` found: here, the wording that its formats share.

mod json;
mod text;

use itertools::Itertools;

use super::{OutOfTime, logs};
use crate::assist::mine::{Invariant, MinedFacts, Rule, Slot};
use crate::spec::{Spec, print};
use crate::verify::check::Pair;

pub struct MineReport<'a> {
    pub spec: &'a Spec,
    pub findings: &'a MinedFacts,
    /// What the logs are called.
    pub logs: &'a [String],
    pub out_of_time: Option<OutOfTime>,
}

impl MineReport<'_> {
    /// What makes the logs invalid.
    pub fn errors(&self) -> Vec<String> {
        let Some(audit) = &self.findings.audit else { return Vec::new() };
        let foreign =
            audit.is_foreign().then(|| "no line is a call of the spec's operations".into());
        logs::malformed(audit, self.logs).into_iter().chain(foreign).collect()
    }

    fn notes(&self) -> Vec<String> {
        let mut notes = Vec::from_iter(self.out_of_time.map(|it| it.to_string()));
        if self.spec.start.is_none() {
            notes.push("The spec has no `@start`, so no invariant can be proved.".into());
        }
        if self.findings.is_cut {
            notes.push(
                "The spec has too many terms, so only the simplest candidates were tried.".into(),
            );
        }
        let Some(audit) = &self.findings.audit else { return notes };
        notes.extend(logs::unchecked(self.spec, audit));
        for (file, skipped) in self.logs.iter().zip(&audit.skipped) {
            notes.extend(logs::passed_over(skipped).map(|note| format!("{file}: {note}.")));
            notes.extend(logs::warnings(self.spec, skipped).iter().map(|it| it.in_file(file)));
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
}
