//! What a test through a driver has reached, and what it has not.

use itertools::Itertools;
use unicode_width::UnicodeWidthStr;

use super::indented;
use crate::assist::conformance::{Coverage, DriverTest, Ending, PairCoverage, PairKind};
use crate::spec::{Spec, print};
use crate::text::english::count;

/// As paragraphs. A test that stopped early does not list what it never came to.
pub fn describe(spec: &Spec, test: &DriverTest) -> Vec<Vec<String>> {
    let coverage = &test.coverage;
    let total = format!("seed {}, {}", test.seed, count(coverage.calls() as usize, "call"));
    let mut paragraphs = vec![
        [total].into_iter().chain(table(spec, coverage)).chain(races(spec, coverage)).collect(),
    ];
    let missed = not_reached(spec, coverage);
    if matches!(test.ending, Ending::NothingFound) && !missed.is_empty() {
        paragraphs.push(
            ["not reached".into()].into_iter().chain(missed.into_iter().map(indented)).collect(),
        );
    }
    paragraphs
}

fn table(spec: &Spec, coverage: &Coverage) -> Vec<String> {
    let width = spec.operations.iter().map(|it| it.name.width()).max().unwrap_or(0);
    let rows = spec.operations.iter().zip(&coverage.operations).map(|(operation, tally)| {
        let missed = tally.clauses.iter().filter(|(_, misses)| *misses > 0).count();
        let (name, padding) = (&operation.name, width - operation.name.width());
        let (accepted, refused, clauses) = (tally.accepted, tally.refused, tally.clauses.len());
        format!("  {name}{:padding$}  {accepted:8}  {refused:7}  {missed} of {clauses}", "")
    });
    [format!("  {:width$}  accepted  refused  preconditions missed", "")]
        .into_iter()
        .chain(rows)
        .collect()
}

fn races(spec: &Spec, coverage: &Coverage) -> Option<String> {
    let (conflicting, others): (Vec<_>, Vec<_>) =
        coverage.pairs.iter().partition(|(_, it)| it.kind == PairKind::Conflicts);
    let raced = conflicting.iter().filter(|(_, it)| it.trials > 0).collect_vec();
    let trials: u64 = coverage.pairs.values().map(|it| it.trials).sum();
    let mut names = raced.iter().map(|((a, b), _)| {
        format!("{} with {}", spec.operations[*a].name, spec.operations[*b].name)
    });
    let names = if (1..=4).contains(&raced.len()) {
        format!(" ({})", names.join(", "))
    } else {
        String::new()
    };
    (!coverage.pairs.is_empty()).then(|| {
        format!(
            "  {}: {} of {}{names}, and {}",
            count(trials as usize, "race"),
            raced.len(),
            count(conflicting.len(), "conflicting pair"),
            count(others.iter().filter(|(_, it)| it.trials > 0).count(), "other pair"),
        )
    })
}

fn not_reached(spec: &Spec, coverage: &Coverage) -> Vec<String> {
    let mut lines = Vec::new();
    for (id, tally) in coverage.operations.iter_enumerated() {
        let name = &spec.operations[id].name;
        if !tally.is_testable {
            lines.push(format!(
                "{name}: it depends on a function without a body, which no driver is told"
            ));
            continue;
        }
        lines.extend((tally.accepted == 0).then(|| format!("{name}: no call was allowed")));
        for (clause, _) in tally.clauses.iter().filter(|(_, misses)| *misses == 0) {
            let (text, (line, _)) =
                (print::clause(spec, id, clause), spec.sources.position(clause.span));
            lines.push(format!("{name}: no call missed only {text} (line {line})"));
        }
    }
    let unraced = |kind| {
        let pairs = coverage
            .pairs
            .iter()
            .filter(move |(_, it): &(_, &PairCoverage)| it.trials == 0 && it.kind == kind);
        pairs.map(|(&(a, b), _)| [a, b].map(|id| &spec.operations[id].name))
    };
    lines.extend(unraced(PairKind::Conflicts).map(|[a, b]| format!("the race of {a} with {b}")));
    let undecided = unraced(PairKind::Undecided).count();
    lines.extend((undecided > 0).then(|| {
        format!(
            "{}, not known to conflict or to commute; try a larger `--budget`",
            count(undecided, "pair")
        )
    }));
    let unread = spec.variables.iter_enumerated().filter(|(id, _)| !coverage.read.contains(id));
    let unread = unread.map(|(_, variable)| &variable.name).join(", ");
    lines.extend((!unread.is_empty()).then(|| format!("no driver reads {unread}")));
    lines
}
