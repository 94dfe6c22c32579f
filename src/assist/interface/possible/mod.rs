//! The life cycle of an object: what may happen to it when the arguments and other objects
//! cooperate.
//!
//! Random runs show most moves between the object's abstract states. The solver adds those that
//! they missed, until it proves that there are no more. States with one future are then merged.

mod diagram;
mod facets;
mod moves;
mod runs;

use itertools::Itertools;

use super::system::System;
use super::{Interface, InterfaceOptions, LifeCycle, NoInterface, Permissive, Uncallable};
use crate::spec::Expr;
use diagram::Diagram;
use facets::{Facets, Kind};
use moves::Moves;
use runs::Length;

/// A diagram with more states is drawn without the details that `cec` has chosen.
const READABLE: usize = 12;

pub fn life_cycle(system: &System, options: &InterfaceOptions) -> Result<Interface, NoInterface> {
    let all = Facets::of(system, options);
    let attempt = |finest: Kind| {
        let facets = all.down_to(finest);
        let (moves, diagram) = explore(system, &facets)?;
        let is_guessed = facets.mask(Kind::Detail) != 0 && options.predicates.is_empty();
        let is_cluttered = is_guessed && moves.is_complete && diagram.names.len() > READABLE;
        (!is_cluttered).then_some((facets, moves, diagram))
    };
    let drawn = [Kind::Detail, Kind::Flag, Kind::Stage].into_iter().find_map(attempt);
    let (facets, moves, diagram) = drawn.ok_or(NoInterface::TooLarge)?;
    if diagram.names.is_empty() {
        return Err(NoInterface::NoStartFound);
    }
    let is_drawn = |step| diagram.edges.keys().any(|edge| edge.step == step);
    let never = system.own().filter(|&step| moves.is_complete && !is_drawn(step));
    let never_callable = never.map(|step| Uncallable {
        operation: system.name(step),
        needs: system.print(&Expr::all(system.steps[step].guard.clone())),
        history: None,
        run: None,
        observe: None,
    });
    let permissive = match system.doubt() {
        _ if moves.is_complete => Permissive::Proved,
        Some(reason) => Permissive::Undecided { reason: reason.to_string() },
        None => Permissive::Undecided { reason: "one of its models could not be read".into() },
    };
    Ok(Interface {
        states: diagram.names.len(),
        transitions: diagram.transitions(system, options.observations.len()),
        never_callable: never_callable.collect(),
        predicates: facets.tests.iter().map(|test| system.print(test)).collect_vec(),
        life_cycle: Some(LifeCycle { names: diagram.names, starts: diagram.starts }),
        ..Interface::empty(system, options, permissive)
    })
}

/// `None` if these facets tell too many states apart.
fn explore(system: &System, facets: &Facets) -> Option<(Moves, Diagram)> {
    let mut moves = Moves::default();
    runs::watch(system, facets, Length::Short, &mut moves);
    moves.complete(system, facets).ok()?;
    let mut diagram = Diagram::of(system, facets, &moves).ok()?;
    if diagram.has_unconfirmed() {
        runs::watch(system, facets, Length::Long, &mut moves);
        diagram = Diagram::of(system, facets, &moves).ok()?;
    }
    if diagram.has_unconfirmed() {
        moves.rule_out_unseen(system, facets);
        diagram = Diagram::of(system, facets, &moves).ok()?;
    }
    Some((moves, diagram))
}
