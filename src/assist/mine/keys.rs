//! The variables over which candidates are quantified: a first and a second of each key type.

use itertools::Itertools;

use crate::spec::KEYWORDS;
use crate::spec::rewrite::{substitute, substitute_one};
use crate::spec::{BinaryOp, Binder, Expr, ExprKind, Local, Operation, Side, Type};
use crate::text::source::Span;

/// A bit for each of [`Keys::locals`].
pub type KeySet = u64;
const FIRSTS: KeySet = 0x5555_5555_5555_5555;
pub const SECONDS: KeySet = FIRSTS << 1;

#[derive(Clone, Debug, Default)]
pub struct Keys {
    /// In pairs of one type.
    pub locals: Vec<Local>,
}

impl Keys {
    /// The first key of a type that is not in `used`, to which it is added.
    pub fn next(&mut self, ty: &Type, used: &mut KeySet) -> Option<Expr> {
        let has_room = self.locals.len() < KeySet::BITS as usize;
        if has_room && ty.as_map().is_none() && self.locals.iter().all(|key| key.ty != *ty) {
            let name = self.name_for(ty);
            let names = [name.clone(), name + "2"];
            self.locals.extend(names.map(|name| Local::new(name, ty.clone(), Span::default())));
        }
        let index =
            self.locals.iter().positions(|key| key.ty == *ty).find(|at| *used & 1 << at == 0)?;
        *used |= 1 << index;
        Some(self.locals[index].expr())
    }

    /// The shortest beginning of the type's name that is free.
    fn name_for(&self, ty: &Type) -> String {
        let word = ty.to_string().to_lowercase();
        let letters = word.chars().filter(|letter| letter.is_alphabetic()).collect_vec();
        let beginnings =
            (1..=letters.len()).map(|length| letters[..length].iter().collect::<String>());
        let is_free = |name: &String| {
            !KEYWORDS.contains(&name.as_str()) && self.locals.iter().all(|key| key.name != *name)
        };
        beginnings.into_iter().find(is_free).unwrap_or_else(|| format!("k{}_", self.locals.len()))
    }

    pub fn firsts(&self) -> impl Iterator<Item = &Local> + Clone {
        self.locals.iter().step_by(2)
    }

    pub fn members(&self, set: KeySet) -> impl Iterator<Item = &Local> + Clone {
        self.locals.iter().enumerate().filter(move |(at, _)| set & 1 << at != 0).map(|(_, key)| key)
    }

    pub fn of(&self, expr: &Expr) -> KeySet {
        let mut set = 0;
        expr.walk(&mut |part| {
            if let ExprKind::Local(local) = &part.kind {
                set |= self.locals.iter().position(|key| key == local).map_or(0, |at| 1 << at);
            }
        });
        set
    }

    /// A second key without the first would only repeat what is said of the first.
    pub fn is_canonical(&self, set: KeySet) -> bool {
        (set >> 1) & FIRSTS & !set == 0
    }

    /// `body`, for all values of its keys.
    pub fn close(&self, body: Expr) -> Expr {
        let mut locals = self.members(self.of(&body)).cloned().collect_vec();
        match &body.kind {
            ExprKind::Bind { binder: Binder::Forall, type_params, locals: inner, body }
                if type_params.is_empty() && !locals.is_empty() =>
            {
                locals.extend(inner.iter().cloned());
                Expr::quantified(Binder::Forall, locals, body.clone())
            }
            _ => Expr::quantified(Binder::Forall, locals, body),
        }
    }

    /// `expr` with two keys of one type exchanged, if it has such a pair.
    pub fn swapped(&self, expr: &Expr) -> Option<Expr> {
        let (a, b) = self.members(self.of(expr)).tuple_windows().find(|(a, b)| a.ty == b.ty)?;
        Some(substitute(expr, &[], &[(a.clone(), b.expr()), (b.clone(), a.expr())]))
    }

    /// For each key that is alone of its type in `expr`: that it differs from the second, and
    /// `expr` about the second.
    pub fn twins(&self, expr: &Expr) -> Vec<(Expr, Expr)> {
        let set = self.of(expr);
        let pairs = self.locals.iter().tuples().enumerate();
        let alone = pairs.filter(|(at, _)| set >> (2 * at) & 3 == 1).map(|(_, pair)| pair);
        let twin = |(first, second): (&Local, &Local)| {
            let differ = Expr::binary(BinaryOp::Ne, first.expr(), second.expr());
            (differ, substitute_one(expr, first, &second.expr()))
        };
        alone.map(twin).collect()
    }

    /// `expr` with keys for its parameters and free variables, if they are all elements.
    pub fn generalise(&mut self, expr: &Expr) -> Option<Expr> {
        let (mut bound, mut free): (Vec<&Local>, Vec<&Expr>) = Default::default();
        let is_same = |a: &Expr, b: &Expr| match (&a.kind, &b.kind) {
            (ExprKind::Local(a), ExprKind::Local(b)) => a == b,
            (ExprKind::Param(_, a), ExprKind::Param(_, b)) => a == b,
            _ => false,
        };
        expr.walk(&mut |part| match &part.kind {
            ExprKind::Bind { locals, .. } => bound.extend(locals),
            ExprKind::Local(local) if bound.contains(&local) => {}
            ExprKind::Local(_) | ExprKind::Param(..) if !free.iter().any(|e| is_same(e, part)) => {
                free.push(part)
            }
            _ => {}
        });
        let mut used = 0;
        let keys = free.iter().map(|e| e.ty.is_opaque().then(|| self.next(&e.ty, &mut used))?);
        let keys: Vec<Expr> = keys.collect::<Option<_>>()?;
        Some(
            expr.replace(&mut |part| {
                Some(keys[free.iter().position(|e| is_same(e, part))?].clone())
            }),
        )
    }

    /// `expr` with parameters for its keys, in each way that their types allow.
    pub fn at_params(&self, expr: &Expr, operation: &Operation) -> Vec<Expr> {
        const MOST: usize = 9;
        let mut found = vec![expr.clone()];
        for key in self.members(self.of(expr)) {
            let params =
                operation.params.iter().positions(|param| param.ty == key.ty).collect_vec();
            let with =
                |(expr, &index)| substitute_one(expr, key, &operation.param(Side::First, index));
            found = found.iter().cartesian_product(&params).take(MOST).map(with).collect();
        }
        found
    }
}
