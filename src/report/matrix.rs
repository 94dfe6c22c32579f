//! The operation-by-operation table of conflicts.

use std::collections::BTreeMap;

use itertools::Itertools;
use unicode_width::UnicodeWidthStr;

use super::style::{columns, padded};
use super::wording;
use crate::spec::OperationId;
use crate::text::diagnostic::printable;
use crate::text::english::count;
use crate::verify::analysis::Checked;
use crate::verify::check::{Kind, Pair, Status};

/// More operations than this do not fit across a page.
const MAX_COLUMNS: usize = 20;
const MAX_ROWS: usize = 10;

/// How a pair stands, unless it may run concurrently.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mark {
    Unstable,
    Diverges,
    Both,
    Unknown,
    Waived,
    /// Safe, but only under a restriction.
    Restricted,
}

impl Mark {
    pub fn letter(self) -> char {
        ['S', 'C', 'B', '?', 'w', 'r'][self as usize]
    }

    pub fn meaning(self) -> &'static str {
        [
            "a precondition is not stable",
            "the effects do not commute",
            "both",
            "undecided",
            "waived",
            "safe as restricted",
        ][self as usize]
    }
}

pub fn marks(checked: &Checked) -> BTreeMap<Pair, Mark> {
    let mut marks: BTreeMap<Pair, Mark> =
        checked.spec.restrictions.keys().map(|&pair| (pair, Mark::Restricted)).collect();
    marks.extend(checked.verdict.undecided().into_iter().map(|pair| (pair, Mark::Unknown)));
    for pair in checked.verdict.conflicts() {
        let fails = |kind| {
            checked
                .verdict
                .of_pair(pair)
                .iter()
                .any(|check| check.subject.kind == kind && check.status() == Status::Refuted)
        };
        let mark = match (fails(Kind::Stability), fails(Kind::Commutativity)) {
            _ if checked.is_waived(pair) => Mark::Waived,
            (true, true) => Mark::Both,
            (true, false) => Mark::Unstable,
            (false, _) => Mark::Diverges,
        };
        marks.insert(pair, mark);
    }
    marks
}

/// Nothing, if no pair conflicts or is undecided.
pub fn table(checked: &Checked) -> String {
    let (marks, operations) = (marks(checked), &checked.spec.operations);
    if marks.values().all(|&mark| mark == Mark::Restricted) {
        return String::new();
    }
    let involved =
        marks.keys().flat_map(|&(first, second)| [first, second]).sorted().dedup().collect_vec();
    let shown =
        if operations.len() <= MAX_COLUMNS { operations.keys().collect() } else { involved };
    if shown.len() > MAX_COLUMNS {
        return busiest(checked, &shown);
    }
    let width = shown.iter().map(|&id| printable(&operations[id].name).width()).max().unwrap_or(0);
    let mut table = format!(
        "{}{}\n",
        padded("", width + 5),
        (1..=shown.len()).map(|number| format!("{number:>3}")).join("")
    );
    for (row, &id) in shown.iter().enumerate() {
        let cell = |&other: &OperationId| {
            format!("{:>3}", marks.get(&(other, id)).map_or('·', |mark| mark.letter()))
        };
        table += &format!(
            "{:>4} {}{}\n",
            row + 1,
            padded(&printable(&operations[id].name), width),
            shown[..=row].iter().map(cell).join("")
        );
    }
    let mut used = marks.values().copied().collect_vec();
    used.extend(
        used.contains(&Mark::Both)
            .then_some([Mark::Unstable, Mark::Diverges])
            .into_iter()
            .flatten(),
    );
    let legend = used
        .iter()
        .sorted()
        .dedup()
        .map(|mark| format!("{}: {}", mark.letter(), mark.meaning()))
        .join("   ");
    format!("{table}   {legend}\n")
}

/// For a spec too large for a table: the operations with most conflicts.
fn busiest(checked: &Checked, involved: &[OperationId]) -> String {
    let (spec, conflicts) = (&*checked.spec, checked.verdict.conflicts());
    let partners =
        conflicts.iter().flat_map(|&(a, b)| [(a, b), (b, a)].into_iter().dedup()).into_group_map();
    let ranked = partners
        .into_iter()
        .sorted_by_key(|(id, others)| (std::cmp::Reverse(others.len()), *id))
        .collect_vec();
    let row = |(id, others): &(OperationId, Vec<OperationId>)| {
        let more = if others.len() > 3 {
            format!(" and {} more", others.len() - 3)
        } else {
            String::new()
        };
        vec![
            spec.operations[*id].name.clone(),
            wording::names(spec, others.iter().copied().take(3)) + &more,
        ]
    };
    let rows = std::iter::once(vec!["operation".into(), "conflicts with".into()])
        .chain(ranked.iter().take(MAX_ROWS).map(row));
    let rest = involved.len() - ranked.len().min(MAX_ROWS);
    format!("{}  and {}\n", columns(&rows.collect_vec()), count(rest, "more operation"))
}
