//! An effect as writes to single entries, so that it leaves what is known of the others alone.

use itertools::Itertools;

use super::evaluator::{PartialEvaluator, are_plain_keys};
use super::unknown::{self, PathStep, UNKNOWN};
use crate::assist::interpreter::with_call;
use crate::spec::effect::{Assignment, GuardedEffect, Place, Region};
use crate::spec::eval::Env;
use crate::spec::rewrite::{inline, substitute_one};
use crate::spec::{
    Binder, Expr, ExprKind, Local, Operation, Spec, State, Time, Type, UnaryOp, Value, VariableId,
};

/// Past this many, a value is written whole.
const MAX_WRITES: usize = 256;

#[derive(Default)]
pub struct EntryWrites {
    /// All read the old state. A later one overrides an earlier.
    assignments: Vec<Assignment>,
    /// The variables that may change elsewhere too.
    pub loose: Vec<VariableId>,
}

/// One write, with its keys and its value worked out.
struct Change {
    variable: VariableId,
    path: Vec<PathStep>,
    value: Value,
    is_certain: bool,
}

impl EntryWrites {
    /// `is_complete` says whether the effect has only one outcome.
    pub fn of(spec: &Spec, operation: &Operation, is_complete: bool) -> EntryWrites {
        let ensures = operation.ensures.iter().map(|clause| inline(spec, clause, &|_| true));
        let operation = Operation { ensures: ensures.collect(), ..operation.clone() };
        let effect = GuardedEffect::of(spec, &operation);
        let mut writes = EntryWrites::default();
        for &variable in &operation.modifies {
            let definitions = effect.assignments_to(variable);
            let definitions = definitions.filter(|it| it.is_definition(&operation.modifies));
            let definitions = definitions.collect_vec();
            let is_total = |Assignment { target, .. }: &&&Assignment| {
                target.place.path.is_empty() && target.guards.is_empty() && target.bound.is_empty()
            };
            if let Some(total) = definitions.iter().find(is_total) {
                writes.add(total.target.clone(), &total.value, false);
                continue;
            }
            if !is_complete || new_mentions(&operation.ensures, variable) > definitions.len() {
                writes.loose.push(variable);
            }
            definitions.iter().for_each(|it| writes.add(it.target.clone(), &it.value, false));
        }
        writes
    }

    /// What one equation says of the `wanted` variables. All else stays as it is.
    pub fn of_fact(spec: &Spec, fact: Expr, wanted: impl Fn(VariableId) -> bool) -> EntryWrites {
        let mut writes = EntryWrites::default();
        let Some(any) = spec.operations.first() else { return writes };
        let modifies = spec.variables.keys().collect_vec();
        let setter = Operation { ensures: vec![fact], modifies, ..any.clone() };
        for assignment in GuardedEffect::of(spec, &setter).assignments {
            if assignment.is_definition(&setter.modifies)
                && wanted(assignment.target.place.variable)
            {
                writes.add(assignment.target, &assignment.value, false);
            }
        }
        EntryWrites { loose: Vec::new(), ..writes }
    }

    /// Takes a write apart. Unless it `overrides` another, writing the old value is no write.
    fn add(&mut self, target: Region, value: &Expr, overrides: bool) {
        let old = target.place.expr.read_at(Time::Old);
        let is_old = |value: &Expr| value.read_at(Time::Old).is_identical_to(&old);
        let guarded = |guard: Expr| Region {
            guards: [&target.guards[..], &[guard]].concat(),
            ..target.clone()
        };
        let at = |type_args: &[Type], keys: Vec<Expr>| {
            let place = Place::of(&target.place.expr.select(type_args.to_vec(), keys)?)?;
            Some(Region { place, ..target.clone() })
        };
        let others = |parts: &[Expr]| parts.iter().filter(|it| !is_old(it)).cloned().collect_vec();
        match &value.kind {
            _ if is_old(value) && !overrides => {}
            _ if self.assignments.len() > MAX_WRITES => self.push(target, value),
            ExprKind::If(test, then, otherwise) => {
                self.add(guarded(test.clone()), then, overrides);
                self.add(guarded(test.opposite()), otherwise, overrides);
            }
            ExprKind::Or(parts) if !overrides && parts.iter().any(is_old) => {
                self.push(guarded(Expr::any(others(parts))), &Expr::bool(true));
            }
            ExprKind::And(parts) if !overrides && parts.iter().any(is_old) => {
                self.push(guarded(Expr::all(others(parts)).opposite()), &Expr::bool(false));
            }
            ExprKind::Update { map, type_args, keys, value: new } => {
                let Some(entry) = at(type_args, keys.clone()) else {
                    return self.push(target, value);
                };
                let earlier = self.assignments.len();
                self.add(target.clone(), map, overrides);
                self.add(entry, new, overrides || self.assignments.len() > earlier);
            }
            ExprKind::Bind { binder: Binder::Lambda, type_params, locals, body }
                if type_params.is_empty() && locals.iter().all(has_few_values) =>
            {
                let keys = locals.iter().map(Local::expr).collect();
                let Some(mut entry) = at(&[], keys) else { return self.push(target, value) };
                entry.bound.extend(locals.iter().cloned());
                self.add(entry, body, overrides);
            }
            _ => self.push(target, value),
        }
    }

    fn push(&mut self, mut target: Region, value: &Expr) {
        let mut value = value.clone();
        while let Some((local, key)) = pinned_key(&target) {
            let pin = |expr: &Expr| substitute_one(expr, &local, &key);
            let Some(place) = Place::of(&pin(&target.place.expr)) else { break };
            target.bound.retain(|it| *it != local);
            target.guards = target.guards.iter().map(pin).collect();
            (target.place, value) = (place, pin(&value));
        }
        if target.type_params.is_empty() && target.bound.iter().all(has_few_values) {
            self.assignments.push(Assignment { target, value });
        } else {
            self.loose.push(target.place.variable);
        }
    }

    /// Gives the variables in which it may have left something unknown.
    pub fn apply(
        &self,
        evaluator: &PartialEvaluator,
        state: &mut State,
        arguments: &[Value],
    ) -> Vec<VariableId> {
        let env = with_call(state, arguments);
        let changes = self.assignments.iter().flat_map(|it| changes(evaluator, it, env));
        let changes = changes.collect_vec();
        let mut in_doubt = self.loose.clone();
        in_doubt.iter().for_each(|&variable| state[variable] = UNKNOWN);
        for change in changes {
            let (variable, ty) = (change.variable, &evaluator.spec.variables[change.variable].ty);
            if !change.store(evaluator, &mut state[variable], ty, &change.path) {
                in_doubt.push(variable);
            }
        }
        in_doubt
    }
}

fn has_few_values(local: &Local) -> bool {
    local.ty.is_opaque() || local.ty == Type::Bool
}

fn new_mentions(clauses: &[Expr], variable: VariableId) -> usize {
    let mut count = 0;
    for clause in clauses {
        clause.walk(&mut |part| {
            count += usize::from(
                matches!(part.kind, ExprKind::Variable(id, Time::Now) if id == variable),
            );
        });
    }
    count
}

/// A bound variable that a guard allows only one value, and that value.
fn pinned_key(target: &Region) -> Option<(Local, Expr)> {
    let guards = target.guards.iter().map(|guard| match &guard.kind {
        ExprKind::Unary(UnaryOp::Not, inner) => inner.opposite(),
        _ => guard.clone(),
    });
    let mut equations = guards.flat_map(|guard| guard.conjuncts()).flat_map(|it| it.equations());
    equations.find_map(|(side, value)| match &side.kind {
        ExprKind::Local(local) if target.bound.contains(local) && local.ty == value.ty => {
            (!value.mentions(&target.bound)).then(|| (local.clone(), value))
        }
        _ => None,
    })
}

fn changes(evaluator: &PartialEvaluator, assignment: &Assignment, env: Env) -> Vec<Change> {
    let Region { bound, guards, place, .. } = &assignment.target;
    let guard = Expr::all(guards.clone());
    let change = |values: Vec<Value>| {
        let locals = bound.iter().cloned().zip(values).collect_vec();
        let env = Env { locals: &locals, ..env };
        let is_written = evaluator.holds(&guard, env);
        (is_written != Some(false)).then(|| {
            let path = place.path.iter().map(|it| {
                (
                    it.type_args.clone(),
                    it.keys.iter().map(|key| evaluator.value(key, env)).collect(),
                )
            });
            Change {
                variable: place.variable,
                path: path.collect(),
                value: evaluator.value(&assignment.value, env),
                is_certain: is_written.is_some(),
            }
        })
    };
    evaluator.choices(bound).into_iter().flatten().filter_map(change).collect()
}

impl Change {
    /// Writes at the end of `path`, and says whether all that it wrote is known.
    fn store(
        &self,
        evaluator: &PartialEvaluator,
        slot: &mut Value,
        ty: &Type,
        path: &[PathStep],
    ) -> bool {
        let (Some(((types, keys), rest)), Some(map)) = (path.split_first(), ty.as_map()) else {
            *slot =
                if self.is_certain || *slot == self.value { self.value.clone() } else { UNKNOWN };
            return unknown::is_whole(slot);
        };
        if !are_plain_keys(keys) {
            *slot = UNKNOWN;
            return false;
        }
        let (key_types, entry) = map.open(types);
        let table = unknown::table_mut(evaluator.universe, slot, map, types);
        if !keys.iter().any(|key| evaluator.is_unnamed(key)) {
            let slot = table.entries.entry(keys.clone()).or_insert_with(|| table.otherwise.clone());
            return self.store(evaluator, slot, &entry, rest);
        }
        let mut otherwise = table.otherwise.clone();
        let is_known = self.store(evaluator, &mut otherwise, &entry, rest);
        if otherwise == table.otherwise {
            return is_known;
        }
        let [key_type] = &key_types[..] else {
            // Only some of the keys that the table does not list have changed.
            table.otherwise = UNKNOWN;
            return false;
        };
        for named in evaluator.exact.elements(key_type).into_iter().flatten() {
            table.entries.entry(vec![named]).or_insert_with(|| table.otherwise.clone());
        }
        table.otherwise = otherwise;
        is_known
    }
}
