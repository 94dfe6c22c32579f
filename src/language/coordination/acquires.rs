//! Writes locks into a spec, as `acquires` clauses.

use crate::language::syntax::splice::{Splice, new_clause, removal};
use crate::language::syntax::tree::{ClauseKind, SpecFile};
use crate::spec::Spec;
use crate::spec::coordination::lock::LockModel;
use crate::text::source::FileId;

/// What makes the spec's text state the `model`. An operation that does so already is left alone.
pub fn splices(spec: &Spec, syntax: &SpecFile, model: &LockModel) -> Vec<Splice> {
    let (text, mut splices) = (&spec.sources.file(FileId::default()).text, Vec::new());
    for (id, procedure) in spec.operations.keys().zip(&syntax.operations) {
        if model.holds_of(id).all(|it| !it.is_proposed() && it.span.file == FileId::default()) {
            continue;
        }
        let clause = format!("acquires {};", model.show_all(spec, id));
        let stated =
            procedure.clauses.iter().filter(|it| matches!(it.kind, ClauseKind::Acquires(..)));
        let mut stated = stated.map(|it| it.span.range());
        splices.push(match stated.next() {
            Some(first) => (first, clause),
            None => new_clause(text, procedure, None, &clause),
        });
        splices.extend(stated.map(|other| removal(text, other)));
    }
    splices
}
