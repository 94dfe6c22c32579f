//! Looks for a design whose conflicts are gone, and so needs no lock.
//!
//! A change only adds: state, parameters, guards and operations. The old variables keep their
//! meaning, which lets `honesty` hold each result to the old spec.

mod bodies;
mod changes;
mod editor;
mod honesty;
mod illustration;
mod presentation;
mod search;
mod sites;
#[cfg(test)]
mod tests;
mod troubles;
mod version;

use itertools::Itertools;

use crate::assist::variants::EditableSpec;
use crate::prover::engine::Engine;
use crate::prover::solver::Fault;
use crate::verify::check::{self, Conclusion, Options, Pair, Verdict};
use crate::verify::locks::{self, Advice};
use search::{Design, Search};
use version::Version;

const MAX_PROPOSALS: usize = 3;

pub struct Redesign {
    pub text: String,
    pub choices: Vec<Choice>,
    /// Those that are left.
    pub conflicts: Vec<Pair>,
}

#[derive(Clone)]
pub struct Choice {
    pub change: String,
    /// Who wins, what is lost, and what may be refused.
    pub price: String,
}

pub struct Redesigns {
    /// Of the spec as it stands, without its locks.
    pub conclusion: Conclusion,
    pub conflicts: Vec<Pair>,
    /// The best first. Each has fewer conflicts than the spec.
    pub proposals: Vec<Redesign>,
    /// Each operation that still needs a lock under the first, with what it acquires.
    pub locks: Vec<(String, String)>,
}

pub fn redesign(engine: &Engine, source: EditableSpec) -> Result<Redesigns, Fault> {
    let verdict = check::run(engine, &Options::default())?;
    let (conclusion, conflicts) = (verdict.conclusion(&[]), verdict.conflicts());
    let mut found = Redesigns { conclusion, conflicts, proposals: Vec::new(), locks: Vec::new() };
    let original = Version::of(source);
    let Some(spelt_out) =
        bodies::spelt_out(&original).filter(|_| conclusion == Conclusion::Conflicts)
    else {
        return Ok(found);
    };
    let designs = Search::new(engine, &spelt_out).designs(&verdict, MAX_PROPOSALS);
    let mut first = None;
    for design in designs {
        let Some((version, verdict)) = finish(engine, [&original, &spelt_out], &design)? else {
            continue;
        };
        let conflicts = verdict.conflicts();
        let choices = design.steps.iter().map(|step| step.choice.clone()).collect();
        if conflicts.len() < found.conflicts.len() {
            found.proposals.push(Redesign { text: version.text().into(), choices, conflicts });
            first.get_or_insert((version, verdict));
        }
    }
    let (best, verdict) = first.unwrap_or((original, verdict));
    found.locks = locks_of(&engine.for_spec(best.spec.clone()), &verdict)?;
    Ok(found)
}

/// The design as it is shown, with the verdict of that very text. `None` unless all is proved.
fn finish<'a>(
    engine: &Engine,
    [original, spelt_out]: [&Version<'a>; 2],
    design: &Design<'a>,
) -> Result<Option<(Version<'a>, Verdict)>, Fault> {
    let illustrated = illustration::with_examples(engine, spelt_out, design);
    let needs_no_lock = design.troubles.is_empty();
    let Some(version) = presentation::tidied([original, spelt_out], &illustrated, needs_no_lock)
    else {
        return Ok(None);
    };
    if honesty::judge(engine, original, &version, &design.solo).is_err() {
        return Ok(None);
    }
    let verdict = check::run(&engine.for_spec(version.spec.clone()), &Options::default())?;
    let is_decided = verdict.undecided().is_empty();
    let is_sound = matches!(verdict.conclusion(&[]), Conclusion::Safe | Conclusion::Conflicts);
    Ok((is_decided && is_sound).then_some((version, verdict)))
}

fn locks_of(engine: &Engine, verdict: &Verdict) -> Result<Vec<(String, String)>, Fault> {
    if verdict.conflicts().is_empty() {
        return Ok(Vec::new());
    }
    let Advice { model, .. } =
        locks::advise(engine, verdict, &Default::default(), &Default::default())?;
    let holders = model.holds.iter().map(|hold| hold.operation).sorted().dedup();
    let spec = &*engine.spec;
    Ok(holders.map(|id| (spec.operations[id].name.clone(), model.show_all(spec, id))).collect())
}
