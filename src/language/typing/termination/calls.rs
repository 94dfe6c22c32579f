//! The recursive calls of a cycle of functions, each with what its guards say.

use super::linear::{Arithmetic, Sum};
use crate::spec::rewrite::substitute;
use crate::spec::{BinaryOp, Definition, Expr, ExprKind, FunctionId, Local, Spec, Type, UnaryOp};
use crate::text::source::Span;

/// Forgetting a guard or a fact is sound, and keeps the search small.
const MOST_GUARDS: usize = 32;

pub(super) struct RecursiveCall {
    /// Places in the cycle.
    pub caller: usize,
    pub callee: usize,
    pub type_args: Vec<Type>,
    pub args: Vec<Expr>,
    /// Each is ≥ 0 wherever the call is made.
    pub facts: Vec<Sum>,
    pub span: Span,
}

pub(super) struct Collector<'a> {
    spec: &'a Spec,
    /// Sorted.
    cycle: &'a [FunctionId],
    arithmetic: &'a mut Arithmetic,
    /// The conditions on the way to the current place, each with its truth value.
    guards: Vec<(&'a Expr, bool)>,
    calls: Vec<RecursiveCall>,
}

#[derive(Default)]
struct Facts {
    non_negative: Vec<Sum>,
    non_zero: Vec<Sum>,
}

impl<'a> Collector<'a> {
    pub fn calls(
        spec: &'a Spec,
        cycle: &'a [FunctionId],
        arithmetic: &'a mut Arithmetic,
    ) -> Vec<RecursiveCall> {
        let mut collector =
            Collector { spec, cycle, arithmetic, guards: Vec::new(), calls: Vec::new() };
        for (caller, &id) in cycle.iter().enumerate() {
            spec.functions[id].body().into_iter().for_each(|body| collector.visit(caller, body));
        }
        collector.calls
    }

    /// Only what stands to the left guards a call, so that evaluation in order ends too.
    fn visit(&mut self, caller: usize, expr: &'a Expr) {
        let outer = self.guards.len();
        match &expr.kind {
            ExprKind::And(parts) | ExprKind::Or(parts) => {
                for part in parts {
                    self.visit(caller, part);
                    self.guards.push((part, matches!(expr.kind, ExprKind::And(_))));
                }
            }
            ExprKind::Binary(BinaryOp::Implies, condition, then) => {
                self.visit(caller, condition);
                self.guards.push((condition, true));
                self.visit(caller, then);
            }
            ExprKind::If(condition, then, otherwise) => {
                self.visit(caller, condition);
                for (branch, holds) in [(then, true), (otherwise, false)] {
                    self.guards.push((condition, holds));
                    self.visit(caller, branch);
                    self.guards.pop();
                }
            }
            _ => expr.children().into_iter().for_each(|child| self.visit(caller, child)),
        }
        self.guards.truncate(outer);
        if let ExprKind::Call { function, type_args, args } = &expr.kind
            && let Ok(callee) = self.cycle.binary_search(function)
        {
            let facts = self.facts(args);
            let (type_args, args, span) = (type_args.clone(), args.clone(), expr.span);
            self.calls.push(RecursiveCall { caller, callee, type_args, args, facts, span });
        }
    }

    fn facts(&mut self, args: &[Expr]) -> Vec<Sum> {
        let mut facts = Facts::default();
        let guards: Vec<_> = self.guards.iter().take(MOST_GUARDS).copied().collect();
        guards.into_iter().for_each(|(guard, holds)| self.assume(guard, holds, &mut facts));
        let Facts { non_negative: mut facts, non_zero } = facts;
        for sum in non_zero.iter().flat_map(|sum| [sum.clone(), sum.negated()]) {
            if self.arithmetic.implies(&facts, &sum) {
                facts.push(sum.less_one());
            }
        }
        args.iter().for_each(|arg| self.arithmetic.bound_divisions(arg, &mut facts));
        facts
    }

    fn assume(&mut self, guard: &Expr, holds: bool, facts: &mut Facts) {
        if facts.non_negative.len() >= MOST_GUARDS || !self.arithmetic.spend() {
            return;
        }
        match (&guard.kind, holds) {
            (ExprKind::Unary(UnaryOp::Not, inner), _) => self.assume(inner, !holds, facts),
            (ExprKind::And(parts), true) | (ExprKind::Or(parts), false) => {
                parts.iter().for_each(|part| self.assume(part, holds, facts));
            }
            (ExprKind::Binary(BinaryOp::Implies, condition, then), false) => {
                self.assume(condition, true, facts);
                self.assume(then, false, facts);
            }
            (ExprKind::Binary(op, left, right), _)
                if left.ty == Type::Int && right.ty == Type::Int && !self.recurs(guard) =>
            {
                let above = self.arithmetic.sum(left).minus(&self.arithmetic.sum(right));
                facts.compare(*op, holds, above);
            }
            (ExprKind::Call { function, type_args, args }, _) if type_args.is_empty() => {
                let function = &self.spec.functions[*function];
                if let Definition::Body(body) = &function.definition {
                    self.assume(&at_call(body, &function.params, args), holds, facts);
                }
            }
            _ => {}
        }
    }

    /// A function's own value cannot be the reason that it has one.
    fn recurs(&self, expr: &Expr) -> bool {
        expr.contains(&|part| match &part.kind {
            ExprKind::Call { function, .. } => self.cycle.binary_search(function).is_ok(),
            _ => false,
        })
    }
}

impl Facts {
    /// Records `above op 0`, or its negation.
    fn compare(&mut self, op: BinaryOp, holds: bool, above: Sum) {
        use BinaryOp::{Eq, Ge, Gt, Le, Lt, Ne};
        let below = above.negated();
        match (op, holds) {
            (Ge, true) | (Lt, false) => self.non_negative.push(above),
            (Gt, true) | (Le, false) => self.non_negative.push(above.less_one()),
            (Le, true) | (Gt, false) => self.non_negative.push(below),
            (Lt, true) | (Ge, false) => self.non_negative.push(below.less_one()),
            (Eq, true) | (Ne, false) => self.non_negative.extend([above, below]),
            (Ne, true) | (Eq, false) => self.non_zero.push(above),
            _ => {}
        }
    }
}

/// An expression over a function's parameters, about the arguments of a call.
pub(super) fn at_call(expr: &Expr, params: &[Local], args: &[Expr]) -> Expr {
    substitute(expr, &[], &params.iter().cloned().zip(args.iter().cloned()).collect::<Vec<_>>())
}
