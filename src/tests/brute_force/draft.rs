//! A generated spec as lists of text, which are easy to reorder, rename and shrink.

use std::fmt;

use fastrand::Rng;
use itertools::Itertools;
use serde_json::json;

use crate::language::coordination::{self, Files};
use crate::language::load::{Libraries, load_text};
use crate::spec::Spec;
use crate::spec::coordination::Coordination;

#[derive(Clone, Default)]
pub struct Draft {
    pub declarations: Vec<String>,
    pub variables: Vec<String>,
    pub equalities: Vec<String>,
    pub invariant: Vec<Line>,
    pub operations: Vec<Procedure>,
    pub restrictions: Vec<Restriction>,
    /// The text of a locks file.
    pub locks: Option<String>,
    /// Declarations that are left out, and that would add nothing to the spec's meaning.
    pub unused: Vec<String>,
}

#[derive(Clone)]
pub struct Restriction {
    pub operations: [String; 2],
    pub condition: String,
}

#[derive(Clone)]
pub struct Procedure {
    pub name: String,
    pub params: Vec<String>,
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
        for Procedure { name, params, clauses } in &self.operations {
            writeln!(out, "procedure {name}({})", params.join(", "))?;
            clauses.iter().try_for_each(|line| writeln!(out, "    {};", line.text))?;
        }
        let files = self.coordination_files();
        files.iter().flat_map(|file| file.lines()).try_for_each(|line| writeln!(out, "// {line}"))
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

    /// The texts of its restrictions file and its locks file, each empty if there is none.
    pub fn coordination_files(&self) -> [String; 2] {
        let entry = |Restriction { operations: [first, second], condition }: &Restriction| json!({"operation1": first, "operation2": second, "restrictions": [condition]});
        let entries = self.restrictions.iter().map(entry).join(",\n");
        let restrictions = if entries.is_empty() { entries } else { format!("[{entries}]") };
        [restrictions, self.locks.clone().unwrap_or_default()]
    }

    /// The spec, and its coordination as read from files.
    pub fn coordinated(&self) -> (Spec, Coordination) {
        let written = self.coordination_files().map(|text| {
            let file = (!text.is_empty()).then(tempfile::NamedTempFile::new)?.expect("a file");
            std::fs::write(&file, text).expect("a writable file");
            Some(file)
        });
        let [restrictions, locks] =
            written.each_ref().map(|file| file.as_ref().map(|file| file.path().to_owned()));
        let mut loaded = load_text("generated.spec", &self.to_string(), &Libraries::default());
        let coordination =
            coordination::read(&mut loaded, &Files { restrictions, locks, store: None });
        let spec = loaded.spec.unwrap_or_else(|| panic!("{self}\n{:#?}", loaded.diagnostics));
        (spec, coordination)
    }

    /// Every pair of operations changes places, and all else is shuffled.
    pub fn reordered(&self, rng: &mut Rng) -> Draft {
        let mut draft = self.clone();
        rng.shuffle(&mut draft.declarations);
        rng.shuffle(&mut draft.variables);
        rng.shuffle(&mut draft.equalities);
        rng.shuffle(&mut draft.invariant);
        rng.shuffle(&mut draft.restrictions);
        draft.operations.reverse();
        draft
    }

    pub fn with_unused_declarations(&self, rng: &mut Rng) -> Draft {
        let mut draft = self.clone();
        draft.declarations.extend(rng.choose_multiple(self.unused.iter().cloned(), 5));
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

    /// A draft that still `fails`, and from which no operation, restriction or optional line can
    /// be dropped.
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
            if self.operations.len() > 1 && self.locks.is_none() {
                add(&|draft| {
                    draft.operations.remove(at);
                    draft.restrictions.retain(|it| !it.operations.contains(&operation.name));
                });
            }
            for line in operation.clauses.iter().positions(|line| line.optional) {
                add(&|draft| drop(draft.operations[at].clauses.remove(line)));
            }
        }
        for line in self.invariant.iter().positions(|line| line.optional) {
            add(&|draft| drop(draft.invariant.remove(line)));
        }
        for at in 0..self.restrictions.len() {
            add(&|draft| drop(draft.restrictions.remove(at)));
        }
        drafts
    }
}
