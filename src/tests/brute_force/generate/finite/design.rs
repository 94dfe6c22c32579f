//! Designs: finite specs that are right on one replica, and small enough to try every history.

use itertools::Itertools;

use super::Generator;
use crate::tests::brute_force::draft::{Draft, Line};

const MAX_STATES: usize = 18;
const MAX_ARGUMENT_LISTS: usize = 4;

pub fn design(seed: u64) -> Draft {
    Generator::design(seed).draft
}

impl Generator {
    pub(super) fn design(seed: u64) -> Generator {
        let mut generator = Generator::new(seed, MAX_STATES, MAX_ARGUMENT_LISTS);
        generator.types();
        for _ in 0..generator.rng.usize(2..=4) {
            generator.variable();
        }
        for _ in 0..generator.pick(&[1, 1, 2]) {
            let rule = generator.exclusion();
            generator.draft.invariant.push(Line::optional(rule));
        }
        // The function's parameters take the names of the variables.
        let params = generator.variables.iter().map(|it| format!("{}: {}", it.text, it.ty()));
        let body = generator.draft.invariant.iter().map(|line| &line.text).join(" && ");
        generator.declare(format!("function valid0({}): bool {{ {body} }}", params.format(", ")));
        for _ in 0..generator.pick(&[2, 3, 3]) {
            generator.guarded_operation();
        }
        generator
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
    fn guarded_operation(&mut self) {
        let mut clauses = Vec::new();
        let params = self.parameters(&mut clauses);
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
