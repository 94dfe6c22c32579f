//! The frame condition that would fix an entry which an effect leaves open.

use itertools::Itertools;

use super::builder::StoryBuilder;
use crate::spec::coordination::restriction::is_open;
use crate::spec::eval::{Cell, Env};
use crate::spec::query::Frame;
use crate::spec::{BinaryOp, Binder, Expr, ExprKind, Local, Time, Type, Value, print};
use crate::text::source::Span;

/// The keys at which `expr` reads the new value of `variable`, through all its levels.
fn written_keys(expr: &Expr, variable: usize) -> Option<Vec<Expr>> {
    match &expr.kind {
        ExprKind::Variable(id, Time::Now) if *id == variable => Some(Vec::new()),
        ExprKind::Select { map, keys, .. } => {
            Some([written_keys(map, variable)?, keys.clone()].concat())
        }
        _ => None,
    }
}

pub(super) fn advice(scene: &StoryBuilder, cell: &Cell) -> String {
    let (spec, id) = (scene.spec, scene.query.calls[0]);
    let (operation, name) = (&spec.operations[id], &spec.variables[cell.variable].name);
    let (mut written, mut is_mentioned) = (Vec::<Vec<Expr>>::new(), false);
    for clause in &operation.ensures {
        clause.walk(&mut |part| {
            let Some(keys) = written_keys(part, cell.variable) else { return };
            is_mentioned = true;
            let is_known = written.iter().any(|known| {
                known.len() == keys.len() && known.iter().zip(&keys).all(|(a, b)| a.same_as(b))
            });
            if part.ty.as_map().is_none() && !keys.iter().any(is_open) && !is_known {
                written.push(keys);
            }
        });
    }
    let keys = cell.path.iter().flat_map(|(_, keys)| keys).collect_vec();
    let env = Env::of(scene.model, Frame::at(0), &[]);
    let is_this_entry = |at: &Vec<Expr>| {
        at.len() == keys.len()
            && at.iter().zip(&keys).all(|(expr, key)| {
                scene.evaluator.value(expr, env).is_ok_and(|value| value == **key)
            })
    };
    if !is_mentioned {
        return format!("take `{name}` out of `modifies`, or add `ensures {name} == old({name});`");
    } else if written.iter().any(is_this_entry) {
        return format!("say exactly what `{}` becomes: replicas that choose for themselves diverge", scene.show(cell));
    } else if keys.iter().any(|key| matches!(key, Value::Element(ty, _) if ty.contains(&|part| matches!(part, Type::Other(_))))) {
        return format!("`{name}` has entries for every type; fix them all with a library's update, or with `{name} == old({name})[key := value]`");
    }
    match frame_condition(scene, cell, &written) {
        Some(condition) if !written.is_empty() => {
            format!("add the frame condition `ensures {};`", print::clause(spec, id, &condition))
        }
        _ => format!(
            "cover every key of `{name}`; `{name} == old({name})[key := value]` keeps all the others as they were"
        ),
    }
}

/// That every entry like `cell`, apart from the `written` ones, keeps its value.
fn frame_condition(scene: &StoryBuilder, cell: &Cell, written: &[Vec<Expr>]) -> Option<Expr> {
    let params = &scene.spec.operations[scene.query.calls[0]].params;
    let mut names =
        ["k", "l", "m", "n"].into_iter().map(String::from).chain((1..).map(|n| format!("k{n}")));
    let (mut entries, mut locals) =
        ([Time::Now, Time::Old].map(|time| scene.spec.variable(cell.variable, time)), Vec::new());
    for (type_args, _) in &cell.path {
        let (key_types, _) = entries[0].ty.as_map()?.open(type_args);
        let is_free = |name: &String| {
            !params.iter().any(|param| param.name == *name)
                && !scene.spec.variables.iter().any(|v| v.name == *name)
        };
        let level = key_types
            .into_iter()
            .map(|ty| Some(Local::new(names.find(is_free)?, ty, Span::default())))
            .collect::<Option<Vec<_>>>()?;
        let [now, old] = entries
            .map(|entry| entry.select(type_args.clone(), level.iter().map(Local::expr).collect()));
        entries = [now?, old?];
        locals.extend(level);
    }
    let comparable = written
        .iter()
        .filter(|keys| keys.iter().map(|key| &key.ty).eq(locals.iter().map(|local| &local.ty)));
    let elsewhere = comparable.map(|keys| {
        Expr::any(
            locals
                .iter()
                .zip(keys)
                .map(|(l, key)| Expr::binary(BinaryOp::Ne, l.expr(), key.clone()))
                .collect(),
        )
    });
    let ([now, old], elsewhere) = (entries, elsewhere.collect_vec());
    let kept = Expr::binary(BinaryOp::Eq, now, old);
    let body = if elsewhere.is_empty() {
        kept
    } else {
        Expr::binary(BinaryOp::Implies, Expr::all(elsewhere), kept)
    };
    Some(Expr::quantified(Binder::Forall, locals, body))
}
