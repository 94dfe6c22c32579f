//! The advice of `cec locks` on a database: each fix in the spec's words, and as SQL.

use itertools::Itertools;

use super::locks::{AdviceSection, why_service_wide};
use super::sql::advice as sql;
use super::wording::names;
use crate::spec::coordination::Fix;
use crate::spec::{Isolation, OperationId, Spec};
use crate::verify::locks::Advice;
use crate::verify::stores::database::constraint::{self, Rule};

/// The cheapest come first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum FixKind {
    RowLock,
    Constraint,
    AdvisoryLock,
    Isolation,
}

pub struct FixText {
    pub kind: FixKind,
    pub operations: Vec<OperationId>,
    /// As the spec would have it.
    pub clause: String,
    pub sql: Vec<String>,
}

pub fn all(spec: &Spec, advice: &Advice) -> Vec<FixText> {
    let text = |span| spec.sources.text(span).split_whitespace().join(" ");
    let fixes = advice.fixes.iter().map(|fix| match *fix {
        Fix::Locked(id, at) => {
            let written = text(spec.operations[id].preconditions[at].span);
            let keyword = if written.starts_with("let") { "let" } else { "requires" };
            let clause = written.replacen(keyword, &format!("{keyword} {{:locked}}"), 1);
            FixText {
                kind: FixKind::RowLock,
                operations: vec![id],
                clause,
                sql: sql::row_lock(spec, id, at),
            }
        }
        Fix::Enforced(at) => {
            let clause = &spec.invariant_clauses[at];
            let sql = constraint::of(spec, clause)
                .iter()
                .flatten()
                .flat_map(|it| sql::constraint(spec, it))
                .collect();
            FixText {
                kind: FixKind::Constraint,
                operations: Vec::new(),
                clause: format!("{{:enforced}} {}", text(clause.span)),
                sql,
            }
        }
        Fix::Level(id, level) => FixText {
            kind: FixKind::Isolation,
            operations: vec![id],
            clause: format!("isolation {level};"),
            sql: vec![format!("BEGIN ISOLATION LEVEL {};", level.sql())],
        },
    });
    let locking =
        spec.operations.keys().filter(|&id| advice.model.holds_of(id).any(|it| it.is_proposed()));
    let locks = locking.map(|id| FixText {
        kind: FixKind::AdvisoryLock,
        operations: vec![id],
        clause: format!("acquires {};", advice.model.show_all(spec, id)),
        sql: advice
            .model
            .holds_of(id)
            .map(|hold| sql::advisory_lock(spec, &advice.model, hold))
            .collect(),
    });
    let all = fixes
        .chain(locks)
        .sorted_by_key(|it| (it.kind, (it.kind == FixKind::Isolation).then(|| it.clause.clone())));
    let merged = all.coalesce(|mut one, other| {
        match one.kind == FixKind::Isolation && one.clause == other.clause {
            true => Ok(FixText {
                operations: [std::mem::take(&mut one.operations), other.operations].concat(),
                ..one
            }),
            false => Err((one, other)),
        }
    });
    merged.collect()
}

/// The SQLSTATEs after which a call is to be run again.
pub fn to_retry(spec: &Spec, advice: &Advice) -> Vec<(&'static str, &'static str)> {
    let fixed = spec.with_fixes(&advice.fixes);
    let has_snapshot =
        fixed.operations.keys().any(|id| fixed.level_of(id).is_some_and(Isolation::has_snapshot));
    has_snapshot
        .then_some(("40001", "serialization_failure"))
        .into_iter()
        .chain([("40P01", "deadlock_detected")])
        .collect()
}

pub fn content(spec: &Spec, advice: &Advice) -> Vec<AdviceSection> {
    let (fixes, mut sections) = (all(spec, advice), Vec::new());
    for (kind, group) in &fixes.iter().chunk_by(|it| it.kind) {
        let mut rows = Vec::new();
        for FixText { operations, clause, sql, .. } in group {
            let owner = if operations.len() == 1 {
                names(spec, operations.iter().copied())
            } else {
                String::new()
            };
            let lines = [clause.clone()].into_iter().chain(sql.iter().map(|it| format!("  {it}")));
            let several = (operations.len() > 1).then(|| {
                operations.chunks(5).map(|it| format!("  in {}", names(spec, it.iter().copied())))
            });
            for (at, line) in lines.chain(several.into_iter().flatten()).enumerate() {
                let first = (!owner.is_empty())
                    .then(|| if at == 0 { owner.clone() } else { String::new() });
                rows.push(first.into_iter().chain([line]).collect());
            }
        }
        sections.push(AdviceSection {
            title: title(kind).into(),
            rows,
            remarks: remarks(spec, advice, kind),
        });
    }
    let retried = to_retry(spec, advice)
        .into_iter()
        .map(|(code, name)| format!("{code} ({name})"))
        .join(" or ");
    let remarks = vec![format!("run the whole transaction again after {retried}")];
    sections.extend((!fixes.is_empty()).then(|| AdviceSection {
        title: "errors to retry".into(),
        rows: Vec::new(),
        remarks,
    }));
    sections
}

fn title(kind: FixKind) -> &'static str {
    match kind {
        FixKind::RowLock => "lock the rows that a check reads",
        FixKind::Constraint => "let a constraint keep the invariant",
        FixKind::AdvisoryLock => "take advisory locks, as the first statements",
        FixKind::Isolation => "raise the level of isolation",
    }
}

fn remarks(spec: &Spec, advice: &Advice, kind: FixKind) -> Vec<String> {
    let model = &advice.model;
    match kind {
        FixKind::RowLock => Vec::new(),
        FixKind::Constraint => {
            let enforced = advice
                .fixes
                .iter()
                .filter_map(|fix| if let Fix::Enforced(at) = fix { Some(*at) } else { None });
            let constraints = enforced
                .filter_map(|at| constraint::of(spec, &spec.invariant_clauses[at]))
                .flatten()
                .collect_vec();
            let codes = constraints.iter().flat_map(|it| match it.rule {
                Rule::Check(_) => &["23514"][..],
                Rule::Unique(_) => &["23505"],
                Rule::ForeignKey { .. } => &["23503"],
                Rule::Exclusion { includes_end: true, .. } => &["23P01"],
                Rule::Exclusion { .. } => &["23514", "23P01"],
            });
            let refusal = format!(
                "a call that fails with {} is refused, as if its `requires` were false",
                codes.sorted().dedup().join(" or ")
            );
            let parents = constraints.iter().filter_map(|it| match &it.rule {
                Rule::ForeignKey { target, .. } => Some(&spec.variables[target.variable].name),
                _ => None,
            });
            let deletions = parents.unique().map(|name| {
                format!("clearing `{name}` must DELETE the row that is referred to: a foreign key sees no flag")
            });
            deletions.chain([refusal]).collect()
        }
        FixKind::AdvisoryLock => {
            let wide = model
                .holds
                .iter()
                .filter(|it| it.is_proposed() && it.key.parts.is_empty())
                .unique_by(|it| it.lock);
            let ascending = model
                .holds
                .iter()
                .any(|it| it.is_ascending)
                .then(|| "take the keys of one lock in ascending order".into());
            wide.filter_map(|hold| why_service_wide(spec, advice, hold.lock))
                .chain(ascending)
                .collect()
        }
        FixKind::Isolation => {
            let is_too_late = |fix: &Fix| matches!(fix, Fix::Level(id, Isolation::Serializable) if spec.level_of(*id) == Some(Isolation::RepeatableRead));
            let why = "a lock does not help at REPEATABLE READ: the snapshot is taken before the wait, so the next holder does not see what the last one has written";
            Vec::from_iter(advice.fixes.iter().any(is_too_late).then(|| why.into()))
        }
    }
}
