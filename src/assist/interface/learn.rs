//! Angluin's L*, with the abstraction's safe histories for a teacher.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use itertools::Itertools;

use super::automaton::{Automaton, Letter};

type Word = Vec<Letter>;

/// The smallest automaton with the language of `safe`.
pub fn learn(safe: &Automaton) -> Automaton {
    let alphabet =
        safe.rows.iter().flat_map(BTreeMap::keys).copied().sorted().dedup().collect_vec();
    let is_member = |prefix: &[Letter], suffix: &[Letter]| {
        safe.run(0, prefix).and_then(|state| safe.run(state, suffix)).is_some()
    };
    let mut experiments: Vec<Word> = alphabet.iter().map(|&letter| vec![letter]).collect();
    loop {
        let conjecture = conjecture(&alphabet, &experiments, &is_member);
        // The subset check finds an unsafe word, and the superset check a safe one that is missing.
        let Some(word) = conjecture.word_outside(safe).or_else(|| safe.word_outside(&conjecture))
        else {
            return conjecture.renumbered();
        };
        // One of its suffixes tells apart two histories that the conjecture takes for one state.
        let suffixes = (0..word.len()).map(|start| word[start..].to_vec());
        experiments = experiments.into_iter().chain(suffixes).unique().collect();
    }
}

/// Closes the observation table: a state for each way in which a history answers the experiments.
fn conjecture(
    alphabet: &[Letter],
    experiments: &[Word],
    is_member: &impl Fn(&[Letter], &[Letter]) -> bool,
) -> Automaton {
    let answers = |prefix: &[Letter]| {
        experiments.iter().map(|suffix| is_member(prefix, suffix)).collect_vec()
    };
    let mut table: IndexMap<Vec<bool>, Word> = IndexMap::from([(answers(&[]), Vec::new())]);
    let mut rows = Vec::new();
    while let Some(prefix) = table.get_index(rows.len()).map(|(_, prefix)| prefix.clone()) {
        let mut row = BTreeMap::new();
        for &letter in alphabet.iter().filter(|&&letter| is_member(&prefix, &[letter])) {
            let longer = [&prefix[..], &[letter]].concat();
            let entry = table.entry(answers(&longer));
            row.insert(letter, entry.index());
            entry.or_insert(longer);
        }
        rows.push(row);
    }
    Automaton { rows }
}
