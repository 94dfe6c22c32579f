//! Evaluates over values with unknown parts. A result is known if it would be the same whatever
//! those parts are. All that has no unknown part is left to the ordinary evaluator.

use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::Itertools;
use typed_index_collections::TiVec;

use super::unknown::{self, PathStep, UNKNOWN, is_unknown, is_whole};
use crate::assist::dependencies::Dependencies;
use crate::spec::eval::{Env, Evaluator};
use crate::spec::rewrite::substitute;
use crate::spec::{
    BinaryOp, Binder, ConstantId, Definition, Expr, ExprKind, Function, Local, MapValue, Member,
    Primitive, Spec, Table, Type, Universe, Value, World,
};

/// The steps that one evaluation may take.
const FUEL: u64 = 5_000_000;

/// What a log and its spec say of the world. They say nothing of functions without a body.
#[derive(Clone, Debug)]
pub struct KnownWorld {
    /// Whether each is the real one, and no placeholder.
    pub constants: TiVec<ConstantId, bool>,
    /// The types of which a log may name ever more elements.
    pub open_types: Vec<Type>,
}

#[derive(Clone, Copy)]
pub struct PartialEvaluator<'a> {
    pub spec: &'a Spec,
    pub universe: &'a Universe,
    pub world: &'a World,
    pub exact: Evaluator<'a>,
    pub known: &'a KnownWorld,
}

impl KnownWorld {
    pub fn covers(&self, needs: &Dependencies) -> bool {
        !needs.calls_open_function && needs.constants.iter().all(|&id| self.constants[id])
    }
}

impl PartialEvaluator<'_> {
    /// Any part of it may be unknown.
    pub fn value(&self, expr: &Expr, env: Env) -> Value {
        PartialMachine { evaluator: self, env, locals: env.locals.to_vec(), fuel: FUEL }.value(expr)
    }

    pub fn holds(&self, expr: &Expr, env: Env) -> Option<bool> {
        truth(&self.value(expr, env))
    }

    /// The same with one more element of each type that may have more.
    pub fn holds_in_larger_world(&self, expr: &Expr, env: Env) -> Option<bool> {
        let mut world = self.world.clone();
        for ty in &self.known.open_types {
            *world.sizes.entry(ty.clone()).or_insert(1) += 1;
        }
        let exact = Evaluator::new(self.spec, self.universe, &world);
        PartialEvaluator { world: &world, exact, ..*self }.holds(expr, env)
    }

    /// Whether it stands for all the elements that the log has not named yet.
    pub fn is_unnamed(&self, value: &Value) -> bool {
        matches!(value, Value::Element(ty, index) if *index == self.world.size(ty))
    }

    fn unnamed(&self, ty: &Type) -> Option<Value> {
        self.known.open_types.contains(ty).then(|| Value::Element(ty.clone(), self.world.size(ty)))
    }

    /// Each choice of values for `locals`, if they have few. The unnamed element of a type is last.
    pub fn choices(&self, locals: &[Local]) -> Option<impl Iterator<Item = Vec<Value>> + use<>> {
        let column = |local: &Local| {
            let named = self.exact.elements(&local.ty).filter(|_| !local.ty.is_composite())?;
            Some(named.into_iter().chain(self.unnamed(&local.ty)).collect_vec())
        };
        let columns: Vec<_> = locals.iter().map(column).collect::<Option<_>>()?;
        Some(columns.into_iter().multi_cartesian_product())
    }
}

fn truth(value: &Value) -> Option<bool> {
    if let Value::Bool(truth) = value { Some(*truth) } else { None }
}

/// Whether they name one entry, in the one way in which it can be named.
pub fn are_plain_keys(keys: &[Value]) -> bool {
    keys.iter().all(|key| !key.holds_map() && is_whole(key))
}

struct PartialMachine<'a> {
    evaluator: &'a PartialEvaluator<'a>,
    env: Env<'a>,
    /// Innermost last.
    locals: Vec<(Local, Value)>,
    fuel: u64,
}

impl PartialMachine<'_> {
    fn value(&mut self, expr: &Expr) -> Value {
        if self.fuel == 0 {
            return UNKNOWN;
        }
        self.fuel -= 1;
        match &expr.kind {
            ExprKind::Constant(id) if !self.evaluator.known.constants[*id] => UNKNOWN,
            ExprKind::Literal(_)
            | ExprKind::Local(_)
            | ExprKind::Constant(_)
            | ExprKind::Variable(..)
            | ExprKind::Param(..) => self.exactly(expr),
            ExprKind::Call { function, type_args, args } => {
                let (spec, values) = (self.evaluator.spec, self.values(args));
                self.call(expr, &spec.functions[*function], type_args, values)
            }
            ExprKind::Select { map, type_args, keys } => {
                let step = (type_args.clone(), self.values(keys));
                if are_plain_keys(&step.1) { self.entry(map, &step) } else { self.if_whole(expr) }
            }
            ExprKind::Update { map, type_args, keys, value } => {
                let keys = self.values(keys);
                let Some(ty) = map.ty.as_map().filter(|_| are_plain_keys(&keys)) else {
                    return self.if_whole(expr);
                };
                let mut updated = self.value(map);
                let table =
                    unknown::table_mut(self.evaluator.universe, &mut updated, ty, type_args);
                table.entries.insert(keys, self.value(value));
                updated
            }
            ExprKind::And(parts) => self.some_is(parts.iter().map(|part| (part, false)), false),
            ExprKind::Or(parts) => self.some_is(parts.iter().map(|part| (part, true)), true),
            ExprKind::Binary(BinaryOp::Implies, left, right) => {
                self.some_is([(left, false), (right, true)], true)
            }
            ExprKind::Binary(op @ (BinaryOp::Eq | BinaryOp::Ne), left, right)
                if left.ty == right.ty =>
            {
                let values = [self.value(left), self.value(right)];
                let differ =
                    !unknown::differences(&self.evaluator.exact, values.each_ref(), &left.ty)
                        .is_empty();
                let can_tell = differ || values.iter().all(is_whole);
                if can_tell { Value::Bool(differ == (*op == BinaryOp::Ne)) } else { UNKNOWN }
            }
            ExprKind::Unary(..) | ExprKind::Binary(..) => {
                let operands = expr.children().into_iter().map(|it| self.value(it)).collect();
                self.applied_to(expr, operands)
            }
            ExprKind::If(test, then, otherwise) => match truth(&self.value(test)) {
                Some(true) => self.value(then),
                Some(false) => self.value(otherwise),
                None => [then, otherwise]
                    .map(|it| self.value(it))
                    .into_iter()
                    .all_equal_value()
                    .unwrap_or(UNKNOWN),
            },
            ExprKind::Bind { type_params, .. } if !type_params.is_empty() => self.if_whole(expr),
            ExprKind::Bind { binder: Binder::Lambda, locals, body, .. } => {
                self.lambda(locals, body).unwrap_or_else(|| self.if_whole(expr))
            }
            ExprKind::Bind { .. } if self.reads_only_whole(expr) => self.exactly(expr),
            ExprKind::Bind { binder, locals, body, .. } => self
                .quantifier(*binder == Binder::Exists, locals, body)
                .map_or(UNKNOWN, Value::Bool),
        }
    }

    fn values(&mut self, exprs: &[Expr]) -> Vec<Value> {
        exprs.iter().map(|expr| self.value(expr)).collect()
    }

    fn with(&mut self, locals: &[Local], values: Vec<Value>, body: &Expr) -> Value {
        let outer = self.locals.len();
        self.locals.extend(locals.iter().cloned().zip(values));
        let value = self.value(body);
        self.locals.truncate(outer);
        value
    }

    fn exactly(&self, expr: &Expr) -> Value {
        self.evaluator
            .exact
            .value(expr, Env { locals: &self.locals, ..self.env })
            .unwrap_or(UNKNOWN)
    }

    fn if_whole(&self, expr: &Expr) -> Value {
        if self.reads_only_whole(expr) { self.exactly(expr) } else { UNKNOWN }
    }

    fn reads_only_whole(&self, expr: &Expr) -> bool {
        let is_in_doubt = |part: &Expr| match &part.kind {
            ExprKind::Variable(..) | ExprKind::Param(..) => !is_whole(&self.exactly(part)),
            ExprKind::Local(local) => {
                self.locals.iter().any(|it| it.0 == *local && !is_whole(&it.1))
            }
            _ => false,
        };
        !expr.contains(&is_in_doubt)
            && self.evaluator.known.covers(&Dependencies::of(self.evaluator.spec, expr))
    }

    /// The node of `expr`, with these values for its children.
    fn applied_to(&self, expr: &Expr, values: Vec<Value>) -> Value {
        if !values.iter().all(is_whole) {
            return UNKNOWN;
        }
        let by_zero =
            matches!(&values[..], [_, divisor] if *divisor == Value::default_of(&expr.ty));
        if by_zero
            && matches!(
                expr.kind,
                ExprKind::Binary(BinaryOp::Div | BinaryOp::Mod | BinaryOp::RealDiv, ..)
            )
        {
            return UNKNOWN;
        }
        let mut values = values.into_iter();
        self.exactly(
            &expr.map_children(|it| Expr::literal(values.next().unwrap_or(UNKNOWN), it.ty.clone())),
        )
    }

    /// `verdict` if some part has the truth paired with it, even though others are unknown.
    fn some_is<'e>(
        &mut self,
        parts: impl IntoIterator<Item = (&'e Expr, bool)>,
        verdict: bool,
    ) -> Value {
        let mut otherwise = Value::Bool(!verdict);
        for (part, decisive) in parts {
            match truth(&self.value(part)) {
                Some(truth) if truth == decisive => return Value::Bool(verdict),
                Some(_) => {}
                None => otherwise = UNKNOWN,
            }
        }
        otherwise
    }

    /// Looks through updates and lambdas, so that no map is built for the sake of one entry.
    fn entry(&mut self, map: &Expr, step: &PathStep) -> Value {
        match &map.kind {
            ExprKind::Update { map: inner, type_args, keys, value } => {
                let keys = self.values(keys);
                match (are_plain_keys(&keys), (type_args, &keys) == (&step.0, &step.1)) {
                    (false, _) => UNKNOWN,
                    (true, true) => self.value(value),
                    (true, false) => self.entry(inner, step),
                }
            }
            ExprKind::Bind { type_params, locals, body, .. } if type_params.is_empty() => {
                self.with(locals, step.1.clone(), body)
            }
            _ => map.ty.as_map().map_or(UNKNOWN, |ty| unknown::entry(&self.value(map), ty, step)),
        }
    }

    fn lambda(&mut self, locals: &[Local], body: &Expr) -> Option<Value> {
        let (mut entries, mut unnamed) = (BTreeMap::new(), Vec::new());
        for keys in self.evaluator.choices(locals)? {
            let value = self.with(locals, keys.clone(), body);
            if self.fuel == 0 {
                return Some(UNKNOWN);
            } else if keys.iter().any(|key| self.evaluator.is_unnamed(key)) {
                unnamed.push(value);
            } else {
                entries.insert(keys, value);
            }
        }
        let otherwise = match unnamed.is_empty() {
            true => Value::default_of(&body.ty),
            false => unnamed.into_iter().all_equal_value().unwrap_or(UNKNOWN),
        };
        let tables = BTreeMap::from([(Vec::new(), Table { entries, otherwise })]);
        Some(Value::Map(Arc::new(MapValue { tables })))
    }

    /// An unnamed element may not exist, so it is no witness. But it may, so it can raise doubt.
    fn quantifier(&mut self, decisive: bool, locals: &[Local], body: &Expr) -> Option<bool> {
        let mut otherwise = Some(!decisive);
        for values in self.evaluator.choices(locals)? {
            let is_named = !values.iter().any(|value| self.evaluator.is_unnamed(value));
            match truth(&self.with(locals, values, body)) {
                Some(truth) if truth == decisive && is_named => return Some(decisive),
                Some(_) => {}
                None if self.fuel == 0 => return None,
                None => otherwise = None,
            }
        }
        otherwise
    }

    fn call(
        &mut self,
        call: &Expr,
        function: &Function,
        types: &[Type],
        args: Vec<Value>,
    ) -> Value {
        match (function.member, &function.definition) {
            (Some(member), _) => self.member(call, member, args).unwrap_or(UNKNOWN),
            (_, Definition::Body(body)) => {
                let types = function.type_params.iter().cloned().zip(types.to_vec()).collect_vec();
                let body = if types.is_empty() { body } else { &substitute(body, &types, &[]) };
                self.with(&function.params, args, body)
            }
            (_, Definition::Recursive(body)) => {
                let needs = Dependencies::of(self.evaluator.spec, body);
                if self.evaluator.known.covers(&needs) {
                    self.applied_to(call, args)
                } else {
                    UNKNOWN
                }
            }
            (_, Definition::Sum) if !self.counts_unnamed_keys(call, &args) => {
                self.applied_to(call, args)
            }
            _ => UNKNOWN,
        }
    }

    /// Whether a sum depends on how many keys there are that the log has not named.
    fn counts_unnamed_keys(&self, sum: &Expr, args: &[Value]) -> bool {
        let Some(ty) = sum.children().first().and_then(|map| map.ty.as_map()) else { return true };
        let Some(key) = ty.keys.first().and_then(|key| self.evaluator.unnamed(key)) else {
            return false;
        };
        let step = (Vec::new(), vec![key]);
        args.iter().any(|map| unknown::entry(map, ty, &step) != Value::default_of(&ty.value))
    }

    /// A value of a datatype whose constructor is known may still have unknown fields.
    fn member(&self, call: &Expr, member: Member, mut args: Vec<Value>) -> Option<Value> {
        if let Member::Primitive(Primitive::Construct(constructor)) = member {
            return Some(call.ty.as_datatype()?.value(constructor, args));
        }
        let datatype = call.children().first()?.ty.as_datatype()?.clone();
        let layout = &datatype.layout;
        if is_unknown(args.first()?) && layout.constructors.len() == 1 {
            args[0] = datatype.value(0, vec![UNKNOWN; layout.fields.len()]);
        }
        let Value::Data(data) = &args[0] else { return None };
        let position = |field: usize| {
            let own = &layout.fields[layout.fields_of(data.constructor)];
            own.iter().position(|it| it.name == layout.fields[field].name)
        };
        match member {
            Member::Primitive(Primitive::Test(wanted)) => {
                Some(Value::Bool(data.constructor == wanted))
            }
            Member::Primitive(Primitive::Stored(field)) | Member::Read(field) => {
                Some(data.fields[position(field)?].clone())
            }
            Member::Update(field) => {
                let mut fields = data.fields.clone();
                if let Some(at) = position(field) {
                    fields[at] = args.get(1)?.clone();
                }
                Some(datatype.value(data.constructor, fields))
            }
            Member::Primitive(Primitive::Construct(_)) | Member::Absent => None,
        }
    }
}
