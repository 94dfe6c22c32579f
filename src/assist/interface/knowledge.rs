//! What the client knows after each history: the cubes that the state may be in.

use std::collections::BTreeMap;

use indexmap::IndexSet;
use itertools::Itertools;

use super::abstraction::{Abstraction, Cubes, Holds, TooLarge};
use super::automaton::{Automaton, Letter};
use super::predicates::Cube;
use super::system::StepId;
use crate::spec::Expr;

const MOST_SETS: usize = 2000;

pub struct Knowledge {
    /// The safe histories of the abstraction. Its states are the indices of `sets`.
    pub graph: Automaton,
    pub sets: IndexSet<Cubes>,
    /// The cubes of `@start`, before any free call.
    pub initial: Cubes,
    /// The cubes right after each transition, before any free call.
    pub entered: BTreeMap<(usize, Letter), Cubes>,
}

/// A call that is forbidden after a history, and may be safe there all the same.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Gap {
    pub history: Vec<Letter>,
    pub forbidden: StepId,
}

/// What the client sees in `cube`. Every observation is a predicate, or amounts to one.
pub fn seen(abstraction: &Abstraction, observations: &[Expr], cube: Cube) -> u8 {
    let values =
        observations.iter().rev().map(|it| abstraction.predicates.truth(it, cube) == Some(true));
    values.fold(0, |seen, value| seen << 1 | u8::from(value))
}

impl Knowledge {
    pub fn of(abstraction: &mut Abstraction, observations: &[Expr]) -> Result<Knowledge, TooLarge> {
        let initial = abstraction.initial()?;
        let mut sets = IndexSet::from([abstraction.closure(&initial)?]);
        let (mut rows, mut entered) = (Vec::new(), BTreeMap::new());
        while let Some(set) = sets.get_index(rows.len()).cloned() {
            let own = abstraction.system.own();
            let safe =
                own.filter(|&step| abstraction.all_enable(&set, step, Holds::Always)).collect_vec();
            abstraction.expand(&set, &safe)?;
            let mut row = BTreeMap::new();
            for step in safe {
                let mut by_letter: BTreeMap<Letter, Cubes> = BTreeMap::new();
                for cube in abstraction.after(&set, step)? {
                    let letter = Letter { step, seen: seen(abstraction, observations, cube) };
                    by_letter.entry(letter).or_default().insert(cube);
                }
                for (letter, cubes) in by_letter {
                    row.insert(letter, sets.insert_full(abstraction.closure(&cubes)?).0);
                    entered.insert((rows.len(), letter), cubes);
                }
            }
            rows.push(row);
            if sets.len() > MOST_SETS {
                return Err(TooLarge);
            }
        }
        Ok(Knowledge { graph: Automaton { rows }, sets, initial, entered })
    }
}
