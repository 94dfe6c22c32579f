//! The stories of what goes wrong on a single replica.

use itertools::Itertools;

use super::scene::Scene;
use super::{Lane, Narrator, Story, contradiction, frame_hint};
use crate::prover::engine::Found;
use crate::spec::query::{Claim, Frame, StateOrigin};
use crate::verify::check::{Kind, Obligation, Part, START, Subject};

const HERE: Lane = Lane::Everywhere;

impl Narrator<'_> {
    pub(super) fn fault(&self, subject: &Subject, obligation: &Obligation, found: Found) -> Story {
        let query = &obligation.query;
        let goal = found.failed_goal().map(|goal| &query.goals[goal]);
        let mut story = self.stage(query, &found, |scene| match (subject.kind, goal) {
            (Kind::Safety, Some(goal)) => safety(scene, goal),
            (Kind::Completeness, Some(goal)) => completeness(scene, goal),
            (Kind::Equals, Some(goal)) => equals(scene, obligation.part, goal),
            (Kind::Start, Some(goal)) => {
                scene.story.headline = "a state that `@start` allows breaks the invariant".into();
                scene.step(HERE, "start", START, false);
                scene.blame(goal, "");
                scene.story.help =
                    Some("say more in `@start`: what it leaves open may have any value".into());
            }
            (_, Some(goal)) => example(scene, subject, obligation.part, goal),
            (_, None) => self.totality(scene),
        });
        if matches!(subject.kind, Kind::Safety | Kind::Completeness) {
            self.add_history(&mut story, query);
        }
        story
    }

    fn totality(&self, scene: &mut Scene) {
        scene.story.headline =
            format!("{} can be called where its effect has no outcome", scene.name(0));
        scene.step(HERE, "start", START, false);
        scene.attempt("call", 0, "no outcome");
        let clauses = contradiction::unmet_clauses(self.engine, scene.query.calls[0], scene.model);
        for (at, clause) in clauses.iter().enumerate() {
            scene.label(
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
            scene.focus_on(scene.evaluator.reads(scene.query, scene.model, &claim));
        }
        scene.story.help = Some("an `ensures` says what the call does, and cannot refuse it; a condition on the call belongs in `requires`".into());
    }
}

fn safety(scene: &mut Scene, goal: &Claim) {
    scene.story.headline = format!("{} breaks the invariant on its own", scene.name(0));
    scene.step(HERE, "start", START, false);
    scene.step(HERE, "call", goal.frame.now, true);
    scene.blame(goal, " afterwards");
    scene.mark_origin_checks(0);
    scene.story.help = Some(
        "strengthen the `requires` or correct the `ensures`; `cec repair` proposes edits".into(),
    );
}

fn completeness(scene: &mut Scene, goal: &Claim) {
    let (ends, cells) = ([goal.frame.now, goal.frame.old], scene.differing(goal));
    scene.step(HERE, "start", START, false);
    scene.step(HERE, "one outcome", ends[0], true);
    scene.step(HERE, "another", ends[1], true);
    scene.contrast(["one outcome", "another"], ends, &cells);
    let Some(cell) = cells.first() else {
        return scene.story.headline = format!("{} has more than one outcome", scene.name(0));
    };
    let entry = scene.show(cell);
    scene.story.headline = format!("{} leaves `{entry}` open", scene.name(0));
    scene.blame_effect(0, cell, &format!("does not fix `{entry}`"));
    scene.story.help = Some(frame_hint::advice(scene, cell));
}

fn equals(scene: &mut Scene, part: Part, goal: &Claim) {
    let twins = scene
        .query
        .states
        .iter()
        .positions(|origin| matches!(origin, StateOrigin::EqualTo(_)))
        .collect_vec();
    let states = &scene.model.states;
    let ignored = twins
        .iter()
        .flat_map(|&twin| scene.evaluator.differences(&states[START], &states[twin]))
        .collect_vec();
    scene.step(HERE, "a state", START, false);
    for (&twin, label) in twins.iter().zip(["an equal one", "equal to that"]) {
        scene.step(HERE, label, twin, false);
    }

    let mut variables = goal.expr.variables();
    let is_too_lax = !matches!(part, Part::Reflexive | Part::Symmetric | Part::Transitive);
    let headline = match part {
        Part::InvariantAgrees => {
            scene.blame(goal, " in the second state");
            "`@equals` calls two states equal, and only one of them meets the invariant".into()
        }
        Part::PreconditionAgrees(_) => {
            scene.attempt("call", 0, "allowed only in the first");
            scene.blame(goal, " in the second state");
            format!(
                "`@equals` calls two states equal, and only one of them allows {}",
                scene.name(0)
            )
        }
        Part::EffectAgrees(_) => {
            let cells = scene.differing(goal);
            scene.step(HERE, "in the first", goal.frame.now, true);
            scene.step(HERE, "in the second", goal.frame.old, true);
            scene.contrast(
                ["from the first", "from the second"],
                [goal.frame.now, goal.frame.old],
                &cells,
            );
            variables = scene.spec.operations[scene.query.calls[0]]
                .ensures
                .iter()
                .flat_map(|clause| clause.variables())
                .collect();
            format!("`@equals` calls two states equal, and {} makes them differ", scene.name(0))
        }
        _ => {
            let (law, when) = match part {
                Part::Reflexive => ("reflexive", " of a value and itself"),
                Part::Symmetric => ("symmetric", " the other way round"),
                _ => ("transitive", " of the first and the last"),
            };
            scene.blame(goal, when);
            format!("`@equals` is not {law}")
        }
    };
    let ignored =
        ignored.into_iter().filter(|cell| variables.contains(&cell.variable)).collect_vec();
    if let Some(cell) = ignored.first() {
        let equality = &scene.spec.variables[cell.variable].equality;
        scene.mention(equality);
        if is_too_lax {
            scene.label(equality.span, format!("holds, though `{}` differs", scene.show(cell)));
        }
    }
    scene.focus_on(ignored.into_iter().take(2));
    scene.story.headline = headline;
    let help = if is_too_lax {
        "compare all that the invariant and the operations look at, as `@this == @other` does"
    } else {
        "compare the same thing of both sides, as in `f(@this) == f(@other)`"
    };
    scene.story.help = Some(help.into());
}

fn example(scene: &mut Scene, subject: &Subject, part: Part, goal: &Claim) {
    let number = subject.example.unwrap_or(0) + 1;
    scene.step(HERE, "given", START, false);
    (1..scene.query.states.len()).for_each(|state| scene.step(HERE, "call", state, true));
    let last = scene.query.calls.len() - 1;
    let is_applied = scene.query.states.len() > scene.query.calls.len();
    scene.story.headline = match part {
        Part::Enabled(_) => {
            scene.attempt("call", last, "refused");
            scene.blame(goal, "");
            scene.label(scene.spec.examples[number - 1].span, "in this example");
            format!("example {number} makes a call that {} refuses", scene.name(last))
        }
        _ if is_applied => {
            scene.blame(goal, "");
            format!("example {number} expects another outcome of {}", scene.name(last))
        }
        _ => {
            scene.attempt("call", last, "allowed");
            scene.label(goal.expr.span, "expects a refusal");
            scene.focus_on(scene.evaluator.reads(scene.query, scene.model, goal));
            format!(
                "example {number} expects {} to be refused, and it is allowed",
                scene.name(last)
            )
        }
    };
}
