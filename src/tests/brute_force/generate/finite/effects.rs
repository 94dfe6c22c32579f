//! Random effects, in each of the ways in which specs write them.

use itertools::Itertools;

use super::{Generator, Name, Sort, Style};
use crate::tests::brute_force::draft::Line;

impl Generator {
    /// Adds what an operation ensures of one variable that it modifies.
    pub(super) fn effect(&mut self, variable: &Name, clauses: &mut Vec<Line>) {
        self.reads_old = true;
        let loose = self.chance(14);
        let mut text = if loose { self.relation(variable) } else { self.assignment(variable) };
        if self.chance(12) {
            let name = &variable.text;
            text = format!("(if {} then {text} else {name} == old({name}))", self.condition(1));
        }
        self.reads_old = false;
        let optional = loose || variable.sort != Sort::Int;
        clauses.push(Line { text: format!("ensures {text}"), optional });
        if loose && variable.sort == Sort::Int {
            let (low, high) = self.pick(&[(0, 2), (0, 2), (-1, 3)]);
            clauses.push(Line::needed(format!("ensures {}", self.bounds(variable, low, high))));
        }
    }

    /// What may be written to an entry that held `before`.
    pub(super) fn new_value(&mut self, sort: Sort, before: &str) -> String {
        match (sort, self.rng.u32(..10)) {
            (Sort::Int, 0..=3) => self.stepped(before),
            (Sort::Int, 4) => format!("({} mod 3)", self.stepped(before)),
            (Sort::Int, 5) => format!("max0({before}, {})", self.key(sort)),
            (Sort::Bool, 0..=2) => self.member(sort),
            (Sort::Bool, 3) => format!("!{before}"),
            (Sort::Bool, 4) => format!("({before} || {})", self.key(sort)),
            (Sort::Bool, 5) => {
                // It reads the new state, perhaps of this very entry.
                let reads_old = std::mem::take(&mut self.reads_old);
                let fact = self.fact();
                self.reads_old = reads_old;
                fact
            }
            _ => self.term(sort),
        }
    }

    /// Some keys of a variable, and a new value for that entry.
    fn write(&mut self, variable: &Name) -> (Vec<String>, String) {
        let other_field = variable.style == Style::Record && self.chance(50);
        let sort = if other_field { Sort::Enum(0) } else { variable.sort };
        let keys = self.keys(variable, sort);
        let value = self.new_value(sort, &variable.at(&format!("old({})", variable.text), &keys));
        (keys, value)
    }

    /// Fixes every entry.
    fn assignment(&mut self, variable: &Name) -> String {
        let (new, old) = (&variable.text, &format!("old({})", variable.text));
        let (keys, value) = self.write(variable);
        let updated = |map: &str, keys: &[String], value: &str| variable.with(map, keys, value);
        let forms = if variable.style == Style::Record { 4 } else { 10 };
        match self.rng.u32(..forms) {
            _ if keys.is_empty() => format!("({new} == {value})"),
            0 => {
                let (more_keys, more) = self.write(variable);
                format!("({new} == {})", updated(&updated(old, &keys, &value), &more_keys, &more))
            }
            1 if variable.style == Style::Record => format!(
                "({new}[{0}] == {value} && (forall <a> x0: Field0 a :: x0 != {0} ==> {new}[x0] == {old}[x0]))",
                keys[0]
            ),
            4 | 5 if variable.style == Style::Flat => {
                format!("map{}KSet({}, {value}, {new}, {old})", keys.len(), keys.join(", "))
            }
            6 | 7 => self.over("forall", &variable.keys, |_, bound| {
                let hit =
                    bound.iter().zip(&keys).map(|(k, key)| format!("{k} == {key}")).join(" && ");
                let (entry, before) = (variable.at(new, bound), variable.at(old, bound));
                format!("({hit} ==> {entry} == {value}) && (!({hit}) ==> {entry} == {before})")
            }),
            8 => self.over("forall", &variable.keys, |this, bound| {
                let value = this.new_value(variable.sort, &variable.at(old, bound));
                format!("{} == {value}", variable.at(new, bound))
            }),
            9 if variable.style == Style::Flat => {
                let lambda = self.over("lambda", &variable.keys, |this, bound| {
                    this.new_value(variable.sort, &variable.at(old, bound))
                });
                format!("({new} == {lambda})")
            }
            _ => format!("({new} == {})", updated(old, &keys, &value)),
        }
    }

    /// May allow several outcomes, or none.
    fn relation(&mut self, variable: &Name) -> String {
        let (new, old) = (&variable.text, &format!("old({})", variable.text));
        match self.rng.u32(..5) {
            0 => format!("({} || {})", self.assignment(variable), self.assignment(variable)),
            1 => format!("({} ==> {})", self.fact(), self.assignment(variable)),
            2 => format!("({new} != {old})"),
            3 if variable.sort == Sort::Int => self.over("forall", &variable.keys, |_, bound| {
                format!("({} >= {})", variable.at(new, bound), variable.at(old, bound))
            }),
            _ => {
                let (keys, value) = self.write(variable);
                format!("({} == {value})", variable.at(new, &keys))
            }
        }
    }
}
