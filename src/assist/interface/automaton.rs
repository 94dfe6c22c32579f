//! Deterministic automata in which every state accepts, and a missing transition rejects.

use std::collections::BTreeMap;

use indexmap::IndexMap;

use super::system::StepId;

/// A call, and what the client saw after it: a bit for each observation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Letter {
    pub step: StepId,
    pub seen: u8,
}

/// State 0 is the first.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Automaton {
    pub rows: Vec<BTreeMap<Letter, usize>>,
}

impl Letter {
    pub fn observed(self, count: usize) -> Vec<bool> {
        (0..count).map(|at| self.seen >> at & 1 == 1).collect()
    }
}

impl Automaton {
    pub fn run(&self, from: usize, word: &[Letter]) -> Option<usize> {
        word.iter().try_fold(from, |state, letter| self.rows[state].get(letter).copied())
    }

    pub fn allows(&self, state: usize, step: StepId) -> bool {
        self.rows[state].keys().any(|letter| letter.step == step)
    }

    /// Each state with the first of the shortest words that lead to it, in the order of those words.
    pub fn histories(&self) -> IndexMap<usize, Vec<Letter>> {
        let mut found = IndexMap::from([(0, Vec::new())]);
        for at in 0..self.rows.len() {
            let Some((&state, word)) = found.get_index(at) else { break };
            let word = word.clone();
            for (&letter, &next) in &self.rows[state] {
                found.entry(next).or_insert_with(|| [&word[..], &[letter]].concat());
            }
        }
        found
    }

    /// The same automaton, with its states in the order of [`Automaton::histories`].
    pub fn renumbered(&self) -> Automaton {
        let order = self.histories();
        let row = |&state: &usize| {
            let row = self.rows[state].iter();
            row.filter_map(|(&letter, next)| Some((letter, order.get_index_of(next)?))).collect()
        };
        Automaton { rows: order.keys().map(row).collect() }
    }

    /// A shortest word that this automaton accepts and `other` does not.
    pub fn word_outside(&self, other: &Automaton) -> Option<Vec<Letter>> {
        let mut found = IndexMap::from([((0, 0), Vec::new())]);
        let mut at = 0;
        while let Some((&(mine, theirs), word)) = found.get_index(at) {
            let word = word.clone();
            for (&letter, &next) in &self.rows[mine] {
                let longer = || [&word[..], &[letter]].concat();
                let Some(&their_next) = other.rows[theirs].get(&letter) else {
                    return Some(longer());
                };
                found.entry((next, their_next)).or_insert_with(longer);
            }
            at += 1;
        }
        None
    }
}
