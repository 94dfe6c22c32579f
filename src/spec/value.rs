//! Concrete values, and the finite worlds in which they live.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use num_bigint::BigInt;
use num_rational::BigRational;
use typed_index_collections::TiVec;

use super::{BinaryOp, ConstantId, DataValue, FunctionId, Reduction, Type};

/// `==` compares representations: two maps may differ in it and yet be pointwise equal.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Value {
    Bool(bool),
    Int(BigInt),
    Real(BigRational),
    /// An element of an opaque type, counted from 0.
    Element(Type, u32),
    Map(Arc<MapValue>),
    Data(Arc<DataValue>),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct MapValue {
    /// A table for each list of type arguments: just the empty list unless the map is polymorphic.
    /// Where one is missing, every entry is the [`Value::default_of`] its type.
    pub tables: BTreeMap<Vec<Type>, Table>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Table {
    pub entries: BTreeMap<Vec<Value>, Value>,
    pub otherwise: Value,
}

/// A value for each state variable.
pub type State = Vec<Value>;

/// Everything that no operation changes.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct World {
    /// How many elements each opaque type has; one where it is not listed.
    pub sizes: BTreeMap<Type, u32>,
    /// The last elements of a large type, in runs whose members a model does not tell apart.
    pub crowds: BTreeMap<Type, Vec<Range<u32>>>,
    pub constants: TiVec<ConstantId, Value>,
    /// Functions without a body, by type arguments. A missing one gives default values.
    pub functions: BTreeMap<(FunctionId, Vec<Type>), Table>,
    /// What `div`, `mod` and `/` by zero give for each dividend. A missing one gives zero.
    pub by_zero: Vec<(BinaryOp, Table)>,
    /// The axioms that it meets, if those are not all.
    pub reduction: Option<Arc<Reduction>>,
}

impl Table {
    /// The table that has the default value of `ty` at every key.
    pub fn of_default(ty: &Type) -> Table {
        Table { entries: BTreeMap::new(), otherwise: Value::default_of(ty) }
    }
}

impl Value {
    /// False, zero, the first element, or the map or the first constructor of those.
    pub fn default_of(ty: &Type) -> Value {
        match ty {
            Type::Bool => Value::Bool(false),
            Type::Int => Value::Int(BigInt::ZERO),
            Type::Real => Value::Real(BigRational::default()),
            Type::Map(_) => Value::Map(Arc::default()),
            Type::Data(it) => {
                it.value(0, it.field_types_of(0).iter().map(Value::default_of).collect())
            }
            _ => Value::Element(ty.clone(), 0),
        }
    }

    /// Whether it is a map or has one in a field, so that it has several representations.
    pub fn holds_map(&self) -> bool {
        match self {
            Value::Data(data) => data.fields.iter().any(Value::holds_map),
            _ => matches!(self, Value::Map(_)),
        }
    }
}

impl World {
    pub fn size(&self, ty: &Type) -> u32 {
        self.sizes.get(ty).copied().unwrap_or(1)
    }

    pub fn crowds_of(&self, ty: &Type) -> &[Range<u32>] {
        self.crowds.get(ty).map_or(&[], Vec::as_slice)
    }

    /// How many elements of a type come before its crowds.
    pub fn individuals(&self, ty: &Type) -> u32 {
        self.crowds_of(ty).first().map_or(u32::MAX, |crowd| crowd.start).min(self.size(ty))
    }

    /// Which of its type's crowds a value is a member of.
    pub fn crowd_of(&self, value: &Value) -> Option<usize> {
        let Value::Element(ty, index) = value else { return None };
        self.crowds_of(ty).iter().position(|crowd| crowd.contains(index))
    }

    /// Whether it leaves out the axioms about a constant, whose value then means nothing.
    pub fn omits_constant(&self, id: ConstantId) -> bool {
        self.reduction.as_ref().is_some_and(|it| it.omitted_constants.contains(&id))
    }

    pub fn omits_function(&self, id: FunctionId) -> bool {
        self.reduction.as_ref().is_some_and(|it| it.omitted_functions.contains(&id))
    }
}
