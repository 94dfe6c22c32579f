//! What can be wrong with a statement whose expressions are well typed.

use super::path::{Step, is_local};
use crate::spec::{Expr, ExprKind, Local};
use crate::text::diagnostic::Diagnostic;
use crate::text::source::Span;

pub fn unlisted(name: &str, statement: Span, listing: Span) -> Diagnostic {
    Diagnostic::error(
        "unlisted-write",
        format!("the body assigns `{name}`, which `modifies` omits"),
    )
    .at(statement, "assigned here")
    .at(listing, "not listed here")
    .help(format!("add `{name}`, or remove `modifies`: a body needs none"))
}

pub fn unassigned(local: &Expr) -> Diagnostic {
    Diagnostic::error("unassigned-local", "this local may have no value yet")
        .at(local.span, "needed here")
        .help("assign all of it first, on every path that leads here")
}

pub fn assigned_twice(target: Span, first: Span) -> Diagnostic {
    Diagnostic::error("duplicate-name", "one `:=` assigns this twice")
        .at(target, "again here")
        .at(first, "first here")
        .help("keep one of the two values")
}

pub fn not_assignable(start: &Expr) -> Diagnostic {
    let what = match start.kind {
        ExprKind::Param(..) => "a parameter or a `let`",
        ExprKind::Local(_) => "a bound variable",
        ExprKind::Update { .. } => "an updated map",
        _ => "a constant",
    };
    Diagnostic::error("not-a-variable", format!("{what} cannot be assigned"))
        .at(start.span, "not a variable")
        .help("only the state and a body's own `var`s can change")
}

pub fn var_in_forall(statement: Span) -> Diagnostic {
    Diagnostic::error("bad-forall", "a `forall` statement has no locals")
        .at(statement, "")
        .help("name a value with a let expression: `(var n := e; …)`")
}

/// Each choice of the `bound` variables must lead to an entry of its own.
pub fn of_bound_variables(bound: &[Local], steps: &[Step], statement: Span) -> Option<Diagnostic> {
    let is_key = |local: &&Local| steps.iter().flat_map(Step::keys).any(|key| is_local(key, local));
    if let Some(local) = bound.iter().find(|local| !is_key(local)) {
        let name = &local.name;
        let error =
            Diagnostic::error("bad-forall", format!("`{name}` is no key of what is assigned"));
        return Some(error.at(statement, "two choices of it could write one entry").help(format!(
            "bind the key itself, as in `m[{name}] := …`; say the rest with `exists` in the guard"
        )));
    }
    let is_polymorphic = |step: &Step| {
        matches!(step, Step::Entry { type_args, keys }
            if !type_args.is_empty() && keys.iter().any(|key| key.mentions(bound)))
    };
    steps.iter().any(is_polymorphic).then(|| {
        Diagnostic::error("bad-forall", "a `forall` statement cannot range over a polymorphic map")
            .at(statement, "")
            .help("assign the whole map, with `lambda`")
    })
}
