//! Types, in a form in which `==` is equality up to the names of bound type variables.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use super::Datatype;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Type {
    Bool,
    Int,
    Real,
    Named(Arc<NamedType>),
    Map(Arc<MapType>),
    /// A type parameter of a function, a quantifier or a lambda.
    Var(TypeVar),
    /// Parameter `index` of the polymorphic map that is `up` polymorphic maps further out.
    Bound {
        up: u32,
        index: u32,
    },
    /// Stands for the types that the spec never names.
    Other(u8),
    Data(Arc<Datatype>),
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NamedType {
    pub name: String,
    pub args: Vec<Type>,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct MapType {
    /// How many type parameters it binds.
    pub params: u32,
    pub keys: Vec<Type>,
    pub value: Type,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TypeVar {
    id: u64,
    pub name: Arc<str>,
}

pub type Substitution = Vec<(TypeVar, Type)>;

impl TypeVar {
    /// A variable that differs from every other.
    pub fn new(name: &str) -> TypeVar {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        TypeVar { id: NEXT.fetch_add(1, Ordering::Relaxed), name: name.into() }
    }
}

impl MapType {
    /// The key types and the value type at the given type arguments.
    pub fn open(&self, args: &[Type]) -> (Vec<Type>, Type) {
        if self.params == 0 {
            return (self.keys.clone(), self.value.clone());
        }
        let open = |ty: &Type| {
            ty.rewrite(0, &|leaf, depth| match leaf {
                Type::Bound { up, index } if *up == depth => args.get(*index as usize).cloned(),
                _ => None,
            })
        };
        (self.keys.iter().map(open).collect(), open(&self.value))
    }
}

impl Type {
    pub fn named(name: impl Into<String>, args: Vec<Type>) -> Type {
        Type::Named(Arc::new(NamedType { name: name.into(), args }))
    }

    /// `<params>[keys]value`. Type arguments follow the order of `params`.
    pub fn map(params: &[TypeVar], keys: Vec<Type>, value: Type) -> Type {
        if params.is_empty() {
            return Type::Map(Arc::new(MapType { params: 0, keys, value }));
        }
        let close = |ty: &Type| {
            ty.rewrite(0, &|leaf, up| match leaf {
                Type::Var(var) => params
                    .iter()
                    .position(|p| p == var)
                    .map(|at| Type::Bound { up, index: at as u32 }),
                _ => None,
            })
        };
        let keys = keys.iter().map(close).collect();
        Type::Map(Arc::new(MapType { params: params.len() as u32, keys, value: close(&value) }))
    }

    pub fn as_map(&self) -> Option<&MapType> {
        match self {
            Type::Map(map) => Some(map),
            _ => None,
        }
    }

    pub fn as_datatype(&self) -> Option<&Arc<Datatype>> {
        match self {
            Type::Data(datatype) => Some(datatype),
            _ => None,
        }
    }

    /// Whether its values have parts: it is a map, or a datatype with fields.
    pub fn is_composite(&self) -> bool {
        matches!(self, Type::Map(_) | Type::Data(_))
    }

    pub fn is_number(&self) -> bool {
        matches!(self, Type::Int | Type::Real)
    }

    /// Whether its values are opaque elements, of which a [`super::World`] has finitely many.
    pub fn is_opaque(&self) -> bool {
        matches!(self, Type::Named(_) | Type::Other(_))
    }

    pub fn substitute(&self, substitution: &[(TypeVar, Type)]) -> Type {
        if substitution.is_empty() {
            return self.clone();
        }
        self.rewrite(0, &|leaf, _| match leaf {
            Type::Var(var) => {
                substitution.iter().rev().find(|(from, _)| from == var).map(|(_, to)| to.clone())
            }
            _ => None,
        })
    }

    /// Whether `test` holds of this type or of one inside it.
    pub fn contains(&self, test: &impl Fn(&Type) -> bool) -> bool {
        test(self) || self.parts().any(|part| part.contains(test))
    }

    /// The types directly inside this one.
    pub fn parts(&self) -> impl Iterator<Item = &Type> {
        let (list, last): (&[Type], _) = match self {
            Type::Named(named) => (&named.args, None),
            Type::Map(map) => (&map.keys, Some(&map.value)),
            Type::Data(datatype) => (&datatype.parts, None),
            _ => (&[], None),
        };
        list.iter().chain(last)
    }

    /// Replaces variables; `replace` is told how many polymorphic maps enclose each.
    fn rewrite(&self, depth: u32, replace: &impl Fn(&Type, u32) -> Option<Type>) -> Type {
        let all =
            |types: &[Type], depth| types.iter().map(|ty| ty.rewrite(depth, replace)).collect();
        match self {
            Type::Named(named) if !named.args.is_empty() => {
                Type::named(&*named.name, all(&named.args, depth))
            }
            Type::Map(map) => {
                let depth = depth + u32::from(map.params > 0);
                let value = map.value.rewrite(depth, replace);
                Type::Map(Arc::new(MapType {
                    params: map.params,
                    keys: all(&map.keys, depth),
                    value,
                }))
            }
            Type::Data(datatype) => datatype.map_parts(|part| part.rewrite(depth, replace)),
            _ => replace(self, depth).unwrap_or_else(|| self.clone()),
        }
    }

    fn write(&self, out: &mut fmt::Formatter, bound: u32) -> fmt::Result {
        match self {
            Type::Bool => write!(out, "bool"),
            Type::Int => write!(out, "int"),
            Type::Real => write!(out, "real"),
            Type::Var(var) => write!(out, "{}", var.name),
            Type::Bound { .. } => write!(out, "_"),
            Type::Other(index) => write!(out, "Other{}", "'".repeat(*index as usize)),
            Type::Named(named) => write_applied(out, &named.name, &named.args, bound),
            Type::Data(it) => write_applied(out, &it.layout.name, it.args(), bound),
            Type::Map(map) => {
                let letter = |n: u32| {
                    if n < 26 { char::from(b'a' + n as u8).to_string() } else { format!("a{n}") }
                };
                let names: Vec<_> = (bound..bound + map.params).map(letter).collect();
                if !names.is_empty() {
                    write!(out, "<{}>", names.join(", "))?;
                }
                let args: Vec<_> = names.iter().map(|name| Type::Var(TypeVar::new(name))).collect();
                let (keys, value) = map.open(&args);
                write!(out, "[")?;
                for (at, key) in keys.iter().enumerate() {
                    write!(out, "{}", if at == 0 { "" } else { ", " })?;
                    key.write(out, bound + map.params)?;
                }
                write!(out, "]")?;
                value.write(out, bound + map.params)
            }
        }
    }
}

fn write_applied(out: &mut fmt::Formatter, name: &str, args: &[Type], bound: u32) -> fmt::Result {
    write!(out, "{name}")?;
    args.iter().try_for_each(|arg| {
        let compound = match arg {
            Type::Data(datatype) => datatype.layout.arity > 0,
            _ => arg.parts().next().is_some(),
        };
        write!(out, "{}", if compound { " (" } else { " " })?;
        arg.write(out, bound)?;
        write!(out, "{}", if compound { ")" } else { "" })
    })
}

impl fmt::Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.write(out, 0)
    }
}
