//! Restates what Boogie would read differently: equality and updates of maps, and closed records.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::datatypes;
use crate::spec::{
    BinaryOp, Binder, Expr, ExprKind, Local, MapType, Spec, Substitution, Type, TypeVar, Universe,
};
use crate::text::source::Span;

pub struct Rewriter<'a> {
    spec: &'a Spec,
    universe: Universe,
}

impl<'a> Rewriter<'a> {
    pub fn new(spec: &'a Spec) -> Self {
        Rewriter { spec, universe: Universe::of(spec) }
    }

    /// An equivalent of `expr`, if its outermost node must not be printed as it is.
    pub fn restate(&self, expr: &Expr) -> Option<Expr> {
        match &expr.kind {
            ExprKind::Binary(op @ (BinaryOp::Eq | BinaryOp::Ne), left, right) => {
                let is_eq = *op == BinaryOp::Eq;
                if !may_coincide(&left.ty, &right.ty) {
                    return Some(Expr::bool(!is_eq));
                }
                let same =
                    self.pointwise(left, right).or_else(|| datatypes::same_fields(left, right))?;
                Some(if is_eq { same } else { same.negated() })
            }
            ExprKind::Select { .. } => read_through(expr),
            ExprKind::Update { .. } => as_lambda(expr),
            ExprKind::Bind { binder: Binder::Lambda, .. } => None,
            ExprKind::Bind { binder, type_params, locals, body } => {
                let choices =
                    locals.iter().find_map(|local| self.closed_choices(&local.ty, type_params))?;
                let cases = choices.iter().map(|choice| {
                    let open = type_params.iter().filter(|p| choice.iter().all(|(c, _)| c != *p));
                    let case = bind(*binder, open.cloned().collect(), locals.clone(), body.clone());
                    Instance::new(choice).expr(&case)
                });
                let join = if *binder == Binder::Forall { Expr::all } else { Expr::any };
                Some(join(cases.collect()))
            }
            ExprKind::Or(parts) => {
                let (never, rest): (Vec<_>, Vec<_>) = parts.iter().cloned().partition(|part| {
                    matches!(&part.kind, ExprKind::Binary(BinaryOp::Eq, left, right)
                        if !may_coincide(&left.ty, &right.ty))
                });
                (!never.is_empty()).then(|| Expr::any(rest))
            }
            _ => None,
        }
    }

    /// If `ty` is `Field a` of a closed record, each `a` for which there is a field.
    ///
    /// Boogie's encoding can give every type a value, `Field real` too. An axiom that lists all
    /// fields of all types would contradict that, and then anything would verify.
    fn closed_choices(&self, ty: &Type, params: &[TypeVar]) -> Option<Vec<Substitution>> {
        let variables = generic_arguments(ty, params)?;
        let instances = self.universe.instances(&variables, std::slice::from_ref(ty));
        if instances.iter().flatten().any(|arg| matches!(arg, Type::Other(_))) {
            return None;
        }
        Some(self.fields(ty, &variables).map(|(_, choice)| choice).unique().collect())
    }

    /// The constants whose type is an instance of `ty`, a constructor applied to `variables`.
    fn fields(
        &self,
        ty: &Type,
        variables: &[TypeVar],
    ) -> impl Iterator<Item = (Expr, Substitution)> {
        self.spec.constants.iter_enumerated().filter_map(move |(id, constant)| {
            let choice = variables.iter().cloned().zip(constant.ty.parts().cloned()).collect_vec();
            let field = Expr::new(ExprKind::Constant(id), constant.ty.clone(), constant.span);
            (ty.substitute(&choice) == constant.ty).then_some((field, choice))
        })
    }

    /// That two maps agree at all keys; Boogie 2's own `==` asks for more.
    fn pointwise(&self, left: &Expr, right: &Expr) -> Option<Expr> {
        left.ty.as_map().filter(|_| left.ty == right.ty)?;
        let (mut left, mut right) = (left.clone(), right.clone());
        let (mut params, mut keys) = (Vec::new(), Vec::new());
        while let Type::Map(map) = left.ty.clone() {
            let (fresh, locals) = generic_keys(&map);
            let args = fresh.iter().cloned().map(Type::Var).collect_vec();
            let index = locals.iter().map(Local::expr).collect_vec();
            left = left.select(args.clone(), index.clone())?;
            right = right.select(args, index)?;
            params.extend(fresh);
            keys.extend(locals);
        }
        // Boogie cannot bind a type that no variable has.
        if !params.iter().all(|param| keys.iter().any(|key| mentions(&key.ty, param))) {
            return None;
        }
        Some(self.at_all_keys(params, keys, left, right))
    }

    /// Fields that hold maps are taken apart from the others, to be compared pointwise in turn.
    fn at_all_keys(&self, params: Vec<TypeVar>, keys: Vec<Local>, left: Expr, right: Expr) -> Expr {
        let value_type = left.ty.clone();
        let same = Expr::binary(BinaryOp::Eq, left, right);
        let (mut cases, mut guards) = (Vec::new(), Vec::new());
        for key in &keys {
            let Some(variables) = generic_arguments(&key.ty, &params) else { continue };
            if self.closed_choices(&key.ty, &params).is_some() {
                continue;
            }
            for (field, choice) in self.fields(&key.ty, &variables) {
                if value_type.substitute(&choice).as_map().is_none() {
                    continue;
                }
                let body = same.replace(&mut |part| match &part.kind {
                    ExprKind::Local(local) if local == key => Some(field.clone()),
                    _ => None,
                });
                let open = params.iter().filter(|param| !variables.contains(param)).cloned();
                let others = keys.iter().filter(|other| *other != key).cloned().collect();
                let case = bind(Binder::Forall, open.collect(), others, body);
                cases.push(Instance::new(&choice).expr(&case));
                guards.push(Expr::binary(BinaryOp::Ne, key.expr(), field));
            }
        }
        let rest = if guards.is_empty() { same } else { implies(Expr::all(guards), same) };
        cases.push(bind(Binder::Forall, params, keys, rest));
        Expr::all(cases)
    }
}

/// `m[k := v][j]` as `if j != k then m[j] else v`, where `j` is a name and so cheap to repeat.
/// The value comes last since Boogie 3 forgets the type of a lambda that reads a number before a map.
fn read_through(select: &Expr) -> Option<Expr> {
    let ExprKind::Select { map, type_args, keys } = &select.kind else { return None };
    if !keys.iter().all(|key| key.children().is_empty()) {
        return None;
    }
    let read = |map: &Expr| map.select(type_args.clone(), keys.clone());
    let (condition, then, otherwise) = match &map.kind {
        ExprKind::Select { .. } => return read(&read_through(map)?),
        ExprKind::If(condition, then, otherwise) => {
            (condition.clone(), read(then)?, read(otherwise)?)
        }
        ExprKind::Update { map: before, keys: changed, value, .. }
            if has_one_value_type(&map.ty) =>
        {
            let pairs = keys.iter().cloned().zip(changed.iter().cloned());
            let differ = pairs.map(|(key, changed)| Expr::binary(BinaryOp::Ne, key, changed));
            (Expr::any(differ.collect()), read(before)?, value.clone())
        }
        _ => return None,
    };
    Some(Expr::new(ExprKind::If(condition, then, otherwise), select.ty.clone(), select.span))
}

/// `m[k := v]` as `lambda j :: m[k := v][j]`. Between this and [`read_through`], nothing is left
/// to set off the faulty axiom of [`super::encoding::Encoding::Predicates`]. Updates of records
/// stay: a field's type comes from its key, which the fault leaves alone.
fn as_lambda(update: &Expr) -> Option<Expr> {
    let map = update.ty.as_map().filter(|_| has_one_value_type(&update.ty))?;
    let (type_params, locals) = generic_keys(map);
    let type_args = type_params.iter().cloned().map(Type::Var).collect();
    let body = update.select(type_args, locals.iter().map(Local::expr).collect())?;
    let lambda = ExprKind::Bind { binder: Binder::Lambda, type_params, locals, body };
    Some(Expr::new(lambda, update.ty.clone(), update.span))
}

fn has_one_value_type(map: &Type) -> bool {
    map.as_map()
        .map(generic)
        .is_some_and(|(params, _, value)| !params.iter().any(|param| mentions(&value, param)))
}

/// A map's type parameters as fresh variables, and its key and value types over them.
pub fn generic(map: &MapType) -> (Vec<TypeVar>, Vec<Type>, Type) {
    let params = (0..map.params).map(|_| TypeVar::new("t")).collect_vec();
    let (keys, value) = map.open(&params.iter().cloned().map(Type::Var).collect_vec());
    (params, keys, value)
}

fn generic_keys(map: &MapType) -> (Vec<TypeVar>, Vec<Local>) {
    let (params, keys, _) = generic(map);
    (params, keys.into_iter().map(|ty| Local::new("key", ty, Span::default())).collect())
}

/// Copies expressions with type variables replaced, and with new locals of the new types.
pub struct Instance<'a> {
    types: &'a Substitution,
    locals: FxHashMap<Local, Local>,
}

impl<'a> Instance<'a> {
    pub fn new(types: &'a Substitution) -> Self {
        Instance { types, locals: FxHashMap::default() }
    }

    pub fn bind(&mut self, locals: &[Local]) -> Vec<Local> {
        let copy = |old: &Local| Local::new(&old.name, old.ty.substitute(self.types), old.span);
        let copies = locals.iter().map(copy).collect_vec();
        self.locals.extend(locals.iter().cloned().zip(copies.iter().cloned()));
        copies
    }

    pub fn expr(&mut self, expr: &Expr) -> Expr {
        let (outer, bound) = match &expr.kind {
            ExprKind::Bind { locals, .. } => (Some(self.locals.clone()), self.bind(locals)),
            _ => (None, Vec::new()),
        };
        let mut kind = expr.map_children(|child| self.expr(child)).kind.clone();
        self.locals.extend(outer.into_iter().flatten());
        match &mut kind {
            ExprKind::Local(local) => *local = self.locals.get(local).unwrap_or(local).clone(),
            ExprKind::Bind { locals, .. } => *locals = bound,
            ExprKind::Call { type_args, .. }
            | ExprKind::Select { type_args, .. }
            | ExprKind::Update { type_args, .. } => {
                type_args.iter_mut().for_each(|arg| *arg = arg.substitute(self.types));
            }
            _ => {}
        }
        Expr::new(kind, expr.ty.substitute(self.types), expr.span)
    }
}

pub fn implies(premise: Expr, conclusion: Expr) -> Expr {
    Expr::binary(BinaryOp::Implies, premise, conclusion)
}

pub fn mentions(ty: &Type, variable: &TypeVar) -> bool {
    ty.contains(&|part| matches!(part, Type::Var(found) if found == variable))
}

fn bind(binder: Binder, type_params: Vec<TypeVar>, locals: Vec<Local>, body: Expr) -> Expr {
    if type_params.is_empty() {
        return Expr::quantified(binder, locals, body);
    }
    Expr::new(ExprKind::Bind { binder, type_params, locals, body }, Type::Bool, Span::default())
}

/// The arguments of `ty`, if it is a constructor applied to different ones of `params`.
fn generic_arguments(ty: &Type, params: &[TypeVar]) -> Option<Vec<TypeVar>> {
    let Type::Named(named) = ty else { return None };
    let as_param = |arg: &Type| params.iter().find(|&p| *arg == Type::Var(p.clone())).cloned();
    let variables: Vec<_> = named.args.iter().map(as_param).collect::<Option<_>>()?;
    (!variables.is_empty() && variables.iter().all_unique()).then_some(variables)
}

/// False only if no choice of type variables makes the two one type.
fn may_coincide(left: &Type, right: &Type) -> bool {
    let same_head = match (left, right) {
        _ if left == right => return true,
        (Type::Var(variable), other) | (other, Type::Var(variable)) => {
            return !mentions(other, variable);
        }
        (Type::Named(a), Type::Named(b)) => a.name == b.name,
        (Type::Data(a), Type::Data(b)) => a.layout == b.layout,
        (Type::Map(a), Type::Map(b)) => (a.params, a.keys.len()) == (b.params, b.keys.len()),
        _ => false,
    };
    same_head && left.parts().zip(right.parts()).all(|(a, b)| may_coincide(a, b))
}
