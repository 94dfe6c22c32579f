//! Whether a model has a value of the right type for everything in its query.

use itertools::Itertools;

use super::Evaluator;
use crate::spec::query::{Model, Query};
use crate::spec::{BinaryOp, Substitution, Table, Type, Value};

impl Evaluator<'_> {
    pub(super) fn fits(&self, value: &Value, ty: &Type) -> bool {
        match (value, ty) {
            (Value::Bool(_), Type::Bool)
            | (Value::Int(_), Type::Int)
            | (Value::Real(_), Type::Real) => true,
            (Value::Element(own, index), _) => {
                own == ty && ty.is_opaque() && (*index == 0 || *index < self.world.size(ty))
            }
            (Value::Map(map), Type::Map(ty)) => map.tables.iter().all(|(types, table)| {
                if ty.params == 0 {
                    return types.is_empty() && self.table_fits(table, &ty.keys, &ty.value);
                }
                let (keys, entry) = ty.open(types);
                types.len() == ty.params as usize && self.table_fits(table, &keys, &entry)
            }),
            (Value::Data(data), Type::Data(datatype)) => self.data_fits(data, datatype),
            _ => false,
        }
    }

    fn table_fits(&self, table: &Table, keys: &[Type], entry: &Type) -> bool {
        self.fits(&table.otherwise, entry)
            && table.entries.iter().all(|(key, value)| {
                key.len() == keys.len()
                    && key.iter().zip(keys).all(|(key, ty)| self.fits(key, ty))
                    && self.fits(value, entry)
            })
    }

    /// What is wrong with the world or the model, if anything.
    pub(super) fn check_shapes(&self, query: &Query, model: &Model) -> Result<(), String> {
        self.check_world()?;
        if model.states.len() != query.states.len() || model.arguments.len() != query.calls.len() {
            return Err("it has the wrong number of states or calls".into());
        }
        for state in &model.states {
            self.check_row(
                "variables",
                state,
                self.spec.variables.iter().map(|v| (&v.name, &v.ty)),
            )?;
        }
        for (arguments, &operation) in model.arguments.iter().zip(&query.calls) {
            let params = &self.spec.operations[operation].params;
            self.check_row("arguments", arguments, params.iter().map(|p| (&p.name, &p.ty)))?;
        }
        self.check_row("named values", &model.locals, query.locals.iter().map(|l| (&l.name, &l.ty)))
    }

    fn check_row<'d>(
        &self,
        what: &str,
        values: &[Value],
        declared: impl ExactSizeIterator<Item = (&'d String, &'d Type)>,
    ) -> Result<(), String> {
        if values.len() != declared.len() {
            return Err(format!("it has the wrong number of {what}"));
        }
        match declared.zip(values).find(|((_, ty), value)| !self.fits(value, ty)) {
            Some(((name, ty), _)) => Err(format!("the value of `{name}` is not of type `{ty}`")),
            None => Ok(()),
        }
    }

    fn check_world(&self) -> Result<(), String> {
        let (spec, world) = (self.spec, self.world);
        if let Some((ty, _)) = world.sizes.iter().find(|(_, size)| **size == 0) {
            return Err(format!("the type `{ty}` has no values"));
        }
        self.check_row(
            "constants",
            &world.constants.raw,
            spec.constants.iter().map(|c| (&c.name, &c.ty)),
        )?;
        let unique =
            spec.constants.iter().zip(&world.constants).filter(|(c, _)| c.unique).collect_vec();
        for (at, (a, left)) in unique.iter().enumerate() {
            for (b, right) in &unique[..at] {
                if a.ty == b.ty && self.equal(left, right, &a.ty) != Ok(false) {
                    return Err(format!(
                        "the unique constants `{}` and `{}` are equal",
                        b.name, a.name
                    ));
                }
            }
        }
        for ((id, types), table) in &world.functions {
            let function =
                spec.functions.get(*id).ok_or("it defines a function that the spec lacks")?;
            let instance: Substitution =
                function.type_params.iter().cloned().zip(types.clone()).collect();
            let params = function.params.iter().map(|p| p.ty.substitute(&instance)).collect_vec();
            if !self.table_fits(table, &params, &function.result.substitute(&instance)) {
                return Err(format!("the values of `{}` are not of its type", function.name));
            }
        }
        for (op, table) in &world.by_zero {
            let ty = if *op == BinaryOp::RealDiv { Type::Real } else { Type::Int };
            if !self.table_fits(table, std::slice::from_ref(&ty), &ty) {
                return Err("a division by zero gives a value of the wrong type".into());
            }
        }
        Ok(())
    }
}
