//! The advice of `cec locks` as text.

use itertools::Itertools;

use super::fixes;
use super::style::{Style, Tone, columns, wrapped};
use super::wording::{self, names};
use crate::spec::coordination::lock::Hold;
use crate::spec::{OperationId, Spec, VariableId, print};
use crate::text::english::{self, count};
use crate::verify::analysis::Checked;
use crate::verify::check::{Conclusion, Pair};
use crate::verify::locks::{Advice, Route};

/// How many items a summing-up line names.
const FEW: usize = 3;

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
    let locks = match checked.spec.store.is_database() {
        true => count(
            advice.fixes.len() + advice.model.holds.iter().filter(|it| it.is_proposed()).count(),
            "change",
        ),
        false => locks,
    };
    match conclusion {
        Conclusion::Safe if checked.spec.store.is_database() && !advice.proposes_anything() => {
            "no change is needed".into()
        }
        Conclusion::Safe if advice.model.names.is_empty() && advice.fixes.is_empty() => {
            "no lock is needed".into()
        }
        Conclusion::Safe if !advice.proposes_anything() => "no further lock is needed".into(),
        Conclusion::Safe if pairs == 1 => format!("with {locks}, proved for its one operation"),
        Conclusion::Safe => format!("with {locks}, proved for all {pairs} pairs"),
        Conclusion::Waived => format!("with {locks}, only the conflicts that you accept are left"),
        Conclusion::Faulty => "no lock mends a fault; mend the faults first".into(),
        _ => format!("even with {locks}, some checks could not be decided"),
    }
}

/// All that there is to say, for any format to lay out.
pub fn content(checked: &Checked, advice: &Advice) -> Vec<AdviceSection> {
    let spec = &*checked.spec;
    if spec.store.is_database() {
        return fixes::content(spec, advice);
    }
    let needless = advice
        .needless_waits
        .iter()
        .map(|&pair| vec![wording::pair(spec, pair), cost(advice, pair).into()]);
    let needless = AdviceSection {
        title: "pairs that wait needlessly".into(),
        rows: needless.collect(),
        remarks: Vec::new(),
    };
    let mut sections = vec![locks(spec, advice), conflicts(spec, advice), needless];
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

fn cost(advice: &Advice, pair: Pair) -> &'static str {
    if advice.alternatives.contains_key(&pair) {
        "a finer key would do"
    } else {
        "they do not conflict"
    }
}

fn locks(spec: &Spec, advice: &Advice) -> AdviceSection {
    let (model, free) = (&advice.model, uncoordinated(spec, advice));
    let has_stated = !model.holds.iter().all(Hold::is_proposed);
    let rows = spec.operations.keys().filter(|id| !free.contains(id)).map(|id| {
        let new = model.holds_of(id).filter(|hold| has_stated && hold.is_proposed());
        let new = new.map(|hold| &model.names[hold.lock]).dedup().join(", ");
        let new = if new.is_empty() { new } else { format!("   // new: {new}") };
        vec![
            spec.operations[id].name.clone(),
            format!("acquires {};{new}", model.show_all(spec, id)),
        ]
    });
    let (rows, mut remarks) = (rows.collect(), Vec::new());
    remarks.extend(
        (!free.is_empty()).then(|| format!("no coordination at all: {}", names(spec, free))),
    );
    let service_wide =
        model.holds.iter().filter(|hold| hold.is_proposed() && hold.key.parts.is_empty());
    remarks.extend(
        service_wide
            .unique_by(|hold| hold.lock)
            .filter_map(|hold| why_service_wide(spec, advice, hold.lock)),
    );
    if model.holds.iter().any(|hold| hold.is_ascending || hold.key.each.is_some()) {
        remarks.push("take the keys of one lock in ascending order, and a key that comes twice in its stronger mode".into());
    }
    if model.holds.iter().any(|hold| hold.key.is_looked_up()) {
        remarks.push("for a key from the state: look it up, lock, read it again, and start over if it has changed".into());
    }
    let order = if model.names.len() > 1 { ", in the order in which to take them" } else { "" };
    AdviceSection { title: format!("locks{order}"), rows, remarks }
}

pub(super) fn why_service_wide(spec: &Spec, advice: &Advice, lock: usize) -> Option<String> {
    let model = &advice.model;
    let pairs =
        model.holds.iter().filter(|hold| hold.lock == lock).flat_map(|it| model.pairs_of(it));
    let pair =
        { pairs }.find(|pair| advice.keyless.contains(pair) || advice.undecided.contains(pair))?;
    let [one, other] = [pair.0, pair.1].map(|id| &spec.operations[id]);
    let contested = [(one, other), (other, one)].into_iter().flat_map(|(writer, reader)| {
        let is_read = |id: &&VariableId| reader.conditions().any(|it| it.variables().contains(id));
        writer.modifies.iter().filter(is_read).collect_vec()
    });
    let contested = english::quoted(contested.unique().map(|&id| &spec.variables[id].name), ", ");
    let reason = match advice.undecided.contains(&pair) {
        true => "no finer lock could be proved for".into(),
        false => format!("no argument, owner or constant tells which calls meet in {contested}:"),
    };
    Some(format!(
        "`{}` is service-wide, since {reason} {}",
        model.names[lock],
        wording::pair(spec, pair)
    ))
}

/// The first few items, and how many more there are.
fn some(items: impl IntoIterator<Item = String>) -> String {
    let mut items = items.into_iter().collect_vec();
    if items.len() > FEW + 1 {
        let rest = items.split_off(FEW).len();
        return format!("{} and {rest} more", items.join(", "));
    }
    items.join(", ")
}

/// A line for each topic that `--all` gives a section.
fn in_brief(spec: &Spec, advice: &Advice) -> String {
    let name = |&id: &OperationId| spec.operations[id].name.clone();
    let waits = &advice.needless_waits;
    let cost = (!waits.is_empty()).then(|| {
        let pairs = some(waits.iter().map(|&pair| wording::pair(spec, pair)));
        format!("`--grain fine` would spare {} some waiting: {pairs}", count(waits.len(), "pair"))
    });
    let routes = advice.routes.iter().map(|route| {
        let crossing = some(route.crossing.iter().map(name));
        let but =
            if crossing.is_empty() { crossing } else { format!(", except against {crossing}") };
        format!(
            "a home replica for each {} replaces the locks of {}{but}",
            route.key_type,
            some(route.members.iter().map(|it| name(&it.0)))
        )
    });
    let dependencies =
        advice.dependencies.shown.iter().map(|(id, on)| format!("{} on {}", name(id), name(on)));
    let repeated =
        advice.not_idempotent.shown.iter().chain(&advice.not_idempotent.undecided).sorted();
    let repeated = Some(some(repeated.map(name))).filter(|it| !it.is_empty());
    let lines = [
        ("cost: ", cost),
        ("routing: ", { routes }.next()),
        ("dependencies: ", Some(some(dependencies)).filter(|it| !it.is_empty())),
        ("redelivery: ", repeated.map(|names| format!("drop the duplicates of {names}"))),
    ];
    lines.into_iter().filter_map(|(lead, text)| Some(wrapped(lead, &text?))).collect()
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

/// The plan, and then the rest: whole, or in a line each.
pub(super) fn sections(checked: &Checked, advice: &Advice, style: Style) -> Vec<String> {
    let render = |section: AdviceSection| {
        let remarks = section.remarks.iter().map(|remark| wrapped("  ", remark)).join("");
        format!("{}\n{}{remarks}", style.paint(Tone::Plain, &section.title), columns(&section.rows))
    };
    if checked.tells_all || checked.spec.store.is_database() {
        return content(checked, advice).into_iter().map(render).collect();
    }
    vec![render(locks(&checked.spec, advice)), in_brief(&checked.spec, advice)]
}
