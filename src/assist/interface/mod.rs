//! The order in which one client may call, as the smallest automaton that allows only safe
//! sequences. [`possible`] gives the opposite: every sequence that may succeed.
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
mod possible;
mod predicates;
mod result;
mod step;
mod system;
#[cfg(test)]
mod tests;

pub use evidence::FailingRun;
pub use monitor::{CheckedLog, Illegal, Monitor};
pub use result::{Interface, LifeCycle, Permissive, Transition, Uncallable};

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
    /// Whether to allow the calls that may succeed, in place of those that must.
    pub is_possible: bool,
}

impl Default for InterfaceOptions {
    fn default() -> InterfaceOptions {
        let (object, predicates, observations) = Default::default();
        let refinements = DEFAULT_REFINEMENTS;
        InterfaceOptions { object, predicates, observations, refinements, is_possible: false }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum NoInterface {
    #[error("the spec has no `@start`, so nothing says in which state the first call is made")]
    NoStart,
    #[error("no state meets `@start` and the axioms")]
    ImpossibleStart,
    #[error("no start state was found; `cec check` shows whether there is one")]
    NoStartFound,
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
        Ok(Round { automaton: learn::learn(&knowledge.graph), abstraction, knowledge, gaps: None })
    }

    fn with_gaps(mut self, observations: &[Expr]) -> Round<'a> {
        self.gaps = permissive::gaps(&mut self.abstraction, &self.knowledge, observations).ok();
        self
    }

    fn is_exact(&self) -> bool {
        self.gaps.as_ref().is_some_and(Vec::is_empty)
    }
}

/// The interface of the engine's spec. Unless it is a life cycle, it is safe whatever the solver
/// leaves undecided.
pub fn synthesise(engine: &Engine, options: &InterfaceOptions) -> Result<Interface, NoInterface> {
    let start = engine.spec.start.as_ref().ok_or(NoInterface::NoStart)?;
    let system = System::new(engine, start, options);
    if system.ask(None, &system.initial()).is_impossible() {
        return Err(NoInterface::ImpossibleStart);
    }
    if options.is_possible {
        return possible::life_cycle(&system, options);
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
    Ok(Interface {
        states: best.automaton.rows.len(),
        transitions: transitions(&system, &best.automaton, options),
        never_callable,
        predicates: best.abstraction.predicates.list.iter().map(|it| system.print(it)).collect(),
        refinements,
        ..Interface::empty(&system, options, permissive)
    })
}

/// So many predicates are tried at once. More are approached by doubling, since each may double
/// the work, and a round that was finished in time is a partial answer.
const FEW_PREDICATES: usize = 7;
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
    let all = predicates.list.len();
    let halves = std::iter::successors(Some(all), |&it| (it > FEW_PREDICATES).then_some(it / 2));
    let with = |count: usize| {
        Round::with(system, predicates.truncated(count.max(needed)), &options.observations).ok()
    };
    let counts = halves.collect::<Vec<usize>>().into_iter().rev();
    let in_time = counts.map_while(|it| with(it).filter(|_| !system.engine.cancel.is_cancelled()));
    let round = in_time.last().or_else(|| with(needed)).ok_or(NoInterface::TooLarge)?;
    let is_coarsened = round.abstraction.predicates.list.len() < all;
    Ok((round.with_gaps(&options.observations), is_coarsened))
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
    let round = Round::with(system, predicates, &options.observations);
    Ok(round.map_err(|TooLarge| OUTGROWN)?.with_gaps(&options.observations))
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
        indirect: false,
        unconfirmed: false,
    })
    .collect()
}
