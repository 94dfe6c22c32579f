//! An operation's clauses, prepared for judging a call of which not everything is known.

use itertools::Itertools;

use super::evaluator::PartialEvaluator;
use super::writes::EntryWrites;
use crate::assist::dependencies::Dependencies;
use crate::assist::interpreter::RunnableSpec;
use crate::spec::eval::Env;
use crate::spec::rewrite::inline;
use crate::spec::{Expr, OperationId, Role, Spec};

pub struct PreparedClause {
    pub written: Expr,
    pub inlined: Expr,
    pub needs: Dependencies,
}

pub struct PreparedOperation {
    pub lets: Vec<PreparedClause>,
    pub requires: Vec<PreparedClause>,
    pub origin_requires: Vec<PreparedClause>,
    pub ensures: Vec<PreparedClause>,
    pub writes: EntryWrites,
}

impl PreparedClause {
    pub fn new(spec: &Spec, expr: &Expr) -> PreparedClause {
        PreparedClause {
            written: expr.clone(),
            inlined: inline(spec, expr, &|_| true),
            needs: Dependencies::of(spec, expr),
        }
    }

    /// It has the `suspect` truth only if it keeps it with keys that the log has not named yet.
    pub fn judge(&self, evaluator: &PartialEvaluator, env: Env, suspect: bool) -> Option<bool> {
        let holds = evaluator.holds(&self.inlined, env)?;
        if holds != suspect || !self.needs.is_costly {
            return Some(holds);
        }
        evaluator.holds_in_larger_world(&self.inlined, env)
    }
}

impl PreparedOperation {
    pub fn of(runnable: &RunnableSpec, id: OperationId) -> PreparedOperation {
        let spec = &*runnable.engine.spec;
        let operation = &spec.operations[id];
        let all =
            |clauses: &[Expr]| clauses.iter().map(|it| PreparedClause::new(spec, it)).collect_vec();
        let lets = operation.params.iter().filter_map(|param| match &param.role {
            Role::Read(read) => Some(PreparedClause::new(spec, read)),
            _ => None,
        });
        PreparedOperation {
            lets: lets.collect(),
            requires: all(&operation.requires),
            origin_requires: all(&operation.origin_requires),
            ensures: all(&operation.ensures),
            writes: EntryWrites::of(spec, operation, runnable.is_complete[id]),
        }
    }
}
