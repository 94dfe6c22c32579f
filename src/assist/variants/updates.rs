//! An effect as the updates that its author had in mind, be it a body or `ensures`.
//!
//! This is a rough reading, to guess and to rank by. It ignores that one update may see another.

use itertools::Itertools;

use crate::spec::effect::{GuardedEffect, Written};
use crate::spec::rewrite::{Aliasing, inline, simplified, substitute};
use crate::spec::{
    BinaryOp, Binder, Expr, ExprKind, Local, Member, Operation, Primitive, Spec, Time, UnaryOp,
    VariableId, print,
};

/// `forall bound | conditions { target := value; }`. All of it reads the state before the call.
#[derive(Clone, Debug)]
pub struct Update {
    pub bound: Vec<Local>,
    pub conditions: Vec<Expr>,
    /// A variable, or an entry or a field of it at any depth.
    pub target: Expr,
    pub value: Expr,
}

/// A variable, or one field of all its entries.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Column {
    pub variable: VariableId,
    /// Such as `orders->status`.
    pub name: String,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Change {
    Rises,
    Falls,
    /// A literal, a constant or a constructor, as it is written.
    Becomes(String),
    Other,
}

/// What an entry or a field is part of.
pub fn container<'e>(spec: &Spec, place: &'e Expr) -> Option<&'e Expr> {
    match (&place.kind, spec.as_member(place)) {
        (ExprKind::Select { map, .. }, _) => Some(map),
        (_, Some((Member::Read(_), [record]))) => Some(record),
        _ => None,
    }
}

/// The same place in another value of its variable.
pub fn rooted_in(spec: &Spec, place: &Expr, whole: &Expr) -> Expr {
    let Some(outer) = container(spec, place) else { return whole.clone() };
    let mut moved = Some(rooted_in(spec, outer, whole));
    place.map_children(|child| moved.take().unwrap_or_else(|| child.clone()))
}

/// The keys on the way to a place, the innermost first.
pub fn keys_of<'e>(spec: &Spec, place: &'e Expr) -> Vec<&'e Expr> {
    let way = std::iter::successors(Some(place), |it| container(spec, it));
    let entries = way.filter(|it| matches!(it.kind, ExprKind::Select { .. }));
    entries.flat_map(|entry| entry.children().into_iter().skip(1)).collect()
}

/// The entries, fields and variables that `expr` mentions, whole maps aside.
pub fn places_in<'e>(spec: &Spec, expr: &'e Expr) -> Vec<&'e Expr> {
    let mut places = Vec::new();
    expr.walk(&mut |part| {
        if part.ty.as_map().is_none() && Column::of(spec, part).is_some() {
            places.push(part);
        }
    });
    places
}

impl Column {
    /// `None` unless `place` is a part of the state.
    pub fn of(spec: &Spec, place: &Expr) -> Option<Column> {
        if let ExprKind::Variable(variable, _) = place.kind {
            return Some(Column { variable, name: spec.variables[variable].name.clone() });
        }
        let mut column = Column::of(spec, container(spec, place)?)?;
        let field = match (&place.kind, &place.children()[..]) {
            (ExprKind::Call { function, .. }, _) => Some(&spec.functions[*function].name),
            // A record of Boogie 2 is a map from constants.
            (ExprKind::Select { type_args, .. }, [_, key]) if !type_args.is_empty() => {
                match key.kind {
                    ExprKind::Constant(id) => Some(&spec.constants[id].name),
                    _ => None,
                }
            }
            _ => None,
        };
        column.name.extend(field.map(|name| format!("->{name}")));
        Some(column)
    }
}

impl Change {
    /// The change that undoes it, if there is just one.
    pub fn inverse(&self) -> Option<Change> {
        const OPPOSITES: [(&str, &str); 4] =
            [("true", "false"), ("false", "true"), ("Some", "None"), ("None", "Some")];
        match self {
            Change::Rises => Some(Change::Falls),
            Change::Falls => Some(Change::Rises),
            Change::Becomes(value) => {
                OPPOSITES.iter().find(|it| it.0 == value).map(|it| Change::Becomes(it.1.into()))
            }
            Change::Other => None,
        }
    }

    /// Whether it clears a place, which is often done to one that is clear already.
    pub fn is_reset(&self) -> bool {
        matches!(self, Change::Becomes(value) if ["0", "false", "None"].contains(&&**value))
    }
}

impl Update {
    pub fn new(target: Expr, value: Expr) -> Update {
        Update { bound: Vec::new(), conditions: Vec::new(), target, value }
    }

    /// In the order written, and without frame conditions.
    pub fn all_of(spec: &Spec, operation: &Operation) -> Vec<Update> {
        let mut written = Vec::new();
        match &operation.body {
            Some(body) => read_block(&body.statements, (&[], &[]), &mut Vec::new(), &mut written),
            None => {
                written.extend(GuardedEffect::of(spec, operation).assignments.iter().map(|it| {
                    let whole = Update::new(it.target.place.expr.clone(), it.value.clone());
                    let (bound, conditions) = (it.target.bound.clone(), it.target.guards.clone());
                    Update { bound, conditions, ..whole }.map(|part| part.read_at(Time::Now))
                }))
            }
        }
        let builds_map = |call: &Expr| call.ty.as_map().is_some();
        let of_state = written.into_iter().filter(|it| Column::of(spec, &it.target).is_some());
        let narrowed = of_state.flat_map(|update| {
            let value = inline(spec, &update.value, &builds_map);
            Update { value: simplified(spec, &value, Aliasing::Ignored), ..update }.narrowed(spec)
        });
        narrowed.collect()
    }

    pub fn map(&self, mut change: impl FnMut(&Expr) -> Expr) -> Update {
        let conditions = self.conditions.iter().map(&mut change).collect();
        let (target, value) = (change(&self.target), change(&self.value));
        Update { bound: self.bound.clone(), conditions, target, value }
    }

    pub fn expressions(&self) -> impl Iterator<Item = &Expr> {
        self.conditions.iter().chain([&self.target, &self.value])
    }

    /// The same bound variables and conditions, with another assignment.
    pub fn with(&self, target: Expr, value: Expr) -> Update {
        Update { target, value, ..self.clone() }
    }

    pub fn only_if(mut self, condition: Expr) -> Update {
        self.conditions.push(condition);
        self
    }

    /// `m := m[k := v]` as `m[k] := v`, and the like.
    fn narrowed(self, spec: &Spec) -> Vec<Update> {
        let Update { target, value, .. } = &self;
        let kept = |rest: &Expr| self.with(target.clone(), rest.clone());
        let parts = match (&value.kind, spec.as_member(value), target.ty.as_datatype()) {
            _ if value.same_as(target) => Some(Vec::new()),
            (ExprKind::Update { map, type_args, keys, value }, ..) => target
                .select(type_args.clone(), keys.clone())
                .map(|entry| vec![kept(map), self.with(entry, value.clone())]),
            (_, Some((Member::Update(field), [record, new])), Some(datatype)) => {
                Some(vec![kept(record), self.with(datatype.read(target, field), new.clone())])
            }
            (ExprKind::If(condition, then, otherwise), ..) => Some(vec![
                kept(then).only_if(condition.clone()),
                kept(otherwise).only_if(condition.negated()),
            ]),
            (ExprKind::Bind { binder: Binder::Lambda, type_params, locals, body }, ..)
                if type_params.is_empty() =>
            {
                let entry = target.select(Vec::new(), locals.iter().map(Local::expr).collect());
                let bound = [&self.bound[..], locals].concat();
                entry.map(|entry| vec![Update { bound, ..self.with(entry, body.clone()) }])
            }
            _ => None,
        };
        match parts {
            Some(parts) => parts.into_iter().flat_map(|part| part.narrowed(spec)).collect(),
            None => vec![self],
        }
    }

    /// Itself, and what it gives to each field if its value is a constructor.
    pub fn with_fields(&self, spec: &Spec) -> Vec<Update> {
        let mut all = vec![self.clone()];
        if let Some((Member::Primitive(Primitive::Construct(built)), values)) =
            spec.as_member(&self.value)
            && let Some(datatype) = self.target.ty.as_datatype()
        {
            let layout = &datatype.layout;
            for (at, value) in layout.fields_of(built).zip(values) {
                let field = layout.field_named(&layout.fields[at].name).unwrap_or(at);
                let place = datatype.read(&self.target, field);
                all.extend(self.with(place, value.clone()).with_fields(spec));
            }
        }
        all
    }

    pub fn column(&self, spec: &Spec) -> Column {
        Column::of(spec, &self.target).expect("a target is a part of the state")
    }

    /// The test that its target passes afterwards, if its value is a constant or a constructor.
    pub fn outcome(&self, spec: &Spec) -> Option<Expr> {
        let Update { target, value, .. } = self;
        match (&value.kind, spec.as_member(value), target.ty.as_datatype()) {
            _ if value.as_bool() == Some(true) => Some(target.clone()),
            _ if value.as_bool() == Some(false) => Some(target.negated()),
            (ExprKind::Literal(_) | ExprKind::Constant(_), ..) => {
                Some(Expr::binary(BinaryOp::Eq, target.clone(), value.clone()))
            }
            (_, Some((Member::Primitive(Primitive::Construct(built)), _)), Some(datatype)) => {
                (datatype.layout.constructors.len() > 1).then(|| datatype.test(target, built))
            }
            _ => None,
        }
    }

    /// What it adds to its target, or takes from it.
    pub fn step(&self) -> Option<(BinaryOp, Expr)> {
        let mut terms = signed_terms(&self.value, true);
        terms.remove(terms.iter().position(|(adds, it)| *adds && it.same_as(&self.target))?);
        let adds = terms.iter().map(|(adds, _)| *adds).all_equal_value().ok()?;
        let terms = terms.into_iter().map(|(_, term)| term.clone());
        let amount = terms.reduce(|sum, term| Expr::binary(BinaryOp::Add, sum, term))?;
        Some((if adds { BinaryOp::Add } else { BinaryOp::Sub }, amount))
    }

    pub fn change(&self, spec: &Spec) -> Change {
        match (&self.value.kind, spec.as_member(&self.value), self.step()) {
            (.., Some((BinaryOp::Add, _))) => Change::Rises,
            (.., Some(_)) => Change::Falls,
            (ExprKind::Literal(_) | ExprKind::Constant(_), ..) => {
                Change::Becomes(print::expr(spec, &self.value, &|_, _| String::new()))
            }
            (
                &ExprKind::Call { function, .. },
                Some((Member::Primitive(Primitive::Construct(_)), _)),
                _,
            ) => Change::Becomes(spec.functions[function].name.clone()),
            _ => Change::Other,
        }
    }
}

/// The terms of a sum, each with whether it is added.
fn signed_terms(sum: &Expr, adds: bool) -> Vec<(bool, &Expr)> {
    match &sum.kind {
        ExprKind::Binary(op @ (BinaryOp::Add | BinaryOp::Sub), left, right) => {
            [signed_terms(left, adds), signed_terms(right, adds == (*op == BinaryOp::Add))].concat()
        }
        ExprKind::Unary(UnaryOp::Negate, inner) => signed_terms(inner, !adds),
        _ => vec![(adds, sum)],
    }
}

/// `locals` holds the last value that each `var` was given.
fn read_block(
    statements: &[Written],
    (bound, conditions): (&[Local], &[Expr]),
    locals: &mut Vec<(Local, Expr)>,
    updates: &mut Vec<Update>,
) {
    let under = |condition: Expr| [conditions, &[condition]].concat();
    for statement in statements {
        match statement {
            Written::Assign(pairs, _) => {
                for (target, value) in pairs {
                    let value = substitute(value, &[], locals);
                    if let ExprKind::Local(local) = &target.kind {
                        locals.push((local.clone(), value));
                        continue;
                    }
                    let target = substitute(target, &[], locals);
                    let (bound, conditions) = (bound.to_vec(), conditions.to_vec());
                    updates.push(Update { bound, conditions, target, value });
                }
            }
            Written::If(condition, then, otherwise) => {
                let condition = substitute(condition, &[], locals);
                read_block(then, (bound, &under(condition.clone())), locals, updates);
                read_block(otherwise, (bound, &under(condition.negated())), locals, updates);
            }
            Written::Forall(more, guard, body) => {
                let conditions = under(substitute(guard, &[], locals));
                read_block(body, (&[bound, more].concat(), &conditions), locals, updates);
            }
        }
    }
}
