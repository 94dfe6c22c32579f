//! The sentences that all formats share.

use itertools::Itertools;

use crate::spec::coordination::restriction::by_name;
use crate::spec::{Expr, OperationId, Role, Spec};
use crate::text::english::count;
use crate::verify::analysis::{Analysis, Checked, Finding, FindingKind};
use crate::verify::check::{Conclusion, Kind, Pair};

/// What every proof takes for granted.
pub const STORE: &str =
    "the store runs each effect at every replica, whole, exactly once and in causal order";

/// What a proof under locks or restrictions takes for granted too.
pub const VISIBILITY: &str =
    "of two calls that are kept apart, the later sees the effect of the earlier";

const ROWS: &str = "a row exists unless it is `false` or like `None`, and no call deletes and inserts the same row";

/// What a proof takes for granted of the store, and of its coordination if it has any.
pub fn premises(spec: &Spec, is_coordinated: bool) -> Vec<String> {
    let Some(level) = spec.store.level() else {
        let store = format!("{STORE} (`cec explain safe`)");
        return [store].into_iter().chain(is_coordinated.then(|| VISIBILITY.into())).collect();
    };
    vec![format!(
        "a call is one transaction at {} unless it says otherwise, with a statement for each clause and assignment",
        level.sql()
    )]
}

pub fn names(spec: &Spec, operations: impl IntoIterator<Item = OperationId>) -> String {
    operations.into_iter().map(|id| &spec.operations[id].name).join(", ")
}

/// Such as `enroll / deleteCourse`.
pub fn pair(spec: &Spec, (first, second): Pair) -> String {
    format!("{} / {}", spec.operations[first].name, spec.operations[second].name)
}

pub fn restriction(spec: &Spec, pair: Pair, conjuncts: &[Expr]) -> String {
    by_name(spec, pair, &Expr::all(conjuncts.to_vec()))
}

/// The word before a finding's headline.
pub fn severity(severity: FindingKind) -> &'static str {
    match severity {
        FindingKind::Fault => "fault",
        FindingKind::Conflict => "conflict",
        FindingKind::Unknown => "unknown",
        FindingKind::Waived => "waived",
        FindingKind::Warning => "warning",
    }
}

/// A finding's last word: the remedy of a conflict, the reason of a waiver, or the story's own help.
pub fn help(checked: &Checked, finding: &Finding) -> Option<String> {
    let Some(pair) = checked
        .check(finding)
        .subject
        .conflict()
        .filter(|_| finding.story.counterexample.is_some())
    else {
        return finding.story.help.clone();
    };
    Some(match (checked.check(finding).subject.waiver(&checked.waivers), &finding.remedy) {
        (Some(waiver), _) => format!("accepted on purpose: {}", waiver.reason),
        (None, Some(remedy)) => {
            format!(
                "let them run concurrently only if `{}`",
                restriction(&checked.spec, pair, &remedy.conjuncts(pair.0 == pair.1))
            )
        }
        (None, None) if checked.spec.store.is_database() => return finding.story.help.clone(),
        (None, None) => {
            "no key was found that tells such calls apart, so never let them run concurrently"
                .into()
        }
    })
}

/// What the attributes of parameters and preconditions promise, and no check can confirm.
pub fn assumptions(spec: &Spec) -> Vec<String> {
    let params = spec
        .operations
        .iter()
        .flat_map(|operation| operation.params.iter().map(move |param| (operation, param)));
    let promises = params.filter_map(|(operation, param)| match param.role {
        Role::Fresh => Some(format!(
            "`{}` of {} is fresh: no concurrent call has that {}",
            param.name, operation.name, param.ty
        )),
        Role::Replica if !spec.store.is_database() => Some(format!(
            "`{}` of {} is the replica that makes the call, one call at a time",
            param.name, operation.name
        )),
        Role::Plain | Role::Replica | Role::Read(_) => None,
    });
    let enforced =
        spec.invariant_clauses.iter().filter(|clause| clause.is_enforced).map(|clause| {
            format!(
                "a constraint enforces the clause on line {}",
                spec.sources.position(clause.span).0
            )
        });
    let of_database =
        [ROWS.into()].into_iter().chain(enforced).filter(|_| spec.store.is_database());
    of_database.chain(promises).collect()
}

/// The verdict in plain words, without the word for the conclusion itself.
pub fn summary(analysis: &Analysis) -> String {
    let Some(checked) = &analysis.checked else {
        return count(
            analysis.diagnostics.iter().filter(|diagnostic| diagnostic.is_error()).count(),
            "error",
        ) + "; nothing was checked";
    };
    let (spec, verdict) = (&*checked.spec, &checked.verdict);
    let (waived, conflicts): (Vec<Pair>, Vec<Pair>) =
        verdict.conflicts().into_iter().partition(|&pair| checked.is_waived(pair));
    let pairs = count(spec.operations.len() * (spec.operations.len() + 1) / 2, "pair");
    let open = verdict.checks.iter().filter(|check| check.leaves_verdict_open(spec)).count();
    let undecided = if open == 0 {
        String::new()
    } else {
        format!(", and {} could not be decided", count(open, "check"))
    };
    match analysis.conclusion {
        Conclusion::Faulty
            if verdict
                .checks
                .iter()
                .any(|check| check.subject.kind == Kind::Axioms && check.is_fault()) =>
        {
            "a contradiction to mend before any other check means anything".into()
        }
        Conclusion::Faulty => {
            let faults =
                count(verdict.checks.iter().filter(|check| check.is_fault()).count(), "fault");
            format!("{faults} to mend before concurrency matters{undecided}")
        }
        Conclusion::Conflicts if spec.operations.len() == 1 => {
            format!("calls of its one operation may not run concurrently{undecided}")
        }
        Conclusion::Conflicts => format!(
            "{} of {pairs} of operations may not run concurrently{undecided}",
            conflicts.len()
        ),
        Conclusion::Unknown => format!(
            "{} could not be decided, so the design is not proved safe",
            count(open, "check")
        ),
        Conclusion::Waived => {
            format!("not safe, but only by {} that you accept", count(waived.len(), "conflict"))
        }
        _ if spec.store.is_database() => {
            "every call that commits does what it would have done alone".into()
        }
        _ if spec.restrictions.is_empty() => {
            "the invariant always holds and replicas converge, with no coordination".into()
        }
        _ => {
            "the invariant always holds and replicas converge, under the given coordination".into()
        }
    }
}
