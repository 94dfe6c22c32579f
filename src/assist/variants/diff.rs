//! Where two definitions of one operation part.

use crate::prover::engine::{Effort, Engine};
use crate::spec::query::{CallId, Frame, Query};
use crate::spec::{BinaryOp, Expr, Operation, OperationId, Role, Side, Spec};
use crate::verify::check::START;
use crate::verify::check::obligation::{modified, prove_equal};

/// In each query, call 0 is of the spec's own definition and call 1 of the other.
pub struct OperationDiff<'p> {
    pub engine: Engine<'p>,
    operations: [OperationId; 2],
}

impl<'p> OperationDiff<'p> {
    pub fn take_same_arguments(one: &Operation, other: &Operation) -> bool {
        let [one, other] =
            [one, other].map(|it| it.declared_params().iter().map(|param| &param.ty));
        one.eq(other)
    }

    /// The two must take the same arguments.
    pub fn new(engine: &Engine<'p>, id: OperationId, variant: &Operation) -> OperationDiff<'p> {
        let mut both = Spec::clone(&engine.spec);
        let operations = [id, both.operations.next_key()];
        both.operations.push(variant.clone());
        OperationDiff { engine: engine.for_spec(both), operations }
    }

    /// Both calls, with the same arguments, in one valid state that allows `allowed`.
    fn made_alike(&self, allowed: CallId) -> Query {
        let (spec, mut query) = (&self.engine.spec, Query::default());
        query.add_valid_state();
        let [own, variant] = self.operations.map(|id| &spec.operations[id]);
        for id in self.operations {
            let (call, operation) = (query.add_call(id), &spec.operations[id]);
            for (at, param) in operation.params.iter().enumerate() {
                if let Role::Read(read) = &param.role {
                    let hidden = operation.param(Side::First, at);
                    let reads = Expr::binary(BinaryOp::Eq, hidden, read.clone());
                    query.assume(reads, Frame::at(START).with_call(call));
                }
            }
        }
        for at in 0..own.declared_params().len() {
            let (one, other) = (own.param(Side::First, at), variant.param(Side::Second, at));
            query.assume(
                Expr::binary(BinaryOp::Eq, one, other),
                Frame::at(START).with_calls(CallId::FIRST, CallId::SECOND),
            );
        }
        query.assume_made_at(spec, allowed, START);
        query
    }

    /// Its models are the inputs that only this call allows.
    pub fn allowed_only_by(&self, call: CallId) -> Query {
        let mut query = self.made_alike(call);
        let other = &self.engine.spec.operations[self.operations[call.other()]];
        let allowed = Expr::all([&other.requires[..], &other.origin_requires].concat());
        query.prove(allowed, Frame::at(START).with_call(call.other()));
        query
    }

    /// Its models are the inputs that only this call allows, and on which it changes the state.
    pub fn acts_alone(&self, call: CallId) -> Query {
        let (spec, mut query) = (&self.engine.spec, self.allowed_only_by(call));
        for allowed in std::mem::take(&mut query.goals) {
            query.assume(allowed.expr.negated(), allowed.frame);
        }
        let (after, variables) = (query.apply(call, START), modified(spec, &query));
        query.prove(Expr::bool(true), Frame::at(START));
        prove_equal(spec, &mut query, &variables, after, START);
        query
    }

    /// Those of [`Self::acts_alone`] on which the call also keeps the invariant.
    pub fn acts_safely_alone(&self, call: CallId) -> Query {
        let mut query = self.acts_alone(call);
        let after = Frame::at(query.states.last_key().unwrap_or(START));
        query.assumptions.extend(after.claims(&self.engine.spec.invariant));
        query
    }

    /// Its models are the inputs that both allow, with outcomes that differ in states 1 and 2.
    pub fn outcomes_differ(&self) -> Query {
        let (spec, mut query) = (&self.engine.spec, self.made_alike(CallId::FIRST));
        query.assume_made_at(spec, CallId::SECOND, START);
        let [own, variant] = CallId::PAIR.map(|call| query.apply(call, START));
        let variables = modified(spec, &query);
        prove_equal(spec, &mut query, &variables, own, variant);
        if variables.is_empty() {
            query.prove(Expr::bool(true), Frame::at(START));
        }
        query
    }

    /// Whether they are proved to allow the same calls and to end in equal states.
    pub fn are_equivalent(&self, effort: Effort) -> bool {
        let queries = [
            self.allowed_only_by(CallId::FIRST),
            self.allowed_only_by(CallId::SECOND),
            self.outcomes_differ(),
        ];
        queries.iter().all(|query| self.engine.ask(query, effort).is_impossible())
    }
}
