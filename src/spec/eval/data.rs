//! The values of datatypes: building, reading, comparing and listing them.

use itertools::Itertools;

use super::machine::Machine;
use super::maps::Step;
use super::{Evaluator, Undecided};
use crate::spec::{DataValue, Datatype, Primitive, Type, Value};

/// In a path, a field stands where a map has its key.
pub fn field_step(field: usize) -> Step {
    (Vec::new(), vec![Value::Int(field.into())])
}

/// The field that a step into a datatype names.
pub fn field_of((_, key): &Step) -> Option<usize> {
    let [Value::Int(field)] = key.as_slice() else { return None };
    usize::try_from(field).ok()
}

/// `result` is the type of the call.
pub(super) fn apply(primitive: Primitive, args: Vec<Value>, result: &Type) -> Option<Value> {
    Some(match (primitive, args.as_slice()) {
        (Primitive::Construct(constructor), _) => result.as_datatype()?.value(constructor, args),
        (Primitive::Test(wanted), [Value::Data(data)]) => Value::Bool(data.constructor == wanted),
        (Primitive::Stored(field), [Value::Data(data)]) => {
            data.field(field).cloned().unwrap_or_else(|| Value::default_of(result))
        }
        _ => return None,
    })
}

impl Evaluator<'_> {
    pub(super) fn all_data(&self, datatype: &Datatype) -> Option<Vec<Value>> {
        let of_constructor = |constructor| {
            let tuples = self.tuples(datatype.field_types_of(constructor))?;
            Some(tuples.into_iter().map(move |fields| datatype.value(constructor, fields)))
        };
        let each = (0..datatype.layout.constructors.len()).map(of_constructor);
        Some(each.collect::<Option<Vec<_>>>()?.into_iter().flatten().collect_vec())
    }

    pub(super) fn count_data(&self, datatype: &Datatype) -> Option<u64> {
        (0..datatype.layout.constructors.len()).try_fold(0u64, |total, constructor| {
            total.checked_add(self.count_tuples(datatype.field_types_of(constructor))?)
        })
    }

    pub(super) fn data_fits(&self, data: &DataValue, datatype: &Datatype) -> bool {
        let types = datatype.field_types_of(data.constructor);
        data.layout.name == datatype.layout.name
            && data.fields.len() == types.len()
            && data.fields.iter().zip(types).all(|(field, ty)| self.fits(field, ty))
    }
}

impl Machine<'_> {
    pub(super) fn equal_data(
        &mut self,
        left: &DataValue,
        right: &DataValue,
        datatype: &Datatype,
    ) -> Result<bool, Undecided> {
        let types = datatype.field_types_of(left.constructor);
        Ok(left.constructor == right.constructor
            && self.equal_keys(&left.fields, &right.fields, types)?)
    }
}
