//! Solves for the type arguments that a spec leaves unwritten.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::limits::TYPE_SIZE;
use crate::spec::{MapType, Type, TypeVar};

/// The type of whatever has an error. It fits everywhere, so that one mistake gives one message.
pub(super) const BROKEN: Type = Type::Other(u8::MAX);

/// Holes are type variables that may be filled; all other type variables are rigid.
#[derive(Default)]
pub(super) struct Unifier {
    holes: FxHashMap<TypeVar, Option<Type>>,
    /// The variables filled by the current attempt.
    filled: Vec<TypeVar>,
    /// Filled holes share structure, so a short expression can have a huge type.
    fuel: usize,
    pub overflowed: bool,
}

impl Unifier {
    pub fn hole(&mut self, name: &str) -> TypeVar {
        let var = TypeVar::new(name);
        self.holes.insert(var.clone(), None);
        var
    }

    /// `ty` with its outermost holes replaced by what fills them.
    pub fn head(&self, ty: &Type) -> Type {
        let mut ty = ty;
        while let Type::Var(var) = ty
            && let Some(Some(filling)) = self.holes.get(var)
        {
            ty = filling;
        }
        ty.clone()
    }

    pub fn is_open(&self, ty: &Type) -> bool {
        matches!(self.head(ty), Type::Var(var) if self.holes.contains_key(&var))
    }

    /// Makes the two equal, or changes nothing.
    pub fn unify(&mut self, a: &Type, b: &Type) -> bool {
        self.fuel = 4 * TYPE_SIZE;
        self.filled.clear();
        let unified = self.solve(a, b, false) || self.overflowed;
        if !unified {
            self.filled.drain(..).for_each(|var| drop(self.holes.insert(var, None)));
        }
        unified
    }

    /// Whether some choice of the rigid variables makes the two equal. Changes nothing.
    pub fn could_coincide(&mut self, a: &Type, b: &Type) -> bool {
        let mut trial = Unifier { fuel: 4 * TYPE_SIZE, ..Unifier::default() };
        trial.solve(&self.resolve(a), &self.resolve(b), true)
    }

    /// `ty` with every filled hole replaced.
    pub fn resolve(&mut self, ty: &Type) -> Type {
        self.fuel = TYPE_SIZE;
        let resolved = self.expand(ty);
        if self.overflowed { BROKEN } else { resolved }
    }

    fn spend(&mut self) -> bool {
        self.overflowed |= self.fuel == 0;
        self.fuel = self.fuel.saturating_sub(1);
        !self.overflowed
    }

    fn expand(&mut self, ty: &Type) -> Type {
        if !self.spend() {
            return BROKEN;
        }
        match self.head(ty) {
            Type::Named(named) if !named.args.is_empty() => {
                Type::named(&*named.name, named.args.iter().map(|arg| self.expand(arg)).collect())
            }
            Type::Map(map) => Type::Map(Arc::new(MapType {
                params: map.params,
                keys: map.keys.iter().map(|key| self.expand(key)).collect(),
                value: self.expand(&map.value),
            })),
            Type::Data(datatype) => datatype.map_parts(|part| self.expand(part)),
            leaf => leaf,
        }
    }

    fn solve(&mut self, a: &Type, b: &Type, fill_rigid: bool) -> bool {
        if !self.spend() {
            return true;
        }
        let (a, b) = (self.head(a), self.head(b));
        let same_shape = match (&a, &b) {
            (Type::Var(x), Type::Var(y)) if x == y => return true,
            (Type::Var(var), other) if fill_rigid || self.holes.contains_key(var) => {
                return self.fill(var, other);
            }
            (other, Type::Var(var)) if fill_rigid || self.holes.contains_key(var) => {
                return self.fill(var, other);
            }
            (Type::Named(x), Type::Named(y)) => x.name == y.name,
            (Type::Data(x), Type::Data(y)) => x.layout == y.layout,
            (Type::Map(x), Type::Map(y)) => (x.params, x.keys.len()) == (y.params, y.keys.len()),
            _ => return a == b || a == BROKEN || b == BROKEN,
        };
        same_shape && a.parts().zip(b.parts()).all(|(x, y)| self.solve(x, y, fill_rigid))
    }

    fn fill(&mut self, var: &TypeVar, ty: &Type) -> bool {
        let fits = self.can_fill(var, ty, 0);
        if fits {
            self.holes.insert(var.clone(), Some(ty.clone()));
            self.filled.push(var.clone());
        }
        fits
    }

    /// Whether `ty` holds neither `var` nor a parameter of a polymorphic map around it.
    fn can_fill(&mut self, var: &TypeVar, ty: &Type, depth: u32) -> bool {
        self.spend()
            && match self.head(ty) {
                Type::Var(other) => other != *var,
                Type::Bound { up, .. } => up < depth,
                ty => {
                    let depth = depth + u32::from(ty.as_map().is_some_and(|map| map.params > 0));
                    ty.parts().all(|part| self.can_fill(var, part, depth))
                }
            }
    }
}
