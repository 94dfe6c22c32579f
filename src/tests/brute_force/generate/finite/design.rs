//! Designs: finite specs that are right on one replica, and small enough to try every history.

use itertools::Itertools;

use super::{Generator, Name, Sort};
use crate::tests::brute_force::draft::{Draft, Line};

const MAX_STATES: usize = 18;
const MAX_ARGUMENT_LISTS: usize = 4;

pub fn design(seed: u64) -> Draft {
    Generator::design(seed).draft
}

/// A design whose operations reach entries through a table, so that locks need looked-up keys.
pub fn indirect(seed: u64) -> Draft {
    let mut generator = Generator::new(seed, MAX_STATES, MAX_ARGUMENT_LISTS);
    generator.declare_types(vec![2, 2]);
    let [item, group] = [0, 1].map(Sort::Enum);
    for (key, sort) in [(item, group), (group, Sort::Bool)] {
        let name = Name { keys: vec![key], ..Name::scalar(generator.fresh("v"), sort) };
        generator.declare_variable(name);
    }
    let table = generator.variables[0].clone();
    generator.rules_and_operations(Some(&table));
    generator.draft
}

impl Generator {
    pub(super) fn design(seed: u64) -> Generator {
        let mut generator = Generator::new(seed, MAX_STATES, MAX_ARGUMENT_LISTS);
        generator.types();
        for _ in 0..generator.rng.usize(2..=4) {
            generator.variable();
        }
        generator.rules_and_operations(None);
        generator
    }

    fn rules_and_operations(&mut self, table: Option<&Name>) {
        for _ in 0..self.pick(&[1, 1, 2]) {
            let rule = self.exclusion();
            self.draft.invariant.push(Line::optional(rule));
        }
        // The function's parameters take the names of the variables.
        let params = self.variables.iter().map(|it| format!("{}: {}", it.text, it.ty()));
        let body = self.draft.invariant.iter().map(|line| &line.text).join(" && ");
        self.declare(format!("function valid0({}): bool {{ {body} }}", params.format(", ")));
        for _ in 0..self.pick(&[2, 3, 3]) {
            self.guarded_operation(table);
        }
    }

    /// That two or three facts never hold together.
    fn exclusion(&mut self) -> String {
        let keys = if self.chance(50) { vec![self.any_enum()] } else { Vec::new() };
        let count = self.rng.usize(2..=3);
        self.over("forall", &keys, |this, _| {
            format!("!({})", (0..count).map(|_| this.fact()).join(" && "))
        })
    }

    /// Writes one entry, and requires that the invariant then hold.
    fn guarded_operation(&mut self, table: Option<&Name>) {
        let mut clauses = Vec::new();
        let params = self.parameters(&mut clauses);
        if let Some(table) = table {
            let keys =
                self.locals.iter().filter(|it| it.keys.is_empty() && [it.sort] == *table.keys);
            let entry =
                |key: &Name| Name::scalar(format!("{}[{}]", table.text, key.text), table.sort);
            self.locals.extend(keys.map(entry).collect_vec());
        }
        let variable = self.pick(&self.variables.clone());
        let name = &variable.text;
        clauses.insert(0, Line::needed(format!("modifies {name}")));
        self.maybe_let(&variable, &mut clauses);
        if self.chance(35) {
            let origin = if self.chance(15) { "{:origin} " } else { "" };
            clauses.push(Line::optional(format!("requires {origin}{}", self.fact())));
        }
        let keys = self.keys(&variable, variable.sort);
        let value = match self.chance(40) {
            true => self.member(variable.sort),
            false => self.new_value(variable.sort, &variable.at(name, &keys)),
        };
        let after = variable.with(name, &keys, &value);
        let state =
            self.variables.iter().map(|it| if it.text == *name { &after } else { &it.text });
        clauses.push(Line::needed(format!("requires valid0({})", state.format(", "))));
        clauses.push(Line::needed(format!("ensures {name} == old({after})")));
        self.finish_operation(params, clauses);
    }
}
