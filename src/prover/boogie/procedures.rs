//! Turns queries into straight-line procedures, and the spec's clauses into functions for them to
//! call. States and calls become plain locals.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use super::slice::{InvariantParts, variables_of};
use crate::spec::query::{CallId, Claim, Frame, Query, StateId, StateOrigin};
use crate::spec::{
    Definition, Expr, ExprKind, Function, FunctionId, Local, Operation, Side, Spec, Time, Type,
    VariableId,
};
use crate::text::source::Span;

pub struct Procedure {
    pub locals: Vec<Local>,
    pub assumptions: Vec<Expr>,
    pub goals: Vec<Expr>,
}

/// What a clause reads, other than constants.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum ClauseInput {
    Param(Side, usize),
    Variable(VariableId, Time),
}

impl ClauseInput {
    fn of(expr: &Expr) -> Option<ClauseInput> {
        match expr.kind {
            ExprKind::Param(side, index) => Some(ClauseInput::Param(side, index)),
            ExprKind::Variable(id, time) => Some(ClauseInput::Variable(id, time)),
            _ => None,
        }
    }
}

/// The invariant, and each equality, precondition and effect, as a call of a function.
pub struct ClauseFunctions {
    /// The user's spec with those functions added.
    pub spec: Spec,
    /// A clause's conjuncts and the call that stands for them, under the first conjunct.
    calls: FxHashMap<Expr, (Vec<Expr>, Expr)>,
    /// If procedures are sliced, the parts of the invariant and a call for each.
    parts: Option<(InvariantParts, Vec<Expr>)>,
}

impl ClauseFunctions {
    pub fn of(spec: &Spec) -> ClauseFunctions {
        let mut clauses =
            ClauseFunctions { spec: spec.clone(), calls: FxHashMap::default(), parts: None };
        for variable in &spec.variables {
            let name = format!("{}.equals", variable.name);
            clauses.define(name, std::slice::from_ref(&variable.equality), None);
        }
        clauses.define("Invariant".to_owned(), &spec.invariant, None);
        for operation in &spec.operations {
            for (part, conjuncts) in [
                ("requires", &operation.requires),
                ("requiresAtOrigin", &operation.origin_requires),
                ("ensures", &operation.ensures),
            ] {
                clauses.define(format!("{}.{part}", operation.name), conjuncts, Some(operation));
            }
        }
        clauses
    }

    /// For procedures that leave out the variables to which their query has no tie.
    pub fn sliced(spec: &Spec) -> ClauseFunctions {
        let (mut clauses, parts) = (ClauseFunctions::of(spec), InvariantParts::of(spec));
        let calls = parts.conjuncts.iter().zip(1..).map(|(conjuncts, number)| {
            clauses.function(format!("Invariant.part{number}"), conjuncts, None)
        });
        let calls = calls.collect();
        ClauseFunctions { parts: Some((parts, calls)), ..clauses }
    }

    fn define(&mut self, name: String, conjuncts: &[Expr], operation: Option<&Operation>) {
        let Some(first) = conjuncts.first() else { return };
        let call = self.function(name, conjuncts, operation);
        self.calls.insert(first.clone(), (conjuncts.to_vec(), call));
    }

    /// Adds a function for some conjuncts, and gives its call.
    fn function(
        &mut self,
        name: String,
        conjuncts: &[Expr],
        operation: Option<&Operation>,
    ) -> Expr {
        let span = conjuncts[0].span;
        let whole = Expr::all(conjuncts.to_vec());
        let mut inputs = BTreeMap::new();
        let body = whole.replace(&mut |part| {
            let input = ClauseInput::of(part)?;
            let param = || Local::new(self.name_of(input, operation), part.ty.clone(), part.span);
            Some(inputs.entry(input).or_insert_with(|| (param(), part.clone())).0.expr())
        });
        let (params, args) = inputs.into_values().unzip();
        let function: FunctionId = self.spec.functions.next_key();
        self.spec.functions.push(Function {
            name,
            type_params: Vec::new(),
            params,
            result: Type::Bool,
            definition: Definition::Body(body),
            member: None,
            state: Vec::new(),
            span,
        });
        let call = ExprKind::Call { function, type_args: Vec::new(), args };
        Expr::new(call, Type::Bool, span)
    }

    fn name_of(&self, input: ClauseInput, operation: Option<&Operation>) -> String {
        match (input, operation) {
            (ClauseInput::Param(_, index), Some(operation)) => operation.params[index].name.clone(),
            (ClauseInput::Param(..), None) => "argument".to_owned(),
            (ClauseInput::Variable(id, Time::Now), _) => self.spec.variables[id].name.clone(),
            (ClauseInput::Variable(id, Time::Old), _) => {
                let role = if operation.is_some() { "old" } else { "other" };
                format!("{}.{role}", self.spec.variables[id].name)
            }
        }
    }

    /// The variables whose equality a query's procedure states, and what it assumes of a valid state.
    fn extent(&self, query: &Query) -> (Vec<VariableId>, Vec<&Expr>) {
        let whole = || self.spec.invariant.iter().collect();
        let Some((parts, calls)) = self.parts.as_ref().filter(|_| !query.asks_only_for_states())
        else {
            return (self.spec.variables.keys().collect(), whole());
        };
        let variables = variables_of(&self.spec, query);
        let needed: Vec<_> = parts.bearing_on(&variables).iter().map(|&at| &calls[at]).collect();
        (
            variables.into_iter().collect(),
            if needed.len() == calls.len() { whole() } else { needed },
        )
    }

    pub fn procedure(&self, query: &Query) -> Procedure {
        let (variables, invariant) = self.extent(query);
        let mut assumptions = Vec::new();
        let valid: BTreeSet<_> = query.invariant_at.iter().collect();
        for (state, origin) in query.states.iter_enumerated() {
            match *origin {
                StateOrigin::Free => {}
                StateOrigin::After { from, call } => {
                    let effect = &self.spec.operations[query.calls[call]].ensures;
                    assumptions.extend(Frame::between(from, state).with_call(call).claims(effect));
                }
                StateOrigin::EqualTo(this) => {
                    let equalities = variables.iter().map(|&id| &self.spec.variables[id].equality);
                    assumptions.extend(Frame::between(state, this).claims(equalities));
                }
            }
            if valid.contains(&state) {
                assumptions.extend(Frame::at(state).claims(invariant.iter().copied()));
            }
        }
        assumptions.extend_from_slice(&query.assumptions);

        let mut places = ProcedureLocals { spec: &self.spec, query, locals: BTreeMap::new() };
        let assumptions = self.place(&assumptions, &mut places);
        let mut goals = self.place(&query.goals, &mut places);
        if goals.is_empty() {
            goals.push(Expr::bool(false));
        }
        let locals = query.locals.iter().cloned().chain(places.locals.into_values()).collect();
        Procedure { locals, assumptions, goals }
    }

    /// The claims over locals. A run of them that makes up a whole clause becomes one call.
    fn place(&self, mut claims: &[Claim], places: &mut ProcedureLocals) -> Vec<Expr> {
        let mut placed = Vec::new();
        while let Some(Claim { expr, frame }) = claims.first() {
            let run = claims.iter().take_while(|claim| claim.frame == *frame).map(|c| &c.expr);
            let (length, expr) = match self.calls.get(expr) {
                Some((parts, call)) if run.take(parts.len()).eq(parts) => (parts.len(), call),
                _ => (1, expr),
            };
            placed
                .push(expr.replace(&mut |part| Some(places.read(ClauseInput::of(part)?, *frame))));
            claims = &claims[length..];
        }
        placed
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum LocalKey {
    Argument(CallId, usize),
    Variable(StateId, VariableId),
}

/// The locals of one procedure, made as they are first read.
struct ProcedureLocals<'a> {
    spec: &'a Spec,
    query: &'a Query,
    locals: BTreeMap<LocalKey, Local>,
}

impl ProcedureLocals<'_> {
    fn read(&mut self, input: ClauseInput, frame: Frame) -> Expr {
        let place = match input {
            ClauseInput::Param(Side::First, index) => LocalKey::Argument(frame.calls[0], index),
            ClauseInput::Param(Side::Second, index) => LocalKey::Argument(frame.calls[1], index),
            ClauseInput::Variable(id, Time::Now) => self.last_write(id, frame.now),
            ClauseInput::Variable(id, Time::Old) => self.last_write(id, frame.old),
        };
        let declare = || {
            let (name, ty) = match place {
                LocalKey::Argument(call, index) => {
                    let param = &self.spec.operations[self.query.calls[call]].params[index];
                    (format!("{}.call{call}", param.name), &param.ty)
                }
                LocalKey::Variable(state, id) => {
                    let variable = &self.spec.variables[id];
                    (format!("{}.s{state}", variable.name), &variable.ty)
                }
            };
            Local::new(name, ty.clone(), Span::default())
        };
        self.locals.entry(place).or_insert_with(declare).expr()
    }

    /// What an operation does not modify is the same local before and after it.
    fn last_write(&self, id: VariableId, mut state: StateId) -> LocalKey {
        while let StateOrigin::After { from, call } = self.query.states[state]
            && !self.spec.operations[self.query.calls[call]].modifies.contains(&id)
        {
            state = from;
        }
        LocalKey::Variable(state, id)
    }
}
