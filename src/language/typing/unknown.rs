//! Names that nothing declares, and what was probably meant.

use rustc_hash::FxHashSet;

use super::Namespace;
use crate::language::syntax::tree::{DeclarationKind, LibraryFile, Name, Section, SpecFile};
use crate::text::diagnostic::Diagnostic;
use crate::text::english;
use crate::text::source::Span;

/// Looking for a near name reads every name in scope, so only this many errors get one.
pub(super) const MOST_SUGGESTIONS: usize = 100;
const LONGEST_COMPARED: usize = 200;

pub(super) struct Unknown {
    pub namespace: Namespace,
    pub name: Name,
    pub near: Option<String>,
    /// Another namespace that has this very name.
    pub elsewhere: Option<Namespace>,
}

/// A name that a library declares.
pub struct Export {
    library: String,
    namespace: Namespace,
    name: String,
}

impl Export {
    pub fn all_of(library: &LibraryFile) -> Vec<Export> {
        let names = library.declarations.iter().flat_map(|declaration| match &declaration.kind {
            DeclarationKind::Type { name, .. } => vec![(Namespace::Type, name)],
            DeclarationKind::Datatype(datatype) => {
                let constructors = datatype.constructors.iter().flat_map(|it| {
                    let value = it.fields.is_empty().then_some((Namespace::Value, &it.name));
                    value.into_iter().chain([(Namespace::Function, &it.name)])
                });
                constructors.chain([(Namespace::Type, &datatype.name)]).collect()
            }
            DeclarationKind::Function(function) => vec![(Namespace::Function, &function.name)],
            DeclarationKind::Constants { bindings, .. } => {
                bindings.iter().map(|binding| (Namespace::Value, &binding.name)).collect()
            }
            DeclarationKind::Axiom(_) => Vec::new(),
        });
        let export = |(namespace, name): (Namespace, &Name)| Export {
            library: library.name.text.clone(),
            namespace,
            name: name.text.clone(),
        };
        names.map(export).collect()
    }
}

/// The candidate that `name` is most likely a slip for, if any is close enough.
pub fn nearest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    if name.len() > LONGEST_COMPARED {
        return None;
    }
    let lower = name.to_lowercase();
    let allowed = (lower.chars().count() + 1) / 3;
    candidates
        .into_iter()
        .filter(|candidate| candidate.len() <= LONGEST_COMPARED)
        .map(|candidate| (strsim::osa_distance(&lower, &candidate.to_lowercase()), candidate))
        .filter(|(distance, _)| *distance <= allowed.min(3))
        .min()
        .map(|(_, candidate)| candidate)
}

/// One error for each cause: a missing import, a missing declaration, or a slip.
pub(super) fn explain(
    mut unknowns: Vec<Unknown>,
    file: &SpecFile,
    exports: &[Export],
) -> Vec<Diagnostic> {
    unknowns.sort_by_key(|unknown| unknown.name.span);
    let mut missing_imports = FxHashSet::default();
    let mut undeclared = FxHashSet::default();
    let mut diagnostics = Vec::new();
    for unknown in &unknowns {
        let libraries: Vec<&str> = exports
            .iter()
            .filter(|e| e.namespace == unknown.namespace && e.name == unknown.name.text)
            .map(|export| export.library.as_str())
            .collect();
        if libraries.is_empty() {
            if unknown.near.is_some() || undeclared.insert((unknown.namespace, &unknown.name.text))
            {
                diagnostics.push(not_declared(unknown));
            }
        } else if !libraries.iter().any(|library| missing_imports.contains(library)) {
            missing_imports.insert(libraries[0]);
            diagnostics.push(not_imported(unknown, &libraries, file));
        }
    }
    diagnostics
}

fn not_declared(unknown: &Unknown) -> Diagnostic {
    let Name { text, span } = &unknown.name;
    let width = text.strip_prefix("bv").and_then(|digits| digits.parse::<u32>().ok());
    if unknown.namespace == Namespace::Type && width.is_some() {
        return Diagnostic::error("unsupported", "cec does not support bit vectors")
            .at(*span, "a bit-vector type")
            .help("use `int`, and state its range in `@invariant` or `requires`");
    }
    let noun = unknown.namespace.noun();
    let error = Diagnostic::error("unknown-name", format!("there is no {noun} `{text}`"))
        .at(*span, "not declared");
    if let Some(help) = foreign_name(unknown).filter(|_| unknown.elsewhere.is_none()) {
        return error.help(help);
    }
    match (&unknown.near, unknown.elsewhere, unknown.namespace) {
        (_, Some(other), _) => error.help(format!("`{text}` is the name of {}", other.described())),
        (Some(near), ..) => error.help(format!("did you mean `{near}`?")).fix(
            format!("Change to `{near}`"),
            *span,
            near,
        ),
        (.., Namespace::Type) => error.help(format!("declare it in `@init`: `type {text};`")),
        (.., Namespace::Function) => error.help("declare it in `@init`"),
        (.., Namespace::Operation) => error.help("declare it in `@operations`"),
        (.., Namespace::Value) => {
            error.help("declare it as a parameter, as a constant in `@init`, or in `@variables`")
        }
    }
}

/// What to write for a name that another language has.
fn foreign_name(Unknown { namespace, name, near, .. }: &Unknown) -> Option<String> {
    let is_float = |rest: &str| rest.chars().all(|c| c.is_ascii_digit() || c == 'e');
    let help = match (namespace, name.text.as_str()) {
        (Namespace::Value, "null" | "NULL" | "nil") => {
            "import `Option`, and write `None` for a value of type `Option T`"
        }
        (Namespace::Value, text) if near.is_none() && text.trim_matches('.').contains('.') => {
            return Some(format!("a field is read with `->`, as in `{}`", text.replace('.', "->")));
        }
        (Namespace::Type, "string" | "regex") => {
            "cec has no strings; declare an opaque type, as in `type Text;`"
        }
        (Namespace::Type, text)
            if text == "rmode" || text.strip_prefix("float").is_some_and(is_float) =>
        {
            "cec has no floating-point numbers; use `real`, which is exact, or `int`"
        }
        _ => return None,
    };
    Some(help.to_owned())
}

fn not_imported(unknown: &Unknown, libraries: &[&str], file: &SpecFile) -> Diagnostic {
    let Name { text, span } = &unknown.name;
    let library = libraries[0];
    let keyword = file.sections.iter().find(|(section, _)| *section == Section::Import);
    let (offset, insertion) = match (file.imports.last(), keyword) {
        (Some(last), _) => (last.span.end, format!(", {library}")),
        (None, Some((_, keyword))) => (keyword.end, format!(" {library}")),
        (None, None) => {
            let first = file.sections.iter().find(|(section, _)| *section > Section::Import);
            let start = first.map_or(0, |(_, first)| first.start);
            (start, format!("@import {library};\n\n"))
        }
    };
    let mut help = match keyword {
        Some(_) => format!("add `{library}` to `@import`"),
        None => format!("start the spec with `@import {library};`"),
    };
    if libraries.len() > 1 {
        help += &format!("; {} also declares it", english::quoted(&libraries[1..], ", "));
    }
    if let Some(near) = &unknown.near {
        help += &format!("; or did you mean `{near}`?");
    }
    let message = format!("`{text}` is in the library `{library}`, which is not imported");
    Diagnostic::error("missing-import", message).at(*span, "not declared").help(help).fix(
        format!("Import `{library}`"),
        Span { start: offset, end: offset, ..Span::default() },
        insertion,
    )
}
