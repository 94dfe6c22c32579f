//! The functions in `@variables`. Each gets the variables that it reads as further parameters, so
//! that later stages see a plain function.

use std::collections::{BTreeMap, BTreeSet};

use super::checker::StateAccess;
use super::{Builder, callees, graph};
use crate::language::syntax::tree::DeclarationKind;
use crate::spec::{Definition, Expr, ExprKind, FunctionId, Local, Spec, VariableId};
use crate::text::diagnostic::Diagnostic;

impl Builder<'_> {
    pub(super) fn state_functions(&mut self) {
        let (file, first) = (self.file, self.spec.functions.len());
        let functions = file.state_functions.iter().filter_map(|it| match &it.kind {
            DeclarationKind::Function(function) => Some((function, &it.doc)),
            _ => None,
        });
        functions.clone().for_each(|(function, doc)| self.signature(function, doc));
        for (at, (function, _)) in (first..).zip(functions) {
            if function.body.is_none() {
                let message = "a function without a body belongs in `@init`";
                self.recorder.report(
                    Diagnostic::error("wrong-section", message)
                        .at(function.name.span, "this is in `@variables`")
                        .help("move it there, and pass it the state that it depends on"),
                );
            }
            self.define(FunctionId::new(at), function, StateAccess::State);
        }
        find_reads(&mut self.spec, first);
        (first..self.spec.functions.len())
            .for_each(|at| close(&mut self.spec, FunctionId::new(at)));
    }
}

/// Notes what each function from the `first` on reads, itself or by a call.
fn find_reads(spec: &mut Spec, first: usize) {
    let functions = &mut spec.functions.raw[first..];
    let own = |body| callees(body).into_iter().filter_map(|id| id.index().checked_sub(first));
    let edges: Vec<Vec<usize>> =
        functions.iter().map(|it| it.body().into_iter().flat_map(own).collect()).collect();
    for group in graph::components(&edges) {
        let mut reads = BTreeSet::new();
        for &at in &group {
            reads.extend(functions[at].body().into_iter().flat_map(Expr::variables));
            reads.extend(edges[at].iter().flat_map(|&callee| &functions[callee].state));
        }
        group.iter().for_each(|&at| functions[at].state = reads.iter().copied().collect());
    }
}

fn close(spec: &mut Spec, id: FunctionId) {
    let local = |&id: &VariableId| {
        let variable = &spec.variables[id];
        (id, Local::new(&variable.name, variable.ty.clone(), variable.span))
    };
    let state: BTreeMap<_, _> = spec.functions[id].state.iter().map(local).collect();
    if let Some(body) = spec.functions[id].body().map(|body| passing(spec, body, &state)) {
        spec.functions[id].definition = Definition::Body(body);
    }
    spec.functions[id].params.extend(state.into_values());
}

/// `expr` with `state` in place of the variables, and passed on in each call.
fn passing(spec: &Spec, expr: &Expr, state: &BTreeMap<VariableId, Local>) -> Expr {
    let mut kind = expr.map_children(|child| passing(spec, child, state)).kind.clone();
    match &mut kind {
        ExprKind::Variable(id, _) => return state[id].expr().at(expr.span),
        ExprKind::Call { function, args, .. } => {
            args.extend(spec.functions[*function].state.iter().map(|id| state[id].expr()));
        }
        _ => {}
    }
    Expr::new(kind, expr.ty.clone(), expr.span)
}
