//! Typed expressions.

use std::collections::BTreeSet;
use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::sync::Arc;

use super::{BinaryOp, Binder, UnaryOp};
use super::{ConstantId, FunctionId, Type, TypeVar, Value, VariableId};
use crate::text::source::Span;

/// A shared expression. `==` and hashing are by identity; [`Expr::same_as`] compares structure.
#[derive(Clone, Debug)]
pub struct Expr(Arc<Node>);

#[derive(Debug)]
pub struct Node {
    pub kind: ExprKind,
    pub ty: Type,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum ExprKind {
    /// Source text gives only Booleans and numbers; a query about a fixed world may hold any value.
    Literal(Value),
    Local(Local),
    Constant(ConstantId),
    /// `old(…)` is pushed down to the variables.
    Variable(VariableId, Time),
    /// An operation's own parameters are on [`Side::First`].
    Param(Side, usize),
    Call {
        function: FunctionId,
        type_args: Vec<Type>,
        args: Vec<Expr>,
    },
    Select {
        map: Expr,
        type_args: Vec<Type>,
        keys: Vec<Expr>,
    },
    Update {
        map: Expr,
        type_args: Vec<Type>,
        keys: Vec<Expr>,
        value: Expr,
    },
    Unary(UnaryOp, Expr),
    /// The sides of `==` and `!=` may differ in type if one has a type variable; values of two
    /// types are never equal. Both sides of `/` are reals.
    Binary(BinaryOp, Expr, Expr),
    And(Vec<Expr>),
    Or(Vec<Expr>),
    If(Expr, Expr, Expr),
    Bind {
        binder: Binder,
        type_params: Vec<TypeVar>,
        locals: Vec<Local>,
        body: Expr,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Time {
    Old,
    Now,
}

/// Which of two calls a parameter belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Side {
    First,
    Second,
}

/// A bound variable or a function's parameter. `==` is by identity, so nothing is ever captured.
#[derive(Clone, Debug)]
pub struct Local(Arc<LocalInfo>);

#[derive(Debug)]
pub struct LocalInfo {
    pub name: String,
    pub ty: Type,
    pub span: Span,
}

macro_rules! shared_by_identity {
    ($handle:ty, $target:ty) => {
        impl Deref for $handle {
            type Target = $target;
            fn deref(&self) -> &$target {
                &self.0
            }
        }
        impl PartialEq for $handle {
            fn eq(&self, other: &Self) -> bool {
                Arc::ptr_eq(&self.0, &other.0)
            }
        }
        impl Eq for $handle {}
        impl Hash for $handle {
            fn hash<H: Hasher>(&self, state: &mut H) {
                Arc::as_ptr(&self.0).hash(state);
            }
        }
    };
}
shared_by_identity!(Expr, Node);
shared_by_identity!(Local, LocalInfo);

impl Local {
    pub fn new(name: impl Into<String>, ty: Type, span: Span) -> Local {
        Local(Arc::new(LocalInfo { name: name.into(), ty, span }))
    }

    pub fn expr(&self) -> Expr {
        Expr::new(ExprKind::Local(self.clone()), self.ty.clone(), self.span)
    }
}

/// Builders. What they build has the empty span unless [`Expr::at`] gives it one.
impl Expr {
    pub fn new(kind: ExprKind, ty: Type, span: Span) -> Expr {
        Expr(Arc::new(Node { kind, ty, span }))
    }

    fn generated(kind: ExprKind, ty: Type) -> Expr {
        Expr::new(kind, ty, Span::default())
    }

    pub fn at(&self, span: Span) -> Expr {
        Expr::new(self.kind.clone(), self.ty.clone(), span)
    }

    pub fn literal(value: Value, ty: Type) -> Expr {
        Expr::generated(ExprKind::Literal(value), ty)
    }

    pub fn bool(value: bool) -> Expr {
        Expr::literal(Value::Bool(value), Type::Bool)
    }

    pub fn int(value: i64) -> Expr {
        Expr::literal(Value::Int(value.into()), Type::Int)
    }

    pub fn negated(&self) -> Expr {
        Expr::new(ExprKind::Unary(UnaryOp::Not, self.clone()), Type::Bool, self.span)
    }

    /// The negation, as a person would write it.
    pub fn opposite(&self) -> Expr {
        use BinaryOp::{Eq, Ge, Gt, Le, Lt, Ne};
        const OPPOSITES: [(BinaryOp, BinaryOp); 6] =
            [(Eq, Ne), (Ne, Eq), (Lt, Ge), (Ge, Lt), (Gt, Le), (Le, Gt)];
        match &self.kind {
            ExprKind::Unary(UnaryOp::Not, inner) => inner.clone(),
            ExprKind::And(parts) => Expr::any(parts.iter().map(Expr::opposite).collect()),
            ExprKind::Or(parts) => Expr::all(parts.iter().map(Expr::opposite).collect()),
            ExprKind::Binary(op, left, right) => match OPPOSITES.iter().find(|it| it.0 == *op) {
                Some((_, other)) => Expr::binary(*other, left.clone(), right.clone()),
                None => self.negated(),
            },
            _ => self.negated(),
        }
    }

    /// The same expression, with every variable read at `time`.
    pub fn read_at(&self, time: Time) -> Expr {
        self.replace(&mut |part| match part.kind {
            ExprKind::Variable(id, _) => {
                Some(Expr::new(ExprKind::Variable(id, time), part.ty.clone(), part.span))
            }
            _ => None,
        })
    }

    pub fn binary(op: BinaryOp, left: Expr, right: Expr) -> Expr {
        use BinaryOp::{Add, Div, Mod, Mul, RealDiv, Sub};
        let ty = if matches!(op, Add | Sub | Mul | Div | Mod | RealDiv) {
            left.ty.clone()
        } else {
            Type::Bool
        };
        Expr::generated(ExprKind::Binary(op, left, right), ty)
    }

    pub fn all(parts: Vec<Expr>) -> Expr {
        match parts.as_slice() {
            [] => Expr::bool(true),
            [only] => only.clone(),
            _ => Expr::generated(ExprKind::And(parts), Type::Bool),
        }
    }

    pub fn any(parts: Vec<Expr>) -> Expr {
        match parts.as_slice() {
            [] => Expr::bool(false),
            [only] => only.clone(),
            _ => Expr::generated(ExprKind::Or(parts), Type::Bool),
        }
    }

    /// `forall` or `exists` over `locals`; just `body` if there are none.
    pub fn quantified(binder: Binder, locals: Vec<Local>, body: Expr) -> Expr {
        if locals.is_empty() {
            return body;
        }
        Expr::generated(
            ExprKind::Bind { binder, type_params: Vec::new(), locals, body },
            Type::Bool,
        )
    }

    /// This expression under a quantifier over those of `locals` that it mentions.
    pub fn closed_by(&self, binder: Binder, locals: &[Local]) -> Expr {
        let used = locals.iter().filter(|&local| self.mentions(std::slice::from_ref(local)));
        Expr::quantified(binder, used.cloned().collect(), self.clone())
    }

    /// `if condition then … else …`
    pub fn choice(condition: Expr, then: Expr, otherwise: Expr) -> Expr {
        let (ty, span) = (then.ty.clone(), then.span);
        Expr::new(ExprKind::If(condition, then, otherwise), ty, span)
    }

    /// `self[keys]`, if this is a map.
    pub fn select(&self, type_args: Vec<Type>, keys: Vec<Expr>) -> Option<Expr> {
        let (_, ty) = self.ty.as_map()?.open(&type_args);
        Some(Expr::generated(ExprKind::Select { map: self.clone(), type_args, keys }, ty))
    }
}

impl Expr {
    pub fn children(&self) -> Vec<&Expr> {
        match &self.kind {
            ExprKind::Literal(_)
            | ExprKind::Local(_)
            | ExprKind::Constant(_)
            | ExprKind::Variable(..)
            | ExprKind::Param(..) => Vec::new(),
            ExprKind::Call { args: parts, .. } | ExprKind::And(parts) | ExprKind::Or(parts) => {
                parts.iter().collect()
            }
            ExprKind::Select { map, keys, .. } => std::iter::once(map).chain(keys).collect(),
            ExprKind::Update { map, keys, value, .. } => {
                std::iter::once(map).chain(keys).chain([value]).collect()
            }
            ExprKind::Unary(_, body) | ExprKind::Bind { body, .. } => vec![body],
            ExprKind::Binary(_, left, right) => vec![left, right],
            ExprKind::If(condition, then, otherwise) => vec![condition, then, otherwise],
        }
    }

    /// The same node over changed children.
    pub fn map_children(&self, mut change: impl FnMut(&Expr) -> Expr) -> Expr {
        let mut kind = self.kind.clone();
        let mut visit = |child: &mut Expr| *child = change(child);
        match &mut kind {
            ExprKind::Literal(_)
            | ExprKind::Local(_)
            | ExprKind::Constant(_)
            | ExprKind::Variable(..)
            | ExprKind::Param(..) => return self.clone(),
            ExprKind::Call { args: parts, .. } | ExprKind::And(parts) | ExprKind::Or(parts) => {
                parts.iter_mut().for_each(visit);
            }
            ExprKind::Select { map, keys, .. } => std::iter::once(map).chain(keys).for_each(visit),
            ExprKind::Update { map, keys, value, .. } => {
                std::iter::once(map).chain(keys).chain([value]).for_each(visit)
            }
            ExprKind::Unary(_, body) | ExprKind::Bind { body, .. } => visit(body),
            ExprKind::Binary(_, left, right) => [left, right].into_iter().for_each(visit),
            ExprKind::If(condition, then, otherwise) => {
                [condition, then, otherwise].into_iter().for_each(visit)
            }
        }
        Expr::new(kind, self.ty.clone(), self.span)
    }

    /// Replaces, from the top down, each part for which `replacement` has one.
    pub fn replace(&self, replacement: &mut impl FnMut(&Expr) -> Option<Expr>) -> Expr {
        replacement(self).unwrap_or_else(|| self.map_children(|child| child.replace(replacement)))
    }

    /// Visits this expression and all its parts, parents first. It does not enter function bodies.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Expr)) {
        visit(self);
        self.children().into_iter().for_each(|child| child.walk(visit));
    }

    pub fn contains(&self, test: &impl Fn(&Expr) -> bool) -> bool {
        test(self) || self.children().into_iter().any(|child| child.contains(test))
    }

    pub fn mentions(&self, locals: &[Local]) -> bool {
        self.contains(&|part| matches!(&part.kind, ExprKind::Local(it) if locals.contains(it)))
    }

    /// Whether it has so few nodes, written out. This looks at no more of them.
    pub fn has_at_most(&self, nodes: usize) -> bool {
        let mut unseen = vec![self];
        (0..=nodes).any(|_| unseen.pop().map(|next| unseen.extend(next.children())).is_none())
    }

    /// Its value, if it is `true` or `false`.
    pub fn as_bool(&self) -> Option<bool> {
        if let ExprKind::Literal(Value::Bool(truth)) = self.kind { Some(truth) } else { None }
    }

    /// The ways to read a condition as "this has that value".
    pub fn equations(&self) -> Vec<(Expr, Expr)> {
        match &self.kind {
            ExprKind::Binary(BinaryOp::Eq | BinaryOp::Iff, left, right) => {
                vec![(left.clone(), right.clone()), (right.clone(), left.clone())]
            }
            ExprKind::Unary(UnaryOp::Not, operand) => vec![(operand.clone(), Expr::bool(false))],
            _ => vec![(self.clone(), Expr::bool(true))],
        }
    }

    /// The state variables that it reads, at any time.
    pub fn variables(&self) -> BTreeSet<VariableId> {
        let mut found = BTreeSet::new();
        self.walk(&mut |part| {
            if let ExprKind::Variable(id, _) = part.kind {
                found.insert(id);
            }
        });
        found
    }

    pub fn conjuncts(&self) -> Vec<Expr> {
        match &self.kind {
            ExprKind::And(parts) => parts.iter().flat_map(Expr::conjuncts).collect(),
            _ => vec![self.clone()],
        }
    }

    /// Whether the two are written alike and mean the same. After inlining, two variables may share
    /// a name, which [`Expr::same_as`] does not see.
    pub fn is_identical_to(&self, other: &Expr) -> bool {
        fn same_bindings(one: &Expr, other: &Expr) -> bool {
            use ExprKind as K;
            let same_head = match (&one.kind, &other.kind) {
                (K::Local(a), K::Local(b)) => a == b,
                (K::Bind { locals: a, .. }, K::Bind { locals: b, .. }) => a == b,
                (K::Call { type_args: a, .. }, K::Call { type_args: b, .. })
                | (K::Select { type_args: a, .. }, K::Select { type_args: b, .. })
                | (K::Update { type_args: a, .. }, K::Update { type_args: b, .. }) => a == b,
                _ => true,
            };
            same_head
                && one
                    .children()
                    .into_iter()
                    .zip(other.children())
                    .all(|(a, b)| same_bindings(a, b))
        }
        self.same_as(other) && same_bindings(self, other)
    }

    /// Whether the two are written alike, spans aside.
    pub fn same_as(&self, other: &Expr) -> bool {
        use ExprKind as K;
        let same_head = match (&self.kind, &other.kind) {
            (K::Literal(a), K::Literal(b)) => a == b,
            (K::Local(a), K::Local(b)) => a.name == b.name,
            (K::Constant(a), K::Constant(b)) => a == b,
            (K::Call { function: a, .. }, K::Call { function: b, .. }) => a == b,
            (K::Variable(a, s), K::Variable(b, t)) => (a, s) == (b, t),
            (K::Param(s, a), K::Param(t, b)) => (a, s) == (b, t),
            (K::Unary(a, _), K::Unary(b, _)) => a == b,
            (K::Binary(a, ..), K::Binary(b, ..)) => a == b,
            (K::Bind { binder: a, locals: x, .. }, K::Bind { binder: b, locals: y, .. }) => {
                a == b && x.iter().map(|l| (&l.name, &l.ty)).eq(y.iter().map(|l| (&l.name, &l.ty)))
            }
            (a, b) => std::mem::discriminant(a) == std::mem::discriminant(b),
        };
        let (mine, theirs) = (self.children(), other.children());
        same_head
            && self.ty == other.ty
            && mine.len() == theirs.len()
            && mine.iter().zip(theirs).all(|(a, b)| a.same_as(b))
    }
}
