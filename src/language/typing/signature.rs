//! Declarations on one line, without their bodies, for an editor and for a library's reference.

use itertools::Itertools;

use super::types::{written, written_params};
use crate::language::syntax::tree::{Binding, Constructor, Datatype, Function, Name, Type};

pub fn of_type(name: &Name, params: &[Name], synonym: Option<&Type>) -> String {
    let words = [name].into_iter().chain(params).map(|name| &name.text).join(" ");
    match synonym {
        Some(body) => format!("type {words} = {}", written(body)),
        None => format!("type {words}"),
    }
}

pub fn of_datatype(datatype: &Datatype) -> String {
    let constructors = datatype.constructors.iter().map(with_fields).join(", ");
    let params = written_params(&datatype.params);
    format!("datatype {}{params} {{ {constructors} }}", datatype.name.text)
}

pub fn of_constructor(datatype: &Datatype, constructor: &Constructor) -> String {
    let ty = [&datatype.name].into_iter().chain(&datatype.params).map(|it| &it.text).join(" ");
    format!("{}: {ty}", with_fields(constructor))
}

fn with_fields(Constructor { name, fields, .. }: &Constructor) -> String {
    match fields.as_slice() {
        [] => name.text.clone(),
        _ => format!("{}({})", name.text, fields.iter().map(of_field).join(", ")),
    }
}

pub fn of_field(field: &Binding) -> String {
    format!("{}: {}", field.name.text, written(&field.ty))
}

pub fn of_constant(binding: &Binding, unique: bool) -> String {
    let keyword = if unique { "const unique" } else { "const" };
    format!("{keyword} {}: {}", binding.name.text, written(&binding.ty))
}

pub fn of_function(function: &Function) -> String {
    let mut params = function.params.iter().map(|(name, ty)| match name {
        Some(name) => format!("{}: {}", name.text, written(ty)),
        None => written(ty),
    });
    format!(
        "function {}{}({}): {}",
        function.name.text,
        written_params(&function.type_params),
        params.join(", "),
        written(&function.result)
    )
}
