//! The value of an expression in a finite spec, whose unique constants are all its elements.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::rc::Rc;

use itertools::Itertools;
use typed_index_collections::TiVec;

use crate::spec::{
    self, BinaryOp, Binder, ConstantId, Definition, Expr, ExprKind, Function, FunctionId, Local,
    MapType, Side, Spec, Time, Type, UnaryOp,
};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Value {
    Bool(bool),
    Int(i64),
    /// The value of a unique constant.
    Element(ConstantId),
    /// Every entry is listed.
    Map(Rc<BTreeMap<Vec<Value>, Value>>),
}

/// What variables and parameters stand for.
#[derive(Default)]
pub struct Situation<'a> {
    pub old: &'a [Value],
    pub now: &'a [Value],
    pub arguments: [&'a [Value]; 2],
}

/// A value for each constant, and a map for each function without a body.
pub struct World<'a> {
    spec: &'a Spec,
    pub constants: TiVec<ConstantId, Value>,
    pub functions: BTreeMap<FunctionId, Value>,
}

impl Value {
    fn entries(&self) -> &BTreeMap<Vec<Value>, Value> {
        let Value::Map(entries) = self else { panic!("{self:?} is no map") };
        entries
    }
}

impl<'a> World<'a> {
    /// The worlds that meet the axioms.
    pub fn all(spec: &'a Spec, integers: &RangeInclusive<i64>) -> Vec<World<'a>> {
        let bare = World { spec, constants: TiVec::new(), functions: BTreeMap::new() };
        let constants = spec.constants.iter_enumerated().map(|(id, constant)| {
            if constant.unique {
                vec![Value::Element(id)]
            } else {
                bare.values(&constant.ty, integers)
            }
        });
        let functions = spec.functions.iter_enumerated();
        let open =
            functions.filter(|(_, function)| matches!(function.definition, Definition::Open));
        let functions = open.map(|(id, function)| {
            let tables = bare.values(&World::type_of(function), integers);
            tables.into_iter().map(|table| (id, table)).collect_vec()
        });
        let choices = constants
            .multi_cartesian_product()
            .cartesian_product(functions.multi_cartesian_product().collect_vec());
        let worlds = choices.map(|(constants, functions)| World {
            spec,
            constants: constants.into(),
            functions: functions.into_iter().collect(),
        });
        let meets_axioms = |world: &World| {
            let holds = |axiom| world.value(axiom, &Situation::default()) == Value::Bool(true);
            spec.axioms.iter().all(holds)
        };
        worlds.filter(meets_axioms).collect()
    }

    /// The type of the map that stands for a function.
    pub fn type_of(function: &Function) -> Type {
        let params = function.params.iter().map(|param| param.ty.clone());
        Type::map(&[], params.collect(), function.result.clone())
    }

    /// The values of a type. `Field a` has those of every `Field`.
    pub fn values(&self, ty: &Type, integers: &RangeInclusive<i64>) -> Vec<Value> {
        match ty {
            Type::Bool => vec![Value::Bool(false), Value::Bool(true)],
            Type::Int => integers.clone().map(Value::Int).collect(),
            Type::Named(named) => {
                let is_generic = ty.contains(&|it| matches!(it, Type::Var(_) | Type::Bound { .. }));
                let fits = |other: &Type| match other {
                    Type::Named(it) if is_generic => it.name == named.name,
                    _ => other == ty,
                };
                let constants = self.spec.constants.iter_enumerated();
                let members = constants.filter(|(_, it)| it.unique && fits(&it.ty));
                members.map(|(id, _)| Value::Element(id)).collect()
            }
            Type::Map(map) => {
                let entries = self.tuples(&map.keys).into_iter().map(|keys| {
                    let (_, entry) = map.open(&self.type_arguments(map, &keys));
                    let values = self.values(&entry, integers).into_iter();
                    values.map(|value| (keys.clone(), value)).collect_vec()
                });
                let maps = entries.multi_cartesian_product();
                maps.map(|entries| Value::Map(Rc::new(entries.into_iter().collect()))).collect()
            }
            _ => panic!("{ty} is not generated"),
        }
    }

    /// None for a plain map; for a record, the type of the field.
    pub fn type_arguments(&self, map: &MapType, keys: &[Value]) -> Vec<Type> {
        match keys {
            [Value::Element(field)] if map.params > 0 => {
                self.spec.constants[*field].ty.parts().cloned().collect()
            }
            _ => Vec::new(),
        }
    }

    fn tuples<'t>(&self, types: impl IntoIterator<Item = &'t Type>) -> Vec<Vec<Value>> {
        let column = |ty: &Type| {
            assert!(*ty != Type::Int, "the integers cannot be listed");
            self.values(ty, &(0..=0))
        };
        types.into_iter().map(column).multi_cartesian_product().collect()
    }

    pub fn value(&self, expr: &Expr, situation: &Situation) -> Value {
        self.value_with(expr, situation, &[])
    }

    pub fn value_with(&self, expr: &Expr, at: &Situation, locals: &[(&Local, Value)]) -> Value {
        let value = |part: &Expr| self.value_with(part, at, locals);
        let values = |parts: &[Expr]| parts.iter().map(value).collect_vec();
        let holds = |part: &Expr| value(part) == Value::Bool(true);
        match &expr.kind {
            ExprKind::Literal(spec::Value::Bool(truth)) => Value::Bool(*truth),
            ExprKind::Literal(spec::Value::Int(n)) => Value::Int(n.try_into().expect("small")),
            ExprKind::Local(local) => {
                locals.iter().rfind(|(it, _)| *it == local).expect("a bound variable").1.clone()
            }
            ExprKind::Constant(id) => self.constants[*id].clone(),
            ExprKind::Variable(id, Time::Old) => at.old[id.index()].clone(),
            ExprKind::Variable(id, Time::Now) => at.now[id.index()].clone(),
            ExprKind::Param(side, index) => {
                at.arguments[usize::from(*side == Side::Second)][*index].clone()
            }
            ExprKind::Call { function: id, args, .. } => {
                let function = &self.spec.functions[*id];
                let Some(body) = function.body() else {
                    return self.functions[id].entries()[&values(args)].clone();
                };
                self.value_with(body, at, &function.params.iter().zip(values(args)).collect_vec())
            }
            ExprKind::Select { map, keys, .. } => value(map).entries()[&values(keys)].clone(),
            ExprKind::Update { map, keys, value: entry, .. } => {
                let mut entries = value(map).entries().clone();
                entries.insert(values(keys), value(entry));
                Value::Map(Rc::new(entries))
            }
            ExprKind::Unary(UnaryOp::Not, part) => Value::Bool(!holds(part)),
            ExprKind::Unary(UnaryOp::Negate, part) => {
                apply(BinaryOp::Sub, Value::Int(0), value(part))
            }
            ExprKind::Binary(op, left, right) => apply(*op, value(left), value(right)),
            ExprKind::And(parts) => Value::Bool(parts.iter().all(holds)),
            ExprKind::Or(parts) => Value::Bool(parts.iter().any(holds)),
            ExprKind::If(condition, then, otherwise) => {
                value(if holds(condition) { then } else { otherwise })
            }
            ExprKind::Bind { binder, locals: bound, body, .. } => {
                let tuples = self.tuples(bound.iter().map(|local| &local.ty));
                let mut entries = tuples.into_iter().map(|keys| {
                    let inner = locals.iter().cloned().chain(bound.iter().zip(keys.clone()));
                    (keys, self.value_with(body, at, &inner.collect_vec()))
                });
                let is_true = |(_, entry)| entry == Value::Bool(true);
                match binder {
                    Binder::Forall => Value::Bool(entries.all(is_true)),
                    Binder::Exists => Value::Bool(entries.any(is_true)),
                    Binder::Lambda => Value::Map(Rc::new(entries.collect())),
                }
            }
            other => panic!("{other:?} is not generated"),
        }
    }
}

fn apply(op: BinaryOp, left: Value, right: Value) -> Value {
    match (op, &left, &right) {
        (BinaryOp::Eq | BinaryOp::Iff, ..) => Value::Bool(left == right),
        (BinaryOp::Ne, ..) => Value::Bool(left != right),
        (BinaryOp::Le | BinaryOp::Implies, ..) => Value::Bool(left <= right),
        (BinaryOp::Lt, ..) => Value::Bool(left < right),
        (BinaryOp::Gt, ..) => Value::Bool(left > right),
        (BinaryOp::Ge, ..) => Value::Bool(left >= right),
        (BinaryOp::Add, Value::Int(a), Value::Int(b)) => Value::Int(a + b),
        (BinaryOp::Sub, Value::Int(a), Value::Int(b)) => Value::Int(a - b),
        (BinaryOp::Mul, Value::Int(a), Value::Int(b)) => Value::Int(a * b),
        (BinaryOp::Div, Value::Int(a), Value::Int(b)) => Value::Int(a.div_euclid(*b)),
        (BinaryOp::Mod, Value::Int(a), Value::Int(b)) => Value::Int(a.rem_euclid(*b)),
        _ => panic!("{op:?} is not generated"),
    }
}
