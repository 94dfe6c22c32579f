//! Positions in the lists of a spec and of a query. Each is a type of its own, so that one list
//! cannot be indexed by a position in another.

use std::fmt;
use std::ops::{Index, IndexMut};

use serde::Serialize;
use typed_index_collections::TiVec;

use super::Value;

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident,)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
        pub struct $name(usize);

        impl $name {
            pub const FIRST: $name = $name(0);

            pub const fn new(index: usize) -> $name {
                $name(index)
            }

            pub const fn index(self) -> usize {
                self.0
            }
        }

        impl From<usize> for $name {
            fn from(index: usize) -> $name {
                $name(index)
            }
        }

        impl From<$name> for usize {
            fn from(id: $name) -> usize {
                id.0
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                self.0.fmt(formatter)
            }
        }
    )*};
}

ids! {
    /// A constant of a spec.
    ConstantId,
    /// A function of a spec.
    FunctionId,
    /// A state variable of a spec.
    VariableId,
    /// An operation of a spec.
    OperationId,
    /// A state of a query.
    StateId,
    /// A call of a query.
    CallId,
}

/// `Itertools::positions`, for a list that has ids.
pub trait KeysWhere<K, V> {
    fn keys_where(&self, test: impl FnMut(&V) -> bool) -> impl Iterator<Item = K>;
}

impl<K: From<usize>, V> KeysWhere<K, V> for TiVec<K, V> {
    fn keys_where(&self, mut test: impl FnMut(&V) -> bool) -> impl Iterator<Item = K> {
        self.iter_enumerated().filter_map(move |(key, value)| test(value).then_some(key))
    }
}

impl CallId {
    pub const SECOND: CallId = CallId(1);
    /// The two calls of a query about a pair.
    pub const PAIR: [CallId; 2] = [CallId::FIRST, CallId::SECOND];

    /// The other call of the [pair](CallId::PAIR).
    pub fn other(self) -> CallId {
        CallId(1 - self.0)
    }
}

/// What each call of a pair has.
impl<T> Index<CallId> for [T; 2] {
    type Output = T;
    fn index(&self, call: CallId) -> &T {
        &self[call.0]
    }
}

/// A [`State`](super::State), owned or borrowed, is indexed by variable.
macro_rules! indexed_by_variable {
    ($($state:ty),*) => {$(
        impl Index<VariableId> for $state {
            type Output = Value;
            fn index(&self, variable: VariableId) -> &Value {
                &self[variable.0]
            }
        }

        impl IndexMut<VariableId> for $state {
            fn index_mut(&mut self, variable: VariableId) -> &mut Value {
                &mut self[variable.0]
            }
        }
    )*};
}
indexed_by_variable!([Value], Vec<Value>);
