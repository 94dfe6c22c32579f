//! Declarations on one line, without their bodies, for an editor and for a library's reference.

use itertools::Itertools;

use super::types::{written, written_params};
use crate::language::syntax::tree::{Binding, Function, Name, Type};

pub fn of_type(name: &Name, params: &[Name], synonym: Option<&Type>) -> String {
    let words = [name].into_iter().chain(params).map(|name| &name.text).join(" ");
    match synonym {
        Some(body) => format!("type {words} = {}", written(body)),
        None => format!("type {words}"),
    }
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
