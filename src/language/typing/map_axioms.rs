//! An axiom about the contents of every map is false, and was meant to describe the state.

use itertools::Itertools;
use rustc_hash::FxHashSet;
use typed_index_collections::TiVec;

use super::recorder::Recorder;
use super::types::variables_of;
use crate::spec::rewrite::substitute_one;
use crate::spec::{
    Binder, Definition, Expr, ExprKind, FunctionId, KeysWhere, Local, Spec, Time, Type, TypeVar,
};
use crate::text::diagnostic::Diagnostic;
use crate::text::english;
use crate::text::source::Span;

/// One conjunct of an axiom, under those of the universal quantifiers around it that it needs.
pub(super) struct Conjunct {
    pub type_params: Vec<TypeVar>,
    pub locals: Vec<Local>,
    pub body: Expr,
}

/// For each parameter of each function, whether it reaches a function that is not inlined.
struct Opacity(TiVec<FunctionId, Vec<bool>>);

/// `order` has each function after those that it calls, but for cycles.
pub(super) fn move_to_invariant(spec: &mut Spec, order: &[FunctionId], recorder: &mut Recorder) {
    let binds_map = |expr: &Expr| match &expr.kind {
        ExprKind::Bind { locals, .. } => locals.iter().any(|local| local.ty.as_map().is_some()),
        _ => false,
    };
    if !spec.axioms.iter().any(|axiom| axiom.contains(&binds_map)) {
        return;
    }
    let opacity = Opacity::of(spec, order);
    for axiom in std::mem::take(&mut spec.axioms) {
        let conjuncts = split(&axiom, &[], &[]);
        let maps: Vec<_> = conjuncts.iter().map(|part| part.described_map(&opacity)).collect();
        if maps.iter().all(Option::is_none) {
            spec.axioms.push(axiom);
            continue;
        }
        for (conjunct, map) in conjuncts.iter().zip(maps) {
            let span = if conjuncts.len() == 1 { axiom.span } else { conjunct.body.span };
            let Some(map) = map else {
                spec.axioms.push(conjunct.quantified(
                    &conjunct.locals,
                    conjunct.body.clone(),
                    span,
                ));
                continue;
            };
            let variables = spec.variables.keys_where(|v| v.ty == map.ty).collect_vec();
            let names = variables.iter().map(|&id| spec.variables[id].name.as_str()).collect_vec();
            recorder.report(warning(&map.ty, &names, span));
            for id in variables {
                let instance = conjunct.instance(map, &spec.variable(id, Time::Now), span);
                spec.invariant.push(instance);
            }
        }
    }
}

pub(super) fn split(expr: &Expr, type_params: &[TypeVar], locals: &[Local]) -> Vec<Conjunct> {
    match &expr.kind {
        ExprKind::And(parts) => {
            parts.iter().flat_map(|part| split(part, type_params, locals)).collect()
        }
        ExprKind::Bind { binder: Binder::Forall, type_params: types, locals: more, body } => {
            split(body, &[type_params, types].concat(), &[locals, more].concat())
        }
        _ => {
            // Every type has a value, so a variable that is not mentioned can go, unless it
            // anchors a type parameter.
            let needed = |local: &&Local| {
                expr.contains(&|part| is(part, local)) || !variables_of(&local.ty).is_empty()
            };
            let locals = locals.iter().filter(needed).cloned().collect();
            vec![Conjunct { type_params: type_params.to_vec(), locals, body: expr.clone() }]
        }
    }
}

impl Conjunct {
    /// The one map whose contents it constrains directly.
    fn described_map(&self, opacity: &Opacity) -> Option<&Local> {
        let maps = self.locals.iter().filter(|local| local.ty.as_map().is_some());
        let map = maps.exactly_one().ok()?;
        let is_direct = !opacity.hidden_in(&self.body).contains(map);
        (is_direct && variables_of(&map.ty).is_empty()).then_some(map)
    }

    fn instance(&self, map: &Local, variable: &Expr, span: Span) -> Expr {
        let body = substitute_one(&self.body, map, variable);
        let others = self.locals.iter().filter(|local| *local != map).cloned().collect_vec();
        self.quantified(&others, body, span)
    }

    pub fn quantified(&self, locals: &[Local], body: Expr, span: Span) -> Expr {
        if locals.is_empty() && self.type_params.is_empty() {
            return body.at(span);
        }
        let (type_params, locals) = (self.type_params.clone(), locals.to_vec());
        let kind = ExprKind::Bind { binder: Binder::Forall, type_params, locals, body };
        Expr::new(kind, Type::Bool, span)
    }
}

impl Opacity {
    fn of(spec: &Spec, order: &[FunctionId]) -> Opacity {
        let mut opacity =
            Opacity(spec.functions.iter().map(|f| vec![true; f.params.len()]).collect());
        for &id in order {
            let function = &spec.functions[id];
            if let Definition::Body(body) = &function.definition {
                let hidden = opacity.hidden_in(body);
                opacity.0[id] = function.params.iter().map(|p| hidden.contains(p)).collect();
            }
        }
        opacity
    }

    /// The variables that `expr` passes to a function that is not inlined, or uses as a map key.
    fn hidden_in(&self, expr: &Expr) -> FxHashSet<Local> {
        let mut found = FxHashSet::default();
        self.collect(expr, false, &mut found);
        found
    }

    fn collect(&self, expr: &Expr, hidden: bool, found: &mut FxHashSet<Local>) {
        match &expr.kind {
            ExprKind::Local(local) if hidden => drop(found.insert(local.clone())),
            ExprKind::Call { function, args, .. } => {
                for (arg, opaque) in args.iter().zip(&self.0[*function]) {
                    self.collect(arg, hidden || *opaque, found);
                }
            }
            ExprKind::Select { map, keys, .. } => {
                self.collect(map, hidden, found);
                for key in keys {
                    self.collect(key, hidden || key.ty.as_map().is_some(), found);
                }
            }
            _ => expr.children().into_iter().for_each(|part| self.collect(part, hidden, found)),
        }
    }
}

fn is(expr: &Expr, local: &Local) -> bool {
    matches!(&expr.kind, ExprKind::Local(found) if found == local)
}

fn warning(ty: &Type, variables: &[&str], span: Span) -> Diagnostic {
    let outcome = match variables {
        [] => "ignored, since no state variable has that type".to_owned(),
        _ => format!("read as an invariant of {}", english::quoted(variables, ", ")),
    };
    Diagnostic::warning(
        "axiom-over-maps",
        format!("this axiom constrains every map of type `{ty}`"),
    )
    .at(span, outcome)
    .help(
        "a map can hold anything, so assuming this could prove anything; \
             say it of the state in `@invariant`",
    )
}
