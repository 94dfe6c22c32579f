//! What to tell a model about a failure. It can change only the spec, and knows only its prompt.

use itertools::Itertools;

use super::lesson::{BASIC_LIBRARIES, library_page};
use crate::language::load::{Libraries, Loaded};
use crate::spec::{Definition, Spec, Type};
use crate::text::english::quoted;
use crate::verify::check::Kind;

pub const ON_INVALID: &str = "Use only the syntax of the examples, and declare every name.";
pub const ON_UNDECIDED: &str = "The solver could not decide this. Avoid products of two unknowns, \
    recursion and nested quantifiers.";

/// How the names start that models make up for a sum or a count.
const AGGREGATE_NAMES: [&str; 6] = ["sum", "total", "count", "size", "card", "len"];

/// What usually mends a refuted check of this kind.
pub fn on_fault(kind: Kind) -> &'static str {
    match kind {
        Kind::Safety => {
            "Correct the effect, or add the `requires` that the application needs. Do not weaken \
             the invariant."
        }
        Kind::Absurdity => "The clauses contradict each other or the invariant.",
        Kind::Completeness | Kind::Totality => {
            "Write the effect as a body, in place of `modifies` and `ensures`, and put conditions \
             in `requires`."
        }
        Kind::Axioms => "The axioms and the invariant must be able to hold together.",
        Kind::Equals => "Declare the map as `Table K V`, which needs no `@equals`.",
        Kind::Start => "Make `@start` fix every variable that the invariant reads.",
        _ => "Make the operations do what the description says.",
    }
}

/// A story's help, without what only a person at the command line could do.
pub fn within_reach(help: &str) -> Option<String> {
    let is_for_a_person = |part: &&str| part.contains("`--") || part.contains("`cec ");
    let help = help.split("; ").filter(|part| !is_for_a_person(part)).join("; ");
    Some(help.trim_start_matches("or ").to_owned()).filter(|help| !help.is_empty())
}

/// The library that a failed draft does without, and those that it uses without having seen them.
pub fn on_libraries(loaded: &Loaded, libraries: &Libraries) -> Vec<String> {
    let stand_ins = loaded.spec.as_ref().map_or_else(|| made_up_sums(loaded), home_made_sums);
    let aggregates = libraries.named("Aggregates").filter(|_| !stand_ins.is_empty());
    let aggregates = aggregates.map(|library| {
        format!(
            "If {} is a total or a count, use this library instead, with no axiom and no \
             recursion.\n{}",
            quoted(stand_ins.iter().unique(), " or "),
            library_page(library)
        )
    });
    let imported = loaded.syntax.imports.iter().filter_map(|name| libraries.named(&name.text));
    let unseen = imported.filter(|library| !BASIC_LIBRARIES.contains(&&*library.name));
    aggregates.into_iter().chain(unseen.map(library_page)).collect()
}

fn made_up_sums(loaded: &Loaded) -> Vec<&str> {
    let unknown =
        loaded.diagnostics.iter().filter(|it| matches!(it.code, "unknown-name" | "missing-import"));
    let names = unknown.filter_map(|it| Some(loaded.sources.text(it.span()?)));
    names.filter(|name| AGGREGATE_NAMES.iter().any(|start| name.starts_with(start))).collect()
}

/// The draft's functions from a map to a number that axioms or recursion define.
fn home_made_sums(spec: &Spec) -> Vec<&str> {
    let own = spec.functions.iter().filter(|it| it.span.file == Default::default());
    let sums = own.filter(|function| {
        matches!(function.definition, Definition::Open | Definition::Recursive(_))
            && function.member.is_none()
            && function.result == Type::Int
            && function.params.iter().any(|param| matches!(param.ty, Type::Map(_)))
    });
    sums.map(|function| function.name.as_str()).collect()
}
