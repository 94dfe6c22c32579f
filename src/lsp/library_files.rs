//! The libraries, and the files in which an editor can open them.

use std::cell::OnceCell;
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use lsp_types::Uri;

use super::uris;
use crate::language::load::{Libraries, Library};
use crate::prover::solver::Scratch;

pub struct LibraryFiles {
    pub(super) libraries: Libraries,
    folders: Vec<PathBuf>,
    /// Holds copies of the built-in libraries, since every editor can open a file.
    copies: OnceCell<Option<Scratch>>,
    complaint: Option<String>,
}

impl LibraryFiles {
    pub fn new(libraries: Libraries, folders: Vec<PathBuf>) -> LibraryFiles {
        LibraryFiles { libraries, folders, copies: OnceCell::new(), complaint: None }
    }

    /// Reads the folders again, and tells whether a library has changed. After an error the
    /// libraries stay as they were, and the same error is not given twice running.
    pub(super) fn refresh(&mut self) -> Result<bool, String> {
        match Libraries::with_folders(&self.folders) {
            Ok(libraries) => {
                let [now, before] = [&libraries, &self.libraries]
                    .map(|side| side.all().map(|library| (&library.file, &library.text)));
                let has_changed = now.ne(before);
                (self.libraries, self.complaint) = (libraries, None);
                Ok(has_changed)
            }
            Err(error) if self.complaint.as_ref() == Some(&error.message) => Ok(false),
            Err(error) => Err(self.complaint.insert(error.message).clone()),
        }
    }

    /// `file` is what messages call a library.
    pub(super) fn uri(&self, file: &str) -> Option<Uri> {
        let library = self.libraries.all().find(|library| library.file == file)?;
        uris::of_file(&library.path.clone().or_else(|| self.copy(library))?)
    }

    fn copy(&self, library: &Library) -> Option<PathBuf> {
        const READ_ONLY: u32 = 0o444;
        let folder = self.copies.get_or_init(|| Scratch::new().ok()).as_ref()?;
        let name = Path::new(&library.file).file_name()?.to_str()?;
        let path = folder.path().join(name);
        if !path.exists() {
            folder.write(name, &library.text).ok()?;
            fs::set_permissions(&path, Permissions::from_mode(READ_ONLY)).ok()?;
        }
        Some(path)
    }
}
