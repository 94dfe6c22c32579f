//! Frame conditions: what an effect does not write keeps its value.

use itertools::Itertools;

use super::place::{Overlap, Place, Region};
use crate::spec::rewrite::substitute;
use crate::spec::{BinaryOp, Binder, Expr, ExprKind, Local, Spec, Time, Type, TypeVar, VariableId};
use crate::text::source::Span;

/// `variable == old(variable)`
pub fn unchanged(spec: &Spec, variable: VariableId) -> Expr {
    keeps_value(&spec.variable(variable, Time::Now))
}

fn keeps_value(place: &Expr) -> Expr {
    Expr::binary(BinaryOp::Eq, place.clone(), place.read_at(Time::Old))
}

/// That each entry of `variable` outside the `written` regions keeps its value; `None` if there is
/// none. `levels` has an item for each level of maps to enter: its type arguments, or `None` for
/// all types. The keys take their names from `names`.
pub fn frame_condition(
    spec: &Spec,
    variable: VariableId,
    levels: impl IntoIterator<Item = Option<Vec<Type>>>,
    mut names: impl Iterator<Item = String>,
    written: &[&Region],
) -> Option<Expr> {
    let mut entry = spec.variable(variable, Time::Now);
    let (mut type_params, mut locals) = (Vec::new(), Vec::new());
    for type_args in levels {
        let map = entry.ty.as_map()?;
        let type_args = type_args.unwrap_or_else(|| {
            let primes = type_params.len()..type_params.len() + map.params as usize;
            let params = primes.map(|count| TypeVar::new(&format!("a{}", "'".repeat(count))));
            params.inspect(|param| type_params.push(param.clone())).map(Type::Var).collect()
        });
        let keys = map.open(&type_args).0.into_iter().zip(&mut names);
        let keys = keys.map(|(ty, name)| Local::new(name, ty, Span::default())).collect_vec();
        entry = entry.select(type_args, keys.iter().map(Local::expr).collect())?;
        locals.extend(keys);
    }
    let (place, mut body) = (Place::of(&entry)?, keeps_value(&entry));
    let elsewhere = written.iter().map(|region| Some(is_written(region, &place)?.opposite()));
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

/// When `place` lies in `region`. `None` if it always does.
fn is_written(region: &Region, place: &Place) -> Option<Expr> {
    let Overlap { chosen, conditions } = region.overlap(place);
    if conditions.is_empty() {
        return None;
    }
    let condition = substitute(&Expr::all(conditions), &[], &chosen);
    Some(condition.closed_by(Binder::Exists, &region.bound))
}
