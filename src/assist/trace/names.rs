//! The ids in a log, as elements of the spec's types.

use std::collections::BTreeMap;

use indexmap::IndexSet;
use itertools::Itertools;

use crate::spec::{Spec, Type, Value};
use crate::text::diagnostic::printable;

/// Numbers the ids of each type in the order of their first use, after its unique constants.
#[derive(Clone, Debug, Default)]
pub struct ElementNames {
    by_type: BTreeMap<Type, IndexSet<Box<str>>>,
}

impl ElementNames {
    pub fn new(spec: &Spec) -> ElementNames {
        let mut names = ElementNames::default();
        for constant in spec.constants.iter().filter(|c| c.unique && c.ty.is_opaque()) {
            names.element(&constant.ty, &constant.name);
        }
        names
    }

    /// The element that `name` stands for.
    pub fn element(&mut self, ty: &Type, name: &str) -> Value {
        let known = self.by_type.entry(ty.clone()).or_default();
        let index = known.get_index_of(name).unwrap_or_else(|| known.insert_full(name.into()).0);
        Value::Element(ty.clone(), index as u32)
    }

    pub fn of(&self, ty: &Type) -> impl Iterator<Item = &str> {
        self.by_type.get(ty).into_iter().flatten().map(|name| &**name)
    }

    /// What the log calls an element.
    pub fn name(&self, value: &Value) -> Option<&str> {
        let Value::Element(ty, index) = value else { return None };
        self.by_type.get(ty)?.get_index(*index as usize).map(|name| &**name)
    }

    /// A value as the log has it, for a message. The entries of a map are left out.
    pub fn show(&self, value: &Value) -> String {
        match value {
            Value::Bool(truth) => truth.to_string(),
            Value::Int(number) => number.to_string(),
            Value::Real(number) => number.to_string(),
            Value::Element(..) => printable(self.name(value).unwrap_or("?")),
            Value::Data(data) if data.fields.is_empty() => data.constructor_name().into(),
            Value::Data(data) => {
                let fields = data.fields.iter().map(|field| self.show(field)).join(", ");
                format!("{}({fields})", data.constructor_name())
            }
            Value::Map(_) => "{…}".into(),
        }
    }

    /// How many elements of each type have been named so far.
    pub fn counts(&self) -> impl Iterator<Item = (&Type, u32)> {
        self.by_type.iter().map(|(ty, names)| (ty, names.len() as u32))
    }
}
