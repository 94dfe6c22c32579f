//! A call of one operation as formulas over the state before it, so that conditions can be carried
//! backwards across it.

use itertools::Itertools;

use super::formula;
use crate::spec::effect::{GuardedEffect, reads_new};
use crate::spec::rewrite::{Aliasing, inline, simplified};
use crate::spec::{
    BinaryOp, Expr, ExprKind, Local, Operation, OperationId, Role, Side, Spec, Time, Type,
    VariableId,
};

/// Which calls of an operation a [`SymbolicStep`] stands for.
#[derive(Clone, Copy)]
pub enum Target<'a> {
    Any,
    /// Those on this object.
    On(&'a Local),
    /// Those on any other.
    Off(&'a Local),
}

pub struct SymbolicStep {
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
    stand_ins: StandIns,
    /// The `ensures`, with the functions that they pass the new state to opened up.
    ensures: Vec<Expr>,
    /// The assignments among them that define the new state.
    effect: GuardedEffect,
}

/// What turns a clause of the operation into a formula over the state before the call.
struct StandIns {
    /// For each parameter.
    values: Vec<Expr>,
    /// For each modified variable in the new state.
    outcome: Vec<(VariableId, Local)>,
}

/// The parameter that says which object a call is on: the first of the object's type.
pub fn subject(spec: &Spec, operation: OperationId, ty: &Type) -> Option<usize> {
    spec.operations[operation].declared_params().iter().position(|param| param.ty == *ty)
}

impl SymbolicStep {
    pub fn new(spec: &Spec, id: OperationId, target: Target, is_total: bool) -> SymbolicStep {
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
        let stand_ins = StandIns { values, outcome: outcome.collect() };
        // A precondition reads the state before the call.
        let open = |clause: &Expr| stand_ins.put_in(spec, &clause.read_at(Time::Old)).conjuncts();
        let precondition = requires.iter().flat_map(open).filter(|it| it.as_bool() != Some(true));
        let precondition = precondition.collect();
        let ensures = operation.ensures.iter().map(|clause| opened(spec, id, clause));
        let ensures = ensures.flat_map(|clause| clause.conjuncts()).collect_vec();
        let inlined = Operation { ensures: ensures.clone(), ..operation.clone() };
        let mut effect = GuardedEffect::of(spec, &inlined);
        effect.assignments.retain(|it| it.is_definition(&operation.modifies));
        let (operation, guard) = (id, Vec::new());
        let mut step = SymbolicStep {
            operation,
            requires,
            guard,
            is_total,
            arguments,
            precondition,
            stand_ins,
            ensures,
            effect,
        };
        step.guard = match is_total {
            true => formula::exists(spec, &locals(&step.arguments), &step.precondition),
            false => step.can_reach(spec, &Expr::bool(true)),
        };
        step
    }

    pub fn may_change(&self, expr: &Expr) -> bool {
        let read = expr.variables();
        self.stand_ins.outcome.iter().any(|(variable, _)| read.contains(variable))
    }

    /// Conjuncts that hold exactly where some arguments and some outcome lead to `goal`.
    pub fn can_reach(&self, spec: &Spec, goal: &Expr) -> Vec<Expr> {
        let effect = self.ensures.iter().map(|clause| self.stand_ins.put_in(spec, clause));
        let goal = self.stand_ins.put_in(spec, &opened(spec, self.operation, goal));
        let conjuncts = effect.chain(self.precondition.iter().cloned()).chain([goal]).collect_vec();
        formula::exists(spec, &[self.new_state(), locals(&self.arguments)].concat(), &conjuncts)
    }

    /// Conjuncts that hold exactly where some arguments meet the preconditions and `condition`.
    pub fn can_meet(&self, spec: &Spec, condition: &Expr) -> Vec<Expr> {
        let conjuncts = [&self.precondition[..], std::slice::from_ref(condition)].concat();
        formula::exists(spec, &locals(&self.arguments), &conjuncts)
    }

    /// A guess at what the state and the arguments must be like for `goal` to hold after the call.
    pub fn guess_before(&self, spec: &Spec, goal: &Expr) -> Option<Expr> {
        let before = self.carried_back(spec, &opened(spec, self.operation, goal));
        (!before.mentions(&self.new_state())).then_some(before)
    }

    /// A guess at the weakest condition under which every call leads to `goal`.
    pub fn always_reaches(&self, spec: &Spec, goal: &Expr) -> Expr {
        let news = self.new_state();
        let goal = self.carried_back(spec, &opened(spec, self.operation, goal));
        let effect = self.ensures.iter().map(|clause| self.carried_back(spec, clause));
        let mut premises = effect.filter(|clause| clause.mentions(&news)).collect_vec();
        premises.extend_from_slice(&self.precondition);
        let open = [news, locals(&self.arguments)].concat();
        let (bound, mut group) = formula::tied_to(goal.negated(), &open, &mut premises);
        group.rotate_left(1);
        let can_fail = Expr::all(formula::exists(spec, &bound, &group));
        simplified(spec, &can_fail.negated(), Aliasing::Possible)
    }

    fn carried_back(&self, spec: &Spec, goal: &Expr) -> Expr {
        self.stand_ins.put_in(spec, &self.effect.weakest_precondition(spec, goal))
    }

    fn new_state(&self) -> Vec<Local> {
        locals(&self.stand_ins.outcome)
    }
}

impl StandIns {
    fn put_in(&self, spec: &Spec, clause: &Expr) -> Expr {
        let replaced = clause.replace(&mut |part| match part.kind {
            ExprKind::Param(_, index) => self.values.get(index).cloned(),
            ExprKind::Variable(id, Time::Old) => Some(spec.variable(id, Time::Now)),
            ExprKind::Variable(id, Time::Now) => {
                self.outcome.iter().find(|(it, _)| *it == id).map(|(_, new)| new.expr())
            }
            _ => None,
        });
        simplified(spec, &replaced, Aliasing::Possible)
    }
}

pub fn locals<T>(pairs: &[(T, Local)]) -> Vec<Local> {
    pairs.iter().map(|(_, local)| local.clone()).collect()
}

fn has_params(expr: &Expr) -> bool {
    expr.contains(&|part| matches!(part.kind, ExprKind::Param(..)))
}

/// `expr` with the functions opened up to which it passes what the operation modifies.
fn opened(spec: &Spec, operation: OperationId, expr: &Expr) -> Expr {
    inline(spec, expr, &|call| reads_new(call, &spec.operations[operation].modifies))
}
