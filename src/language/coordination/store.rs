//! What a spec must be like to run on a database, and the text of the fixes for one.

use crate::language::syntax::splice::{Splice, insertion, new_clause};
use crate::language::syntax::tree::{ClauseKind, SpecFile};
use crate::spec::coordination::Fix;
use crate::spec::transaction::{Obstacle, Transaction};
use crate::spec::{Expr, ExprKind, Operation, Spec, Store};
use crate::text::diagnostic::Diagnostic;
use crate::text::source::{FileId, Span};

/// The errors that only a database has.
pub(super) fn objections(spec: &Spec) -> Vec<Diagnostic> {
    let mut found = Vec::new();
    for (id, operation) in spec.operations.iter_enumerated().filter(|_| spec.store.is_database()) {
        for key in spec.locks.holds_of(id).flat_map(|hold| hold.key.exprs()) {
            let help = "write the expression itself; it is read before the lock, and must still hold at the commit";
            found.extend(let_in(operation, key, 0).map(|(name, span)| {
                let message = format!("on a database, a lock is taken before `{name}` is read");
                Diagnostic::error("statement-order", message).at(span, "a `let`").help(help)
            }));
        }
        for (at, clause) in operation.preconditions.iter().enumerate() {
            let first_unread = at + usize::from(clause.defines.is_some());
            found.extend(
                clause.conjuncts.iter().find_map(|it| let_in(operation, it, first_unread)).map(
                    |(name, span)| {
                        Diagnostic::error(
                            "statement-order",
                            format!("`{name}` is used above the `let` that reads it"),
                        )
                        .at(span, "not read yet")
                        .help(
                            "on a database the clauses run in the order written; move the `let` up",
                        )
                    },
                ),
            );
        }
        found.extend(Transaction::of(spec, id).err().map(|obstacle| match obstacle {
            Obstacle::Relation(span) => {
                Diagnostic::error("needs-body", format!("the effect of `{}` cannot be read as statements", operation.name))
                    .at(span, "no assignment of rows")
                    .help("write the effect as a body, `{ m[k] := e; }`, with one assignment for each statement of the transaction")
            }
            Obstacle::UnnamedRows(span) => {
                Diagnostic::error("unnamed-rows", "a `{:locked}` clause reads rows that it cannot name")
                    .at(span, "not one row at a key that the call knows")
                    .help("parameters, constants and `let`s must name each row; to guard many rows, lock their parent, or use `acquires`")
            }
        }));
    }
    found
}

/// A use of a `let` that comes at or after the precondition with this index.
fn let_in<'o>(operation: &'o Operation, expr: &Expr, first: usize) -> Option<(&'o str, Span)> {
    let mut found = None;
    expr.walk(&mut |part| match part.kind {
        ExprKind::Param(_, index)
            if operation.preconditions[first..].iter().any(|it| it.defines == Some(index)) =>
        {
            found.get_or_insert((operation.params[index].name.as_str(), part.span));
        }
        _ => {}
    });
    found
}

/// What makes the spec's text have these fixes, and the store that they are for.
pub fn splices(spec: &Spec, syntax: &SpecFile, fixes: &[Fix]) -> Vec<Splice> {
    let text = &spec.sources.file(FileId::default()).text;
    let store = match (&syntax.store, syntax.sections.first()) {
        (Some(name), _) if Store::named(&name.text) != Some(spec.store) => {
            Some((name.span.range(), spec.store.name().into()))
        }
        (None, Some((_, first))) if spec.store.is_database() => {
            Some(insertion(first.range().start, format!("@store {};\n", spec.store.name())))
        }
        _ => None,
    };
    let splices = fixes.iter().map(|fix| match *fix {
        Fix::Locked(id, at) => {
            let clause = &spec.operations[id].preconditions[at];
            let keyword = if clause.defines.is_some() { "let" } else { "requires" };
            insertion(clause.span.range().start + keyword.len(), " {:locked}")
        }
        Fix::Enforced(at) => {
            insertion(spec.invariant_clauses[at].span.range().start, "{:enforced} ")
        }
        Fix::Level(id, level) => {
            let (procedure, clause) =
                (&syntax.operations[id.index()], format!("isolation {level};"));
            match procedure.clauses.iter().find(|it| matches!(it.kind, ClauseKind::Isolation(_))) {
                Some(stated) => (stated.span.range(), clause),
                None => new_clause(text, procedure, None, &clause),
            }
        }
    });
    store.into_iter().chain(splices).collect()
}
