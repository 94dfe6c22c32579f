//! Locks with keys and modes, and the restrictions that they enforce.

use std::collections::BTreeMap;
use std::fmt;

use itertools::Itertools;

use super::Pair;
use super::restriction::{Restrictions, mirrored, reads_state, with_lets};
use crate::spec::rewrite::substitute_one;
use crate::spec::{BinaryOp, Binder, Expr, ExprKind, Local, OperationId, Side, Spec, Type, print};
use crate::text::source::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Mode {
    Shared,
    Exclusive,
}

/// Which instances of a lock a call takes. It is written over the call's own parameters.
#[derive(Clone, Debug, Default)]
pub struct Key {
    /// A tuple; the empty one is a lock for the whole service.
    pub parts: Vec<Expr>,
    /// For a set of keys: a variable of `parts`, and which of its values are taken.
    pub each: Option<(Local, Expr)>,
}

/// One lock that one operation takes.
#[derive(Clone, Debug)]
pub struct Hold {
    pub operation: OperationId,
    pub lock: usize,
    pub key: Key,
    pub mode: Mode,
    /// Whether it and the holds of this lock beside it are taken in the order of their keys.
    pub is_ascending: bool,
    /// Where the spec or a locks file says so; empty if it is only proposed.
    pub span: Span,
}

#[derive(Clone, Debug, Default)]
pub struct LockModel {
    pub names: Vec<String>,
    /// Those of one operation are in the order in which it takes them.
    pub holds: Vec<Hold>,
}

impl fmt::Display for Mode {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.pad(if *self == Mode::Shared { "shared" } else { "exclusive" })
    }
}

impl Key {
    pub fn of(value: Expr) -> Key {
        Key { parts: vec![value], each: None }
    }

    pub fn exprs(&self) -> impl Iterator<Item = &Expr> {
        self.parts.iter().chain(self.each.as_ref().map(|(_, condition)| condition))
    }

    pub fn map(&self, mut change: impl FnMut(&Expr) -> Expr) -> Key {
        let each = self.each.as_ref().map(|(local, condition)| (local.clone(), change(condition)));
        Key { parts: self.parts.iter().map(change).collect(), each }
    }

    pub fn types(&self) -> Vec<&Type> {
        self.parts.iter().map(|part| &part.ty).collect()
    }

    pub fn same_as(&self, other: &Key) -> bool {
        self.exprs().count() == other.exprs().count()
            && self.exprs().zip(other.exprs()).all(|(a, b)| a.same_as(b))
    }

    pub fn is_looked_up(&self) -> bool {
        self.exprs().any(reads_state)
    }

    /// The key with another expression for its variable, and the condition on that.
    pub fn at(&self, value: &Expr) -> (Vec<Expr>, Option<Expr>) {
        let Some((local, condition)) = &self.each else { return (self.parts.clone(), None) };
        let put = |expr: &Expr| substitute_one(expr, local, value);
        (self.parts.iter().map(put).collect(), Some(put(condition)))
    }

    /// That this key of the first call and `other` of the second have no instance in common.
    pub fn differs_from(&self, other: &Key) -> Expr {
        let other = other.map(mirrored);
        let is_plain_set = |key: &Key| {
            key.each.is_some()
                && matches!(&key.parts[..], [only] if matches!(only.kind, ExprKind::Local(_)))
        };
        for (set, rest) in [(&other, self), (self, &other)] {
            if is_plain_set(set) {
                let both = rest
                    .each
                    .iter()
                    .map(|(_, condition)| condition.clone())
                    .chain(set.at(&rest.parts[0]).1);
                let locals = rest.each.iter().map(|(local, _)| local.clone()).collect();
                return Expr::quantified(
                    Binder::Forall,
                    locals,
                    Expr::any(both.map(|condition| condition.opposite()).collect()),
                );
            }
        }
        let second = other
            .each
            .as_ref()
            .map(|(local, _)| Local::new(format!("{}'", local.name), local.ty.clone(), local.span));
        let (parts, condition) =
            other.at(&second.as_ref().map_or_else(|| Expr::bool(true), Local::expr));
        let untaken =
            self.each.iter().map(|(_, condition)| condition).chain(&condition).map(Expr::opposite);
        let apart = self
            .parts
            .iter()
            .zip(parts)
            .map(|(mine, theirs)| Expr::binary(BinaryOp::Ne, mine.clone(), theirs));
        let locals = self.each.iter().map(|(local, _)| local.clone()).chain(second).collect();
        Expr::quantified(Binder::Forall, locals, Expr::any(untaken.chain(apart).collect()))
    }
}

impl LockModel {
    pub fn holds_of(&self, operation: OperationId) -> impl Iterator<Item = &Hold> + Clone {
        self.holds.iter().filter(move |hold| hold.operation == operation)
    }

    /// The lock of this name, which is added if it is new.
    pub fn index_of(&mut self, name: &str) -> usize {
        self.names.iter().position(|known| known == name).unwrap_or_else(|| {
            self.names.push(name.into());
            self.names.len() - 1
        })
    }

    /// Why a hold does not fit those that are there.
    pub fn objection_to(&self, hold: &Hold) -> Option<String> {
        let other = self.holds.iter().find(|other| other.lock == hold.lock)?;
        let [here, there] = [hold, other].map(|it| it.key.types().iter().join(", "));
        let name = &self.names[hold.lock];
        (hold.key.types() != other.key.types())
            .then(|| format!("`{name}` has the key ({here}) here, and ({there}) elsewhere"))
    }

    /// Whether the operation takes the hold's lock on its key already, in that mode or a stronger.
    pub fn covers(&self, hold: &Hold) -> bool {
        let mut own = self.holds_of(hold.operation);
        own.any(|it| it.lock == hold.lock && it.mode >= hold.mode && it.key.same_as(&hold.key))
    }

    /// What these locks enforce of one pair.
    pub fn restriction(&self, (first, second): Pair) -> Vec<Expr> {
        let (mine, theirs) =
            (self.holds_of(first).collect_vec(), self.holds_of(second).collect_vec());
        let mut conjuncts: Vec<Expr> = Vec::new();
        for (one, other) in
            mine.into_iter().cartesian_product(theirs).filter(|(one, other)| one.excludes(other))
        {
            if one.key.parts.is_empty() {
                return vec![Expr::bool(false)];
            }
            let apart = one.key.differs_from(&other.key);
            if !conjuncts.iter().any(|known| known.same_as(&apart)) {
                conjuncts.push(apart);
            }
        }
        conjuncts
    }

    /// The pairs in which a hold makes one call wait for the other.
    pub fn pairs_of(&self, hold: &Hold) -> Vec<Pair> {
        let others =
            self.holds.iter().filter(|other| hold.excludes(other)).map(|other| other.operation);
        others
            .map(|other| (hold.operation.min(other), hold.operation.max(other)))
            .sorted()
            .dedup()
            .collect()
    }

    pub fn restrictions(&self) -> Restrictions {
        let pairs = self.holds.iter().flat_map(|hold| self.pairs_of(hold)).sorted().dedup();
        pairs.map(|pair| (pair, self.restriction(pair))).collect::<BTreeMap<_, _>>()
    }

    /// The model with one hold dropped, or with another mode for it.
    pub fn with(&self, at: usize, mode: Option<Mode>) -> LockModel {
        let mut changed = self.clone();
        match mode {
            Some(mode) => changed.holds[at].mode = mode,
            None => drop(changed.holds.remove(at)),
        }
        changed
    }

    /// Such as `course(c)`, or `sku(k) for each k: Sku where basket[k] != 0`.
    pub fn show(&self, spec: &Spec, hold: &Hold) -> String {
        let (name, key) = (print::escaped(&self.names[hold.lock]), hold.written_key(spec));
        let text = |expr: &Expr| print::clause(spec, hold.operation, expr);
        let parts = key.parts.iter().map(text).join(", ");
        match &key.each {
            _ if parts.is_empty() => name,
            Some((local, condition)) => {
                format!(
                    "{name}({parts}) for each {}: {} where {}",
                    local.name,
                    local.ty,
                    text(condition)
                )
            }
            None => format!("{name}({parts})"),
        }
    }

    /// All that an operation takes, as it stands after `acquires`.
    pub fn show_all(&self, spec: &Spec, operation: OperationId) -> String {
        let is_ascending = self.holds_of(operation).any(|hold| hold.is_ascending);
        let mut holds = self.holds_of(operation).map(|hold| {
            let mode = if hold.mode == Mode::Shared { "shared " } else { "" };
            let brackets = if hold.key.parts.is_empty() { "()" } else { "" };
            format!("{mode}{}{brackets}", self.show(spec, hold))
        });
        format!("{}{}", if is_ascending { "{:ascending} " } else { "" }, holds.join(", "))
    }
}

impl Hold {
    /// One that no spec or file states yet.
    pub fn proposed(operation: OperationId, lock: usize, key: Key, mode: Mode) -> Hold {
        Hold { operation, lock, key, mode, is_ascending: false, span: Span::default() }
    }

    pub fn is_proposed(&self) -> bool {
        self.span.is_empty()
    }

    /// Its key, with each `let` by its name.
    pub fn written_key(&self, spec: &Spec) -> Key {
        self.key.map(|expr| with_lets(spec, self.operation, Side::First, expr))
    }

    pub fn excludes(&self, other: &Hold) -> bool {
        self.lock == other.lock && self.mode.max(other.mode) == Mode::Exclusive
    }
}
