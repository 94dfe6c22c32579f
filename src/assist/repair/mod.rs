//! Finds small edits that make a faulty spec pass its checks.
//!
//! Faults are mended one place at a time, and every repair is checked again from its whole text.

mod activity;
mod conflicts;
mod guesses;
mod habits;
mod outcome;
mod places;
mod purpose;
mod rank;
mod search;

use std::cell::Cell;

use itertools::Itertools;

pub use activity::Activity;
pub use conflicts::{ConflictChanges, conflict_changes};
pub use outcome::RepairOutcome;
pub use purpose::Harm;
pub use search::{Order, Rejected, Strategy};

use crate::assist::variants::{Edit, EditableSpec, OperationDiff, edit};
use crate::prover::engine::{Effort, Engine};
use crate::prover::solver::Fault;
use crate::spec::{Expr, Spec};
use crate::verify::analysis::DEFAULT_DEPTH;
use crate::verify::check::{self, Check, Kind, Results, Subject};
use crate::verify::reach::{self, KnownRuns, Reach};
use activity::ActivityProfile;
use places::{EditSite, RepairTask};
use search::MOST_REJECTED;

const MOST_REPAIRS: usize = 3;

#[derive(Clone, Copy, Debug, Default)]
pub struct RepairOptions {
    pub may_edit_invariant: bool,
    pub strategy: Strategy,
}

pub struct Repair {
    pub text: String,
    pub spec: Spec,
    pub edits: Vec<Edit>,
    /// Without the checks of pairs.
    pub verdict: Results,
    /// What simulated runs of the faulty spec do, and those of this one do not.
    pub losses: Vec<Activity>,
}

pub struct RepairAttempt {
    /// Of the spec as it is, without the checks of pairs.
    pub verdict: Results,
    /// Best first.
    pub repairs: Vec<Repair>,
    /// The first fault for which no edit was found.
    pub stubborn: Option<Subject>,
    /// What passes the checks of that fault, and is no repair.
    pub rejected: Vec<Rejected>,
    /// Whether only safety fails, and neither a short history nor a simulated run shows it.
    pub may_be_weak_invariant: bool,
    /// Whether the time ran out.
    pub is_partial: bool,
}

/// The ways to mend one fault, best first, each with its score.
type Choices = Vec<(u32, Vec<Edit>)>;

pub fn repair(
    engine: &Engine,
    source: EditableSpec,
    options: &RepairOptions,
) -> Result<RepairAttempt, Fault> {
    let verdict = find_faults(engine, None)?;
    let faults = verdict.checks.iter().filter(|check| check.is_fault()).collect_vec();
    let needs_ranking = !faults.is_empty() && !options.strategy.stops_at_first;
    let activity =
        if needs_ranking { ActivityProfile::of(engine) } else { ActivityProfile::default() };
    let is_to_hint = needs_ranking && faults.iter().all(|it| it.subject.kind == Kind::Safety);
    let mender =
        Mender { engine, source, options, verdict: &verdict, activity, is_partial: false.into() };
    let (repairs, stubborn, rejected) = match mender.mend_in_turn()? {
        Progress::Done(best, stages) => (mender.offers(best, &stages)?, None, Vec::new()),
        Progress::Stuck(fault, rejected) => (Vec::new(), Some(fault), rejected),
    };
    let may_be_weak_invariant =
        is_to_hint && !mender.activity.shows_fault(engine) && are_out_of_reach(engine, &faults);
    let is_partial = mender.is_partial.get() || engine.cancel.is_cancelled();
    Ok(RepairAttempt { verdict, repairs, stubborn, rejected, may_be_weak_invariant, is_partial })
}

/// Whether `cec check` says of each fault that no short history leads to it.
fn are_out_of_reach(engine: &Engine, faults: &[&Check]) -> bool {
    let runs = KnownRuns::default();
    let mut queries = faults.iter().filter_map(|it| Some(&it.failure()?.obligation.query));
    queries
        .all(|it| matches!(reach::history(engine, &runs, it, DEFAULT_DEPTH), Reach::NotWithin(_)))
        && !engine.cancel.is_cancelled()
}

/// The checks but those of pairs. A hard one is given its time only if no other fails.
fn find_faults(engine: &Engine, earlier: Option<&Results>) -> Result<Results, Fault> {
    let options = check::Options { effort: Effort::Moderate, earlier, ..Default::default() };
    let quick = check::run_without_pairs(engine, &options)?;
    if quick.checks.iter().any(Check::is_fault) {
        return Ok(quick);
    }
    check::run_without_pairs(
        engine,
        &check::Options { earlier: Some(&quick), ..Default::default() },
    )
}

enum Progress {
    /// With the best repair, unless there was no fault.
    Done(Option<Box<Repair>>, Vec<Choices>),
    Stuck(Subject, Vec<Rejected>),
}

struct Mender<'a> {
    engine: &'a Engine<'a>,
    source: EditableSpec<'a>,
    options: &'a RepairOptions,
    /// Of the faulty spec. Its proofs are kept where an edit leaves them standing.
    verdict: &'a Results,
    activity: ActivityProfile,
    is_partial: Cell<bool>,
}

impl Mender<'_> {
    fn mend_in_turn(&self) -> Result<Progress, Fault> {
        let Mender { source, options, verdict, ref activity, .. } = *self;
        let (mut stages, mut edited) = (Vec::<Choices>::new(), Vec::new());
        let mut best: Option<Repair> = None;
        loop {
            let (spec, verdict, settled) = match &best {
                Some(Repair { spec, verdict, edits, .. }) => (spec, verdict, &edits[..]),
                None => (source.spec, verdict, &[][..]),
            };
            let Some(fault) = verdict.checks.iter().find(|check| check.is_fault()) else {
                return Ok(Progress::Done(best.map(Box::new), stages));
            };
            let engine = &self.engine.for_spec(spec.clone());
            let task = RepairTask { source, settled, engine, verdict, fault, options, activity };
            let invariant = options.may_edit_invariant.then_some(EditSite::Invariant);
            let places = places::blamed_for(fault, spec).into_iter().chain(invariant);
            let (mut mends, mut rejected) = (Vec::new(), Vec::<Rejected>::new());
            for place in places.filter(|place| !edited.contains(place)) {
                let found = task.mends(place);
                mends.extend(found.mends.into_iter().map(|mend| (place, mend)));
                rejected.extend(found.rejected);
                self.is_partial.set(self.is_partial.get() || found.is_partial);
            }
            mends.sort_by_key(|(_, mend)| mend.score);
            let next = match mends.first() {
                Some((_, mend)) => self.try_edits([settled, &mend.edits].concat())?,
                None => None,
            };
            if next.is_none() {
                let rejected =
                    rejected.into_iter().unique_by(|it| it.harm.clone()).take(MOST_REJECTED);
                return Ok(Progress::Stuck(fault.subject.clone(), rejected.collect()));
            }
            edited.push(mends[0].0);
            stages.push(mends.into_iter().map(|(_, mend)| (mend.score, mend.edits)).collect());
            best = next;
        }
    }

    /// The best repair and its alternatives, as far as they are proved to pass.
    fn offers(&self, best: Option<Box<Repair>>, stages: &[Choices]) -> Result<Vec<Repair>, Fault> {
        let is_sound = |repair: &Repair| {
            let is_unsettled = |it: &Check| it.is_fault() || it.leaves_verdict_open(&repair.spec);
            let invariant = |spec: &Spec| Expr::all(spec.invariant.clone());
            !repair.verdict.checks.iter().any(is_unsettled)
                && (self.options.may_edit_invariant
                    || invariant(&repair.spec).same_as(&invariant(self.source.spec)))
        };
        let mut repairs = Vec::from_iter(best.map(|best| *best).filter(is_sound));
        for edits in alternatives(stages) {
            if repairs.len() < MOST_REPAIRS {
                repairs.extend(self.try_edits(edits)?.filter(is_sound));
            }
        }
        Ok(repairs)
    }

    fn try_edits(&self, edits: Vec<Edit>) -> Result<Option<Repair>, Fault> {
        let text = edit::apply(self.source.text(), 0..self.source.text().len(), &edits);
        let overlaps = edits.iter().array_combinations().any(|[one, other]| one.overlaps(other));
        let Some(spec) = self.source.load(&text).filter(|_| !overlaps) else { return Ok(None) };
        let engine = self.engine.for_spec(spec.clone());
        let (verdict, losses) =
            (find_faults(&engine, Some(self.verdict))?, self.activity.lost_in(&engine));
        Ok(Some(Repair { text, spec, edits, verdict, losses }))
    }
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

/// Whether the operations of two specs with the same declarations are proved to mean the same.
pub fn have_equivalent_operations(engine: &Engine, other: &Spec) -> bool {
    let (own, others) = (&engine.spec.operations, &other.operations);
    let variables = |spec: &Spec| spec.variables.iter().map(|it| it.ty.clone()).collect_vec();
    variables(&engine.spec) == variables(other)
        && engine.spec.constants.len() == other.constants.len()
        && engine.spec.functions.len() == other.functions.len()
        && own.len() == others.len()
        && others.iter_enumerated().all(|(id, variant)| {
            OperationDiff::take_same_arguments(&own[id], variant)
                && OperationDiff::new(engine, id, variant).are_equivalent(Effort::Full)
        })
}
