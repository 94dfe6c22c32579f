//! `{:builtin "sum"}`, which has a meaning only over finitely many keys.

use std::collections::BTreeSet;

use typed_index_collections::{TiVec, ti_vec};

use super::recorder::Recorder;
use super::unify::BROKEN;
use crate::language::syntax::tree;
use crate::spec::{Definition, Expr, ExprKind, Function, FunctionId, Spec, Type, TypeVar};
use crate::text::diagnostic::Diagnostic;
use crate::text::source::Span;

/// Whether the function is marked as the built-in sum.
pub(super) fn is_declared_sum(
    source: &tree::Function,
    function: &Function,
) -> Result<bool, Box<Diagnostic>> {
    let is_builtin =
        |found: &&tree::Attribute| matches!(&*found.name.text, "builtin" | "bvbuiltin");
    let Some(attribute) = source.attributes.iter().find(is_builtin) else { return Ok(false) };
    if function.result == BROKEN || function.params.iter().any(|param| param.ty == BROKEN) {
        return Ok(false);
    }
    let message = if attribute.strings != ["sum"] {
        "the only built-in function is \"sum\""
    } else if source.body.is_some() || summed_key(function).is_none() {
        "a built-in sum takes one map from one key to `int`, gives `int`, and has no body"
    } else {
        return Ok(true);
    };
    Err(Box::new(
        Diagnostic::error("bad-builtin", message)
            .at(attribute.name.span, "cannot be built in")
            .help("a sum is declared as `function {:builtin \"sum\"} total<k>(m: [k]int): int;`"),
    ))
}

fn summed_key(function: &Function) -> Option<&Type> {
    let [param] = function.params.as_slice() else { return None };
    let map = param.ty.as_map()?;
    let [key] = map.keys.as_slice() else { return None };
    (map.params == 0 && map.value == Type::Int && function.result == Type::Int).then_some(key)
}

/// For each function, the places of the type parameters that it sums over, itself or by a call.
#[derive(Clone, Debug, Default)]
pub(super) struct Sums(TiVec<FunctionId, BTreeSet<usize>>);

impl Sums {
    /// `groups` are the components of the call graph, callees first.
    pub fn of(spec: &Spec, groups: &[Vec<FunctionId>], recorder: &mut Recorder) -> Sums {
        if !spec.functions.iter().any(|function| matches!(function.definition, Definition::Sum)) {
            return Sums::default();
        }
        let mut sums = Sums(ti_vec![BTreeSet::new(); spec.functions.len()]);
        for group in groups {
            let mut changed = true;
            while std::mem::take(&mut changed) {
                for &id in group {
                    let places = sums.summed_by(spec, &spec.functions[id], recorder);
                    changed |= places != sums.0[id];
                    sums.0[id] = places;
                }
            }
        }
        sums
    }

    pub fn check(&self, spec: &Spec, clause: &Expr, recorder: &mut Recorder) {
        if !self.0.is_empty() {
            require_finite(self.keys(spec, clause), &[], recorder);
        }
    }

    fn summed_by(&self, spec: &Spec, function: &Function, out: &mut Recorder) -> BTreeSet<usize> {
        let keys = match (&function.definition, summed_key(function)) {
            (Definition::Sum, Some(key)) => vec![(&*function.name, key, function.span)],
            _ => function.body().map(|body| self.keys(spec, body)).unwrap_or_default(),
        };
        require_finite(keys, &function.type_params, out)
    }

    /// Each type that a call in `expr` sums over, with the function called.
    fn keys<'a>(&self, spec: &'a Spec, expr: &'a Expr) -> Vec<(&'a str, &'a Type, Span)> {
        let mut keys = Vec::new();
        expr.walk(&mut |part| {
            if let ExprKind::Call { function, type_args, .. } = &part.kind
                && let Some(places) = self.0.get(*function)
            {
                let name = spec.functions[*function].name.as_str();
                keys.extend(places.iter().map(|&place| (name, &type_args[place], part.span)));
            }
        });
        keys
    }
}

/// Reports the keys that may be infinite, and gives those among `params`, which callers choose.
fn require_finite(
    keys: Vec<(&str, &Type, Span)>,
    params: &[TypeVar],
    recorder: &mut Recorder,
) -> BTreeSet<usize> {
    let mut places = BTreeSet::new();
    for (name, key, span) in keys {
        if let Some(place) = params.iter().position(|p| matches!(key, Type::Var(var) if var == p)) {
            places.insert(place);
        } else if !matches!(key, Type::Bool | Type::Named(_)) {
            let message = format!("`{name}` cannot sum over the keys of type `{key}`");
            recorder.report(
                Diagnostic::error("infinite-sum", message)
                    .at(span, "there may be infinitely many")
                    .help("key the map by a declared type, as in `type Slot;`"),
            );
        }
    }
    places
}
