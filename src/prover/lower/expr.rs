//! Typed expressions as templates.

use super::{Lowered, Lowerer, MAX_KEYS, Unsupported};
use crate::prover::logic::{Head, Root, Route, Sort, Store, Symbol, Term};
use crate::spec::{
    BinaryOp, Binder, ConstantId, Definition, Expr, ExprKind, FunctionId, Local, Substitution,
    Time, Type, TypeVar, UnaryOp, VariableId,
};

#[derive(Default)]
pub(super) struct Env {
    pub locals: Vec<(Local, Term)>,
    pub types: Substitution,
    /// Whether the result depends on the query at hand.
    uses_query: bool,
}

impl Env {
    fn ground(&self, types: &[Type]) -> Vec<Type> {
        types.iter().map(|ty| ty.substitute(&self.types)).collect()
    }
}

pub(super) fn instance_name(name: &str, type_args: &[Type]) -> String {
    type_args.iter().fold(name.to_owned(), |name, ty| format!("{name}/{ty}"))
}

impl Lowerer {
    pub fn template(&mut self, expr: &Expr) -> Lowered<Term> {
        if let Some(&known) = self.templates.get(expr) {
            return Ok(known);
        }
        let mut env = Env::default();
        let term = self.lower(expr, &mut env)?;
        if !env.uses_query {
            self.templates.insert(expr.clone(), term);
        }
        Ok(term)
    }

    pub(super) fn constant(&mut self, id: ConstantId) -> Term {
        let constant = &self.spec.constants[id];
        let sort = self.store.sort_of(&constant.ty);
        let term = self.store.unknown(
            &Root::Constant { id, unique: constant.unique && constant.ty.as_datatype().is_none() },
            &constant.name,
            &[],
            sort,
        );
        self.fix_world(term)
    }

    pub(super) fn query_local(&mut self, index: usize) -> Term {
        let local = &self.query_locals[index];
        let sort = self.store.sort_of(&local.ty);
        self.store.unknown(&Root::Local(index, sort), &format!("{}@any", local.name), &[], sort)
    }

    /// The placeholder for one leaf of a variable.
    pub(super) fn placeholder(&mut self, id: VariableId, time: Time, leaf: usize) -> Symbol {
        let sort = self.store.sort_of(&self.spec.variables[id].ty);
        let name = self.placeholder_name(id, time);
        self.store.leaf_symbol(&Root::Variable(id, time), &name, &[], sort, leaf)
    }

    fn placeholder_name(&self, id: VariableId, time: Time) -> String {
        format!(
            "{}@{}",
            self.spec.variables[id].name,
            if time == Time::Old { "old" } else { "new" }
        )
    }

    fn lower_all(&mut self, exprs: &[Expr], env: &mut Env) -> Lowered<Vec<Term>> {
        exprs.iter().map(|expr| self.lower(expr, env)).collect()
    }

    fn sort_in(&mut self, ty: &Type, env: &Env) -> Sort {
        self.store.sort_of(&ty.substitute(&env.types))
    }

    pub(super) fn lower(&mut self, expr: &Expr, env: &mut Env) -> Lowered<Term> {
        let levels = std::iter::successors(expr.ty.as_map(), |map| map.value.as_map());
        let keys = levels.map(|map| map.keys.len()).sum();
        if keys > MAX_KEYS {
            return Err(Unsupported::TooManyKeys(keys));
        }
        Ok(match &expr.kind {
            ExprKind::Literal(value) => {
                let sort = self.sort_in(&expr.ty, env);
                self.store.literal(value, sort)
            }
            ExprKind::Local(local) => self.local(local, env)?,
            ExprKind::Constant(id) => self.constant(*id),
            ExprKind::Variable(id, time) => {
                let sort = self.sort_in(&expr.ty, env);
                let name = self.placeholder_name(*id, *time);
                self.store.unknown(&Root::Variable(*id, *time), &name, &[], sort)
            }
            ExprKind::Param(side, index) => {
                let sort = self.sort_in(&expr.ty, env);
                self.store.unknown(
                    &Root::Param(*side, *index, sort),
                    &format!("param{index}@{side:?}"),
                    &[],
                    sort,
                )
            }
            ExprKind::Call { function, type_args, args } => {
                let args = self.lower_all(args, env)?;
                self.call(*function, env.ground(type_args), args)?
            }
            ExprKind::Select { map, type_args, keys } => {
                let (base, keys) = (self.lower(map, env)?, self.lower_all(keys, env)?);
                let entry = self.store.select(base, &env.ground(type_args), &keys);
                entry.ok_or_else(|| Unsupported::Instance(map.ty.clone()))?
            }
            ExprKind::Update { map, type_args, keys, value } => {
                let (base, keys, value) =
                    (self.lower(map, env)?, self.lower_all(keys, env)?, self.lower(value, env)?);
                let updated = self.store.update(base, &env.ground(type_args), &keys, value);
                updated.ok_or_else(|| Unsupported::Instance(map.ty.clone()))?
            }
            ExprKind::Unary(op, operand) => {
                let operand = self.lower(operand, env)?;
                match op {
                    UnaryOp::Not => self.store.not(operand),
                    UnaryOp::Negate => self.store.negate(operand),
                    UnaryOp::ToInt => self.store.floor(operand),
                    UnaryOp::ToReal => self.store.as_real(operand),
                }
            }
            ExprKind::Binary(op, left, right) => {
                let (left, right) = (self.lower(left, env)?, self.lower(right, env)?);
                let right = if *op == BinaryOp::Implies { self.under(left, right) } else { right };
                let term = binary(&mut self.store, *op, left, right);
                if matches!(op, BinaryOp::Div | BinaryOp::Mod | BinaryOp::RealDiv) {
                    self.fix_world(term)
                } else {
                    term
                }
            }
            ExprKind::And(parts) => {
                let parts = self.lower_all(parts, env)?;
                self.conjunction(parts)
            }
            ExprKind::Or(parts) => {
                let parts = self.lower_all(parts, env)?;
                self.store.or(parts)
            }
            ExprKind::If(condition, then, otherwise) => {
                let (condition, then) = (self.lower(condition, env)?, self.lower(then, env)?);
                let otherwise = self.lower(otherwise, env)?;
                self.store.ite(condition, then, otherwise)
            }
            ExprKind::Bind { binder: Binder::Lambda, type_params, locals, body } => {
                self.lambda(expr, type_params, locals, body, env)?
            }
            ExprKind::Bind { binder, type_params, locals, body } => {
                self.quantifier(*binder == Binder::Exists, type_params, locals, body, env)?
            }
        })
    }

    fn local(&mut self, local: &Local, env: &mut Env) -> Lowered<Term> {
        if let Some((_, value)) = env.locals.iter().rev().find(|(bound, _)| bound == local) {
            return Ok(*value);
        }
        let index = self.query_locals.iter().position(|free| free == local);
        env.uses_query = true;
        Ok(self.query_local(index.ok_or_else(|| Unsupported::Unbound(local.name.clone()))?))
    }

    /// Lowers `body` at one choice of types, with new free variables for `locals`.
    fn open(
        &mut self,
        types: impl Iterator<Item = (TypeVar, Type)>,
        locals: &[Local],
        body: &Expr,
        env: &mut Env,
    ) -> Lowered<(Vec<Term>, Term)> {
        let (outer_types, outer_locals) = (env.types.len(), env.locals.len());
        env.types.extend(types);
        let sorts: Vec<Sort> = locals.iter().map(|local| self.sort_in(&local.ty, env)).collect();
        let variables = self.store.frees(&sorts);
        env.locals.extend(locals.iter().cloned().zip(variables.iter().copied()));
        let body = self.lower(body, env)?;
        env.types.truncate(outer_types);
        env.locals.truncate(outer_locals);
        Ok((variables, body))
    }

    fn quantifier(
        &mut self,
        existential: bool,
        params: &[TypeVar],
        locals: &[Local],
        body: &Expr,
        env: &mut Env,
    ) -> Lowered<Term> {
        let bound: Vec<Type> = locals.iter().map(|local| local.ty.substitute(&env.types)).collect();
        let mut instances = Vec::new();
        for instance in self.store.universe().instances(params, &bound) {
            let (variables, body) =
                self.open(params.iter().cloned().zip(instance), locals, body, env)?;
            instances.push(if existential {
                self.store.exists(&variables, body)
            } else {
                self.store.forall(&variables, body)
            });
        }
        let expansion =
            if existential { self.store.or(instances) } else { self.store.and(instances) };
        Ok(self.store.over_types(params.len() as u32, existential, expansion))
    }

    fn lambda(
        &mut self,
        whole: &Expr,
        params: &[TypeVar],
        locals: &[Local],
        body: &Expr,
        env: &mut Env,
    ) -> Lowered<Term> {
        let ty = whole.ty.substitute(&env.types);
        let unsupported = || Unsupported::Instance(ty.clone());
        let (map, mut lambdas) = (ty.as_map().ok_or_else(unsupported)?, Vec::new());
        for instance in self.store.universe().map_instances(map) {
            let (keys, value) = map.open(&instance);
            let mut types = Substitution::new();
            for (generic, ground) in locals
                .iter()
                .map(|local| &local.ty)
                .chain([&body.ty])
                .zip(keys.iter().chain([&value]))
            {
                match_type(generic, ground, params, &mut types);
            }
            let (variables, entry) = self.open(types.into_iter(), locals, body, env)?;
            for leaf in 0..self.store.leaves(self.store.sort(entry)).len() {
                let inner = self.store.leaf_of(entry, leaf);
                lambdas.push(self.store.lambda(&variables, inner));
            }
        }
        let sort = self.store.sort_of(&ty);
        Ok(self.store.pack(sort, &lambdas))
    }

    fn call(&mut self, id: FunctionId, type_args: Vec<Type>, args: Vec<Term>) -> Lowered<Term> {
        let key = (id, type_args, args);
        if let Some(&known) = self.calls.get(&key) {
            return Ok(known);
        }
        let (spec, (_, type_args, args)) = (self.spec.clone(), &key);
        let function = &spec.functions[id];
        let types: Substitution =
            function.type_params.iter().cloned().zip(type_args.iter().cloned()).collect();
        let result = self.store.sort_of(&function.result.substitute(&types));
        let term = match &function.definition {
            Definition::Body(body) => self.inline(id, body, types, args)?,
            Definition::Recursive(_) => return self.call_recursive(id, type_args, args, result),
            Definition::Open => {
                let name = format!("{}!fn", instance_name(&function.name, type_args));
                let term =
                    self.store.unknown(&Root::Function(id, type_args.clone()), &name, args, result);
                self.fix_world(term)
            }
            Definition::Primitive(primitive) => self.primitive(*primitive, args, result),
            Definition::Sum => {
                let keys = self.store.leaves(self.store.sort(args[0]))[0].keys();
                if !self.store.is_opaque(keys[0]) && keys[0] != Sort::BOOL {
                    return Err(Unsupported::InfiniteSum(self.store.type_of(keys[0]).clone()));
                }
                let key = self.store.free(keys[0]);
                let entry = self.store.select_leaf(args[0], 0, &[key]);
                self.store.sum(key, entry, &[])
            }
        };
        self.calls.insert(key, term);
        Ok(term)
    }

    pub(super) fn inline(
        &mut self,
        id: FunctionId,
        body: &Expr,
        types: Substitution,
        args: &[Term],
    ) -> Lowered<Term> {
        let locals =
            self.spec.functions[id].params.iter().cloned().zip(args.iter().copied()).collect();
        self.lower(body, &mut Env { locals, types, uses_query: false })
    }

    /// `term` with the constants and the open functions of the fixed world filled in.
    fn fix_world(&mut self, term: Term) -> Term {
        let (Some(world), spec) = (&self.world, &self.spec) else { return term };
        let mut definition = |store: &mut Store, symbol: Symbol| {
            let info = store.symbol(symbol).clone();
            let (table, result) = match &info.root {
                Root::Constant { id, .. } => {
                    let sort = store.sort_of(&spec.constants[*id].ty);
                    let value = store.literal(world.constants.get(*id)?, sort);
                    return Some(store.leaf_of(value, info.leaf));
                }
                Root::Function(id, type_args) => {
                    let function = &spec.functions[*id];
                    let types: Substitution = function
                        .type_params
                        .iter()
                        .cloned()
                        .zip(type_args.iter().cloned())
                        .collect();
                    let result = store.sort_of(&function.result.substitute(&types));
                    let table = world.functions.get(&(*id, type_args.clone()));
                    if let Some(table) = table.filter(|_| function.params.is_empty()) {
                        let value = store.literal(
                            table.entries.values().next().unwrap_or(&table.otherwise),
                            result,
                        );
                        return Some(store.leaf_of(value, info.leaf));
                    }
                    (table, result)
                }
                Root::ByZero(op) => (
                    world.by_zero.iter().find(|(of, _)| of == op).map(|(_, table)| table),
                    info.result,
                ),
                _ => return None,
            };
            let (keys, leaves) = (store.frees(&info.levels.concat()), store.leaves(result));
            let route = Route::to(&leaves[info.leaf]);
            let entry = match table {
                Some(table) => store.table_entry(table, route, &info.levels, &keys, info.result),
                None => store.default_of(info.result),
            };
            Some(store.lambda(&keys, entry))
        };
        self.store.define(term, &mut definition)
    }
}

/// Finds the `params` at which `generic` is `ground`.
fn match_type(generic: &Type, ground: &Type, params: &[TypeVar], found: &mut Substitution) {
    match generic {
        Type::Var(var) if params.contains(var) => found.push((var.clone(), ground.clone())),
        _ => generic
            .parts()
            .zip(ground.parts())
            .for_each(|(generic, ground)| match_type(generic, ground, params, found)),
    }
}

fn binary(store: &mut Store, op: BinaryOp, left: Term, right: Term) -> Term {
    match op {
        BinaryOp::Iff | BinaryOp::Eq => store.eq(left, right),
        BinaryOp::Ne => {
            let same = store.eq(left, right);
            store.not(same)
        }
        BinaryOp::Implies => store.implies(left, right),
        BinaryOp::Lt => store.lt(left, right),
        BinaryOp::Le => store.le(left, right),
        BinaryOp::Gt => store.lt(right, left),
        BinaryOp::Ge => store.le(right, left),
        BinaryOp::Add => store.add(&[left, right]),
        BinaryOp::Sub => store.sub(left, right),
        BinaryOp::Mul => store.mul(left, right),
        BinaryOp::Div => divide(store, op, Head::Div, left, right),
        BinaryOp::Mod => divide(store, op, Head::Mod, left, right),
        BinaryOp::RealDiv => divide(store, op, Head::RealDiv, left, right),
    }
}

/// Division by zero is a function of our own, so that a model says what it gives.
fn divide(store: &mut Store, op: BinaryOp, head: Head, dividend: Term, divisor: Term) -> Term {
    let sort = store.sort(dividend);
    let zero = store.zero(sort);
    let (is_zero, quotient) = (store.eq(divisor, zero), store.divide(head, dividend, divisor));
    let unspecified =
        store.unknown(&Root::ByZero(op), &format!("{op:?}!by!zero"), &[dividend], sort);
    store.ite(is_zero, unspecified, quotient)
}
