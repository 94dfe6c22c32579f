//! A call of one operation as formulas over the state before it, so that conditions can be carried
//! backwards across it.

use itertools::Itertools;

use super::formula::{self, choice, mentions, simplified};
use crate::spec::eval::{inline, substitute};
use crate::spec::{
    BinaryOp, Binder, Expr, ExprKind, Local, OperationId, Role, Side, Spec, Time, Type, VariableId,
};

/// Which calls of an operation a [`Step`] stands for.
#[derive(Clone, Copy)]
pub enum Target<'a> {
    Any,
    /// Those on this object.
    On(&'a Local),
    /// Those on any other.
    Off(&'a Local),
}

pub struct Step {
    pub operation: OperationId,
    /// The operation's preconditions and the target, over its parameters.
    pub requires: Vec<Expr>,
    /// Conjuncts over the state alone: some arguments enable the call.
    pub guard: Vec<Expr>,
    /// Whether the effect is known to have an outcome wherever the preconditions hold.
    pub is_total: bool,
    /// Each parameter that the target leaves open, and the variable that stands for it below.
    pub arguments: Vec<(Expr, Local)>,
    precondition: Vec<Expr>,
    /// The variables that stand for the new state.
    outcome: Vec<(VariableId, Local)>,
    effect: Vec<Expr>,
    writes: Vec<Write>,
}

/// For all `bound` that meet `conditions`, the effect puts `value` at `path` of `variable`.
struct Write {
    bound: Vec<Local>,
    conditions: Vec<Expr>,
    variable: Local,
    path: Path,
    value: Expr,
}

/// The type arguments and the keys of nested selections, outermost map first.
type Path = Vec<(Vec<Type>, Vec<Expr>)>;

/// The parameter that says which object a call is on: the first of the object's type.
pub fn subject(spec: &Spec, operation: OperationId, ty: &Type) -> Option<usize> {
    spec.operations[operation].declared_params().iter().position(|param| param.ty == *ty)
}

impl Step {
    pub fn new(spec: &Spec, id: OperationId, target: Target, is_total: bool) -> Step {
        let operation = &spec.operations[id];
        let param = |index| operation.param(Side::First, index);
        let mut requires = [&operation.requires[..], &operation.origin_requires].concat();
        let mut fixed = None;
        if let Target::On(object) | Target::Off(object) = target
            && let Some(index) = subject(spec, id, &object.ty)
        {
            fixed = matches!(target, Target::On(_)).then(|| (index, object.expr()));
            let op = if fixed.is_some() { BinaryOp::Eq } else { BinaryOp::Ne };
            requires.push(Expr::binary(op, param(index), object.expr()));
        }

        let (mut values, mut arguments) = (Vec::new(), Vec::new());
        for (index, declared) in operation.params.iter().enumerate() {
            let value = match (&fixed, &declared.role) {
                (Some((at, object)), _) if *at == index => object.clone(),
                (_, Role::Read(read)) if formula::is_small(read) && !has_params(read) => {
                    read.clone()
                }
                _ => {
                    let local = Local::new(&*declared.name, declared.ty.clone(), declared.span);
                    arguments.push((param(index), local.clone()));
                    local.expr()
                }
            };
            values.push(value);
        }
        let outcome = operation.modifies.iter().map(|&id| {
            let variable = &spec.variables[id];
            (id, Local::new(format!("{}'", variable.name), variable.ty.clone(), variable.span))
        });
        let outcome = outcome.collect_vec();
        let open = |clause: &Expr| {
            let opened = clause.replace(&mut |part| match part.kind {
                ExprKind::Param(_, index) => values.get(index).cloned(),
                ExprKind::Variable(id, Time::Old) => Some(spec.variable(id, Time::Now)),
                _ => None,
            });
            simplified(spec, &opened).conjuncts()
        };
        let is_trivial = |clause: &Expr| formula::as_bool(clause) == Some(true);
        let precondition = requires.iter().flat_map(open).filter(|it| !is_trivial(it)).collect();
        let effect = operation.ensures.iter().map(|clause| in_outcome(spec, &outcome, clause));
        let effect = effect.flat_map(|clause| open(&clause)).collect_vec();

        let (mut writes, news) = (Vec::new(), locals(&outcome));
        effect.iter().for_each(|clause| collect_writes(clause, &news, &[], &[], &mut writes));
        let (operation, guard) = (id, Vec::new());
        let mut step = Step {
            operation,
            requires,
            guard,
            is_total,
            arguments,
            precondition,
            outcome,
            effect,
            writes,
        };
        step.guard = match is_total {
            true => formula::exists(spec, &locals(&step.arguments), &step.precondition),
            false => step.can_reach(spec, &Expr::bool(true)),
        };
        step
    }

    pub fn may_change(&self, expr: &Expr) -> bool {
        let read = expr.variables();
        self.outcome.iter().any(|(variable, _)| read.contains(variable))
    }

    /// Conjuncts that hold exactly where some arguments and some outcome lead to `goal`.
    pub fn can_reach(&self, spec: &Spec, goal: &Expr) -> Vec<Expr> {
        let goal = in_outcome(spec, &self.outcome, goal);
        let bound = [locals(&self.outcome), locals(&self.arguments)].concat();
        formula::exists(spec, &bound, &[&self.effect[..], &self.precondition, &[goal]].concat())
    }

    /// Conjuncts that hold exactly where some arguments meet the preconditions and `condition`.
    pub fn can_meet(&self, spec: &Spec, condition: &Expr) -> Vec<Expr> {
        let conjuncts = [&self.precondition[..], std::slice::from_ref(condition)].concat();
        formula::exists(spec, &locals(&self.arguments), &conjuncts)
    }

    /// A guess at what the state and the arguments must be like for `goal` to hold after the call.
    pub fn guess_before(&self, spec: &Spec, goal: &Expr) -> Option<Expr> {
        let before = self.read_through(spec, &in_outcome(spec, &self.outcome, goal));
        (!mentions(&before, &locals(&self.outcome))).then_some(before)
    }

    /// A guess at the weakest condition under which every call leads to `goal`.
    pub fn always_reaches(&self, spec: &Spec, goal: &Expr) -> Expr {
        let news = locals(&self.outcome);
        let goal = self.read_through(spec, &in_outcome(spec, &self.outcome, goal));
        let effect = self.effect.iter().map(|clause| self.read_through(spec, clause));
        let mut premises = effect.filter(|clause| mentions(clause, &news)).collect_vec();
        premises.extend_from_slice(&self.precondition);
        let open = [news, locals(&self.arguments)].concat();
        let (bound, mut group) = formula::tied_to(goal.negated(), &open, &mut premises);
        group.rotate_left(1);
        simplified(spec, &Expr::all(formula::exists(spec, &bound, &group)).negated())
    }

    /// Puts what the effect writes in place of the new state, wherever that can be read off.
    fn read_through(&self, spec: &Spec, expr: &Expr) -> Expr {
        let read = expr.replace(&mut |part| {
            let (variable, mut path) = selection(part)?;
            let (id, _) = self.outcome.iter().find(|(_, new)| *new == variable)?;
            for key in path.iter_mut().flat_map(|(_, keys)| keys) {
                *key = self.read_through(spec, key);
            }
            let writes = self.writes.iter().filter(|write| write.variable == variable);
            let cases = writes.filter_map(|write| write.at(&path)).collect_vec();
            let kept =
                select(spec.variable(*id, Time::Now), &path).filter(|_| !cases.is_empty())?;
            Some(
                cases
                    .into_iter()
                    .rfold(kept, |rest, (applies, value)| choice(applies, value, rest)),
            )
        });
        simplified(spec, &read)
    }
}

impl Write {
    /// When this write decides the entry at `path`, and the value that it gives.
    fn at(&self, path: &Path) -> Option<(Expr, Expr)> {
        let (written, rest) = path.split_at_checked(self.path.len())?;
        let mut conditions = self.conditions.clone();
        let mut chosen: Vec<(Local, Expr)> = Vec::new();
        for ((types, keys), (read_types, read_keys)) in self.path.iter().zip(written) {
            if types != read_types {
                return None;
            }
            for (key, read) in keys.iter().zip(read_keys) {
                match &key.kind {
                    ExprKind::Local(local)
                        if self.bound.contains(local)
                            && chosen.iter().all(|(it, _)| it != local) =>
                    {
                        chosen.push((local.clone(), read.clone()))
                    }
                    _ => conditions.push(Expr::binary(BinaryOp::Eq, read.clone(), key.clone())),
                }
            }
        }
        let [applies, value] =
            [&Expr::all(conditions), &self.value].map(|expr| substitute(expr, &[], &chosen));
        let is_closed = !mentions(&applies, &self.bound) && !mentions(&value, &self.bound);
        is_closed.then_some((applies, select(value, rest)?))
    }
}

pub fn locals<T>(pairs: &[(T, Local)]) -> Vec<Local> {
    pairs.iter().map(|(_, local)| local.clone()).collect()
}

fn has_params(expr: &Expr) -> bool {
    expr.contains(&|part| matches!(part.kind, ExprKind::Param(..)))
}

/// `expr` about the new state, with the functions that it passes that state to opened up.
fn in_outcome(spec: &Spec, outcome: &[(VariableId, Local)], expr: &Expr) -> Expr {
    let moved = expr.replace(&mut |part| match part.kind {
        ExprKind::Variable(id, Time::Now) => {
            outcome.iter().find(|(variable, _)| *variable == id).map(|(_, new)| new.expr())
        }
        _ => None,
    });
    let news = locals(outcome);
    inline(spec, &moved, &|call| mentions(call, &news))
}

fn selection(expr: &Expr) -> Option<(Local, Path)> {
    match &expr.kind {
        ExprKind::Local(local) => Some((local.clone(), Vec::new())),
        ExprKind::Select { map, type_args, keys } => {
            let (variable, mut path) = selection(map)?;
            path.push((type_args.clone(), keys.clone()));
            Some((variable, path))
        }
        _ => None,
    }
}

fn select(map: Expr, path: &[(Vec<Type>, Vec<Expr>)]) -> Option<Expr> {
    path.iter().try_fold(map, |map, (types, keys)| map.select(types.clone(), keys.clone()))
}

fn collect_writes(
    clause: &Expr,
    news: &[Local],
    bound: &[Local],
    conditions: &[Expr],
    writes: &mut Vec<Write>,
) {
    let mut under = |condition: Expr, clause: &Expr| {
        if !mentions(&condition, news) {
            collect_writes(clause, news, bound, &[conditions, &[condition]].concat(), writes);
        }
    };
    match &clause.kind {
        ExprKind::And(parts) => {
            parts.iter().for_each(|part| collect_writes(part, news, bound, conditions, writes))
        }
        ExprKind::Binary(BinaryOp::Implies, condition, then) => under(condition.clone(), then),
        ExprKind::If(condition, then, otherwise) => {
            under(condition.clone(), then);
            under(condition.negated(), otherwise);
        }
        ExprKind::Bind { binder: Binder::Forall, type_params, locals, body }
            if type_params.is_empty() =>
        {
            collect_writes(body, news, &[bound, locals].concat(), conditions, writes)
        }
        _ => writes.extend(formula::equations(clause).into_iter().find_map(|(side, value)| {
            let (variable, path) = selection(&side)?;
            let is_write = news.contains(&variable)
                && side.ty == value.ty
                && !mentions(&value, news)
                && !path.iter().flat_map(|(_, keys)| keys).any(|key| mentions(key, news));
            let (bound, conditions) = (bound.to_vec(), conditions.to_vec());
            is_write.then_some(Write { bound, conditions, variable, path, value })
        })),
    }
}
