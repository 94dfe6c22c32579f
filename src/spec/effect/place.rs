//! The parts of the state that an effect can assign.

use crate::spec::{BinaryOp, Expr, ExprKind, Local, Time, Type, TypeVar, VariableId};

/// A variable in the new state, or an entry of it at any depth.
#[derive(Clone, Debug)]
pub struct Place {
    pub variable: VariableId,
    /// The outermost map comes first.
    pub path: Vec<Subscript>,
    pub expr: Expr,
}

/// One pair of brackets.
#[derive(Clone, Debug)]
pub struct Subscript {
    pub type_args: Vec<Type>,
    pub keys: Vec<Expr>,
}

/// A place for each choice of types and of the `bound` variables that meets the `guards`.
#[derive(Clone, Debug)]
pub struct Region {
    pub type_params: Vec<TypeVar>,
    pub bound: Vec<Local>,
    /// The outermost comes first.
    pub guards: Vec<Expr>,
    pub place: Place,
}

/// How a region comes to hold some place.
pub(super) struct Overlap {
    /// The bound variables that are keys, each with the place's key.
    pub chosen: Vec<(Local, Expr)>,
    /// What must hold besides, still over the bound variables.
    pub conditions: Vec<Expr>,
}

impl Place {
    pub fn of(expr: &Expr) -> Option<Place> {
        match &expr.kind {
            ExprKind::Variable(variable, Time::Now) => {
                Some(Place { variable: *variable, path: Vec::new(), expr: expr.clone() })
            }
            ExprKind::Select { map, type_args, keys } => {
                let mut place = Place { expr: expr.clone(), ..Place::of(map)? };
                place.path.push(Subscript { type_args: type_args.clone(), keys: keys.clone() });
                Some(place)
            }
            _ => None,
        }
    }

    /// Every place that `expr` mentions, each before the map that it is an entry of.
    pub fn all_in(expr: &Expr) -> Vec<Place> {
        let mut places = Vec::new();
        expr.walk(&mut |part| places.extend(Place::of(part)));
        places
    }

    /// The same for a read of either state.
    pub fn read_by(expr: &Expr) -> Option<(Place, Time)> {
        match &expr.kind {
            &ExprKind::Variable(variable, time) => {
                let expr =
                    Expr::new(ExprKind::Variable(variable, Time::Now), expr.ty.clone(), expr.span);
                Some((Place { variable, path: Vec::new(), expr }, time))
            }
            ExprKind::Select { map, type_args, keys } => {
                let (place, time) = Place::read_by(map)?;
                Some((place.entry(type_args.clone(), keys.clone())?, time))
            }
            _ => None,
        }
    }

    /// One of its entries, if it is a map.
    pub fn entry(&self, type_args: Vec<Type>, keys: Vec<Expr>) -> Option<Place> {
        Place::of(&self.expr.select(type_args, keys)?)
    }

    /// Whether it is an entry at its full key, which on a database is a row.
    pub fn is_row(&self) -> bool {
        self.expr.ty.as_map().is_none()
    }

    /// What another value of the variable holds here.
    pub fn within(&self, whole: Expr) -> Expr {
        select(whole, &self.path).expect("a value of the variable's type")
    }

    /// Another value of the variable, with `value` here.
    pub fn stored(&self, whole: Expr, value: Expr) -> Expr {
        store(whole, &self.path, value).expect("a value of the variable's type")
    }

    pub fn map_keys(&self, mut change: impl FnMut(&Expr) -> Expr) -> Place {
        let mut root = &self.expr;
        while let ExprKind::Select { map, .. } = &root.kind {
            root = map;
        }
        let mut path = self.path.clone();
        path.iter_mut().flat_map(|it| &mut it.keys).for_each(|key| *key = change(key));
        let expr = select(root.clone(), &path).expect("the same types");
        Place { variable: self.variable, path, expr }
    }

    /// Whether the keys are written alike, and mean the same.
    pub fn has_keys_of(&self, other: &Place) -> bool {
        self.keys().count() == other.keys().count()
            && self.keys().zip(other.keys()).all(|(a, b)| a.is_identical_to(b))
    }

    /// When it is the same row as `other`.
    pub fn coincides_with(&self, other: &Place) -> Expr {
        let types =
            |place: &Place| place.path.iter().map(|it| it.type_args.clone()).collect::<Vec<_>>();
        if self.variable != other.variable || types(self) != types(other) {
            return Expr::bool(false);
        }
        let same = |(a, b): (&Expr, &Expr)| Expr::binary(BinaryOp::Eq, a.clone(), b.clone());
        Expr::all(self.keys().zip(other.keys()).map(same).collect())
    }

    /// The keys of all levels.
    pub fn keys(&self) -> impl Iterator<Item = &Expr> {
        self.path.iter().flat_map(|subscript| &subscript.keys)
    }
}

impl Region {
    /// Just that place.
    pub fn at(place: Place) -> Region {
        Region { type_params: Vec::new(), bound: Vec::new(), guards: Vec::new(), place }
    }

    /// When `other` is one of its places, or lies inside one.
    pub(super) fn overlap(&self, other: &Place) -> Overlap {
        let mut overlap = Overlap { chosen: Vec::new(), conditions: self.guards.clone() };
        for (own, key) in self.place.keys().zip(other.keys()) {
            match &own.kind {
                ExprKind::Local(local) if overlap.chosen.iter().all(|(it, _)| it != local) => {
                    overlap.chosen.push((local.clone(), key.clone()))
                }
                _ => overlap.conditions.push(Expr::binary(BinaryOp::Eq, key.clone(), own.clone())),
            }
        }
        overlap
    }
}

/// The entry of `map` at `path`.
pub(super) fn select(map: Expr, path: &[Subscript]) -> Option<Expr> {
    path.iter().try_fold(map, |map, it| map.select(it.type_args.clone(), it.keys.clone()))
}

/// `map` with `value` at `path`.
pub(super) fn store(map: Expr, path: &[Subscript], value: Expr) -> Option<Expr> {
    let [Subscript { type_args, keys }, rest @ ..] = path else { return Some(value) };
    let value = store(select(map.clone(), &path[..1])?, rest, value)?;
    let (ty, span) = (map.ty.clone(), map.span);
    let kind = ExprKind::Update { map, type_args: type_args.clone(), keys: keys.clone(), value };
    Some(Expr::new(kind, ty, span))
}
