//! Preconditions to try: what the invariant asks of an effect, and the usual bounds of arguments.
//!
//! These are guesses, which ignore that two keys may be equal. The prover judges each one.

use itertools::Itertools;

use crate::spec::effect::{Assignment, GuardedEffect};
use crate::spec::rewrite::{Aliasing, inline, simplified, substitute, unfold};
use crate::spec::{
    BinaryOp, Binder, Expr, ExprKind, Local, Operation, Side, Spec, Time, Type, UnaryOp, Value,
};

/// A precondition with more parts than this is not simple.
const MOST_PARTS: usize = 24;
/// For one conjunct of the invariant.
const MOST_INSTANCES: usize = 64;

/// A sign for each number, different arguments of one type, and each flag that arguments select.
pub fn boundaries(spec: &Spec, operation: &Operation) -> Vec<Expr> {
    let declared = operation.declared_params().len();
    let params = (0..declared).map(|at| operation.param(Side::First, at)).collect_vec();
    let mut guards = Vec::new();
    for param in params.iter().filter(|param| param.ty.is_number()) {
        let zero = Expr::literal(Value::default_of(&param.ty), param.ty.clone());
        let signs = [BinaryOp::Ge, BinaryOp::Gt, BinaryOp::Ne];
        guards.extend(signs.map(|op| Expr::binary(op, param.clone(), zero.clone())));
    }
    for [one, other] in params.iter().array_combinations() {
        if one.ty == other.ty && one.ty.is_opaque() {
            guards.push(Expr::binary(BinaryOp::Ne, one.clone(), other.clone()));
        }
    }
    let flags = selected(spec, &params).filter(|entry| entry.ty == Type::Bool);
    guards.extend(flags.flat_map(|flag| [flag.negated(), flag]));
    guards
}

/// That an argument is the one on record, as in `owner[item] == user`.
pub fn matches_with_state(spec: &Spec, operation: &Operation) -> Vec<Expr> {
    let declared = operation.declared_params().len();
    let params = (0..declared).map(|at| operation.param(Side::First, at)).collect_vec();
    let pairs = selected(spec, &params).cartesian_product(&params);
    let alike = pairs.filter(|(entry, param)| entry.ty == param.ty && entry.ty.is_opaque());
    alike.map(|(entry, param)| Expr::binary(BinaryOp::Eq, entry, param.clone())).collect()
}

/// That the effect takes one branch of an `if` that its arguments decide.
pub fn branches(operation: &Operation) -> Vec<Expr> {
    let is_argument = |part: &Expr| matches!(part.kind, ExprKind::Param(..));
    let is_unknown_before =
        |part: &Expr| matches!(part.kind, ExprKind::Local(_) | ExprKind::Variable(_, Time::Now));
    let mut guards = Vec::new();
    Expr::all(operation.ensures.clone()).walk(&mut |part| {
        if let ExprKind::If(condition, ..) = &part.kind
            && condition.contains(&is_argument)
            && !condition.contains(&is_unknown_before)
        {
            let condition = condition.read_at(Time::Now);
            guards.extend([condition.opposite(), condition]);
        }
    });
    guards
}

/// The entries of the state that have only arguments for keys.
fn selected<'a>(spec: &'a Spec, params: &'a [Expr]) -> impl Iterator<Item = Expr> + 'a {
    let variables = spec.variables.keys().map(|id| spec.variable(id, Time::Now));
    variables.flat_map(|variable| entries_of(&variable, params).into_iter().take(MOST_INSTANCES))
}

fn entries_of(place: &Expr, params: &[Expr]) -> Vec<Expr> {
    let Some(map) = place.ty.as_map() else { return vec![place.clone()] };
    let is_set = map.params == 1 && matches!(map.keys[..], [Type::Bound { .. }]);
    let entry = |keys: Vec<Expr>| {
        place.select(keys.iter().filter(|_| is_set).map(|key| key.ty.clone()).collect(), keys)
    };
    let fitting =
        |ty: &Type| params.iter().filter(|it| is_set || it.ty == *ty).cloned().collect_vec();
    let entries = map.keys.iter().map(fitting).multi_cartesian_product().take(MOST_INSTANCES);
    entries.filter_map(entry).flat_map(|entry| entries_of(&entry, params)).collect()
}

/// The invariant after the effect, at the operation's arguments, in terms of the state before.
pub fn from_invariant(spec: &Spec, operation: &Operation) -> Vec<Expr> {
    let params = (0..operation.params.len()).map(|at| operation.param(Side::First, at)).collect();
    let mut effect = GuardedEffect::of(spec, operation);
    // The others would make a guard too long to read.
    effect.assignments = effect.assignments.iter().filter_map(Assignment::at_one_place).collect();
    let deriver = GuardDeriver { spec, params, effect: &effect };
    // An `ensures` that assigns nothing is a demand on the outcome, as the invariant is.
    let demands = spec.invariant.iter().chain(&effect.constraints);
    let guards = demands.flat_map(|demand| deriver.guards(demand, &[]));
    guards.filter(|guard| size(guard) <= MOST_PARTS).sorted_by_key(size).collect()
}

fn size(expr: &Expr) -> usize {
    1 + expr.children().into_iter().map(size).sum::<usize>()
}

struct GuardDeriver<'a> {
    spec: &'a Spec,
    params: Vec<Expr>,
    effect: &'a GuardedEffect,
}

impl GuardDeriver<'_> {
    fn guards(&self, conjunct: &Expr, bound: &[Local]) -> Vec<Expr> {
        match &conjunct.kind {
            ExprKind::And(parts) => parts.iter().flat_map(|it| self.guards(it, bound)).collect(),
            ExprKind::Bind { binder: Binder::Forall, type_params, locals, body }
                if type_params.is_empty() =>
            {
                self.guards(body, &[bound, locals].concat())
            }
            _ => {
                let body = unfold(self.spec, conjunct);
                let inner = body.iter().flat_map(|body| self.guards(body, bound));
                self.instances(conjunct, bound).into_iter().chain(inner).collect()
            }
        }
    }

    /// Each bound variable stays, or becomes an argument.
    fn instances(&self, body: &Expr, bound: &[Local]) -> Vec<Expr> {
        let choices = bound.iter().map(|local| {
            let params = self.params.iter().filter(|param| param.ty == local.ty).cloned();
            params.chain([local.expr()]).map(|value| (local.clone(), value)).collect_vec()
        });
        // A call has no place for the new state, if that is not among its arguments.
        let reads_state = |call: &Expr| matches!(call.kind, ExprKind::Call { function, .. } if !self.spec.functions[function].state.is_empty());
        let (body, mut guards) = (&inline(self.spec, body, &reads_state), Vec::new());
        for chosen in choices.multi_cartesian_product().take(MOST_INSTANCES) {
            let demand = substitute(body, &[], &chosen);
            let before = self.effect.weakest_precondition(self.spec, &demand).read_at(Time::Now);
            let guard = without_differences(&simplified(self.spec, &before, Aliasing::Ignored));
            if guard.same_as(&demand) || matches!(guard.kind, ExprKind::Literal(_)) {
                continue;
            }
            let parts = guard.conjuncts().into_iter().filter(|part| *part != guard);
            guards
                .extend(parts.chain([guard.clone()]).map(|it| it.closed_by(Binder::Forall, bound)));
        }
        guards
    }
}

/// Writes each `a - b >= 0` as `a >= b`.
fn without_differences(expr: &Expr) -> Expr {
    let expr = expr.map_children(without_differences);
    let ExprKind::Binary(op @ (BinaryOp::Ge | BinaryOp::Gt), left, right) = &expr.kind else {
        return expr;
    };
    let (from, taken) = match &left.kind {
        _ if !right.same_as(&Expr::int(0)) => return expr,
        ExprKind::Binary(BinaryOp::Sub, from, taken) => (from, taken),
        ExprKind::Binary(BinaryOp::Add, from, added) => match &added.kind {
            ExprKind::Unary(UnaryOp::Negate, taken) => (from, taken),
            _ => return expr,
        },
        _ => return expr,
    };
    Expr::binary(*op, from.clone(), taken.clone())
}
