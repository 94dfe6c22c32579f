//! Quantifiers and lambdas: going through the values of bound variables.

mod numbers;
mod shape;

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::sync::Arc;

use itertools::Itertools;

use super::Undecided;
use super::crowd::Held;
use super::machine::Machine;
use super::maps::constant_table;
use crate::spec::{Binder, Expr, ExprKind, Local, MapValue, Table, Type, TypeVar, Value, rewrite};

/// The most that is spent on looking for a witness among values that are not all there are.
const GUESSING_FUEL: u64 = 50_000;
/// What one question to the oracle costs, so that a loop cannot ask without end.
const ORACLE_FUEL: usize = 5_000;
/// The most keys of a type with crowds that a lambda's table lists one by one.
const MAX_SPELLED_OUT: u32 = 20_000;

/// The parts of a quantifier or a lambda.
#[derive(Clone, Copy)]
pub(super) struct Binding<'e> {
    pub type_params: &'e [TypeVar],
    pub locals: &'e [Local],
    pub body: &'e Expr,
    /// Whether to list each integer of a short range, where one would do for them all.
    pub spell_out: bool,
}

impl Binding<'_> {
    pub fn of(expr: &Expr) -> Result<Binding<'_>, Undecided> {
        match &expr.kind {
            ExprKind::Bind { type_params, locals, body, .. } => {
                Ok(Binding { type_params, locals, body, spell_out: false })
            }
            _ => Err(Undecided::IllFormed),
        }
    }
}

/// How a walk through a binding's instances ended.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Walk {
    Stopped,
    /// Every instance behaves like one that was visited.
    Complete,
    Partial(Undecided),
}

impl Walk {
    fn then(self, next: Walk) -> Walk {
        if next == Walk::Stopped || self == Walk::Complete { next } else { self }
    }
}

pub(super) type Visit<'v, 'a> = &'v mut dyn FnMut(&mut Machine<'a>) -> ControlFlow<()>;

/// A value to try for a bound variable.
struct TrialValue {
    value: Value,
    stands_for_many: bool,
}

/// The values to try for a bound variable, and why they may not be enough.
struct Domain {
    samples: Box<dyn Iterator<Item = TrialValue>>,
    doubt: Option<Undecided>,
}

impl Domain {
    fn of(values: impl IntoIterator<Item = Value> + 'static, doubt: Option<Undecided>) -> Domain {
        let samples = values.into_iter().map(|value| TrialValue { value, stands_for_many: false });
        Domain { samples: Box::new(samples), doubt }
    }
}

impl<'a> Machine<'a> {
    pub fn quantifier(&mut self, expr: &Expr) -> Result<bool, Undecided> {
        let binding = Binding::of(expr)?;
        let decisive = matches!(expr.kind, ExprKind::Bind { binder: Binder::Exists, .. });
        let mut doubt = None;
        let walk = self.each_instance(binding, &mut |machine| match machine.holds(binding.body) {
            Ok(truth) if truth == decisive => ControlFlow::Break(()),
            answer => {
                doubt = doubt.or(answer.err());
                ControlFlow::Continue(())
            }
        });
        match walk {
            Walk::Stopped => Ok(decisive),
            Walk::Complete if self.misses_types(binding) => Err(Undecided::Types),
            Walk::Complete => doubt.map_or(Ok(!decisive), Err),
            Walk::Partial(reason) => self.ask_oracle(expr).ok_or(reason),
        }
    }

    /// Calls `visit` with the variables bound in each way that matters to the body.
    pub fn each_instance(&mut self, binding: Binding, visit: Visit<'_, 'a>) -> Walk {
        let mut walk = Walk::Complete;
        for types in self.type_instances(binding) {
            walk = walk.then(self.each_at(binding, &types, visit));
            if walk == Walk::Stopped {
                break;
            }
        }
        walk
    }

    /// Whether a type that the spec never names may differ from all the instances.
    fn misses_types(&self, binding: Binding) -> bool {
        let universe = self.evaluator.universe;
        let is_over_maps = |local: &Local| {
            local.ty.as_map().is_some() && universe.has_stand_in(&self.ground(&local.ty))
        };
        !universe.covers_all_types(self.evaluator.world)
            && (self.type_instances(binding).iter().flatten().any(|ty| universe.has_stand_in(ty))
                || binding.locals.iter().any(is_over_maps))
    }

    fn type_instances(&self, binding: Binding) -> Vec<Vec<Type>> {
        if binding.type_params.is_empty() {
            return vec![Vec::new()];
        }
        // In a recursive function, an outer call may have bound these very parameters.
        let outer = self.types.iter().filter(|(var, _)| !binding.type_params.contains(var));
        let outer = outer.cloned().collect_vec();
        let bound = binding.locals.iter().map(|local| local.ty.substitute(&outer)).collect_vec();
        self.evaluator.universe.instances(binding.type_params, &bound)
    }

    fn each_at(&mut self, binding: Binding, types: &[Type], visit: Visit<'_, 'a>) -> Walk {
        self.with((binding.type_params, types), (&[], Vec::new()), |machine| {
            // Numbers go last: the more is known, the fewer of them matter.
            let mut locals = binding.locals.iter().collect_vec();
            locals.sort_by_key(|local| machine.ground(&local.ty).is_number());
            machine.bind_each(&locals, binding, visit)
        })
    }

    fn bind_each(&mut self, locals: &[&Local], binding: Binding, visit: Visit<'_, 'a>) -> Walk {
        let Some((&local, rest)) = locals.split_first() else {
            return if visit(self).is_break() { Walk::Stopped } else { Walk::Complete };
        };
        let Domain { samples, doubt } = self.domain(local, rest, binding);
        let was_guessing = self.guessing;
        let reserve = if doubt.is_some() { self.fuel.saturating_sub(GUESSING_FUEL) } else { 0 };
        self.guessing |= doubt.is_some();
        self.fuel -= reserve;
        let mut walk = doubt.map_or(Walk::Complete, Walk::Partial);
        for sample in samples {
            if let Err(reason) = self.enter() {
                walk = walk.then(Walk::Partial(reason));
                break;
            }
            let stand_ins = self.stand_ins.len();
            self.stand_ins.extend(sample.stands_for_many.then(|| local.clone()));
            self.locals.push((local.clone(), sample.value));
            walk = walk.then(self.bind_each(rest, binding, visit));
            self.locals.pop();
            self.stand_ins.truncate(stand_ins);
            self.leave();
            if walk == Walk::Stopped {
                break;
            }
        }
        self.fuel += reserve;
        self.guessing = was_guessing;
        walk
    }

    fn domain(&mut self, local: &Local, rest: &[&Local], binding: Binding) -> Domain {
        let ty = self.ground(&local.ty).into_owned();
        if let Some(values) = self.touched_by_effect(local, &ty) {
            return Domain::of(values, None);
        }
        let world = self.evaluator.world;
        let is_spelled_out = binding.spell_out && world.size(&ty) <= MAX_SPELLED_OUT;
        if !world.crowds_of(&ty).is_empty() && !is_spelled_out {
            return self.domain_with_crowds(ty, binding.body);
        }
        if ty.is_opaque() {
            let indices = 0..self.evaluator.world.size(&ty);
            return Domain::of(indices.map(move |at| Value::Element(ty.clone(), at)), None);
        }
        if ty.is_number() {
            return numbers::representatives(self, local, rest, binding);
        }
        match self.evaluator.elements(&ty) {
            // Listing them is work, even if the first one settles the matter.
            Some(values) if self.spend(values.len()).is_ok() => Domain::of(values, None),
            Some(_) => Domain::of([], Some(Undecided::TooLong)),
            None => Domain::of(self.maps_at_hand(&ty, binding.body), Some(Undecided::Maps)),
        }
    }

    fn domain_with_crowds(&mut self, ty: Type, body: &Expr) -> Domain {
        let Ok((held, other)) = self.distinguished(&ty, body) else {
            return Domain::of([], Some(Undecided::TooLong));
        };
        let samples = held.into_iter().chain(other).map(move |index| TrialValue {
            value: Value::Element(ty.clone(), index),
            stands_for_many: Some(index) == other,
        });
        Domain { samples: Box::new(samples), doubt: None }
    }

    /// Whether `value` holds an element that one of these variables has in the place of many.
    fn holds_stand_in(&self, value: &Value, stand_ins: &[Local]) -> bool {
        self.locals.iter().filter(|(local, _)| stand_ins.contains(local)).any(|(_, stand_in)| {
            let Value::Element(ty, index) = stand_in else { return false };
            let mut held = Held::new(ty);
            held.note(value);
            held.indices.contains(index)
        })
    }

    /// The maps of a type that the states, the world and `body` hold, and a few constant ones.
    fn maps_at_hand(&mut self, ty: &Type, body: &Expr) -> Vec<Value> {
        let (spec, world) = (self.evaluator.spec, self.evaluator.world);
        let mut found = vec![Value::default_of(ty)];
        for state in [self.env.now, self.env.old] {
            let typed = spec.variables.iter().zip(state).filter(|(variable, _)| variable.ty == *ty);
            found.extend(typed.map(|(_, value)| value.clone()));
        }
        let keys = world.functions.values().flat_map(|table| table.entries.keys().flatten());
        let mut mentioned = Vec::new();
        body.walk(&mut |part| mentioned.extend((*self.ground(&part.ty) == *ty).then_some(part)));
        found.extend(mentioned.into_iter().filter_map(|part| self.value(part).ok()));
        found.extend(keys.chain(&world.constants).filter(|v| self.evaluator.fits(v, ty)).cloned());
        if let Some(map) = ty.as_map().filter(|map| map.params == 0) {
            let entries = match map.value {
                Type::Bool => vec![Value::Bool(true)],
                Type::Int => vec![Value::Int(1.into()), Value::Int((-1).into())],
                _ => Vec::new(),
            };
            let tables = entries.into_iter().map(|entry| [(Vec::new(), constant_table(entry))]);
            found.extend(
                tables.map(|table| Value::Map(Arc::new(MapValue { tables: table.into() }))),
            );
        }
        found.into_iter().unique().collect()
    }

    pub fn lambda(&mut self, expr: &Expr) -> Result<Value, Undecided> {
        let binding = Binding::of(expr)?;
        if self.misses_types(binding) {
            return Err(Undecided::Types);
        }
        let ty = self.ground(&expr.ty);
        let mut tables = BTreeMap::new();
        for types in self.evaluator.instances_of(ty.as_map().ok_or(Undecided::IllFormed)?) {
            let table = match self.tabulate(binding, &types) {
                Err(Undecided::Lambda) => {
                    self.tabulate(Binding { spell_out: true, ..binding }, &types)
                }
                table => table,
            };
            tables.insert(types, table?);
        }
        Ok(Value::Map(Arc::new(MapValue { tables })))
    }

    /// A table has one `otherwise`, so all the keys that stand for many must agree.
    fn tabulate(&mut self, binding: Binding, types: &[Type]) -> Result<Table, Undecided> {
        let outer_stand_ins = self.stand_ins.len();
        let key = binding.locals.iter().map(Local::expr).collect_vec();
        let (mut entries, mut otherwise, mut failure) = (BTreeMap::new(), None, None);
        let mut record = |machine: &mut Machine| {
            let value = machine.value(binding.body)?;
            if machine.stand_ins.len() == outer_stand_ins {
                entries.insert(machine.values(&key)?, value);
                return Ok(());
            }
            if machine.holds_stand_in(&value, &machine.stand_ins[outer_stand_ins..]) {
                return Err(Undecided::Lambda);
            }
            let usual = otherwise.get_or_insert_with(|| value.clone());
            let agrees = machine.equal(usual, &value, &machine.ground(&binding.body.ty))?;
            if agrees { Ok(()) } else { Err(Undecided::Lambda) }
        };
        let walk = self.each_at(binding, types, &mut |machine| {
            failure = record(machine).err();
            if failure.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        match walk {
            Walk::Complete => {}
            Walk::Partial(reason @ (Undecided::TooDeep | Undecided::TooLong)) => {
                return Err(reason);
            }
            _ => return Err(failure.unwrap_or(Undecided::Lambda)),
        }
        let otherwise = otherwise.or_else(|| entries.values().next().cloned());
        let otherwise = otherwise.ok_or(Undecided::IllFormed)?;
        entries.retain(|_, value| *value != otherwise);
        Ok(Table { entries, otherwise })
    }

    pub fn ask_oracle(&mut self, expr: &Expr) -> Option<bool> {
        let oracle = self.evaluator.oracle.filter(|_| !self.guessing)?;
        self.spend(ORACLE_FUEL).ok()?;
        let grounded = rewrite::substitute(expr, &self.types, &[]);
        let inlined = rewrite::inline(self.evaluator.spec, &grounded, &|_| true);
        // The oracle knows no more types than this does. A call that is left may hide anything.
        let may_miss_types = |part: &Expr| match &part.kind {
            ExprKind::Bind { type_params, locals, .. } => {
                let has_stand_in = |local: &Local| self.evaluator.universe.has_stand_in(&local.ty);
                !type_params.is_empty() || locals.iter().any(has_stand_in)
            }
            ExprKind::Call { function, .. } => {
                self.evaluator.spec.functions[*function].body().is_some()
            }
            _ => false,
        };
        if !self.evaluator.universe.covers_all_types(self.evaluator.world)
            && inlined.contains(&may_miss_types)
        {
            return None;
        }
        let is_omitted = |part: &Expr| {
            let world = self.evaluator.world;
            matches!(part.kind, ExprKind::Call { function, .. } if world.omits_function(function))
        };
        if inlined.contains(&is_omitted) {
            return None;
        }
        oracle(&self.close(&inlined, &mut Vec::new()).ok()?)
    }

    /// `expr` with a literal for each name that is not `bound` inside the question.
    fn close(&mut self, expr: &Expr, bound: &mut Vec<Local>) -> Result<Expr, Undecided> {
        match &expr.kind {
            ExprKind::Local(local) if bound.contains(local) => return Ok(expr.clone()),
            ExprKind::Local(_)
            | ExprKind::Constant(_)
            | ExprKind::Variable(..)
            | ExprKind::Param(..) => return Ok(Expr::literal(self.value(expr)?, expr.ty.clone())),
            ExprKind::Bind { locals, .. } => bound.extend(locals.iter().cloned()),
            _ => {}
        }
        let mut failure = None;
        let closed = expr.map_children(|child| {
            self.close(child, bound).unwrap_or_else(|reason| {
                failure = Some(reason);
                child.clone()
            })
        });
        failure.map_or(Ok(closed), Err)
    }
}
