//! A generated spec as lists of text, which are easy to reorder, rename and shrink.

use std::fmt;

use fastrand::Rng;
use itertools::Itertools;

use crate::language::load::{Libraries, load_text};
use crate::spec::Spec;

#[derive(Clone, Default)]
pub struct Draft {
    pub declarations: Vec<String>,
    pub variables: Vec<String>,
    pub equalities: Vec<String>,
    pub invariant: Vec<Line>,
    pub operations: Vec<Procedure>,
}

#[derive(Clone)]
pub struct Procedure {
    pub header: String,
    pub clauses: Vec<Line>,
}

#[derive(Clone)]
pub struct Line {
    pub text: String,
    /// Whether the spec is still well formed and finite without it.
    pub optional: bool,
}

impl Line {
    pub fn needed(text: String) -> Line {
        Line { text, optional: false }
    }

    pub fn optional(text: String) -> Line {
        Line { text, optional: true }
    }
}

impl fmt::Display for Draft {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        writeln!(out, "@import Map1K, Map2K;\n@init\n{}", self.declarations.join("\n"))?;
        writeln!(out, "@variables\n{}", self.variables.iter().chain(&self.equalities).join("\n"))?;
        if !self.invariant.is_empty() {
            let conjuncts = self.invariant.iter().map(|line| &line.text).join("\n    && ");
            writeln!(out, "@invariant {conjuncts};")?;
        }
        writeln!(out, "@operations")?;
        for Procedure { header, clauses } in &self.operations {
            writeln!(out, "{header}")?;
            clauses.iter().try_for_each(|line| writeln!(out, "    {};", line.text))?;
        }
        Ok(())
    }
}

pub fn load(text: &str) -> Spec {
    let loaded = load_text("generated.spec", text, &Libraries::default());
    loaded.spec.unwrap_or_else(|| panic!("{text}\ndoes not load: {:#?}", loaded.diagnostics))
}

impl Draft {
    pub fn spec(&self) -> Spec {
        load(&self.to_string())
    }

    pub fn shuffled(&self, rng: &mut Rng) -> Draft {
        let mut draft = self.clone();
        rng.shuffle(&mut draft.declarations);
        rng.shuffle(&mut draft.variables);
        rng.shuffle(&mut draft.equalities);
        rng.shuffle(&mut draft.invariant);
        rng.shuffle(&mut draft.operations);
        draft
    }

    /// The text with other names, in another alphabetical order. Generated names end in a digit.
    pub fn renamed(&self) -> String {
        let text = self.to_string();
        let words = text.chars().chunk_by(char::is_ascii_alphanumeric);
        let words = words.into_iter().map(|(_, letters)| letters.collect::<String>());
        let rename = |word: String| {
            let stem = word.trim_end_matches(|c: char| c.is_ascii_digit());
            match word[stem.len()..].parse::<u32>() {
                Ok(number) if !stem.is_empty() => format!("é{}_{stem}'", 999 - number),
                _ => word,
            }
        };
        words.map(rename).collect()
    }

    /// A draft that still `fails`, and from which no operation or optional line can be dropped.
    pub fn shrunk(&self, fails: &impl Fn(&Draft) -> bool) -> Draft {
        self.smaller().into_iter().find(fails).map_or_else(|| self.clone(), |d| d.shrunk(fails))
    }

    fn smaller(&self) -> Vec<Draft> {
        let mut drafts = Vec::new();
        let mut add = |change: &dyn Fn(&mut Draft)| {
            drafts.push(self.clone());
            drafts.last_mut().into_iter().for_each(change);
        };
        for (at, operation) in self.operations.iter().enumerate() {
            if self.operations.len() > 1 {
                add(&|draft| drop(draft.operations.remove(at)));
            }
            for line in operation.clauses.iter().positions(|line| line.optional) {
                add(&|draft| drop(draft.operations[at].clauses.remove(line)));
            }
        }
        for line in self.invariant.iter().positions(|line| line.optional) {
            add(&|draft| drop(draft.invariant.remove(line)));
        }
        drafts
    }
}
