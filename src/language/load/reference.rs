//! What a library offers: its signatures and doc comments.

use serde::Serialize;

use super::Library;
use crate::language::syntax;
use crate::language::syntax::tree::{Declaration, DeclarationKind};
use crate::language::typing::signature;
use crate::text::diagnostic::Diagnostic;
use crate::text::source::Sources;

#[derive(Clone, Debug, Serialize)]
pub struct Reference {
    pub name: String,
    /// `datatype` or `unit`.
    pub kind: &'static str,
    pub file: String,
    pub doc: String,
    pub declarations: Vec<ReferenceEntry>,
}

#[derive(Clone, Debug, Serialize)]
pub struct ReferenceEntry {
    pub signature: String,
    pub doc: String,
}

impl Library {
    /// Adds the file to `sources`. Its types are not checked, as they may come from other imports.
    pub fn reference(&self, sources: &mut Sources) -> Result<Reference, Vec<Diagnostic>> {
        let (parsed, found) =
            syntax::parse_library(&self.text, sources.add(&self.file, &self.text));
        let parsed = parsed.filter(|_| !found.iter().any(Diagnostic::is_error)).ok_or(found)?;
        let entries = parsed.declarations.iter().flat_map(|declaration| {
            let signatures = signatures(declaration, sources).into_iter();
            signatures.map(|signature| ReferenceEntry { signature, doc: declaration.doc.clone() })
        });
        Ok(Reference {
            name: self.name.clone(),
            kind: if parsed.is_datatype { "datatype" } else { "unit" },
            file: self.file.clone(),
            declarations: entries.collect(),
            doc: parsed.doc,
        })
    }
}

fn signatures(declaration: &Declaration, sources: &Sources) -> Vec<String> {
    match &declaration.kind {
        DeclarationKind::Type { name, params, synonym } => {
            vec![signature::of_type(name, params, synonym.as_ref())]
        }
        DeclarationKind::Constants { unique, bindings } => {
            bindings.iter().map(|binding| signature::of_constant(binding, *unique)).collect()
        }
        DeclarationKind::Datatype(datatype) => vec![signature::of_datatype(datatype)],
        DeclarationKind::Function(function) => vec![signature::of_function(function)],
        DeclarationKind::Axiom(axiom) => {
            let words: Vec<&str> = sources.text(axiom.span).split_whitespace().collect();
            vec![format!("axiom {}", words.join(" "))]
        }
    }
}
