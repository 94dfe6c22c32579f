//! Finds the specs in the folders that a command is given.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::Stop;
use crate::language::syntax;
use crate::text::source;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FileKinds {
    Specs,
    SpecsAndLibraries,
}

/// Replaces each folder by the `.spec` files in and below it, sorted. Other paths stay.
pub fn expand(paths: &[PathBuf], wanted: FileKinds) -> Result<Vec<PathBuf>, Stop> {
    let mut files = Vec::new();
    for path in paths {
        if path == Path::new("-") || !path.is_dir() {
            files.push(path.clone());
            continue;
        }
        let mut found = spec_files_in(path)?;
        found.retain(|file| wanted == FileKinds::SpecsAndLibraries || !is_library(file));
        if found.is_empty() {
            return Err(Stop::Usage(format!(
                "there is no spec in the folder `{}`; a spec's name ends in `.spec`",
                path.display()
            )));
        }
        files.append(&mut found);
    }
    Ok(files.into_iter().unique().collect())
}

/// Hidden entries are passed over, and so are links to folders, which could form a loop.
pub fn spec_files_in(folder: &Path) -> Result<Vec<PathBuf>, Stop> {
    let entries: io::Result<Vec<_>> = fs::read_dir(folder).and_then(Iterator::collect);
    let entries = entries.map_err(|error| {
        Stop::Usage(format!("cannot read the folder `{}`: {error}", folder.display()))
    })?;
    let mut files = Vec::new();
    for path in entries.iter().map(fs::DirEntry::path).sorted() {
        if path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b".")) {
            continue;
        }
        let is_spec = path.extension().is_some_and(|found| found.eq_ignore_ascii_case("spec"));
        if path.is_dir() && !path.is_symlink() {
            files.extend(spec_files_in(&path)?);
        } else if is_spec && (path.is_file() || !path.exists()) {
            // A broken link is kept, so that it is reported.
            files.push(path);
        }
    }
    Ok(files)
}

fn is_library(path: &Path) -> bool {
    source::read(path).is_ok_and(|text| syntax::is_library(&text))
}
