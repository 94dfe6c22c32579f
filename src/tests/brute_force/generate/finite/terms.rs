//! Random expressions. Whatever is compound comes in parentheses.

use itertools::Itertools;

use super::{Generator, Name, Sort, Style};

impl Generator {
    /// `body` under a quantifier or a lambda, with a new variable of each sort.
    pub(super) fn over(
        &mut self,
        binder: &str,
        sorts: &[Sort],
        body: impl FnOnce(&mut Generator, &[String]) -> String,
    ) -> String {
        let names = sorts.iter().map(|_| self.fresh("k")).collect_vec();
        let outer = self.locals.len();
        self.locals
            .extend(names.iter().zip(sorts).map(|(name, &sort)| Name::scalar(name.clone(), sort)));
        let body = body(self, &names);
        let bound = self.locals.split_off(outer);
        let bound = bound.iter().map(|name| format!("{}: {}", name.text, name.ty())).join(", ");
        if sorts.is_empty() { body } else { format!("({binder} {bound} :: {body})") }
    }

    /// A literal, or a constant that names a value.
    pub(super) fn member(&mut self, sort: Sort) -> String {
        match sort {
            Sort::Bool => self.rng.bool().to_string(),
            Sort::Int => self.rng.u32(0..=2).to_string(),
            Sort::Enum(at) => format!("e{at}x{}", self.rng.usize(..self.sizes[at])),
        }
    }

    /// Mostly a parameter or a bound variable.
    pub(super) fn key(&mut self, sort: Sort) -> String {
        let fitting = |name: &&Name| name.sort == sort && name.keys.is_empty();
        let locals = self.locals.iter().filter(fitting).map(|name| name.text.clone()).collect_vec();
        match self.rng.u32(..10) {
            0..=8 if !locals.is_empty() => self.pick(&locals),
            0..=2 => self.atom(sort),
            _ => self.member(sort),
        }
    }

    pub(super) fn keys(&mut self, name: &Name, sort: Sort) -> Vec<String> {
        match name.style {
            Style::Record => vec![if sort == Sort::Bool { "f0" } else { "f1" }.into()],
            _ => name.keys.iter().map(|&key| self.key(key)).collect(),
        }
    }

    /// An entry of `name`, which has the given sort.
    pub(super) fn read(&mut self, name: &Name, sort: Sort) -> String {
        let keys = self.keys(name, sort);
        if !self.reads_old || self.variables.iter().all(|variable| variable.text != name.text) {
            return name.at(&name.text, &keys);
        }
        name.at(&format!("old({})", name.text), &keys)
    }

    pub(super) fn atom(&mut self, sort: Sort) -> String {
        let fitting = |name: &&Name| {
            name.sort == sort || name.style == Style::Record && sort == Sort::Enum(0)
        };
        let names = self.variables.iter().chain(&self.constants).chain(&self.locals);
        let names = names.filter(fitting).cloned().collect_vec();
        if names.is_empty() || self.chance(20) {
            return self.member(sort);
        }
        let name = self.pick(&names);
        self.read(&name, sort)
    }

    /// An integer term lies at most one beyond the integers that it reads.
    pub(super) fn term(&mut self, sort: Sort) -> String {
        match (sort, self.rng.u32(..12)) {
            (_, 0) => {
                format!("(if {} then {} else {})", self.fact(), self.term(sort), self.atom(sort))
            }
            (_, 1..=4) => self.key(sort),
            (Sort::Bool, 5..=7) => self.condition(1),
            (Sort::Int, 5 | 6) => {
                let start = self.atom(sort);
                self.stepped(&start)
            }
            (Sort::Int, 7) => format!("(({} - 2 * {}) mod 3)", self.atom(sort), self.atom(sort)),
            (Sort::Int, 8) => format!("max0({}, {})", self.atom(sort), self.atom(sort)),
            (Sort::Int, 9) => format!("(({} - 1) div 2)", self.atom(sort)),
            _ => self.atom(sort),
        }
    }

    pub(super) fn stepped(&mut self, start: &str) -> String {
        let steps = self.steps.iter().cloned().chain(["1".into()]).collect_vec();
        format!("({start} {} {})", self.pick(&["+", "-"]), self.pick(&steps))
    }

    /// A simple statement about one entry of the state.
    pub(super) fn fact(&mut self) -> String {
        let variable = self.pick(&self.variables.clone());
        let entry = self.read(&variable, variable.sort);
        let op = match variable.sort {
            Sort::Bool => return format!("{}{entry}", self.pick(&["", "!"])),
            Sort::Int => self.pick(&["<", "<=", ">", ">=", "==", "!="]),
            Sort::Enum(_) => self.pick(&["==", "!="]),
        };
        // The middle of the range makes a comparison that can go either way.
        let middle = variable.sort == Sort::Int && self.chance(60);
        format!("({entry} {op} {})", if middle { "1".into() } else { self.key(variable.sort) })
    }

    pub(super) fn condition(&mut self, depth: u32) -> String {
        match self.rng.u32(if depth == 0 { 0..6 } else { 0..12 }) {
            0..=2 => self.fact(),
            3 => format!("({} <= {})", self.term(Sort::Int), self.atom(Sort::Int)),
            4 => {
                let sort = self.any_enum();
                let (one, other) = (self.key(sort), self.atom(sort));
                if one == other { self.fact() } else { format!("({one} != {other})") }
            }
            5 => {
                let sort = self.any_sort();
                format!("same0({}, {})", self.atom(sort), self.key(sort))
            }
            6 => format!("!({})", self.condition(depth - 1)),
            7..=9 => {
                let op = self.pick(&["&&", "||", "||", "==>", "<==>"]);
                format!("({} {op} {})", self.condition(depth - 1), self.condition(depth - 1))
            }
            _ => {
                let (binder, sort) = (self.pick(&["forall", "exists"]), self.any_enum());
                self.over(binder, &[sort], |this, _| this.condition(depth - 1))
            }
        }
    }
}
