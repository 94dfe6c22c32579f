//! Redesigns as text and as JSON.

use itertools::Itertools;
use serde::Serialize;

use super::diff;
use super::json::document;
use super::style::wrapped;
use crate::assist::redesign::{Redesign, Redesigns};
use crate::assist::variants::EditableSpec;
use crate::spec::{OperationId, Spec};
use crate::text::diagnostic::printable;
use crate::text::english::{count, list};
use crate::verify::check::{Conclusion, Pair};

/// A redesign adds operations only at the end.
fn names<'a>(spec: &'a Spec, pairs: &[Pair]) -> Vec<[&'a str; 2]> {
    let name =
        |id: OperationId| spec.operations.get(id).map_or("a new operation", |it| it.name.as_str());
    pairs.iter().map(|&(one, other)| [one, other].map(name)).collect()
}

fn listed(spec: &Spec, pairs: &[Pair]) -> String {
    list(names(spec, pairs).iter().map(|pair| pair.join("/")), "and")
}

/// `all` also shows the diffs of the proposals after the first.
pub fn text(source: EditableSpec, found: &Redesigns, all: bool) -> String {
    let (spec, file) = (source.spec, printable(source.name()));
    let mut text = match found.conclusion {
        Conclusion::Conflicts => wrapped(
            "",
            &format!(
                "{file} has {}: {}",
                count(found.conflicts.len(), "conflict"),
                listed(spec, &found.conflicts)
            ),
        ),
        Conclusion::Faulty => {
            return format!("{file} is faulty even on one replica; `cec check` says why.\n");
        }
        Conclusion::Unknown => return "A check is undecided; `cec check` says which.\n".into(),
        _ => return format!("{file} is safe with no lock, so there is nothing to redesign.\n"),
    };
    for (Redesign { text: new, choices, conflicts }, number) in found.proposals.iter().zip(1..) {
        let left = if conflicts.is_empty() {
            "proved safe with no lock".into()
        } else {
            format!("leaves {}", count(conflicts.len(), "conflict"))
        };
        text += &format!("\nRedesign {number}: {left}\n");
        let is_news = |change: &str| {
            number == 1 || found.proposals[0].choices.iter().all(|it| it.change != change)
        };
        for choice in choices.iter().filter(|it| is_news(&it.change)) {
            text += &wrapped("  ", &format!("{}.", choice.change));
            text += &wrapped("    price: ", &choice.price);
        }
        if number > 1 {
            let dropped = found.proposals[0]
                .choices
                .iter()
                .filter(|first| choices.iter().all(|it| it.change != first.change));
            text += &wrapped("  in place of: ", &dropped.map(|it| &it.change).join("; "));
        }
        if number == 1 || all {
            text += &format!("\n{}", diff::render(source.name(), source.text(), new));
        }
    }
    let left = found.proposals.first().map_or(&found.conflicts, |it| &it.conflicts);
    if !left.is_empty() {
        text += &format!(
            "\n{}",
            wrapped(
                "",
                &format!(
                    "No change was found that ends the conflict of {}. It takes a lock:",
                    listed(spec, left)
                )
            )
        );
        let width = found.locks.iter().map(|(name, _)| name.chars().count()).max().unwrap_or(0);
        for (name, locks) in &found.locks {
            text += &format!("  {name:width$}   acquires {};\n", printable(locks));
        }
    }
    text
}

#[derive(Serialize)]
struct Document<'a> {
    result: Conclusion,
    conflicts: Vec<[&'a str; 2]>,
    redesigns: Vec<RedesignEntry<'a>>,
    locks: Vec<LockEntry<'a>>,
}

#[derive(Serialize)]
struct RedesignEntry<'a> {
    spec: &'a str,
    changes: Vec<&'a str>,
    price: String,
    conflicts: Vec<[&'a str; 2]>,
}

#[derive(Serialize)]
struct LockEntry<'a> {
    operation: &'a str,
    acquires: &'a str,
}

pub fn json(spec: &Spec, found: &Redesigns) -> String {
    let redesigns = found.proposals.iter().map(|it| RedesignEntry {
        spec: &it.text,
        changes: it.choices.iter().map(|it| it.change.as_str()).collect(),
        price: it.choices.iter().map(|it| &it.price).join("\n"),
        conflicts: names(spec, &it.conflicts),
    });
    document(&Document {
        result: found.conclusion,
        conflicts: names(spec, &found.conflicts),
        redesigns: redesigns.collect(),
        locks: found
            .locks
            .iter()
            .map(|(operation, acquires)| LockEntry { operation, acquires })
            .collect(),
    })
}
