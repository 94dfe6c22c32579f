//! How much an operation does to the entity that a key names. The call that only refers to an
//! entity is the common one, so it should be the one that shares the lock.

use crate::spec::coordination::lock::Key;
use crate::spec::coordination::restriction::without_lets;
use crate::spec::effect::{RowWrite, Statement, statements};
use crate::spec::{ExprKind, OperationId, Spec, Time};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Ownership {
    Refers,
    /// It writes a row that has the entity among its keys.
    Links,
    /// It writes a row that has no other key.
    Updates,
    /// It makes a row of the entity absent.
    Removes,
}

pub fn of(spec: &Spec, id: OperationId, key: &Key) -> Ownership {
    let of_write = |write: &RowWrite| {
        let keys = write.row.keys().map(|it| without_lets(spec, id, &it.read_at(Time::Now)));
        let keys: Vec<_> = keys.collect();
        let is_removal = write.value.as_bool() == Some(false)
            || matches!(&write.value.kind, ExprKind::Call { args, .. } if args.is_empty());
        match keys.len() > key.parts.len() {
            _ if !key.parts.iter().all(|part| keys.iter().any(|it| it.same_as(part))) => {
                Ownership::Refers
            }
            _ if is_removal => Ownership::Removes,
            true => Ownership::Links,
            false => Ownership::Updates,
        }
    };
    let statements = statements(spec, &spec.operations[id]).unwrap_or_default();
    let writes = statements.iter().filter_map(|statement| match statement {
        Statement::Write(write) => Some(of_write(write)),
        Statement::Read(_) => None,
    });
    writes.max().unwrap_or(Ownership::Refers)
}
