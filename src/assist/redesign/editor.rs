//! The edits that changes are made of. They only add text or replace a clause, so comments stay.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use itertools::Itertools;

use super::Choice;
use super::changes::{Change, ChangeId, Context};
use super::honesty::Solo;
use super::version::Version;
use crate::language::syntax::splice::{Splice, insertion, new_clause};
use crate::language::syntax::tree::{Example, Section};
use crate::spec::{Expr, OperationId, Type, print};

pub struct Editor<'a> {
    version: &'a Version<'a>,
    pub splices: Vec<Splice>,
    pub solo: Solo,
    known_conditions: usize,
    imports: BTreeSet<&'static str>,
    sections: BTreeMap<Section, Vec<String>>,
    /// The parameter that some operations gain or have gained, with its attribute.
    param: Option<(String, String, &'static str)>,
    takers: BTreeSet<OperationId>,
    at_origin: Vec<(OperationId, Expr)>,
}

/// A new variable with an entry for each row of some column.
pub struct Companion {
    pub name: String,
    /// Each with its type.
    pub keys: Vec<(String, String)>,
}

impl Companion {
    pub fn at(&self, keys: impl IntoIterator<Item = String>) -> String {
        keys.into_iter().fold(self.name.clone(), |map, key| format!("{map}[{key}]"))
    }

    /// The entry at its own names for the keys.
    pub fn entry(&self) -> String {
        self.at(self.keys.iter().map(|(name, _)| name.clone()))
    }

    pub fn bindings(&self) -> Vec<String> {
        self.keys.iter().map(|(name, ty)| format!("{name}: {ty}")).collect()
    }

    pub fn everywhere(&self, condition: &str) -> String {
        if self.keys.is_empty() {
            condition.into()
        } else {
            format!("forall {} :: {condition}", self.bindings().join(", "))
        }
    }
}

fn as_argument(ty: &str) -> String {
    if ty.contains([' ', '[']) { format!("({ty})") } else { ty.into() }
}

impl<'a> Editor<'a> {
    pub fn new(context: &Context<'a>) -> Editor<'a> {
        let (splices, imports, sections, param, takers, at_origin) = Default::default();
        let (version, solo) = (context.version, context.solo.clone());
        let known_conditions = solo.conditions.len();
        Editor {
            version,
            splices,
            solo,
            known_conditions,
            imports,
            sections,
            param,
            takers,
            at_origin,
        }
    }

    pub fn import(&mut self, library: &'static str) {
        self.imports.extend(
            self.version.syntax.imports.iter().all(|it| it.text != library).then_some(library),
        );
    }

    /// A spec without `@start` gets none.
    pub fn append(&mut self, section: Section, text: String) {
        if section != Section::Start || self.version.has_section(section) {
            self.sections.entry(section).or_default().push(text);
        }
    }

    /// Names for keys of these types, each its type's initial where that is free.
    pub fn key_names<'t>(&self, types: impl Iterator<Item = &'t Type>) -> Vec<(String, String)> {
        let spec = &self.version.spec;
        let mut taken = spec
            .variables
            .iter()
            .map(|it| it.name.clone())
            .chain(spec.constants.iter().map(|it| it.name.clone()))
            .collect_vec();
        let named = types.map(Type::to_string).map(|ty| {
            let initial =
                ty.chars().find(char::is_ascii_alphabetic).unwrap_or('k').to_ascii_lowercase();
            let mut names = std::iter::once(initial.to_string())
                .chain((2..).map(|at| format!("{initial}{at}")));
            let name = names.find(|it| !taken.contains(it)).unwrap_or_default();
            taken.push(name.clone());
            (name, ty)
        });
        named.collect()
    }

    /// Declares it, and says what it holds when an old state is taken over.
    pub fn companion(
        &mut self,
        hint: &str,
        about: &str,
        keys: Vec<(String, String)>,
        [ty, adopted]: [&str; 2],
    ) -> Companion {
        let companion = Companion { name: self.version.unused(hint), keys };
        let table = |value: String, (_, key): &(String, String)| {
            format!("Table {} {}", as_argument(key), as_argument(&value))
        };
        let ty = companion.keys.iter().rev().fold(ty.to_owned(), table);
        self.append(Section::Variables, format!("/// {about}\nvar {}: {ty};", companion.name));
        let mut statement = format!("{} := {adopted};", companion.entry());
        if !companion.keys.is_empty() {
            self.import("Table");
            statement = format!("forall {} {{ {statement} }}", companion.bindings().join(", "));
        }
        self.solo.adoption.push(statement);
        companion
    }

    /// The name of the parameter of this type that redesigns add, and whether it is new.
    pub fn shared_param(
        &mut self,
        hint: &str,
        ty: &str,
        attribute: &'static str,
    ) -> (String, bool) {
        let known = self.solo.params.iter().find(|(_, it)| it == ty).map(|(name, _)| name.clone());
        let name = known.clone().unwrap_or_else(|| self.version.unused(hint));
        self.solo.params.extend(known.is_none().then(|| (name.clone(), ty.to_owned())));
        self.param = Some((name.clone(), ty.into(), attribute));
        (name, known.is_none())
    }

    pub fn pass_param(&mut self, id: OperationId) {
        self.takers.insert(id);
    }

    pub fn add_clause(&mut self, id: OperationId, clause: &str) {
        let procedure = self.version.procedure(id);
        self.splices.push(new_clause(
            self.version.text(),
            procedure,
            procedure.clauses.last(),
            clause,
        ));
    }

    /// Makes a conjunct of the precondition a check at the origin alone.
    pub fn check_at_origin(&mut self, id: OperationId, conjunct: &Expr) {
        self.at_origin.push((id, conjunct.clone()));
    }

    pub fn wrap(&mut self, statements: &Range<usize>, condition: &str, [before, after]: [&str; 2]) {
        self.splices.push(insertion(statements.start, format!("if ({condition}) {{ {before} ")));
        self.splices.push(insertion(statements.end, format!(" {after} }}")));
    }

    pub fn add_after(&mut self, statement: &Range<usize>, text: &str) {
        let rest = self.version.text()[statement.end..].lines().next().unwrap_or_default();
        let comment = if rest.trim_start().starts_with("//") { rest.len() } else { 0 };
        self.splices.push(insertion(statement.end + comment, format!("\n{text}")));
    }

    /// At the end of the body.
    pub fn add_statement(&mut self, id: OperationId, text: &str) {
        self.splices
            .push(insertion(self.version.procedure(id).span.range().end - 1, format!("{text}\n")));
    }

    pub fn finish(mut self, id: ChangeId, change: String, price: String) -> Change {
        self.write_origins();
        self.write_param();
        let version = self.version;
        let libraries = self.imports.iter().join(", ");
        let keyword = version.syntax.sections.iter().find(|(it, _)| *it != Section::Store);
        self.splices.extend(match (version.syntax.imports.last(), keyword) {
            _ if libraries.is_empty() => None,
            (Some(last), _) => Some(insertion(last.span.range().end, format!(", {libraries}"))),
            (None, Some((Section::Import, span))) => {
                Some(insertion(span.range().end, format!(" {libraries}")))
            }
            (None, first) => first.map(|(_, span)| {
                insertion(span.range().start, format!("@import {libraries};\n\n"))
            }),
        });
        for (&section, lines) in &self.sections {
            let text = lines.join("\n");
            let next = version.syntax.sections.iter().find(|(it, _)| *it > section);
            self.splices.push(match next.filter(|_| !version.has_section(section)) {
                Some((_, span)) => {
                    let keyword = format!("{section:?}").to_lowercase();
                    insertion(span.range().start, format!("@{keyword}\n{text}\n\n"))
                }
                None => insertion(version.end_of(section), format!("\n{text}")),
            });
        }
        Change { id, choice: Choice { change, price }, splices: self.splices, solo: self.solo }
    }

    fn write_origins(&mut self) {
        let version = self.version;
        for (id, operation) in version.spec.operations.iter_enumerated() {
            for clause in operation.preconditions.iter().filter(|it| !it.is_origin) {
                let is_moved = |it: &Expr| {
                    self.at_origin.iter().any(|(of, moved)| *of == id && moved.same_as(it))
                };
                let (moved, kept): (Vec<_>, Vec<_>) =
                    clause.conjuncts.iter().cloned().partition(is_moved);
                let (range, keyword) = (
                    clause.span.range(),
                    if clause.defines.is_some() { "let" } else { "requires" },
                );
                // A clause that is added after this one is spliced in at its end.
                self.splices.insert(
                    0,
                    match (moved.is_empty(), kept.is_empty()) {
                        (true, _) => continue,
                        (false, true) => insertion(range.start + keyword.len(), " {:origin}"),
                        (false, false) => {
                            let [kept, moved] = [kept, moved]
                                .map(|it| print::clause(&version.spec, id, &Expr::all(it)));
                            (range, format!("requires {kept};\nrequires {{:origin}} {moved};"))
                        }
                    },
                );
            }
        }
    }

    fn write_param(&mut self) {
        let (version, Some((name, ty, attribute))) = (self.version, self.param.clone()) else {
            return;
        };
        let mut lacking = self.takers.clone();
        lacking.retain(|&id| version.spec.operations[id].params.iter().all(|it| it.name != name));
        let last_in = |start: usize, text: &str| {
            let inside = version.parenthesised(start);
            let listed = version.text()[inside.clone()].trim_end();
            let comma = if listed.is_empty() { "" } else { ", " };
            insertion(inside.start + listed.len(), format!("{comma}{text}"))
        };
        for &id in &lacking {
            let after_name = version.procedure(id).name.span.range().end;
            self.splices.push(last_in(after_name, &format!("{{:{attribute}}} {name}: {ty}")));
        }
        // An example from before keeps its meaning: it is about one replica.
        for (Example { names, calls, span, .. }, typed) in
            version.syntax.examples.iter().zip(&version.spec.examples)
        {
            let mut called = calls
                .iter()
                .zip(&typed.calls)
                .filter(|(_, (id, _))| self.takers.contains(id))
                .peekable();
            if called.peek().is_none() {
                continue;
            }
            let called = called.filter(|(_, (id, _))| lacking.contains(id));
            self.splices
                .extend(called.map(|((callee, _), _)| last_in(callee.span.range().end, &name)));
            let (keyword, binding) =
                (span.range().start + "example".len(), format!("{name}: {ty}"));
            if version.text()[keyword..].trim_start().starts_with('(') {
                self.splices.extend(
                    names.iter().all(|it| it.name.text != name).then(|| last_in(keyword, &binding)),
                );
            } else {
                self.splices.push(insertion(keyword, format!(" ({binding})")));
            }
            let first_call =
                version.text()[..calls[0].0.span.range().start].rfind("call").unwrap_or(keyword);
            let given = self.solo.conditions[self.known_conditions..]
                .iter()
                .map(|it| format!("given {it};\n    "));
            self.splices.push(insertion(first_call, { given }.join("")));
        }
    }
}
