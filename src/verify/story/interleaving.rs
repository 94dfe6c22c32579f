//! The stories of pairs on a database.

use super::builder::StoryBuilder;
use super::conflict::both;
use super::{ContrastSides, Harm, Narrator, StateRole, Story};
use crate::prover::engine::Found;
use crate::spec::Isolation;
use crate::spec::history::database::{DatabaseAction, Interleaving, StepOutcome};
use crate::spec::query::{CallId, Claim, Frame, Query, StateId, StateOrigin};
use crate::spec::transaction::Step;
use crate::verify::check::START;
use crate::verify::stores::database::interpreter::Anomaly;
use crate::verify::stores::database::{Aim, Cast, Model, Race, RaceSearch, VICTIM};

impl Narrator<'_> {
    /// Tells the most harmful race of the calls that `query` has.
    pub(super) fn interleaving(&self, query: &Query, victim: CallId, any: &Found) -> Story {
        let (spec, cast) = (&*self.engine.spec, Cast::of(query, victim));
        let Ok(model) = &Model::of(spec) else { return Story::default() };
        let search = RaceSearch { engine: self.engine, model, footprints: self.footprints };
        let reversed = Cast { victim: cast.others[0], others: vec![cast.victim], breaker: 0 };
        let reversed = (cast.others.len() == 1 && reversed.victim != cast.victim)
            .then_some((&reversed, Aim::Invariant));
        let wishes = [(&cast, Aim::Invariant)]
            .into_iter()
            .chain(reversed)
            .chain([(&cast, Aim::Result), (&cast, Aim::Anything)]);
        let race = { wishes }.find_map(|(cast, aim)| search.find(cast, aim, None));
        let as_found = |gap| search.confirm(&cast, gap, query.clone(), any.clone());
        let Some(race) = race.or_else(|| search.gaps(&cast).into_iter().find_map(as_found)) else {
            return Story::default();
        };

        let mut story = self.tell_race(model, &race);
        story.notes.extend(why_a_lock_does_not_help(model, &race));
        story.reach = self.reach(&race.query);
        story.help = Some("`cec locks` finds the cheapest fix, and proves it".into());
        story
            .counterexample
            .iter_mut()
            .for_each(|it| it.interleaving = Some(race.replayed.interleaving.clone()));
        story
    }

    fn tell_race(&self, database: &Model, Race { cast, query, found, replayed }: &Race) -> Story {
        let (victim, run) = (cast.victim_call(), &replayed.interleaving);
        let (mut query, mut model) = (query.clone(), found.model().clone());
        let before = query.states.last_key().unwrap_or(START);
        let end = query.add_state(StateOrigin::After { from: before, call: victim });
        model.states.extend(run.events.last().and_then(|event| event.state.clone()));
        if let Anomaly::Effect(alone) = &replayed.anomaly {
            query.apply(victim, before);
            model.states.push(alone.clone());
        }
        self.build_from(&query, &model, |builder| {
            let is_false =
                |claim: &Claim| builder.evaluator.claim(&query, &model, claim) == Ok(false);
            let broken = Frame::at(end).claims(&builder.spec.invariant).find(is_false);
            broken.iter().for_each(|claim| builder.blame(claim, ""));
            let outcome = blame_anomaly(builder, &replayed.anomaly, victim, [before, end], run);
            (builder.story.headline, builder.story.harm) = match broken {
                Some(_) => {
                    (format!("{} break the invariant", both(builder)), Some(Harm::BreaksInvariant))
                }
                None => outcome,
            };
            builder.state(START, StateRole::Start);
            for action in run.actions() {
                let step = database.transactions[action.call.operation].steps.get(action.step);
                builder
                    .context
                    .extend(action.read.iter().chain(&action.written).map(|it| it.cell.clone()));
                let is_idle_write = matches!(step, Some(Step::Write(it)) if it.bound.is_empty())
                    && action.session != VICTIM
                    && action.written.is_empty();
                let is_trivial = step.is_some_and(|it| !it.touches_state() && !it.takes_locks())
                    || is_idle_write;
                if !is_trivial || action.outcome != StepOutcome::Done {
                    builder.statement_of(action.clone());
                }
            }
            if builder.story.harm == Some(Harm::BreaksInvariant) {
                builder.state(end, StateRole::Committed);
            }
        })
    }
}

/// Points at what the victim has got wrong, and gives the headline for that alone.
fn blame_anomaly(
    builder: &mut StoryBuilder,
    anomaly: &Anomaly,
    victim: CallId,
    [before, end]: [StateId; 2],
    run: &Interleaving,
) -> (String, Option<Harm>) {
    let [own, other] = [victim, victim.other()].map(|call| builder.name(call).to_owned());
    let (one, another) = match own == other {
        true => (format!("of two concurrent {own} calls, one"), "the other".to_owned()),
        false => (other, format!("a concurrent {own}")),
    };
    match anomaly {
        Anomaly::Precondition(conjunct) => {
            let stale = builder.spec.operations[builder.query.calls[victim]].read_by(conjunct);
            stale.inspect(|_| builder.label(conjunct.span, "has another value when T1 commits"));
            let claim =
                Claim { expr: conjunct.clone(), frame: Frame::at(before).with_call(victim) };
            builder.blame(&claim, " when T1 commits");
            let headline = match stale {
                Some(name) => {
                    format!("{one} changes the `{name}` that {another} has read, and both commit")
                }
                None => format!("{one} breaks the precondition of {another}, and both commit"),
            };
            (headline, Some(Harm::PreconditionOnly))
        }
        Anomaly::Effect(alone) => {
            let cells = builder.evaluator.differences(&builder.model.states[end], alone);
            builder.contrast(ContrastSides::Commits, [end, StateId::new(end.index() + 1)], &cells);
            if let Some(cell) = cells.first() {
                let has_written = |it: &DatabaseAction| {
                    it.session == VICTIM && it.written.iter().any(|it| it.cell.overlaps(cell))
                };
                let verb = if run.actions().any(has_written) {
                    "writes a stale value to"
                } else {
                    "misses"
                };
                builder.blame_effect(
                    victim,
                    cell,
                    &format!("this {verb} `{}`", builder.show(cell)),
                );
            }
            builder.focus_on(cells);
            (
                format!("{one} makes {another} commit what it would not have alone"),
                Some(Harm::WrongResult),
            )
        }
    }
}

fn why_a_lock_does_not_help(model: &Model, race: &Race) -> Option<String> {
    let transaction = &model.transactions[race.cast.victim];
    let has_lock =
        transaction.steps.iter().any(|it| it.takes_locks() && !matches!(it, Step::Write(_)));
    let serializable = (transaction.level == Isolation::Serializable)
        .then_some("SERIALIZABLE protects a call only from others at that level");
    let snapshot = (transaction.level.has_snapshot() && has_lock)
        .then_some("T1 takes its snapshot before it waits for a lock, so it does not see what the last holder has written");
    serializable.or(snapshot).map(String::from)
}
