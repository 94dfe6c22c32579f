//! Where runs begin: small worlds that meet the axioms, each with a start state.

use std::collections::BTreeMap;
use std::sync::Arc;

use fastrand::Rng;
use itertools::Itertools;
use num_rational::BigRational;

use super::sampler::ValueSampler;
use crate::prover::engine::{Effort, Engine, Search};
use crate::spec::eval::{Env, Evaluator};
use crate::spec::query::{Frame, Query};
use crate::spec::{
    BinaryOp, Definition, Expr, ExprKind, KeysWhere, Local, Role, Spec, State, Table, Type, Value,
    World,
};
use crate::text::source::Span;
use crate::verify::check::obligation::{self, START};

const VARIATIONS: usize = 12;

#[derive(Clone, Debug)]
pub struct StartState {
    pub world: World,
    pub state: State,
}

/// What the first state meets: `@start`, or else the invariant.
fn conditions(spec: &Spec) -> &[Expr] {
    spec.start.as_ref().unwrap_or(&spec.invariant)
}

impl StartState {
    /// The least start state with `size` elements of each type, as far as the spec allows.
    pub fn least(engine: &Engine, size: usize, replicas: usize) -> Option<StartState> {
        StartState::solve(engine, &populated(engine, size, replicas))
    }

    /// `count` start states that differ in their sizes and in what the spec leaves open.
    pub fn several(
        engine: &Engine,
        rng: &mut Rng,
        numbers: &[BigRational],
        sizes: &[usize],
        replicas: usize,
        count: usize,
    ) -> Vec<StartState> {
        let spec = &*engine.spec;
        let open = spec.constants.keys_where(|c| c.ty.is_number() || c.ty == Type::Bool);
        let open = open.collect_vec();
        let bases = engine.map(sizes, |&size| {
            let query = populated(engine, size, replicas);
            StartState::solve(engine, &query).map(|least| (query, least))
        });
        let mut starts = Vec::new();
        for (at, (query, least)) in bases.iter().flatten().cycle().take(count).enumerate() {
            let sampler =
                ValueSampler { spec, universe: &engine.universe, world: &least.world, numbers };
            let mut pinned = query.clone();
            for &id in open.iter().filter(|_| at > 0) {
                let ty = &spec.constants[id].ty;
                let constant = Expr::new(ExprKind::Constant(id), ty.clone(), Span::default());
                for _ in 0..VARIATIONS / 2 {
                    let value = sampler.value(rng, ty, &[]);
                    if ty.is_number() && value == least.world.constants[id] {
                        continue;
                    }
                    let value = Expr::literal(value, ty.clone());
                    let is_pinned = Expr::binary(BinaryOp::Eq, constant.clone(), value);
                    pinned.assume(is_pinned, Frame::at(START));
                    if engine.ask(&pinned, Effort::Full).is_possible() {
                        break;
                    }
                    pinned.assumptions.pop();
                }
            }
            let is_pinned = pinned.assumptions.len() > query.assumptions.len();
            let solved = is_pinned.then(|| StartState::solve(engine, &pinned)).flatten();
            let mut start = solved.unwrap_or_else(|| least.clone());
            if at > 0 {
                start.vary(engine, rng, numbers);
            }
            starts.push(start);
        }
        starts
    }

    /// The same with `size` elements of each type that can have more, if the spec allows that.
    pub fn enlarged(&self, engine: &Engine, size: u32) -> Option<StartState> {
        let (spec, mut larger) = (&*engine.spec, self.clone());
        let values = larger.state.iter_mut().chain(&mut larger.world.constants);
        values.for_each(|value| widen(spec, &self.world, value));
        let open = larger.world.sizes.iter_mut().filter(|(ty, _)| is_open(spec, &self.world, ty));
        open.for_each(|(_, count)| *count = size.max(*count));
        let evaluator = Evaluator::new(spec, &engine.universe, &larger.world);
        let mut clauses = spec.axioms.iter().chain(conditions(spec));
        let is_valid = clauses.all(|it| evaluator.holds(it, Env::at(&larger.state)) == Ok(true));
        is_valid.then_some(larger)
    }

    fn solve(engine: &Engine, query: &Query) -> Option<StartState> {
        let mut model = engine.find(query, &Search::SMALLEST)?.into_model();
        Some(StartState { state: model.states.swap_remove(START), world: model.world })
    }

    /// Changes bodiless functions, constant maps and elements, and the state at random, where the
    /// spec lets them change.
    pub fn vary(&mut self, engine: &Engine, rng: &mut Rng, numbers: &[BigRational]) {
        let (spec, universe) = (&*engine.spec, &*engine.universe);
        let meets = |world: &World, clauses: &[Expr], state: &State| {
            let evaluator = Evaluator::new(spec, universe, world);
            clauses.iter().all(|clause| evaluator.holds(clause, Env::at(state)) == Ok(true))
        };
        let is_valid = |world: &World| {
            meets(world, &spec.axioms, &self.state) && meets(world, conditions(spec), &self.state)
        };
        let open = spec.functions.iter_enumerated().filter(|(_, function)| {
            matches!(function.definition, Definition::Open) && function.type_params.is_empty()
        });
        for ((id, function), _) in open.cartesian_product(0..VARIATIONS) {
            let sampler = ValueSampler { spec, universe, world: &self.world, numbers };
            let key =
                function.params.iter().map(|param| sampler.value(rng, &param.ty, &[])).collect();
            let mut world = self.world.clone();
            let table = world
                .functions
                .entry((id, Vec::new()))
                .or_insert_with(|| Table::of_default(&function.result));
            table.entries.insert(key, sampler.value(rng, &function.result, &[]));
            if is_valid(&world) {
                self.world = world;
            }
        }
        let open = spec.constants.keys_where(|it| !it.unique && !it.ty.is_number());
        for (id, _) in open.cartesian_product(0..VARIATIONS) {
            let sampler = ValueSampler { spec, universe, world: &self.world, numbers };
            let mut world = self.world.clone();
            sampler.change(rng, &mut world.constants[id], &spec.constants[id].ty);
            if is_valid(&world) {
                self.world = world;
            }
        }
        let sampler = ValueSampler { spec, universe, world: &self.world, numbers };
        let read = conditions(spec).iter().map(|it| (it.variables(), it)).collect_vec();
        for variable in spec.variables.keys() {
            let at_risk = read.iter().filter(|(ids, _)| ids.contains(&variable));
            let at_risk = at_risk.map(|&(_, it)| it.clone()).collect_vec();
            sampler.vary(rng, &mut self.state, &[variable], VARIATIONS, |state| {
                meets(&self.world, &at_risk, state)
            });
        }
    }
}

/// Asks for a first state in a world that has enough elements for calls to differ, and few enough
/// for them to collide.
fn populated(engine: &Engine, size: usize, replicas: usize) -> Query {
    let spec = &*engine.spec;
    let mut query = if spec.start.is_some() {
        obligation::initial(spec)
    } else {
        obligation::enabled(spec, &[])
    };
    for (ty, wanted) in wanted_sizes(spec, size, replicas) {
        let mut elements: Vec<Local> = Vec::new();
        while elements.len() < wanted {
            let (element, mut larger) =
                (Local::new("e", ty.clone(), Span::default()), query.clone());
            for other in &elements {
                let differs = Expr::binary(BinaryOp::Ne, element.expr(), other.expr());
                larger.assume(differs, Frame::at(START));
            }
            larger.locals.push(element.clone());
            if !elements.is_empty() && !engine.ask(&larger, Effort::Full).is_possible() {
                break;
            }
            elements.push(element);
            query = larger;
        }
    }
    query
}

fn wanted_sizes(spec: &Spec, size: usize, replicas: usize) -> BTreeMap<Type, usize> {
    const MOST: usize = 5;
    let mut sizes = BTreeMap::new();
    let mut types = spec.variables.iter().map(|variable| &variable.ty).collect_vec();
    let params = spec.operations.iter().flat_map(|operation| operation.declared_params());
    types.extend(params.clone().map(|param| &param.ty));
    while let Some(ty) = types.pop() {
        let is_ground = !ty.contains(&|part| matches!(part, Type::Bound { .. }));
        if ty.is_opaque() && is_ground && !spec.constants.iter().any(|c| c.unique && c.ty == *ty) {
            sizes.insert(ty.clone(), size);
        }
        types.extend(ty.parts().filter(|_| ty.is_composite()));
    }
    for param in params.filter(|param| param.ty.is_opaque()) {
        let wanted = match param.role {
            Role::Replica => replicas.clamp(size, MOST),
            Role::Fresh => size + 1,
            _ => size,
        };
        let known = sizes.entry(param.ty.clone()).or_default();
        *known = wanted.max(*known);
    }
    sizes
}

/// Whether a type has more elements than its unique constants.
pub fn is_open(spec: &Spec, world: &World, ty: &Type) -> bool {
    world.size(ty) as usize > spec.constants.iter().filter(|c| c.unique && c.ty == *ty).count()
}

/// Gives every key that a map does not list the value of its last key.
pub fn widen(spec: &Spec, world: &World, value: &mut Value) {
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
