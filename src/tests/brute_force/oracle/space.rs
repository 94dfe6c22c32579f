//! All the worlds, states and calls of a generated spec, and what holds of them.

use std::cell::RefCell;
use std::ops::RangeInclusive;
use std::rc::Rc;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use typed_index_collections::TiVec;

use super::interpreter::{Situation, Value, World};
use crate::spec::{Expr, ExprKind, OperationId, Role, Spec, Time, Type, VariableId};

/// The integers that the generator's specs can reach: in a constant or an argument, in a value
/// read after one effect, and in a state after two.
const GIVEN: RangeInclusive<i64> = 0..=2;
const READ: RangeInclusive<i64> = -1..=3;
const REACHED: RangeInclusive<i64> = -2..=4;

/// A state: a byte for each variable, which is the position of its value among the possible ones.
pub type Point = u64;
type Points = Rc<[Point]>;

/// An operation, and the position of its arguments among the possible ones.
pub type Call = (OperationId, usize);

const NO_CALL: Call = (OperationId::new(usize::MAX), 0);

fn mask(variable: VariableId) -> Point {
    0xff << (8 * variable.index())
}

/// An expression, with its truth in each situation that has come up.
struct Clause {
    expr: Expr,
    /// The variables that it reads in the old and the new state.
    masks: [Point; 2],
    known: RefCell<FxHashMap<(Point, Point, usize), bool>>,
}

impl Clause {
    fn all<'e>(exprs: impl IntoIterator<Item = &'e Expr>) -> Vec<Clause> {
        let clause = |expr: &Expr| {
            let mut masks = [0; 2];
            expr.walk(&mut |part| {
                if let ExprKind::Variable(id, time) = part.kind {
                    masks[usize::from(time == Time::Now)] |= mask(id);
                }
            });
            Clause { expr: expr.clone(), masks, known: RefCell::default() }
        };
        exprs.into_iter().map(clause).collect()
    }
}

/// One world of a spec.
pub struct Space<'a> {
    pub spec: &'a Spec,
    pub world: World<'a>,
    /// The states that meet the invariant.
    pub valid: Vec<Point>,
    /// By variable.
    values: TiVec<VariableId, Vec<Value>>,
    equalities: TiVec<VariableId, Clause>,
    invariant: Vec<Clause>,
    /// By operation.
    arguments: TiVec<OperationId, Vec<Vec<Value>>>,
    requires: TiVec<OperationId, Vec<Clause>>,
    origin_requires: TiVec<OperationId, Vec<Clause>>,
    ensures: TiVec<OperationId, Vec<Clause>>,
    outcomes: RefCell<FxHashMap<(Call, Point), Points>>,
    /// A flaw on purpose: an effect may change the first Boolean variable, named in `modifies` or not.
    pub drops_frame: bool,
}

impl<'a> Space<'a> {
    /// A space for each world that meets the axioms.
    pub fn all(spec: &'a Spec) -> Vec<Space<'a>> {
        World::all(spec, &GIVEN).into_iter().map(|world| Space::new(spec, world)).collect()
    }

    fn new(spec: &'a Spec, world: World<'a>) -> Space<'a> {
        let operations = || spec.operations.iter();
        let arguments = operations().map(|operation| {
            let columns = operation.params.iter().map(|param| {
                let integers = if matches!(param.role, Role::Read(_)) { READ } else { GIVEN };
                world.values(&param.ty, &integers)
            });
            columns.multi_cartesian_product().collect()
        });
        let mut space = Space {
            spec,
            valid: Vec::new(),
            values: spec.variables.iter().map(|v| world.values(&v.ty, &REACHED)).collect(),
            equalities: Clause::all(spec.variables.iter().map(|variable| &variable.equality))
                .into(),
            invariant: Clause::all(&spec.invariant),
            arguments: arguments.collect(),
            requires: operations().map(|op| Clause::all(&op.requires)).collect(),
            origin_requires: operations().map(|op| Clause::all(&op.origin_requires)).collect(),
            ensures: operations().map(|op| Clause::all(&op.ensures)).collect(),
            outcomes: RefCell::default(),
            drops_frame: false,
            world,
        };
        assert!(space.values.iter().all(|values| values.len() <= 256));
        space.valid = space.solutions(&space.invariant, NO_CALL, 0, &space.variables());
        space
    }

    pub fn variables(&self) -> Vec<VariableId> {
        self.values.keys().collect()
    }

    pub fn state(&self, point: Point) -> Vec<Value> {
        self.values
            .iter()
            .zip(point.to_le_bytes())
            .map(|(all, at)| all[usize::from(at)].clone())
            .collect()
    }

    pub fn calls(&self, operation: OperationId) -> impl Iterator<Item = Call> + use<> {
        (0..self.arguments[operation].len()).map(move |at| (operation, at))
    }

    pub fn arguments(&self, (operation, at): Call) -> &[Value] {
        self.arguments.get(operation).map_or(&[], |lists| &lists[at])
    }

    fn holds(&self, clause: &Clause, call: Call, old: Point, now: Point) -> bool {
        let situation = (old & clause.masks[0], now & clause.masks[1], call.1);
        *clause
            .known
            .borrow_mut()
            .entry(situation)
            .or_insert_with(|| self.value(&clause.expr, [call; 2], old, now) == Value::Bool(true))
    }

    pub fn value(&self, expr: &Expr, calls: [Call; 2], old: Point, now: Point) -> Value {
        let (old, now) = (self.state(old), self.state(now));
        let arguments = calls.map(|call| self.arguments(call));
        self.world.value(expr, &Situation { old: &old, now: &now, arguments })
    }

    fn all_hold(&self, clauses: &[Clause], call: Call, state: Point) -> bool {
        clauses.iter().all(|clause| self.holds(clause, call, state, state))
    }

    /// The states that meet `clauses` and differ from `old` in the `free` variables at most.
    fn solutions(
        &self,
        clauses: &[Clause],
        call: Call,
        old: Point,
        free: &[VariableId],
    ) -> Vec<Point> {
        let mut points = vec![old];
        let mut unchosen = free.iter().fold(0, |all, &variable| all | mask(variable));
        let mut unchecked = clauses.iter().collect_vec();
        for &variable in free {
            unchosen &= !mask(variable);
            let ready = unchecked.extract_if(.., |c| c.masks[1] & unchosen == 0).collect_vec();
            let choices = points.iter().flat_map(|&point| self.variants(point, variable));
            points = choices
                .filter(|&now| ready.iter().all(|c| self.holds(c, call, old, now)))
                .collect();
        }
        points
    }

    /// `point` with each value of one variable.
    pub fn variants(
        &self,
        point: Point,
        variable: VariableId,
    ) -> impl Iterator<Item = Point> + use<> {
        let count = self.values[variable].len() as Point;
        (0..count).map(move |at| point & !mask(variable) | at << (8 * variable.index()))
    }

    /// Whether the two states differ in `variable`, whatever its `@equals` says.
    pub fn differ(this: Point, other: Point, variable: VariableId) -> bool {
        (this ^ other) & mask(variable) != 0
    }

    pub fn is_valid(&self, state: Point) -> bool {
        self.all_hold(&self.invariant, NO_CALL, state)
    }

    /// `this ≈ other`, as far as `variables` go.
    pub fn equal(&self, this: Point, other: Point, variables: &[VariableId]) -> bool {
        variables.iter().all(|&id| self.holds(&self.equalities[id], NO_CALL, other, this))
    }

    /// Whether the preconditions that must be stable hold.
    pub fn meets_requires(&self, call: Call, state: Point) -> bool {
        self.all_hold(&self.requires[call.0], call, state)
    }

    /// Whether the call can be made in `state`.
    pub fn can_be_made(&self, call: Call, state: Point) -> bool {
        self.meets_requires(call, state)
            && self.all_hold(&self.origin_requires[call.0], call, state)
    }

    /// Each call of an operation, with each valid state that its effect may meet.
    pub fn enabled(&self, operation: OperationId) -> Vec<(Call, Point)> {
        let made = self
            .calls(operation)
            .filter(|&call| self.valid.iter().any(|&s| self.can_be_made(call, s)));
        let all = made.cartesian_product(self.valid.iter().copied());
        all.filter(|&(call, state)| self.meets_requires(call, state)).collect()
    }

    pub fn outcomes(&self, call: Call, state: Point) -> Points {
        let mut known = self.outcomes.borrow_mut();
        let outcomes = known.entry((call, state)).or_insert_with(|| {
            let modified = self.spec.operations[call.0].modifies.iter().copied();
            let unframed = self.spec.variables.position(|v| self.drops_frame && v.ty == Type::Bool);
            let free = modified.chain(unframed).unique().collect_vec();
            self.solutions(&self.ensures[call.0], call, state, &free).into()
        });
        outcomes.clone()
    }
}
