//! Finds libraries by their `@name`: in the user's folders, then among the built-in ones.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use include_dir::{Dir, include_dir};
use itertools::Itertools;

use crate::language::syntax;
use crate::language::typing::Export;
use crate::text::diagnostic::Diagnostic;
use crate::text::source::{self, FileId};

static BUILT_IN: LazyLock<Vec<Library>> = LazyLock::new(|| {
    static FILES: Dir = include_dir!("$CARGO_MANIFEST_DIR/libraries");
    let libraries = FILES.files().filter_map(|file| {
        let text = file.contents_utf8()?.to_owned();
        let name = syntax::library_name(&text)?;
        Some(Library {
            name,
            file: format!("<built-in>/{}", file.path().display()),
            path: None,
            text,
        })
    });
    libraries.sorted_by(|a, b| a.name.cmp(&b.name)).collect()
});

#[derive(Clone, Debug)]
pub struct Library {
    pub name: String,
    /// What messages call its file.
    pub file: String,
    /// `None` for a built-in one.
    pub path: Option<PathBuf>,
    pub text: String,
}

/// The libraries that a spec may import. By default, the built-in ones.
#[derive(Clone, Debug, Default)]
pub struct Libraries {
    from_folders: Arc<Vec<Library>>,
}

impl Libraries {
    /// An earlier folder hides a later one's library of the same name, and any hides a built-in.
    pub fn with_folders(folders: &[PathBuf]) -> Result<Libraries, Diagnostic> {
        let mut found = Vec::new();
        for folder in folders {
            found.extend(read_folder(folder)?);
        }
        Ok(Libraries { from_folders: Arc::new(found) })
    }

    /// Every library that is not hidden.
    pub fn all(&self) -> impl Iterator<Item = &Library> {
        self.from_folders.iter().chain(BUILT_IN.iter()).unique_by(|library| &library.name)
    }

    /// The files of those from folders, hidden or not.
    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.from_folders.iter().flat_map(|library| &library.path)
    }

    /// The library of that name, or else of that name in another letter case.
    pub fn named(&self, name: &str) -> Option<&Library> {
        let lower = name.to_lowercase();
        let exact = self.all().find(|library| library.name == name);
        exact.or_else(|| self.all().find(|library| library.name.to_lowercase() == lower))
    }

    pub(super) fn exports(&self) -> Vec<Export> {
        self.all()
            .filter_map(|library| syntax::parse_library(&library.text, FileId::default()).0)
            .flat_map(|library| Export::all_of(&library))
            .collect()
    }
}

fn read_folder(folder: &Path) -> Result<Vec<Library>, Diagnostic> {
    let paths: io::Result<Vec<_>> =
        fs::read_dir(folder).and_then(|entries| entries.map_ok(|entry| entry.path()).collect());
    let paths = paths.map_err(|error| unreadable(folder, &error))?;
    let mut libraries: Vec<Library> = Vec::new();
    for path in paths.into_iter().filter(|path| path.is_file() && !is_leftover(path)).sorted() {
        // A file that is not text is no library, but one that cannot be opened may be.
        fs::File::open(&path).map_err(|error| unreadable(&path, &error))?;
        let Ok(text) = source::read(&path) else { continue };
        let Some(name) = syntax::library_name(&text) else { continue };
        let file = path.display().to_string();
        if let Some(first) = libraries.iter().find(|library| library.name == name) {
            let message = format!("{} and {file} are both the library `{name}`", first.file);
            return Err(Diagnostic::error("library-folder", message)
                .help("remove one, or change its `@name`"));
        }
        libraries.push(Library { name, file, path: Some(path), text });
    }
    Ok(libraries)
}

/// Hidden files, and an editor's backups.
fn is_leftover(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.starts_with(['.', '#']) || name.ends_with('~')
}

fn unreadable(path: &Path, error: &io::Error) -> Diagnostic {
    let message = format!("cannot read libraries from {}: {error}", path.display());
    Diagnostic::error("library-folder", message).help("`--library` takes a folder of library files")
}
