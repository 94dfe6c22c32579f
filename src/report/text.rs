//! The report for a terminal.

use super::style::{Style, Tone, wrapped};
use super::{locks, matrix, story, wording};
use crate::text::diagnostic;
use crate::text::english::count;
use crate::verify::analysis::{Analysis, FindingKind};
use crate::verify::check::Conclusion;

pub fn render(analysis: &Analysis, style: Style) -> String {
    let diagnostics = analysis
        .diagnostics
        .iter()
        .map(|found| diagnostic::render(found, &analysis.sources, style.colour));
    let mut blocks: Vec<String> = diagnostics.collect();
    let mut ending = verdict_line(
        analysis.conclusion,
        &format!("{}: {}", analysis.name(), wording::summary(analysis)),
        style,
    );
    if let Some(checked) = &analysis.checked {
        blocks
            .extend(checked.findings.iter().map(|finding| story::finding(checked, finding, style)));
        if checked.untold > 0 {
            blocks.push(format!(
                "… and {}; see `cec check --all`, or `--only OPERATION[,OPERATION]`\n",
                count(checked.untold, "more finding")
            ));
        }
        if let (Some(advice), Some(conclusion)) = (&checked.advice, checked.conclusion_with_locks())
        {
            blocks.extend(locks::sections(checked, advice, style));
            ending = verdict_line(
                conclusion,
                &format!("{}: {}", analysis.name(), locks::summary(checked, advice, conclusion)),
                style,
            );
            if !checked.tells_all && advice.proposes_anything() {
                let more = if checked.spec.store.is_database() {
                    ""
                } else {
                    "; `--all` gives each conflict and the rest in full"
                };
                ending += &format!("  help: `--write` puts the plan in the spec{more}\n");
            }
        } else {
            // The conflicts of a faulty spec mostly come from its faults.
            let tells_conflicts = analysis.conclusion != Conclusion::Faulty
                || checked.findings.iter().any(|finding| finding.severity == FindingKind::Conflict);
            if tells_conflicts && checked.spec.operations.len() > 1 {
                blocks.push(matrix::table(checked));
            }
            if analysis.conclusion == Conclusion::Conflicts {
                ending += match checked.spec.store.is_database() {
                    true => "  help: `cec locks` derives the fixes that make it safe\n",
                    false => {
                        "  help: `cec locks` derives the locks that make it safe; `cec redesign` tries to do without\n"
                    }
                };
            }
            if !checked.spec.store.is_database() && analysis.conclusion != Conclusion::Faulty {
                ending += "  note: this is about replicas; for one SQL database, pass `--store read_committed`\n";
            }
        }
        let mut assumptions = wording::assumptions(&checked.spec);
        if checked.conclusion_with_locks().unwrap_or(analysis.conclusion) >= Conclusion::Waived {
            let has_locks =
                checked.advice.as_ref().is_some_and(|advice| !advice.model.holds.is_empty());
            assumptions.splice(
                0..0,
                wording::premises(
                    &checked.spec,
                    has_locks || !checked.spec.restrictions.is_empty(),
                ),
            );
        }
        ending.extend(assumptions.iter().map(|assumption| wrapped("  assumes: ", assumption)));
    }
    blocks.retain(|block| !block.is_empty());
    blocks.push(ending);
    blocks.join("\n")
}

fn verdict_line(conclusion: Conclusion, summary: &str, style: Style) -> String {
    let tone = match conclusion {
        Conclusion::Safe => Tone::Good,
        Conclusion::Unknown | Conclusion::Waived => Tone::Doubtful,
        _ => Tone::Bad,
    };
    format!("{}: {}\n", style.paint(tone, &conclusion.to_string()), diagnostic::printable(summary))
}
