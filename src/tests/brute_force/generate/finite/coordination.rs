//! Designs with restrictions or locks that read the state.

use itertools::Itertools;
use serde_json::json;

use super::{Generator, Name, Sort};
use crate::tests::brute_force::draft::{Draft, Restriction};
use crate::tests::brute_force::oracle::{Space, removes_conflict};

/// How many random conditions are tried for each pair, after `true`.
const TRIES: usize = 8;

/// Each conflict gets a condition that removes it within one state, or else `false`. So whether the
/// design is safe turns on whether the conditions are stable.
pub fn restricted(seed: u64) -> Draft {
    let mut generator = Generator::design(seed);
    let pairs = (0..generator.signatures.len()).array_combinations_with_replacement();
    for mut pair in pairs {
        generator.rng.shuffle(&mut pair);
        let operations = pair.map(|at| generator.draft.operations[at].name.clone());
        for attempt in 0..=TRIES {
            let condition = if attempt == 0 { "true".into() } else { generator.restriction(pair) };
            let operations = operations.clone();
            generator.draft.restrictions.push(Restriction { operations, condition });
        }
    }
    let (spec, coordination) = generator.draft.coordinated();
    let works = removes_conflict(&Space::all(&spec), &coordination.stated);
    let tried = std::mem::take(&mut generator.draft.restrictions);
    for (tried, works) in tried.chunks(TRIES + 1).zip(works.chunks(TRIES + 1)) {
        // Now and then a pair gets a condition that it does not need.
        let skipped = usize::from(generator.chance(15));
        let chosen = match (skipped..=TRIES).find(|&at| works[at]) {
            Some(0) => continue,
            Some(at) => tried[at].clone(),
            None => Restriction { condition: "false".into(), ..tried[0].clone() },
        };
        generator.draft.restrictions.push(chosen);
    }
    generator.draft
}

/// Most operations take one lock, whose key is a parameter, a constant or read from the state.
pub fn locked(seed: u64) -> Draft {
    let mut generator = Generator::design(seed);
    let sort = generator.pick(&[Sort::Bool, Sort::Enum(0)]);
    let common = generator.atom(sort);
    let mut operations = serde_json::Map::new();
    for at in 0..generator.signatures.len() {
        generator.locals = generator.signatures[at].clone();
        let key = if generator.chance(60) { common.clone() } else { generator.atom(sort) };
        let mode = if generator.chance(20) { "shared" } else { "exclusive" };
        if generator.chance(90) {
            let name = generator.draft.operations[at].name.clone();
            operations.insert(name, json!([{"lock": "guard", "key": [key], "mode": mode}]));
        }
    }
    Draft { locks: Some(json!({"operations": operations}).to_string()), ..generator.draft }
}

impl Generator {
    /// A condition with terms of one call, of both, or of neither.
    fn restriction(&mut self, pair: [usize; 2]) -> String {
        let mut positions = 1..;
        let [first, second] = pair.map(|at| {
            let params = self.signatures[at].iter().zip(&mut positions);
            params.map(|(it, at)| Name { text: format!("@{at}"), ..it.clone() }).collect_vec()
        });
        let both = [first.clone(), second.clone()].concat();
        let mut over = |params: &[Name], term: &dyn Fn(&mut Generator) -> String| {
            self.locals = params.to_vec();
            term(self)
        };
        let key = |this: &mut Generator| this.key(Sort::Enum(0));
        let lookup = |this: &mut Generator| this.atom(Sort::Enum(0));
        let apart = |one: String, other: String| format!("!same0({one}, {other})");
        let conditions = [
            over(&[], &Generator::fact),
            over(&[], &|this| this.condition(1)),
            over(&first, &Generator::fact),
            over(&both, &|this| this.condition(1)),
            format!("({} || {})", over(&first, &Generator::fact), over(&second, &Generator::fact)),
            format!(
                "({} <==> {})",
                over(&first, &Generator::fact),
                over(&second, &Generator::fact)
            ),
            apart(over(&first, &lookup), over(&second, &lookup)),
            format!(
                "({} || {})",
                apart(over(&first, &key), over(&second, &key)),
                over(&[], &Generator::fact)
            ),
        ];
        self.pick(&conditions)
    }
}
