//! Why a claim has its value: the smallest false part, and the entries that decide it.

use std::collections::BTreeSet;
use std::ops::ControlFlow;

use itertools::Itertools;

use super::data::{field_of, field_step};
use super::machine::Machine;
use super::maps::Step;
use super::quantifier::{Binding, Walk};
use super::{Cell, Env, Evaluator, Undecided, locals_of};
use crate::spec::query::{Claim, Model, Query};
use crate::spec::{
    BinaryOp, Binder, Definition, Expr, ExprKind, Member, Primitive, UnaryOp, Value, rewrite,
};
use crate::text::source::Span;

/// Explaining evaluates each part again at every level above it.
const EXTRA_FUEL: u64 = 4;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Pinpoint {
    /// The innermost false part at each level of calls, outermost first.
    pub trail: Vec<Span>,
    /// The quantified variables on the way there.
    pub bindings: Vec<(String, Value)>,
    /// The entries on which that part's value depends, and those of the guards on the way.
    pub reads: Vec<Cell>,
}

impl Evaluator<'_> {
    /// Where a false claim goes wrong. The descent ends early at whatever is undecided.
    pub fn pinpoint(&self, query: &Query, model: &Model, claim: &Claim) -> Pinpoint {
        let why = self.explain(query, model, claim, |why, machine| {
            why.trail.push(None);
            why.descend(machine, &claim.expr, true);
        });
        Pinpoint {
            trail: why.trail.into_iter().flatten().collect(),
            bindings: why.bindings,
            reads: Cell::innermost(why.reads),
        }
    }

    /// The entries that decide a claim: the witness of an `exists`, all of a true `forall`.
    pub fn reads(&self, query: &Query, model: &Model, claim: &Claim) -> Vec<Cell> {
        let why =
            self.explain(query, model, claim, |why, machine| why.trace(machine, &claim.expr, &[]));
        Cell::innermost(why.reads)
    }

    /// The same, of any expression.
    pub fn cells_read(&self, expr: &Expr, env: Env) -> Vec<Cell> {
        let mut why = Explanation::default();
        why.trace(&mut Machine::new(*self, env), expr, &[]);
        Cell::innermost(why.reads)
    }

    fn explain(
        &self,
        query: &Query,
        model: &Model,
        claim: &Claim,
        work: impl FnOnce(&mut Explanation, &mut Machine),
    ) -> Explanation {
        let locals = locals_of(query, model);
        let mut machine = Machine::new(*self, Env::of(model, claim.frame, &locals));
        machine.fuel *= EXTRA_FUEL;
        let mut why = Explanation::default();
        work(&mut why, &mut machine);
        why
    }
}

#[derive(Default)]
struct Explanation {
    /// A level has no span while all that was met there is true, under a negation.
    trail: Vec<Option<Span>>,
    bindings: Vec<(String, Value)>,
    reads: BTreeSet<Cell>,
}

impl Explanation {
    /// Goes into `expr`, whose value is not the `wanted` one.
    fn descend(&mut self, machine: &mut Machine, expr: &Expr, wanted: bool) {
        if let Some(level) = self.trail.last_mut().filter(|_| wanted && !expr.span.is_empty()) {
            *level = Some(expr.span);
        }
        if machine.enter().is_ok() {
            if self.descend_further(machine, expr, wanted).is_none() {
                self.trace(machine, expr, &[]);
            }
            machine.leave();
        }
    }

    /// Nothing if no single part of `expr` is to blame.
    fn descend_further(&mut self, machine: &mut Machine, expr: &Expr, wanted: bool) -> Option<()> {
        let (part, wanted) = match (&expr.kind, wanted) {
            (ExprKind::And(parts), true) | (ExprKind::Or(parts), false) => {
                (parts.iter().find(|part| machine.holds(part) == Ok(!wanted))?.clone(), wanted)
            }
            (ExprKind::Unary(UnaryOp::Not, inner), _) => (inner.clone(), !wanted),
            (ExprKind::Binary(BinaryOp::Implies, guard, then), true) => {
                self.trace(machine, guard, &[]);
                (then.clone(), true)
            }
            (ExprKind::Binary(BinaryOp::Eq | BinaryOp::Iff, left, right), _) => {
                let (ExprKind::Call { .. }, ExprKind::Literal(Value::Bool(truth))) =
                    (&left.kind, &right.kind)
                else {
                    return None;
                };
                (left.clone(), wanted == *truth)
            }
            (ExprKind::If(test, then, otherwise), _) => {
                let taken = if machine.holds(test).ok()? { then } else { otherwise };
                self.trace(machine, test, &[]);
                (taken.clone(), wanted)
            }
            (ExprKind::Call { .. }, _) => {
                let body = self.body_of(machine, expr)?;
                self.trail.push(None);
                (body, wanted)
            }
            (ExprKind::Bind { binder: Binder::Forall, .. }, true)
            | (ExprKind::Bind { binder: Binder::Exists, .. }, false) => {
                let binding = Binding::of(expr).ok()?;
                return at_instance(machine, binding, !wanted, |machine| {
                    for local in binding.locals {
                        let value = machine.value(&local.expr());
                        self.bindings.extend(value.map(|value| (local.name.clone(), value)));
                    }
                    self.descend(machine, binding.body, wanted);
                });
            }
            _ => return None,
        };
        self.descend(machine, &part, wanted);
        Some(())
    }

    /// The body that a call stands for. An argument that would keep growing is evaluated now.
    fn body_of(&mut self, machine: &mut Machine, call: &Expr) -> Option<Expr> {
        let ExprKind::Call { function, type_args, args } = &call.kind else { return None };
        let function = &machine.evaluator.spec.functions[*function];
        let recursive = matches!(function.definition, Definition::Recursive(_));
        function.body()?;
        let args = args.iter().map(|arg| {
            if rewrite::is_small(arg) && (!recursive || arg.ty.as_map().is_some()) {
                return Some(arg.clone());
            }
            self.trace(machine, arg, &[]);
            Some(Expr::literal(machine.value(arg).ok()?, arg.ty.clone()))
        });
        rewrite::instantiate(function, type_args, &args.collect::<Option<Vec<_>>>()?)
    }

    /// Notes the entries that decide what `expr` holds at the end of `path`.
    fn trace(&mut self, machine: &mut Machine, expr: &Expr, path: &[Step]) {
        if machine.enter().is_err() {
            return;
        }
        if self.trace_decisive(machine, expr, path).is_none() {
            self.trace_all(machine, expr.children());
        }
        machine.leave();
    }

    fn trace_all<'e>(&mut self, machine: &mut Machine, exprs: impl IntoIterator<Item = &'e Expr>) {
        exprs.into_iter().for_each(|expr| self.trace(machine, expr, &[]));
    }

    /// Nothing if all the parts of `expr` matter.
    fn trace_decisive(&mut self, machine: &mut Machine, expr: &Expr, path: &[Step]) -> Option<()> {
        let part = match &expr.kind {
            ExprKind::Variable(..) => return self.trace_variable(machine, expr, path).ok(),
            ExprKind::Select { .. } | ExprKind::Update { .. } => {
                return self.trace_map(machine, expr, path);
            }
            ExprKind::Bind { .. } => return self.trace_binding(machine, expr, path),
            ExprKind::Binary(BinaryOp::Eq | BinaryOp::Ne, left, right) => {
                return self.trace_difference(machine, left, right);
            }
            ExprKind::And(parts) => parts.iter().find(|p| machine.holds(p) == Ok(false))?.clone(),
            ExprKind::Or(parts) => parts.iter().find(|p| machine.holds(p) == Ok(true))?.clone(),
            ExprKind::Binary(BinaryOp::Implies, guard, then) => {
                let sides = [(guard, false), (then, true)];
                sides.into_iter().find(|(side, truth)| machine.holds(side) == Ok(*truth))?.0.clone()
            }
            ExprKind::If(test, then, otherwise) => {
                self.trace(machine, test, &[]);
                if machine.holds(test).ok()? { then.clone() } else { otherwise.clone() }
            }
            ExprKind::Call { .. } => match machine.evaluator.spec.as_member(expr) {
                Some((Member::Primitive(primitive), args)) => {
                    return self.trace_data(machine, expr, primitive, args, path);
                }
                _ => self.body_of(machine, expr)?,
            },
            _ => return None,
        };
        self.trace(machine, &part, path);
        Some(())
    }

    /// A step with no field in it asks for the constructor alone.
    fn trace_data(
        &mut self,
        machine: &mut Machine,
        expr: &Expr,
        primitive: Primitive,
        args: &[Expr],
        path: &[Step],
    ) -> Option<()> {
        match primitive {
            Primitive::Test(_) => self.trace(machine, &args[0], &[Step::default()]),
            Primitive::Stored(field) => {
                self.trace(machine, &args[0], &[&[field_step(field)], path].concat())
            }
            Primitive::Construct(constructor) => {
                let (step, rest) = path.split_first()?;
                let fields = expr.ty.as_datatype()?.layout.fields_of(constructor);
                if let Some((_, arg)) = fields.zip(args).find(|(it, _)| Some(*it) == field_of(step))
                {
                    self.trace(machine, arg, rest);
                }
            }
        }
        Some(())
    }

    fn trace_variable(
        &mut self,
        machine: &mut Machine,
        expr: &Expr,
        path: &[Step],
    ) -> Result<(), Undecided> {
        let ExprKind::Variable(variable, _) = expr.kind else { return Ok(()) };
        let root = machine.value(expr)?;
        if let Some((last, above)) = path.split_last()
            && *last == Step::default()
            && machine.follow(&root, &expr.ty, above)?.1.as_datatype().is_some()
        {
            self.reads.insert(Cell { variable, path: above.to_vec() });
            return Ok(());
        }
        let (value, ty) = machine.follow(&root, &expr.ty, path)?;
        let below = machine.paths(&value, &ty).into_iter();
        self.reads.extend(below.map(|rest| Cell { variable, path: [path, &rest].concat() }));
        Ok(())
    }

    fn trace_map(&mut self, machine: &mut Machine, expr: &Expr, path: &[Step]) -> Option<()> {
        let (ExprKind::Select { map, type_args, keys }
        | ExprKind::Update { map, type_args, keys, .. }) = &expr.kind
        else {
            return None;
        };
        let step = (machine.ground_all(type_args), machine.values(keys).ok()?);
        self.trace_all(machine, keys);
        let ExprKind::Update { value, .. } = &expr.kind else {
            self.trace(machine, map, &[&[step], path].concat());
            return Some(());
        };
        let ((types, key), rest) = path.split_first()?;
        let key_types = keys.iter().map(|key| machine.ground(&key.ty).into_owned()).collect_vec();
        if *types == step.0 && machine.equal_keys(key, &step.1, &key_types).ok()? {
            self.trace(machine, value, rest);
        } else {
            self.trace(machine, map, path);
        }
        Some(())
    }

    /// Two maps or records that are not equal are told apart by one entry.
    fn trace_difference(&mut self, machine: &mut Machine, left: &Expr, right: &Expr) -> Option<()> {
        let ty = machine.ground(&left.ty);
        (ty.is_composite() && machine.same_type(left, right)).then_some(())?;
        let (a, b) = (machine.value(left).ok()?, machine.value(right).ok()?);
        let mut first = None;
        machine.each_difference(&a, &b, &ty, &mut |path| {
            first = Some(path.to_vec());
            ControlFlow::Break(())
        });
        let path = first?;
        self.trace(machine, left, &path);
        self.trace(machine, right, &path);
        Some(())
    }

    fn trace_binding(&mut self, machine: &mut Machine, expr: &Expr, path: &[Step]) -> Option<()> {
        let ExprKind::Bind { binder, type_params, locals, body } = &expr.kind else { return None };
        let binding = Binding::of(expr).ok()?;
        if let Some(((types, key), rest)) = path.split_first() {
            machine
                .with((type_params, types), (locals, key.clone()), |m| self.trace(m, body, rest));
            return Some(());
        }
        let witnessed = *binder != Binder::Lambda
            && at_instance(machine, binding, *binder == Binder::Exists, |m| {
                self.trace(m, body, &[])
            })
            .is_some();
        if !witnessed {
            machine.each_instance(binding, &mut |machine| {
                self.trace(machine, body, &[]);
                ControlFlow::Continue(())
            });
        }
        Some(())
    }
}

/// Does `work` at the first instance in which the body is `truth`, if there is one.
fn at_instance(
    machine: &mut Machine,
    binding: Binding,
    truth: bool,
    mut work: impl FnMut(&mut Machine),
) -> Option<()> {
    let walk = machine.each_instance(binding, &mut |machine| {
        if machine.holds(binding.body) != Ok(truth) {
            return ControlFlow::Continue(());
        }
        work(machine);
        ControlFlow::Break(())
    });
    (walk == Walk::Stopped).then_some(())
}
