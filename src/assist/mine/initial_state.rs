//! What is known when a log begins: what the spec fixes, and what a `start` line says.

use std::sync::Arc;

use itertools::Itertools;

use super::dependencies::{Dependencies, Known};
use super::prove;
use super::terms::constant;
use crate::assist::start_state::StartState;
use crate::assist::trace::{ElementNames, Partial, Start};
use crate::prover::engine::Engine;
use crate::spec::effect::unchanged;
use crate::spec::eval::{Env, Evaluator};
use crate::spec::query::{Claim, Frame, StateOrigin};
use crate::spec::{
    BinaryOp, Binder, Expr, KeysWhere, Local, Spec, State, Type, Value, VariableId, World,
};
use crate::text::source::Span;
use crate::verify::check::obligation::{self, START};

#[derive(Clone)]
pub struct InitialState {
    pub world: World,
    pub state: State,
    pub known: Known,
}

impl InitialState {
    /// `scene` must have elements that no constant names, which stand for all of a log's keys.
    pub fn of(engine: &Engine, start_state: &StartState) -> InitialState {
        let spec = &*engine.spec;
        let mut known = Known::all(spec);
        known.functions = false;
        let mut world = start_state.world.clone();
        let mut names = ElementNames::new(spec);
        for (id, declared) in spec.constants.iter_enumerated() {
            if declared.unique && declared.ty.is_opaque() {
                world.constants[id] = names.element(&declared.ty, &declared.name);
                continue;
            }
            let value = Expr::literal(world.constants[id].clone(), declared.ty.clone());
            let expr = Expr::binary(BinaryOp::Eq, constant(spec, id), value);
            known.constants[id] = (declared.ty.is_number() || declared.ty == Type::Bool)
                && prove::follows(
                    engine,
                    &prove::given(&[]),
                    Claim { expr, frame: Frame::at(START) },
                );
        }
        let mut twins = obligation::initial(spec);
        let twin = twins.add_state(StateOrigin::Free);
        twins.assumptions.extend(Frame::at(twin).claims(spec.start.iter().flatten()));
        let same = |id| unchanged(spec, id);
        let goals = spec.variables.keys().map(same).collect_vec();
        for id in prove::unproved(
            engine,
            &twins,
            &Frame::between(START, twin).claims(&goals).collect_vec(),
        ) {
            known.variables[VariableId::new(id)] = false;
        }

        let mut state = start_state.state.clone();
        state.iter_mut().for_each(|value| widen(spec, &world, value));
        let mut larger = world.clone();
        larger
            .sizes
            .iter_mut()
            .filter(|(ty, _)| is_open(spec, &world, ty))
            .for_each(|(_, size)| *size += 2);
        let evaluator = Evaluator::new(spec, &engine.universe, &larger);
        let start = spec
            .start
            .iter()
            .flatten()
            .map(|clause| (clause, Dependencies::of(spec, clause)))
            .collect_vec();
        for (clause, needs) in &start {
            if !known.covers_world(needs) || evaluator.holds(clause, Env::at(&state)) != Ok(true) {
                needs.variables.iter().for_each(|&id| known.variables[id] = false);
            }
        }
        for (_, (_, needs)) in (0..start.len()).cartesian_product(&start) {
            if !known.covers(needs) {
                needs.variables.iter().for_each(|&id| known.variables[id] = false);
            }
        }
        world.sizes.clear();
        InitialState { world, state, known }
    }

    pub fn with(&self, start: &Start) -> InitialState {
        let mut opening = self.clone();
        adopt(&mut opening.world.constants.raw, &mut opening.known.constants.raw, &start.constants);
        adopt(&mut opening.state, &mut opening.known.variables.raw, &start.state);
        opening
    }
}

pub fn adopt(values: &mut [Value], known: &mut [bool], logged: &Partial) {
    for ((value, known), logged) in values.iter_mut().zip(known).zip(logged) {
        if let Some(logged) = logged {
            (*value, *known) = (logged.clone(), true);
        }
    }
}

/// The types that are proved to have no values but their unique constants.
pub fn enumerations(engine: &Engine) -> Vec<Type> {
    let spec = &*engine.spec;
    let is_closed = |ty: &Type| {
        let value = Local::new("value", ty.clone(), Span::default());
        let names = spec.constants.keys_where(|it| it.unique && it.ty == *ty);
        let cases = names.map(|id| Expr::binary(BinaryOp::Eq, value.expr(), constant(spec, id)));
        let body = Expr::any(cases.collect());
        let expr = Expr::quantified(Binder::Forall, vec![value], body);
        prove::follows(engine, &prove::given(&[]), Claim { expr, frame: Frame::at(START) })
    };
    let named = spec.constants.iter().filter(|it| it.unique && it.ty.is_opaque());
    named.map(|it| it.ty.clone()).unique().filter(is_closed).collect()
}

/// Whether a type has more elements than its unique constants.
pub fn is_open(spec: &Spec, world: &World, ty: &Type) -> bool {
    world.size(ty) as usize > spec.constants.iter().filter(|c| c.unique && c.ty == *ty).count()
}

/// Gives every key that a map does not list the value of its last key.
fn widen(spec: &Spec, world: &World, value: &mut Value) {
    let Value::Map(map) = value else { return };
    for table in Arc::make_mut(map).tables.values_mut() {
        table
            .entries
            .values_mut()
            .chain([&mut table.otherwise])
            .for_each(|entry| widen(spec, world, entry));
        let is_last = |key: &Value| matches!(key, Value::Element(ty, index) if index + 1 == world.size(ty) && is_open(spec, world, ty));
        if let Some((_, last)) =
            table.entries.last_key_value().filter(|(key, _)| key.iter().all(is_last))
        {
            table.otherwise = last.clone();
        }
        table.entries.retain(|_, entry| *entry != table.otherwise);
    }
}
