//! What the invariant asks of an effect, said of the state before it.
//!
//! These are guesses, which mostly ignore that two keys may be equal.

use itertools::Itertools;

use crate::assist::variants::updates::keys_of;
use crate::assist::variants::vocabulary::{Vocabulary, distinct, guards_of, is_closed};
use crate::spec::effect::{Assignment, GuardedEffect};
use crate::spec::rewrite::{Aliasing, inline, simplified, substitute, unfold};
use crate::spec::{
    BinaryOp, Binder, Expr, ExprKind, Local, Member, Primitive, Spec, Time, UnaryOp,
};

/// A demand with more parts than this is not simple.
const MOST_PARTS: usize = 32;
/// For one conjunct of the invariant.
const MOST_INSTANCES: usize = 64;
const MOST_DEMANDS: usize = 200;

/// The shortest first.
pub fn demands(vocabulary: &Vocabulary) -> Vec<Expr> {
    let (spec, operation) = (vocabulary.spec, vocabulary.operation);
    let deriver = Deriver::of(vocabulary);
    let is_touched = |it: &&Expr| operation.modifies.iter().any(|id| it.variables().contains(id));
    // An `ensures` that assigns nothing is a demand on the outcome, as the invariant is.
    let goals = spec.invariant.iter().filter(is_touched).chain(&deriver.effect.constraints);
    let demands = goals.chain(&operation.claims).flat_map(|goal| deriver.demands(goal, &[]));
    let simple = demands.filter(|it| it.has_at_most(MOST_PARTS) && it.as_bool().is_none());
    distinct(simple.sorted_by_key(size).take(MOST_DEMANDS))
}

fn size(expr: &Expr) -> usize {
    1 + expr.children().into_iter().map(size).sum::<usize>()
}

pub struct Deriver<'a> {
    spec: &'a Spec,
    vocabulary: &'a Vocabulary<'a>,
    /// The parameters, and the keys at which the effect writes.
    pub keys: Vec<Expr>,
    effect: GuardedEffect,
}

impl<'a> Deriver<'a> {
    pub fn of(vocabulary: &'a Vocabulary<'a>) -> Deriver<'a> {
        let spec = vocabulary.spec;
        let mut effect = GuardedEffect::of(spec, vocabulary.operation);
        // The others would make a guard too long to read.
        effect.assignments =
            effect.assignments.iter().filter_map(Assignment::at_one_place).collect();
        let written = vocabulary.updates.iter().flat_map(|it| keys_of(spec, &it.target));
        let keys = vocabulary.params.iter().chain(written.filter(|key| is_closed(key)));
        Deriver { spec, vocabulary, keys: distinct(keys.cloned()), effect }
    }

    /// The value that `expr` has after the effect.
    pub fn after(&self, expr: &Expr) -> Expr {
        simplified(self.spec, &self.through_effect(expr), Aliasing::Ignored)
    }

    fn through_effect(&self, expr: &Expr) -> Expr {
        let before = self.effect.weakest_precondition(self.spec, expr).read_at(Time::Now);
        inline(self.spec, &before, &|call| call.ty.as_map().is_some())
    }

    fn demands(&self, conjunct: &Expr, bound: &[Local]) -> Vec<Expr> {
        match &conjunct.kind {
            ExprKind::And(parts) => parts.iter().flat_map(|it| self.demands(it, bound)).collect(),
            ExprKind::Bind { binder: Binder::Forall, type_params, locals, body }
                if type_params.is_empty() =>
            {
                self.demands(body, &[bound, locals].concat())
            }
            _ => {
                let body = unfold(self.spec, conjunct);
                let inner = body.iter().flat_map(|body| self.demands(body, bound));
                self.instances(conjunct, bound).into_iter().chain(inner).collect()
            }
        }
    }

    /// Each bound variable stays, or becomes a key.
    fn instances(&self, body: &Expr, bound: &[Local]) -> Vec<Expr> {
        let choices = bound.iter().map(|local| {
            let keys = self.keys.iter().filter(|key| key.ty == local.ty).cloned();
            keys.chain([local.expr()]).map(|value| (local.clone(), value)).collect_vec()
        });
        let mut demands = Vec::new();
        for chosen in choices.multi_cartesian_product().take(MOST_INSTANCES) {
            let written = substitute(body, &[], &chosen);
            let instance = inline(self.spec, &written, &|call| self.reads_state(call));
            let (cases, unchanged) = (self.cases(&instance, bound), self.tidied(&instance));
            for demand in cases.iter().filter(|it| !it.same_as(&unchanged)) {
                let parts = demand.conjuncts().into_iter().filter(|part| part != demand);
                let parts = parts.chain([demand.clone()]).chain(self.room_under(&written));
                demands.extend(parts.map(|it| it.closed_by(Binder::Forall, bound)));
            }
        }
        demands
    }

    /// Such a call has no place for the new state, which is not among its arguments.
    fn reads_state(&self, call: &Expr) -> bool {
        matches!(call.kind, ExprKind::Call { function, .. } if !self.spec.functions[function].state.is_empty())
    }

    /// `instance` after the effect. Where a bound variable selects an entry of a map that is
    /// written, there is a case for the written entry and one for the others.
    fn cases(&self, instance: &Expr, bound: &[Local]) -> Vec<Expr> {
        let before = self.through_effect(instance);
        let mut hits = Vec::new();
        let [at_written, elsewhere] = [true, false]
            .map(|is_hit| self.tidied(&self.resolved(&before, bound, is_hit, &mut hits)));
        if hits.is_empty() {
            return vec![elsewhere];
        }
        // Another instance has the written key in place of the variable.
        let is_covered = hits.iter().all(|it| matches!(it.children()[0].kind, ExprKind::Local(_)));
        let hit = Expr::all(distinct(hits));
        let implies = |guard, then| self.tidied(&Expr::binary(BinaryOp::Implies, guard, then));
        let mut cases = vec![match at_written.kind {
            ExprKind::Binary(BinaryOp::Implies, ..) => implies(hit.clone(), at_written),
            _ => implies(at_written.opposite(), hit.opposite()),
        }];
        cases.retain(|_| !is_covered);
        if !elsewhere.same_as(&self.tidied(instance)) {
            // That the other entry is another one often goes without saying.
            cases.push(self.tidied(&assuming(&elsewhere, &hit.opposite())));
            cases.push(elsewhere);
        }
        cases
    }

    /// Takes each entry that a `bound` variable selects to be the written one, or not to be.
    fn resolved(&self, expr: &Expr, bound: &[Local], is_hit: bool, hits: &mut Vec<Expr>) -> Expr {
        let expr = expr.map_children(|child| self.resolved(child, bound, is_hit, hits));
        let ExprKind::Select { map, type_args, keys } = &expr.kind else { return expr };
        let ExprKind::Update { map: rest, keys: written, value, .. } = &map.kind else {
            return expr;
        };
        if !keys.iter().any(|key| key.mentions(bound)) {
            return simplified(self.spec, &expr, Aliasing::Ignored);
        }
        let pairs = keys.iter().zip(written).filter(|(key, written)| !key.same_as(written));
        hits.extend(pairs.map(|(key, it)| Expr::binary(BinaryOp::Eq, key.clone(), it.clone())));
        match rest.select(type_args.clone(), keys.clone()).filter(|_| !is_hit) {
            Some(entry) => self.resolved(&entry, bound, is_hit, hits),
            None => value.clone(),
        }
    }

    /// Without what the preconditions settle.
    fn tidied(&self, demand: &Expr) -> Expr {
        let simple = |expr: &Expr| simplified(self.spec, expr, Aliasing::Ignored);
        let facts = guards_of(self.vocabulary.operation);
        let open = simple(&facts.fold(simple(demand), |it, fact| assuming(&it, fact)));
        plain_comparisons(&simple(&plain_tests(self.spec, &open)))
    }

    /// A count or a sum after the effect is hard to read, so these say that its bound has room.
    fn room_under(&self, instance: &Expr) -> Vec<Expr> {
        let (low, high) = match &instance.kind {
            ExprKind::And(parts) => {
                return parts.iter().flat_map(|it| self.room_under(it)).collect();
            }
            ExprKind::Binary(BinaryOp::Implies, _, then) => return self.room_under(then),
            ExprKind::Binary(BinaryOp::Le, low, high)
            | ExprKind::Binary(BinaryOp::Ge, high, low) => (low, high),
            _ => return Vec::new(),
        };
        let is_total = |side: &&Expr| {
            matches!(side.kind, ExprKind::Call { .. }) && self.spec.as_member(side).is_none()
        };
        if ![low, high].iter().any(is_total) {
            return Vec::new();
        }
        let amounts = self.vocabulary.params.iter().filter(|param| param.ty == low.ty);
        let raised = amounts.map(|it| Expr::binary(BinaryOp::Add, low.clone(), it.clone()));
        let fits = raised.map(|it| Expr::binary(BinaryOp::Le, it, high.clone()));
        fits.chain([Expr::binary(BinaryOp::Lt, low.clone(), high.clone())]).collect()
    }
}

/// `expr` with `true` or `false` for each part that `fact` settles by its form.
fn assuming(expr: &Expr, fact: &Expr) -> Expr {
    let mirrored = match &fact.kind {
        ExprKind::Binary(op @ (BinaryOp::Eq | BinaryOp::Ne), left, right) => {
            Expr::binary(*op, right.clone(), left.clone())
        }
        _ => fact.clone(),
    };
    let settled = [fact, &mirrored].map(|it| [(it.clone(), true), (it.opposite(), false)]);
    expr.replace(&mut |part| match (
        &fact.kind,
        settled.iter().flatten().find(|it| it.0.same_as(part)),
    ) {
        (_, Some((_, truth))) => Some(Expr::bool(*truth)),
        (ExprKind::Binary(BinaryOp::Eq, place, value), _)
            if matches!(value.kind, ExprKind::Constant(_)) && value.ty.is_opaque() =>
        {
            place.same_as(part).then(|| value.clone())
        }
        _ => None,
    })
}

/// Writes `!(x is Some)` as `x is None`, and looks into constructors further than `simplified` does.
fn plain_tests(spec: &Spec, expr: &Expr) -> Expr {
    let expr = expr.map_children(|child| plain_tests(spec, child));
    let built = |value: &Expr| match spec.as_member(value)? {
        (Member::Primitive(Primitive::Construct(at)), fields) => Some((at, fields.to_vec())),
        _ => None,
    };
    let plain = || match (&expr.kind, spec.as_member(&expr)) {
        (ExprKind::Unary(UnaryOp::Not, test), _) => {
            let (Member::Primitive(Primitive::Test(at)), [value]) = spec.as_member(test)? else {
                return None;
            };
            let datatype = value.ty.as_datatype().filter(|it| it.layout.constructors.len() == 2)?;
            Some(datatype.test(value, 1 - at))
        }
        (ExprKind::Binary(op @ (BinaryOp::Eq | BinaryOp::Ne), left, right), _) => {
            (built(left)?.0 != built(right)?.0).then(|| Expr::bool(*op == BinaryOp::Ne))
        }
        (_, Some((Member::Read(field), [value]))) => {
            let (layout, (at, values)) = (&value.ty.as_datatype()?.layout, built(value)?);
            let mut own = layout.fields_of(at).zip(values);
            Some(own.find(|(it, _)| layout.fields[*it].name == layout.fields[field].name)?.1)
        }
        _ => None,
    };
    plain().unwrap_or_else(|| expr.clone())
}

/// Writes `a - b >= 0` as `a >= b`, and `a + 1 <= b` as `a < b`.
fn plain_comparisons(expr: &Expr) -> Expr {
    use BinaryOp::{Add, Ge, Gt, Le, Lt, Sub};
    let expr = expr.map_children(plain_comparisons);
    let ExprKind::Binary(op @ (Ge | Gt | Le | Lt), left, right) = &expr.kind else { return expr };
    let difference = |side: &Expr| match &side.kind {
        ExprKind::Binary(Sub, from, taken) => Some((from.clone(), taken.clone())),
        ExprKind::Binary(Add, from, added) => match &added.kind {
            ExprKind::Unary(UnaryOp::Negate, taken) => Some((from.clone(), taken.clone())),
            _ => None,
        },
        _ => None,
    };
    let is = |side: &Expr, number| side.same_as(&Expr::int(number));
    match (difference(left), difference(right), &left.kind) {
        (Some((from, taken)), ..) if is(right, 0) => Expr::binary(*op, from, taken),
        (_, Some((from, taken)), _) if is(left, 0) => Expr::binary(*op, taken, from),
        (.., ExprKind::Binary(Add, base, step)) if *op == Le && is(step, 1) => {
            Expr::binary(Lt, base.clone(), right.clone())
        }
        _ => expr,
    }
}
