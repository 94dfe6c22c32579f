//! The stories of pairs.

use itertools::Itertools;

use super::race::{Ending, HarmfulRace, Race, RaceOutcome};
use super::scene::Scene;
use super::{Harm, Lane, Narrator, Story};
use crate::prover::engine::{Found, Search};
use crate::spec::query::{Claim, Frame, Query};
use crate::spec::{BinaryOp, Expr, ExprKind, Operation, Role};
use crate::verify::check::obligation::{apply_both_ways, concurrent};
use crate::verify::check::{Obligation, Part, START};

fn both(scene: &Scene) -> String {
    match (scene.name(0), scene.name(1)) {
        (first, second) if first == second => format!("two concurrent {first} calls"),
        (first, second) => format!("concurrent {first} and {second} calls"),
    }
}

/// The name of the `let`, or of the looked-up key, that a precondition stands for.
fn value_read<'a>(operation: &'a Operation, precondition: &Expr) -> Option<&'a str> {
    let ExprKind::Binary(BinaryOp::Eq | BinaryOp::Iff, left, right) = &precondition.kind else {
        return None;
    };
    let ExprKind::Param(_, index) = left.kind else { return None };
    let param = &operation.params[index];
    matches!(&param.role, Role::Read(read) if read.same_as(right)).then_some(&param.name)
}

/// What is known of a race in which no harm was found. Only a proof rules harm out.
fn assurance(harmless_within: Option<usize>, lane: Lane, sets_findings_aside: bool) -> String {
    let further = match harmless_within {
        None => {
            return "no harm was found in small states, but it is undecided whether this race can break the invariant or make the replicas diverge".into();
        }
        Some(0) => String::new(),
        Some(1) => format!(", even with one more call at replica {lane:?}"),
        Some(_) => format!(", even with two more calls at replica {lane:?}"),
    };
    let aside = if sets_findings_aside { "other findings aside, " } else { "" };
    format!(
        "{aside}from any state this race keeps the invariant and converges{further}; longer races and a third concurrent call may still do harm"
    )
}

impl Narrator<'_> {
    fn harm(&self, harmful: HarmfulRace) -> Story {
        let HarmfulRace { race, harm, ending: Ending { query, here, there }, found } = harmful;
        let (race, goal) = (&race, &query.goals[found.failed_goal().unwrap_or(0)]);
        let mut story = self.stage(&query, &found, |scene| {
            let later = (2..query.calls.len()).map(|call| scene.name(call)).join(" and ");
            let then = if later.is_empty() { later } else { format!(", and then {later},") };
            let outcome =
                if there.is_empty() { "break the invariant" } else { "make the replicas diverge" };
            (scene.story.headline, scene.story.harm) =
                (format!("{}{then} {outcome}", both(scene)), Some(harm));
            let [near, far] = race.lanes();
            if let Some(&end) = there.last() {
                let cells = scene.differing(goal);
                self.start_race(scene, race);
                scene.step(near, &format!("{near:?} receives"), here, true);
                there
                    .iter()
                    .for_each(|&state| scene.step(far, &format!("{far:?} receives"), state, true));
                scene.contrast(
                    ["replica A", "replica B"],
                    if race.first == 0 { [here, end] } else { [end, here] },
                    &cells,
                );
            } else {
                self.start_race(scene, race);
                let of_precondition = scene.story.labels.len();
                scene.step(
                    Lane::Everywhere,
                    if query.calls.len() == 2 { "both applied" } else { "all applied" },
                    here,
                    false,
                );
                scene.blame(goal, "");
                // The broken invariant is the news; the precondition explains it.
                scene.story.labels.rotate_left(of_precondition);
            }
        });

        self.add_history(&mut story, &query);
        story
    }

    /// The steps up to the arrival of the other call, and the precondition that no longer holds.
    /// If that stands for a value which the call has read, returns its name.
    fn start_race(&self, scene: &mut Scene, race: &Race) -> Option<&str> {
        let ([near, far], frame) =
            (race.lanes(), Frame::at(race.before[0]).with_call(race.other()));
        let (operation, mut stale) =
            (&self.engine.spec.operations[scene.query.calls[race.other()]], None);
        let is_false =
            |claim: &Claim| scene.evaluator.claim(scene.query, scene.model, claim) == Ok(false);
        if let Some(broken) = frame.claims(&operation.requires).find(is_false) {
            let whose = if scene.name(0) == scene.name(1) {
                "the other call".into()
            } else {
                format!("`{}`", scene.name(race.first))
            };
            stale = value_read(operation, &broken.expr);
            if stale.is_some() {
                scene.label(broken.expr.span, format!("has another value after {whose}"));
            }
            scene.blame(&broken, &format!(" after {whose}"));
        }
        scene.step(Lane::Everywhere, "start", START, false);
        let mut made = [(near, race.before[0]), (far, race.elsewhere)];
        made.sort_by_key(|(lane, _)| *lane == Lane::B);
        for (lane, state) in
            made.into_iter().chain(race.before[1..].iter().map(|&state| (near, state)))
        {
            scene.step(lane, &format!("replica {lane:?}"), state, true);
        }
        (0..2).for_each(|call| scene.mark_origin_checks(call));
        stale
    }

    pub(super) fn stability(
        &self,
        obligation: &Obligation,
        smallest: impl FnOnce() -> Found,
    ) -> Story {
        let (calls, refuted) =
            (&obligation.query.calls, usize::from(obligation.part == Part::KeptBy(1)));
        let other_way = (calls[0] != calls[1]
            && self.footprints.may_disturb(calls[1 - refuted], calls[refuted]))
        .then_some(1 - refuted);
        let races = std::iter::once(refuted)
            .chain(other_way)
            .map(|first| self.race(calls, first))
            .collect_vec();
        let harmless_within = match self.pursue(&races) {
            RaceOutcome::Harmful(harmful) => return self.harm(*harmful),
            RaceOutcome::HarmlessWithin(further) => Some(further),
            RaceOutcome::Undecided => None,
        };
        let (race, mut stale) = (self.race(calls, refuted), None);
        let mut story = match self.engine.find(&race.query, &Search::SMALLEST) {
            Some(found) => {
                self.stage(&race.query, &found, |scene| stale = self.start_race(scene, &race))
            }
            // The other call's effect has no outcome, so there is only one replica to show.
            None => {
                let found = smallest();
                self.stage(&obligation.query, &found, |scene| {
                    scene.step(Lane::Everywhere, "start", START, false);
                    scene.step(
                        race.lanes()[0],
                        "one call",
                        obligation.query.states.len() - 1,
                        true,
                    );
                    scene.attempt("the other", race.other(), "");
                    scene.blame(
                        &obligation.query.goals[found.failed_goal().unwrap_or(0)],
                        " afterwards",
                    );
                })
            }
        };
        let [first, other] =
            [refuted, 1 - refuted].map(|call| &self.engine.spec.operations[calls[call]].name);
        story.headline = match (first == other, stale) {
            (true, None) => {
                format!("of two concurrent {first} calls, one breaks the other's precondition")
            }
            (false, None) => format!("{first} breaks the precondition of a concurrent {other}"),
            (true, Some(name)) => format!(
                "of two concurrent {first} calls, one changes the `{name}` that the other has read"
            ),
            (false, Some(name)) => {
                format!("{first} changes the `{name}` that a concurrent {other} has read")
            }
        };
        story.harm = Some(Harm::PreconditionOnly);
        story.notes.push(match stale {
            Some(_) => "both calls go ahead, one with a value that the other makes stale".into(),
            None => "both calls succeed, though one would be refused after the other".into(),
        });
        story.notes.push(assurance(
            harmless_within,
            race.lanes()[0],
            self.sets_findings_aside(&race),
        ));
        self.add_history(&mut story, &obligation.query);
        story
    }

    pub(super) fn commutativity(&self, query: &Query, found: Found) -> Story {
        let mut layout = concurrent(&self.engine.spec, query.calls[0], query.calls[1]);
        let ends = apply_both_ways(&mut layout);
        let mut story = self.stage(query, &found, |scene| {
            (scene.story.headline, scene.story.harm) =
                (format!("{} make the replicas diverge", both(scene)), Some(Harm::Diverges));
            scene.step(Lane::Everywhere, "start", START, false);
            for (lane, label, state) in [
                (Lane::A, "replica A", ends[0] - 2),
                (Lane::B, "replica B", ends[1] - 2),
                (Lane::A, "A receives", ends[0]),
                (Lane::B, "B receives", ends[1]),
            ] {
                scene.step(lane, label, state, true);
            }
            let cells = scene.differing(&query.goals[found.failed_goal().unwrap_or(0)]);
            scene.contrast(["replica A", "replica B"], ends, &cells);
            if let Some(cell) = cells.first() {
                let writers = (0..2).filter(|&call| {
                    scene.spec.operations[query.calls[call]].modifies.contains(&cell.variable)
                });
                let message =
                    format!("what this makes of `{}` depends on the order", scene.show(cell));
                for (call, message) in
                    writers.collect_vec().into_iter().zip([&message, "and this writes it too"])
                {
                    scene.blame_effect(call, cell, message);
                }
            }
            (0..2).for_each(|call| scene.mark_origin_checks(call));
        });
        self.add_history(&mut story, query);
        story
    }
}
