//! Warns of what a spec says about one store that does not hold, or means nothing, on its own.

use super::constraint;
use crate::spec::{Role, Spec};
use crate::text::diagnostic::Diagnostic;
use crate::text::source::Span;

pub fn warnings(spec: &Spec) -> Vec<Diagnostic> {
    let idle = |what: &str, place: &str, span: Option<Span>, help: &str| {
        let warning = Diagnostic::warning("other-store", format!("`{what}` gives nothing {place}"));
        Some(warning.at(span?, "ignored, here and elsewhere").help(help))
    };
    let mut enforced = spec.invariant_clauses.iter().filter(|clause| clause.is_enforced);
    if !spec.store.is_database() {
        let mut clauses = spec.operations.iter().flat_map(|it| &it.preconditions);
        let firsts = [
            ("{:locked}", clauses.find(|it| it.is_locked).map(|it| it.span)),
            ("{:enforced}", enforced.next().map(|it| it.span)),
            (
                "isolation",
                spec.operations.iter().find(|it| it.isolation.is_some()).map(|it| it.span),
            ),
        ];
        let help = "it is for one database: start the spec with `@store read_committed;`, or pass `--store`";
        return firsts
            .into_iter()
            .filter_map(|(what, span)| idle(what, "on replicas", span, help))
            .collect();
    }
    let replica = spec
        .operations
        .iter()
        .flat_map(|it| &it.params)
        .find(|it| matches!(it.role, Role::Replica));
    let help = "two transactions may well have the same argument; `acquires` keeps those apart";
    let shapeless = enforced.filter(|clause| constraint::of(spec, clause).is_none()).map(|clause| {
        Diagnostic::warning("unenforceable", "no constraint of SQL has the shape of this clause")
            .at(clause.span, "taken on trust")
            .help("a `CHECK`, a unique index, an exclusion constraint or a foreign key holds under concurrency; a trigger does not")
    });
    idle("{:replica}", "on a database", replica.map(|it| it.span), help)
        .into_iter()
        .chain(shapeless)
        .collect()
}
