//! Checks a library that is open on its own, with no spec to import it.

use crate::language::load::{Libraries, Library, Loaded};
use crate::language::syntax;
use crate::language::syntax::tree::{DeclarationKind, LibraryFile, SpecFile};
use crate::language::typing::{self, Export, Import};
use crate::text::diagnostic::Diagnostic;
use crate::text::source::{FileId, Sources};

/// The library is the first source, and there is no spec. Also gives the library's tree.
///
/// Imported libraries see each other, so any other that declares a missing name is brought in.
pub fn load(name: &str, text: &str, libraries: &Libraries) -> (Loaded, Option<LibraryFile>) {
    let mut sources = Sources::default();
    let (tree, mistakes) = syntax::parse_library(text, sources.add(name, text));
    let own_name = syntax::library_name(text);
    let mut others: Vec<(&Library, LibraryFile)> = libraries
        .all()
        .filter(|other| Some(&other.name) != own_name.as_ref())
        .filter_map(|other| Some((other, syntax::parse_library(&other.text, FileId::default()).0?)))
        .collect();
    let import = |library: LibraryFile| Import { span: library.name.span, library };
    let (file, mut imports) = (SpecFile::default(), Vec::from_iter(tree.clone().map(import)));
    loop {
        let input = typing::TypingInput {
            file: &file,
            imports: &imports,
            lacks_library: false,
            diagnostics: mistakes.clone(),
            exports: &|| others.iter().flat_map(|(_, other)| Export::all_of(other)).collect(),
        };
        let typing::TypedSpec { scope, index, diagnostics, .. } =
            typing::check(sources.clone(), input);
        let missing = diagnostics.iter().filter(|found| found.code == "missing-import");
        let provider = missing.filter_map(Diagnostic::span).find_map(|span| {
            others.iter().position(|(_, other)| declares(other, sources.text(span)))
        });
        let Some((other, _)) = provider.map(|at| others.remove(at)) else {
            return (Loaded { sources, diagnostics, spec: None, syntax: file, index, scope }, tree);
        };
        let id = sources.add(&other.file, &other.text);
        imports.extend(syntax::parse_library(&other.text, id).0.map(import));
    }
}

fn declares(library: &LibraryFile, wanted: &str) -> bool {
    library.declarations.iter().any(|declaration| match &declaration.kind {
        DeclarationKind::Type { name, .. } => name.text == wanted,
        DeclarationKind::Datatype(it) => {
            it.name.text == wanted || it.constructors.iter().any(|it| it.name.text == wanted)
        }
        DeclarationKind::Function(function) => function.name.text == wanted,
        DeclarationKind::Constants { bindings, .. } => {
            bindings.iter().any(|binding| binding.name.text == wanted)
        }
        DeclarationKind::Axiom(_) => false,
    })
}
