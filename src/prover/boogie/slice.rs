//! Splits the invariant into parts that share no variable, so that a procedure need assume only
//! those that bear on it.

use std::collections::BTreeSet;

use itertools::Itertools;
use rustc_hash::FxHashSet;
use typed_index_collections::{TiVec, ti_vec};

use crate::spec::query::Query;
use crate::spec::{BinaryOp, Definition, Expr, ExprKind, Spec, VariableId};

pub struct InvariantParts {
    /// The conjuncts of each part.
    pub conjuncts: Vec<Vec<Expr>>,
    of_variable: TiVec<VariableId, Option<usize>>,
    /// The parts that may constrain more than the state, and so bear on every query.
    global: BTreeSet<usize>,
}

impl InvariantParts {
    pub fn of(spec: &Spec) -> InvariantParts {
        let reads = spec.invariant.iter().map(Expr::variables).collect_vec();
        let mut readers: TiVec<VariableId, _> = ti_vec![Vec::new(); spec.variables.len()];
        for (at, read) in reads.iter().enumerate() {
            read.iter().for_each(|&variable| readers[variable].push(at));
        }
        let (mut conjuncts, mut global) = (Vec::new(), BTreeSet::new());
        let (mut of_variable, mut placed) = (ti_vec![None; readers.len()], FxHashSet::default());
        for first in 0..reads.len() {
            let (part, mut open, mut members) = (conjuncts.len(), vec![first], BTreeSet::new());
            while let Some(at) = open.pop() {
                if !placed.insert(at) {
                    continue;
                }
                members.insert(at);
                if reads[at].is_empty() || reads_the_world(spec, &spec.invariant[at]) {
                    global.insert(part);
                }
                for &variable in &reads[at] {
                    of_variable[variable] = Some(part);
                    open.append(&mut readers[variable]);
                }
            }
            if !members.is_empty() {
                conjuncts.push(members.iter().map(|&at| spec.invariant[at].clone()).collect());
            }
        }
        InvariantParts { conjuncts, of_variable, global }
    }

    pub fn bearing_on(&self, variables: &BTreeSet<VariableId>) -> BTreeSet<usize> {
        let own = variables.iter().filter_map(|&variable| self.of_variable[variable]);
        own.chain(self.global.iter().copied()).collect()
    }
}

/// The variables that a query's claims and effects mention.
pub fn variables_of(spec: &Spec, query: &Query) -> BTreeSet<VariableId> {
    let claims = query.assumptions.iter().chain(&query.goals).map(|claim| &claim.expr);
    let effects = query.calls.iter().flat_map(|&id| &spec.operations[id].ensures);
    claims.chain(effects).flat_map(Expr::variables).collect()
}

/// Whether it depends on a constant's value, a function without a body, or a division by zero.
fn reads_the_world(spec: &Spec, expr: &Expr) -> bool {
    let (mut open, mut entered) = (vec![expr], FxHashSet::default());
    while let Some(part) = open.pop() {
        match &part.kind {
            ExprKind::Constant(id) if !(spec.constants[*id].unique && part.ty.is_opaque()) => {
                return true;
            }
            ExprKind::Binary(BinaryOp::Div | BinaryOp::Mod | BinaryOp::RealDiv, _, divisor)
                if !matches!(divisor.kind, ExprKind::Literal(_)) =>
            {
                return true;
            }
            ExprKind::Call { function, .. } if entered.insert(*function) => {
                let function = &spec.functions[*function];
                if matches!(function.definition, Definition::Open) {
                    return true;
                }
                open.extend(function.body());
            }
            _ => {}
        }
        open.extend(part.children());
    }
    false
}
