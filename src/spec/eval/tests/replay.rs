use typed_index_collections::ti_vec;

use super::{Fixture, int, key};
use crate::spec::eval::{Evaluator, Rejection, Undecided};
use crate::spec::query::{CallId, Frame, Model, Query, StateId, StateOrigin};
use crate::spec::{ConstantId, OperationId};

const SPEC: &str = "@init type K; const unique a, b: K; const floor: int;
axiom floor <= 0;
@variables var x: int; var y: int;
@invariant y >= floor
  && x >= floor;
@operations
procedure take(n: int) modifies x;
  requires n > 0;
  ensures x == old(x) - n;
procedure hard() modifies x; requires (forall i: int :: i * i >= 0); ensures x == 0;";

/// Replays, after `spoil`, a model in which `take` breaks the invariant's second conjunct.
fn replay(
    spoil: impl FnOnce(&Fixture, &mut Query, &mut Model),
) -> Result<Option<usize>, Rejection> {
    let fixture = Fixture::load(SPEC);
    let mut query = Query::default();
    let (call, start) = (query.add_call(OperationId::FIRST), query.add_valid_state());
    query.assume_enabled(&fixture.spec, call, start);
    let end = query.apply(call, start);
    query.goals.extend(Frame::at(end).claims(&fixture.spec.invariant));
    let mut model = Model {
        world: fixture.world.clone(),
        states: ti_vec![vec![int(1), int(5)], vec![int(-1), int(5)]],
        arguments: ti_vec![vec![int(2)]],
        locals: Vec::new(),
    };
    spoil(&fixture, &mut query, &mut model);
    let evaluator = Evaluator::new(&fixture.spec, &fixture.universe, &model.world);
    evaluator.replay(&query, &model).map(|replayed| replayed.failed_goal)
}

#[test]
fn a_real_counterexample_names_its_goal() {
    assert_eq!(replay(|_, _, _| {}), Ok(Some(1)));
    assert_eq!(replay(|_, query, _| query.goals.clear()), Ok(None));
    assert_eq!(replay(|_, query, _| query.goals.truncate(1)), Err(Rejection::NoGoalFails));
}

#[test]
fn each_assumption_is_checked() {
    let broken = |what: &str| Err(Rejection::False(what.into()));
    assert_eq!(
        replay(|_, _, m| m.world.constants[ConstantId::new(2)] = int(1)),
        broken("the axiom on line 2")
    );
    assert_eq!(
        replay(|_, _, m| m.states[StateId::FIRST][0] = int(-1)),
        broken("the invariant on line 5")
    );
    assert_eq!(
        replay(|_, _, m| m.states[StateId::new(1)][0] = int(-2)),
        broken("the effect on line 9")
    );
    assert_eq!(
        replay(|_, _, m| m.states[StateId::new(1)][1] = int(6)),
        broken("that `take` leaves `y` as it was")
    );
    let no_amount = |_: &Fixture, _: &mut Query, model: &mut Model| {
        (model.arguments[CallId::FIRST][0], model.states[StateId::new(1)][0]) = (int(0), int(1));
    };
    assert_eq!(replay(no_amount), broken("the assumption on line 8"));
    assert_eq!(
        replay(|_, q, _| q.states[StateId::new(1)] = StateOrigin::EqualTo(StateId::FIRST)),
        broken("the equality of `x`")
    );
}

#[test]
fn malformed_models_are_rejected() {
    let malformed = |why: &str| Err(Rejection::Malformed(why.into()));
    assert_eq!(
        replay(|_, _, m| m.world.constants[ConstantId::new(1)] = key(0)),
        malformed("the unique constants `a` and `b` are equal")
    );
    assert_eq!(
        replay(|_, _, m| m.world.constants[ConstantId::new(1)] = key(2)),
        malformed("the value of `b` is not of type `K`")
    );
    assert_eq!(
        replay(|_, _, m| m.states[StateId::new(1)][0] = key(0)),
        malformed("the value of `x` is not of type `int`")
    );
    assert_eq!(
        replay(|_, _, m| m.arguments[CallId::FIRST].clear()),
        malformed("it has the wrong number of arguments")
    );
    assert_eq!(
        replay(|_, _, m| m.states.clear()),
        malformed("it has the wrong number of states or calls")
    );
}

#[test]
fn undecided_is_told_from_false() {
    let hard = |fixture: &Fixture| fixture.spec.operations[OperationId::new(1)].requires[0].clone();
    assert_eq!(
        replay(|fixture, query, _| query.assume(hard(fixture), Frame::at(StateId::FIRST))),
        Err(Rejection::Undecided("the assumption on line 10".into(), Undecided::Numbers))
    );
    assert_eq!(replay(|fixture, query, _| query.goals[0].expr = hard(fixture)), Ok(Some(1)));
}
