//! The stories of pairs.

use itertools::Itertools;

use super::builder::StoryBuilder;
use super::race::{FinishedRace, HarmfulRace, Race, RaceOutcome};
use super::{AttemptResult, ContrastSides, EffectRole, Harm, Narrator, StateRole, Story};
use crate::prover::engine::{Found, Search};
use crate::spec::history::causal::Replica;
use crate::spec::query::{CallId, Claim, Frame, Query, StateId};
use crate::verify::check::obligation::{apply_both_ways, concurrent};
use crate::verify::check::{Obligation, Part, START};

pub(super) fn both(builder: &StoryBuilder) -> String {
    match (builder.name(CallId::FIRST), builder.name(CallId::SECOND)) {
        (first, second) if first == second => format!("two concurrent {first} calls"),
        (first, second) => format!("concurrent {first} and {second} calls"),
    }
}

/// What is known of a race in which no harm was found. Only a proof rules harm out.
fn assurance(harmless_within: Option<usize>, race: &Race, sets_findings_aside: bool) -> String {
    let letter = ["A", "B"][race.first];
    let further = match harmless_within {
        None => {
            return "no harm was found in small states, but it is undecided whether this race can break the invariant or make the replicas diverge".into();
        }
        Some(0) => String::new(),
        Some(1) => format!(", even with one more call at replica {letter}"),
        Some(_) => format!(", even with two more calls at replica {letter}"),
    };
    let aside = if sets_findings_aside { "other findings aside, " } else { "" };
    format!(
        "{aside}from any state this race keeps the invariant and converges{further}; longer races and a third concurrent call may still do harm"
    )
}

impl Narrator<'_> {
    fn harm(&self, harmful: HarmfulRace) -> Story {
        let HarmfulRace { race, harm, ending: FinishedRace { query, here, there }, found } =
            harmful;
        let (race, goal) = (&race, &query.goals[found.failed_goal().unwrap_or(0)]);
        let mut story = self.build(&query, &found, |builder| {
            let later = query.calls.keys().skip(2).map(|call| builder.name(call)).join(" and ");
            let then = if later.is_empty() { later } else { format!(", and then {later},") };
            let outcome =
                if there.is_empty() { "break the invariant" } else { "make the replicas diverge" };
            (builder.story.headline, builder.story.harm) =
                (format!("{}{then} {outcome}", both(builder)), Some(harm));
            let [near, far] = race.replicas();
            if let Some(&end) = there.last() {
                let cells = builder.differing(goal);
                self.start_race(builder, race);
                builder.at_replica(near, here);
                there.iter().for_each(|&state| builder.at_replica(far, state));
                builder.contrast(
                    ContrastSides::Replicas,
                    if race.first == CallId::FIRST { [here, end] } else { [end, here] },
                    &cells,
                );
            } else {
                self.start_race(builder, race);
                let of_precondition = builder.story.labels.len();
                let is_pair = query.calls.len() == 2;
                builder.state(
                    here,
                    if is_pair { StateRole::BothCallsApplied } else { StateRole::AllCallsApplied },
                );
                builder.blame(goal, "");
                [race.before[0], race.elsewhere].into_iter().for_each(|it| builder.show_reads(it));
                // The broken invariant is the news; the precondition explains it.
                builder.story.labels.rotate_left(of_precondition);
            }
        });

        story.reach = self.reach(&query);
        story
    }

    /// The calls up to the arrival of the other call, and the precondition that no longer holds.
    /// If that stands for a value which the call has read, returns its name.
    fn start_race(&self, builder: &mut StoryBuilder, race: &Race) -> Option<&str> {
        let ([near, far], frame) =
            (race.replicas(), Frame::at(race.before[0]).with_call(race.other()));
        let (operation, mut stale) =
            (&self.engine.spec.operations[builder.query.calls[race.other()]], None);
        let is_false = |claim: &Claim| {
            builder.evaluator.claim(builder.query, builder.model, claim) == Ok(false)
        };
        if let Some(broken) = frame.claims(&operation.requires).find(is_false) {
            let whose = if builder.name(CallId::FIRST) == builder.name(CallId::SECOND) {
                "the other call".into()
            } else {
                format!("`{}`", builder.name(race.first))
            };
            stale = operation.read_by(&broken.expr);
            if stale.is_some() {
                builder.label(broken.expr.span, format!("has another value after {whose}"));
            }
            builder.blame(&broken, &format!(" after {whose}"));
            builder.mark_statement(race.before[0]);
        }
        builder.state(START, StateRole::Start);
        let mut made = [(near, race.before[0]), (far, race.elsewhere)];
        made.sort();
        made.into_iter().for_each(|(replica, state)| builder.at_replica(replica, state));
        race.before[1..].iter().for_each(|&state| builder.at_replica(near, state));
        race.before.iter().chain([&race.elsewhere]).for_each(|&state| builder.show_reads(state));
        CallId::PAIR.into_iter().for_each(|call| builder.mark_origin_checks(call));
        stale
    }

    pub(super) fn stability(
        &self,
        obligation: &Obligation,
        smallest: impl FnOnce() -> Found,
    ) -> Story {
        let (calls, refuted) = (
            &obligation.query.calls,
            if let Part::KeptBy(call) = obligation.part { call } else { CallId::FIRST },
        );
        let other_way = (calls[CallId::FIRST] != calls[CallId::SECOND]
            && self.footprints.may_disturb(calls[refuted.other()], calls[refuted]))
        .then_some(refuted.other());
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
                self.build(&race.query, &found, |builder| stale = self.start_race(builder, &race))
            }
            // The other call's effect has no outcome, so there is only one replica to show.
            None => {
                let found = smallest();
                self.build(&obligation.query, &found, |builder| {
                    builder.state(START, StateRole::Start);
                    let after = obligation.query.states.last_key().unwrap_or(START);
                    builder.effect(after, EffectRole::OneOfPair(race.replicas()[0]));
                    builder.attempt(race.other(), AttemptResult::OtherOfPair);
                    builder.blame(
                        &obligation.query.goals[found.failed_goal().unwrap_or(0)],
                        " afterwards",
                    );
                })
            }
        };
        let [first, other] =
            [refuted, refuted.other()].map(|call| &self.engine.spec.operations[calls[call]].name);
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
        story.notes.push(assurance(harmless_within, &race, self.sets_findings_aside(&race)));
        story.reach = self.reach(&obligation.query);
        story
    }

    pub(super) fn commutativity(&self, query: &Query, found: Found) -> Story {
        let mut layout =
            concurrent(&self.engine.spec, query.calls[CallId::FIRST], query.calls[CallId::SECOND]);
        let ends = apply_both_ways(&mut layout);
        let mut story = self.build(query, &found, |builder| {
            (builder.story.headline, builder.story.harm) =
                (format!("{} make the replicas diverge", both(builder)), Some(Harm::Diverges));
            builder.state(START, StateRole::Start);
            let halfway = ends.map(|end| StateId::new(end.index() - 2));
            for (replica, state) in [(0, halfway[0]), (1, halfway[1]), (0, ends[0]), (1, ends[1])] {
                builder.at_replica(Replica(replica), state);
            }
            let cells = builder.differing(&query.goals[found.failed_goal().unwrap_or(0)]);
            builder.contrast(ContrastSides::Replicas, ends, &cells);
            halfway.into_iter().for_each(|state| builder.show_reads(state));
            if let Some(cell) = cells.first() {
                let writers = CallId::PAIR.into_iter().filter(|&call| {
                    builder.spec.operations[query.calls[call]].modifies.contains(&cell.variable)
                });
                let message =
                    format!("what this makes of `{}` depends on the order", builder.show(cell));
                for (call, message) in
                    writers.collect_vec().into_iter().zip([&message, "and this writes it too"])
                {
                    builder.blame_effect(call, cell, message);
                }
            }
            CallId::PAIR.into_iter().for_each(|call| builder.mark_origin_checks(call));
        });
        story.reach = self.reach(query);
        story
    }
}
