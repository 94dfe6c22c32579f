//! The replayed model of a refuted check.

use itertools::Itertools;
use serde::Serialize;
use serde_json::{Map, Value as Json};

use super::{ClauseExcerpt, Object};
use crate::report::{history, interleaving};
use crate::spec::history::Entry;
use crate::spec::history::database::{DatabaseAction, Interleaving, StepOutcome};
use crate::spec::query::{CallId, StateId, StateOrigin};
use crate::spec::transaction::Transaction;
use crate::spec::{self, BinaryOp, Spec, Substitution, Type, Value, World};
use crate::verify::story::Counterexample;

type Values<'a> = Object<&'a String, Json>;

#[derive(Serialize)]
pub struct CounterexampleEntry<'a> {
    constants: Values<'a>,
    functions: Vec<FunctionEntry>,
    sizes: Object<String, u32>,
    calls: Vec<CallEntry<'a>>,
    later_calls: Vec<CallEntry<'a>>,
    states: Vec<StateEntry<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    violated: Option<ViolatedEntry<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    interleaving: Option<Vec<StatementEntry<'a>>>,
}

#[derive(Serialize)]
pub struct StatementEntry<'a> {
    transaction: usize,
    operation: &'a str,
    statement: String,
    outcome: &'static str,
    read: Vec<String>,
    written: Vec<String>,
}

pub fn statements<'a>(spec: &'a Spec, run: &Interleaving) -> Vec<StatementEntry<'a>> {
    run.actions().filter_map(|it| statement(spec, &run.world, it)).collect()
}

fn statement<'a>(
    spec: &'a Spec,
    world: &World,
    action: &DatabaseAction,
) -> Option<StatementEntry<'a>> {
    let entries =
        |all: &[Entry]| all.iter().map(|it| history::entry(spec, world, it)).unique().collect();
    Some(StatementEntry {
        transaction: action.session.0 + 1,
        operation: &spec.operations[action.call.operation].name,
        statement: interleaving::statement(
            spec,
            &Transaction::of(spec, action.call.operation).ok()?,
            action.step,
        ),
        outcome: match action.outcome {
            StepOutcome::Started => "started",
            StepOutcome::WaitsFor(_) => "waits",
            StepOutcome::Done | StepOutcome::Committed => "done",
            StepOutcome::RolledBack(_) => "rolled_back",
        },
        read: entries(&action.read),
        written: entries(&action.written),
    })
}

#[derive(Serialize)]
struct FunctionEntry {
    name: String,
    #[serde(flatten)]
    table: Json,
}

#[derive(Serialize)]
struct CallEntry<'a> {
    operation: &'a str,
    arguments: Values<'a>,
}

#[derive(Serialize)]
struct StateEntry<'a> {
    after: Vec<CallId>,
    variables: Values<'a>,
    #[serde(flatten)]
    relation: Option<Derivation>,
}

/// How a state comes about, unless it is the first.
#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
enum Derivation {
    From(StateId),
    EqualTo(StateId),
    Origin(bool),
}

#[derive(Serialize)]
struct ViolatedEntry<'a> {
    #[serde(flatten)]
    clause: ClauseExcerpt<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<String>,
    /// Of two variables with one name, the inner one is shown.
    #[serde(rename = "for")]
    bindings: Map<String, Json>,
}

impl<'a> CounterexampleEntry<'a> {
    /// `subjects` is how many operations the check is about. The calls that follow a pair are
    /// listed apart.
    pub fn of(spec: &'a Spec, found: &Counterexample, subjects: usize) -> CounterexampleEntry<'a> {
        let world = &found.model.world;
        let constants = spec.constants.iter_enumerated().filter(|it| !world.omits_constant(it.0));
        let constants = constants.map(|(id, constant)| {
            (&constant.name, spec::json::value(spec, world, &world.constants[id], &constant.ty))
        });
        let mut calls = calls(spec, found);
        let later_calls = calls.split_off(if subjects == 2 { 2 } else { calls.len() });
        let bindings = found
            .bindings
            .iter()
            .map(|(name, value)| (name.clone(), spec::print::value(spec, world, value).into()));
        CounterexampleEntry {
            constants: constants.collect(),
            functions: functions(spec, world),
            sizes: world.sizes.iter().map(|(ty, size)| (ty.to_string(), *size)).collect(),
            calls,
            later_calls,
            states: states(spec, found),
            interleaving: found.interleaving.as_ref().map(|run| statements(spec, run)),
            violated: found.violated.map(|span| ViolatedEntry {
                clause: ClauseExcerpt::at(&spec.sources, span),
                name: found.invariant_name.clone(),
                bindings: bindings.collect(),
            }),
        }
    }
}

fn values<'a>(
    spec: &Spec,
    world: &World,
    declared: impl Iterator<Item = (&'a String, &'a Type)>,
    values: &[Value],
) -> Values<'a> {
    let fields = declared.zip(values);
    fields.map(|((name, ty), value)| (name, spec::json::value(spec, world, value, ty))).collect()
}

fn calls<'a>(
    spec: &'a Spec,
    Counterexample { query, model, .. }: &Counterexample,
) -> Vec<CallEntry<'a>> {
    let entries = query.calls.iter().zip(&model.arguments).map(|(&id, arguments)| {
        let operation = &spec.operations[id];
        let params = operation.params.iter().map(|param| (&param.name, &param.ty));
        let arguments = values(spec, &model.world, params, arguments);
        CallEntry { operation: &operation.name, arguments }
    });
    entries.collect()
}

fn states<'a>(spec: &'a Spec, found: &Counterexample) -> Vec<StateEntry<'a>> {
    let entries = found.model.states.iter_enumerated().map(|(id, state)| {
        let variables = spec.variables.iter().map(|variable| (&variable.name, &variable.ty));
        StateEntry {
            after: found.calls_before(id),
            variables: values(spec, &found.model.world, variables, state),
            relation: match found.query.states[id] {
                StateOrigin::After { from, .. } => Some(Derivation::From(from)),
                StateOrigin::EqualTo(other) => Some(Derivation::EqualTo(other)),
                StateOrigin::Free => (id != StateId::FIRST).then_some(Derivation::Origin(true)),
            },
        }
    });
    entries.collect()
}

/// The functions without a body, and then what dividing by zero gives.
fn functions(spec: &Spec, world: &World) -> Vec<FunctionEntry> {
    let declared = world.functions.iter().map(|((id, type_args), table)| {
        let function = &spec.functions[*id];
        let types: Substitution =
            function.type_params.iter().cloned().zip(type_args.iter().cloned()).collect();
        let params = function.params.iter().map(|param| param.ty.substitute(&types)).collect_vec();
        let table =
            spec::json::table(spec, world, table, &params, &function.result.substitute(&types));
        FunctionEntry { name: function.name.clone(), table: spec::json::instance(type_args, table) }
    });
    let by_zero = world.by_zero.iter().map(|(op, table)| {
        let number = if *op == BinaryOp::RealDiv { Type::Real } else { Type::Int };
        FunctionEntry {
            name: format!("{op:?} by zero").to_lowercase(),
            table: spec::json::table(spec, world, table, std::slice::from_ref(&number), &number),
        }
    });
    declared.chain(by_zero).collect()
}
