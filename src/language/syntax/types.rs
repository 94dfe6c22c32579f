//! Builds types.

use super::limits::{MAX_NESTING, too_deep};
use super::mistakes::{ORDER_HELP, is_bit_vector_type, unsupported};
use super::parser::{Pair, Parsed, Parser, Rule, child, children, optional, word};
use super::tree::{Name, Type, TypeKind};
use crate::text::diagnostic::Diagnostic;

impl Parser<'_> {
    /// The type that is a child of `pair`.
    pub fn type_in(&self, pair: &Pair) -> Parsed<Type> {
        self.nested_type(&child(pair, Rule::type_), 0)
    }

    /// The names in the `<a, b>` of `pair`, if it has one.
    pub fn type_parameters(&self, pair: &Pair) -> Vec<Name> {
        optional(pair, Rule::type_parameters).map_or(vec![], |list| self.names(&list))
    }

    fn nested_type(&self, pair: &Pair, depth: usize) -> Parsed<Type> {
        self.type_from(&pair.clone().into_inner().collect::<Vec<_>>(), depth)
    }

    /// In `[a] F b [c] d`, a map takes all that follows as its value, and a name as its arguments.
    fn type_from(&self, pieces: &[Pair], depth: usize) -> Parsed<Type> {
        let (first, rest) = (&pieces[0], &pieces[1..]);
        let span = self.span(first).to(self.span(&pieces[pieces.len() - 1]));
        if depth > MAX_NESTING {
            return Err(too_deep(self.span(first)).into());
        }
        let kind = match (first.as_rule(), word(first)) {
            (Rule::map_keys, _) => TypeKind::Map {
                params: self.type_parameters(first),
                keys: children(first, Rule::type_)
                    .map(|key| self.nested_type(&key, depth + 1))
                    .collect::<Parsed<_>>()?,
                value: Box::new(self.type_from(rest, depth + 1)?),
            },
            (Rule::name, name) if is_bit_vector_type(name) => {
                return Err(unsupported("bit vectors", span).help("use `int`").into());
            }
            (Rule::name, "extends") if depth > 0 => {
                return Err(unsupported("`extends`", span).help(ORDER_HELP).into());
            }
            (Rule::name, _) => TypeKind::Named(self.name(first), self.type_arguments(rest, depth)?),
            _ if !rest.is_empty() => {
                let error = Diagnostic::error("syntax", "this type takes no arguments");
                return Err(error.at(self.span(first), "").at(self.span(&rest[0]), "").into());
            }
            (Rule::basic_type, "bool") => TypeKind::Bool,
            (Rule::basic_type, "int") => TypeKind::Int,
            (Rule::basic_type, _) => TypeKind::Real,
            _ => self.nested_type(&child(first, Rule::type_), depth + 1)?.kind,
        };
        Ok(Type { kind, span })
    }

    fn type_arguments(&self, pieces: &[Pair], depth: usize) -> Parsed<Vec<Type>> {
        let map = pieces.iter().position(|piece| piece.as_rule() == Rule::map_keys);
        let (simple, map) = pieces.split_at(map.unwrap_or(pieces.len()));
        let arguments = simple.chunks(1).chain((!map.is_empty()).then_some(map));
        arguments.map(|argument| self.type_from(argument, depth + 1)).collect()
    }
}
