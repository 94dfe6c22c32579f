//! Which restriction file and lock file go with which spec, as the editor's settings say.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use lsp_types::Uri;
use serde::Deserialize;
use serde_json::Value;

use super::uris;
use crate::language::coordination::Files;
use crate::text::source;

/// Editors that send the settings of all their servers at once put ours under this name.
const SECTION: &str = "cec";
const NAMES: [&str; 3] = ["restrictions", "locks", "specs"];

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "an object")]
struct Written {
    restrictions: PathBuf,
    locks: PathBuf,
    specs: BTreeMap<PathBuf, Entry>,
}

/// An empty path names no file.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "an object with `restrictions` or `locks`")]
struct Entry {
    restrictions: PathBuf,
    locks: PathBuf,
}

#[derive(Default)]
pub struct Settings {
    /// Where relative paths start.
    root: PathBuf,
    /// For the specs that have no entry.
    usual: Entry,
    /// By the path of a spec, or of a folder of specs.
    specs: BTreeMap<PathBuf, Entry>,
}

/// The files of one spec, and what they held when they were last looked at.
pub struct CoordinationFiles {
    pub files: Files,
    texts: [Option<(PathBuf, Result<String, String>)>; 2],
}

impl Settings {
    /// `params` are those of `initialize`.
    pub fn in_workspace(params: &Value) -> Settings {
        let named = [&params["workspaceFolders"][0]["uri"], &params["rootUri"]];
        let root = named.into_iter().find_map(|uri| uris::file_of(uri.as_str()?));
        let root = root.or_else(|| std::env::current_dir().ok()).unwrap_or_default();
        Settings { root, ..Settings::default() }
    }

    /// Editors also report changes that hold nothing, or only what concerns other servers.
    pub fn are_in(change: &Value) -> bool {
        NAMES.iter().chain([&SECTION]).any(|name| change.get(name).is_some())
    }

    /// After an error the settings stay as they were.
    pub fn replace(&mut self, given: &Value) -> Result<(), String> {
        let written = Option::<Written>::deserialize(given.get(SECTION).unwrap_or(given));
        let written = written.map_err(|error| format!("the settings are ignored: {error}"))?;
        let Written { restrictions, locks, specs } = written.unwrap_or_default();
        let usual = Entry { restrictions, locks };
        let paths = specs.values().chain([&usual]).flat_map(|it| [&it.restrictions, &it.locks]);
        // To read a pipe would be to wait for ever.
        let odd = paths.filter_map(|path| self.file(path)).find(|it| it.exists() && !it.is_file());
        if let Some(path) = odd {
            return Err(format!("the settings are ignored: `{}` is no file", path.display()));
        }
        (self.usual, self.specs) = (usual, specs);
        Ok(())
    }

    pub fn files_of(&self, spec: &Uri) -> CoordinationFiles {
        let entry = uris::file_of(spec.as_str()).and_then(|spec| self.entry_of(&spec));
        let Entry { restrictions, locks } = entry.unwrap_or(&self.usual);
        let (restrictions, locks) = (self.file(restrictions), self.file(locks));
        let texts = [&restrictions, &locks].map(|path| {
            path.as_ref().map(|path| (path.clone(), source::read(path).map_err(|it| it.message)))
        });
        CoordinationFiles { files: Files { restrictions, locks, store: None }, texts }
    }

    /// That of the spec, or else of the nearest folder above it.
    fn entry_of(&self, spec: &Path) -> Option<&Entry> {
        let spec = without_links(spec);
        let places = self.specs.iter().map(|(path, it)| (without_links(&self.root.join(path)), it));
        let above = places.filter(|(place, _)| spec.starts_with(place));
        above.max_by_key(|(place, _)| place.components().count()).map(|(_, entry)| entry)
    }

    fn file(&self, path: &Path) -> Option<PathBuf> {
        (!path.as_os_str().is_empty()).then(|| self.root.join(path))
    }
}

/// As far as the path exists: a new spec is open before it is saved.
fn without_links(path: &Path) -> PathBuf {
    let resolve =
        |known: &Path| Some(known.canonicalize().ok()?.join(path.strip_prefix(known).ok()?));
    path.ancestors().find_map(resolve).unwrap_or_else(|| path.to_owned())
}

impl CoordinationFiles {
    pub fn is_empty(&self) -> bool {
        self.texts.iter().all(Option::is_none)
    }

    pub fn differ_from(&self, other: &CoordinationFiles) -> bool {
        self.texts != other.texts
    }
}
