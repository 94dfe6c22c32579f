//! Where a run's time went.

use std::cmp::Reverse;
use std::time::Duration;

use itertools::Itertools;

use super::style::columns;
use crate::verify::analysis::Analysis;
use crate::verify::check::Check;

const SLOWEST: usize = 10;

fn row(name: String, time: Duration, queries: Option<u64>) -> Vec<String> {
    let queries = queries.map(|count| format!("{count:>6} queries")).unwrap_or_default();
    vec![name, format!("{:>9.1} ms", time.as_secs_f64() * 1000.0), queries]
}

/// `queries` is how many reached Z3 in all.
pub fn render(analysis: &Analysis, queries: u64) -> String {
    let stages = analysis.stages.iter().map(|(name, time)| row((*name).into(), *time, None));
    let total =
        row("total".into(), analysis.stages.iter().map(|(_, time)| *time).sum(), Some(queries));
    let mut text = format!("by stage\n{}", columns(&stages.chain([total]).collect_vec()));
    if let Some(checked) = &analysis.checked {
        let by_kind = checked.verdict.checks.iter().into_group_map_by(|check| check.subject.kind);
        let kinds = by_kind.iter().sorted_by_key(|(kind, _)| **kind).map(|(kind, checks)| {
            row(
                kind.to_string(),
                checks.iter().map(|check| check.time).sum(),
                Some(checks.iter().map(|check| check.queries).sum()),
            )
        });
        let slowest =
            checked.verdict.checks.iter().k_smallest_by_key(SLOWEST, |check| Reverse(check.time));
        let slowest = slowest.map(|check: &Check| {
            row(check.subject.title(&checked.spec), check.time, Some(check.queries))
        });
        text += &format!(
            "by kind of check, over all jobs\n{}slowest checks\n{}",
            columns(&kinds.collect_vec()),
            columns(&slowest.collect_vec())
        );
    }
    text
}
