//! The stories of pairs. An unstable precondition is followed until it does real harm.

use itertools::Itertools;

use super::scene::Scene;
use super::{Harm, Lane, Narrator, Story};
use crate::prover::engine::{Found, Search};
use crate::spec::query::{CallId, Claim, Frame, Query, StateId};
use crate::spec::{BinaryOp, Expr, ExprKind, Operation, OperationId, Role};
use crate::verify::check::obligation::{
    apply_both_ways, assume_concurrent, concurrent, modified, prove_equal,
};
use crate::verify::check::{Obligation, Part, START, Status};

/// How many operations may follow the pair in the search for harm.
const MAX_FOLLOWERS: usize = 6;
const NEARBY: Search = Search { levels: 0..=2, smallest: true, world: None };

/// Call `first` runs at one replica, perhaps with more calls, before the other call arrives there.
struct Race {
    query: Query,
    first: CallId,
    /// The states at the replica of `first`, up to the arrival of the other call.
    before: Vec<StateId>,
    /// The state after the other call at its own replica.
    elsewhere: StateId,
}

impl Race {
    fn other(&self) -> CallId {
        1 - self.first
    }

    fn last(&self) -> StateId {
        self.before[self.before.len() - 1]
    }

    fn lanes(&self) -> [Lane; 2] {
        if self.first == 0 { [Lane::A, Lane::B] } else { [Lane::B, Lane::A] }
    }
}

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

impl Narrator<'_> {
    /// The calls are concurrent, and the effect of `first` breaks the other's precondition.
    fn race(&self, calls: &[OperationId], first: CallId) -> Race {
        let spec = &*self.engine.spec;
        let mut query = concurrent(spec, calls[0], calls[1]);
        let after = [0, 1].map(|call| query.apply(call, START));
        let precondition = Expr::all(spec.operations[calls[1 - first]].requires.clone());
        query.assume(precondition.negated(), Frame::at(after[first]).with_call(1 - first));
        Race { query, first, before: vec![after[first]], elsewhere: after[1 - first] }
    }

    fn followed_by(&self, race: &Race, operation: OperationId) -> Race {
        let (spec, mut query) = (&*self.engine.spec, race.query.clone());
        let call = query.add_call(operation);
        query.assume_made_at(spec, call, race.last());
        assume_concurrent(spec, &mut query, call, race.other());
        let before = [&race.before[..], &[query.apply(call, race.last())]].concat();
        Race { query, before, ..*race }
    }

    /// The race with the goal that none of `harms` follows; the state once the other call arrives;
    /// and, for divergence, the states at that call's own replica.
    fn ending(&self, race: &Race, harms: &[Harm]) -> (Query, StateId, Vec<StateId>) {
        let (spec, mut query) = (&*self.engine.spec, race.query.clone());
        let (here, variables) = (query.apply(race.other(), race.last()), modified(spec, &query));
        let mut there = Vec::new();
        if harms.contains(&Harm::BreaksInvariant) {
            query
                .goals
                .extend(Frame::at(here).claims(self.footprints.invariant_over(spec, &variables)));
        }
        if harms.contains(&Harm::Diverges) {
            for call in std::iter::once(race.first).chain(2..query.calls.len()) {
                there.push(query.apply(call, there.last().copied().unwrap_or(race.elsewhere)));
            }
            prove_equal(spec, &mut query, &variables, here, there[there.len() - 1]);
        }
        (query, here, there)
    }

    fn has_model(&self, query: &Query, level: u32) -> bool {
        self.engine
            .find(query, &Search { levels: level..=level, smallest: false, world: None })
            .is_some()
    }

    fn may_harm(&self, race: &Race, level: u32) -> bool {
        self.has_model(&self.ending(race, &[Harm::BreaksInvariant, Harm::Diverges]).0, level)
    }

    /// The story in which the race ends in this harm, if there is a small one.
    fn harm(&self, race: &Race, harm: Harm) -> Option<Story> {
        let (query, here, there) = self.ending(race, &[harm]);
        if query.goals.is_empty() || self.engine.is_plainly_impossible(&query) {
            return None;
        }
        let found = self.engine.find(&query, &NEARBY)?;
        let goal = &query.goals[found.failed_goal?];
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
        Some(story)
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
        stale
    }

    /// The operations that could turn the race into harm, and that have no conflict of their own
    /// with the call still in flight.
    fn followers(&self, race: &Race) -> Vec<OperationId> {
        let (pair, other) =
            ((race.query.calls[0], race.query.calls[1]), race.query.calls[race.other()]);
        let has_own_conflict = |id: OperationId| {
            let with_other = (id.min(other), id.max(other));
            with_other != pair
                && self
                    .verdict
                    .of_pair(with_other)
                    .iter()
                    .any(|c| c.subject.conflict().is_some() && c.status != Status::Proved)
        };
        let all = 0..self.engine.spec.operations.len();
        all.filter(|&id| self.footprints.interfere(id, other) && !has_own_conflict(id))
            .take(MAX_FOLLOWERS)
            .collect()
    }

    pub(super) fn stability(
        &self,
        obligation: &Obligation,
        smallest: impl FnOnce() -> Found,
    ) -> Story {
        let (calls, refuted) =
            (&obligation.query.calls, usize::from(obligation.part == Part::KeptBy(1)));
        let other_way = (refuted == 0
            && calls[0] != calls[1]
            && self.footprints.may_disturb(calls[1], calls[0]))
        .then_some(1);
        let mut races = std::iter::once(refuted)
            .chain(other_way)
            .map(|first| self.race(calls, first))
            .collect_vec();
        let harmful = |races: &[Race]| {
            let mut harms =
                [Harm::BreaksInvariant, Harm::Diverges].into_iter().cartesian_product(races);
            harms.find_map(|(harm, race)| self.harm(race, harm))
        };
        if let Some(story) = harmful(&races) {
            return story;
        }
        // Longer histories are many, so they are tried in the smallest worlds that hold the race.
        let fits = |level| races.iter().any(|race| self.has_model(&race.query, level));
        let level = if fits(1) { 1 } else { 2 };
        for further in 1..=2 {
            races.retain(|race| further == 1 || self.has_model(&race.query, level));
            let longer = races.iter().flat_map(|race| {
                self.followers(race).into_iter().map(|id| self.followed_by(race, id))
            });
            races = longer.collect();
            let mut suspects = races.iter().filter(|race| self.may_harm(race, level));
            if let Some(story) = suspects.find_map(|race| harmful(std::slice::from_ref(race))) {
                return story;
            }
        }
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
                        &obligation.query.goals[found.failed_goal.unwrap_or(0)],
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
        story.notes.extend(
            [
                match stale {
                    Some(_) => "both calls go ahead, one with a value that the other makes stale",
                    None => "both calls succeed, though one would be refused after the other",
                },
                "within two more calls, no broken invariant and no divergence was found",
            ]
            .map(String::from),
        );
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
            let cells = scene.differing(&query.goals[found.failed_goal.unwrap_or(0)]);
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
        });
        self.add_history(&mut story, query);
        story
    }
}
