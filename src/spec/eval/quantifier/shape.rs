//! How an expression depends on a number that is not known yet, and where its value can change.

use std::cmp::Ordering;
use std::collections::BTreeSet;

use itertools::Itertools;
use num_rational::BigRational;
use num_traits::{One, Signed, Zero};

use super::Binding;
use crate::spec::eval::arithmetic::{compares, rational};
use crate::spec::eval::machine::Machine;
use crate::spec::eval::maps::table_of;
use crate::spec::{
    BinaryOp, Binder, Definition, Expr, ExprKind, FunctionId, Local, Table, Type, UnaryOp, Value,
};

/// An operator is tried on at most this many combinations of its operands' values.
const MAX_COMBINATIONS: usize = 64;
/// Each variable that is compared with another doubles the samples.
const MAX_RANK: usize = 5;

/// The numbers strictly between two ends, either of which may be missing.
#[derive(Clone, Default)]
pub(super) struct Gap {
    pub low: Option<BigRational>,
    pub high: Option<BigRational>,
}

impl Gap {
    /// Which side of `point` the whole gap is on, if it is on one.
    fn side_of(&self, point: &BigRational) -> Option<Ordering> {
        if self.low.as_ref().is_some_and(|low| point <= low) {
            return Some(Ordering::Greater);
        }
        self.high.as_ref().is_some_and(|high| point >= high).then_some(Ordering::Less)
    }

    pub fn contains(&self, point: &BigRational) -> bool {
        self.side_of(point).is_none()
    }

    pub fn split(&self, points: &BTreeSet<BigRational>) -> Vec<Gap> {
        let inner = points.iter().cloned().map(Some);
        let ends = [self.low.clone()].into_iter().chain(inner).chain([self.high.clone()]);
        ends.tuple_windows().map(|(low, high)| Gap { low, high }).collect()
    }
}

pub(super) struct Findings {
    pub points: Vec<BigRational>,
    /// Integers at least this far from every point behave alike between two neighbouring points.
    /// Nothing if the body may change its value anywhere.
    pub reach: Option<usize>,
}

/// Looks at `body` for `local` in `gap`, and for any values of `rest`.
pub(super) fn survey(
    machine: &mut Machine,
    local: &Local,
    rest: &[&Local],
    body: &Expr,
    gap: &Gap,
) -> Findings {
    let mut survey = ShapeSurvey {
        machine,
        gap,
        shapes: vec![(local.clone(), Shape::Line(Line::of(SUBJECT)))],
        points: Vec::new(),
        unknowns: 1,
        rank: 0,
        linked: false,
    };
    let shape = survey.over(rest, body, None);
    let ShapeSurvey { points, linked, rank, .. } = survey;
    // With k more quantifiers, a formula about order can count up to 2^k and no further.
    let reach = if linked { (rank <= MAX_RANK).then(|| 1 << rank) } else { Some(1) };
    let points = points.into_iter().filter(|(unknown, _)| linked || *unknown == SUBJECT);
    Findings {
        points: points.map(|(_, point)| point).collect(),
        reach: reach.filter(|_| shape.is_steps()),
    }
}

/// The unknowns are numbered by how deeply they are nested. The survey is about the outermost.
const SUBJECT: usize = 0;

#[derive(Clone)]
enum Shape {
    /// Depends only on how the unknowns and the points are ordered. With its possible values, if
    /// those are known.
    Steps(Option<Vec<Value>>),
    Line(Line),
    Wild,
}

/// `slope * unknown + offset`, with a slope other than zero.
#[derive(Clone)]
struct Line {
    unknown: usize,
    slope: BigRational,
    offset: BigRational,
}

impl Line {
    fn of(unknown: usize) -> Line {
        Line { unknown, slope: BigRational::one(), offset: BigRational::zero() }
    }

    fn scaled(&self, factor: &BigRational) -> Line {
        Line { unknown: self.unknown, slope: &self.slope * factor, offset: &self.offset * factor }
    }
}

impl Shape {
    fn known(value: Value) -> Shape {
        Shape::Steps(Some(vec![value]))
    }

    fn among(values: impl IntoIterator<Item = Value>) -> Shape {
        Shape::Steps(Some(values.into_iter().sorted().dedup().collect()))
    }

    fn is_steps(&self) -> bool {
        matches!(self, Shape::Steps(_))
    }

    fn values(&self) -> Option<&[Value]> {
        if let Shape::Steps(values) = self { values.as_deref() } else { None }
    }

    fn value(&self) -> Option<&Value> {
        self.values()?.iter().exactly_one().ok()
    }

    fn truth(&self) -> Option<bool> {
        if let Value::Bool(truth) = self.value()? { Some(*truth) } else { None }
    }

    fn negated(self) -> Shape {
        self.truth().map_or(self, |truth| Shape::known(Value::Bool(!truth)))
    }

    /// One of the two, chosen by something that goes in steps.
    fn or(self, other: Shape) -> Shape {
        match (self, other) {
            (Shape::Steps(Some(a)), Shape::Steps(Some(b))) => Shape::among(a.into_iter().chain(b)),
            (Shape::Steps(_), Shape::Steps(_)) => Shape::Steps(None),
            _ => Shape::Wild,
        }
    }

    /// A disjunction if `decisive` is true, a conjunction if it is false; with no `decisive`, just
    /// something that depends on all the parts.
    fn joined(parts: impl IntoIterator<Item = Shape>, decisive: Option<bool>) -> Shape {
        let mut whole = decisive.map_or(Shape::Steps(None), |d| Shape::known(Value::Bool(!d)));
        for part in parts {
            if decisive.is_some() && part.truth() == decisive {
                return part;
            }
            whole = whole.or(part);
        }
        whole
    }
}

struct ShapeSurvey<'s, 'a> {
    machine: &'s mut Machine<'a>,
    gap: &'s Gap,
    /// The variables whose values the machine does not know.
    shapes: Vec<(Local, Shape)>,
    /// By unknown.
    points: Vec<(usize, BigRational)>,
    /// How many unknowns are in scope, and the most that have been besides the subject.
    unknowns: usize,
    rank: usize,
    /// Whether two unknowns are compared with each other.
    linked: bool,
}

impl ShapeSurvey<'_, '_> {
    fn shape_of(&self, local: &Local) -> Option<&Shape> {
        self.shapes.iter().rev().find(|(other, _)| other == local).map(|(_, shape)| shape)
    }

    fn shape(&mut self, expr: &Expr) -> Shape {
        let unknown = |part: &Expr| matches!(&part.kind, ExprKind::Local(local) if self.shape_of(local).is_some());
        if !expr.contains(&unknown) {
            return self.machine.value(expr).map_or(Shape::Wild, Shape::known);
        }
        if self.machine.enter().is_err() {
            return Shape::Wild;
        }
        let shape = match &expr.kind {
            ExprKind::Local(local) => self.shape_of(local).cloned().unwrap_or(Shape::Wild),
            ExprKind::And(parts) => Shape::joined(parts.iter().map(|p| self.shape(p)), Some(false)),
            ExprKind::Or(parts) => Shape::joined(parts.iter().map(|p| self.shape(p)), Some(true)),
            ExprKind::Binary(BinaryOp::Implies, left, right) => {
                Shape::joined([self.shape(left).negated(), self.shape(right)], Some(true))
            }
            ExprKind::If(test, then, otherwise) => self.branch(test, then, otherwise),
            ExprKind::Bind { binder: Binder::Lambda, .. } => Shape::Wild,
            ExprKind::Bind { binder, .. } => self.quantifier(expr, *binder == Binder::Exists),
            _ => {
                let operands = expr.children().into_iter().map(|part| self.shape(part)).collect();
                self.operator(expr, operands)
            }
        };
        self.machine.leave();
        shape
    }

    fn branch(&mut self, test: &Expr, then: &Expr, otherwise: &Expr) -> Shape {
        let test = self.shape(test);
        if let Some(truth) = test.truth() {
            return self.shape(if truth { then } else { otherwise });
        }
        let either = self.shape(then).or(self.shape(otherwise));
        if test.is_steps() { either } else { Shape::Wild }
    }

    fn quantifier(&mut self, expr: &Expr, decisive: bool) -> Shape {
        let Ok(binding) = Binding::of(expr) else { return Shape::Wild };
        let locals = binding.locals.iter().collect_vec();
        let instances = self.machine.type_instances(binding).into_iter().map(|types| {
            let mark = self.machine.types.len();
            self.machine.types.extend(binding.type_params.iter().cloned().zip(types));
            let shape = self.over(&locals, binding.body, Some(decisive));
            self.machine.types.truncate(mark);
            shape
        });
        Shape::joined(instances, Some(decisive))
    }

    /// `body` for all the values of `locals`, [`Shape::joined`].
    fn over(&mut self, locals: &[&Local], body: &Expr, decisive: Option<bool>) -> Shape {
        let Some((&local, rest)) = locals.split_first() else { return self.shape(body) };
        if self.machine.enter().is_err() {
            return Shape::Wild;
        }
        let ty = self.machine.ground(&local.ty);
        let shape = match self.machine.evaluator.elements(&ty) {
            Some(values) if self.machine.spend(values.len()).is_err() => Shape::Wild,
            Some(values) => {
                let instances = values.into_iter().map(|value| {
                    self.machine.locals.push((local.clone(), value));
                    let shape = self.over(rest, body, decisive);
                    self.machine.locals.pop();
                    shape
                });
                Shape::joined(instances, decisive)
            }
            None => {
                let line = ty.is_number().then(|| Line::of(self.unknowns));
                self.shapes.push((local.clone(), line.map_or(Shape::Steps(None), Shape::Line)));
                self.rank = self.rank.max(self.unknowns);
                self.unknowns += 1;
                let shape = self.over(rest, body, decisive);
                self.unknowns -= 1;
                self.shapes.pop();
                shape
            }
        };
        self.machine.leave();
        shape
    }

    fn operator(&mut self, expr: &Expr, operands: Vec<Shape>) -> Shape {
        let has_line = operands.iter().any(|shape| matches!(shape, Shape::Line(_)));
        match (&expr.kind, operands.as_slice()) {
            (ExprKind::Binary(op @ (BinaryOp::Eq | BinaryOp::Ne), left, right), _)
                if !self.machine.same_type(left, right) =>
            {
                Shape::known(Value::Bool(*op == BinaryOp::Ne))
            }
            (ExprKind::Call { function, type_args, .. }, _) if has_line => {
                self.call(expr, *function, type_args, operands)
            }
            (ExprKind::Select { type_args, .. }, [map, keys @ ..]) if has_line => {
                self.select(expr, map, type_args, keys)
            }
            (ExprKind::Unary(UnaryOp::Negate, _), [Shape::Line(line)]) => {
                Shape::Line(line.scaled(&-BigRational::one()))
            }
            (ExprKind::Binary(op, ..), [left, right]) if has_line => {
                let shape = match compares(*op, Ordering::Equal) {
                    Some(_) => self.comparison(*op, left, right),
                    None => linear(*op, left, right),
                };
                shape.unwrap_or(Shape::Wild)
            }
            _ if operands.iter().all(Shape::is_steps) => self.combinations(expr, &operands),
            _ => Shape::Wild,
        }
    }

    /// Evaluates an operator on all the values that its operands may have.
    fn combinations(&mut self, expr: &Expr, operands: &[Shape]) -> Shape {
        let columns: Option<Vec<_>> = operands.iter().map(Shape::values).collect();
        let few = |columns: &Vec<&[Value]>| {
            columns.iter().fold(1usize, |all, c| all.saturating_mul(c.len())) <= MAX_COMBINATIONS
        };
        let Some(columns) = columns.filter(few) else { return Shape::Steps(None) };
        let rows = columns.into_iter().map(|column| column.iter()).multi_cartesian_product();
        let results = rows.map(|row| {
            let mut row = row.into_iter();
            self.machine.value(&expr.map_children(|child| match row.next() {
                Some(value) => Expr::literal(value.clone(), child.ty.clone()),
                None => child.clone(),
            }))
        });
        results.collect::<Result<Vec<_>, _>>().map_or(Shape::Steps(None), Shape::among)
    }

    fn call(&mut self, expr: &Expr, id: FunctionId, types: &[Type], args: Vec<Shape>) -> Shape {
        let evaluator = self.machine.evaluator;
        let function = &evaluator.spec.functions[id];
        let types = self.machine.ground_all(types);
        match &function.definition {
            Definition::Body(body) => {
                let marks = (self.machine.types.len(), self.shapes.len());
                self.machine.types.extend(function.type_params.iter().cloned().zip(types));
                self.shapes.extend(function.params.iter().cloned().zip(args));
                let shape = self.shape(body);
                self.machine.types.truncate(marks.0);
                self.shapes.truncate(marks.1);
                shape
            }
            Definition::Open if evaluator.world.omits_function(id) => Shape::Wild,
            Definition::Open => match evaluator.world.functions.get(&(id, types)) {
                Some(table) => self.look_up(table, &args),
                None => Shape::known(Value::default_of(&self.machine.ground(&expr.ty))),
            },
            Definition::Recursive(_) | Definition::Sum | Definition::Primitive(_) => Shape::Wild,
        }
    }

    fn select(&mut self, expr: &Expr, map: &Shape, types: &[Type], keys: &[Shape]) -> Shape {
        let (types, entry) = (self.machine.ground_all(types), self.machine.ground(&expr.ty));
        let entries = map.values().unwrap_or_default().iter().map(|map| match map {
            Value::Map(map) => self.look_up(&table_of(map, &types, &entry), keys),
            _ => Shape::Wild,
        });
        entries.reduce(Shape::or).unwrap_or(Shape::Wild)
    }

    fn look_up(&mut self, table: &Table, keys: &[Shape]) -> Shape {
        let wild = keys.iter().any(|key| matches!(key, Shape::Wild));
        if wild || self.machine.spend(table.entries.len()).is_err() {
            return Shape::Wild;
        }
        let mut results = vec![table.otherwise.clone()];
        for (listed, value) in &table.entries {
            let may_match =
                keys.iter().zip(listed).all(|(key, listed)| match (key, rational(listed)) {
                    (Shape::Line(line), Some(number)) => self.order(line, &number).is_none(),
                    _ => {
                        listed.holds_map()
                            || key.values().is_none_or(|values| values.contains(listed))
                    }
                });
            results.extend(may_match.then(|| value.clone()));
        }
        Shape::among(results)
    }

    /// How `line` compares with `number`, if in one way only. Otherwise notes where they meet.
    fn order(&mut self, line: &Line, number: &BigRational) -> Option<Ordering> {
        let point = (number - &line.offset) / &line.slope;
        let side = self.gap.side_of(&point).filter(|_| line.unknown == SUBJECT);
        if side.is_none() {
            self.points.push((line.unknown, point));
        }
        side.map(|side| if line.slope.is_positive() { side } else { side.reverse() })
    }

    fn comparison(&mut self, op: BinaryOp, left: &Shape, right: &Shape) -> Option<Shape> {
        let orders = match (left, right) {
            (Shape::Line(a), Shape::Line(b)) if a.unknown != b.unknown => {
                self.linked = true;
                (a.slope == b.slope && a.offset == b.offset).then(|| vec![None])?
            }
            (Shape::Line(a), Shape::Line(b)) if a.slope == b.slope => {
                vec![Some(a.offset.cmp(&b.offset))]
            }
            (Shape::Line(a), Shape::Line(b)) => {
                vec![self.order(&Line { slope: &a.slope - &b.slope, ..a.clone() }, &b.offset)]
            }
            (Shape::Line(line), other) | (other, Shape::Line(line)) => {
                let numbers: Option<Vec<_>> = other.values()?.iter().map(rational).collect();
                let orders = numbers?.into_iter().map(|number| self.order(line, &number));
                let facing =
                    |order: Ordering| if left.is_steps() { order.reverse() } else { order };
                orders.map(|order| order.map(facing)).collect()
            }
            _ => return None,
        };
        let truths = orders.into_iter().flat_map(|order| match order {
            Some(order) => vec![compares(op, order) == Some(true)],
            None => vec![false, true],
        });
        Some(Shape::among(truths.map(Value::Bool)))
    }
}

/// Arithmetic that keeps a line a line.
fn linear(op: BinaryOp, left: &Shape, right: &Shape) -> Option<Shape> {
    let ((Shape::Line(Line { unknown, .. }), _) | (_, Shape::Line(Line { unknown, .. }))) =
        (left, right)
    else {
        return None;
    };
    let terms = |shape: &Shape| match shape {
        Shape::Line(line) if line.unknown == *unknown => {
            Some((line.slope.clone(), line.offset.clone()))
        }
        _ => Some((BigRational::zero(), rational(shape.value()?)?)),
    };
    let ((a, b), (c, d)) = (terms(left)?, terms(right)?);
    let (slope, offset) = match op {
        BinaryOp::Add => (a + c, b + d),
        BinaryOp::Sub => (a - c, b - d),
        BinaryOp::Mul if a.is_zero() || c.is_zero() => (a * &d + c * &b, b * d),
        BinaryOp::RealDiv if c.is_zero() && !d.is_zero() => (a / &d, b / d),
        _ => return None,
    };
    let small = [&slope, &offset].iter().all(|n| n.numer().bits() + n.denom().bits() < 1_024);
    let line = Line { unknown: *unknown, slope, offset };
    small.then(|| if line.slope.is_zero() { Shape::Steps(None) } else { Shape::Line(line) })
}
