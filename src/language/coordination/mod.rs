//! Reads and writes restriction files and lock files.

pub mod acquires;
mod json;
pub mod lock_file;
pub mod restriction_file;
pub mod store;

use std::path::PathBuf;

use super::load::Loaded;
use crate::spec::Store;
use crate::spec::coordination::Coordination;
use crate::text::diagnostic::Diagnostic;
use crate::text::source::{self, Sources};

/// Where to find them.
#[derive(Clone, Debug, Default)]
pub struct Files {
    pub restrictions: Option<PathBuf>,
    pub locks: Option<PathBuf>,
    /// In place of the one that the spec names.
    pub store: Option<Store>,
}

/// All the coordination of a spec. Reads the files, adding their texts and their diagnostics to `loaded`. After an error
/// `loaded` has no spec.
pub fn read(loaded: &mut Loaded, files: &Files) -> Coordination {
    let Some(mut spec) = loaded.spec.take() else { return Coordination::default() };
    let mut coordination = Coordination::of(&spec);
    spec.store = files.store.unwrap_or(spec.store);
    let mut errors = store::objections(&spec);
    let mut open = |path: &Option<PathBuf>, sources: &mut Sources| {
        let path = path.as_ref()?;
        let text = source::read(path).map_err(|error| errors.push(error)).ok()?;
        Some(sources.add(path.display().to_string(), text))
    };
    let (restrictions, locks) =
        (open(&files.restrictions, &mut spec.sources), open(&files.locks, &mut spec.sources));
    let mut reader = json::Reader { spec: &spec, scope: &loaded.scope, diagnostics: errors };
    if let Some(file) = restrictions {
        restriction_file::read(&mut reader, file, &mut coordination);
    }
    if let Some(file) = locks {
        lock_file::read(&mut reader, file, &mut coordination.locks);
    }
    // A tidied quote is one byte of the three that the file has.
    for label in reader.diagnostics.iter_mut().flat_map(|it| &mut it.labels) {
        label.span = spec.sources.to_whole_characters(label.span);
    }
    loaded.diagnostics.append(&mut reader.diagnostics);
    loaded.sources = spec.sources.clone();
    loaded.spec = (!loaded.diagnostics.iter().any(Diagnostic::is_error)).then_some(spec);
    coordination
}
