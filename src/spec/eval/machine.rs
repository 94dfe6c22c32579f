//! One evaluation: what is bound so far, what it may still spend, and the meaning of each node.

use std::borrow::Cow;

use num_bigint::BigInt;

use super::effect::Pending;
use super::{Env, Evaluator, Undecided, arithmetic, data};
use crate::spec::{
    BinaryOp, Binder, Definition, Expr, ExprKind, FunctionId, Local, Substitution, Time, Type,
    TypeVar, UnaryOp, Value,
};

/// Three times the deepest expression that loads, and well within an 8 MiB stack.
const MAX_DEPTH: u32 = 1_500;

pub(super) struct Machine<'a> {
    pub evaluator: Evaluator<'a>,
    pub env: Env<'a>,
    /// Innermost last.
    pub locals: Vec<(Local, Value)>,
    pub types: Substitution,
    /// The bound variables whose present value stands for many others.
    pub stand_ins: Vec<Local>,
    /// Whether an enclosing quantifier is only trying its luck, which is not worth the oracle.
    pub guessing: bool,
    /// While an effect runs: the new state, as changes to the old one.
    pub pending: Option<&'a Pending<'a>>,
    pub fuel: u64,
    depth: u32,
}

impl<'a> Machine<'a> {
    pub fn new(evaluator: Evaluator<'a>, env: Env<'a>) -> Machine<'a> {
        Machine {
            evaluator,
            env,
            locals: Vec::new(),
            types: Vec::new(),
            stand_ins: Vec::new(),
            guessing: false,
            pending: None,
            fuel: evaluator.fuel,
            depth: 0,
        }
    }

    pub fn spend(&mut self, steps: usize) -> Result<(), Undecided> {
        self.fuel = self.fuel.saturating_sub(steps as u64);
        if self.fuel == 0 { Err(Undecided::TooLong) } else { Ok(()) }
    }

    /// Takes a step down the stack. After an `Ok`, [`Machine::leave`] must follow.
    pub fn enter(&mut self) -> Result<(), Undecided> {
        if self.depth == MAX_DEPTH {
            return Err(Undecided::TooDeep);
        }
        self.spend(1)?;
        self.depth += 1;
        Ok(())
    }

    pub fn leave(&mut self) {
        self.depth -= 1;
    }

    /// Runs `work` with more variables and type variables bound.
    pub fn with<T>(
        &mut self,
        types: (&[TypeVar], &[Type]),
        locals: (&[Local], Vec<Value>),
        work: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let marks = (self.types.len(), self.locals.len());
        self.types.extend(types.0.iter().cloned().zip(types.1.iter().cloned()));
        self.locals.extend(locals.0.iter().cloned().zip(locals.1));
        let result = work(self);
        self.types.truncate(marks.0);
        self.locals.truncate(marks.1);
        result
    }

    /// `ty` with its type variables replaced by what they stand for now.
    pub fn ground<'t>(&self, ty: &'t Type) -> Cow<'t, Type> {
        if self.types.is_empty() {
            Cow::Borrowed(ty)
        } else {
            Cow::Owned(ty.substitute(&self.types))
        }
    }

    pub fn ground_all(&self, types: &[Type]) -> Vec<Type> {
        types.iter().map(|ty| ty.substitute(&self.types)).collect()
    }

    pub fn holds(&mut self, expr: &Expr) -> Result<bool, Undecided> {
        match self.value(expr)? {
            Value::Bool(truth) => Ok(truth),
            _ => Err(Undecided::IllFormed),
        }
    }

    pub fn values(&mut self, exprs: &[Expr]) -> Result<Vec<Value>, Undecided> {
        let mut values = Vec::with_capacity(exprs.len());
        for expr in exprs {
            values.push(self.value(expr)?);
        }
        Ok(values)
    }

    pub fn value(&mut self, expr: &Expr) -> Result<Value, Undecided> {
        self.enter()?;
        let value = match &expr.kind {
            ExprKind::Variable(..) | ExprKind::Select { .. } if self.is_pending(expr) => {
                self.read_pending(expr)
            }
            ExprKind::Constant(id) if self.evaluator.world.omits_constant(*id) => {
                Err(Undecided::LeftOut)
            }
            ExprKind::Literal(_)
            | ExprKind::Local(_)
            | ExprKind::Constant(_)
            | ExprKind::Variable(..)
            | ExprKind::Param(..) => self.leaf(expr).cloned().ok_or(Undecided::IllFormed),
            ExprKind::Call { function, type_args, args } => self.call(*function, type_args, args),
            ExprKind::Select { map, type_args, keys } => self.select(map, type_args, keys),
            ExprKind::Update { map, type_args, keys, value } => {
                self.update(map, type_args, keys, value)
            }
            ExprKind::Unary(op, operand) => self.unary(*op, operand),
            ExprKind::Binary(BinaryOp::Implies, left, right) => {
                self.some_is([(left, false), (right, true)], true)
            }
            ExprKind::Binary(op, left, right) => self.binary(*op, left, right),
            ExprKind::And(parts) => self.some_is(parts.iter().map(|part| (part, false)), false),
            ExprKind::Or(parts) => self.some_is(parts.iter().map(|part| (part, true)), true),
            ExprKind::If(condition, then, otherwise) => self.branch(condition, then, otherwise),
            ExprKind::Bind { binder: Binder::Lambda, .. } => self.lambda(expr),
            ExprKind::Bind { .. } => self.quantifier(expr).map(Value::Bool),
        };
        self.leave();
        value
    }

    fn leaf<'v>(&'v self, expr: &'v Expr) -> Option<&'v Value> {
        match &expr.kind {
            ExprKind::Literal(value) => Some(value),
            ExprKind::Local(local) => {
                let mut bound = self.locals.iter().rev().chain(self.env.locals.iter().rev());
                bound.find(|(other, _)| other == local).map(|(_, value)| value)
            }
            ExprKind::Constant(id) => self.evaluator.world.constants.get(*id),
            ExprKind::Variable(id, Time::Now) => self.env.now.get(id.index()),
            ExprKind::Variable(id, Time::Old) => self.env.old.get(id.index()),
            ExprKind::Param(side, index) => self.env.arguments[*side as usize].get(*index),
            _ => None,
        }
    }

    /// `verdict` if some part has the truth paired with it, even though others are undecided.
    fn some_is<'e>(
        &mut self,
        parts: impl IntoIterator<Item = (&'e Expr, bool)>,
        verdict: bool,
    ) -> Result<Value, Undecided> {
        let mut doubt = None;
        for (part, decisive) in parts {
            match self.holds(part) {
                Ok(truth) if truth == decisive => return Ok(Value::Bool(verdict)),
                Ok(_) => {}
                Err(reason) => doubt = doubt.or(Some(reason)),
            }
        }
        doubt.map_or(Ok(Value::Bool(!verdict)), Err)
    }

    fn branch(&mut self, test: &Expr, then: &Expr, otherwise: &Expr) -> Result<Value, Undecided> {
        let taken = if self.holds(test)? { then } else { otherwise };
        self.value(taken)
    }

    fn unary(&mut self, op: UnaryOp, operand: &Expr) -> Result<Value, Undecided> {
        arithmetic::unary(op, self.value(operand)?)
    }

    fn binary(&mut self, op: BinaryOp, left: &Expr, right: &Expr) -> Result<Value, Undecided> {
        let is_equality = matches!(op, BinaryOp::Eq | BinaryOp::Ne | BinaryOp::Iff);
        if is_equality && !self.same_type(left, right) {
            return Ok(Value::Bool(op == BinaryOp::Ne));
        }
        let (first, second) = (self.value(left)?, self.value(right)?);
        if is_equality {
            let equal = self.equal(&first, &second, &self.ground(&left.ty))?;
            return Ok(Value::Bool(equal != (op == BinaryOp::Ne)));
        }
        self.spend(arithmetic::cost(&first, &second)?)?;
        arithmetic::binary(op, first, second, self.evaluator.world)
    }

    pub fn same_type(&self, left: &Expr, right: &Expr) -> bool {
        left.ty == right.ty || self.ground(&left.ty) == self.ground(&right.ty)
    }

    fn call(&mut self, id: FunctionId, types: &[Type], args: &[Expr]) -> Result<Value, Undecided> {
        let function = &self.evaluator.spec.functions[id];
        let (types, values) = (self.ground_all(types), self.values(args)?);
        match &function.definition {
            Definition::Body(body) | Definition::Recursive(body) => {
                self.with((&function.type_params, &types), (&function.params, values), |machine| {
                    machine.value(body)
                })
            }
            Definition::Open if self.evaluator.world.omits_function(id) => Err(Undecided::LeftOut),
            Definition::Open => self.call_open(id, types, &values),
            Definition::Primitive(primitive) => {
                let instance: Substitution =
                    function.type_params.iter().cloned().zip(types).collect();
                let result = function.result.substitute(&instance);
                data::apply(*primitive, values, &result).ok_or(Undecided::IllFormed)
            }
            Definition::Sum => match (args, values.as_slice()) {
                ([arg], [map]) => self.sum(map, &self.ground(&arg.ty)),
                _ => Err(Undecided::IllFormed),
            },
        }
    }

    fn call_open(
        &mut self,
        id: FunctionId,
        types: Vec<Type>,
        args: &[Value],
    ) -> Result<Value, Undecided> {
        let function = &self.evaluator.spec.functions[id];
        let instance: Substitution =
            function.type_params.iter().cloned().zip(types.iter().cloned()).collect();
        let Some(table) = self.evaluator.world.functions.get(&(id, types)) else {
            return Ok(Value::default_of(&function.result.substitute(&instance)));
        };
        let params: Vec<_> = function.params.iter().map(|p| p.ty.substitute(&instance)).collect();
        self.look_up(table, args, &params).cloned()
    }

    fn sum(&mut self, map: &Value, ty: &Type) -> Result<Value, Undecided> {
        let (Value::Map(map), Some(ty)) = (map, ty.as_map()) else {
            return Err(Undecided::IllFormed);
        };
        let Some(table) = map.tables.get(&[][..]) else { return Ok(Value::Int(BigInt::ZERO)) };
        let count = self.evaluator.count_tuples(&ty.keys).ok_or(Undecided::Numbers)?;
        let listed = self.listed_keys(&[table], &ty.keys)?;
        let integer = |value: &Value| match value {
            Value::Int(number) => Ok(number.clone()),
            _ => Err(Undecided::IllFormed),
        };
        let mut total = integer(&table.otherwise)? * count.saturating_sub(listed.len() as u64);
        for key in listed {
            total += integer(self.look_up(table, key, &ty.keys)?)?;
        }
        Ok(Value::Int(total))
    }

    fn select(&mut self, map: &Expr, types: &[Type], keys: &[Expr]) -> Result<Value, Undecided> {
        let (types, keys) = (self.ground_all(types), self.values(keys)?);
        // A lambda over numbers may have no table, and still has a value at each key.
        if let ExprKind::Bind { type_params, locals, body, .. } = &map.kind {
            return self.with((type_params, &types), (locals, keys), |machine| machine.value(body));
        }
        let value = self.value(map)?;
        self.entry(&value, &self.ground(&map.ty), &types, &keys)
    }

    fn update(
        &mut self,
        map: &Expr,
        types: &[Type],
        keys: &[Expr],
        entry: &Expr,
    ) -> Result<Value, Undecided> {
        let step = (self.ground_all(types), self.values(keys)?);
        let (mut value, entry) = (self.value(map)?, self.value(entry)?);
        self.store(&mut value, &self.ground(&map.ty), &[step], entry)?;
        Ok(value)
    }
}
