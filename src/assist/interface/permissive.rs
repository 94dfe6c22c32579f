//! Proves that every call which the abstraction forbids is really unsafe.
//!
//! The abstraction says where the state may be, which proves safety. The converse needs states that
//! are really reached. A *witness* of a history is a set of cubes in one of which some state that
//! the history reaches must lie. A call is unsafe if all the cubes of one witness refuse it.

use std::collections::BTreeSet;

use indexmap::IndexMap;
use itertools::Itertools;

use super::abstraction::{Abstraction, Cubes, Holds, TooLarge};
use super::automaton::Letter;
use super::knowledge::{Gap, Knowledge, seen};
use super::predicates::Cube;
use super::system::StepId;
use crate::spec::Expr;

const MOST_POSITIONS: usize = 4000;
const MOST_GAPS: usize = 16;

/// None of them contains another.
type Witnesses = BTreeSet<Cubes>;

/// Which calls the proof may steer, at the cost of a hard query each.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Steering {
    None,
    Own,
    OwnAndFree,
}

/// The first forbidden calls that could not be shown unsafe. With none, the abstraction is exact.
pub fn gaps(
    abstraction: &mut Abstraction,
    knowledge: &Knowledge,
    observations: &[Expr],
) -> Result<Vec<Gap>, TooLarge> {
    let mut gaps = Vec::new();
    for steering in [Steering::None, Steering::Own, Steering::OwnAndFree] {
        gaps = PermissivenessProof { abstraction, knowledge, observations, steering }.gaps()?;
        if gaps.is_empty() {
            break;
        }
    }
    Ok(gaps)
}

struct PermissivenessProof<'a, 's> {
    abstraction: &'a mut Abstraction<'s>,
    knowledge: &'a Knowledge,
    observations: &'a [Expr],
    steering: Steering,
}

impl PermissivenessProof<'_, '_> {
    fn gaps(&mut self) -> Result<Vec<Gap>, TooLarge> {
        let graph = &self.knowledge.graph;
        let first = self
            .completed(self.knowledge.initial.iter().map(|&cube| Cubes::from([cube])).collect())?;
        let mut positions = IndexMap::from([((0, first), Vec::new())]);
        let (mut gaps, mut at) = (Vec::new(), 0);
        while let Some(((set, witnesses), history)) = positions.get_index(at) {
            let (set, witnesses, history) = (*set, witnesses.clone(), history.clone());
            for forbidden in self.abstraction.system.own().filter(|&step| !graph.allows(set, step))
            {
                if !witnesses
                    .iter()
                    .any(|it| self.abstraction.all_enable(it, forbidden, Holds::Never))
                {
                    gaps.push(Gap { history: history.clone(), forbidden });
                }
            }
            if gaps.len() >= MOST_GAPS {
                break;
            }
            if at == MOST_POSITIONS {
                return if gaps.is_empty() { Err(TooLarge) } else { Ok(gaps) };
            }
            for (&letter, &next) in &graph.rows[set] {
                let after = self.after(set, &witnesses, letter)?;
                positions
                    .entry((next, after))
                    .or_insert_with(|| [&history[..], &[letter]].concat());
            }
            at += 1;
        }
        Ok(gaps)
    }

    fn after(
        &mut self,
        set: usize,
        witnesses: &Witnesses,
        letter: Letter,
    ) -> Result<Witnesses, TooLarge> {
        // If the history can happen at all, it ends somewhere in here.
        let entered = &self.knowledge.entered[&(set, letter)];
        let mut found = vec![entered.clone()];
        for witness in witnesses {
            // The call is safe, so the witnessed state has a successor.
            let reached = self.abstraction.after(witness, letter.step)?;
            let is_seen =
                |&cube: &_| seen(self.abstraction, self.observations, cube) == letter.seen;
            let fitting: Cubes = reached.iter().copied().filter(is_seen).collect();
            if fitting == reached {
                found.push(reached.clone());
            }
            if self.steering >= Steering::Own && reached.len() > 1 {
                for to in fitting {
                    if self.can_force(witness, letter.step, to)? {
                        found.push(Cubes::from([to]));
                    }
                }
            }
        }
        self.completed(found)
    }

    fn can_force(&mut self, witness: &Cubes, step: StepId, to: Cube) -> Result<bool, TooLarge> {
        for &from in witness {
            if !self.abstraction.after(&Cubes::from([from]), step)?.contains(&to) {
                return Ok(false);
            }
        }
        Ok(witness.iter().all(|&from| self.abstraction.can_force(from, step, to)))
    }

    /// Adds the witnesses that free calls lead to, and keeps the smallest.
    fn completed(&mut self, mut found: Vec<Cubes>) -> Result<Witnesses, TooLarge> {
        let mut at = 0;
        while let Some(witness) =
            found.get(at).filter(|_| self.steering == Steering::OwnAndFree).cloned()
        {
            for step in self.abstraction.disturbing.clone() {
                for to in self.abstraction.after(&witness, step)? {
                    if !found.contains(&Cubes::from([to])) && self.can_force(&witness, step, to)? {
                        found.push(Cubes::from([to]));
                    }
                }
            }
            at += 1;
        }
        let found = found.into_iter().filter(|witness| !witness.is_empty()).unique().collect_vec();
        let is_least = |it: &&Cubes| !found.iter().any(|other| other != *it && other.is_subset(it));
        Ok(found.iter().filter(is_least).cloned().collect())
    }
}
