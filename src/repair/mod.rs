//! Finds small edits that make a faulty spec pass its checks.
//!
//! Faults are mended one place at a time, and every repair is checked again from its whole text.

mod edit;
mod frames;
mod guards;
mod mutations;
mod places;
mod rank;
pub mod report;
mod rivals;
mod screen;
mod search;
mod variants;
mod writes;

use itertools::Itertools;

pub use edit::{Edit, weight};
pub use rank::still_acts;
pub use rivals::Rivals;
pub use screen::Screen;
pub use search::{Order, Strategy};
pub use variants::{Source, Variants};

use crate::check::{self, Check, Subject, Verdict};
use crate::engine::Engine;
use crate::solver::Fault;
use crate::spec::{Expr, Spec};
use places::{Place, Task};

const MOST_REPAIRS: usize = 3;

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    pub may_edit_invariant: bool,
    pub strategy: Strategy,
}

pub struct Repair {
    pub text: String,
    pub spec: Spec,
    pub edits: Vec<Edit>,
    pub verdict: Verdict,
}

pub struct Findings {
    /// Of the spec as it is.
    pub verdict: Verdict,
    /// Best first.
    pub repairs: Vec<Repair>,
    /// The first fault for which no edit was found.
    pub stubborn: Option<Subject>,
}

/// The ways to mend one fault, best first, each with its score.
type Choices = Vec<(u32, Vec<Edit>)>;

pub fn repair(engine: &Engine, source: Source, options: &Options) -> Result<Findings, Fault> {
    let verdict = check::run(engine, &check::Options::default())?;
    let mut findings = Findings { verdict, repairs: Vec::new(), stubborn: None };
    let (mut stages, mut edited) = (Vec::<Choices>::new(), Vec::new());
    let mut best: Option<Repair> = None;
    loop {
        let (spec, verdict, settled) = match &best {
            Some(Repair { spec, verdict, edits, .. }) => (spec, verdict, &edits[..]),
            None => (source.spec, &findings.verdict, &[][..]),
        };
        let Some(fault) = verdict.checks.iter().find(|check| check.is_fault()) else { break };
        let engine = &engine.for_spec(spec.clone());
        let task = Task { source, settled, engine, verdict, fault, options };
        let invariant = options.may_edit_invariant.then_some(Place::Invariant);
        let places = places::blamed_for(fault, spec).into_iter().chain(invariant);
        let mends = places
            .filter(|place| !edited.contains(place))
            .flat_map(|place| task.mends(place).into_iter().map(move |mend| (place, mend)))
            .sorted_by_key(|(_, mend)| mend.score)
            .collect_vec();
        let next = match mends.first() {
            Some((_, mend)) => try_edits(engine, source, [settled, &mend.edits].concat())?,
            None => None,
        };
        if next.is_none() {
            findings.stubborn = Some(fault.subject.clone());
            return Ok(findings);
        }
        edited.push(mends[0].0);
        stages.push(mends.into_iter().map(|(_, mend)| (mend.score, mend.edits)).collect());
        best = next;
    }
    let is_sound = |repair: &Repair| {
        let is_unsettled = |check: &Check| {
            check.is_fault()
                || check.subject.operations.len() < 2 && check.leaves_verdict_open(&repair.spec)
        };
        let invariant = |spec: &Spec| Expr::all(spec.invariant.clone());
        !repair.verdict.checks.iter().any(is_unsettled)
            && (options.may_edit_invariant
                || invariant(&repair.spec).same_as(&invariant(source.spec)))
    };
    findings.repairs.extend(best.filter(is_sound));
    for edits in alternatives(&stages) {
        if findings.repairs.len() < MOST_REPAIRS {
            findings.repairs.extend(try_edits(engine, source, edits)?.filter(is_sound));
        }
    }
    Ok(findings)
}

/// The best choice for every fault but one, by how much worse that one is.
fn alternatives(stages: &[Choices]) -> impl Iterator<Item = Vec<Edit>> {
    let swaps = stages.iter().enumerate().flat_map(|(stage, choices)| {
        (1..choices.len()).map(move |choice| (choices[choice].0 - choices[0].0, stage, choice))
    });
    swaps.sorted().map(move |(_, swapped, choice)| {
        let chosen = |(stage, all): (usize, &Choices)| {
            all[if stage == swapped { choice } else { 0 }].1.clone()
        };
        stages.iter().enumerate().flat_map(chosen).collect()
    })
}

fn try_edits(engine: &Engine, source: Source, edits: Vec<Edit>) -> Result<Option<Repair>, Fault> {
    let text = edit::apply(source.text(), 0..source.text().len(), &edits);
    let overlaps = edits.iter().array_combinations().any(|[one, other]| one.overlaps(other));
    let Some(spec) = source.load(&text).filter(|_| !overlaps) else { return Ok(None) };
    let verdict = check::run(&engine.for_spec(spec.clone()), &check::Options::default())?;
    Ok(Some(Repair { text, spec, edits, verdict }))
}

/// Whether the operations of two specs with the same declarations are proved to mean the same.
pub fn have_equivalent_operations(engine: &Engine, other: &Spec) -> bool {
    let (own, others) = (&engine.spec.operations, &other.operations);
    let variables = |spec: &Spec| spec.variables.iter().map(|it| it.ty.clone()).collect_vec();
    variables(&engine.spec) == variables(other)
        && engine.spec.constants.len() == other.constants.len()
        && engine.spec.functions.len() == other.functions.len()
        && own.len() == others.len()
        && others.iter().enumerate().all(|(id, rival)| {
            Rivals::take_same_arguments(&own[id], rival)
                && Rivals::new(engine, id, rival).are_equivalent()
        })
}
