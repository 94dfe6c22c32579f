//! What is known when a log begins: what the spec fixes, and what a `start` line says.

use itertools::Itertools;

use super::evaluator::{KnownWorld, PartialEvaluator};
use super::unknown::UNKNOWN;
use super::writes::EntryWrites;
use crate::assist::dependencies::Dependencies;
use crate::assist::prove::{self, constant};
use crate::assist::start_state::{StartState, is_open, widen};
use crate::assist::trace::{ElementNames, Start};
use crate::prover::engine::Engine;
use crate::spec::effect::unchanged;
use crate::spec::eval::{Env, Evaluator};
use crate::spec::query::{Claim, Frame, StateOrigin};
use crate::spec::rewrite::inline;
use crate::spec::{
    BinaryOp, Binder, Expr, ExprKind, KeysWhere, Local, Member, Spec, State, Time, Type, World,
};
use crate::text::source::Span;
use crate::verify::check::obligation::{self, START};

pub struct InitialState {
    world: World,
    known: KnownWorld,
    /// The variables that `@start` fixes whole. The others are unknown.
    state: State,
    /// What it says of single entries and fields of those, to be applied in turn.
    parts: Vec<EntryWrites>,
}

impl InitialState {
    pub fn of(engine: &Engine, start_state: &StartState) -> InitialState {
        let spec = &*engine.spec;
        let mut world = start_state.world.clone();
        let mut names = ElementNames::new(spec);
        let constants = spec.constants.iter_enumerated().map(|(id, declared)| {
            if declared.unique && declared.ty.is_opaque() {
                world.constants[id] = names.element(&declared.ty, &declared.name);
                return true;
            }
            let value = Expr::literal(world.constants[id].clone(), declared.ty.clone());
            let expr = Expr::binary(BinaryOp::Eq, constant(spec, id), value);
            let is_fixed = Claim { expr, frame: Frame::at(START) };
            (declared.ty.is_number() || declared.ty == Type::Bool)
                && prove::follows(engine, &prove::given(&[]), is_fixed)
        });
        let constants = constants.collect();
        let open_types = world.sizes.keys().filter(|ty| is_open(spec, &world, ty)).cloned();
        let known = KnownWorld { constants, open_types: open_types.collect() };

        let mut state = start_state.state.clone();
        state.iter_mut().for_each(|value| widen(spec, &world, value));
        let is_fixed = fixed_variables(engine, &world, &known, &state);
        state
            .iter_mut()
            .zip(&is_fixed)
            .filter(|(_, it)| !**it)
            .for_each(|(value, _)| *value = UNKNOWN);
        let facts =
            spec.start.iter().flatten().flat_map(|it| facts(spec, &inline(spec, it, &|_| true)));
        let parts = facts.map(|fact| EntryWrites::of_fact(spec, fact, |id| !is_fixed[id.index()]));
        world.sizes.clear();
        InitialState { parts: parts.collect(), world, known, state }
    }

    pub fn world_with(&self, start: Option<&Start>) -> (World, KnownWorld) {
        let (mut world, mut known) = (self.world.clone(), self.known.clone());
        let logged = start.into_iter().flat_map(|start| &start.constants);
        for (id, logged) in self.world.constants.keys().zip(logged) {
            if let Some(logged) = logged {
                (world.constants[id], known.constants[id]) = (logged.clone(), true);
            }
        }
        (world, known)
    }

    pub fn state_with(&self, evaluator: &PartialEvaluator, start: Option<&Start>) -> State {
        let mut state = self.state.clone();
        for part in &self.parts {
            part.apply(evaluator, &mut state, &[]);
        }
        for (value, logged) in state.iter_mut().zip(start.into_iter().flat_map(|it| &it.state)) {
            if let Some(logged) = logged {
                *value = logged.clone();
            }
        }
        state
    }
}

/// Whether each variable has its value of `state` in every start state, in a world of any size.
fn fixed_variables(engine: &Engine, world: &World, known: &KnownWorld, state: &State) -> Vec<bool> {
    let spec = &*engine.spec;
    let mut is_fixed = vec![true; spec.variables.len()];
    let mut twins = obligation::initial(spec);
    let twin = twins.add_state(StateOrigin::Free);
    twins.assumptions.extend(Frame::at(twin).claims(spec.start.iter().flatten()));
    let goals = spec.variables.keys().map(|id| unchanged(spec, id)).collect_vec();
    let goals = Frame::between(START, twin).claims(&goals).collect_vec();
    prove::unproved(engine, &twins, &goals).into_iter().for_each(|at| is_fixed[at] = false);

    let mut larger = world.clone();
    known.open_types.iter().for_each(|ty| *larger.sizes.entry(ty.clone()).or_insert(1) += 2);
    let evaluator = Evaluator::new(spec, &engine.universe, &larger);
    let clauses = spec.start.iter().flatten().map(|clause| {
        let needs = Dependencies::of(spec, clause);
        (
            known.covers(&needs) && evaluator.holds(clause, Env::at(state)) == Ok(true),
            needs.variables,
        )
    });
    let clauses = clauses.collect_vec();
    for (_, (holds, variables)) in (0..=clauses.len()).cartesian_product(&clauses) {
        if !holds || variables.iter().any(|id| !is_fixed[id.index()]) {
            variables.iter().for_each(|id| is_fixed[id.index()] = false);
        }
    }
    is_fixed
}

/// The conjuncts of a clause of `@start`, each under its guards and quantifiers, as effects that
/// would make them true. `r->f == v` becomes `r == old(r)->(f := v)`.
fn facts(spec: &Spec, clause: &Expr) -> Vec<Expr> {
    match &clause.kind {
        ExprKind::And(parts) => parts.iter().flat_map(|part| facts(spec, part)).collect(),
        ExprKind::Binary(BinaryOp::Implies, guard, body) => {
            let guarded = |fact| Expr::binary(BinaryOp::Implies, guard.read_at(Time::Old), fact);
            facts(spec, body).into_iter().map(guarded).collect()
        }
        ExprKind::Bind { binder: Binder::Forall, body, .. } => facts(spec, body)
            .into_iter()
            .map(|fact| clause.map_children(|_| fact.clone()))
            .collect(),
        _ => {
            let reads_state = |(place, _): &(Expr, Expr)| !place.variables().is_empty();
            let equations =
                clause.equations().into_iter().filter(reads_state).map(|(mut place, value)| {
                    let mut value = value.read_at(Time::Old);
                    while let Some((Member::Read(field), [record])) = spec.as_member(&place)
                        && let Some(datatype) = record.ty.as_datatype()
                    {
                        value = datatype.update(&record.read_at(Time::Old), field, value);
                        place = record.clone();
                    }
                    Expr::binary(BinaryOp::Eq, place, value)
                });
            equations.take(1).collect()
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
