//! Written types to types: synonyms expanded, and bound variables in a standard order.

use itertools::Itertools;

use super::checker::TypeChecker;
use super::index::DeclarationKind;
use super::limits;
use super::scope::{Meaning, Namespace};
use super::unify::BROKEN;
use crate::language::syntax::tree::{self, Name, TypeKind};
use crate::spec::{Type, TypeVar};
use crate::text::diagnostic::Diagnostic;
use crate::text::english;

impl TypeChecker<'_> {
    /// [`BROKEN`] if any part of it has an error.
    pub fn resolve_type(&mut self, ty: &tree::Type) -> Type {
        let resolved = match &ty.kind {
            TypeKind::Bool => Some(Type::Bool),
            TypeKind::Int => Some(Type::Int),
            TypeKind::Real => Some(Type::Real),
            TypeKind::Named(name, args) => self.named_type(name, args),
            TypeKind::Map { params, keys, value } => self.map_type(params, keys, value),
        };
        match resolved {
            Some(resolved) if limits::type_fits(&resolved) => return resolved,
            Some(_) => self.error(limits::type_too_large(ty.span)),
            None => self.failed = true,
        }
        BROKEN
    }

    fn resolve_types<'t>(
        &mut self,
        types: impl IntoIterator<Item = &'t tree::Type>,
    ) -> Option<Vec<Type>> {
        let types: Vec<_> = types.into_iter().map(|ty| self.resolve_type(ty)).collect();
        (!types.contains(&BROKEN)).then_some(types)
    }

    fn named_type(&mut self, name: &Name, written_args: &[tree::Type]) -> Option<Type> {
        let args = self.resolve_types(written_args);
        let bound = self.type_vars.iter().rev().find(|(var, _)| *var.name == name.text).cloned();
        if let Some((var, declaration)) = bound {
            self.recorder.refer(name.span, declaration);
            return self.has_arity(name, 0, written_args).then_some(Type::Var(var));
        }
        match self.global(Namespace::Type, name)? {
            Meaning::Constructor { arity } if self.has_arity(name, *arity, written_args) => {
                Some(Type::named(&name.text, args?))
            }
            Meaning::Synonym { params, body }
                if self.has_arity(name, params.len(), written_args) && *body != BROKEN =>
            {
                Some(body.substitute(&params.iter().cloned().zip(args?).collect_vec()))
            }
            _ => None,
        }
    }

    fn has_arity(&mut self, name: &Name, arity: usize, args: &[tree::Type]) -> bool {
        if arity != args.len() {
            let takes = english::count(arity, "type argument");
            let message = format!("the type `{}` takes {takes}", name.text);
            self.error(
                Diagnostic::error("argument-count", message)
                    .at(name.span, format!("given {}", args.len())),
            );
        }
        arity == args.len()
    }

    fn map_type(
        &mut self,
        names: &[Name],
        keys: &[tree::Type],
        value: &tree::Type,
    ) -> Option<Type> {
        let params = self.bind_type_params(names);
        let parts = self.resolve_types(keys.iter().chain([value]));
        self.unbind_type_params(&params);
        let mut parts = parts?;
        let params = self.in_order_of_use(&params, names, &parts, "the map's keys or value")?;
        let value = parts.pop()?;
        Some(Type::map(&params, parts, value))
    }

    pub fn bind_type_params(&mut self, names: &[Name]) -> Vec<TypeVar> {
        self.require_distinct(names);
        let bind = |name: &Name| {
            let var = TypeVar::new(&name.text);
            self.recorder.declare(name, DeclarationKind::TypeParameter, name.text.clone(), "");
            self.type_vars.push((var.clone(), name.span));
            var
        };
        names.iter().map(bind).collect()
    }

    pub fn unbind_type_params(&mut self, params: &[TypeVar]) {
        self.type_vars.truncate(self.type_vars.len() - params.len());
    }

    /// `params` by first occurrence in `types`, which `place` describes. Each must occur.
    pub fn in_order_of_use(
        &mut self,
        params: &[TypeVar],
        names: &[Name],
        types: &[Type],
        place: &str,
    ) -> Option<Vec<TypeVar>> {
        if params.is_empty() {
            return Some(Vec::new());
        }
        let occurring = types.iter().flat_map(variables_of);
        let used: Vec<_> = occurring.filter(|var| params.contains(var)).unique().collect();
        let Some(unused) = params.iter().position(|param| !used.contains(param)) else {
            return Some(used);
        };
        if !types.contains(&BROKEN) && names.iter().map(|name| &name.text).all_unique() {
            let Name { text, span } = &names[unused];
            let message = format!("the type parameter `{text}` does not occur in {place}");
            self.error(
                Diagnostic::error("unused-type-parameter", message)
                    .at(*span, "nothing could determine it")
                    .help("remove it"),
            );
        }
        self.failed = true;
        None
    }
}

/// Each occurrence of a free type variable, from left to right.
pub(super) fn variables_of(ty: &Type) -> Vec<TypeVar> {
    match ty {
        Type::Var(var) => vec![var.clone()],
        _ => ty.parts().flat_map(variables_of).collect(),
    }
}

/// A type as its author wrote it, but for spacing and needless parentheses.
pub(super) fn written(ty: &tree::Type) -> String {
    match &ty.kind {
        TypeKind::Bool => "bool".into(),
        TypeKind::Int => "int".into(),
        TypeKind::Real => "real".into(),
        TypeKind::Named(name, args) => {
            let argument = |arg: &tree::Type| match &arg.kind {
                TypeKind::Named(_, args) if !args.is_empty() => format!(" ({})", written(arg)),
                TypeKind::Map { .. } => format!(" ({})", written(arg)),
                _ => format!(" {}", written(arg)),
            };
            name.text.clone() + &args.iter().map(argument).join("")
        }
        TypeKind::Map { params, keys, value } => {
            let keys = keys.iter().map(written).join(", ");
            format!("{}[{keys}]{}", written_params(params), written(value))
        }
    }
}

/// `<a, b>`, or nothing.
pub(super) fn written_params(params: &[Name]) -> String {
    if params.is_empty() {
        return String::new();
    }
    format!("<{}>", params.iter().map(|param| &param.text).join(", "))
}
