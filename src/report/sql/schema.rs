//! The likeliest schema for a spec: a table for each type of key, and a column for each variable or
//! field.

use itertools::Itertools;

use super::quoted;
use crate::spec::effect::Place;
use crate::spec::transaction::absent_values;
use crate::spec::{Expr, Spec, Type, Variable};
use crate::verify::stores::database::rows_of;

fn key_words(row: &Place) -> Vec<String> {
    row.keys().map(|key| key.ty.to_string().to_lowercase().replace(' ', "_")).collect()
}

pub fn table(row: &Place) -> String {
    quoted(&if row.path.is_empty() { "state".into() } else { key_words(row).join("_") })
}

pub fn key_columns(row: &Place) -> Vec<String> {
    match key_words(row) {
        words if words.len() == 1 => vec![quoted("id")],
        words if words.iter().all_unique() => {
            words.iter().map(|it| quoted(&format!("{it}_id"))).collect()
        }
        words => (1..=words.len()).map(|at| quoted(&format!("id{at}"))).collect(),
    }
}

/// Whether it is an option that holds several columns, and not one.
pub fn holds_a_record(option: &Expr) -> bool {
    let fields = option.ty.as_datatype().map(|it| it.field_types());
    matches!(fields, Some([only]) if only.as_datatype().is_some_and(|it| it.field_types().len() > 1))
}

/// The other variables in the table of `row`, each with the type of its rows.
fn neighbours<'a>(spec: &'a Spec, row: &Place) -> Vec<(&'a Variable, Type)> {
    let others = spec.variables.keys().filter(|&id| id != row.variable);
    let beside = others.map(|id| rows_of(spec, id).0).filter(|it| table(it) == table(row));
    beside.map(|it| (&spec.variables[it.variable], it.expr.ty.clone())).collect()
}

/// Whether it is an optional record with a table to itself, so that `None` is a missing row.
pub fn is_whole_row(spec: &Spec, row: &Place) -> bool {
    let is_optional_record = row.expr.ty.as_datatype().is_some_and(|it| it.field_types().len() > 1)
        && !absent_values(&row.expr.ty).is_empty();
    (is_optional_record || holds_a_record(&row.expr)) && neighbours(spec, row).is_empty()
}

/// It is named after its variable too, where the field's name alone would stand for two things.
pub fn field_column(spec: &Spec, row: &Place, field: &str) -> String {
    fn has_field(ty: &Type, name: &str) -> bool {
        ty.as_datatype().is_some_and(|it| {
            it.layout.fields.iter().any(|field| field.name == name)
                || it.field_types().iter().any(|inner| has_field(inner, name))
        })
    }
    let is_taken = key_columns(row).contains(&quoted(field))
        || neighbours(spec, row).iter().any(|(it, ty)| it.name == field || has_field(ty, field));
    if is_taken { format!("{}_{field}", spec.variables[row.variable].name) } else { field.into() }
}

/// The table that has a row just where `target` is present. One that is shared with another flag or
/// option keeps its row for that.
pub fn parent_table(spec: &Spec, target: &Place) -> String {
    match neighbours(spec, target).iter().all(|(_, ty)| absent_values(ty).is_empty()) {
        true => table(target),
        false => quoted(&spec.variables[target.variable].name),
    }
}
