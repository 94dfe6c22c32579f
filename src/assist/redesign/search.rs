//! Takes the most natural change that helps, until none does. Forbidding each in turn gives the
//! other designs.

use std::collections::BTreeSet;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::changes::{self, Change, ChangeId, Context};
use super::honesty::{self, Solo};
use super::troubles::{self, Trouble};
use super::version::Version;
use super::{Choice, sites};
use crate::prover::engine::{Effort, Engine};
use crate::verify::check::{self, Options, Status, Verdict};

/// How many versions of the spec are checked, for each trouble at the start and besides.
const TRIALS: (usize, usize) = (4, 20);

#[derive(Clone)]
pub struct Design<'a> {
    pub version: Version<'a>,
    pub steps: Vec<Step>,
    pub troubles: Vec<Trouble>,
    pub solo: Solo,
}

#[derive(Clone)]
pub struct Step {
    id: ChangeId,
    pub choice: Choice,
    /// One that it has ended.
    pub trouble: Trouble,
}

pub struct Search<'a, 'e> {
    engine: &'e Engine<'e>,
    first: &'e Version<'a>,
    /// The troubles of each text that was tried; `None` for one with a fault.
    tried: FxHashMap<String, Option<Vec<Trouble>>>,
    most_trials: usize,
}

impl Design<'_> {
    fn conflicts(&self) -> usize {
        self.troubles.iter().map(|it| it.pair).unique().count()
    }
}

impl<'a, 'e> Search<'a, 'e> {
    pub fn new(engine: &'e Engine<'e>, first: &'e Version<'a>) -> Search<'a, 'e> {
        Search { engine, first, tried: FxHashMap::default(), most_trials: 0 }
    }

    /// Those with the fewest conflicts, the most natural first.
    pub fn designs(mut self, verdict: &Verdict, most: usize) -> Vec<Design<'a>> {
        let troubles = troubles::of(&self.engine.for_spec(self.first.spec.clone()), verdict);
        self.most_trials = TRIALS.0 * troubles.len() + TRIALS.1;
        let start = Design {
            version: self.first.clone(),
            steps: Vec::new(),
            troubles,
            solo: Solo::default(),
        };
        let path = self.descend(start, None);
        let mut designs = Vec::from_iter(best_of(&path));
        for (before, after) in path.iter().tuple_windows() {
            let Some(step) = after.steps.last() else { continue };
            let done = designs.iter().filter(|it| it.troubles.is_empty()).count();
            if done == 0 || (done < most && step.id.is_matter_of_taste()) {
                designs.extend(best_of(&self.descend(before.clone(), Some(&step.id))));
            }
        }
        let designs = designs.into_iter().min_set_by_key(Design::conflicts).into_iter();
        let choices =
            |it: &Design| it.steps.iter().map(|step| step.id.clone()).collect::<BTreeSet<_>>();
        designs.unique_by(choices).take(most).collect()
    }

    fn descend(&mut self, start: Design<'a>, forbidden: Option<&ChangeId>) -> Vec<Design<'a>> {
        std::iter::successors(Some(start), |design| self.improved(design, forbidden)).collect()
    }

    /// A change that ends one trouble may uncover another, as when a check no longer keeps two
    /// writes apart. Such a change is the last resort.
    fn improved(
        &mut self,
        design: &Design<'a>,
        forbidden: Option<&ChangeId>,
    ) -> Option<Design<'a>> {
        let Design { version, steps, troubles, solo } = design;
        let (engine, mut sites) =
            (&self.engine.for_spec(version.spec.clone()), sites::all(&version.spec));
        sites.retain(|site| self.first.spec.variables.get(site.target.column.variable).is_some());
        let mut changes = changes::all(&Context { engine, version, troubles, sites: &sites, solo });
        changes.retain(|it| Some(&it.id) != forbidden && steps.iter().all(|step| step.id != it.id));
        let mut sideways = Vec::new();
        for change in changes {
            match self.after(design, change) {
                Some(next) if next.troubles.len() >= troubles.len() => sideways.push(next),
                Some(next) if self.is_honest(&next) => return Some(next),
                _ => {}
            }
        }
        sideways.into_iter().find(|next| self.is_honest(next))
    }

    fn is_honest(&self, design: &Design) -> bool {
        honesty::judge(self.engine, self.first, &design.version, &design.solo).is_ok()
    }

    /// `None` if the change makes a fault, or ends no trouble.
    fn after(
        &mut self,
        design: &Design<'a>,
        Change { id, choice, splices, solo }: Change,
    ) -> Option<Design<'a>> {
        let version = design.version.edited(&splices)?;
        if !self.tried.contains_key(version.text()) && self.tried.len() < self.most_trials {
            self.tried.insert(version.text().into(), self.troubles_of(&version, design));
        }
        let troubles = self.tried.get(version.text())?.clone()?;
        let is_ended = |old: &&Trouble| troubles.iter().all(|new| new.name != old.name);
        let ended = design.troubles.iter().filter(is_ended);
        // A race of two operations shows a choice better than one of an operation with itself.
        let trouble =
            ended.min_by_key(|it| (it.stale().is_none(), it.pair.0 == it.pair.1))?.clone();
        let steps = design.steps.iter().cloned().chain([Step { id, choice, trouble }]).collect();
        Some(Design { version, steps, troubles, solo })
    }

    fn troubles_of(&self, version: &Version, before: &Design) -> Option<Vec<Trouble>> {
        let engine = self.engine.for_spec(version.spec.clone());
        let changed = version.spec.operations.keys().filter(|&id| {
            let old = before.version.syntax.operations.get(id.index());
            old.is_none_or(|old| {
                before.version.at(old.span) != version.at(version.procedure(id).span)
            })
        });
        let changed = changed.collect_vec();
        let is_wanted = |pair: check::Pair| {
            changed.contains(&pair.0)
                || changed.contains(&pair.1)
                || before.troubles.iter().any(|it| it.pair == pair)
        };
        let options = Options { effort: Effort::Moderate, ..Options::default() };
        let singles = check::run_without_pairs(&engine, &options).ok()?;
        singles.checks.iter().all(|check| check.status() == Status::Proved).then_some(())?;
        let options = Options { earlier: Some(&singles), ..options };
        Some(troubles::of(&engine, &check::run_with_pairs(&engine, &options, is_wanted).ok()?))
    }
}

/// The first along a path that has the fewest conflicts, unless that is its start.
fn best_of<'a>(path: &[Design<'a>]) -> Option<Design<'a>> {
    path.iter().min_by_key(|it| it.conflicts()).filter(|it| !it.steps.is_empty()).cloned()
}
