//! Concrete runs that explain an automaton: why it never allows an operation, and what it forbids
//! needlessly.

use itertools::Itertools;

use super::abstraction::{Abstraction, Cubes, Holds};
use super::automaton::Letter;
use super::formula::with_sign;
use super::knowledge::Gap;
use super::result::{Uncallable, label};
use super::system::{StepId, System};
use super::{InterfaceOptions, Round};
use crate::prover::engine::{Effort, Search};
use crate::spec::Expr;
use crate::spec::history::{Call, History};
use crate::spec::query::{Frame, Model, Query, StateId, StateOrigin};
use crate::verify::check::START;

const MOST_TRIED: usize = 40;

/// Calls that end where an operation's need is not met.
#[derive(Clone, Debug, PartialEq)]
pub struct FailingRun {
    pub history: History<Call>,
    /// Whether the last call is a free one, which somebody else makes.
    pub ends_in_free_call: bool,
}

/// The runs that follow `history` with no free call, and their last state.
fn runs(system: &System, history: &[Letter], options: &InterfaceOptions) -> (Query, StateId) {
    let (mut query, mut state) = (system.initial(), START);
    for letter in history {
        state = system.take(&mut query, letter.step, state);
        let seen = options.observations.iter().zip(letter.observed(options.observations.len()));
        seen.for_each(|(observation, value)| {
            query.assume(with_sign(observation, value), Frame::at(state))
        });
    }
    (query, state)
}

fn labels(system: &System, history: &[Letter], options: &InterfaceOptions) -> Vec<String> {
    let count = options.observations.len();
    history.iter().map(|letter| label(&system.name(letter.step), &letter.observed(count))).collect()
}

/// A sequence that can happen and is proved safe, and whose last call the automaton forbids.
pub(super) fn forbidden_but_safe(
    round: &Round,
    finer: Option<&Round>,
    options: &InterfaceOptions,
) -> Option<Vec<String>> {
    let (system, automaton) = (round.abstraction.system, &round.automaton);
    // One query cannot cover any number of free calls.
    if system.object.is_some() {
        return None;
    }
    let gaps = [Some(round), finer].into_iter().flatten().flat_map(|it| it.gaps.iter().flatten());
    let gaps = gaps.cloned().collect_vec();
    let with_one_more_call = |gap: &Gap| {
        let letters =
            automaton.rows.iter().flat_map(|row| row.keys().copied()).unique().collect_vec();
        let Gap { history, forbidden } = gap.clone();
        (0..=history.len()).cartesian_product(letters).map(move |(at, letter)| Gap {
            history: [&history[..at], &[letter], &history[at..]].concat(),
            forbidden,
        })
    };
    let is_forbidden = |gap: &Gap| {
        automaton.run(0, &gap.history).is_some_and(|at| !automaton.allows(at, gap.forbidden))
    };
    let candidates = gaps.iter().cloned().chain(gaps.iter().flat_map(with_one_more_call));
    for gap in candidates.filter(is_forbidden).unique().take(MOST_TRIED) {
        let (possible, last) = runs(system, &gap.history, options);
        let mut safe = possible.clone();
        safe.prove(Expr::all(system.steps[gap.forbidden].guard.clone()), Frame::at(last));
        let answer = system.engine.ask(&safe, Effort::Full);
        if answer.is_impossible() && system.engine.ask(&possible, Effort::Full).is_possible() {
            return Some(
                [labels(system, &gap.history, options), vec![system.name(gap.forbidden)]].concat(),
            );
        }
        if !answer.is_impossible() && !answer.is_possible() {
            break;
        }
    }
    None
}

/// The operations that the automaton allows nowhere, each with the reason.
pub(super) fn uncallable(round: &mut Round, options: &InterfaceOptions) -> Vec<Uncallable> {
    let system = round.abstraction.system;
    let is_allowed =
        |step: StepId| (0..round.automaton.rows.len()).any(|at| round.automaton.allows(at, step));
    let never = system.own().filter(|&step| !is_allowed(step)).collect_vec();
    never.into_iter().map(|step| explain(round, step, options)).collect()
}

fn explain(
    Round { abstraction, knowledge, .. }: &mut Round,
    step: StepId,
    options: &InterfaceOptions,
) -> Uncallable {
    let (system, histories) = (abstraction.system, knowledge.graph.histories());
    let guard = &system.steps[step].guard;
    // The points at which the operation may be enabled: a history, its cubes, and those it entered.
    let mut hopeful = vec![(Vec::new(), &knowledge.sets[0], None)];
    for (&set, history) in &histories {
        hopeful.extend(knowledge.graph.rows[set].iter().map(|(&letter, &next)| {
            (
                [&history[..], &[letter]].concat(),
                &knowledge.sets[next],
                knowledge.entered.get(&(set, letter)),
            )
        }));
    }
    hopeful.retain(|(_, cubes, _)| !abstraction.all_enable(cubes, step, Holds::Never));
    let observable = hopeful
        .iter()
        .position(|(.., entered)| entered.is_some_and(|it| would_help(abstraction, it, step)));

    let operation = system.name(step);
    let everywhere = |cubes: &Cubes, part: &Expr, holds: Holds| {
        cubes.iter().all(|&cube| abstraction.holds(cube, step, part) == holds)
    };
    let Some((history, cubes, _)) = hopeful.get(observable.unwrap_or(0)) else {
        let all = knowledge.sets.iter().flatten().copied().collect();
        let lacking = guard.iter().find(|part| everywhere(&all, part, Holds::Never));
        let needs = system.print(&lacking.cloned().unwrap_or_else(|| Expr::all(guard.clone())));
        return Uncallable { operation, needs, history: None, run: None, observe: None };
    };
    let lacking = Expr::all(
        guard.iter().filter(|part| !everywhere(cubes, part, Holds::Always)).cloned().collect(),
    );
    Uncallable {
        operation,
        needs: system.print(&lacking),
        history: Some(labels(system, history, options)),
        run: run_against(abstraction, history, &lacking, options),
        observe: observable.map(|_| system.print(&lacking)),
    }
}

/// Whether a client that sees `step` enabled right after a call can rely on that.
fn would_help(abstraction: &mut Abstraction, entered: &Cubes, step: StepId) -> bool {
    let having = |abstraction: &mut Abstraction, holds: Holds| -> Cubes {
        entered.iter().copied().filter(|&cube| abstraction.enables(cube, step) == holds).collect()
    };
    let (enabling, unsure) =
        (having(abstraction, Holds::Always), having(abstraction, Holds::Maybe));
    unsure.is_empty()
        && !enabling.is_empty()
        && abstraction
            .closure(&enabling)
            .is_ok_and(|later| abstraction.all_enable(&later, step, Holds::Always))
}

/// The smallest run along `history`, with at most one free call at its end, that falsifies `need`.
fn run_against(
    abstraction: &Abstraction,
    history: &[Letter],
    need: &Expr,
    options: &InterfaceOptions,
) -> Option<FailingRun> {
    let system = abstraction.system;
    if system.doubt().is_some() {
        return None;
    }
    let mut endings = [None].into_iter().chain(abstraction.disturbing.iter().map(Some));
    endings.find_map(|free| {
        let (mut query, mut last) = runs(system, history, options);
        if let Some(&step) = free {
            last = system.take(&mut query, step, last);
        }
        query.prove(need.clone(), Frame::at(last));
        system.engine.ask(&query, Effort::Full).found()?;
        let model = system.engine.find(&query, &Search::SMALLEST)?.into_model();
        Some(FailingRun { history: in_turn(&query, &model), ends_in_free_call: free.is_some() })
    })
}

/// The history of a query that applies each call to the outcome of the one before.
fn in_turn(query: &Query, model: &Model) -> History<Call> {
    let mut history = History::new(model.world.clone(), model.states[START].clone());
    for (origin, state) in query.states.iter().zip(&model.states) {
        if let StateOrigin::After { call, .. } = *origin {
            history.push(Call::in_model(query, model, call), Some(state.clone()));
        }
    }
    history
}
