//! Which looked-up keys no concurrent call can change, such as the tenant of an invoice.

use crate::prover::engine::{Effort, Engine};
use crate::spec::coordination::lock::Key;
use crate::spec::query::{CallId, Frame};
use crate::spec::{BinaryOp, Binder, Expr, Fingerprint, KeysWhere, OperationId, Time};
use crate::verify::check::START;
use crate::verify::check::obligation::{assume_concurrent, enabled};
use crate::verify::memo::Memo;

pub struct Lookups<'a> {
    engine: &'a Engine<'a>,
    known: Memo<(OperationId, Fingerprint), bool>,
}

impl<'a> Lookups<'a> {
    pub fn new(engine: &'a Engine<'a>) -> Lookups<'a> {
        Lookups { engine, known: Memo::default() }
    }

    /// Whether the key stays as it is while a call of the operation runs.
    pub fn is_fixed(&self, id: OperationId, key: &Key) -> bool {
        let each: Vec<_> = key.each.iter().map(|(local, _)| local.clone()).collect();
        key.exprs().all(|term| {
            let stays = Expr::binary(BinaryOp::Eq, term.clone(), term.read_at(Time::Old));
            let stays = stays.closed_by(Binder::Forall, &each);
            term.variables().is_empty()
                || self.known.get((id, Fingerprint::of_expr(&stays)), || self.is_kept(id, &stays))
        })
    }

    fn is_kept(&self, id: OperationId, stays: &Expr) -> bool {
        let (spec, read) = (&*self.engine.spec, stays.variables());
        let mut writers =
            spec.operations.keys_where(|it| it.modifies.iter().any(|v| read.contains(v)));
        writers.all(|writer| {
            let mut query = enabled(spec, &[writer]);
            let reader = query.add_call(id);
            // On a database the key is read before any precondition is.
            if !spec.store.is_database() {
                query.assume_enabled(spec, reader, START);
            }
            assume_concurrent(spec, &mut query, CallId::FIRST, reader);
            let after = query.apply(CallId::FIRST, START);
            query.prove(stays.clone(), Frame::between(START, after).with_call(reader));
            self.engine.ask(&query, Effort::Quick).is_impossible()
        })
    }
}
