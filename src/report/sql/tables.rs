//! The small world of one race as SQL: its values, and a table for each variable.
//!
//! A row that is absent is stored with the value that stands for that, and statements pass over it.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::{quoted_apart, string};
use crate::spec::eval::{Cell, Evaluator};
use crate::spec::history::database::Interleaving;
use crate::spec::{Spec, Type, Value, VariableId, print};

const MAX_ROWS: usize = 5_000;

/// What the SQL of a race cannot say.
#[derive(Debug, thiserror::Error)]
#[error("it has {0}")]
pub struct Unsayable(pub &'static str);

pub type Sql = Result<String, Unsayable>;

pub struct Tables<'a> {
    pub spec: &'a Spec,
    pub evaluator: Evaluator<'a>,
    pub run: &'a Interleaving,
}

pub fn type_of(ty: &Type) -> Result<&'static str, Unsayable> {
    match ty {
        Type::Bool => Ok("boolean"),
        Type::Int | Type::Real => Ok("numeric"),
        Type::Named(_) => Ok("text"),
        Type::Data(_) => Ok("jsonb"),
        _ => Err(Unsayable("a whole map as a value")),
    }
}

/// The keys of each level of a map, and the type of its rows.
pub fn levels(mut ty: &Type) -> Result<(Vec<&[Type]>, &Type), Unsayable> {
    let mut levels = Vec::new();
    while let Some(map) = ty.as_map() {
        if map.params > 0 {
            return Err(Unsayable("a polymorphic map"));
        }
        levels.push(&map.keys[..]);
        ty = &map.value;
    }
    Ok((levels, ty))
}

impl Tables<'_> {
    pub fn name(&self, id: VariableId) -> String {
        quoted_apart(&self.spec.variables[id].name, id.index())
    }

    pub fn literal(&self, value: &Value) -> Sql {
        Ok(match value {
            Value::Bool(truth) => truth.to_string(),
            Value::Int(number) if number.sign() == num_bigint::Sign::Minus => format!("({number})"),
            Value::Int(number) => number.to_string(),
            Value::Real(number) => format!("({}.0 / {})", number.numer(), number.denom()),
            Value::Element(..) => string(&print::value(self.spec, &self.run.world, value)),
            Value::Data(data) => {
                let fields: Vec<_> = data.fields.iter().map(|it| self.literal(it)).try_collect()?;
                format!(
                    "jsonb_build_array({})",
                    [string(data.constructor_name())].into_iter().chain(fields).join(", ")
                )
            }
            Value::Map(_) => return Err(Unsayable("a whole map as a value")),
        })
    }

    pub fn literals<'v>(
        &self,
        values: impl IntoIterator<Item = &'v Value>,
    ) -> Result<Vec<String>, Unsayable> {
        values.into_iter().map(|it| self.literal(it)).collect()
    }

    /// The values of a key. Of numbers, those that the run has as keys or arguments.
    pub fn keys(&self, ty: &Type) -> Result<Vec<Value>, Unsayable> {
        if !ty.is_number() {
            return self.evaluator.elements(ty).ok_or(Unsayable("a type with too many values"));
        }
        let listed =
            self.spec.variables.keys().flat_map(|id| self.evaluator.cells(&self.run.start, id));
        let touched = self
            .run
            .actions()
            .flat_map(|it| it.read.iter().chain(&it.written))
            .map(|it| it.cell.clone());
        let keys = listed.chain(touched).flat_map(|cell| cell.path).flat_map(|(_, keys)| keys);
        let all = keys
            .chain(self.run.actions().flat_map(|it| it.call.arguments.clone()))
            .chain([Value::default_of(ty)]);
        let kind = std::mem::discriminant(&Value::default_of(ty));
        Ok(all
            .filter(|it| std::mem::discriminant(it) == kind)
            .collect::<BTreeSet<_>>()
            .into_iter()
            .collect())
    }

    pub fn tuples(&self, types: &[Type]) -> Result<Vec<Vec<Value>>, Unsayable> {
        let columns: Vec<_> = types.iter().map(|ty| self.keys(ty)).try_collect()?;
        let tuples = columns.into_iter().multi_cartesian_product().take(MAX_ROWS + 1).collect_vec();
        if tuples.len() > MAX_ROWS { Err(Unsayable("too many rows")) } else { Ok(tuples) }
    }

    /// Each row of a variable, with its keys.
    pub fn rows(&self, variable: VariableId) -> Result<Vec<(Vec<Value>, Cell)>, Unsayable> {
        let (levels, _) = levels(&self.spec.variables[variable].ty)?;
        let rows = self.tuples(&levels.concat())?.into_iter().map(|keys| {
            let mut rest = keys.iter().cloned();
            let path = levels
                .iter()
                .map(|level| (Vec::new(), rest.by_ref().take(level.len()).collect()))
                .collect();
            (keys, Cell { variable, path })
        });
        Ok(rows.collect())
    }

    /// The statements that make a variable's table, as it is at the start.
    pub fn create(&self, id: VariableId) -> Result<Vec<String>, Unsayable> {
        let (levels, value) = levels(&self.spec.variables[id].ty)?;
        let keys: Vec<_> = levels
            .concat()
            .iter()
            .zip(1..)
            .map(|(ty, at)| Ok(format!("k{at} {}", type_of(ty)?)))
            .try_collect()?;
        let primary = (!keys.is_empty()).then(|| {
            format!("PRIMARY KEY ({})", (1..=keys.len()).map(|at| format!("k{at}")).join(", "))
        });
        let columns = keys
            .iter()
            .cloned()
            .chain([format!("v {} NOT NULL", type_of(value)?)])
            .chain(primary)
            .join(", ");
        let rows = self.rows(id)?.into_iter().map(|(keys, cell)| {
            let value = self.evaluator.read(&self.run.start, &cell);
            Ok(format!("({})", self.literals(keys.iter().chain([&value]))?.join(", ")))
        });
        let (name, rows) = (self.name(id), rows.collect::<Result<Vec<_>, Unsayable>>()?.join(", "));
        Ok(vec![
            format!("CREATE TABLE {name} ({columns});"),
            format!("INSERT INTO {name} VALUES {rows};"),
        ])
    }
}
