//! Preconditions to try: what the invariant asks of an effect, and the usual bounds of arguments.
//!
//! These are guesses, and the simplifier may be wrong. The prover judges each one.

use itertools::Itertools;

use super::writes::{Write, mentions, writes_in};
use crate::spec::eval::{substitute, unfold};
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
    let variables = (0..spec.variables.len()).map(|id| spec.variable(id, Time::Now));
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
pub fn from_invariant(spec: &Spec, operation: &Operation, writes: &[Write]) -> Vec<Expr> {
    let params = (0..operation.params.len()).map(|at| operation.param(Side::First, at));
    let deriver = Deriver { spec, params: params.collect(), after: new_state(spec, writes) };
    // An `ensures` that writes nothing is a demand on the outcome, as the invariant is.
    let demands = operation.ensures.iter().filter(|effect| writes_in(spec, effect).is_empty());
    let guards = spec.invariant.iter().chain(demands).flat_map(|it| deriver.guards(it, &[]));
    guards.filter(|guard| size(guard) <= MOST_PARTS).sorted_by_key(size).collect()
}

fn size(expr: &Expr) -> usize {
    1 + expr.children().into_iter().map(size).sum::<usize>()
}

/// Each variable's value after the writes that have one place each.
fn new_state(spec: &Spec, writes: &[Write]) -> Vec<Expr> {
    let mut state = (0..spec.variables.len()).map(|id| spec.variable(id, Time::Now)).collect_vec();
    for write in writes {
        // `forall k :: k == key ==> …` writes at `key`.
        let fixed = write.guards.iter().flat_map(Expr::conjuncts).map(|guard| match &guard.kind {
            ExprKind::Binary(BinaryOp::Eq, left, right) => match (&left.kind, &right.kind) {
                (ExprKind::Local(local), _) => Some((local.clone(), right.clone())),
                (_, ExprKind::Local(local)) => Some((local.clone(), left.clone())),
                _ => None,
            },
            _ => None,
        });
        let Some(fixed) = fixed.collect::<Option<Vec<_>>>() else { continue };
        let [place, value] = [&write.place, &write.value]
            .map(|expr| substitute(expr, &[], &fixed).read_at(Time::Now));
        if !write.locals.iter().any(|local| mentions(&place, local) || mentions(&value, local)) {
            state[write.variable] = stored(&state[write.variable], &place, value);
        }
    }
    state
}

/// `root` with `value` at the path of `place`.
fn stored(root: &Expr, place: &Expr, value: Expr) -> Expr {
    let ExprKind::Select { map: outer, type_args, keys } = &place.kind else { return value };
    let map = if matches!(outer.kind, ExprKind::Variable(..)) { root } else { outer }.clone();
    let kind = ExprKind::Update { map, type_args: type_args.clone(), keys: keys.clone(), value };
    stored(root, outer, Expr::new(kind, outer.ty.clone(), outer.span))
}

struct Deriver<'a> {
    spec: &'a Spec,
    params: Vec<Expr>,
    after: Vec<Expr>,
}

impl Deriver<'_> {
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
        let mut guards = Vec::new();
        for chosen in choices.multi_cartesian_product().take(MOST_INSTANCES) {
            let before = substitute(body, &[], &chosen);
            let after = self.simplify(&before.replace(&mut |part| match part.kind {
                ExprKind::Variable(id, Time::Now) => Some(self.after[id].clone()),
                ExprKind::Variable(id, Time::Old) => Some(self.spec.variable(id, Time::Now)),
                _ => None,
            }));
            if after.same_as(&before) || matches!(after.kind, ExprKind::Literal(_)) {
                continue;
            }
            let parts = after.conjuncts().into_iter().filter(|part| *part != after);
            guards.extend(parts.chain([after.clone()]).map(|guard| {
                let free = bound.iter().filter(|local| mentions(&guard, local)).cloned().collect();
                Expr::quantified(Binder::Forall, free, guard)
            }));
        }
        guards
    }

    fn simplify(&self, expr: &Expr) -> Expr {
        let expr = expr.map_children(|child| self.simplify(child));
        match &expr.kind {
            ExprKind::Select { map, type_args, keys } => self.entry(map, type_args, keys),
            _ => fold(&expr),
        }
        .unwrap_or(expr)
    }

    /// An entry of an updated map. Keys that are written differently are taken to differ.
    fn entry(&self, map: &Expr, types: &[Type], keys: &[Expr]) -> Option<Expr> {
        let is_bound = |key: &Expr| matches!(key.kind, ExprKind::Local(_));
        match &map.kind {
            ExprKind::Update { map, keys: written, value, .. } => {
                if keys.iter().zip(written).all(|(key, written)| key.same_as(written)) {
                    return Some(value.clone());
                }
                let below = map.select(types.to_vec(), keys.to_vec())?;
                (!keys.iter().any(is_bound)).then(|| self.simplify(&below))
            }
            _ => self.entry(&self.simplify(&unfold(self.spec, map)?), types, keys),
        }
    }
}

/// Works out an operator with `true` or `false` among its operands, and writes `a - b >= 0` as
/// `a >= b`.
fn fold(expr: &Expr) -> Option<Expr> {
    let truth = |expr: &Expr| match expr.kind {
        ExprKind::Literal(Value::Bool(value)) => Some(value),
        _ => None,
    };
    let without = |parts: &[Expr], neutral: bool, join: fn(Vec<Expr>) -> Expr| {
        if parts.iter().any(|part| truth(part) == Some(!neutral)) {
            return Expr::bool(!neutral);
        }
        join(parts.iter().filter(|part| truth(part).is_none()).cloned().collect())
    };
    Some(match &expr.kind {
        ExprKind::And(parts) => without(parts, true, Expr::all),
        ExprKind::Or(parts) => without(parts, false, Expr::any),
        ExprKind::Unary(UnaryOp::Not, inner) => Expr::bool(!truth(inner)?),
        ExprKind::Binary(BinaryOp::Implies, left, right) => match (truth(left), truth(right)) {
            (Some(false), _) | (_, Some(true)) => Expr::bool(true),
            (Some(true), _) => right.clone(),
            (_, Some(false)) => left.opposite(),
            _ => return None,
        },
        ExprKind::Binary(op @ (BinaryOp::Ge | BinaryOp::Gt), left, zero)
            if zero.same_as(&Expr::int(0)) =>
        {
            let (from, taken) = match &left.kind {
                ExprKind::Binary(BinaryOp::Sub, from, taken) => (from, taken),
                ExprKind::Binary(BinaryOp::Add, from, added) => match &added.kind {
                    ExprKind::Unary(UnaryOp::Negate, taken) => (from, taken),
                    _ => return None,
                },
                _ => return None,
            };
            Expr::binary(*op, from.clone(), taken.clone())
        }
        _ => return None,
    })
}
