//! The advice of `cec locks` as text.

use itertools::Itertools;

use super::style::{Style, Tone, columns, wrapped};
use super::wording::{self, names};
use crate::spec::{OperationId, Spec, print};
use crate::text::english::count;
use crate::verify::analysis::Checked;
use crate::verify::check::Conclusion;
use crate::verify::locks::{Advice, Route};

/// A longer list is cut short; JSON has it whole.
const MAX_ROWS: usize = 30;

/// A heading, a table and some sentences.
pub struct AdviceSection {
    pub title: String,
    pub rows: Vec<Vec<String>>,
    pub remarks: Vec<String>,
}

/// The operations that take no lock.
pub fn uncoordinated(spec: &Spec, advice: &Advice) -> Vec<OperationId> {
    spec.operations
        .keys()
        .filter(|&id| !advice.model.holds.iter().any(|hold| hold.operation == id))
        .collect()
}

pub fn summary(checked: &Checked, advice: &Advice, conclusion: Conclusion) -> String {
    let (locks, pairs) = (
        count(advice.model.names.len(), "lock"),
        crate::verify::check::pairs(&checked.spec).count(),
    );
    match conclusion {
        Conclusion::Safe if advice.model.names.is_empty() => "no lock is needed".into(),
        Conclusion::Safe if pairs == 1 => format!("with {locks}, proved for its one operation"),
        Conclusion::Safe => format!("with {locks}, proved for all {pairs} pairs"),
        Conclusion::Faulty => "no lock mends a fault; mend the faults first".into(),
        _ => format!("even with {locks}, some checks could not be decided"),
    }
}

/// All that there is to say, for any format to lay out.
pub fn content(checked: &Checked, advice: &Advice) -> Vec<AdviceSection> {
    let spec = &*checked.spec;
    let mut sections = vec![conflicts(spec, advice), locks(spec, advice)];
    sections.extend(advice.routes.iter().map(|route| routing(spec, advice, route)));
    let enablers = advice.dependencies.shown.iter().chunk_by(|(operation, _)| *operation);
    let row = |(id, on): (OperationId, Vec<OperationId>)| {
        vec![spec.operations[id].name.clone(), format!("can be enabled by {}", names(spec, on))]
    };
    let undecided = advice.dependencies.undecided.iter().map(|&(id, on)| {
        format!("undecided: whether {} enables {}", names(spec, [on]), names(spec, [id]))
    });
    sections.push(AdviceSection {
        title: "dependencies, which causal delivery respects".into(),
        rows: enablers
            .into_iter()
            .map(|(id, group)| (id, group.map(|(_, on)| *on).collect()))
            .map(row)
            .collect(),
        remarks: undecided.collect(),
    });
    let listed = [
        ("must not be applied twice", &advice.not_idempotent.shown),
        ("undecided, so drop their repeats too", &advice.not_idempotent.undecided),
    ];
    let remarks = listed
        .iter()
        .filter(|(_, ids)| !ids.is_empty())
        .map(|(what, ids)| format!("{what}: {}", names(spec, ids.iter().copied())));
    sections.push(AdviceSection {
        title: "if the store delivers at least once".into(),
        rows: Vec::new(),
        remarks: remarks.collect(),
    });
    sections.retain(|section| !section.rows.is_empty() || !section.remarks.is_empty());
    sections
}

fn conflicts(spec: &Spec, advice: &Advice) -> AdviceSection {
    const MAX_ALTERNATIVES: usize = 3;
    let mut rows = Vec::new();
    for (&pair, alternatives) in
        advice.alternatives.iter().filter(|(pair, _)| !advice.undecided.contains(pair))
    {
        let mut texts = alternatives
            .iter()
            .map(|found| wording::restriction(spec, pair, &found.conjuncts(pair.0 == pair.1)));
        rows.push(vec![
            wording::pair(spec, pair),
            texts.next().map_or("never".into(), |best| format!("if {best}")),
        ]);
        rows.extend(
            texts
                .take(MAX_ALTERNATIVES - 1)
                .map(|other| vec![String::new(), format!("or {other}")]),
        );
    }
    rows.extend(
        advice.undecided.iter().map(|&pair| {
            vec![wording::pair(spec, pair), "never, as it could not be decided".into()]
        }),
    );
    AdviceSection {
        title: "conflicts, and when their calls may run concurrently".into(),
        rows,
        remarks: Vec::new(),
    }
}

fn locks(spec: &Spec, advice: &Advice) -> AdviceSection {
    let (model, mut rows, mut remarks) = (&advice.model, Vec::new(), Vec::new());
    for (id, operation) in spec.operations.iter_enumerated() {
        for (at, hold) in model.holds_of(id).enumerate() {
            rows.push(vec![
                if at == 0 { operation.name.clone() } else { String::new() },
                hold.mode.to_string(),
                model.show(spec, hold),
            ]);
        }
    }
    let free = uncoordinated(spec, advice);
    remarks.extend(
        (!free.is_empty()).then(|| format!("no coordination at all: {}", names(spec, free))),
    );
    let takes_several =
        |id: OperationId| model.holds_of(id).duplicates_by(|hold| hold.lock).next().is_some();
    if spec.operations.keys().any(takes_several)
        || model.holds.iter().any(|hold| hold.key.each.is_some())
    {
        remarks.push("take the keys of one lock in ascending order, and a key that comes twice in its stronger mode".into());
    }
    if model.holds.iter().any(|hold| hold.key.is_looked_up()) {
        remarks.push("for a key that is read from the state: look it up, lock, read it again, and start over if it has changed".into());
    }
    let order = if model.names.len() > 1 { ", in the order in which to take them" } else { "" };
    AdviceSection { title: format!("locks{order}"), rows, remarks }
}

fn routing(spec: &Spec, advice: &Advice, route: &Route) -> AdviceSection {
    let row = |(id, key): &(OperationId, _)| {
        vec![
            spec.operations[*id].name.clone(),
            format!("to the home of {}", print::clause(spec, *id, key)),
        ]
    };
    let (free, members) =
        (uncoordinated(spec, advice), names(spec, route.members.iter().map(|(id, _)| *id)));
    let mut remarks = vec![match &route.crossing[..] {
        [] => "then these need no lock".into(),
        crossing => format!(
            "then these need no lock among themselves, but still against what crosses keys: {}",
            names(spec, crossing.iter().copied())
        ),
    }];
    let anywhere = (!free.is_empty()).then(|| format!("{} on both sides", names(spec, free)));
    let at_home =
        route.crossing.is_empty().then(|| format!("{members} on the side of the key's home"));
    let available = anywhere.into_iter().chain(at_home).join("; ");
    remarks.push(format!(
        "available in a partition: {}",
        if available.is_empty() { "only where the locks can be had" } else { &available }
    ));
    AdviceSection {
        title: format!("or send the calls for each {} to one home replica", route.key_type),
        rows: route.members.iter().map(row).collect(),
        remarks,
    }
}

pub(super) fn sections(checked: &Checked, advice: &Advice, style: Style) -> Vec<String> {
    let render = |section: AdviceSection| {
        let cut = section.rows.len().saturating_sub(MAX_ROWS);
        let more = (cut > 0).then(|| format!("… and {cut} more; `--format json` lists all"));
        let remarks =
            more.iter().chain(&section.remarks).map(|remark| wrapped("  ", remark)).join("");
        format!(
            "{}\n{}{remarks}",
            style.paint(Tone::Plain, &section.title),
            columns(&section.rows[..section.rows.len() - cut])
        )
    };
    content(checked, advice).into_iter().map(render).collect()
}
