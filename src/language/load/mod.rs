//! Text to typed spec: parses a spec and the libraries that it imports, and checks them together.

mod libraries;
mod reference;
#[cfg(test)]
mod tests;

use std::path::Path;

pub use libraries::{Libraries, Library};
pub use reference::Reference;

use crate::language::syntax;
use crate::language::syntax::tree::{Name, SpecFile};
use crate::language::typing::{self, Import, Index, Scope};
use crate::spec::Spec;
use crate::text::diagnostic::Diagnostic;
use crate::text::source::{self, Sources};

#[derive(Clone, Debug)]
pub struct Loaded {
    /// The spec first, then its libraries.
    pub sources: Sources,
    /// In source order.
    pub diagnostics: Vec<Diagnostic>,
    /// `None` exactly if there is an error.
    pub spec: Option<Spec>,
    pub syntax: SpecFile,
    pub index: Index,
    pub scope: Scope,
}

pub fn load_file(path: &Path, libraries: &Libraries) -> Loaded {
    let name = path.display().to_string();
    match source::read(path) {
        Ok(text) => load_text(&name, &text, libraries),
        Err(error) => {
            let mut sources = Sources::default();
            sources.add(name, "");
            Loaded {
                sources,
                diagnostics: vec![error],
                spec: None,
                syntax: SpecFile::default(),
                index: Index::default(),
                scope: Scope::default(),
            }
        }
    }
}

/// `name` is what messages call the text.
pub fn load_text(name: &str, text: &str, libraries: &Libraries) -> Loaded {
    let mut sources = Sources::default();
    let (file, mut diagnostics) = syntax::parse_spec(text, sources.add(name, text));
    let mut imports = Vec::new();
    let mut seen = Vec::new();
    let mut lacks_library = false;
    for name in &file.imports {
        let Some(library) = find(name, libraries, &mut diagnostics) else {
            lacks_library = true;
            continue;
        };
        if seen.contains(&&library.name) {
            continue;
        }
        seen.push(&library.name);
        let id = sources.add(&library.file, &library.text);
        let (parsed, found) = syntax::parse_library(&library.text, id);
        diagnostics.extend(found);
        lacks_library |= parsed.is_none();
        imports.extend(parsed.map(|library| Import { library, span: name.span }));
    }
    let exports = &|| libraries.exports();
    let input =
        typing::TypingInput { file: &file, imports: &imports, lacks_library, diagnostics, exports };
    let typing::TypedSpec { spec, scope, index, diagnostics } =
        typing::check(sources.clone(), input);
    let spec = (!diagnostics.iter().any(Diagnostic::is_error)).then_some(spec);
    Loaded { sources, diagnostics, spec, syntax: file, index, scope }
}

/// After a slip it gives the library that was probably meant, so that checking can go on.
fn find<'a>(
    Name { text, span }: &Name,
    libraries: &'a Libraries,
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<&'a Library> {
    let found = libraries.named(text);
    let names = || libraries.all().map(|library| library.name.as_str());
    let meant = found.or_else(|| libraries.named(typing::nearest(text, names())?));
    let diagnostic = match (found, meant) {
        (Some(library), _) if library.name == *text => return found,
        (Some(Library { name, .. }), _) => {
            Diagnostic::warning("library-case", format!("the library `{text}` is spelt `{name}`"))
                .at(*span, format!("read as `{name}`"))
        }
        (None, _) => {
            let help = match meant {
                Some(library) => format!("did you mean `{}`?", library.name),
                None => "`cec libraries` lists them; `--library DIR` adds those in a folder".into(),
            };
            Diagnostic::error("unknown-library", format!("there is no library `{text}`"))
                .at(*span, "not found")
                .help(help)
        }
    };
    diagnostics.push(match meant {
        Some(Library { name, .. }) => diagnostic.fix(format!("Change to `{name}`"), *span, name),
        None => diagnostic,
    });
    meant
}
