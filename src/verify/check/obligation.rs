//! What each check asks. This is the one definition that both back ends and replay share.

use itertools::Itertools;

use super::example;
use super::footprint::Footprints;
use super::{Kind, Subject};
use crate::spec::query::{CallId, Frame, Query, StateId, StateOrigin};
use crate::spec::{BinaryOp, Expr, OperationId, Role, Side, Spec, VariableId};

/// A check is proved when all of its obligations are met.
#[derive(Clone, Debug)]
pub struct Obligation {
    pub part: Part,
    pub demand: Demand,
    pub query: Query,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Demand {
    /// The query's goals follow.
    Proof,
    /// The query has a model.
    Witness,
}

/// Which of a check's obligations this is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Whole,
    /// Stability: this call's effect keeps the other call's precondition.
    KeptBy(CallId),
    /// On a database: this call commits within the other, and keeps what that knows.
    Between(CallId),
    /// On a database: what a call knows makes its commit right.
    Commit,
    /// On a database: this call goes wrong with the others inside it. The interpreter has replayed it.
    Race(CallId),
    /// On a database: a part of a proof that failed. Meeting it would settle nothing.
    Unproved,
    Reflexive,
    Symmetric,
    Transitive,
    InvariantAgrees,
    PreconditionAgrees(OperationId),
    EffectAgrees(OperationId),
    /// The states of `@start`, or of an example's `given`, exist.
    Exists,
    /// This call of an example is allowed.
    Enabled(CallId),
}

/// The state in which every check starts.
pub const START: StateId = StateId::FIRST;

pub(super) fn proof(part: Part, query: Query) -> Option<Obligation> {
    query.has_goals().then_some(Obligation { part, demand: Demand::Proof, query })
}

pub(super) fn witness(part: Part, query: Query) -> Option<Obligation> {
    Some(Obligation { part, demand: Demand::Witness, query })
}

/// A valid state in which each of the calls is enabled.
pub fn enabled(spec: &Spec, operations: &[OperationId]) -> Query {
    let mut query = Query::default();
    query.add_valid_state();
    for &operation in operations {
        let call = query.add_call(operation);
        query.assume_enabled(spec, call, START);
    }
    query
}

/// A call that was made in some valid state reaches any other, where its precondition may be false.
pub fn arrival(spec: &Spec, operation: OperationId) -> Query {
    let mut query = enabled(spec, &[]);
    let (call, origin) = (query.add_call(operation), query.add_valid_state());
    query.assume_made_at(spec, call, origin);
    query
}

/// A valid state, and two calls that may run concurrently from it. The lower id comes first.
pub fn concurrent(spec: &Spec, first: OperationId, second: OperationId) -> Query {
    let mut query = enabled(spec, &[first, second]);
    assume_concurrent(spec, &mut query, CallId::FIRST, CallId::SECOND);
    query
}

/// Assumes what holds of two calls that have not seen each other.
pub fn assume_concurrent(spec: &Spec, query: &mut Query, one: CallId, other: CallId) {
    let (one, other) =
        if query.calls[one] <= query.calls[other] { (one, other) } else { (other, one) };
    let pair = (query.calls[one], query.calls[other]);
    let frame = Frame::at(START).with_calls(one, other);
    let restrictions = spec.restrictions.get(&pair).into_iter().flatten();
    query.assumptions.extend(
        frame
            .claims(&parameter_facts(spec, pair.0, pair.1))
            .chain(frame.claims(restrictions.clone())),
    );
    if pair.0 == pair.1 {
        query.assumptions.extend(frame.with_calls(other, one).claims(restrictions));
    }
}

/// What `{:fresh}` and `{:replica}` say of two concurrent calls.
pub fn parameter_facts(spec: &Spec, first: OperationId, second: OperationId) -> Vec<Expr> {
    let (first, second) = (&spec.operations[first], &spec.operations[second]);
    let has_replicas = !spec.store.is_database();
    let pairs = first
        .declared_params()
        .iter()
        .enumerate()
        .cartesian_product(second.declared_params().iter().enumerate());
    let differing = pairs.filter(|((_, a), (_, b))| {
        a.ty == b.ty
            && match (&a.role, &b.role) {
                (Role::Fresh, _) | (_, Role::Fresh) => true,
                (Role::Replica, Role::Replica) => has_replicas,
                _ => false,
            }
    });
    differing
        .map(|((a, _), (b, _))| {
            Expr::binary(BinaryOp::Ne, first.param(Side::First, a), second.param(Side::Second, b))
        })
        .collect()
}

/// Adds the goal that two states are equal in `variables`.
pub fn prove_equal(
    spec: &Spec,
    query: &mut Query,
    variables: &[VariableId],
    this: StateId,
    other: StateId,
) {
    query.goals.extend(
        Frame::between(other, this)
            .claims(variables.iter().map(|&id| &spec.variables[id].equality)),
    );
}

/// The variables that any of the query's calls may change.
pub fn modified(spec: &Spec, query: &Query) -> Vec<VariableId> {
    query
        .calls
        .iter()
        .flat_map(|&operation| &spec.operations[operation].modifies)
        .copied()
        .sorted()
        .dedup()
        .collect()
}

/// Adds the states after both calls, in the order 0 then 1 and in the order 1 then 0.
pub fn apply_both_ways(query: &mut Query) -> [StateId; 2] {
    let [after_first, after_second] = CallId::PAIR.map(|call| query.apply(call, START));
    [query.apply(CallId::SECOND, after_first), query.apply(CallId::FIRST, after_second)]
}

/// The obligations of one check. Those of `equals` cover every effect, complete or not.
pub fn obligations(spec: &Spec, footprints: &Footprints, subject: &Subject) -> Vec<Obligation> {
    let mut query = match subject.operations[..] {
        _ if matches!(subject.kind, Kind::Start | Kind::Example) => Query::default(),
        [first, second] => concurrent(spec, first, second),
        _ => enabled(spec, &subject.operations),
    };
    let variables = modified(spec, &query);
    let only = match subject.kind {
        Kind::Axioms | Kind::Opposition => witness(Part::Whole, query),
        Kind::Equals => return equals(spec),
        Kind::Start => return start(spec),
        Kind::Example => {
            return subject
                .example
                .map(|index| example::obligations(spec, &spec.examples[index]))
                .unwrap_or_default();
        }
        Kind::Safety => {
            let after = query.apply(CallId::FIRST, START);
            query
                .goals
                .extend(Frame::at(after).claims(footprints.invariant_over(spec, &variables)));
            let claims = &spec.operations[subject.operations[0]].claims;
            query.goals.extend(Frame::between(START, after).claims(claims));
            proof(Part::Whole, query)
        }
        Kind::Absurdity => {
            query.apply(CallId::FIRST, START);
            witness(Part::Whole, query)
        }
        Kind::Completeness => {
            let [one, other] = [CallId::FIRST; 2].map(|call| query.apply(call, START));
            prove_equal(spec, &mut query, &variables, one, other);
            proof(Part::Whole, query)
        }
        Kind::Totality => proof(Part::Whole, Query { needs_outcome: true, ..query }),
        Kind::Stability => return stability(spec, &query),
        Kind::Commutativity => {
            let [one, other] = apply_both_ways(&mut query);
            prove_equal(spec, &mut query, &variables, one, other);
            proof(Part::Whole, query)
        }
    };
    only.into_iter().collect()
}

/// One obligation a direction, so that an effect without an outcome hides nothing about the other.
fn stability(spec: &Spec, concurrent: &Query) -> Vec<Obligation> {
    let directions =
        if concurrent.calls[CallId::FIRST] == concurrent.calls[CallId::SECOND] { 1 } else { 2 };
    let kept_by = |call: CallId| {
        let (mut query, other) = (concurrent.clone(), call.other());
        let after = query.apply(call, START);
        query.goals.extend(
            Frame::at(after).with_call(other).claims(&spec.operations[query.calls[other]].requires),
        );
        proof(Part::KeptBy(call), query)
    };
    CallId::PAIR.into_iter().take(directions).filter_map(kept_by).collect()
}

fn equals(spec: &Spec) -> Vec<Obligation> {
    let all = spec.variables.keys().collect_vec();
    let with_twin = |operations: &[OperationId]| {
        let mut query = enabled(spec, operations);
        let twin = query.add_state(StateOrigin::EqualTo(START));
        (query, twin)
    };
    let (mut reflexive, (mut symmetric, twin)) = (enabled(spec, &[]), with_twin(&[]));
    let (mut transitive, mut invariant) = (symmetric.clone(), symmetric.clone());
    prove_equal(spec, &mut reflexive, &all, START, START);
    prove_equal(spec, &mut symmetric, &all, twin, START);
    let third = transitive.add_state(StateOrigin::EqualTo(twin));
    prove_equal(spec, &mut transitive, &all, START, third);
    invariant.goals.extend(Frame::at(twin).claims(&spec.invariant));
    let mut obligations = vec![
        proof(Part::Reflexive, reflexive),
        proof(Part::Symmetric, symmetric),
        proof(Part::Transitive, transitive),
        proof(Part::InvariantAgrees, invariant),
    ];
    for (id, operation) in spec.operations.iter_enumerated() {
        let (mut effect, twin) = with_twin(&[id]);
        let mut precondition = effect.clone();
        precondition.goals.extend(Frame::at(twin).claims(&operation.requires));
        obligations.push(proof(Part::PreconditionAgrees(id), precondition));
        if !operation.origin_requires.is_empty() {
            let mut origin = effect.clone();
            origin.assumptions.extend(Frame::at(START).claims(&operation.origin_requires));
            origin.goals.extend(Frame::at(twin).claims(&operation.origin_requires));
            obligations.push(proof(Part::PreconditionAgrees(id), origin));
        }
        let [one, other] = [START, twin].map(|state| effect.apply(CallId::FIRST, state));
        prove_equal(spec, &mut effect, &operation.modifies, one, other);
        obligations.push(proof(Part::EffectAgrees(id), effect));
    }
    obligations.into_iter().flatten().collect()
}

/// Any state that `@start` allows.
pub fn initial(spec: &Spec) -> Query {
    let mut query = Query::default();
    query.add_state(StateOrigin::Free);
    query.assumptions.extend(Frame::at(START).claims(spec.start.iter().flatten()));
    query
}

fn start(spec: &Spec) -> Vec<Obligation> {
    let mut valid = initial(spec);
    valid.goals.extend(Frame::at(START).claims(&spec.invariant));
    [witness(Part::Exists, initial(spec)), proof(Part::Whole, valid)]
        .into_iter()
        .flatten()
        .collect()
}
