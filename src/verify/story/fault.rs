//! The stories of what goes wrong on a single replica.

use itertools::Itertools;

use super::builder::StoryBuilder;
use super::{
    AttemptResult, ContrastSides, EffectRole, Narrator, StateRole, Story, contradiction, frame_hint,
};
use crate::prover::engine::Found;
use crate::spec::KeysWhere;
use crate::spec::query::{CallId, Claim, Frame, StateOrigin};
use crate::verify::check::{Kind, Obligation, Part, START, Subject};

impl Narrator<'_> {
    pub(super) fn fault(&self, subject: &Subject, obligation: &Obligation, found: Found) -> Story {
        let query = &obligation.query;
        let goal = found.failed_goal().map(|goal| &query.goals[goal]);
        let mut story = self.build(query, &found, |builder| match (subject.kind, goal) {
            (Kind::Safety, Some(goal)) => safety(builder, goal),
            (Kind::Completeness, Some(goal)) => completeness(builder, goal),
            (Kind::Equals, Some(goal)) => equals(builder, obligation.part, goal),
            (Kind::Start, Some(goal)) => {
                builder.story.headline = "a state that `@start` allows breaks the invariant".into();
                builder.state(START, StateRole::Start);
                builder.blame(goal, "");
                builder.story.help =
                    Some("say more in `@start`: what it leaves open may have any value".into());
            }
            (_, Some(goal)) => example(builder, subject, obligation.part, goal),
            (_, None) => self.totality(builder),
        });
        if matches!(subject.kind, Kind::Safety | Kind::Completeness) {
            story.reach = self.reach(query);
        }
        story
    }

    fn totality(&self, builder: &mut StoryBuilder) {
        builder.story.headline = format!(
            "{} can be called where its effect has no outcome",
            builder.name(CallId::FIRST)
        );
        builder.state(START, StateRole::Start);
        builder.attempt(CallId::FIRST, AttemptResult::NoOutcome);
        let clauses = contradiction::unmet_clauses(
            self.engine,
            builder.query.calls[CallId::FIRST],
            builder.model,
        );
        for (at, clause) in clauses.iter().enumerate() {
            builder.label(
                clause.span,
                if clauses.len() == 1 {
                    "no state meets this"
                } else if at == 0 {
                    "no state meets both this"
                } else {
                    "and this"
                },
            );
            let claim = Claim { expr: clause.clone(), frame: Frame::at(START) };
            builder.focus_on(builder.evaluator.reads(builder.query, builder.model, &claim));
        }
        builder.story.help = Some("an `ensures` says what the call does, and cannot refuse it; a condition on the call belongs in `requires`".into());
    }
}

fn safety(builder: &mut StoryBuilder, goal: &Claim) {
    let operation = &builder.spec.operations[builder.query.calls[CallId::FIRST]];
    builder.story.headline = match operation.claims.contains(&goal.expr) {
        true => format!("the body of {} breaks its `ensures`", operation.name),
        false => format!("{} breaks the invariant on its own", operation.name),
    };
    builder.state(START, StateRole::Start);
    builder.effect(goal.frame.now, EffectRole::Plain);
    builder.blame(goal, " afterwards");
    builder.mark_statement(goal.frame.now);
    builder.mark_origin_checks(CallId::FIRST);
    let effect = if operation.body.is_some() { "body" } else { "`ensures`" };
    builder.story.help = Some(format!(
        "strengthen the `requires` or correct the {effect}; `cec repair` proposes edits"
    ));
}

fn completeness(builder: &mut StoryBuilder, goal: &Claim) {
    let (ends, cells) = ([goal.frame.now, goal.frame.old], builder.differing(goal));
    builder.state(START, StateRole::Start);
    builder.effect(ends[0], EffectRole::OneOutcome);
    builder.effect(ends[1], EffectRole::AnotherOutcome);
    builder.contrast(ContrastSides::Outcomes, ends, &cells);
    let Some(cell) = cells.first() else {
        return builder.story.headline =
            format!("{} has more than one outcome", builder.name(CallId::FIRST));
    };
    let entry = builder.show(cell);
    builder.story.headline = format!("{} leaves `{entry}` open", builder.name(CallId::FIRST));
    builder.blame_effect(CallId::FIRST, cell, &format!("does not fix `{entry}`"));
    builder.story.help = Some(frame_hint::advice(builder, cell));
}

fn equals(builder: &mut StoryBuilder, part: Part, goal: &Claim) {
    let twins = builder
        .query
        .states
        .keys_where(|origin| matches!(origin, StateOrigin::EqualTo(_)))
        .collect_vec();
    let states = &builder.model.states;
    let ignored = twins
        .iter()
        .flat_map(|&twin| builder.evaluator.differences(&states[START], &states[twin]))
        .collect_vec();
    builder.state(START, StateRole::Original);
    for (&twin, role) in twins.iter().zip([StateRole::EqualToOriginal, StateRole::EqualToPrevious])
    {
        builder.state(twin, role);
    }

    let mut variables = goal.expr.variables();
    let is_too_lax = !matches!(part, Part::Reflexive | Part::Symmetric | Part::Transitive);
    let headline = match part {
        Part::InvariantAgrees => {
            builder.blame(goal, " in the second state");
            "`@equals` calls two states equal, and only one of them meets the invariant".into()
        }
        Part::PreconditionAgrees(_) => {
            builder.attempt(CallId::FIRST, AttemptResult::AllowedInFirstOnly);
            builder.blame(goal, " in the second state");
            format!(
                "`@equals` calls two states equal, and only one of them allows {}",
                builder.name(CallId::FIRST)
            )
        }
        Part::EffectAgrees(_) => {
            let cells = builder.differing(goal);
            builder.effect(goal.frame.now, EffectRole::InFirstState);
            builder.effect(goal.frame.old, EffectRole::InSecondState);
            builder.contrast(ContrastSides::EqualStates, [goal.frame.now, goal.frame.old], &cells);
            variables = builder.spec.operations[builder.query.calls[CallId::FIRST]]
                .ensures
                .iter()
                .flat_map(|clause| clause.variables())
                .collect();
            format!(
                "`@equals` calls two states equal, and {} makes them differ",
                builder.name(CallId::FIRST)
            )
        }
        _ => {
            let (law, when) = match part {
                Part::Reflexive => ("reflexive", " of a value and itself"),
                Part::Symmetric => ("symmetric", " the other way round"),
                _ => ("transitive", " of the first and the last"),
            };
            builder.blame(goal, when);
            format!("`@equals` is not {law}")
        }
    };
    let ignored =
        ignored.into_iter().filter(|cell| variables.contains(&cell.variable)).collect_vec();
    if let Some(cell) = ignored.first() {
        let equality = &builder.spec.variables[cell.variable].equality;
        builder.mention(equality);
        if is_too_lax {
            builder.label(equality.span, format!("holds, though `{}` differs", builder.show(cell)));
        }
    }
    builder.focus_on(ignored.into_iter().take(2));
    builder.story.headline = headline;
    let help = if is_too_lax {
        "compare all that the invariant and the operations look at, as `@this == @other` does"
    } else {
        "compare the same thing of both sides, as in `f(@this) == f(@other)`"
    };
    builder.story.help = Some(help.into());
}

fn example(builder: &mut StoryBuilder, subject: &Subject, part: Part, goal: &Claim) {
    let number = subject.example.unwrap_or(0) + 1;
    builder.state(START, StateRole::Given);
    builder.query.states.keys().skip(1).for_each(|state| builder.effect(state, EffectRole::Plain));
    let last = builder.query.calls.last_key().unwrap_or_default();
    let is_applied = builder.query.states.len() > builder.query.calls.len();
    builder.story.headline = match part {
        Part::Enabled(_) => {
            builder.attempt(last, AttemptResult::Refused);
            builder.blame(goal, "");
            builder.label(builder.spec.examples[number - 1].span, "in this example");
            format!("example {number} makes a call that {} refuses", builder.name(last))
        }
        _ if is_applied => {
            builder.blame(goal, "");
            match builder.spec.examples[number - 1].alongside.contains(&last.index()) {
                true => {
                    let (one, other) =
                        (builder.name(CallId::new(last.index() - 1)), builder.name(last));
                    format!("example {number} expects another outcome of {one} alongside {other}")
                }
                false => {
                    format!("example {number} expects another outcome of {}", builder.name(last))
                }
            }
        }
        _ => {
            builder.attempt(last, AttemptResult::Allowed);
            builder.label(goal.expr.span, "expects a refusal");
            builder.focus_on(builder.evaluator.reads(builder.query, builder.model, goal));
            format!(
                "example {number} expects {} to be refused, and it is allowed",
                builder.name(last)
            )
        }
    };
}
