//! The order in which one client may call, as the smallest automaton that allows only safe
//! sequences.
//!
//! Each round abstracts the spec by predicates, learns the automaton of the abstraction's safe
//! histories, and tries to prove that all it forbids is really unsafe. What is left over suggests
//! the next round's predicates.

mod abstraction;
mod automaton;
mod bounds;
mod evidence;
mod formula;
mod knowledge;
mod learn;
mod monitor;
mod permissive;
mod predicates;
mod result;
mod step;
mod system;
#[cfg(test)]
mod tests;

pub use evidence::FailingRun;
pub use monitor::{CheckedLog, Illegal, Monitor};
pub use result::{Interface, Permissive, Transition, Uncallable};

use crate::prover::engine::Engine;
use crate::spec::{Expr, Local};
use abstraction::{Abstraction, TooLarge};
use automaton::Automaton;
use knowledge::{Gap, Knowledge};
use predicates::Predicates;
use system::System;

pub const MOST_OBSERVATIONS: usize = 4;
pub const DEFAULT_REFINEMENTS: usize = 8;

/// The spans of its expressions must lie in the spec's sources.
#[derive(Clone, Debug)]
pub struct InterfaceOptions {
    /// Stands for the one object that is followed. The expressions below may mention it.
    pub object: Option<Local>,
    /// If there are none, they come from the preconditions and `@start`.
    pub predicates: Vec<Expr>,
    /// What the client sees after each call: at most [`MOST_OBSERVATIONS`] conditions.
    pub observations: Vec<Expr>,
    /// How many times predicates may be added.
    pub refinements: usize,
}

impl Default for InterfaceOptions {
    fn default() -> InterfaceOptions {
        let (object, predicates, observations) = Default::default();
        InterfaceOptions { object, predicates, observations, refinements: DEFAULT_REFINEMENTS }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum NoInterface {
    #[error("the spec has no `@start`, so nothing says in which state the first call is made")]
    NoStart,
    #[error("no state meets `@start` and the axioms")]
    ImpossibleStart,
    #[error("there are too many operations and observations for even the coarsest abstraction")]
    TooLarge,
}

/// What one set of predicates gives.
struct Round<'a> {
    abstraction: Abstraction<'a>,
    knowledge: Knowledge,
    automaton: Automaton,
    /// None if the search for them outgrew its bounds.
    gaps: Option<Vec<Gap>>,
}

impl<'a> Round<'a> {
    fn with(
        system: &'a System,
        predicates: Predicates,
        observations: &[Expr],
    ) -> Result<Round<'a>, TooLarge> {
        let mut abstraction = Abstraction::new(system, predicates);
        let knowledge = Knowledge::of(&mut abstraction, observations)?;
        let gaps = permissive::gaps(&mut abstraction, &knowledge, observations).ok();
        Ok(Round { automaton: learn::learn(&knowledge.graph), abstraction, knowledge, gaps })
    }

    fn is_exact(&self) -> bool {
        self.gaps.as_ref().is_some_and(Vec::is_empty)
    }
}

/// The interface of the engine's spec. It is always safe, whatever the solver leaves undecided.
pub fn synthesise(engine: &Engine, options: &InterfaceOptions) -> Result<Interface, NoInterface> {
    let start = engine.spec.start.as_ref().ok_or(NoInterface::NoStart)?;
    let system = System::new(engine, start, options);
    if system.ask(None, &system.initial()).is_impossible() {
        return Err(NoInterface::ImpossibleStart);
    }
    let (mut best, is_coarsened) = first_round(&system, options)?;
    let (mut refinements, mut latest) = (0, None);
    let mut limit = "the bound on refinements was reached";
    if is_coarsened {
        limit = OUTGROWN;
    } else if options.refinements == 0 {
        limit = "refinement is off";
    }
    for count in (1..=options.refinements).take_while(|_| !is_coarsened) {
        if best.is_exact() || system.doubt().is_some() {
            break;
        }
        match next_round(&system, latest.as_ref().unwrap_or(&best), options) {
            Err(reason) => {
                limit = reason;
                break;
            }
            Ok(_) if system.doubt().is_some() => break,
            // Predicates that have changed nothing yet stay out of the report.
            Ok(round) if !round.is_exact() && round.automaton == best.automaton => {
                latest = Some(round)
            }
            Ok(round) => (best, latest, refinements) = (round, None, count),
        }
    }
    let never_callable = evidence::uncallable(&mut best, options);
    let permissive = match system.doubt() {
        Some(reason) => Permissive::Undecided { reason: reason.to_string() },
        None if best.is_exact() => Permissive::Proved,
        None => match evidence::forbidden_but_safe(&best, latest.as_ref(), options) {
            Some(sequence) => Permissive::Refuted { sequence, reason: limit.into() },
            None => Permissive::Unproved { reason: limit.into() },
        },
    };
    let print = |exprs: &[Expr]| exprs.iter().map(|expr| system.print(expr)).collect();
    Ok(Interface {
        per: options.object.as_ref().map(|object| object.ty.to_string()),
        object: options.object.as_ref().map(|object| object.name.clone()),
        operations: system.own().map(|step| system.name(step)).collect(),
        observations: print(&options.observations),
        states: best.automaton.rows.len(),
        transitions: transitions(&system, &best.automaton, options),
        permissive,
        never_callable,
        predicates: print(&best.abstraction.predicates.list),
        refinements,
        unproved_invariant: print(&system.unproved),
    })
}

const OUTGROWN: &str = "the abstraction grew too large";

/// The first round, and whether predicates had to be dropped to keep it small.
fn first_round<'a>(
    system: &'a System,
    options: &InterfaceOptions,
) -> Result<(Round<'a>, bool), NoInterface> {
    let mut predicates = Predicates::default();
    predicates.add(system, options.observations.iter().cloned());
    let needed = predicates.list.len();
    match options.predicates.is_empty() {
        true => predicates.add(system, predicates::suggested(system)),
        false => predicates.add(system, options.predicates.iter().cloned()),
    }
    let mut count = predicates.list.len();
    loop {
        match Round::with(system, predicates.truncated(count), &options.observations) {
            Ok(round) => return Ok((round, count < predicates.list.len())),
            Err(TooLarge) if count == needed => return Err(NoInterface::TooLarge),
            Err(TooLarge) => count = needed.max(count / 2),
        }
    }
}

/// A round with more predicates, or why there is none.
fn next_round<'a>(
    system: &'a System,
    last: &Round,
    options: &InterfaceOptions,
) -> Result<Round<'a>, &'static str> {
    let gaps = last.gaps.as_ref().ok_or(OUTGROWN)?;
    let predicates = last
        .abstraction
        .predicates
        .refined(system, gaps)
        .ok_or("no further predicate was found")?;
    Round::with(system, predicates, &options.observations).map_err(|TooLarge| OUTGROWN)
}

fn transitions(
    system: &System,
    automaton: &Automaton,
    options: &InterfaceOptions,
) -> Vec<Transition> {
    let rows = automaton.rows.iter().enumerate();
    let all = rows.flat_map(|(from, row)| row.iter().map(move |(letter, &to)| (from, letter, to)));
    all.map(|(from, letter, to)| Transition {
        from,
        operation: system.name(letter.step),
        observed: letter.observed(options.observations.len()),
        to,
    })
    .collect()
}
