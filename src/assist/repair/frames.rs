//! Frame conditions: what an effect does not write keeps its value.

use itertools::Itertools;

use super::writes::{Write, mentions};
use crate::spec::eval::substitute;
use crate::spec::{BinaryOp, Binder, Expr, ExprKind, Local, Spec, Time, Type, TypeVar, VariableId};
use crate::text::source::Span;

/// The frame condition of one variable. `None` if all of it is written.
pub fn frame(spec: &Spec, variable: VariableId, writes: &[Write]) -> Option<Expr> {
    let writes = writes.iter().filter(|write| write.variable == variable).collect_vec();
    let depth = writes.iter().map(|write| write.path().len()).max().unwrap_or(0);
    let mut place = spec.variable(variable, Time::Now);
    let (mut type_params, mut locals) = (Vec::new(), Vec::new());
    for _ in 0..depth {
        let map = place.ty.as_map()?;
        let name = |at: usize| format!("a{}", "'".repeat(type_params.len() + at));
        let params = (0..map.params as usize).map(|at| TypeVar::new(&name(at))).collect_vec();
        let types = params.iter().cloned().map(Type::Var).collect_vec();
        let keys = map.open(&types).0.into_iter().map(|ty| Local::new("k", ty, Span::default()));
        let keys = keys.collect_vec();
        place = place.select(types, keys.iter().map(Local::expr).collect())?;
        type_params.extend(params);
        locals.extend(keys);
    }
    let mut body = Expr::binary(BinaryOp::Eq, place.clone(), place.read_at(Time::Old));
    let elsewhere = writes.iter().map(|write| covers(write, &locals).map(|it| it.opposite()));
    let elsewhere = elsewhere.collect::<Option<Vec<_>>>()?;
    if !elsewhere.is_empty() {
        body = Expr::binary(BinaryOp::Implies, Expr::all(elsewhere), body);
    }
    if locals.is_empty() {
        return Some(body);
    }
    let kind = ExprKind::Bind { binder: Binder::Forall, type_params, locals, body };
    Some(Expr::new(kind, Type::Bool, Span::default()))
}

/// When a write reaches the entry at `keys`. `None` if it always does.
fn covers(write: &Write, keys: &[Local]) -> Option<Expr> {
    let (mut renamed, mut conditions) = (Vec::<(Local, Expr)>::new(), write.guards.clone());
    for (written, key) in write.path().into_iter().flatten().zip(keys) {
        match &written.kind {
            ExprKind::Local(local) if renamed.iter().all(|(known, _)| known != local) => {
                renamed.push((local.clone(), key.expr()))
            }
            _ => conditions.push(Expr::binary(BinaryOp::Eq, key.expr(), written.clone())),
        }
    }
    if conditions.is_empty() {
        return None;
    }
    let condition = substitute(&Expr::all(conditions), &[], &renamed);
    let free = write.locals.iter().filter(|local| mentions(&condition, local)).cloned().collect();
    Some(Expr::quantified(Binder::Exists, free, condition))
}
